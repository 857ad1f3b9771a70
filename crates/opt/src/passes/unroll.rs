//! Replaces a small loop that turns a few times, known in advance, with that many copies of its body.
//!
//! The copies go in front of the loop. Simplifying then decides their tests, and finds the loop itself dead.

use quad_base::IdVec;
use quad_ir::analysis::{ControlFlow, Dominators, LoopId, Loops};
use quad_ir::{BlockId, EdgeId, Function, Value};

use crate::support::constant::{chosen_edge, evaluate};
use crate::support::duplicate::{Duplicator, is_duplicable};
use crate::support::query;
use crate::{Context, Goal};

const MOST_TURNS: usize = 16;
/// The most instructions in all the copies, apart from each one's step and test, which fold away.
const LARGEST_TOTAL: usize = 80;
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
    let flow = ControlFlow::of(function);
    let loops = Loops::of(&flow, &Dominators::of(&flow));
    let mut members: IdVec<LoopId, Vec<BlockId>> = IdVec::filled(Vec::new(), loops.all().len());
    for &block in flow.reverse_post_order() {
        loops
            .innermost(block)
            .into_iter()
            .for_each(|id| members[id].push(block));
    }
    loops
        .all()
        .as_slice()
        .iter()
        .filter_map(|found| found.parent)
        .for_each(|outer| members[outer].clear());
    let mut plans = Vec::from_iter(
        members
            .into_vec()
            .into_iter()
            .filter_map(|blocks| plan(function, &flow, blocks)),
    );
    // One loop's exit may be the next one's entry, which must lead to its copies before it is itself copied.
    plans.sort_by_key(|plan| std::cmp::Reverse(flow.position(plan.blocks[0])));
    let mut duplicator = Duplicator::default();
    for Plan {
        blocks,
        entry,
        turns,
    } in plans
    {
        let mut arrivals = vec![entry];
        for _ in 0..turns {
            let entries = std::mem::take(&mut arrivals);
            let copy = |&block| {
                duplicator.duplicate(
                    function,
                    block,
                    if block == blocks[0] { &entries } else { &[] },
                    None,
                )
            };
            let copies = Vec::from_iter(blocks.iter().map(copy));
            for edge in copies
                .iter()
                .flat_map(|&copy| function.blocks[copy].edges.iter())
            {
                match blocks
                    .iter()
                    .position(|&block| block == function.edges[edge].target)
                {
                    Some(0) => arrivals.push(edge),
                    Some(at) => function.edges[edge].target = copies[at],
                    None => {}
                }
            }
        }
    }
    duplicator.finish(function)
}

fn plan(function: &Function, flow: &ControlFlow, blocks: Vec<BlockId>) -> Option<Plan> {
    let header = *blocks
        .first()
        .filter(|_| blocks.len() <= LARGEST_TOTAL / 4)?;
    let &[entry, latch] = flow.predecessors(header) else {
        return None;
    };
    if !blocks
        .iter()
        .all(|&block| is_duplicable(function, block, LARGEST_TOTAL))
    {
        return None;
    }
    let size = blocks
        .iter()
        .map(|&block| function.body_of(block).len() + function.edges_of(block).len() - 1)
        .sum::<usize>();
    let args = |edge: EdgeId| function.args_of(edge).iter();
    let mut state = Vec::from_iter(args(entry.edge).map(|&arg| function.constant(arg)));
    for turns in (1..=MOST_TURNS + 1)
        .take_while(|turns| (turns - 1) * size.saturating_sub(OVERHEAD + 1) <= LARGEST_TOTAL)
    {
        let known = |value| bits(function, header, &state, value, LONGEST_CHAIN);
        let taken = |block| {
            Some(
                function.edges_of(block)
                    [chosen_edge(function, function.terminator_op(block), known)?],
            )
        };
        if [header, latch.block]
            .into_iter()
            .filter_map(taken)
            .any(|edge| !blocks.contains(&edge.target))
        {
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
    match function
        .params_of(header)
        .iter()
        .position(|&param| param == value)
    {
        Some(index) => state[index],
        None => function.constant(value).or_else(|| {
            let depth = depth.checked_sub(1)?;
            evaluate(
                function,
                function.op(value),
                function.ty(value),
                |operand| bits(function, header, state, operand, depth),
            )
        }),
    }
}
