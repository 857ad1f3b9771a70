//! Operations of the IR in terms of simpler ones, for any processor that lacks them.
//!
//! Each function emits what it needs, and gives the operation that finishes the job.

use quad_ir::{BinaryOp, Builder, Comparison, Conversion, Op, Type, UnaryOp, Value};

pub fn binary(op: BinaryOp, left: Value, right: Value) -> Op {
    Op::Binary {
        op,
        no_overflow: false,
        left,
        right,
    }
}

/// Sums the bits in pairs, then in fours, then in bytes, and lets a multiplication sum the bytes.
pub fn count_ones(builder: &mut Builder, operand: Value) -> Op {
    let repeated = |byte| i64::from_le_bytes([byte; 8]);
    let field = |builder: &mut Builder, value, shift, mask| {
        let shifted = builder.binary_with(BinaryOp::LShr, value, shift);
        builder.binary_with(BinaryOp::And, shifted, repeated(mask))
    };
    let odd = field(builder, operand, 1, 0x55);
    let pairs = builder.binary(BinaryOp::Sub, operand, odd);
    let low = builder.binary_with(BinaryOp::And, pairs, repeated(0x33));
    let high = field(builder, pairs, 2, 0x33);
    let fours = builder.binary(BinaryOp::Add, low, high);
    let high = builder.binary_with(BinaryOp::LShr, fours, 4);
    let bytes = builder.binary(BinaryOp::Add, fours, high);
    let bytes = builder.binary_with(BinaryOp::And, bytes, repeated(0x0f));
    let sums = builder.binary_with(BinaryOp::Mul, bytes, repeated(1));
    binary(
        BinaryOp::LShr,
        sums,
        builder.integer(Type::I32, (builder.ty(operand).bits() - 8).into()),
    )
}

pub fn wide_count(builder: &mut Builder, op: UnaryOp, operand: Value) -> Op {
    let shifted = builder.binary_with(BinaryOp::LShr, operand, 64);
    let [low, high] =
        [operand, shifted].map(|half| builder.convert(Conversion::Truncate, half, Type::I64));
    let count = if op == UnaryOp::CountOnes {
        let [low, high] = [low, high].map(|half| {
            let count = count_ones(builder, half);
            builder.emit(count, Type::I64)
        });
        builder.binary(BinaryOp::Add, low, high)
    } else {
        let (first, second) = if op == UnaryOp::LeadingZeros {
            (high, low)
        } else {
            (low, high)
        };
        let near = builder.unary(op, first);
        let far = builder.unary(op, second);
        let far = builder.binary_with(BinaryOp::Add, far, 64);
        builder.select(first, near, far)
    };
    Op::Convert {
        op: Conversion::ZeroExtend,
        operand: count,
    }
}

pub fn wide_rotation(builder: &mut Builder, op: BinaryOp, operand: Value, count: Value) -> Op {
    let back = builder.unary(UnaryOp::Neg, count);
    let (left, right) = if op == BinaryOp::RotateLeft {
        (count, back)
    } else {
        (back, count)
    };
    let [left, right] = [(BinaryOp::Shl, left), (BinaryOp::LShr, right)].map(|(op, count)| {
        let count = builder.binary_with(BinaryOp::And, count, 127);
        builder.binary(op, operand, count)
    });
    binary(BinaryOp::Or, left, right)
}

/// libgcc's ordered comparisons all raise for a NaN, so they get zeros in place of one.
pub fn compare_quietly(builder: &mut Builder, op: Comparison, left: Value, right: Value) -> Op {
    let is_unordered = builder.compare(Comparison::FUnordered, left, right);
    let zero = builder.constant(Type::F128, 0);
    let left = builder.select(is_unordered, zero, left);
    let right = builder.select(is_unordered, zero, right);
    let holds = builder.compare(op.plain(), left, right);
    let is_ordered = builder.binary_with(BinaryOp::Xor, is_unordered, 1);
    binary(BinaryOp::And, holds, is_ordered)
}
