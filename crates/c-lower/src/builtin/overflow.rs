//! `__builtin_add_overflow` and its kin, whose operands and result may have three different types.
//!
//! They compute as if with unlimited integers, and tell whether the result's type loses anything. If that type holds
//! both operands, the processor's flag says so. Otherwise the exact result is computed in two words, converted, and
//! compared with itself.

use quad_c_frontend::ast::BinaryOp;
use quad_c_frontend::types::{IntKind, Ty};
use quad_ir::BinaryOp::{AShr, Add, Mul, Or, Sub, UDiv, Xor};
use quad_ir::{Builder, Comparison, Conversion, Op, OverflowOp, Type, UnaryOp, Value, eval};

use crate::emit::conversion::{convert, narrow};
use crate::emit::{Emitter, Lvalue, Operand};

/// `low`, which is unsigned, plus `high` times the size of its range. `high` is an `i32`.
#[derive(Clone, Copy)]
struct Wide {
    low: Value,
    high: Value,
}

struct Outcome {
    result: Value,
    overflows: Value,
}

/// The third argument points to the result.
pub fn store_and_test(out: &mut Emitter, op: BinaryOp, arguments: &[Operand]) -> Value {
    let ty = out.pointee(arguments[2].ty);
    let outcome = compute(out, op, arguments[0], arguments[1], ty);
    Lvalue::at(arguments[2].value, ty).store(out, outcome.result);
    narrow(out, outcome.overflows, Ty::BOOL)
}

/// The third argument only has the result's type.
pub fn test(out: &mut Emitter, op: BinaryOp, arguments: &[Operand]) -> Value {
    let outcome = compute(out, op, arguments[0], arguments[1], arguments[2].ty);
    narrow(out, outcome.overflows, Ty::BOOL)
}

fn compute(out: &mut Emitter, op: BinaryOp, left: Operand, right: Operand, ty: Ty) -> Outcome {
    let kind = int_kind(out, ty);
    let has_flag = matches!(kind.width(), 32 | 64);
    if has_flag && always_fits(out, left, kind) && always_fits(out, right, kind) {
        by_flag(out, op, left, right, ty)
    } else {
        by_width(out, op, left, right, ty)
    }
}

fn int_kind(out: &Emitter, ty: Ty) -> IntKind {
    out.types
        .integer(ty)
        .expect("the checker has found an integer")
}

fn always_fits(out: &Emitter, operand: Operand, kind: IntKind) -> bool {
    let own = int_kind(out, operand.ty);
    match out.known(operand.value) {
        Some(integer) => kind.holds(own.wrap(integer.into())),
        None if own.is_signed() == kind.is_signed() => own.width() <= kind.width(),
        None => kind.is_signed() && own.width() < kind.width(),
    }
}

fn by_flag(out: &mut Emitter, op: BinaryOp, left: Operand, right: Operand, ty: Ty) -> Outcome {
    let left = convert(out, left.value, left.ty, ty);
    let right = convert(out, right.value, right.ty, ty);
    let (signed, unsigned) = match op {
        BinaryOp::Add => (OverflowOp::SAdd, OverflowOp::UAdd),
        BinaryOp::Subtract => (OverflowOp::SSub, OverflowOp::USub),
        _ => (OverflowOp::SMul, OverflowOp::UMul),
    };
    let test = if out.types.is_signed(ty) {
        signed
    } else {
        unsigned
    };
    let builder = &mut out.builder;
    let overflows = if let Some(first) = builder.function.constant(left)
        && let Some(second) = builder.function.constant(right)
    {
        let overflows = eval::overflows(test, builder.ty(left), first, second);
        builder.integer(Type::I32, overflows.into())
    } else {
        builder.emit(
            Op::Overflows {
                op: test,
                left,
                right,
            },
            Type::I32,
        )
    };
    let result = builder.binary(op.ir_op(out.types.number_class(ty)), left, right);
    Outcome { result, overflows }
}

fn by_width(out: &mut Emitter, op: BinaryOp, left: Operand, right: Operand, ty: Ty) -> Outcome {
    let is_wide = [left.ty, right.ty, ty]
        .iter()
        .any(|&ty| int_kind(out, ty).width() > 64);
    let word = if is_wide { Ty::UINT128 } else { Ty::ULONG_LONG };
    let left = extend(out, left.value, left.ty, word);
    let right = extend(out, right.value, right.ty, word);
    let (exact, is_lost) = if op == BinaryOp::Multiply {
        exact_product(&mut out.builder, left, right)
    } else {
        exact_sum(&mut out.builder, op, left, right)
    };

    let result = convert(out, exact.low, word, ty);
    let kept = extend(out, result, ty, word);
    let builder = &mut out.builder;
    let low_differs = builder.compare(Comparison::NotEqual, kept.low, exact.low);
    let high_differs = builder.compare(Comparison::NotEqual, kept.high, exact.high);
    let overflows = builder.binary(Or, is_lost, low_differs);
    let overflows = builder.binary(Or, overflows, high_differs);
    Outcome { result, overflows }
}

/// `value` as a `word`, below -1 if it is negative and otherwise below 0.
fn extend(out: &mut Emitter, value: Value, from: Ty, word: Ty) -> Wide {
    let low = convert(out, value, from, word);
    let builder = &mut out.builder;
    let high = if out.types.is_signed(from) {
        let sign = builder.binary_with(AShr, low, i64::from(builder.ty(low).bits()) - 1);
        builder.resize(sign, Type::I32, Conversion::Truncate)
    } else {
        builder.integer(Type::I32, 0)
    };
    Wide { low, high }
}

/// Like [`exact_product`], though a sum always fits.
fn exact_sum(builder: &mut Builder, op: BinaryOp, left: Wide, right: Wide) -> (Wide, Value) {
    let (op, has_wrapped) = match op {
        BinaryOp::Add => (Add, Comparison::ULess),
        _ => (Sub, Comparison::UGreater),
    };
    let low = builder.binary(op, left.low, right.low);
    let high = builder.binary(op, left.high, right.high);
    let carry = builder.compare(has_wrapped, low, left.low);
    let high = builder.binary(op, high, carry);
    (Wide { low, high }, builder.integer(Type::I32, 0))
}

/// Also gives whether the product is beyond what a [`Wide`] holds.
fn exact_product(builder: &mut Builder, left: Wide, right: Wide) -> (Wide, Value) {
    let first = magnitude(builder, left);
    let second = magnitude(builder, right);
    let low = builder.binary(Mul, left.low, right.low);
    let is_lost = unsigned_product_overflows(builder, first, second);

    let zero = builder.integer(builder.ty(low), 0);
    let positive = builder.integer(Type::I32, 0);
    let sign = builder.binary(Xor, left.high, right.high);
    let is_nonzero = builder.compare(Comparison::NotEqual, low, zero);
    let high = builder.select(is_nonzero, sign, positive);
    (Wide { low, high }, is_lost)
}

fn magnitude(builder: &mut Builder, number: Wide) -> Value {
    let negated = builder.unary(UnaryOp::Neg, number.low);
    builder.select(number.high, negated, number.low)
}

fn unsigned_product_overflows(builder: &mut Builder, left: Value, right: Value) -> Value {
    let ty = builder.ty(left);
    if ty == Type::I64 {
        let op = OverflowOp::UMul;
        return builder.emit(Op::Overflows { op, left, right }, Type::I32);
    }
    // right > LARGEST / left
    let [zero, one, largest] = [0, 1, -1].map(|integer| builder.integer(ty, integer));
    let is_zero = builder.compare(Comparison::Equal, left, zero);
    let divisor = builder.select(is_zero, one, left);
    let limit = builder.binary(UDiv, largest, divisor);
    builder.compare(Comparison::UGreater, right, limit)
}
