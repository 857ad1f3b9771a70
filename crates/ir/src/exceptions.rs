//! Which operations may raise an exception of IEEE 754, and so are bound by a function's [`FloatRules`].
//!
//! Like gcc, this assumes that there are no signalling NaNs.

use crate::{Conversion, FloatRules, Function, Op, Type, UnaryOp, Value, eval};

/// The bits of a float's significand.
fn precision(ty: Type) -> u32 {
    match ty {
        Type::F16 => 11,
        Type::F32 => 24,
        Type::F64 => 53,
        Type::F80 => 64,
        _ => 113,
    }
}

impl Function {
    /// Whether an instruction may raise an exception that the function could observe.
    #[inline]
    pub fn may_raise(&self, value: Value) -> bool {
        self.op_may_raise(self.op(value), self.ty(value))
    }

    /// Whether an instruction must run where it stands, even if its result is unused or already known.
    #[inline]
    pub fn is_pinned(&self, value: Value) -> bool {
        self.rules.floats == FloatRules::Strict && self.may_raise(value)
    }

    #[inline]
    fn op_may_raise(&self, op: Op, ty: Type) -> bool {
        let raises = match op {
            Op::Binary { op, .. } => op.is_float(),
            Op::Vector { op, .. } => op.may_raise(),
            Op::Unary { op, .. } => op == UnaryOp::FSqrt,
            Op::Machine { instruction, .. } => instruction.may_raise(),
            Op::Compare { op, .. } => op.is_signaling(),
            Op::Convert { op, operand } => match op {
                Conversion::FloatToSigned | Conversion::FloatToUnsigned => true,
                Conversion::SignedToFloat | Conversion::UnsignedToFloat => {
                    self.significant_bits(operand) > precision(ty)
                }
                Conversion::FloatResize => ty.bits() < self.ty(operand).bits(),
                _ => false,
            },
            _ => false,
        };
        raises && self.rules.floats != FloatRules::Free
    }

    /// How many bits a float needs to hold an integer exactly.
    fn significant_bits(&self, integer: Value) -> u32 {
        match self.op(integer) {
            Op::Convert {
                op: Conversion::ZeroExtend | Conversion::SignExtend,
                operand,
            } => self.ty(operand).bits(),
            _ => self.ty(integer).bits(),
        }
    }

    /// Whether an operation on the constants that `known` gives may be replaced with its result.
    ///
    /// Folding loses exceptions. As in gcc, that of an inexact result, an underflow or a comparison with a constant NaN
    /// matters only under the strict rules.
    #[inline]
    pub fn may_fold(&self, op: Op, ty: Type, known: impl Fn(Value) -> Option<u128>) -> bool {
        if !self.op_may_raise(op, ty) {
            return true;
        }
        if self.rules.floats == FloatRules::Strict {
            return false;
        }
        let bits = |value| known(value).unwrap_or(0);
        match op {
            Op::Binary {
                op, left, right, ..
            } => !eval::binary_raises(op, ty, bits(left), bits(right)),
            Op::Convert {
                op: Conversion::FloatResize,
                operand,
            } => !eval::resize_overflows(self.ty(operand), ty, bits(operand)),
            _ => true,
        }
    }
}
