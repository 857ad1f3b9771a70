//! Arithmetic on pointers.

use quad_ir::{BinaryOp, Op, Type, Value};

use super::Emitter;

/// The address `index` times `scale` bytes past `base`. Unless `index` is a constant, `scale` fits in 32 bits.
#[inline]
pub fn offset(out: &mut Emitter, base: Value, index: Value, scale: i64) -> Value {
    if let Some(index) = out.known(index) {
        return out.builder.offset_by(base, index.wrapping_mul(scale));
    }
    // A GNU struct without members has no bytes.
    if scale == 0 {
        return base;
    }
    out.builder.emit(
        Op::Offset {
            base,
            index,
            scale: scale as i32,
        },
        Type::Ptr,
    )
}

/// How many bytes `left` is past `right`.
pub fn distance(out: &mut Emitter, left: Value, right: Value) -> Value {
    match (out.known(left), out.known(right)) {
        (Some(left), Some(right)) => out.size(left.wrapping_sub(right)),
        _ => out
            .builder
            .emit(Op::Distance { left, right }, out.size_type()),
    }
}

/// How many elements of `size` bytes make up `bytes`.
pub fn count_elements(out: &mut Emitter, bytes: Value, size: Value) -> Value {
    match out.known(size) {
        Some(1) => bytes,
        // The division is exact, so it need not round towards zero.
        Some(size) if size.count_ones() == 1 => {
            out.builder
                .binary_with(BinaryOp::AShr, bytes, size.ilog2().into())
        }
        _ => out.builder.binary(BinaryOp::SDiv, bytes, size),
    }
}
