//! `-Wparentheses` and `-Wlogical-not-parentheses`: operators that group in a way that readers get wrong.

use quad_base::{Diagnostic, Loc, Warning};

use super::{Linter, boolean};
use crate::ast::{BinaryOp, CompareOp, ExprId, ExprKind, UnaryOp};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Or,
    And,
    Compare(CompareOp),
    Binary(BinaryOp),
}

#[derive(Clone, Copy)]
pub(crate) struct Operand {
    pub expr: ExprId,
    pub is_parenthesized: bool,
}

impl Operator {
    fn spelling(self) -> &'static str {
        match self {
            Operator::Or => "||",
            Operator::And => "&&",
            Operator::Compare(op) => op.spelling(),
            Operator::Binary(op) => op.spelling(),
        }
    }
}

/// `if (x = 0)`
pub fn assignment_as_condition(lint: &mut Linter, expr: ExprId) {
    let ExprKind::Assign {
        is_parenthesized: false,
        target,
        ..
    } = lint.kind(expr)
    else {
        return;
    };
    if lint.ty(target).bare() != crate::types::Ty::BOOL
        || lint.session.warnings.is_unasked(Warning::Parentheses)
    {
        let help = "write '==' to compare, or put the assignment in parentheses if it is meant";
        lint.advise(
            Warning::Parentheses,
            lint.loc(expr),
            "this assignment is used as a condition",
            help,
        );
    }
}

/// `flags & MASK == 0`
pub fn precedence(lint: &mut Linter, outer: Operator, left: Operand, right: Operand, loc: Loc) {
    if !left.is_parenthesized
        && let ExprKind::Unary(UnaryOp::Not, operand) = lint.kind(left.expr)
    {
        negated_left(lint, outer, operand, right.expr, loc);
    }
    for operand in [left, right] {
        if operand.is_parenthesized {
            continue;
        }
        let inner = match lint.kind(operand.expr) {
            ExprKind::Binary { op, .. } => Operator::Binary(op),
            ExprKind::Compare(op, ..) => Operator::Compare(op),
            ExprKind::And(..) => Operator::And,
            _ => continue,
        };
        if !is_confusing(outer, inner) || !lint.is_written(lint.loc(operand.expr), inner.spelling())
        {
            continue;
        }
        // Most who write `a && b || c` mean just that.
        if inner == Operator::And && lint.session.warnings.is_unasked(Warning::Parentheses) {
            continue;
        }
        let message = format!(
            "'{}' is done before '{}' here",
            inner.spelling(),
            outer.spelling()
        );
        let help = match (outer, inner) {
            (Operator::Compare(one), Operator::Compare(other))
                if !one.is_equality() && !other.is_equality() =>
            {
                "the first comparison gives 0 or 1; to test a range, join two comparisons with '&&'"
            }
            _ => "add parentheses to show what is meant",
        };
        lint.advise(Warning::Parentheses, lint.loc(operand.expr), message, help);
    }
}

fn is_confusing(outer: Operator, inner: Operator) -> bool {
    use BinaryOp::*;
    use Operator::{And, Binary, Compare, Or};
    match outer {
        Or => inner == And,
        Compare(_) => matches!(inner, Compare(_)),
        Binary(ShiftLeft | ShiftRight) => matches!(inner, Binary(Add | Subtract)),
        Binary(BitAnd) => matches!(inner, Binary(Add | Subtract) | Compare(_)),
        Binary(BitXor) => matches!(inner, Binary(Add | Subtract | BitAnd) | Compare(_)),
        Binary(BitOr) => matches!(inner, Binary(Add | Subtract | BitAnd | BitXor) | Compare(_)),
        And | Binary(_) => false,
    }
}

/// `!a == b`, and `!flags & MASK`
fn negated_left(lint: &mut Linter, outer: Operator, negated: ExprId, right: ExprId, loc: Loc) {
    let warning = match outer {
        Operator::Compare(_) => Warning::LogicalNotParentheses,
        Operator::Binary(BinaryOp::BitAnd | BinaryOp::BitOr) => Warning::Parentheses,
        _ => return,
    };
    // `!x == 0` means the same either way.
    let is_harmless = matches!(outer, Operator::Compare(op) if op.is_equality())
        && lint.unit.constant(right) == Some(0);
    let is_truth = boolean::is_truth(lint, negated) || boolean::is_truth(lint, right);
    if !is_harmless && !is_truth && lint.unit.constant(negated).is_none() {
        let message = format!(
            "the '!' applies only to the left side of this '{}'",
            outer.spelling()
        );
        let diagnostic = Diagnostic::named(warning, loc.span(outer.spelling().len()), message);
        lint.session
            .report(diagnostic.with_help("add parentheses to show what is meant"));
    }
}
