//! The table of objects, which gives a pointer's identity its meaning.
//!
//! A row is used again only after many others have died, so that a report can usually still say what a stale pointer
//! pointed to. Its generation then moves on, so the pointer stays stale.

use std::collections::VecDeque;

use quad_base::Symbol;
use rustc_hash::FxHashMap;

use super::word::{GENERATION, IDENTITY, MEMBER, MEMBER_SHIFT, NEXT_GENERATION, OBJECT, SEALED};
use super::{STACK_BOTTOM, Word};
use crate::bytecode::{LocalId, Pc};
use crate::image::{UnitId, VariableId};

/// How many dead rows are kept, for the heap and for the stack.
const QUARANTINE: [usize; 2] = [1 << 14, 1 << 9];

/// A place in the user's code, and the two calls that led there. Zero stands for none.
pub type Trail = [Pc; 3];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Variable(VariableId),
    Local(LocalId),
    Alloca(Pc),
    /// The variable arguments of the call at this place.
    Arguments(Pc),
    Heap(Trail),
    /// What `main` is given.
    Provided,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Object {
    /// The [key](Word::key) of pointers to it. When it dies, this loses the bit that makes it an identity.
    pub key: u64,
    pub start: u32,
    pub size: u32,
    pub origin: Origin,
    pub freed: Trail,
    pub is_read_only: bool,
}

impl Object {
    #[inline]
    pub fn holds(&self, address: u64, size: u64) -> bool {
        spans(self.start, self.size, address, size)
    }

    pub fn is_live(&self) -> bool {
        self.key & IDENTITY != 0
    }

    pub fn row(&self) -> u32 {
        (self.key & OBJECT) as u32
    }

    pub fn pointer(&self) -> Word {
        let seal = if self.is_read_only { SEALED } else { 0 };
        Word {
            bits: self.start.into(),
            shadow: self.key | IDENTITY | seal,
        }
    }
}

#[inline]
fn spans(start: u32, length: u32, address: u64, size: u64) -> bool {
    let offset = address.wrapping_sub(start.into());
    offset <= length.into() && size <= u64::from(length) - offset
}

/// An array inside an object. It serves every object that has one of this name at this offset.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Member {
    pub offset: u32,
    pub size: u32,
    /// The name is empty for a row of another array.
    pub name: (UnitId, Symbol),
}

#[derive(Clone, PartialEq, Default)]
pub struct Bookkeeping {
    dead: [VecDeque<u32>; 2],
    members: Vec<Member>,
    member_numbers: FxHashMap<u64, u32>,
}

impl Bookkeeping {
    pub fn weight(&self) -> usize {
        4 * (self.dead[0].len() + self.dead[1].len()) + 48 * self.members.len()
    }
}

pub struct Objects {
    pub rows: Vec<Object>,
    pub books: Bookkeeping,
}

impl Objects {
    pub fn new() -> Objects {
        // No shadow matches the first row, which is where pointers without an identity lead.
        let nothing = Object {
            key: 1,
            start: 0,
            size: 0,
            origin: Origin::Provided,
            freed: [0; 3],
            is_read_only: false,
        };
        Objects {
            rows: vec![nothing],
            books: Bookkeeping::default(),
        }
    }

    #[inline]
    pub fn row(&self, row: u32) -> &Object {
        &self.rows[row as usize]
    }

    #[inline]
    pub fn add(&mut self, start: u32, size: u32, origin: Origin) -> &mut Object {
        let mut object = Object {
            key: 0,
            start,
            size,
            origin,
            freed: [0; 3],
            is_read_only: false,
        };
        let region = usize::from(start >= STACK_BOTTOM);
        let dead = &mut self.books.dead[region];
        let reused = if dead.len() > QUARANTINE[region] {
            dead.pop_front()
        } else {
            None
        };
        let row = reused.map_or(self.rows.len(), |row| row as usize);
        object.key = IDENTITY | row as u64;
        match self.rows.get_mut(row) {
            Some(old) => {
                object.key |= (old.key + NEXT_GENERATION) & GENERATION;
                *old = object;
            }
            None => self.rows.push(object),
        }
        &mut self.rows[row]
    }

    #[inline]
    pub fn kill(&mut self, row: u32) {
        let object = &mut self.rows[row as usize];
        object.key &= !IDENTITY;
        self.books.dead[usize::from(object.start >= STACK_BOTTOM)].push_back(row);
    }

    /// The object that a pointer's identity names, if it is still there.
    #[inline]
    pub fn live(&self, pointer: Word) -> Option<&Object> {
        let object = self.rows.get((pointer.shadow & OBJECT) as usize)?;
        (object.key == pointer.key() && pointer.has_identity()).then_some(object)
    }

    /// The same, alive or dead, unless its row has been used again.
    pub fn remains(&self, pointer: Word) -> Option<&Object> {
        let object = self.rows.get((pointer.shadow & OBJECT) as usize)?;
        (object.key | IDENTITY == pointer.key()).then_some(object)
    }

    #[inline]
    pub fn member(&self, pointer: Word) -> Option<&Member> {
        let number = ((pointer.shadow & MEMBER) >> MEMBER_SHIFT) as usize;
        self.books.members.get(number.wrapping_sub(1))
    }

    /// Whether the pointer's identity is enough to allow an access of `size` bytes. `ignored` has [`SEALED`] for a read.
    #[inline(always)]
    pub fn permits(&self, pointer: Word, size: u64, ignored: u64) -> bool {
        let Some(object) = self.rows.get((pointer.shadow & OBJECT) as usize) else {
            return false;
        };
        if object.key == pointer.shadow & !ignored {
            return object.holds(pointer.bits, size);
        }
        object.key == pointer.shadow & !(ignored | MEMBER)
            && object.holds(pointer.bits, size)
            && self.member(pointer).is_some_and(|member| {
                spans(
                    object.start + member.offset,
                    member.size,
                    pointer.bits,
                    size,
                )
            })
    }

    /// Confines a pointer to the array that starts where it points. `kind` is a number for the size and the name.
    ///
    /// An array at the end of a struct, with `padding` after it, may be longer than it says if its object goes on.
    #[inline]
    pub fn narrow(
        &mut self,
        pointer: Word,
        kind: u32,
        mut member: Member,
        padding: Option<u8>,
    ) -> Word {
        if !self.permits(pointer, member.size.into(), SEALED) {
            return pointer;
        }
        let object = &self.rows[(pointer.shadow & OBJECT) as usize];
        member.offset = pointer.bits as u32 - object.start;
        if padding
            .is_some_and(|padding| member.offset + member.size + u32::from(padding) != object.size)
        {
            return pointer;
        }
        let key = u64::from(kind) << 32 | u64::from(member.offset);
        let number = match self.books.member_numbers.get(&key) {
            Some(&number) => number,
            None if self.books.members.len() as u64 >= MEMBER >> MEMBER_SHIFT => return pointer,
            None => self.add_member(key, member),
        };
        Word {
            shadow: pointer.shadow & !MEMBER | u64::from(number) << MEMBER_SHIFT,
            ..pointer
        }
    }

    #[cold]
    fn add_member(&mut self, key: u64, member: Member) -> u32 {
        self.books.members.push(member);
        let number = self.books.members.len() as u32;
        self.books.member_numbers.insert(key, number);
        number
    }
}
