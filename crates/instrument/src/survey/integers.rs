//! Finds the pointer that an integer was made from, when the function itself turns that back into a pointer.
//!
//! ```c
//! (struct cell *)((uintptr_t)tagged & ~7)    // most likely points into the same object as `tagged`
//! ```

use quad_ir::{BinaryOp, Conversion, Function, Op, Value};

pub struct Origin {
    pub pointer: Value,
    /// Arithmetic may have moved it to any other object.
    pub is_changed: bool,
}

/// `value` may be any instruction.
pub fn origin(function: &Function, value: Value) -> Option<Origin> {
    const MOST_STEPS: usize = 4;
    let Op::Convert {
        op: Conversion::IntegerToPointer,
        operand: mut integer,
    } = function.op(value)
    else {
        return None;
    };
    for steps in 0..MOST_STEPS {
        match function.op(integer) {
            Op::Convert {
                op: Conversion::PointerToInteger,
                operand,
            } => {
                return Some(Origin {
                    pointer: operand,
                    is_changed: steps > 0,
                });
            }
            Op::Binary {
                op: BinaryOp::Add | BinaryOp::Sub | BinaryOp::And | BinaryOp::Or,
                left,
                ..
            } => integer = left,
            _ => return None,
        }
    }
    None
}
