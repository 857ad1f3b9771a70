//! Known bits and demanded bits: which bits of an integer can be set, and which of its operands matter when only some bits
//! are wanted.
//!
//! ```c
//! (x & 0xf0) >> 8        // is 0, since no bit that may be set survives
//! (x << 8 | y) & 0xff    // is y & 0xff
//! ```

use quad_ir::{BinaryOp, Conversion, Op, UnaryOp, Value};

use super::values::Values;
use crate::support::constant::mask;

/// Every bit up to the highest of `bits`.
fn filled_down(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

/// Every bit from the lowest of `bits` up.
fn filled_up(bits: u64) -> u64 {
    bits | bits.wrapping_neg()
}

impl Values<'_> {
    /// Whether a value is never negative.
    pub(super) fn is_natural(&self, value: Value) -> bool {
        self.is_word(value) && self.bits(value) >> (self.ty(value).bits() - 1) == 0
    }

    /// A constant count by which `value` may be shifted.
    pub(super) fn shift_count(&self, value: Value, count: Value) -> Option<u32> {
        self.integer(count)
            .and_then(|count| count.try_into().ok())
            .filter(|&count| count < self.ty(value).bits())
    }

    /// Works out [`Values::bits`] for a new instruction.
    pub(super) fn possible_bits(&self, value: Value) -> u64 {
        use BinaryOp::*;
        match self.op(value) {
            Op::Compare { .. } | Op::Overflows { .. } => 1,
            Op::Unary {
                op: UnaryOp::LeadingZeros | UnaryOp::TrailingZeros | UnaryOp::CountOnes,
                ..
            } => 127,
            Op::Select {
                if_true, if_false, ..
            } => self.bits(if_true) | self.bits(if_false),
            Op::Convert {
                op: Conversion::ZeroExtend | Conversion::Truncate,
                operand,
            } => self.bits(operand),
            Op::Binary {
                op, left, right, ..
            } => {
                let first = self.bits(left);
                let second = self.bits(right);
                match (op, self.shift_count(left, right)) {
                    (And, _) => first & second,
                    (Or | Xor, _) => first | second,
                    (Add, _) => {
                        first.checked_add(second).map_or(u64::MAX, filled_down)
                            & filled_up(first | second)
                    }
                    (Mul, _) => first.checked_mul(second).map_or(u64::MAX, filled_down),
                    (Shl, Some(count)) => first << count,
                    (LShr, Some(count)) => first >> count,
                    (LShr | UDiv, _) => filled_down(first),
                    (URem, _) => filled_down(first) & filled_down(second),
                    _ => u64::MAX,
                }
            }
            _ => u64::MAX,
        }
    }

    /// An operand of `value` that has the same `wanted` bits, if there is one.
    pub(super) fn narrower_source(&self, value: Value, wanted: u64) -> Option<Value> {
        let Op::Binary {
            op, left, right, ..
        } = self.op(value)
        else {
            return None;
        };
        if !self.is_word(value) {
            return None;
        }
        let wanted = wanted & mask(self.ty(value));
        // In a sum, lower bits can carry into the wanted ones.
        let reach = if op == BinaryOp::Add {
            filled_down(wanted)
        } else {
            wanted
        };
        match op {
            BinaryOp::And
                if let Some(kept) = self.integer(right)
                    && wanted & !kept as u64 == 0 =>
            {
                Some(left)
            }
            BinaryOp::Or | BinaryOp::Xor | BinaryOp::Add if self.bits(right) & reach == 0 => {
                Some(left)
            }
            BinaryOp::Or | BinaryOp::Xor | BinaryOp::Add if self.bits(left) & reach == 0 => {
                Some(right)
            }
            _ => None,
        }
    }
}
