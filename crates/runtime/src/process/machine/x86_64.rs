//! x86-64.

use core::arch::{asm, global_asm};
use core::mem::offset_of;

use crate::interface::{ENTRIES, Entry, READ_ONLY, Site, Task};
use crate::process::{objects, shadow, state};

/// Numbers of system calls.
pub mod call {
    pub const READ: u64 = 0;
    pub const WRITE: u64 = 1;
    pub const CLOSE: u64 = 3;
    pub const FSTAT: u64 = 5;
    pub const MMAP: u64 = 9;
    pub const MUNMAP: u64 = 11;
    pub const SCHED_YIELD: u64 = 24;
    pub const MINCORE: u64 = 27;
    pub const MADVISE: u64 = 28;
    pub const GETPID: u64 = 39;
    pub const GETPPID: u64 = 110;
    pub const SIGALTSTACK: u64 = 131;
    pub const GETTID: u64 = 186;
    pub const EXIT_GROUP: u64 = 231;
    pub const OPENAT: u64 = 257;
    pub const READLINKAT: u64 = 267;
    pub const PIPE2: u64 = 293;
    pub const PRLIMIT: u64 = 302;
    pub const PROCESS_VM_READV: u64 = 310;
}

/// `O_NOFOLLOW`
pub const NO_FOLLOW: u64 = 0x2_0000;

/// Addresses that a program can use are below this.
pub const ADDRESS_LIMIT: u64 = 1 << 47;

pub fn address_bits() -> u32 {
    ADDRESS_LIMIT.ilog2()
}

pub fn page_size() -> u64 {
    4096
}

/// Whether a caller must take a `long double` result that it does not want.
pub const LONG_DOUBLE_IS_STACKED: bool = true;

/// Where the interrupted stack pointer and instruction are in a `ucontext_t`.
pub const CONTEXT_STACK_POINTER: u64 = 160;
pub const CONTEXT_INSTRUCTION: u64 = 168;

pub(super) unsafe fn enter_kernel(number: u64, arguments: [u64; 6]) -> i64 {
    let result;
    asm!(
        "syscall",
        inlateout("rax") number => result,
        in("rdi") arguments[0],
        in("rsi") arguments[1],
        in("rdx") arguments[2],
        in("r10") arguments[3],
        in("r8") arguments[4],
        in("r9") arguments[5],
        lateout("rcx") _,
        lateout("r11") _,
        options(nostack),
    );
    result
}

pub fn stack_pointer() -> u64 {
    let pointer;
    // SAFETY: it only reads a register.
    unsafe { asm!("mov {}, rsp", out(reg) pointer, options(nomem, nostack, preserves_flags)) };
    pointer
}

/// These instructions change nothing on a processor, which leaves the answer zero.
pub fn ask_valgrind(request: &[u64; 6]) -> u64 {
    let answer;
    // SAFETY: the rotations add up to two whole turns.
    unsafe {
        asm!(
            "rol rdi, 3",
            "rol rdi, 13",
            "rol rdi, 61",
            "rol rdi, 51",
            "xchg rbx, rbx",
            in("rax") request.as_ptr(),
            inout("rdx") 0_u64 => answer,
            options(nostack),
        )
    };
    answer
}

/// Stores the registers that calls preserve.
#[inline(always)]
pub(super) unsafe fn save_registers(saved: &mut [u64; 10]) {
    asm!(
        "mov [rdi], rbx",
        "mov [rdi + 8], rbp",
        "mov [rdi + 16], r12",
        "mov [rdi + 24], r13",
        "mov [rdi + 32], r14",
        "mov [rdi + 40], r15",
        in("rdi") saved.as_mut_ptr(),
    );
}

/// How far this copy's [`Local`](super::Local) is from the thread pointer.
pub fn own_local_offset() -> u64 {
    let offset;
    // SAFETY: it only reads the linker's table.
    unsafe {
        asm!("mov {}, [rip + __quad_innermost@GOTTPOFF]", out(reg) offset, options(pure, nomem, nostack))
    };
    offset
}

#[inline]
pub fn thread_pointer() -> u64 {
    let pointer;
    // SAFETY: the ABI keeps it there.
    unsafe { asm!("mov {}, fs:0", out(reg) pointer, options(pure, nomem, nostack)) };
    pointer
}

/// The `va_list` of the System V ABI.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VaList {
    integer_offset: u32,
    vector_offset: u32,
    overflow_area: *const u64,
    save_area: u64,
}

impl VaList {
    /// A list of arguments that each take one word.
    pub fn of(words: &[u64]) -> VaList {
        VaList {
            integer_offset: 48,
            vector_offset: 176,
            overflow_area: words.as_ptr(),
            save_area: 0,
        }
    }
}

global_asm!(
    include_str!("data.s"),
    include_str!("x86_64.s"),
    outermost = const state::OUTERMOST_FRAME,
    access = const Task::Access as u8,
    task = const offset_of!(Site, task),
    entries = const ENTRIES,
    history = const offset_of!(Entry, history),
    poisoned = const objects::POISONED,
    read_only = const READ_ONLY,
    extra_sizes = const state::EXTRAS + offset_of!(objects::Extra, size) as u64,
    poison_mask = const state::CONTROL + offset_of!(state::Control, poison_mask) as u64,
    poison_skew = const shadow::POISON_SKEW,
    options(att_syntax),
);
