//! `-Wsign-compare`: in `i < sizeof x`, a negative `i` becomes a huge number.

use quad_base::{Loc, Warning};

use super::Linter;
use crate::ast::{BinaryOp, CastKind, CompareOp, ExprId, ExprKind, UnaryOp};
use crate::types::{Ty, TypeKind};

/// How many operators deep to look for a reason why a value is not negative.
const DEEPEST: u32 = 16;

/// The operands have been converted to one type.
pub fn check(lint: &mut Linter, op: CompareOp, operands: [ExprId; 2], loc: Loc) {
    if !lint.session.wants(Warning::SignCompare) {
        return;
    }
    let types = &lint.unit.types;
    let common = lint.ty(operands[0]);
    let [left, right] = operands.map(|operand| unconverted(lint, operand));
    if is_widened_complement(lint, left) && is_narrow_unsigned(lint, right)
        || is_widened_complement(lint, right) && is_narrow_unsigned(lint, left)
    {
        let message = "'~' sets the high bits of an 'int', which the other side never has";
        return lint.warn_if_evaluated(Warning::SignCompare, loc, message);
    }
    if !types.is_integer(common) || types.is_signed(common) {
        return;
    }
    let (signed, other) = if types.is_signed(lint.ty(left)) {
        (left, right)
    } else if types.is_signed(lint.ty(right)) {
        (right, left)
    } else {
        return;
    };
    // No negative number becomes equal to a small constant.
    let is_small = |value: i128| value >> (types.size(common) * 8 - 1) == 0;
    if op.is_equality() && lint.unit.folded(other).is_some_and(is_small) {
        return;
    }
    if may_be_negative(lint, signed, 0) {
        let left = lint.quote(lint.ty(left));
        let right = lint.quote(lint.ty(right));
        let message = format!(
            "comparison of {left} with {right}, which treats a negative value as a huge one"
        );
        lint.warn_if_evaluated(Warning::SignCompare, loc, message);
    }
}

fn is_narrow_unsigned(lint: &Linter, expr: ExprId) -> bool {
    let kind = lint.unit.types.integer(lint.ty(lint.written(expr)));
    kind.is_some_and(|kind| !kind.is_signed() && (8..32).contains(&kind.width()))
}

/// `~byte`
fn is_widened_complement(lint: &Linter, expr: ExprId) -> bool {
    match lint.kind(expr) {
        ExprKind::Unary(UnaryOp::Complement, operand) => is_narrow_unsigned(lint, operand),
        _ => false,
    }
}

/// `is_known ? size : -offset`, whose type is `common`
pub fn branches(lint: &mut Linter, branches: [ExprId; 2], common: Ty) {
    let types = &lint.unit.types;
    if !lint.session.wants(Warning::SignCompare)
        || !types.is_integer(common)
        || types.is_signed(common)
    {
        return;
    }
    for branch in branches {
        let branch = unconverted(lint, branch);
        if may_be_negative(lint, branch, 0) {
            let message = format!(
                "this branch of '?:' becomes {}, which treats a negative value as a huge one",
                lint.quote(common)
            );
            lint.session
                .warn(Warning::SignCompare, lint.loc(branch), message);
        }
    }
}

/// The value before the usual arithmetic conversions.
pub fn unconverted(lint: &Linter, operand: ExprId) -> ExprId {
    match lint.kind(operand) {
        ExprKind::Cast {
            kind: CastKind::Scalar | CastKind::Retype,
            operand,
            is_explicit: false,
        } => operand,
        _ => operand,
    }
}

/// Errs towards no.
pub fn may_be_negative(lint: &Linter, expr: ExprId, depth: u32) -> bool {
    let types = &lint.unit.types;
    if let Some(value) = lint.unit.folded(expr) {
        return value < 0;
    }
    if !types.is_signed(lint.ty(expr)) {
        return false;
    }
    let may_be = |operand| depth < DEEPEST && may_be_negative(lint, operand, depth + 1);
    match lint.kind(expr) {
        ExprKind::Cast {
            kind: CastKind::Load,
            operand,
            ..
        } => matches!(types.kind(lint.ty(operand)), TypeKind::Int(kind) if kind.is_signed()),
        ExprKind::Cast { operand, .. } => {
            let own = lint.ty(operand);
            let is_unsigned = matches!(types.kind(own), TypeKind::Int(kind) if !kind.is_signed());
            let is_unknown = matches!(
                lint.kind(operand),
                ExprKind::Cast {
                    kind: CastKind::Load,
                    ..
                } | ExprKind::Call { .. }
            );
            may_be(operand)
                || is_unsigned && is_unknown && types.size(own) >= types.size(lint.ty(expr))
        }
        ExprKind::Binary {
            op, left, right, ..
        } => match op {
            BinaryOp::BitAnd => may_be(left) && may_be(right),
            BinaryOp::Remainder | BinaryOp::ShiftRight => may_be(left),
            _ => may_be(left) || may_be(right),
        },
        ExprKind::Unary(op, _) => op != UnaryOp::Not,
        ExprKind::Call { .. } | ExprKind::PointerDifference(..) | ExprKind::Update { .. } => true,
        _ => false,
    }
}
