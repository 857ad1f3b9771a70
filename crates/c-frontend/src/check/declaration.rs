//! Declarations of variables, functions and typedefs (C17 6.7, 6.9).

use quad_base::{Loc, Symbol, Warning};
use quad_c_preprocess::Standard;
use quad_ir::Visibility;

use super::declarator::{Declarator, Parameters};
use super::specifier::{Specifiers, Storage};
use super::{Checker, Name, attribute, definition, linkage, object, specifier};
use crate::ast::ExprId;
use crate::attribute::{Attribute, Attributes};
use crate::lint;
use crate::types::{Length, Qualifiers, Ty, TypeKind};
use crate::unit::{Decl, DeclId, DeclKind, Linkage, State};

/// Declares the name in `declarator`. It `is_defined` if an initialiser or a body follows.
pub fn declare(
    check: &mut Checker,
    specifiers: &Specifiers,
    declarator: &Declarator,
    ty: Ty,
    is_defined: bool,
) -> DeclId {
    let name = declarator.name_or_empty();
    let is_function =
        check.unit.types.is_function(ty) && specifiers.storage != Some(Storage::Typedef);
    if (specifiers.is_inline || specifiers.is_noreturn) && !is_function {
        let message = "only a function can be 'inline' or '_Noreturn'";
        check.violation(None, check.span(name), message);
    }
    // int f(a, b);
    if !is_defined
        && declarator
            .parameters()
            .is_some_and(Parameters::is_identifier_list)
    {
        let message = "the parameters in this declaration have names but no types";
        check.violation(None, check.span(name), message);
    }
    let is_linted = check.is_thorough() && !check.session.sources.is_system(name.loc);
    let earlier = if is_linted {
        meaning(check, name)
    } else {
        None
    };
    let id = match specifiers.storage {
        Some(Storage::Typedef) => declare_typedef(check, specifiers, declarator, ty),
        _ if is_function => declare_function(check, specifiers, declarator, ty, is_defined),
        Some(Storage::Register) if check.scopes.is_at_file_scope() => {
            declare_global_register(check, declarator, ty, is_defined)
        }
        _ => {
            if is_defined
                && specifiers.storage == Some(Storage::Extern)
                && check.scopes.is_at_file_scope()
            {
                check.lint().initialized_extern(name);
            }
            let known = check.unit.decls.len();
            let id = declare_variable(check, specifiers, name, ty, is_defined);
            if id.index() < known {
                merge_alignments(check, id, specifiers, declarator, ty);
            }
            id
        }
    };
    apply_attributes(check, id, specifiers, declarator);
    if is_linted {
        let is_local = !check.scopes.is_at_file_scope();
        let parameters = declarator.parameters();
        check.lint().declaration(&lint::Declaration {
            id,
            name,
            is_local,
            is_defined,
            earlier,
            parameters,
        });
    }
    id
}

/// What `name` means now, for the warnings about a declaration that is about to change that.
fn meaning(check: &Checker, name: Name) -> Option<(DeclId, Decl)> {
    let id = check.scopes.lookup(name.symbol)?;
    Some((id, check.unit.decls[id].clone()))
}

/// For a variable that is declared again, with the type `ty`. It gets the strictest alignment of them all.
fn merge_alignments(
    check: &mut Checker,
    id: DeclId,
    specifiers: &Specifiers,
    declarator: &Declarator,
    ty: Ty,
) {
    let mut attributes = Attributes::default();
    for attribute in declarator.all_attributes(specifiers) {
        attributes.add(attribute);
    }
    let earlier = check.unit.align_of(id);
    let own = attributes.align().unwrap_or(check.unit.types.align(ty));
    let decl = &mut check.unit.decls[id];
    if own != earlier && check.unit.types.is_complete(ty) {
        decl.attributes.add(Attribute::Aligned(own.max(earlier)));
    }
}

/// A declaration that has no declarator.
pub fn declare_nothing(check: &mut Checker, specifiers: &Specifiers) {
    let is_anonymous_record = check.unit.types.is_untagged_record(specifiers.ty);
    if !check.session.has_errors() && (!specifiers.has_tag || is_anonymous_record) {
        check.violation(None, specifiers.loc, "this declaration declares nothing");
    } else if specifiers.has_tag
        && (specifiers.storage.is_some() || specifiers.qualifiers != Qualifiers::NONE)
        && !check.session.has_errors()
    {
        check.lint().useless_specifier(specifiers.loc);
    }
}

pub fn apply_attributes(
    check: &mut Checker,
    id: DeclId,
    specifiers: &Specifiers,
    declarator: &Declarator,
) {
    let decl = &mut check.unit.decls[id];
    for attribute in declarator.all_attributes(specifiers) {
        decl.attributes.add(attribute);
        // A new type undoes a lowered alignment.
        if matches!(attribute, Attribute::Mode(_) | Attribute::VectorSize(_))
            && decl.attributes.align().is_some()
        {
            decl.attributes
                .add(Attribute::Aligned(check.unit.types.align(decl.ty)));
        }
    }
    if specifiers.is_noreturn {
        decl.attributes.add(Attribute::NoReturn);
    }
    check.unit.has_noreturn_pointer |=
        decl.kind != DeclKind::Function && decl.attributes.has(Attribute::NoReturn);
    if specifiers.is_constexpr {
        decl.attributes.add(Attribute::Constexpr);
    }
    if let Some(align) = specifiers.alignas {
        decl.attributes.add(Attribute::Aligned(align));
        if !decl.is_variable() || decl.is_register() {
            let message =
                "'_Alignas' applies only to members and to variables that are not 'register'";
            check.error(specifiers.loc, message);
        } else if align < check.unit.types.align(decl.ty) {
            check.error(specifiers.loc, "'_Alignas' cannot lower an alignment");
        }
    }
    if check.unit.decls[id].linkage == Linkage::None {
        return;
    }
    check.pragmas.apply(&mut check.unit.decls[id]);
    let names = &mut check.session.names;
    check.library.follow_asm_name(&mut check.unit, names, id);
    let decl = &mut check.unit.decls[id];
    decl.define_if_alias();
    if lint::is_excused_by_pragma(decl, check.session) {
        decl.attributes.add(Attribute::Unused);
    }
}

fn declare_typedef(
    check: &mut Checker,
    specifiers: &Specifiers,
    declarator: &Declarator,
    ty: Ty,
) -> DeclId {
    let name = declarator.name_or_empty();
    let ty = attribute::realigned(check, ty, declarator.all_attributes(specifiers));
    if let Some(earlier) = check.scopes.lookup_here(name.symbol)
        && check.unit.decls[earlier].kind == DeclKind::Typedef
    {
        let types = &check.unit.types;
        let old = check.unit.decls[earlier].ty;
        if types.compatible(old, ty)
            && types.is_complete(old) == types.is_complete(ty)
            && !types.is_variably_modified(ty)
        {
            if types.is_realigned(ty) && types.align(ty) > types.align(old) {
                check.unit.decls[earlier].ty = ty;
                *check.typedef_types.grow_to(earlier) = None;
            }
            check.needs_standard(Standard::C11, check.span(name), "repeated typedefs");
            return earlier;
        }
    }
    if let TypeKind::Record(record) = check.kind(ty) {
        check.unit.types.records[record].is_transparent |= declarator
            .all_attributes(specifiers)
            .any(|attribute| attribute == Attribute::TransparentUnion);
    }
    linkage::declare_unlinked(check, name, DeclKind::Typedef, ty)
}

/// The type that a use of the typedef `id` gives.
pub fn typedef_type(check: &mut Checker, id: DeclId, loc: Loc) -> Ty {
    check.mention(id, loc);
    let target = check.unit.decls[id].ty;
    if check.unit.decls[id].loc == Loc::NONE {
        return target;
    }
    let known = check.typedef_types.grow_to(id);
    *known.get_or_insert_with(|| check.unit.types.named(target, id))
}

fn declare_function(
    check: &mut Checker,
    specifiers: &Specifiers,
    declarator: &Declarator,
    ty: Ty,
    is_defined: bool,
) -> DeclId {
    let name = declarator.name_or_empty();
    let storage = specifiers.storage;
    let is_local = !check.scopes.is_at_file_scope();
    let is_nested = is_local && (is_defined || storage == Some(Storage::Auto));
    let is_allowed = match storage {
        None => true,
        Some(Storage::Extern) => !is_nested,
        Some(Storage::Static) => !is_local,
        storage => storage == Some(Storage::Auto) && is_local,
    };
    if !is_allowed || specifiers.is_thread_local || specifiers.is_constexpr {
        let message = format!(
            "the function '{}' cannot have this storage class here",
            check.text(name.symbol)
        );
        check.error(check.span(name), message);
    }
    if is_nested {
        return definition::declare_nested_function(check, name, ty, is_defined);
    }
    // The C library's headers say `extern`, so they pass at once.
    if storage.is_none() && check.scopes.lookup(name.symbol).is_none() {
        let text = check.session.names.text(name.symbol);
        if let Some(real) = check
            .library
            .conflicting_type(&mut check.unit.types, &text, ty)
        {
            let message = format!(
                "'{text}' is also the name of the C library's {}",
                check.quote(real)
            );
            check.session.warn(
                Warning::BuiltinDeclarationMismatch,
                check.span(name),
                message,
            );
        }
    }
    let is_internal = storage == Some(Storage::Static) && !is_local;
    let linkage = is_internal.then_some(Linkage::Internal);
    let state = if is_defined {
        State::Defined
    } else {
        State::Declared
    };
    let id = linkage::declare_linked(check, name, DeclKind::Function, ty, linkage, state);

    let mut attributes = declarator.all_attributes(specifiers);
    let is_gnu = check.inline_functions.is_gnu(&check.unit.decls[id])
        || attributes.any(|attribute| attribute == Attribute::GnuInline);
    let is_inline = specifiers.is_inline;
    let is_extern = storage == Some(Storage::Extern);
    let inline = &mut check.unit.decls[id].inline;
    if is_gnu {
        // `inline` alone defines the symbol, and `extern inline` does not.
        let defines = if is_inline { !is_extern } else { is_defined };
        inline.defines_symbol = defines || inline.defines_symbol && inline.is_requested;
    } else {
        // In C99 it is the other way round, and any declaration without `inline` defines it too.
        inline.defines_symbol |= !is_local && (!is_inline || is_extern);
    }
    inline.is_requested |= is_inline;
    id
}

fn declare_variable(
    check: &mut Checker,
    specifiers: &Specifiers,
    name: Name,
    mut ty: Ty,
    is_initialized: bool,
) -> DeclId {
    let storage = specifiers.storage;
    let is_local = !check.scopes.is_at_file_scope();
    let is_static = !is_local || matches!(storage, Some(Storage::Static | Storage::Extern));
    let problem = match storage {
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
        _ if is_static && check.unit.types.has_variable_size(ty) => {
            Some("a static array must have a constant length")
        }
        Some(Storage::Extern) if check.unit.types.is_variably_modified(ty) => {
            Some("an 'extern' variable cannot have a variably modified type")
        }
        _ => None,
    };
    if let Some(problem) = problem {
        check.error(check.span(name), problem);
        ty = Ty::ERROR;
    }
    let kind = DeclKind::Static {
        is_thread_local: specifiers.is_thread_local,
    };
    let state = match storage {
        _ if is_initialized => State::Defined,
        Some(Storage::Extern) => State::Declared,
        _ => State::Tentative,
    };
    let id = if storage == Some(Storage::Extern) {
        linkage::declare_linked(check, name, kind, ty, None, state)
    } else if !is_local {
        let is_internal = storage == Some(Storage::Static) || specifiers.is_constexpr;
        let linkage = if is_internal {
            Linkage::Internal
        } else {
            Linkage::External
        };
        linkage::declare_linked(check, name, kind, ty, Some(linkage), state)
    } else if storage == Some(Storage::Static) {
        linkage::declare_unlinked(check, name, kind, ty)
    } else {
        let is_register = storage == Some(Storage::Register);
        linkage::declare_unlinked(check, name, DeclKind::Local { is_register }, ty)
    };
    check.unit.decls[id].usage.is_initialized |= is_initialized;
    id
}

/// `register long counter asm("r15");` takes the register away from the functions after it. It has no symbol.
fn declare_global_register(
    check: &mut Checker,
    declarator: &Declarator,
    ty: Ty,
    is_initialized: bool,
) -> DeclId {
    let name = declarator.name_or_empty();
    let kind = DeclKind::Static {
        is_thread_local: false,
    };
    let id = linkage::declare_linked(
        check,
        name,
        kind,
        ty,
        Some(Linkage::External),
        State::Declared,
    );
    let target = check.options.target;
    let mut number = None;
    if let Some(register) = declarator.attributes.asm_name() {
        let register = check.session.names.text(register);
        number = target.lasting_register(register.trim_start_matches(quad_target::VERBATIM));
    }
    let types = &check.unit.types;
    let is_word = types.is_integer(ty) || types.pointee(ty).is_some();
    if !is_word || types.size(ty) > target.register_size().into() || is_initialized {
        let message =
            "a global 'register' variable must be an integer or a pointer, without an initializer";
        check.error(check.span(name), message);
    } else if let Some(number) = number {
        check.unit.decls[id]
            .attributes
            .add(Attribute::GlobalRegister(number));
        check.unit.global_registers |= 1 << number;
    } else {
        let message = "a global 'register' variable must name a register that calls preserve";
        check.error(check.span(name), message);
    }
    id
}

/// The type that `auto` or `__auto_type` takes from `value`.
pub fn inferred_type(check: &mut Checker, specifiers: &Specifiers, value: ExprId) -> Ty {
    let constness = if specifiers.is_constexpr {
        Qualifiers::CONST
    } else {
        Qualifiers::NONE
    };
    specifier::qualify(
        check,
        check.ty(value),
        specifiers.qualifiers | constness,
        specifiers.loc,
    )
}

pub fn static_assertion(check: &mut Checker, condition: ExprId, message: Option<String>, loc: Loc) {
    if check.integer_constant(condition, "the condition of a static assertion") != Some(0) {
        return;
    }
    match message {
        Some(text) => check.error(loc, format!("static assertion failed: {text}")),
        None => check.error(loc, "static assertion failed"),
    };
}

/// Settles what only the end of the file can: tentative definitions, and what was never defined.
pub fn finish_unit(check: &mut Checker) {
    check.pragmas.finish(&mut check.unit, &check.scopes);
    for id in check.unit.decls.ids() {
        let decl = &mut check.unit.decls[id];
        if decl.linkage == Linkage::None || decl.state < State::Tentative {
            continue;
        }
        if decl.attributes.visibility().is_none()
            && check.options.visibility != Visibility::Default
            && !decl.is_inline_only()
        {
            decl.attributes
                .add(Attribute::Visibility(check.options.visibility));
        }
        if decl.is_variable() {
            if let TypeKind::Array(element, Length::Unknown) = check.unit.types.kind(decl.ty) {
                decl.ty = check.unit.types.array_of(element, Length::Fixed(1));
                if decl.linkage == Linkage::Internal {
                    check.extension(check.decl_span(id), "a 'static' array needs a length");
                }
                check.lint().array_of_one(id);
            }
            object::require_storable(check, id);
        }
    }
    check.inline_functions.finish(&check.unit, check.session);
    let aliased = lint::alias_targets(&check.unit);
    check.lint().end_of_file(&aliased);
    for id in check.unit.decls.ids() {
        finish_internal(check, id, &aliased);
    }
}

/// No other file can define or use what has internal linkage, or a nested function.
fn finish_internal(check: &mut Checker, id: DeclId, aliased: &[Symbol]) {
    let decl = &check.unit.decls[id];
    let is_nested = matches!(decl.kind, DeclKind::NestedFunction { .. });
    let is_undefined = decl.state == State::Declared;
    if is_nested && is_undefined {
        let message = format!(
            "the nested function '{}' is declared but never defined",
            check.text(decl.name)
        );
        check.error(check.decl_span(id), message);
    } else if decl.linkage == Linkage::Internal {
        if is_undefined && decl.usage.mentions > 0 {
            let message = format!(
                "the 'static' function '{}' is used but never defined",
                check.text(decl.name)
            );
            check.violation(None, check.decl_span(id), message);
        }
        if !check.options.is_header {
            check.lint().internal_entity(id, aliased);
        }
    }
}
