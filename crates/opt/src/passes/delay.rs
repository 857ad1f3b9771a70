//! Delays each `x + constant` until it is needed, or to the end of its block.
//!
//! In `*p++` and its like, the old value is then dead before the new one is made, and both can have one register.

use quad_base::IdVec;
use quad_ir::{BinaryOp, Function, Op, Value};

use crate::Context;
use crate::support::edit::Values;

pub fn run(function: &mut Function, _: &Context) -> bool {
    let mut is_waiting = IdVec::filled(false, function.insts.len());
    let (mut order, mut waiting, mut has_changed) = (Vec::new(), Vec::new(), false);
    let mut last_uses: IdVec<Value, usize> = IdVec::filled(0, function.insts.len());
    let mut count = 0;
    for block in function.layout.clone() {
        let insts = function.insts_of(block);
        for (position, &value) in (count..).zip(insts) {
            function.for_each_operand(value, |operand| last_uses[operand] = position);
        }
        // A comparison stays next to its branch.
        let tail = match (function.body_of(block), function.terminator_op(block)) {
            ([.., last], Op::Branch { condition, .. }) if *last == condition => 2,
            _ => 1,
        };
        for (position, &value) in (count..).zip(insts) {
            let mut needed = Values::new();
            function.for_each_operand(value, |operand| needed.push(operand));
            if position == count + insts.len() - tail {
                needed.extend(waiting.drain(..));
            }
            order.extend(
                needed
                    .into_iter()
                    .filter(|&operand| std::mem::take(&mut is_waiting[operand])),
            );
            if position < count + insts.len() - tail
                && stepped(function, value).is_some_and(|old| last_uses[old] > position)
            {
                is_waiting[value] = true;
                waiting.push(value);
            } else {
                order.push(value);
            }
        }
        count += insts.len();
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
