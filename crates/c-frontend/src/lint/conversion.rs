//! Implicit conversions that may change a value: `-Wconversion` and its parts, `-Wdouble-promotion`,
//! `-Wenum-conversion` and `-Wchar-subscripts`.

use quad_base::{Loc, Warning};

use super::{Linter, boolean, sign_compare};
use crate::ast::{BinaryOp, CastKind, ExprId, ExprKind, UnaryOp};
use crate::constant::Evaluator;
use crate::types::{EnumId, FloatKind, IntKind, Ty, TypeKind};

/// How many operators deep to look for a reason why a value fits.
const DEEPEST: u32 = 8;

/// The enumeration that the type of `expr` is.
#[inline]
pub fn enumeration_of(lint: &Linter, expr: ExprId) -> Option<EnumId> {
    let expr = lint.written(expr);
    match (lint.kind(expr), lint.unit.types.kind(lint.ty(expr))) {
        (_, TypeKind::Enum(id)) => Some(id),
        // Enumerations are made in the order of their first enumerators, unless they nest or are declared early.
        (ExprKind::Enumerator(enumerator), _) => {
            let enums = &lint.unit.types.enums;
            let next = enums.as_slice().partition_point(|listed| {
                listed
                    .enumerators
                    .first()
                    .is_none_or(|&first| first <= enumerator)
            });
            let id = EnumId::new(next.checked_sub(1)?);
            let is_listed = enums[id].enumerators.binary_search(&enumerator).is_ok();
            (is_listed && enums[id].completeness == crate::types::Completeness::Complete)
                .then_some(id)
        }
        _ => None,
    }
}

/// `expr` is converted to the arithmetic type `to` as if by assignment.
pub fn assigned(lint: &mut Linter, expr: ExprId, to: Ty) {
    let types = &lint.unit.types;
    // A bit-field often holds the values of several enumerations.
    if let TypeKind::Enum(target) = types.kind(to)
        && lint.session.wants(Warning::EnumConversion)
        && lint.notes.bit_field.is_none()
        && enumeration_of(lint, expr).is_some_and(|own| own != target)
    {
        let message = format!(
            "a value of another enumeration is converted to {}",
            lint.quote(to)
        );
        lint.session
            .warn(Warning::EnumConversion, lint.loc(expr), message);
    }
    if lint.session.wants(Warning::DoublePromotion) {
        lint.notes.assigned.insert(expr);
    }
    if types.integer(to) == Some(IntKind::Bool) {
        return boolean::integer_as_truth(lint, expr);
    }
    let wanted = [
        Warning::Conversion,
        Warning::SignConversion,
        Warning::FloatConversion,
    ];
    if wanted
        .into_iter()
        .any(|warning| lint.session.wants(warning))
    {
        report_loss(lint, expr, to);
    }
}

/// The operands of an arithmetic operator, which have been converted to one type.
#[inline]
pub fn operands(lint: &mut Linter, op: BinaryOp, operands: [ExprId; 2]) {
    if op.is_shift()
        || !lint.session.wants(Warning::SignConversion) && !lint.session.wants(Warning::Conversion)
    {
        return;
    }
    for operand in operands {
        let own = sign_compare::unconverted(lint, operand);
        if own != operand {
            report_loss(lint, own, lint.ty(operand));
        }
    }
}

fn report_loss(lint: &mut Linter, expr: ExprId, to: Ty) {
    let Some(warning) = loss(lint, expr, to, 0) else {
        return;
    };
    let what = if warning == Warning::SignConversion {
        "sign"
    } else {
        "value"
    };
    let message = format!(
        "converting {} to {} may change the {what}",
        lint.quote(lint.ty(expr)),
        lint.quote(to)
    );
    lint.session.warn(warning, lint.loc(expr), message);
}

/// The warning for what converting `expr` to `to` can lose. As in gcc, arithmetic on operands that fit is let pass.
fn loss(lint: &Linter, expr: ExprId, to: Ty, depth: u32) -> Option<Warning> {
    let unit = lint.unit;
    let types = &unit.types;
    if depth > DEEPEST || boolean::is_truth(lint, expr) {
        return None;
    }
    if let Some(value) = unit.constant(expr) {
        return match types.integer(to) {
            Some(kind)
                if !kind.holds(value)
                    && (value < 0) != (kind.wrap(value) < 0)
                    && kind.width() >= 128 - value.unsigned_abs().leading_zeros() =>
            {
                Some(Warning::SignConversion)
            }
            None if significant_bits(value) > precision(types.float(to)?) => {
                Some(Warning::FloatConversion)
            }
            _ => None,
        };
    }
    let of = |operand| loss(lint, operand, to, depth + 1);
    match lint.kind(expr) {
        ExprKind::Cast {
            kind: CastKind::Scalar,
            operand,
            is_explicit,
        } if !is_explicit || is_widening(lint, operand, expr) => return of(operand),
        ExprKind::Bound => {
            return of(lint
                .notes
                .bound
                .filter(|&bound| lint.loc(bound) == lint.loc(expr))?);
        }
        ExprKind::Conditional {
            if_true, if_false, ..
        } => return of(if_true).or_else(|| of(if_false)),
        ExprKind::Unary(UnaryOp::Negate | UnaryOp::Complement, operand)
        | ExprKind::Comma(_, operand) => return of(operand),
        ExprKind::Binary {
            op, left, right, ..
        } if types.is_integer(to) == types.is_integer(lint.ty(expr)) => {
            let is_mask = |operand| {
                unit.constant(operand).is_some_and(|mask| {
                    types
                        .integer(to)
                        .is_some_and(|kind| mask >= 0 && kind.holds(mask))
                })
            };
            let is_narrowed = match op {
                BinaryOp::BitAnd => is_mask(left) || is_mask(right),
                BinaryOp::Remainder => is_mask(right) && !types.is_signed(lint.ty(expr)),
                BinaryOp::ShiftRight => unit.constant(right).is_some_and(|count| {
                    8 * i128::from(types.size(lint.ty(expr))) - count
                        <= 8 * i128::from(types.size(to))
                }),
                _ => false,
            };
            if is_narrowed || of(left).is_none() && (op.is_shift() || of(right).is_none()) {
                return None;
            }
        }
        _ => {}
    }
    let width = match lint.kind(lint.written(expr)) {
        ExprKind::Member { member, .. } => types.members[member]
            .bit_field
            .map(|field| u32::from(field.width)),
        _ => None,
    };
    match (types.kind(lint.ty(expr)), types.kind(to)) {
        (TypeKind::Int(from), TypeKind::Int(to)) if width.unwrap_or(from.width()) > to.width() => {
            Some(Warning::Conversion)
        }
        (TypeKind::Int(from), TypeKind::Int(to))
            if from.is_signed() != to.is_signed() && width.is_none() =>
        {
            (from.is_signed() || from.width() == to.width()).then_some(Warning::SignConversion)
        }
        (TypeKind::Int(from), TypeKind::Float(to)) => {
            (width.unwrap_or(from.width()) > precision(to)).then_some(Warning::Conversion)
        }
        (TypeKind::Float(from), target) => {
            let is_narrower =
                !matches!(target, TypeKind::Float(to) if precision(to) >= precision(from));
            (is_narrower && types.is_real(to) && !is_exact(lint, expr, to))
                .then_some(Warning::FloatConversion)
        }
        _ => None,
    }
}

fn is_widening(lint: &Linter, operand: ExprId, cast: ExprId) -> bool {
    let types = &lint.unit.types;
    match (
        types.integer(lint.ty(operand)),
        types.integer(lint.ty(cast)),
    ) {
        (Some(from), Some(to)) => {
            from.width() < to.width() && (to.is_signed() || !from.is_signed())
        }
        _ => false,
    }
}

/// Whether `expr` is a floating constant that `to` holds exactly.
fn is_exact(lint: &Linter, expr: ExprId, to: Ty) -> bool {
    let Some(bits) = Evaluator::new(lint.unit).number(expr) else {
        return false;
    };
    let value = match lint.unit.types.float(lint.ty(expr)) {
        Some(FloatKind::Float) => f32::from_bits(bits as u32).into(),
        Some(FloatKind::Double) => f64::from_bits(bits as u64),
        _ => return true,
    };
    if lint.unit.types.is_integer(to) {
        value.fract() == 0.0
    } else {
        f64::from(value as f32) == value || value.is_nan()
    }
}

fn significant_bits(value: i128) -> u32 {
    (128 - value.unsigned_abs().leading_zeros()).saturating_sub(value.trailing_zeros())
}

fn precision(kind: FloatKind) -> u32 {
    match kind {
        FloatKind::Float => f32::MANTISSA_DIGITS,
        FloatKind::Double => f64::MANTISSA_DIGITS,
        _ => 64,
    }
}

/// `radius * 3.14`, for a `float`
#[inline]
pub fn promoted(lint: &mut Linter, cast: ExprId, operand: ExprId) {
    if lint.session.wants(Warning::DoublePromotion)
        && lint.unit.types.float(lint.ty(operand)) == Some(FloatKind::Float)
        && lint.unit.types.float(lint.ty(cast)) == Some(FloatKind::Double)
        && !lint.notes.assigned.contains(&operand)
    {
        lint.session.warn(
            Warning::DoublePromotion,
            lint.loc(operand),
            "this 'float' is promoted to 'double'",
        );
    }
}

/// `seen[letter]`
pub fn subscript(lint: &mut Linter, index: ExprId, loc: Loc) {
    let index = lint.written(index);
    if matches!(
        lint.unit.types.kind(lint.ty(index)),
        TypeKind::Int(IntKind::Char { .. })
    ) && lint.unit.constant(index).is_none()
    {
        let message = "this subscript is a 'char', which may be negative";
        lint.advise(
            Warning::CharSubscripts,
            loc,
            message,
            "cast it to 'unsigned char'",
        );
    }
}
