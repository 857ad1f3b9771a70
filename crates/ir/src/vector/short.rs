//! Operations on vectors of eight bytes. Each is done in the low half of a vector of sixteen.
//!
//! ```text
//!                               %x: v128 = insert.f64 undefined, (bitcast %a), 0
//! %c: v64 = add.i16 %a, %b      %y: v128 = insert.f64 undefined, (bitcast %b), 0
//!                               %z: v128 = add.i16 %x, %y
//!                               %c: v64 = bitcast (extract.f64 %z, 0)
//! ```
//!
//! The steps around the addition only rename a register. The high half holds anything, unless the operation may raise an
//! exception: then it repeats the low half, and so raises no other.

use rustc_hash::FxHashMap;

use super::{Special, VectorOp};
use crate::edit::{self, Rewritten};
use crate::{Conversion, Emitter, Function, Op, Type, Value};

fn is_short(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::Vector { operands, .. } => {
            function.ty(value) == Type::V64 || function.ty(operands[0]) == Type::V64
        }
        _ => false,
    }
}

/// Leaves no operation on short vectors, and says whether there was any.
pub fn lengthen(function: &mut Function) -> bool {
    if !function.all_insts().any(|value| is_short(function, value)) {
        return false;
    }
    // For each short result so far, the long vector that it is half of.
    let mut wholes = FxHashMap::default();
    edit::rewrite(function, |builder, value| {
        if !is_short(&builder.function, value) {
            return Rewritten::Kept;
        }
        Rewritten::Replaced(builder.emitting(|out| {
            let result = long_operation(out, value, &wholes);
            if out.function.ty(value) != Type::V64 {
                return result;
            }
            wholes.insert(value, result);
            let first = out.integer(Type::I32, 0);
            let half = out.vector_giving(Type::F64, Special::Extract, Type::F64, &[result, first]);
            out.convert(Conversion::Bitcast, half, Type::V64)
        }))
    });
    true
}

fn long_operation(out: &mut Emitter, value: Value, wholes: &FxHashMap<Value, Value>) -> Value {
    let Op::Vector { op, lane, operands } = out.function.op(value) else {
        unreachable!("it is an operation on vectors");
    };
    let mut long = edit::Values::new();
    for &operand in &operands[..op.operand_count()] {
        long.push(match wholes.get(&operand) {
            _ if out.function.ty(operand) != Type::V64 => operand,
            _ if let Some(bits) = out.function.constant(operand) => {
                out.function.add_constant(Type::V128, bits << 64 | bits)
            }
            _ if op.may_raise() => {
                let half = out.convert(Conversion::Bitcast, operand, Type::F64);
                out.vector_giving(Type::V128, Special::Splat, Type::F64, &[half])
            }
            Some(&whole) => whole,
            None => {
                let anything = out.function.add(Op::Undefined, Type::V128, out.loc);
                with_half(out, anything, operand, 0)
            }
        });
    }
    // The indices count through both sources, which now fit in one vector.
    if op == VectorOp::Special(Special::Shuffle) {
        long[0] = with_half(out, long[0], operands[1], 1);
        long[1] = long[0];
    }
    let ty = match out.function.ty(value) {
        Type::V64 => Type::V128,
        scalar => scalar,
    };
    out.vector_giving(ty, op, lane, &long)
}

fn with_half(out: &mut Emitter, whole: Value, half: Value, index: i64) -> Value {
    let half = out.convert(Conversion::Bitcast, half, Type::F64);
    let index = out.integer(Type::I32, index);
    out.vector(Special::Insert, Type::F64, &[whole, half, index])
}
