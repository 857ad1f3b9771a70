//! `-Wbool-operation` and `-Wint-in-bool-context`: truth values used as numbers, and numbers as truth values.

use quad_base::{Diagnostic, Loc, Warning};

use super::{Linter, address};
use crate::ast::{BinaryOp, ExprId, ExprKind, UnaryOp};
use crate::types::IntKind;

/// Whether `expr` can only be 0 or 1, by its type or its operator.
pub fn is_truth(lint: &Linter, expr: ExprId) -> bool {
    use ExprKind::*;
    let expr = lint.written(expr);
    match lint.unit.types.integer(lint.ty(expr)) {
        Some(IntKind::Bool) => true,
        Some(_) => matches!(
            lint.kind(expr),
            Compare(..) | And(..) | Or(..) | Unary(UnaryOp::Not, _)
        ),
        None => false,
    }
}

/// `~done`
pub fn unary(lint: &mut Linter, op: UnaryOp, operand: ExprId, loc: Loc) {
    if op == UnaryOp::Not {
        integer_as_truth(lint, operand);
        address::as_truth(lint, operand, loc);
    } else if op == UnaryOp::Complement
        && is_truth(lint, operand)
        && lint.unit.constant(operand).is_none()
    {
        let diagnostic = Diagnostic::named(
            Warning::BoolOperation,
            loc,
            "'~' of a truth value is never zero",
        );
        lint.session.report(
            diagnostic
                .with_help("write '!' to negate it")
                .with_edit(loc.into(), "!"),
        );
    }
}

/// `done++`
pub fn update(lint: &mut Linter, target: ExprId, operand: ExprId, loc: Loc) {
    // The 1 of a step has the place of its operator.
    if lint.loc(operand) == loc && lint.unit.types.integer(lint.ty(target)) == Some(IntKind::Bool) {
        lint.session.warn(
            Warning::BoolOperation,
            loc.span(2),
            "a truth value cannot count up or down",
        );
    }
}

/// `if (a * b)`, and `if (a ? 2 : 3)`
pub fn integer_as_truth(lint: &mut Linter, expr: ExprId) {
    let unit = lint.unit;
    let loc = lint.loc(expr);
    if loc.is_expanded() {
        return;
    }
    let (message, help) = match lint.kind(expr) {
        ExprKind::Binary { .. } if unit.constant(expr).is_some() => return,
        ExprKind::Binary {
            op: BinaryOp::Multiply,
            ..
        } => (
            "a product is used as a truth value",
            "write '&&' to test both",
        ),
        ExprKind::Binary {
            op: BinaryOp::ShiftLeft,
            ..
        } if unit.types.is_signed(lint.ty(expr)) => {
            ("a shift is used as a truth value", "write '<' to compare")
        }
        ExprKind::Conditional {
            if_true, if_false, ..
        } => match (unit.constant(if_true), unit.constant(if_false)) {
            (Some(one), Some(other)) if one != 0 && other != 0 && (one, other) != (1, 1) => (
                "both results of this '?:' are true",
                "add parentheses to show what is meant",
            ),
            _ => return,
        },
        _ => return,
    };
    lint.advise(Warning::IntInBoolContext, loc, message, help);
}
