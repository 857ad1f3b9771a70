//! Builtins on one integer, most of which count its bits.

use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::types::Ty;
use quad_fault::Check;
use quad_ir::BinaryOp::{AShr, Add, And, Or, Shl, Sub, Xor};
use quad_ir::{Comparison, Conversion, UnaryOp, Value};

use crate::emit::{Emitter, checks};

pub fn emit(out: &mut Emitter, builtin: Builtin, operand: Value, result: Ty) -> Value {
    let result = out.value_type(result);
    if matches!(builtin, Builtin::LeadingZeros | Builtin::TrailingZeros) {
        checks::require_nonzero(out, Check::BuiltinArgument, operand, 0);
    }
    let builder = &mut out.builder;
    let ty = builder.ty(operand);
    let value = match builtin {
        Builtin::Abs => {
            let is_negative = builder.compare_with(Comparison::SLess, operand, 0);
            let negated = builder.unary(UnaryOp::Neg, operand);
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
        Builtin::SwapBytes => builder.unary(UnaryOp::SwapBytes, operand),
        _ => unreachable!("{builtin:?} does not take one integer"),
    };
    builder.resize(value, result, Conversion::ZeroExtend)
}
