//! Operators and conversions on constants.

use quad_ir::{Conversion, Type, eval};

use super::Constant::{Address, Complex, Number};
use super::{Base, Constant, Decimal, Evaluator, complex};
use crate::ast::{BinaryOp, CompareOp, UnaryOp};
use crate::attribute::Attribute;
use crate::types::{IntKind, Ty, TypeKind};
use crate::unit::DeclId;

impl Evaluator<'_> {
    pub(super) fn is_nonzero(&self, value: Constant, ty: Ty) -> Option<bool> {
        let nonzero = |number: i128, ty: Ty| match self.types.float(ty) {
            Some(kind) => eval::compare(
                quad_ir::Comparison::FNotEqual,
                self.types.format(kind),
                number as u128,
                0,
            ),
            None => number != 0,
        };
        match value {
            Number(bits) if let Some(kind) = self.types.decimal(ty) => {
                Some(!Decimal::decode(bits as u128, kind).is_zero())
            }
            Number(number) => Some(nonzero(number, ty)),
            Complex(real, imaginary) => self
                .types
                .complex_part(ty)
                .map(|part| nonzero(real, part) || nonzero(imaginary, part)),
            Address(Base::Decl(decl), _) if self.may_be_null(decl) => None,
            Address(..) => Some(true),
            Constant::LabelDifference(..) => None,
        }
    }

    fn may_be_null(&self, decl: DeclId) -> bool {
        self.unit.decls[decl]
            .attributes
            .iter()
            .any(|attribute| matches!(attribute, Attribute::Weak | Attribute::WeakRef(_)))
    }

    pub(super) fn convert(&mut self, value: Constant, from: Ty, to: Ty) -> Option<Constant> {
        if self.types.integer(to) == Some(IntKind::Bool) {
            return self
                .is_nonzero(value, from)
                .map(|holds| Number(holds.into()));
        }
        if self.types.decimal(from).is_some() || self.types.decimal(to).is_some() {
            let Number(number) = value else {
                return None;
            };
            return self.convert_decimal(number, from, to).map(Number);
        }
        let from = self.types.complex_part(from).unwrap_or(from);
        let real =
            |number| self.convert_real(number, from, self.types.complex_part(to).unwrap_or(to));
        match (value, self.types.complex_part(to)) {
            (Number(number) | Complex(number, _), None) => Some(Number(real(number))),
            (Number(number), Some(_)) => Some(Complex(real(number), 0)),
            (Complex(first, second), Some(_)) => Some(Complex(real(first), real(second))),
            (Address(..), None)
                if self.types.float(to).is_none()
                    && self.types.size(to) == self.types.size(Ty::VOID_POINTER) =>
            {
                Some(value)
            }
            (Constant::LabelDifference(..), None) if self.types.is_integer(to) => Some(value),
            _ => None,
        }
    }

    #[cold]
    fn convert_decimal(&self, number: i128, from: Ty, to: Ty) -> Option<i128> {
        let value = match self.types.kind(from) {
            TypeKind::Decimal(kind) => Decimal::decode(number as u128, kind),
            TypeKind::Float(kind) if matches!(self.types.format(kind), Type::F32 | Type::F64) => {
                Decimal::from_binary(f64::from_bits(
                    self.convert_real(number, from, Ty::DOUBLE) as u64
                ))?
            }
            _ if self.types.is_signed(from) => Decimal::parse(&number.to_string())?,
            _ if self.types.is_integer(from) => Decimal::parse(&(number as u128).to_string())?,
            _ => return None,
        };
        match self.types.kind(to) {
            TypeKind::Decimal(kind) => Some(value.encode(kind) as i128),
            TypeKind::Float(kind) => {
                Some(eval::parse_float(self.types.format(kind), &value.to_string())? as i128)
            }
            _ => {
                let whole = value.truncated()?;
                self.types.integer(to)?.holds(whole).then_some(whole)
            }
        }
    }

    fn convert_real(&self, number: i128, from: Ty, to: Ty) -> i128 {
        let format = |ty| self.types.float_format(ty);
        let (op, from, to) = match (format(from), format(to), self.int_kind(to)) {
            (None, None, to) => return to.wrap(number),
            // As in gcc, a float that does not fit gives the nearest integer that does.
            (Some(from), None, to) => {
                return to.wrap(
                    eval::float_to_integer(from, number as u128, to.width(), to.is_signed()).0
                        as i128,
                );
            }
            (Some(from), Some(to), _) if from == to => return number,
            (Some(from), Some(to), _) => (Conversion::FloatResize, from, to),
            (None, Some(to), _) if self.types.is_signed(from) => {
                (Conversion::SignedToFloat, Type::I128, to)
            }
            (None, Some(to), _) => (Conversion::UnsignedToFloat, Type::I128, to),
        };
        eval::convert(op, from, to, number as u128)
            .expect("a conversion to a float is always defined") as i128
    }

    pub(super) fn unary(&mut self, op: UnaryOp, ty: Ty, operand: Constant) -> Option<Constant> {
        if let (Some(kind), Number(bits)) = (self.types.decimal(ty), operand) {
            return Some(Number(bits ^ 1 << (kind.carrier().bits() - 1)));
        }
        let part = self.types.complex_part(ty).unwrap_or(ty);
        let mut negated = |number: i128| match self.types.float(part) {
            Some(kind) => eval::unary(
                quad_ir::UnaryOp::FNeg,
                self.types.format(kind),
                number as u128,
            )
            .map(|bits| bits as i128),
            None => self.arithmetic(BinaryOp::Subtract, part, 0, number),
        };
        match (op, operand) {
            (UnaryOp::Negate, Number(number)) => negated(number).map(Number),
            (UnaryOp::Negate, Complex(real, imaginary)) => {
                Some(Complex(negated(real)?, negated(imaginary)?))
            }
            (_, Complex(real, imaginary)) => Some(Complex(real, negated(imaginary)?)),
            (_, Number(number)) => Some(Number(self.int_kind(ty).wrap(!number))),
            _ => None,
        }
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        ty: Ty,
        left: Constant,
        right: Constant,
    ) -> Option<Constant> {
        match (op, left, right) {
            (_, Number(left), Number(right)) => {
                self.is_standard &= self.types.is_integer(ty);
                self.arithmetic(op, ty, left, right).map(Number)
            }
            (BinaryOp::Add, Address(..), Number(bytes)) => self.add_bytes(left, bytes),
            (BinaryOp::Add, Number(bytes), Address(..)) => self.add_bytes(right, bytes),
            (BinaryOp::Subtract, Address(..), Number(bytes)) => self.add_bytes(left, -bytes),
            (BinaryOp::Subtract, Address(base, left), Address(other, right)) if base == other => {
                Some(Number(
                    self.int_kind(ty).wrap(i128::from(left) - i128::from(right)),
                ))
            }
            (BinaryOp::Subtract, Address(Base::Label(left), 0), Address(Base::Label(right), 0)) => {
                Some(Constant::LabelDifference(left, right))
            }
            _ => self.complex_arithmetic(op, self.types.complex_part(ty)?, left, right),
        }
    }

    fn arithmetic(&mut self, op: BinaryOp, ty: Ty, left: i128, right: i128) -> Option<i128> {
        let ir_op = op.ir_op(self.types.number_class(ty));
        if let Some(kind) = self.types.float(ty) {
            return eval::binary(ir_op, self.types.format(kind), left as u128, right as u128)
                .map(|bits| bits as i128);
        }
        let kind = self.types.integer(ty)?;
        let exact = if op.is_shift() && right >= kind.width().into() {
            if op == BinaryOp::ShiftRight && left < 0 && kind.is_signed() {
                -1
            } else {
                0
            }
        } else {
            eval::binary(ir_op, Type::I128, left as u128, right as u128)? as i128
        };
        self.has_overflowed |= kind.is_signed() && !op.is_shift() && kind.wrap(exact) != exact;
        Some(kind.wrap(exact))
    }

    /// A real operand has no imaginary part, which for infinities and signed zeros is not the same as a zero one.
    fn complex_arithmetic(
        &mut self,
        op: BinaryOp,
        part: Ty,
        left: Constant,
        right: Constant,
    ) -> Option<Constant> {
        use BinaryOp::{Add, Divide, Multiply, Subtract};
        if let (Subtract, Number(a), Complex(c, d)) = (op, left, right) {
            let Number(negated) = self.unary(UnaryOp::Negate, part, Number(d))? else {
                return None;
            };
            return Some(Complex(self.arithmetic(op, part, a, c)?, negated));
        }
        let format = self.types.float_format(part);
        let mut apply = |op, left, right| self.arithmetic(op, part, left, right);
        let (a, b, c, d) = match (op, left, right) {
            (Add | Subtract, Complex(a, b), Number(c)) | (Add, Number(c), Complex(a, b)) => {
                return Some(Complex(apply(op, a, c)?, b));
            }
            (_, Complex(a, b), Number(c)) | (Multiply, Number(c), Complex(a, b)) => {
                return Some(Complex(apply(op, a, c)?, apply(op, b, c)?));
            }
            (_, Number(a), Complex(c, d)) => (a, 0, c, d),
            (_, Complex(a, b), Complex(c, d)) => (a, b, c, d),
            _ => return None,
        };
        if matches!(op, Add | Subtract) {
            return Some(Complex(apply(op, a, c)?, apply(op, b, d)?));
        }
        if let Some(format) = format {
            let operation = if op == Multiply {
                complex::multiply
            } else {
                complex::divide
            };
            let [real, imaginary] = complex::apply(operation, format, [a, b, c, d]);
            return Some(Complex(real, imaginary));
        }
        let mut products = |[a, b]: [i128; 2], op, [c, d]: [i128; 2]| {
            let first = apply(Multiply, a, b)?;
            let second = apply(Multiply, c, d)?;
            apply(op, first, second)
        };
        if op == Multiply {
            return Some(Complex(
                products([a, c], Subtract, [b, d])?,
                products([a, d], Add, [b, c])?,
            ));
        }
        let real = products([a, c], Add, [b, d])?;
        let imaginary = products([b, c], Subtract, [a, d])?;
        let norm = products([c, c], Add, [d, d])?;
        Some(Complex(
            apply(Divide, real, norm)?,
            apply(Divide, imaginary, norm)?,
        ))
    }

    pub(super) fn compare(
        &self,
        op: CompareOp,
        ty: Ty,
        left: Constant,
        right: Constant,
    ) -> Option<bool> {
        let numbers = |op: CompareOp, ty: Ty, left: i128, right: i128| {
            let format = self.types.float_format(ty).unwrap_or(Type::I128);
            eval::compare(
                op.ir_op(self.types.number_class(ty)),
                format,
                left as u128,
                right as u128,
            )
        };
        let is_equal = match (left, right) {
            _ if self.types.decimal(ty).is_some() => return None,
            (Number(left), Number(right)) => return Some(numbers(op, ty, left, right)),
            (Address(base, left), Address(other, right)) if base == other => {
                return Some(numbers(
                    op,
                    self.types.ptrdiff_t(),
                    left.into(),
                    right.into(),
                ));
            }
            (Complex(a, b), Complex(c, d)) => {
                let part = self.types.complex_part(ty)?;
                numbers(CompareOp::Equal, part, a, c) && numbers(CompareOp::Equal, part, b, d)
            }
            (address @ Address(..), Number(0)) | (Number(0), address @ Address(..)) => {
                !self.is_nonzero(address, ty)?
            }
            _ => return None,
        };
        op.is_equality()
            .then_some(is_equal == (op == CompareOp::Equal))
    }
}
