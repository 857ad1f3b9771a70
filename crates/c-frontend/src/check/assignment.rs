//! Assignment, and the conversions "as if by assignment" of initialisers, arguments and results (C17 6.5.16).

use quad_base::{Diagnostic, Loc, Symbol, Warning};

use super::Checker;
use crate::ast::{BinaryOp, Expr, ExprId, ExprKind};
use crate::types::{IntKind, Qualifiers, Ty, TypeKind};
use crate::unit::DeclId;

/// Why a value is being converted.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Purpose {
    Assignment,
    Initialization,
    Return,
    /// Counted from 1.
    Argument(usize, Option<Symbol>),
}

impl Checker<'_> {
    pub fn assign(&mut self, target: ExprId, value: ExprId, loc: Loc) -> ExprId {
        if !self.require_modifiable(target, "assign to", loc) {
            return self.error_node(loc);
        }
        self.notes.bit_field = self.bit_field(target);
        let value = self.assigned(value, self.ty(target), Purpose::Assignment);
        self.notes.bit_field = None;
        let ty = self.value_type(target);
        self.expr(
            ExprKind::Assign {
                target,
                value,
                is_parenthesized: false,
            },
            ty,
            loc,
        )
    }

    pub fn compound_assign(
        &mut self,
        op: BinaryOp,
        target: ExprId,
        operand: ExprId,
        loc: Loc,
    ) -> ExprId {
        if !self.require_modifiable(target, "assign to", loc) {
            return self.error_node(loc);
        }
        let operand = self.value(operand);
        self.update(op, target, operand, false, loc)
    }

    /// `++` or `--`, as `op` is an addition or a subtraction.
    pub fn step(&mut self, op: BinaryOp, target: ExprId, is_postfix: bool, loc: Loc) -> ExprId {
        let verb = if op == BinaryOp::Add {
            "increment"
        } else {
            "decrement"
        };
        let ty = self.ty(target);
        if !self.require_modifiable(target, verb, loc) {
            return self.error_node(loc);
        }
        if !self.unit.types.is_scalar(ty) && self.unit.types.vector(ty).is_none() {
            let message = format!("cannot {verb} a value of type {}", self.quote(ty));
            return self.error(loc, message);
        }
        if self.unit.types.complex_part(ty).is_some() {
            self.extension(loc, "ISO C forbids '++' and '--' on a complex number");
        }
        let one = self.expr(ExprKind::Integer(1), Ty::INT, loc);
        self.update(op, target, one, is_postfix, loc)
    }

    /// `a op= b` becomes `a = OldValue op Bound`, so the operator's own rules apply and `a` is evaluated once.
    fn update(
        &mut self,
        op: BinaryOp,
        target: ExprId,
        operand: ExprId,
        is_postfix: bool,
        loc: Loc,
    ) -> ExprId {
        let ty = self.value_type(target);
        let old = self.expr(ExprKind::OldValue, ty, loc);
        // A literal is as good as its own value, and lets the operator check it.
        let bound = match self.node(operand).kind {
            ExprKind::Integer(_) => operand,
            _ => self.expr(ExprKind::Bound, self.ty(operand), self.loc(operand)),
        };
        self.notes.bound = Some(operand);
        let result = self.binary(op, old, bound, loc);
        let result = self.assigned(result, self.ty(target), Purpose::Assignment);
        self.expr(
            ExprKind::Update {
                target,
                operand,
                result,
                is_postfix,
            },
            ty,
            loc,
        )
    }

    pub(super) fn is_lvalue(&self, expr: ExprId) -> bool {
        match self.node(expr).kind {
            ExprKind::Member { is_lvalue, .. } => is_lvalue,
            ExprKind::Part { base, .. } | ExprKind::Lane { base, .. } => self.is_lvalue(base),
            kind => kind.is_designator() && !self.unit.types.is_function(self.ty(expr)),
        }
    }

    /// The variable that `object` is, or is a part of, not counting the elements of an array.
    #[inline]
    pub(super) fn named_variable(&self, mut object: ExprId) -> Option<DeclId> {
        loop {
            match self.unit.ast.exprs[object].kind {
                ExprKind::Name(decl) => return Some(decl),
                ExprKind::Member { base, .. }
                | ExprKind::Part { base, .. }
                | ExprKind::Lane { base, .. } => object = base,
                _ => return None,
            }
        }
    }

    /// Notes that the address of `object` is taken.
    pub(super) fn expose(&mut self, object: ExprId, loc: Loc) {
        let Some(id) = self.named_variable(object) else {
            return;
        };
        let decl = &mut self.unit.decls[id];
        decl.usage.is_modified = true;
        decl.usage.is_aliased = true;
        if decl.is_register() {
            let name = decl.name;
            let message = format!(
                "cannot take the address of the 'register' variable '{}'",
                self.text(name)
            );
            if self.unit.types.is_array(self.ty(object)) {
                self.extension(loc, &message)
            } else {
                self.session.error(loc, message)
            }
        }
    }

    pub(super) fn require_modifiable(&mut self, target: ExprId, verb: &str, loc: Loc) -> bool {
        let Expr { ty, kind, .. } = self.node(target);
        let types = &self.unit.types;
        let problem = match self.kind(ty) {
            TypeKind::Error => return false,
            TypeKind::Function(_) => "a function".to_owned(),
            TypeKind::Array(..) => format!("an array, here of type {}", self.quote(ty)),
            _ if !self.is_lvalue(target) => "an expression that is not an lvalue".to_owned(),
            _ if !types.is_complete(ty) => {
                format!("an object of the incomplete type {}", self.quote(ty))
            }
            _ if ty.is(Qualifiers::CONST) => match kind {
                ExprKind::Name(decl) => {
                    let message = format!(
                        "cannot {verb} '{}', which is 'const'",
                        self.text(self.unit.decls[decl].name)
                    );
                    let error = Diagnostic::error(loc, message);
                    let declared = self.decl_span(decl);
                    self.session
                        .report(error.with_note(declared, "it is declared here"));
                    return false;
                }
                _ => format!("an object of the read-only type {}", self.quote(ty)),
            },
            TypeKind::Record(id) if types.records[id].has_const_member => {
                format!("{}, which has a 'const' member", self.quote(ty))
            }
            _ => {
                if let Some(decl) = self.named_variable(target) {
                    let decl = &mut self.unit.decls[decl];
                    decl.usage.is_modified = true;
                    decl.usage.is_aliased |= decl.usage.is_captured
                        && self.unit.scopes[decl.scope].owner != self.functions.current_decl();
                }
                return true;
            }
        };
        self.session.error(loc, format!("cannot {verb} {problem}"));
        false
    }

    /// The value of `expr`, converted for storing in an object of type `to`.
    #[inline]
    pub(super) fn assigned(&mut self, expr: ExprId, to: Ty, purpose: Purpose) -> ExprId {
        let expr = self.value(expr);
        self.lint().address_converted(expr, to);
        if self.ty(expr) == to.bare() && self.notes.bit_field.is_none() {
            expr
        } else {
            self.assigned_differing(expr, to.bare(), purpose)
        }
    }

    fn assigned_differing(&mut self, expr: ExprId, to: Ty, purpose: Purpose) -> ExprId {
        use TypeKind::*;
        let Expr { ty: from, loc, .. } = self.node(expr);
        let types = &self.unit.types;
        let complaint = match (self.kind(from), self.kind(to)) {
            (Error, _) | (_, Error) => None,
            _ if types.is_arithmetic(from) && types.is_arithmetic(to) => {
                self.lint().conversion(expr, to);
                None
            }
            (Pointer(_) | NullPointer, Int(IntKind::Bool)) | (NullPointer, Pointer(_)) => None,
            (Pointer(source), Pointer(target))
                if source.qualifiers().segment() == target.qualifiers().segment() =>
            {
                self.pointer_complaint(expr, source, target)
            }
            (Int(_) | Enum(_) | Pointer(_), Pointer(_) | NullPointer)
                if self.is_null_constant(expr) =>
            {
                None
            }
            (Int(_) | Enum(_), Pointer(_)) => Some((
                Warning::IntConversion,
                "makes a pointer from an integer".to_owned(),
            )),
            (Pointer(_), Int(_) | Enum(_)) => Some((
                Warning::IntConversion,
                "makes an integer from a pointer".to_owned(),
            )),
            (Vector(source, count), Vector(target, other))
                if count == other
                    && types.size(source) == types.size(target)
                    && types.float(source) == types.float(target) =>
            {
                None
            }
            (Vector(source, _), Vector(target, _))
                if self.options.has_lax_vectors
                    && types.size(from) == types.size(to)
                    && types.is_integer(source)
                    && types.is_integer(target) =>
            {
                None
            }
            (Record(_) | NullPointer, _) if types.compatible(from, to) => None,
            (Void, _) => {
                return self.error(loc, "this expression is 'void', so it has no value to use");
            }
            _ => {
                let message = format!(
                    "incompatible types when {}",
                    self.describe(purpose, from, to)
                );
                return self.error(loc, message);
            }
        };
        if let Some((warning, complaint)) = complaint {
            let message = format!("{} {complaint}", self.describe(purpose, from, to));
            let mut diagnostic = Diagnostic::warning(loc, message);
            if matches!(
                warning,
                Warning::IncompatiblePointerTypes | Warning::IntConversion
            ) {
                diagnostic = self.lint().advise_on_pointer(expr, to, diagnostic);
            }
            self.session.violation(Some(warning), diagnostic);
        }
        self.convert(expr, to)
    }

    fn pointer_complaint(
        &mut self,
        expr: ExprId,
        source: Ty,
        target: Ty,
    ) -> Option<(Warning, String)> {
        let types = &self.unit.types;
        let is_atomic_alike = source.is(Qualifiers::ATOMIC) == target.is(Qualifiers::ATOMIC);
        if types.is_void(source) || types.is_void(target) {
            if (types.is_function(source) || types.is_function(target))
                && !self.is_null_constant(expr)
            {
                self.extension(
                    self.loc(expr),
                    "ISO C forbids conversions between pointers to functions and 'void *'",
                );
            }
        } else if !is_atomic_alike || !types.compatible_unqualified(source, target) {
            let unsigned = |ty| types.integer(ty).map(IntKind::to_unsigned);
            if !is_atomic_alike
                || unsigned(source).is_none()
                || unsigned(source) != unsigned(target)
            {
                return Some((
                    Warning::IncompatiblePointerTypes,
                    "mixes incompatible pointer types".to_owned(),
                ));
            }
            if self.session.wants(Warning::PointerSign)
                || self.session.warnings.is_enabled(Warning::Pedantic)
            {
                return Some((
                    Warning::PointerSign,
                    "changes the signedness of what is pointed to".to_owned(),
                ));
            }
        }
        let lost = source
            .qualifiers()
            .without(target.qualifiers() | Qualifiers::ATOMIC);
        if lost == Qualifiers::NONE || self.unit.types.is_function(source) {
            return None;
        }
        let complaint = format!("discards '{}'", lost.words().trim_end());
        let is_array = self.unit.types.is_array(source);
        let warning = if is_array {
            Warning::DiscardedArrayQualifiers
        } else {
            Warning::DiscardedQualifiers
        };
        Some((warning, complaint))
    }

    fn describe(&self, purpose: Purpose, from: Ty, to: Ty) -> String {
        let from = self.quote(from);
        let to = self.quote(to);
        match purpose {
            Purpose::Assignment => format!("assigning {from} to {to}"),
            Purpose::Initialization => format!("initializing {to} with {from}"),
            Purpose::Return => format!("returning {from} from a function whose result is {to}"),
            Purpose::Argument(position, None) => {
                format!("passing {from} for {to} in argument {position}")
            }
            Purpose::Argument(position, Some(callee)) => {
                let callee = self.text(callee);
                format!("passing {from} for {to} in argument {position} of '{callee}'")
            }
        }
    }
}
