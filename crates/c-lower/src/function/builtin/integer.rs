//! Builtins that count bits, and those that check for overflow.

use quad_c_frontend::ast::BinaryOp;
use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::types::{IntKind, Ty};
use quad_ir::BinaryOp::{AShr, Add, And, Mul, Or, Shl, Sub, UDiv, Xor};
use quad_ir::{Builder, Comparison, Conversion, Op, OverflowOp, Type, UnaryOp, Value, eval};

use crate::function::Lowering;
use crate::function::place::Place;

/// An exact result: `low`, which is unsigned, plus `high` times the size of its range. `is_lost` if it is beyond that.
struct Exact {
    low: Value,
    high: Value,
    is_lost: Value,
}

impl Lowering<'_, '_> {
    pub(super) fn integer_builtin(
        &mut self,
        builtin: Builtin,
        operand: Value,
        result: Ty,
    ) -> Value {
        let (ty, result, builder) = (
            self.builder.ty(operand),
            self.value_type(result),
            &mut self.builder,
        );
        let value = match builtin {
            Builtin::Abs => {
                let zero = builder.integer(ty, 0);
                let (is_negative, negated) = (
                    builder.compare(Comparison::SLess, operand, zero),
                    builder.unary(UnaryOp::Neg, operand),
                );
                builder.select(is_negative, negated, operand)
            }
            Builtin::LeadingZeros => builder.unary(UnaryOp::LeadingZeros, operand),
            Builtin::TrailingZeros => builder.unary(UnaryOp::TrailingZeros, operand),
            Builtin::LeadingSignBits => {
                let sign = builder.binary_with(AShr, operand, i64::from(ty.bits()) - 1);
                let magnitude = builder.binary(Xor, operand, sign);
                let doubled = builder.binary_with(Shl, magnitude, 1);
                let never_zero = builder.binary_with(Or, doubled, 1);
                builder.unary(UnaryOp::LeadingZeros, never_zero)
            }
            Builtin::FindFirstSet => {
                let never_zero = builder.binary_with(Or, operand, -1 << (ty.bits() - 1));
                let zeros = builder.unary(UnaryOp::TrailingZeros, never_zero);
                let position = builder.binary_with(Add, zeros, 1);
                builder.select(operand, position, operand)
            }
            Builtin::IsDigit => {
                let digit = builder.binary_with(Sub, operand, b'0'.into());
                builder.compare_with(Comparison::ULess, digit, 10)
            }
            Builtin::IsAscii => builder.compare_with(Comparison::ULess, operand, 0x80),
            Builtin::ToAscii => builder.binary_with(And, operand, 0x7f),
            Builtin::CountOnes => builder.unary(UnaryOp::CountOnes, operand),
            Builtin::Parity => {
                let ones = builder.unary(UnaryOp::CountOnes, operand);
                builder.binary_with(And, ones, 1)
            }
            _ => builder.unary(UnaryOp::SwapBytes, operand),
        };
        builder.resize(value, result, Conversion::ZeroExtend)
    }

    /// The third argument points to the result if that `is_stored`, and otherwise only has its type.
    pub(super) fn overflow_builtin(
        &mut self,
        op: BinaryOp,
        arguments: &[(Value, Ty)],
        is_stored: bool,
    ) -> Value {
        let ty = if is_stored {
            self.target(arguments[2].1)
        } else {
            arguments[2].1
        };
        let (operands, kind) = ([arguments[0], arguments[1]], self.int_kind(ty));
        let is_native = matches!(kind.width(), 32 | 64)
            && operands
                .iter()
                .all(|&operand| self.always_fits(operand, kind));
        let (result, overflows) = if is_native {
            self.overflow_by_flag(op, operands, ty)
        } else {
            self.overflow_by_width(op, operands, ty)
        };
        if is_stored {
            self.store(Place::at(arguments[2].0, ty), result);
        }
        self.narrow(overflows, Ty::BOOL)
    }

    fn int_kind(&self, ty: Ty) -> IntKind {
        self.types
            .integer(ty)
            .expect("the checker has found an integer")
    }

    fn always_fits(&self, (value, ty): (Value, Ty), kind: IntKind) -> bool {
        let own = self.int_kind(ty);
        match self.builder.function.integer(value) {
            Some(integer) => kind.holds(own.wrap(integer.into())),
            None if own.is_signed() == kind.is_signed() => own.width() <= kind.width(),
            None => kind.is_signed() && own.width() < kind.width(),
        }
    }

    /// The processor's own test, for operands that the result's type can hold.
    fn overflow_by_flag(
        &mut self,
        op: BinaryOp,
        operands: [(Value, Ty); 2],
        ty: Ty,
    ) -> (Value, Value) {
        let [left, right] = operands.map(|(value, from)| self.convert(value, from, ty));
        let tests = match op {
            BinaryOp::Add => [OverflowOp::UAdd, OverflowOp::SAdd],
            BinaryOp::Subtract => [OverflowOp::USub, OverflowOp::SSub],
            _ => [OverflowOp::UMul, OverflowOp::SMul],
        };
        let (test, function) = (
            tests[usize::from(self.types.is_signed(ty))],
            &self.builder.function,
        );
        let overflows = match function.constant(left).zip(function.constant(right)) {
            Some((first, second)) => self.builder.integer(
                Type::I32,
                eval::overflows(test, function.ty(left), first, second).into(),
            ),
            None => self.builder.emit(
                Op::Overflows {
                    op: test,
                    left,
                    right,
                },
                Type::I32,
            ),
        };
        (
            self.builder
                .binary(op.ir_op(self.types.number_class(ty)), left, right),
            overflows,
        )
    }

    /// Computes the exact result, and sees whether it survives the conversion to `ty`.
    fn overflow_by_width(
        &mut self,
        op: BinaryOp,
        operands: [(Value, Ty); 2],
        ty: Ty,
    ) -> (Value, Value) {
        let is_wide = [operands[0].1, operands[1].1, ty]
            .iter()
            .any(|&ty| self.int_kind(ty).width() > 64);
        let word = if is_wide { Ty::UINT128 } else { Ty::ULONG };
        let [left, right] = operands.map(|(value, from)| self.extended(value, from, word));
        let exact = if op == BinaryOp::Multiply {
            self.exact_product(left, right)
        } else {
            self.exact_sum(op, left, right)
        };
        let result = self.convert(exact.low, word, ty);
        let [low, high] = self.extended(result, ty, word);
        let differences = [(low, exact.low), (high, exact.high)]
            .map(|(kept, exact)| self.builder.compare(Comparison::NotEqual, kept, exact));
        (
            result,
            differences.into_iter().fold(exact.is_lost, |any, next| {
                self.builder.binary(Or, any, next)
            }),
        )
    }

    /// `value` as a `word`, and an `i32` that is -1 if it is negative and otherwise 0.
    fn extended(&mut self, value: Value, from: Ty, word: Ty) -> [Value; 2] {
        let low = self.convert(value, from, word);
        if !self.types.is_signed(from) {
            return [low, self.builder.integer(Type::I32, 0)];
        }
        let sign = self
            .builder
            .binary_with(AShr, low, i64::from(self.builder.ty(low).bits()) - 1);
        [
            low,
            self.builder.resize(sign, Type::I32, Conversion::Truncate),
        ]
    }

    fn exact_sum(&mut self, op: BinaryOp, left: [Value; 2], right: [Value; 2]) -> Exact {
        let (ir_op, builder) = (
            if op == BinaryOp::Add { Add } else { Sub },
            &mut self.builder,
        );
        let [low, high] = [0, 1].map(|half| builder.binary(ir_op, left[half], right[half]));
        let carry = builder.compare(
            if op == BinaryOp::Add {
                Comparison::ULess
            } else {
                Comparison::UGreater
            },
            low,
            left[0],
        );
        Exact {
            low,
            high: builder.binary(ir_op, high, carry),
            is_lost: builder.integer(Type::I32, 0),
        }
    }

    fn exact_product(&mut self, left: [Value; 2], right: [Value; 2]) -> Exact {
        let builder = &mut self.builder;
        let [first, second] = [left, right].map(|[value, sign]| {
            let negated = builder.unary(UnaryOp::Neg, value);
            builder.select(sign, negated, value)
        });
        let (low, is_lost) = (
            builder.binary(Mul, left[0], right[0]),
            unsigned_product_overflows(builder, first, second),
        );
        let (zero, positive) = (
            builder.integer(builder.ty(low), 0),
            builder.integer(Type::I32, 0),
        );
        let (sign, is_nonzero) = (
            builder.binary(Xor, left[1], right[1]),
            builder.compare(Comparison::NotEqual, low, zero),
        );
        Exact {
            low,
            high: builder.select(is_nonzero, sign, positive),
            is_lost,
        }
    }
}

fn unsigned_product_overflows(builder: &mut Builder, left: Value, right: Value) -> Value {
    let ty = builder.ty(left);
    if ty == Type::I64 {
        return builder.emit(
            Op::Overflows {
                op: OverflowOp::UMul,
                left,
                right,
            },
            Type::I32,
        );
    }
    let [zero, one, largest] = [0, 1, -1].map(|integer| builder.integer(ty, integer));
    let is_zero = builder.compare(Comparison::Equal, left, zero);
    let divisor = builder.select(is_zero, one, left);
    let limit = builder.binary(UDiv, largest, divisor);
    builder.compare(Comparison::UGreater, right, limit)
}
