//! The passes, and the table that orders them.

mod bytes;
mod carry;
mod cases;
mod dead_code;
mod dead_stores;
mod delay;
mod divide;
pub mod fortified;
mod hoist;
pub mod inline;
mod landings;
pub mod library;
mod object_size;
pub mod promote;
mod recursion;
mod returns;
mod rotate;
mod scalarize;
mod select;
mod settle;
mod simplify;
mod sink;
mod thread;
mod tidy;
mod unroll;
mod vectorize;
mod widen;

use quad_ir::Function;

use crate::Context;
use crate::support::edit;

/// A transformation of one function.
#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    /// Says whether the steps that follow up on it are worth running.
    pub(crate) run: fn(&mut Function, &Context) -> bool,
}

/// A pass, and what follows it only if it changed the function.
pub struct Step(pub Pass, pub &'static [Step]);

macro_rules! passes {
    ($($constant:ident = $name:literal, $run:expr;)*) => {
        $(pub(crate) const $constant: Pass = Pass { name: $name, run: $run };)*
        /// Every pass, once.
        pub const PASSES: &[Pass] = &[$($constant),*];
    };
}

passes! {
    SPLIT = "split", split;
    LANDINGS = "landings", landings::run;
    PROMOTE = "promote", promote::run;
    SCALARIZE = "scalarize", scalarize::run;
    SIMPLIFY = "simplify", simplify::run;
    LIBRARY = "library", library::run;
    OBJECT_SIZE = "object-size", object_size::run;
    SETTLE_SIZE = "settle-size", object_size::settle;
    FORTIFIED = "fortified", fortified::run;
    SETTLE = "settle", settle::run;
    DEAD_CODE = "dead-code", dead_code::run;
    DEAD_STORES = "dead-stores", dead_stores::run;
    TIDY = "tidy", tidy::run;
    RECURSION = "recursion", recursion::run;
    INLINE = "inline", inline::run;
    UNROLL = "unroll", unroll::run;
    THREAD = "thread", thread::run;
    BYTES = "bytes", bytes::run;
    RETURNS = "returns", returns::run;
    CASES = "cases", cases::run;
    DIVIDE = "divide", divide::run;
    ROTATE = "rotate", rotate::run;
    WIDEN = "widen", widen::run;
    HOIST = "hoist", hoist::run;
    CARRY = "carry", carry::run;
    VECTORIZE = "vectorize", vectorize::run;
    SELECT = "select", select::run;
    SINK = "sink", sink::run;
    DELAY = "delay", delay::run;
}

const CLEAN_UP: &[Step] = &[Step(SIMPLIFY, &[]), Step(DEAD_CODE, &[]), Step(TIDY, &[])];

impl Pass {
    /// Whether every function gets it, whatever the options say.
    pub fn is_required(self) -> bool {
        [SPLIT, LANDINGS, SETTLE_SIZE, FORTIFIED, SETTLE]
            .iter()
            .any(|pass| pass.name == self.name)
    }
}

/// Each function by itself, to learn its true size and what it really refers to.
pub const EARLY: &[Step] = &[
    Step(SPLIT, &[]),
    Step(LANDINGS, &[]),
    Step(PROMOTE, &[]),
    Step(LIBRARY, &[]),
    Step(SCALARIZE, &[Step(PROMOTE, &[])]),
    Step(TIDY, &[]),
    Step(SIMPLIFY, &[]),
    Step(DEAD_CODE, &[]),
    Step(TIDY, &[]),
    Step(RECURSION, &[Step(TIDY, &[])]),
];

/// From callees to callers. What these leave is what gets inlined.
pub const BOTTOM_UP: &[Step] = &[
    // Constant arguments may turn indirect calls into direct ones.
    Step(
        INLINE,
        &[
            Step(TIDY, &[]),
            Step(SIMPLIFY, &[]),
            Step(INLINE, &[Step(SIMPLIFY, &[])]),
            Step(DEAD_CODE, &[]),
            Step(TIDY, &[]),
        ],
    ),
    Step(
        UNROLL,
        &[
            Step(SIMPLIFY, &[]),
            Step(DEAD_CODE, &[]),
            Step(TIDY, &[]),
            Step(UNROLL, CLEAN_UP),
        ],
    ),
    Step(OBJECT_SIZE, CLEAN_UP),
    Step(FORTIFIED, &[]),
    Step(LIBRARY, CLEAN_UP),
    Step(SCALARIZE, &[Step(PROMOTE, CLEAN_UP)]),
    Step(
        THREAD,
        &[
            Step(SIMPLIFY, &[]),
            Step(DEAD_CODE, &[]),
            Step(TIDY, &[]),
            Step(THREAD, CLEAN_UP),
        ],
    ),
    Step(BYTES, &[Step(DEAD_CODE, &[])]),
    Step(DEAD_STORES, &[Step(DEAD_CODE, &[])]),
];

/// Each function by itself again: what would hide facts from a caller, or only pays in the final code.
pub const LATE: &[Step] = &[
    // Fortified headers ask whether a size is a constant, so sizes are settled first.
    Step(
        SETTLE_SIZE,
        &[
            Step(SIMPLIFY, &[]),
            Step(DEAD_CODE, &[]),
            Step(FORTIFIED, &[]),
            Step(LIBRARY, CLEAN_UP),
            Step(SCALARIZE, &[Step(PROMOTE, CLEAN_UP)]),
        ],
    ),
    Step(SETTLE, CLEAN_UP),
    Step(RETURNS, &[Step(TIDY, &[])]),
    Step(CASES, &[Step(DEAD_CODE, &[])]),
    Step(SELECT, &[Step(TIDY, &[]), Step(SELECT, &[])]),
    Step(ROTATE, &[Step(TIDY, &[])]),
    Step(DIVIDE, &[]),
    Step(HOIST, &[Step(CARRY, &[]), Step(WIDEN, &[Step(HOIST, &[])])]),
    Step(SIMPLIFY, &[]),
    Step(DEAD_CODE, &[]),
    Step(TIDY, &[]),
    Step(VECTORIZE, CLEAN_UP),
    Step(SINK, &[]),
    Step(DELAY, &[]),
];

/// Makes scalars of the aggregates that travel in registers.
fn split(function: &mut Function, _: &Context) -> bool {
    edit::transform(function, quad_ir::split_aggregates);
    true
}
