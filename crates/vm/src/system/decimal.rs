//! Floating-point numbers to text and back, exactly.
//!
//! A finite number is an integer times a power of two. To print it with `p` digits after the point, it is multiplied by
//! `10^p` in integers of any length, and rounded once.

use num_bigint::BigUint;
use quad_ir::Type;

use super::{Arguments, extended, float_of_size};
use crate::machine::{Flow, Machine, floats};
use crate::memory::Word;

/// No `long double` has more digits than this that are not zero.
const MOST_DIGITS: usize = 17_000;

/// The magnitude `significand * 2^exponent`.
#[derive(Clone, Copy)]
struct Number {
    significand: u64,
    exponent: i32,
    /// Whether a remainder rounds the magnitude up, unless it is rounded to the nearest.
    rounds_up: Option<bool>,
}

impl Number {
    /// This times `10^power`, rounded to an integer.
    fn scaled(self, power: i32) -> String {
        let part =
            |twos: i32, tens: i32| BigUint::from(10u8).pow(tens.max(0) as u32) << twos.max(0);
        let numerator = part(self.exponent, power) * self.significand;
        let denominator = part(-self.exponent, -power);
        let quotient = &numerator / &denominator;
        let twice_the_rest = (numerator - &quotient * &denominator) << 1u8;
        let is_up = match self.rounds_up {
            Some(is_up) => is_up && twice_the_rest != BigUint::ZERO,
            None => {
                twice_the_rest > denominator || twice_the_rest == denominator && quotient.bit(0)
            }
        };
        (quotient + u8::from(is_up)).to_string()
    }

    fn fixed(self, precision: usize) -> (String, String) {
        let exact = precision.min(MOST_DIGITS);
        let mut whole = format!("{:0>1$}", self.scaled(exact as i32), exact + 1);
        let fraction = whole.split_off(whole.len() - exact);
        (whole, fraction + &"0".repeat(precision - exact))
    }

    /// The digits before and after the point, and the power of ten.
    fn scientific(self, precision: usize) -> (String, String, i32) {
        if self.significand == 0 {
            return ("0".into(), "0".repeat(precision), 0);
        }
        let exact = precision.min(MOST_DIGITS);
        // An estimate that is never too high.
        let mut power = libm::floor(
            f64::from(self.significand.ilog2() as i32 + self.exponent) * std::f64::consts::LOG10_2,
        ) as i32;
        let mut digits = self.scaled(exact as i32 - power);
        while digits.len() > exact + 1 {
            power += 1;
            digits = self.scaled(exact as i32 - power);
        }
        let fraction = digits.split_off(1);
        (digits, fraction + &"0".repeat(precision - exact), power)
    }

    /// As glibc does it: a `double` has one bit before the point, and a `long double` four.
    fn hexadecimal(self, precision: Option<usize>, is_long: bool) -> (String, String, i32) {
        let (mut bits, mut places, mut power) =
            (u128::from(self.significand), 15, self.exponent + 60);
        if !is_long {
            power = (self.exponent + 63).max(-1022);
            bits = bits
                .checked_shr((power - 52 - self.exponent) as u32)
                .unwrap_or(0);
            places = 13;
        }
        if let Some(kept) = precision.filter(|&kept| kept < places) {
            let unit = 1 << (4 * (places - kept));
            let rest = bits % unit;
            bits /= unit;
            bits += u128::from(
                self.rounds_up
                    .map_or(2 * rest + bits % 2 > unit, |is_up| is_up && rest != 0),
            );
            places = kept;
        }
        if bits >> (4 * places) > 15 {
            bits >>= 4;
            power += 4;
        }
        let mut whole = format!("{bits:00$x}", places + 1);
        let fraction = whole.split_off(1);
        let fraction = precision.map_or(fraction.trim_end_matches('0').into(), |precision| {
            fraction.clone() + &"0".repeat(precision - places)
        });
        (
            whole,
            fraction,
            if self.significand == 0 { 0 } else { power },
        )
    }

    /// For `%a`, `%e`, `%f` or `%g`, without a sign or `0x`.
    fn text(
        self,
        letter: u8,
        precision: Option<usize>,
        is_alternative: bool,
        is_long: bool,
    ) -> String {
        let digits = precision.unwrap_or(6);
        let with_power = |(whole, fraction, power): (String, String, i32)| {
            (whole, fraction, format!("e{power:+03}"))
        };
        let without_power = |(whole, fraction)| (whole, fraction, String::new());
        let (whole, mut fraction, suffix) = match letter {
            b'a' => {
                let (whole, fraction, power) = self.hexadecimal(precision, is_long);
                (whole, fraction, format!("p{power:+}"))
            }
            b'e' => with_power(self.scientific(digits)),
            b'f' => without_power(self.fixed(digits)),
            _ => match self.scientific(digits.max(1) - 1) {
                (.., power) if (-4..digits.max(1) as i32).contains(&power) => {
                    without_power(self.fixed((digits.max(1) as i32 - 1 - power) as usize))
                }
                parts => with_power(parts),
            },
        };
        if letter == b'g' && !is_alternative {
            fraction.truncate(fraction.trim_end_matches('0').len());
        }
        let point = if fraction.is_empty() && !is_alternative {
            ""
        } else {
            "."
        };
        format!("{whole}{point}{fraction}{suffix}")
    }
}

impl Machine {
    /// Writes the text if it fits, and gives its length. The flags are 1 for `#` and 2 for `L`.
    pub(super) fn format_float(
        &mut self,
        [buffer, room, low, high, letter, precision, flags, _]: Arguments,
    ) -> Flow<u64> {
        let bits = extended(low, high);
        let is_negative = bits >> 79 != 0;
        let biased = (bits >> 64) as i32 & 0x7fff;
        let rounds_up = [None, Some(is_negative), Some(!is_negative), Some(false)]
            [self.registers.fenv as usize >> 10 & 3];
        let number = Number {
            significand: low.bits,
            exponent: if low.bits == 0 {
                0
            } else {
                biased.max(1) - 16446
            },
            rounds_up,
        };
        let precision = usize::try_from(precision.bits as i64)
            .ok()
            .map(|precision| precision.min(1 << 24));
        let letter = letter.bits as u8;
        let mut text = match biased {
            0x7fff if low.bits << 1 == 0 => "inf".into(),
            0x7fff => "nan".into(),
            _ => number.text(
                letter.to_ascii_lowercase(),
                precision,
                flags.bits & 1 != 0,
                flags.bits & 2 != 0,
            ),
        };
        if letter.is_ascii_uppercase() {
            text.make_ascii_uppercase();
        }
        let length = text.len() as u64;
        if length <= room.bits {
            let address = self.writable(buffer, length)?;
            self.memory.write_bytes(address, text.as_bytes());
        }
        self.charge(16 * length + u64::from(number.exponent.unsigned_abs()))?;
        Ok(length)
    }

    /// Stores the number that is the whole of the text, in `size` bytes. Gives 1 if it is out of range.
    pub(super) fn parse_float(
        &mut self,
        text: Word,
        length: u64,
        result: Word,
        size: u64,
    ) -> Flow<u64> {
        let bytes = self
            .memory
            .bytes(self.readable(text, length)?, length as u32);
        self.charge(length.saturating_mul(16 + length / 16))?;
        let mut text = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
        if text.contains('x') && !text.contains('p') {
            text += "p0";
        }
        let ty: Type = float_of_size(size);
        let mut fenv = floats::without_exceptions(self.registers.fenv);
        let bits = floats::parse(ty, &text, &mut fenv).unwrap_or_default();
        self.write_number(result, ty.bits() / 8, bits)?;
        Ok((fenv & (floats::OVERFLOW | floats::UNDERFLOW) != 0).into())
    }
}
