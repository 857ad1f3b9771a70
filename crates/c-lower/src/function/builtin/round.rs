//! `floor`, `ceil`, `trunc` and `rint`. As with gcc, optimised code needs no library for a `float` or a `double`.

use quad_c_frontend::builtin::Rounding;
use quad_c_frontend::types::Ty;
use quad_ir::{BinaryOp, Builder, Comparison, Conversion, Likelihood, Type, UnaryOp, Value, eval};

use crate::Purpose;
use crate::function::Lowering;

impl Lowering<'_, '_> {
    pub(super) fn round(&mut self, rounding: Rounding, number: Value, ty: Ty) -> Value {
        let format = self.builder.ty(number);
        let is_inline = self.context.options.purpose == Purpose::Optimized;
        let (word, fraction_bits) = match format {
            Type::F32 if is_inline => (Type::I32, 23),
            Type::F64 if is_inline => (Type::I64, 52),
            _ => return self.round_by_library(rounding, number, ty),
        };
        // From here on every number is whole.
        let limit = eval::convert(
            Conversion::UnsignedToFloat,
            Type::I64,
            format,
            1 << fraction_bits,
        );
        let limit = self
            .builder
            .constant(format, limit.expect("every integer converts"));
        let size = self.builder.unary(UnaryOp::FAbs, number);
        let is_small = self.builder.compare(Comparison::FQuietLess, size, limit);
        let targets = [self.builder.block(), self.builder.block()];
        self.builder
            .branch(is_small, Likelihood::Likely, targets[0], targets[1]);
        self.join(targets, format, |this, is_small| {
            if !is_small {
                number
            } else if rounding == Rounding::Current {
                round_by_adding(&mut this.builder, number, limit, word)
            } else {
                round_by_masking(&mut this.builder, rounding, number, word, fraction_bits)
            }
        })
    }

    fn round_by_library(&mut self, rounding: Rounding, number: Value, ty: Ty) -> Value {
        let stem = match rounding {
            Rounding::Down => "floor",
            Rounding::Up => "ceil",
            Rounding::TowardsZero => "trunc",
            Rounding::Current => "rint",
        };
        let number = self.widen_for_arithmetic(number, ty);
        let format = self.builder.ty(number);
        let suffix = match format {
            Type::F32 => "f",
            Type::F64 => "",
            Type::F80 => "l",
            _ => "f128",
        };
        let whole = self.call_library(&format!("{stem}{suffix}"), &[number], format);
        self.narrow_result(whole, ty)
    }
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
