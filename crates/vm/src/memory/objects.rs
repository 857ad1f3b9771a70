//! The table of objects: every variable, heap block and array member that a pointer can belong to.

use std::io;

use quad_base::{IdVec, define_id};
use quad_host::Reservation;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::shadow::{self, Pointer, Tag};
use crate::bytecode::{LocalId, Pc};
use crate::image::{FunctionId, VariableId};

define_id! { pub struct OriginId; }

/// The calls that led somewhere, innermost first.
pub type Trail = [Option<Pc>; 3];

/// Where an object came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin {
    Variable(VariableId),
    Local(FunctionId, LocalId),
    Alloca(Pc),
    /// The arguments of this call, after this many fixed ones.
    Arguments(Pc, u32),
    Heap(Trail),
    /// Something that the VM provides, by the name that a report gives it.
    Provided(&'static str),
}

/// The low half of a tag, which is also an index into the table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct ObjectId(u32);

impl ObjectId {
    #[inline]
    pub fn of(tag: Tag) -> ObjectId {
        ObjectId(tag as u32)
    }

    /// How many entries were made before its own.
    #[inline]
    pub fn number(self) -> usize {
        shadow::decode(self.0) as usize
    }
}

/// An entry is 32 bytes. An access at `address` with `tag` is good if `address + tag - key` is less than the size, so
/// that one comparison checks both bounds and the object's life.
pub const ENTRY_SHIFT: u8 = 5;
pub const KEY: i32 = 0;
pub const SIZE: i32 = 8;
/// The size again, or zero if a store needs more thought.
pub const PLAINLY_WRITABLE: i32 = 16;
/// The generation, the origin and the flags.
const STATE: i32 = 24;

/// The low byte of an id runs from 0x40 to 0xbf. This puts those 128 entries in one page, and not in halves of two.
const TABLE_OFFSET: u64 = 0x40 << ENTRY_SHIFT;

/// Ids and generations are numbers of this many bits.
const NUMBER_BITS: u32 = 28;
const NUMBER_MASK: u32 = (1 << NUMBER_BITS) - 1;
/// The top bit of a generation, which becomes its tag's [`shadow::GUESS_BIT`].
const GUESS: u32 = 1 << (NUMBER_BITS - 1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flag {
    Dead = 1,
    ReadOnly = 2,
    /// A library may read and write it at any time, so its shadow stays empty.
    Shared = 4,
    /// A pointer to it is somewhere that the VM cannot see, so it is no leak.
    Kept = 8,
    Member = 16,
    HasMembers = 32,
}

#[derive(Debug, Clone, Copy)]
pub struct Object {
    pub id: ObjectId,
    pub start: u64,
    pub size: u64,
    generation: u32,
    /// An origin's index, or a member's parent.
    source: u32,
    flags: u8,
}

impl Object {
    #[inline]
    pub fn is(&self, flag: Flag) -> bool {
        self.flags & flag as u8 != 0
    }

    #[inline]
    #[must_use]
    pub fn with(self, flag: Flag) -> Object {
        Object {
            flags: self.flags | flag as u8,
            ..self
        }
    }

    /// The generation's fastest digit is the tag's top byte, where no difference of addresses can make up for it.
    #[inline]
    pub fn tag(&self) -> Tag {
        u64::from(shadow::encode(self.generation).swap_bytes()) << 32 | u64::from(self.id.0)
    }

    /// Whether this is the object that `tag` named, dead but not yet replaced.
    pub fn is_remains_of(&self, tag: Tag) -> bool {
        self.is(Flag::Dead)
            && Object {
                generation: self.generation.wrapping_sub(1) % GUESS,
                ..*self
            }
            .tag()
                == tag
    }

    #[inline]
    pub fn pointer(&self) -> Pointer {
        Pointer {
            address: self.start,
            shadow: self.tag(),
        }
    }

    #[inline]
    pub fn contains(&self, address: u64) -> bool {
        address.wrapping_sub(self.start) < self.size
    }

    #[inline]
    pub fn origin(&self) -> OriginId {
        OriginId::new(self.source as usize)
    }
}

pub struct Objects {
    table: Reservation,
    count: u32,
    origins: IdVec<OriginId, Origin>,
    origin_ids: FxHashMap<Origin, OriginId>,
    /// Entries of dead locals. Each serves only its own variable again, so that a report can always name that.
    spare_locals: IdVec<OriginId, Vec<ObjectId>>,
    spare: Vec<ObjectId>,
    /// By parent, start and size, with the instruction that first needed each.
    members: FxHashMap<(ObjectId, u64, u64), (Tag, Pc)>,
    guesses: FxHashMap<ObjectId, Tag>,
    families: FxHashMap<ObjectId, SmallVec<[ObjectId; 4]>>,
}

impl Objects {
    pub fn new() -> io::Result<Objects> {
        Ok(Objects {
            // Any 32 bits may be looked up. What was never written has size zero.
            table: Reservation::new((1 << (32 + ENTRY_SHIFT)) + TABLE_OFFSET)?,
            count: 0,
            origins: IdVec::new(),
            origin_ids: FxHashMap::default(),
            spare_locals: IdVec::new(),
            spare: Vec::new(),
            members: FxHashMap::default(),
            guesses: FxHashMap::default(),
            families: FxHashMap::default(),
        })
    }

    pub fn count(&self) -> usize {
        self.count as usize
    }

    #[inline]
    pub fn table_address(&self) -> u64 {
        self.table.start() + TABLE_OFFSET
    }

    #[inline]
    pub fn intern(&mut self, origin: Origin) -> OriginId {
        *self.origin_ids.entry(origin).or_insert_with(|| {
            self.spare_locals.push(Vec::new());
            self.origins.push(origin)
        })
    }

    pub fn origin(&self, id: OriginId) -> Origin {
        self.origins[id]
    }

    #[inline]
    fn entry(&self, id: ObjectId) -> u64 {
        self.table_address() + (u64::from(id.0) << ENTRY_SHIFT)
    }

    #[inline]
    pub fn get(&self, id: ObjectId) -> Object {
        let field =
            |offset: i32| u64::from_le_bytes(self.table.read(self.entry(id) + offset as u64));
        let (key, size, state) = (field(KEY), field(SIZE), field(STATE));
        let (generation, source) = (
            state as u32 & NUMBER_MASK,
            (state >> NUMBER_BITS) as u32 & NUMBER_MASK,
        );
        let object = Object {
            id,
            start: 0,
            size,
            generation,
            source,
            flags: (state >> (2 * NUMBER_BITS)) as u8,
        };
        Object {
            start: key.wrapping_sub(object.tag()),
            ..object
        }
    }

    #[inline]
    pub fn set(&mut self, object: Object) {
        self.write_entry(object.id, object.tag(), object);
    }

    #[inline]
    fn write_entry(&mut self, id: ObjectId, tag: Tag, object: Object) {
        let Object {
            start,
            size,
            generation,
            source,
            flags,
            ..
        } = object;
        let writable = if object.is(Flag::ReadOnly) || object.is(Flag::Shared) {
            0
        } else {
            size
        };
        let state = u64::from(generation)
            | u64::from(source) << NUMBER_BITS
            | u64::from(flags) << (2 * NUMBER_BITS);
        let entry = self.table.bytes_mut(self.entry(id), 1 << ENTRY_SHIFT);
        let mut set = |offset: i32, word: u64| {
            entry[offset as usize..][..8].copy_from_slice(&word.to_le_bytes())
        };
        set(KEY, start.wrapping_add(tag));
        set(SIZE, size);
        set(PLAINLY_WRITABLE, writable);
        set(STATE, state);
    }

    /// A pointer with no tag looks up entry zero, which therefore serves as a cache of the last object found by address.
    pub fn remember(&mut self, object: Object) {
        self.write_entry(ObjectId(0), 0, object);
    }

    #[inline]
    pub fn forget(&mut self) {
        self.table
            .bytes_mut(self.entry(ObjectId(0)), 1 << ENTRY_SHIFT)
            .fill(0);
    }

    /// The object that `tag` names, unless it has died.
    #[inline]
    pub fn live(&self, tag: Tag) -> Option<Object> {
        Some(self.get(ObjectId::of(tag))).filter(|object| {
            object.tag() == tag && !object.is(Flag::Dead) && self.exists(object.id)
        })
    }

    /// Pieces of two tags may be mixed into one that was never given out.
    #[inline]
    pub fn exists(&self, id: ObjectId) -> bool {
        id.number() < self.count()
    }

    /// The whole object, if this is a member of one.
    #[inline]
    pub fn whole(&self, object: Object) -> Object {
        if object.is(Flag::Member) {
            self.get(ObjectId(shadow::encode(object.source)))
        } else {
            object
        }
    }

    #[inline]
    fn occupy(
        &mut self,
        spare: Option<ObjectId>,
        start: u64,
        size: u64,
        source: u32,
        flags: u8,
    ) -> Object {
        let (id, generation) = match spare {
            Some(id) => (id, self.get(id).generation),
            None => {
                assert!(self.count < NUMBER_MASK, "the table of objects is full");
                self.count += 1;
                (ObjectId(shadow::encode(self.count - 1)), 0)
            }
        };
        let object = Object {
            id,
            start,
            size,
            generation,
            source,
            flags,
        };
        self.set(object);
        object
    }

    #[inline]
    pub fn create(&mut self, start: u64, size: u64, origin: OriginId) -> Object {
        let spare = self.spare.pop();
        self.occupy(spare, start, size, origin.index() as u32, 0)
    }

    #[inline]
    pub fn create_local(
        &mut self,
        start: u64,
        size: u64,
        origin: OriginId,
        is_const: bool,
    ) -> Object {
        let spare = self.spare_locals[origin].pop();
        self.occupy(
            spare,
            start,
            size,
            origin.index() as u32,
            if is_const { Flag::ReadOnly as u8 } else { 0 },
        )
    }

    /// Makes every pointer to the object dangle, and gives it a new identity.
    #[inline]
    pub fn renew(&mut self, object: Object) -> Object {
        if object.is(Flag::HasMembers) {
            self.kill_members(object.id);
        }
        let (generation, flags) = (
            (object.generation + 1) % GUESS,
            object.flags & (Flag::ReadOnly as u8 | Flag::Member as u8),
        );
        Object {
            generation,
            flags,
            ..object
        }
    }

    /// Ends an object's life. Its entry goes on describing it until it is [recycled](Self::recycle).
    #[inline]
    pub fn kill(&mut self, object: Object) {
        let object = self.renew(object);
        self.set(object.with(Flag::Dead));
    }

    #[inline]
    pub fn recycle(&mut self, id: ObjectId) {
        self.spare.push(id);
    }

    #[inline]
    pub fn kill_local(&mut self, id: ObjectId) {
        let object = self.get(id);
        self.kill(object);
        self.spare_locals[object.origin()].push(id);
    }

    fn kill_members(&mut self, parent: ObjectId) {
        self.guesses.remove(&parent);
        for id in self.families.remove(&parent).unwrap_or_default() {
            let member = self.get(id);
            self.members.remove(&(parent, member.start, member.size));
            self.kill(member);
            self.recycle(id);
        }
    }

    /// The shadow for `pointer` if it may reach only the next `size` bytes. A pointer that is bad stays as it is.
    #[inline]
    pub fn narrow(&mut self, pointer: Pointer, size: u64, pc: Pc) -> u64 {
        let Some(outer) = pointer.tag().and_then(|tag| self.live(tag)) else {
            return pointer.shadow;
        };
        if !outer.contains(pointer.address) {
            return pointer.shadow;
        }
        let (parent, size) = (
            self.whole(outer),
            size.min(outer.start + outer.size - pointer.address),
        );
        match self.members.get(&(parent.id, pointer.address, size)) {
            Some(&(tag, _)) => tag,
            None => {
                let tag = self.create_member(parent, pointer.address, size).tag();
                self.members
                    .insert((parent.id, pointer.address, size), (tag, pc));
                tag
            }
        }
    }

    /// Whether an access at `pointer` would pass the quick check that machine code makes.
    #[inline]
    pub fn admits(&self, pointer: Pointer) -> bool {
        let field = |offset: i32| {
            u64::from_le_bytes(
                self.table
                    .read(self.entry(ObjectId::of(pointer.shadow)) + offset as u64),
            )
        };
        pointer
            .address
            .wrapping_add(pointer.shadow)
            .wrapping_sub(field(KEY))
            < field(SIZE)
    }

    /// A tag that is a guess at `object`. Its entry is a member that covers the whole.
    #[inline]
    pub fn guess_at(&mut self, object: Object) -> Tag {
        if let Some(&tag) = self.guesses.get(&object.id) {
            return tag;
        }
        let member = self.create_member(object, object.start, object.size);
        let guess = Object {
            generation: member.generation | GUESS,
            ..member
        };
        self.set(guess);
        self.guesses.insert(object.id, guess.tag());
        guess.tag()
    }

    pub fn first_narrowed_at(&self, member: Object) -> Option<Pc> {
        self.members
            .get(&(self.whole(member).id, member.start, member.size))
            .map(|&(_, pc)| pc)
    }

    fn create_member(&mut self, parent: Object, start: u64, size: u64) -> Object {
        let flags = parent.flags & (Flag::ReadOnly as u8 | Flag::Shared as u8) | Flag::Member as u8;
        let spare = self.spare.pop();
        let member = self.occupy(spare, start, size, shadow::decode(parent.id.0), flags);
        self.set(parent.with(Flag::HasMembers));
        self.families.entry(parent.id).or_default().push(member.id);
        member
    }

    pub fn mark_shared(&mut self, object: Object) {
        self.forget();
        self.set(object.with(Flag::Shared));
        for id in self.families.get(&object.id).cloned().unwrap_or_default() {
            self.set(self.get(id).with(Flag::Shared));
        }
    }

    /// Gives an object another size. Pointers to its members lose their narrower bounds only by dying, so they stay.
    pub fn resize(&mut self, object: Object, size: u64) {
        self.forget();
        self.guesses.remove(&object.id);
        self.set(Object { size, ..object });
    }
}
