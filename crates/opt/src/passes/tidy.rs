//! Simplifies the control-flow graph, which lowering and the other passes leave full of trivial blocks.
//!
//! 1. An edge to a block that only jumps goes straight on, and a branch whose edges are alike becomes a jump.
//! 2. A parameter that always gets one value is replaced with that value. Textbooks call it a trivial φ.
//! 3. A block that jumps to one which nothing else reaches is joined with it.
//!
//! ```text
//! a:  branch %c, b, c
//! b:  jump d(%x)                     a:  %y = add %x, 1
//! c:  jump d(%x)        becomes          ...
//! d(%p):  %y = add %p, 1
//! ```
//!
//! A loop keeps its header, and the landings of computed gotos stay. See `Clean` in Cooper and Torczon's "Engineering a
//! Compiler".

use quad_base::{IdRange, IdVec};
use quad_ir::analysis::ControlFlow;
use quad_ir::edit::{self, Replacements, Values};
use quad_ir::{BlockId, Edge, EdgeId, Function, Op, Value};

use crate::Context;
use crate::support::query;

/// Removing a parameter can show that an earlier one is needless too, in a loop around it.
const MOST_ROUNDS: usize = 4;
/// Bounds the work of sending one edge past a block.
const MOST_SUBSTITUTIONS: usize = 4096;

pub fn run(function: &mut Function, context: &Context) -> bool {
    if function.layout.len() == 1 {
        return false;
    }
    let mut analyses = context.analyses(function);
    let mut has_changed = shorten_edges(function, analyses.flow());
    if has_changed {
        edit::remove_unreachable(function);
        analyses = context.analyses(function);
    }
    has_changed |= remove_needless_params(function, analyses.flow());
    has_changed |= merge_chains(function, analyses.flow());
    has_changed
}

/// Goes from the last block to the first, so that an empty block's own edge is already as short as it can be.
fn shorten_edges(function: &mut Function, flow: &ControlFlow) -> bool {
    let is_needed = blocks_with_shared_params(function);
    let mut has_changed = false;
    for &block in flow.reverse_post_order().iter().rev() {
        let terminator = function.terminator_op(block);
        if matches!(terminator, Op::IndirectJump(_) | Op::AsmGoto { .. }) {
            continue;
        }
        for edge in function.blocks[block].edges.iter() {
            has_changed |= skip_empty_target(function, flow, &is_needed, edge);
        }
        if terminator != Op::Jump
            && let Some(edge) = only_way(function, block)
        {
            edit::jump_along(function, block, edge);
            has_changed = true;
        }
    }
    has_changed
}

/// Which empty blocks have parameters that other blocks use.
fn blocks_with_shared_params(function: &Function) -> IdVec<BlockId, bool> {
    let mut is_shared = IdVec::filled(false, function.blocks.len());
    let mut homes: IdVec<Value, Option<BlockId>> = IdVec::new();
    for &block in &function.layout[1..] {
        if function.insts_of(block).len() == 1 {
            for &param in function.params_of(block) {
                *homes.grow_to(param) = Some(block);
            }
        }
    }
    if homes.is_empty() {
        return is_shared;
    }
    for &block in &function.layout {
        function.for_each_use(block, |value| {
            if let Some(&Some(home)) = homes.get(value) {
                is_shared[home] |= home != block;
            }
        });
    }
    is_shared
}

fn skip_empty_target(
    function: &mut Function,
    flow: &ControlFlow,
    is_needed: &IdVec<BlockId, bool>,
    edge: EdgeId,
) -> bool {
    let arrival = function.edges[edge];
    let empty = arrival.target;
    let (&[only], &[onward]) = (function.insts_of(empty), function.edges_of(empty)) else {
        return false;
    };
    let is_wide = arrival.args.len() * onward.args.len() > MOST_SUBSTITUTIONS;
    if function.op(only) != Op::Jump || flow.is_cycle_header(empty) || is_needed[empty] || is_wide {
        return false;
    }
    let args: Values = function.operands[onward.args]
        .iter()
        .map(|&arg| function.passed_along(arrival, arg))
        .collect();
    function.edges[edge] = Edge {
        target: onward.target,
        args: function.operands.push_all(args),
    };
    true
}

/// An edge that does what every other does, but for those that lead straight to `unreachable`.
fn only_way(function: &Function, block: BlockId) -> Option<EdgeId> {
    let is_possible = |&edge: &EdgeId| {
        function.op(function.insts_of(function.edges[edge].target)[0]) != Op::Unreachable
    };
    let mut possible = function.blocks[block].edges.iter().filter(is_possible);
    let first = possible.next()?;
    possible
        .all(|other| query::are_alike(function, function.edges[first], function.edges[other]))
        .then_some(first)
}

/// A parameter is needless if it only ever gets one value, or itself.
fn remove_needless_params(function: &mut Function, flow: &ControlFlow) -> bool {
    let mut replacements = Replacements::default();
    let mut has_changed = false;
    for _ in 0..MOST_ROUNDS {
        let mut has_found = false;
        for &block in &flow.reverse_post_order()[1..] {
            for (index, &param) in function.params_of(block).iter().enumerate() {
                if replacements.contains(param) {
                    continue;
                }
                let args = flow
                    .predecessors(block)
                    .iter()
                    .map(|from| function.args_of(from.edge)[index]);
                let mut others = args
                    .map(|arg| replacements.resolve(arg))
                    .filter(|&arg| arg != param);
                if let Some(first) = others.next()
                    && others.all(|other| function.is_same(first, other))
                {
                    replacements.insert(param, first);
                    has_found = true;
                }
            }
        }
        has_changed |= has_found;
        if !has_found {
            break;
        }
    }
    if has_changed {
        edit::retain_params(function, |param| !replacements.contains(param));
        replacements.apply(function);
    }
    has_changed
}

/// Joins each block to the one that it jumps to, if nothing else goes there.
fn merge_chains(function: &mut Function, flow: &ControlFlow) -> bool {
    let next = |function: &Function, block| match *function.edges_of(block) {
        [Edge { target, args }] if function.terminator_op(block) == Op::Jump && args.is_empty() => {
            (flow.predecessors(target).len() == 1).then_some(target)
        }
        _ => None,
    };
    let mut is_merged = IdVec::filled(false, function.blocks.len());
    for &first in flow.reverse_post_order() {
        if is_merged[first] || next(function, first).is_none() {
            continue;
        }
        let start = function.schedule.len();
        let mut current = Some(first);
        while let Some(block) = current {
            current = next(function, block);
            let mut insts = function.blocks[block].insts;
            if current.is_some() {
                // Only the last block keeps its terminator.
                insts = insts.prefix(insts.len() - 1);
            }
            for position in insts.iter() {
                function.schedule.push(function.schedule[position]);
            }
            function.blocks[first].edges = function.blocks[block].edges;
            is_merged[block] = block != first;
        }
        function.blocks[first].insts = IdRange::new(start, function.schedule.len());
    }
    let count = function.layout.len();
    function.layout.retain(|&block| !is_merged[block]);
    function.layout.len() < count
}
