//! Values that are used before their life starts or after it ends: `-Wuninitialized`, `-Wmaybe-uninitialized`,
//! `-Wuse-after-free`, `-Wdangling-pointer` and `-Wreturn-local-addr`.

use quad_base::{Diagnostic, Loc, Warning};
use quad_c_frontend::ast::{CastKind, ExprId, ExprKind};
use quad_c_frontend::query::Call;
use quad_c_frontend::types::{Qualifiers, RecordKind};
use quad_c_frontend::unit::{DeclId, DeclKind, Linkage, State as Definedness};

use super::with_origin;
use crate::state::{EVERYWHERE, Fact, Flaw, FlawKind, Turn};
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

/// The slot of the array or struct that holds `part`, and its flaw if that is certain.
fn holder(walk: &Walk, part: ExprId) -> Option<(DeclId, usize, Flaw)> {
    let id = walk.unit.whole_variable(part)?;
    let slot = walk.slot(id, part)?;
    let fact = walk.state.fact(slot);
    let flaw = walk.tables.flaws[fact.flaw?];
    let is_aggregate = !walk.unit.types.is_scalar(walk.unit.decls[id].ty);
    (fact.stretch == EVERYWHERE && is_aggregate).then_some((id, slot, flaw))
}

/// The bit for `part`, if it is a member of a struct that is a variable.
fn member_bit(walk: &Walk, part: ExprId) -> Option<u64> {
    let ExprKind::Member { base, member, .. } = walk.node(part).kind else {
        return None;
    };
    walk.unit.named(base)?;
    let record = walk
        .unit
        .types
        .record(walk.node(base).ty)
        .filter(|record| record.kind != RecordKind::Union)?;
    1_u64.checked_shl(record.members.position(member)? as u32)
}

/// A member or an element is read.
pub fn read_part(walk: &mut Walk, part: ExprId) -> Option<()> {
    let (id, slot, flaw) = holder(walk, part)?;
    if !matches!(flaw.kind, FlawKind::PartlySet(set) if member_bit(walk, part).is_none_or(|bit| set & bit != 0))
    {
        report(walk, id, slot, flaw, walk.node(part).loc);
    }
    Some(())
}

/// `object`, which is at `place`, is read: `int *count = malloc(sizeof *count); *count += 1;`
#[inline]
pub fn read_block(walk: &mut Walk, object: ExprId, place: Value) {
    if let Value::Address(block, _) = place
        && walk.pending.fresh_block == Some(block)
    {
        walk.pending.fresh_block = None;
        let finding = Diagnostic::named(
            Warning::Uninitialized,
            walk.node(object).loc,
            "this reads a block from 'malloc' before anything is written to it",
        );
        let finding = with_origin(walk, finding, block);
        walk.report(finding.with_help("set it first, or use 'calloc', which gives zeros"));
    }
}

/// `part` is assigned. Gives nothing unless other members are known to be still unset.
pub fn set_member(walk: &mut Walk, part: ExprId) -> Option<()> {
    let (_, slot, flaw) = holder(walk, part)?;
    let earlier = if let FlawKind::PartlySet(set) = flaw.kind {
        set
    } else {
        0
    };
    let kind = FlawKind::PartlySet(earlier | member_bit(walk, part)?);
    let fact = walk
        .tables
        .flawed(Fact::default(), Flaw { kind, turn: None }, EVERYWHERE);
    walk.state.set(slot, fact);
    Some(())
}

/// `show(&x)`: a function that takes a pointer to `const` is meant to read through it.
pub fn lend(walk: &mut Walk, call: Call, argument: ExprId) -> Option<()> {
    let unit = walk.unit;
    let ExprKind::Cast {
        kind: CastKind::Retype,
        operand,
        is_explicit: false,
    } = walk.node(argument).kind
    else {
        return None;
    };
    let ExprKind::AddressOf(object) = walk.node(operand).kind else {
        return None;
    };
    let id = unit.named(object)?;
    let slot = walk.slot(id, object)?;
    let flaw = walk.tables.flaws[walk.state.believed(walk.state.fact(slot))?];
    let target = unit.types.pointee(walk.node(argument).ty)?;
    let is_elsewhere = unit.decls[call.function?].linkage == Linkage::External
        && unit.decls[call.function?].state == Definedness::Declared;
    if flaw.kind == FlawKind::Unset
        && is_elsewhere
        && target.is(Qualifiers::CONST)
        && unit.types.is_scalar(target)
    {
        // Whether the function does read it is not certain.
        walk.state.facts[slot].stretch = walk.state.stretch;
        report(walk, id, slot, flaw, walk.node(object).loc);
    }
    Some(())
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
        && !matches!(
            walk.tables.flaws[flaw].kind,
            FlawKind::Unset | FlawKind::PartlySet(_)
        )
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
    let is_in_first_round = match (flaw.turn, walk.counters.last()) {
        (Some(Turn::FirstRound(start)), Some(counter)) => {
            counter.start == start && counter.depth == walk.depth
        }
        _ => false,
    };
    let is_certain = walk.state.fact(slot).stretch == EVERYWHERE || is_in_first_round;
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
        FlawKind::PartlySet(_) => Diagnostic::named(
            Warning::Uninitialized,
            span,
            format!("this member of '{name}' is read before it is set"),
        ),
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
        let is_alias = match (walk.value_in(slot), value) {
            (Value::Address(one, _), Value::Address(other, _)) => one == other,
            _ => false,
        };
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
