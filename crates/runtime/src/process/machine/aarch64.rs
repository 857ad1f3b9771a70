//! AArch64.

use core::arch::{asm, global_asm};

use crate::process::state;

/// Numbers of system calls.
pub mod call {
    pub const OPENAT: u64 = 56;
    pub const CLOSE: u64 = 57;
    pub const PIPE2: u64 = 59;
    pub const READ: u64 = 63;
    pub const WRITE: u64 = 64;
    pub const READLINKAT: u64 = 78;
    pub const FSTAT: u64 = 80;
    pub const EXIT_GROUP: u64 = 94;
    pub const SCHED_YIELD: u64 = 124;
    pub const SIGALTSTACK: u64 = 132;
    pub const GETPID: u64 = 172;
    pub const GETPPID: u64 = 173;
    pub const GETTID: u64 = 178;
    pub const MUNMAP: u64 = 215;
    pub const MMAP: u64 = 222;
    pub const MINCORE: u64 = 232;
    pub const MADVISE: u64 = 233;
    pub const PRLIMIT: u64 = 261;
    pub const PROCESS_VM_READV: u64 = 270;
}

/// `O_NOFOLLOW`
pub const NO_FOLLOW: u64 = 0x8000;

/// Addresses that a program can use are below this.
pub const ADDRESS_LIMIT: u64 = 1 << 48;

/// How many bits this process's addresses have. Kernels are built with 39 to 48, and put the stack near the top.
pub fn address_bits() -> u32 {
    let highest = stack_pointer().max(thread_pointer());
    (highest.ilog2() + 1).max(39)
}

/// Kernels are built with pages of 4, 16 or 64 KB.
pub fn page_size() -> u64 {
    unsafe extern "C" {
        safe fn __getpagesize() -> i32;
    }
    __getpagesize() as u64
}

/// Where the interrupted stack pointer and instruction are in a `ucontext_t`.
pub const CONTEXT_STACK_POINTER: u64 = 432;
pub const CONTEXT_INSTRUCTION: u64 = 440;

/// Whether a caller must take a `long double` result that it does not want.
pub const LONG_DOUBLE_IS_STACKED: bool = false;

pub(super) unsafe fn enter_kernel(number: u64, arguments: [u64; 6]) -> i64 {
    let result;
    asm!(
        "svc 0",
        in("x8") number,
        inlateout("x0") arguments[0] => result,
        in("x1") arguments[1],
        in("x2") arguments[2],
        in("x3") arguments[3],
        in("x4") arguments[4],
        in("x5") arguments[5],
        options(nostack),
    );
    result
}

pub fn stack_pointer() -> u64 {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe { asm!("mov {}, sp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}

/// These instructions change nothing on a processor, which leaves the answer zero.
pub fn ask_valgrind(request: &[u64; 6]) -> u64 {
    let answer;
    // SAFETY: the rotations add up to two whole turns.
    unsafe {
        asm!(
            "ror x12, x12, 3",
            "ror x12, x12, 13",
            "ror x12, x12, 51",
            "ror x12, x12, 61",
            "orr x10, x10, x10",
            in("x4") request.as_ptr(),
            inout("x3") 0_u64 => answer,
            options(nostack),
        )
    };
    answer
}

/// Stores the registers that calls preserve.
#[inline(always)]
pub(super) unsafe fn save_registers(saved: &mut [u64; 10]) {
    asm!(
        "stp x19, x20, [x0]",
        "stp x21, x22, [x0, 16]",
        "stp x23, x24, [x0, 32]",
        "stp x25, x26, [x0, 48]",
        "stp x27, x28, [x0, 64]",
        in("x0") saved.as_mut_ptr(),
    );
}

/// How far this copy's [`Local`](super::Local) is from the thread pointer.
pub fn own_local_offset() -> u64 {
    let offset;
    // SAFETY: it only reads the linker's table.
    unsafe {
        asm!(
            "adrp {0}, :gottprel:__quad_innermost",
            "ldr {0}, [{0}, :gottprel_lo12:__quad_innermost]",
            out(reg) offset,
            options(pure, nomem, nostack),
        )
    };
    offset
}

#[inline]
pub fn thread_pointer() -> u64 {
    let pointer;
    // SAFETY: the ABI keeps it there.
    unsafe { asm!("mrs {}, tpidr_el0", out(reg) pointer, options(pure, nomem, nostack)) };
    pointer
}

/// The `va_list` of AAPCS64.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VaList {
    stack: *const u64,
    tops: [u64; 2],
    offsets: [i32; 2],
}

impl VaList {
    /// A list of arguments that each take one word.
    pub fn of(words: &[u64]) -> VaList {
        VaList {
            stack: words.as_ptr(),
            tops: [0; 2],
            offsets: [0; 2],
        }
    }
}

global_asm!(
    include_str!("data.s"),
    include_str!("aarch64.s"),
    outermost = const state::OUTERMOST_FRAME,
);
