//! The conversions that operators apply to their operands (C17 6.3), and casts.

use quad_base::{Loc, Warning};

use super::Checker;
use crate::ast::{CastKind, Expr, ExprId, ExprKind};
use crate::constant::Evaluator;
use crate::types::{IntKind, RecordId, RecordKind, Ty, TypeKind, Types};

impl Checker<'_> {
    #[inline]
    pub(super) fn implicit(&mut self, kind: CastKind, operand: ExprId, ty: Ty) -> ExprId {
        self.expr(
            ExprKind::Cast {
                kind,
                operand,
                is_explicit: false,
            },
            ty,
            self.loc(operand),
        )
    }

    /// The value of `expr`: an object is read, and an array or function becomes a pointer.
    #[inline]
    pub fn value(&mut self, expr: ExprId) -> ExprId {
        if self.unit.ast.exprs[expr].kind.is_designator() {
            self.value_of_object(expr)
        } else {
            expr
        }
    }

    fn value_of_object(&mut self, object: ExprId) -> ExprId {
        let Expr { ty, loc, .. } = self.node(object);
        let target = match self.kind(ty) {
            TypeKind::Array(element, _) => {
                self.expose(object, loc);
                element
            }
            TypeKind::Function(_) => {
                self.note_function_escapes(object);
                ty
            }
            TypeKind::Record(_) | TypeKind::Enum(_) if !self.unit.types.is_complete(ty) => {
                let message = format!(
                    "cannot use a value of the incomplete type {}",
                    self.quote(ty)
                );
                return self.error(loc, message);
            }
            _ => {
                let ty = self.value_type(object);
                return self.implicit(CastKind::Load, object, ty);
            }
        };
        let pointer = self.unit.types.pointer_to(target);
        self.implicit(CastKind::Decay, object, pointer)
    }

    /// The type of what is in an object. That of a bit-field depends on its width (C17 6.3.1.1).
    #[inline]
    pub(super) fn value_type(&mut self, object: ExprId) -> Ty {
        let ty = self.ty(object).bare();
        let Some(field) = self.bit_field(object) else {
            return ty;
        };
        let Some(kind) = self.unit.types.integer(ty) else {
            return ty;
        };
        if kind.is_promoted() || kind.is_precise() {
            return ty;
        }
        let width = u32::from(field.width);
        let int_width = self.unit.types.int_kind(Ty::INT).width();
        if width < int_width {
            Ty::INT
        } else if width == kind.width() {
            ty
        } else if width == int_width {
            if kind.is_signed() { Ty::INT } else { Ty::UINT }
        } else {
            self.unit.types.int(IntKind::Precise {
                width: field.width,
                is_signed: kind.is_signed(),
            })
        }
    }

    /// Converts a value to `to`, which the caller has found to be allowed.
    #[inline]
    pub(super) fn convert(&mut self, expr: ExprId, to: Ty) -> ExprId {
        let from = self.ty(expr);
        let to = to.bare();
        if from == to {
            expr
        } else {
            self.convert_differing(expr, from, to)
        }
    }

    fn convert_differing(&mut self, expr: ExprId, from: Ty, to: Ty) -> ExprId {
        match (self.kind(from), self.kind(to)) {
            (TypeKind::Error, _) | (_, TypeKind::Error) => self.error_node(self.loc(expr)),
            (from, to) if from == to => expr,
            (from, target) => self.implicit(conversion_kind(from, target), expr, to),
        }
    }

    #[inline]
    pub(super) fn promoted_type(&mut self, ty: Ty) -> Ty {
        match self.kind(ty) {
            TypeKind::Int(kind) if kind.is_promoted() => Ty::INT,
            TypeKind::Enum(id) => match self.unit.types.enums[id].underlying {
                kind if kind.is_promoted() => Ty::INT,
                kind => self.unit.types.int(kind),
            },
            _ => ty,
        }
    }

    /// The integer promotions.
    #[inline]
    pub(super) fn promote(&mut self, expr: ExprId) -> ExprId {
        let ty = self.promoted_type(self.ty(expr));
        self.convert(expr, ty)
    }

    /// The type that the usual arithmetic conversions choose (C17 6.3.1.8).
    #[inline]
    pub(super) fn common_type(&mut self, left: Ty, right: Ty) -> Ty {
        if left == Ty::INT && right == Ty::INT {
            return Ty::INT;
        }
        let parts = [left, right].map(|ty| self.unit.types.complex_part(ty));
        let real = self.common_real_type(parts[0].unwrap_or(left), parts[1].unwrap_or(right));
        if parts == [None, None] {
            real
        } else {
            self.unit.types.intern(TypeKind::Complex(real))
        }
    }

    fn common_real_type(&mut self, left: Ty, right: Ty) -> Ty {
        let left = self.promoted_type(left);
        let right = self.promoted_type(right);
        let (TypeKind::Int(first), TypeKind::Int(second)) = (self.kind(left), self.kind(right))
        else {
            let rank = |ty| (self.unit.types.decimal(ty), self.unit.types.float(ty));
            return if rank(left) >= rank(right) {
                left
            } else {
                right
            };
        };
        let (ty, higher, lower) = if first.rank() >= second.rank() {
            (left, first, second)
        } else {
            (right, second, first)
        };
        // `long long` beside an `unsigned long` of the same width.
        if higher.is_signed() && !lower.is_signed() && higher.width() == lower.width() {
            return self.unit.types.int(higher.to_unsigned());
        }
        ty
    }

    /// C17 6.3.2.3
    pub(super) fn is_null_constant(&self, expr: ExprId) -> bool {
        let Expr { kind, ty, .. } = self.node(expr);
        match (kind, self.kind(ty)) {
            (ExprKind::Integer(0), TypeKind::Int(_)) | (_, TypeKind::NullPointer) => true,
            (_, TypeKind::Int(_) | TypeKind::Enum(_)) => {
                let mut evaluator = Evaluator::new(&self.unit);
                evaluator.number(expr) == Some(0) && evaluator.is_standard
            }
            (
                ExprKind::Cast {
                    operand,
                    is_explicit: true,
                    ..
                },
                TypeKind::Pointer(target),
            ) => {
                target == target.bare()
                    && self.unit.types.is_void(target)
                    && self.unit.types.is_integer(self.ty(operand))
                    && self.is_null_constant(operand)
            }
            _ => false,
        }
    }

    /// The value of an expression that is compared with zero.
    #[inline]
    pub fn condition(&mut self, expr: ExprId, tested_at: Loc) -> ExprId {
        if self.is_thorough() {
            self.lint().condition(expr, tested_at);
        }
        self.testable(expr)
    }

    /// The same, where the value serves for more than its truth.
    #[inline]
    pub fn testable(&mut self, expr: ExprId) -> ExprId {
        let expr = self.value(expr);
        let Expr { ty, loc, .. } = self.node(expr);
        if self.unit.types.is_scalar(ty) {
            return expr;
        }
        self.reject(&[ty], loc, |this| {
            format!(
                "a condition must be a number or a pointer, not {}",
                this.quote(ty)
            )
        })
    }

    /// An expression that is evaluated only for its effects.
    pub fn discarded(&mut self, expr: ExprId) -> ExprId {
        let Expr { kind, ty, .. } = self.node(expr);
        if matches!(kind, ExprKind::Name(_)) && ty == ty.bare() && self.unit.types.is_scalar(ty) {
            return expr;
        }
        self.value(expr)
    }

    pub fn cast(&mut self, to: Ty, operand: ExprId, loc: Loc) -> ExprId {
        use TypeKind::*;
        let to = to.bare();
        let operand = if self.unit.types.is_void(to) {
            self.discarded(operand)
        } else {
            self.value(operand)
        };
        let from = self.ty(operand);
        let types = &self.unit.types;
        let is_same_size = types.size(from) == types.size(to);
        let is_arithmetic = types.is_arithmetic(from);
        let kind = match (self.kind(from), self.kind(to)) {
            (_, Void) => CastKind::ToVoid,
            (_, Enum(_) | Record(_)) if !types.is_complete(to) => {
                let message = format!("cannot cast to the incomplete type {}", self.quote(to));
                return self.error(loc, message);
            }
            // (char *)p
            (Pointer(source), Pointer(target)) => {
                if types.is_function(source) != types.is_function(target)
                    && !self.is_null_constant(operand)
                {
                    self.extension(
                        loc,
                        "ISO C forbids conversions between pointers to functions and to objects",
                    );
                }
                CastKind::Retype
            }
            (NullPointer, Pointer(_) | NullPointer) => CastKind::Retype,
            (Pointer(_) | NullPointer, Int(IntKind::Bool)) => CastKind::Scalar,
            (Pointer(_), Int(_) | Enum(_)) => {
                if !is_same_size && matches!(self.kind(to), Int(_)) {
                    let message = "cast from a pointer to an integer of another size";
                    self.session.warn(Warning::PointerToIntCast, loc, message);
                }
                CastKind::Scalar
            }
            (Int(_) | Enum(_), Pointer(_)) => {
                let is_plain = matches!(self.kind(from), Int(kind) if kind != IntKind::Bool);
                if !is_same_size
                    && is_plain
                    && self.session.wants(Warning::IntToPointerCast)
                    && self.unit.folded(operand).is_none()
                {
                    let message = "cast to a pointer from an integer of another size";
                    self.session.warn(Warning::IntToPointerCast, loc, message);
                }
                CastKind::Scalar
            }
            (source, target) if is_arithmetic && types.is_arithmetic(to) => {
                conversion_kind(source, target)
            }
            (Vector(..), Vector(..) | Int(_) | Enum(_)) | (Int(_) | Enum(_), Vector(..))
                if is_same_size =>
            {
                CastKind::Reinterpret
            }
            (Record(source), Record(target)) if source == target => {
                self.extension(loc, "ISO C forbids casts to struct and union types");
                CastKind::Retype
            }
            // (union number)1.5
            (_, Record(id)) if is_union_with(types, id, from) => {
                self.extension(loc, "ISO C forbids casts to union types");
                CastKind::ToUnion
            }
            _ => {
                return self.reject(&[from, to], loc, |this| {
                    format!("cannot cast {} to {}", this.quote(from), this.quote(to))
                });
            }
        };
        self.expr(
            ExprKind::Cast {
                kind,
                operand,
                is_explicit: true,
            },
            to,
            loc,
        )
    }
}

fn is_union_with(types: &Types, id: RecordId, ty: Ty) -> bool {
    let record = &types.records[id];
    let mut members = types.members[record.members].iter();
    record.kind == RecordKind::Union
        && members.any(|member| types.compatible_unqualified(member.ty, ty))
}

#[inline]
fn conversion_kind(from: TypeKind, to: TypeKind) -> CastKind {
    match (from, to) {
        (_, TypeKind::Void) => CastKind::ToVoid,
        (TypeKind::Vector(_, count), TypeKind::Vector(_, other)) if count != other => {
            CastKind::Reinterpret
        }
        (TypeKind::Pointer(_) | TypeKind::NullPointer, TypeKind::Pointer(_))
        | (TypeKind::Vector(..), _) => CastKind::Retype,
        _ if from == to => CastKind::Retype,
        _ => CastKind::Scalar,
    }
}
