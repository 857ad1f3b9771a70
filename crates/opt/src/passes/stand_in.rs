//! Passes a copy of a local struct in place of the struct itself, so that [`scalarize`](super::scalarize) can split it.
//!
//! ```c
//! if (rare) slow(item);    // becomes    if (rare) { copy = item; slow(copy); }
//! ```
//!
//! A call takes a large struct by its address, which keeps the struct in memory on every path. The copy costs a store for each
//! member at each call, so it is made only for a struct whose members are read more often than it is passed.

use quad_base::IdVec;
use quad_ir::edit;
use quad_ir::{Function, Op, Passing, SlotId, Type, Value};

use super::scalarize::LARGEST_COPY;
use crate::Context;
use crate::support::alias::{self, Object, Region};

#[derive(Clone, Copy, Default)]
struct Uses {
    escapes: usize,
    passings: usize,
    loads: usize,
}

pub fn run(function: &mut Function, _: &Context) -> bool {
    let passings: Vec<(Value, usize, SlotId)> = function
        .all_insts()
        .flat_map(|call| slots_passed(function, call))
        .collect();
    if passings.is_empty() {
        return false;
    }
    let uses = count_uses(function, &passings);
    let mut copies: IdVec<SlotId, Option<Value>> = IdVec::filled(None, function.slots.len());
    let mut before: IdVec<Value, Vec<Value>> = IdVec::filled(Vec::new(), function.insts.len());
    for (call, position, slot) in passings {
        let Uses {
            escapes,
            passings,
            loads,
        } = uses[slot];
        let Op::Call { operands, .. } = function.op(call) else {
            continue;
        };
        if escapes > passings || loads <= passings {
            continue;
        }
        let (size, align, loc) = (
            function.slots[slot].size,
            function.slots[slot].align,
            function.insts[call].loc,
        );
        let destination =
            *copies[slot].get_or_insert_with(|| edit::add_temporary(function, size, align, loc));
        let source = function.add(Op::SlotAddress(slot), Type::Ptr, loc);
        function.operands[operands][position] = destination;
        let copy = Op::Copy {
            destination,
            source,
            size,
            is_volatile: false,
        };
        before[call].push(function.add(copy, Type::Void, loc));
    }
    let has_copies = copies.as_slice().iter().any(Option::is_some);
    if has_copies {
        edit::rewrite(function, |builder, value| {
            for &copy in &before[value] {
                builder.keep(copy);
            }
            edit::Rewritten::Kept
        });
    }
    has_copies
}

/// The small slots that `call` passes whole and by value, each with its position among the operands.
fn slots_passed(function: &Function, call: Value) -> Vec<(Value, usize, SlotId)> {
    let Op::Call {
        signature,
        operands,
    } = function.op(call)
    else {
        return Vec::new();
    };
    let signature = &function.signatures[signature];
    let first = 1 + usize::from(signature.has_aggregate_result());
    let passed = |(position, passing): (usize, &Passing)| match (
        passing,
        function.op(function.operands[operands][position]),
    ) {
        (Passing::Aggregate(layout), Op::SlotAddress(slot))
            if layout.size == function.slots[slot].size
                && (1..=LARGEST_COPY).contains(&layout.size) =>
        {
            Some((call, position, slot))
        }
        _ => None,
    };
    (first..)
        .zip(&signature.params)
        .filter_map(passed)
        .collect()
}

fn count_uses(function: &Function, passings: &[(Value, usize, SlotId)]) -> IdVec<SlotId, Uses> {
    let mut uses = IdVec::filled(Uses::default(), function.slots.len());
    for &(_, _, slot) in passings {
        uses[slot].passings += 1;
    }
    alias::for_each_escape(function, |object| {
        if let Object::Slot(slot) = object {
            uses[slot].escapes += 1;
        }
    });
    for value in function.all_insts() {
        if let Op::Load { .. } = function.op(value)
            && let Some(region) = Region::read_by(function, value)
            && let Object::Slot(slot) = region.object
        {
            // An access at an unknown offset keeps the slot whole anyway.
            match region.base {
                None => uses[slot].loads += 1,
                Some(_) => uses[slot].escapes += 1,
            }
        }
    }
    uses
}
