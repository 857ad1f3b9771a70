//! Answers no wherever it is still asked whether something is a constant.
//!
//! What then cannot run must go even from a function that no other pass touches, since it may not compile or link.

use quad_ir::{Function, Type};

use super::library::Routine;
use crate::Context;
use crate::support::copy::compacted;
use crate::support::edit::{self, Rewritten};

pub fn run(function: &mut Function, context: &Context) -> bool {
    let is_open = |function: &Function, value| {
        context.unit.routine(function, value) == Some(Routine::IsConstant)
    };
    if !function.all_insts().any(|value| is_open(function, value)) {
        return false;
    }
    edit::rewrite(function, |builder, value| {
        match is_open(&builder.function, value) && builder.ty(value) == Type::I32 {
            true => Rewritten::Replaced(builder.integer(Type::I32, 0)),
            false => Rewritten::Kept,
        }
    });
    *function = compacted(function);
    true
}
