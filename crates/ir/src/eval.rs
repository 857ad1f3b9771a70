//! The meaning of each operation on constants.
//!
//! A constant is its bit pattern, zero-extended to a `u128`. An operation whose result is undefined gives `None`.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use crate::{BinaryOp, Comparison, Conversion, OverflowOp, Type, UnaryOp};

/// Evaluates `$body` with `$format` naming the soft float that stands for `$ty`.
macro_rules! with_format {
    ($ty:expr, $format:ident => $body:expr) => {
        with_format!($ty, $format, $body, F16 Half, F32 Single, F64 Double, F80 X87DoubleExtended, F128 Quad)
    };
    ($ty:expr, $format:ident, $body:expr, $($variant:ident $soft:ident),*) => {
        match $ty {
            $(Type::$variant => {
                type $format = $soft;
                $body
            })*
            other => unreachable!("{other:?} is not a float"),
        }
    };
}

#[inline]
pub fn truncate(ty: Type, bits: u128) -> u128 {
    bits & (u128::MAX >> 128u32.saturating_sub(ty.bits()))
}

#[inline]
pub fn sign_extend(ty: Type, bits: u128) -> i128 {
    let spare = 128u32.saturating_sub(ty.bits());
    ((bits << spare) as i128) >> spare
}

fn sign_bit(ty: Type) -> u128 {
    1 << (ty.bits() - 1)
}

pub fn unary(op: UnaryOp, ty: Type, operand: u128) -> Option<u128> {
    let spare = 128 - ty.bits();
    let result = match op {
        UnaryOp::LeadingZeros | UnaryOp::TrailingZeros if operand == 0 => return None,
        UnaryOp::Neg => operand.wrapping_neg(),
        UnaryOp::Not => !operand,
        UnaryOp::LeadingZeros => (operand.leading_zeros() - spare).into(),
        UnaryOp::TrailingZeros => operand.trailing_zeros().into(),
        UnaryOp::CountOnes => operand.count_ones().into(),
        UnaryOp::SwapBytes => operand.swap_bytes() >> spare,
        UnaryOp::FNeg => operand ^ sign_bit(ty),
        UnaryOp::FAbs => operand & !sign_bit(ty),
        // IEEE 754 fixes the rounding of a square root, so the host's is the target's.
        UnaryOp::FSqrt => match ty {
            _ if operand & sign_bit(ty) != 0 => return None,
            Type::F32 => f32::from_bits(operand as u32).sqrt().to_bits().into(),
            Type::F64 => f64::from_bits(operand as u64).sqrt().to_bits().into(),
            _ => return None,
        },
    };
    Some(truncate(ty, result))
}

pub fn binary(op: BinaryOp, ty: Type, left: u128, right: u128) -> Option<u128> {
    use BinaryOp::*;
    let width = u128::from(ty.bits());
    let signed = |bits| sign_extend(ty, bits);
    let result = match op {
        SDiv | SRem if left == sign_bit(ty) && signed(right) == -1 => return None,
        Shl | LShr | AShr if right >= width => return None,
        SMulHigh | UMulHigh if ty == Type::I128 => return None,
        Add => left.wrapping_add(right),
        Sub => left.wrapping_sub(right),
        Mul => left.wrapping_mul(right),
        SDiv => signed(left).checked_div(signed(right))? as u128,
        SRem => signed(left).checked_rem(signed(right))? as u128,
        UDiv => left.checked_div(right)?,
        URem => left.checked_rem(right)?,
        SMulHigh => ((signed(left) * signed(right)) >> width) as u128,
        UMulHigh => (left * right) >> width,
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        Shl => left << right,
        LShr => left >> right,
        AShr => (signed(left) >> right) as u128,
        RotateLeft => left << (right % width) | left >> (right.wrapping_neg() % width),
        RotateRight => left >> (right % width) | left << (right.wrapping_neg() % width),
        FAdd | FSub | FMul | FDiv => {
            with_format!(ty, Format => float_binary::<Format>(op, left, right).value.to_bits())
        }
    };
    Some(truncate(ty, result))
}

fn float_binary<F: Float>(op: BinaryOp, left: u128, right: u128) -> StatusAnd<F> {
    let (left, right) = (F::from_bits(left), F::from_bits(right));
    match op {
        BinaryOp::FAdd => left + right,
        BinaryOp::FSub => left - right,
        BinaryOp::FMul => left * right,
        _ => left / right,
    }
}

/// Whether arithmetic on floats is invalid, divides by zero or overflows.
pub fn binary_raises(op: BinaryOp, ty: Type, left: u128, right: u128) -> bool {
    let status = with_format!(ty, Format => float_binary::<Format>(op, left, right).status);
    status.intersects(Status::INVALID_OP | Status::DIV_BY_ZERO | Status::OVERFLOW)
}

pub fn resize_overflows(from: Type, to: Type, operand: u128) -> bool {
    let status = with_format!(from, From => with_format!(to, To => {
        FloatConvert::<To>::convert(From::from_bits(operand), &mut false).status
    }));
    status.contains(Status::OVERFLOW)
}

pub fn compare(op: Comparison, ty: Type, left: u128, right: u128) -> bool {
    use Comparison::*;
    let order = match op {
        Equal | NotEqual | ULess | ULessEqual | UGreater | UGreaterEqual => Some(left.cmp(&right)),
        SLess | SLessEqual | SGreater | SGreaterEqual => {
            Some(sign_extend(ty, left).cmp(&sign_extend(ty, right)))
        }
        _ => {
            with_format!(ty, Format => Format::from_bits(left).partial_cmp(&Format::from_bits(right)))
        }
    };
    match op {
        Equal | FEqual => order.is_some_and(Ordering::is_eq),
        NotEqual | FNotEqual => order.is_none_or(Ordering::is_ne),
        SLess | ULess | FLess | FQuietLess => order.is_some_and(Ordering::is_lt),
        SLessEqual | ULessEqual | FLessEqual | FQuietLessEqual => {
            order.is_some_and(Ordering::is_le)
        }
        SGreater | UGreater | FGreater | FQuietGreater => order.is_some_and(Ordering::is_gt),
        SGreaterEqual | UGreaterEqual | FGreaterEqual | FQuietGreaterEqual => {
            order.is_some_and(Ordering::is_ge)
        }
        FUnordered => order.is_none(),
    }
}

pub fn overflows(op: OverflowOp, ty: Type, left: u128, right: u128) -> bool {
    let signed_left = sign_extend(ty, left);
    let signed_right = sign_extend(ty, right);
    let signed =
        |exact: Option<i128>| exact.is_none_or(|exact| sign_extend(ty, exact as u128) != exact);
    let unsigned = |exact: Option<u128>| exact.is_none_or(|exact| truncate(ty, exact) != exact);
    match op {
        OverflowOp::SAdd => signed(signed_left.checked_add(signed_right)),
        OverflowOp::SSub => signed(signed_left.checked_sub(signed_right)),
        OverflowOp::SMul => signed(signed_left.checked_mul(signed_right)),
        OverflowOp::UAdd => unsigned(left.checked_add(right)),
        OverflowOp::USub => unsigned(left.checked_sub(right)),
        OverflowOp::UMul => unsigned(left.checked_mul(right)),
    }
}

pub fn convert(op: Conversion, from: Type, to: Type, operand: u128) -> Option<u128> {
    use Conversion::*;
    let result = match op {
        Truncate | ZeroExtend | PointerToInteger | IntegerToPointer | Bitcast => operand,
        SignExtend => sign_extend(from, operand) as u128,
        SignedToFloat => {
            with_format!(to, Format => Format::from_i128(sign_extend(from, operand)).value.to_bits())
        }
        UnsignedToFloat => with_format!(to, Format => Format::from_u128(operand).value.to_bits()),
        FloatToSigned | FloatToUnsigned => {
            let (integer, fits) = float_to_integer(from, operand, to.bits(), op == FloatToSigned);
            fits.then_some(integer)?
        }
        FloatResize => with_format!(from, From => with_format!(to, To => {
            FloatConvert::<To>::convert(From::from_bits(operand), &mut false).value.to_bits()
        })),
    };
    Some(truncate(to, result))
}

/// Rounds towards zero, and says whether the result fits in `width` bits. If not, it is the nearest value that does.
pub fn float_to_integer(from: Type, operand: u128, width: u32, is_signed: bool) -> (u128, bool) {
    let result = with_format!(from, Format => {
        let float = Format::from_bits(operand);
        if is_signed { float.to_i128(width as usize).map(|signed| signed as u128) } else { float.to_u128(width as usize) }
    });
    (result.value, !result.status.contains(Status::INVALID_OP))
}

/// Reads a decimal or hexadecimal number, `inf` or `nan`, to the nearest value of `ty`.
pub fn parse_float(ty: Type, text: &str) -> Option<u128> {
    with_format!(ty, Format => Some(Format::from_str_r(text, Round::NearestTiesToEven).ok()?.value.to_bits()))
}

/// Decimal text that [`parse_float`] reads back to the same value, unless that is a NaN.
pub fn format_float(ty: Type, bits: u128) -> String {
    match ty {
        Type::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Type::F64 => format!("{:?}", f64::from_bits(bits as u64)),
        _ => with_format!(ty, Format => Format::from_bits(bits).to_string()),
    }
}

pub fn infinity(ty: Type) -> u128 {
    with_format!(ty, Format => Format::INFINITY.to_bits())
}

pub fn smallest_normal(ty: Type) -> u128 {
    with_format!(ty, Format => Format::smallest_normalized().to_bits())
}

pub fn quiet_nan(ty: Type, payload: u128) -> u128 {
    with_format!(ty, Format => Format::qnan(Some(payload)).to_bits())
}

pub fn signaling_nan(ty: Type, payload: u128) -> u128 {
    with_format!(ty, Format => Format::snan(Some(payload)).to_bits())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undefined_results_are_not_folded() {
        assert_eq!(
            binary(BinaryOp::SDiv, Type::I32, 0x8000_0000, 0xffff_ffff),
            None
        );
        assert_eq!(binary(BinaryOp::URem, Type::I64, 1, 0), None);
        assert_eq!(binary(BinaryOp::Shl, Type::I32, 1, 32), None);
        assert_eq!(
            convert(
                Conversion::FloatToSigned,
                Type::F64,
                Type::I32,
                3e9_f64.to_bits().into()
            ),
            None
        );
    }

    #[test]
    fn signs_belong_to_operations() {
        assert_eq!(
            binary(BinaryOp::SDiv, Type::I32, -7_i32 as u32 as u128, 2),
            Some(-3_i32 as u32 as u128)
        );
        assert_eq!(binary(BinaryOp::RotateLeft, Type::I16, 0x8001, 17), Some(3));
        assert!(compare(Comparison::SLess, Type::I8, 0xff, 0));
        assert!(compare(Comparison::UGreater, Type::I8, 0xff, 0));
        assert!(overflows(OverflowOp::SAdd, Type::I32, 0x7fff_ffff, 1));
        assert!(!overflows(OverflowOp::UAdd, Type::I32, 0x7fff_ffff, 1));
    }

    #[test]
    fn a_nan_is_only_unequal_and_unordered() {
        let nan = quiet_nan(Type::F80, 0);
        let holding = Comparison::ALL
            .iter()
            .filter(|op| op.name().starts_with('f') && compare(**op, Type::F80, nan, nan));
        assert_eq!(
            holding.collect::<Vec<_>>(),
            [&Comparison::FNotEqual, &Comparison::FUnordered]
        );
    }
}
