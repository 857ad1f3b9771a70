//! Initialisers (C17 6.7.9): from braces and designators to a flat list of stores.
//!
//! Braces may be left out, and a designator may jump anywhere, so the text does not mirror the type. The standard speaks
//! of a "current object", and the [`Walker`] is that: a path from the whole object down to the part that comes next. The
//! parser calls the functions here with each brace, designator and value, and they move it on.
//!
//! ```c
//! struct { int a[2]; char c; } s[] = { 1, 2, 3, [1].c = 4 };
//! // 1 at offset 0, 2 at 4, 3 at 8 and 4 at 20. The array has two elements.
//! ```

mod overrides;
mod walker;

use quad_base::{Loc, Symbol};
use rustc_hash::FxHashMap;

use self::overrides::Choice;
use self::walker::{EXHAUSTED, Object};
pub(crate) use self::walker::{Repeat, Walker};
use super::assignment::Purpose;
use super::{Checker, Name};
use crate::ast::{CastKind, ExprId, ExprKind, Initializer, Store};
use crate::types::{Length, MemberId, RecordId, Ty, TypeKind};
use crate::unit::DeclId;

/// How many stores ranges of designators may add to one initialiser.
const MOST_REPEATS: u64 = 1 << 25;

/// The members that each compound literal has chosen in its unions, for the initialisers that copy it.
#[derive(Default)]
pub(super) struct LiteralChoices(FxHashMap<DeclId, Vec<Choice>>);

pub fn open_brace(check: &mut Checker, walker: &mut Walker, loc: Loc) {
    let object = if walker.levels.is_empty() {
        walker.whole
    } else {
        let object = next_object(check, walker, loc);
        check.lint().inner_braces(object.ty, loc);
        object
    };
    walker.clear(object, &check.unit.types);
    walker.enter(object, true, &check.unit.types);
}

pub fn close_brace(_check: &mut Checker, walker: &mut Walker) {
    walker.return_to_braces();
    walker.leave();
}

#[inline]
fn next_object(check: &mut Checker, walker: &mut Walker, loc: Loc) -> Object {
    let Some(object) = walker.current(&check.unit.types) else {
        return excess(check, walker, loc);
    };
    walker.choose();
    if let TypeKind::Array(_, Length::Unknown) = check.kind(object.ty) {
        if !walker.is_static {
            let message = "only a static object's flexible array member can be initialized";
            check.error(loc, message);
            return Object::NOWHERE;
        }
        check.extension(loc, "ISO C forbids initializing a flexible array member");
    }
    if let [_, .., level] = &walker.levels[..]
        && let TypeKind::Array(_, Length::Unknown) = check.kind(level.object.ty)
    {
        let end = object.offset + check.unit.types.size(object.ty);
        walker.result.flexible_end = walker.result.flexible_end.max(end);
    }
    object
}

#[cold]
fn excess(check: &mut Checker, walker: &mut Walker, loc: Loc) -> Object {
    if !walker.has_excess
        && let Some(level) = walker.levels.last()
    {
        walker.has_excess = true;
        let message = format!(
            "there are too many initializers for {}",
            check.quote(level.object.ty)
        );
        check.violation(None, loc, message);
    }
    Object::NOWHERE
}

/// Whether `expr` is a string, and `ty` an array that one could be meant for.
fn is_string_for(check: &Checker, expr: ExprId, ty: Ty) -> bool {
    matches!(check.node(expr).kind, ExprKind::String(_))
        && matches!(check.kind(ty), TypeKind::Array(element, _) if check.unit.types.is_integer(element))
}

/// The object of `expr`, if that is a compound literal or the value of one.
fn literal_in(check: &Checker, expr: ExprId) -> Option<DeclId> {
    match check.node(expr).kind {
        ExprKind::Cast {
            kind: CastKind::Load | CastKind::Retype,
            operand,
            ..
        } => literal_in(check, operand),
        ExprKind::Name(decl) if check.unit.decls[decl].name == Symbol::EMPTY => Some(decl),
        ExprKind::CompoundLiteral { decl, .. } => Some(decl),
        _ => None,
    }
}

/// Whether `expr` is a compound literal that `ty` could be a copy of.
fn is_literal_for(check: &Checker, expr: ExprId, ty: Ty) -> bool {
    literal_in(check, expr).is_some() && check.unit.types.compatible_unqualified(check.ty(expr), ty)
}

/// Gives `expr` to the next subobject. One that `is_designated` cannot be meant for the braces' whole object.
pub fn initialize_next(
    check: &mut Checker,
    walker: &mut Walker,
    expr: ExprId,
    is_designated: bool,
) {
    let loc = check.loc(expr);
    let Some(level) = walker.levels.last_mut() else {
        return initialize_object(check, walker, walker.whole, expr);
    };
    if level.is_braced
        && level.next == 0
        && !is_designated
        && is_string_for(check, expr, level.object.ty)
    {
        level.next = EXHAUSTED;
        let object = level.object;
        return initialize_object(check, walker, object, expr);
    }
    // Braces may be left out, so go down to the first subobject that `expr` can initialise.
    let mut object = next_object(check, walker, loc);
    let own = check.ty(expr);
    loop {
        let types = &check.unit.types;
        let is_whole = match types.kind(object.ty) {
            TypeKind::Array(..) => is_string_for(check, expr, object.ty),
            TypeKind::Record(_) => types.compatible_unqualified(own, object.ty),
            TypeKind::Vector(..) => types.vector(own).is_some(),
            _ => true,
        };
        if is_whole {
            break;
        }
        walker.enter(object, false, types);
        object = if walker.subobject(types).is_some() {
            next_object(check, walker, loc)
        } else {
            excess(check, walker, loc)
        };
    }
    initialize_object(check, walker, object, expr);
    walker.advance();
}

fn initialize_object(check: &mut Checker, walker: &mut Walker, mut object: Object, expr: ExprId) {
    let own = check.ty(expr);
    let loc = check.loc(expr);
    let value = match (check.kind(object.ty), check.kind(own)) {
        (TypeKind::Error, _) => return,
        (TypeKind::Array(element, length), TypeKind::Array(unit, Length::Fixed(count)))
            if can_copy_array(check, expr, element, unit) =>
        {
            match length {
                Length::Fixed(room) if count - 1 > room => check.violation(
                    None,
                    loc,
                    format!("this string is too long for {}", check.quote(object.ty)),
                ),
                Length::Unknown => {
                    walker.length = walker.length.max(count);
                    object.ty = check.unit.types.array_of(element, Length::Fixed(count));
                }
                _ => {}
            }
            expr
        }
        (TypeKind::Array(..), TypeKind::Array(_, Length::Fixed(count)))
            if walker.is_static && is_literal_for(check, expr, object.ty) =>
        {
            check.extension(
                loc,
                "ISO C forbids initializing an array with a compound literal",
            );
            walker.length = count;
            object.ty = own;
            expr
        }
        (TypeKind::Array(..), _) => {
            check.reject(&[own], loc, |check| {
                format!(
                    "cannot initialize {} with {}; use a list in braces",
                    check.quote(object.ty),
                    check.quote(own)
                )
            });
            walker.whole.ty = Ty::ERROR;
            return;
        }
        _ => {
            check.notes.bit_field = object.bit_field;
            let value = check.assigned(expr, object.ty, Purpose::Initialization);
            check.notes.bit_field = None;
            value
        }
    };
    if walker.is_static
        && !check.literal_choices.0.is_empty()
        && let Some(literal) = literal_in(check, value)
    {
        for choice in check.literal_choices.0.get(&literal).into_iter().flatten() {
            walker.choices.push(Choice {
                position: walker.result.stores.len(),
                offset: object.offset + choice.offset,
                ..*choice
            });
        }
    }
    walker.store(object, Some(value), &check.unit.types);
}

fn can_copy_array(check: &Checker, expr: ExprId, element: Ty, unit: Ty) -> bool {
    let types = &check.unit.types;
    let is_character = |ty| matches!(types.kind(ty), TypeKind::Int(kind) if kind.width() == 8);
    matches!(check.node(expr).kind, ExprKind::String(_))
        && (types.compatible_unqualified(element, unit)
            || is_character(element) && is_character(unit))
}

/// The level that a designator chooses within. A later designator goes into what the one before chose.
fn designated_level(check: &mut Checker, walker: &mut Walker, is_first: bool, loc: Loc) -> Object {
    if is_first {
        walker.return_to_braces();
    } else {
        let object = next_object(check, walker, loc);
        walker.enter(object, false, &check.unit.types);
    }
    walker
        .levels
        .last()
        .map_or(Object::NOWHERE, |level| level.object)
}

/// `.name`
pub fn designate_member(check: &mut Checker, walker: &mut Walker, name: Name, mut is_first: bool) {
    loop {
        let object = designated_level(check, walker, is_first, name.loc);
        let Some((record, member)) = designated_member(check, object.ty, name) else {
            return walker.enter(Object::NOWHERE, false, &check.unit.types);
        };
        let types = &check.unit.types;
        let index = (member.index() - types.records[record].members.at(0).index()) as u64;
        let level = walker.levels.last_mut();
        level.expect("a designator is inside braces").next = index;
        if types.members[member].name.is_some() {
            return;
        }
        is_first = false;
    }
}

fn designated_member(check: &mut Checker, ty: Ty, name: Name) -> Option<(RecordId, MemberId)> {
    let TypeKind::Record(record) = check.kind(ty) else {
        check.reject(&[ty], name.loc, |check| {
            format!("{} has no members to designate", check.quote(ty))
        });
        return None;
    };
    let member = check.unit.types.member_named(record, name.symbol);
    if member.is_none() {
        check.no_member(ty, name);
    }
    Some((record, member?))
}

/// `[low]` or `[low ... high]`
pub fn designate_elements(
    check: &mut Checker,
    walker: &mut Walker,
    (low, high): (i128, i128),
    is_first: bool,
    loc: Loc,
) -> Option<Repeat> {
    let ty = designated_level(check, walker, is_first, loc).ty;
    let problem = match check.kind(ty) {
        TypeKind::Array(element, length) => {
            let stride = check.unit.types.size(element);
            let room = match length {
                Length::Fixed(room) => room,
                _ => quad_base::limits::OBJECT_SIZE / stride.max(1),
            };
            if 0 <= low && low <= high && high < room.into() {
                return walker.go_to_elements(low as u64, high as u64, stride);
            }
            format!(
                "this designator is outside the bounds of {}",
                check.quote(ty)
            )
        }
        _ => format!("{} has no elements to designate", check.quote(ty)),
    };
    check.reject(&[ty], loc, |_| problem);
    walker.enter(Object::NOWHERE, false, &check.unit.types);
    None
}

pub fn repeat_stores(check: &mut Checker, walker: &mut Walker, repeat: Repeat, loc: Loc) {
    let stores = walker.result.stores.split_off(repeat.first_store);
    let choices = walker.choices.split_off(repeat.first_choice);
    let each = stores.len().max(choices.len()) as u64;
    let so_far = walker.result.stores.len() as u64;
    let more = repeat.count.saturating_mul(each);
    if more.saturating_add(so_far) > MOST_REPEATS {
        let message = format!("ranges of designators can initialize at most {MOST_REPEATS} values");
        check.error(loc, message);
        return;
    }
    if each == 0 {
        return;
    }
    for steps in (0..=repeat.count).rev() {
        let distance = steps * repeat.stride;
        let added = walker.result.stores.len() - repeat.first_store;
        walker.choices.extend(choices.iter().map(|choice| Choice {
            position: choice.position + added,
            offset: choice.offset - distance,
            ..*choice
        }));
        walker
            .result
            .stores
            .extend(stores.iter().map(|store| Store {
                offset: store.offset - distance,
                ..*store
            }));
    }
}

/// The stores, and the object's type, in which an array now has its length.
pub fn finish(check: &mut Checker, walker: Walker, loc: Loc) -> (Ty, Initializer) {
    let ty = match check.kind(walker.whole.ty) {
        TypeKind::Array(element, Length::Unknown) => check
            .unit
            .types
            .array_of(element, Length::Fixed(walker.length)),
        _ => walker.whole.ty,
    };
    if check.unit.types.has_variable_size(ty) && !walker.result.stores.is_empty() {
        let message = "a variable-length array can be initialized only with '{}'";
        check.error(loc, message);
    }
    let mut initializer = walker.result;
    if initializer.stores.len() > 1 {
        let had = if walker.may_override {
            initializer.stores.clone()
        } else {
            Vec::new()
        };
        let is_list = |value| walker.is_static && literal_in(check, value).is_some();
        initializer.stores = overrides::resolve(
            initializer.stores,
            &walker.choices,
            &check.unit.types,
            is_list,
        );
        if !had.is_empty() {
            check.lint().overridden(&had, &initializer.stores);
        }
    }
    if let Some(literal) = walker.literal
        && !walker.choices.is_empty()
    {
        check.literal_choices.0.insert(literal, walker.choices);
    }
    (ty, initializer)
}
