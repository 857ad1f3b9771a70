//! Makes the C library's heap grow in large steps and on huge pages.
//!
//! Faulting in small pages takes a sixth of a compilation, and a large function misses their translations all the time.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

/// Where the part of the heap ends that the kernel has been told of. Null if huge pages are not wanted.
static ADVISED: AtomicPtr<libc::c_void> = AtomicPtr::new(null_mut());

/// # Safety
/// No other thread may exist, since the heap's settings are not guarded by its lock.
#[cfg(target_env = "gnu")]
pub unsafe fn start() {
    const HUGE_PAGE: usize = 2 << 20;
    const STEP: usize = 64 << 20;
    /// Just too large for the heap so far.
    const FILLER: usize = 160 << 10;
    // SAFETY: this is the only thread. The calls give advice, and allocate a block that nothing reads or writes.
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, STEP as i32);
        libc::mallopt(libc::M_MMAP_THRESHOLD, STEP as i32 / 2);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        // Otherwise each thread would get a heap of its own, on small pages.
        libc::mallopt(libc::M_ARENA_MAX, 1);
        // A huge page must start untouched, and the C library writes just past each block. So this one is stretched to
        // the first boundary beyond that.
        let filler = libc::malloc(FILLER);
        let touched = FILLER + 4096;
        let gap = touched + filler.wrapping_add(touched).align_offset(HUGE_PAGE);
        ADVISED.store(filler.wrapping_add(gap), Relaxed);
        follow_growth();
        std::hint::black_box(libc::realloc(filler, gap));
    }
}

/// # Safety
/// It does nothing: other C libraries have no such settings.
#[cfg(not(target_env = "gnu"))]
pub unsafe fn start() {}

/// Tells the kernel of what the heap has gained since the last call.
pub fn follow_growth() {
    let advised = ADVISED.load(Relaxed);
    if advised.is_null() {
        return;
    }
    // SAFETY: asking for no more room only reads where the heap ends.
    let end = unsafe { libc::sbrk(0) };
    if end > advised {
        ADVISED.store(end, Relaxed);
        // SAFETY: advice changes no contents, and two threads may give the same.
        unsafe { libc::madvise(advised, end.addr() - advised.addr(), libc::MADV_HUGEPAGE) };
    }
}
