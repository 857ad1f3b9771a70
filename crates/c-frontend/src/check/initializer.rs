//! The one walker of initialisers (C17 6.7.9). It turns braces and designators into a flat list of stores.

use quad_base::{Loc, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

use super::assignment::Purpose;
use super::{Checker, Name};
use crate::ast::{ExprId, ExprKind, Initializer, Store};
use crate::types::{BitField, Length, MemberId, RecordId, RecordKind, Ty, TypeKind, Types};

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
}

/// `[low ... high]`: the stores are made for the last element, and then `count` more times.
pub(crate) struct Repeat {
    first_store: usize,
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
    /// The member that a designator last chose, for the union at each offset.
    union_members: FxHashMap<(u64, RecordId), u64>,
    /// The structs and unions, by offset, that one expression has initialised whole.
    copies: FxHashSet<(u64, RecordId)>,
}

const EXHAUSTED: u64 = u64::MAX;

impl Walker {
    pub fn new(ty: Ty, is_static: bool) -> Walker {
        let (levels, result, union_members, copies) = Default::default();
        Walker {
            whole: Object {
                ty,
                ..Object::NOWHERE
            },
            is_static,
            has_excess: false,
            levels,
            result,
            length: 0,
            high_water: 0,
            union_members,
            copies,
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
            self.leave(types);
        }
    }

    fn enter(&mut self, object: Object, is_braced: bool) {
        self.levels.push(Level {
            object,
            next: 0,
            is_braced,
        });
    }

    fn leave(&mut self, types: &Types) {
        self.levels.pop();
        self.advance(types);
    }

    #[inline]
    fn advance(&mut self, types: &Types) {
        if let Some(level) = self.levels.last_mut() {
            let is_union = types
                .record(level.object.ty)
                .is_some_and(|record| record.kind == RecordKind::Union);
            level.next = if is_union {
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
        if may_overlap && !types.is_scalar(object.ty) && !object.ty.is_error() {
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
        walker.enter(object, true);
    }

    pub fn close_brace(&mut self, walker: &mut Walker) {
        walker.return_to_braces();
        walker.leave(&self.unit.types);
    }

    #[inline]
    fn next_object(&mut self, walker: &mut Walker, loc: Loc) -> Object {
        let Some(object) = walker.current(&self.unit.types) else {
            return self.excess(walker, loc);
        };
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

    /// Whether `expr` is a compound literal that `ty` could be a copy of.
    fn is_literal_for(&self, expr: ExprId, ty: Ty) -> bool {
        let is_literal = match self.node(expr).kind {
            ExprKind::Name(decl) => self.unit.decls[decl].name == Symbol::EMPTY,
            kind => matches!(kind, ExprKind::CompoundLiteral { .. }),
        };
        is_literal && self.unit.types.compatible_unqualified(self.ty(expr), ty)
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
            walker.enter(object, false);
            object = if walker.subobject(types).is_some() {
                self.next_object(walker, loc)
            } else {
                self.excess(walker, loc)
            };
        }
        self.initialize_object(walker, object, expr);
        walker.advance(&self.unit.types);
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
            (TypeKind::Record(record), _) if !walker.levels.is_empty() => {
                walker.copies.insert((object.offset, record));
                self.assigned(expr, object.ty, Purpose::Initialization)
            }
            _ => self.assigned(expr, object.ty, Purpose::Initialization),
        };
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
            // As in gcc, designating a part of a copied struct drops the rest of the copy.
            if matches!(self.kind(object.ty), TypeKind::Record(record) if walker.copies.remove(&(object.offset, record)))
            {
                walker.clear(object, &self.unit.types);
            }
            walker.enter(object, false);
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
                return walker.enter(Object::NOWHERE, false);
            };
            let types = &self.unit.types;
            let index = (member.index() - types.records[record].members.at(0).index()) as u64;
            if types.records[record].kind == RecordKind::Union
                && walker
                    .union_members
                    .insert((object.offset, record), index)
                    .unwrap_or(0)
                    != index
            {
                walker.clear(object, types);
            }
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
        walker.enter(Object::NOWHERE, false);
        None
    }

    pub fn repeat_stores(
        &mut self,
        walker: &mut Walker,
        Repeat {
            first_store,
            stride,
            count,
        }: Repeat,
        loc: Loc,
    ) {
        let stores = &mut walker.result.stores;
        let pattern = stores.split_off(first_store);
        if count
            .saturating_mul(pattern.len() as u64)
            .saturating_add(stores.len() as u64)
            > MOST_REPEATS
        {
            self.error(
                loc,
                format!("ranges of designators can initialize at most {MOST_REPEATS} values"),
            );
        } else if !pattern.is_empty() {
            let moved = |steps: u64| {
                pattern.iter().map(move |store| Store {
                    offset: store.offset - steps * stride,
                    ..*store
                })
            };
            stores.extend((0..=count).rev().flat_map(moved));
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
        (ty, walker.result)
    }
}
