//! The one walker of initialisers (C17 6.7.9). It turns braces and designators into a flat list of stores.

use quad_base::{Loc, Symbol};

use super::assignment::Purpose;
use super::overrides::{self, Choice};
use super::{Checker, Name};
use crate::ast::{CastKind, ExprId, ExprKind, Initializer, Store};
use crate::types::{BitField, Length, MemberId, RecordId, RecordKind, Ty, TypeKind, Types};
use crate::unit::{Decl, DeclId};

/// How many stores ranges of designators may add to one initialiser.
const MOST_REPEATS: u64 = 1 << 25;

#[derive(Clone, Copy)]
struct Object {
    ty: Ty,
    offset: u64,
    bit_field: Option<BitField>,
}

impl Object {
    /// Takes whatever has no place to go.
    const NOWHERE: Object = Object {
        ty: Ty::ERROR,
        offset: 0,
        bit_field: None,
    };
}

/// An object whose subobjects are being initialised. A scalar counts as its own only subobject.
struct Level {
    object: Object,
    next: u64,
    is_braced: bool,
    is_union: bool,
}

/// `[low ... high]`: the stores are made for the last element, and then `count` more times.
pub(crate) struct Repeat {
    first_store: usize,
    first_choice: usize,
    stride: u64,
    count: u64,
}

pub(crate) struct Walker {
    whole: Object,
    is_static: bool,
    has_excess: bool,
    /// Outermost first. Empty outside the outermost braces.
    levels: Vec<Level>,
    result: Initializer,
    /// The elements that the whole has so far, if it is an array.
    length: u64,
    /// Where the furthest store ends.
    high_water: u64,
    choices: Vec<Choice>,
    /// The object, if it is a compound literal.
    literal: Option<DeclId>,
}

const EXHAUSTED: u64 = u64::MAX;

impl Walker {
    pub fn new(ty: Ty, is_static: bool) -> Walker {
        Walker {
            whole: Object {
                ty,
                ..Object::NOWHERE
            },
            is_static,
            has_excess: false,
            levels: Vec::new(),
            result: Initializer::default(),
            length: 0,
            high_water: 0,
            choices: Vec::new(),
            literal: None,
        }
    }

    pub fn of_variable(id: DeclId, variable: &Decl) -> Walker {
        let is_static = !variable.is_automatic();
        Walker {
            literal: (variable.name == Symbol::EMPTY).then_some(id),
            ..Walker::new(variable.ty, is_static)
        }
    }

    /// The next subobject of the innermost level.
    #[inline]
    fn subobject(&mut self, types: &Types) -> Option<Object> {
        let Level { object, next, .. } = self.levels.last_mut()?;
        let (element, count) = match types.kind(object.ty) {
            TypeKind::Error => return Some(Object::NOWHERE),
            TypeKind::Array(element, Length::Fixed(count)) => (element, count),
            TypeKind::Array(element, _) => (element, EXHAUSTED),
            TypeKind::Vector(element, count) => (element, count.into()),
            TypeKind::Record(id) => {
                let members = &types.members[types.records[id].members];
                while members.get(*next as usize)?.is_padding() {
                    *next += 1;
                }
                let member = &members[*next as usize];
                return Some(Object {
                    ty: member.ty,
                    offset: object.offset + member.offset,
                    bit_field: member.bit_field,
                });
            }
            _ => return (*next == 0).then_some(*object),
        };
        let index = Some(*next).filter(|&index| index < count)?;
        let offset = object.offset + index * types.size(element);
        if self.levels.len() == 1 {
            self.length = self.length.max(index + 1);
        }
        Some(Object {
            ty: element,
            offset,
            bit_field: None,
        })
    }

    /// The subobject that comes next, after leaving the levels that are full and have no braces.
    #[inline]
    fn current(&mut self, types: &Types) -> Option<Object> {
        loop {
            let found = self.subobject(types);
            if found.is_some() || self.levels.last()?.is_braced {
                return found;
            }
            self.leave();
        }
    }

    fn enter(&mut self, object: Object, is_braced: bool, types: &Types) {
        let record = types.record(object.ty);
        self.levels.push(Level {
            object,
            next: 0,
            is_braced,
            is_union: record.is_some_and(|record| record.kind == RecordKind::Union),
        });
    }

    /// Records that the next subobject is about to be initialised, if it is a member of a union.
    #[inline]
    fn choose(&mut self) {
        if let Some(level) = self.levels.last()
            && level.is_union
        {
            self.choices.push(Choice {
                position: self.result.stores.len(),
                offset: level.object.offset,
                ty: level.object.ty,
                member: level.next,
            });
        }
    }

    fn leave(&mut self) {
        self.levels.pop();
        self.advance();
    }

    #[inline]
    fn advance(&mut self) {
        if let Some(level) = self.levels.last_mut() {
            level.next = if level.is_union {
                EXHAUSTED
            } else {
                level.next.saturating_add(1)
            };
        }
    }

    /// Goes back to the innermost braces, where a designation starts.
    pub fn return_to_braces(&mut self) {
        while self.levels.pop_if(|level| !level.is_braced).is_some() {}
    }

    #[inline]
    fn store(&mut self, object: Object, value: Option<ExprId>, types: &Types) {
        let Object {
            ty,
            offset,
            bit_field,
        } = object;
        self.high_water = self.high_water.max(offset + types.size(ty));
        self.result.stores.push(Store {
            offset,
            ty,
            bit_field,
            value,
        });
    }

    /// Forgets what earlier stores have put in `object`.
    fn clear(&mut self, object: Object, types: &Types) {
        let may_overlap =
            object.offset < self.high_water || self.result.repeats_values && self.high_water > 0;
        if may_overlap && !object.ty.is_error() {
            self.store(object, None, types);
        }
    }
}

impl Checker<'_> {
    pub fn open_brace(&mut self, walker: &mut Walker, loc: Loc) {
        let object = if walker.levels.is_empty() {
            walker.whole
        } else {
            self.next_object(walker, loc)
        };
        walker.clear(object, &self.unit.types);
        walker.enter(object, true, &self.unit.types);
    }

    pub fn close_brace(&mut self, walker: &mut Walker) {
        walker.return_to_braces();
        walker.leave();
    }

    #[inline]
    fn next_object(&mut self, walker: &mut Walker, loc: Loc) -> Object {
        let Some(object) = walker.current(&self.unit.types) else {
            return self.excess(walker, loc);
        };
        walker.choose();
        if let TypeKind::Array(_, Length::Unknown) = self.kind(object.ty) {
            if !walker.is_static {
                self.error(
                    loc,
                    "only a static object's flexible array member can be initialized",
                );
                return Object::NOWHERE;
            }
            self.extension(loc, "ISO C forbids initializing a flexible array member");
        }
        object
    }

    #[cold]
    fn excess(&mut self, walker: &mut Walker, loc: Loc) -> Object {
        if let Some(level) = walker
            .levels
            .last()
            .filter(|_| !std::mem::replace(&mut walker.has_excess, true))
        {
            self.violation(
                None,
                loc,
                format!(
                    "there are too many initializers for {}",
                    self.quote(level.object.ty)
                ),
            );
        }
        Object::NOWHERE
    }

    /// Whether `expr` is a string, and `ty` an array that one could be meant for.
    fn is_string_for(&self, expr: ExprId, ty: Ty) -> bool {
        matches!(self.node(expr).kind, ExprKind::String(_))
            && matches!(self.kind(ty), TypeKind::Array(element, _) if self.unit.types.is_integer(element))
    }

    /// The object of `expr`, if that is a compound literal or the value of one.
    fn literal_in(&self, expr: ExprId) -> Option<DeclId> {
        match self.node(expr).kind {
            ExprKind::Cast {
                kind: CastKind::Load | CastKind::Retype,
                operand,
                ..
            } => self.literal_in(operand),
            ExprKind::Name(decl) if self.unit.decls[decl].name == Symbol::EMPTY => Some(decl),
            ExprKind::CompoundLiteral { decl, .. } => Some(decl),
            _ => None,
        }
    }

    /// Whether `expr` is a compound literal that `ty` could be a copy of.
    fn is_literal_for(&self, expr: ExprId, ty: Ty) -> bool {
        self.literal_in(expr).is_some() && self.unit.types.compatible_unqualified(self.ty(expr), ty)
    }

    /// Gives `expr` to the next subobject. One that `is_designated` cannot be meant for the braces' whole object.
    pub fn initialize_next(&mut self, walker: &mut Walker, expr: ExprId, is_designated: bool) {
        let loc = self.loc(expr);
        let Some(level) = walker.levels.last_mut() else {
            return self.initialize_object(walker, walker.whole, expr);
        };
        if level.is_braced
            && level.next == 0
            && !is_designated
            && self.is_string_for(expr, level.object.ty)
        {
            level.next = EXHAUSTED;
            let object = level.object;
            return self.initialize_object(walker, object, expr);
        }
        // Braces may be left out, so go down to the first subobject that `expr` can initialise.
        let mut object = self.next_object(walker, loc);
        let own = self.ty(expr);
        loop {
            let types = &self.unit.types;
            let is_whole = match types.kind(object.ty) {
                TypeKind::Array(..) => self.is_string_for(expr, object.ty),
                TypeKind::Record(_) => types.compatible_unqualified(own, object.ty),
                TypeKind::Vector(..) => types.vector(own).is_some(),
                _ => true,
            };
            if is_whole {
                break;
            }
            walker.enter(object, false, types);
            object = if walker.subobject(types).is_some() {
                self.next_object(walker, loc)
            } else {
                self.excess(walker, loc)
            };
        }
        self.initialize_object(walker, object, expr);
        walker.advance();
    }

    fn initialize_object(&mut self, walker: &mut Walker, mut object: Object, expr: ExprId) {
        let (own, loc) = (self.ty(expr), self.loc(expr));
        let value = match (self.kind(object.ty), self.kind(own)) {
            (TypeKind::Error, _) => return,
            (TypeKind::Array(element, length), TypeKind::Array(unit, Length::Fixed(count)))
                if self.can_copy_array(expr, element, unit) =>
            {
                match length {
                    Length::Fixed(room) if count - 1 > room => self.violation(
                        None,
                        loc,
                        format!("this string is too long for {}", self.quote(object.ty)),
                    ),
                    Length::Unknown => {
                        walker.length = walker.length.max(count);
                        object.ty = self.unit.types.array_of(element, Length::Fixed(count));
                    }
                    _ => {}
                }
                expr
            }
            (TypeKind::Array(..), TypeKind::Array(_, Length::Fixed(count)))
                if walker.is_static && self.is_literal_for(expr, object.ty) =>
            {
                self.extension(
                    loc,
                    "ISO C forbids initializing an array with a compound literal",
                );
                (walker.length, object.ty) = (count, own);
                expr
            }
            (TypeKind::Array(..), _) => {
                self.reject(&[own], loc, |this| {
                    format!(
                        "cannot initialize {} with {}; use a list in braces",
                        this.quote(object.ty),
                        this.quote(own)
                    )
                });
                walker.whole.ty = Ty::ERROR;
                return;
            }
            _ => self.assigned(expr, object.ty, Purpose::Initialization),
        };
        if walker.is_static
            && !self.literal_choices.is_empty()
            && let Some(literal) = self.literal_in(value)
        {
            for choice in self.literal_choices.get(&literal).into_iter().flatten() {
                walker.choices.push(Choice {
                    position: walker.result.stores.len(),
                    offset: object.offset + choice.offset,
                    ..*choice
                });
            }
        }
        walker.store(object, Some(value), &self.unit.types);
    }

    fn can_copy_array(&self, expr: ExprId, element: Ty, unit: Ty) -> bool {
        let types = &self.unit.types;
        let is_character = |ty| matches!(types.kind(ty), TypeKind::Int(kind) if kind.width() == 8);
        matches!(self.node(expr).kind, ExprKind::String(_))
            && (types.compatible_unqualified(element, unit)
                || is_character(element) && is_character(unit))
    }

    /// The level that a designator chooses within. A later designator goes into what the one before chose.
    fn designated_level(&mut self, walker: &mut Walker, is_first: bool, loc: Loc) -> Object {
        if is_first {
            walker.return_to_braces();
        } else {
            let object = self.next_object(walker, loc);
            walker.enter(object, false, &self.unit.types);
        }
        walker
            .levels
            .last()
            .map_or(Object::NOWHERE, |level| level.object)
    }

    /// `.name`
    pub fn designate_member(&mut self, walker: &mut Walker, name: Name, mut is_first: bool) {
        loop {
            let object = self.designated_level(walker, is_first, name.loc);
            let Some((record, member)) = self.designated_member(object.ty, name) else {
                return walker.enter(Object::NOWHERE, false, &self.unit.types);
            };
            let types = &self.unit.types;
            let index = (member.index() - types.records[record].members.at(0).index()) as u64;
            walker
                .levels
                .last_mut()
                .expect("a designator is inside braces")
                .next = index;
            if types.members[member].name.is_some() {
                return;
            }
            is_first = false;
        }
    }

    fn designated_member(&mut self, ty: Ty, name: Name) -> Option<(RecordId, MemberId)> {
        let TypeKind::Record(record) = self.kind(ty) else {
            self.reject(&[ty], name.loc, |this| {
                format!("{} has no members to designate", this.quote(ty))
            });
            return None;
        };
        let member = self
            .unit
            .types
            .member_names
            .get(&(record, name.symbol))
            .copied();
        if member.is_none() {
            self.no_member(ty, name);
        }
        Some((record, member?))
    }

    /// `[low]` or `[low ... high]`
    pub fn designate_elements(
        &mut self,
        walker: &mut Walker,
        (low, high): (i128, i128),
        is_first: bool,
        loc: Loc,
    ) -> Option<Repeat> {
        let ty = self.designated_level(walker, is_first, loc).ty;
        let problem = match self.kind(ty) {
            TypeKind::Array(element, length) => {
                let stride = self.unit.types.size(element);
                let room = if let Length::Fixed(room) = length {
                    room
                } else {
                    quad_base::limits::OBJECT_SIZE / stride.max(1)
                };
                if 0 <= low && low <= high && high < room.into() {
                    walker.levels.last_mut()?.next = high as u64;
                    walker.result.repeats_values |= low < high;
                    return (low < high).then_some(Repeat {
                        first_store: walker.result.stores.len(),
                        first_choice: walker.choices.len(),
                        stride,
                        count: (high - low) as u64,
                    });
                }
                format!(
                    "this designator is outside the bounds of {}",
                    self.quote(ty)
                )
            }
            _ => format!("{} has no elements to designate", self.quote(ty)),
        };
        self.reject(&[ty], loc, |_| problem);
        walker.enter(Object::NOWHERE, false, &self.unit.types);
        None
    }

    pub fn repeat_stores(&mut self, walker: &mut Walker, repeat: Repeat, loc: Loc) {
        let stores = walker.result.stores.split_off(repeat.first_store);
        let choices = walker.choices.split_off(repeat.first_choice);
        let each = stores.len().max(choices.len()) as u64;
        let so_far = walker.result.stores.len() as u64;
        if repeat.count.saturating_mul(each).saturating_add(so_far) > MOST_REPEATS {
            let message =
                format!("ranges of designators can initialize at most {MOST_REPEATS} values");
            self.error(loc, message);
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
    pub fn finish_initializer(&mut self, walker: Walker, loc: Loc) -> (Ty, Initializer) {
        let ty = match self.kind(walker.whole.ty) {
            TypeKind::Array(element, Length::Unknown) => self
                .unit
                .types
                .array_of(element, Length::Fixed(walker.length)),
            _ => walker.whole.ty,
        };
        if self.unit.types.has_variable_size(ty) && !walker.result.stores.is_empty() {
            self.error(
                loc,
                "a variable-length array can be initialized only with '{}'",
            );
        }
        let mut initializer = walker.result;
        if initializer.stores.len() > 1 {
            let is_list = |value| walker.is_static && self.literal_in(value).is_some();
            initializer.stores = overrides::resolve(
                initializer.stores,
                &walker.choices,
                &self.unit.types,
                is_list,
            );
        }
        if let Some(literal) = walker.literal
            && !walker.choices.is_empty()
        {
            self.literal_choices.insert(literal, walker.choices);
        }
        (ty, initializer)
    }
}
