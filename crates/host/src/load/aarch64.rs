//! What the loader knows of AArch64. A call reaches 128 MB.

use std::arch::naked_asm;

use object::elf;

use super::thread_local::address_in_thread;
use super::{Patch, Use};

pub const TOO_LARGE: &str = "a program of more than 4 GB or of more than 128 MB of code";
pub const STUB_SIZE: u64 = 12;
/// A thread-local's entry holds a function, an unused word, and then what describes the variable.
pub const ENTRY_SIZE: u64 = 32;

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// `adrp x16, entry; ldr x16, [x16, :lo12:entry]; br x16`
pub fn stub(place: u64, entry: u64) -> Option<Vec<u8>> {
    let mut code = bytes(&[0x9000_0010, 0xf940_0210, 0xd61f_0200]);
    page(&mut code, entry, place)?;
    low::<3>(&mut code[4..], entry, place)?;
    Some(code)
}

/// Jumps to `target` with `handle` as the argument at `position`, counting from zero. If that is the third, the second is null.
pub fn thunk(position: u32, handle: u64, target: u64) -> Vec<u8> {
    // `mov x1, #0` or `nop`; `ldr xN, handle`; `ldr x16, target`; `br x16`
    let first = if position == 2 {
        0xd280_0001
    } else {
        0xd503_201f
    };
    let code = bytes(&[first, 0x5800_0060 | position, 0x5800_0090, 0xd61f_0200]);
    [&code[..], &handle.to_le_bytes(), &target.to_le_bytes()].concat()
}

pub fn thread_entry(index: [u64; 2]) -> Vec<u64> {
    vec![thread_offset as *const () as u64, 0, index[0], index[1]]
}

/// The function of a descriptor. It gives the variable's distance from the thread pointer, and changes no other register.
#[unsafe(naked)]
unsafe extern "C" fn thread_offset() {
    naked_asm!(
        "stp x29, x30, [sp, -16]!",
        "mov x29, sp",
        ".irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18",
        "str x\\n, [sp, -16]!",
        ".endr",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31",
        "str q\\n, [sp, -16]!",
        ".endr",
        "add x0, x0, 16",
        "bl {address}",
        "mrs x1, tpidr_el0",
        "sub x0, x0, x1",
        ".irp n, 31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0",
        "ldr q\\n, [sp], 16",
        ".endr",
        ".irp n, 18, 17, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1",
        "ldr x\\n, [sp], 16",
        ".endr",
        "ldp x29, x30, [sp], 16",
        "ret",
        address = sym address_in_thread,
    )
}

pub fn relocation(kind: elf::RelocationType) -> Option<(Use, Patch)> {
    Some(match kind {
        elf::R_AARCH64_ABS64 => (Use::Address, super::whole),
        elf::R_AARCH64_PREL32 => (Use::Near, super::distance),
        elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 => (Use::Call, branch),
        elf::R_AARCH64_ADR_PREL_PG_HI21 => (Use::Near, page),
        elf::R_AARCH64_ADD_ABS_LO12_NC | elf::R_AARCH64_LDST8_ABS_LO12_NC => (Use::Near, low::<0>),
        elf::R_AARCH64_LDST16_ABS_LO12_NC => (Use::Near, low::<1>),
        elf::R_AARCH64_LDST32_ABS_LO12_NC => (Use::Near, low::<2>),
        elf::R_AARCH64_LDST64_ABS_LO12_NC => (Use::Near, low::<3>),
        elf::R_AARCH64_LDST128_ABS_LO12_NC => (Use::Near, low::<4>),
        elf::R_AARCH64_ADR_GOT_PAGE => (Use::Entry, page),
        elf::R_AARCH64_LD64_GOT_LO12_NC => (Use::Entry, low::<3>),
        elf::R_AARCH64_TLSDESC_ADR_PAGE21 => (Use::ThreadLocal, page),
        elf::R_AARCH64_TLSDESC_LD64_LO12 => (Use::ThreadLocal, low::<3>),
        elf::R_AARCH64_TLSDESC_ADD_LO12 => (Use::ThreadLocal, low::<0>),
        elf::R_AARCH64_TLSDESC_CALL => (Use::ThreadLocal, |_, _, _| Some(())),
        _ => return None,
    })
}

/// Sets more bits in the instruction that `code` starts with.
fn add_bits(code: &mut [u8], bits: u32) -> Option<()> {
    let word = code.first_chunk_mut()?;
    *word = (u32::from_le_bytes(*word) | bits).to_le_bytes();
    Some(())
}

/// The low `width` bits of a number that they can hold with its sign.
fn signed(number: i64, width: u32) -> Option<u32> {
    matches!(number >> (width - 1), 0 | -1).then_some(number as u32 & ((1 << width) - 1))
}

fn branch(code: &mut [u8], target: u64, place: u64) -> Option<()> {
    add_bits(code, signed(target.wrapping_sub(place) as i64 >> 2, 26)?)
}

fn page(code: &mut [u8], target: u64, place: u64) -> Option<()> {
    let pages = signed((target >> 12).wrapping_sub(place >> 12) as i64, 21)?;
    add_bits(code, (pages & 3) << 29 | (pages >> 2) << 5)
}

/// For an access of `1 << SCALE` bytes.
fn low<const SCALE: u32>(code: &mut [u8], target: u64, _: u64) -> Option<()> {
    add_bits(code, ((target as u32 & 0xfff) >> SCALE) << 10)
}

/// The cache of instructions does not see stores.
pub fn make_runnable(code: std::ops::Range<u64>) {
    unsafe extern "C" {
        fn __clear_cache(start: u64, end: u64);
    }
    // SAFETY: it changes no memory, and the caller has just written the range.
    unsafe { __clear_cache(code.start, code.end) };
}
