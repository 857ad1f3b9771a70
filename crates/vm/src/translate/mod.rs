//! Translates unoptimised IR to bytecode, in one pass over each function.
//!
//! The IR keeps every variable in a slot, and loads it for each use. Here a variable whose address is never taken is a
//! cell, and instructions name it directly:
//!
//! ```text
//! %1 = load i          %3 = offset %0, %2, 4
//! %2 = sext %1         %4 = load %3                 x = load.i32 [%a + i*4]
//!                      store x, %4
//! ```
//!
//! The `survey` finds what can be folded like that. Every other value gets a temporary cell, which is free again after
//! the value's last use. Any other variable is an object in the frame, and a cell holds the pointer to it.

mod call;
mod control;
mod frame;
mod operands;
mod survey;

use quad_base::{IdVec, Loc};
use quad_ir::vector::VectorOp;
use quad_ir::{BlockId, Comparison, Conversion, Function, Op, SlotId, Type, Value};

use self::frame::Cells;
use self::survey::Survey;
use crate::bytecode::{
    Bound, Cell, Inst, LocalId, Meaning, Operation, Pc, Unsupported, ZERO, cells_of,
};
use crate::image::{FunctionId, Image, UnitId};
use crate::memory::objects::Member;
use crate::{Place, Report};

pub fn all(image: &mut Image, bodies: IdVec<FunctionId, Function>) -> Result<(), Box<Report>> {
    image.code.push(Inst::default());
    image.meanings.push(Meaning {
        operation: Operation::Trap,
        ty: Type::Void,
        loc: Loc::NONE,
    });
    for (id, function) in bodies.iter() {
        let unit = image.functions[id].unit;
        let translator = Translator {
            marks_lines: image.marks_lines && !image.units[unit].is_library,
            first_local: image.locals.next_id(),
            image,
            function,
            id,
            unit,
            survey: Survey::of(function),
            cells: Cells::default(),
            homes: IdVec::filled(ZERO, function.insts.len()),
            slots: IdVec::filled(ZERO, function.slots.len()),
            labels: vec![0; function.blocks.len()],
            taints: Vec::new(),
            last_result: None,
            loc: function.loc,
            line: None,
        };
        if !translator.translate() {
            return Err(Report::unsupported(
                Place::new(unit, function.loc),
                "a function with so many variables",
            )
            .into());
        }
    }
    Ok(())
}

struct Translator<'a> {
    image: &'a mut Image,
    function: &'a Function,
    id: FunctionId,
    unit: UnitId,
    marks_lines: bool,
    survey: Survey,
    cells: Cells,
    /// The cell that holds each value.
    homes: IdVec<Value, Cell>,
    /// The cell that is each slot, or that points to it.
    slots: IdVec<SlotId, Cell>,
    first_local: LocalId,
    /// Where each block starts, and then each stub. Until the end, jumps hold indices into this.
    labels: Vec<Pc>,
    /// The arms of choices, each with the cell of its condition.
    taints: Vec<(BlockId, Cell)>,
    /// The value that the last instruction made, if it could have made it in any other cell.
    last_result: Option<Value>,
    loc: Loc,
    /// The line that was last marked in this block.
    line: Option<u32>,
}

impl Translator<'_> {
    /// Gives false if the function needs more cells than an instruction can name.
    fn translate(mut self) -> bool {
        let function = self.function;
        let entry = self.pc();
        let first_switch = self.image.switches.len();
        let room = self.prologue();
        for (index, &block) in function.layout.iter().enumerate() {
            self.labels[block.index()] = self.pc();
            self.last_result = None;
            self.line = None;
            let body = function.body_of(block);
            for (position, &value) in body.iter().enumerate() {
                self.cells.advance(position as u32);
                if !self.survey.values[value].is_folded && !self.is_entry_store(value) {
                    self.locate(value, block);
                    self.instruction(value, &body[position + 1..]);
                    self.note_declaration(value);
                }
            }
            self.locate(function.terminator(block), block);
            self.terminator(block, function.layout.get(index + 1).copied());
            self.cells.advance(u32::MAX);
        }
        self.patch_jumps(entry, first_switch);
        self.finish(entry, room)
    }

    fn pc(&self) -> Pc {
        self.image.code.len() as Pc
    }

    /// Makes the value's location the current one, and marks the start of a line.
    fn locate(&mut self, value: Value, block: BlockId) {
        let inst = &self.function.insts[value];
        if inst.loc == Loc::NONE {
            return;
        }
        self.loc = inst.loc;
        if !self.marks_lines || self.is_silent(value, block) {
            return;
        }
        let sources = &self.image.units[self.unit].session.sources;
        if let Some((_, line)) = sources.file_and_line(inst.loc)
            && self.line.replace(line) != Some(line)
        {
            self.emit(
                Operation::Line,
                Type::Void,
                Inst {
                    constant: line as i32,
                    ..Inst::default()
                },
            );
        }
    }

    /// Whether an instruction is housekeeping, at which a debugger does not stop.
    fn is_silent(&self, value: Value, block: BlockId) -> bool {
        let function = self.function;
        let inst = &function.insts[value];
        let last = &function.insts[function.terminator(block)];
        match inst.op {
            Op::SlotStart(slot) if function.slots[slot].variable.is_none() => true,
            // At a function's closing brace, its variables are still to be seen.
            Op::SlotEnd(_) | Op::StackRestore(_) => {
                !matches!(last.op, Op::Return(_)) || last.loc != inst.loc
            }
            Op::Jump => true,
            // The prologue, which gives the parameters their values.
            _ => inst.loc == function.loc && !function.signature.params.is_empty(),
        }
    }

    fn emit(&mut self, operation: Operation, ty: Type, mut inst: Inst) {
        inst.choose_shortcut(operation, ty, self.image.has_fenv);
        self.image.code.push(inst);
        self.image.meanings.push(Meaning {
            operation,
            ty,
            loc: self.loc,
        });
        self.last_result = None;
    }

    /// Emits an instruction that makes `value`.
    fn define(&mut self, value: Value, operation: Operation, ty: Type, inst: Inst) {
        let to = self.new_home(value);
        self.emit(operation, ty, Inst { to, ..inst });
        self.last_result = Some(value);
    }

    fn unary(&mut self, value: Value, operation: Operation, operand: Value) {
        let left = self.cell(operand);
        self.define(
            value,
            operation,
            self.function.ty(operand),
            Inst {
                left,
                ..Inst::default()
            },
        );
    }

    fn binary(&mut self, value: Value, operation: Operation, left: Value, right: Value) {
        let inst = self.pair(left, right);
        self.define(value, operation, self.function.ty(left), inst);
    }

    /// Emits an instruction that has one operand and no result.
    fn effect(&mut self, operation: Operation, operand: Value, rest: Inst) {
        let left = self.cell(operand);
        self.emit(operation, Type::Void, Inst { left, ..rest });
    }

    /// `rest` is what follows it in its block.
    fn instruction(&mut self, value: Value, rest: &[Value]) {
        let function = self.function;
        let ty = function.ty(value);
        let none = Inst::default();
        match function.op(value) {
            Op::Unary { op, operand } => self.unary(value, Operation::Unary(op), operand),
            Op::Binary {
                op,
                no_overflow,
                mut left,
                mut right,
            } => {
                if op.is_commutative()
                    && !no_overflow
                    && !ty.is_float()
                    && function.integer(left).is_some()
                {
                    std::mem::swap(&mut left, &mut right);
                }
                let operation = Operation::Binary {
                    op,
                    is_checked: no_overflow,
                    right: function.ty(right),
                };
                self.binary(value, operation, left, right);
            }
            Op::Vector {
                op: VectorOp::Binary(op),
                lane,
                operands: [left, right, _],
            } => self.binary(value, Operation::Vector(op, lane), left, right),
            Op::Compare { op, left, right } => {
                self.binary(value, Operation::Compare(op), left, right)
            }
            Op::Overflows { op, left, right } => {
                self.binary(value, Operation::Overflows(op), left, right)
            }
            Op::Distance { left, right } => self.binary(value, Operation::Distance, left, right),
            Op::Convert { op, operand } => self.convert(value, op, operand),
            Op::Select {
                condition,
                if_true,
                if_false,
            } => {
                let extra = self.condition(condition).into();
                let left = self.cell(if_true);
                let right = self.cell(if_false);
                self.define(
                    value,
                    Operation::Select,
                    ty,
                    Inst {
                        left,
                        right,
                        extra,
                        ..none
                    },
                );
            }
            Op::Offset { .. } => {
                let address = self.expand(value, 0);
                self.define(value, Operation::Locate, ty, address);
            }
            Op::Bound {
                address,
                size,
                name,
                padding,
            } => {
                let address = self.address(address, 0);
                let extra = self.image.bounds.len() as u32;
                self.image.bounds.push(Bound {
                    member: Member {
                        offset: 0,
                        size,
                        name: (self.unit, name),
                    },
                    padding,
                });
                self.define(value, Operation::Bound, ty, Inst { extra, ..address });
            }
            Op::Unbound(address) => self.unary(value, Operation::Unbound, address),
            Op::Load { address, .. }
                if let Some(slot) = self.survey.promoted(function, address) =>
            {
                self.load_variable(value, slot)
            }
            Op::Load {
                address,
                offset,
                access,
            } => {
                let address = self.address(address, offset);
                self.define(
                    value,
                    Operation::Load {
                        is_unsigned: false,
                        is_unaligned: access.is_unaligned,
                    },
                    ty,
                    address,
                );
            }
            Op::Store {
                address,
                value: stored,
                ..
            } if let Some(slot) = self.survey.promoted(function, address) => {
                self.assign(self.slots[slot], stored);
            }
            Op::Store {
                address,
                offset,
                value: stored,
                access,
            } => {
                let to = self.escaping(stored);
                let address = self.address(address, offset);
                self.emit(
                    Operation::Store {
                        is_unaligned: access.is_unaligned,
                    },
                    function.ty(stored),
                    Inst { to, ..address },
                );
            }
            Op::Copy {
                destination,
                source,
                size,
                ..
            } => {
                let to = self.cell(source);
                let address = self.address(destination, 0);
                self.emit(
                    Operation::Copy,
                    Type::Void,
                    Inst {
                        to,
                        extra: size,
                        ..address
                    },
                );
            }
            Op::Fill {
                destination,
                byte,
                size,
            } => self.effect(
                Operation::Fill(byte),
                destination,
                Inst {
                    extra: size,
                    ..none
                },
            ),
            Op::AtomicExchange { .. } | Op::AtomicAdd { .. } | Op::CompareExchange { .. } => {
                self.atomic(value)
            }
            Op::SlotStart(slot) => self.start_slot(slot, rest),
            Op::SlotEnd(slot) => self.end_slot(slot),
            Op::Alloca { size, align } => {
                let left = self.cell(size);
                self.define(
                    value,
                    Operation::Alloca,
                    ty,
                    Inst {
                        left,
                        extra: align,
                        ..none
                    },
                );
            }
            Op::StackSave => self.define(value, Operation::StackSave, ty, none),
            Op::StackRestore(saved) => self.effect(Operation::StackRestore, saved, none),
            Op::FrameAddress(0) => self.define(value, Operation::FrameAddress, ty, none),
            Op::FrameAddress(_) | Op::ReturnAddress(_) => {
                self.define(value, Operation::Refuse(Unsupported::OuterFrame), ty, none)
            }
            Op::Call {
                signature,
                operands,
            } => self.call(
                value,
                &function.signatures[signature],
                &function.operands[operands],
            ),
            Op::VaStart(list) => self.effect(Operation::VaStart, list, none),
            Op::VaArg(list) => {
                let left = self.cell(list);
                self.define(value, Operation::VaArg, ty, Inst { left, ..none });
            }
            Op::VaArgAggregate {
                list,
                destination,
                layout,
            } => {
                let right = self.cell(destination);
                self.effect(
                    Operation::VaArg,
                    list,
                    Inst {
                        right,
                        extra: function.layouts[layout].size,
                        ..none
                    },
                );
            }
            Op::Trampoline {
                buffer,
                function,
                chain,
            } => {
                let to = self.cell(buffer);
                let right = self.cell(chain);
                self.effect(Operation::Trampoline, function, Inst { to, right, ..none });
            }
            Op::SaveContext(buffer) => self.unary(value, Operation::SaveContext, buffer),
            Op::RestoreContext(buffer) => self.effect(
                Operation::RestoreContext,
                buffer,
                Inst {
                    constant: 1,
                    ..none
                },
            ),
            Op::Asm { asm, .. } => self.asm(asm),
            Op::Output { of, index } => self.asm_output(value, of, index),
            Op::Trap => self.emit(Operation::Trap, ty, none),
            Op::Fence(_) | Op::Prefetch { .. } => {}
            other => unreachable!("{other:?} is in the middle of a block"),
        }
    }

    fn convert(&mut self, value: Value, op: Conversion, operand: Value) {
        let ty = self.function.ty(value);
        if survey::is_free(self.function, value) {
            return self.unary(value, Operation::Move, operand);
        }
        // A load can extend its value itself.
        if op == Conversion::ZeroExtend
            && ty.size() <= 8
            && self.is_fresh(operand)
            && let Some(&Meaning {
                operation:
                    Operation::Load {
                        is_unaligned,
                        is_unsigned: false,
                    },
                ty,
                loc,
            }) = self.image.meanings.last()
            && let Some(load) = self.image.code.pop()
        {
            self.image.meanings.pop();
            self.loc = loc;
            return self.define(
                value,
                Operation::Load {
                    is_unsigned: true,
                    is_unaligned,
                },
                ty,
                load,
            );
        }
        self.unary(value, Operation::Convert(op, ty), operand);
    }

    /// There is one thread, so an atomic operation is a load and then a store.
    fn atomic(&mut self, value: Value) {
        let mut operands = Vec::new();
        self.function
            .for_each_operand(value, |operand| operands.push(operand));
        let operands = Vec::from_iter(operands.into_iter().map(|operand| self.cell(operand)));
        let ty = self.function.ty(value);
        let place = Inst {
            left: operands[0],
            ..Inst::default()
        };
        self.define(
            value,
            Operation::Load {
                is_unsigned: false,
                is_unaligned: false,
            },
            ty,
            place,
        );
        let mut new = self.cells.scratch(cells_of(ty));
        let old_and_given = Inst {
            to: new,
            left: self.homes[value],
            right: operands[1],
            ..Inst::default()
        };
        match self.function.op(value) {
            Op::AtomicExchange { .. } => new = operands[1],
            Op::AtomicAdd { .. } => {
                self.emit(
                    Operation::Binary {
                        op: quad_ir::BinaryOp::Add,
                        is_checked: false,
                        right: ty,
                    },
                    ty,
                    old_and_given,
                );
            }
            _ => {
                self.emit(Operation::Compare(Comparison::NotEqual), ty, old_and_given);
                self.emit(
                    Operation::Select,
                    ty,
                    Inst {
                        right: operands[2],
                        extra: new.into(),
                        ..old_and_given
                    },
                );
            }
        }
        self.emit(
            Operation::Store {
                is_unaligned: false,
            },
            ty,
            Inst { to: new, ..place },
        );
    }
}
