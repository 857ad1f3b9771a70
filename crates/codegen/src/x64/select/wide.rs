//! `i128` values, each in a pair of general registers.

use quad_ir::{BinaryOp, Comparison, Conversion, Op, Type, UnaryOp, Value};

use super::condition::integer_condition;
use super::integer::alu_op;
use super::{Selector, exact_size};
use crate::machine::register::Reg;
use crate::machine::select::value::Pair;
use crate::x64::inst::{Inst, Operand, Sign, Source};
use crate::x64::opcode::{AluOp, CompareOp, Condition, NegateOp, ShiftOp};
use crate::x64::register::Size;

const QUAD: Size = Size::Quad;

impl Selector<'_> {
    /// Widens an integer of at most 64 bits to 64.
    fn half(&mut self, sign: Sign, operand: Value) -> Reg {
        match exact_size(self.ty(operand)) {
            Size::Quad => self.reg(operand),
            from => {
                let dst = self.temporary();
                self.extend(sign, from, QUAD, dst, operand);
                dst
            }
        }
    }

    pub(super) fn wide_extend(&mut self, value: Value, op: Conversion, operand: Value) {
        let sign = if op == Conversion::SignExtend {
            Sign::Signed
        } else {
            Sign::Unsigned
        };
        let low = self.half(sign, operand);
        let high = self.upper_half(sign, low);
        self.define_pair(value, (low, high));
    }

    fn upper_half(&mut self, sign: Sign, low: Reg) -> Reg {
        match sign {
            Sign::Signed => self.shift_by(ShiftOp::SignedRight, QUAD, low, Source::Immediate(63)),
            Sign::Unsigned => self.constant(QUAD, 0),
        }
    }

    pub(super) fn wide_unary(&mut self, value: Value, op: UnaryOp, operand: Value) {
        let (low, high) = self.pair(operand);
        let result = match op {
            UnaryOp::Not => {
                let mut not = |src| {
                    self.make(|dst| Inst::Negate {
                        op: NegateOp::Not,
                        size: QUAD,
                        dst,
                        src,
                    })
                };
                (not(low), not(high))
            }
            UnaryOp::SwapBytes => {
                let mut swap = |src| {
                    self.make(|dst| Inst::SwapBytes {
                        size: QUAD,
                        dst,
                        src,
                    })
                };
                (swap(high), swap(low))
            }
            UnaryOp::Neg => {
                let zero = (self.constant(QUAD, 0), self.constant(QUAD, 0));
                self.by_halves(AluOp::Sub, zero, (low, high))
            }
            _ => return self.unsupported(op.name(), Type::I128),
        };
        self.define_pair(value, result);
    }

    fn by_halves(&mut self, op: AluOp, left: Pair, right: Pair) -> Pair {
        let upper_op = match op {
            AluOp::Add => AluOp::AddWithCarry,
            AluOp::Sub => AluOp::SubWithBorrow,
            _ => op,
        };
        (
            self.alu(op, QUAD, left.0, right.0),
            self.alu(upper_op, QUAD, left.1, right.1),
        )
    }

    pub(super) fn wide_binary(&mut self, value: Value, op: BinaryOp, left: Value, right: Value) {
        let result = match op {
            _ if let Some(op) = alu_op(op) => {
                let left = self.pair(left);
                let right = self.pair(right);
                self.by_halves(op, left, right)
            }
            BinaryOp::Mul => self.wide_multiply(left, right),
            BinaryOp::Shl => self.wide_shift(ShiftOp::Left, left, right),
            BinaryOp::LShr => self.wide_shift(ShiftOp::Right, left, right),
            BinaryOp::AShr => self.wide_shift(ShiftOp::SignedRight, left, right),
            _ if op.is_division() => return self.binary_by_routine(value, op, left, right),
            _ => return self.unsupported(op.name(), Type::I128),
        };
        self.define_pair(value, result);
    }

    /// Whether `value` is its lower half, widened in this way.
    fn is_widened(&self, value: Value, sign: Sign) -> bool {
        if let Some(bits) = self.function.constant(value) {
            return match sign {
                Sign::Unsigned => u64::try_from(bits).is_ok(),
                Sign::Signed => i64::try_from(bits as i128).is_ok(),
            };
        }
        let widening = match sign {
            Sign::Unsigned => Conversion::ZeroExtend,
            Sign::Signed => Conversion::SignExtend,
        };
        matches!(self.op(value), Op::Convert { op, .. } if op == widening)
            && self.can_look_through(value)
    }

    fn wide_multiply(&mut self, left: Value, right: Value) -> Pair {
        let low = self.temporary();
        let high = self.temporary();
        let is_shared = |&sign: &Sign| self.is_widened(left, sign) && self.is_widened(right, sign);
        if let Some(sign) = [Sign::Unsigned, Sign::Signed].into_iter().find(is_shared) {
            let [left, right] = [left, right].map(|factor| match self.op(factor) {
                Op::Convert { operand, .. } => self.half(sign, operand),
                _ => self.reg(factor),
            });
            self.emit(Inst::MultiplyWide {
                sign,
                size: QUAD,
                low,
                high,
                left,
                right,
            });
            return (low, high);
        }
        let left = self.pair(left);
        let right = self.pair(right);
        let [first, second] = [(left.1, right.0), (right.1, left.0)].map(|(left, right)| {
            self.make(|dst| Inst::Multiply {
                size: QUAD,
                dst,
                left,
                right: right.into(),
            })
        });
        let cross = self.alu(AluOp::Add, QUAD, first, second);
        self.emit(Inst::MultiplyWide {
            sign: Sign::Unsigned,
            size: QUAD,
            low,
            high,
            left: left.0,
            right: right.0,
        });
        (low, self.alu(AluOp::Add, QUAD, high, cross))
    }

    /// Bits leave one half, the giver, and enter the other, the taker.
    fn wide_shift(&mut self, op: ShiftOp, left: Value, count: Value) -> Pair {
        let oriented = |(first, second): Pair| {
            if op == ShiftOp::Left {
                (first, second)
            } else {
                (second, first)
            }
        };
        let (giver, taker) = oriented(self.pair(left));
        let sign = if op == ShiftOp::SignedRight {
            Sign::Signed
        } else {
            Sign::Unsigned
        };
        let near = |this: &mut Self, count| {
            let taken = this.make(|dst| Inst::DoubleShift {
                op,
                dst,
                src: taker,
                fill: giver,
                count,
            });
            (this.shift_by(op, QUAD, giver, count), taken)
        };
        let constant = self.function.integer(count).map(|count| count as i32 & 127);
        let shifted = match constant {
            Some(64) => (self.upper_half(sign, giver), giver),
            Some(count @ 65..) => (
                self.upper_half(sign, giver),
                self.shift_by(op, QUAD, giver, Source::Immediate(count - 64)),
            ),
            Some(count) => near(self, Source::Immediate(count)),
            None => {
                let count = self.reg(count);
                let emptied = self.upper_half(sign, giver);
                let (given, taken) = near(self, count.into());
                self.emit(Inst::Compare {
                    op: CompareOp::Test,
                    size: Size::Byte,
                    left: count,
                    right: Operand::Immediate(64),
                });
                let taken = self.move_if(Condition::NotEqual, taken, given);
                (self.move_if(Condition::NotEqual, given, emptied), taken)
            }
        };
        oriented(shifted)
    }

    pub(super) fn wide_compare(&mut self, op: Comparison, left: Value, right: Value) -> Condition {
        use Comparison::*;
        // A subtraction with borrow tells "less" from "greater or equal", and nothing else.
        if let SGreater | SLessEqual | UGreater | ULessEqual = op {
            return self.wide_compare(op.swapped(), right, left);
        }
        let left = self.pair(left);
        let right = self.pair(right);
        if let Equal | NotEqual = op {
            let (low, high) = self.by_halves(AluOp::Xor, left, right);
            self.alu(AluOp::Or, QUAD, low, high);
        } else {
            self.emit(Inst::Compare {
                op: CompareOp::Cmp,
                size: QUAD,
                left: left.0,
                right: right.0.into(),
            });
            self.alu(AluOp::SubWithBorrow, QUAD, left.1, right.1);
        }
        integer_condition(op)
    }
}
