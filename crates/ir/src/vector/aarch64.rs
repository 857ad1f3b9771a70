//! The recipes of AArch64. NEON has nearly every operation, so there are few.

use super::{Special, VectorOp, repeated};
use crate::{BinaryOp, Comparison, Conversion, Emitter, Function, Op, Type, UnaryOp, Value};

pub fn is_native(op: VectorOp, lane: Type) -> bool {
    use {BinaryOp::*, Comparison::*, Special::*};
    match op {
        VectorOp::Unary(op) => op != UnaryOp::SwapBytes,
        VectorOp::Binary(Mul | SMulHigh | UMulHigh)
        | VectorOp::Special(SMin | SMax | UMin | UMax) => lane != Type::I64,
        VectorOp::Binary(op) => !matches!(op, RotateLeft | RotateRight),
        VectorOp::Compare(op) => {
            op == op.plain() && !matches!(op, NotEqual | FNotEqual | FUnordered)
        }
        VectorOp::Convert(_) => true,
        VectorOp::WidenLow(op) | VectorOp::WidenHigh(op) => op != Conversion::SignedToFloat,
        VectorOp::Narrow(op) => op != Conversion::FloatToSigned,
        VectorOp::Special(special) => {
            !matches!(special, FMin | FMax | Join | LoadMasked | StoreMasked)
        }
    }
}

pub fn native_cost(function: &Function, value: Value) -> u32 {
    let Op::Vector { op, lane, .. } = function.op(value) else {
        return 1;
    };
    match op {
        VectorOp::Binary(BinaryOp::FDiv) | VectorOp::Unary(UnaryOp::FSqrt) => 6,
        VectorOp::Special(Special::SumDistances) => 4,
        VectorOp::Binary(BinaryOp::SMulHigh | BinaryOp::UMulHigh)
        | VectorOp::Special(Special::SumProducts) => 3,
        VectorOp::Binary(BinaryOp::Mul) if lane == Type::I32 => 2,
        VectorOp::Narrow(Conversion::FloatResize)
        | VectorOp::Special(
            Special::ClampSigned | Special::ClampUnsigned | Special::Extract | Special::Insert,
        ) => 2,
        _ => 1,
    }
}

pub fn recipe(out: &mut Emitter, value: Value) -> Option<Value> {
    let Op::Vector { op, lane, operands } = out.function.op(value) else {
        return None;
    };
    let [first, second, _] = operands;
    let both = [first, second];
    Some(match op {
        VectorOp::Unary(UnaryOp::SwapBytes) => out.shuffle(Type::I8, first, first, |index| {
            index ^ (lane.size() as usize - 1)
        }),
        VectorOp::Binary(op @ (BinaryOp::RotateLeft | BinaryOp::RotateRight)) => {
            rotate(out, op, lane, both)
        }
        VectorOp::Binary(op) => by_scalars(out, op, both),
        VectorOp::Compare(op) => compare(out, op, lane, both),
        VectorOp::WidenLow(_) | VectorOp::WidenHigh(_) => {
            let widen = match op {
                VectorOp::WidenLow(_) => VectorOp::WidenLow(Conversion::SignExtend),
                _ => VectorOp::WidenHigh(Conversion::SignExtend),
            };
            let wide = out.vector(widen, lane, &[first]);
            out.vector(
                VectorOp::Convert(Conversion::SignedToFloat),
                Type::I64,
                &[wide],
            )
        }
        VectorOp::Narrow(conversion) => {
            let wide = both.map(|half| out.vector(VectorOp::Convert(conversion), lane, &[half]));
            out.vector(VectorOp::Narrow(Conversion::Truncate), Type::I64, &wide)
        }
        VectorOp::Special(special) => {
            let comparison = special.comparison()?;
            let mask = out.vector(VectorOp::Compare(comparison), lane, &both);
            out.vector(Special::Select, lane, &[mask, first, second])
        }
        _ => return None,
    })
}

/// Lanes of 64 bits are multiplied in general registers.
fn by_scalars(out: &mut Emitter, op: BinaryOp, both: [Value; 2]) -> Value {
    let mut result = both[0];
    for position in 0..2 {
        let index = out.integer(Type::I32, position);
        let [left, right] = both.map(|vector| {
            out.vector_giving(Type::I64, Special::Extract, Type::I64, &[vector, index])
        });
        let product = out.binary(op, left, right);
        result = out.vector(Special::Insert, Type::I64, &[result, product, index]);
    }
    result
}

fn rotate(out: &mut Emitter, op: BinaryOp, lane: Type, [vector, counts]: [Value; 2]) -> Value {
    let mask = out
        .function
        .add_constant(Type::V128, repeated(lane, (lane.bits() - 1).into()));
    let opposite = out.vector(VectorOp::Unary(UnaryOp::Neg), lane, &[counts]);
    let (left, right) = if op == BinaryOp::RotateLeft {
        (counts, opposite)
    } else {
        (opposite, counts)
    };
    let parts = [(BinaryOp::Shl, left), (BinaryOp::LShr, right)].map(|(shift, counts)| {
        let counts = out.vector(BinaryOp::And, lane, &[counts, mask]);
        out.vector(shift, lane, &[vector, counts])
    });
    out.vector(BinaryOp::Or, lane, &parts)
}

fn compare(out: &mut Emitter, op: Comparison, lane: Type, both: [Value; 2]) -> Value {
    let not =
        |out: &mut Emitter, mask| out.vector(VectorOp::Unary(UnaryOp::Not), Type::I64, &[mask]);
    if let Some(equal) = op.negated() {
        let mask = out.vector(VectorOp::Compare(equal), lane, &both);
        return not(out, mask);
    }
    // Only equality raises nothing for a NaN, so the other comparisons get zeros in place of one.
    let are_numbers = both.map(|vector| {
        out.vector(
            VectorOp::Compare(Comparison::FEqual),
            lane,
            &[vector, vector],
        )
    });
    let ordered = out.vector(BinaryOp::And, Type::I64, &are_numbers);
    if op == Comparison::FUnordered {
        return not(out, ordered);
    }
    let safe = both.map(|vector| out.vector(BinaryOp::And, Type::I64, &[vector, ordered]));
    let holds = out.vector(VectorOp::Compare(op.plain()), lane, &safe);
    out.vector(BinaryOp::And, Type::I64, &[holds, ordered])
}
