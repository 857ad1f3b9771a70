//! Tells what some slots hold at the start of each block while they are promoted. Only `-g` needs this.
//!
//! A variable that is dead at a join gets no parameter there, though its paths may bring different values. It is then
//! *unknown* until its next store. Those joins are the rest of its iterated dominance frontier.

use std::rc::Rc;

use quad_base::IdVec;
use smallvec::SmallVec;

use super::{Joins, Placer, Variables};
use crate::analysis::Dominators;
use crate::{BlockId, Function, Op, SlotId, Value};

/// The most slots that are known at once. When there are more, the first few stay, which are the parameters.
const MOST_KNOWN: usize = 64;
const KEPT_LONGEST: usize = 24;
/// The steps that finding the joins may take. Slots that come too late are never known.
const MOST_STEPS: usize = 2_000_000;

pub type Known = Vec<(SlotId, Value)>;

pub trait Watcher {
    fn is_interested(&self, function: &Function, slot: SlotId) -> bool;

    /// Is called for each block, while that still has its loads and stores.
    fn visit(
        &mut self,
        function: &mut Function,
        block: BlockId,
        known: &[(SlotId, Value)],
        is_tracked: &IdVec<SlotId, bool>,
    );
}

/// Records the source's variables in the function's states.
pub struct SourceVariables;

impl Watcher for SourceVariables {
    fn is_interested(&self, function: &Function, slot: SlotId) -> bool {
        function.slots[slot].variable.is_some()
    }

    fn visit(
        &mut self,
        function: &mut Function,
        block: BlockId,
        known: &[(SlotId, Value)],
        is_tracked: &IdVec<SlotId, bool>,
    ) {
        function.note_variables(block, known, |slot| is_tracked[slot]);
    }
}

pub(super) struct Watch<'a> {
    watcher: &'a mut dyn Watcher,
    is_tracked: IdVec<SlotId, bool>,
    /// For each block, the slots whose paths into it may disagree.
    meetings: IdVec<BlockId, SmallVec<[SlotId; 4]>>,
    at_end: IdVec<BlockId, Rc<Known>>,
}

impl<'a> Watch<'a> {
    pub(super) fn new(
        watcher: &'a mut dyn Watcher,
        function: &Function,
        placer: &Placer,
        variables: &Variables,
    ) -> Self {
        let mut watch = Watch {
            is_tracked: IdVec::filled(false, variables.len()),
            meetings: IdVec::filled(SmallVec::new(), function.blocks.len()),
            at_end: IdVec::filled(Rc::default(), function.blocks.len()),
            watcher,
        };
        let mut steps = 0;
        for (slot, variable) in variables.iter() {
            if variable.stays_in_memory
                || steps > MOST_STEPS
                || !placer.has_all_frontiers
                || !watch.watcher.is_interested(function, slot)
            {
                continue;
            }
            watch.is_tracked[slot] = true;
            let mut pending = variable.writers.to_vec();
            while let Some(block) = pending.pop() {
                steps += placer.frontiers[block].len();
                for &join in &placer.frontiers[block] {
                    if watch.meetings[join].last() != Some(&slot) {
                        watch.meetings[join].push(slot);
                        pending.push(join);
                    }
                }
            }
        }
        watch
    }

    /// The block has just got its new parameters.
    pub(super) fn block(
        &mut self,
        function: &mut Function,
        dominators: &Dominators,
        joins: &Joins,
        block: BlockId,
    ) {
        let mut known = dominators
            .immediate(block)
            .map_or(Known::new(), |parent| self.at_end[parent].to_vec());
        known.retain(|(slot, _)| self.meetings[block].binary_search(slot).is_err());
        let params = function.params_of(block);
        for (&slot, &param) in joins[block]
            .iter()
            .zip(&params[params.len() - joins[block].len()..])
        {
            if self.is_tracked[slot] {
                set(&mut known, slot, param);
            }
        }
        self.watcher
            .visit(function, block, &known, &self.is_tracked);
        for &value in function.insts_of(block) {
            follow_store(function, value, &mut known, |slot| self.is_tracked[slot]);
        }
        self.at_end[block] = Rc::new(known);
    }
}

fn set(known: &mut Known, slot: SlotId, value: Value) {
    if let Some(entry) = known.iter_mut().find(|entry| entry.0 == slot) {
        entry.1 = value;
        return;
    }
    if known.len() == MOST_KNOWN {
        known.remove(KEPT_LONGEST);
    }
    known.push((slot, value));
}

pub fn follow_store(
    function: &Function,
    inst: Value,
    known: &mut Known,
    is_tracked: impl Fn(SlotId) -> bool,
) {
    if let Op::Store { address, value, .. } = function.op(inst)
        && let Op::SlotAddress(slot) = function.op(address)
        && is_tracked(slot)
    {
        set(known, slot, value);
    }
}
