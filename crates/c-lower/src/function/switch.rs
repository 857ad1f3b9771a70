//! The jump at the head of a `switch`.
//!
//! A `case` is an ordinary label, wherever in the body it stands. So the statement is one multiway branch and then its
//! body, and falling through needs no code. The back end chooses between a jump table and comparisons.
//!
//! ```text
//! switch (n) {                        switch n, default end, 1 => one, 2..5 => two
//! case 1: f();                   one: call f
//! case 2 ... 5: g(); }           two: call g
//!                                end:
//! ```

use quad_c_frontend::ast::Switch;
use quad_ir::{BinaryOp, BlockId, Builder, Case, Comparison, Likelihood, Type, Value, eval};

use super::labels::Labels;
use crate::emit::conversion::widen;
use crate::emit::{Emitter, Operand};

/// Goes to the case that has `value`, or to the default, or to `end`.
pub fn dispatch(
    out: &mut Emitter,
    labels: &mut Labels,
    value: Operand,
    switch: &Switch,
    end: BlockId,
) {
    let value = widen(out, value.value, value.ty);
    let builder = &mut out.builder;
    let default = match switch.default {
        Some(label) => labels.block(builder, label),
        None => end,
    };
    if builder.ty(value) == Type::I128 {
        compare_each(builder, labels, value, switch, default);
    } else {
        multiway_branch(builder, labels, value, switch, default);
    }
}

fn multiway_branch(
    builder: &mut Builder,
    labels: &mut Labels,
    value: Value,
    switch: &Switch,
    default: BlockId,
) {
    let ty = builder.ty(value);
    let mut cases = Vec::with_capacity(switch.cases.len());
    let mut targets = vec![default];
    for case in &switch.cases {
        let edge = targets.len() as u32;
        targets.push(labels.block(builder, case.label));
        let range = |low, high| Case { low, high, edge };
        let low = eval::sign_extend(ty, case.low as u128) as i64;
        let high = eval::sign_extend(ty, case.high as u128) as i64;
        if low <= high {
            cases.push(range(low, high));
        } else {
            // The IR's cases are signed, so an unsigned range may wrap around.
            let largest = i64::MAX >> (64 - ty.bits());
            cases.push(range(low, largest));
            cases.push(range(!largest, high));
        }
    }
    builder.switch(value, cases, &targets);
}

/// The IR's cases have only 64 bits. Each test here is `(unsigned)(value - low) <= high - low`.
fn compare_each(
    builder: &mut Builder,
    labels: &mut Labels,
    value: Value,
    switch: &Switch,
    default: BlockId,
) {
    for case in &switch.cases {
        let low = builder.constant(Type::I128, case.low as u128);
        let span = builder.constant(Type::I128, case.high.wrapping_sub(case.low) as u128);
        let distance = builder.binary(BinaryOp::Sub, value, low);
        let is_inside = builder.compare(Comparison::ULessEqual, distance, span);
        let target = labels.block(builder, case.label);
        let next = builder.block();
        builder.branch(is_inside, Likelihood::Unknown, target, next);
        builder.start(next);
    }
    builder.jump(default);
}
