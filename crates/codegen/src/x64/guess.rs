//! Guesses which way a branch goes from what it tests and what follows, after Ball and Larus.

use super::code::Code;
use super::inst::{Inst, Label, Operand, Source};
use super::opcode::{CompareOp, Condition};
use super::register::Size;

const EQUAL_ODDS: f32 = 0.6;
const NULL_ODDS: f32 = 0.5;
const NEGATIVE_ODDS: f32 = 0.4;
const CALL_ODDS: f32 = 0.6;

/// The odds of an edge against the other of its branch, apart from what loops and the source's hints say.
pub fn odds(code: &Code, from: Label, to: Label) -> f32 {
    let [.., test, branch] = code.insts_of(from) else { return 1.0 };
    let Inst::Branch { condition, if_true, .. } = branch.inst else { return 1.0 };
    let is_pointer = |size| size == Size::Quad;
    let by_test = match (test.inst, if to == if_true { condition } else { condition.negated() }) {
        (_, Condition::Sign) => NEGATIVE_ODDS,
        (Inst::Compare { op: CompareOp::Test, size, left, right }, Condition::Equal)
            if right == Operand::Reg(left) && is_pointer(size) =>
        {
            NULL_ODDS
        }
        (Inst::CompareMemory { op: CompareOp::Cmp, size, right: Source::Immediate(0), .. }, Condition::Equal) => {
            if is_pointer(size) {
                NULL_ODDS
            } else {
                1.0
            }
        }
        (
            Inst::Compare { op: CompareOp::Cmp, .. } | Inst::CompareMemory { op: CompareOp::Cmp, .. },
            Condition::Equal,
        ) => EQUAL_ODDS,
        _ => 1.0,
    };
    let calls = code.insts_of(to).iter().any(|located| matches!(located.inst, Inst::Call { .. }));
    by_test * if calls { CALL_ODDS } else { 1.0 }
}
