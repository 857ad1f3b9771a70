//! What Microsoft's calling convention for x86-64, which `ms_abi` asks for, makes of C's types.
//!
//! Every argument takes one word. An object of 1, 2, 4 or 8 bytes is that word, and any other travels as the address of a
//! copy. Which register or stack slot the word takes is for the back end to say.

use std::sync::Arc;

use quad_c_frontend::types::{Ty, Types};
use quad_ir::{Access, Field, Layout, Op, Passing, Type, Value};

use crate::emit::{Emitter, Lvalue};
use crate::shape::{scalar, widened};

const WORD: i64 = 8;

pub fn is_by_reference(types: &Types, ty: Ty) -> bool {
    // gcc passes a vector of one floating number so too, though it returns one as a word.
    let is_lone_float = matches!(types.vector(ty), Some((lane, 1)) if !types.is_integer(lane));
    !is_word(types, ty) || is_lone_float
}

fn is_word(types: &Types, ty: Ty) -> bool {
    matches!(types.size(ty), 1 | 2 | 4 | 8)
}

pub fn argument(types: &Types, ty: Ty) -> Passing {
    if is_by_reference(types, ty) {
        return Passing::Scalar(Type::Ptr);
    }
    result(types, ty)
}

pub fn result(types: &Types, ty: Ty) -> Passing {
    let is_in_memory = !is_word(types, ty);
    match scalar(types, ty) {
        // These two come back in a vector register.
        Some(own @ (Type::V128 | Type::I128)) => return Passing::Scalar(own),
        // This travels as a struct of its size does.
        Some(Type::V64) => {}
        Some(own) if !is_in_memory => return Passing::Scalar(widened(own)),
        _ => {}
    }
    let size = types.size(ty);
    let word = Type::integer_of_size(size).filter(|_| !is_in_memory);
    Passing::Aggregate(Arc::new(Layout {
        size: u32::try_from(size).unwrap_or(u32::MAX),
        align: types.natural_align(ty),
        argument_align: types.natural_align(ty),
        fields: Vec::from_iter(word.map(|ty| Field { offset: 0, ty })),
        is_complex: false,
        is_in_memory,
    }))
}

pub fn start_list(out: &mut Emitter, list: Value) -> Value {
    if out.is_checked() {
        let message = "'__builtin_ms_va_start' is not supported in a checked program";
        return out.refuse(Ty::VOID, message);
    }
    out.builder.effect(Op::VaStart(list));
    out.nothing()
}

pub fn next_in_list(out: &mut Emitter, list: Value, ty: Ty) -> Value {
    let mut address = out.builder.load(Type::Ptr, list, 0, Access::PLAIN);
    let next = Lvalue::at(address, Ty::CHAR)
        .part(out, WORD, Ty::CHAR)
        .address(out);
    out.builder.store(next, list, 0, Access::PLAIN);
    if is_by_reference(out.types, ty) {
        address = out.builder.load(Type::Ptr, address, 0, Access::PLAIN);
    }
    Lvalue::at(address, ty.bare()).load(out)
}
