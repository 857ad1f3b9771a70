//! Divides a function into *epochs*: stretches in which no object dies. What a check has proved holds for the rest of its
//! epoch, wherever the check dominates.
//!
//! A call that may free begins a new epoch, and so does a block whose predecessors end in different ones. This is memory SSA,
//! for the one "variable" that is the set of live objects.

use quad_base::IdVec;
use quad_ir::analysis::ControlFlow;
use quad_ir::{BlockId, Function, Op, Value};

use super::Slots;
use crate::callees::Callees;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Epoch {
    After(Value),
    From(BlockId),
}

pub struct Epochs {
    at_start: IdVec<BlockId, Option<Epoch>>,
    last_end: IdVec<BlockId, Option<Value>>,
    ends: IdVec<Value, bool>,
}

impl Epochs {
    pub fn of(function: &Function, flow: &ControlFlow, callees: &Callees, slots: &Slots) -> Epochs {
        let mut epochs = Epochs {
            at_start: IdVec::filled(None, function.blocks.len()),
            last_end: IdVec::filled(None, function.blocks.len()),
            ends: IdVec::filled(false, function.insts.len()),
        };
        for &block in &function.layout {
            for &value in function.insts_of(block) {
                epochs.ends[value] = match function.op(value) {
                    Op::Call { .. } => callees.may_free(function.callee(value)),
                    Op::SlotEnd(slot) => slots.uses[slot].has_entry,
                    Op::StackRestore(_) | Op::SaveContext(_) => true,
                    // It may be one of valgrind's requests.
                    Op::Asm { asm, .. } => function.asms[asm].is_volatile,
                    _ => false,
                };
                if epochs.ends[value] {
                    epochs.last_end[block] = Some(value);
                }
            }
        }
        for &(_, block) in &function.labels {
            epochs.at_start[block] = Some(Epoch::From(block));
        }
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &block in flow.reverse_post_order() {
                let own = Epoch::From(block);
                let old = epochs.at_start[block];
                let mut incoming = flow
                    .predecessors(block)
                    .iter()
                    .filter_map(|from| epochs.at_end(from.block));
                let first = incoming.next().unwrap_or(own);
                let new = if old != Some(own) && incoming.all(|epoch| epoch == first) {
                    first
                } else {
                    own
                };
                has_changed |= epochs.at_start[block].replace(new) != Some(new);
            }
        }
        epochs
    }

    pub fn at_start(&self, block: BlockId) -> Epoch {
        self.at_start[block].unwrap_or(Epoch::From(block))
    }

    pub fn at_end(&self, block: BlockId) -> Option<Epoch> {
        self.last_end[block]
            .map(Epoch::After)
            .or(self.at_start[block])
    }

    pub fn is_ended_by(&self, value: Value) -> bool {
        self.ends[value]
    }
}
