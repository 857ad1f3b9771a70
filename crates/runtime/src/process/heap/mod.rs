//! The heap of the whole process.
//!
//! Blocks of one size class lie side by side in a *span* of pages, and each has its own entry. So an address leads to its
//! entry by a table lookup and a multiplication, and the blocks need no headers that an overrun could damage.
//!
//! Each thread keeps the blocks that it frees in a queue for each class, and reuses one only when others wait behind it.
//! A stale pointer is caught by its tag however late it is used; the delay serves those that have lost their identities.

mod functions;
pub mod leaks;
pub mod trails;

use core::ptr;

use super::objects::{self, BLOCKS, LIVE, Object, Owner};
use super::state::{self, control};
use super::system::{self, Lock};
use super::{shadow, threads};
use crate::interface::LOCAL;

const PAGE_BITS: u32 = 16;
const LARGEST_HEAP: u64 = 1 << 38;
const CLASSES: usize = class_of(LARGEST_HEAP) + 1;
/// The distance between the identities of neighbours, which is half the size of an entry.
const ENTRY_STEP: u32 = 12;
/// How many bytes of each class wait before they are reused.
const DELAYED: u64 = 16 << 10;
/// A block of this size or more gives its pages back when it is freed.
const LARGE: u64 = 4 << 20;

/// In a block's history: something outside the program's memory, such as the kernel, points to it.
pub const KEPT: u32 = 1 << 26;

/// What is known of the span that a page is in.
#[derive(Clone, Copy)]
struct Page {
    first_page: u32,
    first_entry: u32,
    /// An offset times this, over 2³², is the number of a block.
    reciprocal: u32,
    class: u16,
    blocks: u16,
}

/// Free blocks, oldest first. Each one's shadow of identities holds the next.
#[derive(Clone, Copy)]
struct Queue {
    first: u64,
    last: u64,
    count: u64,
}

#[derive(Clone, Copy)]
struct Supply {
    freed: Queue,
    /// Blocks that have never been used.
    fresh: u64,
    fresh_end: u64,
}

pub struct Cache([Supply; CLASSES]);

pub struct Heap {
    pub lock: Lock,
    mapped: u64,
    entries_used: u32,
    /// What threads have had too much of.
    surplus: [Queue; CLASSES],
    trails: trails::Trails,
    pages: [Page; (LARGEST_HEAP >> PAGE_BITS) as usize],
}

/// Up to 128 bytes the classes are 16 apart, and after that there are four for each doubling.
#[inline]
const fn class_of(size: u64) -> usize {
    if size <= 128 {
        return (size.saturating_sub(1) / 16) as usize;
    }
    let shift = (size - 1).ilog2() - 2;
    (4 * shift as u64 + ((size - 1) >> shift) - 16) as usize
}

#[inline]
const fn size_of_class(class: usize) -> u64 {
    if class < 8 {
        16 * (class as u64 + 1)
    } else {
        (class as u64 % 4 + 5) << (class / 4 + 3)
    }
}

impl Queue {
    #[inline]
    unsafe fn push(&mut self, block: u64) {
        if self.count == 0 {
            self.first = block;
        } else {
            *shadow::identities(self.last) = block;
        }
        self.last = block;
        self.count += 1;
    }

    #[inline]
    unsafe fn pop(&mut self) -> u64 {
        let block = self.first;
        self.first = shadow::identities(block).replace(0);
        self.count -= 1;
        block
    }

    unsafe fn move_to(&mut self, other: &mut Queue, count: u64) {
        for _ in 0..count.min(self.count) {
            other.push(self.pop());
        }
    }
}

#[inline]
pub unsafe fn contains(address: u64) -> bool {
    address.wrapping_sub(control().heap_start) < control().heap_size
}

#[inline]
unsafe fn page(address: u64) -> Page {
    *state::get()
        .heap
        .pages
        .get_unchecked(((address - control().heap_start) >> PAGE_BITS) as usize)
}

/// The entry of the slot that holds an address in the heap.
#[inline]
pub unsafe fn index_at(address: u64) -> Option<u32> {
    let page = page(address);
    let offset = address - control().heap_start - (u64::from(page.first_page) << PAGE_BITS);
    let number = ((offset * u64::from(page.reciprocal)) >> 32) as u32;
    (number < page.blocks.into()).then(|| page.first_entry + number * ENTRY_STEP)
}

#[inline]
pub unsafe fn is_entry(index: u32) -> bool {
    (index - BLOCKS).is_multiple_of(ENTRY_STEP)
        && index - BLOCKS < state::get().heap.entries_used * ENTRY_STEP
}

unsafe fn entries() -> impl Iterator<Item = u32> {
    (0..state::get().heap.entries_used).map(|number| BLOCKS + number * ENTRY_STEP)
}

pub unsafe fn slot_size(block: u64) -> u64 {
    size_of_class(page(block).class.into())
}

/// The second word of a free block's shadow of identities holds its size, and the trail of the calls that freed it.
pub unsafe fn former_size(block: u64) -> u64 {
    *shadow::identities(block + 8) >> trails::BITS
}

pub unsafe fn freed_by(block: u64) -> u32 {
    *shadow::identities(block + 8) as u32 & trails::MASK
}

pub unsafe fn owner(address: u64) -> Owner {
    let Some(index) = index_at(address).filter(|&index| objects::entry(index).biased != 0) else {
        return Owner::Nothing;
    };
    let object = Object::at(index);
    if object.history & LIVE != 0 {
        Owner::Live(object)
    } else {
        Owner::Dead(Object {
            size: former_size(object.start),
            ..object
        })
    }
}

#[inline]
unsafe fn with_supply<T>(class: usize, work: impl FnOnce(&mut Supply) -> T) -> T {
    let threads = &state::get().threads;
    let thread = threads::current();
    let is_shared = ptr::eq(thread, &threads.shared);
    if is_shared {
        threads.lock.acquire();
    }
    let result = work(thread.cache.0.get_unchecked_mut(class));
    if is_shared {
        threads.lock.release();
    }
    result
}

/// A new block, whose memory holds anything, and whether it is known to hold zeros.
#[inline]
pub unsafe fn allocate(size: u64, align: u64, history: u32) -> Option<(Object, bool)> {
    if size > LARGEST_HEAP / 2 || align > 1 << 30 {
        return None;
    }
    let mut class = class_of(size);
    if align > 16 {
        class = class_of(size.max(align).next_power_of_two());
    }
    let slot_size = size_of_class(class);
    let (start, is_fresh) = with_supply(class, |supply| {
        if supply.freed.count.saturating_sub(1) * slot_size >= DELAYED {
            return Some((supply.freed.pop(), slot_size >= LARGE));
        }
        if supply.fresh == supply.fresh_end {
            return refill(supply, class);
        }
        supply.fresh += slot_size;
        Some((supply.fresh - slot_size, true))
    })?;
    let identity = objects::begin(index_at(start)?, start, size, history | LIVE);
    Some((
        Object {
            identity,
            start,
            size,
            history,
        },
        is_fresh,
    ))
}

#[cold]
unsafe fn refill(supply: &mut Supply, class: usize) -> Option<(u64, bool)> {
    let heap = &mut state::get().heap;
    let slot_size = size_of_class(class);
    heap.lock.acquire();
    let has_surplus = heap.surplus[class].count > 0;
    heap.surplus[class].move_to(&mut supply.freed, 2 * DELAYED / slot_size + 1);
    let span = if has_surplus { None } else { add_span(class) };
    heap.lock.release();
    match span {
        Some((start, blocks)) => {
            supply.fresh = start + slot_size;
            supply.fresh_end = start + blocks * slot_size;
            Some((start, true))
        }
        None if supply.freed.count > 0 => Some((supply.freed.pop(), slot_size >= LARGE)),
        None => None,
    }
}

/// Gives the address of a new span, and how many blocks it holds.
unsafe fn add_span(class: usize) -> Option<(u64, u64)> {
    const GROWTH: u64 = 4 << 20;
    let heap = &mut state::get().heap;
    let control = control();
    let slot_size = size_of_class(class);
    let span_size = match slot_size {
        ..=4096 => 1 << PAGE_BITS,
        4097..=65536 => 4 << PAGE_BITS,
        _ => slot_size.next_multiple_of(1 << PAGE_BITS),
    };
    let blocks = if slot_size > 65536 {
        1
    } else {
        span_size / slot_size
    };
    // A block whose size is a power of two is aligned to it.
    let align = if slot_size.is_power_of_two() {
        slot_size.min(1 << 30)
    } else {
        1
    };
    let offset = control.heap_size.next_multiple_of(align);
    let end = offset + span_size;
    let first_entry = BLOCKS + heap.entries_used * ENTRY_STEP;
    if end > LARGEST_HEAP.min(state::get().heap_room)
        || first_entry + blocks as u32 * ENTRY_STEP > LOCAL
    {
        return None;
    }
    if end > heap.mapped {
        let start = control.heap_start + heap.mapped;
        let growth = (end - heap.mapped).next_multiple_of(GROWTH);
        if !system::commit(start, growth) {
            return None;
        }
        // A program that has come this far is worth huge pages, unless it may use only a little of one huge block.
        if heap.mapped > 0 && span_size < 8 * LARGE {
            system::prefer_huge_pages(start, growth);
            system::prefer_huge_pages(shadow::definedness(start) as u64, growth);
            if slot_size <= 65536 {
                system::prefer_huge_pages(shadow::identities(start) as u64, growth);
            }
        }
        heap.mapped += growth;
    }
    let page = Page {
        first_page: (offset >> PAGE_BITS) as u32,
        first_entry,
        reciprocal: if blocks == 1 {
            0
        } else {
            ((1 << 32) / slot_size + 1) as u32
        },
        class: class as u16,
        blocks: blocks as u16,
    };
    heap.pages[(offset >> PAGE_BITS) as usize..(end >> PAGE_BITS) as usize].fill(page);
    heap.entries_used += blocks as u32;
    control.heap_size = end;
    Some((control.heap_start + offset, blocks))
}

#[inline]
pub unsafe fn free(block: Object, trail: u32) {
    let class = usize::from(page(block.start).class);
    let slot_size = size_of_class(class);
    objects::end(block.index());
    if slot_size >= LARGE {
        system::discard(block.start, slot_size);
        shadow::zero(shadow::definedness(block.start), slot_size);
        shadow::zero(shadow::identities(block.start).cast(), slot_size);
    }
    *shadow::identities(block.start + 8) = block.size << trails::BITS | u64::from(trail);
    with_supply(class, |supply| {
        supply.freed.push(block.start);
        if supply.freed.count.saturating_sub(4) * slot_size > 64 * DELAYED {
            share_surplus(supply, class);
        }
    });
}

#[cold]
unsafe fn share_surplus(supply: &mut Supply, class: usize) {
    let heap = &mut state::get().heap;
    heap.lock.acquire();
    supply
        .freed
        .move_to(&mut heap.surplus[class], supply.freed.count / 2);
    heap.lock.release();
}

/// For the runtime's own use.
pub unsafe fn allocate_plainly(size: u64) -> u64 {
    allocate(size, 16, 0).map_or(0, |(block, _)| block.start)
}

pub unsafe fn free_plainly(address: u64) {
    if let Owner::Live(block) = owner(address) {
        free(block, 0);
    }
}
