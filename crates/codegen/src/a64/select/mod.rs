//! Instruction selection: quadruples to AArch64 instructions on virtual registers.
//!
//! The walk is [`machine::select`](crate::machine::select)'s. These are the instructions that cover
//! what it meets. Arithmetic never touches memory, but its second operand can be shifted or extended
//! on the way in.
//!
//! ```text
//! %3 = sext %1                 folded
//! %4 = offset %0, %3, 4        folded
//! %5 = load %4                 ldr w%5, [x%0, w%1, sxtw #2]
//! %6 = shl %5, 3               folded
//! %7 = add %2, %6              add w%7, w%2, w%5, lsl #3
//! ```
//!
//! Most functions here give the last [`Operation`] for a value, and leave its destination to their
//! caller.

mod address;
mod asm;
mod bit_field;
mod call;
mod choice;
mod condition;
mod float;
mod integer;
mod lanes;
mod memory;
mod operand;
mod requests;
mod stack;
mod vector;
mod wide;

use quad_ir::{BinaryOp, Op, Type, Value};

use super::A64;
use super::inst::Operation;
use crate::machine::isa::Basic;
use crate::machine::register::{Class, Reg};
use crate::machine::select::class_of;

type Selector<'a> = crate::machine::select::Selector<'a, A64>;

impl Selector<'_> {
    /// Makes `value` the result of an operation.
    #[inline]
    fn set(&mut self, value: Value, operation: Operation) {
        let dst = self.result(value);
        self.emit(operation.to(dst));
    }

    /// Gives the result of an operation in a new general register.
    #[inline]
    fn get(&mut self, operation: Operation) -> Reg {
        self.make(|dst| operation.to(dst))
    }

    #[inline]
    fn get_vector(&mut self, operation: Operation) -> Reg {
        self.make_vector(|dst| operation.to(dst))
    }

    fn inst(&mut self, value: Value) {
        let ty = self.ty(value);
        match self.op(value) {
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
            } => self.store(value, address, offset, access),
            Op::Offset { base, index, scale } => self.offset(value, base, index, scale),
            Op::Binary {
                op, left, right, ..
            } if ty.is_float() => self.float_binary(value, op, left, right),
            Op::Binary {
                op, left, right, ..
            } if ty == Type::I128 => self.wide_binary(value, op, left, right),
            Op::Binary {
                op, left, right, ..
            } => self.binary(value, op, left, right),
            Op::Unary { op, operand } if ty.is_float() => self.float_unary(value, op, operand),
            Op::Unary { op, operand } if ty == Type::I128 => self.wide_unary(value, op, operand),
            Op::Unary { op, operand } => self.unary(value, op, operand),
            Op::Convert { op, operand } => {
                if class_of(ty) == Class::Vector || class_of(self.ty(operand)) == Class::Vector {
                    self.float_convert(value, op, operand);
                } else {
                    self.convert(value, op, operand);
                }
            }
            Op::Compare { .. } | Op::Overflows { .. } => self.truth_value(value),
            Op::Select {
                condition,
                if_true,
                if_false,
            } => self.choose(value, condition, if_true, if_false),
            Op::Distance { left, right } => self.binary(value, BinaryOp::Sub, left, right),
            Op::Bound { address, .. } | Op::Unbound(address) => self.copy(value, address),
            Op::Vector { .. } => self.vector(value),
            Op::Machine { instruction, .. } | Op::Indexed { instruction, .. } => {
                let name = &instruction.row().name;
                self.fail(format!("the instruction '{name}' is x86-64's"));
            }
            _ => self.effect(value),
        }
    }

    fn effect(&mut self, value: Value) {
        match self.op(value) {
            Op::Copy {
                destination,
                source,
                size,
                is_volatile,
            } => {
                let destination = self.plain_address(destination, 0);
                let source = self.plain_address(source, 0);
                self.copy_memory(destination, source, size, is_volatile);
            }
            Op::Fill {
                destination,
                byte,
                size,
            } => self.fill(destination, byte, size),
            Op::AtomicExchange { .. } | Op::AtomicAdd { .. } | Op::CompareExchange { .. } => {
                self.update(value)
            }
            Op::Fence(ordering) => self.fence(ordering),
            Op::Prefetch { address, locality } => self.prefetch(address, locality),

            Op::Call { .. } => self.call(value),
            Op::Asm { asm, operands } => self.asm(value, asm, operands),
            Op::VaStart(list) => self.va_start(list),
            Op::Trampoline {
                buffer,
                function,
                chain,
            } => self.trampoline(buffer, function, chain),
            Op::Alloca { size, align } => self.alloca(value, size, align),
            Op::StackSave => self.save_stack(value),
            Op::StackRestore(saved) => self.restore_stack(saved),
            Op::FrameAddress(levels) => self.frame_address(value, levels),
            Op::ReturnAddress(levels) => self.return_address(value, levels),
            Op::SaveContext(buffer) => self.save_context(value, buffer),
            Op::RestoreContext(buffer) => self.restore_context(buffer),
            Op::Trap => self.emit_basic(Basic::Trap),
            Op::Output { .. } | Op::SlotStart(_) | Op::SlotEnd(_) => {}
            op => unreachable!("{op:?} is in the body of a block"),
        }
    }
}
