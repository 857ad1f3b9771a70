//! IR to bytecode, one function at a time.
//!
//! It optimises nothing away that could be a fault. It only avoids instructions that would move values about: a
//! variable is read and written where it is, and address arithmetic becomes part of the access that uses it.

mod call;
mod cells;
mod control;
mod survey;
mod values;

use quad_base::{IdVec, Loc, Symbol as Name};
use quad_ir::{Access, BinaryOp, BlockId, Comparison, Function, Op, Passing, SlotId, Type, Value};

use self::cells::Cells;
use self::survey::Survey;
use crate::bytecode::{
    Address, Alignment, Base, Body, Cell, Inst, LocalId, Operand, Special, Stop, Target, frame,
};
use crate::image::{FunctionId, Image, Unit};
use crate::report::Typed;

/// How many instructions ahead to look for the store that initialises a new variable.
const LOOKAHEAD: usize = 48;

pub fn translate(image: &Image, id: FunctionId) -> Body {
    let (function, unit) = (&image.functions[id].ir, image.unit_of(id));
    let survey = Survey::of(function, &|value| {
        call::as_copy(value, function, unit, image)
    });
    let mut cells = Cells::default();
    let mut locals = cells.place_locals(function, &survey);
    let mut escaped = Vec::new();
    for local in locals
        .as_mut_slice()
        .iter_mut()
        .filter(|local| local.tag_offset.is_some())
    {
        local.is_const =
            Typed::new(&unit.module.source_types, local.source_type).is_some_and(Typed::is_const);
        escaped.push(local.extent());
    }
    escaped.sort_unstable_by_key(|extent| extent.offset);
    let has_objects = !escaped.is_empty() || image.functions[id].reads_variable_arguments;
    let mut translator = Translator {
        image,
        unit,
        function,
        homes: IdVec::filled(None, function.insts.len()),
        borrowed: Vec::new(),
        survey,
        cells,
        body: Body {
            locals,
            has_objects,
            escaped,
            ..Body::default()
        },
        labels: vec![0; function.blocks.len()],
        rest: &[],
        loc: function.loc,
    };
    translator.prologue();
    for (position, &block) in function.layout.iter().enumerate() {
        translator.block(block, function.layout.get(position + 1).copied());
    }
    let Translator {
        mut body,
        cells,
        labels,
        ..
    } = translator;
    body.insts
        .iter_mut()
        .for_each(|inst| inst.retarget(|label| labels[label as usize]));
    cells.finish(function, &mut body);
    body
}

struct Translator<'a> {
    image: &'a Image,
    unit: &'a Unit,
    function: &'a Function,
    survey: Survey,
    cells: Cells,
    body: Body,
    /// The cell that holds each value.
    homes: IdVec<Value, Option<Cell>>,
    /// The values still needed whose home is a variable. They must move out before it changes.
    borrowed: Vec<(Value, LocalId)>,
    /// Until the end, a target is an index into this. The blocks come first.
    labels: Vec<Target>,
    /// The block's instructions after the one being translated.
    rest: &'a [Value],
    loc: Loc,
}

impl Translator<'_> {
    /// Adds an instruction that comes before the one that ends its operands' lives.
    fn emit(&mut self, inst: Inst) {
        self.body.insts.push(inst);
        self.body.locs.push(self.loc);
        self.body.live.push(self.cells.busy);
    }

    /// Adds the instruction that uses up the operands.
    fn finish(&mut self, inst: Inst) {
        self.cells.retire();
        self.emit(inst);
    }

    /// Adds an instruction that computes `value`.
    fn define(&mut self, value: Value, inst: impl FnOnce(Cell) -> Inst) {
        let to = self.destination(value);
        self.finish(inst(to));
    }

    fn prologue(&mut self) {
        self.emit(Inst::Enter);
        let (function, signature) = (self.function, &self.function.signature);
        let values =
            &function.params_of(function.entry())[usize::from(signature.has_aggregate_result())..];
        let places = frame::parameters(signature)
            .take(signature.params.len())
            .map(|place| place.offset);
        for (&value, offset) in values.iter().zip(places.chain([frame::CHAIN])) {
            self.homes[value] = Some(Cell {
                offset,
                ty: function.ty(value),
            });
        }
        for (slot, details) in function.slots.iter() {
            let id = LocalId::new(slot.index());
            if let Some(to) = self.pointer_to_overaligned(id) {
                let op = Special::Alloca {
                    align: details.align,
                    local: Some(id),
                };
                self.special(
                    op,
                    to,
                    [Operand::Constant(Type::I64, details.size.into())].into(),
                );
            } else if !self.survey.locals[id].has_start && details.name != Name::EMPTY {
                self.start_life(slot);
            }
        }
    }

    fn block(&mut self, block: BlockId, next: Option<BlockId>) {
        self.labels[block.index()] = self.body.insts.len() as Target;
        self.cells.start_block();
        self.borrowed.clear();
        self.rest = self.function.insts_of(block);
        while let Some((&value, rest)) = self.rest.split_first() {
            self.rest = rest;
            self.loc = Some(self.function.insts[value].loc)
                .filter(|&loc| loc != Loc::NONE)
                .unwrap_or(self.loc);
            if rest.is_empty() {
                self.terminator(value, block, next);
            } else if !self.survey.is_folded(self.function, value)
                && !self.is_branch_condition(value, rest[0])
            {
                self.instruction(value);
            }
        }
    }

    fn instruction(&mut self, value: Value) {
        match self.function.op(value) {
            Op::Unary { op, operand } => {
                let operand = self.operand(operand);
                self.define(value, |to| Inst::Unary { op, to, operand });
            }
            Op::Binary {
                op,
                no_overflow,
                left,
                right,
            } => {
                let [left, right] = self.operands([left, right]);
                self.define(value, |to| Inst::Binary {
                    op,
                    no_overflow,
                    to,
                    left,
                    right,
                });
            }
            Op::Vector {
                op,
                lane,
                left,
                right,
            } => {
                let [left, right] = self.operands([left, right]);
                self.define(value, |to| Inst::Lanes {
                    op,
                    lane,
                    to,
                    left,
                    right,
                });
            }
            Op::Compare { op, left, right } => {
                let [left, right] = self.operands([left, right]);
                self.define(value, |to| Inst::Compare {
                    op,
                    to,
                    left,
                    right,
                });
            }
            Op::Overflows { op, left, right } => {
                let [left, right] = self.operands([left, right]);
                self.define(value, |to| Inst::Overflows {
                    op,
                    to,
                    left,
                    right,
                });
            }
            Op::Convert { op, operand } => {
                let operand = self.operand(operand);
                self.define(value, |to| Inst::Convert { op, to, operand });
            }
            Op::Select {
                condition,
                if_true,
                if_false,
            } => {
                let [condition, if_true, if_false] = self.operands([condition, if_true, if_false]);
                self.define(value, |to| Inst::Select {
                    to,
                    condition,
                    if_true,
                    if_false,
                });
            }
            Op::Distance { left, right } => {
                let [left, right] = self.operands([left, right]);
                self.define(value, |to| Inst::Distance { to, left, right });
            }
            Op::Offset { .. } | Op::Bound { .. } => {
                let address = self.unfolded_address(value);
                self.define(value, |to| Inst::Locate { to, address });
            }

            Op::Load {
                address,
                offset,
                access,
            } => self.load(value, address, offset, access),
            Op::Store {
                address,
                offset,
                value,
                access,
            } => {
                let from = self.operand(value);
                let address = self.address(address, offset);
                self.store(address, from, alignment(access, from.ty()));
            }
            Op::Copy {
                destination,
                source,
                size,
                ..
            } => {
                let (to, from) = (self.address(destination, 0), self.address(source, 0));
                self.copy(to, from, size);
            }
            Op::Fill {
                destination,
                byte,
                size,
            } => {
                let address = self.address(destination, 0);
                let address = self.prepare_write(address, size);
                self.finish(Inst::Fill {
                    address,
                    byte,
                    size,
                });
            }
            Op::AtomicExchange {
                address,
                value: new,
            } => self.atomic(value, address, |this, _| this.operand(new)),
            Op::AtomicAdd {
                address,
                value: addend,
            } => self.atomic(value, address, |this, left| {
                let right = this.operand(addend);
                this.compute(left.ty(), |to| Inst::Binary {
                    op: BinaryOp::Add,
                    no_overflow: false,
                    to,
                    left,
                    right,
                })
            }),
            Op::CompareExchange {
                address,
                expected,
                replacement,
            } => self.atomic(value, address, |this, old| {
                let [right, if_true] = this.operands([expected, replacement]);
                let condition = this.compute(Type::I32, |to| Inst::Compare {
                    op: Comparison::Equal,
                    to,
                    left: old,
                    right,
                });
                this.compute(old.ty(), |to| Inst::Select {
                    to,
                    condition,
                    if_true,
                    if_false: old,
                })
            }),
            Op::Fence(_) => {}
            Op::Prefetch { address, .. } => self.release(address),

            Op::SlotStart(slot) => self.start_life(slot),
            Op::SlotEnd(slot) => {
                let id = LocalId::new(slot.index());
                if self.survey.locals[id].escapes && self.pointer_to_overaligned(id).is_none() {
                    self.finish(Inst::End(id));
                }
            }
            Op::Alloca { size, align } => {
                self.special_value(value, Special::Alloca { align, local: None }, [size])
            }
            Op::StackSave => self.special_value(value, Special::StackSave, []),
            Op::StackRestore(saved) => self.special_value(value, Special::StackRestore, [saved]),
            Op::FrameAddress(levels) => {
                self.special_value(value, Special::FrameAddress(levels), [])
            }
            Op::ReturnAddress(levels) => {
                self.special_value(value, Special::ReturnAddress(levels), [])
            }
            Op::Trampoline {
                buffer,
                function,
                chain,
            } => self.special_value(value, Special::Trampoline, [buffer, function, chain]),
            Op::SaveContext(buffer) => self.special_value(value, Special::SaveContext, [buffer]),
            Op::RestoreContext(buffer) => {
                self.special_value(value, Special::RestoreContext, [buffer])
            }

            Op::Call {
                signature,
                operands,
            } => self.call(value, signature, operands),
            Op::VaStart(list) => self.start_arguments(list),
            Op::VaArg(list) => {
                let (list, passing) =
                    (self.operand(list), Passing::Scalar(self.function.ty(value)));
                self.protect_escaped();
                self.define(value, |to| Inst::NextArgument {
                    to: to.into(),
                    list,
                    passing,
                });
            }
            Op::VaArgAggregate {
                list,
                destination,
                layout,
            } => self.next_aggregate(list, destination, layout),
            Op::Asm { asm, operands } => self.asm(value, asm, operands),
            Op::Output { of, index } => self.output(value, of, index),
            Op::Trap => self.finish(Inst::Stop(Stop::Trap)),
            other => unreachable!("{other:?} stands in no block, or only at its end"),
        }
    }

    fn load(&mut self, value: Value, address: Value, offset: i32, access: Access) {
        let (address, ty) = (self.address(address, offset), self.function.ty(value));
        match self.variable_at(&address, ty, alignment(access, ty)) {
            Some((cell, _)) if self.survey.values[value].crosses_blocks => {
                self.define(value, |to| Inst::Move {
                    to,
                    from: Operand::Cell(cell),
                })
            }
            Some((cell, local)) => self.borrow(value, cell, local),
            None => self.define(value, |to| Inst::Load {
                to,
                address,
                alignment: alignment(access, ty),
            }),
        }
    }

    fn store(&mut self, address: Address, from: Operand, alignment: Alignment) {
        match self.variable_at(&address, from.ty(), alignment) {
            Some((to, _)) if from == Operand::Cell(to) => self.cells.retire(),
            Some((to, _)) => {
                self.protect(to.into());
                self.finish(Inst::Move { to, from });
            }
            None => {
                self.protect_from(&address);
                self.finish(Inst::Store {
                    address,
                    from,
                    alignment,
                });
            }
        }
    }

    fn copy(&mut self, to: Address, from: Address, size: u32) {
        let (to, from) = (self.prepare_write(to, size), self.simplified(from, size));
        if size == 0
            || matches!((to.base, from.base), (Base::Frame(to), Base::Frame(from)) if to == from)
        {
            return self.cells.retire();
        }
        self.finish(Inst::Copy {
            to: to.into(),
            from: from.into(),
            size,
        });
    }

    /// Threads take turns only at jumps and calls, so a load, a change and a store are atomic together.
    fn atomic(
        &mut self,
        value: Value,
        address: Value,
        change: impl FnOnce(&mut Self, Operand) -> Operand,
    ) {
        let (pointer, alignment) = (self.operand(address), Alignment::Natural);
        let address = || Address {
            base: Base::Pointer(pointer),
            steps: Default::default(),
        };
        let old = self.compute(self.function.ty(value), |to| Inst::Load {
            to,
            address: address(),
            alignment,
        });
        let from = change(self, old);
        self.protect_escaped();
        self.emit(Inst::Store {
            address: address(),
            from,
            alignment,
        });
        self.define(value, |to| Inst::Move { to, from: old });
    }

    fn special_value<const N: usize>(&mut self, value: Value, op: Special, operands: [Value; N]) {
        let operands = self.operands(operands).into();
        self.protect_escaped();
        let to = self.destination(value);
        self.special(op, to, operands);
    }

    fn special(&mut self, op: Special, to: Cell, operands: Box<[Operand]>) {
        if matches!(op, Special::Alloca { .. } | Special::StackRestore) {
            (self.body.moves_sp, self.body.has_objects) = (true, true);
        }
        self.finish(Inst::Special { op, to, operands });
    }

    fn start_life(&mut self, slot: SlotId) {
        let id = LocalId::new(slot.index());
        let local = self.body.locals[id];
        if !local.is_parameter
            && self.pointer_to_overaligned(id).is_none()
            && !self.is_about_to_be_filled(slot)
        {
            self.protect(local.extent());
            self.finish(Inst::Undefine(local.extent()));
        }
    }

    /// Whether the next thing to touch the slot overwrites it all.
    fn is_about_to_be_filled(&self, slot: SlotId) -> bool {
        let (function, root) = (self.function, Some(LocalId::new(slot.index())));
        let size = function.slots[slot].size;
        let is_slot = |address| function.op(address) == Op::SlotAddress(slot);
        for &value in self.rest.iter().take(LOOKAHEAD) {
            let mut mentions = 0;
            function.for_each_operand(value, |operand| {
                mentions += u32::from(self.survey.values[operand].root == root)
            });
            match function.op(value) {
                _ if mentions == 0 => continue,
                _ if mentions > 1 => return false,
                Op::Store {
                    address,
                    offset: 0,
                    value,
                    ..
                } => {
                    return is_slot(address) && function.ty(value).size() == size;
                }
                Op::Copy {
                    destination,
                    size: filled,
                    ..
                }
                | Op::Fill {
                    destination,
                    size: filled,
                    ..
                } => {
                    return is_slot(destination) && filled == size;
                }
                Op::Call {
                    signature,
                    operands,
                } => {
                    let signature = &function.signatures[signature];
                    let is_result =
                        signature.has_aggregate_result() && is_slot(function.operands[operands][1]);
                    return is_result && frame::size_of(&signature.result) == size;
                }
                _ => return false,
            }
        }
        false
    }
}

/// A wide `_BitInt` is an `i128` that needs only the alignment of a word.
fn alignment(access: Access, ty: Type) -> Alignment {
    if access.is_unaligned || ty == Type::I128 {
        Alignment::Any
    } else {
        Alignment::Natural
    }
}
