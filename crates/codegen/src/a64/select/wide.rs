//! `i128` values, each in a pair of general registers.

use quad_ir::{BinaryOp, Comparison, Conversion, Op, Type, UnaryOp, Value};

use super::Selector;
use super::condition::integer_condition;
use super::integer::shift_by;
use crate::a64::immediate;
use crate::a64::inst::Inst;
use crate::a64::register::{Size, ZERO};
use crate::a64::table::Op as A;
use crate::a64::table::field::{Condition, Shift};
use crate::machine::register::Reg;
use crate::machine::select::value::Pair;

const X: Size = Size::Double;

impl Selector<'_> {
    pub(super) fn wide_extend(&mut self, value: Value, operand: Value, is_signed: bool) {
        let low = self.temporary();
        self.extend(low, operand, is_signed, X);
        let high = self.filling(low, is_signed);
        self.define_pair(value, (low, high));
    }

    /// What lies above `reg`: copies of its sign, or zeros.
    fn filling(&mut self, reg: Reg, is_signed: bool) -> Reg {
        if is_signed {
            self.get(shift_by(Shift::SignedRight, X, reg, 63))
        } else {
            self.constant(X, 0)
        }
    }

    fn by_halves(&mut self, [lower, upper]: [A; 2], left: Pair, right: Pair) -> Pair {
        let low = self.get(lower.wide().on(left.0, right.0));
        (low, self.get(upper.wide().on(left.1, right.1)))
    }

    pub(super) fn wide_unary(&mut self, value: Value, op: UnaryOp, operand: Value) {
        let (low, high) = self.pair(operand);
        let result = match op {
            UnaryOp::Neg => self.by_halves([A::Subs, A::Sbc], (ZERO, ZERO), (low, high)),
            UnaryOp::Not => self.by_halves([A::Mvn; 2], (ZERO, ZERO), (low, high)),
            UnaryOp::SwapBytes => {
                let swapped = A::RevDouble.bare();
                (self.get(swapped.left(high)), self.get(swapped.left(low)))
            }
            _ => return self.unsupported(op.name(), Type::I128),
        };
        self.define_pair(value, result);
    }

    pub(super) fn wide_binary(&mut self, value: Value, op: BinaryOp, left: Value, right: Value) {
        let halves = match op {
            BinaryOp::Add => [A::Adds, A::Adc],
            BinaryOp::Sub => [A::Subs, A::Sbc],
            BinaryOp::And => [A::And; 2],
            BinaryOp::Or => [A::Orr; 2],
            BinaryOp::Xor => [A::Eor; 2],
            BinaryOp::Mul => {
                let product = self.wide_product(left, right);
                return self.define_pair(value, product);
            }
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => {
                let left = self.pair(left);
                let shifted = match self.function.integer(right) {
                    Some(count) => self.wide_shift_by(op, left, count as u32 % 128),
                    None => self.wide_shift(op, left, right),
                };
                return self.define_pair(value, shifted);
            }
            _ => return self.binary_by_routine(value, op, left, right),
        };
        let left = self.pair(left);
        let right = self.pair(right);
        let result = self.by_halves(halves, left, right);
        self.define_pair(value, result);
    }

    /// Whether `value` is its lower half, extended in this way.
    fn is_extended(&self, value: Value, wanted: Conversion) -> bool {
        match self.function.constant(value) {
            Some(bits) if wanted == Conversion::ZeroExtend => bits >> 64 == 0,
            Some(bits) => bits as i64 as u128 == bits,
            None => matches!(self.op(value), Op::Convert { op, .. } if op == wanted),
        }
    }

    /// The lower half of `value`, with no code for the upper if that can be helped.
    fn lower_half(&mut self, value: Value) -> Reg {
        match self.op(value) {
            Op::Convert {
                op: Conversion::ZeroExtend | Conversion::SignExtend,
                operand,
            } if self.ty(operand) == Type::I64 && self.can_look_through(value) => self.reg(operand),
            _ => self.reg(value),
        }
    }

    fn wide_product(&mut self, left: Value, right: Value) -> Pair {
        let halves = (self.lower_half(left), self.lower_half(right));
        let low = self.get(A::Mul.wide().on(halves.0, halves.1));
        let is_signed = [left, right]
            .iter()
            .all(|&it| self.is_extended(it, Conversion::SignExtend));
        if is_signed {
            return (low, self.get(A::Smulh.bare().on(halves.0, halves.1)));
        }
        let mut high = self.get(A::Umulh.bare().on(halves.0, halves.1));
        for (operand, other) in [(left, halves.1), (right, halves.0)] {
            if !self.is_extended(operand, Conversion::ZeroExtend) {
                let (_, upper) = self.pair(operand);
                high = self.get(A::Madd.wide().on(upper, other).third(high));
            }
        }
        (low, high)
    }

    fn wide_shift_by(&mut self, op: BinaryOp, (low, high): Pair, count: u32) -> Pair {
        let is_signed = op == BinaryOp::AShr;
        let right = if is_signed {
            Shift::SignedRight
        } else {
            Shift::Right
        };
        let across = |first| {
            A::Extr
                .wide()
                .on(high, low)
                .with(immediate::rotation(X, first))
        };
        let shifted = |this: &mut Self, shift, reg| match count % 64 {
            0 => reg,
            count => this.get(shift_by(shift, X, reg, count)),
        };
        match (op, count) {
            (_, 0) => (low, high),
            (BinaryOp::Shl, ..64) => (
                shifted(self, Shift::Left, low),
                self.get(across(64 - count)),
            ),
            (BinaryOp::Shl, _) => (self.constant(X, 0), shifted(self, Shift::Left, low)),
            (_, ..64) => (self.get(across(count)), shifted(self, right, high)),
            _ => (shifted(self, right, high), self.filling(high, is_signed)),
        }
    }

    /// Bits leave the `giver` half for the `taker`. The processor takes each count modulo 64, so
    /// those that cross are shifted by one and then by the complement, which also serves zero. From
    /// 64 on, the giver is all that the taker gets.
    fn wide_shift(&mut self, op: BinaryOp, (low, high): Pair, count: Value) -> Pair {
        let (giver, taker, [own, forwards, backwards], back) = match op {
            BinaryOp::Shl => (low, high, [A::Lsl, A::Lsl, A::Lsr], Shift::Right),
            BinaryOp::LShr => (high, low, [A::Lsr, A::Lsr, A::Lsl], Shift::Left),
            _ => (high, low, [A::Asr, A::Lsr, A::Lsl], Shift::Left),
        };
        let count = self.reg(count);
        let given = self.get(own.wide().on(giver, count));
        let kept = self.get(forwards.wide().on(taker, count));
        let complement = self.get(A::Mvn.bare().right(count));
        let crossing = self.get(shift_by(back, X, giver, 1));
        let crossing = self.get(backwards.wide().on(crossing, complement));
        let taken = self.get(A::Orr.wide().on(kept, crossing));
        let filling = self.filling(giver, op == BinaryOp::AShr);

        let bit = immediate::logical(64, Size::Word).expect("one bit is a run");
        self.emit(A::TstImmediate.with(bit).left(count).into());
        let if_near = A::Csel.wide().with(Condition::Equal.bits());
        let taker = self.get(if_near.on(taken, given));
        let giver = self.get(if_near.on(given, filling));
        if op == BinaryOp::Shl {
            (giver, taker)
        } else {
            (taker, giver)
        }
    }

    pub(super) fn wide_compare(&mut self, op: Comparison, left: Value, right: Value) -> Condition {
        use Comparison::*;
        // A subtraction with borrow tells only "less" from its opposite.
        if matches!(op, SGreater | SLessEqual | UGreater | ULessEqual) {
            return self.wide_compare(op.swapped(), right, left);
        }
        let left = self.pair(left);
        let right = self.pair(right);
        self.emit(A::Cmp.wide().on(left.0, right.0).into());
        let upper: Inst = if matches!(op, Equal | NotEqual) {
            let fields = Condition::Equal.bits() | Condition::NotEqual.witness();
            A::Ccmp.wide().on(left.1, right.1).with(fields).into()
        } else {
            A::Sbcs.wide().on(left.1, right.1).to(self.temporary())
        };
        self.emit(upper);
        integer_condition(op)
    }
}
