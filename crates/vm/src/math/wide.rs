//! Floating-point numbers with 128 significant bits, made of integers.
//!
//! Nothing is rounded: bits that do not fit are dropped, so each operation may be wrong in its last two bits or so.
//! The exponent has far more range than any type of C, so no step of a formula overflows.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// `significand * 2^(exponent - 127)`. The top bit of the significand is set, unless the number is zero.
#[derive(Debug, Clone, Copy)]
pub struct Wide {
    pub is_negative: bool,
    pub exponent: i32,
    pub significand: u128,
}

/// The exponent of infinity, and minus that of zero. So magnitudes compare as their fields do.
const ENDLESS: i32 = 1 << 24;

const QUAD_BIAS: i32 = 16383;
const QUAD_INFINITY: u128 = 0x7fff << 112;

/// `1 / n`, for the terms of series.
static RECIPROCALS: [Wide; 256] = {
    let mut table = [Wide::ZERO; 256];
    let mut n = 1;
    while n < table.len() {
        table[n] = Wide::ratio(1, n as u64);
        n += 1;
    }
    table
};

impl Wide {
    pub const ZERO: Wide = Wide::new(0, 0);
    pub const HALF: Wide = Wide::power_of_two(-1);
    pub const ONE: Wide = Wide::power_of_two(0);
    pub const TWO: Wide = Wide::power_of_two(1);
    pub const INFINITY: Wide = Wide::power_of_two(ENDLESS);
    /// Finite, and too large for any type.
    pub const HUGE: Wide = Wide::power_of_two(1 << 20);
    /// Not zero, and too small for any type.
    pub const TINY: Wide = Wide::power_of_two(-(1 << 20));

    /// The significand's top bit need not be set.
    pub const fn new(significand: u128, exponent: i32) -> Wide {
        if significand == 0 {
            return Wide {
                is_negative: false,
                exponent: -ENDLESS,
                significand,
            };
        }
        let shift = significand.leading_zeros();
        Wide {
            is_negative: false,
            exponent: exponent - shift as i32,
            significand: significand << shift,
        }
    }

    pub const fn power_of_two(exponent: i32) -> Wide {
        Wide::new(1 << 127, exponent)
    }

    pub const fn integer(number: i64) -> Wide {
        Wide::new(number.unsigned_abs() as u128, 127).with_sign(number < 0)
    }

    /// Long division, in two digits of 64 bits.
    pub const fn ratio(numerator: u64, denominator: u64) -> Wide {
        let top = Wide::new(numerator as u128, 127);
        let bottom = denominator as u128;
        let first = top.significand / bottom;
        let shift = first.leading_zeros();
        let second = ((top.significand % bottom) << shift) / bottom;
        Wide::new(first << shift | second, top.exponent - shift as i32)
    }

    pub fn reciprocal_of(n: usize) -> Wide {
        RECIPROCALS[n]
    }

    /// From IEEE 754's binary128. A NaN gives nothing.
    pub fn from_quad(bits: u128) -> Option<Wide> {
        let biased = (bits >> 112) as i32 & 0x7fff;
        let fraction = bits << 16 >> 1;
        let magnitude = match biased {
            0x7fff if fraction != 0 => return None,
            0x7fff => Wide::INFINITY,
            0 => Wide::new(fraction, 1 - QUAD_BIAS),
            _ => Wide::new(1 << 127 | fraction, biased - QUAD_BIAS),
        };
        Some(magnitude.with_sign(bits >> 127 != 0))
    }

    /// To binary128, dropping bits. A finite number stays finite, and one that is not zero stays so.
    pub fn to_quad(self) -> u128 {
        let biased = self.exponent + QUAD_BIAS;
        let magnitude = if self.is_zero() {
            0
        } else if self.is_infinite() {
            QUAD_INFINITY
        } else if biased >= 0x7fff {
            QUAD_INFINITY - 1
        } else if biased > 0 {
            (biased as u128) << 112 | self.significand << 1 >> 16
        } else {
            let kept = self.significand.checked_shr((16 - biased) as u32);
            kept.unwrap_or(0).max(1)
        };
        u128::from(self.is_negative) << 127 | magnitude
    }

    /// For a normal number.
    pub fn from_double(number: f64) -> Wide {
        let bits = number.to_bits();
        let exponent = (bits >> 52 & 0x7ff) as i32 - 1023;
        Wide::new(1 << 127 | u128::from(bits) << 75, exponent).with_sign(number < 0.0)
    }

    /// For a number in the normal range.
    pub fn to_double(self) -> f64 {
        let magnitude = libm::scalbn(self.significand as f64, self.exponent - 127);
        if self.is_negative {
            -magnitude
        } else {
            magnitude
        }
    }

    pub fn is_zero(self) -> bool {
        self.significand == 0
    }

    pub fn is_infinite(self) -> bool {
        self.exponent >= ENDLESS
    }

    pub const fn with_sign(self, is_negative: bool) -> Wide {
        Wide {
            is_negative,
            ..self
        }
    }

    pub fn abs(self) -> Wide {
        self.with_sign(false)
    }

    /// This times `2^power`.
    pub fn scaled(self, power: i32) -> Wide {
        Wide::new(self.significand, self.exponent + power).with_sign(self.is_negative)
    }

    /// The nearest number that has only so many significant bits.
    pub fn rounded_to(self, bits: u32) -> Wide {
        let kept = ((self.significand >> (127 - bits)) + 1) >> 1;
        Wide::new(kept, self.exponent + 128 - bits as i32).with_sign(self.is_negative)
    }

    /// For a magnitude below `2^62`.
    pub fn nearest_integer(self) -> i64 {
        if self.exponent < -1 {
            return 0;
        }
        let halves = (self.significand >> (126 - self.exponent)) as i64;
        let magnitude = (halves + 1) >> 1;
        if self.is_negative {
            -magnitude
        } else {
            magnitude
        }
    }

    /// What is left after taking out every multiple of `2^power`, with the same sign.
    pub fn modulo_power_of_two(self, power: i32) -> Wide {
        let multiple_bits = (self.exponent + 1 - power).max(0) as u32;
        let mask = u128::MAX.checked_shr(multiple_bits).unwrap_or(0);
        Wide::new(self.significand & mask, self.exponent).with_sign(self.is_negative)
    }

    pub fn is_integer(self) -> bool {
        self.modulo_power_of_two(0).is_zero()
    }

    pub fn is_odd_integer(self) -> bool {
        self.modulo_power_of_two(1).abs() == Wide::ONE
    }

    /// Whether adding this to `sum` would change only bits that are not to be trusted anyway.
    pub fn is_negligible_beside(self, sum: Wide) -> bool {
        self.is_zero() || self.exponent < sum.exponent - 120
    }

    /// Newton's method doubles the right bits with each step, and starts here from 63.
    pub fn sqrt(self) -> Wide {
        if self.is_zero() {
            return self;
        }
        let is_even = self.exponent % 2 == 0;
        let square = self.significand >> if is_even { 1 } else { 0 };
        let guess = Wide::new(square.isqrt() << 64, self.exponent >> 1);
        (guess + self / guess).scaled(-1)
    }

    fn magnitude(self) -> (i32, u128) {
        (self.exponent, self.significand)
    }
}

impl Neg for Wide {
    type Output = Wide;

    fn neg(self) -> Wide {
        self.with_sign(!self.is_negative)
    }
}

impl Add for Wide {
    type Output = Wide;

    fn add(self, other: Wide) -> Wide {
        let (large, small) = if self.magnitude() >= other.magnitude() {
            (self, other)
        } else {
            (other, self)
        };
        let distance = (large.exponent - small.exponent) as u32;
        let aligned = small.significand.checked_shr(distance).unwrap_or(0);
        let sum = if large.is_negative != small.is_negative {
            Wide::new(large.significand - aligned, large.exponent)
        } else {
            match large.significand.overflowing_add(aligned) {
                (sum, false) => Wide::new(sum, large.exponent),
                (sum, true) => Wide::new(1 << 127 | sum >> 1, large.exponent + 1),
            }
        };
        sum.with_sign(large.is_negative && !sum.is_zero())
    }
}

impl Sub for Wide {
    type Output = Wide;

    fn sub(self, other: Wide) -> Wide {
        self + -other
    }
}

impl Mul for Wide {
    type Output = Wide;

    /// The upper half of the product, from digits of 64 bits.
    fn mul(self, other: Wide) -> Wide {
        let digits = |number: u128| (number >> 64, u128::from(number as u64));
        let (high, low) = digits(self.significand);
        let (other_high, other_low) = digits(other.significand);
        let product = high * other_high + ((high * other_low) >> 64) + ((low * other_high) >> 64);
        Wide::new(product, self.exponent + other.exponent + 1)
            .with_sign(self.is_negative != other.is_negative)
    }
}

impl Div for Wide {
    type Output = Wide;

    /// A reciprocal of 63 bits gives half the quotient, and then the other half from what remains.
    /// The divisor is not zero.
    fn div(self, other: Wide) -> Wide {
        let digit = u128::MAX / (other.significand >> 64);
        let reciprocal = Wide::new(digit, 62 - other.exponent).with_sign(other.is_negative);
        let first = self * reciprocal;
        let quotient = first + (self - first * other) * reciprocal;
        quotient.with_sign(first.is_negative)
    }
}

impl PartialEq for Wide {
    fn eq(&self, other: &Wide) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Wide {
    fn partial_cmp(&self, other: &Wide) -> Option<Ordering> {
        let is_below_zero = |number: &Wide| number.is_negative && !number.is_zero();
        let by_magnitude = self.magnitude().cmp(&other.magnitude());
        Some(match (is_below_zero(self), is_below_zero(other)) {
            (false, false) => by_magnitude,
            (true, true) => by_magnitude.reverse(),
            (true, false) => Ordering::Less,
            (false, true) => Ordering::Greater,
        })
    }
}
