//! Scalar promotion in loops: memory that a loop both reads and writes, and only by name, is also kept in a register.
//!
//! ```c
//! for (…) *sum += a[i];    // becomes    t = *sum;  for (…) { t += a[i];  *sum = t; }
//! ```
//!
//! The loads go and the stores stay, so memory is always up to date, and no path gains a store that another thread could
//! see. The copy starts as a stack slot, the *mirror*, which is written before the loop and beside each store; SSA
//! construction then does the rest. Nothing else in the loop may change that memory.

use quad_base::IdVec;
use quad_ir::analysis::LoopId;
use quad_ir::edit::{self, Rewritten};
use quad_ir::{Access, BlockId, Function, Op, Type, Value};

use crate::Context;
use crate::support::alias::Region;
use crate::support::loop_facts::LoopFacts;

const MOST_PER_LOOP: usize = 6;

/// A region, and the slot that mirrors it until promotion.
#[derive(Clone, Copy)]
struct Carried {
    region: Region,
    ty: Type,
    mirror: Value,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some(facts) = LoopFacts::of(function, context) else {
        return false;
    };
    let mut carried: IdVec<LoopId, Vec<Carried>> =
        IdVec::filled(Vec::new(), facts.loops().all().len());
    // New instructions, each with the old one that it goes before.
    let mut additions: Vec<(Value, Value)> = Vec::new();
    for &block in facts.flow().reverse_post_order() {
        let Some(id) = facts.loops().innermost(block) else {
            continue;
        };
        let Some(preheader) = facts.summaries[id].preheader else {
            continue;
        };
        for position in function.blocks[block].insts.iter() {
            let load = function.schedule[position];
            let (Op::Load { access, .. }, Some(region)) =
                (function.op(load), Region::read_by(function, load))
            else {
                continue;
            };
            let ty = function.ty(load);
            if !access.is_ordinary() || !facts.has_invariant_operands(function, load, id) {
                continue;
            }
            let mut mirror = carried[id]
                .iter()
                .find(|it| (it.region, it.ty) == (region, ty))
                .map(|it| it.mirror);
            if mirror.is_none()
                && carried[id].len() < MOST_PER_LOOP
                && let Some(stores) = stores_to_carry(function, &facts, load, block, id)
            {
                let new = add_mirror(function, load, preheader, stores, &mut additions);
                carried[id].push(Carried {
                    region,
                    ty,
                    mirror: new,
                });
                mirror = Some(new);
            }
            if let Some(address) = mirror {
                function.insts[load].op = Op::Load {
                    address,
                    offset: 0,
                    access: Access::PLAIN,
                };
            }
        }
    }
    if additions.is_empty() {
        return false;
    }
    additions.sort_by_key(|&(_, anchor)| anchor);
    edit::rewrite(function, |builder, value| {
        for new in edit::anchored_at(&additions, value) {
            builder.keep(new);
        }
        Rewritten::Kept
    });
    quad_ir::promote_with(function, &context.cache);
    true
}

/// Makes a slot that gets what `load` reads before the loop, and then what each of `stores` writes. Gives its address.
fn add_mirror(
    function: &mut Function,
    load: Value,
    preheader: BlockId,
    stores: Vec<(Value, Value)>,
    additions: &mut Vec<(Value, Value)>,
) -> Value {
    let inst = function.insts[load];
    let entry = function.terminator(preheader);
    let mirror = edit::add_temporary(function, inst.ty.size(), inst.ty.size(), inst.loc);
    let first = function.insts.push(inst);
    additions.push((first, entry));
    for (anchor, value) in [(entry, first)].into_iter().chain(stores) {
        additions.push((edit::add_store(function, mirror, value, inst.loc), anchor));
    }
    mirror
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
