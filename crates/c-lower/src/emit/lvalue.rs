//! Objects: reading them and writing them.

use quad_c_frontend::types::{BitField, Qualifiers, Ty};
use quad_ir::{Access, Ordering, Type, Value};

use super::{Emitter, atomic, bit_field, conversion, segment, unusual};
use crate::shape;

/// An object of type `ty`, `offset` bytes past `base`. In `p->a.b` the offsets add up here, and cost no instruction.
#[derive(Debug, Clone, Copy)]
pub struct Lvalue {
    pub base: Value,
    pub offset: i32,
    pub ty: Ty,
    pub bit_field: Option<BitField>,
    /// It is inside something packed.
    pub is_unaligned: bool,
    pub storage: Storage,
}

/// How an object's value is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Usual,
    /// In memory, with the most significant byte of each scalar first.
    BigEndian,
    /// In the register with this number, for the whole program. `base` means nothing.
    Register(u8),
}

impl Storage {
    #[inline]
    pub fn in_memory(is_big_endian: bool) -> Storage {
        if is_big_endian {
            Storage::BigEndian
        } else {
            Storage::Usual
        }
    }
}

impl Lvalue {
    #[inline]
    pub fn at(base: Value, ty: Ty) -> Lvalue {
        Lvalue {
            base,
            offset: 0,
            ty,
            bit_field: None,
            is_unaligned: false,
            storage: Storage::Usual,
        }
    }

    /// The object of type `ty` that is `bytes` into this one.
    #[inline]
    pub fn part(self, out: &mut Emitter, bytes: i64, ty: Ty) -> Lvalue {
        let bytes = bytes.wrapping_add(self.offset.into());
        // Half the range leaves room for the offsets of a bit-field's pieces.
        if bytes.unsigned_abs() < 1 << 30 {
            return Lvalue {
                offset: bytes as i32,
                ty,
                ..self
            };
        }
        Lvalue {
            base: out.builder.offset_by(self.base, bytes),
            offset: 0,
            ty,
            ..self
        }
    }

    #[inline]
    pub fn address(self, out: &mut Emitter) -> Value {
        out.builder.offset_by(self.base, self.offset.into())
    }

    #[inline]
    pub(super) fn access(self, out: &Emitter) -> Access {
        let types = out.types;
        let may_be_loose = types.is_realigned(self.ty) || shape::is_chunked(types, self.ty);
        let is_loose = may_be_loose && u64::from(types.align(self.ty)) < types.size(self.ty);
        Access {
            is_volatile: self.ty.is(Qualifiers::VOLATILE),
            is_unaligned: self.is_unaligned || is_loose,
            ordering: Ordering::Plain,
        }
    }

    /// The value in the object. For an aggregate that is its own address, unless reading it has an effect.
    #[inline]
    pub fn load(self, out: &mut Emitter) -> Value {
        let scalar = out.scalar(self.ty);
        if scalar == Some(Type::Void) {
            return out.nothing();
        }
        if self.ty.is(Qualifiers::SEGMENTS) {
            return segment::load(out, self);
        }
        if self.storage != Storage::Usual && scalar.is_some() {
            return unusual::load(out, self);
        }
        if let Some(field) = self.bit_field {
            return bit_field::load(out, self, field);
        }
        if self.ty.is(Qualifiers::ATOMIC) {
            let address = self.address(out);
            return atomic::load(out, address, self.ty, Ordering::Sequential);
        }
        if let Some(ty) = scalar {
            return out
                .builder
                .load(ty, self.base, self.offset, self.access(out));
        }
        if self.ty.is(Qualifiers::VOLATILE) || self.is_unaligned {
            let copy = out.temporary(self.ty);
            let source = self.address(out);
            out.copy(copy, source, self.ty);
            return copy;
        }
        self.address(out)
    }

    /// The value in the object as a `ty`. That differs from its own type for a bit-field, whose width has a say.
    #[inline]
    pub fn load_as(self, out: &mut Emitter, ty: Ty) -> Value {
        let value = self.load(out);
        if self.bit_field.is_some() {
            return conversion::resize_integer(out, value, self.ty, out.value_type(ty));
        }
        // In memory, the bits past the width of a `_BitInt` may be anything.
        conversion::wrap(out, value, ty)
    }

    #[inline]
    pub fn store(self, out: &mut Emitter, value: Value) {
        if self.ty.is(Qualifiers::SEGMENTS) {
            segment::store(out, self, value);
        } else if self.ty.is(Qualifiers::ATOMIC) {
            let address = self.address(out);
            atomic::store(out, address, self.ty, value, Ordering::Sequential);
        } else {
            self.initialize(out, value);
        }
    }

    /// A store that is never atomic.
    #[inline]
    pub fn initialize(self, out: &mut Emitter, value: Value) {
        if self.storage != Storage::Usual && out.scalar(self.ty).is_some() {
            unusual::store(out, self, value);
        } else if let Some(field) = self.bit_field {
            bit_field::store(out, self, field, value);
        } else if out.scalar(self.ty).is_some() {
            out.builder
                .store(value, self.base, self.offset, self.access(out));
        } else {
            let destination = self.address(out);
            out.copy(destination, value, self.ty);
        }
    }

    /// What the object holds after `value` has been stored there, as a `ty`. With three bits, `(s.bits = 9)` is 1.
    pub fn after_storing(self, out: &mut Emitter, value: Value, ty: Ty) -> Value {
        let Some(field) = self.bit_field else {
            return value;
        };
        let is_signed = out.types.is_signed(self.ty);
        let value = bit_field::extract(&mut out.builder, value, 0, field.width.into(), is_signed);
        conversion::resize_integer(out, value, self.ty, out.value_type(ty))
    }
}
