//! Tunes the C library's heap for compiling, which takes a few milliseconds.

const HUGE_PAGE: usize = 2 << 20;
const STEP: usize = 64 << 20;

/// Makes the heap grow in large steps and on huge pages, since faulting in small ones takes a sixth of a compilation.
///
/// # Safety
/// No other thread may exist, since the heap's settings are not guarded by its lock.
pub unsafe fn use_huge_pages() {
    // SAFETY: this is the only thread. The calls give advice, and allocate blocks that nothing reads or writes.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_TOP_PAD, STEP as i32);
        libc::mallopt(libc::M_MMAP_THRESHOLD, STEP as i32 / 2);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        // This block is just too large for the heap so far. It then stretches to where the first huge page can start.
        let filler = libc::malloc(160 << 10);
        let gap = filler.align_offset(HUGE_PAGE);
        let start = filler.wrapping_add(gap);
        libc::madvise(
            start,
            libc::sbrk(0).addr().saturating_sub(start.addr()).min(STEP),
            libc::MADV_HUGEPAGE,
        );
        std::hint::black_box(libc::realloc(filler, gap));
    }
}
