//! Floating-point arithmetic in software, with a rounding mode and exception flags, as an x86 processor does it.

use num_bigint::BigUint;
use quad_ir::{BinaryOp, Conversion, Type, eval};
use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

/// Evaluates `$body` with `$format` naming the soft float that stands for `$ty`.
macro_rules! with_format {
    ($ty:expr, $format:ident => $body:expr) => {
        with_format!($ty, $format, $body, Type::F16 => Half, Type::F32 => Single, Type::F64 => Double, Type::F80 => X87DoubleExtended, _ => Quad)
    };
    ($ty:expr, $format:ident, $body:expr, $($pattern:pat => $soft:ident),*) => {
        match $ty {
            $($pattern => {
                type $format = $soft;
                $body
            })*
        }
    };
}

pub const INVALID: u32 = 1;
pub const DIVISION_BY_ZERO: u32 = 4;
pub const OVERFLOW: u32 = 8;
pub const UNDERFLOW: u32 = 16;
const INEXACT: u32 = 32;

const FLAGS: [(Status, u32); 5] = [
    (Status::INVALID_OP, INVALID),
    (Status::DIV_BY_ZERO, DIVISION_BY_ZERO),
    (Status::OVERFLOW, OVERFLOW),
    (Status::UNDERFLOW, UNDERFLOW),
    (Status::INEXACT, INEXACT),
];

/// The environment with the same rounding mode, and no exception raised.
pub fn without_exceptions(fenv: u32) -> u32 {
    fenv & !0xff
}

pub fn rounds_to_nearest(fenv: u32) -> bool {
    rounding(fenv) == Round::NearestTiesToEven
}

fn rounding(fenv: u32) -> Round {
    [
        Round::NearestTiesToEven,
        Round::TowardNegative,
        Round::TowardPositive,
        Round::TowardZero,
    ][fenv as usize >> 10 & 3]
}

fn raise<F: Float>(result: StatusAnd<F>, fenv: &mut u32) -> u128 {
    for (status, flag) in FLAGS {
        if result.status.contains(status) {
            *fenv |= flag;
        }
    }
    result.value.to_bits()
}

pub fn binary(op: BinaryOp, ty: Type, left: u128, right: u128, fenv: &mut u32) -> u128 {
    with_format!(ty, Format => {
        let left = Format::from_bits(left);
        let right = Format::from_bits(right);
        let round = rounding(*fenv);
        let mut result = match op {
            BinaryOp::FAdd => left.add_r(right, round),
            BinaryOp::FSub => left.sub_r(right, round),
            BinaryOp::FMul => left.mul_r(right, round),
            _ => left.div_r(right, round),
        };
        if result.value.is_nan() && !left.is_nan() && !right.is_nan() {
            result.value = -Format::NAN;
        }
        raise(result, fenv)
    })
}

/// To a floating type.
pub fn convert(op: Conversion, from: Type, to: Type, operand: u128, fenv: &mut u32) -> u128 {
    let round = rounding(*fenv);
    with_format!(to, To => {
        let result: StatusAnd<To> = match op {
            Conversion::SignedToFloat => To::from_i128_r(eval::sign_extend(from, operand), round),
            Conversion::UnsignedToFloat => To::from_u128_r(operand, round),
            _ => with_format!(from, From => From::from_bits(operand).convert_r(round, &mut false)),
        };
        raise(result, fenv)
    })
}

/// Gives nothing if the text is no number.
pub fn parse(ty: Type, text: &str, fenv: &mut u32) -> Option<u128> {
    with_format!(ty, Format => Some(raise(Format::from_str_r(text, rounding(*fenv)).ok()?, fenv)))
}

/// The operations of `<math.h>` that have one right answer, by name.
pub fn exact(name: &[u8], ty: Type, [x, y, z]: [u128; 3], fenv: &mut u32) -> Option<u128> {
    with_format!(ty, Format => {
        let round = rounding(*fenv);
        let [x, y, z] = [x, y, z].map(Format::from_bits);
        let whole = |round| Status::OK.and(x.round_to_integral(round).value);
        let result = match name {
            b"floor" => whole(Round::TowardNegative),
            b"ceil" => whole(Round::TowardPositive),
            b"trunc" => whole(Round::TowardZero),
            b"round" => whole(Round::NearestTiesToAway),
            b"roundeven" => whole(Round::NearestTiesToEven),
            b"nearbyint" => whole(round),
            b"rint" => x.round_to_integral(round),
            b"fmod" => x.c_fmod(y),
            b"remainder" => x.ieee_rem(y),
            b"fma" => x.mul_add_r(y, z, round),
            b"scalbn" => Status::OK.and(x.scalbn_r(y.to_i128(20).value as _, round)),
            b"logb" => Format::from_i128(x.ilogb().into()),
            b"nextup" => x.next_up(),
            _ => return None,
        };
        Some(raise(result, fenv))
    })
}

pub fn sqrt(ty: Type, operand: u128, fenv: &mut u32) -> u128 {
    let quick = match ty {
        Type::F64 => Some(libm::sqrt(f64::from_bits(operand as u64)))
            .filter(|root| !root.is_nan())
            .map(|root| root.to_bits().into()),
        _ => None,
    };
    if let Some(root) = quick.filter(|_| rounds_to_nearest(*fenv)) {
        return root;
    }
    with_format!(ty, Format => {
        let x = Format::from_bits(operand);
        if x.is_negative() && !x.is_zero() && !x.is_nan() {
            return raise(Status::INVALID_OP.and(-Format::NAN), fenv);
        }
        if !x.is_finite_non_zero() {
            return operand;
        }
        // An integer root with bits to spare, the last of which says whether any more would follow.
        let wide: Quad = x.convert(&mut false).value;
        let significand = wide.scalbn(120 - x.ilogb()).to_u128(128).value;
        let exponent = (x.ilogb() - 120) & !1;
        let square = BigUint::from(significand) << (120 + (x.ilogb() - 120 - exponent) as u32);
        let root = square.sqrt();
        let sticky = u128::from(&root * &root != square);
        let rounded = Format::from_str_r(&format!("0x{:x}p{}", (root << 1u8) + sticky, exponent / 2 - 61), rounding(*fenv));
        rounded.map_or(operand, |rounded| raise(rounded, fenv))
    })
}
