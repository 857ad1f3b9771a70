//! Questions about finished trees that warnings ask, here and in the analysis of flow.

use quad_base::limits::with_stack;
use quad_base::{Interner, Symbol};

use crate::Unit;
use crate::ast::{CastKind, ExprId, ExprKind};
use crate::builtin::Builtin;
use crate::constant::Evaluator;
use crate::types::{Length, Qualifiers, Ty, TypeKind};
use crate::unit::{DeclId, Linkage, State};

/// In operations. An operand is asked about again by each operator around it, so without a bound that is quadratic.
const LARGEST_CONSTANT: usize = 64;
/// How many operators deep two expressions are compared.
const DEEPEST: u32 = 8;

/// A call of a function or of a builtin.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// Missing for a builtin, and for a call through a pointer.
    pub function: Option<DeclId>,
    pub builtin: Option<Builtin>,
    pub arguments: &'a [ExprId],
    pub expr: ExprId,
    /// Empty unless the function could be the C library's.
    external_name: Symbol,
}

impl Call<'_> {
    /// What the callee's attribute `warning` says.
    #[inline]
    pub fn warning_text(&self, unit: &Unit) -> Option<quad_base::Symbol> {
        unit.decls[self.function?].attributes.warning_text()
    }

    /// The name in the C library, without any `__builtin_`. It is empty for the program's own functions.
    pub fn library_name<'n>(&self, unit: &Unit, names: &'n Interner) -> &'n [u8] {
        match self.builtin {
            Some(Builtin::MemoryCopy) => b"memcpy",
            Some(Builtin::MemoryMove) => b"memmove",
            Some(Builtin::MemorySet) => b"memset",
            Some(Builtin::BytesZero) => b"bzero",
            Some(Builtin::StringLength) => b"strlen",
            Some(Builtin::Alloca) => b"alloca",
            Some(Builtin::Abs) if unit.ast.exprs[self.expr].ty == Ty::INT => b"abs",
            Some(Builtin::Abs) => b"labs",
            Some(Builtin::FloatAbs) if unit.ast.exprs[self.expr].ty == Ty::FLOAT => b"fabsf",
            Some(Builtin::FloatAbs) => b"fabs",
            _ => {
                let name = names.bytes(self.external_name);
                match name.strip_prefix(b"__builtin_") {
                    Some(plain) => plain,
                    None if unit.disowns(name) => b"",
                    None => name,
                }
            }
        }
    }
}

impl Unit {
    pub fn call(&self, expr: ExprId) -> Option<Call<'_>> {
        let (function, builtin, arguments) = match self.ast.exprs[expr].kind {
            ExprKind::Call { callee, arguments } => {
                (self.ast.named_callee(callee), None, arguments)
            }
            ExprKind::Builtin { builtin, arguments } => (None, Some(builtin), arguments),
            _ => return None,
        };
        let mut external_name = Symbol::EMPTY;
        if let Some(function) = function {
            let decl = &self.decls[function];
            // A fortified header defines the library's functions, for inlining only.
            if decl.linkage == Linkage::External
                && (decl.state != State::Defined || decl.is_inline_only())
            {
                external_name = decl.name;
            }
        }
        Some(Call {
            function,
            builtin,
            arguments: &self.ast.arguments[arguments],
            expr,
            external_name,
        })
    }

    /// The value of a small integer constant expression. A `const` variable is not one.
    #[inline]
    pub fn constant(&self, expr: ExprId) -> Option<i128> {
        let node = &self.ast.exprs[expr];
        if matches!(
            node.kind,
            ExprKind::Cast {
                kind: CastKind::Load,
                ..
            }
        ) || !self.types.is_integer(node.ty)
        {
            return None;
        }
        let mut evaluator = Evaluator::new(self);
        evaluator.budget = LARGEST_CONSTANT;
        let value = evaluator.number(expr)?;
        evaluator.is_standard.then_some(value)
    }

    /// What `condition` is, if it is small and constant.
    pub fn constant_truth(&self, condition: ExprId) -> Option<bool> {
        let mut evaluator = Evaluator::new(self);
        evaluator.budget = LARGEST_CONSTANT;
        evaluator.truth(condition)
    }

    /// `expr` without the casts from one pointer type to another around it.
    pub fn uncast(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Cast {
            kind: CastKind::Retype,
            operand,
            ..
        } = self.ast.exprs[expr].kind
        {
            expr = operand;
        }
        expr
    }

    /// The object or function that `pointer` is plainly the address of: `&x`, or an array's name.
    pub fn addressed(&self, pointer: ExprId) -> Option<ExprId> {
        let pointer = self.uncast(pointer);
        match self.ast.exprs[pointer].kind {
            ExprKind::AddressOf(object) => Some(object),
            _ => self.ast.decayed(pointer),
        }
    }

    /// The variable or function that `expr` names.
    #[inline]
    pub fn named(&self, expr: ExprId) -> Option<DeclId> {
        match self.ast.exprs[self.ast.as_written(expr)].kind {
            ExprKind::Name(decl) => Some(decl),
            _ => None,
        }
    }

    /// The variable that `object` is, or is a member or an element of.
    #[inline]
    pub fn whole_variable(&self, mut object: ExprId) -> Option<DeclId> {
        loop {
            object = match self.ast.exprs[object].kind {
                ExprKind::Name(decl) => return Some(decl),
                ExprKind::Member { base, .. }
                | ExprKind::Part { base, .. }
                | ExprKind::Lane { base, .. } => base,
                ExprKind::Subscript { pointer, .. } => self.ast.decayed(pointer)?,
                _ => return None,
            };
        }
    }

    /// The bytes of the narrow string literal that `pointer` points to, without the last terminator.
    pub fn literal_text(&self, pointer: ExprId) -> Option<&[u8]> {
        let literal = &self.ast.exprs[self.addressed(pointer)?];
        let (ExprKind::String(id), TypeKind::Array(element, _)) =
            (literal.kind, self.types.kind(literal.ty))
        else {
            return None;
        };
        let (_, text) = self.strings[id].split_last()?;
        (self.types.size(element) == 1).then_some(text)
    }

    /// The element type and length of an array.
    pub fn fixed_array(&self, ty: Ty) -> Option<(Ty, u64)> {
        match self.types.kind(ty) {
            TypeKind::Array(element, Length::Fixed(length)) => Some((element, length)),
            _ => None,
        }
    }

    pub fn is_null_pointer(&self, expr: ExprId) -> bool {
        let mut expr = self.uncast(expr);
        if let ExprKind::Cast {
            kind: CastKind::Scalar,
            operand,
            ..
        } = self.ast.exprs[expr].kind
        {
            expr = operand;
        }
        matches!(self.ast.exprs[expr].kind, ExprKind::Integer(0))
    }

    /// Whether evaluating `expr` could do more than give a value.
    pub fn has_effects(&self, expr: ExprId) -> bool {
        use ExprKind::*;
        let node = &self.ast.exprs[expr];
        let mut found = node.ty.is(Qualifiers::VOLATILE | Qualifiers::ATOMIC)
            || matches!(
                node.kind,
                Assign { .. }
                    | Update { .. }
                    | Call { .. }
                    | Builtin { .. }
                    | Statements(_)
                    | Error
            );
        self.ast.for_each_operand(expr, |operand| {
            found = found || with_stack(|| self.has_effects(operand))
        });
        found
    }

    /// Whether two expressions surely have one value, or designate one object.
    pub fn is_same(&self, left: ExprId, right: ExprId) -> bool {
        self.is_same_within(left, right, DEEPEST)
    }

    fn is_same_within(&self, left: ExprId, right: ExprId, depth: u32) -> bool {
        use ExprKind::*;
        let (left, right) = (&self.ast.exprs[left], &self.ast.exprs[right]);
        if depth == 0
            || left.ty != right.ty
            || left.ty.is(Qualifiers::VOLATILE | Qualifiers::ATOMIC)
        {
            return false;
        }
        let same = |one, other| self.is_same_within(one, other, depth - 1);
        match (left.kind, right.kind) {
            (Integer(one), Integer(other)) => one == other,
            (Name(one), Name(other)) | (Enumerator(one), Enumerator(other)) => one == other,
            (Deref(one), Deref(other)) | (AddressOf(one), AddressOf(other)) => same(one, other),
            (Cast { operand: one, .. }, Cast { operand: other, .. }) => same(one, other),
            (
                Member {
                    base: one, member, ..
                },
                Member {
                    base: other,
                    member: second,
                    ..
                },
            ) => member == second && same(one, other),
            (
                Subscript {
                    pointer: one,
                    index,
                },
                Subscript {
                    pointer: other,
                    index: second,
                },
            ) => same(one, other) && same(index, second),
            (
                Binary {
                    op,
                    left: one,
                    right,
                    ..
                },
                Binary {
                    op: second,
                    left: other,
                    right: last,
                    ..
                },
            ) => op == second && same(one, other) && same(right, last),
            _ => false,
        }
    }
}
