//! The liberties of a snippet, which is the body of `main` given on the command line.

use quad_base::Loc;

use super::{Checker, Name, literal};
use crate::ast::{ExprId, ExprKind};
use crate::types::{FloatKind, IntKind, Ty, TypeKind};
use crate::unit::{Decl, DeclKind};

/// Functions that are called for what they print, and not for their results.
const PRINTERS: &[&str] = &[
    "printf", "fprintf", "puts", "fputs", "putchar", "putc", "fputc", "fwrite", "fflush",
];

/// Whether the parser is in the snippet's `main` itself.
pub fn is_inside(check: &Checker) -> bool {
    if !check.options.is_snippet || check.functions.is_in_nested() {
        return false;
    }
    let Some(function) = check.functions.current_decl() else {
        return false;
    };
    check.session.names.bytes(check.unit.decls[function].name) == b"main"
}

/// `main` is declared in a system header, but its body is the user's and starts at `loc`.
pub fn begin(check: &mut Checker, loc: Loc) {
    if let Some(main) = check.functions.current_decl() {
        check.unit.decls[main].loc = loc;
    }
    check.unit.scopes[check.scopes.current()].start = loc;
}

/// Whether assigning to `name` declares it. A function or type from the standard headers gives way.
pub fn is_free(check: &Checker, name: Name) -> bool {
    let is_taken = |decl: &Decl| decl.is_variable() || !check.session.sources.is_system(decl.loc);
    check
        .scopes
        .lookup(name.symbol)
        .is_none_or(|id| !is_taken(&check.unit.decls[id]))
}

/// Declares `name` for the rest of `main`, with the type of `value`, and assigns that.
pub fn declare_by_assignment(check: &mut Checker, name: Name, value: ExprId, loc: Loc) -> ExprId {
    let value = check.value(value);
    if is_free(check, name) {
        let kind = DeclKind::Local { is_register: false };
        let scope = check.scopes.outermost();
        let decl = check.unit.decls.push(Decl::new(
            name.symbol,
            kind,
            check.ty(value),
            name.loc,
            scope,
        ));
        check.scopes.bind_for_good(name.symbol, decl, scope);
    }
    let target = check.identifier(name);
    check.assign(target, value, loc)
}

/// A call that prints the value of `expr`.
pub fn printed(check: &mut Checker, expr: ExprId) -> ExprId {
    let value = check.value(expr);
    let ty = check.ty(value);
    let loc = check.loc(value);
    let format = match check.kind(check.unit.types.promoted_argument(ty)) {
        TypeKind::Void | TypeKind::Error => return value,
        _ if check.options.keeps_final_value => return value,
        _ if is_printer_call(check, value) => return value,
        TypeKind::Int(IntKind::Int(_)) => "%d",
        TypeKind::Int(IntKind::UInt(_)) => "%u",
        TypeKind::Int(IntKind::Long(_)) => "%ld",
        TypeKind::Int(IntKind::ULong(_)) => "%lu",
        TypeKind::Int(IntKind::LongLong(_)) => "%lld",
        TypeKind::Int(IntKind::ULongLong(_)) => "%llu",
        TypeKind::Float(FloatKind::Double) if check.unit.types.size(ty) == 4 => "%.7g",
        TypeKind::Float(FloatKind::Double) => "%.15g",
        TypeKind::Float(FloatKind::LongDouble) => "%.18Lg",
        TypeKind::Pointer(target)
            if matches!(check.kind(target), TypeKind::Int(IntKind::Char { .. })) =>
        {
            "%s"
        }
        TypeKind::Pointer(_) | TypeKind::NullPointer => "%p",
        _ => {
            let message = format!("a snippet cannot print a value of type {}", check.quote(ty));
            return check.error(loc, message);
        }
    };
    let value = if format == "%p" {
        check.convert(value, Ty::VOID_POINTER)
    } else {
        value
    };
    let format = literal::string_of(check, format!("{format}\n").into_bytes(), Ty::CHAR, loc);
    let symbol = check.session.names.intern("printf");
    let printf = check.identifier(Name::new(symbol, loc));
    check.call(printf, &mut [format, value], loc)
}

fn is_printer_call(check: &Checker, expr: ExprId) -> bool {
    let ExprKind::Call { callee, .. } = check.node(expr).kind else {
        return false;
    };
    let ExprKind::Name(decl) = check.node(check.unit.ast.as_written(callee)).kind else {
        return false;
    };
    PRINTERS.contains(&check.text(check.unit.decls[decl].name).as_str())
}
