//! Warnings about declarations: `-Wshadow`, `-Wmissing-prototypes`, `-Wmain` and others that projects ask for by name.

use quad_base::{Diagnostic, Loc, Symbol, Warning};
use quad_target::Processor;
use rustc_hash::FxHashMap;

use super::{Linter, parameters};
use crate::ast::FunctionBody;
use crate::attribute::Attribute;
use crate::check::declarator::Parameters;
use crate::types::{Qualifiers, Ty};
use crate::unit::{Decl, DeclId, DeclKind, Linkage, Name, ScopeId, State};

/// Priorities up to this one are the C library's.
const LAST_RESERVED_PRIORITY: u16 = 100;

pub(crate) struct Declaration<'a> {
    pub id: DeclId,
    pub name: Name,
    pub is_local: bool,
    pub is_defined: bool,
    /// What the name meant just before, as that entity was then.
    pub earlier: Option<(DeclId, Decl)>,
    pub parameters: Option<&'a Parameters>,
}

pub fn check(lint: &mut Linter, declaration: &Declaration) {
    let &Declaration {
        id,
        name,
        is_local,
        is_defined,
        ..
    } = declaration;
    let unit = lint.unit;
    let decl = &unit.decls[id];
    let mut previous = None;
    match &declaration.earlier {
        Some((earlier, old)) if *earlier == id => {
            previous = Some(old).filter(|old| old.state != State::Implicit)
        }
        Some((_, hidden)) if is_local => shadow(lint, name, decl, hidden),
        _ => {}
    }
    if decl.is_variable() {
        variable(lint, name, decl);
    }
    if is_local && decl.linkage != Linkage::None {
        warn(
            lint,
            name,
            Warning::NestedExterns,
            "is declared 'extern' inside a function",
        );
    }
    if !is_defined
        && decl.linkage != Linkage::None
        && previous.is_some_and(|old| old.state == decl.state && old.state != State::Defined)
    {
        warn(lint, name, Warning::RedundantDecls, "is declared already");
    }
    if decl.kind == DeclKind::Function {
        function(lint, declaration, previous);
    }
}

#[inline]
fn warn(lint: &mut Linter, name: Name, warning: Warning, problem: &str) {
    if lint.session.wants(warning) {
        let (text, span) = lint.spell(name);
        lint.session
            .warn(warning, span, format!("'{text}' {problem}"));
    }
}

fn variable(lint: &mut Linter, name: Name, decl: &Decl) {
    let types = &lint.unit.types;
    if decl.is_register()
        && decl.ty.is(Qualifiers::VOLATILE)
        && decl.attributes.asm_name().is_some()
    {
        let problem = "is in a register, so 'volatile' does not keep its reads and writes";
        warn(lint, name, Warning::VolatileRegisterVar, problem);
    }
    let largest = lint.session.warnings.largest_object;
    if types.is_complete(decl.ty) && types.size(decl.ty) > largest {
        let problem = format!(
            "takes {} bytes, which is more than {largest}",
            types.size(decl.ty)
        );
        warn(lint, name, Warning::LargerThan, &problem);
    }
}

/// `previous` is the function as it was last declared.
fn function(lint: &mut Linter, declaration: &Declaration, previous: Option<&Decl>) {
    let &Declaration {
        id,
        name,
        is_defined,
        ..
    } = declaration;
    let unit = lint.unit;
    let decl = &unit.decls[id];
    let had_prototype = previous.is_some_and(|old| {
        unit.types
            .function(old.ty)
            .is_some_and(|function| function.has_prototype)
    });
    let Some(list) = declaration.parameters else {
        if !had_prototype {
            lint.notes.declared_by_type.insert(id);
        }
        return;
    };
    if is_defined && !list.has_prototype {
        let problem = "is defined in the old style, without a prototype";
        warn(lint, name, Warning::OldStyleDefinition, problem);
    }
    if list.is_identifier_list() && !had_prototype {
        let problem = "does not say what parameters it has";
        warn(lint, name, Warning::StrictPrototypes, problem);
    }
    if lint.session.names.bytes(name.symbol) == b"main" {
        return main(lint, decl, name, list);
    }
    if is_defined
        && decl.linkage == Linkage::External
        && !decl.inline.is_requested
        && !had_prototype
    {
        let warning = if lint.session.wants(Warning::MissingPrototypes) || previous.is_some() {
            Warning::MissingPrototypes
        } else {
            Warning::MissingDeclarations
        };
        let (text, span) = lint.spell(name);
        lint.advise(
            warning,
            span,
            format!("'{text}' has no earlier prototype"),
            "declare it in a header, or make it 'static'",
        );
    }
    if list.has_prototype {
        parameters::compare(lint, id, &list.decls, had_prototype);
    }
}

pub fn shadow(lint: &mut Linter, name: Name, decl: &Decl, hidden: &Decl) {
    let is_local = hidden.scope != ScopeId::FILE && hidden.is_variable();
    let warning = if is_local && !lint.session.wants(Warning::Shadow) {
        Warning::ShadowLocal
    } else {
        Warning::Shadow
    };
    // A variable called `index` or `time` cannot be mistaken for the function.
    let types = &lint.unit.types;
    let is_callable = types.is_function(types.pointee(decl.ty).unwrap_or(decl.ty));
    if !lint.session.wants(warning)
        || hidden.loc == Loc::NONE
        || hidden.kind == DeclKind::Function && !is_callable
        || lint.session.sources.is_system(hidden.loc)
    {
        return;
    }
    let (text, span) = lint.spell(name);
    let diagnostic = Diagnostic::named(warning, span, format!("this '{text}' hides another"));
    lint.session.report(diagnostic.with_note(
        hidden.loc.span(text.len()),
        "the earlier declaration is here",
    ));
}

fn main(lint: &mut Linter, decl: &Decl, name: Name, parameters: &Parameters) {
    let unit = lint.unit;
    let types = &unit.types;
    let is_int = |ty| types.compatible_unqualified(ty, Ty::INT);
    let is_strings = |ty| {
        types
            .pointee(ty)
            .and_then(|string| types.pointee(string))
            .is_some_and(|letter| types.compatible_unqualified(letter, Ty::CHAR))
    };
    let are_usual = match &parameters.decls[..] {
        [] => true,
        [count, rest @ ..] => {
            is_int(unit.decls[*count].ty)
                && (1..=2).contains(&rest.len())
                && rest.iter().all(|&id| is_strings(unit.decls[id].ty))
        }
    };
    let returns_int = types
        .function(decl.ty)
        .is_none_or(|function| is_int(function.result));
    if !returns_int || parameters.has_prototype && !are_usual || decl.linkage == Linkage::Internal {
        let message = "'main' should be 'int main(void)' or 'int main(int argc, char **argv)'";
        lint.session
            .warn(Warning::Main, name.loc.span("main".len()), message);
    }
}

pub fn function_type(
    lint: &mut Linter,
    result: Ty,
    parameters: &Parameters,
    earlier: Option<DeclId>,
    loc: Loc,
) {
    let had_prototype = earlier
        .and_then(|id| lint.unit.types.function(lint.unit.decls[id].ty))
        .is_some_and(|function| function.has_prototype);
    if result.is(Qualifiers::CONST | Qualifiers::VOLATILE) && !lint.unit.types.is_void(result) {
        lint.session.warn(
            Warning::IgnoredQualifiers,
            loc,
            "a qualifier on a function's result means nothing",
        );
    }
    if !parameters.has_prototype && parameters.decls.is_empty() && !had_prototype {
        lint.advise(
            Warning::StrictPrototypes,
            loc,
            "'()' does not say what parameters a function has",
            "write '(void)' if it has none",
        );
    }
}

/// `const const int`
pub fn repeated_qualifier(lint: &mut Linter, word: Name) {
    let (text, span) = lint.spell(word);
    // One of the two may come from a macro that has other uses.
    let Some((before, _)) = lint.session.sources.line_around(word.loc) else {
        return;
    };
    if !word.loc.is_expanded()
        && before
            .windows(text.len())
            .any(|earlier| earlier == text.as_bytes())
    {
        let diagnostic = Diagnostic::named(
            Warning::DuplicateDeclSpecifier,
            span,
            format!("'{text}' is written twice"),
        );
        lint.session.report(diagnostic);
    }
}

#[inline]
pub fn reserved_priority(lint: &mut Linter, function: DeclId) {
    for attribute in lint.unit.decls[function].attributes.iter() {
        if let Attribute::Constructor(Some(..=LAST_RESERVED_PRIORITY))
        | Attribute::Destructor(Some(..=LAST_RESERVED_PRIORITY)) = attribute
        {
            let message =
                format!("priorities up to {LAST_RESERVED_PRIORITY} are reserved for the C library");
            lint.session.warn(
                Warning::PrioCtorDtor,
                lint.unit.decls[function].loc,
                message,
            );
        }
    }
}

/// On x86-64 a vector travels in a register only if one is that wide, so files with different flags disagree.
pub fn wide_vectors(lint: &mut Linter, function: DeclId) {
    let unit = lint.unit;
    let (types, decl) = (&unit.types, &unit.decls[function]);
    let target = types.target();
    let Some(signature) = types.function(decl.ty) else {
        return;
    };
    if target.processor != Processor::X86_64
        || decl.linkage != Linkage::External
        || decl.inline.is_requested
    {
        return;
    }
    let register = u64::from(
        decl.attributes
            .target()
            .unwrap_or(target.features)
            .vector_size(),
    );
    let passed = types.params[signature.params]
        .iter()
        .chain([&signature.result]);
    let sizes = passed
        .filter(|&&ty| types.vector(ty).is_some())
        .map(|&ty| types.size(ty));
    let flag = match sizes.filter(|&size| size > register).min() {
        Some(32) => "-mavx",
        Some(64) => "-mavx512f",
        _ => return,
    };
    let (name, span) = lint.spell(unit.name_of(function));
    let message =
        format!("'{name}' passes a vector in memory, where code built with {flag} uses a register");
    lint.session.warn(Warning::Psabi, span, message);
}

/// Counts the arrays and structs that are alive together, so the answer is the same at every `-O` level.
pub fn frame_size(lint: &mut Linter, definition: &FunctionBody) {
    let unit = lint.unit;
    if !lint.session.wants(Warning::FrameLargerThan) {
        return;
    }
    // The bytes alive in each scope so far. A variable is declared after those of the scopes around it.
    let mut alive: FxHashMap<ScopeId, u64> = FxHashMap::default();
    let mut largest = 0;
    for decl in &unit.decls[definition.decls] {
        let is_own = unit.scopes[decl.scope].owner == Some(definition.decl)
            && matches!(decl.kind, DeclKind::Local { .. });
        if !is_own
            || decl.name == Symbol::EMPTY
            || decl.usage.mentions == 0
            || unit.types.is_scalar(decl.ty)
        {
            continue;
        }
        let mut scopes =
            std::iter::successors(Some(decl.scope), |&scope| unit.scopes[scope].parent);
        let outside = scopes
            .find_map(|scope| alive.get(&scope).copied())
            .unwrap_or(0);
        let total = outside.saturating_add(unit.types.size(decl.ty));
        alive.insert(decl.scope, total);
        largest = largest.max(total);
    }
    let limit = lint.session.warnings.largest_frame;
    if largest > limit {
        let (name, span) = lint.spell(unit.name_of(definition.decl));
        lint.session.warn(
            Warning::FrameLargerThan,
            span,
            format!("the variables of '{name}' take {largest} bytes, which is more than {limit}"),
        );
    }
}
