//! Shorter instructions that only become possible once registers are allocated.
//!
//! Only moves come between an instruction that sets the flags and one that reads them, so others may change them.

use super::code::Code;
use super::inst::{Address, Base, Inst, Located, Operand, Source};
use super::opcode::{AluOp, CompareOp, Condition, ShiftOp};
use super::register::{Reg, Size};

pub fn improve(code: &mut Code) {
    for &label in &code.order {
        let block = &mut code.blocks[label];
        let (insts, mut kept) = (&mut code.insts[block.range()], 0);
        for at in 0..insts.len() {
            let Located { inst, loc } = insts[at];
            let inst = if let Inst::Lea { size, dst, src } = inst {
                in_place(size, dst, src).unwrap_or(inst)
            } else {
                inst
            };
            let neighbours = insts[..kept].last().zip(insts.get(at + 1));
            if !neighbours
                .is_some_and(|(previous, next)| is_needless_test(previous.inst, inst, next.inst))
            {
                insts[kept] = Located { inst, loc };
                kept += 1;
            }
        }
        block.end = block.start + kept as u32;
    }
}

/// A `lea` that overwrites one of its own registers, as arithmetic.
fn in_place(
    size: Size,
    dst: Reg,
    Address {
        base,
        index,
        shift,
        displacement,
    }: Address,
) -> Option<Inst> {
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
    let (
        Inst::Alu { size, dst, .. },
        Inst::Compare {
            op: CompareOp::Test,
            size: tested,
            left,
            right,
        },
    ) = (previous, inst)
    else {
        return false;
    };
    let (Inst::Branch { condition, .. }
    | Inst::Set { condition, .. }
    | Inst::MoveIf { condition, .. }) = next
    else {
        return false;
    };
    (size, dst, right) == (tested, left, left.into())
        && matches!(condition, Equal | NotEqual | Sign | NoSign)
}
