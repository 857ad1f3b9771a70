//! Removes the instructions and block parameters on which no effect depends.

use quad_base::IdVec;
use quad_ir::analysis::ControlFlow;
use quad_ir::{BlockId, Effects, Function, Op, Value};

use crate::Context;
use crate::support::edit;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let mut is_live = IdVec::filled(false, function.insts.len());
    let mut places: IdVec<Value, Option<(BlockId, u32)>> =
        IdVec::filled(None, function.insts.len());
    let mut pending = Vec::with_capacity(function.insts.len() / 2);
    for &block in &function.layout {
        (0..)
            .zip(function.params_of(block))
            .for_each(|(index, &param)| places[param] = Some((block, index)));
        pending.extend(
            function
                .insts_of(block)
                .iter()
                .filter(|&&value| has_effect(function, context, value)),
        );
    }
    pending.iter().for_each(|&value| is_live[value] = true);

    let flow = ControlFlow::of(function);
    while let Some(value) = pending.pop() {
        let mut mark = |operand| {
            if !std::mem::replace(&mut is_live[operand], true) {
                pending.push(operand);
            }
        };
        match places[value] {
            None => function.for_each_operand(value, mark),
            Some((block, index)) => {
                for predecessor in flow.predecessors(block) {
                    mark(function.args_of(predecessor.edge)[index as usize]);
                }
            }
        }
    }

    let mut has_changed = function.layout[1..]
        .iter()
        .flat_map(|&block| function.params_of(block))
        .any(|&param| !is_live[param]);
    if has_changed {
        edit::retain_params(function, |param| is_live[param]);
    }
    for &block in flow.reverse_post_order() {
        has_changed |= edit::retain_insts(function, block, |_, value| is_live[value]);
    }
    has_changed
}

#[inline]
fn has_effect(function: &Function, context: &Context, value: Value) -> bool {
    match function.op(value) {
        Op::Load { access, .. } => !access.is_ordinary(),
        Op::Call { .. } => context.unit.effects_of_call(function, value) == Effects::Any,
        Op::Output { .. } | Op::StackSave | Op::SlotStart(_) | Op::SlotEnd(_) => false,
        op => !op.is_pure() || function.is_pinned(value),
    }
}
