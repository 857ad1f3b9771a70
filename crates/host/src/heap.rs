//! The heap of the two programs, tuned for compiling, which takes a few milliseconds and makes very many small blocks.
//!
//! Rust says how large a block is when it frees it. So a block needs no header, and each thread can keep a list of free
//! blocks for each class of sizes, linked through the blocks themselves. Allocating pops one, or else cuts a new one from
//! the thread's chunk; freeing pushes one. Neither takes a lock.
//!
//! ```text
//! 16 bytes: ─▶ □ ─▶ □ ─▶ □
//! 32 bytes: ─▶ □□                  chunk: ■■■■■■■■■■□□□□□□□□□□□□□□□
//! 48 bytes: (empty)                                 ▲ next
//! ```
//!
//! The back end's threads free what the front end's made. So a list that grows long is handed, whole, to a depot that all
//! threads share, and a thread whose list is empty looks there first. A thread that ends leaves all that it has there.
//! This is the design of TCMalloc. Chunks and large blocks come from the C library, and chunks are never given back.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use crate::huge_pages;

/// The size of the smallest block, and the alignment of all.
const GRAIN: usize = 16;
const LARGEST_SMALL: usize = 16 << 10;
const CLASSES: usize = class_of(LARGEST_SMALL) + 1;
const CHUNK: usize = 128 << 10;
/// The bytes on a list that goes to the depot.
const LONGEST_LIST: usize = 64 << 10;

/// Up to 128 bytes the classes are a grain apart. Above that there are four for each doubling.
const fn class_of(size: usize) -> usize {
    let last = size - 1;
    if last < 128 {
        return last / GRAIN;
    }
    let shift = last.ilog2() as usize - 2;
    (shift - 4) * 4 + (last >> shift)
}

const fn size_of_class(class: usize) -> usize {
    if class < 8 {
        return (class + 1) * GRAIN;
    }
    (class % 4 + 5) << (class / 4 + 3)
}

/// The class that serves `layout`, unless the C library does.
#[inline(always)]
fn small_class(layout: Layout) -> Option<usize> {
    if layout.size() > LARGEST_SMALL || layout.align() > GRAIN {
        return None;
    }
    Some(class_of(layout.size()))
}

/// The start of a free block.
struct Free {
    next: *mut Free,
    /// In the first block of a list in the depot, the next list.
    next_list: *mut Free,
}

/// What one thread has in hand.
struct Cache {
    lists: [Cell<*mut Free>; CLASSES],
    /// The bytes on each list, or a little more.
    lengths: [Cell<usize>; CLASSES],
    next: Cell<*mut u8>,
    room: Cell<usize>,
}

thread_local! {
    static CACHE: Cache = const {
        Cache {
            lists: [const { Cell::new(null_mut()) }; CLASSES],
            lengths: [const { Cell::new(0) }; CLASSES],
            next: Cell::new(null_mut()),
            room: Cell::new(0),
        }
    };
    /// Apart from the cache, which must cost no test to reach, and must outlive every destructor.
    static LEAVING: Leaving = const { Leaving };
}

struct Leaving;

impl Drop for Leaving {
    fn drop(&mut self) {
        CACHE.with(Cache::empty);
    }
}

/// The start of what an ended thread has left of its chunk.
struct Remnant {
    next: *mut Remnant,
    room: usize,
}

/// A stack of them, under the depot's lock.
static REMNANTS: AtomicPtr<Remnant> = AtomicPtr::new(null_mut());

/// A stack of long lists for each class. It changes only under the lock, but anyone may look whether it is empty.
static DEPOT: [AtomicPtr<Free>; CLASSES] = [const { AtomicPtr::new(null_mut()) }; CLASSES];
static DEPOT_LOCK: Mutex<()> = Mutex::new(());

impl Cache {
    #[inline(always)]
    fn take(&self, class: usize) -> *mut u8 {
        let block = self.lists[class].get();
        if block.is_null() {
            return self.take_fresh(class);
        }
        // SAFETY: a block on a list is free, and starts with a `Free`.
        self.lists[class].set(unsafe { (*block).next });
        let length = &self.lengths[class];
        length.set(length.get().saturating_sub(size_of_class(class)));
        block.cast()
    }

    #[inline(never)]
    fn take_fresh(&self, class: usize) -> *mut u8 {
        let _ = LEAVING.try_with(|_| ());
        if !DEPOT[class].load(Relaxed).is_null() && self.withdraw(class) {
            return self.take(class);
        }
        let size = size_of_class(class);
        if self.room.get() < size && !self.take_remnant() {
            // SAFETY: the size is not zero, and the alignment is a power of two.
            let chunk =
                large(unsafe { System.alloc(Layout::from_size_align_unchecked(CHUNK, GRAIN)) });
            if chunk.is_null() {
                return chunk;
            }
            self.next.set(chunk);
            self.room.set(CHUNK);
        }
        let block = self.next.get();
        self.next.set(block.wrapping_add(size));
        self.room.set(self.room.get() - size);
        block
    }

    /// # Safety
    /// `block` is of this class, and nothing else uses it.
    #[inline(always)]
    unsafe fn give(&self, block: *mut u8, class: usize) {
        if self.lengths[class].get() >= LONGEST_LIST {
            self.deposit(class);
        }
        let block = block.cast::<Free>();
        // SAFETY: every block has the room and the alignment for a `Free`.
        unsafe { (*block).next = self.lists[class].replace(block) };
        self.lengths[class].set(self.lengths[class].get() + size_of_class(class));
    }

    #[cold]
    fn deposit(&self, class: usize) {
        let list = self.lists[class].replace(null_mut());
        self.lengths[class].set(0);
        if !list.is_null() {
            let _guard = DEPOT_LOCK.lock();
            // SAFETY: the block is free, and this thread's until the lock is let go.
            unsafe { (*list).next_list = DEPOT[class].swap(list, Relaxed) };
        }
    }

    /// Replaces the empty list of `class` with one from the depot, if another thread was not quicker.
    #[cold]
    fn withdraw(&self, class: usize) -> bool {
        let _guard = DEPOT_LOCK.lock();
        let list = DEPOT[class].load(Relaxed);
        if list.is_null() {
            return false;
        }
        // SAFETY: `deposit` wrote this field, under the same lock.
        DEPOT[class].store(unsafe { (*list).next_list }, Relaxed);
        self.lists[class].set(list);
        self.lengths[class].set(LONGEST_LIST);
        true
    }

    #[cold]
    fn take_remnant(&self) -> bool {
        let _guard = DEPOT_LOCK.lock();
        let remnant = REMNANTS.load(Relaxed);
        if remnant.is_null() {
            return false;
        }
        // SAFETY: `empty` wrote it, under the same lock.
        let Remnant { next, room } = unsafe { remnant.read() };
        REMNANTS.store(next, Relaxed);
        self.next.set(remnant.cast());
        self.room.set(room);
        true
    }

    fn empty(&self) {
        for class in 0..CLASSES {
            self.deposit(class);
        }
        // A remnant can serve any class.
        if self.room.get() >= LARGEST_SMALL {
            let _guard = DEPOT_LOCK.lock();
            let remnant = self.next.get().cast::<Remnant>();
            let next = REMNANTS.swap(remnant, Relaxed);
            let room = self.room.replace(0);
            // SAFETY: the rest of the chunk is unused, and aligned to a grain.
            unsafe { remnant.write(Remnant { next, room }) };
        }
    }
}

/// Passes on a block that the C library has just made.
#[inline]
fn large(block: *mut u8) -> *mut u8 {
    huge_pages::follow_growth();
    block
}

/// For `#[global_allocator]`.
pub struct Heap;

// SAFETY: a small block is as large as its class, is aligned to a grain, and is on one list or with one owner.
// All others are the system's.
unsafe impl GlobalAlloc for Heap {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match small_class(layout) {
            Some(class) => CACHE.with(|cache| cache.take(class)),
            // SAFETY: as for this call.
            None => large(unsafe { System.alloc(layout) }),
        }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the layout is the one that the block was made with, so it says where the block came from.
        unsafe {
            match small_class(layout) {
                Some(class) => CACHE.with(|cache| cache.give(block, class)),
                None => System.dealloc(block, layout),
            }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as for this call, and a new block has `layout.size()` bytes.
        unsafe {
            if small_class(layout).is_none() {
                return large(System.alloc_zeroed(layout));
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller promises that the new layout is valid. Both blocks hold the bytes that are copied.
        unsafe {
            let new_layout = Layout::from_size_align_unchecked(size, layout.align());
            match (small_class(layout), small_class(new_layout)) {
                (None, None) => return large(System.realloc(block, layout, size)),
                (old, new) if old == new => return block,
                _ => {}
            }
            let moved = self.alloc(new_layout);
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}

/// Puts all that is allocated from now on in huge pages.
///
/// # Safety
/// No other thread may exist, since the heap's settings are not guarded by its lock.
pub unsafe fn use_huge_pages() {
    // SAFETY: as for this call.
    unsafe { huge_pages::start() };
    // What is left of this thread's chunk is on small pages.
    CACHE.with(|cache| cache.room.set(0));
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_size_has_the_smallest_class_that_holds_it() {
        for size in 1..=LARGEST_SMALL {
            let class = class_of(size);
            assert!(size <= size_of_class(class) && size_of_class(class).is_multiple_of(GRAIN));
            assert!(class == 0 || size > size_of_class(class - 1), "{size}");
        }
    }

    #[test]
    fn a_block_keeps_its_bytes_as_it_grows_and_shrinks() {
        let layout = |size| Layout::from_size_align(size, 8).unwrap();
        let sizes = [1, 16, 17, 200, 5000, 16384, 16385, 1 << 20, 300, 2];
        // SAFETY: the block is used within the size that it was last given.
        unsafe {
            let mut block = Heap.alloc_zeroed(layout(1));
            for (round, pair) in sizes.windows(2).enumerate() {
                block = Heap.realloc(block, layout(pair[0]), pair[1]);
                let kept = std::slice::from_raw_parts(block, pair[0].min(pair[1]));
                assert!(kept.iter().all(|&byte| byte == round as u8));
                block.write_bytes(round as u8 + 1, pair[1]);
            }
            Heap.dealloc(block, layout(2));
        }
    }

    #[test]
    fn an_ended_thread_leaves_its_chunk_to_the_next() {
        let layout = Layout::from_size_align(48, 8).unwrap();
        // SAFETY: the size is not zero.
        let allocate = move || unsafe { Heap.alloc(layout) }.addr();
        let blocks = (0..200).map(|_| std::thread::spawn(allocate).join().unwrap());
        let chunks: HashSet<usize> = blocks.map(|block| block / CHUNK).collect();
        assert!(chunks.len() < 50, "{}", chunks.len());
    }

    #[test]
    fn blocks_that_another_thread_frees_are_used_again() {
        let layout = Layout::from_size_align(1000, 8).unwrap();
        let mut all = HashSet::new();
        for _ in 0..20 {
            // SAFETY: the size is not zero.
            let allocate = |_| unsafe { Heap.alloc(layout) }.expose_provenance();
            let blocks: HashSet<usize> = (0..1000).map(allocate).collect();
            assert_eq!(blocks.len(), 1000);
            all.extend(blocks.clone());
            let free = move || {
                for block in blocks {
                    // SAFETY: each block is freed once, with its layout.
                    unsafe { Heap.dealloc(std::ptr::with_exposed_provenance_mut(block), layout) };
                }
            };
            std::thread::spawn(free).join().unwrap();
        }
        assert!(all.len() < 3000, "{}", all.len());
    }
}
