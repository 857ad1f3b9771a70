//! Builtins that classify and compare floats, and the few functions that are single instructions.

use quad_c_frontend::ast::{CompareOp, NumberClass};
use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::types::Ty;
use quad_ir::Comparison::{FEqual, FGreater, FGreaterEqual, FLess, FNotEqual, FUnordered, SLess};
use quad_ir::{Access, BinaryOp, Comparison, Conversion, Likelihood, Type, UnaryOp, Value, eval};

use crate::emit::arithmetic::float_unary;
use crate::emit::conversion::{narrow_result, widen_for_arithmetic};
use crate::emit::{Emitter, Join, Operand};
use crate::shape::runtime_letter;

pub fn emit(out: &mut Emitter, builtin: Builtin, arguments: &[Operand]) -> Value {
    let first = arguments[0].value;
    let Operand { value: last, ty } = arguments[arguments.len() - 1];
    let format = out.builder.ty(last);
    let wide = widen_for_arithmetic(out, last, ty);
    let infinity = eval::infinity(format);
    let smallest = eval::smallest_normal(format);
    // Compares the last argument's magnitude with the number that has these bits.
    let magnitude_is = |out: &mut Emitter, op: Comparison, bits: u128| {
        let magnitude = out.builder.unary(UnaryOp::FAbs, wide);
        let bound = out.builder.constant(format, bits);
        let bound = widen_for_arithmetic(out, bound, ty);
        out.builder.compare(op.quiet(), magnitude, bound)
    };
    match builtin {
        Builtin::FloatAbs => float_unary(out, UnaryOp::FAbs, ty, first),
        Builtin::SquareRoot => square_root(out, first, ty),
        Builtin::SignBit => sign_bit(out, last, ty),
        Builtin::CopySign => {
            let is_negative = sign_bit(out, last, ty);
            let magnitude = float_unary(out, UnaryOp::FAbs, ty, first);
            let negated = float_unary(out, UnaryOp::FNeg, ty, magnitude);
            out.builder.select(is_negative, negated, magnitude)
        }
        Builtin::IsNan => out.builder.compare(FUnordered, wide, wide),
        Builtin::IsFinite => magnitude_is(out, FLess, infinity),
        // 1 for positive infinity, and -1 for negative.
        Builtin::IsInfinite => {
            let is_infinite = magnitude_is(out, FEqual, infinity);
            let is_negative = sign_bit(out, last, ty);
            let negated = out.builder.unary(UnaryOp::Neg, is_infinite);
            out.builder.select(is_negative, negated, is_infinite)
        }
        Builtin::IsNormal => {
            let is_finite = magnitude_is(out, FLess, infinity);
            let is_large = magnitude_is(out, FGreaterEqual, smallest);
            out.builder.binary(BinaryOp::And, is_finite, is_large)
        }
        // __builtin_fpclassify(FP_NAN, FP_INFINITE, FP_NORMAL, FP_SUBNORMAL, FP_ZERO, x)
        Builtin::Classify => {
            let tests = [
                out.builder.compare(FUnordered, wide, wide),
                magnitude_is(out, FEqual, infinity),
                magnitude_is(out, FGreaterEqual, smallest),
                magnitude_is(out, FNotEqual, 0),
            ];
            let mut class = arguments[4].value;
            for (holds, answer) in tests.into_iter().zip(arguments).rev() {
                class = out.builder.select(holds, answer.value, class);
            }
            class
        }
        _ => {
            let first = widen_for_arithmetic(out, first, ty);
            quiet_compare(out, builtin, first, wide)
        }
    }
}

/// `isless` and its kin, which raise no exception for a NaN.
fn quiet_compare(out: &mut Emitter, builtin: Builtin, left: Value, right: Value) -> Value {
    let mut holds = |op: Comparison| out.builder.compare(op.quiet(), left, right);
    match builtin {
        Builtin::QuietCompare(CompareOp::NotEqual) => {
            let is_less = holds(FLess);
            let is_greater = holds(FGreater);
            out.builder.binary(BinaryOp::Or, is_less, is_greater)
        }
        Builtin::QuietCompare(op) => holds(op.ir_op(NumberClass::Float)),
        Builtin::IsUnordered => holds(FUnordered),
        _ => unreachable!("{builtin:?} is no comparison"),
    }
}

pub fn integer_power(out: &mut Emitter, base: Value, exponent: Value, ty: Ty) -> Value {
    let base = widen_for_arithmetic(out, base, ty);
    let format = out.builder.ty(base);
    let name = format!("__powi{}f2", runtime_letter(format));
    let power = out.call_library(&name, &[base, exponent], format);
    narrow_result(out, power, ty)
}

/// A truth value.
fn sign_bit(out: &mut Emitter, number: Value, ty: Ty) -> Value {
    let format = out.builder.ty(number);
    let bits = match Type::integer_of_size(format.size().into()) {
        Some(word) if word != Type::I128 => out.builder.convert(Conversion::Bitcast, number, word),
        // Of a wider format, the last two bytes are enough.
        _ => {
            let address = out.spill(number, ty);
            let offset = format.bits() as i32 / 8 - 2;
            out.builder.load(Type::I16, address, offset, Access::PLAIN)
        }
    };
    out.builder.compare_with(SLess, bits, 0)
}

/// The library's function still gets a negative number, so that it can set `errno`.
fn square_root(out: &mut Emitter, number: Value, ty: Ty) -> Value {
    let format = out.builder.ty(number);
    let name = match format {
        Type::F32 => "sqrtf",
        Type::F64 => "sqrt",
        Type::F80 => "sqrtl",
        Type::F128 => return out.call_library("sqrtf128", &[number], format),
        _ => return float_unary(out, UnaryOp::FSqrt, ty, number),
    };
    let is_negative = out.builder.compare_with(FLess.quiet(), number, 0);
    if out.options.omits_math_errno || out.known(is_negative) == Some(0) {
        return out.builder.unary(UnaryOp::FSqrt, number);
    }
    let slow = out.builder.block();
    let quick = out.builder.block();
    out.builder
        .branch(is_negative, Likelihood::Unlikely, slow, quick);
    let join = Join::new(&mut out.builder, format);

    out.builder.start(slow);
    let root = out.call_library(name, &[number], format);
    join.arrive(&mut out.builder, root);

    out.builder.start(quick);
    let root = out.builder.unary(UnaryOp::FSqrt, number);
    join.arrive(&mut out.builder, root);
    join.finish(&mut out.builder)
}
