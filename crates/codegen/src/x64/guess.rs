//! Reads what a branch tests, for the guess at which way it goes.

use super::Located;
use super::inst::{Inst, Operand, Source};
use super::opcode::{CompareOp, Condition};
use super::register::Size;
use crate::machine::code::Label;
use crate::machine::frequency::Test;

pub fn test(block: &[Located], target: Label) -> Option<Test> {
    let [.., comparison, branch] = block else {
        return None;
    };
    let Inst::Branch {
        mut condition,
        if_true,
        ..
    } = branch.inst
    else {
        return None;
    };
    if target != if_true {
        condition = condition.negated();
    }
    Some(match condition {
        Condition::Sign => Test::Negative,
        Condition::Equal => equality(comparison.inst),
        _ => Test::Other,
    })
}

fn equality(comparison: Inst) -> Test {
    use CompareOp::Cmp;
    match comparison {
        Inst::Compare {
            op: CompareOp::Test,
            size,
            left,
            right,
        } if right == Operand::Reg(left) => zero(size),
        Inst::CompareMemory {
            op: Cmp,
            size,
            right: Source::Immediate(0),
            ..
        } => zero(size),
        Inst::Compare { op: Cmp, .. } | Inst::CompareMemory { op: Cmp, .. } => Test::Equal,
        _ => Test::Other,
    }
}

/// A 64-bit value that is compared with zero is taken for a pointer. A narrower one is often a
/// flag, and says nothing.
fn zero(size: Size) -> Test {
    if size == Size::Quad {
        Test::Null
    } else {
        Test::Other
    }
}
