//! The position in an object that is being initialised, and the stores so far.

use quad_base::Symbol;

use super::overrides::Choice;
use crate::ast::{ExprId, Initializer, Store};
use crate::types::{BitField, Length, Member, RecordKind, Ty, TypeKind, Types};
use crate::unit::{Decl, DeclId};

#[derive(Clone, Copy)]
pub(super) struct Object {
    pub(super) ty: Ty,
    pub(super) offset: u64,
    pub(super) bit_field: Option<BitField>,
    pub(super) is_big_endian: bool,
}

impl Object {
    /// Takes whatever has no place to go.
    pub const NOWHERE: Object = Object {
        ty: Ty::ERROR,
        offset: 0,
        bit_field: None,
        is_big_endian: false,
    };
}

/// An object whose subobjects are being initialised. A scalar counts as its own only subobject.
pub(super) struct Level {
    pub(super) object: Object,
    pub(super) next: u64,
    pub(super) is_braced: bool,
    pub(super) is_union: bool,
}

/// `[low ... high]`: the stores are made for the last element, and then `count` more times.
pub(crate) struct Repeat {
    pub(super) first_store: usize,
    pub(super) first_choice: usize,
    pub(super) stride: u64,
    pub(super) count: u64,
}

pub(crate) struct Walker {
    pub(super) whole: Object,
    pub(super) is_static: bool,
    pub(super) has_excess: bool,
    /// Outermost first. Empty outside the outermost braces.
    pub(super) levels: Vec<Level>,
    pub(super) result: Initializer,
    /// The elements that the whole has so far, if it is an array.
    pub(super) length: u64,
    /// Where the furthest store ends.
    pub(super) high_water: u64,
    /// Some store has started before that.
    pub(super) may_override: bool,
    pub(super) choices: Vec<Choice>,
    /// The object, if it is a compound literal.
    pub(super) literal: Option<DeclId>,
}

/// Past every subobject.
pub(super) const EXHAUSTED: u64 = u64::MAX;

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
            may_override: false,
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
    pub(super) fn subobject(&mut self, types: &Types) -> Option<Object> {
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
                    is_big_endian: member.is_big_endian,
                });
            }
            _ => return (*next == 0).then_some(*object),
        };
        let index = *next;
        if index >= count {
            return None;
        }
        let (offset, is_big_endian) = (
            object.offset + index * types.size(element),
            object.is_big_endian,
        );
        if self.levels.len() == 1 {
            self.length = self.length.max(index + 1);
        }
        Some(Object {
            ty: element,
            offset,
            bit_field: None,
            is_big_endian,
        })
    }

    /// The subobject that comes next, after leaving the levels that are full and have no braces.
    #[inline]
    pub(super) fn current(&mut self, types: &Types) -> Option<Object> {
        loop {
            let found = self.subobject(types);
            if found.is_some() || self.levels.last()?.is_braced {
                return found;
            }
            self.leave();
        }
    }

    pub(super) fn enter(&mut self, object: Object, is_braced: bool, types: &Types) {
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
    pub(super) fn choose(&mut self) {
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

    pub(super) fn leave(&mut self) {
        self.levels.pop();
        self.advance();
    }

    #[inline]
    pub(super) fn advance(&mut self) {
        if let Some(level) = self.levels.last_mut() {
            level.next = if level.is_union {
                EXHAUSTED
            } else {
                level.next.saturating_add(1)
            };
        }
    }

    /// Whether the position is inside an array or struct whose braces were left out.
    pub fn is_without_braces(&self) -> bool {
        self.levels.last().is_some_and(|level| !level.is_braced)
    }

    /// Whether the innermost level is a struct with the attribute `designated_init`.
    pub fn wants_designators(&self, types: &Types) -> bool {
        let record = self
            .levels
            .last()
            .and_then(|level| types.record(level.object.ty));
        record.is_some_and(|record| record.wants_designators)
    }

    /// The member that comes next in the struct of the innermost level.
    pub fn next_member(&self, types: &Types) -> Option<Member> {
        let level = self.levels.last()?;
        let members = &types.members[types.record(level.object.ty)?.members];
        members
            .get(usize::try_from(level.next).ok()?..)?
            .iter()
            .find(|member| !member.is_padding())
            .copied()
    }

    /// Goes back to the innermost braces, where a designation starts.
    pub fn return_to_braces(&mut self) {
        while self.levels.pop_if(|level| !level.is_braced).is_some() {}
    }

    #[inline]
    pub(super) fn store(&mut self, object: Object, value: Option<ExprId>, types: &Types) {
        let Object {
            ty,
            offset,
            bit_field,
            is_big_endian,
        } = object;
        self.may_override |= offset < self.high_water;
        self.high_water = self.high_water.max(offset + types.size(ty));
        self.result.stores.push(Store {
            offset,
            ty,
            bit_field,
            is_big_endian,
            value,
        });
    }

    /// Makes the last of these elements the next. Gives what copies its stores to the others, if there are any.
    pub(super) fn go_to_elements(&mut self, low: u64, high: u64, stride: u64) -> Option<Repeat> {
        self.levels.last_mut()?.next = high;
        if low == high {
            return None;
        }
        self.result.repeats_values = true;
        Some(Repeat {
            first_store: self.result.stores.len(),
            first_choice: self.choices.len(),
            stride,
            count: high - low,
        })
    }

    /// Forgets what earlier stores have put in `object`.
    pub(super) fn clear(&mut self, object: Object, types: &Types) {
        let may_overlap =
            object.offset < self.high_water || self.result.repeats_values && self.high_water > 0;
        if may_overlap && !object.ty.is_error() {
            self.store(object, None, types);
        }
    }
}
