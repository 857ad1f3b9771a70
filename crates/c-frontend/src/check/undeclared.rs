//! Names that no declaration in scope gives a meaning: builtins, implicit functions, and mistakes.

use quad_base::{Diagnostic, Warning, limits};
use quad_c_preprocess::Standard;

use super::{Checker, Name, builtin_call, linkage, suggest};
use crate::ast::ExprId;
use crate::types::Ty;
use crate::unit::{DeclId, DeclKind, State};
use crate::{builtin, processor};

/// Gives an error node if `name` looks like a builtin and is none.
pub fn refuse_unknown_builtin(check: &mut Checker, name: Name) -> Option<ExprId> {
    let spelling = check.session.names.bytes(name.symbol);
    let processor = processor::extensions(check.options.target);
    if !spelling.starts_with(b"__builtin_") || builtin::exists(spelling, processor) {
        return None;
    }
    let message = format!("the builtin '{}' is not supported", check.text(name.symbol));
    Some(check.error(check.span(name), message))
}

#[cold]
pub fn call_by_name(check: &mut Checker, name: Name, arguments: &mut [ExprId]) -> ExprId {
    let processor = processor::extensions(check.options.target);
    if let Some(rule) = builtin::rule(&check.session.names.text(name.symbol), processor) {
        return builtin_call::call(check, rule, name, arguments);
    }
    if let Some(call) = builtin_call::intrinsic::call(check, name, arguments) {
        return call;
    }
    // An argument may have declared it: `f(f(1))`.
    let known = check
        .scopes
        .lookup(name.symbol)
        .or_else(|| library_builtin(check, name));
    let decl = known.unwrap_or_else(|| declare_implicitly(check, name));
    let callee = check.reference(decl, name.loc);
    check.call(callee, arguments, name.loc)
}

/// A use other than a call.
#[cold]
pub fn use_as_value(check: &mut Checker, name: Name) -> ExprId {
    if let Some(decl) = library_builtin(check, name) {
        return check.reference(decl, name.loc);
    }
    let message = format!("'{}' is not declared", check.text(name.symbol));
    let mut error = Diagnostic::error(check.span(name), message);
    error.help = suggest::help_for_unknown(check, name.symbol, |kind| kind != DeclKind::Typedef);
    check.session.report(error);
    // Declaring it keeps its other uses quiet.
    let decl = check.add_decl(name, DeclKind::Local { is_register: false }, Ty::ERROR);
    check.scopes.bind(name.symbol, decl);
    check.error_node(name.loc)
}

/// A use where only a type would make sense.
#[cold]
pub fn use_as_type(check: &mut Checker, name: Name) -> Ty {
    let message = format!("'{}' is not a type", check.text(name.symbol));
    let mut error = Diagnostic::error(check.span(name), message);
    error.help = suggest::help_for_unknown(check, name.symbol, |kind| kind == DeclKind::Typedef);
    check.session.report(error);
    linkage::declare_unlinked(check, name, DeclKind::Typedef, Ty::ERROR);
    Ty::ERROR
}

fn library_builtin(check: &mut Checker, name: Name) -> Option<DeclId> {
    let scope = check.scopes.current();
    let names = &mut check.session.names;
    check
        .library
        .with_prefix(&mut check.unit, names, name, scope)
}

fn declare_implicitly(check: &mut Checker, name: Name) -> DeclId {
    let text = check.text(name.symbol);
    let linked = check.scopes.lookup_linked(name.symbol);
    let known = linked.filter(|&decl| check.unit.decls[decl].kind == DeclKind::Function);
    let was_reported = known.is_some_and(|decl| check.unit.decls[decl].state == State::Implicit);
    if check.standard() >= Standard::C99 && !was_reported {
        let message = format!("implicit declaration of the function '{text}'");
        let mut diagnostic = Diagnostic::warning(check.span(name), message);
        // A guess searches every name in scope, so only the first few warnings get one.
        if !check.session.warnings.silent && check.session.diagnostics().len() < limits::ERRORS {
            diagnostic.help =
                suggest::help_for_unknown(check, name.symbol, |kind| kind == DeclKind::Function);
        }
        check
            .session
            .violation(Some(Warning::ImplicitFunctionDeclaration), diagnostic);
    }
    let scope = check.scopes.current();
    let decl = known.unwrap_or_else(|| check.library.guess(&mut check.unit, name, &text, scope));
    if linked.is_none() {
        check.scopes.link(name.symbol, decl);
    }
    check.scopes.bind(name.symbol, decl);
    decl
}
