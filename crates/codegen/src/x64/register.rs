//! Registers, and the roles that the System V ABI gives them.

use super::frame::ENTRY_ANCHOR;
use crate::machine::isa::Registers;
use crate::machine::register::{Class, Reg, RegSet};

/// The width of an integer operand, under its AT&T name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    Byte,
    Word,
    Long,
    Quad,
}

impl Size {
    pub const ALL: [Size; 4] = [Size::Byte, Size::Word, Size::Long, Size::Quad];

    /// The size of this many bytes, or of a register if there are more.
    #[inline]
    pub fn of_bytes(bytes: u32) -> Size {
        match bytes {
            1 => Size::Byte,
            2 => Size::Word,
            4 => Size::Long,
            _ => Size::Quad,
        }
    }

    #[inline]
    pub fn bytes(self) -> u32 {
        1 << self as u32
    }

    #[inline]
    pub fn bits(self) -> u32 {
        8 * self.bytes()
    }

    pub fn suffix(self) -> char {
        ['b', 'w', 'l', 'q'][self as usize]
    }
}

pub const RAX: Reg = Reg::general(0);
pub const RCX: Reg = Reg::general(1);
pub const RDX: Reg = Reg::general(2);
pub const RBX: Reg = Reg::general(3);
pub const RSP: Reg = Reg::general(4);
pub const RBP: Reg = Reg::general(5);
pub const RSI: Reg = Reg::general(6);
pub const RDI: Reg = Reg::general(7);
const R8: Reg = Reg::general(8);
const R9: Reg = Reg::general(9);
const R10: Reg = Reg::general(10);
pub const R11: Reg = Reg::general(11);

pub const INTEGER_ARGUMENTS: [Reg; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub const INTEGER_RESULTS: [Reg; 2] = [RAX, RDX];
pub const STATIC_CHAIN: Reg = R10;

#[rustfmt::skip]
const INTEGER_NAMES: [[&str; 16]; 4] = [
    ["al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil", "r8b", "r9b", "r10b", "r11b", "r12b", "r13b", "r14b", "r15b"],
    ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "r8w", "r9w", "r10w", "r11w", "r12w", "r13w", "r14w", "r15w"],
    ["eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "r8d", "r9d", "r10d", "r11d", "r12d", "r13d", "r14d", "r15d"],
    ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"],
];
#[rustfmt::skip]
pub const VECTOR_NAMES: [&str; 32] = [
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
    "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
    "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23",
    "xmm24", "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31",
];
pub const MASK_NAMES: [&str; 8] = ["k0", "k1", "k2", "k3", "k4", "k5", "k6", "k7"];
/// The second bytes of the first four registers.
pub const HIGH_BYTE_NAMES: [&str; 4] = ["ah", "ch", "dh", "bh"];

const GENERAL: RegSet = RegSet::from_bits(Class::General, 0xffff);
const VECTOR: RegSet = RegSet::from_bits(Class::Vector, 0xffff);
/// In the place of a mask, `%k0` means that there is none.
pub const MASKS: RegSet = RegSet::from_bits(Class::Mask, 0xfe);
const ALL_BUT_RSP: RegSet = GENERAL.union(VECTOR).union(MASKS).without(RegSet::of(RSP));

/// `%rbx`, `%rbp`, and `%r12` to `%r15`.
const CALLEE_SAVED: RegSet = RegSet::from_bits(Class::General, 0xf028);
pub const CALLER_SAVED: RegSet = ALL_BUT_RSP.without(CALLEE_SAVED);
/// The vector registers that only EVEX can name.
pub const UPPER_VECTORS: RegSet = RegSet::from_bits(Class::Vector, 0xffff_0000);
/// What a call may change.
pub const CALL_CLOBBERS: RegSet = CALLER_SAVED.union(UPPER_VECTORS);
pub const ALL_VECTORS: RegSet = VECTOR.union(UPPER_VECTORS);
pub const ALLOCATABLE: RegSet = ALL_BUT_RSP.without(RegSet::of(RBP));

pub const REGISTERS: Registers = Registers {
    allocatable: ALLOCATABLE,
    caller_saved: CALLER_SAVED,
    callee_saved: CALLEE_SAVED,
    frame_pointer: RegSet::of(RBP),
    link: None,
    spare: Reg::vector(15),
    spill_sizes: [8, 16, 8],
    save_sizes: [8, 16, 8],
    most_hoisted: 6,
    has_red_zone: true,
    entry_anchor: ENTRY_ANCHOR,
    name: |reg| name(reg, Size::Quad),
    dwarf_number,
};

/// The name of a physical register, without `%`.
pub fn name(reg: Reg, size: Size) -> &'static str {
    let position = usize::from(reg.position());
    match reg.class() {
        Class::General => INTEGER_NAMES[size as usize][position],
        Class::Vector => VECTOR_NAMES[position],
        Class::Mask => MASK_NAMES[position],
    }
}

/// The inverse of [`name`], for the registers that every model has.
pub fn named(name: &str) -> Option<(Reg, Size)> {
    let position = |names: &[&str]| names.iter().position(|&known| known == name);
    if let Some(position) = position(&VECTOR_NAMES[..16]) {
        return Some((Reg::vector(position as u8), Size::Quad));
    }
    for size in Size::ALL {
        if let Some(position) = position(&INTEGER_NAMES[size as usize]) {
            return Some((Reg::general(position as u8), size));
        }
    }
    None
}

/// Only general registers are ever saved.
fn dwarf_number(reg: Reg) -> u16 {
    let position = reg.position();
    match reg.class() {
        Class::General => {
            [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15][usize::from(position)]
        }
        Class::Vector if position < 16 => 17 + u16::from(position),
        Class::Vector => 67 + u16::from(position - 16),
        Class::Mask => 118 + u16::from(position),
    }
}
