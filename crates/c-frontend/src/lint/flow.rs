//! `-Wreturn-type` and `-Wuninitialized`, which need the order of execution.
//!
//! This is reachability and definite assignment, as a Java compiler checks them, but turned round so as never to cry
//! wolf. One walk goes over a function in the order of its text. It knows whether this point can be reached, and which
//! variables nothing so far may have set. Where a loop or a label lets later text run first, it stays quiet.
//!
//! ```c
//! int x; if (c) x = 1; return x;    // Quiet: something may have set x.
//! int x; return x;                  // 'x' is read before it is set
//! ```

use quad_base::limits::with_stack;
use quad_base::{Diagnostic, Loc, Warning};
use rustc_hash::FxHashSet;

use super::Linter;
use crate::Unit;
use crate::ast::{CastKind, ExprId, ExprKind, FunctionBody, StmtId, StmtKind, Switch};
use crate::attribute::Attribute;
use crate::builtin::Builtin;
use crate::constant::Evaluator;
use crate::types::Qualifiers;
use crate::unit::{DeclId, LabelId, Name};

pub fn check(lint: &mut Linter, definition: &FunctionBody) {
    let unit = lint.unit;
    let mut walk = Walk {
        unit,
        is_reachable: true,
        exits: Exits::default(),
        may_repeat: 0,
        unset: FxHashSet::default(),
        reads: Vec::new(),
        entered: FxHashSet::default(),
    };
    walk.statement(definition.body);

    for (id, loc) in walk.reads {
        let (name, span) = lint.spell(Name::new(unit.decls[id].name, loc));
        let (_, declared) = lint.spell(unit.name_of(id));
        let message = format!("'{name}' is read before it is set");
        let mut diagnostic =
            Diagnostic::warning(span, message).with_note(declared, "it is declared here");
        diagnostic.warning = Some(Warning::Uninitialized);
        lint.session.report(diagnostic);
    }

    let (name, _) = lint.spell(unit.name_of(definition.decl));
    if let StmtKind::Block { end, .. } = unit.ast.stmts[definition.body].kind
        && let Some(function) = unit.types.function(definition.ty)
        && walk.is_reachable
        && !unit.types.is_void(function.result)
        && name != "main"
    {
        let message = format!("'{name}' can reach its end without returning a value");
        lint.session.warn(Warning::ReturnType, end, message);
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

    is_reachable: bool,
    exits: Exits,
    /// Above zero, later text may run before this point.
    may_repeat: u32,
    /// The variables that nothing earlier in the text may have set.
    unset: FxHashSet<DeclId>,
    reads: Vec<(DeclId, Loc)>,
    /// The labels that a reachable jump goes to.
    entered: FxHashSet<LabelId>,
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
        let after_true = self.from(before && truth != Some(false), if_true);
        let after_false = self.from(before && truth != Some(true), if_false);
        self.is_reachable = after_true || after_false;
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

    /// A loop, whose test comes first or last, or is missing.
    fn repeat(
        &mut self,
        first_test: Option<ExprId>,
        body: StmtId,
        step: Option<ExprId>,
        last_test: Option<ExprId>,
    ) {
        let truth = match first_test.or(last_test) {
            Some(condition) => self.truth(condition),
            None => Some(true),
        };
        self.may_repeat += 1;
        if let Some(condition) = first_test {
            self.expression(condition);
        }
        let may_skip = self.is_reachable && first_test.is_some();
        let outer = std::mem::take(&mut self.exits);
        self.statement(body);
        let exits = std::mem::replace(&mut self.exits, outer);
        self.is_reachable |= exits.continues;
        if let Some(expr) = step.or(last_test) {
            self.expression(expr);
        }
        self.may_repeat -= 1;
        let test_may_fail = (self.is_reachable || may_skip) && truth != Some(true);
        self.is_reachable = exits.breaks || test_may_fail;
    }

    fn switch(&mut self, value: ExprId, body: StmtId, switch: &Switch) {
        self.expression(value);
        let known = Evaluator::new(self.unit).number(value);
        let mut may_miss = self.is_reachable;
        for case in &switch.cases {
            let is_certain = known.is_some_and(|value| (case.low..=case.high).contains(&value));
            if self.is_reachable && (is_certain || known.is_none()) {
                self.entered.insert(case.label);
            }
            may_miss &= !is_certain;
        }
        if may_miss {
            self.entered.extend(switch.default);
        }
        let outer_breaks = std::mem::take(&mut self.exits.breaks);
        self.from(false, |walk| walk.statement(body));
        self.is_reachable |= self.exits.breaks || may_miss && switch.default.is_none();
        self.exits.breaks = outer_breaks;
    }

    fn declaration(&mut self, id: DeclId) {
        let decl = &self.unit.decls[id];
        let is_plain =
            decl.is_automatic() && !decl.ty.is(Qualifiers::VOLATILE) && decl.attributes.is_empty();
        if is_plain && !decl.usage.is_captured && self.unit.types.is_scalar(decl.ty) {
            self.unset.insert(id);
        }
    }

    /// Control goes elsewhere. Gives whether it was here.
    fn leave(&mut self) -> bool {
        std::mem::take(&mut self.is_reachable)
    }

    fn statement(&mut self, stmt: StmtId) {
        let ast = &self.unit.ast;
        with_stack(|| match ast.stmts[stmt].kind {
            StmtKind::Null => {}
            StmtKind::Expr(expr) | StmtKind::Yield(expr) => self.expression(expr),
            StmtKind::Block { items, .. } => {
                for &item in &ast.items[items] {
                    self.statement(item);
                }
            }
            StmtKind::Declare {
                decl, initializer, ..
            } => match initializer {
                Some(initializer) => {
                    for value in ast.initializers[initializer].values() {
                        self.expression(value);
                    }
                }
                None => self.declaration(decl),
            },
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => {
                let if_false = |walk: &mut Self| {
                    if let Some(otherwise) = otherwise {
                        walk.statement(otherwise);
                    }
                };
                self.either(condition, |walk| walk.statement(then), if_false);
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
            } => self.switch(value, body, &ast.switches[switch]),
            StmtKind::Label(label) => {
                self.is_reachable |= self.entered.contains(&label);
                self.may_repeat += u32::from(self.unit.labels[label].is_used);
            }
            StmtKind::Goto(label) => {
                if self.leave() {
                    self.entered.insert(label);
                }
            }
            StmtKind::Break => self.exits.breaks |= self.leave(),
            StmtKind::Continue => self.exits.continues |= self.leave(),
            StmtKind::IndirectGoto(value) | StmtKind::Return(Some(value)) => {
                self.expression(value);
                self.is_reachable = false;
            }
            StmtKind::Return(None) => self.is_reachable = false,
            StmtKind::Asm(asm) => {
                for operand in ast.asms[asm].outputs.iter().chain(&ast.asms[asm].inputs) {
                    self.expression(operand.expr);
                }
            }
        });
    }

    fn expression(&mut self, expr: ExprId) {
        let ast = &self.unit.ast;
        with_stack(|| match ast.exprs[expr].kind {
            ExprKind::Cast {
                kind: CastKind::Load,
                operand: object,
                ..
            }
            | ExprKind::Update { target: object, .. }
                if self.read(object) => {}
            ExprKind::Cast {
                kind: CastKind::ToVoid,
                operand,
                ..
            } if matches!(ast.exprs[operand].kind, ExprKind::Name(_)) => {}
            // Any other use of a variable may set it.
            ExprKind::Name(decl) => {
                self.unset.remove(&decl);
            }
            ExprKind::Assign { target, value, .. } => {
                self.expression(value);
                self.expression(target);
            }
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
            ExprKind::And(..) | ExprKind::Or(..) => {
                self.condition(expr);
            }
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

    /// Gives whether `object` is a variable that is read too early.
    fn read(&mut self, object: ExprId) -> bool {
        let node = self.unit.ast.exprs[object];
        let ExprKind::Name(decl) = node.kind else {
            return false;
        };
        let may_be_set_later = self.may_repeat > 0 && self.unit.decls[decl].usage.is_modified;
        let is_early = self.is_reachable && !may_be_set_later && self.unset.remove(&decl);
        if is_early {
            self.reads.push((decl, node.loc));
        }
        is_early
    }

    /// Types do not record `noreturn`, so once one pointer has it, any might.
    fn may_not_return(&self, callee: ExprId) -> bool {
        let Unit { ast, decls, .. } = self.unit;
        match ast.exprs[ast.as_written(callee)].kind {
            ExprKind::Name(id) if !decls[id].is_variable() => {
                decls[id].attributes.has(Attribute::NoReturn)
            }
            _ => self.unit.has_noreturn_pointer,
        }
    }
}
