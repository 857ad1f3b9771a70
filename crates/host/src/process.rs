//! Small facts about the process, and the C library's state.

use std::ffi::c_int;

/// Functions of the C library that the `libc` crate lacks. Most are here only for their addresses.
pub mod functions {
    unsafe extern "C" {
        pub fn asprintf();
        pub fn fcloseall();
        pub fn getdelim();
        pub fn on_exit();
        pub fn vasprintf();
    }
}

pub fn set_errno(value: c_int) {
    // SAFETY: the C library gives the address of this thread's `errno`.
    unsafe { *libc::__errno_location() = value }
}

/// Runs `work` without letting a guest see what it did to `errno`.
#[inline]
pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    let saved = std::io::Error::last_os_error().raw_os_error().unwrap_or(0);
    let result = work();
    set_errno(saved);
    result
}

/// Writes out what the C library's streams hold. It waits for no lock, which a stopped thread may have.
///
/// # Safety
/// No other thread may be running in one of the C library's functions on streams.
pub unsafe fn flush_streams() {
    // SAFETY: in glibc this is what `exit` does: it flushes every stream and leaves it open, without a buffer.
    unsafe { functions::fcloseall() };
}

/// How far the main thread's stack may grow, if there is a limit.
pub fn stack_limit() -> Option<u64> {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: the call writes the record.
    let is_known = unsafe { libc::getrlimit(libc::RLIMIT_STACK, &mut limit) } == 0;
    (is_known && limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur)
}

/// The bytes of memory and swap space that the machine has.
pub fn memory_size() -> u64 {
    // SAFETY: zeroes are a valid record, which the call writes.
    let facts = unsafe {
        let mut facts: libc::sysinfo = std::mem::zeroed();
        libc::sysinfo(&mut facts);
        facts
    };
    (facts.totalram + facts.totalswap) * u64::from(facts.mem_unit)
}

/// The address of the array of environment variables.
pub fn environment() -> u64 {
    unsafe extern "C" {
        static environ: u64;
    }
    // SAFETY: only the C library changes it, on the guest's behalf.
    unsafe { environ }
}

/// The value of `stdin`.
pub fn standard_input() -> u64 {
    unsafe extern "C" {
        static stdin: u64;
    }
    // SAFETY: as for the environment.
    unsafe { stdin }
}

/// Ends the process without running the exit handlers of whoever it was copied from.
pub fn exit_at_once(status: c_int) -> ! {
    // SAFETY: it only ends the process.
    unsafe { libc::_exit(status) }
}
