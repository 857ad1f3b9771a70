//! Labels, and the statements that jump: `goto`, `switch`, `break` and `continue` (C17 6.8.1, 6.8.4.2, 6.8.6).

use quad_base::{Diagnostic, Loc};

use super::function::FunctionContext;
use super::jump::{OuterSeal, refuse_leaving};
use super::suggest::did_you_mean;
use super::{Checker, Name};
use crate::ast::{ExprId, ExprKind, StmtId, StmtKind};
use crate::types::Ty;
use crate::unit::LabelId;

/// Starts a run of statements that no jump may enter. It lasts until the current scope ends.
pub fn begin_region(check: &mut Checker, loc: Loc, description: &'static str) {
    let start = check.unit.ast.stmts.len();
    let jumps = check.functions.jumps();
    jumps.begin_region(start, check.scopes.current(), loc, description);
}

/// The same, for the statement of an OpenMP directive.
pub fn seal(check: &mut Checker, loc: Loc, is_loop_body: bool) -> OuterSeal {
    begin_region(check, loc, "an OpenMP construct");
    check.functions.jumps().seal(is_loop_body)
}

/// `__label__ name;`
pub fn declare_local(check: &mut Checker, name: Name) {
    let scope = check.scopes.current();
    check
        .functions
        .declare_local_label(&mut check.unit, name, scope);
}

/// `name:`
pub fn define(check: &mut Checker, name: Name, may_be_unused: bool) -> StmtId {
    let id = check.functions.label(&mut check.unit, name);
    let label = check.unit.labels[id];
    if label.stmt.is_some() || check.functions.enclosing_level(label.function).is_some() {
        let message = format!("the label '{}' is already defined", check.text(name.symbol));
        let error = Diagnostic::error(check.span(name), message);
        check
            .session
            .report(error.with_note(label.loc, "the earlier one is here"));
    }
    check.functions.jumps().add_label(id);
    check.unit.labels[id].is_used |= may_be_unused;
    label_statement(check, id, name.loc)
}

fn label_statement(check: &mut Checker, id: LabelId, loc: Loc) -> StmtId {
    let stmt = check.stmt(StmtKind::Label(id), loc);
    check.unit.labels[id].stmt = Some(stmt);
    check.unit.labels[id].loc = loc;
    stmt
}

/// A label that an asm statement may jump to, which must be the current function's.
pub fn own_label(check: &mut Checker, name: Name) -> LabelId {
    let id = check.functions.label(&mut check.unit, name);
    let label = &mut check.unit.labels[id];
    label.is_used = true;
    if check.functions.enclosing_level(label.function).is_some() {
        let message = "an asm statement cannot jump to a label of an enclosing function";
        check.error(check.span(name), message);
    }
    id
}

/// `&&name`
pub fn address(check: &mut Checker, name: Name, loc: Loc) -> ExprId {
    let Some(context) = check.functions.innermost_mut() else {
        return check.error(loc, "there are no labels outside a function");
    };
    context.is_unique = true;
    check.extension(loc, "ISO C forbids taking the address of a label");
    let id = check.functions.label(&mut check.unit, name);
    check.unit.labels[id].is_used = true;
    check.unit.labels[id].is_address_taken = true;
    check.expr(ExprKind::LabelAddress(id), Ty::VOID_POINTER, loc)
}

pub fn goto(check: &mut Checker, name: Name, loc: Loc) -> StmtId {
    let id = check.functions.label(&mut check.unit, name);
    let stmt = check.stmt(StmtKind::Goto(id), loc);
    check.functions.jumps().add_goto(stmt, id);
    let label = &mut check.unit.labels[id];
    label.is_used = true;
    if let Some(level) = check.functions.enclosing_level(label.function) {
        label.is_nonlocal = true;
        check.functions.need_chains_above(&mut check.unit, level);
    }
    stmt
}

/// `goto *target;`
pub fn indirect_goto(check: &mut Checker, target: ExprId, loc: Loc) -> StmtId {
    check.extension(loc, "ISO C forbids 'goto *'");
    let target = check.value(target);
    let ty = check.ty(target);
    if check.unit.types.pointee(ty).is_none() && !check.is_null_constant(target) {
        check.reject(&[ty], loc, |check| {
            format!("'goto *' needs a pointer, not {}", check.quote(ty))
        });
        return check.stmt(StmtKind::Null, loc);
    }
    let target = check.convert(target, Ty::VOID_POINTER);
    check.stmt(StmtKind::IndirectGoto(target), loc)
}

/// For the end of a function.
pub fn require_defined(
    check: &mut Checker,
    labels: quad_base::IdRange<LabelId>,
    context: &FunctionContext,
) {
    for id in labels.iter() {
        let label = check.unit.labels[id];
        if label.function != context.decl || label.stmt.is_some() || !label.is_used {
            continue;
        }
        let all = context.labels.values().map(|&id| &check.unit.labels[id]);
        let defined = all
            .filter(|label| label.stmt.is_some())
            .map(|label| label.name);
        let message = format!("the label '{}' is not defined", check.text(label.name));
        let mut error = Diagnostic::error(check.span(Name::new(label.name, label.loc)), message);
        error.help = did_you_mean(&check.session.names, label.name, defined);
        check.session.report(error);
    }
}

pub fn break_statement(check: &mut Checker, loc: Loc) -> StmtId {
    if check.functions.jumps().would_break_seal() {
        refuse_leaving(loc, check.session);
    } else if !check.functions.jumps().can_break() {
        let message = "'break' is outside any loop or 'switch'";
        check.error(loc.span("break".len()), message);
    }
    check.stmt(StmtKind::Break, loc)
}

pub fn continue_statement(check: &mut Checker, loc: Loc) -> StmtId {
    if check.functions.jumps().would_continue_past_seal() {
        refuse_leaving(loc, check.session);
    } else if check.functions.jumps().loops == 0 {
        check.error(loc.span("continue".len()), "'continue' is outside any loop");
    }
    check.stmt(StmtKind::Continue, loc)
}

pub fn begin_switch(check: &mut Checker, value: ExprId) {
    let mut value = check.value(value);
    let ty = check.ty(value);
    if !check.unit.types.is_integer(ty) {
        value = check.reject(&[ty], check.loc(value), |check| {
            format!("'switch' needs an integer, not {}", check.quote(ty))
        });
    }
    let value = check.promote(value);
    check.functions.jumps().begin_switch(value);
}

/// `case low ... high:`, or without a range `default:`.
pub fn case_label(check: &mut Checker, range: Option<(i128, i128)>, loc: Loc) -> StmtId {
    let id = check.functions.new_label(&mut check.unit, Name::empty(loc));
    let stmt = label_statement(check, id, loc);
    let jumps = check.functions.jumps();
    jumps.add_case(id, range, &check.unit, check.session);
    stmt
}

/// The body is missing after a syntax error.
pub fn finish_switch(check: &mut Checker, body: Option<StmtId>, loc: Loc) -> Option<StmtId> {
    let jumps = check.functions.jumps();
    let (value, switch) = jumps.finish_switch(&check.unit, check.session)?;
    check.lint().switch(value, &switch, body, loc);
    let switch = check.unit.ast.switches.push(switch);
    let body = body?;
    Some(check.stmt(
        StmtKind::Switch {
            value,
            body,
            switch,
        },
        loc,
    ))
}
