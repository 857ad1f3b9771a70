//! An alias that is declared otherwise than its target: `-Wattribute-alias` and `-Wmissing-attributes`.

use quad_base::{Diagnostic, Symbol, Warning};
use rustc_hash::FxHashMap;

use super::Linter;
use crate::attribute::Attribute;
use crate::types::{Ty, Types};
use crate::unit::{Decl, DeclId, DeclKind, Linkage};

/// At the end of the file. `targets` are the names that some alias uses.
pub fn check(lint: &mut Linter, targets: &[Symbol]) {
    if targets.is_empty() {
        return;
    }
    let decls = &lint.unit.decls;
    let is_function =
        |&id: &DeclId| decls[id].kind == DeclKind::Function && decls[id].linkage != Linkage::None;
    let functions = || decls.ids().filter(is_function);
    let by_name: FxHashMap<Symbol, DeclId> = functions().map(|id| (decls[id].name, id)).collect();
    for alias in functions() {
        // A macro that makes aliases with other types does so on purpose, as for a kernel's system calls.
        if let Some(name) = decls[alias].attributes.alias()
            && let Some(&target) = by_name.get(&name)
            && !decls[alias].loc.is_expanded()
        {
            compare(lint, alias, target);
        }
    }
}

fn compare(lint: &mut Linter, alias: DeclId, target: DeclId) {
    let unit = lint.unit;
    let (name, span) = lint.spell(unit.name_of(alias));
    let (target_name, target_span) = lint.spell(unit.name_of(target));
    let (alias, target) = (&unit.decls[alias], &unit.decls[target]);
    let finding = if are_called_differently(&unit.types, alias.ty, target.ty) {
        let (own, other) = (lint.quote(alias.ty), lint.quote(target.ty));
        let message =
            format!("'{name}' has the type {own}, but is an alias of a function of type {other}");
        Diagnostic::named(Warning::AttributeAlias, span, message)
    } else if let Some(promise) = missing_promise(alias, target) {
        let message = format!(
            "'{name}' lacks the attribute '{promise}' of the function that it is an alias of"
        );
        Diagnostic::named(Warning::MissingAttributes, span, message)
            .with_help(format!("add '__attribute__((copy({target_name})))'"))
    } else {
        return;
    };
    lint.session
        .report(finding.with_note(target_span, "that function is declared here"));
}

/// All pointers travel alike, whatever they point to.
fn are_called_differently(types: &Types, one: Ty, other: Ty) -> bool {
    let (Some(one), Some(other)) = (types.function(one), types.function(other)) else {
        return false;
    };
    let differ = |(&one, &other): (&Ty, &Ty)| match (types.pointee(one), types.pointee(other)) {
        (Some(_), Some(_)) => false,
        _ if types.is_integer(one) && types.is_integer(other) => {
            types.size(one) != types.size(other)
        }
        _ => !types.compatible_unqualified(one, other),
    };
    let (ours, theirs) = (&types.params[one.params], &types.params[other.params]);
    one.has_prototype
        && other.has_prototype
        && (ours.len() != theirs.len()
            || differ((&one.result, &other.result))
            || ours.iter().zip(theirs).any(differ))
}

/// What `target` promises its callers, and `alias` does not.
fn missing_promise(alias: &Decl, target: &Decl) -> Option<&'static str> {
    let promise = |attribute| match attribute {
        Attribute::AllocationSize(..) => Some("alloc_size"),
        Attribute::Cold => Some("cold"),
        Attribute::Const => Some("const"),
        Attribute::NonNull(_) => Some("nonnull"),
        Attribute::NoReturn => Some("noreturn"),
        Attribute::Pure => Some("pure"),
        Attribute::ReturnsNonNull => Some("returns_nonnull"),
        Attribute::ReturnsTwice => Some("returns_twice"),
        _ => None,
    };
    let is_made = |wanted| {
        alias
            .attributes
            .iter()
            .any(|own| promise(own) == Some(wanted))
    };
    target
        .attributes
        .iter()
        .filter_map(promise)
        .find(|&wanted| !is_made(wanted))
}
