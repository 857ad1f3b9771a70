//! What the loader knows of x86-64. A call reaches 2 GB.

use object::elf;

use super::{Patch, Use};

pub const TOO_LARGE: &str = "a program of more than 2 GB";
pub const STUB_SIZE: u64 = 8;
pub const ENTRY_SIZE: u64 = 16;

/// `jmp *entry(%rip)`
pub fn stub(place: u64, entry: u64) -> Option<Vec<u8>> {
    let mut code = vec![0xff, 0x25, 0, 0, 0, 0];
    super::distance(&mut code[2..], entry, place + 6)?;
    Some(code)
}

/// Jumps to `target` with `handle` as the argument at `position`, counting from zero. If that is the third, the second is null.
pub fn thunk(position: u32, handle: u64, target: u64) -> Vec<u8> {
    // `xor %esi, %esi; mov $handle, %rdx`, or `mov $handle, %rcx`. Then `mov $target, %rax; jmp *%rax`.
    let loads_handle: &[u8] = if position == 2 {
        &[0x31, 0xf6, 0x48, 0xba]
    } else {
        &[0x48, 0xb9]
    };
    [
        loads_handle,
        &handle.to_le_bytes(),
        &[0x48, 0xb8],
        &target.to_le_bytes(),
        &[0xff, 0xe0],
    ]
    .concat()
}

/// The argument of `__tls_get_addr`.
pub fn thread_entry(index: [u64; 2]) -> Vec<u64> {
    index.into()
}

pub fn relocation(kind: elf::RelocationType) -> Option<(Use, Patch)> {
    let usage = match kind {
        elf::R_X86_64_64 => return Some((Use::Address, super::whole)),
        elf::R_X86_64_PC32 => Use::Near,
        elf::R_X86_64_PLT32 => Use::Call,
        elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
            Use::Entry
        }
        elf::R_X86_64_TLSGD => Use::ThreadLocal,
        _ => return None,
    };
    Some((usage, super::distance))
}

/// The processor notices stores to code by itself.
pub fn make_runnable(_: std::ops::Range<u64>) {}
