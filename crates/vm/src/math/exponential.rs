//! Exponentials and logarithms, and the powers and hyperbolic functions that are made of them.
//!
//! Both take the power of two out of the problem, which leaves a number small enough for a short series:
//! `e^x = 2^k * e^(x - k ln 2)`, and `ln(m * 2^k) = ln m + k ln 2`.

use super::wide::Wide;
use super::{Answer, Trouble};

const LN_2: Wide = Wide::new(0xb17217f7d1cf79abc9e3b39803f2f6af, -1);
const LN_10: Wide = Wide::new(0x935d8dddaaa8ac16ea56d62b82d30a29, 1);
const LOG2_E: Wide = Wide::new(0xb8aa3b295c17f0bbbe87fed0691d3e89, 0);
const QUARTER: Wide = Wide::power_of_two(-2);

/// `e^x - 1 = x + x^2/2! + x^3/3! + ...`
fn exponential_series(x: Wide) -> Wide {
    let mut sum = x;
    let mut term = x;
    for n in 2.. {
        term = term * (x * Wide::reciprocal_of(n));
        if term.is_negligible_beside(sum) {
            break;
        }
        sum = sum + term;
    }
    sum
}

/// `x + x*r/3 + x*r^2/5 + ...`, which is `atanh x` if the ratio `r` is `x^2`, and `atan x` if it is `-x^2`.
pub fn odd_series(x: Wide, ratio: Wide) -> Wide {
    let mut sum = x;
    let mut power = x;
    for n in 1.. {
        power = power * ratio;
        if power.is_negligible_beside(sum) {
            break;
        }
        sum = sum + power * Wide::reciprocal_of(2 * n + 1);
    }
    sum
}

/// `ln(1 + x) = 2 atanh(x / (2 + x))`
fn logarithm_series(x: Wide) -> Wide {
    let small = x / (Wide::TWO + x);
    odd_series(small, small * small).scaled(1)
}

pub fn exp(x: Wide) -> Wide {
    if x.exponent > 15 {
        return match (x.is_negative, x.is_infinite()) {
            (false, false) => Wide::HUGE,
            (false, true) => Wide::INFINITY,
            (true, false) => Wide::TINY,
            (true, true) => Wide::ZERO,
        };
    }
    let twos = (x * LOG2_E).nearest_integer();
    let rest = x - Wide::integer(twos) * LN_2;
    (Wide::ONE + exponential_series(rest)).scaled(twos as i32)
}

pub fn exp2(x: Wide) -> Wide {
    if x.is_infinite() {
        return exp(x);
    }
    exp(x * LN_2)
}

pub fn expm1(x: Wide) -> Wide {
    if x.abs() < QUARTER {
        return exponential_series(x);
    }
    exp(x) - Wide::ONE
}

pub fn log(x: Wide) -> Answer {
    if x.is_zero() {
        return Err(Trouble::Pole { is_negative: true });
    }
    if x.is_negative {
        return Err(Trouble::Domain);
    }
    if x.is_infinite() {
        return Ok(x);
    }
    // What remains is between 3/4 and 3/2.
    let twos = x.rounded_to(1).exponent;
    let rest = x.scaled(-twos);
    Ok(Wide::integer(twos.into()) * LN_2 + logarithm_series(rest - Wide::ONE))
}

pub fn log2(x: Wide) -> Answer {
    Ok(log(x)? * LOG2_E)
}

pub fn log10(x: Wide) -> Answer {
    let natural = log(x)?;
    if natural.is_infinite() {
        return Ok(natural);
    }
    Ok(natural / LN_10)
}

pub fn log1p(x: Wide) -> Answer {
    if x.abs() < QUARTER {
        return Ok(logarithm_series(x));
    }
    log(Wide::ONE + x)
}

/// The special cases are those of C17 F.10.4.4.
pub fn pow(x: Wide, y: Wide) -> Answer {
    if y.is_zero() {
        return Ok(Wide::ONE);
    }
    let is_negative = x.is_negative && y.is_odd_integer();
    let base = x.abs();
    if base.is_zero() && y.is_negative && !y.is_infinite() {
        return Err(Trouble::Pole { is_negative });
    }
    let magnitude = if base.is_zero() || base.is_infinite() || y.is_infinite() {
        if base == Wide::ONE {
            base
        } else if (base > Wide::ONE) != y.is_negative {
            Wide::INFINITY
        } else {
            Wide::ZERO
        }
    } else if x.is_negative && !y.is_integer() {
        return Err(Trouble::Domain);
    } else {
        exp(y * log(base)?)
    };
    Ok(magnitude.with_sign(is_negative))
}

pub fn cbrt(x: Wide) -> Answer {
    if x.is_zero() || x.is_infinite() {
        return Ok(x);
    }
    Ok(exp(log(x.abs())? * Wide::reciprocal_of(3)).with_sign(x.is_negative))
}

pub fn hypot(x: Wide, y: Wide) -> Wide {
    (x * x + y * y).sqrt()
}

pub fn sinh(x: Wide) -> Wide {
    if x.is_infinite() {
        return x;
    }
    let less_one = expm1(x.abs());
    let twice = less_one + less_one / (less_one + Wide::ONE);
    twice.scaled(-1).with_sign(x.is_negative)
}

pub fn cosh(x: Wide) -> Wide {
    let power = exp(x.abs());
    if power.is_infinite() {
        return power;
    }
    (power + Wide::ONE / power).scaled(-1)
}

pub fn tanh(x: Wide) -> Wide {
    let less_one = expm1(x.abs().scaled(1));
    (less_one / (less_one + Wide::TWO)).with_sign(x.is_negative)
}

pub fn asinh(x: Wide) -> Answer {
    if x.is_infinite() {
        return Ok(x);
    }
    let square = x * x;
    let less_one = x.abs() + square / (Wide::ONE + (Wide::ONE + square).sqrt());
    Ok(log1p(less_one)?.with_sign(x.is_negative))
}

pub fn acosh(x: Wide) -> Answer {
    if x < Wide::ONE {
        return Err(Trouble::Domain);
    }
    let excess = x - Wide::ONE;
    log1p(excess + (excess * (x + Wide::ONE)).sqrt())
}

pub fn atanh(x: Wide) -> Answer {
    let is_negative = x.is_negative;
    let room = Wide::ONE - x.abs();
    if room.is_negative {
        return Err(Trouble::Domain);
    }
    if room.is_zero() {
        return Err(Trouble::Pole { is_negative });
    }
    let twice = log1p(x.abs().scaled(1) / room)?;
    Ok(twice.scaled(-1).with_sign(is_negative))
}
