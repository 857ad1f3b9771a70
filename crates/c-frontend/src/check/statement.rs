//! Expression statements, `return`, statement expressions and asm statements.

use quad_base::{Loc, Symbol, Warning};
use quad_c_preprocess::Standard;

use super::assignment::Purpose;
use super::{Checker, Start};
use crate::ast::{Asm, CastKind, ExprId, ExprKind, StmtId, StmtKind};
use crate::processor;
use crate::types::{Qualifiers, Ty};
use crate::unit::Decl;

/// An expression whose value nobody uses.
pub fn effect(check: &mut Checker, expr: ExprId) -> ExprId {
    if let ExprKind::Assign { target, .. } = check.node(expr).kind
        && check.is_thorough()
        && let Some(decl) = check.unit.whole_variable(target)
    {
        let usage = &mut check.unit.decls[decl].usage;
        usage.assignments = usage.assignments.saturating_add(1);
    }
    check.lint().discarded(expr);
    check.discarded(expr)
}

pub fn block(
    check: &mut Checker,
    items: impl IntoIterator<Item = StmtId>,
    loc: Loc,
    end: Loc,
) -> StmtId {
    let items = check.unit.ast.items.push_all(items);
    check.stmt(StmtKind::Block { items, end }, loc)
}

/// The first clause of a `for` has declared the entities from `start` on.
pub fn check_loop_declaration(check: &mut Checker, start: Start, loc: Loc) {
    let scope = check.scopes.current();
    let declared = &check.unit.decls.as_slice()[start.first_decl..];
    let is_forbidden =
        |decl: &Decl| decl.scope == scope && !decl.is_automatic() && decl.name != Symbol::EMPTY;
    let latest_record = check.unit.types.records.as_slice().last();
    let declares_tag =
        latest_record.is_some_and(|record| record.scope == scope && record.tag.is_some());
    if check.standard() == Standard::C89 {
        check.error(loc, "a declaration in a 'for' needs C99 or later");
    } else if check.standard() < Standard::C23
        && (declares_tag || declared.iter().any(is_forbidden))
    {
        let message = "a 'for' can declare only variables with automatic storage";
        check.error(loc, message);
    }
}

pub fn return_statement(check: &mut Checker, value: Option<ExprId>, loc: Loc) -> StmtId {
    let result = match check.functions.innermost() {
        Some(context) => context.result,
        None => Ty::ERROR,
    };
    let span = loc.span("return".len());
    if check.functions.jumps().is_sealed() {
        super::jump::refuse_leaving(loc, check.session);
        return check.stmt(StmtKind::Null, loc);
    }
    if let Some(function) = check.functions.innermost().map(|context| context.decl) {
        check.lint().return_in(function, span);
    }
    let value = match value {
        Some(value) if check.unit.types.is_void(result) => {
            let value = check.value(value);
            if check.unit.types.is_void(check.ty(value)) {
                check.extension(
                    span,
                    "ISO C forbids returning an expression from a 'void' function",
                );
            } else if !check.ty(value).is_error() {
                wrong_return(check, span, "a 'void' function cannot return a value");
            }
            Some(check.convert(value, Ty::VOID))
        }
        Some(value) => {
            let value = check.assigned(value, result, Purpose::Return);
            check.lint().returned(value);
            Some(value)
        }
        None if check.unit.types.is_void(result) || result.is_error() => None,
        None => {
            let message = format!(
                "this 'return' needs a value of type {}",
                check.quote(result)
            );
            if check.standard() >= Standard::C99 {
                wrong_return(check, span, &message)
            } else {
                check.session.warn(Warning::ReturnType, span, message)
            }
            None
        }
    };
    check.stmt(StmtKind::Return(value), loc)
}

/// The last statement of a statement expression.
pub fn yield_statement(check: &mut Checker, expr: ExprId, loc: Loc) -> StmtId {
    let value = check.value(expr);
    check.stmt(StmtKind::Yield(value), loc)
}

pub fn statement_expression(check: &mut Checker, block: StmtId, loc: Loc) -> ExprId {
    check.extension(loc, "ISO C forbids statement expressions");
    let ast = &check.unit.ast;
    let StmtKind::Block { items, .. } = ast.stmts[block].kind else {
        return check.error_node(loc);
    };
    let ty = match ast.items[items].last().map(|&last| ast.stmts[last].kind) {
        Some(StmtKind::Yield(value)) => check.ty(value),
        _ => Ty::VOID,
    };
    check.expr(ExprKind::Statements(block), ty, loc)
}

/// The object under casts that change no bit. gcc takes that for an output, and the much copied `longlong.h` relies on it.
fn under_casts(check: &Checker, output: ExprId) -> Option<ExprId> {
    let types = &check.unit.types;
    let mut expr = output;
    while let ExprKind::Cast { kind, operand, .. } = check.node(expr).kind {
        let ty = check.ty(operand);
        let is_word = |ty| types.is_integer(ty) || types.pointee(ty).is_some();
        let is_alike = ty.bare() == check.ty(expr) || is_word(ty) && is_word(check.ty(expr));
        if !is_alike || types.size(ty) != types.size(check.ty(output)) {
            return None;
        }
        if kind == CastKind::Load {
            return Some(operand);
        }
        expr = operand;
    }
    None
}

pub fn asm_statement(check: &mut Checker, mut asm: Asm, loc: Loc) -> StmtId {
    for output in &mut asm.outputs {
        output.expr = under_casts(check, output.expr).unwrap_or(output.expr);
        let loc = check.loc(output.expr);
        if !output.constraint.contains(['=', '+']) {
            check.error(loc, "the constraint of an output needs '=' or '+'");
            continue;
        }
        // An array or a `const` object is how one tells the compiler which memory the statement changes.
        let ty = check.ty(output.expr);
        if check.is_lvalue(output.expr)
            && output.constraint.contains('m')
            && (ty.is(Qualifiers::CONST) || check.unit.types.is_array(ty))
        {
            check.expose(output.expr, loc);
        } else {
            check.require_modifiable(output.expr, "write to", loc);
        }
    }
    for input in &mut asm.inputs {
        let ty = check.ty(input.expr);
        if input.constraint.contains(['=', '+']) {
            let message = "the constraint of an input cannot have '=' or '+'";
            check.error(check.loc(input.expr), message);
        } else if check.unit.types.is_void(ty) && !check.is_lvalue(input.expr) {
            let message = "this expression is 'void', so it has no value to use";
            check.error(check.loc(input.expr), message);
        }
        let may_be_memory = input
            .constraint
            .contains(processor::extensions(check.options.target).memory_letters)
            && check.is_lvalue(input.expr);
        if !may_be_memory || check.unit.types.is_array(ty) && input.constraint.contains('r') {
            input.expr = check.value(input.expr);
        }
    }
    if let Some(context) = check.functions.innermost_mut() {
        // An operand that must be a constant may become one only once the function is inlined.
        let immediates = processor::extensions(check.options.target).immediate_letters;
        for input in &asm.inputs {
            context.depends_on_caller |= input
                .constraint
                .chars()
                .all(|letter| immediates.contains(letter));
        }
    }
    let asm = check.unit.ast.asms.push(asm);
    check.stmt(StmtKind::Asm(asm), loc)
}

/// This is reported by default, but as in gcc, the flags of `-Wreturn-type` rule it where they are given.
#[cold]
fn wrong_return(check: &mut Checker, span: quad_base::Span, message: &str) {
    let warning = Warning::ReturnType;
    let policy = &check.session.warnings;
    let is_asked = policy.is_enabled(warning) && !policy.is_unasked(warning);
    let is_named = is_asked || policy.is_declined(warning);
    check.violation(is_named.then_some(warning), span, message);
}
