//! The functions of `<math.h>` whose results can only be approximated.
//!
//! Each is worked out in software with 128 bits, and rounded once to the program's type. So every host gives the same
//! result, and it is the representable number nearest to the truth, unless the truth is all but halfway between two.
//! glibc's most used functions come so near to that ideal that the two seldom differ. For those of its functions that
//! do not, see `stepwise`.

mod circular;
mod exponential;
mod special;
mod stepwise;
mod wide;

use quad_ir::{Conversion, Type};

use self::wide::Wide;
use crate::machine::floats;

/// So many bits of a result are right. Dropping the rest makes exact what should be, such as `pow(10, 2)`.
const TRUSTED_BITS: u32 = 100;
const QUAD_NAN: u128 = 0x7fff8 << 108;

/// Why a function has no finite value.
enum Trouble {
    Domain,
    Pole { is_negative: bool },
}

type Answer = Result<Wide, Trouble>;

fn evaluate(name: &[u8], x: Wide, y: Wide) -> Answer {
    match name {
        b"acos" => circular::acos(x),
        b"acosh" => exponential::acosh(x),
        b"asin" => circular::asin(x),
        b"asinh" => exponential::asinh(x),
        b"atan" => Ok(circular::atan2(x, Wide::ONE)),
        b"atan2" => Ok(circular::atan2(x, y)),
        b"atanh" => exponential::atanh(x),
        b"cbrt" => exponential::cbrt(x),
        b"cos" => circular::cos(x),
        b"cosh" => Ok(exponential::cosh(x)),
        b"erf" => Ok(special::erf(x)),
        b"erfc" => Ok(special::erfc(x)),
        b"exp" => Ok(exponential::exp(x)),
        b"exp2" => Ok(exponential::exp2(x)),
        b"expm1" => Ok(exponential::expm1(x)),
        b"hypot" => Ok(exponential::hypot(x, y)),
        b"lgamma" => special::lgamma(x),
        b"log" => exponential::log(x),
        b"log10" => exponential::log10(x),
        b"log1p" => exponential::log1p(x),
        b"log2" => exponential::log2(x),
        b"pow" => exponential::pow(x, y),
        b"sin" => circular::sin(x),
        b"sinh" => Ok(exponential::sinh(x)),
        b"tan" => circular::tan(x),
        b"tanh" => Ok(exponential::tanh(x)),
        b"tgamma" => special::tgamma(x),
        _ => Err(Trouble::Domain),
    }
}

/// A NaN is passed on, unless the other operand decides the result alone.
fn despite_nan(name: &[u8], x: Option<Wide>, y: Option<Wide>) -> Option<Wide> {
    match name {
        b"pow" if x == Some(Wide::ONE) || y == Some(Wide::ZERO) => Some(Wide::ONE),
        b"hypot" if x.or(y).is_some_and(Wide::is_infinite) => Some(Wide::INFINITY),
        _ => None,
    }
}

/// The sign of a new NaN is the one that glibc's has on x86.
fn new_nan(name: &[u8], ty: Type) -> u128 {
    let is_positive = match name {
        b"acos" | b"asin" | b"log10" | b"tgamma" => true,
        b"log" | b"log2" => ty == Type::F80,
        _ => false,
    };
    u128::from(!is_positive) << 127 | QUAD_NAN
}

/// The result in binary128, and the steps that it is charged.
fn in_quad(name: &[u8], ty: Type, quads: [u128; 2], fenv: &mut u32) -> (u128, u64) {
    let [x, y] = quads.map(Wide::from_quad);
    let (Some(x), Some(y)) = (x, y) else {
        let nan = if x.is_none() { quads[0] } else { quads[1] };
        return (despite_nan(name, x, y).map_or(nan, Wide::to_quad), 0);
    };
    let result = match evaluate(name, x, y) {
        Ok(number) => number.rounded_to(TRUSTED_BITS).to_quad(),
        Err(Trouble::Pole { is_negative }) => {
            *fenv |= floats::DIVISION_BY_ZERO;
            Wide::INFINITY.with_sign(is_negative).to_quad()
        }
        Err(Trouble::Domain) => {
            *fenv |= floats::INVALID;
            new_nan(name, ty)
        }
    };
    let mut steps = 100;
    if matches!(name, b"sin" | b"cos" | b"tan") && !x.is_infinite() {
        steps += circular::steps_to_reduce(x);
    }
    (result, steps)
}

/// Applies a function to numbers of the type `ty`. Gives the result, and how many instructions the work is worth.
pub fn approximate(name: &[u8], ty: Type, operands: [u128; 2], fenv: &mut u32) -> (u128, u64) {
    let resize = |from, to, bits, fenv: &mut u32| {
        floats::convert(Conversion::FloatResize, from, to, bits, fenv)
    };
    let quads = operands.map(|operand| resize(ty, Type::F128, operand, fenv));
    let (result, steps) = in_quad(name, ty, quads, fenv);
    let result = resize(Type::F128, ty, result, fenv);
    if floats::rounds_to_nearest(*fenv)
        && let Some(rougher) = stepwise::evaluate(name, ty, operands[0])
    {
        return (rougher, steps);
    }
    (result, steps)
}
