//! Other ways to give an instruction its operands.

use crate::x64::inst::{Address, Callee, Inst, Operand, Source};
use crate::x64::opcode::{AluOp, CompareOp, SseOp};
use crate::x64::register::Reg;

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
        // This reads a vector register, though its operand's place in the encoding is that of the result.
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
        Call {
            callee: Callee::Indirect(target),
            ..
        }
        | JumpIndirect { target, .. } => target,
        _ => return None,
    };
    (std::mem::replace(operand, address.into()) == reg.into()).then_some(inst)
}

#[inline]
pub fn can_be_memory(inst: &Inst, reg: Reg) -> bool {
    from_memory(inst, reg, Address::at(reg, 0)).is_some()
}

/// For an instruction that could overwrite either of two virtual registers: the one that it does, the other, and the
/// instruction that overwrites that.
#[inline]
pub fn commuted(inst: &Inst) -> Option<(Reg, Reg, Inst)> {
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
    std::mem::swap(left, right);
    let (old, new) = (*right, *left);
    (old.is_virtual() && new.is_virtual()).then_some((old, new, inst))
}
