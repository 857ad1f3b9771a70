//! The few services of Linux that the runtime uses. None changes `errno`.

use core::fmt::{self, Write};
use core::sync::atomic::{AtomicBool, Ordering};

use super::machine::{NO_FOLLOW, call, page_size, system_call};

/// The smallest page of any kernel.
pub const PAGE: u64 = 4096;

const READ_WRITE: u64 = 3;
const PRIVATE_ANONYMOUS: u64 = 0x22;
const NO_RESERVE: u64 = 0x4000;
const FIXED_NO_REPLACE: u64 = 0x10_0000;
const CURRENT_FOLDER: u64 = -100_i64 as u64;
const EXISTS: i64 = -17;
const INTERRUPTED: i64 = -4;
const NO_SUCH_CALL: i64 = -38;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mapped {
    Newly,
    Already,
    Refused,
}

fn map_exactly(address: u64, size: u64, flags: u64) -> Mapped {
    let flags = flags | PRIVATE_ANONYMOUS | FIXED_NO_REPLACE;
    // SAFETY: it replaces no mapping.
    let result =
        unsafe { system_call(call::MMAP, [address, size, READ_WRITE, flags, u64::MAX, 0]) };
    match result {
        EXISTS => Mapped::Already,
        _ if result as u64 == address => Mapped::Newly,
        ..0 => Mapped::Refused,
        _ => {
            // SAFETY: an old kernel has taken the address as a hint, and nothing uses what it gave.
            unsafe { unmap(result as u64, size) };
            Mapped::Already
        }
    }
}

/// Maps zeros that cost nothing until they are touched, and that a core dump leaves out.
pub fn reserve(address: u64, size: u64) -> Mapped {
    let mapped = map_exactly(address, size, NO_RESERVE);
    if mapped == Mapped::Newly {
        // SAFETY: MADV_DONTDUMP changes no contents.
        unsafe { system_call(call::MADVISE, [address, size, 16]) };
    }
    mapped
}

/// Maps zeros, if the system would give `malloc` that many.
pub fn commit(address: u64, size: u64) -> bool {
    map_exactly(address, size, 0) == Mapped::Newly
}

pub fn map_anywhere(size: u64) -> Option<u64> {
    let flags = PRIVATE_ANONYMOUS | NO_RESERVE;
    // SAFETY: it replaces no mapping.
    let result = unsafe { system_call(call::MMAP, [0, size, READ_WRITE, flags, u64::MAX, 0]) };
    u64::try_from(result).ok()
}

pub unsafe fn unmap(address: u64, size: u64) {
    system_call(call::MUNMAP, [address, size]);
}

/// Gives whole pages back. They then read as zeros.
pub unsafe fn discard(address: u64, size: u64) {
    system_call(call::MADVISE, [address, size, 4]);
}

/// Covers each huge page that has a part of the range in it.
pub fn prefer_huge_pages(address: u64, size: u64) {
    const HUGE_PAGE: u64 = 2 << 20;
    let start = address & !(HUGE_PAGE - 1);
    let end = (address + size).next_multiple_of(HUGE_PAGE);
    // SAFETY: MADV_HUGEPAGE changes no contents.
    unsafe { system_call(call::MADVISE, [start, end - start, 14]) };
}

/// Fills `is_resident` with a flag for each [`PAGE`] from `address` on. Tells whether they are all mapped.
pub fn residence(address: u64, is_resident: &mut [u8]) -> bool {
    let page = page_size();
    let first = address & !(PAGE - 1);
    let start = address & !(page - 1);
    let size = first - start + is_resident.len() as u64 * PAGE;
    // SAFETY: it writes one byte for each of the kernel's pages, which are no more.
    if unsafe {
        system_call(
            call::MINCORE,
            [start, size, is_resident.as_mut_ptr() as u64],
        )
    } != 0
    {
        return false;
    }
    for index in (0..is_resident.len()).rev() {
        is_resident[index] = is_resident[((first - start + index as u64 * PAGE) / page) as usize];
    }
    true
}

pub fn is_mapped(address: u64) -> bool {
    residence(address, &mut [0])
}

/// Copies as many bytes from `address` as can be read, and gives them.
pub fn read_memory(address: u64, buffer: &mut [u8]) -> &[u8] {
    let to = [buffer.as_mut_ptr() as u64, buffer.len() as u64];
    // The kernel gives each part whole or not at all.
    let first = (PAGE - address % PAGE).min(to[1]);
    let from = [address, first, address.wrapping_add(first), to[1] - first];
    let arguments = [
        process_id(),
        to.as_ptr() as u64,
        1,
        from.as_ptr() as u64,
        2,
        0,
    ];
    // SAFETY: it writes only the buffer.
    let count = unsafe { system_call(call::PROCESS_VM_READV, arguments) };
    if count == NO_SUCH_CALL {
        return read_through_pipe(&from, buffer);
    }
    &buffer[..count.max(0) as usize]
}

/// The same for QEMU, which lacks that call. Writing to a pipe fails where reading the memory would crash.
#[cold]
fn read_through_pipe<'a>(parts: &[u64; 4], buffer: &'a mut [u8]) -> &'a [u8] {
    const NOT_WAITING_NOT_INHERITED: u64 = 0x8_0800;
    let mut ends = [0_u32; 2];
    // SAFETY: it writes only the two descriptors.
    if unsafe {
        system_call(
            call::PIPE2,
            [ends.as_mut_ptr() as u64, NOT_WAITING_NOT_INHERITED],
        )
    } != 0
    {
        return &[];
    }
    let [output, input] = ends.map(|end| File(Descriptor(end.into())));
    for part in parts.chunks(2) {
        // SAFETY: it only reads.
        if unsafe { system_call(call::WRITE, [input.0.0, part[0], part[1]]) } < 0 {
            break;
        }
    }
    output.0.read(buffer)
}

fn ask(number: u64) -> u64 {
    // SAFETY: these calls take no arguments, and change nothing.
    unsafe { system_call(number, []) as u64 }
}

pub fn process_id() -> u64 {
    ask(call::GETPID)
}

pub fn parent_id() -> u64 {
    ask(call::GETPPID)
}

pub fn thread_id() -> u64 {
    ask(call::GETTID)
}

pub fn exit(status: u8) -> ! {
    loop {
        // SAFETY: nothing runs afterwards.
        unsafe { system_call(call::EXIT_GROUP, [status.into()]) };
    }
}

#[cold]
pub fn give_up(reason: &str) -> ! {
    for part in ["error: ", reason, "\n"] {
        Descriptor::STANDARD_ERROR.write_all(part.as_bytes());
    }
    exit(1)
}

/// The soft and hard limits on the size of the main stack.
pub fn stack_limits() -> [u64; 2] {
    let mut limits = [0; 2];
    // SAFETY: it writes only the limits.
    unsafe { system_call(call::PRLIMIT, [0, 3, 0, limits.as_mut_ptr() as u64]) };
    limits
}

/// Tells whether the limits have changed. QEMU's user mode reports success and keeps the old ones.
pub fn set_stack_limits(limits: [u64; 2]) -> bool {
    // SAFETY: it writes no memory.
    unsafe { system_call(call::PRLIMIT, [0, 3, limits.as_ptr() as u64, 0]) };
    stack_limits() == limits
}

/// Has this thread handle signals on these bytes, or with none on its own stack.
pub unsafe fn set_signal_stack(start: u64, size: u64) {
    let stack = [start, if size == 0 { 2 } else { 0 }, size];
    system_call(call::SIGALTSTACK, [stack.as_ptr() as u64, 0]);
}

/// A file's name, with a terminator.
pub struct Path {
    bytes: [u8; 1024],
    length: usize,
}

impl Path {
    pub fn of(parts: &[&[u8]]) -> Path {
        let mut path = Path {
            bytes: [0; 1024],
            length: 0,
        };
        for part in parts {
            path.push(part);
        }
        path
    }

    pub fn formatted(arguments: fmt::Arguments) -> Path {
        let mut path = Path::of(&[]);
        let _ = path.write_fmt(arguments);
        path
    }

    /// One that grows too long stays empty, and so names nothing.
    pub fn push(&mut self, part: &[u8]) {
        let end = self.length.saturating_add(part.len());
        if end < self.bytes.len() {
            self.bytes[self.length..end].copy_from_slice(part);
        } else {
            self.bytes[0] = 0;
        }
        self.length = end;
    }

    pub fn is_empty(&self) -> bool {
        self.bytes[0] == 0
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.get(..self.length).unwrap_or_default()
    }

    pub fn link_target(&self) -> Path {
        let mut target = Path::of(&[]);
        let room = target.bytes.len() as u64 - 1;
        let arguments = [
            CURRENT_FOLDER,
            self.bytes.as_ptr() as u64,
            target.bytes.as_mut_ptr() as u64,
            room,
        ];
        // SAFETY: it writes only within the room.
        target.length = unsafe { system_call(call::READLINKAT, arguments) }.max(0) as usize;
        target
    }

    /// Opens it without waiting, without making it the controlling terminal, and not across `exec`.
    fn open(&self, flags: u64) -> Option<File> {
        let arguments = [
            CURRENT_FOLDER,
            self.bytes.as_ptr() as u64,
            flags | 0x8_0900,
            0o600,
        ];
        // SAFETY: the name has its terminator.
        let number = unsafe { system_call(call::OPENAT, arguments) };
        Some(File(Descriptor(u64::try_from(number).ok()?)))
    }

    pub fn open_to_read(&self) -> Option<File> {
        self.open(0)
    }

    pub fn open_to_append(&self) -> Option<File> {
        self.open(0x401)
    }

    /// Makes the file if there is none. It does not follow a symbolic link, which another user could have put there.
    pub fn open_as_log(&self) -> Option<File> {
        self.open(NO_FOLLOW | 0x441)
    }
}

impl Write for Path {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text.as_bytes());
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub struct Descriptor(u64);

impl Descriptor {
    pub const STANDARD_ERROR: Descriptor = Descriptor(2);

    pub fn write_all(self, mut bytes: &[u8]) {
        const WOULD_BLOCK: i64 = -11;
        while !bytes.is_empty() {
            // SAFETY: it only reads the bytes.
            match unsafe {
                system_call(
                    call::WRITE,
                    [self.0, bytes.as_ptr() as u64, bytes.len() as u64],
                )
            } {
                INTERRUPTED | WOULD_BLOCK => yield_now(),
                ..=0 => return,
                count => bytes = &bytes[count as usize..],
            }
        }
    }

    /// Gives no bytes at the end of the file, or after an error.
    pub fn read(self, buffer: &mut [u8]) -> &[u8] {
        loop {
            // SAFETY: it writes only the buffer.
            let count = unsafe {
                system_call(
                    call::READ,
                    [self.0, buffer.as_mut_ptr() as u64, buffer.len() as u64],
                )
            };
            if count != INTERRUPTED {
                return &buffer[..count.max(0) as usize];
            }
        }
    }

    /// The file's device and inode, if it is open.
    pub fn file_id(self) -> Option<[u64; 2]> {
        let mut status = [0_u64; 18];
        // SAFETY: that is room for a `struct stat`.
        let result = unsafe { system_call(call::FSTAT, [self.0, status.as_mut_ptr() as u64]) };
        (result == 0).then_some([status[0], status[1]])
    }

    /// Visits each line without its newline, and cut to the size of a small buffer, until `visit` gives false.
    pub fn for_each_line(self, mut visit: impl FnMut(&[u8]) -> bool) {
        let mut buffer = [0; 1024];
        let mut line = [0; 512];
        let mut length = 0;
        loop {
            let bytes = self.read(&mut buffer);
            if bytes.is_empty() {
                if length > 0 {
                    visit(&line[..length]);
                }
                return;
            }
            for &byte in bytes {
                if byte == b'\n' {
                    if !visit(&line[..length]) {
                        return;
                    }
                    length = 0;
                } else if length < line.len() {
                    line[length] = byte;
                    length += 1;
                }
            }
        }
    }
}

pub struct File(pub Descriptor);

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor is this value's own.
        unsafe { system_call(call::CLOSE, [self.0.0]) };
    }
}

fn yield_now() {
    ask(call::SCHED_YIELD);
}

/// A lock that is held only briefly. Zero is its open state.
pub struct Lock(AtomicBool);

impl Lock {
    pub fn acquire(&self) {
        while self.0.swap(true, Ordering::Acquire) {
            yield_now();
        }
    }

    pub fn release(&self) {
        self.0.store(false, Ordering::Release);
    }

    pub fn with<T>(&self, work: impl FnOnce() -> T) -> T {
        self.acquire();
        let result = work();
        self.release();
        result
    }
}

/// What the runtime asks of the C library, which has no other way in.
pub mod libc {
    use crate::process::machine::VaList;

    pub const NEXT_LIBRARY: u64 = u64::MAX;

    #[repr(C)]
    pub struct SignalAction {
        pub handler: u64,
        pub mask: [u64; 16],
        pub flags: u32,
        pub restorer: u64,
    }

    unsafe extern "C" {
        pub static environ: *const *const u8;
        pub static stdin: u64;
        pub static stdout: u64;
        pub static stderr: u64;
        pub fn __errno_location() -> *mut i32;
        pub fn __register_atfork(
            prepare: unsafe extern "C" fn(),
            parent: unsafe extern "C" fn(),
            child: unsafe extern "C" fn(),
            library: u64,
        ) -> i32;
        pub fn __sigaction(signal: i32, action: *const SignalAction, old: *mut SignalAction)
        -> i32;
        pub fn __vsnprintf_chk(
            buffer: *mut u8,
            size: u64,
            level: i32,
            room: u64,
            format: u64,
            list: *mut VaList,
        ) -> i32;
        pub fn dladdr(address: u64, info: *mut [u64; 4]) -> i32;
        pub fn dlopen(name: u64, flags: i32) -> u64;
        pub fn dlsym(library: u64, name: *const core::ffi::c_char) -> u64;
        pub fn fcloseall() -> i32;
        pub fn isatty(descriptor: i32) -> i32;
        pub fn pthread_attr_getstack(
            attributes: *const [u64; 8],
            start: *mut u64,
            size: *mut u64,
        ) -> i32;
        pub fn pthread_attr_getstacksize(attributes: *const [u64; 8], size: *mut u64) -> i32;
        pub fn pthread_attr_setstacksize(attributes: *mut [u64; 8], size: u64) -> i32;
        pub fn pthread_key_create(key: *mut u32, destructor: unsafe extern "C" fn(u64)) -> i32;
        pub fn pthread_setspecific(key: u32, value: u64) -> i32;
        pub fn raise(signal: i32) -> i32;
    }
}
