//! Objects that are `__seg_fs` or `__seg_gs`. The IR has one address space, so each access is an asm statement.

use quad_c_frontend::types::Qualifiers;
use quad_ir::{Access, AsmOperand, Op, Type, Value};

use super::conversion::{from_word, to_word};
use super::{Emitter, Lvalue, Storage};
use crate::processor::statement;

/// A larger object would take too many statements.
const LARGEST: u64 = 256;

#[cold]
pub fn load(out: &mut Emitter, object: Lvalue) -> Value {
    if !is_supported(out, object) {
        return refuse(out, object);
    }
    if let Some(word) = whole_word(out, object) {
        let bits = load_word(out, object, 0, word);
        return from_word(out, bits, object.ty.bare());
    }
    let copy = ordinary_copy(out, object);
    copy_in(out, object, copy);
    copy.load(out)
}

#[cold]
pub fn store(out: &mut Emitter, object: Lvalue, value: Value) {
    if !is_supported(out, object) {
        refuse(out, object);
        return;
    }
    if let Some(word) = whole_word(out, object) {
        let bits = to_word(out, value, object.ty.bare(), word);
        return store_word(out, object, 0, bits);
    }
    let copy = ordinary_copy(out, object);
    if object.bit_field.is_some() {
        copy_in(out, object, copy);
    }
    copy.initialize(out, value);
    for (offset, word) in pieces(out, object) {
        let bits = out.builder.load(word, copy.base, offset, Access::UNALIGNED);
        store_word(out, object, offset, bits);
    }
}

fn is_supported(out: &Emitter, object: Lvalue) -> bool {
    !object.ty.is(Qualifiers::ATOMIC)
        && !out.types.has_variable_size(object.ty)
        && out.types.size(object.ty) <= LARGEST
}

fn refuse(out: &mut Emitter, object: Lvalue) -> Value {
    let message = "an atomic or large object in a segment is not supported";
    out.refuse(object.ty, message)
}

/// The type of the one move that reaches all of `object`.
fn whole_word(out: &Emitter, object: Lvalue) -> Option<Type> {
    let is_plain = object.bit_field.is_none() && object.storage == Storage::Usual;
    super::conversion::word_for(out, object.ty).filter(|_| is_plain)
}

fn ordinary_copy(out: &mut Emitter, object: Lvalue) -> Lvalue {
    let room = if object.bit_field.is_some() {
        quad_c_frontend::types::Ty::UINT128
    } else {
        object.ty.bare()
    };
    Lvalue {
        base: out.temporary(room),
        offset: 0,
        ty: object.ty.bare(),
        ..object
    }
}

fn copy_in(out: &mut Emitter, object: Lvalue, copy: Lvalue) {
    for (offset, word) in pieces(out, object) {
        let bits = load_word(out, object, offset, word);
        out.builder
            .store(bits, copy.base, offset, Access::UNALIGNED);
    }
}

/// The offsets and types of the moves that cover `object`.
fn pieces(out: &Emitter, object: Lvalue) -> Vec<(i32, Type)> {
    let size = object
        .bit_field
        .map_or(out.types.size(object.ty), |field| field.bytes.into());
    let mut pieces = Vec::new();
    let mut offset = 0;
    for word in [Type::I64, Type::I32, Type::I16, Type::I8] {
        while offset + u64::from(word.size()) <= size {
            pieces.push((offset as i32, word));
            offset += u64::from(word.size());
        }
    }
    pieces
}

/// The text of the operand, whose base is operand 1.
fn place(object: Lvalue, offset: i32) -> String {
    let segment = object.ty.qualifiers().segment().unwrap_or_default();
    format!("%%{segment}:{}(%1)", object.offset + offset)
}

fn register() -> AsmOperand {
    AsmOperand::Input {
        constraint: "r".into(),
    }
}

// An ordinary pointer may lead to the same memory, so both statements clobber it.

fn load_word(out: &mut Emitter, object: Lvalue, offset: i32, word: Type) -> Value {
    let output = AsmOperand::Output {
        constraint: "r".into(),
        ty: word,
        is_early_clobber: false,
    };
    let text = format!("mov {},%0", place(object, offset));
    let of = statement(
        out,
        &text,
        vec![output, register()],
        &[object.base],
        &["memory"],
    );
    out.builder.emit(Op::Output { of, index: 0 }, word)
}

fn store_word(out: &mut Emitter, object: Lvalue, offset: i32, bits: Value) {
    let text = format!("mov %0,{}", place(object, offset));
    statement(
        out,
        &text,
        vec![register(), register()],
        &[bits, object.base],
        &["memory"],
    );
}
