//! Other ways to give an instruction its operands.

use super::inst::{Address, Callee, Inst, Operand, Source};
use super::opcode::{AluOp, CompareOp, SseOp};
use crate::machine::isa::Commuted;
use crate::machine::register::Reg;

/// The same instruction with `reg` read from memory, if there is such a form.
#[inline]
pub fn from_memory(inst: &Inst, reg: Reg, address: Address) -> Option<Inst> {
    use Inst::*;
    let mut inst = *inst;
    let operand = match &mut inst {
        &mut Compare {
            op: CompareOp::Test,
            size,
            left,
            right,
        } if left == reg && right == reg.into() => {
            return Some(CompareMemory {
                op: CompareOp::Cmp,
                size,
                left: address,
                right: Source::Immediate(0),
            });
        }
        Compare {
            op: CompareOp::BitTest,
            ..
        } => return None,
        &mut Compare {
            op,
            size,
            left,
            right,
        } if left == reg => {
            let right = match right {
                Operand::Reg(other) if other != reg => Source::Reg(other),
                Operand::Immediate(value) => Source::Immediate(value),
                _ => return None,
            };
            return Some(CompareMemory {
                op,
                size,
                left: address,
                right,
            });
        }
        SseCompare { left, .. } if *left == reg => return None,
        // This reads a vector register, though its operand's place in the encoding is that of the
        // result.
        SseMove {
            op: SseOp::MovdFromVector | SseOp::MovqFromVector,
            ..
        } => return None,
        Mov { src, .. } | Extend { src, .. } | MultiplyBy { src, .. } | SseMove { src, .. } => src,
        Alu { right, .. }
        | Multiply { right, .. }
        | MoveIf { right, .. }
        | Compare { right, .. } => right,
        Sse { right, .. } | SseCompare { right, .. } => right,
        Vector {
            op, left, right, ..
        } if op.takes_memory() && *left != Some(reg) => right,
        Call {
            callee: Callee::Indirect(target),
            ..
        }
        | JumpIndirect { target, .. } => target,
        _ => return None,
    };
    if *operand != reg.into() {
        return None;
    }
    *operand = address.into();
    Some(inst)
}

/// The other form of an instruction that could overwrite either of two virtual registers.
#[inline]
pub fn commuted(inst: &Inst) -> Option<Commuted<Inst>> {
    use Inst::*;
    let mut inst = *inst;
    let (left, right) = match &mut inst {
        Alu {
            op: AluOp::Add | AluOp::And | AluOp::Or | AluOp::Xor,
            left,
            right: Operand::Reg(right),
            ..
        }
        | Multiply {
            left,
            right: Operand::Reg(right),
            ..
        }
        | Sse {
            op: SseOp::Addss | SseOp::Addsd | SseOp::Mulss | SseOp::Mulsd,
            left,
            right: Operand::Reg(right),
            ..
        } => (left, right),
        Vector {
            op,
            left: Some(left),
            right: Operand::Reg(right),
            ..
        } if op.is_legacy() && op.row().has(b'c') => (left, right),
        MoveIf {
            condition,
            left,
            right: Operand::Reg(right),
            ..
        } => {
            *condition = condition.negated();
            (left, right)
        }
        _ => return None,
    };
    let old = *left;
    let new = *right;
    if !old.is_virtual() || !new.is_virtual() {
        return None;
    }
    std::mem::swap(left, right);
    Some(Commuted { inst, old, new })
}
