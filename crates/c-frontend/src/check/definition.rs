//! Function definitions (C17 6.9.1), old-style and nested ones too.

use quad_base::{Diagnostic, IdRange, Symbol, Warning};
use quad_c_preprocess::Standard;

use super::declarator::{Declarator, Parameters};
use super::function::FunctionContext;
use super::specifier::Specifiers;
use super::{Checker, Name, declaration, declarator, label, linkage};
use crate::ast::{ExprKind, FunctionBody, Mark, StmtId};
use crate::types::{FunctionType, Ty};
use crate::unit::{DeclId, DeclKind, ScopeKind, State};

/// Where a definition's declarations and nodes begin.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub(super) first_decl: usize,
    pub mark: Mark,
}

#[inline]
pub fn start(check: &Checker) -> Start {
    Start {
        first_decl: check.unit.decls.len(),
        mark: check.unit.ast.mark(),
    }
}

pub fn declare_nested_function(
    check: &mut Checker,
    name: Name,
    ty: Ty,
    is_defined: bool,
) -> DeclId {
    check.extension(check.span(name), "ISO C forbids nested functions");
    if check.options.is_snippet && check.session.names.bytes(name.symbol) == b"main" {
        let error = Diagnostic::error(
            check.span(name),
            "a snippet is the body of 'main', so it cannot define another",
        );
        check
            .session
            .report(error.with_help("give only its statements, or put the program in a file"));
    }
    let announced = check.scopes.lookup_here(name.symbol).filter(|&earlier| {
        let decl = &check.unit.decls[earlier];
        matches!(decl.kind, DeclKind::NestedFunction { .. })
            && decl.state == State::Declared
            && check.unit.types.compatible(decl.ty, ty)
    });
    // Calls may come before the body of one that is announced, so it has to be assumed to need a chain.
    let needs_chain = !is_defined;
    let kind = DeclKind::NestedFunction { needs_chain };
    let id = announced.unwrap_or_else(|| linkage::declare_unlinked(check, name, kind, ty));
    check.unit.decls[id].state = if is_defined {
        State::Defined
    } else {
        State::Declared
    };
    id
}

/// Enters the definition of `decl`, which this definition gives the type `ty`.
pub fn begin(check: &mut Checker, decl: DeclId, ty: Ty, parameters: &Parameters) {
    let mut result = match check.unit.types.function(ty) {
        Some(function) => function.result,
        None => Ty::ERROR,
    };
    if !check.unit.types.is_complete(result) && !check.unit.types.is_void(result) {
        let message = format!(
            "this function's result has the incomplete type {}",
            check.quote(result)
        );
        check.error(check.decl_span(decl), message);
        result = Ty::ERROR;
    }
    let Name { symbol, loc } = check.unit.name_of(decl);
    check.session.current_function.get_or_insert((symbol, loc));
    let context = FunctionContext::new(decl, ty, result, check.unit.labels.len());
    check.functions.enter(context);
    // The parameter list's scope becomes that of the body.
    let scope = &mut check.unit.scopes[parameters.scope.id];
    scope.kind = ScopeKind::Function;
    scope.owner = Some(decl);
    if check.is_thorough() {
        for &id in &parameters.decls {
            if let Some(hidden) = check.scopes.lookup(check.unit.decls[id].name) {
                check.lint().parameter_hides(id, hidden);
            }
        }
    }
    check.scopes.resume(&parameters.scope);
    if check.functions.is_in_nested() {
        capture_for_parameters(check, parameters);
    }
}

/// A declaration between an old-style parameter list and the body: the `char *s;` of `int f(s) char *s; { ... }`.
pub fn type_old_parameter(check: &mut Checker, specifiers: &Specifiers, declarator: &Declarator) {
    let ty = declarator::parameter_type(check, specifiers, declarator);
    let name = declarator.name_or_empty();
    if let Some(id) = check.scopes.lookup_here(name.symbol)
        && check.unit.decls[id].state == State::Implicit
    {
        check.unit.decls[id].ty = ty;
        check.unit.decls[id].state = State::Defined;
        declaration::apply_attributes(check, id, specifiers, declarator);
    } else {
        let message = format!(
            "'{}' is not a parameter that still needs a type",
            check.text(name.symbol)
        );
        check.error(check.span(name), message);
    }
}

/// Checks the parameters, now that all have their types.
pub fn begin_body(check: &mut Checker, parameters: &Parameters) {
    for &id in &parameters.decls {
        let decl = &check.unit.decls[id];
        let span = check.decl_span(id);
        let ty = decl.ty;
        let name = decl.name;
        let state = decl.state;
        if !check.unit.types.is_complete(ty) {
            let message = format!("this parameter has the incomplete type {}", check.quote(ty));
            check.error(span, message);
            check.unit.decls[id].ty = Ty::ERROR;
        } else if has_star(check, id) {
            check.error(span, "'[*]' is allowed only in a prototype");
        } else if name == Symbol::EMPTY {
            check.needs_standard(Standard::C23, span, "unnamed parameters in definitions");
        } else if state == State::Implicit {
            let message = format!("the type of '{}' defaults to 'int'", check.text(name));
            if check.standard() >= Standard::C99 {
                check.violation(Some(Warning::ImplicitInt), span, message);
            } else {
                check
                    .session
                    .warn(Warning::MissingParameterType, span, message);
            }
        }
    }
    if !parameters.has_prototype {
        type_old_definition(check, &parameters.decls);
    }
}

/// Whether the declarator of `param` has `[*]`, whose variable comes just before it and is only declared.
fn has_star(check: &Checker, param: DeclId) -> bool {
    let earlier = check.unit.decls.as_slice()[..param.index()].iter().rev();
    let mut lengths = earlier.take_while(|decl| {
        matches!(decl.kind, DeclKind::Local { .. }) && decl.scope == check.unit.decls[param].scope
    });
    lengths.any(|length| length.state == State::Declared)
}

/// The arguments arrive promoted, unless a prototype has said how they are passed.
fn type_old_definition(check: &mut Checker, params: &[DeclId]) {
    let Some(&FunctionContext { decl, result, .. }) = check.functions.innermost() else {
        return;
    };
    let types = &mut check.unit.types;
    let own: Vec<Ty> = params
        .iter()
        .map(|&param| check.unit.decls[param].ty.bare())
        .collect();
    let promoted: Vec<Ty> = own.iter().map(|&ty| types.promoted_argument(ty)).collect();
    match types.function(check.unit.decls[decl].ty) {
        Some(prototype) if prototype.has_prototype => {
            let passed = &types.params[prototype.params];
            let agrees = |index: usize| {
                types.compatible_unqualified(passed[index], own[index])
                    || types.compatible_unqualified(passed[index], promoted[index])
            };
            if passed.len() != own.len() || !(0..own.len()).all(agrees) {
                let message =
                    "the parameters of this definition do not match the function's prototype";
                check.error(check.decl_span(decl), message);
            }
        }
        _ => {
            let params = types.params.push_all(promoted);
            check.unit.decls[decl].ty = types.function_of(FunctionType {
                result,
                params,
                is_variadic: false,
                has_prototype: false,
                is_microsoft: types
                    .function(check.unit.decls[decl].ty)
                    .is_some_and(|own| own.is_microsoft),
            });
        }
    }
    if let Some(context) = check.functions.innermost_mut() {
        context.ty = check.unit.decls[decl].ty;
    }
}

/// Leaves a definition. A nested function's is kept with the enclosing one, and a broken one is dropped.
pub fn finish(
    check: &mut Checker,
    params: &[DeclId],
    body: Option<StmtId>,
    start: Start,
) -> Option<FunctionBody> {
    check.close_scope();
    let mut context = check.functions.leave()?;
    let definition = FunctionBody {
        decl: context.decl,
        ty: context.ty,
        params: params.to_vec(),
        body: body?,
        decls: IdRange::new(start.first_decl, check.unit.decls.len()),
        labels: IdRange::new(context.first_label, check.unit.labels.len()),
        is_unique: context.is_unique || !context.nested.is_empty(),
        captured: std::mem::take(&mut context.captured),
        nested: std::mem::take(&mut context.nested),
        closure: context
            .region
            .take()
            .map_or_else(Vec::new, |region| region.closure),
        depends_on_caller: context.depends_on_caller,
        mark: start.mark,
    };
    label::require_defined(check, definition.labels, &context);
    context.jumps.check_gotos(&check.unit, check.session);
    check
        .inline_functions
        .note_definition(&definition, &check.unit);
    let follow_flow = check.options.follow_flow;
    check.lint().function(&definition, follow_flow);
    let Some(outer) = check.functions.innermost_mut() else {
        return Some(definition);
    };
    outer.nested.push(definition);
    None
}

/// A parameter list is read before its function is entered, but evaluated inside it.
fn capture_for_parameters(check: &mut Checker, parameters: &Parameters) {
    let unit = &mut check.unit;
    for &param in &parameters.decls {
        for length in unit.types.length_variables(unit.decls[param].ty) {
            check.functions.capture(unit, length);
        }
    }
    let mut pending = parameters.sizes.clone();
    while let Some(expr) = pending.pop() {
        if let ExprKind::Name(decl) = unit.ast.exprs[expr].kind {
            check.functions.capture(unit, decl);
        }
        unit.ast
            .for_each_operand(expr, |operand| pending.push(operand));
    }
}
