//! Bit-fields. Nearly all lie in one unit that a single instruction can reach; in a packed struct it may take several.

use quad_c_frontend::types::BitField;
use quad_ir::BinaryOp::{AShr, And, LShr, Or, Shl};
use quad_ir::Conversion::{SignExtend, ZeroExtend};
use quad_ir::{Access, Type, Value};

use super::Lowering;
use super::place::Place;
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

fn pieces(field: BitField) -> impl Iterator<Item = Piece> {
    let (first, past) = (
        u32::from(field.shift),
        u32::from(field.shift) + u32::from(field.width),
    );
    let mut offset = 0;
    std::iter::from_fn(move || {
        let unit = [Type::I64, Type::I32, Type::I16, Type::I8]
            .into_iter()
            .find(|unit| offset + unit.size() <= field.bytes.into())?;
        let (start, end) = (first.max(offset * 8), past.min((offset + unit.size()) * 8));
        let piece = Piece {
            offset: offset as i32,
            unit,
            shift: start - offset * 8,
            position: start - first,
            width: end.saturating_sub(start),
        };
        offset += unit.size();
        Some(piece)
    })
    .filter(|piece| piece.width > 0)
}

impl Lowering<'_, '_> {
    /// Gives a value of the field's declared type.
    pub(super) fn load_bit_field(&mut self, place: Place, field: BitField) -> Value {
        let (ty, access) = (
            self.value_type(place.ty),
            Access {
                is_unaligned: true,
                ..self.access(place)
            },
        );
        let is_signed = self.types.is_signed(place.ty);
        let mut value = None;
        for piece in pieces(field) {
            let unit =
                self.builder
                    .load(piece.unit, place.base, place.offset + piece.offset, access);
            let unit = self.builder.resize(unit, widened(piece.unit), ZeroExtend);
            let has_sign = is_signed && piece.position + piece.width == u32::from(field.width);
            let bits = self.extract_bits(unit, piece.shift, piece.width, has_sign);
            let bits = self.builder.resize(
                bits,
                widened(ty),
                if has_sign { SignExtend } else { ZeroExtend },
            );
            let bits = self.shift_by(Shl, bits, piece.position);
            value = Some(value.map_or(bits, |lower| self.builder.binary(Or, lower, bits)));
        }
        self.builder
            .resize(value.expect("a named bit-field has bits"), ty, ZeroExtend)
    }

    pub(super) fn store_bit_field(&mut self, place: Place, field: BitField, value: Value) {
        let access = Access {
            is_unaligned: true,
            ..self.access(place)
        };
        let value = self
            .builder
            .resize(value, widened(self.builder.ty(value)), ZeroExtend);
        for piece in pieces(field) {
            let (offset, mask) = (
                place.offset + piece.offset,
                ((1_u128 << piece.width) - 1) << piece.shift,
            );
            let bits = self.shift_by(LShr, value, piece.position);
            let bits = self.builder.resize(bits, widened(piece.unit), ZeroExtend);
            let bits = self.shift_by(Shl, bits, piece.shift);
            let mut unit = self.builder.resize(bits, piece.unit, ZeroExtend);
            if piece.width < piece.unit.bits() {
                let old = self.builder.load(piece.unit, place.base, offset, access);
                let others = self.builder.binary_with(And, old, !mask as i64);
                let own = self.builder.binary_with(And, unit, mask as i64);
                unit = self.builder.binary(Or, others, own);
            }
            self.builder.store(unit, place.base, offset, access);
        }
    }

    /// The `width` bits of `value` from bit `shift` on, extended to its type.
    pub(super) fn extract_bits(
        &mut self,
        value: Value,
        shift: u32,
        width: u32,
        is_signed: bool,
    ) -> Value {
        let narrow = self.builder.ty(value);
        let (ty, value) = (
            widened(narrow),
            self.builder.resize(value, widened(narrow), ZeroExtend),
        );
        let bits = if is_signed {
            let top = self.shift_by(Shl, value, ty.bits() - shift - width);
            self.shift_by(AShr, top, ty.bits() - width)
        } else if shift + width == ty.bits() {
            self.shift_by(LShr, value, shift)
        } else {
            let (low, mask) = (
                self.shift_by(LShr, value, shift),
                self.builder.constant(ty, (1 << width) - 1),
            );
            self.builder.binary(And, low, mask)
        };
        self.builder.resize(bits, narrow, ZeroExtend)
    }

    fn shift_by(&mut self, op: quad_ir::BinaryOp, value: Value, count: u32) -> Value {
        if count == 0 {
            value
        } else {
            self.builder.binary_with(op, value, count.into())
        }
    }
}
