//! Conversions between C's types, and between the widths in which the IR stores, computes and passes a value.

use quad_c_frontend::ast::CompareOp;
use quad_c_frontend::types::{IntKind, Ty, TypeKind};
use quad_ir::{Conversion, Type, Value, eval};

use super::{Emitter, Lvalue, arithmetic, bit_field, complex, decimal};
use crate::shape::{self, widened};

/// Between arithmetic and pointer types, or from a type to itself.
pub fn convert(out: &mut Emitter, value: Value, from: Ty, to: Ty) -> Value {
    use TypeKind::*;
    let ty = out.value_type(to);
    match (out.types.kind(from), out.types.kind(to)) {
        (source, target) if source == target => value,
        (_, Int(IntKind::Bool)) => {
            let truth = arithmetic::compare_with_zero(out, CompareOp::NotEqual, value, from);
            narrow(out, truth, to)
        }
        (Int(_) | Enum(_), Int(_) | Enum(_)) => {
            let value = resize_integer(out, value, from, ty);
            wrap(out, value, to)
        }
        (Decimal(_), _) | (_, Decimal(_)) => decimal::convert(out, value, from, to),
        (Complex(_), _) | (_, Complex(_)) => complex::convert(out, value, from, to),
        (Float(_), Float(_)) if out.builder.ty(value) != ty => {
            out.builder.convert(Conversion::FloatResize, value, ty)
        }
        (Float(_), Int(_) | Enum(_)) => float_to_integer(out, value, from, to),
        (Int(_) | Enum(_), Float(_)) => integer_to_float(out, value, from, to),
        // (char *)n
        (Int(_) | Enum(_), _) => {
            let value = resize_integer(out, value, from, out.size_type());
            out.builder
                .convert(Conversion::IntegerToPointer, value, Type::Ptr)
        }
        // (int)p
        (_, Int(_) | Enum(_)) => {
            let value = out
                .builder
                .convert(Conversion::PointerToInteger, value, out.size_type());
            convert(out, value, out.types.ptrdiff_t(), to)
        }
        _ => value,
    }
}

fn float_to_integer(out: &mut Emitter, value: Value, from: Ty, to: Ty) -> Value {
    let ty = out.value_type(to);
    let exact = if out.types.is_signed(to) {
        Conversion::FloatToSigned
    } else {
        Conversion::FloatToUnsigned
    };
    // The VM must know the range that the number has to fit.
    if out.is_checked() {
        let value = widen_for_arithmetic(out, value, from);
        return out.builder.convert(exact, value, ty);
    }
    // As in gcc, a constant that does not fit gives the nearest integer that does.
    if let TypeKind::Int(kind) = out.types.kind(to)
        && let Some(bits) = out.builder.function.constant(value)
    {
        let (nearest, _) =
            eval::float_to_integer(out.builder.ty(value), bits, kind.width(), kind.is_signed());
        return out.builder.constant(ty, nearest);
    }
    // Every narrow integer fits in a signed one of 32 bits.
    let op = if ty.size() < 4 {
        Conversion::FloatToSigned
    } else {
        exact
    };
    let value = widen_for_arithmetic(out, value, from);
    let value = out.builder.convert(op, value, widened(ty));
    narrow(out, value, to)
}

fn integer_to_float(out: &mut Emitter, value: Value, from: Ty, to: Ty) -> Value {
    let fits_signed = out.builder.ty(value).size() < 4 || out.types.is_signed(from);
    let op = if fits_signed {
        Conversion::SignedToFloat
    } else {
        Conversion::UnsignedToFloat
    };
    let format = match out.value_type(to) {
        Type::F16 => Type::F32,
        format => format,
    };
    let value = widen(out, value, from);
    let value = out.builder.convert(op, value, format);
    narrow_result(out, value, to)
}

/// The bytes of `value` as the start of a `to`.
pub fn reinterpret(out: &mut Emitter, value: Value, from: Ty, to: Ty) -> Value {
    if out.scalar(from).is_some() && out.scalar(from) == out.scalar(to) {
        return value;
    }
    let destination = out.temporary(to);
    if out.types.size(from) < out.types.size(to) {
        out.zero(destination, out.types.size(to));
    }
    let start = Lvalue {
        is_unaligned: true,
        ..Lvalue::at(destination, from.bare())
    };
    start.store(out, value);
    Lvalue::at(destination, to.bare()).load(out)
}

/// The IR computes in 32 bits or more.
pub fn widen_for_arithmetic(out: &mut Emitter, value: Value, ty: Ty) -> Value {
    match out.builder.ty(value) {
        Type::F16 => out
            .builder
            .convert(Conversion::FloatResize, value, Type::F32),
        _ => widen(out, value, ty),
    }
}

/// Undoes [`widen_for_arithmetic`].
pub fn narrow_result(out: &mut Emitter, value: Value, ty: Ty) -> Value {
    match out.value_type(ty) {
        Type::F16 => out
            .builder
            .convert(Conversion::FloatResize, value, Type::F16),
        _ => narrow(out, value, ty),
    }
}

/// Extends a narrow integer to 32 bits.
#[inline]
pub fn widen(out: &mut Emitter, value: Value, ty: Ty) -> Value {
    match out.builder.ty(value) {
        Type::I8 | Type::I16 => resize_integer(out, value, ty, Type::I32),
        _ => value,
    }
}

/// Undoes [`widen`].
#[inline]
pub fn narrow(out: &mut Emitter, value: Value, ty: Ty) -> Value {
    let Some(kind) = out.types.integer(ty) else {
        return value;
    };
    let value = out
        .builder
        .resize(value, kind.ir_type(), Conversion::Truncate);
    wrap(out, value, ty)
}

/// A value as it is passed.
#[inline]
pub fn to_argument(out: &mut Emitter, value: Value, ty: Ty) -> Value {
    if shape::is_chunked(out.types, ty) {
        out.spill(value, ty)
    } else {
        widen(out, value, ty)
    }
}

/// Undoes [`to_argument`].
#[inline]
pub fn from_argument(out: &mut Emitter, mut argument: Value, ty: Ty) -> Value {
    if shape::is_chunked(out.types, ty) {
        argument = Lvalue::at(argument, ty.bare()).load(out);
    }
    narrow(out, argument, ty)
}

/// Brings a value into the range of a type that does not fill its bytes, such as `_BitInt(5)`.
#[inline]
pub fn wrap(out: &mut Emitter, value: Value, ty: Ty) -> Value {
    match out.types.kind(ty) {
        TypeKind::Int(IntKind::Precise { width, is_signed }) => {
            bit_field::extract(&mut out.builder, value, 0, width.into(), is_signed)
        }
        _ => value,
    }
}

#[inline]
pub fn resize_integer(out: &mut Emitter, value: Value, from: Ty, to: Type) -> Value {
    let extension = if out.types.is_signed(from) {
        Conversion::SignExtend
    } else {
        Conversion::ZeroExtend
    };
    out.builder.resize(value, to, extension)
}

/// The integer or pointer type through which one general register reaches a `ty`.
pub fn word_for(out: &Emitter, ty: Ty) -> Option<Type> {
    let word = Type::integer_of_size(out.types.size(ty))?;
    if word.size() > out.options.target.register_size() {
        None
    } else if out.scalar(ty) == Some(Type::Ptr) {
        Some(Type::Ptr)
    } else {
        Some(word)
    }
}

/// The bits of `value`, which is a `ty`, as a `word`.
pub fn to_word(out: &mut Emitter, value: Value, ty: Ty, word: Type) -> Value {
    match out.scalar(ty) {
        Some(own) if own == word => value,
        Some(_) => out.builder.convert(Conversion::Bitcast, value, word),
        None => out.builder.load(word, value, 0, quad_ir::Access::UNALIGNED),
    }
}

/// Undoes [`to_word`].
pub fn from_word(out: &mut Emitter, word: Value, ty: Ty) -> Value {
    match out.scalar(ty) {
        Some(own) if own == out.builder.ty(word) => word,
        Some(own) => out.builder.convert(Conversion::Bitcast, word, own),
        None => {
            let address = out.temporary(ty);
            out.builder
                .store(word, address, 0, quad_ir::Access::UNALIGNED);
            address
        }
    }
}
