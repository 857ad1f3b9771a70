//! Scalar promotion in loops: memory that a loop both reads and writes, and only by name, is kept in a register.
//!
//! ```c
//! for (…) *sum += a[i];    // becomes    t = *sum;  for (…) t += a[i];  *sum = t;
//! ```
//!
//! The copy starts as a stack slot, the *mirror*, which is written before the loop and beside each store; SSA construction
//! then does the rest. Nothing else in the loop may change that memory.
//!
//! The stores move to the loop's exits only if nothing else in it may read the memory, and one of them is sure to run: no path
//! may gain a store that another thread could see. Otherwise they stay, and only the loads go.

use quad_base::IdVec;
use quad_ir::analysis::LoopId;
use quad_ir::edit::{self, Rewritten};
use quad_ir::{Access, BlockId, EdgeId, Function, Inst, Op, Type, Value};

use crate::Context;
use crate::support::alias::Region;
use crate::support::loop_facts::LoopFacts;

const MOST_PER_LOOP: usize = 6;
/// Each exit gets its own copy of a store.
const MOST_EXITS: usize = 2;

/// A region, and the slot that mirrors it until promotion.
struct Carried {
    region: Region,
    ty: Type,
    mirror: Value,
    /// The first load, as it was.
    load: Inst,
    /// Each with the value that it stores.
    stores: Vec<(Value, Value)>,
    /// What may read the region, and does not yet read the mirror. Missing if that is not known.
    readers: Option<Vec<Value>>,
}

#[derive(Default)]
struct Changes {
    /// New instructions, each with the old one that it goes before.
    additions: Vec<(Value, Value)>,
    removals: Vec<Value>,
    /// New blocks, likewise.
    blocks: Vec<(BlockId, BlockId)>,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some(facts) = LoopFacts::of(function, context) else {
        return false;
    };
    let mut carried: IdVec<LoopId, Vec<Carried>> =
        facts.loops().all().ids().map(|_| Vec::new()).collect();
    let mut changes = Changes::default();
    // The loads change last, so that every question is asked of the function as it was.
    let mut loads = Vec::new();
    for &block in facts.flow().reverse_post_order() {
        let Some(id) = facts.loops().innermost(block) else {
            continue;
        };
        for position in function.blocks[block].insts.iter() {
            let load = function.schedule[position];
            if let Some(mirror) = mirror_for(
                function,
                &facts,
                load,
                (block, id),
                &mut carried[id],
                &mut changes,
            ) {
                loads.push((load, mirror));
            }
        }
    }
    if loads.is_empty() {
        return false;
    }
    let exits = find_exits(function, &facts);
    for (id, all) in carried.iter() {
        for one in all {
            if can_store_later(&facts, one, id, &exits[id])
                && !facts.reuses_room(function, one.region, id)
            {
                store_later(function, one, &exits[id], &mut changes);
            }
        }
    }
    for (load, address) in loads {
        function.insts[load].op = Op::Load {
            address,
            offset: 0,
            access: Access::PLAIN,
        };
    }
    changes.apply(function);
    quad_ir::promote_with(function, &context.cache);
    true
}

/// The mirror that an instruction can load from, which is made if it is new.
fn mirror_for(
    function: &mut Function,
    facts: &LoopFacts,
    load: Value,
    (block, id): (BlockId, LoopId),
    carried: &mut Vec<Carried>,
    changes: &mut Changes,
) -> Option<Value> {
    let inst = function.insts[load];
    if !matches!(inst.op, Op::Load { access, .. } if access.is_ordinary())
        || !facts.has_invariant_operands(function, load, id)
    {
        return None;
    }
    let region = Region::read_by(function, load)?;
    let known = carried
        .iter()
        .position(|it| (it.region, it.ty) == (region, inst.ty));
    if known.is_none() {
        let preheader = facts.summaries[id]
            .preheader
            .filter(|_| carried.len() < MOST_PER_LOOP)?;
        let stores = stores_to_carry(function, facts, load, block, id)?;
        let entry = function.terminator(preheader);
        let mirror = edit::add_temporary(function, inst.ty.size(), inst.ty.size(), inst.loc);
        let first = function.insts.push(inst);
        changes.additions.push((first, entry));
        for &(anchor, value) in [(entry, first)].iter().chain(&stores) {
            changes
                .additions
                .push((edit::add_store(function, mirror, value, inst.loc), anchor));
        }
        let readers = facts.readers(function, region, id);
        carried.push(Carried {
            region,
            ty: inst.ty,
            mirror,
            load: inst,
            stores,
            readers,
        });
    }
    let index = known.unwrap_or(carried.len() - 1);
    if let Some(readers) = &mut carried[index].readers {
        readers.retain(|&reader| reader != load);
    }
    Some(carried[index].mirror)
}

/// The edges that leave each loop from its own blocks. One that cannot take a block of its own is missing.
fn find_exits(function: &Function, facts: &LoopFacts) -> IdVec<LoopId, Vec<Option<EdgeId>>> {
    let loops = facts.loops();
    let mut exits = IdVec::filled(Vec::new(), loops.all().len());
    for &block in facts.flow().reverse_post_order() {
        let Some(id) = loops.innermost(block) else {
            continue;
        };
        // Only an innermost loop loses its stores.
        if let Some(outer) = loops.all()[id].parent {
            exits[outer] = vec![None];
        }
        for edge in function.blocks[block].edges.iter() {
            if !loops.contains(id, function.edges[edge].target) {
                let is_plain = matches!(
                    function.terminator_op(block),
                    Op::Branch { .. } | Op::Switch { .. }
                );
                exits[id].push(is_plain.then_some(edge));
            }
        }
    }
    exits
}

fn can_store_later(
    facts: &LoopFacts,
    carried: &Carried,
    id: LoopId,
    exits: &[Option<EdgeId>],
) -> bool {
    let is_certain = |&(store, _): &(Value, Value)| {
        facts.homes[store].is_some_and(|home| facts.is_certain(home, id))
    };
    (1..=MOST_EXITS).contains(&exits.len())
        && !exits.contains(&None)
        && carried.readers.as_ref().is_some_and(Vec::is_empty)
        && carried.stores.iter().any(is_certain)
}

fn store_later(
    function: &mut Function,
    carried: &Carried,
    exits: &[Option<EdgeId>],
    changes: &mut Changes,
) {
    let Op::Load {
        address,
        offset,
        access,
    } = carried.load.op
    else {
        unreachable!("it was a load");
    };
    let loc = function.insts[carried.stores[0].0].loc;
    for &exit in exits.iter().flatten() {
        let onward = function.edges[exit];
        let block = edit::add_block(function, &[], loc);
        let from_mirror = Op::Load {
            address: carried.mirror,
            offset: 0,
            access: Access::PLAIN,
        };
        let value = function.add(from_mirror, carried.ty, loc);
        let store = function.add(
            Op::Store {
                address,
                offset,
                value,
                access,
            },
            Type::Void,
            loc,
        );
        edit::fill_block(function, block, &[value, store], Op::Jump, &[onward], loc);
        function.edges[exit] = quad_ir::Edge {
            target: block,
            args: quad_ir::ValueList::EMPTY,
        };
        let anchor = changes
            .blocks
            .iter()
            .find(|pair| pair.0 == onward.target)
            .map_or(onward.target, |pair| pair.1);
        changes.blocks.push((block, anchor));
    }
    changes
        .removals
        .extend(carried.stores.iter().map(|&(store, _)| store));
}

impl Changes {
    fn apply(mut self, function: &mut Function) {
        edit::insert_before(function, self.blocks);
        self.additions.sort_by_key(|&(_, anchor)| anchor);
        self.removals.sort_unstable();
        edit::rewrite(function, |builder, value| {
            for new in edit::anchored_at(&self.additions, value) {
                builder.keep(new);
            }
            match self.removals.binary_search(&value) {
                Ok(_) => Rewritten::Removed,
                Err(_) => Rewritten::Kept,
            }
        });
    }
}

/// All that may change what a load reads, each with the value that it stores, if each is a store of just that place.
fn stores_to_carry(
    function: &Function,
    facts: &LoopFacts,
    load: Value,
    block: BlockId,
    id: LoopId,
) -> Option<Vec<(Value, Value)>> {
    let region = Region::read_by(function, load)?;
    if !facts.is_worth_keeping(block, id)
        || !facts.is_certain(block, id) && !facts.is_readable(function, region)
    {
        return None;
    }
    let stored = |store| match function.op(store) {
        Op::Store { value, access, .. }
            if access.is_ordinary() && function.ty(value) == function.ty(load) =>
        {
            (Region::written_by(function, store) == Some(region)).then_some((store, value))
        }
        _ => None,
    };
    facts.changers(function, region, id)?.map(stored).collect()
}
