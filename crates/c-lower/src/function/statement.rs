//! Statements, other than `switch` and `asm`.

use quad_base::Symbol;
use quad_base::limits::with_stack;
use quad_c_frontend::ast::{ExprId, StmtId, StmtKind};
use quad_c_frontend::unit::LabelId;
use quad_ir::{BlockId, Op, Type, Value};

use super::Lowering;

/// Where `break` or `continue` goes, and how many scopes are open there.
#[derive(Clone, Copy)]
pub struct Target {
    block: BlockId,
    depth: usize,
}

impl Lowering<'_, '_> {
    /// Lowers the current frame's body, up to its closing brace.
    pub(super) fn outermost_block(&mut self) {
        let body = self.frame.body;
        let named = body
            .labels
            .iter()
            .filter(|&label| self.unit.labels[label].name != Symbol::EMPTY);
        self.frame.scope.goto_targets = self.jump_targets(named);
        self.statement(body.body);
        if let StmtKind::Block { end, .. } = self.unit.ast.stmts[body.body].kind {
            self.builder.loc = end;
        }
    }

    pub(super) fn statement(&mut self, id: StmtId) {
        let (stmt, mark) = (&self.unit.ast.stmts[id], self.temporaries.mark());
        self.builder.loc = stmt.loc;
        match stmt.kind {
            StmtKind::Null => {}
            StmtKind::Expr(expr) => self.effect(expr),
            // These two may hand a temporary to an enclosing expression.
            StmtKind::Block { items, end } => return with_stack(|| self.block(id, items, end)),
            StmtKind::Yield(expr) => return self.yielded = Some(self.settled_value(expr)),
            StmtKind::Declare {
                decl,
                initializer,
                cleanup,
            } => self.declare(decl, initializer, cleanup, id),
            StmtKind::If {
                condition,
                then,
                otherwise,
            } => with_stack(|| self.if_statement(condition, then, otherwise)),
            StmtKind::While { condition, body } => {
                with_stack(|| self.loop_statement(Some(condition), None, body))
            }
            StmtKind::For {
                condition,
                step,
                body,
            } => with_stack(|| self.loop_statement(condition, step, body)),
            StmtKind::DoWhile { body, condition } => {
                with_stack(|| self.do_statement(body, condition))
            }
            StmtKind::Switch {
                value,
                body,
                switch,
            } => with_stack(|| self.switch(value, body, &self.unit.ast.switches[switch])),
            StmtKind::Label(label) => {
                let block = self.label_block(label);
                self.builder.start_label(block);
            }
            StmtKind::Goto(label) => self.goto(label),
            StmtKind::IndirectGoto(target) => {
                let target = self.value(target);
                let dispatch = *self
                    .dispatch
                    .get_or_insert_with(|| self.builder.block_with_params([Type::Ptr]));
                self.builder.jump_with(dispatch, &[target]);
            }
            StmtKind::Break => self.leave_for(self.frame.break_target),
            StmtKind::Continue => self.leave_for(self.frame.continue_target),
            StmtKind::Return(value) => {
                let value = value.map(|value| {
                    if self.frame.exits.is_empty() {
                        self.value(value)
                    } else {
                        self.settled_value(value)
                    }
                });
                self.builder.loc = stmt.loc;
                self.leave_function(value.filter(|_| !self.types.is_void(self.result_type())));
            }
            StmtKind::Asm(asm) => self.asm(&self.unit.ast.asms[asm]),
        }
        self.release_temporaries(mark);
    }

    /// A value that outlasts the objects that it came from.
    fn settled_value(&mut self, expr: ExprId) -> Value {
        let (value, ty) = (self.value(expr), self.node(expr).ty);
        if self.scalar(ty).is_some() {
            value
        } else {
            self.spill(value, ty)
        }
    }

    fn if_statement(&mut self, condition: ExprId, then: StmtId, otherwise: Option<StmtId>) {
        let [if_true, if_false] = [self.builder.block(), self.builder.block()];
        self.branch(condition, [if_true, if_false]);
        self.builder.start(if_true);
        self.statement(then);
        let Some(otherwise) = otherwise else {
            return self.builder.start(if_false);
        };
        let end = self.builder.block();
        self.builder.jump(end);
        self.builder.start(if_false);
        self.statement(otherwise);
        self.builder.start(end);
    }

    fn loop_statement(&mut self, condition: Option<ExprId>, step: Option<ExprId>, body: StmtId) {
        let (loc, [top, end]) = (
            self.builder.loc,
            [self.builder.block(), self.builder.block()],
        );
        self.builder.start(top);
        if let Some(condition) = condition {
            let inside = self.builder.block();
            self.branch(condition, [inside, end]);
            self.builder.start(inside);
        }
        let next = if step.is_some() {
            self.builder.block()
        } else {
            top
        };
        self.breakable(body, end, Some(next));
        if let Some(step) = step {
            self.builder.start(next);
            self.effect(step);
        }
        self.builder.loc = loc;
        self.builder.jump(top);
        self.builder.start(end);
    }

    fn do_statement(&mut self, body: StmtId, condition: ExprId) {
        let [top, next, end] = [(); 3].map(|()| self.builder.block());
        self.builder.start(top);
        self.breakable(body, end, Some(next));
        self.builder.start(next);
        self.branch(condition, [top, end]);
        self.builder.start(end);
    }

    /// The body of a loop, or of a `switch`, which has no `next` turn.
    pub(super) fn breakable(&mut self, body: StmtId, end: BlockId, next: Option<BlockId>) {
        let (outer, depth) = (
            (self.frame.break_target, self.frame.continue_target),
            self.frame.exits.len(),
        );
        self.frame.break_target = Some(Target { block: end, depth });
        self.frame.continue_target = next.map(|block| Target { block, depth }).or(outer.1);
        self.statement(body);
        (self.frame.break_target, self.frame.continue_target) = outer;
    }

    fn leave_for(&mut self, target: Option<Target>) {
        let Target { block, depth } = target.expect("the checker has found a loop");
        self.run_exits(depth);
        self.builder.jump(block);
    }

    pub(super) fn label_block(&mut self, label: LabelId) -> BlockId {
        let position = self
            .frame
            .body
            .labels
            .position(label)
            .expect("a body's range holds its labels");
        *self.frame.labels[position].get_or_insert_with(|| self.builder.block())
    }

    pub(super) fn goto(&mut self, label: LabelId) {
        if self.unit.labels[label].function != self.frame.body.decl {
            return self.nonlocal_goto(label);
        }
        let block = self.label_block(label);
        self.leave_for(Some(Target {
            block,
            depth: self.depth_at(label),
        }));
    }

    pub(super) fn leave_function(&mut self, value: Option<Value>) {
        self.run_exits(0);
        if self.frame.caller.is_some() {
            return self.return_to_caller(value);
        }
        let value = value.map(|value| self.widen(value, self.result_type()));
        self.builder.return_values(value.as_slice());
    }

    /// Lists the labels whose addresses are taken, and writes the block that jumps to one of them.
    pub(super) fn finish_labels(&mut self) {
        let body = self.frame.body;
        if body.is_unique {
            let is_own = |&label: &LabelId| {
                self.unit.labels[label].is_address_taken
                    && self.unit.labels[label].function == body.decl
            };
            for label in body.labels.iter().filter(is_own).collect::<Vec<_>>() {
                let (global, block) = (
                    self.context
                        .globals
                        .of_label(label, self.unit, &self.context.session.names),
                    self.label_block(label),
                );
                // A label in an operand that is never evaluated has an address too.
                if self.builder.function.blocks[block].insts.is_empty() {
                    self.builder.start(block);
                    self.builder.unreachable();
                }
                self.builder.function.labels.push((global, block));
            }
        }
        if let Some(dispatch) = self.dispatch {
            self.builder.start(dispatch);
            let targets: Vec<BlockId> = self
                .builder
                .function
                .labels
                .iter()
                .map(|label| label.1)
                .collect();
            if !targets.is_empty() {
                self.builder.terminate_towards(
                    Op::IndirectJump(self.builder.function.params_of(dispatch)[0]),
                    targets,
                );
            }
        }
    }
}
