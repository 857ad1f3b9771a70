//! Choices between two values without a jump.
//!
//! `csel` gives its first register if a condition holds, and else its second. Its kin increment,
//! invert or negate the second on the way, so with the zero register they make 1 and -1 for free.

use quad_ir::{BinaryOp, Type, UnaryOp, Value};

use super::Selector;
use crate::a64::register::{Size, ZERO};
use crate::a64::table::Op as A;
use crate::machine::register::Reg;

/// What a choice changes to make one of its arms.
#[derive(Clone, Copy)]
enum Source {
    Zero,
    Value(Value),
    /// The other arm.
    Other,
}

impl Selector<'_> {
    pub(super) fn choose(&mut self, value: Value, test: Value, if_true: Value, if_false: Value) {
        let ty = self.ty(value);
        if ty.is_integer_or_pointer() && ty != Type::I128 {
            return self.choose_integer(value, test, if_true, if_false);
        }
        if ty == Type::I128 {
            let first = self.pair(if_true);
            let second = self.pair(if_false);
            let choice = A::Csel.wide().with(self.test_flags(test).bits());
            let low = self.get(choice.on(first.0, second.0));
            let high = self.get(choice.on(first.1, second.1));
            return self.define_pair(value, (low, high));
        }
        let first = self.reg(if_true);
        let second = self.reg(if_false);
        let condition = self.test_flags(test);
        if ty.size() <= 8 {
            let choice = A::Fcsel.float(Size::of(ty)).on(first, second);
            return self.set(value, choice.with(condition.bits()));
        }
        let mask = self.get(A::Csetm.with(condition.negated().bits()));
        let mask = self.splat(Size::Word, mask);
        self.blend(value, mask, first, second);
    }

    /// The instruction that makes `arm` as its second operand, and what it makes that from.
    fn derivation(&self, arm: Value, other: Value) -> Option<(A, Source)> {
        let next = self
            .function
            .integer(other)
            .and_then(|other| other.checked_add(1));
        match self.function.integer(arm) {
            Some(1) => return Some((A::Csinc, Source::Zero)),
            Some(-1) => return Some((A::Csinv, Source::Zero)),
            Some(constant) if Some(constant) == next => return Some((A::Csinc, Source::Other)),
            _ => {}
        }
        if let Some((BinaryOp::Add, operand, 1)) = self.foldable_with(arm) {
            return Some((A::Csinc, Source::Value(operand)));
        }
        if let Some(operand) = self.foldable_unary(arm, UnaryOp::Neg) {
            return Some((A::Csneg, Source::Value(operand)));
        }
        Some((A::Csinv, Source::Value(self.complemented(arm)?)))
    }

    fn choose_integer(&mut self, value: Value, test: Value, if_true: Value, if_false: Value) {
        let is_swapped = self.derivation(if_false, if_true).is_none();
        let (plain, derived) = if is_swapped {
            (if_false, if_true)
        } else {
            (if_true, if_false)
        };
        let (op, source) = self
            .derivation(derived, plain)
            .unwrap_or((A::Csel, Source::Value(derived)));
        let first: Reg = self.reg_or_zero(plain);
        let second = match source {
            Source::Zero => ZERO,
            Source::Value(operand) => self.reg_or_zero(operand),
            Source::Other => first,
        };
        let mut condition = self.test_flags(test);
        if is_swapped {
            condition = condition.negated();
        }
        // These aliases have the same bits, and are easier to read.
        let op = match (op, first == second, first == ZERO) {
            (A::Csinc, true, true) => A::Cset,
            (A::Csinv, true, true) => A::Csetm,
            (A::Csinc, true, _) => A::Cinc,
            (A::Csneg, true, false) => A::Cneg,
            _ => op,
        };
        let size = Size::holding(self.ty(value));
        self.set(
            value,
            op.sized(size).on(first, second).with(condition.bits()),
        );
    }
}
