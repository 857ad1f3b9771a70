//! The one evaluator of constant expressions (C17 6.6): constant folding, as an interpreter of the typed tree.
//!
//! Array lengths, `case` labels and static initialisers need values before the program runs. Some of those only the
//! linker will know, so a value is a number, or a symbol plus an offset. Whatever is neither is not constant.
//!
//! ```c
//! sizeof(int) * 3    // Number(12)
//! &table[3].next     // Address(table, 56)
//! limit + 1          // Number(11) if `limit` is a const 10, though the standard does not allow that
//! ```
//!
//! It folds all that gcc's users rely on being folded, and remembers whether the standard would have allowed it.
//! The arithmetic is the IR's, so a folded operation gives what the running program would.

mod builtin;
mod complex;
mod data;
mod decimal;
mod operator;

use quad_base::limits::with_stack;

use crate::Unit;
use crate::ast::{BinaryOp, CastKind, ExprId, ExprKind, NumberClass, UnaryOp};
use crate::attribute::Attribute;
use crate::types::{IntKind, Ty, TypeKind, Types};
use crate::unit::{DeclId, DeclKind, LabelId, StringId};
pub use data::{Relocation, StaticData};
pub use decimal::Decimal;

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
                let right = self.value(right)?;
                let left = self.value(left)?;
                self.binary(op, node.ty, left, right)
            }
            ExprKind::Compare(op, left, right) => {
                let ty = self.ty(left);
                self.is_standard &= self.types.is_integer(ty);
                let right = self.value(right)?;
                let left = self.value(left)?;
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
                let left = self.value(left)?;
                let right = self.value(right)?;
                match self.binary(BinaryOp::Subtract, self.types.ptrdiff_t(), left, right)? {
                    Number(bytes) => bytes.checked_div(size).map(Number),
                    labels => (size == 1).then_some(labels),
                }
            }
            ExprKind::And(left, right) => self.logical(left, right, false).and_then(truth),
            ExprKind::Or(left, right) => self.logical(left, right, true).and_then(truth),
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

    /// Passes over an operand that is not evaluated, which the standard still wants constant.
    fn skip(&mut self, operand: ExprId) {
        let written = self.unit.ast.exprs[self.unit.ast.as_written(operand)].kind;
        if matches!(
            written,
            ExprKind::Name(_) | ExprKind::Call { .. } | ExprKind::Assign { .. }
        ) {
            self.is_standard = false;
        }
    }

    /// The right operand is skipped if the left one's truth is `decisive`: false for `&&`, and true for `||`.
    fn logical(&mut self, left: ExprId, right: ExprId, decisive: bool) -> Option<bool> {
        if self.truth(left)? == decisive {
            self.skip(right);
            return Some(decisive);
        }
        self.truth(right)
    }

    /// Pointers behave as unsigned integers.
    fn int_kind(&self, ty: Ty) -> IntKind {
        match self.types.integer(ty) {
            Some(kind) => kind,
            None => self.types.int_kind(self.types.size_t()),
        }
    }

    fn fixed_size(&self, ty: Ty) -> Option<i128> {
        if self.types.has_variable_size(ty) {
            return None;
        }
        Some(self.types.size(ty).into())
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
            ExprKind::Member { base, member, .. } => {
                let whole = self.address(base)?;
                self.add_bytes(whole, self.types.members[member].offset.into())
            }
            ExprKind::Part { base, is_imaginary } => {
                let whole = self.address(base)?;
                let size = self.fixed_size(self.ty(expr))?;
                self.add_bytes(whole, if is_imaginary { size } else { 0 })
            }
            _ => None,
        })
    }

    fn element(&mut self, pointer: ExprId, index: i128) -> Option<Constant> {
        let size = self.fixed_size(self.types.pointee(self.ty(pointer))?)?;
        let first = self.value(pointer)?;
        self.add_bytes(first, index.wrapping_mul(size))
    }

    fn add_bytes(&self, address: Constant, bytes: i128) -> Option<Constant> {
        match address {
            Number(address) => {
                let kind = self.int_kind(Ty::VOID_POINTER);
                Some(Number(kind.wrap(address.wrapping_add(bytes))))
            }
            Address(base, offset) => Some(Address(base, offset.wrapping_add(bytes as i64))),
            _ => None,
        }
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
        let is_constexpr = match self.unit.ast.exprs[whole].kind {
            ExprKind::Name(decl) => self.unit.decls[decl].attributes.has(Attribute::Constexpr),
            _ => false,
        };
        self.is_standard = was_standard && is_constexpr;
        Some(value)
    }
}
