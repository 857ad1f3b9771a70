//! What the VM knows about a value besides its bits.
//!
//! Every byte of the program's memory has a shadow byte, and every value has a shadow of its own size. A shadow byte
//! whose top two bits differ is a piece of a *tag*, the identity of the object that a pointer came from. Any other is a
//! mask of the bits that are undefined. So whatever copies a value, even byte by byte, copies all that is known of it.

/// A pointer's identity is in its low 32 bits, and in its high bits how often that identity has been used before.
pub type Tag = u64;

/// The top bit of each byte.
pub const TOP_BITS: u64 = 0x8080_8080_8080_8080;
/// Marks a tag that is only a guess, made from the pointer's address. It makes accesses fast while it is right, and is
/// ignored when it is wrong.
pub const GUESS_BIT: u8 = 39;
pub const UNDEFINED: u8 = 0xff;

#[inline]
fn tag_bits(shadow: u64) -> u64 {
    (shadow ^ shadow << 1) & TOP_BITS
}

#[inline]
pub fn is_tag(shadow: u64) -> bool {
    tag_bits(shadow) == TOP_BITS
}

/// The undefined bits of a word.
#[inline]
pub fn undefined(shadow: u64) -> u64 {
    shadow & !((tag_bits(shadow) >> 7) * 0xff)
}

/// Spreads 28 bits over four bytes that are all pieces of a tag.
#[inline]
pub fn encode(number: u32) -> u32 {
    (number & 0x7f | number << 1 & 0x7f00 | number << 2 & 0x7f_0000 | number << 3 & 0x7f00_0000)
        + 0x4040_4040
}

#[inline]
pub fn decode(pieces: u32) -> u32 {
    let digits = pieces.wrapping_sub(0x4040_4040);
    digits & 0x7f | digits >> 1 & 0x3f80 | digits >> 2 & 0x1f_c000 | digits >> 3 & 0xfe0_0000
}

/// A value of any type, zero-extended.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Datum {
    pub bits: u128,
    pub shadow: u128,
}

impl Datum {
    pub const UNDEFINED: Datum = Datum {
        bits: 0,
        shadow: u128::MAX,
    };

    /// A byte of the mask that would look like a piece of a tag gives up its top two bits, which then count as defined.
    #[inline]
    pub fn new(bits: u128, undefined: u128) -> Datum {
        let shadow = by_words(undefined, |mask| mask & !((tag_bits(mask) >> 7) * 0xc0));
        Datum { bits, shadow }
    }

    #[inline]
    pub fn undefined(self) -> u128 {
        by_words(self.shadow, undefined)
    }

    #[inline]
    pub fn is_defined(self) -> bool {
        self.undefined() == 0
    }

    #[inline]
    pub fn pointer(self) -> Pointer {
        Pointer {
            address: self.bits as u64,
            shadow: self.shadow as u64,
        }
    }
}

#[inline]
fn by_words(wide: u128, change: impl Fn(u64) -> u64) -> u128 {
    if wide == 0 {
        0
    } else {
        u128::from(change((wide >> 64) as u64)) << 64 | u128::from(change(wide as u64))
    }
}

impl From<u64> for Datum {
    #[inline]
    fn from(bits: u64) -> Datum {
        Datum {
            bits: bits.into(),
            shadow: 0,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Pointer {
    pub address: u64,
    pub shadow: u64,
}

impl Pointer {
    /// A pointer that takes the identity of whatever is at its address.
    #[inline]
    pub fn plain(address: u64) -> Pointer {
        Pointer { address, shadow: 0 }
    }

    /// Its identity, unless that is a guess.
    #[inline]
    pub fn tag(self) -> Option<Tag> {
        (is_tag(self.shadow) && self.shadow >> GUESS_BIT & 1 == 0).then_some(self.shadow)
    }

    #[inline]
    pub fn plus(self, bytes: u64) -> Pointer {
        Pointer {
            address: self.address.wrapping_add(bytes),
            ..self
        }
    }
}

impl From<Pointer> for Datum {
    #[inline]
    fn from(pointer: Pointer) -> Datum {
        Datum {
            bits: pointer.address.into(),
            shadow: pointer.shadow.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_number_becomes_pieces_of_a_tag() {
        for number in (0..1 << 28).step_by(9973).chain([127, 128, (1 << 28) - 1]) {
            let tag = u64::from(encode(number)) * (1 << 32 | 1);
            assert!(is_tag(tag));
            assert_eq!((decode(encode(number)), undefined(tag)), (number, 0));
        }
    }

    #[test]
    fn a_mask_never_grows_or_turns_into_a_tag() {
        for mask in 0..=0xff {
            let kept = Datum::new(0, mask).undefined();
            assert_eq!((kept & !mask, kept & 0x3f), (0, mask & 0x3f));
        }
        assert_eq!(Datum::UNDEFINED.undefined(), u128::MAX);
    }
}
