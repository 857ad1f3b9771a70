//! The meaning of operations on constant vectors.
//!
//! A constant is sixteen bytes, which a longer vector repeats. An operation that treats all lanes alike gives such a
//! vector again, whatever the length.

use super::{Special, VectorOp, repeated};
use crate::{Comparison, FloatRules, Function, Op, Type, Value, eval};

impl Function {
    /// The result of an [`Op::Vector`], if `known` gives the bits of each operand. That of a `v64` is there twice.
    pub fn fold_vector(&self, op: Op, known: impl Fn(Value) -> Option<u128>) -> Option<u128> {
        let Op::Vector { op, lane, operands } = op else {
            return None;
        };
        if op.touches_memory() || op.may_raise() && self.rules.floats == FloatRules::Strict {
            return None;
        }
        let mut bits = [0; 3];
        for position in 0..op.operand_count() {
            bits[position] = known(operands[position])?;
            if self.ty(operands[position]) == Type::V64 {
                bits[position] = repeated(Type::I64, bits[position]);
            }
        }
        fold(op, lane, self.ty(operands[0]).size(), bits)
    }
}

/// The bits of the result, if they are defined and can be written as a constant. `length` is that of the first operand.
fn fold(op: VectorOp, lane: Type, length: u32, operands: [u128; 3]) -> Option<u128> {
    let nth =
        |vector: u128, index: u32| eval::truncate(lane, vector >> (index * lane.bits() % 128));
    let count = 16 / lane.size();
    let [first, second, third] = operands;
    match op {
        VectorOp::Special(Special::Splat) => return Some(repeated(lane, first)),
        VectorOp::Special(Special::Extract) => return Some(nth(first, second as u32 % count)),
        VectorOp::Special(Special::Select) => return Some(first & second | !first & third),
        VectorOp::Special(Special::Join) => return (first == second).then_some(first),
        _ => {}
    }
    let mut result = 0;
    for index in 0..count {
        let bits = match op {
            VectorOp::Special(Special::Insert) if length == 16 && u128::from(index) == third => {
                second
            }
            VectorOp::Special(Special::Insert) if length == 16 => nth(first, index),
            VectorOp::Special(Special::Shuffle) => {
                let choice = nth(third, index) as u32 % (2 * length / lane.size());
                let is_second = choice >= length / lane.size();
                nth(if is_second { second } else { first }, choice)
            }
            _ => fold_lane(op, lane, nth(first, index), nth(second, index))?,
        };
        result |= eval::truncate(lane, bits) << (index * lane.bits());
    }
    Some(result)
}

fn fold_lane(op: VectorOp, lane: Type, left: u128, right: u128) -> Option<u128> {
    let chosen_if = |op| {
        if eval::compare(op, lane, left, right) {
            left
        } else {
            right
        }
    };
    let bits = match op {
        VectorOp::Unary(op) => eval::unary(op, lane, left)?,
        VectorOp::Binary(op) => {
            let bits = eval::binary(op, lane, left, right)?;
            // An exception must not be lost, and which NaN an operation makes is the processor's business.
            if op.is_float()
                && (eval::binary_raises(op, lane, left, right)
                    || eval::compare(Comparison::FUnordered, lane, bits, bits))
            {
                return None;
            }
            bits
        }
        VectorOp::Compare(op) => u128::from(eval::compare(op, lane, left, right)).wrapping_neg(),
        VectorOp::Convert(conversion) => {
            eval::convert(conversion, lane, op.result_lane(lane)?, left)?
        }
        VectorOp::Special(Special::Abs) => eval::sign_extend(lane, left).unsigned_abs(),
        VectorOp::Special(special) => chosen_if(special.comparison()?),
        _ => return None,
    };
    Some(bits)
}

impl Special {
    /// For a minimum or a maximum: when the first operand is the result.
    pub fn comparison(self) -> Option<Comparison> {
        Some(match self {
            Special::SMin => Comparison::SLess,
            Special::SMax => Comparison::SGreater,
            Special::UMin => Comparison::ULess,
            Special::UMax => Comparison::UGreater,
            Special::FMin => Comparison::FLess,
            Special::FMax => Comparison::FGreater,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::BinaryOp;

    #[test]
    fn lanes_do_not_carry_into_each_other() {
        let operands = [repeated(Type::I8, 0xff), 1, 0];
        let sum = |lane| fold(BinaryOp::Add.into(), lane, 16, operands);
        assert_eq!(sum(Type::I8), Some(!0xff));
        assert_eq!(sum(Type::I32), Some(!0xffff_ffff));
    }

    #[test]
    fn the_indices_of_a_shuffle_count_the_lanes_of_the_whole_length() {
        let operands = [
            repeated(Type::I32, 1),
            repeated(Type::I32, 2),
            repeated(Type::I32, 4),
        ];
        let shuffled = |length| fold(Special::Shuffle.into(), Type::I32, length, operands);
        assert_eq!(shuffled(16), Some(repeated(Type::I32, 2)));
        assert_eq!(shuffled(32), Some(repeated(Type::I32, 1)));
    }
}
