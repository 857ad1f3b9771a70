//! Lets a function that calls `setjmp` be optimised.
//!
//! Any later call may come back as a second return from `setjmp`, along an edge that the graph does not have. All is well if
//! nothing but memory is live across `setjmp`: a call may read and write exposed memory anyway, and so may `setjmp`. Two steps
//! see to that.
//!
//! 1. Before promotion, the variables that may be read after `setjmp` without being written first are exposed. They keep their
//!    latest values, which is more than C promises. All the others become SSA values.
//! 2. After all other passes, any value that has come to be live across `setjmp` gets a slot of its own, since the register
//!    allocator would reuse its place.
//!
//! ```text
//! %p = offset %a, %i, 4               %p = offset %a, %i, 4
//! call @setjmp(…)          becomes    store $p, %p volatile
//! store %p, 0                         call @setjmp(…)
//!                                     %q = load $p volatile
//!                                     store %q, 0
//! ```

use quad_base::IdVec;
use quad_ir::edit::{self, Values};
use quad_ir::{BlockId, Function, Module, Op, SlotId, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Context;
use crate::support::exposure::{VOLATILE, expose};
use crate::support::query;

/// A function with more such calls, or more blocks times variables, is left as at `-O0`.
const MOST_CALLS: usize = 64;
const MOST_STEPS: usize = 20_000_000;

/// Each call that may return twice, as its block and its index there.
fn find_calls(function: &Function, module: &Module) -> Vec<(BlockId, usize)> {
    let mut calls = Vec::new();
    for &block in &function.layout {
        for (index, &value) in function.insts_of(block).iter().enumerate() {
            if function
                .callee(value)
                .is_some_and(|global| module.globals[global].returns_twice)
            {
                calls.push((block, index));
            }
        }
    }
    calls
}

/// Whether control can arrive where no edge leads, other than after calls that these steps take care of.
pub fn has_other_unseen_edges(function: &Function, module: &Module) -> bool {
    if !function.calls_returns_twice {
        return function.has_unseen_edges();
    }
    let is_wild = |value| {
        matches!(
            function.op(value),
            Op::SaveContext(_) | Op::IndirectJump(_) | Op::AsmGoto { .. }
        )
    };
    !(1..=MOST_CALLS).contains(&find_calls(function, module).len())
        || function.blocks.len() * function.slots.len() > MOST_STEPS
        || !function.labels.is_empty()
        || function.all_insts().any(is_wild)
}

/// Visits the instructions that can run after a call, up to and including those for which `visit` says no.
fn walk_from(
    function: &Function,
    (start, index): (BlockId, usize),
    seen: &mut FxHashSet<BlockId>,
    mut visit: impl FnMut(Value) -> bool,
) {
    let mut pending = vec![(start, index + 1)];
    while let Some((block, first)) = pending.pop() {
        if function.insts_of(block)[first..]
            .iter()
            .all(|&value| visit(value))
        {
            let targets = function.edges_of(block).iter().map(|edge| edge.target);
            pending.extend(
                targets
                    .filter(|&target| seen.insert(target))
                    .map(|target| (target, 0)),
            );
        }
    }
}

pub fn expose_variables(function: &mut Function, context: &Context) -> bool {
    if !function.calls_returns_twice || context.is_frozen {
        return false;
    }
    function.rules.avoids_tail_calls = true;
    let calls = find_calls(function, context.unit.module);
    let is_promotable = quad_ir::promotable_slots(function);
    let is_live = |slot: SlotId| {
        let mut is_read = false;
        let mut seen = FxHashSet::default();
        for &call in &calls {
            walk_from(function, call, &mut seen, |value| {
                match function.op(value) {
                    Op::Store { address, .. } => function.op(address) != Op::SlotAddress(slot),
                    Op::Load { address, .. } => {
                        is_read |= function.op(address) == Op::SlotAddress(slot);
                        !is_read
                    }
                    _ => true,
                }
            });
        }
        is_read
    };
    // One that is not written after `setjmp` cannot go stale.
    let mut is_written = IdVec::filled(false, function.slots.len());
    let mut seen = FxHashSet::default();
    for &call in &calls {
        walk_from(function, call, &mut seen, |value| {
            if let Op::Store { address, .. } = function.op(value)
                && let Op::SlotAddress(slot) = function.op(address)
            {
                is_written[slot] = true;
            }
            true
        });
    }
    let exposed = Vec::from_iter(
        function
            .slots
            .ids()
            .filter(|&slot| !is_promotable[slot] || is_written[slot] && is_live(slot)),
    );
    expose(function, &exposed);
    true
}

pub fn save_values(function: &mut Function, context: &Context) -> bool {
    if !function.calls_returns_twice || context.is_frozen {
        return false;
    }
    let analyses = context.analyses(function);
    let homes = query::homes(function);
    // The instructions that may run after a call, each with the operands that may have been computed before it.
    let mut crossings: FxHashMap<Value, Values> = FxHashMap::default();
    for (block, index) in find_calls(function, context.unit.module) {
        let earlier = FxHashSet::from_iter(
            function
                .params_of(block)
                .iter()
                .chain(&function.insts_of(block)[..index]),
        );
        let precedes = |value: Value| match homes[value] {
            Some(home) if home == block => earlier.contains(&value),
            Some(home) => analyses.dominators().dominates(home, block),
            None => false,
        };
        walk_from(
            function,
            (block, index),
            &mut FxHashSet::default(),
            |user| {
                let mut note = |operand: Value| {
                    if precedes(operand)
                        && function.ty(operand) != Type::Void
                        && !matches!(function.op(user), Op::Output { .. })
                    {
                        crossings.entry(user).or_default().push(operand);
                    }
                };
                function.for_each_operand(user, &mut note);
                if let Some(home) = homes[user].filter(|_| function.op(user).is_terminator()) {
                    function.outgoing_args(home).for_each(note);
                }
                true
            },
        );
    }
    let mut saved = Vec::from_iter(crossings.values().flatten().copied());
    saved.sort_unstable();
    saved.dedup();
    let mut slots = FxHashMap::default();
    for value in saved {
        let size = function.ty(value).size();
        slots.insert(
            value,
            edit::add_temporary(function, size, size, function.loc),
        );
    }
    for block in function.layout.clone() {
        reroute(function, block, &slots, &crossings);
    }
    function.rules.saves_across_setjmp = true;
    true
}

/// Stores each value that has a slot where it is defined, and loads it where it has crossed a call.
fn reroute(
    function: &mut Function,
    block: BlockId,
    slots: &FxHashMap<Value, Value>,
    crossings: &FxHashMap<Value, Values>,
) {
    let mut insts = Vec::new();
    let save = |function: &mut Function, insts: &mut Vec<Value>, value: Value| {
        if let Some(&address) = slots.get(&value) {
            let store = Op::Store {
                address,
                offset: 0,
                value,
                access: VOLATILE,
            };
            insts.push(function.add(store, Type::Void, function.insts[value].loc));
        }
    };
    for param in function.params_of(block).to_vec() {
        save(function, &mut insts, param);
    }
    for user in function.insts_of(block).to_vec() {
        let mut loads = FxHashMap::default();
        for &value in crossings.get(&user).into_iter().flatten() {
            loads.entry(value).or_insert_with(|| {
                let load = Op::Load {
                    address: slots[&value],
                    offset: 0,
                    access: VOLATILE,
                };
                insts.push(function.add(load, function.ty(value), function.insts[user].loc));
                insts[insts.len() - 1]
            });
        }
        let reloaded = |value: &mut Value| *value = *loads.get(value).unwrap_or(value);
        function.for_each_operand_mut(user, reloaded);
        if function.op(user).is_terminator() {
            for edge in function.blocks[block].edges.iter() {
                function.operands[function.edges[edge].args]
                    .iter_mut()
                    .for_each(reloaded);
            }
        }
        insts.push(user);
        save(function, &mut insts, user);
    }
    function.blocks[block].insts = function.schedule.push_all(insts);
}
