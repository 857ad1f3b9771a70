//! Constants of the decimal floating types, in IEEE 754's encoding with a binary integer significand (BID).
//!
//! A finite number is a whole *coefficient* times a power of ten, and is not normalised: `1.50DD` is 150 × 10⁻², and has other bits
//! than `1.5DD`. After the sign come the biased exponent and then the coefficient. A coefficient that needs more bits than are left
//! starts with binary 100. Those three bits are then dropped, and `11` before the exponent says so.
//!
//! Only conversions are folded here. The arithmetic is libgcc's, at run time.

use crate::types::DecimalKind;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Decimal {
    pub is_negative: bool,
    pub magnitude: Magnitude,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Magnitude {
    /// The coefficient may have any number of digits.
    Finite {
        digits: String,
        exponent: i64,
    },
    Infinite,
    NotANumber,
}

const INFINITY: u128 = 0b11110;
const NOT_A_NUMBER: u128 = 0b11111;

struct Format {
    bits: u32,
    exponent_bits: u32,
    precision: usize,
    bias: i64,
}

impl Format {
    fn of(kind: DecimalKind) -> Format {
        let (exponent_bits, precision, bias) = match kind {
            DecimalKind::Decimal32 => (8, 7, 101),
            DecimalKind::Decimal64 => (10, 16, 398),
            DecimalKind::Decimal128 => (14, 34, 6176),
        };
        Format {
            bits: kind.carrier().bits(),
            exponent_bits,
            precision,
            bias,
        }
    }

    fn coefficient_bits(&self) -> u32 {
        self.bits - 1 - self.exponent_bits
    }

    /// A quarter of the exponent's patterns start with `11`.
    fn largest_exponent(&self) -> i64 {
        (3 << (self.exponent_bits - 2)) - 1 - self.bias
    }

    /// Gives the nearest coefficient and exponent that fit, or nothing if the number is too large.
    fn round(&self, digits: &str, mut exponent: i64) -> Option<(u128, i64)> {
        let digits = digits.trim_start_matches('0');
        let excess = (digits.len() as i64 - self.precision as i64)
            .max(-self.bias - exponent)
            .max(0);
        exponent += excess;
        let Some(kept) = digits.len().checked_sub(excess as usize) else {
            return Some((0, exponent));
        };
        let (kept, dropped) = digits.split_at(kept);
        let mut coefficient: u128 = kept.parse().unwrap_or(0);
        let dropped = dropped.trim_end_matches('0');
        if dropped > "5" || dropped == "5" && coefficient % 2 == 1 {
            coefficient += 1;
        }
        let limit = 10_u128.pow(self.precision as u32);
        if coefficient == limit {
            coefficient /= 10;
            exponent += 1;
        }
        if coefficient == 0 {
            return Some((0, exponent.min(self.largest_exponent())));
        }
        while exponent > self.largest_exponent() {
            coefficient *= 10;
            exponent -= 1;
            if coefficient >= limit {
                return None;
            }
        }
        Some((coefficient, exponent))
    }
}

impl Decimal {
    /// Reads text such as `-1.5e3`, `inf` or `NaN`.
    pub fn parse(text: &str) -> Option<Decimal> {
        let is_negative = text.starts_with('-');
        let magnitude = match text.trim_start_matches('-') {
            "inf" => Magnitude::Infinite,
            "NaN" => Magnitude::NotANumber,
            text => {
                let (number, exponent) = text.split_once('e').unwrap_or((text, "0"));
                let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
                let digits = format!("{whole}{fraction}");
                if !digits.bytes().all(|digit| digit.is_ascii_digit()) {
                    return None;
                }
                // It may have too many digits for an integer.
                let exponent = exponent.parse::<f64>().ok()?.clamp(-1e12, 1e12) as i64;
                Magnitude::Finite {
                    digits,
                    exponent: exponent - fraction.len() as i64,
                }
            }
        };
        Some(Decimal {
            is_negative,
            magnitude,
        })
    }

    /// The exact value of a binary float, with no zeros at the end of its fraction.
    pub fn from_binary(value: f64) -> Option<Decimal> {
        if !value.is_finite() {
            return Decimal::parse(&value.to_string());
        }
        let exact = format!("{value:.1074}");
        Decimal::parse(exact.trim_end_matches('0'))
    }

    pub fn encode(&self, kind: DecimalKind) -> u128 {
        let format = Format::of(kind);
        let special = |code: u128| code << (format.bits - 6);
        let magnitude = match &self.magnitude {
            Magnitude::Finite { digits, exponent }
                if let Some((coefficient, exponent)) = format.round(digits, *exponent) =>
            {
                let biased = (exponent + format.bias) as u128;
                let room = format.coefficient_bits();
                if coefficient >> room == 0 {
                    biased << room | coefficient
                } else {
                    0b11 << (format.bits - 3)
                        | biased << (room - 2)
                        | coefficient & low_bits(room - 2)
                }
            }
            Magnitude::Finite { .. } | Magnitude::Infinite => special(INFINITY),
            Magnitude::NotANumber => special(NOT_A_NUMBER),
        };
        u128::from(self.is_negative) << (format.bits - 1) | magnitude
    }

    pub fn decode(bits: u128, kind: DecimalKind) -> Decimal {
        let format = Format::of(kind);
        let magnitude = match bits >> (format.bits - 6) & low_bits(5) {
            INFINITY => Magnitude::Infinite,
            NOT_A_NUMBER => Magnitude::NotANumber,
            top => {
                let (room, implied) = if top >> 3 == 0b11 {
                    (format.coefficient_bits() - 2, 0b100)
                } else {
                    (format.coefficient_bits(), 0)
                };
                let coefficient = implied << room | bits & low_bits(room);
                let biased = bits >> room & low_bits(format.exponent_bits);
                // A coefficient with too many digits counts as zero.
                let is_canonical = coefficient < 10_u128.pow(format.precision as u32);
                let digits = if is_canonical { coefficient } else { 0 }.to_string();
                Magnitude::Finite {
                    digits,
                    exponent: biased as i64 - format.bias,
                }
            }
        };
        Decimal {
            is_negative: bits >> (format.bits - 1) & 1 == 1,
            magnitude,
        }
    }

    pub fn is_zero(&self) -> bool {
        matches!(&self.magnitude, Magnitude::Finite { digits, .. } if digits.bytes().all(|digit| digit == b'0'))
    }

    /// Its whole part, if that fits.
    pub fn truncated(&self) -> Option<i128> {
        let Magnitude::Finite { digits, exponent } = &self.magnitude else {
            return None;
        };
        let coefficient: i128 = digits.parse().ok()?;
        let scale = 10_i128.checked_pow(exponent.unsigned_abs() as u32);
        let whole = match scale {
            _ if coefficient == 0 => 0,
            Some(scale) if *exponent < 0 => coefficient / scale,
            None if *exponent < 0 => 0,
            _ => coefficient.checked_mul(scale?)?,
        };
        Some(if self.is_negative { -whole } else { whole })
    }
}

impl std::fmt::Display for Decimal {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let sign = if self.is_negative { "-" } else { "" };
        match &self.magnitude {
            Magnitude::Finite { digits, exponent } => write!(out, "{sign}{digits}e{exponent}"),
            Magnitude::Infinite => write!(out, "{sign}inf"),
            Magnitude::NotANumber => write!(out, "{sign}nan"),
        }
    }
}

fn low_bits(count: u32) -> u128 {
    (1 << count) - 1
}
