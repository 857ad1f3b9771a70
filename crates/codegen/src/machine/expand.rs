//! Operations of the IR in terms of simpler ones, for any processor that lacks them.
//!
//! Each function emits what it needs, and gives the operation that finishes the job.

use std::sync::Arc;

use quad_ir::{
    Access, BinaryOp, Builder, Comparison, Conversion, Function, Op, Passing, Type, UnaryOp, Value,
};

/// Some of a variable argument: its address, its offset in the argument, and its size. A scalar is
/// all at the address of its first part.
pub type Part = (Value, u32, u32);

/// Whether `value` is an operation on 128 bits that neither a processor nor libgcc has.
#[inline]
pub fn is_wide(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::Unary {
            op: UnaryOp::CountOnes | UnaryOp::LeadingZeros | UnaryOp::TrailingZeros,
            ..
        }
        | Op::Binary {
            op: BinaryOp::RotateLeft | BinaryOp::RotateRight,
            ..
        } => function.ty(value) == Type::I128,
        Op::Compare { op, left, .. } => op.plain() != op && function.ty(left) == Type::F128,
        _ => false,
    }
}

/// Rewrites `value` if every processor lacks it, and says whether it did. `next_argument` takes an
/// argument from a `va_list`.
pub fn common(
    builder: &mut Builder,
    value: Value,
    next_argument: fn(&mut Builder, Value, &Passing) -> Vec<Part>,
) -> bool {
    let op = match builder.function.op(value) {
        Op::VaArg(list) => {
            let passing = Passing::Scalar(builder.ty(value));
            Op::Load {
                address: next_argument(builder, list, &passing)[0].0,
                offset: 0,
                access: Access::UNALIGNED,
            }
        }
        Op::VaArgAggregate {
            list,
            destination,
            layout,
        } => {
            let passing = Passing::Aggregate(Arc::clone(&builder.function.layouts[layout]));
            for (source, offset, size) in next_argument(builder, list, &passing) {
                let destination = builder.offset_by(destination, offset.into());
                builder.effect(Op::Copy {
                    destination,
                    source,
                    size,
                    is_volatile: false,
                });
            }
            return true;
        }
        _ if !is_wide(&builder.function, value) => return false,
        Op::Unary { op, operand } => wide_count(builder, op, operand),
        Op::Binary {
            op, left, right, ..
        } => wide_rotation(builder, op, left, right),
        Op::Compare { op, left, right } => compare_quietly(builder, op, left, right),
        op => unreachable!("{op:?} has no expansion"),
    };
    builder.redefine(value, op);
    true
}

/// The next place on the stack for an argument with this alignment. Every place is a multiple of eight.
pub fn rounded_up(builder: &mut Builder, place: Value, align: u32) -> Value {
    if align <= 8 {
        return place;
    }
    let address = builder.convert(Conversion::PointerToInteger, place, Type::I64);
    let address = builder.binary_with(BinaryOp::Add, address, (align - 1).into());
    let address = builder.binary_with(BinaryOp::And, address, -i64::from(align));
    builder.convert(Conversion::IntegerToPointer, address, Type::Ptr)
}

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

fn wide_count(builder: &mut Builder, op: UnaryOp, operand: Value) -> Op {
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

fn wide_rotation(builder: &mut Builder, op: BinaryOp, operand: Value, count: Value) -> Op {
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
fn compare_quietly(builder: &mut Builder, op: Comparison, left: Value, right: Value) -> Op {
    let is_unordered = builder.compare(Comparison::FUnordered, left, right);
    let zero = builder.constant(Type::F128, 0);
    let left = builder.select(is_unordered, zero, left);
    let right = builder.select(is_unordered, zero, right);
    let holds = builder.compare(op.plain(), left, right);
    let is_ordered = builder.binary_with(BinaryOp::Xor, is_unordered, 1);
    binary(BinaryOp::And, holds, is_ordered)
}
