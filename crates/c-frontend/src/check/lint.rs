//! Warnings about code that is valid but suspect. None may fire where gcc's of the same name would not.

use quad_base::{Diagnostic, Loc, Symbol, Warning};

use super::{Checker, Name};
use crate::ast::{BinaryOp, CastKind, CompareOp, ExprId, ExprKind, FunctionBody, Switch, UnaryOp};
use crate::attribute::Attribute;
use crate::builtin::Builtin;
use crate::constant::Evaluator;
use crate::types::{IntKind, Qualifiers, Ty, TypeKind};
use crate::unit::{Decl, DeclId, DeclKind, Label, Linkage, State};

/// In operations. A condition is evaluated again with each one around it, so without a bound nesting is quadratic.
const LARGEST_KNOWN_CONDITION: usize = 1000;

impl Checker<'_> {
    /// What `condition` is, if it is constant and that could silence a warning.
    pub fn known_truth(&self, condition: ExprId) -> Option<bool> {
        if self.session.warnings.silent || !self.unit.types.is_integer(self.ty(condition)) {
            return None;
        }
        let mut evaluator = Evaluator::new(&self.unit);
        evaluator.budget = LARGEST_KNOWN_CONDITION;
        evaluator.number(condition).map(|value| value != 0)
    }

    /// Warns about what an operation computes, which only matters if it can run.
    fn warn_if_evaluated(&mut self, warning: Warning, loc: Loc, message: impl Into<String>) {
        if !self.is_unevaluated {
            self.session.warn(warning, loc, message);
        }
    }

    pub(super) fn lint_assignment_as_condition(&mut self, assignment: ExprId) {
        let diagnostic = Diagnostic::warning(
            self.loc(assignment),
            "this assignment is used as a condition",
        );
        let diagnostic = diagnostic.with_help(
            "write '==' to compare, or put the assignment in parentheses if it is meant",
        );
        self.session.report(Diagnostic {
            warning: Some(Warning::Parentheses),
            ..diagnostic
        });
    }

    #[inline]
    pub(super) fn lint_integer_operands(&mut self, op: BinaryOp, right: ExprId, loc: Loc) {
        if matches!(
            (op, self.node(right).kind),
            (BinaryOp::Divide | BinaryOp::Remainder, ExprKind::Integer(0))
        ) && !loc.is_expanded()
        {
            self.warn_if_evaluated(Warning::DivByZero, loc, "division by zero");
        }
    }

    #[inline]
    pub(super) fn lint_comparison(
        &mut self,
        op: CompareOp,
        operands: [ExprId; 2],
        common: Ty,
        loc: Loc,
    ) {
        if !self.session.wants(Warning::SignCompare)
            || self
                .unit
                .types
                .integer(common)
                .is_none_or(IntKind::is_signed)
        {
            return;
        }
        let Some(signed) = operands
            .iter()
            .position(|&operand| self.unit.types.is_signed(self.ty(operand)))
        else {
            return;
        };
        let other = operands[1 - signed];
        let fits_signed = |value: i128| value >> (self.unit.types.size(common) * 8 - 1) == 0;
        let is_small_constant = op.is_equality() && self.folded(other).is_some_and(fits_signed);
        if !is_small_constant && self.may_be_negative(operands[signed], 0) {
            let [left, right] = operands.map(|operand| self.quote(self.ty(operand)));
            self.warn_if_evaluated(
                Warning::SignCompare,
                loc,
                format!(
                    "comparison of {left} with {right}, which treats a negative value as a huge one"
                ),
            );
        }
    }

    /// Errs towards no.
    fn may_be_negative(&self, expr: ExprId, depth: u32) -> bool {
        let may_be = |operand| depth < 16 && self.may_be_negative(operand, depth + 1);
        if let Some(value) = self.folded(expr) {
            return value < 0;
        }
        self.unit.types.is_signed(self.ty(expr))
            && match self.node(expr).kind {
                ExprKind::Cast {
                    kind: CastKind::Load,
                    operand,
                    ..
                } => {
                    self.unit.types.is_signed(self.ty(operand))
                        && !matches!(self.kind(self.ty(operand)), TypeKind::Enum(_))
                }
                ExprKind::Cast { operand, .. } => may_be(operand),
                ExprKind::Binary {
                    op: BinaryOp::BitAnd,
                    left,
                    right,
                    ..
                } => may_be(left) && may_be(right),
                ExprKind::Binary {
                    op: BinaryOp::Remainder | BinaryOp::ShiftRight,
                    left,
                    ..
                } => may_be(left),
                ExprKind::Binary { left, right, .. } => may_be(left) || may_be(right),
                ExprKind::Unary(op, _) => op != UnaryOp::Not,
                kind => {
                    matches!(
                        kind,
                        ExprKind::Call { .. }
                            | ExprKind::PointerDifference(..)
                            | ExprKind::Update { .. }
                    )
                }
            }
    }

    pub(super) fn lint_narrowed_literal(&mut self, value: i64, from: Ty, to: Ty, loc: Loc) {
        let (Some(from), Some(kind)) = (self.unit.types.integer(from), self.unit.types.integer(to))
        else {
            return;
        };
        let value = from.wrap(value.into());
        if kind != IntKind::Bool && value > 0 && !kind.to_unsigned().holds(value) {
            self.warn_if_evaluated(
                Warning::Overflow,
                loc,
                format!(
                    "{value} does not fit in {}, and becomes {}",
                    self.quote(to),
                    kind.wrap(value)
                ),
            );
        }
    }

    /// `expr` is evaluated, and its value is dropped.
    pub(super) fn lint_discarded(&mut self, expr: ExprId) {
        let node = self.node(expr);
        match node.kind {
            ExprKind::Assign { target, .. } => {
                if let ExprKind::Name(decl) = self.node(target).kind {
                    let usage = &mut self.unit.decls[decl].usage;
                    usage.assignments = usage.assignments.saturating_add(1);
                }
            }
            ExprKind::Call { callee, .. } => {
                if let ExprKind::Name(decl) = self.node(self.unit.ast.as_written(callee)).kind
                    && self.unit.decls[decl]
                        .attributes
                        .has(Attribute::WarnUnusedResult)
                    && !self.unit.types.is_void(node.ty)
                {
                    let name = Name {
                        symbol: self.unit.decls[decl].name,
                        loc: node.loc,
                    };
                    self.session.warn(
                        Warning::UnusedResult,
                        self.span(name),
                        format!("the result of '{}' is ignored", self.text(name.symbol)),
                    );
                }
            }
            _ if self.session.wants(Warning::UnusedValue)
                && !node.loc.is_expanded()
                && self.is_useless(expr) =>
            {
                self.session.warn(
                    Warning::UnusedValue,
                    node.loc,
                    "the value of this expression is computed and not used",
                );
            }
            _ => {}
        }
    }

    fn is_useless(&self, expr: ExprId) -> bool {
        let node = self.node(expr);
        !node.ty.is_error()
            && !node.ty.is(Qualifiers::VOLATILE | Qualifiers::ATOMIC)
            && !self.unit.types.is_void(node.ty)
            && match node.kind {
                ExprKind::Builtin { builtin, .. } => builtin == Builtin::StringLength,
                ExprKind::Integer(_)
                | ExprKind::Name(_)
                | ExprKind::Member { .. }
                | ExprKind::Subscript { .. }
                | ExprKind::Deref(_) => true,
                kind => matches!(
                    kind,
                    ExprKind::Binary { .. }
                        | ExprKind::Compare(..)
                        | ExprKind::Unary(..)
                        | ExprKind::PointerOffset { .. }
                ),
            }
    }

    pub(super) fn lint_switch(&mut self, value: ExprId, switch: &Switch, loc: Loc) {
        let ty = self.ty(self.unit.ast.as_written(value));
        let TypeKind::Enum(id) = self.kind(ty) else {
            return;
        };
        if switch.default.is_some()
            || !self.session.wants(Warning::Switch)
            || self.folded(value).is_some()
        {
            return;
        }
        let is_handled = |value: i128| {
            switch
                .cases
                .get(switch.cases.partition_point(|case| case.high < value))
                .is_some_and(|case| case.low <= value)
        };
        let missing = self.enumerator_values(id).filter(|&(decl, value)| {
            !is_handled(value) && !self.unit.decls[decl].attributes.has(Attribute::Unused)
        });
        let names: Vec<String> = missing
            .map(|(decl, _)| format!("'{}'", self.text(self.unit.decls[decl].name)))
            .take(8)
            .collect();
        if !names.is_empty() {
            self.session.warn(
                Warning::Switch,
                loc.span("switch".len()),
                format!("this 'switch' does not handle {}", names.join(", ")),
            );
        }
    }

    pub(super) fn lint_function(&mut self, definition: &FunctionBody) {
        for id in definition.decls.iter() {
            let decl = &self.unit.decls[id];
            if decl.usage.mentions == decl.usage.assignments
                && self.unit.scopes[decl.scope].owner == Some(definition.decl)
            {
                self.lint_unread(id, definition);
            }
        }
        for id in definition.labels.iter() {
            let Label {
                name,
                loc,
                function,
                is_used,
                ..
            } = self.unit.labels[id];
            if !is_used && name != Symbol::EMPTY && function == definition.decl {
                self.session.warn(
                    Warning::UnusedLabel,
                    self.span(Name { symbol: name, loc }),
                    format!("the label '{}' is not used", self.text(name)),
                );
            }
        }
        if !self.session.has_errors()
            && (self.session.wants(Warning::ReturnType)
                || self.session.wants(Warning::Uninitialized))
        {
            self.lint_flow(definition);
        }
    }

    fn lint_unread(&mut self, id: DeclId, definition: &FunctionBody) {
        let decl = &self.unit.decls[id];
        let (warning, what, state) = match (decl.kind, decl.usage.mentions) {
            _ if decl.linkage != Linkage::None || !decl.is_variable() => return,
            (DeclKind::Parameter { .. }, 0) if definition.params.contains(&id) => {
                (Warning::UnusedParameter, "parameter", "not used")
            }
            (DeclKind::Parameter { .. }, _) | (_, u8::MAX) => return,
            (_, 0) => (Warning::UnusedVariable, "variable", "not used"),
            _ => (
                Warning::UnusedButSetVariable,
                "variable",
                "set but never read",
            ),
        };
        if self.session.wants(warning) && !may_be_unused(decl) && !self.session.has_errors() {
            self.session.warn(
                warning,
                self.decl_span(id),
                format!("the {what} '{}' is {state}", self.text(decl.name)),
            );
        }
    }

    /// Remembers that the pragmas in force excuse `id` from the warnings given at the end of the file.
    pub(super) fn note_unused_policy(&mut self, id: DeclId) {
        let warning = if self.unit.decls[id].is_variable() {
            Warning::UnusedVariable
        } else {
            Warning::UnusedFunction
        };
        if self.session.warnings.all && !self.session.wants(warning) {
            self.unit.decls[id].attributes.add(Attribute::Unused);
        }
    }

    pub(super) fn lint_unit(&mut self) {
        let targets = self
            .unit
            .decls
            .as_slice()
            .iter()
            .flat_map(|decl| decl.attributes.iter());
        let aliased: Vec<Symbol> = targets
            .filter_map(|attribute| {
                if let Attribute::Alias(name) | Attribute::Ifunc(name) = attribute {
                    Some(name)
                } else {
                    None
                }
            })
            .collect();
        for id in self.unit.decls.ids() {
            let decl = &self.unit.decls[id];
            let is_nested = matches!(decl.kind, DeclKind::NestedFunction { .. });
            if decl.linkage != Linkage::Internal && !is_nested {
                continue;
            }
            let (span, name) = (self.decl_span(id), decl.name);
            if decl.state == State::Declared && is_nested {
                self.error(
                    span,
                    format!(
                        "the nested function '{}' is declared but never defined",
                        self.text(name)
                    ),
                );
            } else if decl.state == State::Declared && decl.usage.mentions > 0 {
                self.violation(
                    None,
                    span,
                    format!(
                        "the 'static' function '{}' is used but never defined",
                        self.text(name)
                    ),
                );
            } else if decl.usage.mentions == 0
                && !may_be_unused(decl)
                && !decl.inline.is_requested
                && !decl.is_constant()
                && !is_nested
            {
                let (warning, what) = if decl.is_variable() {
                    (Warning::UnusedVariable, "variable")
                } else {
                    (Warning::UnusedFunction, "function")
                };
                if self.session.wants(warning)
                    && !self.session.has_errors()
                    && !aliased.contains(&name)
                {
                    self.session.warn(
                        warning,
                        span,
                        format!("the {what} '{}' is not used", self.text(name)),
                    );
                }
            }
        }
    }
}

fn may_be_unused(decl: &Decl) -> bool {
    use Attribute::*;
    decl.name == Symbol::EMPTY
        || decl.ty.is(Qualifiers::VOLATILE)
        || decl.attributes.iter().any(|attribute| {
            matches!(
                attribute,
                Unused | Used | Constructor(_) | Destructor(_) | Alias(_) | WeakRef(_)
            )
        })
}
