//! Entries for array members, which confine the pointers that leave an expression such as `record->name`.
//!
//! They come from a fixed pool, at a place that is a hash of the whole object's identity and the member's address, and die
//! with the whole object. If the pool has no room there, the pointer keeps the identity of the whole.

use core::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use super::objects::{self, Object, POISONED, Pointer, Region};
use super::state;
use crate::interface::{
    Entry, HAS_MEMBERS, MEMBERS, MEMBERS_EXTENT, Member, READ_ONLY, Site, WEAK,
};

const COUNT: usize = MEMBERS_EXTENT as usize / 16;
const PROBES: usize = 4;

struct Slot {
    /// The identity of the whole object, or zero if the slot is free.
    whole: AtomicU64,
    member: Option<&'static Member>,
    /// The entry of the whole's next member, or zero.
    next: u32,
}

pub struct Members([Slot; COUNT]);

unsafe fn slot(index: u32) -> &'static mut Slot {
    &mut state::get().members.0[(index - MEMBERS) as usize / 16 % COUNT]
}

/// A member's tag is half the index of the whole's entry, so a stale pointer still leads there.
pub fn index_of_whole(tag: u32) -> u32 {
    tag << 1
}

pub unsafe fn widen(identity: u64) -> u64 {
    let index = identity as u32;
    if index.wrapping_sub(MEMBERS) >= MEMBERS_EXTENT || objects::live(identity).is_none() {
        return identity;
    }
    slot(index).whole.load(Ordering::Relaxed)
}

pub unsafe fn name(member: Object) -> &'static str {
    slot(member.index())
        .member
        .map_or("", |member| member.name.as_str())
}

/// Whether a last member that ends at `end` may be longer than it says, in the manner of the "struct hack".
pub fn may_extend(member: &Member, end: u64, whole: Object) -> bool {
    member.padding != u32::MAX && whole.end() != end + u64::from(member.padding)
}

/// The identity for the member at `start`.
pub unsafe fn narrow(start: Pointer, site: &Site) -> u64 {
    let size = u64::from(site.b);
    let Some(mut whole) = objects::live(start.identity) else {
        return start.identity;
    };
    if start.identity & (WEAK | READ_ONLY) != 0 || !whole.holds(start.address, size) {
        return start.identity;
    }
    if whole.region() == Region::Member {
        whole = whole.whole();
    }
    let member = site.detail::<Member>().get();
    if whole.history & POISONED != 0
        || member.is_some_and(|member| may_extend(member, start.address + size, whole))
    {
        return start.identity;
    }

    // A local begins a new life at every call. Its members take turns at a few places, which then stay in the cache.
    let life = if whole.region() == Region::Local {
        (1 << 38) - 1
    } else {
        u64::MAX
    };
    let key = (whole.identity & life) ^ start.address << 8;
    let first = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize;
    let tag = whole.index() >> 1;
    for probe in first..first + PROBES {
        let index = MEMBERS + (probe % COUNT) as u32 * 16;
        let identity = objects::identity(tag, index);
        let biased = start.address.wrapping_add(identity << 1);
        let slot = slot(index);
        let entry = objects::entry(index);
        match slot.whole.load(Ordering::Acquire) {
            0 if slot
                .whole
                .compare_exchange(0, whole.identity, Ordering::Acquire, Ordering::Relaxed)
                .is_ok() =>
            {
                *entry = Entry {
                    biased,
                    limit: size,
                    tag,
                    history: 0,
                };
                slot.member = member;
                adopt(whole.index(), index);
                return identity;
            }
            owner
                if owner == whole.identity && { entry.biased } == biased && { entry.limit }
                    == size =>
            {
                return identity;
            }
            _ => {}
        }
    }
    start.identity
}

unsafe fn adopt(whole: u32, member: u32) {
    let history = AtomicU32::from_ptr(&raw mut objects::entry(whole).history);
    let first = AtomicU32::from_ptr(&raw mut objects::extra(whole).first_member);
    // What is listed may belong to an earlier local object, which a jump has left without an end.
    if history.fetch_or(HAS_MEMBERS, Ordering::Relaxed) & HAS_MEMBERS == 0
        && whole >= crate::interface::LOCAL
    {
        end_list(first.swap(0, Ordering::Relaxed));
    }
    slot(member).next = first.swap(member, Ordering::AcqRel);
}

/// Ends the members of the object with this entry.
pub unsafe fn end(whole: u32) {
    objects::entry(whole).history &= !HAS_MEMBERS;
    end_list(core::mem::take(&mut objects::extra(whole).first_member));
}

unsafe fn end_list(mut index: u32) {
    while index != 0 {
        let slot = slot(index);
        objects::entry(index).limit = 0;
        index = core::mem::take(&mut slot.next);
        slot.whole.store(0, Ordering::Release);
    }
}
