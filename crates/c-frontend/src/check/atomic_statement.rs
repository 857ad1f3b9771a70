//! `#pragma omp atomic`. Its statement is read as any other, and then its object is reached as if it were `_Atomic`.
//!
//! ```c
//! x = x * e;           // *(_Atomic int *)&x *= e;
//! { v = x; x += e; }   // v = the old value of (*(_Atomic int *)&x += e);
//! ```

use std::mem::discriminant;

use quad_base::{Loc, limits};

use super::{Checker, Name};
use crate::ast::{Ast, CastKind, Expr, ExprId, ExprKind, StmtId, StmtKind};
use crate::types::{Qualifiers, Ty};

#[derive(Clone, Copy, Default)]
pub enum Form {
    Read,
    Write,
    #[default]
    Update,
    Capture,
}

pub fn make_atomic(check: &mut Checker, statement: StmtId, form: Form) {
    let stmt = check.unit.ast.stmts[statement];
    let parts = match stmt.kind {
        StmtKind::Block { items, .. } => check.unit.ast.items[items].to_vec(),
        _ => vec![statement],
    };
    let mut exprs = Vec::new();
    for &part in &parts {
        match check.unit.ast.stmts[part].kind {
            StmtKind::Expr(expr) if check.ty(expr).is_error() => return,
            StmtKind::Expr(expr) => exprs.push(expr),
            _ => {}
        }
    }
    let found = if exprs.len() == parts.len() {
        find_access(check, form, &exprs)
    } else {
        None
    };
    let Some((whole, access)) = found else {
        check.error(
            stmt.loc,
            "this statement has no form that 'omp atomic' allows",
        );
        return;
    };
    let whole = protect(check, whole, access, stmt.loc);
    check.unit.ast.stmts[statement].kind = StmtKind::Expr(whole);
}

/// Gives one expression that does all the work, and the load, assignment or update in it that must be atomic.
fn find_access(check: &mut Checker, form: Form, exprs: &[ExprId]) -> Option<(ExprId, ExprId)> {
    match (form, exprs) {
        (Form::Read, &[whole]) => {
            let load = assigned_value(check, whole)?;
            loaded_object(check, load)?;
            Some((whole, load))
        }
        (Form::Write, &[whole]) => {
            assigned_value(check, whole)?;
            Some((whole, whole))
        }
        (Form::Update, &[whole]) => {
            make_update(check, whole)?;
            Some((whole, whole))
        }
        (Form::Capture, &[whole]) => {
            let update = assigned_value(check, whole)?;
            make_update(check, update)?;
            Some((whole, update))
        }
        (Form::Capture, &[first, second]) => {
            join(check, first, second, true).or_else(|| join(check, second, first, false))
        }
        _ => None,
    }
}

/// The right side of an assignment, before it is converted.
fn assigned_value(check: &Checker, expr: ExprId) -> Option<ExprId> {
    match check.node(expr).kind {
        ExprKind::Assign { value, .. } => Some(check.unit.ast.as_loaded(value)),
        _ => None,
    }
}

fn loaded_object(check: &Checker, expr: ExprId) -> Option<ExprId> {
    match check.node(expr).kind {
        ExprKind::Cast {
            kind: CastKind::Load,
            operand,
            ..
        } => Some(operand),
        _ => None,
    }
}

fn is_written_alike(ast: &Ast, one: ExprId, other: ExprId) -> bool {
    use ExprKind::*;
    let is_node_alike = match (ast.exprs[one].kind, ast.exprs[other].kind) {
        (Integer(one), Integer(other)) => one == other,
        (Name(one), Name(other)) | (Enumerator(one), Enumerator(other)) => one == other,
        (Member { member: one, .. }, Member { member: other, .. }) => one == other,
        (Binary { op: one, .. }, Binary { op: other, .. }) => one == other,
        (Unary(one, _), Unary(other, _)) => one == other,
        (Compare(one, ..), Compare(other, ..)) => one == other,
        (
            PointerOffset {
                is_subtraction: one,
                ..
            },
            PointerOffset {
                is_subtraction: other,
                ..
            },
        )
        | (
            Part {
                is_imaginary: one, ..
            },
            Part {
                is_imaginary: other,
                ..
            },
        ) => one == other,
        (
            one @ (Deref(_)
            | AddressOf(_)
            | Subscript { .. }
            | Cast { .. }
            | Call { .. }
            | Conditional { .. }
            | And(..)
            | Or(..)),
            other,
        ) => discriminant(&one) == discriminant(&other),
        _ => false,
    };
    let mut operands = Vec::new();
    let mut others = Vec::new();
    ast.for_each_operand(one, |operand| operands.push(operand));
    ast.for_each_operand(other, |operand| others.push(operand));
    let is_pair_alike = |(&one, &other)| limits::with_stack(|| is_written_alike(ast, one, other));
    is_node_alike
        && ast.exprs[one].ty == ast.exprs[other].ty
        && operands.len() == others.len()
        && operands.iter().zip(&others).all(is_pair_alike)
}

/// Makes `copy`, which is `v = x`, take its value from the `change` of `x`.
fn join(
    check: &mut Checker,
    copy: ExprId,
    change: ExprId,
    gives_old: bool,
) -> Option<(ExprId, ExprId)> {
    let load = assigned_value(check, copy)?;
    let (ExprKind::Assign { target, .. } | ExprKind::Update { target, .. }) =
        check.node(change).kind
    else {
        return None;
    };
    if !is_written_alike(&check.unit.ast, loaded_object(check, load)?, target) {
        return None;
    }
    if make_update(check, change).is_none() {
        // An exchange: the new value does not depend on the old.
        let ExprKind::Assign { value, .. } = check.node(change).kind else {
            return None;
        };
        let operand = replace(check, value, ExprKind::Bound);
        check.unit.ast.exprs[change].kind = ExprKind::Update {
            target,
            operand,
            result: value,
            is_postfix: true,
        };
    }
    let mut update = check.node(change);
    if let ExprKind::Update { is_postfix, .. } = &mut update.kind {
        *is_postfix = gives_old;
    }
    check.unit.ast.exprs[load] = update;
    Some((copy, load))
}

/// Turns `x = x op e` or `x = e op x` into an update, unless `expr` is one.
fn make_update(check: &mut Checker, expr: ExprId) -> Option<()> {
    let (target, value) = match check.node(expr).kind {
        ExprKind::Update { .. } => return Some(()),
        ExprKind::Assign { target, value, .. } => (target, value),
        _ => return None,
    };
    let (ExprKind::Binary { left, right, .. }
    | ExprKind::PointerOffset {
        pointer: left,
        index: right,
        ..
    }) = check.node(check.unit.ast.as_loaded(value)).kind
    else {
        return None;
    };
    let reads_target = |side| {
        let object = loaded_object(check, check.unit.ast.as_loaded(side));
        object.is_some_and(|object| is_written_alike(&check.unit.ast, object, target))
    };
    let (old, other) = if reads_target(left) {
        (left, right)
    } else if reads_target(right) {
        (right, left)
    } else {
        return None;
    };
    replace(check, check.unit.ast.as_loaded(old), ExprKind::OldValue);
    let operand = replace(check, other, ExprKind::Bound);
    // Lowering takes a bare sum or difference to have the old value on its left.
    let mut result = value;
    if old == right {
        result = check.implicit(CastKind::Retype, value, check.ty(value));
    }
    check.unit.ast.exprs[expr].kind = ExprKind::Update {
        target,
        operand,
        result,
        is_postfix: false,
    };
    Some(())
}

/// Puts `kind` in the place of `expr`, and gives a new node for what was there.
fn replace(check: &mut Checker, expr: ExprId, kind: ExprKind) -> ExprId {
    let node = check.node(expr);
    check.unit.ast.exprs[expr].kind = kind;
    check.unit.ast.exprs.push(node)
}

fn protect(check: &mut Checker, whole: ExprId, access: ExprId, loc: Loc) -> ExprId {
    let (object, operand) = match check.node(access).kind {
        ExprKind::Assign { target, value, .. } => (target, Some(value)),
        ExprKind::Update {
            target, operand, ..
        } => (target, Some(operand)),
        ExprKind::Cast { operand, .. } => (operand, None),
        _ => unreachable!("only these are accesses"),
    };
    let ty = check.ty(object);
    let types = &check.unit.types;
    if !types.is_scalar(ty) {
        return check.error(loc, "'omp atomic' needs an object of a scalar type");
    }
    let size = types.size(ty);
    let is_word = size <= 8 && size == types.align(ty).into();
    if is_word && check.bit_field(object).is_none() && !check.is_big_endian(object) {
        let plain = check.unit.ast.exprs.push(check.node(object));
        let address = check.address_of(plain, loc);
        let atomic = check.unit.types.qualified(ty, Qualifiers::ATOMIC);
        let pointer = check.unit.types.pointer_to(atomic);
        let address = check.convert(address, pointer);
        check.unit.ast.exprs[object] = Expr {
            kind: ExprKind::Deref(address),
            ty: atomic,
            loc,
        };
        return whole;
    }

    // No instruction can reach it, so the library's lock guards it. The operand may take that lock too, and so comes first.
    if let Some(variable) = check.named_variable(object) {
        check.unit.decls[variable].usage.is_aliased = true;
    }
    let mut body = call(check, "GOMP_atomic_end", loc);
    for earlier in [whole, call(check, "GOMP_atomic_start", loc)] {
        body = check.expr(ExprKind::Comma(earlier, body), Ty::VOID, loc);
    }
    match operand {
        Some(operand) if !matches!(check.node(operand).kind, ExprKind::Integer(_)) => {
            let value = replace(check, operand, ExprKind::Bound);
            check.expr(ExprKind::Let { value, body }, Ty::VOID, loc)
        }
        _ => body,
    }
}

fn call(check: &mut Checker, function: &str, loc: Loc) -> ExprId {
    let name = Name::new(check.session.names.intern(function), loc);
    let function = check.identifier(name);
    check.call(function, &mut [], loc)
}
