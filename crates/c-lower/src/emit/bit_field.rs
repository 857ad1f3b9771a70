//! Bit-fields, as shifts and masks on the integer that holds them.
//!
//! ```c
//! struct { unsigned a : 3, b : 5; } s;
//! s.b        // (unit >> 3) & 31
//! s.b = v    // unit = (unit & ~(31 << 3)) | ((v << 3) & (31 << 3))
//! ```
//!
//! Nearly all lie in one unit that a single instruction can reach. In a packed struct it may take several pieces.

use quad_c_frontend::types::BitField;
use quad_ir::BinaryOp::{AShr, And, LShr, Or, Shl};
use quad_ir::Conversion::{SignExtend, ZeroExtend};
use quad_ir::{Access, BinaryOp, Builder, Type, Value};

use super::{Emitter, Lvalue};
use crate::shape::widened;

/// `width` of a field's bits, from its bit `position` on. They are `shift` bits into the `unit` at `offset`.
#[derive(Clone, Copy)]
struct Piece {
    offset: i32,
    unit: Type,
    shift: u32,
    position: u32,
    width: u32,
}

/// Covers the field's bytes with the largest units that fit.
fn pieces(field: BitField) -> impl Iterator<Item = Piece> {
    let first = u32::from(field.shift);
    let past = first + u32::from(field.width);
    let mut offset = 0;
    let next_piece = move || {
        let unit = [Type::I64, Type::I32, Type::I16, Type::I8]
            .into_iter()
            .find(|unit| offset + unit.size() <= field.bytes.into())?;
        let start = first.max(offset * 8);
        let end = past.min((offset + unit.size()) * 8);
        let piece = Piece {
            offset: offset as i32,
            unit,
            shift: start - offset * 8,
            position: start - first,
            width: end.saturating_sub(start),
        };
        offset += unit.size();
        Some(piece)
    };
    std::iter::from_fn(next_piece).filter(|piece| piece.width > 0)
}

/// Gives a value of the field's declared type.
pub(super) fn load(out: &mut Emitter, lvalue: Lvalue, field: BitField) -> Value {
    let ty = out.value_type(lvalue.ty);
    let access = Access {
        is_unaligned: true,
        ..lvalue.access(out)
    };
    let is_signed = out.types.is_signed(lvalue.ty);
    let builder = &mut out.builder;
    let mut value = None;
    for piece in pieces(field) {
        let has_sign = is_signed && piece.position + piece.width == u32::from(field.width);
        let extension = if has_sign { SignExtend } else { ZeroExtend };
        let unit = builder.load(
            piece.unit,
            lvalue.base,
            lvalue.offset + piece.offset,
            access,
        );
        let unit = builder.resize(unit, widened(piece.unit), ZeroExtend);
        let bits = extract(builder, unit, piece.shift, piece.width, has_sign);
        let bits = builder.resize(bits, widened(ty), extension);
        let bits = shift_by(builder, Shl, bits, piece.position);
        value = match value {
            Some(lower) => Some(builder.binary(Or, lower, bits)),
            None => Some(bits),
        };
    }
    builder.resize(value.expect("a named bit-field has bits"), ty, ZeroExtend)
}

pub(super) fn store(out: &mut Emitter, lvalue: Lvalue, field: BitField, value: Value) {
    let access = Access {
        is_unaligned: true,
        ..lvalue.access(out)
    };
    let builder = &mut out.builder;
    let value = builder.resize(value, widened(builder.ty(value)), ZeroExtend);
    for piece in pieces(field) {
        let offset = lvalue.offset + piece.offset;
        let bits = shift_by(builder, LShr, value, piece.position);
        let bits = builder.resize(bits, widened(piece.unit), ZeroExtend);
        let bits = shift_by(builder, Shl, bits, piece.shift);
        let mut unit = builder.resize(bits, piece.unit, ZeroExtend);
        if piece.width < piece.unit.bits() {
            let mask = ((1_u128 << piece.width) - 1) << piece.shift;
            let old = builder.load(piece.unit, lvalue.base, offset, access);
            let others = builder.binary_with(And, old, !mask as i64);
            let own = builder.binary_with(And, unit, mask as i64);
            unit = builder.binary(Or, others, own);
        }
        builder.store(unit, lvalue.base, offset, access);
    }
}

/// The `width` bits of `value` from bit `shift` on, extended to its type.
pub fn extract(
    builder: &mut Builder,
    value: Value,
    shift: u32,
    width: u32,
    is_signed: bool,
) -> Value {
    let own = builder.ty(value);
    let ty = widened(own);
    let value = builder.resize(value, ty, ZeroExtend);
    let bits = if is_signed {
        let top = shift_by(builder, Shl, value, ty.bits() - shift - width);
        shift_by(builder, AShr, top, ty.bits() - width)
    } else if shift + width == ty.bits() {
        shift_by(builder, LShr, value, shift)
    } else {
        let low = shift_by(builder, LShr, value, shift);
        let mask = builder.constant(ty, (1 << width) - 1);
        builder.binary(And, low, mask)
    };
    builder.resize(bits, own, ZeroExtend)
}

fn shift_by(builder: &mut Builder, op: BinaryOp, value: Value, count: u32) -> Value {
    if count == 0 {
        value
    } else {
        builder.binary_with(op, value, count.into())
    }
}
