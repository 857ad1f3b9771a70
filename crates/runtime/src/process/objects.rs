//! Finds the object that a pointer belongs to: by its identity if that is a real one, and otherwise by its address.

use super::{heap, members, shadow, units};
use crate::interface::{
    ENTRIES, Entry, GRANULE, HAS_MEMBERS, LOCAL, MEMBERS, MEMBERS_EXTENT, MIXER, READ_ONLY, Site,
    TAG_MASK, TAG_STEP, UNKNOWN, Variable, WEAK,
};
use crate::process::machine::ADDRESS_LIMIT;
use crate::process::state::EXTRAS;

/// The low halves of identities from here on are for globals and mappings, and from the next on for the heap.
pub const STATICS: u32 = 0x100_0000;
pub const BLOCKS: u32 = 0x1000_0000;

/// Nothing is ever mapped below this.
pub const NULL_EXTENT: u64 = 4096;

/// In an entry's history: a block that is not free.
pub const LIVE: u32 = 1 << 30;
/// Some of its bytes may be poisoned. Its limit is then zero, and its size is in its [`Extra`].
pub const POISONED: u32 = 1 << 29;
/// It is large, and has been made defined once because unchecked code had it.
pub const BELIEVED: u32 = 1 << 28;

#[derive(Clone, Copy)]
pub struct Pointer {
    pub address: u64,
    pub identity: u64,
}

impl Pointer {
    pub fn new(address: u64, identity: u64) -> Pointer {
        Pointer { address, identity }
    }

    pub fn plus(self, bytes: u64) -> Pointer {
        Pointer::new(self.address.wrapping_add(bytes), self.identity)
    }
}

/// What few entries need.
#[repr(C)]
pub struct Extra {
    pub first_member: u32,
    pub size: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Region {
    Member,
    Static,
    Heap,
    Local,
}

#[derive(Clone, Copy)]
pub struct Object {
    pub identity: u64,
    pub start: u64,
    pub size: u64,
    pub history: u32,
}

impl Object {
    /// The one that the entry describes now.
    #[inline]
    pub unsafe fn at(index: u32) -> Object {
        let entry = entry(index);
        let identity = identity(entry.tag, index);
        let history = entry.history;
        Object {
            identity,
            start: entry.biased.wrapping_sub(identity << 1),
            size: if history & POISONED == 0 {
                entry.limit
            } else {
                extra(index).size.into()
            },
            history,
        }
    }

    pub fn index(self) -> u32 {
        self.identity as u32
    }

    pub fn region(self) -> Region {
        region_of(self.index())
    }

    pub fn end(self) -> u64 {
        self.start + self.size
    }

    pub fn is_read_only(self) -> bool {
        self.identity & READ_ONLY != 0
    }

    #[inline]
    pub fn holds(self, address: u64, size: u64) -> bool {
        let offset = address.wrapping_sub(self.start);
        offset <= self.size && size <= self.size - offset
    }

    /// The object that this is a member of, or else itself.
    pub unsafe fn whole(self) -> Object {
        Object::at(members::widen(self.identity) as u32)
    }
}

fn region_of(index: u32) -> Region {
    match index {
        LOCAL.. => Region::Local,
        BLOCKS.. => Region::Heap,
        STATICS.. => Region::Static,
        _ => Region::Member,
    }
}

#[derive(Clone, Copy)]
pub enum Owner {
    Live(Object),
    /// Its entry still describes it.
    Dead(Object),
    /// Its entry has gone to another.
    Forgotten(Region),
    /// There is no memory there.
    Nothing,
    /// It is memory that the runtime knows nothing about.
    Unknown,
}

#[inline]
pub unsafe fn entry(index: u32) -> &'static mut Entry {
    // Garbage leads to some entry too.
    &mut *((ENTRIES + 2 * u64::from(index & !1)) as *mut Entry)
}

pub unsafe fn extra(index: u32) -> &'static mut Extra {
    &mut *((EXTRAS + u64::from(index & !3)) as *mut Extra)
}

#[inline]
pub fn identity(tag: u32, index: u32) -> u64 {
    u64::from(tag) << 32 | u64::from(index)
}

/// The tag that an entry has before its first object. Tags are scattered, so that garbage is never taken for one.
#[inline]
pub fn first_tag(index: u32) -> u32 {
    if index >= LOCAL {
        0
    } else {
        index.wrapping_mul(0x9e37_79b1) >> 1
    }
}

/// Gives an entry to a new object, and returns the object's identity.
#[inline]
pub unsafe fn begin(index: u32, start: u64, size: u64, history: u32) -> u64 {
    let entry = entry(index);
    let old = if entry.biased == 0 {
        first_tag(index)
    } else {
        entry.tag
    };
    let tag = old.wrapping_add(TAG_STEP) & TAG_MASK;
    let identity = identity(tag, index);
    *entry = Entry {
        biased: start.wrapping_add(identity << 1),
        limit: size,
        tag,
        history,
    };
    identity
}

#[inline]
pub unsafe fn end(index: u32) {
    let entry = entry(index);
    entry.limit = 0;
    if entry.history & HAS_MEMBERS != 0 {
        members::end(index);
    }
    entry.history &= !(LIVE | POISONED);
}

pub unsafe fn start() {
    let unknown = entry(UNKNOWN as u32);
    unknown.biased = NULL_EXTENT.wrapping_add(UNKNOWN << 1);
    unknown.limit = ADDRESS_LIMIT - NULL_EXTENT;
}

/// Whether an entry whose tag is `current` has had `tag` before.
fn has_had(index: u32, current: u32, tag: u32) -> bool {
    const INVERSE: u32 = {
        // Newton's method doubles the right bits each time.
        let mut inverse = TAG_STEP;
        while inverse.wrapping_mul(TAG_STEP) != 1 {
            inverse = inverse.wrapping_mul(2_u32.wrapping_sub(inverse.wrapping_mul(TAG_STEP)));
        }
        inverse
    };
    let generation = |tag: u32| tag.wrapping_sub(first_tag(index)).wrapping_mul(INVERSE) & TAG_MASK;
    (1..generation(current)).contains(&generation(tag))
}

/// The live object that `identity` names, if it is real.
#[inline]
pub unsafe fn live(identity: u64) -> Option<Object> {
    let index = identity as u32;
    let is_entry = match region_of(index) {
        Region::Heap => heap::is_entry(index),
        _ => index >= MEMBERS && index & 13 == 0,
    };
    if !is_entry {
        return None;
    }
    let object = Object::at(index);
    let is_live = object.size != 0 || object.region() == Region::Heap && object.history & LIVE != 0;
    (is_live && object.identity == identity & !WEAK).then_some(object)
}

#[inline]
pub unsafe fn owner(pointer: Pointer) -> Owner {
    let is_weak = pointer.identity & WEAK != 0;
    match live(pointer.identity) {
        Some(object) if !is_weak || pointer.address.wrapping_sub(object.start) < object.size => {
            Owner::Live(object)
        }
        _ if is_weak => at_address(pointer.address),
        _ => owner_in_doubt(pointer),
    }
}

#[inline(never)]
unsafe fn owner_in_doubt(pointer: Pointer) -> Owner {
    if let Some(owner) = former_owner(pointer) {
        return owner;
    }
    // It was null, but may have been moved far, even to real memory.
    if pointer.identity == 0 && !super::system::is_mapped(pointer.address) {
        return Owner::Nothing;
    }
    // If the shadow was zero where the pointer was loaded, its identity is a multiple of the value that it had there.
    let loaded = pointer.identity.wrapping_mul(inverse_of_mixer());
    if pointer.address.wrapping_sub(loaded) < 1 << 30
        && let Some(object) = surely_starting_at(loaded)
    {
        return Owner::Live(object);
    }
    at_address(pointer.address)
}

const fn inverse_of_mixer() -> u64 {
    const INVERSE: u64 = {
        let mut inverse = MIXER;
        while inverse.wrapping_mul(MIXER) != 1 {
            inverse = inverse.wrapping_mul(2_u64.wrapping_sub(inverse.wrapping_mul(MIXER)));
        }
        inverse
    };
    INVERSE
}

/// The dead object that the pointer's identity names, if it is real and the pointer is still near it. One that is far away
/// has been moved to another object by arithmetic, as programs do after `realloc`.
unsafe fn former_owner(pointer: Pointer) -> Option<Owner> {
    let mut index = pointer.identity as u32;
    let tag = (pointer.identity >> 32) as u32;
    let is_member = index.wrapping_sub(MEMBERS) < MEMBERS_EXTENT && index & 15 == 0;
    if is_member {
        index = members::index_of_whole(tag);
    }
    let region = region_of(index);
    let is_entry = match region {
        Region::Heap => heap::is_entry(index),
        Region::Local => index & 13 == 0,
        _ => false,
    };
    if !is_entry || entry(index).biased == 0 {
        return None;
    }
    let mut object = Object::at(index);
    let is_dead = live(object.identity).is_none();
    let is_latest = object.identity == pointer.identity || is_member && is_dead;
    if !is_latest && !is_member && !has_had(index, entry(index).tag, tag) {
        return None;
    }
    let extent = match region {
        Region::Heap => heap::slot_size(object.start),
        _ if is_latest => units::variable(object.history)
            .map_or(0, |variable| variable.size.into())
            .max(4096),
        _ => 4096,
    };
    if pointer.address.wrapping_sub(object.start) >= extent {
        return None;
    }
    if !is_latest {
        return Some(Owner::Forgotten(region));
    }
    if region == Region::Heap {
        object.size = heap::former_size(object.start);
    }
    Some(Owner::Dead(object))
}

/// Stacks and the insides of globals are not searched, so they count as unknown.
pub unsafe fn at_address(address: u64) -> Owner {
    if !(NULL_EXTENT..ADDRESS_LIMIT).contains(&address) {
        return Owner::Nothing;
    }
    if heap::contains(address) {
        return heap::owner(address);
    }
    units::starting_at(address).map_or(Owner::Unknown, Owner::Live)
}

/// The block that starts at `address`, unless that could also be the end of the one before.
unsafe fn surely_starting_at(address: u64) -> Option<Object> {
    if !heap::contains(address) {
        return None;
    }
    let Owner::Live(object) = heap::owner(address) else {
        return None;
    };
    let ends_another = heap::contains(address - 1)
        && matches!(heap::owner(address - 1), Owner::Live(before) if before.end() == address);
    (object.start == address && !ends_another).then_some(object)
}

/// An identity for a pointer that may be outside the object that it is meant for.
#[inline]
pub unsafe fn guess_weakly(address: u64) -> u64 {
    if !heap::contains(address) {
        return UNKNOWN;
    }
    match heap::index_at(address) {
        Some(index) => identity(entry(index).tag, index) | WEAK,
        None => WEAK,
    }
}

/// An identity for a pointer that unchecked code has made.
pub unsafe fn guess(address: u64) -> u64 {
    if address == 0 {
        return 0;
    }
    surely_starting_at(address).map_or_else(|| guess_weakly(address), |object| object.identity)
}

/// Keeps an identity if it is real, and otherwise gives a guess.
pub unsafe fn identify(address: u64, identity: u64) -> u64 {
    let is_real =
        live(identity).is_some() || former_owner(Pointer::new(address, identity)).is_some();
    if is_real { identity } else { guess(address) }
}

/// For reports: the live object that holds `address`, wherever it is. This is slow.
pub unsafe fn search(address: u64) -> Option<Object> {
    const FURTHEST: u64 = 1 << 20;
    match at_address(address) {
        Owner::Live(object) => return Some(object),
        Owner::Unknown => {}
        _ => return None,
    }
    if let Some(object) = units::around(address) {
        return Some(object);
    }
    let nearest = address & !u64::from(GRANULE - 1);
    for start in (nearest.saturating_sub(FURTHEST)..=nearest)
        .rev()
        .step_by(GRANULE as usize)
    {
        for flag in [0, READ_ONLY as u32] {
            let object = Object::at(start as u32 | LOCAL | flag);
            if object.start == start && object.size != 0 {
                return object.holds(address, 1).then_some(object);
            }
        }
    }
    None
}

/// Begins the life of an array on the stack whose size is known only now.
pub unsafe fn allocate_local(address: u64, size: u64, site: &Site) -> u64 {
    let origin = site
        .detail::<Variable>()
        .get()
        .map_or(0, |variable| variable.origin);
    if site
        .context()
        .checks()
        .has(quad_fault::Check::Uninitialized)
    {
        shadow::unset(address, size, origin);
    }
    if size == 0 {
        return UNKNOWN;
    }
    begin(address as u32 | LOCAL, address, size, origin)
}

/// A thread-local has its entry where a local at its address would, from when it is first needed.
pub unsafe fn identify_thread_local(address: u64, site: &Site) -> u64 {
    let Some(variable) = site.detail::<Variable>().get() else {
        return UNKNOWN;
    };
    let index = address as u32 | LOCAL;
    let object = Object::at(index);
    if object.start == address && object.size == variable.size.into() {
        return object.identity;
    }
    begin(index, address, variable.size.into(), variable.origin)
}

/// Ends the local objects that start in a part of a stack.
pub unsafe fn release_locals(low: u64, high: u64) {
    let mut address = low.next_multiple_of(GRANULE.into());
    while address < high {
        let index = address as u32 | LOCAL;
        let object = Object::at(index);
        if object.start == address && object.size != 0 {
            end(index);
        }
        address += u64::from(GRANULE);
    }
}
