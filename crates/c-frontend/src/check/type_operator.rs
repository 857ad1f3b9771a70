//! The operators that ask about types: `sizeof`, `_Alignof`, `typeof`, `_Generic` and `offsetof`.

use quad_base::Loc;

use super::Checker;
use crate::ast::{CastKind, ExprId, ExprKind};
use crate::types::{Ty, TypeKind};

/// The two differ only for a vector that is wider than the registers, and for what holds one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Alignment {
    /// `__alignof__`: the one that objects and members get.
    Preferred,
    /// `_Alignof`
    Least,
}

/// One `type: result` of a `_Generic`.
#[derive(Clone, Copy)]
pub(crate) struct Association {
    /// Missing for `default`.
    pub ty: Option<Ty>,
    pub loc: Loc,
    pub result: ExprId,
}

/// `expr`, preceded by the array lengths that have come up since there were `mark` of them.
#[inline]
pub fn after_sizes(check: &mut Checker, mark: usize, mut expr: ExprId) -> ExprId {
    if check.pending_sizes.len() <= mark {
        return expr;
    }
    let loc = check.loc(expr);
    let is_lvalue = check.is_lvalue(expr);
    if is_lvalue {
        expr = check.address_of(expr, loc);
    }
    for size in check.pending_sizes.split_off(mark).into_iter().rev() {
        expr = check.sequence(size, expr, loc);
    }
    if is_lvalue {
        check.deref(expr, loc)
    } else {
        expr
    }
}

fn require_measurable(check: &mut Checker, ty: Ty, operator: &str, loc: Loc) -> bool {
    match check.kind(ty) {
        TypeKind::Error => return false,
        TypeKind::Void | TypeKind::Function(_) => check.extension(
            loc,
            &format!("ISO C forbids '{operator}' of 'void' and of functions"),
        ),
        _ if check.unit.types.is_complete(ty) => {}
        _ => {
            let message = format!(
                "cannot apply '{operator}' to the incomplete type {}",
                check.quote(ty)
            );
            check.error(loc, message);
            return false;
        }
    }
    true
}

pub fn size_of_type(check: &mut Checker, ty: Ty, loc: Loc) -> ExprId {
    if !require_measurable(check, ty, "sizeof", loc) {
        check.error_node(loc)
    } else if check.unit.types.has_variable_size(ty) {
        check.expr(ExprKind::SizeOf(ty), check.unit.types.size_t(), loc)
    } else {
        check.expr(
            ExprKind::Integer(check.unit.types.size(ty) as i64),
            check.unit.types.size_t(),
            loc,
        )
    }
}

pub fn size_of_expr(check: &mut Checker, operand: ExprId, loc: Loc) -> ExprId {
    if check.bit_field(operand).is_some() {
        return check.error(loc, "cannot apply 'sizeof' to a bit-field");
    }
    let ty = check.ty(operand);
    let size = size_of_type(check, ty, loc);
    check.lint().size_of(size, ty, Some(operand));
    if matches!(check.node(size).kind, ExprKind::SizeOf(_)) {
        check.sequence(operand, size, loc)
    } else {
        size
    }
}

pub fn align_of_type(check: &mut Checker, ty: Ty, alignment: Alignment, loc: Loc) -> ExprId {
    if !require_measurable(check, ty, "_Alignof", loc) {
        return check.error_node(loc);
    }
    let types = &check.unit.types;
    let mut align = types.align(ty);
    if alignment == Alignment::Least && !types.has_asked_align(ty) {
        align = align.min(types.largest_align());
    }
    check.integer(align.into(), check.unit.types.size_t(), loc)
}

pub fn align_of_expr(check: &mut Checker, operand: ExprId, loc: Loc) -> ExprId {
    let align = match check.node(operand).kind {
        _ if check.bit_field(operand).is_some() => {
            return check.error(loc, "cannot apply '_Alignof' to a bit-field");
        }
        ExprKind::Name(decl) => check.unit.align_of(decl),
        ExprKind::Member { member, .. } => check.unit.types.members[member].align,
        _ => return align_of_type(check, check.ty(operand), Alignment::Preferred, loc),
    };
    check.integer(align.into(), check.unit.types.size_t(), loc)
}

/// The operand is evaluated if its type is variably modified (C23 6.7.3.6).
pub fn type_of(check: &mut Checker, operand: ExprId) -> Ty {
    if check.bit_field(operand).is_some() {
        check.error(check.loc(operand), "cannot apply 'typeof' to a bit-field");
    }
    let ty = check.ty(operand);
    if check.unit.types.is_variably_modified(ty)
        && !matches!(check.node(operand).kind, ExprKind::Name(_))
    {
        let evaluated = check.value(operand);
        check.pending_sizes.push(evaluated);
    }
    ty
}

/// `_Generic(control, associations)` is the result of the association whose type is that of `control`.
pub fn generic_selection(
    check: &mut Checker,
    control: ExprId,
    associations: &[Association],
    loc: Loc,
) -> ExprId {
    let control = check.value(control);
    let ty = check.ty(control);
    for (index, association) in associations.iter().enumerate() {
        let types = &check.unit.types;
        let clashes = |earlier: &Association| match (earlier.ty, association.ty) {
            (Some(earlier), Some(own)) => types.compatible(earlier, own),
            (earlier, own) => earlier == own,
        };
        if association.ty.is_some_and(Ty::is_error) {
            return check.error_node(association.loc);
        }
        if let Some(own) = association.ty
            && (!types.is_complete(own) || types.is_variably_modified(own))
        {
            let message = format!(
                "a '_Generic' association needs a complete type of fixed size, not {}",
                check.quote(own)
            );
            check.error(association.loc, message);
        } else if associations[..index].iter().any(clashes) {
            let message = "this '_Generic' association repeats an earlier one";
            check.error(association.loc, message);
        }
    }
    let types = &check.unit.types;
    let matches = |choice: &&Association| choice.ty.is_some_and(|own| types.compatible(own, ty));
    let default = associations.iter().find(|choice| choice.ty.is_none());
    match associations.iter().find(matches).or(default) {
        Some(chosen) if !ty.is_error() => chosen.result,
        _ => check.reject(&[ty], loc, |check| {
            format!("no '_Generic' association matches {}", check.quote(ty))
        }),
    }
}

/// An object of type `ty` at address zero, whose members' addresses are their offsets.
pub fn object_at_zero(check: &mut Checker, ty: Ty, loc: Loc) -> ExprId {
    let pointer = check.unit.types.pointer_to(ty);
    let zero = check.expr(ExprKind::Integer(0), pointer, loc);
    check.expr(ExprKind::Deref(zero), ty, loc)
}

pub fn offset_of(check: &mut Checker, member: ExprId, loc: Loc) -> ExprId {
    let address = if check.is_big_endian(member) && check.bit_field(member).is_none() {
        let pointer = check.unit.types.pointer_to(check.ty(member));
        check.expr(ExprKind::AddressOf(member), pointer, loc)
    } else {
        check.address_of(member, loc)
    };
    if check.ty(address).is_error() {
        return address;
    }
    let offset = check.implicit(CastKind::Scalar, address, check.unit.types.size_t());
    // With a variable subscript, it is computed at run time.
    match check.unit.folded(offset) {
        Some(bytes) => check.integer(bytes, check.unit.types.size_t(), loc),
        None => offset,
    }
}

pub fn types_compatible(check: &mut Checker, left: Ty, right: Ty, loc: Loc) -> ExprId {
    check.integer(
        check.unit.types.compatible_unqualified(left, right).into(),
        Ty::INT,
        loc,
    )
}
