//! Tail duplication: gives some of a block's predecessors a copy of the block for themselves.
//!
//! ```text
//! a ─┐                    a ─ c  ─┐
//!    ├─ c ─ d   becomes           ├─ d
//! b ─┘                    b ─ c' ─┘
//! ```
//!
//! A value that the block defines then has several definitions, which breaks SSA form. So each one that other blocks use
//! is stored in a new stack slot and loaded from there, and promotion makes that SSA again. The function is invalid from
//! the first copy until [`Duplicator::finish`].

use quad_base::{IdRange, IdVec, Symbol};
use quad_ir::edit::{self, Values};
use quad_ir::{Access, Block, BlockId, Edge, EdgeId, Function, Op, SlotId, Value, Watcher};
use rustc_hash::FxHashMap;

use crate::Context;

#[derive(Default)]
pub struct Duplicator {
    /// Each copied block, with its original.
    blocks: Vec<(BlockId, BlockId)>,
    /// For a copied value, its original.
    originals: IdVec<Value, Option<Value>>,
    /// For an original value, its latest copy and the block that it was copied from.
    copies: IdVec<Value, Option<(Value, BlockId)>>,
}

/// Does for the variables that a debugger sees what promotion does for real uses.
struct StateRepair<'a> {
    duplicator: &'a Duplicator,
    /// The slot of each original value that other blocks use.
    slots: FxHashMap<Value, SlotId>,
}

impl Watcher for StateRepair<'_> {
    fn is_interested(&self, function: &Function, slot: SlotId) -> bool {
        function.slots[slot].name == Symbol::EMPTY
    }

    fn visit(
        &mut self,
        function: &mut Function,
        block: BlockId,
        known: &[(SlotId, Value)],
        _: &IdVec<SlotId, bool>,
    ) {
        function.change_states_in(block, |held| {
            held.replaced(|value| match self.duplicator.copies.get(value) {
                Some(&Some((_, home))) if home != block => {
                    let slot = self.slots.get(&value)?;
                    known
                        .iter()
                        .find(|entry| entry.0 == *slot)
                        .map(|entry| entry.1)
                }
                _ => Some(value),
            })
        });
    }
}

/// Whether a block has at most `limit` instructions before its terminator, all of which may be copied.
pub fn is_duplicable(function: &Function, block: BlockId, limit: usize) -> bool {
    let is_plain = |op: Op| op.is_pure() || matches!(op, Op::Load { .. } | Op::Store { .. });
    has_only(function, block, limit, is_plain)
}

/// The same where the user has asked for copies, so that calls may have them too.
pub fn is_duplicable_on_request(function: &Function, block: BlockId, limit: usize) -> bool {
    let is_allowed = |op: Op| match op {
        Op::Load { .. } | Op::Store { .. } | Op::Copy { .. } | Op::Fill { .. } => true,
        Op::Call { .. } => !function.calls_returns_twice,
        Op::Output { .. } => false,
        _ => op.is_pure(),
    };
    has_only(function, block, limit, is_allowed)
}

fn has_only(
    function: &Function,
    block: BlockId,
    limit: usize,
    is_allowed: impl Fn(Op) -> bool,
) -> bool {
    let body = function.body_of(block);
    let has_landings = matches!(
        function.terminator_op(block),
        Op::IndirectJump(_) | Op::AsmGoto { .. }
    );
    !has_landings && body.len() <= limit && body.iter().all(|&value| is_allowed(function.op(value)))
}

impl Duplicator {
    /// Sends `edges` to a new copy of `block`, and gives that. It always leaves by the edge with index `chosen`, if any.
    pub fn duplicate(
        &mut self,
        function: &mut Function,
        block: BlockId,
        edges: &[EdgeId],
        chosen: Option<usize>,
    ) -> BlockId {
        let Block {
            params,
            insts,
            edges: exits,
        } = function.blocks[block];
        let exits = match chosen {
            Some(chosen) => {
                let only = exits.at(chosen).index();
                IdRange::new(only, only + 1)
            }
            None => exits,
        };
        let params: Values = params
            .iter()
            .map(|at| self.copy(function, block, function.operands[at]))
            .collect();
        let insts: Values = insts
            .iter()
            .map(|at| self.copy(function, block, function.schedule[at]))
            .collect();
        let copy_edge = |exit| {
            let Edge { target, args } = function.edges[exit];
            Edge {
                target,
                args: edit::extended(function, args, []),
            }
        };
        let exits: Vec<Edge> = exits.iter().map(copy_edge).collect();
        let copy = function.blocks.push(Block {
            params: function.operands.push_all(params),
            insts: function.schedule.push_all(insts),
            edges: function.edges.push_all(exits),
        });
        if chosen.is_some() {
            edit::jump_along(function, copy, function.blocks[copy].edges.at(0));
        }
        function.for_each_use_mut(copy, |value| match self.copies.get(*value) {
            Some(&Some((new, home))) if home == block => *value = new,
            _ => {}
        });
        function.change_states_in(copy, |held| {
            held.replaced(|value| match self.copies.get(value) {
                Some(&Some((new, home))) if home == block => Some(new),
                _ => Some(value),
            })
        });
        for &edge in edges {
            function.edges[edge].target = copy;
        }
        self.blocks.push((copy, block));
        copy
    }

    /// Gives a copy of each block of a loop. The copies lead to each other, and nothing leads to them yet.
    pub fn duplicate_loop(&mut self, function: &mut Function, blocks: &[BlockId]) -> Vec<BlockId> {
        let copies = Vec::from_iter(
            blocks
                .iter()
                .map(|&block| self.duplicate(function, block, &[], None)),
        );
        for &copy in &copies {
            for edge in &mut function.edges[function.blocks[copy].edges] {
                if let Some(position) = blocks.iter().position(|&block| block == edge.target) {
                    edge.target = copies[position];
                }
            }
        }
        copies
    }

    fn copy(&mut self, function: &mut Function, block: BlockId, value: Value) -> Value {
        let mut inst = function.insts[value];
        if let Some(list) = inst.op.list_mut() {
            *list = edit::extended(function, *list, []);
        }
        let copy = function.insts.push(inst);
        *self.originals.grow_to(copy) = Some(value);
        *self.copies.grow_to(value) = Some((copy, block));
        copy
    }

    /// Makes the function valid again, and says whether anything was copied.
    pub fn finish(mut self, function: &mut Function, context: &Context) -> bool {
        if self.blocks.is_empty() {
            return false;
        }
        edit::insert_before(function, std::mem::take(&mut self.blocks));
        edit::remove_unreachable(function);
        let mut slots: IdVec<Value, Option<Value>> = IdVec::filled(None, function.insts.len());
        let mut loads: IdVec<BlockId, Vec<Value>> =
            IdVec::filled(Vec::new(), function.blocks.len());
        for block in function.layout.clone() {
            loads[block] = self.load_foreign_values(function, block, &mut slots);
        }
        let mut repair = StateRepair {
            duplicator: &self,
            slots: FxHashMap::default(),
        };
        let tracks_variables = function
            .trail
            .as_ref()
            .is_some_and(|trail| trail.tracks_variables());
        for (value, &address) in slots.iter().filter(|_| tracks_variables) {
            if let Some(Op::SlotAddress(slot)) = address.map(|address| function.op(address)) {
                repair.slots.insert(value, slot);
            }
        }
        let mut is_promoted = false;
        if slots.as_slice().iter().any(Option::is_some) {
            for block in function.layout.clone() {
                self.store_own_values(function, block, std::mem::take(&mut loads[block]), &slots);
            }
            let watcher: Option<&mut dyn Watcher> = if tracks_variables {
                Some(&mut repair)
            } else {
                None
            };
            is_promoted = quad_ir::promote_watched(function, &context.cache, watcher);
        }
        if tracks_variables && !is_promoted {
            for block in function.layout.clone() {
                repair.visit(function, block, &[], &IdVec::new());
            }
        }
        true
    }

    /// Makes `block` read from slots the duplicated values of other blocks, and gives the loads.
    fn load_foreign_values(
        &self,
        function: &mut Function,
        block: BlockId,
        slots: &mut IdVec<Value, Option<Value>>,
    ) -> Vec<Value> {
        let is_foreign =
            |value| matches!(self.copies.get(value), Some(&Some((_, home))) if home != block);
        let mut foreign = Vec::new();
        function.for_each_use(block, |value| {
            if is_foreign(value) {
                foreign.push(value);
            }
        });
        if foreign.is_empty() {
            return foreign;
        }
        foreign.sort_unstable();
        foreign.dedup();
        let mut loads = Vec::new();
        for &value in &foreign {
            let quad_ir::Inst { ty, loc, .. } = function.insts[value];
            let new_slot = || edit::add_temporary(function, ty.size(), ty.size(), loc);
            let address = *slots[value].get_or_insert_with(new_slot);
            let load = Op::Load {
                address,
                offset: 0,
                access: Access::PLAIN,
            };
            loads.push(function.add(load, ty, loc));
        }
        function.for_each_use_mut(block, |value| {
            if let Ok(position) = foreign.binary_search(value) {
                *value = loads[position];
            }
        });
        loads
    }

    /// Starts `block` with `insts`, and ends it by storing the values that other blocks load.
    fn store_own_values(
        &self,
        function: &mut Function,
        block: BlockId,
        mut insts: Vec<Value>,
        slots: &IdVec<Value, Option<Value>>,
    ) {
        let mut stores = Vec::new();
        for &value in function
            .params_of(block)
            .iter()
            .chain(function.body_of(block))
        {
            let original = self.originals.get(value).copied().flatten();
            if let Some(address) = slots[original.unwrap_or(value)] {
                stores.push((address, value));
            }
        }
        if insts.is_empty() && stores.is_empty() {
            return;
        }
        insts.extend(function.body_of(block));
        for (address, value) in stores {
            let loc = function.insts[value].loc;
            insts.push(edit::add_store(function, address, value, loc));
        }
        insts.push(function.terminator(block));
        function.blocks[block].insts = function.schedule.push_all(insts);
    }
}
