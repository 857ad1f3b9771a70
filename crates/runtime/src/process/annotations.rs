//! What a program says about its own memory: the calls of `<sanitizer/*.h>`, and valgrind's client requests.

use super::heap::{self, KEPT};
use super::objects::{self, Object, Owner, POISONED, Region};
use super::{definedness, shadow, start, threads};

unsafe fn object_at(address: u64) -> Option<Object> {
    // A pool in a global is marked again and again, and searching for it is slow.
    static mut LATEST: u64 = 0;
    if let Owner::Live(object) = objects::at_address(address) {
        return Some(object);
    }
    if let Some(object) = objects::live(LATEST).filter(|object| object.holds(address, 1)) {
        return Some(object);
    }
    let object = objects::search(address)?;
    LATEST = object.identity;
    Some(object)
}

/// Marks bytes as off limits, or undoes that. From then on, every access to their object takes the slow path.
unsafe fn set_poison(address: u64, size: u64, is_poisoned: bool) {
    if size == 0 {
        return;
    }
    let Some(object) = object_at(address).filter(|object| object.size <= u32::MAX.into()) else {
        return;
    };
    if object.history & POISONED == 0 {
        if !is_poisoned || object.region() == Region::Local {
            return;
        }
        shadow::zero(shadow::poison(object.start), object.size);
        let entry = objects::entry(object.index());
        objects::extra(object.index()).size = object.size as u32;
        entry.history |= POISONED;
        entry.limit = 0;
    }
    let size = size.min(object.end().saturating_sub(address));
    shadow::poison(address).write_bytes(is_poisoned.into(), size as usize);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __asan_poison_memory_region(address: u64, size: u64) {
    start::ensure();
    set_poison(address, size, true);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __asan_unpoison_memory_region(address: u64, size: u64) {
    start::ensure();
    set_poison(address, size, false);
}

/// The first byte in the range that cannot be accessed, or null.
#[unsafe(no_mangle)]
unsafe extern "C" fn __asan_region_is_poisoned(address: u64, size: u64) -> u64 {
    start::ensure();
    if size == 0 {
        return 0;
    }
    let Some(object) = object_at(address) else {
        return if heap::contains(address) { address } else { 0 };
    };
    let inside = size.min(object.end().saturating_sub(address));
    if object.history & POISONED != 0
        && let Some(offset) = shadow::first_nonzero(shadow::poison(address), inside)
    {
        return address + offset;
    }
    if inside < size { address + inside } else { 0 }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __asan_address_is_poisoned(address: u64) -> i32 {
    (__asan_region_is_poisoned(address, 1) != 0).into()
}

/// A vector's room runs from `start` to `end`, and its items now end at `new`.
#[unsafe(no_mangle)]
unsafe extern "C" fn __sanitizer_annotate_contiguous_container(
    start: u64,
    end: u64,
    _old: u64,
    new: u64,
) {
    __asan_unpoison_memory_region(start, new - start);
    __asan_poison_memory_region(new, end - new);
}

/// Identities do not depend on which stack is running.
#[unsafe(no_mangle)]
unsafe extern "C" fn __sanitizer_start_switch_fiber(saved: *mut u64, _bottom: u64, _size: u64) {
    if let Some(saved) = saved.as_mut() {
        *saved = 0;
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __sanitizer_finish_switch_fiber(_saved: u64, _bottom: u64, _size: u64) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn __asan_handle_no_return() {}

#[unsafe(no_mangle)]
unsafe extern "C" fn __msan_unpoison(address: u64, size: u64) {
    start::ensure();
    shadow::define(address, size);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __msan_poison(address: u64, size: u64) {
    start::ensure();
    shadow::unset_in_place(address, size);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __msan_allocated_memory(address: u64, size: u64) {
    __msan_poison(address, size);
}

/// The offset of the first undefined byte, or -1.
#[unsafe(no_mangle)]
unsafe extern "C" fn __msan_test_shadow(address: u64, size: u64) -> i64 {
    start::ensure();
    definedness::first_undefined(address, size).map_or(-1, |first| (first - address) as i64)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn __lsan_ignore_object(address: u64) {
    start::ensure();
    if heap::contains(address)
        && let Owner::Live(block) = heap::owner(address)
    {
        objects::entry(block.index()).history |= KEPT;
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __lsan_disable() {
    start::ensure();
    threads::current().ignores_leaks += 1;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __lsan_enable() {
    let thread = threads::current();
    thread.ignores_leaks = thread.ignores_leaks.saturating_sub(1);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __lsan_do_leak_check() {
    start::ensure();
    super::machine::with_registers_saved(heap::leaks::check_at_exit);
    super::state::get().options.ignores_leaks = true;
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __lsan_do_recoverable_leak_check() -> i32 {
    start::ensure();
    super::machine::with_registers_saved(heap::leaks::check).into()
}

/// Answers the request whose number and arguments are at `arguments`.
pub unsafe fn client_request(arguments: u64, default: u64) -> u64 {
    const RUNNING_ON_VALGRIND: u64 = 0x1001;
    const MALLOCLIKE_BLOCK: u64 = 0x1301;
    const FREELIKE_BLOCK: u64 = 0x1302;
    const MEMPOOL_ALLOC: u64 = 0x1305;
    const MEMPOOL_FREE: u64 = 0x1306;
    const MEMPOOL_CHANGE: u64 = 0x1309;
    const RESIZEINPLACE_BLOCK: u64 = 0x130b;
    const MAKE_MEM_NOACCESS: u64 = 0x4d43_0000;
    const MAKE_MEM_UNDEFINED: u64 = 0x4d43_0001;
    const MAKE_MEM_DEFINED: u64 = 0x4d43_0002;
    const MAKE_MEM_DEFINED_IF_ADDRESSABLE: u64 = 0x4d43_000b;

    let [request, first, second, third, fourth, _] = *(arguments as *const [u64; 6]);
    match request {
        RUNNING_ON_VALGRIND => return 1,
        MAKE_MEM_NOACCESS => set_poison(first, second, true),
        MAKE_MEM_UNDEFINED => open(first, second, false),
        MAKE_MEM_DEFINED => open(first, second, true),
        MAKE_MEM_DEFINED_IF_ADDRESSABLE => shadow::define(first, second),
        MALLOCLIKE_BLOCK => carve(first, second, fourth != 0),
        // Whether the pool zeroes its pieces is said only when it is made.
        MEMPOOL_ALLOC => carve(second, third, true),
        FREELIKE_BLOCK => set_poison(first, carved_size(first).replace(0), true),
        MEMPOOL_FREE => set_poison(second, carved_size(second).replace(0), true),
        MEMPOOL_CHANGE => {
            carved_size(second).write_unaligned(0);
            carved_size(third).write_unaligned(fourth);
        }
        RESIZEINPLACE_BLOCK => {
            set_poison(first, second, true);
            set_poison(first, third, false);
            carved_size(first).write_unaligned(third);
        }
        _ => {}
    }
    default
}

unsafe fn open(address: u64, size: u64, is_defined: bool) {
    set_poison(address, size, false);
    if is_defined {
        shadow::define(address, size);
    } else {
        shadow::unset_in_place(address, size);
    }
}

unsafe fn carve(address: u64, size: u64, is_defined: bool) {
    if address != 0 {
        open(address, size, is_defined);
        *carved_size(address) = size;
    }
}

/// Where the size of the piece of a pool at `address` is kept until it is freed.
unsafe fn carved_size(address: u64) -> *mut u64 {
    const PLACES: usize = 1 << 14;
    static mut PIECES: [(u64, u64); PLACES] = [(0, 0); PLACES];
    let piece = &raw mut PIECES[(address >> 3) as usize % PLACES];
    // A piece that has lost its place is not poisoned when it is freed. Its address is hidden from the search for leaks.
    if (*piece).0 != !address {
        *piece = (!address, 0);
    }
    &raw mut (*piece).1
}
