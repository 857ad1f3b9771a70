//! Linkage: when two declarations are of one entity, and whether they agree (C17 6.2.2, 6.2.7).
//!
//! ```c
//! extern int a[];
//! void f(void) { extern int a[3]; }    // The same `a`, whose type is now the composite of the two.
//! ```

use quad_base::{Diagnostic, Loc, Symbol, Warning};

use super::{Checker, Name};
use crate::types::Ty;
use crate::unit::{DeclId, DeclKind, Linkage, State};

#[cold]
fn conflict(check: &mut Checker, name: Name, earlier: DeclId, message: String) {
    let mut error = Diagnostic::error(check.span(name), message);
    let decl = &check.unit.decls[earlier];
    // The compiler's own typedefs have no place to show.
    if decl.loc != Loc::NONE {
        let note = match decl.state {
            State::Implicit => "this call declared it implicitly",
            _ => "the earlier declaration is here",
        };
        error = error.with_note(check.decl_span(earlier), note);
    }
    check.session.report(error);
}

/// Declares something that can be declared only once in a scope.
pub fn declare_unlinked(check: &mut Checker, name: Name, kind: DeclKind, ty: Ty) -> DeclId {
    let id = check.add_decl(name, kind, ty);
    if name.symbol != Symbol::EMPTY {
        if let Some(earlier) = check.scopes.lookup_here(name.symbol)
            && !check.unit.decls[earlier].ty.is_error()
        {
            let message = format!(
                "'{}' is already declared in this scope",
                check.text(name.symbol)
            );
            conflict(check, name, earlier, message);
        }
        check.scopes.bind(name.symbol, id);
    }
    id
}

/// Without a `linkage` of its own, a declaration takes that of an earlier one, or is external.
pub fn declare_linked(
    check: &mut Checker,
    name: Name,
    kind: DeclKind,
    ty: Ty,
    linkage: Option<Linkage>,
    state: State,
) -> DeclId {
    let here = check
        .scopes
        .lookup_here(name.symbol)
        .filter(|&earlier| !check.unit.decls[earlier].ty.is_error());
    let earlier = here.or_else(|| check.scopes.lookup_linked(name.symbol));
    if let Some(id) = earlier {
        if check.pragmas.private_globals.contains(&id) {
            let text = check.text(name.symbol);
            let message =
                format!("declaring '{text}' again where OpenMP makes it private is not supported");
            check.error(name.loc, message);
        }
        match redeclaration_problem(check, id, name, kind, ty, linkage, state) {
            Some(problem) => conflict(check, name, id, problem),
            None => {
                redeclare(check, id, name, ty, linkage, state);
                return id;
            }
        }
    }
    let id = check.add_decl(name, kind, ty);
    check.unit.decls[id].linkage = linkage.unwrap_or(Linkage::External);
    check.unit.decls[id].state = state;
    check.scopes.link(name.symbol, id);
    check.scopes.bind(name.symbol, id);
    id
}

fn redeclaration_problem(
    check: &Checker,
    id: DeclId,
    name: Name,
    kind: DeclKind,
    ty: Ty,
    linkage: Option<Linkage>,
    state: State,
) -> Option<String> {
    let old = &check.unit.decls[id];
    let types = &check.unit.types;
    let is_hidden = check.scopes.lookup(name.symbol) != Some(id);
    // A call without a declaration only guessed at the type.
    let is_guess = old.state == State::Implicit;
    let is_library_guess =
        is_guess && matches!(types.function(old.ty), Some(function) if function.has_prototype);
    let is_void_after_guess =
        is_guess && matches!(types.function(ty), Some(function) if types.is_void(function.result));
    // The parameters of an old-style definition are compared with the prototype once they are declared.
    let defines_prototype = state == State::Defined
        && types
            .function(old.ty)
            .zip(types.function(ty))
            .is_some_and(|(earlier, own)| {
                earlier.has_prototype
                    && !earlier.is_variadic
                    && !own.has_prototype
                    && earlier.is_microsoft == own.is_microsoft
                    && types.compatible_unqualified(earlier.result, own.result)
            });
    let is_thread_private =
        || matches!(kind, DeclKind::Static { .. }) && check.pragmas.thread_private.contains(&id);
    let problem = match (old.linkage, linkage) {
        _ if old.ty.is_error() || ty.is_error() => return None,
        (Linkage::None, _) => "is already declared in this scope".to_owned(),
        _ if old.kind != kind && !is_thread_private() => {
            "is declared again as a different kind of thing".to_owned()
        }
        _ if is_library_guess => return None,
        _ if !types.may_redeclare(old.ty, ty) && !is_void_after_guess && !defines_prototype => {
            format!(
                "is declared as {}, but was {}",
                check.quote(ty),
                check.quote(old.ty)
            )
        }
        _ if old.is_inline_only() && check.inline_functions.is_gnu(old) => {
            return None;
        }
        (Linkage::External, Some(Linkage::Internal)) => {
            "is declared 'static', but was not before".to_owned()
        }
        (Linkage::Internal, Some(Linkage::External)) => "was declared 'static' before".to_owned(),
        (Linkage::Internal, None) if is_hidden && kind != DeclKind::Function => {
            "is declared 'extern', but was 'static'".to_owned()
        }
        _ if old.state == State::Defined && state == State::Defined => {
            "is already defined".to_owned()
        }
        _ => return None,
    };
    Some(format!("'{}' {problem}", check.text(name.symbol)))
}

fn redeclare(
    check: &mut Checker,
    id: DeclId,
    name: Name,
    ty: Ty,
    linkage: Option<Linkage>,
    state: State,
) {
    let old = check.unit.decls[id].ty;
    let is_guess = check.unit.decls[id].state == State::Implicit;
    let ty = if is_guess || old.is_error() {
        ty
    } else {
        check.unit.types.composite(old, ty)
    };
    if is_guess && !check.unit.types.compatible(old, ty) {
        let message = format!(
            "'{}' was called as {} before this declaration",
            check.text(name.symbol),
            check.quote(old)
        );
        check.violation(
            Some(Warning::BuiltinDeclarationMismatch),
            check.span(name),
            message,
        );
    }
    let decl = &mut check.unit.decls[id];
    if is_guess || state == State::Defined {
        decl.loc = name.loc;
    }
    decl.ty = ty;
    decl.linkage = linkage.unwrap_or(decl.linkage);
    decl.state = decl.state.max(state);
    check.library.forget(&mut check.unit, id);
    check.scopes.bind(name.symbol, id);
}
