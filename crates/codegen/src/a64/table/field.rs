//! The kinds of operand, and where each keeps its bits.

use crate::a64::register::Size;

/// Where a register's number goes, under the manual's names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// The destination, or the data of a store.
    D,
    /// The first source, the second and the third.
    N,
    M,
    A,
    /// One register as both the first source and the second.
    Both,
}

impl Place {
    /// What a register's number is multiplied by to put it there.
    #[inline]
    pub const fn factor(self) -> u32 {
        match self {
            Place::D => 1,
            Place::N => 1 << 5,
            Place::M => 1 << 16,
            Place::A => 1 << 10,
            Place::Both => 1 << 5 | 1 << 16,
        }
    }
}

/// The bit that makes general registers 64 bits wide.
pub const IS_WIDE: u32 = 1 << 31;
/// The bit that makes vectors 128 bits long, and the data of an atomic access 64 bits wide.
pub const IS_FULL: u32 = 1 << 30;
/// The bit that makes floats `double`.
pub const IS_DOUBLE: u32 = 1 << 22;

/// How an instruction gives the size of its lanes. A number has a bit for each size that it allows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lanes {
    Bytes,
    Fixed(Size),
    Float,
    /// In two bits of its own.
    Sized(u8),
    /// As the highest bit of a field that also holds a count to shift by.
    Shifted(u8),
    /// As the lowest bit of a field that also holds a lane's index.
    Indexed(u8),
}

impl Lanes {
    /// The bits for lanes of this size, if it is allowed. A count that shifts right takes them away again.
    pub fn bits(self, lane: Size) -> Option<u32> {
        let allows = |sizes: u8| sizes >> lane as u8 & 1 != 0;
        match self {
            Lanes::Bytes => (lane == Size::Byte).then_some(0),
            Lanes::Fixed(only) => (lane == only).then_some(0),
            Lanes::Float => allows(0b1100).then_some(u32::from(lane == Size::Double) << 22),
            Lanes::Sized(sizes) => allows(sizes).then_some((lane as u32) << 22),
            Lanes::Shifted(sizes) => allows(sizes).then_some(lane.bits() << 16),
            Lanes::Indexed(sizes) => allows(sizes).then_some(lane.bytes() << 16),
        }
    }

    /// The inverse of [`Lanes::bits`].
    pub fn size(self, word: u32) -> Size {
        let logarithm = match self {
            Lanes::Bytes => 0,
            Lanes::Fixed(only) => return only,
            Lanes::Float => 2 + (word >> 22 & 1),
            Lanes::Sized(_) => word >> 22 & 3,
            Lanes::Shifted(_) => (word >> 19 & 15).ilog2(),
            Lanes::Indexed(_) => (word >> 16).trailing_zeros(),
        };
        Size::ALL[logarithm as usize]
    }
}

/// The bits for the lane with this index.
pub fn element(lane: Size, index: u32) -> u32 {
    (2 * index + 1) << (16 + lane as u32)
}

/// The same, for the lane that `ins` reads.
pub fn source_element(lane: Size, index: u32) -> u32 {
    index << (11 + lane as u32)
}

/// The bits for shifting each lane right by `count`, from 1 to its width.
pub fn lane_right_count(lane: Size, count: u32) -> u32 {
    (2 * lane.bits() - count) << 16
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    /// `w1` or `x1`, by [`IS_WIDE`].
    R(Place),
    /// The same, where register 31 is the stack pointer.
    Sp(Place),
    /// The same, by [`IS_FULL`].
    Data(Place),
    W(Place),
    X(Place),
    /// `[x1]`
    Pointer,
    /// `w2, sxtw #3`
    Extended,
    /// `s1` or `d1`, by [`IS_DOUBLE`].
    F(Place),
    Scalar(Place, Size),
    /// `v1.4s` or `v1.2s`, by [`IS_FULL`].
    V(Place, Lanes),
    /// `v1.2s`, `v1.4s`, and `v1.2d` for the same lanes.
    Low(Place, Lanes),
    Full(Place, Lanes),
    Wide(Place, Lanes),
    /// `v1.s[2]`
    Element(Place, Lanes),
    SourceElement,
    /// `{v1.16b}`
    List,

    /// `lsl #3`, or nothing.
    Shift,
    ShiftOrRotation,
    Number {
        at: u8,
        width: u8,
    },
    Arithmetic,
    Logical,
    /// `#1, lsl #16`
    Part,
    /// The value that a part makes.
    Moved {
        is_inverted: bool,
    },
    LeftCount,
    RightCount,
    RotationCount,
    /// `#4, #12`: the lowest bit, and the width.
    Extraction,
    Insertion,
    LaneLeftCount,
    LaneRightCount,
    FloatImmediate,
    VectorByte,
    Condition,
    /// A condition whose opposite is in the bits.
    Inverse,
    Barrier,
    Prefetch,
    SystemRegister,
    Text(&'static str),
}

/// The words that stand for numbers in a field.
pub struct Names {
    pub at: u32,
    pub mask: u32,
    pub words: &'static [(&'static str, u32)],
}

impl Field {
    pub fn names(self) -> Option<&'static Names> {
        match self {
            Field::Barrier => Some(&BARRIERS),
            Field::Prefetch => Some(&PREFETCHES),
            Field::SystemRegister => Some(&SYSTEM_REGISTERS),
            _ => None,
        }
    }

    /// The bits for one of its [`Field::names`].
    pub fn named(self, word: &str) -> Option<u32> {
        let names = self.names()?;
        let (_, number) = names.words.iter().find(|(known, _)| *known == word)?;
        Some(number << names.at)
    }
}

#[rustfmt::skip]
const BARRIERS: Names = Names {
    at: 8,
    mask: 15,
    words: &[
        ("oshld", 1), ("oshst", 2), ("osh", 3), ("nshld", 5), ("nshst", 6), ("nsh", 7),
        ("ishld", 9), ("ishst", 10), ("ish", 11), ("ld", 13), ("st", 14), ("sy", 15),
    ],
};

#[rustfmt::skip]
const PREFETCHES: Names = Names {
    at: 0,
    mask: 31,
    words: &[
        ("pldl1keep", 0), ("pldl1strm", 1), ("pldl2keep", 2), ("pldl3keep", 4),
        ("pstl1keep", 16), ("pstl1strm", 17), ("pstl2keep", 18), ("pstl3keep", 20),
    ],
};

#[rustfmt::skip]
const SYSTEM_REGISTERS: Names = Names {
    at: 5,
    mask: 0x7fff,
    words: &[
        ("ctr_el0", 0x5801), ("dczid_el0", 0x5807), ("nzcv", 0x5a10), ("fpcr", 0x5a20), ("fpsr", 0x5a21),
        ("tpidr_el0", 0x5e82), ("cntfrq_el0", 0x5f00), ("cntvct_el0", 0x5f02),
    ],
};

/// Declares an enum whose variants are numbered as the processor numbers them.
macro_rules! spelled {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum $name { $($variant,)* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant,)*];

            pub fn name(self) -> &'static str {
                [$($text,)*][self as usize]
            }

            pub fn named(name: &str) -> Option<$name> {
                $name::ALL.iter().copied().find(|known| known.name() == name)
            }
        }
    };
}

spelled! {
    /// What the flags say after `cmp left, right`. Each is next to its opposite.
    Condition {
        Equal "eq", NotEqual "ne", HigherOrSame "hs", Lower "lo", Minus "mi", Plus "pl",
        Overflow "vs", NoOverflow "vc", Higher "hi", LowerOrSame "ls",
        GreaterEqual "ge", Less "lt", Greater "gt", LessEqual "le",
    }
}

impl Condition {
    /// It also knows the names that speak of the carry.
    pub fn parse(name: &str) -> Option<Condition> {
        match name {
            "cs" => Some(Condition::HigherOrSame),
            "cc" => Some(Condition::Lower),
            _ => Condition::named(name),
        }
    }

    #[inline]
    pub fn negated(self) -> Condition {
        Condition::ALL[self as usize ^ 1]
    }

    #[inline]
    pub fn bits(self) -> u32 {
        (self as u32) << 12
    }

    /// A setting of the flags N, Z, C and V under which it holds.
    pub fn witness(self) -> u32 {
        [4, 0, 2, 0, 8, 0, 1, 0, 2, 0, 0, 8, 0, 4][self as usize]
    }
}

spelled! {
    Shift { Left "lsl", Right "lsr", SignedRight "asr", Rotate "ror", }
}

impl Shift {
    #[inline]
    pub fn by(self, count: u32) -> u32 {
        (self as u32) << 22 | count << 10
    }
}

spelled! {
    /// How the low part of a register becomes a whole operand.
    Extend {
        UnsignedByte "uxtb", UnsignedHalf "uxth", UnsignedWord "uxtw", UnsignedDouble "uxtx",
        SignedByte "sxtb", SignedHalf "sxth", SignedWord "sxtw", SignedDouble "sxtx",
    }
}

impl Extend {
    #[inline]
    pub fn new(from: Size, is_signed: bool) -> Extend {
        Extend::ALL[from as usize + 4 * usize::from(is_signed)]
    }

    #[inline]
    pub fn from(self) -> Size {
        Size::ALL[self as usize % 4]
    }

    /// The bits for extending and then shifting left by at most four.
    #[inline]
    pub fn by(self, count: u32) -> u32 {
        (self as u32) << 13 | count << 10
    }
}
