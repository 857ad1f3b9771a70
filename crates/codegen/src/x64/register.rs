//! Registers, and the roles that the System V ABI gives them.

use std::num::NonZeroU32;
use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

/// A register of the processor, or a virtual one that the allocator will replace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Reg(NonZeroU32);

const FIRST_PHYSICAL: u32 = 32;
const FIRST_VIRTUAL: u32 = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Integer,
    Vector,
}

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

pub const RAX: Reg = Reg::physical(0);
pub const RCX: Reg = Reg::physical(1);
pub const RDX: Reg = Reg::physical(2);
pub const RBX: Reg = Reg::physical(3);
pub const RSP: Reg = Reg::physical(4);
pub const RBP: Reg = Reg::physical(5);
pub const RSI: Reg = Reg::physical(6);
pub const RDI: Reg = Reg::physical(7);
const R8: Reg = Reg::physical(8);
const R9: Reg = Reg::physical(9);
const R10: Reg = Reg::physical(10);
pub const R11: Reg = Reg::physical(11);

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
const VECTOR_NAMES: [&str; 16] = [
    "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7",
    "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
];
/// The second bytes of the first four registers.
pub const HIGH_BYTE_NAMES: [&str; 4] = ["ah", "ch", "dh", "bh"];

impl Reg {
    /// The general registers are 0 to 15, and the vector registers 16 to 31.
    #[inline]
    pub const fn physical(number: u8) -> Reg {
        Reg(NonZeroU32::new(FIRST_PHYSICAL | number as u32).expect("a bit is set"))
    }

    #[inline]
    pub const fn vector(number: u8) -> Reg {
        Reg::physical(16 + number)
    }

    #[inline]
    pub fn new_virtual(index: usize) -> Reg {
        Reg(NonZeroU32::new(FIRST_VIRTUAL + index as u32).expect("too many registers"))
    }

    #[inline]
    pub fn is_virtual(self) -> bool {
        self.0.get() >= FIRST_VIRTUAL
    }

    /// The place of a virtual register among the function's.
    #[inline]
    pub fn index(self) -> usize {
        (self.0.get() - FIRST_VIRTUAL) as usize
    }

    /// The virtual register that was made `distance` after this one.
    #[inline]
    pub fn plus(self, distance: u32) -> Reg {
        Reg(self.0.saturating_add(distance))
    }

    /// The inverse of [`Reg::physical`].
    #[inline]
    pub const fn number(self) -> u8 {
        (self.0.get() & 31) as u8
    }

    /// The four bits that stand for a physical register in an instruction.
    #[inline]
    pub fn encoding(self) -> u8 {
        debug_assert!(!self.is_virtual());
        self.number() & 15
    }

    /// The class of a physical register.
    #[inline]
    pub fn class(self) -> Class {
        if self.number() < 16 {
            Class::Integer
        } else {
            Class::Vector
        }
    }

    /// The name of a physical register, without `%`.
    pub fn name(self, size: Size) -> &'static str {
        match self.class() {
            Class::Integer => INTEGER_NAMES[size as usize][self.encoding() as usize],
            Class::Vector => VECTOR_NAMES[self.encoding() as usize],
        }
    }

    pub fn named(name: &str) -> Option<(Reg, Size)> {
        let find = |names: &[&str; 16]| {
            names
                .iter()
                .position(|&known| known == name)
                .map(|number| number as u8)
        };
        let integer =
            |size: Size| Some((Reg::physical(find(&INTEGER_NAMES[size as usize])?), size));
        find(&VECTOR_NAMES)
            .map(|number| (Reg::vector(number), Size::Quad))
            .or_else(|| Size::ALL.into_iter().find_map(integer))
    }

    /// The number that DWARF gives a general register.
    pub fn dwarf_number(self) -> u16 {
        [0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15][self.encoding() as usize]
    }
}

/// A set of physical registers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct RegSet(u32);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);
    /// `%rbx`, `%rbp`, and `%r12` to `%r15`.
    pub const CALLEE_SAVED: RegSet = RegSet(0xf028);
    pub const CALLER_SAVED: RegSet = RegSet(!Self::CALLEE_SAVED.0 & !Self::of(RSP).0);
    /// All but the stack and frame pointers.
    pub const ALLOCATABLE: RegSet = RegSet(!Self::of(RSP).0 & !Self::of(RBP).0);

    #[inline]
    pub const fn of(reg: Reg) -> RegSet {
        RegSet(1 << reg.number())
    }

    #[inline]
    pub const fn of_class(class: Class) -> RegSet {
        match class {
            Class::Integer => RegSet(0xffff),
            Class::Vector => RegSet(0xffff_0000),
        }
    }

    #[inline]
    pub fn allocatable(class: Class) -> RegSet {
        Self::ALLOCATABLE & Self::of_class(class)
    }

    #[inline]
    pub fn contains(self, reg: Reg) -> bool {
        self.0 & Self::of(reg).0 != 0
    }

    #[inline]
    pub fn insert(&mut self, reg: Reg) {
        self.0 |= Self::of(reg).0;
    }

    #[inline]
    pub fn remove(&mut self, reg: Reg) {
        self.0 &= !Self::of(reg).0;
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    #[inline]
    pub fn first(self) -> Option<Reg> {
        (self.0 != 0).then(|| Reg::physical(self.0.trailing_zeros() as u8))
    }

    #[inline]
    pub fn last(self) -> Option<Reg> {
        self.0
            .checked_ilog2()
            .map(|number| Reg::physical(number as u8))
    }

    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || self.first().inspect(|&reg| self.remove(reg)))
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }
}

impl BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: RegSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Not for RegSet {
    type Output = RegSet;

    #[inline]
    fn not(self) -> RegSet {
        RegSet(!self.0)
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<Regs: IntoIterator<Item = Reg>>(regs: Regs) -> RegSet {
        regs.into_iter()
            .fold(RegSet::EMPTY, |set, reg| set | RegSet::of(reg))
    }
}
