//! Loop unswitching: a test that gives the same answer on every turn is made once, and chooses between two copies of the loop.
//!
//! ```c
//! for (…) { if (flag) x; else y; }    // becomes    if (flag) for (…) x; else for (…) y;
//! ```
//!
//! It doubles the code, so only small innermost loops without calls get it, where the test is a large part of the work.

use quad_ir::analysis::Analyses;
use quad_ir::{BlockId, Edge, Function, Op, Value, edit};

use crate::Context;
use crate::support::duplicate::{Duplicator, is_duplicable};
use crate::support::loops::{InnerLoop, inner_loops};
use crate::support::preheaders::add_preheaders;
use crate::support::query;

const LARGEST_LOOP: usize = 30;
const MOST_BLOCKS: usize = 8;

pub fn run(function: &mut Function, context: &Context) -> bool {
    if !context.unit.options.is_ambitious() {
        return false;
    }
    let Some(analyses) = add_preheaders(function, context) else {
        return false;
    };
    let mut loops = inner_loops(&analyses);
    loops.retain(|inner| {
        (2..=MOST_BLOCKS).contains(&inner.blocks.len())
            && inner.size(function) <= LARGEST_LOOP
            && inner
                .blocks
                .iter()
                .all(|&block| is_duplicable(function, block, LARGEST_LOOP))
    });
    if loops.is_empty() {
        return false;
    }
    let homes = query::homes(function);
    let mut duplicator = Duplicator::default();
    for inner in &loops {
        let is_invariant =
            |value: Value| !homes[value].is_some_and(|home| inner.blocks.contains(&home));
        if let Some(position) = inner
            .blocks
            .iter()
            .position(|&block| has_steady_test(function, block, is_invariant))
        {
            unswitch(
                function,
                &analyses,
                &mut duplicator,
                inner,
                position,
                is_invariant,
            );
        }
    }
    duplicator.finish(function, context)
}

/// Comparisons are not hoisted, so the test may be one of invariant values.
fn has_steady_test(
    function: &Function,
    block: BlockId,
    is_invariant: impl Fn(Value) -> bool,
) -> bool {
    let Op::Branch { condition, .. } = function.terminator_op(block) else {
        return false;
    };
    match function.op(condition) {
        Op::Compare { left, right, .. } if !function.may_raise(condition) => {
            is_invariant(left) && is_invariant(right)
        }
        _ => is_invariant(condition),
    }
}

fn unswitch(
    function: &mut Function,
    analyses: &Analyses,
    duplicator: &mut Duplicator,
    inner: &InnerLoop,
    position: usize,
    is_invariant: impl Fn(Value) -> bool,
) {
    let preheader = analyses.flow().predecessors(inner.header())[0];
    let mut test = function.terminator_op(inner.blocks[position]);
    let mut insts = function.body_of(preheader.block).to_vec();
    if let Op::Branch { condition, .. } = &mut test
        && !is_invariant(*condition)
    {
        *condition = function.insts.push(function.insts[*condition]);
        insts.push(*condition);
    }
    let copies = duplicator.duplicate_loop(function, &inner.blocks);
    for (block, way) in [(inner.blocks[position], 0), (copies[position], 1)] {
        edit::jump_along(function, block, function.blocks[block].edges.at(way));
    }
    let entry = function.edges[preheader.edge];
    let other = Edge {
        target: copies[0],
        args: edit::extended(function, entry.args, []),
    };
    let loc = function.insts[function.terminator(inner.blocks[position])].loc;
    edit::fill_block(
        function,
        preheader.block,
        &insts,
        test,
        &[entry, other],
        loc,
    );
}
