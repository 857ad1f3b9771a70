//! Loop-invariant code motion: what gives the same value on every turn of a loop is done once, before it.
//!
//! ```c
//! for (i = 0; i < n; i++) a[i] = x * y;    // becomes    t = x * y;  for (i = 0; i < n; i++) a[i] = t;
//! ```
//!
//! An instruction is invariant if its operands come from outside the loop. Blocks are taken in reverse post-order, so an
//! operand has moved before its users are judged, and one walk is enough. A load must also find its memory unchanged.
//! Whatever could fault moves only if it was sure to run anyway.

use quad_base::IdVec;
use quad_ir::analysis::LoopId;
use quad_ir::edit;
use quad_ir::{BlockId, Effects, Function, Op, Type, Value};

use crate::Context;
use crate::support::alias::{Object, Region};
use crate::support::loop_facts::LoopFacts;
use crate::support::query;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some(mut facts) = LoopFacts::of(function, context) else {
        return false;
    };
    let mut hoisted: IdVec<BlockId, Vec<Value>> = IdVec::filled(Vec::new(), function.blocks.len());
    for block in facts.flow().reverse_post_order().to_vec() {
        if facts.loops().innermost(block).is_some() {
            edit::retain_insts(function, block, |function, value| {
                let home = destination(function, &facts, value, block);
                facts.homes[value] = Some(home);
                if home != block {
                    hoisted[home].push(value);
                }
                home == block
            });
        }
    }
    for (block, values) in hoisted.iter().filter(|(_, values)| !values.is_empty()) {
        edit::append(function, block, values);
    }
    true
}

/// The outermost preheader that an instruction can go to, or else its own block.
fn destination(
    function: &Function,
    facts: &LoopFacts,
    value: Value,
    mut block: BlockId,
) -> BlockId {
    while let Some(id) = facts.loops().innermost(block)
        && let Some(preheader) = facts.summaries[id].preheader
        && facts.has_invariant_operands(function, value, id)
        && can_leave(function, facts, value, block, id)
    {
        block = preheader;
    }
    block
}

fn can_leave(
    function: &Function,
    facts: &LoopFacts,
    value: Value,
    block: BlockId,
    id: LoopId,
) -> bool {
    let is_unchanged = |region| {
        facts
            .changers(function, region, id)
            .is_some_and(|mut changers| changers.next().is_none())
    };
    let is_certain = facts.is_certain(block, id);
    match function.op(value) {
        Op::Call { .. } if function.ty(value) != Type::Void => {
            match facts.unit.effects_of_call(function, value) {
                // Even one without arguments can fail: musl's loader must not ask for `errno` before it has a thread.
                Effects::None => is_certain,
                Effects::ReadsMemory => {
                    let all_memory = Region {
                        object: Object::Unknown,
                        base: Some(value),
                        offset: 0,
                        size: 0,
                    };
                    is_certain && is_unchanged(all_memory)
                }
                Effects::Any => false,
            }
        }
        _ if !facts.is_worth_keeping(block, id) => false,
        Op::Load { access, .. } if let Some(region) = Region::read_by(function, value) => {
            access.is_ordinary()
                && (is_certain || facts.is_readable(function, region))
                && is_unchanged(region)
        }
        // A comparison costs no more than testing its saved answer would, and a constant offset is often free.
        Op::Compare { .. } => false,
        Op::Offset { index, .. }
            if function.integer(index).is_some() && facts.summaries[id].has_calls =>
        {
            false
        }
        _ if function.may_raise(value) => {
            !function.is_pinned(value) && facts.may_raise_early(block, id)
        }
        op => op.is_pure() && is_certain || query::is_speculable(function, value),
    }
}
