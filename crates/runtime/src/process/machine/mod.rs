//! All that the runtime knows of the processor. Each has a file here, and one of assembly.

#[cfg(target_arch = "aarch64")]
mod aarch64;
#[cfg(target_arch = "x86_64")]
mod x86_64;

#[cfg(target_arch = "aarch64")]
pub use self::aarch64::*;
#[cfg(target_arch = "x86_64")]
pub use self::x86_64::*;
use crate::interface::Frame;

/// Gives the result, or the negated `errno`. It goes past the C library, whose functions a program may replace.
pub unsafe fn system_call<const COUNT: usize>(number: u64, given: [u64; COUNT]) -> i64 {
    let mut arguments = [0; 6];
    arguments[..COUNT].copy_from_slice(&given);
    enter_kernel(number, arguments)
}

/// Runs `work` with the registers that calls preserve saved on the stack, where a search for pointers finds them.
#[inline(never)]
pub unsafe fn with_registers_saved<T>(work: unsafe fn() -> T) -> T {
    let mut saved = [0; 10];
    save_registers(&mut saved);
    let result = work();
    core::hint::black_box(&saved);
    result
}

/// What each thread has to itself.
#[repr(C)]
pub struct Local {
    pub innermost: *mut Frame,
    pub thread: *mut super::threads::Thread,
}

unsafe extern "C" {
    pub static mut __quad_innermost_distance: u64;
    /// Where the runtime's own calls of `memmove`, `memset`, `memcmp` and `strlen` go. A program may define those names, with
    /// checks that would call back. So each starts as a plain loop, and then becomes the C library's.
    pub static mut __quad_routines: [u64; 4];
    /// What the program's `__asan_default_options` and its like are, or null.
    pub static __quad_option_hooks: [Option<unsafe extern "C" fn() -> *const u8>; 3];
}
