//! The operators that ask about types: `sizeof`, `_Alignof`, `typeof`, `_Generic` and `offsetof`.

use quad_base::Loc;

use super::Checker;
use crate::ast::{CastKind, ExprId, ExprKind};
use crate::types::{LARGEST_NATURAL_ALIGN, Ty, TypeKind};

/// The two differ only for a vector that is wider than the registers, and for what holds one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Alignment {
    /// `__alignof__`: the one that objects and members get.
    Preferred,
    /// `_Alignof`
    Least,
}

impl Checker<'_> {
    /// `expr`, preceded by the array lengths that have come up since there were `mark` of them.
    #[inline]
    pub fn after_sizes(&mut self, mark: usize, mut expr: ExprId) -> ExprId {
        if self.pending_sizes.len() <= mark {
            return expr;
        }
        let (loc, is_place) = (self.loc(expr), self.is_lvalue(expr));
        if is_place {
            expr = self.address_of(expr, loc);
        }
        for size in self.pending_sizes.split_off(mark).into_iter().rev() {
            expr = self.sequence(size, expr, loc);
        }
        if is_place {
            self.deref(expr, loc)
        } else {
            expr
        }
    }

    fn require_measurable(&mut self, ty: Ty, operator: &str, loc: Loc) -> bool {
        match self.kind(ty) {
            TypeKind::Error => return false,
            TypeKind::Void | TypeKind::Function(_) => self.extension(
                loc,
                &format!("ISO C forbids '{operator}' of 'void' and of functions"),
            ),
            _ if self.unit.types.is_complete(ty) => {}
            _ => {
                self.error(
                    loc,
                    format!(
                        "cannot apply '{operator}' to the incomplete type {}",
                        self.quote(ty)
                    ),
                );
                return false;
            }
        }
        true
    }

    pub fn size_of_type(&mut self, ty: Ty, loc: Loc) -> ExprId {
        if !self.require_measurable(ty, "sizeof", loc) {
            self.error_node(loc)
        } else if self.unit.types.has_variable_size(ty) {
            self.expr(ExprKind::SizeOf(ty), Ty::ULONG, loc)
        } else {
            self.expr(
                ExprKind::Integer(self.unit.types.size(ty) as i64),
                Ty::ULONG,
                loc,
            )
        }
    }

    pub fn size_of_expr(&mut self, operand: ExprId, loc: Loc) -> ExprId {
        if self.bit_field(operand).is_some() {
            return self.error(loc, "cannot apply 'sizeof' to a bit-field");
        }
        let size = self.size_of_type(self.ty(operand), loc);
        if matches!(self.node(size).kind, ExprKind::SizeOf(_)) {
            self.sequence(operand, size, loc)
        } else {
            size
        }
    }

    pub fn align_of_type(&mut self, ty: Ty, alignment: Alignment, loc: Loc) -> ExprId {
        if !self.require_measurable(ty, "_Alignof", loc) {
            return self.error_node(loc);
        }
        let types = &self.unit.types;
        let mut align = types.align(ty);
        if alignment == Alignment::Least && !types.has_asked_align(ty) {
            align = align.min(LARGEST_NATURAL_ALIGN);
        }
        self.integer(align.into(), Ty::ULONG, loc)
    }

    pub fn align_of_expr(&mut self, operand: ExprId, loc: Loc) -> ExprId {
        let align = match self.node(operand).kind {
            _ if self.bit_field(operand).is_some() => {
                return self.error(loc, "cannot apply '_Alignof' to a bit-field");
            }
            ExprKind::Name(decl) => self.unit.align_of(decl),
            ExprKind::Member { member, .. } => self.unit.types.members[member].align,
            _ => return self.align_of_type(self.ty(operand), Alignment::Preferred, loc),
        };
        self.integer(align.into(), Ty::ULONG, loc)
    }

    /// The operand is evaluated if its type is variably modified (C23 6.7.3.6).
    pub fn type_of(&mut self, operand: ExprId) -> Ty {
        if self.bit_field(operand).is_some() {
            self.error(self.loc(operand), "cannot apply 'typeof' to a bit-field");
        }
        let ty = self.ty(operand);
        if self.unit.types.is_variably_modified(ty)
            && !matches!(self.node(operand).kind, ExprKind::Name(_))
        {
            let evaluated = self.value(operand);
            self.pending_sizes.push(evaluated);
        }
        ty
    }

    /// Each association has its type, unless it is the default, where it was written, and its result.
    pub fn generic_selection(
        &mut self,
        control: ExprId,
        associations: &[(Option<Ty>, Loc, ExprId)],
        loc: Loc,
    ) -> ExprId {
        let control = self.value(control);
        let ty = self.ty(control);
        for (index, &(own, loc, _)) in associations.iter().enumerate() {
            let types = &self.unit.types;
            let clashes = |earlier: &(Option<Ty>, Loc, ExprId)| match (earlier.0, own) {
                (Some(earlier), Some(own)) => types.compatible(earlier, own),
                (earlier, own) => earlier == own,
            };
            match own {
                Some(own) if own.is_error() => return self.error_node(loc),
                Some(own) if !types.is_complete(own) || types.is_variably_modified(own) => {
                    self.error(
                        loc,
                        format!(
                            "a '_Generic' association needs a complete type of fixed size, not {}",
                            self.quote(own)
                        ),
                    );
                }
                _ if associations[..index].iter().any(clashes) => {
                    _ = self.error(loc, "this '_Generic' association repeats an earlier one")
                }
                _ => {}
            }
        }
        let matching = associations.iter().find(|association| {
            association
                .0
                .is_some_and(|own| self.unit.types.compatible(own, ty))
        });
        match matching.or_else(|| {
            associations
                .iter()
                .find(|association| association.0.is_none())
        }) {
            Some(association) if !ty.is_error() => association.2,
            _ => self.reject(&[ty], loc, |this| {
                format!("no '_Generic' association matches {}", this.quote(ty))
            }),
        }
    }

    /// An object of type `ty` at address zero, whose members' addresses are their offsets.
    pub fn object_at_zero(&mut self, ty: Ty, loc: Loc) -> ExprId {
        let pointer = self.unit.types.pointer_to(ty);
        let zero = self.expr(ExprKind::Integer(0), pointer, loc);
        self.expr(ExprKind::Deref(zero), ty, loc)
    }

    pub fn offset_of(&mut self, member: ExprId, loc: Loc) -> ExprId {
        let address = self.address_of(member, loc);
        if self.ty(address).is_error() {
            return address;
        }
        let offset = self.implicit(CastKind::Scalar, address, Ty::ULONG);
        self.folded(offset)
            .map_or(offset, |bytes| self.integer(bytes, Ty::ULONG, loc))
    }

    pub fn types_compatible(&mut self, left: Ty, right: Ty, loc: Loc) -> ExprId {
        self.integer(
            self.unit.types.compatible_unqualified(left, right).into(),
            Ty::INT,
            loc,
        )
    }
}
