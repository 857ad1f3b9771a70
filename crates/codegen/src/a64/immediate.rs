//! The constants that fit in an instruction. Each function gives the bits to put there.

use quad_target::aarch64::logical_immediate;

use super::register::Size;

/// The low bits of `value` that a register of this size holds.
#[inline]
pub fn truncated(value: i64, size: Size) -> u64 {
    value as u64 & ones(size.bits())
}

/// A number with its low `count` bits set, from 1 to 64.
#[inline]
pub fn ones(count: u32) -> u64 {
    u64::MAX >> (64 - count)
}

/// For `add`, `sub` and `cmp`: twelve bits, which may be shifted by twelve.
#[inline]
pub fn arithmetic(value: i64) -> Option<u32> {
    match value {
        0..0x1000 => Some((value as u32) << 10),
        0x1000..0x100_0000 if value & 0xfff == 0 => Some(1 << 22 | (value as u32) >> 2),
        _ => None,
    }
}

/// For `and`, `orr`, `eor` and `tst`.
#[inline]
pub fn logical(value: i64, size: Size) -> Option<u32> {
    Some(logical_immediate(truncated(value, size), size.bits())? << 10)
}

/// The inverse of [`logical`].
pub fn logical_value(word: u32, size: Size) -> u64 {
    let rotation = word >> 16 & 63;
    let pattern = word >> 10 & 63;
    let period = 1 << (word >> 16 & 64 | !pattern & 63).ilog2();
    let run = ones((pattern & (period - 1)) + 1);
    let repeated = run.wrapping_mul(u64::MAX / ones(period));
    truncated(repeated.rotate_right(rotation) as i64, size)
}

/// For `movz` and `movk`: sixteen bits, and which of a register's four parts they go in.
#[inline]
pub fn half(bits: u64, part: u32) -> u32 {
    part << 21 | (bits as u32 & 0xffff) << 5
}

/// [`half`], if all the other parts of `value` are zero.
#[inline]
pub fn only_half(value: u64) -> Option<u32> {
    let part = value.trailing_zeros() % 64 / 16;
    let bits = value >> (16 * part);
    (bits <= 0xffff).then(|| half(bits, part))
}

/// For `fmov`: a sign, three bits of exponent and four of fraction.
pub fn float(value: f64) -> Option<u32> {
    let bits = value.to_bits();
    let byte = (bits >> 56 & 0x80 | bits >> 48 & 0x7f) as u32;
    (float_value(byte << 13).to_bits() == bits).then_some(byte << 13)
}

/// The inverse of [`float`].
pub fn float_value(word: u32) -> f64 {
    let byte = u64::from(word >> 13 & 0xff);
    let exponent = if byte & 0x40 == 0 { 0x400 } else { 0x3fc };
    f64::from_bits((byte & 0x80) << 56 | exponent << 52 | (byte & 0x3f) << 48)
}

/// For `movi`: eight bits, in two groups.
pub fn vector_byte(byte: u8) -> u32 {
    u32::from(byte >> 5) << 16 | u32::from(byte & 31) << 5
}

/// The two numbers of a bit-field instruction: how far it rotates, and the last bit that it takes.
#[inline]
fn bit_field(size: Size, rotation: u32, last: u32) -> u32 {
    u32::from(size == Size::Double) << 22 | (rotation % size.bits()) << 16 | last << 10
}

/// Takes `width` bits from bit `low` on, and puts them at the bottom.
#[inline]
pub fn extraction(size: Size, low: u32, width: u32) -> u32 {
    bit_field(size, low, low + width - 1)
}

/// Takes `width` bits from the bottom, and puts them from bit `low` on.
#[inline]
pub fn insertion(size: Size, low: u32, width: u32) -> u32 {
    bit_field(size, size.bits() - low, width - 1)
}

/// For `extr` and `ror`: the first bit to take from a pair of registers.
pub fn rotation(size: Size, count: u32) -> u32 {
    bit_field(size, 0, count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rotated_run_is_a_logical_immediate() {
        let mut count = 0;
        for period in [2, 4, 8, 16, 32, 64] {
            for length in 1..period {
                let repeated = ones(length) * (u64::MAX / ones(period));
                for rotation in 0..period {
                    let value = repeated.rotate_right(rotation);
                    let word = logical(value as i64, Size::Double).unwrap();
                    assert_eq!(logical_value(word, Size::Double), value);
                    count += 1;
                }
            }
        }
        assert_eq!(count, 5334);
        for value in [0, -1, 5, 0x1234] {
            assert_eq!(logical(value, Size::Word), None);
            assert_eq!(logical(value, Size::Double), None);
        }
    }

    #[test]
    fn a_float_is_an_immediate_only_if_it_is_exact() {
        for value in [1.0, -2.0, 0.125, 31.0, 1.9375] {
            assert_eq!(float(value).map(float_value), Some(value));
        }
        for value in [0.0, 0.1, 32.0, 0.0625, f64::NAN, f64::INFINITY] {
            assert_eq!(float(value), None);
        }
    }
}
