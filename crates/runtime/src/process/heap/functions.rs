//! `malloc` and its family. To a checked caller each acts as a checked function.
//!
//! The last argument of each is the address that the program knows it by.

use quad_fault::Check;
use quad_fault::words::Class::{self, Int, Long, Nothing, Pointer as Address};
use quad_fault::words::counted;

use super::{KEPT, trails};
use crate::interface::{self, Frame, Site, UNKNOWN};
use crate::process::machine::page_size;
use crate::process::objects::{self, Object, Owner, Pointer, Region};
use crate::process::report::{self, describe::Thing};
use crate::process::system::libc;
use crate::process::{definedness, heap, shadow, start, state, threads, units};

/// The rest of a larger block counts as defined, since the program may never touch it.
const MOST_UNSET: u64 = 32 << 20;
/// A smaller block always moves when it is resized, which shows up the pointers that the program forgot.
const LARGEST_MOVED: u64 = 4096;

/// The call that has come in, if it is from checked code.
#[derive(Clone, Copy)]
struct Caller(Option<*mut Frame>);

impl Caller {
    #[inline(always)]
    unsafe fn of(own: u64, classes: &[Class]) -> Caller {
        start::ensure();
        let frame = state::local().innermost;
        if (*frame).stamp != own + u64::from(interface::signature_hash(classes)) {
            return Caller(None);
        }
        (*frame).stamp = 0;
        Caller(Some(frame))
    }

    /// The call itself, or the one that led into the library that makes it.
    unsafe fn site(self) -> Option<&'static Site> {
        units::call_site((*state::local().innermost).site)
    }

    #[inline]
    unsafe fn tracks_definedness(self) -> bool {
        self.0.is_some_and(|frame| {
            (*(*frame).site)
                .context()
                .checks()
                .has(Check::Uninitialized)
        })
    }

    #[inline]
    unsafe fn companion(self, index: usize) -> Option<u64> {
        self.0.map(|frame| *(*frame).companions.as_ptr().add(index))
    }

    #[inline]
    unsafe fn require_defined(self, index: usize, name: &str) {
        if self.tracks_definedness()
            && self.companion(index) != Some(0)
            && let Some(site) = self.site()
        {
            definedness::complain(site, &format_args!("argument {} of '{name}'", index + 1));
        }
    }

    #[inline]
    unsafe fn give(self, block: Option<Object>) -> u64 {
        const NO_MEMORY: i32 = 12;
        if let Some(frame) = self.0 {
            (*frame).results[0] = block.map_or(0, |block| block.identity);
        }
        if block.is_none() {
            *libc::__errno_location() = NO_MEMORY;
        }
        block.map_or(0, |block| block.start)
    }

    /// Makes a block's contents undefined from `offset` on. Unchecked code gets them defined, as it will not say what it writes.
    #[inline]
    unsafe fn leave_unset(self, block: Object, offset: u64) {
        let mut start = offset;
        if self.tracks_definedness() && offset < MOST_UNSET {
            let aligned = offset.next_multiple_of(16);
            let end = block.size.min(MOST_UNSET).max(aligned);
            shadow::unset_in_place(block.start + offset, aligned - offset);
            shadow::unset(
                block.start + aligned,
                end - aligned,
                block.history & trails::MASK,
            );
            start = end;
        }
        if start < block.size {
            shadow::define(block.start + start, block.size.next_multiple_of(16) - start);
        }
    }

    #[inline]
    unsafe fn allocate(self, size: u64, align: u64) -> Option<Object> {
        let (block, _) = heap::allocate(size, align, history())?;
        self.leave_unset(block, 0);
        Some(block)
    }

    /// The block that the first argument points to, if it may be freed. Otherwise that is reported.
    #[inline]
    unsafe fn block(self, address: u64, name: &str) -> Option<Object> {
        let pointer = Pointer::new(address, self.companion(0).unwrap_or(UNKNOWN));
        if let Some(block) = objects::live(pointer.identity)
            && block.start == address
            && block.region() == Region::Heap
        {
            return Some(block);
        }
        self.block_in_doubt(pointer, name)
    }

    #[inline(never)]
    unsafe fn block_in_doubt(self, pointer: Pointer, name: &str) -> Option<Object> {
        let address = pointer.address;
        let mut owner = objects::owner(pointer);
        // A live object's identity may have come here by arithmetic. The address says what is meant.
        if matches!(owner, Owner::Live(_))
            && let Owner::Live(block) = objects::at_address(address)
            && block.start == address
            && block.region() == Region::Heap
        {
            return Some(block);
        }
        let site = self.site();
        if site.is_some_and(|site| {
            definedness::complain_of_pointer(site, address, &format_args!("argument 1 of '{name}'"))
        }) {
            return None;
        }
        if matches!(owner, Owner::Unknown) {
            owner = objects::search(address).map_or(owner, Owner::Live);
        }
        let thing = Thing::of_owner(owner);
        let (check, problem) = match owner {
            Owner::Dead(block) if block.region() == Region::Heap && block.start == address => {
                (Check::DoubleFree, Problem::Freed)
            }
            Owner::Forgotten(Region::Heap) => (Check::DoubleFree, Problem::Freed),
            Owner::Live(object) | Owner::Dead(object)
                if object.whole().region() == Region::Heap =>
            {
                (
                    Check::InvalidFree,
                    Problem::Inside(address.wrapping_sub(object.whole().start) as i64),
                )
            }
            _ => (Check::InvalidFree, Problem::Foreign),
        };
        let given = core::fmt::from_fn(|out| match (problem, thing) {
            (Problem::Freed, Some(thing)) => write!(out, "{thing} that is already freed"),
            (Problem::Inside(offset), Some(thing)) => {
                let side = if offset < 0 { "before" } else { "past" };
                write!(
                    out,
                    "a pointer {} {side} the start of {}",
                    counted(offset.unsigned_abs(), "byte"),
                    thing.whole()
                )
            }
            (_, Some(thing)) => write!(
                out,
                "a pointer to {thing}, which did not come from 'malloc'"
            ),
            (_, None) => write!(
                out,
                "the address {address:#x}, which did not come from 'malloc'"
            ),
        });
        report::fault(
            check,
            site,
            format_args!("'{name}' is given {given}"),
            |notes| {
                if let Some(thing) = thing {
                    thing.add_history(notes, "it");
                }
            },
        );
        None
    }

    unsafe fn resize(self, address: u64, size: u64, name: &str) -> u64 {
        if address == 0 {
            return self.give(self.allocate(size, 16));
        }
        let Some(old) = self.block(address, name) else {
            return self.give(None);
        };
        if size == 0 {
            heap::free(old, trails::current());
            self.0.inspect(|&frame| (*frame).results[0] = 0);
            return 0;
        }
        let slot_size = heap::slot_size(address);
        if size > LARGEST_MOVED
            && (slot_size / 2..=slot_size).contains(&size)
            && old.history & objects::POISONED == 0
        {
            objects::entry(old.index()).limit = size;
            let block = Object { size, ..old };
            if size > old.size {
                self.leave_unset(block, old.size);
            }
            return self.give(Some(block));
        }
        let history = history();
        let Some((block, _)) = heap::allocate(size, 16, history | old.history & KEPT) else {
            return self.give(None);
        };
        let kept = size.min(old.size);
        (block.start as *mut u8).copy_from_nonoverlapping(address as *const u8, kept as usize);
        shadow::copy(block.start, address, kept);
        self.leave_unset(block, kept);
        heap::free(old, history & trails::MASK);
        self.give(Some(block))
    }
}

#[derive(Clone, Copy)]
enum Problem {
    Freed,
    Inside(i64),
    Foreign,
}

#[inline]
unsafe fn history() -> u32 {
    let flag = if threads::current().ignores_leaks > 0 {
        KEPT
    } else {
        0
    };
    trails::current() | flag
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_malloc(size: u64, _: u64, _: u64, _: u64, own: u64) -> u64 {
    let caller = Caller::of(own, &[Address, Long]);
    caller.require_defined(0, "malloc");
    caller.give(caller.allocate(size, 16))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_calloc(count: u64, size: u64, _: u64, _: u64, own: u64) -> u64 {
    let caller = Caller::of(own, &[Address, Long, Long]);
    caller.require_defined(0, "calloc");
    caller.require_defined(1, "calloc");
    let allocated = heap::allocate(count.saturating_mul(size), 16, history());
    if let Some((block, false)) = allocated {
        (block.start as *mut u8).write_bytes(0, block.size as usize);
        shadow::define(block.start, block.size.next_multiple_of(16));
    }
    caller.give(allocated.map(|(block, _)| block))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_realloc(address: u64, size: u64, _: u64, _: u64, own: u64) -> u64 {
    let caller = Caller::of(own, &[Address, Address, Long]);
    caller.require_defined(1, "realloc");
    caller.resize(address, size, "realloc")
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_reallocarray(
    address: u64,
    count: u64,
    size: u64,
    _: u64,
    own: u64,
) -> u64 {
    let caller = Caller::of(own, &[Address, Address, Long, Long]);
    // The C library's calls `realloc`, which may be the program's own.
    unsafe extern "C" {
        fn realloc(address: u64, size: u64) -> u64;
    }
    if (realloc as *const () as u64).abs_diff(own) > 256 {
        let result = realloc(address, count.saturating_mul(size));
        caller
            .0
            .inspect(|&frame| (*frame).results[0] = objects::guess(result));
        return result;
    }
    caller.resize(address, count.saturating_mul(size), "reallocarray")
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_free(address: u64, _: u64, _: u64, _: u64, own: u64) {
    let caller = Caller::of(own, &[Nothing, Address]);
    if address != 0
        && let Some(block) = caller.block(address, "free")
    {
        heap::free(block, trails::current());
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_memalign(align: u64, size: u64, _: u64, _: u64, own: u64) -> u64 {
    let caller = Caller::of(own, &[Address, Long, Long]);
    caller.give(caller.allocate(size, align))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_valloc(size: u64, _: u64, _: u64, _: u64, own: u64) -> u64 {
    let caller = Caller::of(own, &[Address, Long]);
    caller.give(caller.allocate(size, page_size()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_pvalloc(size: u64, _: u64, _: u64, _: u64, own: u64) -> u64 {
    __quad_valloc(
        size.checked_next_multiple_of(page_size())
            .unwrap_or(u64::MAX),
        0,
        0,
        0,
        own,
    )
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_posix_memalign(
    home: u64,
    align: u64,
    size: u64,
    _: u64,
    own: u64,
) -> i32 {
    const NO_MEMORY: i32 = 12;
    const INVALID: i32 = 22;
    let caller = Caller::of(own, &[Int, Address, Long, Long]);
    caller.0.inspect(|&frame| (*frame).results[0] = 0);
    if !align.is_power_of_two() || align < 8 {
        return INVALID;
    }
    let Some(block) = caller.allocate(size, align) else {
        return NO_MEMORY;
    };
    *(home as *mut u64) = block.start;
    shadow::define(home, 8);
    shadow::store_identity(home, block.start, block.identity);
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __quad_malloc_usable_size(
    address: u64,
    _: u64,
    _: u64,
    _: u64,
    own: u64,
) -> u64 {
    let caller = Caller::of(own, &[Long, Address]);
    caller.0.inspect(|&frame| (*frame).results[0] = 0);
    match objects::at_address(address) {
        Owner::Live(block) => block.size,
        _ => 0,
    }
}
