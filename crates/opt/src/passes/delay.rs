//! Delays each `x + constant` until it is needed, or to the end of its block.
//!
//! In `*p++` and its like, the old value is used after the new one is made, so the two need a register each, and a move.
//! With the addition last, the old value is dead by then, and both can have one register.
//!
//! ```text
//! %q = offset %p, 1                  %c = load %p
//! %c = load %p           becomes     %q = offset %p, 1
//! ```
//!
//! This is a small piece of instruction scheduling for register pressure. Nothing leaves its block.

use quad_base::IdVec;
use quad_ir::edit::Values;
use quad_ir::{BinaryOp, Function, Op, Value};

use crate::Context;

pub fn run(function: &mut Function, _: &Context) -> bool {
    let mut is_waiting = IdVec::filled(false, function.insts.len());
    let mut waiting = Vec::new();
    let mut order = Vec::new();
    // Positions count on through all the blocks, so that this never needs clearing.
    let mut last_uses: IdVec<Value, usize> = IdVec::filled(0, function.insts.len());
    let mut start = 0;
    let mut has_changed = false;
    for block in function.layout.clone() {
        let insts = function.insts_of(block);
        for (position, &value) in (start..).zip(insts) {
            function.for_each_operand(value, |operand| last_uses[operand] = position);
        }
        // A comparison stays next to its branch.
        let tail_length = match (function.body_of(block), function.terminator_op(block)) {
            ([.., last], Op::Branch { condition, .. }) if *last == condition => 2,
            _ => 1,
        };
        let tail = start + insts.len() - tail_length;
        for (position, &value) in (start..).zip(insts) {
            let mut needed = Values::new();
            function.for_each_operand(value, |operand| needed.push(operand));
            if position == tail {
                needed.extend(waiting.drain(..));
            }
            for operand in needed {
                if is_waiting[operand] {
                    is_waiting[operand] = false;
                    order.push(operand);
                }
            }
            if position < tail
                && let Some(old) = stepped(function, value)
                && last_uses[old] > position
            {
                is_waiting[value] = true;
                waiting.push(value);
            } else {
                order.push(value);
            }
        }
        start += insts.len();
        has_changed |= order != insts;
        function.schedule[function.blocks[block].insts].copy_from_slice(&order);
        order.clear();
    }
    has_changed
}

/// What `value` adds a constant to.
fn stepped(function: &Function, value: Value) -> Option<Value> {
    match function.op(value) {
        Op::Binary {
            op: BinaryOp::Add,
            left,
            right,
            ..
        }
        | Op::Offset {
            base: left,
            index: right,
            ..
        } => function.integer(right).map(|_| left),
        _ => None,
    }
}
