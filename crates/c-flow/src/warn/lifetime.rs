//! Values that are used before their life starts or after it ends: `-Wuninitialized`, `-Wmaybe-uninitialized`,
//! `-Wuse-after-free`, `-Wdangling-pointer` and `-Wreturn-local-addr`.

use quad_base::{Diagnostic, Loc, Warning};
use quad_c_frontend::ast::{ExprId, ExprKind};
use quad_c_frontend::unit::{DeclId, DeclKind};

use super::with_origin;
use crate::state::{EVERYWHERE, Flaw, FlawKind, Turn};
use crate::value::{Origin, Value};
use crate::walk::Walk;

/// The node `at` reads the scalar variable `id`.
#[inline]
pub fn read(walk: &mut Walk, id: DeclId, slot: usize, at: ExprId) {
    if let Some(flaw) = walk.state.believed(walk.state.fact(slot))
        && walk.tables.flaws[flaw].kind == FlawKind::Unset
    {
        report(walk, id, slot, walk.tables.flaws[flaw], walk.node(at).loc);
    }
}

/// A member or an element is read. Parts are not followed one by one, so only an untouched whole counts.
pub fn read_part(walk: &mut Walk, part: ExprId) {
    let unit = walk.unit;
    if let Some(id) = unit.whole_variable(part)
        && let Some(slot) = walk.slot(id, part)
        && walk.state.fact(slot).stretch == EVERYWHERE
        && !unit.types.is_scalar(unit.decls[id].ty)
    {
        read(walk, id, slot, part);
    }
}

/// `pointer` is followed, passed on or returned.
#[inline]
pub fn use_pointer(walk: &mut Walk, pointer: ExprId) {
    let mut pointer = walk.unit.uncast(pointer);
    if let ExprKind::PointerOffset { pointer: base, .. } = walk.node(pointer).kind {
        pointer = walk.unit.uncast(base);
    }
    if let Some((id, slot)) = walk.read_variable(pointer)
        && let Some(flaw) = walk.state.believed(walk.state.fact(slot))
        && walk.tables.flaws[flaw].kind != FlawKind::Unset
        && walk.value_in(slot) != Value::NULL
    {
        report(
            walk,
            id,
            slot,
            walk.tables.flaws[flaw],
            walk.node(pointer).loc,
        );
    }
}

#[cold]
fn report(walk: &mut Walk, id: DeclId, slot: usize, flaw: Flaw, loc: Loc) {
    if !walk.state.is_reachable
        || walk
            .variables
            .get_mut(id)
            .is_none_or(|variable| std::mem::replace(&mut variable.is_reported, true))
    {
        return;
    }
    let name = walk.name(id);
    let is_certain = walk.state.fact(slot).stretch == EVERYWHERE;
    let verb = if is_certain { "is" } else { "may be" };
    let is_at_name = walk
        .session
        .sources
        .text_around(loc)
        .is_some_and(|(_, after)| after.starts_with(name.as_bytes()));
    let span = loc.span(if is_at_name { name.len() } else { 1 });
    let finding = match flaw.kind {
        FlawKind::Unset => {
            let warning = if is_certain {
                Warning::Uninitialized
            } else {
                Warning::MaybeUninitialized
            };
            let finding = Diagnostic::named(
                warning,
                span,
                format!("'{name}' {verb} read before it is set"),
            );
            finding.with_note(
                walk.unit.decls[id].loc.span(name.len()),
                "it is declared here",
            )
        }
        FlawKind::Freed(freed) => Diagnostic::named(
            Warning::UseAfterFree,
            span,
            format!("'{name}' {verb} used after it is freed"),
        )
        .with_note(freed, "it is freed here"),
        FlawKind::Reallocated(moved) => Diagnostic::named(
            Warning::UseAfterFree,
            span,
            format!("'{name}' may be used after 'realloc' has moved its block"),
        )
        .with_note(moved, "use the result of this call instead"),
        FlawKind::Dangling(object, end) => {
            let finding = Diagnostic::named(
                Warning::DanglingPointer,
                span,
                format!("'{name}' {verb} used after what it points to has ended"),
            );
            with_origin(walk, finding, object).with_note(end, "its block ends here")
        }
    };
    walk.report(match flaw.turn {
        Some(Turn::Condition(loc, holds)) => {
            finding.with_note(loc, format!("that happens when this is {holds}"))
        }
        Some(Turn::Case(loc)) => finding.with_note(loc, "that happens in this case"),
        Some(Turn::NoCase(loc)) => finding.with_note(loc, "that happens when no case matches"),
        Some(Turn::FirstRound(loc)) => {
            finding.with_note(loc, "that happens in the first round of this loop")
        }
        Some(Turn::NoRound(loc)) => {
            finding.with_note(loc, "that happens when this loop does not run")
        }
        None => finding,
    });
}

/// Gives a flaw to the variable that `pointer` reads, and to all that point into the same object.
pub fn released(walk: &mut Walk, pointer: ExprId, value: Value, kind: FlawKind) {
    let own = walk
        .read_variable(walk.unit.uncast(pointer))
        .map(|(_, slot)| slot);
    // `realloc` leaves the block alone if it fails, which a later branch may ask.
    let stretch = if matches!(kind, FlawKind::Reallocated(_)) {
        walk.state.stretch
    } else {
        EVERYWHERE
    };
    for slot in 0..walk.state.facts.len() {
        let is_alias = matches!((walk.value_in(slot), value), (Value::Address(one, _), Value::Address(other, _)) if one == other);
        if (is_alias || own == Some(slot)) && value != Value::NULL {
            walk.state.facts[slot] =
                walk.tables
                    .flawed(walk.state.facts[slot], Flaw { kind, turn: None }, stretch);
        }
    }
}

/// The variables from the slot `first` on go out of scope.
pub fn block_ends(walk: &mut Walk, first: usize, end: Loc) {
    for slot in 0..first.min(walk.state.facts.len()) {
        if let Value::Address(object, _) = walk.value_in(slot)
            && let Origin::Local(id) = walk.tables.objects[object].origin
            && walk
                .variables
                .get(id)
                .is_some_and(|variable| variable.slot >= Some(first))
        {
            let flaw = Flaw {
                kind: FlawKind::Dangling(object, end),
                turn: None,
            };
            walk.state.facts[slot] = walk.tables.flawed(walk.state.facts[slot], flaw, EVERYWHERE);
        }
    }
}

/// Whether `value` points into this function's frame.
fn is_in_frame(walk: &Walk, value: Value) -> bool {
    let Value::Address(object, _) = value else {
        return false;
    };
    match walk.tables.objects[object].origin {
        Origin::Local(id) => {
            walk.unit.scopes[walk.unit.decls[id].scope].owner == Some(walk.definition.decl)
        }
        origin => origin == Origin::Stack,
    }
}

pub fn returned(walk: &mut Walk, result: ExprId, value: Value) {
    if let Value::Address(object, _) = value
        && is_in_frame(walk, value)
    {
        let finding = Diagnostic::named(
            Warning::ReturnLocalAddr,
            walk.node(result).loc,
            "this returns the address of something that ends with the call",
        );
        walk.report(with_origin(walk, finding, object).with_help(
            "make it 'static', allocate it with 'malloc', or let the caller pass it in",
        ));
    } else {
        use_pointer(walk, result);
    }
}

/// `*out = &local;`
pub fn stored(walk: &mut Walk, target: ExprId, value: Value, at: ExprId) {
    let unit = walk.unit;
    let is_local = is_in_frame(walk, value);
    if !is_local && walk.state.leak.is_none() {
        return;
    }
    let mut whole = target;
    while let ExprKind::Member { base, .. } = walk.node(whole).kind {
        whole = base;
    }
    let outlives = match walk.node(whole).kind {
        ExprKind::Name(id) if unit.decls[id].is_automatic() => return,
        ExprKind::Name(_) => true,
        ExprKind::Deref(pointer) => unit.named(pointer).is_some_and(|id| {
            matches!(unit.decls[id].kind, DeclKind::Parameter { .. })
                && walk
                    .variables
                    .get(id)
                    .is_some_and(|variable| !variable.is_ever_written())
        }),
        _ => false,
    };
    // Any other store may be the one that takes the address away again.
    walk.state.leak = match value {
        Value::Address(object, _) if is_local && outlives => Some((object, walk.node(at).loc)),
        _ => None,
    };
}

pub fn function_returns(walk: &mut Walk) {
    if let Some((object, loc)) = walk.state.leak
        && walk.pending.reported_leak != Some(loc)
        && walk.name(walk.definition.decl) != "main"
    {
        walk.pending.reported_leak = Some(loc);
        let finding = Diagnostic::named(
            Warning::DanglingPointer,
            loc,
            "this keeps the address of something that ends with the call",
        );
        walk.report(with_origin(walk, finding, object));
    }
}
