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
    let [.., test, branch] = code.insts_of(from) else {
        return 1.0;
    };
    let Inst::Branch {
        condition, if_true, ..
    } = branch.inst
    else {
        return 1.0;
    };
    let by_test = match if to == if_true {
        condition
    } else {
        condition.negated()
    } {
        Condition::Sign => NEGATIVE_ODDS,
        Condition::Equal => equality_odds(test.inst),
        _ => 1.0,
    };
    let calls = code
        .insts_of(to)
        .iter()
        .any(|located| matches!(located.inst, Inst::Call { .. }));
    by_test * if calls { CALL_ODDS } else { 1.0 }
}

/// A 64-bit value that is compared with zero is taken for a pointer. A narrower one is often a flag, and says nothing.
fn equality_odds(test: Inst) -> f32 {
    let zero_odds = |size| if size == Size::Quad { NULL_ODDS } else { 1.0 };
    match test {
        Inst::Compare {
            op: CompareOp::Test,
            size,
            left,
            right,
        } if right == Operand::Reg(left) => zero_odds(size),
        Inst::CompareMemory {
            op: CompareOp::Cmp,
            size,
            right: Source::Immediate(0),
            ..
        } => zero_odds(size),
        Inst::Compare {
            op: CompareOp::Cmp, ..
        }
        | Inst::CompareMemory {
            op: CompareOp::Cmp, ..
        } => EQUAL_ODDS,
        _ => 1.0,
    }
}
