//! Operators on numbers. Those on complex numbers and vectors come back here for each part.

use quad_c_frontend::ast::{BinaryOp, CompareOp, NumberClass, UnaryOp};
use quad_c_frontend::types::{Ty, TypeKind};
use quad_ir::{self as ir, Conversion, Op, Type, Value};

use super::conversion::{narrow_result, widen_for_arithmetic, wrap};
use super::{Emitter, Operand, complex, decimal, vector};

#[inline]
pub fn binary(out: &mut Emitter, op: BinaryOp, ty: Ty, left: Operand, right: Operand) -> Value {
    match out.types.kind(ty) {
        TypeKind::Complex(part) => complex::binary(out, op, ty, part, left, right),
        TypeKind::Vector(..) => vector::binary(out, op, ty, left.value, right.value),
        TypeKind::Decimal(kind) => decimal::binary(out, op, kind, left.value, right.value),
        _ => real_binary(out, op, ty, left.value, right.value),
    }
}

pub fn real_binary(
    out: &mut Emitter,
    op: BinaryOp,
    ty: Ty,
    left: Value,
    mut right: Value,
) -> Value {
    let class = out.types.number_class(ty);
    let own = out.builder.ty(left);
    // `_Float16`, a small `_BitInt`, or a lane of a vector, none of which C promotes.
    if own.size() < 4 {
        let left = widen_for_arithmetic(out, left, ty);
        let right = if op.is_shift() {
            shift_count(out, right)
        } else {
            widen_for_arithmetic(out, right, ty)
        };
        let result = out.builder.binary(op.ir_op(class), left, right);
        return narrow_result(out, result, ty);
    }
    if op.is_shift() {
        right = shift_count(out, right);
    }

    let is_signed = class == NumberClass::Signed;
    if is_signed && out.options.traps_on_overflow {
        abort_on_overflow(out, op, left, right);
    }
    let result = if out.is_checked() && is_signed && constants_overflow(out, op, left, right) {
        // Folding `INT_MAX + 1` would hide it from the VM.
        let unfolded = Op::Binary {
            op: op.ir_op(class),
            no_overflow: false,
            left,
            right,
        };
        out.builder.emit(unfolded, own)
    } else {
        out.builder.binary(op.ir_op(class), left, right)
    };

    let is_overflow_undefined = match op {
        BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply => true,
        // gcc defines what the standard leaves open, and programs rely on it.
        BinaryOp::ShiftLeft => out.is_checked(),
        _ => false,
    };
    if is_signed
        && is_overflow_undefined
        && !out.options.wraps
        && let Op::Binary { no_overflow, .. } = &mut out.builder.function.insts[result].op
    {
        *no_overflow = true;
    }
    wrap(out, result, ty)
}

fn overflow_test(op: BinaryOp) -> Option<ir::OverflowOp> {
    match op {
        BinaryOp::Add => Some(ir::OverflowOp::SAdd),
        BinaryOp::Subtract => Some(ir::OverflowOp::SSub),
        BinaryOp::Multiply => Some(ir::OverflowOp::SMul),
        _ => None,
    }
}

/// `-ftrapv`
#[cold]
fn abort_on_overflow(out: &mut Emitter, op: BinaryOp, left: Value, right: Value) {
    let Some(test) = overflow_test(op) else {
        return;
    };
    if out.builder.ty(left) == Type::I128 {
        let routine = match op {
            BinaryOp::Add => "__addvti3",
            BinaryOp::Subtract => "__subvti3",
            _ => "__mulvti3",
        };
        out.call_library(routine, &[left, right], Type::I128);
        return;
    }
    let function = &out.builder.function;
    let is_constant = function.constant(left).is_some() && function.constant(right).is_some();
    if is_constant && !constants_overflow(out, op, left, right) {
        return;
    }
    let overflows = out.builder.emit(
        Op::Overflows {
            op: test,
            left,
            right,
        },
        Type::I32,
    );
    let failed = out.builder.block();
    let next = out.builder.block();
    out.builder
        .branch(overflows, ir::Likelihood::Unlikely, failed, next);
    out.builder.start(failed);
    out.call_library("abort", &[], Type::Void);
    out.builder.unreachable();
    out.builder.start(next);
}

fn constants_overflow(out: &Emitter, op: BinaryOp, left: Value, right: Value) -> bool {
    let Some(op) = overflow_test(op) else {
        return false;
    };
    let function = &out.builder.function;
    match (function.constant(left), function.constant(right)) {
        (Some(first), Some(second)) => ir::eval::overflows(op, function.ty(left), first, second),
        _ => false,
    }
}

fn shift_count(out: &mut Emitter, count: Value) -> Value {
    if out.builder.ty(count) == Type::I128 {
        out.builder.resize(count, Type::I64, Conversion::Truncate)
    } else {
        count
    }
}

/// `-` or `~`.
pub fn unary(out: &mut Emitter, op: UnaryOp, ty: Ty, operand: Value) -> Value {
    match out.types.kind(ty) {
        TypeKind::Complex(part) => return complex::unary(out, op, ty, part, operand),
        TypeKind::Vector(..) => return vector::unary(out, op, ty, operand),
        TypeKind::Float(_) => return float_unary(out, ir::UnaryOp::FNeg, ty, operand),
        TypeKind::Decimal(kind) => return decimal::negate(out, kind, operand),
        _ => {}
    }
    // As a subtraction, `-INT_MIN` is an overflow that the VM sees.
    if op == UnaryOp::Negate && (out.is_checked() || out.options.traps_on_overflow) {
        let zero = out.builder.integer(out.builder.ty(operand), 0);
        return real_binary(out, BinaryOp::Subtract, ty, zero, operand);
    }
    let op = if op == UnaryOp::Negate {
        ir::UnaryOp::Neg
    } else {
        ir::UnaryOp::Not
    };
    let result = out.builder.unary(op, operand);
    wrap(out, result, ty)
}

pub fn float_unary(out: &mut Emitter, op: ir::UnaryOp, ty: Ty, operand: Value) -> Value {
    let operand = widen_for_arithmetic(out, operand, ty);
    let result = out.builder.unary(op, operand);
    narrow_result(out, result, ty)
}

/// Compares two values of type `ty`, and gives an `int`, or for vectors a `result` full of masks.
#[inline]
pub fn compare(
    out: &mut Emitter,
    op: CompareOp,
    ty: Ty,
    left: Value,
    right: Value,
    result: Ty,
) -> Value {
    match out.types.kind(ty) {
        TypeKind::Complex(part) => {
            let left = complex::parts(out, left, part);
            let right = complex::parts(out, right, part);
            complex::compare(out, op, part, left, right)
        }
        TypeKind::Vector(..) => vector::compare(out, op, ty, left, right, result),
        _ => real_compare(out, op, ty, left, right),
    }
}

#[inline]
pub fn real_compare(
    out: &mut Emitter,
    op: CompareOp,
    ty: Ty,
    mut left: Value,
    mut right: Value,
) -> Value {
    if let Some(kind) = out.types.decimal(ty) {
        return decimal::compare(out, op, kind, left, right);
    }
    if out.builder.ty(left) == Type::F16 {
        left = widen_for_arithmetic(out, left, ty);
        right = widen_for_arithmetic(out, right, ty);
    }
    let op = op.ir_op(out.types.number_class(ty));
    out.builder.compare(op, left, right)
}

/// `value == 0` or `value != 0`, for any scalar.
pub fn compare_with_zero(out: &mut Emitter, op: CompareOp, value: Value, ty: Ty) -> Value {
    let part = out.types.complex_part(ty);
    let zero = out.builder.integer(out.value_type(part.unwrap_or(ty)), 0);
    let Some(part) = part else {
        return real_compare(out, op, ty, value, zero);
    };
    let parts = complex::parts(out, value, part);
    complex::compare(out, op, part, parts, [zero, zero])
}
