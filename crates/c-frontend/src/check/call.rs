//! Calls (C17 6.5.2.2), and functions that are called without a declaration.

use quad_base::{Diagnostic, Loc, Symbol, Warning, counted, limits};
use quad_c_preprocess::Standard;

use super::assignment::Purpose;
use super::{Checker, Name};
use crate::ast::{CastKind, ExprId, ExprKind};
use crate::attribute::Attribute;
use crate::builtin::{self, Rule};
use crate::library;
use crate::types::{FunctionType, Ty};
use crate::unit::{DeclId, DeclKind, Linkage, State};

impl Checker<'_> {
    /// Gives an error node if `name` looks like a builtin and is none.
    pub fn refuse_unknown_builtin(&mut self, name: Name) -> Option<ExprId> {
        let spelling = self.session.names.bytes(name.symbol);
        (spelling.starts_with(b"__builtin_") && !builtin::exists(spelling)).then(|| {
            self.error(
                self.span(name),
                format!("the builtin '{}' is not supported", self.text(name.symbol)),
            )
        })
    }

    /// Calls `name`, which no declaration in scope gives a meaning.
    #[cold]
    pub fn call_undeclared(&mut self, name: Name, arguments: &mut [ExprId]) -> ExprId {
        if let Some(rule) = builtin::rule(&self.session.names.text(name.symbol)) {
            return self.call_builtin(rule, name, arguments);
        }
        let known = self
            .scopes
            .lookup(name.symbol)
            .or_else(|| self.library_builtin(name));
        let decl = known.unwrap_or_else(|| self.declare_implicitly(name));
        let callee = self.reference(decl, name.loc);
        self.call(callee, arguments, name.loc)
    }

    /// The library function that a name such as `__builtin_puts` stands for.
    pub(super) fn library_builtin(&mut self, name: Name) -> Option<DeclId> {
        if let Some(&decl) = self.library_decls.get(&name.symbol) {
            return Some(decl);
        }
        let text = self.text(name.symbol);
        let plain = text.strip_prefix("__builtin_")?;
        let decl = self.add_library_function(name, library::find(plain)?);
        let symbol = self.unit.library_symbol(self.session.names.intern(plain));
        self.unit.decls[decl]
            .attributes
            .add(Attribute::AsmName(symbol));
        self.library_decls.insert(name.symbol, decl);
        Some(decl)
    }

    fn add_library_function(&mut self, name: Name, function: library::Function) -> DeclId {
        let ty = library::signature(
            function.signature,
            function.real,
            self.va_list_pointer,
            &mut self.unit.types,
        );
        let decl = self.add_implicit_function(name, ty);
        self.assume_attribute(decl, function);
        decl
    }

    /// Gives `id` what is special about the library's function, until a later declaration says what it is.
    fn assume_attribute(&mut self, id: DeclId, function: library::Function) {
        let attributes = &mut self.unit.decls[id].attributes;
        if let Some(attribute) = function.attribute
            && !attributes.has(attribute)
        {
            attributes.add(attribute);
            self.assumed_attributes.insert(id, attribute);
        }
    }

    /// A function is declared again, so the next call decides anew whether it is the library's.
    pub(super) fn forget_library_meaning(&mut self, id: DeclId) {
        self.call_rules.remove(&id);
        if let Some(attribute) = self.assumed_attributes.remove(&id) {
            self.unit.decls[id].attributes.remove(attribute);
        }
    }

    /// If `id` gives a library function an asm name, its `__builtin_` form and the compiler's own calls follow.
    #[inline]
    pub(super) fn redirect_library_function(&mut self, id: DeclId) {
        let decl = &self.unit.decls[id];
        let name = decl.name;
        let symbol = decl.symbol();
        if symbol == name || decl.kind != DeclKind::Function || decl.linkage != Linkage::External {
            return;
        }
        let text = self.text(name);
        if library::find(&text).is_none() {
            return;
        }
        self.unit.library_symbols.insert(name, symbol);
        let builtin = self.session.names.intern(format!("__builtin_{text}"));
        if let Some(&builtin) = self.library_decls.get(&builtin) {
            let attributes = &mut self.unit.decls[builtin].attributes;
            attributes.remove(Attribute::AsmName(name));
            attributes.add(Attribute::AsmName(symbol));
        }
    }

    fn add_implicit_function(&mut self, name: Name, ty: Ty) -> DeclId {
        let id = self.add_decl(name, DeclKind::Function, ty);
        (self.unit.decls[id].linkage, self.unit.decls[id].state) =
            (Linkage::External, State::Implicit);
        id
    }

    fn declare_implicitly(&mut self, name: Name) -> DeclId {
        let text = self.text(name.symbol);
        let known = self
            .linked
            .get(name.symbol)
            .copied()
            .flatten()
            .filter(|&decl| self.unit.decls[decl].kind == DeclKind::Function);
        if self.standard() >= Standard::C99
            && known.is_none_or(|decl| self.unit.decls[decl].state != State::Implicit)
        {
            let diagnostic = Diagnostic::warning(
                self.span(name),
                format!("implicit declaration of the function '{text}'"),
            );
            // A guess searches every name in scope, so only the first few warnings get one.
            let deserves_help =
                !self.session.warnings.silent && self.session.diagnostics().len() < limits::ERRORS;
            let help = deserves_help
                .then(|| self.help_for_unknown(name.symbol, |kind| kind == DeclKind::Function));
            self.session.violation(
                Some(Warning::ImplicitFunctionDeclaration),
                Diagnostic {
                    help: help.flatten(),
                    ..diagnostic
                },
            );
        }
        let decl = known.unwrap_or_else(|| {
            match library::find(&text).filter(|_| self.is_builtin_enabled(&text)) {
                Some(function) => self.add_library_function(name, function),
                None => {
                    let function = FunctionType {
                        result: Ty::INT,
                        params: Default::default(),
                        is_variadic: false,
                        has_prototype: false,
                    };
                    let ty = self.unit.types.function_of(function);
                    self.add_implicit_function(name, ty)
                }
            }
        });
        self.linked.grow_to(name.symbol).get_or_insert(decl);
        self.scopes.bind(name.symbol, decl);
        decl
    }

    fn is_builtin_enabled(&self, name: &str) -> bool {
        let options = &self.options;
        !options.no_builtins
            && !options
                .disabled_builtins
                .iter()
                .any(|disabled| disabled == name)
            && (options.dialect.gnu || library::is_reserved(name, self.standard()))
    }

    /// The builtin that a call of the library function `id` is, if it is one.
    fn library_rule(&mut self, id: DeclId) -> Option<Rule> {
        if let Some(&rule) = self.call_rules.get(&id) {
            return rule;
        }
        let rule = self.find_library_rule(id);
        self.call_rules.insert(id, rule);
        rule
    }

    fn find_library_rule(&mut self, id: DeclId) -> Option<Rule> {
        let name = self.text(self.unit.decls[id].name);
        if library::returns_twice(&name) {
            self.unit.decls[id].attributes.add(Attribute::ReturnsTwice);
        }
        let function = library::find(&name)?;
        if !self.is_builtin_enabled(&name) {
            return None;
        }
        let decl = &self.unit.decls[id];
        // The program's own definition, or a fortified header's, says more than the name does.
        if decl.state == State::Defined {
            return None;
        }
        // A name that C leaves to the program is the library's only if it is undeclared or a system header says so.
        let is_own = !library::is_reserved(&name, self.standard())
            && name != "alloca"
            && decl.state != State::Implicit
            && !self.session.sources.is_system(decl.loc);
        if is_own {
            return None;
        }
        let declared = decl.ty;
        let is_renamed = decl.symbol() != decl.name;
        let types = &mut self.unit.types;
        let real = library::signature(
            function.signature,
            function.real,
            self.va_list_pointer,
            types,
        );
        if !library::could_be(declared, real, types) {
            return None;
        }
        let is_exact = types.function(declared)?.has_prototype && types.compatible(declared, real);
        self.assume_attribute(id, function);
        if is_exact && !is_renamed {
            builtin::rule_without_prefix(&name)
        } else {
            None
        }
    }

    pub fn call(&mut self, callee: ExprId, arguments: &mut [ExprId], loc: Loc) -> ExprId {
        let decl = if let ExprKind::Name(decl) = self.node(callee).kind {
            Some(decl)
        } else {
            None
        };
        let name = decl.map(|decl| self.unit.decls[decl].name);
        let loc = if decl.is_some() {
            self.loc(callee)
        } else {
            loc
        };
        if let (Some(decl), Some(symbol)) = (decl, name)
            && self.unit.decls[decl].linkage == Linkage::External
            && self.unit.decls[decl].kind == DeclKind::Function
            && let Some(rule) = self.library_rule(decl)
        {
            return self.call_builtin(rule, Name { symbol, loc }, arguments);
        }
        let callee = match self.ty(callee) {
            // A call by name does not let a nested function's address escape.
            ty if self.unit.types.is_function(ty) => {
                let pointer = self.unit.types.pointer_to(ty);
                self.implicit(CastKind::Decay, callee, pointer)
            }
            _ => self.value(callee),
        };
        let ty = self.ty(callee);
        let Some(function) = self
            .unit
            .types
            .pointee(ty)
            .and_then(|target| self.unit.types.function(target))
        else {
            return self.reject(&[ty], loc, |this| {
                format!("cannot call {}, which is not a function", this.quote(ty))
            });
        };
        if !self.unit.types.is_complete(function.result)
            && !self.unit.types.is_void(function.result)
        {
            return self.error(
                loc,
                format!(
                    "the result of this call has the incomplete type {}",
                    self.quote(function.result)
                ),
            );
        }
        if !self.pass_arguments(function, arguments, name, loc) {
            return self.error_node(loc);
        }
        if let Some(decl) =
            decl.filter(|_| function.is_variadic && self.session.wants(Warning::Format))
        {
            self.lint_format(decl, arguments);
        }
        let arguments = self.unit.ast.arguments.push_all(arguments.iter().copied());
        self.expr(
            ExprKind::Call { callee, arguments },
            function.result.bare(),
            loc,
        )
    }

    /// Converts each argument for its parameter. Gives false if their numbers differ.
    pub(super) fn pass_arguments(
        &mut self,
        function: FunctionType,
        arguments: &mut [ExprId],
        callee: Option<Symbol>,
        loc: Loc,
    ) -> bool {
        let fixed = if function.has_prototype {
            function.params.len()
        } else {
            0
        };
        let takes_more = function.is_variadic || !function.has_prototype;
        if arguments.len() < fixed || arguments.len() > fixed && !takes_more {
            self.wrong_argument_count(callee, fixed, takes_more, arguments.len(), loc);
            return false;
        }
        for (index, argument) in arguments.iter_mut().enumerate() {
            *argument = if index < fixed {
                self.pass(
                    *argument,
                    self.unit.types.params[function.params.at(index)],
                    Purpose::Argument(index + 1, callee),
                )
            } else {
                self.pass_promoted(*argument)
            };
        }
        true
    }

    #[cold]
    pub(super) fn wrong_argument_count(
        &mut self,
        callee: Option<Symbol>,
        wanted: usize,
        takes_more: bool,
        given: usize,
        loc: Loc,
    ) -> ExprId {
        let name = callee.map_or("this function".to_owned(), |name| {
            format!("'{}'", self.text(name))
        });
        let (bound, wanted) = (
            if takes_more { "at least " } else { "" },
            counted(wanted, "argument"),
        );
        let span = callee.map_or(loc.into(), |symbol| self.span(Name { symbol, loc }));
        let mut diagnostic = Diagnostic::error(
            span,
            format!("{name} takes {bound}{wanted}, but is given {given}"),
        );
        if let Some(decl) = callee
            .and_then(|name| self.scopes.lookup(name))
            .filter(|&decl| self.unit.decls[decl].state != State::Implicit)
        {
            diagnostic = diagnostic.with_note(self.decl_span(decl), "it is declared here");
        }
        self.session.report(diagnostic);
        self.error_node(loc)
    }

    #[inline]
    fn pass(&mut self, argument: ExprId, parameter: Ty, purpose: Purpose) -> ExprId {
        if !self.unit.types.is_complete(parameter) {
            return self.error(
                self.loc(argument),
                format!(
                    "this argument's parameter has the incomplete type {}",
                    self.quote(parameter)
                ),
            );
        }
        let argument = self.value(argument);
        match self.transparent_member(parameter, argument) {
            Some(member) => {
                let argument = self.assigned(argument, member, purpose);
                self.implicit(CastKind::ToUnion, argument, parameter.bare())
            }
            None => self.assigned(argument, parameter, purpose),
        }
    }

    /// The type of the member that takes `argument`, if `parameter` is a transparent union.
    #[inline]
    fn transparent_member(&self, parameter: Ty, argument: ExprId) -> Option<Ty> {
        let (types, ty) = (&self.unit.types, self.ty(argument));
        let record = types
            .record(parameter)
            .filter(|record| record.is_transparent)?;
        let members = || types.members[record.members].iter().map(|member| member.ty);
        let takes_pointer = |member: Ty| match (types.pointee(member), types.pointee(ty)) {
            (Some(target), Some(source)) => {
                types.is_void(target)
                    || types.is_void(source)
                    || types.compatible_unqualified(target, source)
            }
            (target, _) => target.is_some() && self.is_null_constant(argument),
        };
        members()
            .find(|&member| types.compatible_unqualified(member, ty))
            .or_else(|| members().find(|&member| takes_pointer(member)))
    }

    fn pass_promoted(&mut self, argument: ExprId) -> ExprId {
        let argument = self.value(argument);
        let ty = self.ty(argument);
        if self.unit.types.is_void(ty) {
            return self.error(
                self.loc(argument),
                "this expression is 'void', so it has no value to use",
            );
        }
        self.convert(argument, self.unit.types.promoted_argument(ty))
    }
}
