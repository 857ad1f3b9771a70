//! Builtins that classify and compare floats, and the few functions that are single instructions.

use quad_c_frontend::ast::{CompareOp, NumberClass};
use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::types::Ty;
use quad_ir::Comparison::{FEqual, FGreater, FGreaterEqual, FLess, FNotEqual, FUnordered, SLess};
use quad_ir::{Access, BinaryOp, Comparison, Conversion, Likelihood, Type, UnaryOp, Value, eval};

use crate::function::Lowering;
use crate::shape::runtime_letter;

impl Lowering<'_, '_> {
    pub(super) fn float_builtin(&mut self, builtin: Builtin, arguments: &[(Value, Ty)]) -> Value {
        let (first, (given, ty)) = (arguments[0].0, arguments[arguments.len() - 1]);
        let (format, last) = (self.builder.ty(given), self.widen_for_arithmetic(given, ty));
        let size_is = |this: &mut Self, op: Comparison, bits: u128| {
            let (size, bound) = (
                this.builder.unary(UnaryOp::FAbs, last),
                this.builder.constant(format, bits),
            );
            let bound = this.widen_for_arithmetic(bound, ty);
            this.builder.compare(op.quiet(), size, bound)
        };
        let (infinity, smallest) = (eval::infinity(format), eval::smallest_normal(format));
        match builtin {
            Builtin::FloatAbs => self.float_unary(UnaryOp::FAbs, ty, first),
            Builtin::SquareRoot => self.square_root(first, ty),
            Builtin::SignBit => self.sign_bit(given, ty),
            Builtin::CopySign => {
                let (is_negative, size) = (
                    self.sign_bit(given, ty),
                    self.float_unary(UnaryOp::FAbs, ty, first),
                );
                let negated = self.float_unary(UnaryOp::FNeg, ty, size);
                self.builder.select(is_negative, negated, size)
            }
            Builtin::IsNan => self.builder.compare(FUnordered, last, last),
            Builtin::IsFinite => size_is(self, FLess, infinity),
            Builtin::IsInfinite => {
                let (is_infinite, is_negative) =
                    (size_is(self, FEqual, infinity), self.sign_bit(given, ty));
                let negated = self.builder.unary(UnaryOp::Neg, is_infinite);
                self.builder.select(is_negative, negated, is_infinite)
            }
            Builtin::IsNormal => {
                let (is_finite, is_large) = (
                    size_is(self, FLess, infinity),
                    size_is(self, FGreaterEqual, smallest),
                );
                self.builder.binary(BinaryOp::And, is_finite, is_large)
            }
            Builtin::Classify => {
                let is_nan = self.builder.compare(FUnordered, last, last);
                let tests = [
                    is_nan,
                    size_is(self, FEqual, infinity),
                    size_is(self, FGreaterEqual, smallest),
                    size_is(self, FNotEqual, 0),
                ];
                tests
                    .into_iter()
                    .zip(arguments)
                    .rfold(arguments[4].0, |rest, (holds, answer)| {
                        self.builder.select(holds, answer.0, rest)
                    })
            }
            _ => {
                let first = self.widen_for_arithmetic(first, ty);
                let mut holds = |op: Comparison| self.builder.compare(op.quiet(), first, last);
                match builtin {
                    Builtin::QuietCompare(CompareOp::NotEqual) => {
                        let (is_less, is_greater) = (holds(FLess), holds(FGreater));
                        self.builder.binary(BinaryOp::Or, is_less, is_greater)
                    }
                    Builtin::QuietCompare(op) => holds(op.ir_op(NumberClass::Float)),
                    _ => holds(FUnordered),
                }
            }
        }
    }

    pub(super) fn integer_power(&mut self, base: Value, exponent: Value, ty: Ty) -> Value {
        let base = self.widen_for_arithmetic(base, ty);
        let format = self.builder.ty(base);
        let power = self.call_library(
            &format!("__powi{}f2", runtime_letter(format)),
            &[base, exponent],
            format,
        );
        self.narrow_result(power, ty)
    }

    /// A truth value.
    fn sign_bit(&mut self, number: Value, ty: Ty) -> Value {
        let format = self.builder.ty(number);
        let bits = match Type::integer_of_size(format.size().into()) {
            Some(word) if word != Type::I128 => {
                self.builder.convert(Conversion::Bitcast, number, word)
            }
            _ => {
                let address = self.spill(number, ty);
                self.builder.load(
                    Type::I16,
                    address,
                    format.bits() as i32 / 8 - 2,
                    Access::PLAIN,
                )
            }
        };
        let zero = self.builder.integer(self.builder.ty(bits), 0);
        self.builder.compare(SLess, bits, zero)
    }

    /// The library's function still gets a negative number, so that it can set `errno`.
    fn square_root(&mut self, number: Value, ty: Ty) -> Value {
        let format = self.builder.ty(number);
        let name = match format {
            Type::F32 => "sqrtf",
            Type::F64 => "sqrt",
            Type::F80 => "sqrtl",
            Type::F128 => return self.call_library("sqrtf128", &[number], format),
            _ => return self.float_unary(UnaryOp::FSqrt, ty, number),
        };
        let zero = self.builder.integer(format, 0);
        let is_negative = self.builder.compare(FLess.quiet(), number, zero);
        if self.context.options.omits_math_errno
            || self.builder.function.integer(is_negative) == Some(0)
        {
            return self.builder.unary(UnaryOp::FSqrt, number);
        }
        let targets = [self.builder.block(), self.builder.block()];
        self.builder
            .branch(is_negative, Likelihood::Unlikely, targets[0], targets[1]);
        self.join(targets, format, |this, is_negative| {
            if is_negative {
                this.call_library(name, &[number], format)
            } else {
                this.builder.unary(UnaryOp::FSqrt, number)
            }
        })
    }
}
