//! `floor`, `ceil`, `trunc` and `rint`. As with gcc, optimised code needs no library for a `float` or a `double`.

use quad_c_frontend::builtin::Rounding;
use quad_c_frontend::types::Ty;
use quad_ir::{BinaryOp, Builder, Comparison, Conversion, Likelihood, Type, UnaryOp, Value, eval};

use crate::emit::conversion::{narrow_result, widen_for_arithmetic};
use crate::emit::{Emitter, Join};
use crate::processor;

pub fn emit(out: &mut Emitter, rounding: Rounding, number: Value, ty: Ty) -> Value {
    let format = out.builder.ty(number);
    let (word, fraction_bits) = match format {
        _ if out.is_checked() => return round_by_library(out, rounding, number, ty),
        Type::F32 | Type::F64
            if out.is_optimized()
                && let Some(whole) = processor::round(out, rounding, number) =>
        {
            return whole;
        }
        Type::F32 if out.is_optimized() => (Type::I32, 23),
        Type::F64 if out.is_optimized() => (Type::I64, 52),
        _ => return round_by_library(out, rounding, number, ty),
    };
    let builder = &mut out.builder;
    // From here on every number is whole.
    let limit = eval::convert(
        Conversion::UnsignedToFloat,
        Type::I64,
        format,
        1 << fraction_bits,
    );
    let limit = builder.constant(format, limit.expect("every integer converts"));
    let size = builder.unary(UnaryOp::FAbs, number);
    let is_small = builder.compare(Comparison::FQuietLess, size, limit);
    let small = builder.block();
    let large = builder.block();
    builder.branch(is_small, Likelihood::Likely, small, large);
    let join = Join::new(builder, format);

    builder.start(small);
    let whole = if rounding == Rounding::Current {
        round_by_adding(builder, number, limit, word)
    } else {
        round_by_masking(builder, rounding, number, word, fraction_bits)
    };
    join.arrive(builder, whole);

    builder.start(large);
    join.arrive(builder, number);
    join.finish(builder)
}

fn round_by_library(out: &mut Emitter, rounding: Rounding, number: Value, ty: Ty) -> Value {
    let stem = match rounding {
        Rounding::Down => "floor",
        Rounding::Up => "ceil",
        Rounding::TowardsZero => "trunc",
        Rounding::Current => "rint",
    };
    let number = widen_for_arithmetic(out, number, ty);
    let format = out.builder.ty(number);
    let suffix = match format {
        Type::F32 => "f",
        Type::F64 => "",
        Type::F80 => "l",
        _ => "f128",
    };
    let whole = out.call_library(&format!("{stem}{suffix}"), &[number], format);
    narrow_result(out, whole, ty)
}

/// Adds `limit`, which leaves no room for a fraction, and takes it away again. `word` is the integer of their width.
fn round_by_adding(builder: &mut Builder, number: Value, limit: Value, word: Type) -> Value {
    let format = builder.ty(number);
    let bits = builder.convert(Conversion::Bitcast, number, word);
    let sign = builder.binary_with(BinaryOp::And, bits, -1 << (word.bits() - 1));
    let with_sign = |builder: &mut Builder, size| {
        let bits = builder.convert(Conversion::Bitcast, size, word);
        let bits = builder.binary(BinaryOp::Or, bits, sign);
        builder.convert(Conversion::Bitcast, bits, format)
    };
    let limit = with_sign(builder, limit);
    let sum = builder.binary(BinaryOp::FAdd, number, limit);
    let whole = builder.binary(BinaryOp::FSub, sum, limit);
    // A zero keeps the sign of the number.
    let size = builder.unary(UnaryOp::FAbs, whole);
    with_sign(builder, size)
}

/// Clears the bits after the binary point. Unlike a conversion to an integer, this does not raise the inexact exception.
fn round_by_masking(
    builder: &mut Builder,
    rounding: Rounding,
    number: Value,
    word: Type,
    fraction_bits: i64,
) -> Value {
    let format = builder.ty(number);
    let all_but_sign = i64::MAX >> (64 - word.bits());
    let bias = all_but_sign >> (fraction_bits + 1);
    let bits = builder.convert(Conversion::Bitcast, number, word);
    let size = builder.binary_with(BinaryOp::And, bits, all_but_sign);
    let exponent = builder.binary_with(BinaryOp::LShr, size, fraction_bits);
    let exponent = builder.binary_with(BinaryOp::Sub, exponent, bias);
    let is_below_one = builder.compare_with(Comparison::SLess, exponent, 0);

    // What one is worth in these bits, and the bits that are worth less.
    let count = builder.binary_with(BinaryOp::And, exponent, i64::from(word.bits()) - 1);
    let leading = builder.integer(word, 1 << fraction_bits);
    let unit = builder.binary(BinaryOp::LShr, leading, count);
    let fraction = builder.binary_with(BinaryOp::Sub, unit, 1);
    let everything = builder.integer(word, all_but_sign);
    let fraction = builder.select(is_below_one, everything, fraction);

    let lost = builder.binary(BinaryOp::And, bits, fraction);
    let mut whole = builder.binary(BinaryOp::Xor, bits, lost);
    if rounding != Rounding::TowardsZero {
        let zero = builder.integer(word, 0);
        let one = builder.integer(word, bias << fraction_bits);
        let step = builder.select(is_below_one, one, unit);
        let step = builder.select(lost, step, zero);
        let outwards = match rounding {
            Rounding::Down => Comparison::SLess,
            _ => Comparison::SGreaterEqual,
        };
        let goes_outwards = builder.compare(outwards, bits, zero);
        let step = builder.select(goes_outwards, step, zero);
        whole = builder.binary(BinaryOp::Add, whole, step);
    }
    builder.convert(Conversion::Bitcast, whole, format)
}
