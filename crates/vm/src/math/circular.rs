//! The trigonometric functions and their inverses.
//!
//! An angle is split into whole quarter turns, and a rest within π/4 of zero for which Taylor's series is short. The
//! subtraction cancels as many bits as the angle has before its point, so it needs that many more bits of π.

use num_bigint::{BigInt, Sign};

use super::exponential::odd_series;
use super::wide::Wide;
use super::{Answer, Trouble};

pub const PI: Wide = Wide::new(0xc90fdaa22168c234c4c6628b80dc1cd1, 1);
const TWO_OVER_PI: Wide = Wide::new(0xa2f9836e4e441529fc2757d1f534ddc1, -1);
/// The first 96 bits of π/2, whose product with a number of quarter turns is exact, and the next 128 (Cody and Waite).
const HALF_PI_HEAD: Wide = Wide::new(0xc90fdaa22168c234c4c6628b00000000, 0);
const HALF_PI_TAIL: Wide = Wide::new(0x80dc1cd129024e088a67cc74020bbea6, -96);
/// From this exponent on, those are too few.
const LARGE_ANGLE: i32 = 28;

/// `atan(1/n) * 2^bits`
fn arctangent_of_reciprocal(n: u32, bits: usize) -> BigInt {
    let mut power = (BigInt::from(1) << bits) / n;
    let mut sum = BigInt::ZERO;
    let mut divisor = 1u32;
    while power != BigInt::ZERO {
        sum += &power / divisor;
        power = -power / (n * n);
        divisor += 2;
    }
    sum
}

/// As `reduce`, in integers of any length, with π from Machin's formula.
fn reduce_large(angle: Wide) -> (i64, Wide) {
    let bits = angle.exponent as usize + 256;
    let half_pi: BigInt =
        arctangent_of_reciprocal(5, bits) * 8 - arctangent_of_reciprocal(239, bits) * 2;
    let angle = BigInt::from(angle.significand) << (angle.exponent as usize + bits - 127);
    let quarters: BigInt = (&angle + (&half_pi >> 1)) / &half_pi;
    let (sign, rest) = (angle - &quarters * half_pi).into_parts();
    let dropped = rest.bits().saturating_sub(128);
    let top = u128::try_from(rest >> dropped).unwrap_or_default();
    let rest = Wide::new(top, 127 + dropped as i32 - bits as i32);
    let quarters = i64::from(quarters.bit(0)) + 2 * i64::from(quarters.bit(1));
    (quarters, rest.with_sign(sign == Sign::Minus))
}

/// How many of the machine's instructions take as long as `reduce_large`.
pub fn steps_to_reduce(angle: Wide) -> u64 {
    if angle.exponent < LARGE_ANGLE {
        return 0;
    }
    (angle.exponent as u64 + 1024).pow(2) / 256
}

/// The quarter turns in the angle's magnitude, of which only the last two bits count, and the rest.
fn reduce(angle: Wide) -> Result<(i64, Wide), Trouble> {
    let angle = angle.abs();
    if angle.is_infinite() {
        return Err(Trouble::Domain);
    }
    if angle.exponent >= LARGE_ANGLE {
        return Ok(reduce_large(angle));
    }
    let quarters = (angle * TWO_OVER_PI).nearest_integer();
    let count = Wide::integer(quarters);
    Ok((
        quarters,
        angle - count * HALF_PI_HEAD - count * HALF_PI_TAIL,
    ))
}

/// The sine of so many quarter turns plus `x`: `x - x^3/3! + ...` if they are even, and `1 - x^2/2! + ...` if odd.
fn sine_series(quarters: i64, x: Wide) -> Wide {
    let (mut term, mut degree) = if quarters % 2 == 0 {
        (x, 1)
    } else {
        (Wide::ONE, 0)
    };
    let ratio = -(x * x);
    let mut sum = term;
    while !term.is_negligible_beside(sum) {
        degree += 2;
        term = term * (ratio * Wide::reciprocal_of(degree - 1) * Wide::reciprocal_of(degree));
        sum = sum + term;
    }
    if quarters % 4 >= 2 { -sum } else { sum }
}

/// For a function with `f(-x) = -f(x)`, whose value at the magnitude of `x` is known.
fn odd(value: Wide, x: Wide) -> Wide {
    if x.is_negative { -value } else { value }
}

pub fn sin(x: Wide) -> Answer {
    let (quarters, rest) = reduce(x)?;
    Ok(odd(sine_series(quarters, rest), x))
}

pub fn cos(x: Wide) -> Answer {
    let (quarters, rest) = reduce(x)?;
    Ok(sine_series(quarters + 1, rest))
}

pub fn tan(x: Wide) -> Answer {
    let (quarters, rest) = reduce(x)?;
    let quotient = sine_series(quarters, rest) / sine_series(quarters + 1, rest);
    Ok(odd(quotient, x))
}

/// `sin(πx)`, whose turns can be taken out exactly.
pub fn sin_pi(x: Wide) -> Wide {
    let half_turns = x.abs().modulo_power_of_two(1);
    let quarters = half_turns.scaled(1).nearest_integer();
    let rest = half_turns - Wide::integer(quarters).scaled(-1);
    odd(sine_series(quarters, rest * PI), x)
}

/// The angle of a point with `0 <= y <= x`. One that is steep is first turned back by an eighth.
fn angle_in_first_octant(y: Wide, x: Wide) -> Wide {
    if y.is_zero() || x.is_infinite() && !y.is_infinite() {
        return Wide::ZERO;
    }
    let (turned, slope) = if y > x * Wide::ratio(2, 5) {
        (PI.scaled(-2), (y - x) / (y + x))
    } else {
        (Wide::ZERO, y / x)
    };
    turned + odd_series(slope, -(slope * slope))
}

pub fn atan2(y: Wide, x: Wide) -> Wide {
    let mut angle = if y.abs() <= x.abs() {
        angle_in_first_octant(y.abs(), x.abs())
    } else {
        PI.scaled(-1) - angle_in_first_octant(x.abs(), y.abs())
    };
    if x.is_negative {
        angle = PI - angle;
    }
    odd(angle, y)
}

/// The other side of a right triangle whose hypotenuse is 1.
fn other_side(side: Wide) -> Answer {
    if side.abs() > Wide::ONE {
        return Err(Trouble::Domain);
    }
    Ok(((Wide::ONE - side) * (Wide::ONE + side)).sqrt())
}

pub fn asin(x: Wide) -> Answer {
    Ok(atan2(x, other_side(x)?))
}

pub fn acos(x: Wide) -> Answer {
    Ok(atan2(other_side(x)?, x))
}
