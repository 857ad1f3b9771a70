//! Predictive commoning: a load of what the last turn of the loop has stored takes that value from a register.
//!
//! ```c
//! for (i = 1; i < n; i++) a[i] += a[i - 1];    // becomes    t = a[0];  for (i = 1; i < n; i++) a[i] = t = a[i] + t;
//! ```
//!
//! Such a loop cannot be vectorised, and each turn waits for the one before. Going through memory would add several cycles to
//! that wait. The load is partially redundant: on every way into the loop but the first, its value is at hand. So the first
//! gets a load of its own, and the value becomes a parameter. No other store may reach that memory.

use quad_ir::analysis::Dominators;
use quad_ir::edit::{self, Replacements};
use quad_ir::{Emitter, Function, Op, Type, Value};

use crate::Context;
use crate::support::alias::{Aliases, Object, Region};
use crate::support::loops::counted::CountedLoop;
use crate::support::loops::forecast::Forecast;
use crate::support::loops::linear::Linear;
use crate::support::loops::{InnerLoop, inner_loops};
use crate::support::preheaders::add_preheaders;
use crate::support::query;

const LARGEST_LOOP: usize = 100;
/// Each takes a register all the way round.
const MOST_PER_LOOP: usize = 2;

struct Touch {
    inst: Value,
    /// What is loaded or stored.
    value: Value,
    address: Linear,
    always_runs: bool,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some(analyses) = add_preheaders(function, context) else {
        return false;
    };
    let mut loops = inner_loops(&analyses);
    loops.retain(|inner| is_suitable(function, inner));
    if loops.is_empty() {
        return false;
    }
    let homes = query::homes(function);
    let aliases = Aliases::of(function, context.unit);
    let mut replacements = Replacements::default();
    let mut has_changed = false;
    for inner in &loops {
        let Ok(counted) = CountedLoop::of(function, &analyses, &homes, inner) else {
            continue;
        };
        let Some((loads, stores)) = touches(function, &counted, analyses.dominators()) else {
            continue;
        };
        let pairs = loads
            .iter()
            .filter_map(|load| Some((load, source(function, &aliases, load, &stores)?)));
        for (load, stored) in Vec::from_iter(pairs.take(MOST_PER_LOOP)) {
            let preheader = analyses.flow().predecessors(inner.header())[0].block;
            replacements.insert(
                load.inst,
                carry_round(function, &counted, preheader, load, stored),
            );
            has_changed = true;
        }
    }
    replacements.apply(function);
    has_changed
}

fn is_suitable(function: &Function, inner: &InnerLoop) -> bool {
    inner.size(function) <= LARGEST_LOOP && inner.is_plain(function) && inner.has_effect(function)
}

/// The loads that move regularly, and all the stores, unless one of those does not.
fn touches(
    function: &Function,
    counted: &CountedLoop,
    dominators: &Dominators,
) -> Option<(Vec<Touch>, Vec<Touch>)> {
    let mut loads = Vec::new();
    let mut stores = Vec::new();
    for &block in &counted.inner.blocks {
        let always_runs = dominators.dominates(block, counted.latch());
        let touch = |inst, value, address, offset: i32| {
            let mut address = counted.linear(function, address)?;
            address.constant = address.constant.wrapping_add(offset.into());
            // Nothing tests here that a counter does not wrap around, or that a steady load stays so.
            let is_sure = address.doubts.is_empty()
                && address
                    .terms
                    .iter()
                    .all(|(term, _)| !counted.contains(term.value));
            is_sure.then_some(Touch {
                inst,
                value,
                address,
                always_runs,
            })
        };
        for &inst in function.body_of(block) {
            match function.op(inst) {
                Op::Load {
                    address, offset, ..
                } => loads.extend(touch(inst, inst, address, offset)),
                Op::Store {
                    address,
                    offset,
                    value,
                    ..
                } => stores.push(touch(inst, value, address, offset)?),
                _ => {}
            }
        }
    }
    Some((loads, stores))
}

/// The value that the last turn has stored where `load` reads.
fn source(function: &Function, aliases: &Aliases, load: &Touch, stores: &[Touch]) -> Option<Value> {
    let ty = function.ty(load.value);
    let stride = load.address.stride;
    if !load.always_runs || stride.abs() < ty.size().into() {
        return None;
    }
    let object = |touch: &Touch| match touch.address.base(function) {
        Some(base) => Region::at(function, base, 0, 0).object,
        None => Object::Unknown,
    };
    let mut found = None;
    for store in stores {
        if !store.address.is_parallel_to(function, &load.address) {
            if aliases.may_be_same(function, object(store), object(load)) {
                return None;
            }
            continue;
        }
        let distance = store.address.constant.wrapping_sub(load.address.constant);
        let reach = 1 - i64::from(function.ty(store.value).size())..i64::from(ty.size());
        if distance == stride
            && store.always_runs
            && function.ty(store.value) == ty
            && found.is_none()
        {
            found = Some(store.value);
        } else if reach.contains(&distance) || reach.contains(&distance.wrapping_sub(stride)) {
            return None;
        }
    }
    found
}

/// Gives a new parameter of the loop, which starts as what `load` first reads, and then is what was `stored`.
fn carry_round(
    function: &mut Function,
    counted: &CountedLoop,
    preheader: quad_ir::BlockId,
    load: &Touch,
    stored: Value,
) -> Value {
    let quad_ir::Inst { ty, loc, .. } = function.insts[load.inst];
    let mut out = Emitter::new(function, loc);
    let address = Forecast::new(&mut out, counted).sum(&mut out, &load.address, Type::Ptr);
    let first = out.load(ty, address, 0);
    let insts = out.take_needed(&[first]);
    edit::append(function, preheader, &insts);
    let header = counted.inner.header();
    let param = function.add(Op::Param, ty, loc);
    function.blocks[header].params =
        edit::extended(function, function.blocks[header].params, [param]);
    for (edge, arg) in [(counted.entry, first), (counted.back, stored)] {
        function.edges[edge].args = edit::extended(function, function.edges[edge].args, [arg]);
    }
    param
}
