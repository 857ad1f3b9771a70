//! The passes, and the tables that order them.
//!
//! [`EARLY`], [`BOTTOM_UP`] and [`LATE`] say what runs when. [`ORDER`] says which parts of that order matter and why, and a
//! test holds the first three to it. Every pass takes valid IR and leaves valid IR, whatever ran before it.

mod bytes;
mod carry;
mod cases;
mod dead_code;
mod dead_stores;
mod delay;
mod divide;
mod factor;
pub mod fortified;
mod hoist;
pub mod inline;
pub mod library;
pub mod loop_calls;
mod masks;
mod mirror;
mod object_size;
mod reassociate;
mod recursion;
mod recycle;
mod repeat;
mod returns;
mod rotate;
mod scalarize;
mod select;
pub mod setjmp;
mod settle;
mod simplify;
mod sink;
mod stand_in;
mod strength;
mod thread;
mod tidy;
mod unroll;
mod unswitch;
mod vectorize;
mod widen;

use quad_ir::Function;
use quad_ir::edit;

use crate::{Context, Options};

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
    LANDINGS = "landings", |function, _| quad_ir::add_landings(function);
    SETJMP_VARIABLES = "setjmp-variables", setjmp::expose_variables;
    SETJMP_VALUES = "setjmp-values", setjmp::save_values;
    PROMOTE = "promote", promote;
    MIRROR = "mirror", mirror::run;
    SCALARIZE = "scalarize", scalarize::run;
    STAND_IN = "stand-in", stand_in::run;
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
    FACTOR = "factor", factor::run;
    UNSWITCH = "unswitch", unswitch::run;
    LOOP_CALLS = "loop-calls", loop_calls::run;
    STRAIGHT = "vectorize-straight", vectorize::straight::run;
    RECYCLE = "recycle", recycle::run;
    REPEAT = "repeat", repeat::run;
    VECTORIZE = "vectorize", vectorize::run;
    RECIPES = "recipes", recipes;
    MASKS = "masks", masks::run;
    STRENGTH = "strength", strength::run;
    REASSOCIATE = "reassociate", reassociate::run;
    SELECT = "select", select::run;
    SINK = "sink", sink::run;
    DELAY = "delay", delay::run;
}

/// The first pass of each row must have run before the second first does, for the reason given.
#[rustfmt::skip]
pub const ORDER: &[(Pass, Pass, &str)] = &[
    (LANDINGS, PROMOTE, "the edges of a computed goto cannot carry arguments"),
    (SETJMP_VARIABLES, PROMOTE, "promotion does not see that control can come back to setjmp"),
    (MIRROR, PROMOTE, "promotion takes away the stores that are to be mirrored"),
    (DELAY, SETJMP_VALUES, "any pass may make a value live across setjmp"),
    (SPLIT, SCALARIZE, "a struct that is passed whole has its address taken"),
    (SPLIT, RECURSION, "only scalar arguments can go round a loop"),
    (PROMOTE, LIBRARY, "a size in a variable is not yet a constant"),
    (PROMOTE, SIMPLIFY, "the rules follow values, and not slots"),
    (LIBRARY, SCALARIZE, "a call of memcpy has the addresses of its operands"),
    (DEAD_CODE, INLINE, "callees are chosen by their size"),
    (RECURSION, INLINE, "a function that has become a loop need not go into itself"),
    (INLINE, STAND_IN, "a call that is inlined needs no copy"),
    (INLINE, UNROLL, "constant arguments tell how often a loop turns"),
    (UNROLL, BYTES, "a loop over bytes hides the integer that they make"),
    (INLINE, OBJECT_SIZE, "a wrapper does not know what its pointers point to"),
    (OBJECT_SIZE, FORTIFIED, "a check can go only when its room is known"),
    (INLINE, SETTLE, "an argument may still turn out to be a constant"),
    (SETTLE_SIZE, SETTLE, "fortified headers ask whether a size is a constant"),
    (INLINE, DIVIDE, "callers know more divisors, and a multiplication hides what it stands for"),
    (RETURNS, SELECT, "two returns become a choice only once they meet"),
    (CASES, SELECT, "a select breaks up a chain of tests"),
    (ROTATE, HOIST, "a load can leave a loop whose body surely runs"),
    (HOIST, CARRY, "the address must already be outside the loop"),
    (FACTOR, SELECT, "arms that have lost what they share may be small enough"),
    (HOIST, UNSWITCH, "the test's operands must be outside the loop"),
    (LOOP_CALLS, VECTORIZE, "the library fills and copies faster than a vector loop"),
    (ROTATE, VECTORIZE, "the loop must test at its bottom"),
    (DIVIDE, VECTORIZE, "lanes can multiply, but not divide"),
    (VECTORIZE, RECYCLE, "a value that goes round the loop keeps its turns apart"),
    (VECTORIZE, REPEAT, "a loop that tests in its middle is not counted"),
    (VECTORIZE, STRAIGHT, "a loop that has vectors already is left alone"),
    (STRAIGHT, RECIPES, "the vectorisers make operations that the processor lacks"),
    (HOIST, VECTORIZE, "what is the same in every lane must be outside the loop"),
    (WIDEN, VECTORIZE, "a narrow counter costs a test that it does not wrap around"),
    (VECTORIZE, STRENGTH, "a pointer that goes round the loop hides which array it is in"),
    (VECTORIZE, REASSOCIATE, "a vector loop has sums of its own"),
    (RECIPES, MASKS, "recipes make and take masks too"),
    (SELECT, MASKS, "masks have no conditional move"),
    (STRENGTH, DELAY, "a pointer is stepped before its last use"),
    (SINK, DELAY, "sinking changes the order within blocks"),
];

const CLEAN_UP: &[Step] = &[Step(SIMPLIFY, &[]), Step(DEAD_CODE, &[]), Step(TIDY, &[])];

/// The code in front of a loop may divide, and much of it is the same for each turn of the loop around it.
const AFTER_FORECASTS: &[Step] = &[
    Step(SIMPLIFY, &[]),
    Step(DEAD_CODE, &[]),
    Step(TIDY, &[]),
    Step(DIVIDE, &[]),
    Step(HOIST, CLEAN_UP),
];

/// What `-Og` does without, since it moves or merges the code of different statements.
const UNFIT_FOR_DEBUGGING: &[Pass] = &[
    DEAD_STORES,
    RECURSION,
    UNROLL,
    THREAD,
    BYTES,
    RETURNS,
    CASES,
    FACTOR,
    SELECT,
    ROTATE,
    HOIST,
    UNSWITCH,
    RECYCLE,
    STAND_IN,
    STRENGTH,
    REASSOCIATE,
    SINK,
    DELAY,
];

impl Pass {
    pub(crate) fn is_enabled(self, options: &Options) -> bool {
        let is_left_out = if options.keeps_variables {
            UNFIT_FOR_DEBUGGING
                .iter()
                .any(|unfit| unfit.name == self.name)
        } else {
            self.name == MIRROR.name
        };
        !is_left_out && !options.disabled_passes.contains(&self.name)
    }

    /// Whether every function gets it, whatever the options say.
    pub fn is_required(self) -> bool {
        [
            SPLIT,
            LANDINGS,
            SETJMP_VARIABLES,
            SETJMP_VALUES,
            SETTLE_SIZE,
            FORTIFIED,
            SETTLE,
        ]
        .iter()
        .any(|pass| pass.name == self.name)
    }
}

/// Each function by itself, to learn its true size and what it really refers to.
pub const EARLY: &[Step] = &[
    Step(SPLIT, &[]),
    Step(LANDINGS, &[]),
    Step(SETJMP_VARIABLES, &[]),
    Step(MIRROR, &[]),
    Step(PROMOTE, &[]),
    Step(LIBRARY, &[]),
    Step(SCALARIZE, &[Step(PROMOTE, &[])]),
    Step(TIDY, &[]),
    Step(SIMPLIFY, &[]),
    Step(DEAD_CODE, &[]),
    Step(TIDY, &[]),
    Step(RECURSION, &[Step(TIDY, &[])]),
];

/// All that is done under [`Options::only_tidies`](crate::Options::only_tidies).
pub const TIDYING: &[Step] = &[
    Step(SCALARIZE, &[]),
    Step(PROMOTE, &[]),
    Step(SIMPLIFY, &[]),
    Step(DEAD_CODE, &[]),
    Step(TIDY, &[]),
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
    Step(STAND_IN, &[Step(SCALARIZE, &[Step(PROMOTE, CLEAN_UP)])]),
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
    Step(FACTOR, &[Step(TIDY, &[])]),
    Step(SELECT, &[Step(TIDY, &[]), Step(SELECT, &[])]),
    Step(ROTATE, &[Step(TIDY, &[])]),
    Step(DIVIDE, &[]),
    Step(
        HOIST,
        &[
            // The loads that one loop has lost may leave the loop around it too.
            Step(CARRY, &[Step(CARRY, &[])]),
            Step(WIDEN, &[Step(HOIST, &[])]),
        ],
    ),
    Step(SIMPLIFY, &[]),
    Step(DEAD_CODE, &[]),
    Step(TIDY, &[]),
    Step(
        UNSWITCH,
        &[
            Step(TIDY, &[]),
            Step(HOIST, &[]),
            Step(SIMPLIFY, &[]),
            Step(DEAD_CODE, &[]),
            Step(TIDY, &[]),
        ],
    ),
    Step(LOOP_CALLS, AFTER_FORECASTS),
    Step(VECTORIZE, AFTER_FORECASTS),
    Step(RECYCLE, CLEAN_UP),
    Step(REPEAT, CLEAN_UP),
    Step(STRAIGHT, &[Step(DEAD_CODE, &[])]),
    Step(STRENGTH, &[Step(SIMPLIFY, &[]), Step(DEAD_CODE, &[])]),
    Step(REASSOCIATE, &[Step(DEAD_CODE, &[])]),
    Step(TIDY, &[]),
    Step(
        RECIPES,
        &[
            Step(HOIST, &[]),
            Step(SIMPLIFY, &[]),
            Step(DEAD_CODE, &[]),
            Step(TIDY, &[]),
        ],
    ),
    Step(
        MASKS,
        &[
            Step(DEAD_CODE, &[]),
            Step(HOIST, CLEAN_UP),
            Step(SIMPLIFY, &[]),
        ],
    ),
    Step(SINK, &[]),
    Step(DELAY, &[]),
    Step(SETJMP_VALUES, &[]),
];

/// Makes scalars of the aggregates that travel in registers.
fn split(function: &mut Function, context: &Context) -> bool {
    let target = context.unit.options.target;
    edit::transform(function, |function| {
        quad_ir::split_aggregates(function, target)
    });
    true
}

/// Spells operations on vectors in the processor's instructions. The back end would, but then nothing could share or hoist them.
fn recipes(function: &mut Function, context: &Context) -> bool {
    quad_ir::vector::expand(function, context.unit.options.target)
}

/// Makes SSA values of variables.
fn promote(function: &mut Function, context: &Context) -> bool {
    // Later on, the instructions are no longer in the order of the source.
    let is_as_lowered = function
        .trail
        .as_ref()
        .is_some_and(|trail| !trail.statements.is_empty());
    if is_as_lowered {
        return quad_ir::promote_watched(
            function,
            &context.cache,
            Some(&mut quad_ir::SourceVariables),
        );
    }
    quad_ir::promote_with(function, &context.cache)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every step, as if each pass changed the function.
    fn longest_run() -> Vec<&'static str> {
        fn add(steps: &[Step], names: &mut Vec<&'static str>) {
            for Step(pass, follow_up) in steps {
                names.push(pass.name);
                add(follow_up, names);
            }
        }
        let mut names = Vec::new();
        for stage in [EARLY, BOTTOM_UP, LATE] {
            add(stage, &mut names);
        }
        names
    }

    fn first_run(pass: Pass) -> usize {
        let position = longest_run().iter().position(|&name| name == pass.name);
        position.unwrap_or_else(|| panic!("'{}' never runs", pass.name))
    }

    #[test]
    fn the_stages_keep_the_stated_order() {
        for &(earlier, later, reason) in ORDER {
            assert!(
                first_run(earlier) < first_run(later),
                "'{}' must come before '{}': {reason}",
                earlier.name,
                later.name
            );
        }
    }

    #[test]
    fn every_pass_is_in_a_stage() {
        let names = longest_run();
        for pass in PASSES {
            assert!(names.contains(&pass.name), "'{}' never runs", pass.name);
        }
    }
}
