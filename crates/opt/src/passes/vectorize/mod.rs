//! Loop vectorisation: a counted loop gets another in front of it, which does several turns at once, one in each *lane* of
//! a vector.
//!
//! ```c
//! for (i = 0; i < n; i++) a[i] = b[i] + k;
//! // becomes
//! if (n >= 4 && a is not just above b)
//!     for (; i < (n & -4); i += 4) a[i : 4] = b[i : 4] + {k, k, k, k};
//! for (; i < n; i++) a[i] = b[i] + k;
//! ```
//!
//! | Step | Question | File |
//! | --- | --- | --- |
//! | 1 | What does one lane compute, without branches? | `flatten`, `graph`, `idioms` |
//! | 2 | Which memory does it walk through? | `streams` |
//! | 3 | May the turns run side by side? | `dependence` |
//! | 4 | What goes from one turn to the next? | `reduction` |
//! | 5 | How narrow can the lanes be? | `range`, `widths` |
//! | 6 | What does a vector turn look like? | `turn`, `lanes`, `shape`, `interleave`, `schedule` |
//! | 7 | Which length of vector pays best, if any? | `choose`, `cost` |
//! | 8 | How does it join the original loop? | `build` |
//!
//! The original loop stays as it is. It does the turns that are left over, and all of them when a test fails. Instructions
//! that are in no block are harmless, so a turn can be emitted just to see what it costs.
//!
//! Allen and Kennedy, "Optimizing Compilers for Modern Architectures" (2001), chapters 2, 5 and 7. Nuzman, Rosen and Zaks,
//! "Auto-Vectorization of Interleaved Data for SIMD" (2006).

mod build;
mod choose;
mod cost;
mod dependence;
mod flatten;
mod graph;
mod idioms;
mod interleave;
mod lanes;
mod obstacle;
mod plan;
mod range;
mod reduction;
mod schedule;
mod shape;
pub mod straight;
mod streams;
mod turn;
mod widths;

use quad_ir::{Emitter, Function, vector};

use self::obstacle::Obstacle;
use self::plan::Plan;
use crate::Context;
use crate::support::alias::Aliases;
use crate::support::loops::counted::CountedLoop;
use crate::support::loops::exits::Exits;
use crate::support::loops::{InnerLoop, inner_loops};
use crate::support::preheaders::add_preheaders;
use crate::support::query;

/// A loop that only moves bytes is taken to be short if its counter's steps are longer, or its function has more blocks.
const LONGEST_COPY_STEP: u64 = 64;
const MOST_BLOCKS_AROUND_COPY: usize = 100;

/// The lengths of vector that a function may use, from the longest.
fn allowed_widths(function: &Function, context: &Context) -> &'static [u32] {
    let options = context.unit.options;
    if options.avoids_vectors || function.rules.avoids_vectors() {
        return &[];
    }
    let widths = vector::widths(function, options.target);
    let too_wide = widths
        .iter()
        .take_while(|&&width| width > options.widest_vector.unwrap_or(u32::MAX));
    &widths[too_wide.count()..]
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let unit = context.unit;
    let widths = allowed_widths(function, context);
    if widths.is_empty() || !unit.options.vectorizes_loops() && unit.module.advice.is_empty() {
        return false;
    }
    let Some(analyses) = add_preheaders(function, context) else {
        return false;
    };
    let miss = |function: &Function, inner: &InnerLoop, obstacle: Obstacle| {
        context.remark(inner.loc(function), false, || {
            format!("loop not vectorised: {}", obstacle.text())
        });
    };
    let mut candidates = Vec::new();
    for inner in inner_loops(&analyses) {
        if context.remainders.borrow().contains(&inner.header()) {
            continue;
        }
        let wanted = inner.advice(function, unit).vectorizes;
        match plan::check_contents(function, unit, &inner) {
            _ if wanted == Some(false) => miss(function, &inner, Obstacle::Forbidden),
            _ if wanted.is_none() && !unit.options.vectorizes_loops() => {}
            Ok(()) if wanted.is_none() && inner.is_minor_copy(function) => {
                miss(function, &inner, Obstacle::MinorCopy)
            }
            Ok(()) => candidates.push(inner),
            Err(obstacle) => miss(function, &inner, obstacle),
        }
    }
    if candidates.is_empty() {
        return false;
    }
    let homes = query::homes(function);
    let aliases = Aliases::of(function, unit);
    let mut exits = Exits::of(function, analyses.loops(), &homes);
    for inner in &candidates {
        let mut attempt = || {
            let counted = CountedLoop::of(function, &analyses, &homes, inner)?;
            let mut advice = inner.advice(function, unit);
            if advice.vectorizes.is_none() && is_short_copy(function, &counted) {
                return Err(Obstacle::MinorCopy);
            }
            advice.ignores_cost |= unit.options.ignores_vector_costs;
            let escaping = exits.escaping(&counted);
            let plan = Plan::of(
                function,
                &counted,
                analyses.dominators(),
                &aliases,
                advice,
                escaping,
            )?;
            let loc = function.insts[function.terminator(counted.latch())].loc;
            let shape = build::build(
                &mut Emitter::new(function, loc),
                &plan,
                &mut exits,
                unit.options.target,
                widths,
            )?;
            Ok((shape, plan.dependences.doubts.len()))
        };
        match attempt() {
            Ok((shape, tests)) => {
                context.remark(inner.loc(function), true, || describe(shape, tests));
                context.remainders.borrow_mut().push(inner.header());
            }
            Err(obstacle) => miss(function, inner, obstacle),
        }
    }
    exits.finish(function)
}

fn describe(shape: shape::Shape, tests: usize) -> String {
    let mut text = format!(
        "loop vectorised, {} turns at a time in vectors of {} bytes",
        shape.count, shape.width
    );
    if tests > 0 {
        text += "; it first tests that its arrays do not overlap, which 'restrict' on the function's parameters would spare it";
    }
    text
}

/// Such as `for (; n >= 255; n -= 255) *out++ = 255`, or the odd bytes at the end of a decoder. Vectors would only add code.
fn is_short_copy(function: &Function, counted: &CountedLoop) -> bool {
    let has_long_steps = counted.counter.stride.unsigned_abs() > LONGEST_COPY_STEP;
    (has_long_steps || function.layout.len() > MOST_BLOCKS_AROUND_COPY)
        && counted.inner.only_moves_bytes(function)
}
