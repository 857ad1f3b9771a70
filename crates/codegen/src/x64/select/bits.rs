//! The idioms on bits that BMI and BMI2 do in one instruction, which leaves its sources as they are.
//!
//! | Idiom | Instruction |
//! | --- | --- |
//! | `x & ~y` | `andn` |
//! | `x & (x - 1)`, `x & -x`, `x ^ (x - 1)` | `blsr`, `blsi`, `blsmsk` |
//! | `x & ((1 << n) - 1)`, `x & ~(-1 << n)` | `bzhi` |
//! | A rotation by a constant | `rorx` |
//!
//! Without `lzcnt`, `31 - clz(x)` is the `bsr` that `clz` is made from.

use quad_ir::{BinaryOp, Conversion, Op, Type, UnaryOp, Value};
use quad_target::Feature;

use super::{Selector, register_size};
use crate::x64::inst::Inst;
use crate::x64::opcode::ScanOp;

impl Selector<'_> {
    /// Says whether `value`, which is `left op right`, was such an idiom.
    pub(super) fn bit_idiom(
        &mut self,
        value: Value,
        op: BinaryOp,
        left: Value,
        right: Value,
    ) -> bool {
        if let Some(number) = self.highest_bit_of(op, left, right) {
            let scan = Inst::Scan {
                op: ScanOp::Highest,
                size: register_size(self.ty(number)),
                dst: self.result(value),
                src: self.reg(number),
            };
            self.emit(scan);
            return true;
        }
        let ty = self.ty(value);
        let has_any = self.has(Feature::Bmi) || self.has(Feature::Bmi2);
        if !has_any || !matches!(ty, Type::I32 | Type::I64) {
            return false;
        }
        if let Some(count) = self.function.integer(right) {
            let rightwards = match op {
                _ if !self.has(Feature::Bmi2) => return false,
                BinaryOp::RotateRight => count,
                BinaryOp::RotateLeft => count.wrapping_neg(),
                _ => return false,
            };
            let count = rightwards as u32 % ty.bits();
            self.bit_instruction(value, "rorx", &[left], count as u8);
            return true;
        }
        let idiom = self
            .idiom_of(op, left, right)
            .or_else(|| self.idiom_of(op, right, left));
        let Some((stem, sources)) = idiom else {
            return false;
        };
        self.bit_instruction(value, stem, &sources, 0);
        true
    }

    /// The `x` of `31 - clz(x)` or `clz(x) ^ 31`, or of the same for 64 bits.
    fn highest_bit_of(&self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let (last_bit, mut zeros) = match op {
            BinaryOp::Sub => (self.function.integer(left)?, right),
            BinaryOp::Xor => (self.function.integer(right)?, left),
            _ => return None,
        };
        if let Op::Convert {
            op: Conversion::Truncate,
            operand,
        } = self.foldable(zeros)?
        {
            zeros = operand;
        }
        let number = self.operand_of(UnaryOp::LeadingZeros, zeros)?;
        let is_match = matches!(
            (self.ty(number), last_bit),
            (Type::I32, 31) | (Type::I64, 63)
        );
        (is_match && !self.has(Feature::Lzcnt)).then_some(number)
    }

    /// The instruction for `plain op made`, into which `made` is folded, and its sources.
    fn idiom_of(
        &self,
        op: BinaryOp,
        plain: Value,
        made: Value,
    ) -> Option<(&'static str, Vec<Value>)> {
        if op == BinaryOp::And
            && self.has(Feature::Bmi2)
            && let Some(count) = self.count_of_low_bits(made)
        {
            return Some(("bzhi", vec![plain, count]));
        }
        if !self.has(Feature::Bmi) {
            return None;
        }
        let is_decrement = self.decremented(made) == Some(plain);
        match op {
            BinaryOp::Xor if is_decrement => Some(("blsmsk", vec![plain])),
            BinaryOp::And if is_decrement => Some(("blsr", vec![plain])),
            BinaryOp::And if self.operand_of(UnaryOp::Neg, made) == Some(plain) => {
                Some(("blsi", vec![plain]))
            }
            BinaryOp::And => Some(("andn", vec![self.operand_of(UnaryOp::Not, made)?, plain])),
            _ => None,
        }
    }

    fn operand_of(&self, wanted: UnaryOp, value: Value) -> Option<Value> {
        match self.foldable(value)? {
            Op::Unary { op, operand } if op == wanted => Some(operand),
            _ => None,
        }
    }

    fn operands_of(&self, wanted: BinaryOp, value: Value) -> Option<(Value, Value)> {
        match self.foldable(value)? {
            Op::Binary {
                op, left, right, ..
            } if op == wanted => Some((left, right)),
            _ => None,
        }
    }

    /// The `x` of `x + -1`.
    fn decremented(&self, value: Value) -> Option<Value> {
        let (left, right) = self.operands_of(BinaryOp::Add, value)?;
        (self.function.integer(right) == Some(-1)).then_some(left)
    }

    /// The `n` of `(1 << n) - 1` or of `~(-1 << n)`.
    fn count_of_low_bits(&self, value: Value) -> Option<Value> {
        let (shift, start) = match self.decremented(value) {
            Some(power) => (power, 1),
            None => (self.operand_of(UnaryOp::Not, value)?, -1),
        };
        let (shifted, count) = self.operands_of(BinaryOp::Shl, shift)?;
        (self.function.integer(shifted) == Some(start)).then_some(count)
    }
}
