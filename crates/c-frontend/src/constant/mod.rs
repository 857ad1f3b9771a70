//! The one evaluator of constant expressions (C17 6.6).
//!
//! It folds all that gcc's users rely on being folded, and remembers whether the standard would have allowed it.

mod builtin;
mod complex;
mod data;

use quad_base::limits::with_stack;
use quad_ir::{Conversion, Type, eval};

pub use data::{Relocation, StaticData};

use crate::Unit;
use crate::ast::{BinaryOp, CastKind, CompareOp, ExprId, ExprKind, NumberClass, UnaryOp};
use crate::attribute::Attribute;
use crate::types::{IntKind, Ty, TypeKind, Types};
use crate::unit::{DeclId, DeclKind, LabelId, StringId};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Constant {
    /// An integer's value, a float's bit pattern, or a pointer that was made from an integer.
    Number(i128),
    Complex(i128, i128),
    Address(Base, i64),
    /// `&&a - &&b`
    LabelDifference(LabelId, LabelId),
}

/// Something whose address the linker settles.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Decl(DeclId),
    String(StringId),
    Label(LabelId),
}

use Constant::{Address, Complex, Number};

impl Types {
    #[inline]
    pub fn number_class(&self, ty: Ty) -> NumberClass {
        match self.kind(ty) {
            TypeKind::Float(_) => NumberClass::Float,
            _ if self.is_signed(ty) => NumberClass::Signed,
            _ => NumberClass::Unsigned,
        }
    }
}

pub struct Evaluator<'a> {
    unit: &'a Unit,
    types: &'a Types,
    /// Everything so far may appear in an integer constant expression.
    pub is_standard: bool,
    /// Signed arithmetic has wrapped around.
    pub has_overflowed: bool,
    /// How many more operations may be evaluated. Past that, nothing is constant.
    pub budget: usize,
    bound: Option<Constant>,
}

impl<'a> Evaluator<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        Evaluator {
            unit,
            types: &unit.types,
            is_standard: true,
            has_overflowed: false,
            budget: usize::MAX,
            bound: None,
        }
    }

    /// The value of an expression of a real or pointer type, if that is a plain number.
    pub fn number(&mut self, expr: ExprId) -> Option<i128> {
        if let Number(number) = self.value(expr)? {
            Some(number)
        } else {
            None
        }
    }

    pub fn truth(&mut self, expr: ExprId) -> Option<bool> {
        let value = self.value(expr)?;
        self.is_nonzero(value, self.ty(expr))
    }

    fn ty(&self, expr: ExprId) -> Ty {
        self.unit.ast.exprs[expr].ty
    }

    #[inline]
    pub fn value(&mut self, expr: ExprId) -> Option<Constant> {
        let node = &self.unit.ast.exprs[expr];
        match node.kind {
            ExprKind::Integer(value) => Some(Number(self.int_kind(node.ty).wrap(value.into()))),
            _ => {
                self.budget = self.budget.checked_sub(1)?;
                with_stack(|| self.compound_value(expr))
            }
        }
    }

    fn compound_value(&mut self, expr: ExprId) -> Option<Constant> {
        let node = self.unit.ast.exprs[expr];
        let truth = |holds: bool| Some(Number(holds.into()));
        self.is_standard &=
            self.types.is_integer(node.ty) || matches!(node.kind, ExprKind::Bits(_));
        match node.kind {
            ExprKind::Bits(bits) => Some(Number(self.unit.ast.bits[bits] as i128)),
            ExprKind::Enumerator(decl) => self.unit.constants.get(&decl).copied(),
            ExprKind::Cast { kind, operand, .. } => self.cast(kind, operand, node.ty),
            ExprKind::AddressOf(operand) => self.address(operand),
            ExprKind::LabelAddress(label) => Some(Address(Base::Label(label), 0)),
            ExprKind::Unary(UnaryOp::Not, operand) => truth(!self.truth(operand)?),
            ExprKind::Unary(op, operand) => {
                let operand = self.value(operand)?;
                self.unary(op, node.ty, operand)
            }
            ExprKind::Binary {
                op, left, right, ..
            } => {
                // A long chain leans left, so its right end is the quick place to fail.
                let (right, left) = (self.value(right)?, self.value(left)?);
                self.binary(op, node.ty, left, right)
            }
            ExprKind::Compare(op, left, right) => {
                let ty = self.ty(left);
                self.is_standard &= self.types.is_integer(ty);
                let (right, left) = (self.value(right)?, self.value(left)?);
                truth(self.compare(op, ty, left, right)?)
            }
            ExprKind::PointerOffset {
                pointer,
                index,
                is_subtraction,
            } => {
                let index = self.number(index)?;
                self.element(pointer, if is_subtraction { -index } else { index })
            }
            ExprKind::PointerDifference(left, right) => {
                let size = self.fixed_size(self.types.pointee(self.ty(left))?)?;
                let (left, right) = (self.value(left)?, self.value(right)?);
                match self.binary(BinaryOp::Subtract, Ty::LONG, left, right)? {
                    Number(bytes) => bytes.checked_div(size).map(Number),
                    labels => (size == 1).then_some(labels),
                }
            }
            ExprKind::And(left, right) => {
                truth(self.truth(left)? && self.truth(right)? || self.skip(right))
            }
            ExprKind::Or(left, right) => truth(if self.truth(left)? {
                !self.skip(right)
            } else {
                self.truth(right)?
            }),
            ExprKind::Conditional {
                condition,
                if_true,
                if_false,
            } => {
                let (taken, other) = if self.truth(condition)? {
                    (if_true, if_false)
                } else {
                    (if_false, if_true)
                };
                self.skip(other);
                self.value(taken)
            }
            ExprKind::Let { value, body } => {
                let value = self.value(value)?;
                let outer = self.bound.replace(value);
                let result = self.value(body);
                self.bound = outer;
                result
            }
            ExprKind::Bound => self.bound,
            ExprKind::Complex(real, imaginary) => {
                Some(Complex(self.number(real)?, self.number(imaginary)?))
            }
            ExprKind::Builtin { builtin, arguments } => {
                self.builtin(builtin, &self.unit.ast.arguments[arguments], node.ty)
            }
            _ => None,
        }
    }

    /// Passes over an operand that is not evaluated, which the standard still wants constant. Gives false.
    fn skip(&mut self, operand: ExprId) -> bool {
        let written = self.unit.ast.exprs[self.unit.ast.as_written(operand)].kind;
        self.is_standard &= !matches!(
            written,
            ExprKind::Name(_) | ExprKind::Call { .. } | ExprKind::Assign { .. }
        );
        false
    }

    /// Pointers behave as unsigned integers.
    fn int_kind(&self, ty: Ty) -> IntKind {
        self.types.integer(ty).unwrap_or(IntKind::ULong)
    }

    fn fixed_size(&self, ty: Ty) -> Option<i128> {
        (!self.types.has_variable_size(ty)).then(|| self.types.size(ty).into())
    }

    /// The address of what `expr` designates.
    pub fn address(&mut self, expr: ExprId) -> Option<Constant> {
        self.is_standard = false;
        with_stack(|| match self.unit.ast.exprs[expr].kind {
            ExprKind::Name(id) => match self.unit.decls[id].kind {
                DeclKind::Static {
                    is_thread_local: false,
                }
                | DeclKind::Function => Some(Address(Base::Decl(id), 0)),
                _ => None,
            },
            ExprKind::String(string) => Some(Address(Base::String(string), 0)),
            ExprKind::Deref(pointer) => self.value(pointer),
            ExprKind::Subscript { pointer, index } => {
                let index = self.number(index)?;
                self.element(pointer, index)
            }
            ExprKind::Member { base, member, .. } => plus(
                self.address(base)?,
                self.types.members[member].offset.into(),
            ),
            ExprKind::Part { base, is_imaginary } => plus(
                self.address(base)?,
                i128::from(is_imaginary) * self.fixed_size(self.ty(expr))?,
            ),
            _ => None,
        })
    }

    fn element(&mut self, pointer: ExprId, index: i128) -> Option<Constant> {
        let size = self.fixed_size(self.types.pointee(self.ty(pointer))?)?;
        plus(self.value(pointer)?, index.wrapping_mul(size))
    }

    fn cast(&mut self, kind: CastKind, operand: ExprId, to: Ty) -> Option<Constant> {
        match kind {
            CastKind::Load => self.load(operand),
            CastKind::Decay => self.address(operand),
            CastKind::Retype => self.value(operand),
            CastKind::Scalar => {
                let value = self.value(operand)?;
                self.convert(value, self.ty(operand), to)
            }
            _ => None,
        }
    }

    /// The value in an object that cannot change.
    fn load(&mut self, object: ExprId) -> Option<Constant> {
        let was_standard = self.is_standard;
        let value = match self.unit.ast.exprs[object].kind {
            ExprKind::Name(decl) if self.unit.decls[decl].keeps_its_value() => {
                self.unit.constants.get(&decl).copied()
            }
            ExprKind::Name(_) => None,
            ExprKind::Part { base, is_imaginary } => {
                match self.value(base).or_else(|| self.load(base))? {
                    Complex(real, imaginary) => {
                        Some(Number(if is_imaginary { imaginary } else { real }))
                    }
                    _ => None,
                }
            }
            _ => self.read(object),
        }?;
        let mut whole = object;
        while let ExprKind::Member { base, .. } = self.unit.ast.exprs[whole].kind {
            whole = base;
        }
        self.is_standard = was_standard
            && matches!(self.unit.ast.exprs[whole].kind, ExprKind::Name(decl) if self.unit.decls[decl].attributes.has(Attribute::Constexpr));
        Some(value)
    }

    fn is_nonzero(&self, value: Constant, ty: Ty) -> Option<bool> {
        let nonzero = |number: i128, ty: Ty| match self.types.float(ty) {
            Some(kind) => eval::compare(
                quad_ir::Comparison::FNotEqual,
                kind.ir_type(),
                number as u128,
                0,
            ),
            None => number != 0,
        };
        match value {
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

    fn convert(&mut self, value: Constant, from: Ty, to: Ty) -> Option<Constant> {
        if self.types.integer(to) == Some(IntKind::Bool) {
            return self
                .is_nonzero(value, from)
                .map(|holds| Number(holds.into()));
        }
        let from = self.types.complex_part(from).unwrap_or(from);
        let real =
            |number| self.convert_real(number, from, self.types.complex_part(to).unwrap_or(to));
        match (value, self.types.complex_part(to)) {
            (Number(number) | Complex(number, _), None) => Some(Number(real(number))),
            (Number(number), Some(_)) => Some(Complex(real(number), 0)),
            (Complex(first, second), Some(_)) => Some(Complex(real(first), real(second))),
            (Address(..), None) if self.types.float(to).is_none() && self.types.size(to) == 8 => {
                Some(value)
            }
            (Constant::LabelDifference(..), None) if self.types.is_integer(to) => Some(value),
            _ => None,
        }
    }

    fn convert_real(&self, number: i128, from: Ty, to: Ty) -> i128 {
        let format = |ty| self.types.float(ty).map(|kind| kind.ir_type());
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

    fn unary(&mut self, op: UnaryOp, ty: Ty, operand: Constant) -> Option<Constant> {
        let part = self.types.complex_part(ty).unwrap_or(ty);
        let mut negated = |number: i128| match self.types.float(part) {
            Some(kind) => eval::unary(quad_ir::UnaryOp::FNeg, kind.ir_type(), number as u128)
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

    fn binary(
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
            (BinaryOp::Add, Address(..), Number(bytes)) => plus(left, bytes),
            (BinaryOp::Add, Number(bytes), Address(..)) => plus(right, bytes),
            (BinaryOp::Subtract, Address(..), Number(bytes)) => plus(left, -bytes),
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
            return eval::binary(ir_op, kind.ir_type(), left as u128, right as u128)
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
        let format = self.types.float(part).map(|kind| kind.ir_type());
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
            let (first, second) = (apply(Multiply, a, b)?, apply(Multiply, c, d)?);
            apply(op, first, second)
        };
        if op == Multiply {
            return Some(Complex(
                products([a, c], Subtract, [b, d])?,
                products([a, d], Add, [b, c])?,
            ));
        }
        let (real, imaginary) = (
            products([a, c], Add, [b, d])?,
            products([b, c], Subtract, [a, d])?,
        );
        let norm = products([c, c], Add, [d, d])?;
        Some(Complex(
            apply(Divide, real, norm)?,
            apply(Divide, imaginary, norm)?,
        ))
    }

    fn compare(&self, op: CompareOp, ty: Ty, left: Constant, right: Constant) -> Option<bool> {
        let numbers = |op: CompareOp, ty: Ty, left: i128, right: i128| {
            let format = self
                .types
                .float(ty)
                .map_or(Type::I128, |kind| kind.ir_type());
            eval::compare(
                op.ir_op(self.types.number_class(ty)),
                format,
                left as u128,
                right as u128,
            )
        };
        let is_equal = match (left, right) {
            (Number(left), Number(right)) => return Some(numbers(op, ty, left, right)),
            (Address(base, left), Address(other, right)) if base == other => {
                return Some(numbers(op, Ty::LONG, left.into(), right.into()));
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

fn plus(address: Constant, bytes: i128) -> Option<Constant> {
    match address {
        Number(address) => Some(Number(IntKind::ULong.wrap(address.wrapping_add(bytes)))),
        Address(base, offset) => Some(Address(base, offset.wrapping_add(bytes as i64))),
        _ => None,
    }
}
