//! Which registers each instruction reads and writes, and where they must be.

use super::inst::{Address, Base, Callee, Inst, Operand, Source};
use super::register::{CALL_CLOBBERS, RAX, RCX, RDX};
use super::vector::{Masking, VectorOp};
use crate::machine::operands::{BindingPool, Visitor};
use crate::machine::register::Reg;

#[inline(always)]
pub fn visit(inst: &mut Inst, pool: &mut BindingPool, visitor: &mut impl Visitor) {
    use Inst::*;
    match inst {
        Mov { dst, src, .. }
        | Extend { dst, src, .. }
        | MultiplyBy { dst, src, .. }
        | SseMove { dst, src, .. } => {
            visitor.write(dst);
            read_operand(src, visitor);
        }
        MovAbs { dst, .. } | Zero { dst } | Set { dst, .. } | Pop(dst) => visitor.write(dst),
        Lea { dst, src, .. } => {
            visitor.write(dst);
            read_address(src, visitor);
        }
        Scan { dst, src, .. } => {
            visitor.write(dst);
            visitor.read(src);
        }
        Store {
            dst: address,
            src: source,
            ..
        }
        | AluMemory {
            dst: address,
            src: source,
            ..
        }
        | CompareMemory {
            left: address,
            right: source,
            ..
        } => {
            if let Source::Reg(reg) = source {
                visitor.read(reg);
            }
            read_address(address, visitor);
        }
        SseStore { dst, src, .. } => {
            visitor.read(src);
            read_address(dst, visitor);
        }
        Copy { dst, src }
        | Negate { dst, src, .. }
        | SwapBytes { dst, src, .. }
        | GrowStack {
            spent: dst,
            size: src,
        } => {
            visitor.overwrite(dst, src);
        }
        Alu {
            dst, left, right, ..
        }
        | Multiply {
            dst, left, right, ..
        }
        | MoveIf {
            dst, left, right, ..
        }
        | Sse {
            dst, left, right, ..
        } => {
            visitor.overwrite(dst, left);
            read_operand(right, visitor);
        }
        SseMoveIf {
            dst, left, right, ..
        } => {
            visitor.overwrite(dst, left);
            visitor.read(right);
        }
        Compare { left, right, .. } | SseCompare { left, right, .. } => {
            visitor.read(left);
            read_operand(right, visitor);
        }
        Shift {
            dst, src, count, ..
        } => shift(dst, src, count, visitor),
        Vector {
            op,
            dst,
            left,
            right,
        } => {
            match (dst.as_mut(), left) {
                (Some(dst), Some(left)) if op.is_legacy() => visitor.overwrite(dst, left),
                (dst, left) => {
                    if let Some(dst) = dst {
                        visitor.write(dst);
                    }
                    if let Some(left) = left {
                        visitor.read(left);
                    }
                }
            }
            read_operand(right, visitor);
        }
        VectorOf3 {
            op,
            masking,
            dst,
            third,
            left,
            right,
        } => {
            of_three(*op, dst.as_mut(), third.as_mut(), left.as_mut(), visitor);
            visitor.read(right);
            if let Masking::Kept(mask) | Masking::Zeroed(mask) = masking {
                visitor.read(mask);
            }
        }
        Indexed {
            dst,
            data,
            spent,
            mask,
            base,
            indices,
            ..
        } => {
            visitor.overwrite(spent, mask);
            match dst {
                Some(dst) => visitor.overwrite(dst, data),
                None => visitor.read(data),
            }
            visitor.read(base);
            visitor.read(indices);
        }
        DoubleShift {
            dst,
            src,
            fill,
            count,
            ..
        } => {
            shift(dst, src, count, visitor);
            visitor.read(fill);
        }
        MultiplyWide {
            low,
            high,
            left,
            right,
            ..
        } => {
            visitor.write_in(low, RAX);
            visitor.write_in(high, RDX);
            visitor.read_in(left, RAX);
            visitor.read(right);
        }
        SpreadSign { high, low, .. } => {
            visitor.write_in(high, RDX);
            visitor.read_in(low, RAX);
        }
        Divide {
            quotient,
            remainder,
            low,
            high,
            divisor,
            ..
        } => {
            visitor.write_in(quotient, RAX);
            visitor.write_in(remainder, RDX);
            visitor.read_in(low, RAX);
            visitor.read_in(high, RDX);
            visitor.read(divisor);
        }
        Atomic {
            dst, src, address, ..
        } => {
            visitor.overwrite(dst, src);
            read_address(address, visitor);
        }
        CompareExchange {
            old,
            expected,
            replacement,
            address,
            ..
        } => {
            visitor.write_in(old, RAX);
            visitor.read_in(expected, RAX);
            visitor.read(replacement);
            visitor.read(address);
        }
        Memory { address, .. } => read_address(address, visitor),
        Call { callee, bindings } | TailCall { callee, bindings } => {
            pool.visit(*bindings, visitor);
            if let Callee::Indirect(operand) = callee {
                read_operand(operand, visitor);
            }
        }
        ThreadAddress { dst, .. } => {
            visitor.write_in(dst, RAX);
            visitor.clobber(CALL_CLOBBERS);
        }
        Asm { bindings, .. } | Bind(bindings) | Return(bindings) => pool.visit(*bindings, visitor),
        JumpIndirect { target, .. } => read_operand(target, visitor),
        Push(reg) => visitor.read(reg),
        Bare(_)
        | Transfer(_)
        | Jump { .. }
        | Branch { .. }
        | Unreachable
        | Label(_)
        | JumpIf { .. }
        | Align { .. }
        | Unwind(_) => {}
    }
}

fn of_three(
    op: VectorOp,
    dst: Option<&mut Reg>,
    third: Option<&mut Reg>,
    mut left: Option<&mut Reg>,
    visitor: &mut impl Visitor,
) {
    match (dst, third) {
        (Some(dst), Some(selector))
            if op.is_legacy()
                && let Some(left) = left.take() =>
        {
            visitor.read_in(selector, Reg::vector(0));
            visitor.overwrite(dst, left);
        }
        (Some(dst), Some(old)) if !op.row().has(b'B') => visitor.overwrite(dst, old),
        (dst, third) => {
            if let Some(dst) = dst {
                visitor.write(dst);
            }
            if let Some(third) = third {
                visitor.read(third);
            }
        }
    }
    if let Some(left) = left {
        visitor.read(left);
    }
}

fn shift(dst: &mut Reg, src: &mut Reg, count: &mut Source, visitor: &mut impl Visitor) {
    if let Source::Reg(count) = count {
        visitor.read_in(count, RCX);
    }
    visitor.overwrite(dst, src);
}

#[inline(always)]
fn read_address(address: &mut Address, visitor: &mut impl Visitor) {
    if let Base::Reg(base) = &mut address.base {
        visitor.read(base);
    }
    if let Some(index) = &mut address.index {
        visitor.read(index);
    }
}

#[inline(always)]
fn read_operand(operand: &mut Operand, visitor: &mut impl Visitor) {
    match operand {
        Operand::Reg(reg) => visitor.read(reg),
        Operand::Immediate(_) => {}
        Operand::Memory(address) => read_address(address, visitor),
    }
}
