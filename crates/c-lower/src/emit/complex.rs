//! Complex numbers, which are pairs in memory. `part` is always the type of the two halves.

use std::sync::Arc;

use quad_c_frontend::ast::BinaryOp::{self, Add, Divide, Multiply, Subtract};
use quad_c_frontend::ast::{CompareOp, UnaryOp};
use quad_c_frontend::types::Ty;
use quad_ir::{self as ir, Access, Signature, Type, Value};

use super::arithmetic::{self, real_binary, real_compare};
use super::{Emitter, Operand, conversion};
use crate::shape::runtime_letter;

/// The real part and the imaginary part.
pub type Parts = [Value; 2];

pub fn parts(out: &mut Emitter, number: Value, part: Ty) -> Parts {
    let ty = out.value_type(part);
    let real = out.builder.load(ty, number, 0, Access::PLAIN);
    let imaginary = out
        .builder
        .load(ty, number, ty.size() as i32, Access::PLAIN);
    [real, imaginary]
}

pub fn from_parts(out: &mut Emitter, [real, imaginary]: Parts, ty: Ty) -> Value {
    let number = out.temporary(ty);
    let half = out.builder.ty(real).size() as i32;
    out.builder.store(real, number, 0, Access::PLAIN);
    out.builder.store(imaginary, number, half, Access::PLAIN);
    number
}

/// The parts of a real or complex number. A real one has no imaginary part, not even a zero (C17 G.5).
fn parts_of_either(out: &mut Emitter, number: Value, ty: Ty) -> (Value, Option<Value>) {
    let Some(part) = out.types.complex_part(ty) else {
        return (number, None);
    };
    let [real, imaginary] = parts(out, number, part);
    (real, Some(imaginary))
}

fn zero(out: &mut Emitter, part: Ty) -> Value {
    out.builder.integer(out.value_type(part), 0)
}

pub(super) fn convert(out: &mut Emitter, number: Value, from: Ty, to: Ty) -> Value {
    let (real, imaginary) = parts_of_either(out, number, from);
    let from = out.types.complex_part(from).unwrap_or(from);
    let Some(part) = out.types.complex_part(to) else {
        return conversion::convert(out, real, from, to);
    };
    let real = conversion::convert(out, real, from, part);
    let imaginary = match imaginary {
        Some(imaginary) => conversion::convert(out, imaginary, from, part),
        None => zero(out, part),
    };
    from_parts(out, [real, imaginary], to)
}

/// `-` negates both parts, and `~` only the imaginary one.
pub(super) fn unary(out: &mut Emitter, op: UnaryOp, ty: Ty, part: Ty, number: Value) -> Value {
    let [mut real, imaginary] = parts(out, number, part);
    if op == UnaryOp::Negate {
        real = arithmetic::unary(out, op, part, real);
    }
    let imaginary = arithmetic::unary(out, UnaryOp::Negate, part, imaginary);
    from_parts(out, [real, imaginary], ty)
}

pub(super) fn compare(
    out: &mut Emitter,
    op: CompareOp,
    part: Ty,
    left: Parts,
    right: Parts,
) -> Value {
    let real = real_compare(out, op, part, left[0], right[0]);
    let imaginary = real_compare(out, op, part, left[1], right[1]);
    let both = if op == CompareOp::Equal {
        ir::BinaryOp::And
    } else {
        ir::BinaryOp::Or
    };
    out.builder.binary(both, real, imaginary)
}

/// `(a + bi) op (c + di)`, where `b` or `d` may be missing.
pub(super) fn binary(
    out: &mut Emitter,
    op: BinaryOp,
    ty: Ty,
    part: Ty,
    left: Operand,
    right: Operand,
) -> Value {
    let (a, b) = parts_of_either(out, left.value, left.ty);
    let (c, d) = parts_of_either(out, right.value, right.ty);
    let mut apply = |left, right| real_binary(out, op, part, left, right);
    let parts = match (op, b, d) {
        (Add | Subtract, Some(only), None) | (Add, None, Some(only)) => [apply(a, c), only],
        (Subtract, None, Some(d)) => [
            apply(a, c),
            arithmetic::unary(out, UnaryOp::Negate, part, d),
        ],
        (Add | Subtract, Some(b), Some(d)) => [apply(a, c), apply(b, d)],
        (_, Some(b), None) => [apply(a, c), apply(b, c)],
        (Multiply, None, Some(d)) => [apply(a, c), apply(a, d)],
        _ => {
            let b = b.unwrap_or_else(|| zero(out, part));
            let d = d.unwrap_or_else(|| zero(out, part));
            if out.types.float(part).is_some() && !out.options.has_limited_complex_range {
                return by_runtime(out, op, ty, part, [a, b, c, d]);
            }
            by_formula(out, op, part, [a, b, c, d])
        }
    };
    from_parts(out, parts, ty)
}

/// `(a + bi) * (c + di)` or `(a + bi) / (c + di)`, as in school.
fn by_formula(out: &mut Emitter, op: BinaryOp, part: Ty, [a, b, c, d]: [Value; 4]) -> Parts {
    let mut products = |first: [Value; 2], op, second: [Value; 2]| {
        let first = real_binary(out, Multiply, part, first[0], first[1]);
        let second = real_binary(out, Multiply, part, second[0], second[1]);
        real_binary(out, op, part, first, second)
    };
    if op == Multiply {
        return [
            products([a, c], Subtract, [b, d]),
            products([a, d], Add, [b, c]),
        ];
    }
    let real = products([a, c], Add, [b, d]);
    let imaginary = products([b, c], Subtract, [a, d]);
    let norm = products([c, c], Add, [d, d]);
    [real, imaginary].map(|numerator| real_binary(out, Divide, part, numerator, norm))
}

/// The runtime's versions avoid overflow, and get infinities right (C17 G.5.1).
fn by_runtime(
    out: &mut Emitter,
    op: BinaryOp,
    ty: Ty,
    part: Ty,
    [a, b, c, d]: [Value; 4],
) -> Value {
    let format = out.value_type(part);
    let stem = if op == Multiply { "mul" } else { "div" };
    let helper = out.library_symbol(&format!("__{stem}{}c3", runtime_letter(format)));
    let signature = Signature {
        result: out.shapes.passing(out.types, ty),
        ..Signature::scalar(&[format; 4], Type::Void)
    };
    let number = out.temporary(ty);
    out.call(Arc::new(signature), &[helper, number, a, b, c, d]);
    number
}
