//! Partial unrolling: a loop does its body several times between two jumps to its top.
//!
//! ```c
//! do body; while (c);    // becomes    do { body; if (!c) break; body; } while (c);
//! ```
//!
//! Each copy keeps its test, so this is right for any loop. It saves the taken branches, and lets `simplify` carry values from
//! one copy into the next. It is done where `#pragma GCC unroll` or `-funroll-loops` asks for it.

use quad_ir::Function;

use crate::Context;
use crate::support::duplicate::{Duplicator, is_duplicable, is_duplicable_on_request};
use crate::support::loops::inner_loops;
use crate::support::query;

/// The most instructions in all the copies, with a pragma and without.
const LARGEST_ASKED: usize = 2000;
const LARGEST_TOTAL: usize = 80;
const MOST_COPIES: usize = 4;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let unit = context.unit;
    if !unit.options.unrolls_loops && unit.module.advice.is_empty()
        || !query::may_have_loop(function)
    {
        return false;
    }
    let analyses = context.analyses(function);
    let mut duplicator = Duplicator::default();
    for inner in inner_loops(&analyses) {
        let size = inner.size(function) + inner.blocks.len();
        let asked = inner.advice(function, unit).unrolling;
        let may_copy = if asked.is_some() {
            is_duplicable_on_request
        } else {
            is_duplicable
        };
        let times = match asked {
            Some(times) => usize::from(times).min(LARGEST_ASKED / size),
            None if unit.options.unrolls_loops => MOST_COPIES.min(LARGEST_TOTAL / size),
            None => 1,
        };
        if times < 2
            || context.remainders.borrow().contains(&inner.header())
            || !inner
                .blocks
                .iter()
                .all(|&block| may_copy(function, block, size))
        {
            continue;
        }
        let mut bodies = vec![inner.blocks.clone()];
        for _ in 1..times {
            bodies.push(duplicator.duplicate_loop(function, &inner.blocks));
        }
        for (body, next) in bodies.iter().zip(bodies.iter().cycle().skip(1)) {
            for &block in body {
                for edge in &mut function.edges[function.blocks[block].edges] {
                    if edge.target == body[0] {
                        edge.target = next[0];
                    }
                }
            }
        }
    }
    duplicator.finish(function, context)
}
