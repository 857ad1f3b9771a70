//! `-Wdesignated-init`, `-Wmissing-braces`, `-Wmissing-field-initializers` and `-Woverride-init`.

use quad_base::{Loc, Warning};
use rustc_hash::FxHashSet;

use super::Linter;
use crate::ast::{ExprId, Store};
use crate::types::Member;
use crate::unit::Name;

/// One list in braces.
pub(crate) struct List {
    pub loc: Loc,
    /// How many values and inner lists it has.
    pub count: usize,
    pub has_designator: bool,
    /// A list around it has had one.
    pub is_under_designator: bool,
    /// The first value in it, at any depth.
    pub first_value: Option<ExprId>,
    /// A value went into an inner array or struct that has no braces of its own.
    pub lacks_braces: bool,
    /// The first member of the struct that is left without a value.
    pub missing: Option<Member>,
    /// The first item without a designator, in a struct that asks for them.
    pub unwanted_position: Option<Loc>,
}

impl List {
    #[inline]
    pub fn new(loc: Loc) -> List {
        List {
            loc,
            count: 0,
            has_designator: false,
            is_under_designator: false,
            first_value: None,
            lacks_braces: false,
            missing: None,
            unwanted_position: None,
        }
    }
}

pub fn list(lint: &mut Linter, list: &List, end: Loc) {
    // `{0}` and `{}` clear an object of any type.
    let is_zero = list.first_value.is_none_or(|value| {
        lint.unit.is_null_pointer(value) || lint.unit.constant(value) == Some(0)
    });
    let only_clears = list.count <= 1 && is_zero;
    if let Some(loc) = list.unwanted_position
        && !only_clears
    {
        let message =
            "this value needs a designator, since its struct has the attribute 'designated_init'";
        lint.session.warn(Warning::DesignatedInit, loc, message);
    }
    if list.has_designator || only_clears {
        return;
    }
    if list.lacks_braces {
        lint.session.warn(
            Warning::MissingBraces,
            list.loc,
            "the inner arrays or structs of this list have no braces of their own",
        );
    }
    if let Some(Member {
        name: Some(name),
        ty,
        ..
    }) = list.missing
        && lint.unit.types.size(ty) > 0
    {
        let (name, _) = lint.spell(Name::new(name, list.loc));
        lint.session.warn(
            Warning::MissingFieldInitializers,
            end,
            format!("this list has no value for the member '{name}'"),
        );
    }
}

/// `{ .x = 1, .x = 2 }`
pub fn overridden(lint: &mut Linter, had: &[Store], kept: &[Store]) {
    let mut seen: FxHashSet<ExprId> = kept.iter().filter_map(|store| store.value).collect();
    for value in had.iter().filter_map(|store| store.value) {
        if !seen.insert(value) {
            continue;
        }
        if lint.unit.has_effects(value) {
            let message = "a later initializer overrides this one, so its effects never happen";
            lint.session
                .warn(Warning::OverrideInitSideEffects, lint.loc(value), message);
        } else {
            lint.session.warn(
                Warning::OverrideInit,
                lint.loc(value),
                "a later initializer overrides this one",
            );
        }
    }
}
