//! The warnings that need the order of execution: a missing `return`, and a variable that is read before it is set.
//!
//! One walk goes over a function in the order of its text. Where it is unsure, it stays quiet.

use quad_base::limits::with_stack;
use quad_base::{Diagnostic, Loc, Warning};
use rustc_hash::FxHashSet;

use super::{Checker, Name};
use crate::Unit;
use crate::ast::{CastKind, ExprId, ExprKind, FunctionBody, StmtId, StmtKind};
use crate::attribute::Attribute;
use crate::builtin::Builtin;
use crate::constant::Evaluator;
use crate::types::Qualifiers;
use crate::unit::DeclId;

impl Checker<'_> {
    pub(super) fn lint_flow(&mut self, definition: &FunctionBody) {
        let mut walk = Walk {
            unit: &self.unit,
            has_noreturn_pointer: self.has_noreturn_pointer,
            is_reachable: true,
            exits: Exits::default(),
            may_repeat: 0,
            unset: FxHashSet::default(),
            reads: Vec::new(),
            entered: FxHashSet::default(),
        };
        walk.statement(definition.body);
        let Walk {
            is_reachable,
            reads,
            ..
        } = walk;
        for (id, loc) in reads {
            let name = Name {
                symbol: self.unit.decls[id].name,
                loc,
            };
            let diagnostic = Diagnostic::warning(
                self.span(name),
                format!("'{}' is read before it is set", self.text(name.symbol)),
            );
            self.session.report(Diagnostic {
                warning: Some(Warning::Uninitialized),
                ..diagnostic.with_note(self.decl_span(id), "it is declared here")
            });
        }
        let returns_value = self
            .unit
            .types
            .function(definition.ty)
            .is_some_and(|function| !self.unit.types.is_void(function.result));
        let name = self.text(self.unit.decls[definition.decl].name);
        if let StmtKind::Block { end, .. } = self.unit.ast.stmts[definition.body].kind
            && is_reachable
            && returns_value
            && name != "main"
        {
            self.session.warn(
                Warning::ReturnType,
                end,
                format!("'{name}' can reach its end without returning a value"),
            );
        }
    }
}

/// The reachable jumps out of the innermost loop or `switch`.
#[derive(Default, Clone, Copy)]
struct Exits {
    breaks: bool,
    continues: bool,
}

struct Walk<'a> {
    unit: &'a Unit,
    has_noreturn_pointer: bool,
    is_reachable: bool,
    exits: Exits,
    /// Above zero, later text may run before this point.
    may_repeat: u32,
    /// The variables that nothing earlier in the text may have set.
    unset: FxHashSet<DeclId>,
    reads: Vec<(DeclId, Loc)>,
    /// The labels that a reachable jump goes to.
    entered: FxHashSet<crate::unit::LabelId>,
}

impl Walk<'_> {
    fn truth(&self, condition: ExprId) -> Option<bool> {
        Evaluator::new(self.unit).truth(condition)
    }

    /// Walks `visit` from a start that may be reachable, and gives whether its end is.
    fn from(&mut self, is_reachable: bool, visit: impl FnOnce(&mut Self)) -> bool {
        self.is_reachable = is_reachable;
        visit(self);
        self.is_reachable
    }

    /// Walks `condition`, and then each branch. Gives the condition's truth, if that is constant.
    fn either(
        &mut self,
        condition: ExprId,
        if_true: impl FnOnce(&mut Self),
        if_false: impl FnOnce(&mut Self),
    ) -> Option<bool> {
        let truth = self.condition(condition);
        let before = self.is_reachable;
        self.is_reachable = self.from(before && truth != Some(false), if_true)
            | self.from(before && truth != Some(true), if_false);
        truth
    }

    /// Walks `expr`, and gives its truth. A chain of `&&` or `||` is evaluated on the way, and so only once.
    fn condition(&mut self, expr: ExprId) -> Option<bool> {
        let mut rest = None;
        with_stack(|| match self.unit.ast.exprs[expr].kind {
            ExprKind::And(left, right) => {
                Some(self.either(left, |walk| rest = walk.condition(right), |_| {})? && rest?)
            }
            ExprKind::Or(left, right) => {
                Some(self.either(left, |_| {}, |walk| rest = walk.condition(right))? || rest?)
            }
            _ => {
                self.expression(expr);
                self.truth(expr)
            }
        })
    }

    fn repeat(
        &mut self,
        first_test: Option<ExprId>,
        body: StmtId,
        step: Option<ExprId>,
        last_test: Option<ExprId>,
    ) {
        let truth = first_test
            .or(last_test)
            .map_or(Some(true), |condition| self.truth(condition));
        self.may_repeat += 1;
        first_test.inspect(|&condition| self.expression(condition));
        let is_skipped = self.is_reachable && first_test.is_some();
        let outer = std::mem::take(&mut self.exits);
        self.statement(body);
        let exits = std::mem::replace(&mut self.exits, outer);
        self.is_reachable |= exits.continues;
        step.or(last_test).inspect(|&expr| self.expression(expr));
        self.may_repeat -= 1;
        self.is_reachable =
            exits.breaks || (self.is_reachable || is_skipped) && truth != Some(true);
    }

    fn statement(&mut self, stmt: StmtId) {
        let ast = &self.unit.ast;
        with_stack(|| match ast.stmts[stmt].kind {
            StmtKind::Null => {}
            StmtKind::Expr(expr) | StmtKind::Yield(expr) => self.expression(expr),
            StmtKind::Block { items, .. } => ast.items[items]
                .iter()
                .for_each(|&item| self.statement(item)),
            StmtKind::Declare {
                decl,
                initializer: None,
                ..
            } => {
                let variable = &self.unit.decls[decl];
                let is_plain = variable.is_automatic()
                    && !variable.ty.is(Qualifiers::VOLATILE)
                    && variable.attributes.is_empty();
                if is_plain && !variable.usage.is_captured && self.unit.types.is_scalar(variable.ty)
                {
                    self.unset.insert(decl);
                }
            }
            StmtKind::Declare {
                initializer: Some(initializer),
                ..
            } => ast.initializers[initializer]
                .values()
                .for_each(|value| self.expression(value)),
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => {
                self.either(
                    condition,
                    |walk| walk.statement(then),
                    |walk| otherwise.into_iter().for_each(|stmt| walk.statement(stmt)),
                );
            }
            StmtKind::While { condition, body } => self.repeat(Some(condition), body, None, None),
            StmtKind::DoWhile { body, condition } => self.repeat(None, body, None, Some(condition)),
            StmtKind::For {
                condition,
                step,
                body,
            } => self.repeat(condition, body, step, None),
            StmtKind::Switch {
                value,
                body,
                switch,
            } => {
                self.expression(value);
                let (switch, known) = (
                    &ast.switches[switch],
                    Evaluator::new(self.unit).number(value),
                );
                let cases = switch.cases.iter().filter(|case| {
                    known.is_none_or(|value| (case.low..=case.high).contains(&value))
                });
                let labels: Vec<_> = cases
                    .map(|case| case.label)
                    .filter(|_| self.is_reachable)
                    .collect();
                let may_miss = self.is_reachable && (known.is_none() || labels.is_empty());
                self.entered.extend(
                    labels
                        .into_iter()
                        .chain(switch.default.filter(|_| may_miss)),
                );
                let outer = std::mem::replace(&mut self.exits.breaks, false);
                self.from(false, |walk| walk.statement(body));
                self.is_reachable |= std::mem::replace(&mut self.exits.breaks, outer)
                    || may_miss && switch.default.is_none();
            }
            StmtKind::Label(label) => {
                self.is_reachable |= self.entered.contains(&label);
                self.may_repeat += u32::from(self.unit.labels[label].is_used);
            }
            StmtKind::Goto(label) => self
                .entered
                .extend(std::mem::take(&mut self.is_reachable).then_some(label)),
            StmtKind::Break => self.exits.breaks |= std::mem::take(&mut self.is_reachable),
            StmtKind::Continue => self.exits.continues |= std::mem::take(&mut self.is_reachable),
            StmtKind::IndirectGoto(value) | StmtKind::Return(Some(value)) => {
                self.expression(value);
                self.is_reachable = false;
            }
            StmtKind::Return(None) => self.is_reachable = false,
            StmtKind::Asm(asm) => ast.asms[asm]
                .outputs
                .iter()
                .chain(&ast.asms[asm].inputs)
                .for_each(|operand| self.expression(operand.expr)),
        });
    }

    fn expression(&mut self, expr: ExprId) {
        let ast = &self.unit.ast;
        with_stack(|| match ast.exprs[expr].kind {
            ExprKind::Cast {
                kind: CastKind::Load,
                operand: place,
                ..
            }
            | ExprKind::Update { target: place, .. }
                if self.read(place) => {}
            ExprKind::Cast {
                kind: CastKind::ToVoid,
                operand,
                ..
            } if matches!(ast.exprs[operand].kind, ExprKind::Name(_)) => {}
            // Any other use of a variable may set it.
            ExprKind::Name(decl) => _ = self.unset.remove(&decl),
            ExprKind::Assign { target, value, .. } => [value, target]
                .into_iter()
                .for_each(|operand| self.expression(operand)),
            ExprKind::Statements(block) => self.statement(block),
            ExprKind::Conditional {
                condition,
                if_true,
                if_false,
            } => {
                self.either(
                    condition,
                    |walk| walk.expression(if_true),
                    |walk| walk.expression(if_false),
                );
            }
            ExprKind::And(..) | ExprKind::Or(..) => _ = self.condition(expr),
            ExprKind::Builtin {
                builtin: Builtin::IsConstant | Builtin::ObjectSize { .. },
                ..
            } => {}
            kind => {
                ast.for_each_operand(expr, |operand| self.expression(operand));
                self.is_reachable &= match kind {
                    ExprKind::Builtin { builtin, .. } => !matches!(
                        builtin,
                        Builtin::Trap | Builtin::Unreachable | Builtin::LongJump
                    ),
                    ExprKind::Call { callee, .. } => !self.may_not_return(callee),
                    _ => true,
                };
            }
        });
    }

    /// Gives whether `place` is a variable that is read too early.
    fn read(&mut self, place: ExprId) -> bool {
        let node = self.unit.ast.exprs[place];
        let ExprKind::Name(decl) = node.kind else {
            return false;
        };
        let may_be_set_later = self.may_repeat > 0 && self.unit.decls[decl].usage.is_modified;
        let is_early = self.is_reachable && !may_be_set_later && self.unset.remove(&decl);
        self.reads.extend(is_early.then_some((decl, node.loc)));
        is_early
    }

    /// Types do not record `noreturn`, so once one pointer has it, any might.
    fn may_not_return(&self, callee: ExprId) -> bool {
        let Unit { ast, decls, .. } = self.unit;
        match ast.exprs[ast.as_written(callee)].kind {
            ExprKind::Name(id) if !decls[id].is_variable() => {
                decls[id].attributes.has(Attribute::NoReturn)
            }
            _ => self.has_noreturn_pointer,
        }
    }
}
