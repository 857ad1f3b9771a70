//! Answers no wherever `__builtin_constant_p` is still open.
//!
//! The pass `library` answers yes as soon as an operand is a constant. No can come only after inlining and folding have had
//! their chance. What then cannot run must go, even from a function that no other pass touches, since it may not compile or
//! link:
//!
//! ```c
//! if (__builtin_constant_p(n)) asm("int %0" : : "i"(n)); else slow(n);    // becomes    slow(n);
//! ```

use quad_ir::edit::{self, Rewritten};
use quad_ir::{Function, Type};

use super::library::Routine;
use crate::Context;
use crate::support::copy::compacted;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let is_open = |function: &Function, value| {
        context.unit.routine(function, value) == Some(Routine::IsConstant)
    };
    if !function.all_insts().any(|value| is_open(function, value)) {
        return false;
    }
    edit::rewrite(function, |builder, value| {
        if is_open(&builder.function, value) && builder.ty(value) == Type::I32 {
            Rewritten::Replaced(builder.integer(Type::I32, 0))
        } else {
            Rewritten::Kept
        }
    });
    *function = compacted(function);
    true
}
