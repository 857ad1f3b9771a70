//! Arithmetic on values that may be partly undefined. [`quad_ir::eval`] gives the bits.
//!
//! An operation on undefined bits is never a fault, because the program may yet throw its result away.

use quad_host::x87;
use quad_ir::{BinaryOp, Comparison, Conversion, OverflowOp, Type, UnaryOp, eval};

use crate::memory::Datum;
use crate::report::Kind;

/// A result that C leaves undefined, with the value that the processor would give.
pub type Computed = (Datum, Option<Kind>);

fn all_unless_defined(ty: Type, undefined: u128) -> u128 {
    if undefined == 0 {
        0
    } else {
        eval::truncate(ty, u128::MAX)
    }
}

/// A carry spoils every bit above an undefined one.
fn upwards(ty: Type, undefined: u128) -> u128 {
    eval::truncate(ty, undefined | undefined.wrapping_neg())
}

fn single(bits: u128) -> f32 {
    f32::from_bits(bits as u32)
}

fn double(bits: u128) -> f64 {
    f64::from_bits(bits as u64)
}

pub fn unary(op: UnaryOp, ty: Type, operand: Datum) -> Datum {
    let undefined = operand.undefined();
    let bits = match (op, ty) {
        (UnaryOp::FSqrt, Type::F32) => single(operand.bits).sqrt().to_bits().into(),
        (UnaryOp::FSqrt, Type::F64) => double(operand.bits).sqrt().to_bits().into(),
        (UnaryOp::FSqrt, Type::F80) => x87::square_root(operand.bits),
        _ => eval::unary(op, ty, operand.bits).unwrap_or(ty.bits().into()),
    };
    let undefined = match op {
        UnaryOp::Not => undefined,
        UnaryOp::Neg => upwards(ty, undefined),
        UnaryOp::SwapBytes => eval::unary(op, ty, undefined).unwrap_or(0),
        // A search of whole words finds its answer before it comes to the undefined end.
        UnaryOp::TrailingZeros if u128::from(undefined.trailing_zeros()) > bits => 0,
        UnaryOp::LeadingZeros
            if eval::unary(op, ty, undefined).is_none_or(|zeros| zeros > bits) =>
        {
            0
        }
        _ => all_unless_defined(ty, undefined),
    };
    Datum::new(bits, undefined)
}

/// The processor does what it can, so that the rounding mode, the exception flags and the signs of NaNs are its own.
fn float_binary(op: BinaryOp, ty: Type, left: u128, right: u128) -> u128 {
    macro_rules! by_processor {
        ($read:ident) => {{
            let (left, right) = ($read(left), $read(right));
            let result = match op {
                BinaryOp::FAdd => left + right,
                BinaryOp::FSub => left - right,
                BinaryOp::FMul => left * right,
                _ => left / right,
            };
            result.to_bits().into()
        }};
    }
    match (ty, op) {
        (Type::F32, _) => by_processor!(single),
        (Type::F64, _) => by_processor!(double),
        (Type::F80, BinaryOp::FAdd) => x87::add(left, right),
        (Type::F80, BinaryOp::FSub) => x87::subtract(left, right),
        (Type::F80, BinaryOp::FMul) => x87::multiply(left, right),
        (Type::F80, _) => x87::divide(left, right),
        _ => eval::binary(op, ty, left, right).unwrap_or(0),
    }
}

pub fn binary(op: BinaryOp, no_overflow: bool, ty: Type, left: Datum, right: Datum) -> Computed {
    use BinaryOp::*;
    let (left_undefined, right_undefined) = (left.undefined(), right.undefined());
    let (undefined, width) = (left_undefined | right_undefined, u128::from(ty.bits()));
    if ty.is_float() {
        return (
            Datum::new(
                float_binary(op, ty, left.bits, right.bits),
                all_unless_defined(ty, undefined),
            ),
            None,
        );
    }
    let count = if op.is_shift() {
        right.bits & (width - 1)
    } else {
        right.bits
    };
    let bits =
        eval::binary(op, ty, left.bits, count).unwrap_or(if op == SDiv { left.bits } else { 0 });
    let overflows =
        |op| no_overflow && undefined == 0 && eval::overflows(op, ty, left.bits, right.bits);
    let fault = match op {
        Add => overflows(OverflowOp::SAdd).then_some(Kind::SignedOverflow),
        Sub => overflows(OverflowOp::SSub).then_some(Kind::SignedOverflow),
        Mul => overflows(OverflowOp::SMul).then_some(Kind::SignedOverflow),
        SDiv | SRem | UDiv | URem if right_undefined != 0 => Some(Kind::Uninitialized),
        SDiv | SRem | UDiv | URem if right.bits == 0 => Some(Kind::DivisionByZero),
        SDiv | SRem if undefined == 0 && eval::binary(op, ty, left.bits, right.bits).is_none() => {
            Some(Kind::SignedOverflow)
        }
        Shl | LShr | AShr if right_undefined == 0 && right.bits >= width => Some(Kind::BadShift),
        Shl if no_overflow
            && undefined == 0
            && eval::binary(AShr, ty, bits, count) != Some(left.bits) =>
        {
            Some(Kind::BadShift)
        }
        _ => None,
    };
    let undefined = match op {
        _ if undefined == 0 => 0,
        And => undefined & (left.bits | left_undefined) & (right.bits | right_undefined),
        Or => undefined & (!left.bits | left_undefined) & (!right.bits | right_undefined),
        Xor => undefined,
        Mul if (left.bits | left_undefined) == 0 || (right.bits | right_undefined) == 0 => 0,
        Add | Sub | Mul => upwards(ty, undefined),
        _ if op.is_shift() && right_undefined == 0 => {
            eval::binary(op, ty, left_undefined, count).unwrap_or(0)
        }
        _ => all_unless_defined(ty, undefined),
    };
    (Datum::new(bits, undefined), fault)
}

pub fn lanes(op: BinaryOp, lane: Type, left: Datum, right: Datum) -> Datum {
    (0..u128::BITS)
        .step_by(lane.bits() as usize)
        .fold(Datum::default(), |all, shift| {
            let part = |Datum { bits, shadow }| Datum {
                bits: eval::truncate(lane, bits >> shift),
                shadow: eval::truncate(lane, shadow >> shift),
            };
            let (result, _) = binary(op, false, lane, part(left), part(right));
            Datum {
                bits: all.bits | result.bits << shift,
                shadow: all.shadow | result.shadow << shift,
            }
        })
}

/// Gives `None` if the answer depends on undefined bits.
#[inline]
pub fn compare(op: Comparison, ty: Type, left: Datum, right: Datum) -> Option<bool> {
    let undefined = left.undefined() | right.undefined();
    let surely_differ = matches!(op, Comparison::Equal | Comparison::NotEqual)
        && (left.bits ^ right.bits) & !undefined != 0;
    (undefined == 0 || surely_differ).then(|| eval::compare(op, ty, left.bits, right.bits))
}

pub fn truth(answer: Option<bool>) -> Datum {
    Datum::new(answer.unwrap_or(false).into(), answer.is_none().into())
}

pub fn convert(op: Conversion, from: Type, to: Type, operand: Datum) -> Computed {
    use Conversion::*;
    let (undefined, integer) = (operand.undefined(), || {
        eval::sign_extend(from, operand.bits) as i64
    });
    let bits = match (op, from, to) {
        (Truncate | Bitcast | IntegerToPointer, ..) => return (operand, None),
        (ZeroExtend | PointerToInteger, ..) => return (Datum::new(operand.bits, undefined), None),
        (SignExtend, ..) => {
            let [bits, undefined] = [operand.bits, undefined]
                .map(|it| eval::truncate(to, eval::sign_extend(from, it) as u128));
            return (Datum::new(bits, undefined), None);
        }
        (SignedToFloat, Type::I32 | Type::I64, Type::F32) => {
            Some((integer() as f32).to_bits().into())
        }
        (SignedToFloat, Type::I32 | Type::I64, Type::F64) => {
            Some((integer() as f64).to_bits().into())
        }
        (FloatResize, Type::F32, Type::F64) => {
            Some(f64::from(single(operand.bits)).to_bits().into())
        }
        (FloatResize, Type::F64, Type::F32) => Some((double(operand.bits) as f32).to_bits().into()),
        _ => eval::convert(op, from, to, operand.bits),
    };
    let fault = (bits.is_none() && undefined == 0).then_some(Kind::FloatCast);
    // The processor converts to narrow and unsigned integers by way of a wider one, and gives the sign bit for the rest.
    let wrapped = || {
        (op == FloatToUnsigned || to.size() < 4)
            .then(|| eval::convert(FloatToSigned, from, Type::I64, operand.bits))
            .flatten()
    };
    let bits = bits.or_else(wrapped).unwrap_or(1 << (to.bits() - 1));
    (
        Datum::new(eval::truncate(to, bits), all_unless_defined(to, undefined)),
        fault,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn int(value: i32) -> Datum {
        u64::from(value as u32).into()
    }

    #[test]
    fn masks_make_bits_defined() {
        let rubbish = Datum::new(0x1234, 0xffff_ffff);
        assert_eq!(
            binary(BinaryOp::And, false, Type::I32, rubbish, int(0xff))
                .0
                .undefined(),
            0xff
        );
        assert_eq!(
            binary(BinaryOp::Or, false, Type::I32, rubbish, int(-16))
                .0
                .undefined(),
            0xf
        );
        assert_eq!(
            binary(
                BinaryOp::Add,
                true,
                Type::I32,
                Datum::new(0x7fff_ffff, 0x100),
                int(1)
            ),
            (Datum::new(1 << 31, 0xffff_ff00), None)
        );
        assert_eq!(
            compare(Comparison::Equal, Type::I32, Datum::new(1, 0xf0), int(0)),
            Some(false)
        );
        assert_eq!(
            compare(Comparison::Equal, Type::I32, Datum::new(0, 0xf0), int(0)),
            None
        );
    }

    #[test]
    fn a_signed_shift_may_not_reach_the_sign_bit() {
        let fault = |left, count| binary(BinaryOp::Shl, true, Type::I32, int(left), int(count)).1;
        assert_eq!(
            [fault(1, 30), fault(-1, 31), fault(1, 31), fault(0, 32)],
            [None, None, Some(Kind::BadShift), Some(Kind::BadShift)]
        );
    }
}
