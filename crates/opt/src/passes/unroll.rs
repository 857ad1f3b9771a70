//! Complete unrolling: a small loop that turns a few times, known in advance, becomes that many copies of its body.
//!
//! ```c
//! for (i = 0; i < 3; i++) s += a[i];    // becomes    s += a[0];  s += a[1];  s += a[2];
//! ```
//!
//! The turns are counted by running the loop's counters on their constant first values. That many turns are then *peeled*:
//! copied, tests and all, in front of the loop. Peeling is right whatever the count, so a wrong count could only waste
//! space. Simplifying then decides the tests, and finds the loop itself dead. Only innermost loops are taken.

use quad_ir::analysis::ControlFlow;
use quad_ir::{BlockId, EdgeId, Function, Value};

use crate::support::constant::{chosen_edge, evaluate};
use crate::support::duplicate::{Duplicator, is_duplicable};
use crate::support::loops::inner_loops;
use crate::support::query;
use crate::{Context, Goal};

#[derive(Clone, Copy)]
struct Limits {
    turns: usize,
    /// The most instructions in all the copies, apart from each one's step and test, which fold away.
    size: usize,
}

const USUAL: Limits = Limits {
    turns: 16,
    size: 80,
};
/// The size that `#pragma GCC unroll` allows.
const LARGEST_ASKED: usize = 4000;
const OVERHEAD: usize = 2;
/// The longest chain of operations from a counter to its test, or to its next value.
const LONGEST_CHAIN: u32 = 4;

struct Plan {
    /// The header comes first.
    blocks: Vec<BlockId>,
    entry: EdgeId,
    turns: usize,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    if context.unit.options.goal == Goal::Size || !query::may_have_loop(function) {
        return false;
    }
    let analyses = context.analyses(function);
    let flow = analyses.flow();
    let mut plans = Vec::new();
    for inner in inner_loops(&analyses) {
        let limits = match inner.advice(function, context.unit).unrolling {
            Some(times) => Limits {
                turns: times.into(),
                size: LARGEST_ASKED,
            },
            None => USUAL,
        };
        plans.extend(plan(function, flow, inner.blocks, limits));
    }
    // One loop's exit may be the next one's entry, which must lead to its copies before it is itself copied.
    plans.sort_by_key(|plan| std::cmp::Reverse(flow.position(plan.blocks[0])));
    let mut duplicator = Duplicator::default();
    for plan in plans {
        let mut entries = vec![plan.entry];
        for _ in 0..plan.turns {
            entries = peel(function, &mut duplicator, &plan.blocks, &entries);
        }
    }
    duplicator.finish(function, context)
}

/// Sends `entries` to a copy of one turn, and gives the edges by which that goes on into the loop.
fn peel(
    function: &mut Function,
    duplicator: &mut Duplicator,
    blocks: &[BlockId],
    entries: &[EdgeId],
) -> Vec<EdgeId> {
    let copies = duplicator.duplicate_loop(function, blocks);
    let mut back_edges = Vec::new();
    for &copy in &copies {
        for edge in function.blocks[copy].edges.iter() {
            if function.edges[edge].target == copies[0] {
                function.edges[edge].target = blocks[0];
                back_edges.push(edge);
            }
        }
    }
    for &entry in entries {
        function.edges[entry].target = copies[0];
    }
    back_edges
}

fn plan(
    function: &Function,
    flow: &ControlFlow,
    blocks: Vec<BlockId>,
    limits: Limits,
) -> Option<Plan> {
    let header = *blocks.first()?;
    let &[entry, latch] = flow.predecessors(header) else {
        return None;
    };
    if blocks.len() > USUAL.size / 4 {
        return None;
    }
    let mut size = 0;
    for &block in &blocks {
        if !is_duplicable(function, block, limits.size) {
            return None;
        }
        size += function.body_of(block).len() + function.edges_of(block).len() - 1;
    }
    let cost_of_turn = size.saturating_sub(OVERHEAD + 1);

    let args = |edge: EdgeId| function.args_of(edge).iter();
    let mut state = Vec::from_iter(args(entry.edge).map(|&arg| function.constant(arg)));
    for turns in 1..=limits.turns + 1 {
        if (turns - 1) * cost_of_turn > limits.size {
            break;
        }
        let known = |value| bits(function, header, &state, value, LONGEST_CHAIN);
        let leaves = |block| match chosen_edge(function, function.terminator_op(block), known) {
            Some(chosen) => !blocks.contains(&function.edges_of(block)[chosen].target),
            None => false,
        };
        if leaves(header) || leaves(latch.block) {
            return Some(Plan {
                blocks,
                entry: entry.edge,
                turns,
            });
        }
        state = args(latch.edge).map(|&arg| known(arg)).collect();
    }
    None
}

/// What a value is, on a turn on which the header's parameters are as `state` says.
fn bits(
    function: &Function,
    header: BlockId,
    state: &[Option<u128>],
    value: Value,
    depth: u32,
) -> Option<u128> {
    let params = function.params_of(header);
    if let Some(index) = params.iter().position(|&param| param == value) {
        return state[index];
    }
    if let Some(constant) = function.constant(value) {
        return Some(constant);
    }
    let depth = depth.checked_sub(1)?;
    let known = |operand| bits(function, header, state, operand, depth);
    evaluate(function, function.op(value), function.ty(value), known)
}
