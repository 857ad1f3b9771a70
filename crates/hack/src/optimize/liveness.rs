//! Liveness analysis: which slots hold a value that may yet be read.
//!
//! The textbook iterates over sets until nothing changes. This takes one slot at a time instead, and walks backwards from
//! each block that reads it until it meets a block that sets it, which is called path exploration. So the cost follows the
//! size of the answer.
//!
//! ```text
//! A: x = 1; y = 2      live at the start: nothing
//! B: y = x             x
//! C: return y          y
//! ```

use quad_base::IdVec;
use rustc_hash::FxHashSet;

use super::expr::{Expr, Slot};
use super::ir::{BlockId, Function, Statement};

pub struct Liveness {
    /// At the start of each block.
    pub live_in: IdVec<BlockId, Vec<Slot>>,
}

impl Liveness {
    pub fn of(function: &Function) -> Liveness {
        let mut predecessors = IdVec::<BlockId, _>::filled(Vec::new(), function.blocks.len());
        // For each slot, the blocks that read it before they set it.
        let mut readers = IdVec::<Slot, _>::filled(Vec::new(), function.slots);
        let mut definitions = FxHashSet::default();
        for (id, block) in function.blocks.iter() {
            for &successor in block.exit.successors() {
                predecessors[successor].push(id);
            }

            let mut read = |input: &Expr, definitions: &FxHashSet<_>| {
                input.each_slot(&mut |slot| {
                    if !definitions.contains(&(id, slot)) {
                        readers[slot].push(id);
                    }
                })
            };
            for Statement { action, .. } in &block.statements {
                for input in action.inputs() {
                    read(input, &definitions);
                }
                if let Some(slot) = action.defined() {
                    definitions.insert((id, slot));
                }
            }
            if let Some(input) = block.exit.input() {
                read(input, &definitions);
            }
        }
        // A slot is live from each of its readers back to the blocks that set it.
        let mut live_in = IdVec::<BlockId, _>::filled(Vec::new(), function.blocks.len());
        for slot in readers.ids() {
            let mut pending = std::mem::take(&mut readers[slot]);
            while let Some(block) = pending.pop() {
                if live_in[block].last() == Some(&slot) {
                    continue;
                }
                live_in[block].push(slot);
                for &earlier in &predecessors[block] {
                    if !definitions.contains(&(earlier, slot)) {
                        pending.push(earlier);
                    }
                }
            }
        }
        Liveness { live_in }
    }

    /// At the end of a block. A slot may come twice.
    pub fn live_out(&self, successors: &[BlockId]) -> impl Iterator<Item = Slot> {
        successors
            .iter()
            .flat_map(|&successor| self.live_in[successor].iter().copied())
    }
}
