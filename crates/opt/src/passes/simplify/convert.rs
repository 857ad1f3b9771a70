//! Rules for conversions.

use quad_ir::Conversion::{self, *};
use quad_ir::{BinaryOp, Op, Type, Value};

use super::values::Values;
use crate::support::constant::mask;

impl Values<'_> {
    pub(super) fn fold_convert(
        &mut self,
        op: Conversion,
        operand: Value,
        to: Type,
    ) -> Option<Value> {
        match op {
            SignExtend if self.is_natural(operand) => {
                return Some(self.convert(ZeroExtend, operand, to));
            }
            UnsignedToFloat if self.is_natural(operand) => {
                return Some(self.convert(SignedToFloat, operand, to));
            }
            Truncate if let Some(narrow) = self.fold_truncation(operand, to) => {
                return Some(narrow);
            }
            _ => {}
        }
        let Op::Convert {
            op: inner,
            operand: source,
        } = self.op(operand)
        else {
            return None;
        };
        let from = self.ty(source);
        Some(match (inner, op) {
            (PointerToInteger, IntegerToPointer) | (IntegerToPointer, PointerToInteger) => source,
            (Bitcast, Bitcast) if from == to => source,
            (FloatResize, FloatResize) if from == to && self.ty(operand).bits() > to.bits() => {
                source
            }
            (ZeroExtend, ZeroExtend | SignExtend)
            | (SignExtend, SignExtend)
            | (Truncate, Truncate) => self.convert(inner, source, to),
            (ZeroExtend | SignExtend, Truncate) => self.resize(source, to, inner),
            (Truncate, ZeroExtend)
                if self.is_word(source) && self.bits(source) & !mask(self.ty(operand)) == 0 =>
            {
                self.resize(source, to, ZeroExtend)
            }
            (Truncate, ZeroExtend) if from == to && self.is_word(source) => {
                self.binary_with(BinaryOp::And, source, mask(self.ty(operand)) as i64)
            }
            _ => return None,
        })
    }

    fn fold_truncation(&mut self, operand: Value, to: Type) -> Option<Value> {
        use BinaryOp::*;
        if let Some(source) = self.narrower_source(operand, mask(to)) {
            return Some(self.convert(Truncate, source, to));
        }
        // Arithmetic on operands that were only widened for it is done narrow.
        let Some(Op::Binary {
            op: op @ (Add | Sub | Mul | And | Or | Xor),
            left,
            right,
            ..
        }) = self.unshared(operand)
        else {
            return None;
        };
        let is_widened = |value| match self.op(value) {
            Op::Convert {
                op: ZeroExtend | SignExtend,
                operand,
            } => self.ty(operand) == to,
            _ => false,
        };
        if to.size() < 4 || !is_widened(left) && !is_widened(right) {
            return None;
        }
        let left = self.convert(Truncate, left, to);
        let right = self.convert(Truncate, right, to);
        Some(self.binary(op, left, right))
    }
}
