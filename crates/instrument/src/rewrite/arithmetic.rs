//! Checks arithmetic whose result C leaves undefined.

use quad_fault::Check;
use quad_ir::{BinaryOp, Comparison, Conversion, Op, OverflowOp, Type, Value, eval};
use quad_runtime::interface::{Site, Task};

use super::Rewriter;
use crate::tables::Request;

/// Lowering converts a float straight to a narrow integer, so that its range is known here.
pub fn is_narrow_conversion(op: Conversion, to: Type) -> bool {
    matches!(op, Conversion::FloatToSigned | Conversion::FloatToUnsigned) && to.size() < 4
}

impl Rewriter<'_, '_, '_> {
    pub(super) fn check_arithmetic(&mut self, value: Value) {
        match self.op(value) {
            Op::Binary {
                op,
                no_overflow,
                left,
                right,
            } => {
                self.check_binary(op, no_overflow, left, right);
                // The program may go on after a report, and the optimiser must not reason from what has failed.
                self.emit.builder.function.insts[value].op = Op::Binary {
                    op,
                    no_overflow: false,
                    left,
                    right,
                };
            }
            Op::Convert {
                op: op @ (Conversion::FloatToSigned | Conversion::FloatToUnsigned),
                operand,
            } => {
                self.check_conversion(operand, self.ty(value), op == Conversion::FloatToSigned);
            }
            Op::Compare { op, left, right }
                if self.ty(left) == Type::Ptr
                    && !matches!(op, Comparison::Equal | Comparison::NotEqual) =>
            {
                self.check_same_object(Check::PointerOrder, left, right);
            }
            Op::Distance { left, right } => {
                self.check_same_object(Check::PointerDifference, left, right)
            }
            Op::Offset { base, index, scale } if self.emit.checks(Check::PointerOverflow) => {
                self.check_step(base, index, scale)
            }
            _ => {}
        }
    }

    /// A call of [`VIOLATION`](quad_ir::VIOLATION).
    pub(super) fn check_violation(&mut self, arguments: &[Value]) {
        if let &[condition, check, number] = arguments
            && let Some(check) = self.function().integer(check)
            && let Some(&check) = Check::ALL.get(check as usize)
        {
            self.violate(check, condition, number);
        }
    }

    fn violate(&mut self, check: Check, condition: Value, number: Value) {
        if self.emit.checks(check) {
            let mask = self.mask_as_word(condition);
            self.emit.check(
                check,
                condition,
                Request {
                    a: check as u32,
                    ..Task::Violation.into()
                },
                &[mask, number],
            );
        }
    }

    /// A pointer must move the way that its step says. No object is near the ends of the address space.
    fn check_step(&mut self, base: Value, index: Value, scale: i32) {
        let is_small = self
            .function()
            .integer(index)
            .is_some_and(|index| (0..1 << 31).contains(&index));
        if is_small && scale > 0
            || self
                .op(self.survey.pointers.object_root(self.function(), base))
                .is_floating()
        {
            return;
        }
        let start = self.emit.bits(base);
        let builder = &mut *self.emit.builder;
        let step = builder.binary_with(BinaryOp::Mul, index, scale.into());
        let end = builder.binary(BinaryOp::Add, start, step);
        let is_lower = builder.compare(Comparison::ULess, end, start);
        let is_backward = builder.compare_with(Comparison::SLess, step, 0);
        let wraps = builder.compare(Comparison::NotEqual, is_lower, is_backward);
        self.violate(Check::PointerOverflow, wraps, step);
    }

    fn check_binary(&mut self, op: BinaryOp, may_not_overflow: bool, left: Value, right: Value) {
        use BinaryOp::*;
        let ty = self.ty(left);
        let constant = self.function().integer(right);
        if op.is_division() {
            self.require_defined(right, "this divisor");
            if self.emit.checks(Check::DivisionByZero) {
                let is_zero = self.emit.builder.compare_with(Comparison::Equal, right, 0);
                self.fail(Check::DivisionByZero, is_zero, op, left, right);
            }
        }
        if op == FDiv && self.emit.checks(Check::FloatDivision) && !ty.is_vector() {
            let zero = self.emit.builder.constant(ty, 0);
            let is_zero = self.emit.builder.compare(Comparison::FEqual, right, zero);
            let nothing = self.emit.word(0);
            self.violate(Check::FloatDivision, is_zero, nothing);
        }
        if matches!(op, Shl | LShr | AShr) && self.emit.checks(Check::ShiftCount) {
            let is_too_far =
                self.emit
                    .builder
                    .compare_with(Comparison::UGreaterEqual, right, ty.bits().into());
            self.fail(Check::ShiftCount, is_too_far, op, left, right);
        }
        let builder = &mut *self.emit.builder;
        let (check, condition) = match op {
            Shl if may_not_overflow => {
                let shifted = builder.binary(Shl, left, right);
                let back = builder.binary(AShr, shifted, right);
                (
                    Check::ShiftOverflow,
                    builder.compare(Comparison::NotEqual, back, left),
                )
            }
            SDiv | SRem if constant.is_none_or(|divisor| divisor == -1) => {
                let smallest = builder.constant(ty, 1 << (ty.bits() - 1));
                let differs = builder.binary(Xor, left, smallest);
                let next = builder.binary_with(Add, right, 1);
                let either = builder.binary(Or, differs, next);
                (
                    Check::SignedOverflow,
                    builder.compare_with(Comparison::Equal, either, 0),
                )
            }
            Add | Sub | Mul if may_not_overflow && ty == Type::I128 => {
                // The runtime looks closer at operands that do not both fit in 64 bits.
                let [one, other] = [left, right].map(|operand| {
                    let low = builder.convert(Conversion::Truncate, operand, Type::I64);
                    let extended = builder.convert(Conversion::SignExtend, low, Type::I128);
                    builder.compare(Comparison::NotEqual, extended, operand)
                });
                if self.options.traps.has(Check::SignedOverflow) {
                    return;
                }
                (Check::SignedOverflow, builder.binary(Or, one, other))
            }
            Add | Sub | Mul if may_not_overflow => {
                let test = match op {
                    Add => OverflowOp::SAdd,
                    Sub => OverflowOp::SSub,
                    _ => OverflowOp::SMul,
                };
                if !self.emit.checks(Check::SignedOverflow)
                    || self.is_small(left, op) && self.is_small(right, op)
                {
                    return;
                }
                (
                    Check::SignedOverflow,
                    self.emit.builder.emit(
                        Op::Overflows {
                            op: test,
                            left,
                            right,
                        },
                        Type::I32,
                    ),
                )
            }
            _ => return,
        };
        if self.emit.checks(check) {
            self.fail(check, condition, op, left, right);
        }
    }

    /// Whether an operand is so small that `op` cannot overflow with another like it.
    fn is_small(&self, operand: Value, op: BinaryOp) -> bool {
        let width = self.ty(operand).bits();
        let most_bits = if op == BinaryOp::Mul {
            width / 2 - 1
        } else {
            width - 2
        };
        let bits_of = |constant: i64| 64 - constant.unsigned_abs().leading_zeros();
        let bits = match self.op(operand) {
            Op::Const(constant) => bits_of(constant),
            Op::Convert {
                op: Conversion::ZeroExtend,
                operand,
            } => self.ty(operand).bits(),
            Op::Convert {
                op: Conversion::SignExtend,
                operand,
            } => self.ty(operand).bits() - 1,
            Op::Compare { .. } => 1,
            Op::Binary {
                op: BinaryOp::And,
                right,
                ..
            } if let Some(mask @ 0..) = self.function().integer(right) => bits_of(mask),
            _ => width,
        };
        bits <= most_bits
    }

    fn fail(&mut self, check: Check, condition: Value, op: BinaryOp, left: Value, right: Value) {
        use BinaryOp::*;
        if self.function().integer(condition) == Some(0) {
            return;
        }
        let operator = op.operator().expect("only C's own operations fail");
        // What goes wrong with undefined operands is their fault, and is reported if it comes to matter.
        let masks = [left, right].map(|operand| self.mask_as_word(operand));
        let mut arguments = vec![masks[0], masks[1]];
        for operand in [left, right] {
            arguments.push(self.emit.as_word(operand, Conversion::SignExtend));
        }
        if self.ty(left) == Type::I128 {
            let right = self
                .emit
                .builder
                .resize(right, Type::I128, Conversion::SignExtend);
            let either = self.emit.builder.binary(Or, masks[0], masks[1]);
            arguments = vec![
                either,
                self.emit.high_half(left),
                arguments[2],
                arguments[3],
                self.emit.high_half(right),
            ];
        }
        let request = Request {
            task: Task::Arithmetic,
            flags: if matches!(op, UDiv | URem | LShr) {
                0
            } else {
                Site::SIGNED
            },
            a: check as u32,
            b: self.ty(left).bits(),
            detail: Some(self.emit.shared.tables.text(operator)),
        };
        self.emit.check(check, condition, request, &arguments);
    }

    fn check_conversion(&mut self, number: Value, to: Type, is_signed: bool) {
        if !self.emit.checks(Check::FloatCast) {
            return;
        }
        let from = self.ty(number);
        let float = |text: &str| eval::parse_float(from, text).expect("it is a number");
        let past_largest = float(&format!("0x1p{}", to.bits() - u32::from(is_signed)));
        let smallest = float(&if is_signed {
            format!("-0x1p{}", to.bits() - 1)
        } else {
            "0".to_owned()
        });
        // A fraction below the smallest is cut off, if the format is fine enough to have one.
        let below_smallest =
            eval::binary(BinaryOp::FSub, from, smallest, float("1")).expect("floats subtract");
        let lower_test = if below_smallest == smallest {
            Comparison::FQuietGreaterEqual
        } else {
            Comparison::FQuietGreater
        };

        let builder = &mut *self.emit.builder;
        let [low, high] = [below_smallest, past_largest].map(|bits| builder.constant(from, bits));
        let is_above = builder.compare(lower_test, number, low);
        let is_below = builder.compare(Comparison::FQuietLess, number, high);
        let fits = builder.binary(BinaryOp::And, is_above, is_below);
        let does_not_fit = builder.compare_with(Comparison::Equal, fits, 0);
        let shown = if matches!(from, Type::F32 | Type::F64) {
            number
        } else {
            builder.convert(Conversion::FloatResize, number, Type::F64)
        };
        let flags = if is_signed { Site::SIGNED } else { 0 };
        let request = Request {
            flags,
            a: self.ty(shown).bits(),
            b: to.bits(),
            ..Task::FloatCast.into()
        };
        let mask = self.mask_as_word(number);
        self.emit
            .check(Check::FloatCast, does_not_fit, request, &[mask, shown]);
    }
}
