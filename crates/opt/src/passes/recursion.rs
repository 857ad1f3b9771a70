//! Tail-recursion elimination: a function that ends by calling itself goes back to its start instead.
//!
//! ```text
//! start(%a, %b):                               entry(%x, %y):  jump start(%x, %y)
//!     ...                                      start(%a, %b):
//!     %r = call @gcd(%b, %m)     becomes           ...
//!     return %r                                    jump start(%b, %m)
//! ```
//!
//! The entry's parameters become those of a loop's header, so the call's arguments are simply the edge's. All the calls
//! then share one frame, which is right only if no address in it can be seen by the next.

use quad_ir::edit;
use quad_ir::{BlockId, Edge, Function, Op, Passing, Value};

use crate::Context;
use crate::support::alias::{self, Object};

pub fn run(function: &mut Function, context: &Context) -> bool {
    let mut calls = Vec::new();
    for &block in &function.layout {
        if let Some(call) = tail_call(function, block) {
            calls.push((block, call));
        }
    }
    if calls.is_empty()
        || context.unit.options.avoids_tail_calls
        || function.rules.avoids_tail_calls
        || !context.unit.is_final(function.global)
        || !can_reuse_frame(function)
    {
        return false;
    }
    let start = function.entry();
    let entry = edit::add_forwarder(function, start);
    function.layout.insert(0, entry);
    for (block, call) in calls {
        let Op::Call { operands, .. } = function.op(call) else {
            unreachable!("not a call")
        };
        let args = function
            .operands
            .push_all(function.operands[operands][1..].to_vec());
        let edge = function.edges.push(Edge {
            target: start,
            args,
        });
        edit::retain_insts(function, block, |_, value| value != call);
        edit::jump_along(function, block, edge);
    }
    edit::remove_unreachable(function);
    true
}

/// The call to the function itself whose result, if any, a block goes on to return.
fn tail_call(function: &Function, block: BlockId) -> Option<Value> {
    let &call = function.body_of(block).last()?;
    if function.callee(call) != Some(function.global) {
        return None;
    }
    let Op::Call { signature, .. } = function.op(call) else {
        return None;
    };
    let returns_call = function.returned_after(block)?.all(|result| result == call);
    (returns_call && function.signatures[signature].agrees_with(&function.signature))
        .then_some(call)
}

/// Whether nothing of one activation can matter to the next.
fn can_reuse_frame(function: &Function) -> bool {
    let signature = &function.signature;
    let mut can_reuse = signature
        .params
        .iter()
        .chain([&signature.result])
        .all(|passing| matches!(passing, Passing::Scalar(_)));
    alias::for_each_escape(function, |object| {
        can_reuse &= !matches!(object, Object::Slot(_))
    });
    let shows_frame = |value| {
        matches!(
            function.op(value),
            Op::Alloca { .. } | Op::VaStart(_) | Op::FrameAddress(_) | Op::ReturnAddress(_)
        )
    };
    can_reuse && !function.all_insts().any(shows_frame)
}
