//! Marks the addresses of objects whose sizes only C's types tell, for the optimiser to answer questions about sizes.
//!
//! A file that asks no such question gets no marks.

use quad_base::Symbol;
use quad_c_frontend::ast::{ExprId, ExprKind};
use quad_c_frontend::attribute::Attributes;
use quad_c_frontend::types::{Length, TypeKind};
use quad_c_frontend::unit::State;
use quad_ir::object_size::PROMISE;
use quad_ir::{BinaryOp, Op, Type, Value};

use super::object_size::{member_size, settled_size};
use crate::emit::conversion::convert;
use crate::emit::{Emitter, Operand};

#[inline]
pub fn are_wanted(out: &Emitter) -> bool {
    out.unit.asks_sizes && out.is_optimized() && !out.is_checked()
}

/// `address` is that of `object`, which may be a member, or an aggregate that another file defines.
#[inline]
pub fn mark_object(out: &mut Emitter, address: Value, object: ExprId) -> Value {
    // A constant address comes from a hand-written `offsetof`, or belongs to a device.
    if !are_wanted(out) || out.known(address).is_some() {
        return address;
    }
    let node = out.node(object);
    match node.kind {
        ExprKind::Member { .. } if out.unit.asks_member_sizes => {
            if let Some(size) = member_size(out.unit, object)
                && let Ok(size) = u32::try_from(size)
            {
                let name = Symbol::EMPTY;
                return out.builder.emit(
                    Op::Bound {
                        address,
                        size,
                        name,
                        padding: None,
                    },
                    Type::Ptr,
                );
            }
        }
        ExprKind::Name(decl) if out.unit.decls[decl].state < State::Tentative => {
            // An array of one element, like a scalar, often stands for an address that the linker names.
            let is_believed = matches!(
                out.types.kind(node.ty),
                TypeKind::Array(_, Length::Fixed(2..)) | TypeKind::Record(_)
            );
            if is_believed
                && out.types.is_complete(node.ty)
                && let Some(size @ 1..) = settled_size(out.types, node.ty)
            {
                let size = out.size(size);
                return out.call_library(PROMISE, &[address, size], Type::Ptr);
            }
        }
        _ => {}
    }
    address
}

/// `result` is what a function with these attributes gave.
#[inline]
pub fn mark_allocation(
    out: &mut Emitter,
    result: Value,
    attributes: &Attributes,
    arguments: &[Operand],
) -> Value {
    if !are_wanted(out) || out.builder.ty(result) != Type::Ptr {
        return result;
    }
    let Some((first, second)) = attributes.allocation_size() else {
        return result;
    };
    let mut size = out.size(1);
    for position in [first].into_iter().chain(second) {
        let Some(factor) = arguments.get(usize::from(position).wrapping_sub(1)) else {
            return result;
        };
        if !out.types.is_integer(factor.ty) {
            return result;
        }
        let factor = convert(out, factor.value, factor.ty, out.types.size_t());
        size = out.builder.binary(BinaryOp::Mul, factor, size);
    }
    out.call_library(PROMISE, &[result, size], Type::Ptr)
}

/// The constant address that `address` is once its marks are gone, or else `address` itself.
pub fn strip(out: &mut Emitter, address: Value) -> Value {
    if !are_wanted(out) {
        return address;
    }
    let mut base = address;
    let mut bytes = 0_i64;
    loop {
        let function = &out.builder.function;
        match function.op(base) {
            Op::GlobalAddress { .. } => return out.builder.offset_by(base, bytes),
            Op::Bound { address, .. } => base = address,
            Op::Call { operands, .. } if is_promise(out, function.operands[operands][0]) => {
                base = function.operands[operands][1];
            }
            Op::Offset {
                base: inner,
                index,
                scale,
            } if let Some(count) = function.integer(index) => {
                bytes = bytes.wrapping_add(count.wrapping_mul(scale.into()));
                base = inner;
            }
            _ => return address,
        }
    }
}

fn is_promise(out: &Emitter, callee: Value) -> bool {
    match out.builder.function.op(callee) {
        Op::GlobalAddress { global, .. } => out.globals.table[global.id].name == PROMISE,
        _ => false,
    }
}
