//! Atomic operations. As with gcc, an object that no instruction can reach whole needs `-latomic`.
//!
//! What the IR has no operation for is a compare-and-swap loop:
//!
//! ```c
//! x *= 3;    // old = x; do new = old * 3; while (!compare_exchange(&x, &old, new));
//! ```

use quad_c_frontend::builtin::AtomicOp;
use quad_c_frontend::types::Ty;
use quad_ir::{
    Access, BinaryOp, BlockId, Builder, Comparison, Likelihood, Op, Ordering, Type, UnaryOp, Value,
};

use super::conversion::{from_word, to_word, word_for};
use super::{Emitter, Lvalue};
use crate::processor;

/// `__ATOMIC_SEQ_CST`
pub const SEQUENTIAL: i64 = 5;

/// What an object held before an update, and what it holds after.
#[derive(Clone, Copy)]
pub struct Change {
    pub old: Value,
    pub new: Value,
}

/// Calls a generic function of libatomic, which takes the size, addresses, and `orders` memory orders.
fn call_libatomic(
    out: &mut Emitter,
    name: &str,
    ty: Ty,
    addresses: &[Value],
    orders: usize,
    result: Type,
) -> Value {
    let size = out.size(out.types.size(ty) as i64);
    let order = out.builder.integer(Type::I32, SEQUENTIAL);
    let arguments = [&[size], addresses, &[order; 2][..orders]].concat();
    out.call_library(name, &arguments, result)
}

/// Whether `ty` is an integer of two registers, and the processor can compare and exchange one.
fn is_pair(out: &Emitter, ty: Ty) -> bool {
    out.scalar(ty) == Some(Type::I128)
        && out.types.align(ty) >= 16
        && processor::can_exchange_pairs(out)
}

pub fn load(out: &mut Emitter, address: Value, ty: Ty, ordering: Ordering) -> Value {
    let Some(word) = word_for(out, ty) else {
        let old = out.temporary(ty);
        call_libatomic(out, "__atomic_load", ty, &[address, old], 1, Type::Void);
        return Lvalue::at(old, ty.bare()).load(out);
    };
    let access = Access {
        ordering,
        ..Access::PLAIN
    };
    let word = out.builder.load(word, address, 0, access);
    from_word(out, word, ty)
}

pub fn store(out: &mut Emitter, address: Value, ty: Ty, value: Value, ordering: Ordering) {
    if is_pair(out, ty) {
        exchange(out, address, ty, value);
        return;
    }
    let Some(word) = word_for(out, ty) else {
        let new = out.spill(value, ty);
        call_libatomic(out, "__atomic_store", ty, &[address, new], 1, Type::Void);
        return;
    };
    let access = Access {
        ordering,
        ..Access::PLAIN
    };
    let word = to_word(out, value, ty, word);
    out.builder.store(word, address, 0, access);
}

pub fn exchange(out: &mut Emitter, address: Value, ty: Ty, value: Value) -> Value {
    if is_pair(out, ty) {
        return RetryLoop::start(out, address, ty).finish(out, value).old;
    }
    let Some(word) = word_for(out, ty) else {
        let new = out.spill(value, ty);
        let old = out.temporary(ty);
        call_libatomic(
            out,
            "__atomic_exchange",
            ty,
            &[address, new, old],
            1,
            Type::Void,
        );
        return Lvalue::at(old, ty.bare()).load(out);
    };
    let value = to_word(out, value, ty, word);
    let old = out
        .builder
        .emit(Op::AtomicExchange { address, value }, word);
    from_word(out, old, ty)
}

/// Gives a truth value. On failure alone, the old value is stored at `expected_at`.
pub fn compare_exchange(
    out: &mut Emitter,
    address: Value,
    ty: Ty,
    expected_at: Value,
    value: Value,
) -> Value {
    if is_pair(out, ty) {
        return processor::compare_exchange_pair(out, address, expected_at, value);
    }
    let Some(word) = word_for(out, ty) else {
        let addresses = [address, expected_at, out.spill(value, ty)];
        let name = "__atomic_compare_exchange";
        let matched = call_libatomic(out, name, ty, &addresses, 2, Type::I32);
        return out.builder.binary_with(BinaryOp::And, matched, 1);
    };
    let expected = out.builder.load(word, expected_at, 0, Access::UNALIGNED);
    let replacement = to_word(out, value, ty, word);
    let builder = &mut out.builder;
    let old = builder.emit(
        Op::CompareExchange {
            address,
            expected,
            replacement,
        },
        word,
    );
    let matched = builder.compare(Comparison::Equal, old, expected);

    let failed = builder.block();
    let end = builder.block();
    builder.branch(matched, Likelihood::Likely, end, failed);
    builder.start(failed);
    builder.store(old, expected_at, 0, Access::UNALIGNED);
    builder.start(end);
    matched
}

/// A compare-and-swap loop. Between its start and its finish, the caller computes the new value from `old`.
pub struct RetryLoop {
    pub old: Value,
    address: Value,
    ty: Ty,
    expected_at: Value,
    again: BlockId,
    end: BlockId,
}

impl RetryLoop {
    pub fn start(out: &mut Emitter, address: Value, ty: Ty) -> RetryLoop {
        // The first value is only a guess, so it does no harm if its halves do not belong together.
        let first = if is_pair(out, ty) {
            let access = Access {
                is_volatile: true,
                ..Access::PLAIN
            };
            out.builder.load(Type::I128, address, 0, access)
        } else {
            load(out, address, ty, Ordering::Sequential)
        };
        let expected_at = out.spill(first, ty);
        let again = out.builder.block();
        let end = out.builder.block();
        out.builder.start(again);
        let old = Lvalue::at(expected_at, ty.bare()).load(out);
        RetryLoop {
            old,
            address,
            ty,
            expected_at,
            again,
            end,
        }
    }

    pub fn finish(self, out: &mut Emitter, new: Value) -> Change {
        let matched = compare_exchange(out, self.address, self.ty, self.expected_at, new);
        out.builder
            .branch(matched, Likelihood::Likely, self.end, self.again);
        out.builder.start(self.end);
        Change { old: self.old, new }
    }
}

/// Applies `op` to an integer in memory.
pub fn fetch_and(
    out: &mut Emitter,
    op: AtomicOp,
    address: Value,
    ty: Ty,
    operand: Value,
) -> Change {
    if let Some(word) = word_for(out, ty)
        && matches!(op, AtomicOp::Add | AtomicOp::Subtract)
    {
        let value = if op == AtomicOp::Add {
            operand
        } else {
            out.builder.unary(UnaryOp::Neg, operand)
        };
        let old = out.builder.emit(Op::AtomicAdd { address, value }, word);
        let new = apply(&mut out.builder, op, old, operand);
        return Change { old, new };
    }
    let retry = RetryLoop::start(out, address, ty);
    let new = apply(&mut out.builder, op, retry.old, operand);
    retry.finish(out, new)
}

fn apply(builder: &mut Builder, op: AtomicOp, old: Value, operand: Value) -> Value {
    let binary = match op {
        AtomicOp::Add => BinaryOp::Add,
        AtomicOp::Subtract => BinaryOp::Sub,
        AtomicOp::And | AtomicOp::Nand => BinaryOp::And,
        AtomicOp::Or => BinaryOp::Or,
        AtomicOp::Xor => BinaryOp::Xor,
    };
    let new = builder.binary(binary, old, operand);
    if op == AtomicOp::Nand {
        builder.unary(UnaryOp::Not, new)
    } else {
        new
    }
}
