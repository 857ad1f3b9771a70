//! Moves each computation down to the nearest block that all its uses pass, so that other paths are spared it.

use quad_base::IdVec;
use quad_ir::analysis::{ControlFlow, Dominators, Loops};
use quad_ir::{BlockId, Function, Op, Value};

use crate::Context;
use crate::support::{alias, edit};

/// The furthest that the search for a common dominator climbs.
const MOST_STEPS: usize = 32;

pub fn run(function: &mut Function, context: &Context) -> bool {
    if function.layout.len() < 3 {
        return false;
    }
    let flow = ControlFlow::of(function);
    let dominators = Dominators::of(&flow);
    let loops = Loops::of(&flow, &dominators);
    let watches_floats = function
        .all_insts()
        .any(|value| context.unit.may_watch_floats(function, value));
    // A block that dominates the uses met so far. The entry stands for "too far to tell".
    let mut wanted_in: IdVec<Value, Option<BlockId>> = IdVec::filled(None, function.insts.len());
    let entry = function.entry();
    let want = |wanted_in: &mut IdVec<Value, Option<BlockId>>, value: Value, block| {
        let ancestors = std::iter::successors(Some(wanted_in[value].unwrap_or(block)), |&at| {
            dominators.immediate(at)
        });
        wanted_in[value] = Some(
            ancestors
                .take(MOST_STEPS)
                .find(|&at| dominators.dominates(at, block))
                .unwrap_or(entry),
        );
    };
    // Both the blocks and the instructions of each are met backwards, and so are these lists filled.
    let mut arrivals: IdVec<BlockId, Vec<Value>> = IdVec::filled(Vec::new(), function.blocks.len());
    let mut has_moved = IdVec::filled(false, function.insts.len());
    for &block in flow.reverse_post_order().iter().rev() {
        for arg in function.outgoing_args(block) {
            want(&mut wanted_in, arg, block);
        }
        let mut is_memory_final = true;
        for &value in function.insts_of(block).iter().rev() {
            let is_suitable = |&target: &BlockId| {
                let is_next = matches!(flow.predecessors(target), [only] if only.block == block);
                let is_movable = match function.op(value) {
                    Op::Load { access, .. } => access.is_ordinary() && is_memory_final && is_next,
                    _ if function.is_pinned(value) => false,
                    _ if watches_floats && function.may_raise(value) => false,
                    // Further on, its operands would stay in registers for longer than its result does.
                    op => op.is_pure() && (is_next || lengthens_at_most_one(function, value)),
                };
                is_movable
                    && target != block
                    && dominators.dominates(block, target)
                    && loops.innermost(target) == loops.innermost(block)
            };
            let home = wanted_in[value].filter(is_suitable).unwrap_or(block);
            if home != block {
                arrivals[home].push(value);
                has_moved[value] = true;
            }
            function.for_each_operand(value, |operand| want(&mut wanted_in, operand, home));
            is_memory_final &= !alias::writes_memory(function, context.unit, value);
        }
    }
    for &block in flow.reverse_post_order() {
        edit::retain_insts(function, block, |_, value| !has_moved[value]);
        if !arrivals[block].is_empty() {
            let insts = Vec::from_iter(
                arrivals[block]
                    .iter()
                    .rev()
                    .chain(function.insts_of(block))
                    .copied(),
            );
            function.blocks[block].insts = function.schedule.push_all(insts);
        }
    }
    has_moved.as_slice().contains(&true)
}

fn lengthens_at_most_one(function: &Function, value: Value) -> bool {
    let mut count = 0;
    function.for_each_operand(value, |operand| {
        count += usize::from(!function.op(operand).is_floating())
    });
    count <= 1 || matches!(function.op(value), Op::Compare { .. })
}
