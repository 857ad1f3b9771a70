//! Instruction selection: quadruples to x86-64 instructions on virtual registers.
//!
//! The walk is [`machine::select`](crate::machine::select)'s. These are the instructions that cover
//! what it meets.
//!
//! ```text
//! %3 = offset %0, %1, 4        folded
//! %4 = load %3                 folded
//! %5 = add %2, %4              addl (%v0,%v1,4), %v2 -> %v5
//! ```

mod address;
mod asm;
mod bits;
mod call;
mod condition;
mod entry;
mod float;
mod indexed;
mod integer;
mod mask;
mod memory;
mod requests;
mod restrictions;
mod stack;
mod value;
mod vector;
mod wide;
mod x87;

use quad_ir::{Op, Type, Value};

use super::X64;
use super::inst::Inst;
use super::register::Size;
use crate::machine::register::Class;
use crate::machine::select::class_of;

type Selector<'a> = crate::machine::select::Selector<'a, X64>;

/// The size at which a value is loaded, stored and compared.
#[inline]
fn exact_size(ty: Type) -> Size {
    Size::of_bytes(ty.size())
}

/// The size at which arithmetic is done.
#[inline]
fn register_size(ty: Type) -> Size {
    if ty.size() <= 4 {
        Size::Long
    } else {
        Size::Quad
    }
}

impl Selector<'_> {
    fn inst(&mut self, value: Value) {
        let ty = self.ty(value);
        match self.op(value) {
            Op::Load {
                address, offset, ..
            } => {
                let address = self.address(address, offset);
                self.load(value, address);
            }
            Op::Store {
                address,
                offset,
                value,
                access,
            } => self.store(value, address, offset, access),
            Op::Offset { base, index, scale } => self.offset(value, base, index, scale),
            Op::Binary {
                op, left, right, ..
            } => match ty {
                Type::I128 => self.wide_binary(value, op, left, right),
                Type::F80 => self.x87_binary(value, op, left, right),
                _ if ty.is_float() => self.float_binary(value, op, left, right),
                _ => self.binary(value, op, left, right),
            },
            Op::Unary { op, operand } => match ty {
                Type::I128 => self.wide_unary(value, op, operand),
                Type::F80 => self.x87_unary(value, op, operand),
                _ if ty.is_float() => self.float_unary(value, op, operand),
                _ => self.unary(value, op, operand),
            },
            Op::Convert { op, operand } => match (self.ty(operand), ty) {
                (Type::Mask, _) | (_, Type::Mask) => self.convert_mask(value, operand),
                (from, to) if class_of(from) == Class::Vector || class_of(to) == Class::Vector => {
                    self.float_convert(value, op, operand);
                }
                (_, Type::I128) => self.wide_extend(value, op, operand),
                _ => self.convert(value, op, operand),
            },
            Op::Vector { .. } | Op::Machine { .. } => self.vector(value),
            Op::Indexed {
                instruction,
                scale,
                operands,
            } => self.indexed(value, instruction, scale, operands),
            Op::Compare { .. } | Op::Overflows { .. } => self.truth_value(value),
            Op::Select {
                condition,
                if_true,
                if_false,
            } => self.choose(value, condition, if_true, if_false),
            Op::Distance { left, right } => self.binary(value, quad_ir::BinaryOp::Sub, left, right),
            Op::Bound { address, .. } | Op::Unbound(address) => self.copy(value, address),

            Op::Copy {
                destination,
                source,
                size,
                ..
            } => {
                let destination = self.address(destination, 0);
                let source = self.address(source, 0);
                self.copy_memory(destination, source, size);
            }
            Op::Fill {
                destination,
                byte,
                size,
            } => self.fill(destination, byte, size),
            Op::AtomicExchange { .. } | Op::AtomicAdd { .. } | Op::CompareExchange { .. } => {
                self.atomic(value)
            }
            Op::Fence(ordering) => self.fence(ordering),
            Op::Prefetch { address, locality } => self.prefetch(address, locality),

            Op::Call { .. } => self.call(value),
            Op::Asm { asm, operands } => self.asm(value, asm, operands),
            Op::VaStart(list) => self.va_start(list),
            Op::Alloca { size, align } => self.alloca(value, size, align),
            Op::StackSave => self.save_stack(value),
            Op::StackRestore(saved) => self.restore_stack(saved),
            Op::FrameAddress(levels) => self.frame_address(value, levels),
            Op::ReturnAddress(levels) => self.return_address(value, levels),
            Op::SaveContext(buffer) => self.save_context(value, buffer),
            Op::RestoreContext(buffer) => self.restore_context(buffer),
            Op::Trap => self.emit(Inst::Bare(super::opcode::Bare::Trap)),
            Op::Output { .. } | Op::SlotStart(_) | Op::SlotEnd(_) => {}
            op => unreachable!("{op:?} is in the body of a block"),
        }
    }
}
