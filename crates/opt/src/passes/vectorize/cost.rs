//! The cost model: about how many instructions a piece of code is, with more for the slow ones.

use quad_ir::{BinaryOp, Conversion, Function, Op, UnaryOp, Value, vector};
use quad_target::Target;

pub fn of_scalar(function: &Function, value: Value) -> u32 {
    match function.op(value) {
        // These are part of another instruction.
        Op::Offset { .. }
        | Op::Jump
        | Op::Convert {
            op: Conversion::Truncate,
            ..
        } => 0,
        Op::Convert {
            op: Conversion::SignExtend | Conversion::ZeroExtend,
            operand,
        } if matches!(function.op(operand), Op::Load { .. }) => 0,
        Op::Binary {
            op: BinaryOp::FDiv, ..
        }
        | Op::Unary {
            op: UnaryOp::FSqrt, ..
        } => 6,
        _ => 1,
    }
}

/// The cost of a new instruction, unless the processor has no good way to do it.
pub fn of_new(function: &mut Function, target: Target, value: Value) -> Option<u32> {
    match function.op(value) {
        Op::Vector { .. } => vector::cost(function, target, value),
        _ => Some(of_scalar(function, value)),
    }
}
