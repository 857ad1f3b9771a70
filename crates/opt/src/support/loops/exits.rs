//! Lets other code finish a loop's work, and go on from where the loop would have.
//!
//! The values of a loop that are used after it become the parameters of a new block on its exit. Other code can then jump
//! there with values of its own. This is *loop-closed* SSA form.
//!
//! ```text
//! loop:  %s = add …                      loop:  %s = add …
//!        branch %c, loop, after                 branch %c, loop, closed(%s)
//!                             becomes    closed(%t):  jump after
//! after: return %s                       after: return %t
//! ```

use quad_base::IdVec;
use quad_ir::analysis::{LoopId, Loops};
use quad_ir::{BlockId, Edge, Function, Value, edit};
use rustc_hash::FxHashMap;

use super::counted::CountedLoop;

pub struct Exits<'a> {
    loops: &'a Loops,
    /// The blocks that `loops` knows have lower indices than this.
    old_blocks: usize,
    escaping: IdVec<LoopId, Vec<Value>>,
    /// For a value of a closed loop: that loop, and the parameter that stands for it outside.
    closed: FxHashMap<Value, (LoopId, Value)>,
    /// New blocks, each with the old one that it goes before.
    added: Vec<(BlockId, BlockId)>,
}

impl<'a> Exits<'a> {
    pub fn of(
        function: &Function,
        loops: &'a Loops,
        homes: &IdVec<Value, Option<BlockId>>,
    ) -> Self {
        let mut escaping = IdVec::filled(Vec::new(), loops.all().len());
        let mut note = |value: Value, user: BlockId| {
            if let Some(id) = homes[value].and_then(|home| loops.innermost(home))
                && !loops.contains(id, user)
            {
                escaping[id].push(value);
            }
        };
        for &block in &function.layout {
            function.for_each_use(block, |value| note(value, block));
            for edge in function.edges_of(block) {
                for &arg in &function.operands[edge.args] {
                    note(arg, edge.target);
                }
            }
        }
        for values in escaping.as_mut_slice() {
            values.sort_unstable();
            values.dedup();
        }
        Exits {
            loops,
            old_blocks: function.blocks.len(),
            escaping,
            closed: FxHashMap::default(),
            added: Vec::new(),
        }
    }

    /// The values of a loop that are used after it.
    pub fn escaping(&self, counted: &CountedLoop) -> &[Value] {
        &self.escaping[counted.inner.id]
    }

    /// Gives the block on the loop's exit, whose parameters are the [`escaping`](Self::escaping) values.
    pub fn close(&mut self, function: &mut Function, counted: &CountedLoop) -> BlockId {
        let id = counted.inner.id;
        let values = &self.escaping[id];
        let onward = function.edges[counted.exit].target;
        let block = edit::split_edge(function, counted.latch(), counted.exit, values);
        for (&value, &param) in values.iter().zip(function.params_of(block)) {
            self.closed.insert(value, (id, param));
        }
        self.added.push((block, onward));
        block
    }

    /// Sends the way into a loop to the first of these new blocks.
    pub fn put_before(
        &mut self,
        function: &mut Function,
        counted: &CountedLoop,
        blocks: &[BlockId],
    ) {
        function.edges[counted.entry] = Edge {
            target: blocks[0],
            args: quad_ir::ValueList::EMPTY,
        };
        self.added
            .extend(blocks.iter().map(|&block| (block, counted.inner.header())));
    }

    /// Makes the function valid again, and says whether anything has changed.
    pub fn finish(self, function: &mut Function) -> bool {
        if self.added.is_empty() {
            return false;
        }
        edit::insert_before(function, self.added);
        for block in function.layout.clone() {
            let is_old = block.index() < self.old_blocks;
            let outside = |value: Value| match self.closed.get(&value) {
                Some(&(id, param)) if !(is_old && self.loops.contains(id, block)) => param,
                _ => value,
            };
            function.for_each_use_mut(block, |value| *value = outside(*value));
            if is_old {
                function
                    .change_states_in(block, |held| held.replaced(|value| Some(outside(value))));
            }
        }
        true
    }
}
