//! Comparisons and tests.
//!
//! A jump can itself test a register for zero, or one of its bits. All else goes by the flags. Two
//! comparisons that are joined by "and" or "or" need only one jump, since `ccmp` compares only if
//! a condition holds, and otherwise sets the flags to a constant.

use quad_ir::{BinaryOp, Comparison, Op, OverflowOp, Type, Value};

use super::Selector;
use super::operand::{CMP, Term};
use crate::a64::immediate::{self, truncated};
use crate::a64::inst::{Operation, Test};
use crate::a64::register::{Size, ZERO};
use crate::a64::table::Op as A;
use crate::a64::table::field::{Condition, Extend, Shift};
use crate::machine::register::Reg;
use crate::machine::select::value::MOST_FOLDED;

/// The condition that holds after `cmp left, right`.
pub fn integer_condition(op: Comparison) -> Condition {
    match op {
        Comparison::ULess => Condition::Lower,
        Comparison::ULessEqual => Condition::LowerOrSame,
        Comparison::UGreater => Condition::Higher,
        Comparison::UGreaterEqual => Condition::HigherOrSame,
        Comparison::SLess | Comparison::FLess => Condition::Less,
        Comparison::SLessEqual | Comparison::FLessEqual => Condition::LessEqual,
        Comparison::SGreater | Comparison::FGreater => Condition::Greater,
        Comparison::SGreaterEqual | Comparison::FGreaterEqual => Condition::GreaterEqual,
        Comparison::Equal | Comparison::FEqual => Condition::Equal,
        Comparison::NotEqual | Comparison::FNotEqual | Comparison::FUnordered => {
            Condition::NotEqual
        }
        quiet => integer_condition(quiet.plain()),
    }
}

/// The same test against the next constant: `x < 4097` is `x <= 4096`.
fn nudged(op: Comparison, constant: i64) -> Option<(Comparison, i64)> {
    use Comparison::*;
    let (op, step) = match op {
        SLess => (SLessEqual, -1),
        ULess => (ULessEqual, -1),
        SGreaterEqual => (SGreater, -1),
        UGreaterEqual => (UGreater, -1),
        SLessEqual => (SLess, 1),
        ULessEqual => (ULess, 1),
        SGreater => (SGreaterEqual, 1),
        UGreater => (UGreaterEqual, 1),
        _ => return None,
    };
    Some((op, constant.checked_add(step)?))
}

impl Selector<'_> {
    /// Gives the test that holds if `value` is not zero, and sets the flags if it needs them.
    pub(super) fn test(&mut self, value: Value) -> Test {
        let (value, is_inverted) = self.tested_value(value);
        let test = match self.op(value) {
            Op::Compare { .. } | Op::Overflows { .. } if self.foldable(value).is_some() => {
                self.evaluate(value)
            }
            Op::Compare { left, right, .. } if self.is_worth_repeating(value, left, right) => {
                self.repeating(|this| this.evaluate(value))
            }
            _ => self.test_bits(value),
        };
        if is_inverted { test.negated() } else { test }
    }

    /// Sets the flags, and gives the condition under which `value` is not zero.
    pub(super) fn test_flags(&mut self, value: Value) -> Condition {
        let test = self.test(value);
        self.in_flags(test)
    }

    fn in_flags(&mut self, test: Test) -> Condition {
        let (operation, is_zero) = match test {
            Test::Flags(condition) => return condition,
            Test::Zero { is_zero, size, reg } => (A::CmpImmediate.sized(size).left(reg), is_zero),
            Test::Bit { is_set, reg, bit } => {
                let mask = immediate::logical(1 << bit, Size::Double).expect("one bit is a run");
                (A::TstImmediate.wide().left(reg).with(mask), !is_set)
            }
        };
        self.emit(operation.into());
        if is_zero {
            Condition::Equal
        } else {
            Condition::NotEqual
        }
    }

    fn flags(&mut self, operation: Operation, condition: Condition) -> Test {
        self.emit(operation.into());
        Test::Flags(condition)
    }

    /// A comparison or an overflow test as 0 or 1.
    pub(super) fn truth_value(&mut self, value: Value) {
        let test = self.evaluate(value);
        let operation = match test {
            Test::Bit {
                is_set: true,
                reg,
                bit,
            } => {
                let fields = immediate::extraction(Size::Double, bit.into(), 1);
                A::Ubfx.wide().left(reg).with(fields)
            }
            _ => A::Cset.with(self.in_flags(test).negated().bits()),
        };
        self.set(value, operation);
    }

    fn evaluate(&mut self, value: Value) -> Test {
        match self.op(value) {
            Op::Compare { op, left, right } => match self.ty(left) {
                Type::I128 => Test::Flags(self.wide_compare(op, left, right)),
                ty if ty.is_float() => Test::Flags(self.float_compare(op, left, right)),
                _ if self.function.integer(left).is_some() => {
                    self.compare(op.swapped(), right, left)
                }
                _ => self.compare(op, left, right),
            },
            Op::Overflows { op, left, right } => self.overflows(op, left, right),
            op => unreachable!("{op:?} is no test"),
        }
    }

    fn test_bits(&mut self, value: Value) -> Test {
        let ty = self.ty(value);
        let size = Size::holding(ty);
        if let Some(condition) = self.chain(value, MOST_FOLDED) {
            return Test::Flags(condition);
        }
        let reg = match self.foldable_binary(value) {
            _ if ty == Type::I128 => {
                let (low, high) = self.pair(value);
                self.get(A::Orr.wide().on(low, high))
            }
            Some((BinaryOp::And, left, right)) if let Some(mask) = self.function.integer(right) => {
                return self.test_mask(left, truncated(mask, Size::of(ty)));
            }
            Some((BinaryOp::And, left, right)) if ty.size() >= 4 => {
                let term = self.shifted(right, true);
                let both = A::Tst.sized(size).on(self.reg(left), self.reg(term.value));
                return self.flags(both.with(term.shift.by(term.count)), Condition::NotEqual);
            }
            _ => self.widened(value, false),
        };
        Test::Zero {
            is_zero: false,
            size,
            reg,
        }
    }

    fn test_mask(&mut self, mut value: Value, mut mask: u64) -> Test {
        let ty = self.ty(value);
        let size = Size::holding(ty);
        if let Some((BinaryOp::LShr | BinaryOp::AShr, unshifted, count)) = self.foldable_with(value)
            && (0..=i64::from(mask.leading_zeros() + ty.bits()) - 64).contains(&count)
            && mask != 0
        {
            value = unshifted;
            mask <<= count;
        }
        let reg = self.reg(value);
        if mask.is_power_of_two() {
            let bit = mask.ilog2() as u8;
            return Test::Bit {
                is_set: true,
                reg,
                bit,
            };
        }
        let operation = match immediate::logical(mask as i64, size) {
            Some(fields) => A::TstImmediate.sized(size).left(reg).with(fields),
            None => A::Tst.sized(size).on(reg, self.constant(size, mask as i64)),
        };
        self.flags(operation, Condition::NotEqual)
    }

    /// The operands of a comparison that `ccmp` can make.
    fn simple_comparison(&self, value: Value) -> Option<(Comparison, Value, Value)> {
        match self.foldable(value)? {
            Op::Compare { op, left, right }
                if matches!(self.ty(left), Type::I32 | Type::I64 | Type::Ptr) =>
            {
                Some((op, left, right))
            }
            _ => None,
        }
    }

    /// Splits "and" or "or" of truth values into the operation, any truth value, and a simple
    /// comparison.
    fn links(&self, value: Value, depth: usize) -> Option<(BinaryOp, Value, Value)> {
        let (op @ (BinaryOp::And | BinaryOp::Or), left, right) = self.foldable_binary(value)?
        else {
            return None;
        };
        let is_truth = |value| {
            matches!(self.op(value), Op::Compare { .. } | Op::Overflows { .. })
                || depth > 0 && self.links(value, depth - 1).is_some()
        };
        let mut orders = [(left, right), (right, left)].into_iter();
        let (first, last) = orders
            .find(|&(first, last)| self.simple_comparison(last).is_some() && is_truth(first))?;
        Some((op, first, last))
    }

    fn chain(&mut self, value: Value, depth: usize) -> Option<Condition> {
        let (joint, first, last) = self.links(value, depth)?;
        let (op, left, right) = self.simple_comparison(last)?;
        let size = Size::holding(self.ty(left));
        let second = match self.function.integer(right) {
            Some(small @ 0..32) => A::CcmpImmediate.sized(size).with((small as u32) << 16),
            Some(small @ -31..0) => A::CcmnImmediate.sized(size).with((-small as u32) << 16),
            _ => A::Ccmp.sized(size).right(self.reg(right)),
        };
        let second = second.left(self.reg(left));
        let earlier = self.test_flags(first);
        let condition = integer_condition(op);
        // If the first settles the answer, the flags are set to give it.
        let fields = if joint == BinaryOp::And {
            earlier.bits() | condition.negated().witness()
        } else {
            earlier.negated().bits() | condition.witness()
        };
        self.emit(second.with(fields).into());
        Some(condition)
    }

    fn compare(&mut self, mut op: Comparison, mut left: Value, mut right: Value) -> Test {
        let ty = self.ty(left);
        let size = Size::holding(ty);
        let is_signed = op.is_signed();
        let constant = self.function.integer(right);
        match (op, constant) {
            (Comparison::NotEqual, Some(0)) => return self.test_bits(left),
            (Comparison::Equal, Some(0)) => return self.test_bits(left).negated(),
            (Comparison::SLess, Some(0)) | (Comparison::SLessEqual, Some(-1)) => {
                return self.test_sign(left);
            }
            (Comparison::SGreaterEqual, Some(0)) | (Comparison::SGreater, Some(-1)) => {
                return self.test_sign(left).negated();
            }
            (_, Some(mut constant)) => {
                if ty.size() < 4 && !is_signed {
                    constant = truncated(constant, Size::of(ty)) as i64;
                }
                let left = self.widened(left, is_signed);
                return self.compare_with(op, size, left, constant);
            }
            _ => {}
        }

        let term = if ty.size() < 4 {
            Term {
                extend: Some(Extend::new(Size::of(ty), is_signed)),
                ..Term::plain(right)
            }
        } else {
            if self.term(right).is_plain() && !self.term(left).is_plain() {
                std::mem::swap(&mut left, &mut right);
                op = op.swapped();
            }
            self.term(right)
        };
        let left = self.widened(left, is_signed);
        let operation = self.with_term(CMP, size, left, term);
        self.flags(operation, integer_condition(op))
    }

    fn test_sign(&mut self, mut value: Value) -> Test {
        if let Some((narrow, true)) = self.extension(value) {
            value = narrow;
        }
        Test::Bit {
            is_set: true,
            reg: self.reg(value),
            bit: self.ty(value).bits() as u8 - 1,
        }
    }

    pub(super) fn compare_with(
        &mut self,
        mut op: Comparison,
        size: Size,
        reg: Reg,
        mut constant: i64,
    ) -> Test {
        if size == Size::Word {
            constant = (constant as i32).into();
        }
        if constant == 0 && matches!(op, Comparison::Equal | Comparison::NotEqual) {
            let is_zero = op == Comparison::Equal;
            return Test::Zero { is_zero, size, reg };
        }
        let fits = |constant| CMP.with_immediate(size, constant).is_some();
        if !fits(constant)
            && let Some(next) = nudged(op, constant)
            && fits(next.1)
        {
            (op, constant) = next;
        }
        let operation = self.with_constant(CMP, size, reg, constant);
        self.flags(operation, integer_condition(op))
    }

    fn overflows(&mut self, op: OverflowOp, left: Value, right: Value) -> Test {
        let size = Size::holding(self.ty(left));
        let left = self.reg(left);
        let right = self.reg(right);
        let on_both = |op: A| op.sized(size).on(left, right);
        let (operation, condition) = match (op, size) {
            (OverflowOp::SAdd, _) => (on_both(A::Cmn), Condition::Overflow),
            (OverflowOp::UAdd, _) => (on_both(A::Cmn), Condition::HigherOrSame),
            (OverflowOp::SSub, _) => (on_both(A::Cmp), Condition::Overflow),
            (OverflowOp::USub, _) => (on_both(A::Cmp), Condition::Lower),
            // The whole product must be the extension of its lower half.
            (OverflowOp::SMul, Size::Word) => {
                let whole = self.get(on_both(A::Smull));
                let fits = A::CmpExtended.wide().on(whole, whole);
                (fits.with(Extend::SignedWord.by(0)), Condition::NotEqual)
            }
            (OverflowOp::UMul, Size::Word) => {
                let whole = self.get(on_both(A::Umull));
                (
                    A::Cmp.wide().on(ZERO, whole).with(Shift::Right.by(32)),
                    Condition::NotEqual,
                )
            }
            (OverflowOp::SMul, _) => {
                let low = self.get(on_both(A::Mul));
                let fits = A::Cmp.wide().on(self.get(on_both(A::Smulh)), low);
                (fits.with(Shift::SignedRight.by(63)), Condition::NotEqual)
            }
            (OverflowOp::UMul, _) => {
                let high = self.get(on_both(A::Umulh));
                return self.compare_with(Comparison::NotEqual, size, high, 0);
            }
        };
        self.flags(operation, condition)
    }
}
