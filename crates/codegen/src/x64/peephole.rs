//! Peephole optimisation: shorter instructions that become possible once registers are allocated.
//!
//! ```text
//! leal 4(%rax), %eax           addl $4, %eax
//! testl %eax, %eax             je .L1
//! je .L1
//! ```
//!
//! Only moves come between an instruction that sets the flags and one that reads them. So any
//! other instruction may be replaced by one that changes them.

use super::Code;
use super::inst::{Address, Base, Inst, Operand, Source};
use super::opcode::{AluOp, CompareOp, Condition, ShiftOp};
use super::register::Size;
use crate::machine::register::Reg;

pub fn improve(code: &mut Code) {
    for &label in &code.order {
        let block = &mut code.blocks[label];
        let insts = &mut code.insts[block.range()];
        let mut kept = 0;
        for at in 0..insts.len() {
            let mut located = insts[at];
            if let Inst::Lea { size, dst, src } = located.inst
                && let Some(shorter) = in_place(size, dst, src)
            {
                located.inst = shorter;
            }
            if let Some(previous) = insts[..kept].last()
                && let Some(next) = insts.get(at + 1)
                && is_needless_test(previous.inst, located.inst, next.inst)
            {
                continue;
            }
            insts[kept] = located;
            kept += 1;
        }
        block.end = block.start + kept as u32;
    }
}

/// A `lea` that overwrites one of its own registers, as arithmetic.
fn in_place(size: Size, dst: Reg, src: Address) -> Option<Inst> {
    let Address {
        base,
        index,
        shift,
        displacement,
    } = src;
    let right = match (base, index, shift, displacement) {
        (Base::Reg(base), None, _, _) if base == dst => Operand::Immediate(displacement),
        (Base::Reg(base), Some(index), 0, 0) if base == dst => index.into(),
        (Base::Reg(base), Some(index), 0, 0) if index == dst => base.into(),
        (Base::Zero, Some(index), _, 0) if index == dst => {
            return Some(Inst::Shift {
                op: ShiftOp::Left,
                size,
                dst,
                src: dst,
                count: Source::Immediate(shift.into()),
            });
        }
        _ => return None,
    };
    Some(Inst::Alu {
        op: AluOp::Add,
        size,
        dst,
        left: dst,
        right,
    })
}

/// Arithmetic leaves the zero and sign flags as a test of its result would.
fn is_needless_test(previous: Inst, inst: Inst, next: Inst) -> bool {
    use Condition::{Equal, NoSign, NotEqual, Sign};
    let Inst::Alu { size, dst, .. } = previous else {
        return false;
    };
    let test_of_result = Inst::Compare {
        op: CompareOp::Test,
        size,
        left: dst,
        right: dst.into(),
    };
    let (Inst::Branch { condition, .. }
    | Inst::Set { condition, .. }
    | Inst::MoveIf { condition, .. }) = next
    else {
        return false;
    };
    inst == test_of_result && matches!(condition, Equal | NotEqual | Sign | NoSign)
}
