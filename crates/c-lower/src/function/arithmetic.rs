//! Operators and conversions on numbers and pointers.

use quad_c_frontend::ast::{BinaryOp, CompareOp, NumberClass, UnaryOp};
use quad_c_frontend::types::{IntKind, Ty, TypeKind};
use quad_ir::{self as ir, Conversion, Op, Type, Value};

use super::Lowering;
use crate::shape::widened;

impl Lowering<'_, '_> {
    /// Each operand comes with its type.
    #[inline]
    pub(super) fn binary(&mut self, op: BinaryOp, ty: Ty, operands: [(Value, Ty); 2]) -> Value {
        let [(left, _), (right, _)] = operands;
        match self.types.kind(ty) {
            TypeKind::Complex(part) => self.complex_binary(op, ty, part, operands),
            TypeKind::Vector(lane, _) => self.vector_binary(op, ty, lane, [left, right]),
            _ => self.real_binary(op, ty, left, right),
        }
    }

    pub(super) fn real_binary(
        &mut self,
        op: BinaryOp,
        ty: Ty,
        left: Value,
        mut right: Value,
    ) -> Value {
        let (class, own) = (self.types.number_class(ty), self.builder.ty(left));
        if own.size() < 4 {
            let left = self.widen_for_arithmetic(left, ty);
            let right = if op.is_shift() {
                self.shift_count(right)
            } else {
                self.widen_for_arithmetic(right, ty)
            };
            let result = self.builder.binary(op.ir_op(class), left, right);
            return self.narrow_result(result, ty);
        }
        if op.is_shift() {
            right = self.shift_count(right);
        }
        let result = match self.is_checked()
            && class == NumberClass::Signed
            && self.constants_overflow(op, left, right)
        {
            true => self.builder.emit(
                Op::Binary {
                    op: op.ir_op(class),
                    no_overflow: false,
                    left,
                    right,
                },
                own,
            ),
            false => self.builder.binary(op.ir_op(class), left, right),
        };
        let may_overflow = match op {
            BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply => true,
            // gcc defines what the standard leaves open, and programs rely on it.
            BinaryOp::ShiftLeft => self.is_checked(),
            _ => false,
        };
        if class == NumberClass::Signed
            && may_overflow
            && !self.frame.wraps
            && let Op::Binary { no_overflow, .. } = &mut self.builder.function.insts[result].op
        {
            *no_overflow = true;
        }
        self.wrap(result, ty)
    }

    /// Folding such an operation would hide it from the VM.
    fn constants_overflow(&self, op: BinaryOp, left: Value, right: Value) -> bool {
        let op = match op {
            BinaryOp::Add => ir::OverflowOp::SAdd,
            BinaryOp::Subtract => ir::OverflowOp::SSub,
            BinaryOp::Multiply => ir::OverflowOp::SMul,
            _ => return false,
        };
        let (function, ty) = (&self.builder.function, self.builder.ty(left));
        function
            .constant(left)
            .zip(function.constant(right))
            .is_some_and(|(left, right)| ir::eval::overflows(op, ty, left, right))
    }

    fn shift_count(&mut self, count: Value) -> Value {
        if self.builder.ty(count) == Type::I128 {
            self.builder.resize(count, Type::I64, Conversion::Truncate)
        } else {
            count
        }
    }

    /// The IR computes in 32 bits or more.
    pub(super) fn widen_for_arithmetic(&mut self, value: Value, ty: Ty) -> Value {
        match self.builder.ty(value) {
            Type::F16 => self
                .builder
                .convert(Conversion::FloatResize, value, Type::F32),
            _ => self.widen(value, ty),
        }
    }

    pub(super) fn narrow_result(&mut self, value: Value, ty: Ty) -> Value {
        match self.value_type(ty) {
            Type::F16 => self
                .builder
                .convert(Conversion::FloatResize, value, Type::F16),
            _ => self.narrow(value, ty),
        }
    }

    /// A value as it is passed: a narrow integer is extended to 32 bits.
    #[inline]
    pub(super) fn widen(&mut self, value: Value, ty: Ty) -> Value {
        if matches!(self.builder.ty(value), Type::I8 | Type::I16) {
            self.resize_integer(value, ty, Type::I32)
        } else {
            value
        }
    }

    /// Undoes [`widen`](Self::widen).
    #[inline]
    pub(super) fn narrow(&mut self, value: Value, ty: Ty) -> Value {
        let Some(kind) = self.types.integer(ty) else {
            return value;
        };
        let value = self
            .builder
            .resize(value, kind.ir_type(), Conversion::Truncate);
        self.wrap(value, ty)
    }

    /// Brings a value into the range of a type that does not fill its bytes.
    #[inline]
    pub(super) fn wrap(&mut self, value: Value, ty: Ty) -> Value {
        match self.types.kind(ty) {
            TypeKind::Int(IntKind::Precise { width, is_signed }) => {
                self.extract_bits(value, 0, width.into(), is_signed)
            }
            _ => value,
        }
    }

    #[inline]
    pub(super) fn resize_integer(&mut self, value: Value, from: Ty, to: Type) -> Value {
        self.builder.resize(
            value,
            to,
            if self.types.is_signed(from) {
                Conversion::SignExtend
            } else {
                Conversion::ZeroExtend
            },
        )
    }

    /// `-` or `~`.
    pub(super) fn unary(&mut self, op: UnaryOp, ty: Ty, operand: Value) -> Value {
        match (self.types.kind(ty), op) {
            (TypeKind::Complex(part), _) => self.complex_unary(op, ty, part, operand),
            (TypeKind::Vector(lane, _), _) => self.vector_unary(op, ty, lane, operand),
            (TypeKind::Float(_), _) => self.float_unary(ir::UnaryOp::FNeg, ty, operand),
            (_, UnaryOp::Negate) if self.is_checked() => {
                let zero = self.builder.integer(self.builder.ty(operand), 0);
                self.real_binary(BinaryOp::Subtract, ty, zero, operand)
            }
            _ => {
                let result = self.builder.unary(
                    if op == UnaryOp::Negate {
                        ir::UnaryOp::Neg
                    } else {
                        ir::UnaryOp::Not
                    },
                    operand,
                );
                self.wrap(result, ty)
            }
        }
    }

    pub(super) fn float_unary(&mut self, op: ir::UnaryOp, ty: Ty, operand: Value) -> Value {
        let operand = self.widen_for_arithmetic(operand, ty);
        let result = self.builder.unary(op, operand);
        self.narrow_result(result, ty)
    }

    /// Compares two values of type `ty`, and gives an `int`, or for vectors a `result` full of masks.
    #[inline]
    pub(super) fn compare(
        &mut self,
        op: CompareOp,
        ty: Ty,
        [left, right]: [Value; 2],
        result: Ty,
    ) -> Value {
        match self.types.kind(ty) {
            TypeKind::Complex(part) => {
                let operands = [left, right].map(|operand| self.parts(operand, part));
                self.complex_compare(op, part, operands)
            }
            TypeKind::Vector(lane, _) => self.vector_compare(op, ty, lane, [left, right], result),
            _ => self.real_compare(op, ty, left, right),
        }
    }

    #[inline]
    pub(super) fn real_compare(
        &mut self,
        op: CompareOp,
        ty: Ty,
        mut left: Value,
        mut right: Value,
    ) -> Value {
        if self.builder.ty(left) == Type::F16 {
            [left, right] = [left, right].map(|operand| self.widen_for_arithmetic(operand, ty));
        }
        self.builder
            .compare(op.ir_op(self.types.number_class(ty)), left, right)
    }

    /// A truth value: whether the scalar `value` is zero, or whether it is not.
    pub(super) fn compare_with_zero(&mut self, value: Value, ty: Ty, is_equal: bool) -> Value {
        let op = if is_equal {
            CompareOp::Equal
        } else {
            CompareOp::NotEqual
        };
        let part = self.types.complex_part(ty);
        let zero = self.builder.integer(self.value_type(part.unwrap_or(ty)), 0);
        let Some(part) = part else {
            return self.real_compare(op, ty, value, zero);
        };
        let parts = self.parts(value, part);
        self.complex_compare(op, part, [parts, [zero; 2]])
    }

    /// Between arithmetic and pointer types, or from a type to itself.
    pub(super) fn convert(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        use TypeKind::*;
        let (own, ty) = (self.builder.ty(value), self.value_type(to));
        let signed = |ty, [if_signed, otherwise]: [Conversion; 2]| {
            if self.types.is_signed(ty) {
                if_signed
            } else {
                otherwise
            }
        };
        match (self.types.kind(from), self.types.kind(to)) {
            (source, target) if source == target => value,
            (_, Int(IntKind::Bool)) => {
                let truth = self.compare_with_zero(value, from, false);
                self.narrow(truth, to)
            }
            (Int(_) | Enum(_), Int(_) | Enum(_)) => {
                let value = self.resize_integer(value, from, ty);
                self.wrap(value, to)
            }
            (Complex(_), _) | (_, Complex(_)) => self.convert_complex(value, from, to),
            (Float(_), Float(_)) if own != ty => {
                self.builder.convert(Conversion::FloatResize, value, ty)
            }
            // As in gcc, a constant that does not fit gives the nearest integer that does.
            (Float(_), Int(kind))
                if let Some(bits) = self
                    .builder
                    .function
                    .constant(value)
                    .filter(|_| !self.is_checked()) =>
            {
                self.builder.constant(
                    ty,
                    ir::eval::float_to_integer(own, bits, kind.width(), kind.is_signed()).0,
                )
            }
            // The VM must know the range that the number has to fit.
            (Float(_), Int(_) | Enum(_)) if self.is_checked() => {
                let op = signed(to, [Conversion::FloatToSigned, Conversion::FloatToUnsigned]);
                let value = self.widen_for_arithmetic(value, from);
                self.builder.convert(op, value, ty)
            }
            (Float(_), Int(_) | Enum(_)) => {
                let op = if ty.size() < 4 {
                    Conversion::FloatToSigned
                } else {
                    signed(to, [Conversion::FloatToSigned, Conversion::FloatToUnsigned])
                };
                let value = self.widen_for_arithmetic(value, from);
                let value = self.builder.convert(op, value, widened(ty));
                self.narrow(value, to)
            }
            (Int(_) | Enum(_), Float(_)) => {
                let op = if own.size() < 4 {
                    Conversion::SignedToFloat
                } else {
                    signed(
                        from,
                        [Conversion::SignedToFloat, Conversion::UnsignedToFloat],
                    )
                };
                let value = self.widen(value, from);
                let value =
                    self.builder
                        .convert(op, value, if ty == Type::F16 { Type::F32 } else { ty });
                self.narrow_result(value, to)
            }
            (Int(_) | Enum(_), _) => {
                let value = self.resize_integer(value, from, Type::I64);
                self.builder
                    .convert(Conversion::IntegerToPointer, value, Type::Ptr)
            }
            (_, Int(_) | Enum(_)) => {
                let value = self
                    .builder
                    .convert(Conversion::PointerToInteger, value, Type::I64);
                self.convert(value, Ty::LONG, to)
            }
            _ => value,
        }
    }
}
