//! Code sinking: moves each computation down to the nearest block that all its uses pass, so that other paths are spared it.
//!
//! ```c
//! t = a * b;  if (c) f(t);    // becomes    if (c) f(a * b);
//! ```
//!
//! That block is the nearest common dominator of the uses. Blocks and their instructions are walked backwards, so all the
//! users of a value have moved before it is judged. Nothing moves into or out of a loop, and a load passes no write.
//! This is the "schedule late" half of Click's "Global Code Motion / Global Value Numbering" (1995).

use quad_base::IdVec;
use quad_ir::analysis::Dominators;
use quad_ir::edit;
use quad_ir::{BlockId, Function, Op, Value};

use crate::Context;
use crate::support::alias;

/// The furthest that the search for a common dominator climbs.
const MOST_STEPS: usize = 32;

pub fn run(function: &mut Function, context: &Context) -> bool {
    if function.layout.len() < 3 {
        return false;
    }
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
                    && loops.innermost(target) == loops.innermost(block)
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
    has_moved.as_slice().contains(&true)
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
