//! Comparisons and tests, which leave their answer in the flags, and the choices that depend on
//! them.

use quad_ir::{BinaryOp, Comparison, Conversion, Op, OverflowOp, Type, Value, eval};

use super::integer::extension;
use super::{Selector, exact_size, register_size};
use crate::machine::register::Reg;
use crate::x64::inst::{Address, Inst, Operand, Sign, Source};
use crate::x64::opcode::{AluOp, CompareOp, Condition};
use crate::x64::register::Size;

/// The condition that holds after `cmp right, left`.
pub fn integer_condition(op: Comparison) -> Condition {
    use Comparison::*;
    match op {
        Equal | FEqual => Condition::Equal,
        NotEqual | FNotEqual | FUnordered => Condition::NotEqual,
        SLess | FLess | FQuietLess => Condition::Less,
        SLessEqual | FLessEqual | FQuietLessEqual => Condition::LessEqual,
        SGreater | FGreater | FQuietGreater => Condition::Greater,
        SGreaterEqual | FGreaterEqual | FQuietGreaterEqual => Condition::GreaterEqual,
        ULess => Condition::Below,
        ULessEqual => Condition::BelowEqual,
        UGreater => Condition::Above,
        UGreaterEqual => Condition::AboveEqual,
    }
}

fn unsigned(op: Comparison) -> Comparison {
    match op {
        Comparison::SLess => Comparison::ULess,
        Comparison::SLessEqual => Comparison::ULessEqual,
        Comparison::SGreater => Comparison::UGreater,
        Comparison::SGreaterEqual => Comparison::UGreaterEqual,
        _ => op,
    }
}

impl Selector<'_> {
    /// Sets the flags, and gives the condition under which `value` is not zero.
    pub(super) fn test(&mut self, value: Value) -> Condition {
        let (value, is_inverted) = self.tested_value(value);
        let condition = match self.op(value) {
            Op::Compare { .. } | Op::Overflows { .. } if self.foldable(value).is_some() => {
                self.evaluate(value)
            }
            Op::Compare { left, right, .. } if self.is_worth_repeating(value, left, right) => {
                self.repeating(|this| this.evaluate(value))
            }
            _ => self.test_bits(value),
        };
        if is_inverted {
            condition.negated()
        } else {
            condition
        }
    }

    /// Sets the flags by a comparison or an overflow test.
    fn evaluate(&mut self, value: Value) -> Condition {
        match self.op(value) {
            Op::Compare { op, left, right } => match self.ty(left) {
                Type::I128 => self.wide_compare(op, left, right),
                ty if ty.is_float() => self.float_compare(op, left, right),
                _ if self.function.integer(left).is_some() => {
                    self.compare(op.swapped(), right, left)
                }
                _ => self.compare(op, left, right),
            },
            Op::Overflows { op, left, right } => self.overflows(op, left, right),
            op => unreachable!("{op:?} sets no flags"),
        }
    }

    fn test_bits(&mut self, value: Value) -> Condition {
        let size = exact_size(self.ty(value));
        if self.ty(value) == Type::I128 {
            let (low, high) = self.pair(value);
            self.alu(AluOp::Or, size, low, high);
        } else if let Some(Op::Binary {
            op: BinaryOp::And,
            left,
            right,
            ..
        }) = self.foldable(value)
        {
            let (left, right) = self.commute(left, right);
            return self.test_mask(size, left, right);
        } else {
            self.compare_with(size, value, 0);
        }
        Condition::NotEqual
    }

    fn test_mask(&mut self, mut size: Size, mut left: Value, right: Value) -> Condition {
        if let Some((bits, position)) = self
            .one_bit(left, right)
            .or_else(|| self.one_bit(right, left))
        {
            let left = self.reg(bits);
            let right = self.shift_count(position, size).into();
            self.emit(Inst::Compare {
                op: CompareOp::BitTest,
                size,
                left,
                right,
            });
            return Condition::Below;
        }
        let Some(mask) = self.function.integer(right) else {
            let left = self.reg(left);
            let right = self.reg_or_memory(right, size);
            self.emit(Inst::Compare {
                op: CompareOp::Test,
                size,
                left,
                right,
            });
            return Condition::NotEqual;
        };
        let bits = mask as u64 & u64::MAX >> (64 - size.bits());
        if let Some(Op::Convert {
            op: Conversion::ZeroExtend | Conversion::SignExtend,
            operand,
        }) = self.foldable(left)
            && bits >> self.ty(operand).bits() == 0
        {
            left = operand;
            size = exact_size(self.ty(operand));
        }
        let op = CompareOp::Test;
        let byte = bits.trailing_zeros() % 64 / 8;
        if bits >> (8 * byte) <= 0xff
            && let Some(address) = self.memory(left, size)
        {
            let right = Source::Immediate(((bits >> (8 * byte)) as i8).into());
            self.emit(Inst::CompareMemory {
                op,
                size: Size::Byte,
                left: address.plus(byte as i32),
                right,
            });
            return Condition::NotEqual;
        }
        let left = self.reg(left);
        let (size, right) = match bits {
            ..=0xff => (Size::Byte, Operand::Immediate((bits as i8).into())),
            0x100..=0xffff_ffff => (Size::Long, Operand::Immediate(bits as i32)),
            _ if bits.is_power_of_two() => {
                self.emit(Inst::Compare {
                    op: CompareOp::BitTest,
                    size,
                    left,
                    right: Operand::Immediate(bits.ilog2() as i32),
                });
                return Condition::Below;
            }
            _ => (size, self.constant_source(size, mask).into()),
        };
        self.emit(Inst::Compare {
            op,
            size,
            left,
            right,
        });
        Condition::NotEqual
    }

    /// Reads `bits & 1 << position` or `bits >> position & 1`.
    fn one_bit(&self, left: Value, right: Value) -> Option<(Value, Value)> {
        let is_one = |value| self.function.integer(value) == Some(1);
        match self.foldable(left)? {
            Op::Binary {
                op: BinaryOp::Shl,
                left: one,
                right: position,
                ..
            } if is_one(one) => Some((right, position)),
            Op::Binary {
                op: BinaryOp::LShr | BinaryOp::AShr,
                left: bits,
                right: position,
                ..
            } if is_one(right) => Some((bits, position)),
            _ => None,
        }
    }

    fn compare(&mut self, mut op: Comparison, mut left: Value, mut right: Value) -> Condition {
        let mut constant = self.function.integer(right);
        // Values that were widened alike compare the same before widening.
        if let Some(Op::Convert {
            op: widening @ (Conversion::ZeroExtend | Conversion::SignExtend),
            operand,
        }) = self.foldable(left)
        {
            let narrow = self.ty(operand);
            let wide = self.ty(left);
            let survives = |bits| {
                eval::convert(widening, narrow, wide, eval::truncate(narrow, bits)) == Some(bits)
            };
            let is_narrow = match self.foldable(right) {
                Some(Op::Convert { op, operand: other })
                    if op == widening && self.ty(other) == narrow =>
                {
                    right = other;
                    true
                }
                _ => self.function.constant(right).is_some_and(survives),
            };
            if is_narrow {
                left = operand;
                op = if widening == Conversion::ZeroExtend {
                    unsigned(op)
                } else {
                    op
                };
                constant =
                    constant.map(|constant| eval::sign_extend(narrow, constant as u128) as i64);
            }
        }
        let size = exact_size(self.ty(left));
        match (op, constant) {
            (Comparison::NotEqual, Some(0)) => return self.test_bits(left),
            (Comparison::Equal, Some(0)) => return self.test_bits(left).negated(),
            (Comparison::SLess | Comparison::SGreaterEqual, Some(0)) => {
                self.compare_with(size, left, 0);
                return if op == Comparison::SLess {
                    Condition::Sign
                } else {
                    Condition::NoSign
                };
            }
            (_, Some(constant)) => self.compare_with(size, left, constant),
            _ if self.foldable_load(right).is_none()
                && let Some(left) = self.memory(left, size) =>
            {
                let right = self.reg(right).into();
                self.emit(Inst::CompareMemory {
                    op: CompareOp::Cmp,
                    size,
                    left,
                    right,
                });
            }
            _ => {
                let left = self.reg(left);
                let right = self.reg_or_memory(right, size);
                self.emit(Inst::Compare {
                    op: CompareOp::Cmp,
                    size,
                    left,
                    right,
                });
            }
        }
        integer_condition(op)
    }

    fn compare_with(&mut self, size: Size, value: Value, constant: i64) {
        if let Some(left) = self.memory(value, size) {
            let right = self.constant_source(size, constant);
            self.emit(Inst::CompareMemory {
                op: CompareOp::Cmp,
                size,
                left,
                right,
            });
        } else {
            let left = self.reg(value);
            self.compare_reg_with(size, left, constant);
        }
    }

    pub(super) fn compare_reg_with(&mut self, size: Size, left: Reg, constant: i64) {
        let (op, right) = match constant {
            0 => (CompareOp::Test, left.into()),
            _ => (CompareOp::Cmp, self.constant_source(size, constant).into()),
        };
        self.emit(Inst::Compare {
            op,
            size,
            left,
            right,
        });
    }

    fn overflows(&mut self, op: OverflowOp, left: Value, right: Value) -> Condition {
        let size = register_size(self.ty(left));
        let left = self.reg(left);
        match op {
            OverflowOp::SAdd | OverflowOp::UAdd => {
                let right = self.source(right);
                self.alu(AluOp::Add, size, left, right);
            }
            OverflowOp::SSub | OverflowOp::USub => {
                let right = self.source(right).into();
                self.emit(Inst::Compare {
                    op: CompareOp::Cmp,
                    size,
                    left,
                    right,
                });
            }
            OverflowOp::SMul => {
                let right = self.reg(right).into();
                self.make(|dst| Inst::Multiply {
                    size,
                    dst,
                    left,
                    right,
                });
            }
            OverflowOp::UMul => {
                let right = self.reg(right);
                let high = self.temporary();
                self.make(|low| Inst::MultiplyWide {
                    sign: Sign::Unsigned,
                    size,
                    low,
                    high,
                    left,
                    right,
                });
            }
        }
        if matches!(op, OverflowOp::UAdd | OverflowOp::USub) {
            Condition::Below
        } else {
            Condition::Overflow
        }
    }

    /// A comparison or an overflow test as 0 or 1.
    pub(super) fn truth_value(&mut self, value: Value) {
        let condition = self.evaluate(value);
        self.define_truth(value, condition);
    }

    fn define_truth(&mut self, value: Value, condition: Condition) {
        let dst = self.result(value);
        self.set(condition, dst);
    }

    pub(super) fn set(&mut self, condition: Condition, dst: Reg) {
        let byte = self.set_byte(condition);
        self.emit(extension(
            Sign::Unsigned,
            Size::Byte,
            Size::Long,
            dst,
            byte.into(),
        ));
    }

    /// For a compound condition, this leaves the flags saying whether the byte is zero.
    fn set_byte(&mut self, condition: Condition) -> Reg {
        let (op, first, second) = match condition {
            Condition::FloatEqual => (AluOp::And, Condition::Equal, Condition::NoParity),
            Condition::FloatNotEqual => (AluOp::Or, Condition::NotEqual, Condition::Parity),
            _ => return self.make(|dst| Inst::Set { condition, dst }),
        };
        let first = self.set_byte(first);
        let second = self.set_byte(second);
        self.alu(op, Size::Byte, first, second)
    }

    /// Like [`Self::test`], but one instruction can read the condition.
    fn test_simply(&mut self, value: Value) -> Condition {
        let condition = self.test(value);
        if condition.is_compound() {
            self.set_byte(condition);
            return Condition::NotEqual;
        }
        condition
    }

    pub(super) fn move_if(&mut self, condition: Condition, left: Reg, right: Reg) -> Reg {
        self.make(|dst| Inst::MoveIf {
            condition,
            size: Size::Quad,
            dst,
            left,
            right: right.into(),
        })
    }

    pub(super) fn choose(&mut self, value: Value, test: Value, if_true: Value, if_false: Value) {
        let dst = self.result(value);
        let ty = self.ty(value);
        match (
            ty,
            self.function.integer(if_true),
            self.function.integer(if_false),
        ) {
            (Type::I128, ..) => {
                let right = self.pair(if_true);
                let left = self.pair(if_false);
                let condition = self.test_simply(test);
                let halves = (
                    self.move_if(condition, left.0, right.0),
                    self.move_if(condition, left.1, right.1),
                );
                self.define_pair(value, halves);
            }
            (Type::Mask, ..) => {
                let [right, left] = [if_true, if_false]
                    .map(|arm| self.reg(arm))
                    .map(|arm| self.bits_of_mask(arm));
                let condition = self.test_simply(test);
                let chosen = self.move_if(condition, left, right);
                self.move_to_mask(dst, chosen);
            }
            (Type::F80, ..) => {
                let [right, left] = [if_true, if_false]
                    .map(|arm| self.x87_address(arm))
                    .map(|arm| self.address_in_reg(arm));
                let condition = self.test_simply(test);
                let chosen = self.move_if(condition, left, right);
                self.load(value, Address::at(chosen, 0));
            }
            (Type::F32 | Type::F64, ..) if self.choose_extreme(value, test, if_true, if_false) => {}
            (
                Type::F16
                | Type::F32
                | Type::F64
                | Type::F128
                | Type::V64
                | Type::V128
                | Type::V256
                | Type::V512,
                ..,
            ) => {
                let right = self.reg(if_true);
                let left = self.reg(if_false);
                let condition = self.test_simply(test);
                self.emit(Inst::SseMoveIf {
                    condition,
                    dst,
                    left,
                    right,
                });
            }
            (_, Some(one @ (0 | 1)), Some(other)) if one ^ other == 1 => {
                let condition = self.test(test);
                let is_one = if one == 1 {
                    condition
                } else {
                    condition.negated()
                };
                self.define_truth(value, is_one);
            }
            _ => {
                let is_swapped = self.dies(if_true) && !self.dies(if_false);
                let right = self.reg(if_true);
                let left = self.reg(if_false);
                let condition = self.test_simply(test);
                let (condition, left, right) = if is_swapped {
                    (condition.negated(), right, left)
                } else {
                    (condition, left, right)
                };
                self.emit(Inst::MoveIf {
                    condition,
                    size: register_size(ty),
                    dst,
                    left,
                    right: right.into(),
                });
            }
        }
    }
}
