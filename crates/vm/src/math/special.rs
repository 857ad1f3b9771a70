//! The error function and the gamma function.

use super::circular::{PI, sin_pi};
use super::exponential::{exp, log};
use super::wide::Wide;
use super::{Answer, Trouble};

/// Below this, `erf` comes from its series. From here on, `erfc` comes from its continued fraction.
const TAIL: Wide = Wide::integer(4);
const FRACTION_DEPTH: i64 = 64;

/// From here on, Stirling's series is good to the last bits.
const STIRLING_FROM: Wide = Wide::integer(64);
/// Its coefficients, which are Bernoulli's numbers `B(2n) / (2n (2n - 1))`. Their signs alternate.
const STIRLING: [Wide; 10] = [
    Wide::ratio(1, 12),
    Wide::ratio(1, 360),
    Wide::ratio(1, 1260),
    Wide::ratio(1, 1680),
    Wide::ratio(1, 1188),
    Wide::ratio(691, 360360),
    Wide::ratio(1, 156),
    Wide::ratio(3617, 122400),
    Wide::ratio(43867, 244188),
    Wide::ratio(174611, 125400),
];

/// `e^(-x^2) / sqrt(π)`
fn bell(x: Wide) -> Wide {
    exp(-(x * x)) / PI.sqrt()
}

pub fn erf(x: Wide) -> Wide {
    if x.abs() >= TAIL {
        return (Wide::ONE - erfc(x.abs())).with_sign(x.is_negative);
    }
    // x + 2x^3/3 + 4x^5/(3*5) + ...
    let ratio = (x * x).scaled(1);
    let mut sum = x;
    let mut term = x;
    for n in 1.. {
        term = term * (ratio * Wide::reciprocal_of(2 * n + 1));
        if term.is_negligible_beside(sum) {
            break;
        }
        sum = sum + term;
    }
    (sum * bell(x)).scaled(1)
}

pub fn erfc(x: Wide) -> Wide {
    if x < TAIL {
        return Wide::ONE - erf(x);
    }
    // x + (1/2) / (x + (2/2) / (x + (3/2) / ...)), from the inside out.
    let mut fraction = x;
    for n in (1..=FRACTION_DEPTH).rev() {
        fraction = x + Wide::integer(n).scaled(-1) / fraction;
    }
    bell(x) / fraction
}

/// The logarithm of the magnitude of `Γ(x)`.
pub fn lgamma(x: Wide) -> Answer {
    if x.is_infinite() {
        return Ok(x.abs());
    }
    if x <= Wide::ZERO && x.is_integer() {
        return Err(Trouble::Pole { is_negative: false });
    }
    if x.is_negative {
        // Γ(x) Γ(1 - x) = π / sin(πx)
        return Ok(log(PI / sin_pi(x).abs())? - lgamma(Wide::ONE - x)?);
    }
    if x == Wide::ONE || x == Wide::TWO {
        return Ok(Wide::ZERO);
    }
    // Γ(x) = Γ(x + 1) / x
    let mut x = x;
    let mut divisor = Wide::ONE;
    while x < STIRLING_FROM {
        divisor = divisor * x;
        x = x + Wide::ONE;
    }
    let ratio = -(Wide::ONE / (x * x));
    let mut series = Wide::ZERO;
    for &coefficient in STIRLING.iter().rev() {
        series = coefficient + series * ratio;
    }
    let factor = PI.scaled(1).sqrt() / divisor;
    Ok((x - Wide::HALF) * log(x)? - x + log(factor)? + series / x)
}

pub fn tgamma(x: Wide) -> Answer {
    if x.is_zero() {
        return Err(Trouble::Pole {
            is_negative: x.is_negative,
        });
    }
    if x.is_negative && x.is_integer() {
        return Err(Trouble::Domain);
    }
    let is_negative = x.is_negative && sin_pi(x).is_negative;
    Ok(exp(lgamma(x)?).with_sign(is_negative))
}
