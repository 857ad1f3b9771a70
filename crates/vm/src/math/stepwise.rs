//! The functions that glibc works out in `double`, rounding at each step.
//!
//! Its results for these are often the neighbour of the nearest number, so the way to print the same digits is to take the
//! same identities and round as often. Each covers the ordinary arguments, and leaves the extremes to the exact method.

use std::f64::consts::{LN_2, LOG10_2, LOG10_E};

use quad_ir::Type;

use super::exponential;
use super::wide::Wide;

/// `log10(2)`, in a part that can be multiplied by an exponent exactly, and the rest.
const LOG10_2_HEAD: f64 = f64::from_bits(LOG10_2.to_bits() & !0x1fff);
const LOG10_2_TAIL: f64 = 3.694239077158931e-13;

/// Beside the square of this, 1 is lost.
const LARGE: f64 = (1 << 28) as f64;
const SMALL: f64 = 1.0 / LARGE;

fn exp(x: f64) -> f64 {
    exponential::exp(Wide::from_double(x)).to_double()
}

fn log(x: f64) -> f64 {
    exponential::log(Wide::from_double(x)).map_or(f64::NAN, Wide::to_double)
}

fn sinh(x: f64) -> f64 {
    if x >= 22.0 {
        return exp(x) / 2.0;
    }
    let less_one = libm::expm1(x);
    if x < 1.0 {
        return (2.0 * less_one - less_one * less_one / (less_one + 1.0)) / 2.0;
    }
    (less_one + less_one / (less_one + 1.0)) / 2.0
}

fn cosh(x: f64) -> f64 {
    if x < LN_2 / 2.0 {
        let less_one = libm::expm1(x);
        return 1.0 + less_one * less_one / (2.0 * (1.0 + less_one));
    }
    let power = exp(x);
    power / 2.0 + 0.5 / power
}

fn tanh(x: f64) -> f64 {
    if x >= 1.0 {
        return 1.0 - 2.0 / (libm::expm1(2.0 * x) + 2.0);
    }
    let less_one = libm::expm1(-2.0 * x);
    -less_one / (less_one + 2.0)
}

fn asinh(x: f64) -> f64 {
    if x > LARGE {
        return log(x) + LN_2;
    }
    let root = libm::sqrt(x * x + 1.0);
    if x > 2.0 {
        return log(2.0 * x + 1.0 / (root + x));
    }
    libm::log1p(x + x * x / (1.0 + root))
}

fn acosh(x: f64) -> f64 {
    if x >= LARGE {
        return log(x) + LN_2;
    }
    if x > 2.0 {
        return log(2.0 * x - 1.0 / (x + libm::sqrt(x * x - 1.0)));
    }
    let excess = x - 1.0;
    libm::log1p(excess + libm::sqrt(2.0 * excess + excess * excess))
}

fn atanh(x: f64) -> f64 {
    let twice = 2.0 * x;
    if x < 0.5 {
        return libm::log1p(twice + twice * x / (1.0 - x)) / 2.0;
    }
    libm::log1p(twice / (1.0 - x)) / 2.0
}

/// The power of two comes out first, leaving a number between 1/2 and 2 on the same side of 1 as `x`.
fn log10(x: f64) -> f64 {
    let twos = libm::ilogb(x) + i32::from(x < 1.0);
    let rest = libm::scalbn(x, -twos);
    let twos = f64::from(twos);
    (twos * LOG10_2_TAIL + LOG10_E * log(rest)) + twos * LOG10_2_HEAD
}

/// Gives nothing for the other functions and types, and for extreme arguments.
pub fn evaluate(name: &[u8], ty: Type, bits: u128) -> Option<u128> {
    let x = f64::from_bits(bits as u64);
    if ty != Type::F64 || !x.is_normal() {
        return None;
    }
    let size = x.abs();
    let is_between = |low: f64, high: f64| low < size && size < high;
    let result = match name {
        b"sinh" if is_between(SMALL, 709.0) => sinh(size).copysign(x),
        b"cosh" if is_between(SMALL, 709.0) => cosh(size),
        b"tanh" if size < 22.0 => tanh(size).copysign(x),
        b"asinh" if size > SMALL => asinh(size).copysign(x),
        b"acosh" if x > 1.0 => acosh(x),
        b"atanh" if is_between(SMALL, 1.0) => atanh(size).copysign(x),
        b"log10" if x > 0.0 => log10(x),
        b"expm1" => libm::expm1(x),
        b"log1p" if x > -1.0 => libm::log1p(x),
        b"erf" => libm::erf(x),
        b"erfc" => libm::erfc(x),
        b"lgamma" if x > 0.0 => libm::lgamma(x),
        _ => return None,
    };
    Some(result.to_bits().into())
}
