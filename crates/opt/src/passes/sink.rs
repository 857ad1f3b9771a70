//! Code sinking: moves each computation down to the nearest block that all its uses pass, so that other paths are spared it.
//!
//! ```c
//! t = a * b;  if (c) f(t);    // becomes    if (c) f(a * b);
//! ```
//!
//! That block is the nearest common dominator of the uses. Blocks and their instructions are walked backwards, so all the
//! users of a value have moved before it is judged. Nothing moves into a loop, and a load passes no write.
//! This is the "schedule late" half of Click's "Global Code Motion / Global Value Numbering" (1995).
//!
//! A value leaves a loop only by a side exit of its own block. From the latch it would keep the old value of a counter
//! alive beside the new one.

use quad_base::IdVec;
use quad_ir::analysis::{Dominators, Loops};
use quad_ir::edit;
use quad_ir::{BlockId, Function, Op, Value};

use crate::Context;
use crate::support::{alias, query};

/// The furthest that the search for a common dominator climbs.
const MOST_STEPS: usize = 32;

pub fn run(function: &mut Function, context: &Context) -> bool {
    if function.layout.len() < 3 {
        return false;
    }
    let has_new_blocks = split_side_exits(function, context);
    let analyses = context.analyses(function);
    let flow = analyses.flow();
    let dominators = analyses.dominators();
    let loops = analyses.loops();
    let watches_floats = function
        .all_insts()
        .any(|value| context.unit.may_watch_floats(function, value));
    let mut wanted = Wanted {
        blocks: IdVec::filled(None, function.insts.len()),
        dominators,
        entry: function.entry(),
    };
    // Both the blocks and the instructions of each are met backwards, and so are these lists filled.
    let mut arrivals: IdVec<BlockId, Vec<Value>> = IdVec::filled(Vec::new(), function.blocks.len());
    let mut has_moved = IdVec::filled(false, function.insts.len());
    for &block in flow.reverse_post_order().iter().rev() {
        for arg in function.outgoing_args(block) {
            wanted.add_use(arg, block);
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
                    && (loops.innermost(target) == loops.innermost(block)
                        || is_next && is_side_exit(function, loops, block, target))
            };
            let home = wanted.blocks[value].filter(is_suitable).unwrap_or(block);
            if home != block {
                arrivals[home].push(value);
                has_moved[value] = true;
            }
            function.for_each_operand(value, |operand| wanted.add_use(operand, home));
            is_memory_final &= !alias::writes_memory(function, context.unit, value);
        }
    }
    for &block in flow.reverse_post_order() {
        edit::retain_insts(function, block, |_, value| !has_moved[value]);
        if !arrivals[block].is_empty() {
            let mut insts = std::mem::take(&mut arrivals[block]);
            insts.reverse();
            insts.extend(function.insts_of(block));
            function.blocks[block].insts = function.schedule.push_all(insts);
        }
    }
    has_new_blocks || has_moved.as_slice().contains(&true)
}

/// Whether a branch of `block` to `target` leaves a loop that the other way does not close.
fn is_side_exit(function: &Function, loops: &Loops, block: BlockId, target: BlockId) -> bool {
    let Some(id) = loops.innermost(block) else {
        return false;
    };
    let header = loops.all()[id].header;
    matches!(function.terminator_op(block), Op::Branch { .. })
        && !loops.contains(id, target)
        && function
            .edges_of(block)
            .iter()
            .all(|edge| edge.target != header)
}

/// Puts a block on each side exit that alone needs something from the block that it leaves, for that to move to.
fn split_side_exits(function: &mut Function, context: &Context) -> bool {
    if !query::may_have_loop(function) {
        return false;
    }
    let analyses = context.analyses(function);
    let uses = query::count_uses(function);
    let homes = query::homes(function);
    let mut added = Vec::new();
    for &block in analyses.flow().reverse_post_order() {
        for id in function.blocks[block].edges.iter() {
            let edge = function.edges[id];
            let could_move = |&arg: &Value| {
                uses[arg] == 1 && homes[arg] == Some(block) && function.op(arg).is_pure()
            };
            if function.operands[edge.args].iter().any(could_move)
                && is_side_exit(function, analyses.loops(), block, edge.target)
            {
                added.push((block, id));
            }
        }
    }
    let mut places = Vec::new();
    for (block, id) in added {
        let onward = function.edges[id].target;
        places.push((edit::split_edge(function, block, id, &[]), onward));
    }
    let has_changed = !places.is_empty();
    if has_changed {
        edit::insert_before(function, places);
    }
    has_changed
}

/// Where values are used.
struct Wanted<'a> {
    /// A block that dominates the uses met so far. The entry stands for "too far to tell".
    blocks: IdVec<Value, Option<BlockId>>,
    dominators: &'a Dominators,
    entry: BlockId,
}

impl Wanted<'_> {
    fn add_use(&mut self, value: Value, block: BlockId) {
        let start = self.blocks[value].unwrap_or(block);
        let ancestors = std::iter::successors(Some(start), |&at| self.dominators.immediate(at));
        let common = ancestors
            .take(MOST_STEPS)
            .find(|&at| self.dominators.dominates(at, block));
        self.blocks[value] = Some(common.unwrap_or(self.entry));
    }
}

fn lengthens_at_most_one(function: &Function, value: Value) -> bool {
    let mut count = 0;
    function.for_each_operand(value, |operand| {
        count += usize::from(!function.op(operand).is_floating())
    });
    count <= 1 || matches!(function.op(value), Op::Compare { .. })
}
