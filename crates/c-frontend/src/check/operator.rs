//! The unary, binary and conditional operators (C17 6.5.3 to 6.5.17).

use quad_base::Loc;

use super::Checker;
use crate::ast::{BinaryOp, CastKind, CompareOp, Expr, ExprId, ExprKind, UnaryOp};
use crate::types::{Qualifiers, Ty, TypeKind};

impl Checker<'_> {
    pub fn parenthesized(&mut self, expr: ExprId) -> ExprId {
        self.notes.parenthesized = Some(expr);
        if let ExprKind::Assign {
            is_parenthesized, ..
        }
        | ExprKind::Binary {
            is_parenthesized, ..
        } = &mut self.unit.ast.exprs[expr].kind
        {
            *is_parenthesized = true;
        }
        expr
    }

    /// `op` is missing for `+`.
    pub fn unary(&mut self, op: Option<UnaryOp>, operand: ExprId, loc: Loc) -> ExprId {
        let operand = self.value(operand);
        let types = &self.unit.types;
        let ty = self.ty(operand);
        let lane = types.vector(ty).map_or(ty, |vector| vector.0);
        let is_valid = match op {
            Some(UnaryOp::Not) if types.is_scalar(ty) => {
                return self.expr(ExprKind::Unary(UnaryOp::Not, operand), Ty::INT, loc);
            }
            Some(UnaryOp::Not) => false,
            Some(UnaryOp::Complement) => types.is_integer(lane) || types.complex_part(ty).is_some(),
            Some(UnaryOp::Negate) | None => types.is_arithmetic(lane),
        };
        if !is_valid {
            let spelling = op.map_or("+", UnaryOp::spelling);
            return self.reject(&[ty], loc, |this| {
                format!("unary '{spelling}' cannot be applied to {}", this.quote(ty))
            });
        }
        if op == Some(UnaryOp::Complement) && types.complex_part(ty).is_some() {
            self.extension(loc, "ISO C forbids '~' on a complex number");
        }
        let operand = self.promote(operand);
        match op {
            Some(op) => self.expr(ExprKind::Unary(op, operand), self.ty(operand), loc),
            None => operand,
        }
    }

    pub fn address_of(&mut self, operand: ExprId, loc: Loc) -> ExprId {
        let ty = self.ty(operand);
        if self.unit.types.is_function(ty) {
            self.note_function_escapes(operand);
        } else if !self.is_lvalue(operand) {
            return self.reject(&[ty], loc, |_| {
                "cannot take the address of an expression that is not an lvalue".to_owned()
            });
        } else if self.bit_field(operand).is_some() {
            return self.error(loc, "cannot take the address of a bit-field");
        } else if self.is_big_endian(operand) {
            return self.error(
                loc,
                "cannot take the address of a number in big-endian storage",
            );
        } else if ty == Ty::VOID && matches!(self.node(operand).kind, ExprKind::Name(_)) {
            let message = "taking the address of an expression of type 'void'";
            self.violation(None, loc, message);
        }
        self.expose(operand, loc);
        let pointer = self.unit.types.pointer_to(ty);
        self.expr(ExprKind::AddressOf(operand), pointer, loc)
    }

    pub fn deref(&mut self, operand: ExprId, loc: Loc) -> ExprId {
        let operand = self.value(operand);
        let ty = self.ty(operand);
        match self.unit.types.pointee(ty) {
            Some(target) => {
                self.lint().dereference(target, loc);
                self.expr(ExprKind::Deref(operand), target, loc)
            }
            None => self.reject(&[ty], loc, |this| {
                format!("unary '*' needs a pointer, not {}", this.quote(ty))
            }),
        }
    }

    /// `__real__` or `__imag__`.
    pub fn part(&mut self, base: ExprId, is_imaginary: bool, loc: Loc) -> ExprId {
        let ty = self.ty(base);
        match self.unit.types.complex_part(ty) {
            Some(part) => {
                let inherited = ty.qualifiers().without(Qualifiers::ATOMIC);
                let part = self.unit.types.qualified(part, inherited);
                self.expr(ExprKind::Part { base, is_imaginary }, part, loc)
            }
            None if !self.unit.types.is_real(ty) => self.reject(&[ty], loc, |this| {
                format!("{} has no real and imaginary parts", this.quote(ty))
            }),
            None if is_imaginary => {
                let zero = self.integer(0, Ty::INT, loc);
                let zero = self.convert(zero, ty);
                self.sequence(base, zero, loc)
            }
            None => base,
        }
    }

    #[cold]
    fn invalid_operands(&mut self, op: &str, left: ExprId, right: ExprId, loc: Loc) -> ExprId {
        let left = self.ty(left);
        let right = self.ty(right);
        self.reject(&[left, right], loc, |this| {
            format!(
                "'{op}' cannot be applied to {} and {}",
                this.quote(left),
                this.quote(right)
            )
        })
    }

    pub fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) -> ExprId {
        use TypeKind::*;
        let left = self.value(left);
        let right = self.value(right);
        let left_type = self.ty(left);
        let right_type = self.ty(right);
        let (left, right, ty) = match (self.kind(left_type), self.kind(right_type)) {
            // The count of a shift has no say in its type.
            (Int(_) | Enum(_), Int(_) | Enum(_)) if op.is_shift() => {
                let left = self.promote(left);
                let right = self.promote(right);
                self.lint().integer_operation(op, left, right, loc);
                (left, right, self.ty(left))
            }
            (Int(_) | Enum(_), Int(_) | Enum(_)) => {
                self.lint().integer_operation(op, left, right, loc);
                let ty = self.common_type(left_type, right_type);
                (self.convert(left, ty), self.convert(right, ty), ty)
            }
            // p + i, p - i
            (Pointer(_), Int(_) | Enum(_)) if matches!(op, BinaryOp::Add | BinaryOp::Subtract) => {
                return self.pointer_offset(left, right, op == BinaryOp::Subtract, loc);
            }
            // i + p
            (Int(_) | Enum(_), Pointer(_)) if op == BinaryOp::Add => {
                return self.pointer_offset(right, left, false, loc);
            }
            // p - q
            (Pointer(first), Pointer(second))
                if op == BinaryOp::Subtract
                    && self.unit.types.compatible_unqualified(first, second) =>
            {
                if !self.require_sized_target(first, loc) {
                    return self.error_node(loc);
                }
                if self.unit.types.size(first) == 0 && !self.unit.types.has_variable_size(first) {
                    return self
                        .error(loc, "cannot subtract pointers to objects that have no size");
                }
                return self.expr(
                    ExprKind::PointerDifference(left, right),
                    self.unit.types.ptrdiff_t(),
                    loc,
                );
            }
            (Vector(..), _) | (_, Vector(..)) => match self.vector_operands(left, right) {
                Some((left, right, lane))
                    if !op.needs_integers() || self.unit.types.is_integer(lane) =>
                {
                    (left, right, self.ty(left))
                }
                _ => return self.invalid_operands(op.spelling(), left, right, loc),
            },
            _ if !op.needs_integers()
                && self.unit.types.have_common_type(left_type, right_type) =>
            {
                let ty = self.common_type(left_type, right_type);
                (
                    self.convert_in_own_domain(left, ty),
                    self.convert_in_own_domain(right, ty),
                    ty,
                )
            }
            _ => return self.invalid_operands(op.spelling(), left, right, loc),
        };
        self.expr(
            ExprKind::Binary {
                op,
                left,
                right,
                is_parenthesized: false,
            },
            ty,
            loc,
        )
    }

    /// A real operand stays real beside a complex one (C17 6.3.1.8).
    fn convert_in_own_domain(&mut self, operand: ExprId, ty: Ty) -> ExprId {
        match self.unit.types.complex_part(ty) {
            Some(part) if self.unit.types.is_real(self.ty(operand)) => self.convert(operand, part),
            _ => self.convert(operand, ty),
        }
    }

    /// Brings two vectors, or a vector and a number, to one vector type. Gives the type of its lanes too.
    fn vector_operands(&mut self, left: ExprId, right: ExprId) -> Option<(ExprId, ExprId, Ty)> {
        let ty = [self.ty(left), self.ty(right)]
            .into_iter()
            .find(|&ty| self.unit.types.vector(ty).is_some())?;
        let (lane, count) = self.unit.types.vector(ty)?;
        let mut widen = |operand: ExprId| {
            let types = &self.unit.types;
            let own = self.ty(operand);
            match types.vector(own) {
                Some((own_lane, own_count)) => {
                    let is_alike = own_count == count
                        && types.size(own) == types.size(ty)
                        && types.float(own_lane) == types.float(lane);
                    is_alike.then(|| self.convert(operand, ty))
                }
                None if types.is_integer(own) || types.is_real(own) && !types.is_integer(lane) => {
                    let operand = self.convert(operand, lane);
                    Some(self.implicit(CastKind::Splat, operand, ty))
                }
                None => None,
            }
        };
        Some((widen(left)?, widen(right)?, lane))
    }

    fn pointer_offset(
        &mut self,
        pointer: ExprId,
        index: ExprId,
        is_subtraction: bool,
        loc: Loc,
    ) -> ExprId {
        let ty = self.ty(pointer);
        let target = self.unit.types.pointee(ty).expect("it is a pointer");
        if !self.require_sized_target(target, loc) {
            return self.error_node(loc);
        }
        let index = self.convert(index, self.unit.types.ptrdiff_t());
        self.expr(
            ExprKind::PointerOffset {
                pointer,
                index,
                is_subtraction,
            },
            ty,
            loc,
        )
    }

    /// Whether pointers to `target` can take part in arithmetic.
    #[inline]
    pub(super) fn require_sized_target(&mut self, target: Ty, loc: Loc) -> bool {
        match self.kind(target) {
            TypeKind::Void | TypeKind::Function(_) => {
                if !self
                    .session
                    .warnings
                    .is_declined(quad_base::Warning::PointerArith)
                {
                    self.extension(
                        loc,
                        "ISO C forbids arithmetic on pointers to 'void' and to functions",
                    );
                }
                true
            }
            _ if self.unit.types.is_complete(target) => true,
            _ => {
                let message = format!(
                    "arithmetic on a pointer to the incomplete type {}",
                    self.quote(target)
                );
                self.error(loc, message);
                false
            }
        }
    }

    pub fn compare(&mut self, op: CompareOp, left: ExprId, right: ExprId, loc: Loc) -> ExprId {
        use TypeKind::*;
        let left = self.value(left);
        let right = self.value(right);
        let left_type = self.ty(left);
        let right_type = self.ty(right);
        let types = &self.unit.types;
        let can_compare = |ty| op.is_equality() || types.complex_part(ty).is_none();
        let ty = match (self.kind(left_type), self.kind(right_type)) {
            _ if types.have_common_type(left_type, right_type)
                && can_compare(left_type)
                && can_compare(right_type) =>
            {
                self.common_type(left_type, right_type)
            }
            (Pointer(first), Pointer(second)) => {
                self.check_pointer_comparison(op, (left, first), (right, second), loc);
                left_type
            }
            (Pointer(_), Int(_) | Enum(_)) | (Int(_) | Enum(_), Pointer(_)) => {
                let (integer, pointer) = if types.is_integer(left_type) {
                    (left, right_type)
                } else {
                    (right, left_type)
                };
                if !self.is_null_constant(integer) {
                    self.violation(None, loc, "comparison between a pointer and an integer");
                } else if !op.is_equality() {
                    self.extension(loc, "ordered comparison of a pointer with zero");
                } else {
                    self.lint().null_comparison(integer);
                }
                pointer
            }
            (NullPointer, Pointer(_)) | (Pointer(_), NullPointer) if op.is_equality() => {
                Ty::VOID_POINTER
            }
            (NullPointer, _) | (_, NullPointer)
                if op.is_equality()
                    && self.is_null_constant(left)
                    && self.is_null_constant(right) =>
            {
                Ty::VOID_POINTER
            }
            (Vector(_, count), _) | (_, Vector(_, count)) => {
                let Some((mut left, mut right, lane)) = self.vector_operands(left, right) else {
                    return self.invalid_operands(op.spelling(), left, right, loc);
                };
                // Unsigned lanes on either side make the comparison unsigned.
                let types = &self.unit.types;
                if let Some((other, _)) = types.vector(right_type)
                    && types.is_signed(lane)
                    && !types.is_signed(other)
                {
                    left = self.convert(left, right_type);
                    right = self.convert(right, right_type);
                }
                let types = &mut self.unit.types;
                let mask = match types.integer_of_size(types.size(lane), true) {
                    Some(kind) => types.int(kind),
                    None => Ty::ERROR,
                };
                let ty = self.unit.types.intern(Vector(mask, count));
                return self.expr(ExprKind::Compare(op, left, right), ty, loc);
            }
            _ => return self.invalid_operands(op.spelling(), left, right, loc),
        };
        let left = self.convert(left, ty);
        let right = self.convert(right, ty);
        self.expr(ExprKind::Compare(op, left, right), Ty::INT, loc)
    }

    /// Each operand comes with the type that it points to.
    fn check_pointer_comparison(
        &mut self,
        op: CompareOp,
        left: (ExprId, Ty),
        right: (ExprId, Ty),
        loc: Loc,
    ) {
        let types = &self.unit.types;
        let has_function = types.is_function(left.1) || types.is_function(right.1);
        let has_null = self.is_null_constant(left.0) || self.is_null_constant(right.0);
        if left.1.qualifiers().segment() != right.1.qualifiers().segment() && !has_null {
            self.error(loc, "pointers into different segments cannot be compared");
        } else if types.compatible_unqualified(left.1, right.1) {
            if has_function && !op.is_equality() {
                self.extension(
                    loc,
                    "ISO C forbids ordered comparisons of pointers to functions",
                );
            }
        } else if !op.is_equality() || !types.is_void(left.1) && !types.is_void(right.1) {
            let left = self.quote(self.ty(left.0));
            let right = self.quote(self.ty(right.0));
            let message = format!("comparison of the distinct pointer types {left} and {right}");
            self.violation(None, loc, message);
        } else if has_function && !has_null {
            self.extension(
                loc,
                "ISO C forbids comparing 'void *' with a pointer to a function",
            );
        }
    }

    /// `&&` or `||`, as `make` says.
    pub fn logical(
        &mut self,
        make: fn(ExprId, ExprId) -> ExprKind,
        left: ExprId,
        right: ExprId,
        loc: Loc,
    ) -> ExprId {
        let left = self.condition(left, loc);
        let right = self.condition(right, loc);
        if self.ty(left).is_error() || self.ty(right).is_error() {
            return self.error_node(loc);
        }
        self.expr(make(left, right), Ty::INT, loc)
    }

    /// The comma operator.
    pub fn sequence(&mut self, left: ExprId, right: ExprId, loc: Loc) -> ExprId {
        let left = self.discarded(left);
        let right = self.value(right);
        self.expr(ExprKind::Comma(left, right), self.ty(right), loc)
    }

    /// `condition ?: otherwise`
    pub fn conditional_without_middle(
        &mut self,
        condition: ExprId,
        otherwise: ExprId,
        loc: Loc,
    ) -> ExprId {
        self.extension(loc, "ISO C forbids leaving out the middle of '?:'");
        let value = self.testable(condition);
        let Expr {
            ty, loc: value_loc, ..
        } = self.node(value);
        let bound = self.expr(ExprKind::Bound, ty, value_loc);
        let body = self.conditional(bound, bound, otherwise, loc);
        self.expr(ExprKind::Let { value, body }, self.ty(body), loc)
    }

    pub fn conditional(
        &mut self,
        condition: ExprId,
        if_true: ExprId,
        if_false: ExprId,
        loc: Loc,
    ) -> ExprId {
        let condition = self.condition(condition, loc);
        let if_true = self.value(if_true);
        let if_false = self.value(if_false);
        let first = self.ty(if_true);
        let second = self.ty(if_false);
        let ty = self.conditional_type(if_true, if_false, loc);
        if self.ty(condition).is_error() {
            return self.error_node(loc);
        }
        let Some(ty) = ty else {
            return self.reject(&[first, second], loc, |this| {
                format!(
                    "the branches of '?:' have the incompatible types {} and {}",
                    this.quote(first),
                    this.quote(second)
                )
            });
        };
        let if_true = self.convert(if_true, ty);
        let if_false = self.convert(if_false, ty);
        self.expr(
            ExprKind::Conditional {
                condition,
                if_true,
                if_false,
            },
            ty,
            loc,
        )
    }

    fn conditional_type(&mut self, if_true: ExprId, if_false: ExprId, loc: Loc) -> Option<Ty> {
        use TypeKind::*;
        let first = self.ty(if_true);
        let second = self.ty(if_false);
        let types = &self.unit.types;
        Some(match (self.kind(first), self.kind(second)) {
            (Error, _) | (_, Error) => return None,
            _ if types.have_common_type(first, second) => self.common_type(first, second),
            (Void, Void) => Ty::VOID,
            (Void, _) | (_, Void) => {
                self.extension(loc, "ISO C forbids '?:' with only one 'void' branch");
                Ty::VOID
            }
            (Pointer(_), _) if self.is_null_constant(if_false) => first,
            (_, Pointer(_) | NullPointer) if self.is_null_constant(if_true) => second,
            (NullPointer, _) if self.is_null_constant(if_false) => first,
            (Pointer(one), Pointer(other))
                if one.qualifiers().segment() == other.qualifiers().segment() =>
            {
                let target = if types.compatible_unqualified(one, other) {
                    self.unit.types.composite(one, other)
                } else {
                    if !types.is_void(one) && !types.is_void(other) {
                        let message = format!(
                            "the branches of '?:' have the distinct pointer types {} and {}",
                            self.quote(first),
                            self.quote(second)
                        );
                        self.violation(None, loc, message);
                    } else if types.is_function(one) || types.is_function(other) {
                        self.extension(
                            loc,
                            "ISO C forbids '?:' between 'void *' and a pointer to a function",
                        );
                    }
                    Ty::VOID
                };
                let both = one.qualifiers() | other.qualifiers();
                let target = self.unit.types.qualified(target, both);
                self.unit.types.pointer_to(target)
            }
            (Pointer(_), Int(_) | Enum(_)) | (Int(_) | Enum(_), Pointer(_)) => {
                let message = "one branch of '?:' is a pointer and the other an integer";
                self.violation(None, loc, message);
                if self.unit.types.is_integer(first) {
                    second
                } else {
                    first
                }
            }
            _ if types.compatible(first, second) => first,
            _ => return None,
        })
    }
}
