//! Checks statements, and follows the flow of control through them.

use quad_base::{Diagnostic, Span, Warning, limits};

use super::Checker;
use super::types::{Use, Value};
use crate::ast::{Arm, Block, ExprId, ExprKind, Statement, StatementKind, SubroutineKind, Type};

/// Whether control can come out at the end of some statements.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Flow {
    Open,
    /// Only by skipping a loop whose body returns. The course's compiler overlooks this.
    Skippable,
    /// No, because of `while (true)`. The course's compiler wants a `return` after it all the same.
    Endless,
    Closed,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Loop {
    has_break: bool,
    has_continue: bool,
}

impl Checker<'_> {
    pub(super) fn block(&mut self, block: &Block) -> Flow {
        let mut flow = Flow::Open;
        let mut is_reported = false;
        for statement in block {
            if flow == Flow::Closed && !is_reported {
                is_reported = true;
                self.session.warn(
                    Warning::UnreachableStatement,
                    statement.span,
                    "this statement is unreachable",
                );
            }
            flow = flow.max(limits::with_stack(|| self.statement(statement)));
        }
        flow
    }

    fn statement(&mut self, statement: &Statement) -> Flow {
        match &statement.kind {
            StatementKind::Let { target, value } => self.assignment(*target, *value),
            StatementKind::Do(call) => drop(self.call(*call)),
            StatementKind::If { arms, otherwise } => {
                return self.branches(arms, otherwise.as_ref());
            }
            StatementKind::While { condition, body } => {
                return self.repetition(Some(*condition), body, &Vec::new());
            }
            StatementKind::For {
                start,
                condition,
                step,
                body,
            } => {
                self.block(start);
                return self.repetition(*condition, body, step);
            }
            StatementKind::Return(value) => {
                self.return_value(*value, statement.span);
                return Flow::Closed;
            }
            StatementKind::Break | StatementKind::Continue => {
                match (self.loops.last_mut(), &statement.kind) {
                    (Some(innermost), StatementKind::Break) => innermost.has_break = true,
                    (Some(innermost), _) => innermost.has_continue = true,
                    (None, _) => self
                        .session
                        .error(statement.span, "this statement is outside any loop"),
                }
                return Flow::Closed;
            }
        }
        Flow::Open
    }

    fn assignment(&mut self, target: ExprId, value: ExprId) {
        let ExprKind::Variable(name) = self.class.expressions[target].kind else {
            self.value(target);
            self.value(value);
            return;
        };
        let variable = self.variable(name, self.class.expressions[target].span);
        let given = self.value(value);
        if let Some(variable) = variable {
            self.usage.set(variable);
            self.expect(variable.ty, value, given, Use::Assigned, |checker| {
                format!("{} has type", checker.name(name))
            });
        }
    }

    fn branches(&mut self, arms: &[Arm], otherwise: Option<&Block>) -> Flow {
        let mut flow = Flow::Closed;
        for (position, arm) in arms.iter().enumerate() {
            self.value(arm.condition);
            if position == 0 {
                self.usage.enter_branch();
            }
            flow = flow.min(self.block(&arm.body));
        }
        flow = flow.min(otherwise.map_or(Flow::Open, |block| self.block(block)));
        self.usage.leave(self.session);
        flow
    }

    fn repetition(&mut self, condition: Option<ExprId>, body: &Block, step: &Block) -> Flow {
        self.usage.enter_loop();
        if let Some(condition) = condition {
            self.loop_condition(condition);
        }
        self.loops.push(Loop::default());
        let flow = self.block(body);
        let Loop {
            has_break,
            has_continue,
        } = self.loops.pop().unwrap_or_default();
        self.block(step);
        self.usage.leave(self.session);
        let is_always_true = condition
            .is_none_or(|id| matches!(self.class.expressions[id].kind, ExprKind::Boolean(true)));
        match flow {
            _ if has_break => Flow::Open,
            _ if is_always_true => Flow::Endless,
            Flow::Skippable | Flow::Closed if !has_continue => Flow::Skippable,
            _ => Flow::Open,
        }
    }

    fn loop_condition(&mut self, condition: ExprId) {
        let value = self.value(condition);
        let is_object = matches!(value, Value::Of(Type::Class(class)) if self.interfaces.class(class).is_some());
        if value.is_number() || is_object || matches!(value, Value::Text | Value::Null) {
            let message = format!(
                "this loop's condition is {}, not a boolean",
                value.describe(&self.session.names)
            );
            let warning = Diagnostic::warning(self.class.expressions[condition].span, message);
            self.warn(
                Warning::WhileCondition,
                warning.with_help("unlike 'if', a loop goes on only for true, which is -1"),
            );
        }
    }

    fn return_value(&mut self, value: Option<ExprId>, span: Span) {
        let name = self.name(self.subroutine.name.symbol);
        let is_this =
            value.is_some_and(|value| matches!(self.class.expressions[value].kind, ExprKind::This));
        match (
            self.subroutine.result,
            value.map(|value| (value, self.value(value))),
        ) {
            _ if self.subroutine.kind == SubroutineKind::Constructor && !is_this => {
                self.session.error(span, "a constructor must return 'this'");
            }
            (Type::Void, None) => {}
            (Type::Void, Some(_)) => self
                .session
                .error(span, format!("{name} is void, so it cannot return a value")),
            (ty, None) => {
                let message = format!(
                    "{name} must return a value of type '{}'",
                    ty.text(&self.session.names)
                );
                self.session.error(span, message);
            }
            (ty, Some((id, given))) => {
                self.expect(ty, id, given, Use::Passed, |_| format!("{name} returns"))
            }
        }
    }
}
