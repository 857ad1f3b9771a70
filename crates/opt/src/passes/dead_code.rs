//! Dead-code elimination: removes the instructions and block parameters on which no effect depends.
//!
//! Removing what has no uses would miss a cycle, such as a counter that only feeds itself. So this is mark and sweep: all is
//! dead until it is shown to be live. Effects and terminators are live; so are the operands of what is live, and the
//! arguments for a live parameter.
//!
//! ```text
//! loop(%i, %n):                          loop(%i):
//!     %j = add %i, 1                         %j = add %i, 1
//!     %m = add %n, 2         becomes         branch %j, loop(%j), done
//!     branch %j, loop(%j, %m), done
//! ```
//!
//! No branch goes, and so no loop does.

use quad_base::IdVec;
use quad_ir::analysis::ControlFlow;
use quad_ir::edit;

use quad_ir::{BlockId, Function, Op, Value};

use crate::Context;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let analyses = context.analyses(function);
    let is_live = mark(function, context, analyses.flow());
    function.change_states(|function, held| {
        function.restated(held, |value| {
            is_live[value] || function.params_of(function.entry()).contains(&value)
        })
    });
    let mut has_changed = false;
    for &block in &function.layout[1..] {
        has_changed |= function
            .params_of(block)
            .iter()
            .any(|&param| !is_live[param]);
    }
    if has_changed {
        edit::retain_params(function, |param| is_live[param]);
    }
    for &block in analyses.flow().reverse_post_order() {
        has_changed |= edit::retain_insts(function, block, |_, value| is_live[value]);
    }
    has_changed
}

/// Which values are live.
fn mark(function: &Function, context: &Context, flow: &ControlFlow) -> IdVec<Value, bool> {
    let mut is_live = IdVec::filled(false, function.insts.len());
    // For each parameter, its block and its index there.
    let mut params: IdVec<Value, Option<(BlockId, u32)>> =
        IdVec::filled(None, function.insts.len());
    let mut pending = Vec::with_capacity(function.insts.len() / 2);
    for &block in &function.layout {
        for (index, &param) in (0..).zip(function.params_of(block)) {
            params[param] = Some((block, index));
        }
        for &value in function.insts_of(block) {
            if has_effect(function, context, value) {
                is_live[value] = true;
                pending.push(value);
            }
        }
    }
    while let Some(value) = pending.pop() {
        let mut need = |operand: Value| {
            if !is_live[operand] {
                is_live[operand] = true;
                pending.push(operand);
            }
        };
        match params[value] {
            None => function.for_each_operand(value, need),
            Some((block, index)) => {
                for predecessor in flow.predecessors(block) {
                    need(function.args_of(predecessor.edge)[index as usize]);
                }
            }
        }
    }
    is_live
}

#[inline]
fn has_effect(function: &Function, context: &Context, value: Value) -> bool {
    match function.op(value) {
        Op::Load { access, .. } => !access.is_ordinary(),
        Op::Call { .. } => context.unit.is_call_needed(function, value),
        Op::Output { .. } | Op::StackSave | Op::SlotStart(_) | Op::SlotEnd(_) => false,
        op => !op.is_pure() || function.is_pinned(value),
    }
}
