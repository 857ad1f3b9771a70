//! Loop rotation, or inversion: a loop that tests at its top gets a copy of the test in front, and then tests at its bottom.
//!
//! ```c
//! while (c) body;    // becomes    if (c) do body; while (c);
//! ```
//!
//! Each turn then takes one branch in place of two. And the body is sure to run once the loop is entered, so more can be
//! hoisted out of it. Copying the header for the edge from the preheader is all that it takes.

use quad_ir::analysis::Predecessor;
use quad_ir::{Function, Op};

use crate::support::duplicate::{Duplicator, is_duplicable};
use crate::support::preheaders::add_preheaders;
use crate::{Context, Goal};

const LARGEST_TEST: usize = 12;

pub fn run(function: &mut Function, context: &Context) -> bool {
    if context.unit.options.goal == Goal::Size {
        return false;
    }
    let Some(analyses) = add_preheaders(function, context) else {
        return false;
    };
    let flow = analyses.flow();
    let loops = analyses.loops();
    let mut rotations = Vec::new();
    for (id, found) in loops.all().iter() {
        let is_test = |block| {
            matches!(function.terminator_op(block), Op::Branch { .. })
                && function
                    .edges_of(block)
                    .iter()
                    .any(|edge| !loops.contains(id, edge.target))
        };
        let (&entry, latches) = flow
            .predecessors(found.header)
            .split_first()
            .expect("a loop has a preheader");
        let tests_at_bottom = latches
            .iter()
            .all(|&Predecessor { block, .. }| is_test(block));
        if is_test(found.header)
            && !tests_at_bottom
            && is_duplicable(function, found.header, LARGEST_TEST)
        {
            rotations.push((found.header, entry.edge));
        }
    }
    let mut duplicator = Duplicator::default();
    for (header, entry) in rotations {
        duplicator.duplicate(function, header, &[entry], None);
    }
    duplicator.finish(function, context)
}
