//! How a function ends: `-Wreturn-type` and `-Winfinite-recursion`.

use quad_base::{Diagnostic, Warning};
use quad_c_frontend::ast::StmtKind;
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::query::Call;

use super::lifetime;
use crate::walk::Walk;

/// A function of which nothing is known has been called.
pub fn called(walk: &mut Walk, call: Call) {
    let unit = walk.unit;
    let node = walk.node(call.expr);
    if call.function == Some(walk.definition.decl) && walk.state.is_reachable {
        walk.state.has_recursed = true;
        walk.pending.recursion.get_or_insert(node.loc);
    }
    // The program's own function may undo a store, and may be one that never returns, without saying so.
    let may_stop = unit.types.is_void(node.ty);
    if (may_stop || walk.state.leak.is_some())
        && call
            .function
            .is_none_or(|function| !walk.session.sources.is_system(unit.decls[function].loc))
    {
        walk.state.leak = None;
        if may_stop {
            walk.state.doubted_at = walk.tables.tick();
        }
    }
}

/// A function that does not return has been called.
pub fn stops(walk: &mut Walk) {
    let state = walk.leave();
    walk.pending.can_finish |= state.is_reachable && !state.has_recursed;
    walk.pending.ends_after_recursion |= state.has_recursed;
}

pub fn returns(walk: &mut Walk) {
    lifetime::function_returns(walk);
    stops(walk);
}

/// The walk has reached the closing brace.
pub fn function(walk: &mut Walk) {
    let unit = walk.unit;
    let definition = walk.definition;
    let decl = &unit.decls[definition.decl];
    if let StmtKind::Block { end, .. } = unit.ast.stmts[definition.body].kind
        && walk.state.is_reachable
        && unit
            .types
            .function(definition.ty)
            .is_some_and(|function| !unit.types.is_void(function.result))
        && walk.name(definition.decl) != "main"
        && !decl.attributes.has(Attribute::NoReturn)
    {
        let message = format!(
            "'{}' can reach its end without returning a value",
            walk.name(definition.decl)
        );
        walk.report(Diagnostic::named(Warning::ReturnType, end, message));
    }
    if let StmtKind::Block { end, .. } = unit.ast.stmts[definition.body].kind
        && walk.state.is_reachable
        && decl.attributes.has(Attribute::NoReturn)
    {
        let name = walk.name(definition.decl);
        walk.report(Diagnostic::warning(
            end,
            format!("'{name}' is 'noreturn', but can reach its end"),
        ));
    }
    returns(walk);
    walk.findings.append(&mut walk.pending.unterminated);

    // An inline-only definition calls the real function of its name.
    if let Some(call) = walk.pending.recursion
        && walk.pending.ends_after_recursion
        && !walk.pending.can_finish
        && !decl.is_inline_only()
    {
        let name = walk.name(definition.decl);
        let finding = Diagnostic::named(
            Warning::InfiniteRecursion,
            decl.loc.span(name.len()),
            format!("'{name}' calls itself on every path"),
        );
        walk.findings.push(
            finding
                .with_note(call.span(name.len()), "it does so here")
                .with_help("add a case that returns without the call"),
        );
    }
}
