//! Registers, and the roles that AAPCS64 gives them.

use quad_ir::Type;

use crate::machine::frame::Anchor;
use crate::machine::isa::Registers;
use crate::machine::register::{Class, Reg, RegSet};

/// The width of an operand or a lane. Its number is the logarithm of its bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    Byte,
    Half,
    Word,
    Double,
    Quad,
}

impl Size {
    pub const ALL: [Size; 5] = [Size::Byte, Size::Half, Size::Word, Size::Double, Size::Quad];

    /// The size at which a value is loaded and stored.
    #[inline]
    pub fn of(ty: Type) -> Size {
        match ty.size() {
            1 => Size::Byte,
            2 => Size::Half,
            4 => Size::Word,
            8 => Size::Double,
            _ => Size::Quad,
        }
    }

    /// The size at which arithmetic on an integer is done.
    #[inline]
    pub fn holding(ty: Type) -> Size {
        if ty.size() <= 4 {
            Size::Word
        } else {
            Size::Double
        }
    }

    #[inline]
    pub const fn bytes(self) -> u32 {
        1 << self as u32
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        8 * self.bytes()
    }

    /// What starts the name of a register of this class and size.
    pub fn letter(self, class: Class) -> char {
        match (class, self) {
            (Class::General, Size::Double) => 'x',
            (Class::General, _) => 'w',
            _ => ['b', 'h', 's', 'd', 'q'][self as usize],
        }
    }
}

pub const X0: Reg = Reg::general(0);
pub const X1: Reg = Reg::general(1);
pub const X2: Reg = Reg::general(2);
pub const RESULT_ADDRESS: Reg = Reg::general(8);
/// The first register that carries no argument.
pub const X9: Reg = Reg::general(9);
/// These two are never allocated. They hold values inside the instructions that stand for several,
/// and the linker's stubs may spoil them on the way to any function.
pub const SCRATCH: Reg = Reg::general(16);
pub const SECOND_SCRATCH: Reg = Reg::general(17);
pub const STATIC_CHAIN: Reg = Reg::general(18);
pub const FRAME_POINTER: Reg = Reg::general(29);
/// A call leaves the return address here.
pub const LINK: Reg = Reg::general(30);
/// Register 31 is the stack pointer in an address or beside an added constant, and else is zero.
pub const SP: Reg = Reg::general(31);
pub const ZERO: Reg = SP;

pub const INTEGER_ARGUMENTS: [Reg; 8] = {
    let mut all = [X0; 8];
    let mut position = 0;
    while position < 8 {
        all[position as usize] = Reg::general(position);
        position += 1;
    }
    all
};

/// A function restores only the lower halves of `v8` to `v15`.
pub const HALF_SAVED: RegSet = RegSet::from_bits(Class::Vector, 0xff00);
/// Those, and `x19` to `x28`.
const CALLEE_SAVED: RegSet = RegSet::from_bits(Class::General, 0x1ff8_0000).union(HALF_SAVED);
/// `x0` to `x15`, `x18`, and the other vector registers.
pub const CALLER_SAVED: RegSet = RegSet::from_bits(Class::General, 0x0004_ffff)
    .union(RegSet::from_bits(Class::Vector, 0xffff_00ff));
pub const ALLOCATABLE: RegSet = CALLER_SAVED.union(CALLEE_SAVED);

pub const ENTRY_ANCHOR: Anchor = Anchor { reg: SP, depth: 0 };

pub const REGISTERS: Registers = Registers {
    allocatable: ALLOCATABLE,
    caller_saved: CALLER_SAVED,
    callee_saved: CALLEE_SAVED,
    frame_pointer: RegSet::EMPTY,
    link: Some(LINK),
    spare: Reg::vector(31),
    spill_sizes: [8, 16, 8],
    save_sizes: [8, 8, 8],
    has_red_zone: false,
    most_hoisted: 12,
    entry_anchor: ENTRY_ANCHOR,
    name,
    dwarf_number,
};

#[rustfmt::skip]
const NAMES: [[&str; 32]; 2] = [
    [
        "x0", "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14", "x15",
        "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",
    ],
    [
        "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7", "d8", "d9", "d10", "d11", "d12", "d13", "d14", "d15",
        "d16", "d17", "d18", "d19", "d20", "d21", "d22", "d23", "d24", "d25", "d26", "d27", "d28", "d29", "d30", "d31",
    ],
];

fn name(reg: Reg) -> &'static str {
    NAMES[reg.class() as usize][usize::from(reg.position())]
}

/// A physical register by a name such as `w3`, `lr` or `v2`, and the letter that gives its size.
/// It does not know `sp` or the zero register.
pub fn named(name: &str) -> Option<(Reg, char)> {
    let name = match name {
        "ip0" => "x16",
        "ip1" => "x17",
        "fp" => "x29",
        "lr" => "x30",
        _ => name,
    };
    let (letter, digits) = name.split_at_checked(1)?;
    let position = digits.parse::<u8>().ok()?;
    if position.to_string() != digits {
        return None;
    }
    let reg = match letter {
        "w" | "x" | "r" if position < 31 => Reg::general(position),
        "b" | "h" | "s" | "d" | "q" | "v" if position < 32 => Reg::vector(position),
        _ => return None,
    };
    Some((reg, letter.chars().next()?))
}

fn dwarf_number(reg: Reg) -> u16 {
    let first = if reg.class() == Class::General { 0 } else { 64 };
    first + u16::from(reg.position())
}
