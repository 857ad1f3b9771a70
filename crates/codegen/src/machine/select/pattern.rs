//! Shapes in the IR that every processor covers with one instruction.

use quad_ir::vector::VectorOp;
use quad_ir::{BinaryOp, Comparison, Conversion, FloatRules, Op, Type, Value};

use super::{Select, Selector};

/// `addend + first * second`, which may round only once.
#[derive(Clone, Copy)]
pub struct Fusion {
    pub lane: Type,
    /// In that order.
    pub operands: [Value; 3],
    /// At most one of these is so.
    pub negates_product: bool,
    pub negates_addend: bool,
}

impl<P: Select> Selector<'_, P> {
    /// The simplest value that is zero just when `value` is, or just when it is not, and which of the two.
    #[inline]
    pub fn tested_value(&self, mut value: Value) -> (Value, bool) {
        let mut is_inverted = false;
        // Widening changes no answer, and a comparison with zero at most inverts it.
        while let Some(op) = self.foldable(value) {
            match op {
                Op::Convert {
                    op: Conversion::ZeroExtend | Conversion::SignExtend,
                    operand,
                } => value = operand,
                Op::Compare {
                    op: op @ (Comparison::Equal | Comparison::NotEqual),
                    left,
                    right,
                } if self.function.integer(right) == Some(0) => {
                    is_inverted ^= op == Comparison::Equal;
                    value = left;
                }
                _ => break,
            }
        }
        (value, is_inverted)
    }

    /// Whether a comparison that has other uses, or lies in another block, is better done again
    /// than kept.
    pub fn is_worth_repeating(&self, value: Value, left: Value, right: Value) -> bool {
        if !self.may_run_here(value) {
            return false;
        }
        let is_cheap = self.ty(left).size() <= 8 && self.is_thorough;
        let is_last_of_chain = !matches!(self.op(left), Op::Compare { .. } | Op::Convert { .. });
        is_cheap
            && (self.is_local(value)
                || self
                    .function
                    .integer(right)
                    .is_some_and(|it| i32::try_from(it).is_ok())
                    && is_last_of_chain)
    }

    /// Selects a comparison again. Each repeat must see the same operands, so none may load them again.
    pub fn repeating<T>(&mut self, select: impl FnOnce(&mut Self) -> T) -> T {
        let epoch = std::mem::replace(&mut self.epoch, 0);
        let result = select(self);
        self.epoch = epoch;
        result
    }

    /// Reads `value` as a product that goes into a sum, if the function's rules let the two be fused.
    #[inline]
    pub fn fusion(&self, value: Value) -> Option<Fusion> {
        let rules = self.function.rules;
        if !rules.may_fuse || !self.is_thorough || rules.floats == FloatRules::Strict {
            return None;
        }
        let (op @ (BinaryOp::FAdd | BinaryOp::FSub), lane, left, right) =
            self.float_arithmetic(value)?
        else {
            return None;
        };
        let factors = |value| {
            self.foldable(value)?;
            let (op, own, first, second) = self.float_arithmetic(value)?;
            (op == BinaryOp::FMul && own == lane).then_some((first, second))
        };
        let is_first = factors(left).is_some();
        let (addend, (first, second)) = if is_first {
            (right, factors(left)?)
        } else {
            (left, factors(right)?)
        };
        Some(Fusion {
            lane,
            operands: [addend, first, second],
            negates_product: op == BinaryOp::FSub && !is_first,
            negates_addend: op == BinaryOp::FSub && is_first,
        })
    }

    /// An operation on `f32`s or `f64`s, or on vectors of them, with that type and its operands.
    fn float_arithmetic(&self, value: Value) -> Option<(BinaryOp, Type, Value, Value)> {
        let parts = match self.op(value) {
            Op::Binary {
                op, left, right, ..
            } => (op, self.ty(value), left, right),
            Op::Vector {
                op: VectorOp::Binary(op),
                lane,
                operands: [left, right, _],
            } => (op, lane, left, right),
            _ => return None,
        };
        matches!(parts.1, Type::F32 | Type::F64).then_some(parts)
    }
}
