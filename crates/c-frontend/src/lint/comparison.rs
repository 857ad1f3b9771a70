//! Comparisons whose result is known from their form: `-Wtype-limits`, `-Wbool-compare`, `-Wtautological-compare`.

use quad_base::{Loc, Span, Warning};

use super::{Linter, address, boolean, sign_compare};
use crate::ast::{BinaryOp, CastKind, CompareOp, ExprId, ExprKind};
use crate::types::TypeKind;

/// The operands have been converted to one type.
pub fn check(lint: &mut Linter, op: CompareOp, left: ExprId, right: ExprId, loc: Loc) {
    let unit = lint.unit;
    let span = loc.span(op.spelling().len());
    match unit.types.kind(lint.ty(left)) {
        TypeKind::Pointer(_) => address::comparison(lint, op, left, right, loc),
        TypeKind::Int(_) | TypeKind::Enum(_) => {
            enumerations(lint, left, right, span);
            sign_compare::check(lint, op, [left, right], loc);
            match (unit.constant(left), unit.constant(right)) {
                (None, None) => {}
                (None, Some(value)) => return with_constant(lint, op, left, value, span),
                (Some(value), None) => {
                    return with_constant(lint, op.swapped(), right, value, span);
                }
                (Some(_), Some(_)) => return,
            }
        }
        TypeKind::Float(_) if op.is_equality() => {
            return lint.session.warn(
                Warning::FloatEqual,
                span,
                "floating-point numbers are compared exactly",
            );
        }
        _ => return,
    }
    if unit.is_same(left, right)
        && !loc.is_expanded()
        && is_plainly_written(lint, left)
        && is_plainly_written(lint, right)
    {
        let truth = op.holds_between((0, 0), (0, 0)) == Some(true);
        let message = format!("a value is compared with itself, which is always {truth}");
        lint.session
            .warn(Warning::TautologicalCompare, span, message);
    }
}

/// Whether no macro, cast or constant index could make `expr` differ in another build.
fn is_plainly_written(lint: &Linter, expr: ExprId) -> bool {
    let mut is_plain = !lint.loc(expr).is_expanded();
    is_plain &= match lint.kind(expr) {
        ExprKind::Subscript { index, .. } => lint.unit.constant(index).is_none(),
        kind => !matches!(
            kind,
            ExprKind::Cast {
                is_explicit: true,
                ..
            }
        ),
    };
    lint.unit.ast.for_each_operand(expr, |operand| {
        is_plain = is_plain && is_plainly_written(lint, operand)
    });
    is_plain
}

/// `colour == SQUARE`
fn enumerations(lint: &mut Linter, left: ExprId, right: ExprId, span: Span) {
    if let Some(one) = super::conversion::enumeration_of(lint, left)
        && let Some(other) = super::conversion::enumeration_of(lint, right)
        && one != other
    {
        lint.session.warn(
            Warning::EnumCompare,
            span,
            "values of two different enumerations are compared",
        );
    }
}

/// `operand op value`
fn with_constant(lint: &mut Linter, op: CompareOp, operand: ExprId, value: i128, span: Span) {
    let unit = lint.unit;
    let written = lint.written(operand);
    if boolean::is_truth(lint, written) {
        if let Some(truth) = op.holds_between((0, 1), (value, value)) {
            let message = format!(
                "a truth value is 0 or 1, so its comparison with {value} is always {truth}"
            );
            lint.session.warn(Warning::BoolCompare, span, message);
        }
        return;
    }
    if let ExprKind::Binary {
        op: bitwise @ (BinaryOp::BitAnd | BinaryOp::BitOr),
        left,
        right,
        ..
    } = lint.kind(operand)
        && op.is_equality()
        && !span.start.is_expanded()
        && !lint.loc(operand).is_expanded()
        && let Some(mask) = unit.constant(right).or_else(|| unit.constant(left))
    {
        let closest = if bitwise == BinaryOp::BitAnd {
            value & mask
        } else {
            value | mask
        };
        if closest != value {
            let message = format!(
                "after '{} {mask}', no value can equal {value}",
                bitwise.spelling()
            );
            lint.session
                .warn(Warning::TautologicalCompare, span, message);
        }
    }
    if lint.session.wants(Warning::TypeLimits) {
        limits(lint, op, operand, value, span);
    }
}

/// `size >= 0`
fn limits(
    lint: &mut Linter,
    op: CompareOp,
    operand: ExprId,
    value: i128,
    span: Span,
) -> Option<()> {
    let types = &lint.unit.types;
    let own = match lint.kind(operand) {
        ExprKind::Cast {
            kind: CastKind::Scalar,
            operand,
            is_explicit: false,
        } => operand,
        _ => operand,
    };
    let common = types.integer(lint.ty(operand))?;
    // The type behind an enumeration is the compiler's choice.
    let TypeKind::Int(kind) = types.kind(lint.ty(lint.written(own))) else {
        return None;
    };
    if kind.width() > 64 || kind.is_signed() && !common.is_signed() {
        return None;
    }
    let is_widened = kind.width() < common.width() && types.integer(lint.ty(own)) == Some(kind);
    // Whether a value can pass the top of its own type depends on the target, so only zero counts.
    let is_at_zero = value == 0 && !common.is_signed();
    if !is_widened && !is_at_zero {
        return None;
    }
    let (low, high) = kind.range();
    let truth = op.holds_between((low, high), (value, value))?;
    if lint.session.warnings.is_unasked(Warning::TypeLimits)
        && (span.start.is_expanded() || kind.width() > 8 && op != CompareOp::GreaterEqual)
    {
        return None;
    }
    let ty = lint.quote(lint.ty(own));
    let message = format!("this is always {truth}, since {ty} holds only {low} to {high}");
    lint.session.warn(Warning::TypeLimits, span, message);
    Some(())
}
