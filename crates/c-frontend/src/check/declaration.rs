//! Declarations of variables, functions and typedefs: linkage, redeclaration and definition (C17 6.2.2, 6.7, 6.9).

use quad_base::{Diagnostic, Loc, Symbol, Warning};
use quad_c_preprocess::Standard;
use quad_ir::Visibility;

use super::declarator::Declarator;
use super::specifier::{Specifiers, Storage};
use super::{Checker, Name};
use crate::ast::ExprId;
use crate::attribute::{Attribute, Attributes};
use crate::types::{Length, Qualifiers, Ty, TypeKind};
use crate::unit::{DeclId, DeclKind, Linkage, State};

impl Checker<'_> {
    /// Declares the name in `declarator`. It `is_defined` if an initialiser or a body follows.
    pub fn declare(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        ty: Ty,
        is_defined: bool,
    ) -> DeclId {
        let name = declarator.name_or_empty();
        let is_function =
            self.unit.types.is_function(ty) && specifiers.storage != Some(Storage::Typedef);
        if (specifiers.is_inline || specifiers.is_noreturn) && !is_function {
            self.violation(
                None,
                self.span(name),
                "only a function can be 'inline' or '_Noreturn'",
            );
        }
        if !is_defined
            && declarator
                .parameters()
                .is_some_and(|list| !list.has_prototype && !list.decls.is_empty())
        {
            self.violation(
                None,
                self.span(name),
                "the parameters in this declaration have names but no types",
            );
        }
        let id = match specifiers.storage {
            Some(Storage::Typedef) => self.declare_typedef(specifiers, declarator, ty),
            _ if is_function => self.declare_function(specifiers, declarator, ty, is_defined),
            _ => {
                let known = self.unit.decls.len();
                let id = self.declare_variable(specifiers, name, ty, is_defined);
                if id.index() < known {
                    self.merge_alignments(id, specifiers, declarator, ty);
                }
                id
            }
        };
        self.apply_attributes(id, specifiers, declarator);
        id
    }

    /// For a variable that is declared again, with the type `ty`. It gets the strictest alignment of them all.
    fn merge_alignments(
        &mut self,
        id: DeclId,
        specifiers: &Specifiers,
        declarator: &Declarator,
        ty: Ty,
    ) {
        let mut attributes = Attributes::default();
        for attribute in declarator.all_attributes(specifiers) {
            attributes.add(attribute);
        }
        let earlier = self.unit.align_of(id);
        let own = attributes.align().unwrap_or(self.unit.types.align(ty));
        let decl = &mut self.unit.decls[id];
        if own != earlier && self.unit.types.is_complete(ty) {
            decl.attributes.add(Attribute::Aligned(own.max(earlier)));
        }
    }

    /// A declaration that has no declarator.
    pub fn declare_nothing(&mut self, specifiers: &Specifiers) {
        let is_anonymous_record = self
            .unit
            .types
            .record(specifiers.ty)
            .is_some_and(|record| record.tag.is_none());
        if !self.session.has_errors() && (!specifiers.has_tag || is_anonymous_record) {
            self.violation(None, specifiers.loc, "this declaration declares nothing");
        }
    }

    pub(super) fn apply_attributes(
        &mut self,
        id: DeclId,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) {
        let decl = &mut self.unit.decls[id];
        for attribute in declarator.all_attributes(specifiers) {
            decl.attributes.add(attribute);
            // A new type undoes a lowered alignment.
            if matches!(attribute, Attribute::Mode(_) | Attribute::VectorSize(_))
                && decl.attributes.align().is_some()
            {
                decl.attributes
                    .add(Attribute::Aligned(self.unit.types.align(decl.ty)));
            }
        }
        if specifiers.is_noreturn {
            decl.attributes.add(Attribute::NoReturn);
        }
        self.has_noreturn_pointer |=
            decl.kind != DeclKind::Function && decl.attributes.has(Attribute::NoReturn);
        if specifiers.is_constexpr {
            decl.attributes.add(Attribute::Constexpr);
        }
        if let Some(align) = specifiers.alignas {
            decl.attributes.add(Attribute::Aligned(align));
            if !decl.is_variable() || decl.is_register() {
                self.error(
                    specifiers.loc,
                    "'_Alignas' applies only to members and to variables that are not 'register'",
                );
            } else if align < self.unit.types.align(decl.ty) {
                self.error(specifiers.loc, "'_Alignas' cannot lower an alignment");
            }
        }
        if self.unit.decls[id].linkage != Linkage::None {
            self.apply_pragmas(id);
            self.redirect_library_function(id);
            self.apply_alias(id);
            self.note_unused_policy(id);
        }
    }

    /// An alias is a definition, and a use of its target.
    pub(super) fn apply_alias(&mut self, id: DeclId) {
        let decl = &mut self.unit.decls[id];
        if decl.attributes.iter().any(|attribute| {
            matches!(
                attribute,
                Attribute::Alias(_) | Attribute::Ifunc(_) | Attribute::WeakRef(_)
            )
        }) {
            decl.state = State::Defined;
        }
    }

    #[cold]
    pub(super) fn conflict(&mut self, name: Name, earlier: DeclId, message: String) {
        let diagnostic = Diagnostic::error(self.span(name), message);
        let note = match self.unit.decls[earlier].state {
            State::Implicit => "this call declared it implicitly",
            _ => "the earlier declaration is here",
        };
        let is_builtin = self.unit.decls[earlier].loc == Loc::NONE;
        self.session.report(if is_builtin {
            diagnostic
        } else {
            diagnostic.with_note(self.decl_span(earlier), note)
        });
    }

    /// Declares something that can be declared only once in a scope.
    pub(super) fn declare_unlinked(&mut self, name: Name, kind: DeclKind, ty: Ty) -> DeclId {
        let id = self.add_decl(name, kind, ty);
        if name.symbol != Symbol::EMPTY {
            if let Some(earlier) = self
                .scopes
                .lookup_here(name.symbol)
                .filter(|&earlier| !self.unit.decls[earlier].ty.is_error())
            {
                self.conflict(
                    name,
                    earlier,
                    format!(
                        "'{}' is already declared in this scope",
                        self.text(name.symbol)
                    ),
                );
            }
            self.scopes.bind(name.symbol, id);
        }
        id
    }

    fn declare_typedef(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        ty: Ty,
    ) -> DeclId {
        let name = declarator.name_or_empty();
        let ty = self.realigned(ty, declarator.all_attributes(specifiers));
        if let Some(earlier) = self
            .scopes
            .lookup_here(name.symbol)
            .filter(|&earlier| self.unit.decls[earlier].kind == DeclKind::Typedef)
        {
            let (types, old) = (&self.unit.types, self.unit.decls[earlier].ty);
            if types.compatible(old, ty)
                && types.is_complete(old) == types.is_complete(ty)
                && !types.is_variably_modified(ty)
            {
                if types.is_realigned(ty) && types.align(ty) > types.align(old) {
                    self.unit.decls[earlier].ty = ty;
                    *self.typedef_types.grow_to(earlier) = None;
                }
                self.needs_standard(Standard::C11, self.span(name), "repeated typedefs");
                return earlier;
            }
        }
        if let TypeKind::Record(record) = self.kind(ty) {
            self.unit.types.records[record].is_transparent |= declarator
                .all_attributes(specifiers)
                .any(|attribute| attribute == Attribute::TransparentUnion);
        }
        self.declare_unlinked(name, DeclKind::Typedef, ty)
    }

    /// The type that a use of the typedef `id` gives.
    pub fn typedef_type(&mut self, id: DeclId, loc: Loc) -> Ty {
        self.mention(id, loc);
        let target = self.unit.decls[id].ty;
        if self.unit.decls[id].loc == Loc::NONE {
            return target;
        }
        *self
            .typedef_types
            .grow_to(id)
            .get_or_insert_with(|| self.unit.types.named(target, id))
    }

    fn declare_function(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        ty: Ty,
        is_defined: bool,
    ) -> DeclId {
        let (name, storage, is_local) = (
            declarator.name_or_empty(),
            specifiers.storage,
            !self.is_at_file_scope(),
        );
        let is_nested = is_local && (is_defined || storage == Some(Storage::Auto));
        let is_allowed = match storage {
            None => true,
            Some(Storage::Extern) => !is_nested,
            Some(Storage::Static) => !is_local,
            storage => storage == Some(Storage::Auto) && is_local,
        };
        if !is_allowed || specifiers.is_thread_local || specifiers.is_constexpr {
            self.error(
                self.span(name),
                format!(
                    "the function '{}' cannot have this storage class here",
                    self.text(name.symbol)
                ),
            );
        }
        if is_nested {
            return self.declare_nested_function(name, ty, is_defined);
        }
        let linkage = (storage == Some(Storage::Static) && !is_local).then_some(Linkage::Internal);
        let id = self.declare_linked(
            name,
            DeclKind::Function,
            ty,
            linkage,
            if is_defined {
                State::Defined
            } else {
                State::Declared
            },
        );

        let is_gnu = self.is_gnu_inline(&self.unit.decls[id])
            || declarator
                .all_attributes(specifiers)
                .any(|attribute| attribute == Attribute::GnuInline);
        let (is_inline, is_extern, inline) = (
            specifiers.is_inline,
            storage == Some(Storage::Extern),
            &mut self.unit.decls[id].inline,
        );
        if is_gnu {
            inline.defines_symbol = inline.defines_symbol && inline.is_requested
                || if is_inline { !is_extern } else { is_defined };
        } else {
            inline.defines_symbol |= !is_local && (!is_inline || is_extern);
        }
        inline.is_requested |= is_inline;
        id
    }

    fn declare_variable(
        &mut self,
        specifiers: &Specifiers,
        name: Name,
        mut ty: Ty,
        is_initialized: bool,
    ) -> DeclId {
        let (storage, is_local) = (specifiers.storage, !self.is_at_file_scope());
        let is_static = !is_local || matches!(storage, Some(Storage::Static | Storage::Extern));
        let problem = match storage {
            Some(Storage::Register) if !is_local => {
                Some("global 'register' variables are not supported")
            }
            Some(Storage::Auto) if !is_local && !specifiers.infers_type => {
                Some("a variable outside a function cannot be 'auto'")
            }
            Some(Storage::Extern) if is_local && is_initialized => {
                Some("an 'extern' variable in a function cannot have an initializer")
            }
            _ if specifiers.is_thread_local && !is_static => {
                Some("a thread-local variable in a function must be 'static' or 'extern'")
            }
            _ if specifiers.is_constexpr && !is_initialized => {
                Some("a 'constexpr' variable needs an initializer")
            }
            _ if is_static && self.unit.types.has_variable_size(ty) => {
                Some("a static array must have a constant length")
            }
            Some(Storage::Extern) if self.unit.types.is_variably_modified(ty) => {
                Some("an 'extern' variable cannot have a variably modified type")
            }
            _ => None,
        };
        if let Some(problem) = problem {
            self.error(self.span(name), problem);
            ty = Ty::ERROR;
        }
        let kind = DeclKind::Static {
            is_thread_local: specifiers.is_thread_local,
        };
        let state = if is_initialized {
            State::Defined
        } else {
            State::Tentative
        };
        let id = match storage {
            Some(Storage::Extern) => self.declare_linked(
                name,
                kind,
                ty,
                None,
                if is_initialized {
                    state
                } else {
                    State::Declared
                },
            ),
            _ if !is_local => {
                let is_internal = storage == Some(Storage::Static) || specifiers.is_constexpr;
                self.declare_linked(
                    name,
                    kind,
                    ty,
                    Some(if is_internal {
                        Linkage::Internal
                    } else {
                        Linkage::External
                    }),
                    state,
                )
            }
            Some(Storage::Static) => self.declare_unlinked(name, kind, ty),
            _ => self.declare_unlinked(
                name,
                DeclKind::Local {
                    is_register: storage == Some(Storage::Register),
                },
                ty,
            ),
        };
        self.unit.decls[id].usage.is_initialized |= is_initialized;
        id
    }

    /// Without a `linkage` of its own, a declaration takes that of an earlier one, or is external.
    fn declare_linked(
        &mut self,
        name: Name,
        kind: DeclKind,
        ty: Ty,
        linkage: Option<Linkage>,
        state: State,
    ) -> DeclId {
        let here = self
            .scopes
            .lookup_here(name.symbol)
            .filter(|&earlier| !self.unit.decls[earlier].ty.is_error());
        let earlier = here.or_else(|| self.linked.get(name.symbol).copied().flatten());
        if let Some(id) = earlier {
            match self.redeclaration_problem(id, name, kind, ty, linkage, state) {
                Some(problem) => self.conflict(name, id, problem),
                None => {
                    self.redeclare(id, name, ty, linkage, state);
                    return id;
                }
            }
        }
        let id = self.add_decl(name, kind, ty);
        (self.unit.decls[id].linkage, self.unit.decls[id].state) =
            (linkage.unwrap_or(Linkage::External), state);
        *self.linked.grow_to(name.symbol) = Some(id);
        self.scopes.bind(name.symbol, id);
        id
    }

    fn redeclaration_problem(
        &self,
        id: DeclId,
        name: Name,
        kind: DeclKind,
        ty: Ty,
        linkage: Option<Linkage>,
        state: State,
    ) -> Option<String> {
        let (old, types) = (&self.unit.decls[id], &self.unit.types);
        let is_hidden = self.scopes.lookup(name.symbol) != Some(id);
        let is_library_guess = old.state == State::Implicit
            && types
                .function(old.ty)
                .is_some_and(|function| function.has_prototype);
        let is_void_after_guess = old.state == State::Implicit
            && types
                .function(ty)
                .is_some_and(|function| types.is_void(function.result));
        let problem = match (old.linkage, linkage) {
            _ if old.ty.is_error() || ty.is_error() => return None,
            (Linkage::None, _) => "is already declared in this scope".to_owned(),
            _ if old.kind != kind => "is declared again as a different kind of thing".to_owned(),
            _ if is_library_guess => return None,
            _ if !types.may_redeclare(old.ty, ty) && !is_void_after_guess => {
                format!(
                    "is declared as {}, but was {}",
                    self.quote(ty),
                    self.quote(old.ty)
                )
            }
            _ if old.is_inline_only() && self.is_gnu_inline(old) => {
                return None;
            }
            (Linkage::External, Some(Linkage::Internal)) => {
                "is declared 'static', but was not before".to_owned()
            }
            (Linkage::Internal, Some(Linkage::External)) => {
                "was declared 'static' before".to_owned()
            }
            (Linkage::Internal, None) if is_hidden && kind != DeclKind::Function => {
                "is declared 'extern', but was 'static'".to_owned()
            }
            _ if old.state == State::Defined && state == State::Defined => {
                "is already defined".to_owned()
            }
            _ => return None,
        };
        Some(format!("'{}' {problem}", self.text(name.symbol)))
    }

    fn redeclare(
        &mut self,
        id: DeclId,
        name: Name,
        ty: Ty,
        linkage: Option<Linkage>,
        state: State,
    ) {
        let old = self.unit.decls[id].ty;
        let is_guess = self.unit.decls[id].state == State::Implicit;
        let ty = if is_guess || old.is_error() {
            ty
        } else {
            self.unit.types.composite(old, ty)
        };
        if is_guess && !self.unit.types.compatible(old, ty) {
            let message = format!(
                "'{}' was called as {} before this declaration",
                self.text(name.symbol),
                self.quote(old)
            );
            self.violation(
                Some(Warning::BuiltinDeclarationMismatch),
                self.span(name),
                message,
            );
        }
        let decl = &mut self.unit.decls[id];
        if is_guess || state == State::Defined {
            decl.loc = name.loc;
        }
        (decl.ty, decl.linkage, decl.state) =
            (ty, linkage.unwrap_or(decl.linkage), decl.state.max(state));
        self.forget_library_meaning(id);
        self.scopes.bind(name.symbol, id);
    }

    /// The type that `auto` or `__auto_type` takes from `value`.
    pub fn inferred_type(&mut self, specifiers: &Specifiers, value: ExprId) -> Ty {
        let constness = if specifiers.is_constexpr {
            Qualifiers::CONST
        } else {
            Qualifiers::NONE
        };
        self.qualify(
            self.ty(value),
            specifiers.qualifiers | constness,
            specifiers.loc,
        )
    }

    pub fn static_assertion(&mut self, condition: ExprId, message: Option<String>, loc: Loc) {
        if self.integer_constant(condition, "the condition of a static assertion") == Some(0) {
            self.error(
                loc,
                format!(
                    "static assertion failed{}",
                    message.map_or(String::new(), |text| format!(": {text}"))
                ),
            );
        }
    }

    /// Settles what only the end of the file can: tentative definitions, and what was never defined.
    pub fn finish_unit(&mut self) {
        self.finish_pragmas();
        for id in self.unit.decls.ids() {
            let decl = &mut self.unit.decls[id];
            if decl.linkage == Linkage::None || decl.state < State::Tentative {
                continue;
            }
            if decl.attributes.visibility().is_none()
                && self.options.visibility != Visibility::Default
                && !decl.is_inline_only()
            {
                decl.attributes
                    .add(Attribute::Visibility(self.options.visibility));
            }
            if decl.is_variable() {
                if let TypeKind::Array(element, Length::Unknown) = self.unit.types.kind(decl.ty) {
                    decl.ty = self.unit.types.array_of(element, Length::Fixed(1));
                    if decl.linkage == Linkage::Internal {
                        self.extension(self.decl_span(id), "a 'static' array needs a length");
                    }
                }
                self.require_storable(id);
            }
        }
        self.finish_inline_functions();
        self.lint_unit();
    }
}
