//! GNU vectors. What the IR cannot do to all the lanes at once is done to each in turn.

use quad_c_frontend::ast::{BinaryOp, CompareOp, UnaryOp};
use quad_c_frontend::types::Ty;
use quad_ir::vector::{Special, VectorOp};
use quad_ir::{self as ir, Access, Conversion, Value};

use super::whole::Whole;
use super::{Emitter, Lvalue, Operand, arithmetic, conversion, pointer};

/// The type of the lanes, and how many there are.
fn shape(out: &Emitter, vector: Ty) -> (Ty, u32) {
    out.types
        .vector(vector)
        .expect("the checker has found a vector")
}

/// The address of the lanes of `vector`.
fn in_memory(out: &mut Emitter, vector: Value, ty: Ty) -> Value {
    if out.scalar(ty).is_some() {
        out.spill(vector, ty)
    } else {
        vector
    }
}

fn lanes(out: &mut Emitter, vector: Value, ty: Ty) -> Vec<Value> {
    let (lane, count) = shape(out, ty);
    let lane = out.value_type(lane);
    let address = in_memory(out, vector, ty);
    let offsets = (0..count).map(|index| (index * lane.size()) as i32);
    offsets
        .map(|offset| out.builder.load(lane, address, offset, Access::PLAIN))
        .collect()
}

/// The vector of type `ty` whose lanes `lane` computes from their indices.
fn from_lanes(
    out: &mut Emitter,
    ty: Ty,
    mut lane: impl FnMut(&mut Emitter, usize) -> Value,
) -> Value {
    let (_, count) = shape(out, ty);
    let address = out.temporary(ty);
    for index in 0..count {
        let value = lane(out, index as usize);
        let offset = index * out.builder.ty(value).size();
        out.builder
            .store(value, address, offset as i32, Access::PLAIN);
    }
    Lvalue::at(address, ty.bare()).load(out)
}

/// The vector that has `lane` in every lane.
pub fn splat(out: &mut Emitter, ty: Ty, lane: Value) -> Value {
    if let Some(whole) = Whole::of(out, ty)
        && let Some(vector) = whole.apply(out, Special::Splat, &[lane])
    {
        return vector;
    }
    from_lanes(out, ty, |_, _| lane)
}

pub(super) fn binary(out: &mut Emitter, op: BinaryOp, ty: Ty, left: Value, right: Value) -> Value {
    let (lane, _) = shape(out, ty);
    let ir_op = op.ir_op(out.types.number_class(lane));
    if let Some(whole) = Whole::of(out, ty)
        && let Some(result) = whole.apply(out, ir_op, &[left, right])
    {
        return result;
    }
    let left = lanes(out, left, ty);
    let right = lanes(out, right, ty);
    // Signed lanes wrap around, as they do in the instructions for whole vectors.
    let wraps = std::mem::replace(&mut out.options.wraps, true);
    let result = from_lanes(out, ty, |out, index| {
        arithmetic::real_binary(out, op, lane, left[index], right[index])
    });
    out.options.wraps = wraps;
    result
}

pub(super) fn unary(out: &mut Emitter, op: UnaryOp, ty: Ty, vector: Value) -> Value {
    if let Some(whole) = Whole::of(out, ty) {
        let ir_op = match op {
            UnaryOp::Complement => Some(ir::UnaryOp::Not),
            UnaryOp::Negate if whole.lane.is_float() => Some(ir::UnaryOp::FNeg),
            UnaryOp::Negate => Some(ir::UnaryOp::Neg),
            _ => None,
        };
        if let Some(ir_op) = ir_op
            && let Some(result) = whole.apply(out, VectorOp::Unary(ir_op), &[vector])
        {
            return result;
        }
    }
    let (lane, _) = shape(out, ty);
    let lanes = lanes(out, vector, ty);
    from_lanes(out, ty, |out, index| {
        arithmetic::unary(out, op, lane, lanes[index])
    })
}

/// Each lane of the result is -1 where the comparison holds, and 0 elsewhere.
pub(super) fn compare(
    out: &mut Emitter,
    op: CompareOp,
    ty: Ty,
    left: Value,
    right: Value,
    result: Ty,
) -> Value {
    let (lane, _) = shape(out, ty);
    let comparison = VectorOp::Compare(op.ir_op(out.types.number_class(lane)));
    if let Some(whole) = Whole::of(out, ty)
        && let Some(holds) = whole.apply(out, comparison, &[left, right])
    {
        return holds;
    }
    let (mask, _) = shape(out, result);
    let mask = out.value_type(mask);
    let left = lanes(out, left, ty);
    let right = lanes(out, right, ty);
    from_lanes(out, result, |out, index| {
        let holds = arithmetic::real_compare(out, op, lane, left[index], right[index]);
        let holds = out.builder.resize(holds, mask, Conversion::ZeroExtend);
        out.builder.unary(ir::UnaryOp::Neg, holds)
    })
}

/// `__builtin_convertvector`
pub fn convert(out: &mut Emitter, vector: Operand, to: Ty) -> Value {
    if let Some(from) = Whole::of(out, vector.ty)
        && let Some(to) = Whole::of(out, to)
        && let Some(result) = from.convert(out, vector.value, to)
    {
        return result;
    }
    let (old_lane, _) = shape(out, vector.ty);
    let (new_lane, _) = shape(out, to);
    let lanes = lanes(out, vector.value, vector.ty);
    from_lanes(out, to, |out, index| {
        conversion::convert(out, lanes[index], old_lane, new_lane)
    })
}

/// `__builtin_shufflevector`: two vectors, then constant indices.
pub fn shuffle_constant(out: &mut Emitter, arguments: &[Operand], ty: Ty) -> Value {
    let (vectors, indices) = arguments.split_at(2);
    let picks = Vec::from_iter(
        indices
            .iter()
            .map(|index| out.known(index.value).unwrap_or(0) as u64),
    );
    if vectors
        .iter()
        .all(|vector| out.types.size(vector.ty) == out.types.size(ty))
        && let Some(whole) = Whole::of(out, ty)
        && let Some(result) = whole.pick(out, vectors[0].value, vectors[1].value, &picks)
    {
        return result;
    }
    let mut all = Vec::new();
    for vector in vectors {
        all.extend(lanes(out, vector.value, vector.ty));
    }
    from_lanes(out, ty, |_, index| all[picks[index] as usize])
}

/// `__builtin_shuffle`: one or two vectors, then a vector of indices, which wrap around.
pub fn shuffle(out: &mut Emitter, arguments: &[Operand], ty: Ty) -> Value {
    let (indices, vectors) = arguments
        .split_last()
        .expect("the checker has counted the arguments");
    let operands = [
        vectors[0].value,
        vectors[vectors.len() - 1].value,
        indices.value,
    ];
    if let Some(whole) = Whole::of(out, ty)
        && let Some(result) = whole.apply(out, Special::Shuffle, &operands)
    {
        return result;
    }
    let indices = lanes(out, indices.value, indices.ty);
    let (lane, count) = shape(out, ty);
    let first = in_memory(out, vectors[0].value, vectors[0].ty);
    let second = match vectors.get(1) {
        Some(vector) => in_memory(out, vector.value, vector.ty),
        None => first,
    };
    let index_type = out.size_type();
    from_lanes(out, ty, |out, position| {
        let builder = &mut out.builder;
        let index = builder.resize(indices[position], index_type, Conversion::ZeroExtend);
        let is_second = builder.binary_with(ir::BinaryOp::And, index, count.into());
        let source = builder.select(is_second, second, first);
        let index = builder.binary_with(ir::BinaryOp::And, index, i64::from(count) - 1);
        let address = pointer::offset(out, source, index, out.types.size(lane) as i64);
        Lvalue::at(address, lane.bare()).load(out)
    })
}
