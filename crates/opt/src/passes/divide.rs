//! Division by a constant becomes multiplication by its reciprocal, which is several times as fast.
//!
//! `x / d` is `x * (2ⁿ / d) / 2ⁿ`. The multiplier `2ⁿ / d` is rounded up to an integer, and `n` is the least for which that
//! error never changes a quotient. Dividing by `2ⁿ` is a shift.
//!
//! ```c
//! (uint32_t)x / 10    // becomes    (uint64_t)x * 0xcccccccd >> 35
//! ```
//!
//! A remainder is `x - x / d * d`. Granlund and Montgomery, "Division by Invariant Integers using Multiplication" (1994).

use quad_ir::BinaryOp::{self, *};
use quad_ir::edit::{self, Rewritten};
use quad_ir::{Builder, Comparison, Conversion, Function, Op, Type, UnaryOp, Value};
use rustc_hash::FxHashSet;

use crate::support::constant::mask;
use crate::support::signs::Signs;
use crate::{Context, Goal};

pub fn run(function: &mut Function, context: &Context) -> bool {
    if context.unit.options.goal == Goal::Size
        || !function
            .all_insts()
            .any(|value| division(function, value).is_some())
    {
        return false;
    }
    let signs = Signs::of(function);
    let naturals: FxHashSet<Value> = function
        .all_insts()
        .filter(|&value| {
            matches!(division(function, value), Some((SDiv | SRem, dividend, 2..)) if signs.is_natural(function, dividend))
        })
        .collect();
    edit::rewrite(function, |builder, value| {
        let Some((op, dividend, divisor)) = division(&builder.function, value) else {
            return Rewritten::Kept;
        };
        let is_natural = naturals.contains(&value);
        if is_natural && op == SRem && divisor.count_ones() == 1 {
            return Rewritten::Replaced(builder.binary_with(And, dividend, divisor - 1));
        }
        let quotient = match op {
            _ if is_natural => natural(builder, dividend, divisor as u64),
            SDiv | SRem => signed(builder, dividend, divisor),
            _ => unsigned(
                builder,
                dividend,
                divisor as u64 & mask(builder.ty(dividend)),
            ),
        };
        if matches!(op, SDiv | UDiv) {
            return Rewritten::Replaced(quotient);
        }
        let product = builder.binary_with(Mul, quotient, divisor);
        Rewritten::Replaced(builder.binary(Sub, dividend, product))
    });
    true
}

fn division(function: &Function, value: Value) -> Option<(BinaryOp, Value, i64)> {
    let Op::Binary {
        op, left, right, ..
    } = function.op(value)
    else {
        return None;
    };
    let divisor = function.integer(right)?;
    if !op.is_division() || (-1..=1).contains(&divisor) {
        return None;
    }
    Some((op, left, divisor))
}

/// The least shift, and its multiplier, with which `x * multiplier >> (width + shift)` is `x / divisor` for every `x`
/// of `precision` bits. The multiplier may need one bit more than `width`.
fn reciprocal(divisor: u64, width: u32, precision: u32) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let mut shift = 0;
    // One more than the divisor's logarithm is always enough.
    loop {
        let below_power = u128::MAX >> (128 - width - shift);
        let multiplier = below_power / divisor + 1;
        let error = divisor - 1 - below_power % divisor;
        if error <= 1 << (width + shift - precision) {
            return (multiplier, shift);
        }
        shift += 1;
    }
}

/// `x * multiplier >> (width + shift)`. The multiplier has as many bits as `x`, and no sign.
fn multiply_down(
    builder: &mut Builder,
    x: Value,
    multiplier: u64,
    shift: u32,
    is_signed: bool,
) -> Value {
    let (extension, down) = if is_signed {
        (Conversion::SignExtend, AShr)
    } else {
        (Conversion::ZeroExtend, LShr)
    };
    if builder.ty(x) == Type::I32 {
        let wide = builder.convert(extension, x, Type::I64);
        let product = builder.binary_with(Mul, wide, multiplier as i64);
        let high = builder.binary_with(down, product, (32 + shift).into());
        return builder.convert(Conversion::Truncate, high, Type::I32);
    }
    let mut high = builder.binary_with(
        if is_signed { SMulHigh } else { UMulHigh },
        x,
        multiplier as i64,
    );
    if is_signed && (multiplier as i64) < 0 {
        high = builder.binary(Add, high, x);
    }
    builder.binary_with(down, high, shift.into())
}

fn unsigned(builder: &mut Builder, x: Value, divisor: u64) -> Value {
    let ty = builder.ty(x);
    let width = ty.bits();
    if divisor.is_power_of_two() {
        return builder.binary_with(LShr, x, divisor.ilog2().into());
    } else if divisor >> (width - 1) != 0 {
        let is_one = builder.compare_with(Comparison::UGreaterEqual, x, divisor as i64);
        return builder.resize(is_one, ty, Conversion::ZeroExtend);
    }
    let (multiplier, shift) = reciprocal(divisor, width, width);
    if multiplier >> width == 0 {
        return multiply_down(builder, x, multiplier as u64, shift, false);
    }
    // The multiplier's top bit adds `x` itself. Halving the difference first keeps the sum from overflowing.
    let low = multiply_down(builder, x, multiplier as u64 & mask(ty), 0, false);
    let rest = builder.binary(Sub, x, low);
    let half = builder.binary_with(LShr, rest, 1);
    let sum = builder.binary(Add, half, low);
    builder.binary_with(LShr, sum, (shift - 1).into())
}

/// `x` has a sign, but is not negative. Its multiplier always fits, and its quotient needs no correction.
fn natural(builder: &mut Builder, x: Value, divisor: u64) -> Value {
    if divisor.is_power_of_two() {
        return builder.binary_with(LShr, x, divisor.ilog2().into());
    }
    let width = builder.ty(x).bits();
    let (multiplier, shift) = reciprocal(divisor, width, width - 1);
    multiply_down(builder, x, multiplier as u64, shift, false)
}

fn signed(builder: &mut Builder, x: Value, divisor: i64) -> Value {
    let width = builder.ty(x).bits();
    let magnitude = divisor.unsigned_abs();
    let sign = builder.binary_with(AShr, x, (width - 1).into());
    // Shifting rounds down, so a negative dividend needs a push towards zero.
    let quotient = if magnitude.is_power_of_two() {
        let bias = builder.binary_with(
            LShr,
            if magnitude == 2 { x } else { sign },
            (width - magnitude.ilog2()).into(),
        );
        let biased = builder.binary(Add, x, bias);
        builder.binary_with(AShr, biased, magnitude.ilog2().into())
    } else {
        let (multiplier, shift) = reciprocal(magnitude, width, width - 1);
        let floor = multiply_down(builder, x, multiplier as u64, shift, true);
        builder.binary(Sub, floor, sign)
    };
    if divisor < 0 {
        builder.unary(UnaryOp::Neg, quotient)
    } else {
        quotient
    }
}
