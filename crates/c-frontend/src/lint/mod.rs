//! Warnings about code that is valid but suspect. None may fire where gcc's of the same name would not.
//!
//! The checker tells the [`Linter`] of each event below, and knows nothing of the warnings. They can read the unit but
//! not change it, so none can alter a program. Each event lists its warnings, behind a test that is cheap when they are
//! off.

mod constants;
mod flow;
mod format;
mod parentheses;
mod sign_compare;
mod switch;
mod unused;

use quad_base::{Loc, Session, Span, Symbol, Warning};

pub(crate) use self::unused::{alias_targets, is_excused_by_pragma};
use crate::Unit;
use crate::ast::{BinaryOp, CompareOp, ExprId, ExprKind, FunctionBody, Switch};
use crate::constant::Evaluator;
use crate::types::Ty;
use crate::unit::{DeclId, Name};

/// In operations. A condition is evaluated again with each one around it, so without a bound nesting is quadratic.
const LARGEST_KNOWN_CONDITION: usize = 1000;

pub(crate) struct Linter<'a> {
    pub unit: &'a Unit,
    pub session: &'a mut Session,
    /// Whether the event is in an operand that is never evaluated.
    pub is_unevaluated: bool,
}

/// The events.
impl Linter<'_> {
    /// `expr` is about to be compared with zero.
    #[inline]
    pub fn condition(&mut self, expr: ExprId) {
        if let ExprKind::Assign {
            is_parenthesized: false,
            ..
        } = self.kind(expr)
        {
            parentheses::assignment_as_condition(self, expr);
        }
    }

    /// An operator on two integers, before they are converted.
    #[inline]
    pub fn integer_operation(&mut self, op: BinaryOp, right: ExprId, loc: Loc) {
        if matches!(op, BinaryOp::Divide | BinaryOp::Remainder) {
            constants::division_by_zero(self, right, loc);
        }
    }

    /// Two numbers are compared as the type `common`.
    #[inline]
    pub fn comparison(&mut self, op: CompareOp, operands: [ExprId; 2], common: Ty, loc: Loc) {
        if self.session.wants(Warning::SignCompare) {
            sign_compare::check(self, op, operands, common, loc);
        }
    }

    /// A number is converted as if by assignment.
    #[inline]
    pub fn conversion(&mut self, expr: ExprId, to: Ty) {
        if let ExprKind::Integer(value) = self.kind(expr) {
            constants::narrowed_literal(self, expr, value, to);
        }
    }

    /// A function with variable arguments is called by name.
    pub fn variadic_call(&mut self, function: DeclId, arguments: &[ExprId]) {
        if self.session.wants(Warning::Format) {
            format::check(self, function, arguments);
        }
    }

    /// `expr` is evaluated, and its value is dropped.
    #[inline]
    pub fn discarded(&mut self, expr: ExprId) {
        if let ExprKind::Call { callee, .. } = self.kind(expr) {
            unused::result(self, expr, callee);
        } else if self.session.wants(Warning::UnusedValue) {
            unused::value(self, expr);
        }
    }

    pub fn switch(&mut self, value: ExprId, cases: &Switch, loc: Loc) {
        if self.session.wants(Warning::Switch) {
            switch::missing_enumerators(self, value, cases, loc);
        }
    }

    /// A definition has been read to its end.
    pub fn function(&mut self, definition: &FunctionBody) {
        unused::locals(self, definition);
        unused::labels(self, definition);
        let wants_flow =
            self.session.wants(Warning::ReturnType) || self.session.wants(Warning::Uninitialized);
        if wants_flow && !self.session.has_errors() {
            flow::check(self, definition);
        }
    }

    /// At the end of the file, `id` has internal linkage. `aliased` is from [`alias_targets`].
    pub fn internal_entity(&mut self, id: DeclId, aliased: &[Symbol]) {
        unused::internal_entity(self, id, aliased);
    }
}

/// What the warnings share.
impl Linter<'_> {
    /// What `condition` is, if it is constant and that could silence a warning.
    pub fn known_truth(&self, condition: ExprId) -> Option<bool> {
        if self.session.warnings.silent || !self.unit.types.is_integer(self.ty(condition)) {
            return None;
        }
        let mut evaluator = Evaluator::new(self.unit);
        evaluator.budget = LARGEST_KNOWN_CONDITION;
        Some(evaluator.number(condition)? != 0)
    }

    /// Warns about what an operation computes, which only matters if it can run.
    fn warn_if_evaluated(&mut self, warning: Warning, loc: Loc, message: impl Into<String>) {
        if !self.is_unevaluated {
            self.session.warn(warning, loc, message);
        }
    }

    #[inline]
    fn kind(&self, expr: ExprId) -> ExprKind {
        self.unit.ast.exprs[expr].kind
    }

    #[inline]
    fn ty(&self, expr: ExprId) -> Ty {
        self.unit.ast.exprs[expr].ty
    }

    fn loc(&self, expr: ExprId) -> Loc {
        self.unit.ast.exprs[expr].loc
    }

    fn quote(&self, ty: Ty) -> String {
        self.unit.quoted_type(ty, &self.session.names)
    }

    /// The text of a name, and what it covers.
    fn spell(&self, name: Name) -> (String, Span) {
        let names = &self.session.names;
        (names.text(name.symbol).into_owned(), name.span(names))
    }
}
