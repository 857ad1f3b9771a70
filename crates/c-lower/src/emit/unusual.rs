//! Loads and stores of scalars that are not kept in memory in the target's order of bytes.

use quad_ir::{AsmOperand, Conversion, InlineAsm, Op, Type, UnaryOp, Value};

use super::conversion::{from_word, to_word};
use super::{Emitter, Lvalue, Storage};

#[cold]
pub fn load(out: &mut Emitter, lvalue: Lvalue) -> Value {
    let Storage::Register(number) = lvalue.storage else {
        return load_big_endian(out, lvalue);
    };
    read_register(out, constraint(out, number), out.value_type(lvalue.ty))
}

/// What is now in the one register that meets `constraint`.
pub fn read_register(out: &mut Emitter, constraint: String, ty: Type) -> Value {
    let output = AsmOperand::Output {
        constraint,
        ty,
        is_early_clobber: false,
    };
    let of = empty_statement(out, output, &[]);
    out.builder.emit(Op::Output { of, index: 0 }, ty)
}

#[cold]
pub fn store(out: &mut Emitter, lvalue: Lvalue, value: Value) {
    let Storage::Register(number) = lvalue.storage else {
        return store_big_endian(out, lvalue, value);
    };
    if out.options.target.holds_frames(number) {
        out.refuse(
            lvalue.ty,
            "assigning to the stack pointer or the frame pointer is not supported",
        );
        return;
    }
    let constraint = constraint(out, number);
    empty_statement(out, AsmOperand::Input { constraint }, &[value]);
}

/// The asm constraint for just the register with this number.
pub fn constraint(out: &Emitter, number: u8) -> String {
    format!("{{{}}}", out.options.target.lasting_register_name(number))
}

fn empty_statement(out: &mut Emitter, operand: AsmOperand, values: &[Value]) -> Value {
    // The VM would skip an empty statement. It has no registers, and must say that it cannot run this.
    let template = if out.options.purpose == crate::Purpose::Checked {
        "nop"
    } else {
        ""
    };
    let asm = out
        .builder
        .function
        .asms
        .push(InlineAsm::volatile(template, vec![operand], &[]));
    let operands = out.builder.list(values);
    out.builder.emit(Op::Asm { asm, operands }, Type::Void)
}

/// The integer that has the bytes of a scalar, or of a bit-field's unit.
fn word_of(out: &Emitter, lvalue: Lvalue) -> Type {
    let size = match lvalue.bit_field {
        Some(field) => field.bytes.into(),
        None => out.types.size(lvalue.ty),
    };
    Type::integer_of_size(size).expect("the checker has refused other sizes")
}

fn swapped(out: &mut Emitter, word: Value) -> Value {
    match out.builder.ty(word) {
        Type::I8 => word,
        Type::I16 => {
            let wide = out.builder.resize(word, Type::I32, Conversion::ZeroExtend);
            let wide = out.builder.unary(UnaryOp::SwapBytes, wide);
            let wide = out.builder.binary_with(quad_ir::BinaryOp::LShr, wide, 16);
            out.builder.resize(wide, Type::I16, Conversion::Truncate)
        }
        _ => out.builder.unary(UnaryOp::SwapBytes, word),
    }
}

fn load_word(out: &mut Emitter, lvalue: Lvalue) -> Value {
    let word = out.builder.load(
        word_of(out, lvalue),
        lvalue.base,
        lvalue.offset,
        lvalue.access(out),
    );
    swapped(out, word)
}

/// A copy of a bit-field's unit in the usual order, in which the field's bits count from the other end.
fn turned_round(out: &mut Emitter, lvalue: Lvalue) -> Option<Lvalue> {
    let mut field = lvalue.bit_field?;
    field.shift = 8 * field.bytes - field.shift - field.width;
    let copy = Lvalue {
        bit_field: Some(field),
        ..Lvalue::at(
            out.temporary(quad_c_frontend::types::Ty::UINT128),
            lvalue.ty.bare(),
        )
    };
    reverse_bytes(out, copy, lvalue, field.bytes);
    Some(copy)
}

fn reverse_bytes(out: &mut Emitter, to: Lvalue, from: Lvalue, count: u8) {
    let count = i32::from(count);
    for index in 0..count {
        let byte = out
            .builder
            .load(Type::I8, from.base, from.offset + index, from.access(out));
        out.builder
            .store(byte, to.base, to.offset + count - 1 - index, to.access(out));
    }
}

fn load_big_endian(out: &mut Emitter, lvalue: Lvalue) -> Value {
    if let Some(copy) = turned_round(out, lvalue) {
        return copy.load(out);
    }
    let word = load_word(out, lvalue);
    from_word(out, word, lvalue.ty)
}

fn store_big_endian(out: &mut Emitter, lvalue: Lvalue, value: Value) {
    if let Some(field) = lvalue.bit_field
        && let Some(copy) = turned_round(out, lvalue)
    {
        copy.initialize(out, value);
        return reverse_bytes(out, lvalue, copy, field.bytes);
    }
    let word = to_word(out, value, lvalue.ty, word_of(out, lvalue));
    let word = swapped(out, word);
    out.builder
        .store(word, lvalue.base, lvalue.offset, lvalue.access(out));
}
