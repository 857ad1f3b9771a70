//! The unit of memory: eight bytes, and a shadow that says what is known about them.
//!
//! The shadow of a number has a bit set for each bit that is undefined. The shadow of a pointer is its identity:
//!
//! ```text
//!  63 62   61       60..44     43..26      25..0
//! | 1  0 | sealed | member | generation | object |
//! ```
//!
//! `object` is a row of the table of objects, and `generation` tells that row's tenants apart. A pointer that is
//! `sealed` may not be written through, and one with a `member` reaches only that part of its object. A pointer whose
//! shadow is zero came from an integer, and belongs to whatever is at its address.

use quad_ir::{Type, eval};

pub const IDENTITY: u64 = 1 << 63;
pub const SEALED: u64 = 1 << 61;
pub const MEMBER_SHIFT: u32 = 44;
pub const MEMBER: u64 = SEALED - (1 << MEMBER_SHIFT);
pub const NEXT_GENERATION: u64 = 1 << 26;
pub const GENERATION: u64 = (1 << MEMBER_SHIFT) - NEXT_GENERATION;
pub const OBJECT: u64 = NEXT_GENERATION - 1;

/// A word as memory keeps it. Zeroed arrays of these cost nothing until they are touched.
pub type Stored = [u64; 2];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Word {
    pub bits: u64,
    pub shadow: u64,
}

impl Word {
    pub const fn number(bits: u64) -> Word {
        Word { bits, shadow: 0 }
    }

    pub const fn undefined(bits: u64) -> Word {
        Word { bits, shadow: !0 }
    }

    /// A number with some undefined bits. A mask that would pass for an identity loses its top bit.
    #[inline]
    pub fn partly_defined(bits: u64, undefined: u64) -> Word {
        let shadow = if undefined >> 62 == 2 {
            undefined ^ IDENTITY
        } else {
            undefined
        };
        Word { bits, shadow }
    }

    #[inline]
    pub fn has_identity(self) -> bool {
        self.shadow >> 62 == 2
    }

    #[inline]
    pub fn undefined_bits(self) -> u64 {
        if self.has_identity() { 0 } else { self.shadow }
    }

    #[inline]
    pub fn is_defined(self) -> bool {
        self.undefined_bits() == 0
    }

    /// The same for all pointers into one object.
    #[inline]
    pub fn key(self) -> u64 {
        self.shadow & !(SEALED | MEMBER)
    }

    #[inline]
    #[must_use]
    pub fn plus(self, bytes: u64) -> Word {
        Word {
            bits: self.bits.wrapping_add(bytes),
            ..self
        }
    }

    /// This word, with the bits under `mask` taken from `other`.
    #[inline]
    #[must_use]
    pub fn merged(self, other: Word, mask: u64) -> Word {
        Word::partly_defined(
            self.bits & !mask | other.bits & mask,
            self.undefined_bits() & !mask | other.shadow & mask,
        )
    }
}

impl From<Stored> for Word {
    #[inline]
    fn from([bits, shadow]: Stored) -> Word {
        Word { bits, shadow }
    }
}

impl From<Word> for Stored {
    #[inline]
    fn from(word: Word) -> Stored {
        [word.bits, word.shadow]
    }
}

/// A number of any type, zero-extended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Datum {
    pub bits: u128,
    pub undefined: u128,
}

impl Datum {
    pub fn defined(bits: u128) -> Datum {
        Datum { bits, undefined: 0 }
    }

    pub fn is_defined(self) -> bool {
        self.undefined == 0
    }

    /// The low word and the high one. In a cell, a narrow value is sign-extended, and so is its shadow.
    pub(crate) fn to_words(self, ty: Type) -> [Word; 2] {
        let bits = eval::sign_extend(ty, eval::truncate(ty, self.bits));
        let undefined = eval::sign_extend(ty, eval::truncate(ty, self.undefined));
        [0, 64]
            .map(|shift| Word::partly_defined((bits >> shift) as u64, (undefined >> shift) as u64))
    }
}
