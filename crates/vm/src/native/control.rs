//! Jumps, calls and returns.

use std::mem::offset_of;

use quad_host::Stubs;
use quad_ir::{AsmId, AsmOperand, Comparison, Passing, Type};

use super::access::LARGEST_INLINE;
use super::assembler::{Alu, Cc, Mem, RAX, RCX, RDI, RDX, RSI, Reg, Shift, Sse};
use super::compiler::Compiler;
use super::registers::{Held, Shade, fits_register, frame as cell, shadow};
use super::runtime::{BP, ROOM};
use super::{Callable, State};
use crate::bytecode::{
    ASM_STRIDE, Argument, Call, Callee, Case, Cell, Extent, Operand, Pc, Target, frame,
};
use crate::image::{ImportId, Symbol};

/// A switch with fewer cases than this, or a more empty table, is a search.
const FEWEST_IN_TABLE: usize = 4;
const MOST_ENTRIES_PER_CASE: u64 = 32;

impl Compiler<'_> {
    pub fn jump(&mut self, target: Target) -> Option<()> {
        self.commit();
        self.asm.jump(self.label(target));
        Some(())
    }

    pub fn branch(
        &mut self,
        op: Comparison,
        left: Operand,
        right: Operand,
        when: bool,
        target: Target,
    ) -> Option<()> {
        let cc = self.condition(op, left, right)?;
        self.commit();
        self.asm
            .jump_if(if when { cc } else { cc.negated() }, self.label(target));
        Some(())
    }

    pub fn switch(&mut self, value: Operand, cases: &[Case], default: Target) -> Option<()> {
        self.require_clean(value);
        let reg = self.bits_in_register(value, RAX);
        self.asm.sign_extend(value.ty().size(), RAX, reg);
        self.commit();
        self.search(cases, default);
        Some(())
    }

    /// Does `op` to `rax`.
    fn with_constant(&mut self, op: Alu, value: i64) {
        let source = self.bits(Operand::Constant(Type::I64, value), RCX);
        self.asm.alu(op, 8, RAX, source);
    }

    fn search(&mut self, cases: &[Case], default: Target) {
        let (Some(first), Some(last)) = (cases.first(), cases.last()) else {
            return self.asm.jump(self.label(default));
        };
        let span = last.high.abs_diff(first.low);
        if cases.len() >= FEWEST_IN_TABLE && span < MOST_ENTRIES_PER_CASE * cases.len() as u64 {
            return self.jump_table(cases, span, default);
        }
        let (middle, above) = (cases.len() / 2, self.asm.label());
        let Case { low, high, target } = cases[middle];
        self.with_constant(Alu::Cmp, high);
        self.asm.jump_if(
            Cc::GREATER,
            if middle + 1 == cases.len() {
                self.label(default)
            } else {
                above
            },
        );
        if low != high {
            self.with_constant(Alu::Cmp, low);
        }
        self.asm.jump_if(Cc::GREATER_EQUAL, self.label(target));
        self.search(&cases[..middle], default);
        if middle + 1 < cases.len() {
            self.asm.bind(above);
            self.search(&cases[middle + 1..], default);
        }
    }

    fn jump_table(&mut self, cases: &[Case], span: u64, default: Target) {
        let (table, low) = (self.asm.label(), cases[0].low);
        let mut targets = vec![self.label(default); span as usize + 1];
        for case in cases {
            targets[case.low.abs_diff(low) as usize..=case.high.abs_diff(low) as usize]
                .fill(self.label(case.target));
        }
        self.with_constant(Alu::Sub, low);
        self.with_constant(Alu::Cmp, span as i64);
        self.asm.jump_if(Cc::ABOVE, self.label(default));
        self.asm.lea_label(RCX, table);
        self.asm
            .sign_extend(4, RAX, Mem::at(RCX, 0).indexed(RAX, 2));
        self.asm.alu(Alu::Add, 8, RAX, RCX);
        self.asm.jump_through(RAX);
        self.aside(move |asm| {
            let start = asm.offset();
            asm.bind(table);
            targets
                .into_iter()
                .for_each(|target| asm.distance(target, start));
        });
    }

    /// Where SP is until something moves it.
    fn frame_bottom(&self) -> Mem {
        cell(-(self.body.frame_size as i32))
    }

    pub fn frame_address(&mut self, to: Cell) -> Option<()> {
        let reg = self.fresh();
        self.asm.load(8, reg, BP);
        self.define(to, Held::clean(reg));
        Some(())
    }

    pub fn enter(&mut self) -> Option<()> {
        let (cost, exit) = (i32::try_from(self.body.stack_cost).ok()?, self.exit());
        self.asm.alu(Alu::Sub, 8, ROOM, cost);
        self.detour(Cc::SIGN, move |asm| {
            asm.alu(Alu::Add, 8, ROOM, cost);
            asm.jump(exit);
        });
        if self.body.moves_sp {
            self.asm.lea(RAX, self.frame_bottom());
            self.asm.store(8, cell(frame::SP), RAX);
        }
        self.commit();
        Some(())
    }

    pub fn leave(&mut self, has_result: bool) -> Option<()> {
        let is_ordinary = has_result && Some(self.function) != self.process.image.main;
        let cost = i32::try_from(self.body.stack_cost)
            .ok()
            .filter(|_| is_ordinary)?;
        if self.body.has_objects {
            self.asm.call_to(self.runtime.leave_frame);
        }
        if self.body.moves_sp {
            self.asm.lea(RAX, self.frame_bottom());
            self.asm.alu(Alu::Sub, 8, RAX, cell(frame::SP));
            self.asm.alu(Alu::Add, 8, ROOM, RAX);
        }
        self.asm.alu(Alu::Add, 8, ROOM, cost);
        self.asm.load(8, RDX, BP);
        self.asm.load(8, BP, Mem::at(RDX, frame::CALLER_BP));
        self.asm.jump_through(Mem::at(RDX, frame::RESUME));
        Some(())
    }

    pub fn call(&mut self, call: &Call) -> Option<()> {
        let (signature, shape) = (&call.signature, frame::shape(&call.signature));
        let is_small = signature.params.len() <= LARGEST_INLINE as usize
            && signature
                .params
                .iter()
                .chain([&signature.result])
                .all(|passing| frame::size_of(passing) <= LARGEST_INLINE);
        (call.chain.is_none() && is_small).then_some(())?;
        let table = self.machine.native.table.as_ptr() as u64;
        let callable = match call.callee {
            Callee::Symbol(Symbol::Function(function))
                if self.machine.native.table[function.index()].shape == shape =>
            {
                None
            }
            Callee::Symbol(Symbol::Import(import))
                if self.process.imports[import].is_arithmetic() =>
            {
                return self.call_arithmetic(import, call);
            }
            Callee::Symbol(_) => return None,
            Callee::Pointer(pointer) => Some(self.find_callable(pointer, shape, table)),
        };
        let (new, resume) = (self.pass_arguments(call), self.asm.label());
        self.give_up_registers(call.result);
        self.asm.store(8, new.plus(frame::CALLER_BP), BP);
        self.asm.constant(
            RAX,
            Pc {
                function: self.function,
                index: self.index,
            }
            .to_bits(),
        );
        self.asm.store(8, new.plus(frame::CALLER_PC), RAX);
        self.asm.lea_label(RAX, resume);
        self.asm.store(8, new.plus(frame::RESUME), RAX);
        self.asm.lea(BP, new);
        match (call.callee, callable) {
            (Callee::Symbol(Symbol::Function(function)), _) => {
                match self.machine.native.functions[function] {
                    _ if function == self.function => self.asm.jump(self.label(0)),
                    State::Compiled { start, .. } => self.asm.jump_to(start),
                    State::Interpreted { .. } => {
                        self.asm.constant(
                            RCX,
                            table + (function.index() * size_of::<Callable>()) as u64,
                        );
                        self.asm.jump_through(Mem::at(RCX, 0));
                    }
                }
            }
            (_, callable) => {
                self.asm
                    .load(8, RCX, callable.expect("the callee is a pointer"));
                self.asm.jump_through(Mem::at(RCX, 0));
            }
        }

        self.asm.bind(resume);
        self.forget_escaped();
        call.result
            .into_iter()
            .for_each(|result| self.take_result(result, signature.result_type()));
        self.commit();
        Some(())
    }

    /// Gives the callee's BP.
    fn pass_arguments(&mut self, call: &Call) -> Mem {
        let sp = if self.body.moves_sp {
            Mem::at(self.fresh(), 0)
        } else {
            self.frame_bottom()
        };
        if self.body.moves_sp {
            self.asm.load(8, sp.base, cell(frame::SP));
        }
        let new = sp.plus(-(frame::linkage_size(&call.signature) as i32));
        for (argument, place) in call
            .arguments
            .iter()
            .zip(frame::parameters(&call.signature))
        {
            let to = new.plus(place.offset);
            match *argument {
                Argument::Scalar(Operand::Cell(Cell { offset, .. })) if place.size > 8 => {
                    self.copy_bytes(to, cell(offset), place.size)
                }
                Argument::Aggregate(extent) => self.copy_bytes(to, cell(extent.offset), place.size),
                Argument::Scalar(operand) => {
                    let source = self.write_bits(to, operand);
                    self.asm.store(place.size, shadow(to), source);
                }
            }
        }
        new
    }

    /// Gives the address of the [`Callable`] for a function pointer, and declines unless it suits the call.
    fn find_callable(&mut self, pointer: Operand, shape: u32, table: u64) -> Reg {
        const { assert!(size_of::<Callable>() as u64 == Stubs::STRIDE) };
        self.require_clean(pointer);
        let (callable, first) = (self.fresh(), self.process.stubs.address(0));
        let source = self.bits(pointer, RCX);
        self.asm.constant(callable, first.wrapping_neg());
        self.asm.alu(Alu::Add, 8, callable, source);
        // Rotating makes a huge number of an address that is between two stubs.
        self.asm.load(8, RAX, callable);
        self.asm
            .shift(Shift::Ror, 8, RAX, Some(Stubs::STRIDE.ilog2() as u8));
        self.asm
            .alu(Alu::Cmp, 8, RAX, self.process.image.functions.len() as i32);
        self.decline_if(Cc::ABOVE_EQUAL);
        self.asm.constant(RAX, table);
        self.asm.alu(Alu::Add, 8, callable, RAX);
        self.asm.alu(
            Alu::Cmp,
            4,
            Mem::at(callable, offset_of!(Callable, shape) as i32),
            shape as i32,
        );
        self.decline_if(Cc::NOT_EQUAL);
        callable
    }

    /// The callee's BP is in `rdx`.
    fn take_result(&mut self, to: Extent, ty: Type) {
        let from = Mem::at(RDX, frame::RESULT);
        let Some(size @ 1..) = fits_register(ty) else {
            self.copy_bytes(cell(to.offset), from, to.size);
            return self.registers.overwritten(to);
        };
        let (bits, shade) = (self.fresh(), self.fresh());
        self.asm.load(size, bits, from);
        self.asm.load(size, shade, shadow(from));
        self.define(
            Cell {
                offset: to.offset,
                ty,
            },
            Held::new(bits, Shade::Any(shade)),
        );
    }

    /// Calls the stub that the machine has made for an asm statement, if that works on registers alone.
    pub fn call_asm(&mut self, id: AsmId, cells: i32) -> Option<()> {
        let asm = &self.process.image.functions[self.function].ir.asms[id];
        let touches_memory = asm.operands.contains(&AsmOperand::Memory)
            || asm.clobbers.iter().any(|it| it == "memory");
        let stub = *self
            .machine
            .asm_stubs
            .get(&(self.function, id))
            .filter(|_| !touches_memory)?;
        self.spill();
        self.asm.lea(RDI, cell(cells));
        self.asm.call_to(stub);
        for (index, _) in asm
            .operands
            .iter()
            .enumerate()
            .filter(|(_, it)| matches!(it, AsmOperand::Output { .. }))
        {
            let output = shadow(cell(cells + index as i32 * ASM_STRIDE));
            [0, 8]
                .into_iter()
                .for_each(|half| self.asm.store(8, output.plus(half), 0));
        }
        self.commit();
        Some(())
    }

    /// Calls a library function that takes a few numbers, and gives one.
    fn call_arithmetic(&mut self, import: ImportId, call: &Call) -> Option<()> {
        const INTEGERS: [Reg; 3] = [RDI, RSI, RDX];
        let is_number = |passing: &Passing| {
            matches!(
                passing,
                Passing::Scalar(Type::I32 | Type::I64 | Type::F32 | Type::F64)
            )
        };
        let (params, ty) = (&call.signature.params, call.signature.result_type());
        (params.len() <= INTEGERS.len()
            && params.iter().all(is_number)
            && (is_number(&call.signature.result) || ty == Type::Ptr))
            .then_some(())?;
        let operands = || {
            call.arguments.iter().filter_map(|argument| {
                if let Argument::Scalar(operand) = *argument {
                    Some(operand)
                } else {
                    None
                }
            })
        };
        operands().for_each(|operand| self.require_clean(operand));
        self.spill();
        for (reg, operand) in (0..)
            .map(Reg)
            .zip(operands().filter(|operand| operand.ty().is_float()))
        {
            let source = self.float(operand, reg);
            self.asm.sse(Sse::Load, operand.ty().size(), reg, source);
        }
        for (reg, operand) in INTEGERS
            .into_iter()
            .zip(operands().filter(|operand| !operand.ty().is_float()))
        {
            self.bits_in_register(operand, reg);
        }
        self.asm.call_far(self.process.imports[import].address);
        if let Some(result) = call.result {
            let bits = self.fresh();
            if ty.is_float() {
                self.asm.sse(Sse::Load, 8, bits, Reg(0))
            } else {
                self.asm.load(8, bits, RAX)
            }
            self.define(
                Cell {
                    offset: result.offset,
                    ty,
                },
                Held {
                    is_vector: ty.is_float(),
                    ..Held::clean(bits)
                },
            );
        }
        self.commit();
        Some(())
    }
}
