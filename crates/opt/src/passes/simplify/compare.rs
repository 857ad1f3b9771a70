//! Rules for comparisons, and for the choices that they decide.

use quad_ir::Comparison::{self, *};
use quad_ir::{BinaryOp, Conversion, Op, Type, UnaryOp, Value, eval};

use super::values::Values;
use crate::support::condition::{Condition, Interval, Term};

impl Values<'_> {
    /// The simplest value that is zero exactly when `value` is.
    pub(super) fn test(&mut self, mut value: Value) -> Value {
        if let Some(answer) =
            Condition::of(self.function, value).and_then(|condition| self.decide(condition))
        {
            return self.constant(Type::I32, answer.into());
        }
        if !matches!(self.op(value), Op::Compare { .. } | Op::Overflows { .. }) {
            value = self.compare_with(NotEqual, value, 0);
        }
        value
    }

    fn decide(&mut self, condition: Condition) -> Option<bool> {
        let left = condition.left;
        let ty = self.ty(left);
        let not_null = Interval {
            start: 1,
            span: u64::MAX - 1,
        };
        let known = match self.op(left) {
            Op::SlotAddress(_) => not_null,
            Op::GlobalAddress { global, offset: 0 } if self.unit.surely_exists(global.id) => {
                not_null
            }
            Op::Const(_) => Interval {
                start: self.bits(left),
                span: 0,
            },
            _ => Interval {
                start: 0,
                span: self.bits(left),
            },
        };
        condition
            .within(known, ty)
            .or_else(|| self.recall(condition))
    }

    /// Whether a value is never negative, on the paths that lead here.
    pub(super) fn is_natural_here(&mut self, left: Value) -> bool {
        self.decide(Condition {
            op: SGreaterEqual,
            left,
            right: Term::Constant(0),
        }) == Some(true)
    }

    pub(super) fn fold_compare(
        &mut self,
        op: Comparison,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        if self.function.constant(left).is_some() {
            return Some(self.compare(op.swapped(), right, left));
        }
        let ty = self.ty(left);
        if let Some(nan) = self.function.constant(right)
            && ty.is_float()
            && eval::compare(FUnordered, ty, nan, nan)
        {
            return Some(self.constant(Type::I32, eval::compare(op, ty, nan, nan).into()));
        }
        let condition = Condition::comparing(self.function, op, left, right)?;
        let answer = if left == right {
            Some(eval::compare(op, Type::I32, 0, 0))
        } else {
            self.decide(condition)
        };
        if let Some(answer) = answer {
            return Some(self.constant(Type::I32, answer.into()));
        }
        match (op, self.integer(right)) {
            (ULess, Some(1)) | (ULessEqual, Some(0)) => Some(self.compare_with(Equal, left, 0)),
            (UGreater, Some(0)) | (UGreaterEqual, Some(1)) => {
                Some(self.compare_with(NotEqual, left, 0))
            }
            (Equal | NotEqual, Some(constant))
                if let Some(simpler) = self.fold_equality(op, left, constant) =>
            {
                Some(simpler)
            }
            (Equal | NotEqual, _) if let Some((left, right)) = self.equal_sources(left, right) => {
                Some(self.compare(op, left, right))
            }
            _ => self.fold_widened(op, left, right),
        }
    }

    fn fold_equality(&mut self, op: Comparison, left: Value, constant: i64) -> Option<Value> {
        let opposite = op.negated()?;
        if constant != 0
            && self.is_word(left)
            && self.bits(left) == constant as u64
            && (constant as u64).is_power_of_two()
        {
            return Some(self.compare_with(opposite, left, 0));
        }
        Some(match (self.op(left), constant) {
            (_, 0) if op == NotEqual && self.ty(left) == Type::I32 && self.bits(left) == 1 => left,
            (
                Op::Compare {
                    op: inner,
                    left,
                    right,
                },
                0,
            ) => self.compare(inner.negated()?, left, right),
            (
                Op::Convert {
                    op: Conversion::Truncate | Conversion::ZeroExtend,
                    operand,
                },
                0,
            ) if self.is_word(operand) && self.bits(operand) == 1 => {
                self.compare_with(op, operand, 0)
            }
            (
                Op::Convert {
                    op: Conversion::PointerToInteger | Conversion::IntegerToPointer,
                    operand,
                },
                _,
            ) => self.compare_with(op, operand, constant),
            (
                Op::Select {
                    condition,
                    if_true,
                    if_false,
                },
                _,
            ) => {
                let first = self.integer(if_true)? == constant;
                let second = self.integer(if_false)? == constant;
                if first == second {
                    self.constant(Type::I32, (first == (op == Equal)).into())
                } else {
                    self.compare_with(if first { opposite } else { op }, condition, 0)
                }
            }
            _ => match (self.unshared(left)?, constant) {
                (
                    Op::Binary {
                        op: BinaryOp::Sub | BinaryOp::Xor,
                        left,
                        right,
                        ..
                    }
                    | Op::Distance { left, right },
                    0,
                ) => self.compare(op, left, right),
                (
                    Op::Binary {
                        op: BinaryOp::Add,
                        left,
                        right,
                        ..
                    },
                    _,
                ) => self.compare_with(op, left, constant.wrapping_sub(self.integer(right)?)),
                // A remainder by a power of two is zero just when the low bits are.
                (
                    Op::Binary {
                        op: BinaryOp::SRem,
                        left,
                        right,
                        ..
                    },
                    0,
                ) => {
                    let divisor = self
                        .integer(right)
                        .filter(|&divisor| divisor > 0 && divisor.count_ones() == 1)?;
                    let low = self.binary_with(BinaryOp::And, left, divisor - 1);
                    self.compare_with(op, low, 0)
                }
                _ => return None,
            },
        })
    }

    /// Two values that are equal just when these are. `memcmp` leaves both forms.
    fn equal_sources(&mut self, left: Value, right: Value) -> Option<(Value, Value)> {
        match (self.op(left), self.op(right)) {
            (
                Op::Compare {
                    op: UGreater,
                    left,
                    right,
                },
                other,
            ) if other
                == (Op::Compare {
                    op: ULess,
                    left,
                    right,
                }) =>
            {
                Some((left, right))
            }
            (
                Op::Unary {
                    op: UnaryOp::SwapBytes,
                    operand,
                },
                Op::Const(_)
                | Op::Unary {
                    op: UnaryOp::SwapBytes,
                    ..
                },
            ) => Some((operand, self.unary(UnaryOp::SwapBytes, right))),
            _ => None,
        }
    }

    /// Values that were widened alike from 32 bits compare the same before that.
    fn fold_widened(&mut self, op: Comparison, left: Value, right: Value) -> Option<Value> {
        let Op::Convert {
            op: widening @ (Conversion::ZeroExtend | Conversion::SignExtend),
            operand,
        } = self.unshared(left)?
        else {
            return None;
        };
        if self.ty(operand) != Type::I32 || op.is_signed() && widening == Conversion::ZeroExtend {
            return None;
        }
        match self.op(right) {
            Op::Convert {
                op: other,
                operand: second,
            } if other == widening && self.ty(second) == Type::I32 => {
                Some(self.compare(op, operand, second))
            }
            Op::Const(constant @ 0..=0x7fff_ffff) => Some(self.compare_with(op, operand, constant)),
            _ => None,
        }
    }

    pub(super) fn fold_select(
        &mut self,
        condition: Value,
        if_true: Value,
        if_false: Value,
    ) -> Option<Value> {
        let test = self.test(condition);
        let ty = self.ty(if_true);
        if let Some(answer) = self.integer(test) {
            return Some(if answer == 0 { if_false } else { if_true });
        }
        let is_truth =
            matches!(self.op(test), Op::Compare { .. } | Op::Overflows { .. }) && ty.is_integer();
        match (self.op(if_true), self.op(if_false)) {
            _ if if_true == if_false => Some(if_true),
            (_, Op::Undefined) => Some(if_true),
            (Op::Undefined, _) => Some(if_false),
            (Op::Const(1), Op::Const(0)) if is_truth => {
                Some(self.resize(test, ty, Conversion::ZeroExtend))
            }
            (Op::Const(0), Op::Const(1)) if is_truth => {
                let opposite = self.compare_with(Equal, test, 0);
                Some(self.resize(opposite, ty, Conversion::ZeroExtend))
            }
            (
                Op::Binary {
                    op: BinaryOp::Add,
                    left,
                    right,
                    ..
                },
                _,
            ) if is_truth && left == if_false && self.integer(right) == Some(1) => {
                let step = self.resize(test, ty, Conversion::ZeroExtend);
                Some(self.binary(BinaryOp::Add, left, step))
            }
            _ if test != condition => {
                let select = Op::Select {
                    condition: test,
                    if_true,
                    if_false,
                };
                Some(self.make(select, ty))
            }
            _ => None,
        }
    }
}
