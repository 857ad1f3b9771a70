//! Which registers each instruction reads and writes, and where they must be.

use quad_target::x86_64::instructions::Row;

use super::inst::{Address, Base, Callee, Inst, Operand, Source};
use super::register::{CALL_CLOBBERS, RAX, RCX, RDX};
use super::vector::VectorOp;
use crate::machine::operands::{BindingPool, Visitor};
use crate::machine::register::{Class, Reg};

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
        } if op.is_pinned() => pinned(*op, dst.as_mut(), left.as_mut(), right, visitor),
        Vector {
            op,
            dst,
            left,
            right,
        } => {
            match (allocated(dst), left) {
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
            if !matches!(*right, Operand::Reg(reg) if is_mask(reg)) {
                read_operand(right, visitor);
            }
        }
        VectorOf3 {
            op,
            dst,
            third,
            left,
            right,
            ..
        } => {
            of_three(*op, dst.as_mut(), third.as_mut(), left.as_mut(), visitor);
            visitor.read(right);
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

/// Mask registers are never allocated.
fn is_mask(reg: Reg) -> bool {
    !reg.is_virtual() && reg.class() == Class::Mask
}

fn allocated(reg: &mut Option<Reg>) -> Option<&mut Reg> {
    reg.as_mut().filter(|reg| !is_mask(**reg))
}

/// Every source but the last is a vector.
fn pinned(
    op: VectorOp,
    dst: Option<&mut Reg>,
    left: Option<&mut Reg>,
    right: &mut Operand,
    visitor: &mut impl Visitor,
) {
    let row = op.row();
    let is_vector = |letter| Row::size_of(letter, 16).is_some();
    match dst {
        Some(dst) if is_vector(row.result) => visitor.write_in(dst, Reg::vector(0)),
        Some(dst) => visitor.write(dst),
        None => {}
    }
    if let Some(left) = left {
        visitor.read_in(left, Reg::vector(0));
    }
    match right {
        Operand::Reg(right) if is_vector(row.sources[row.sources.len() - 1]) => {
            visitor.read_in(right, Reg::vector(1))
        }
        _ => read_operand(right, visitor),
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
