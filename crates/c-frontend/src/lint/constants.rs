//! `-Wdiv-by-zero`, `-Woverflow` and the `-Wshift` family: constants that cannot be meant.

use quad_base::{Loc, Warning};

use super::Linter;
use crate::ast::{BinaryOp, ExprId, ExprKind};
use crate::types::{IntKind, Ty};

/// `right` may be a constant.
pub fn operation(lint: &mut Linter, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) {
    match op {
        BinaryOp::Divide | BinaryOp::Remainder
            if matches!(lint.kind(right), ExprKind::Integer(0)) && !loc.is_expanded() =>
        {
            lint.warn_if_evaluated(Warning::DivByZero, loc, "division by zero");
        }
        BinaryOp::ShiftLeft | BinaryOp::ShiftRight => _ = shift(lint, op, left, right, loc),
        BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply => {
            _ = overflow(lint, op, left, right, loc)
        }
        _ => {}
    }
}

/// `1 << 40`. The left operand is promoted already.
fn shift(lint: &mut Linter, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) -> Option<()> {
    let count = lint.unit.constant(right)?;
    let kind = lint.unit.types.integer(lint.ty(left))?;
    let width = i128::from(kind.width());
    if count < 0 {
        let message = format!("the count of this shift is {count}, which is negative");
        lint.warn_if_evaluated(Warning::ShiftCountNegative, loc, message);
    } else if count >= width && !kind.is_precise() {
        let message = format!(
            "a shift by {count} is too far for {}, which has {width} bits",
            lint.quote(lint.ty(left))
        );
        lint.warn_if_evaluated(Warning::ShiftCountOverflow, loc, message);
    } else if op == BinaryOp::ShiftLeft && kind.is_signed() {
        let value = lint.unit.constant(left)?;
        // A shift into the sign bit is let pass.
        let needed = i128::from(128 - value.leading_zeros()) + count;
        if value < 0 {
            lint.warn_if_evaluated(
                Warning::ShiftNegativeValue,
                loc,
                "a negative value is shifted left",
            );
        } else if needed > width {
            let message = format!(
                "{value} << {count} needs {needed} bits, but {} has {width}",
                lint.quote(lint.ty(left))
            );
            lint.warn_if_evaluated(Warning::ShiftOverflow, loc, message);
        }
    }
    Some(())
}

/// `100000 * 100000`
#[inline]
fn overflow(lint: &mut Linter, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) -> Option<()> {
    let ty = lint.ty(left);
    let may_be_constant = match lint.kind(left) {
        ExprKind::Binary { right, .. } => matches!(lint.kind(right), ExprKind::Integer(_)),
        kind => matches!(kind, ExprKind::Integer(_)),
    };
    if !may_be_constant
        || !matches!(ty, Ty::INT | Ty::LONG | Ty::LONG_LONG)
        || ![ty, Ty::INT].contains(&lint.ty(right))
    {
        return None;
    }
    let first = lint.unit.constant(left)?;
    let second = lint.unit.constant(right)?;
    let exact = match op {
        BinaryOp::Add => first + second,
        BinaryOp::Subtract => first - second,
        _ => first * second,
    };
    if !lint.unit.types.integer(ty)?.holds(exact) {
        let message = format!("the result {exact} overflows {}", lint.quote(ty));
        lint.warn_if_evaluated(Warning::Overflow, loc, message);
    }
    Some(())
}

/// `char c = 300;`
pub fn narrowed(lint: &mut Linter, expr: ExprId, to: Ty) -> Option<()> {
    let kind = lint.unit.types.integer(to)?;
    if kind == IntKind::Bool || kind.width() > 64 {
        return None;
    }
    if let ExprKind::Bits(bits) = lint.kind(expr)
        && lint.ty(expr) == Ty::DOUBLE
    {
        let value = f64::from_bits(lint.unit.ast.bits[bits] as u64);
        if !kind.holds(value as i128) {
            let message = format!("{value:e} does not fit in {}", lint.quote(to));
            lint.warn_if_evaluated(Warning::Overflow, lint.loc(expr), message);
        }
        return None;
    }
    let value = lint.unit.constant(expr)?;
    // A value that fits with either sign keeps all its bits.
    let fits_in = |width: u32| (-(1 << width.saturating_sub(1))..1 << width).contains(&value);
    if let Some(field) = lint.notes.bit_field
        && fits_in(kind.width())
        && !fits_in(field.width.into())
    {
        let message = format!(
            "{value} does not fit in a bit-field of width {}",
            field.width
        );
        lint.warn_if_evaluated(Warning::Overflow, lint.loc(expr), message);
    }
    if !fits_in(kind.width()) {
        let message = format!(
            "{value} does not fit in {}, and becomes {}",
            lint.quote(to),
            kind.wrap(value)
        );
        lint.warn_if_evaluated(Warning::Overflow, lint.loc(expr), message);
    }
    Some(())
}
