//! `-Wdiv-by-zero` and `-Woverflow`: constants that cannot be meant.

use quad_base::{Loc, Warning};

use super::Linter;
use crate::ast::{ExprId, ExprKind};
use crate::types::{IntKind, Ty};

/// `x / 0`
#[inline]
pub fn division_by_zero(lint: &mut Linter, divisor: ExprId, loc: Loc) {
    if matches!(lint.kind(divisor), ExprKind::Integer(0)) && !loc.is_expanded() {
        lint.warn_if_evaluated(Warning::DivByZero, loc, "division by zero");
    }
}

/// `char c = 300;`
pub fn narrowed_literal(lint: &mut Linter, literal: ExprId, value: i64, to: Ty) {
    let types = &lint.unit.types;
    let (Some(from), Some(kind)) = (types.integer(lint.ty(literal)), types.integer(to)) else {
        return;
    };
    let value = from.wrap(value.into());
    if kind != IntKind::Bool && value > 0 && !kind.to_unsigned().holds(value) {
        let to = lint.quote(to);
        let wrapped = kind.wrap(value);
        let message = format!("{value} does not fit in {to}, and becomes {wrapped}");
        lint.warn_if_evaluated(Warning::Overflow, lint.loc(literal), message);
    }
}
