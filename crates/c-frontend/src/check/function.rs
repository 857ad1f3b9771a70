//! Function definitions (C17 6.9.1), old-style and nested ones too.

use quad_base::{IdRange, Symbol, Warning};
use quad_c_preprocess::Standard;

use super::declarator::{Declarator, Parameters};
use super::jump::Jumps;
use super::specifier::Specifiers;
use super::{Checker, Name};
use crate::ast::{Expr, ExprId, ExprKind, FunctionBody, Mark, StmtId};
use crate::types::{FunctionType, Ty};
use crate::unit::{DeclId, DeclKind, State};

/// What the checker keeps while it is inside a definition.
pub(super) struct FunctionContext {
    pub decl: DeclId,
    pub ty: Ty,
    pub result: Ty,
    pub jumps: Jumps,
    /// The string that `__func__` gives, once it has been used.
    pub name_string: Option<Expr>,
    pub depends_on_caller: bool,
    pub is_unique: bool,
    captured: Vec<DeclId>,
    nested: Vec<FunctionBody>,
    first_label: usize,
}

/// Where a definition's declarations and nodes begin.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub(super) first_decl: usize,
    pub mark: Mark,
}

impl Checker<'_> {
    #[inline]
    pub fn start(&self) -> Start {
        Start {
            first_decl: self.unit.decls.len(),
            mark: self.unit.ast.mark(),
        }
    }

    pub(super) fn declare_nested_function(
        &mut self,
        name: Name,
        ty: Ty,
        is_defined: bool,
    ) -> DeclId {
        self.extension(self.span(name), "ISO C forbids nested functions");
        let announced = self.scopes.lookup_here(name.symbol).filter(|&earlier| {
            let decl = &self.unit.decls[earlier];
            matches!(decl.kind, DeclKind::NestedFunction { .. })
                && decl.state == State::Declared
                && self.unit.types.compatible(decl.ty, ty)
        });
        // Calls may come before the body of one that is announced, so it has to be assumed to need a chain.
        let id = announced.unwrap_or_else(|| {
            self.declare_unlinked(
                name,
                DeclKind::NestedFunction {
                    needs_chain: !is_defined,
                },
                ty,
            )
        });
        self.unit.decls[id].state = if is_defined {
            State::Defined
        } else {
            State::Declared
        };
        id
    }

    /// Enters the definition of `decl`, which this definition gives the type `ty`.
    pub fn begin_function(&mut self, decl: DeclId, ty: Ty, parameters: &Parameters) {
        let mut result = self
            .unit
            .types
            .function(ty)
            .map_or(Ty::ERROR, |function| function.result);
        if !self.unit.types.is_complete(result) && !self.unit.types.is_void(result) {
            self.error(
                self.decl_span(decl),
                format!(
                    "this function's result has the incomplete type {}",
                    self.quote(result)
                ),
            );
            result = Ty::ERROR;
        }
        self.session
            .current_function
            .get_or_insert((self.unit.decls[decl].name, self.unit.decls[decl].loc));
        self.functions.push(FunctionContext {
            decl,
            ty,
            result,
            jumps: Jumps::default(),
            name_string: None,
            depends_on_caller: false,
            is_unique: false,
            captured: Vec::new(),
            nested: Vec::new(),
            first_label: self.unit.labels.len(),
        });
        self.reopen_scope(&parameters.scope, decl);
        if self.functions.len() > 1 {
            self.capture_for_parameters(parameters);
        }
    }

    /// A declaration between an old-style parameter list and the body.
    pub fn type_old_parameter(&mut self, specifiers: &Specifiers, declarator: &Declarator) {
        let (ty, name) = (
            self.parameter_type(specifiers, declarator),
            declarator.name_or_empty(),
        );
        match self
            .scopes
            .lookup_here(name.symbol)
            .filter(|&id| self.unit.decls[id].state == State::Implicit)
        {
            Some(id) => {
                (self.unit.decls[id].ty, self.unit.decls[id].state) = (ty, State::Defined);
                self.apply_attributes(id, specifiers, declarator);
            }
            None => {
                _ = self.error(
                    self.span(name),
                    format!(
                        "'{}' is not a parameter that still needs a type",
                        self.text(name.symbol)
                    ),
                )
            }
        }
    }

    /// Checks the parameters, now that all have their types.
    pub fn begin_body(&mut self, parameters: &Parameters) {
        for &id in &parameters.decls {
            let (decl, span) = (&self.unit.decls[id], self.decl_span(id));
            let (ty, name, state) = (decl.ty, decl.name, decl.state);
            if !self.unit.types.is_complete(ty) {
                self.error(
                    span,
                    format!("this parameter has the incomplete type {}", self.quote(ty)),
                );
                self.unit.decls[id].ty = Ty::ERROR;
            } else if self.has_star(id) {
                self.error(span, "'[*]' is allowed only in a prototype");
            } else if name == Symbol::EMPTY {
                self.needs_standard(Standard::C23, span, "unnamed parameters in definitions");
            } else if state == State::Implicit && self.standard() >= Standard::C99 {
                self.violation(
                    Some(Warning::ImplicitInt),
                    span,
                    format!("the type of '{}' defaults to 'int'", self.text(name)),
                );
            }
        }
        if !parameters.has_prototype {
            self.type_old_definition(&parameters.decls);
        }
    }

    /// Whether the declarator of `param` has `[*]`, whose variable comes just before it and is only declared.
    fn has_star(&self, param: DeclId) -> bool {
        let earlier = self.unit.decls.as_slice()[..param.index()].iter().rev();
        let mut lengths = earlier.take_while(|decl| {
            matches!(decl.kind, DeclKind::Local { .. })
                && decl.scope == self.unit.decls[param].scope
        });
        lengths.any(|length| length.state == State::Declared)
    }

    /// The arguments arrive promoted, unless a prototype has said how they are passed.
    fn type_old_definition(&mut self, params: &[DeclId]) {
        let Some(&FunctionContext { decl, result, .. }) = self.functions.last() else {
            return;
        };
        let types = &mut self.unit.types;
        let own: Vec<Ty> = params
            .iter()
            .map(|&param| self.unit.decls[param].ty.bare())
            .collect();
        let promoted: Vec<Ty> = own.iter().map(|&ty| types.promoted_argument(ty)).collect();
        match types
            .function(self.unit.decls[decl].ty)
            .filter(|function| function.has_prototype)
        {
            Some(prototype) => {
                let passed = &types.params[prototype.params];
                let agrees = |index: usize| {
                    [own[index], promoted[index]]
                        .iter()
                        .any(|&ty| types.compatible_unqualified(passed[index], ty))
                };
                if passed.len() != own.len() || !(0..own.len()).all(agrees) {
                    self.error(
                        self.decl_span(decl),
                        "the parameters of this definition do not match the function's prototype",
                    );
                }
            }
            None => {
                let params = types.params.push_all(promoted);
                self.unit.decls[decl].ty = types.function_of(FunctionType {
                    result,
                    params,
                    is_variadic: false,
                    has_prototype: false,
                });
            }
        }
        if let Some(context) = self.functions.last_mut() {
            context.ty = self.unit.decls[decl].ty;
        }
    }

    /// Leaves a definition. A nested function's is kept with the enclosing one, and a broken one is dropped.
    pub fn finish_function(
        &mut self,
        params: &[DeclId],
        body: Option<StmtId>,
        start: Start,
    ) -> Option<FunctionBody> {
        self.close_scope();
        let context = self.functions.pop()?;
        let FunctionContext {
            decl,
            ty,
            captured,
            nested,
            depends_on_caller,
            is_unique,
            ..
        } = context;
        let definition = FunctionBody {
            decl,
            ty,
            params: params.to_vec(),
            body: body?,
            decls: IdRange::new(start.first_decl, self.unit.decls.len()),
            labels: IdRange::new(context.first_label, self.unit.labels.len()),
            is_unique: is_unique || !nested.is_empty(),
            captured,
            nested,
            depends_on_caller,
            mark: start.mark,
        };
        self.check_jumps(&definition, &context.jumps);
        self.check_inline_definition(&definition);
        self.lint_function(&definition);
        let Some(outer) = self.functions.last_mut() else {
            return Some(definition);
        };
        outer.nested.push(definition);
        None
    }

    /// Notes that the innermost function uses `id`, which may belong to an enclosing one.
    #[cold]
    pub(super) fn capture(&mut self, id: DeclId) {
        let Some(level) = self.enclosing_level(self.unit.scopes[self.unit.decls[id].scope].owner)
        else {
            return;
        };
        for length in self.length_variables(self.unit.decls[id].ty) {
            self.capture(length);
        }
        let (_, enclosing) = self.functions.split_last().expect("a function is open");
        let decl = &mut self.unit.decls[id];
        let reaches_out = match decl.kind {
            DeclKind::NestedFunction { needs_chain } => {
                needs_chain || enclosing.iter().any(|function| function.decl == id)
            }
            _ => decl.is_automatic(),
        };
        if decl.is_automatic() && !std::mem::replace(&mut decl.usage.is_captured, true) {
            decl.usage.is_modified = true;
            self.functions[level].captured.push(id);
        }
        if reaches_out {
            self.need_chains_above(level);
        }
    }

    /// Where `function` is among those that enclose the innermost one.
    pub(super) fn enclosing_level(&self, function: Option<DeclId>) -> Option<usize> {
        self.functions
            .split_last()?
            .1
            .iter()
            .rposition(|context| Some(context.decl) == function)
    }

    pub(super) fn need_chains_above(&mut self, level: usize) {
        for context in &self.functions[level + 1..] {
            self.unit.decls[context.decl].kind = DeclKind::NestedFunction { needs_chain: true };
        }
    }

    /// A parameter list is read before its function is entered, but evaluated inside it.
    fn capture_for_parameters(&mut self, parameters: &Parameters) {
        parameters
            .decls
            .iter()
            .flat_map(|&param| self.length_variables(self.unit.decls[param].ty))
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|length| self.capture(length));
        let mut pending = parameters.sizes.clone();
        while let Some(expr) = pending.pop() {
            if let ExprKind::Name(decl) = self.node(expr).kind {
                self.capture(decl);
            }
            self.unit
                .ast
                .for_each_operand(expr, |operand| pending.push(operand));
        }
    }

    /// `function` is used other than by calling it.
    pub(super) fn note_function_escapes(&mut self, function: ExprId) {
        if let ExprKind::Name(decl) = self.node(function).kind
            && self.unit.decls[decl].kind == (DeclKind::NestedFunction { needs_chain: true })
        {
            let loc = self.loc(function);
            self.session.warn(
                Warning::Trampolines,
                loc,
                "the address of this nested function needs a trampoline, and so an executable stack",
            );
        }
    }
}
