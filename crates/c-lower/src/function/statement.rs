//! The walk over statements.

use quad_base::limits::with_stack;
use quad_base::{IdRange, Loc, Symbol};
use quad_c_frontend::ast::{ExprId, InitializerId, ItemId, StmtId, StmtKind, Switch};
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::types::IntKind;
use quad_c_frontend::unit::{DeclId, DeclKind, LabelId};
use quad_fault::Check;
use quad_ir::{Access, BlockId, Op, Type, Value};

use super::cleanups::{Action, jump_targets};
use super::condition::Fork;
use super::labels::Destination;
use super::{Lowering, asm, call_profiler, inline, switch};
use crate::emit::conversion::widen;
use crate::emit::{Emitter, Lvalue, checks};

impl Lowering<'_> {
    /// Lowers the current frame's body, up to its closing brace.
    pub(super) fn outermost_block(&mut self) {
        let unit = self.out.unit;
        let body = self.frame.body;
        let is_named = |&label: &LabelId| unit.labels[label].name != Symbol::EMPTY;
        let named = body.labels.iter().filter(is_named);
        self.frame.cleanups.goto_targets = jump_targets(&self.out, named);
        self.statement(body.body);
        if let StmtKind::Block { end, .. } = unit.ast.stmts[body.body].kind {
            self.out.builder.loc = end;
        }
    }

    pub(super) fn statement(&mut self, id: StmtId) {
        let ast = &self.out.unit.ast;
        let stmt = &ast.stmts[id];
        let mark = self.out.temporaries.mark();
        self.out.builder.loc = stmt.loc;
        let function = &mut self.out.builder.function;
        if let Some(trail) = &mut function.trail {
            trail
                .statements
                .push(quad_ir::Value::new(function.insts.len()));
        }
        match stmt.kind {
            StmtKind::Null => {}
            StmtKind::Expr(expr) => self.effect(expr),
            // These two may hand a temporary to an enclosing expression.
            StmtKind::Block { items, end } => return with_stack(|| self.block(id, items, end)),
            StmtKind::Yield(expr) => {
                self.yielded = Some(self.settled_value(expr));
                return;
            }
            StmtKind::Declare {
                decl,
                initializer,
                cleanup,
            } => self.declaration(decl, initializer, cleanup, id),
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
            } => with_stack(|| self.switch_statement(value, body, &ast.switches[switch])),
            StmtKind::Label(label) => {
                let block = self.frame.labels.block(&mut self.out.builder, label);
                self.out.builder.start_label(block);
            }
            StmtKind::Goto(label) => self.goto(label),
            StmtKind::IndirectGoto(address) => {
                let address = self.value(address);
                self.computed_goto.jump(&mut self.out.builder, address);
            }
            StmtKind::Break => self.jump(self.frame.labels.on_break.expect("it is in a loop")),
            StmtKind::Continue => {
                self.jump(self.frame.labels.on_continue.expect("it is in a loop"))
            }
            StmtKind::Return(value) => self.return_statement(value, stmt.loc),
            StmtKind::Asm(id) => asm::lower(self, &ast.asms[id]),
        }
        self.out.release_temporaries(mark);
    }

    fn block(&mut self, block: StmtId, items: IdRange<ItemId>, end: Loc) {
        let outer_block = std::mem::replace(&mut self.frame.cleanups.block, block);
        let depth = self.frame.cleanups.depth();
        let saved_stacks = self.saved_stacks.slots.len();
        let literals = self.frame.cleanups.literals.len();
        let outer_lifetimes = self.out.lifetimes.open_block();
        // A debugger sees the outermost block as the function, and sees nothing of an inlined body.
        let mut outer_scope = None;
        if let Some(recorder) = &mut self.recorder
            && self.frame.caller.is_none()
            && block != self.frame.body.body
        {
            outer_scope = recorder.open_block(&self.out, items);
        }

        for &item in &self.out.unit.ast.items[items] {
            self.statement(item);
        }

        if self.frame.cleanups.depth() > depth {
            let yielded = self.yielded.take();
            self.out.builder.loc = end;
            self.run_cleanups(depth);
            self.frame.cleanups.truncate(depth);
            self.yielded = yielded;
        }
        for slot in self.frame.cleanups.literals.drain(literals..) {
            self.out.builder.effect(Op::SlotEnd(slot));
        }
        if let Some(scope) = outer_scope
            && let Some(recorder) = &mut self.recorder
        {
            recorder.enter(&self.out, scope);
        }
        self.out
            .lifetimes
            .close_block(&mut self.out.builder.function, outer_lifetimes);
        self.saved_stacks.slots.truncate(saved_stacks);
        self.frame.cleanups.block = outer_block;
    }

    fn declaration(
        &mut self,
        id: DeclId,
        initializer: Option<InitializerId>,
        cleanup: Option<ExprId>,
        stmt: StmtId,
    ) {
        let decl = &self.out.unit.decls[id];
        if let Some(recorder) = &mut self.recorder
            && self.frame.caller.is_none()
        {
            recorder.add_variable(&mut self.out, id);
        }
        if let DeclKind::Static { .. } = decl.kind {
            // Naming it puts it in the output.
            if decl.attributes.has(Attribute::Used) || decl.attributes.has(Attribute::Retain) {
                self.out.address_of_global(id);
            }
            return;
        }

        let out = &mut self.out;
        let frame = &mut self.frame;
        if out.types.has_variable_size(decl.ty) {
            // int a[n] = {};
            let byte = if initializer.is_some() {
                Some(0)
            } else {
                filler(out, id)
            };
            let saved = frame.variables.allocate_on_stack(out, id, byte);
            frame.cleanups.add(stmt, Action::RestoreStack(saved));
            self.saved_stacks.slots.push(saved);
            frame.save_contexts(out);
        } else if frame.caller.is_some()
            && let Some(expr) = inline::only_value(out, id, initializer)
        {
            let value = self.value(expr);
            inline::bind_local(&mut self.out, &mut self.frame, id, value);
        } else {
            let address = frame.variables.address_in_block(out, id);
            frame.cleanups.begin_lifetime(out, address, stmt);
            if let Some(initializer) = initializer {
                self.initialize(address, id, initializer);
            } else if decl.is_register()
                && let Some(name) = decl.attributes.asm_name()
            {
                asm::take_from_register(out, Lvalue::at(address, decl.ty), name);
            } else if let Some(byte) = filler(out, id) {
                let size = out.object_size(decl.ty);
                out.builder.effect(Op::Fill {
                    destination: address,
                    byte,
                    size,
                });
            }
        }

        if let Some(call) = cleanup {
            self.frame.cleanups.add(stmt, Action::Call(call));
            if self.out.options.has_exceptions {
                let address = self.frame.variables.address(&mut self.out, id);
                let row = self.cleanup_table.arm(&mut self.out, id, address);
                self.frame.cleanups.add(stmt, Action::Disarm(row));
            }
        }
    }

    fn if_statement(&mut self, condition: ExprId, then: StmtId, otherwise: Option<StmtId>) {
        let if_true = self.out.builder.block();
        let if_false = self.out.builder.block();
        self.branch(condition, Fork::new(if_true, if_false));
        self.out.builder.start(if_true);
        self.statement(then);
        let Some(otherwise) = otherwise else {
            return self.out.builder.start(if_false);
        };
        let end = self.out.builder.block();
        self.out.builder.jump(end);
        self.out.builder.start(if_false);
        self.statement(otherwise);
        self.out.builder.start(end);
    }

    /// `while` or `for`.
    fn loop_statement(&mut self, condition: Option<ExprId>, step: Option<ExprId>, body: StmtId) {
        let loc = self.out.builder.loc;
        let top = self.out.builder.block();
        let end = self.out.builder.block();
        self.out.builder.start(top);
        if let Some(condition) = condition {
            let inside = self.out.builder.block();
            self.loop_test(loc, condition, Fork::new(inside, end));
            self.out.builder.start(inside);
        }
        if let Some(step) = step {
            let next = self.out.builder.block();
            self.breakable(body, end, Some(next));
            self.out.builder.start(next);
            self.effect(step);
        } else {
            self.breakable(body, end, Some(top));
        }
        self.out.builder.loc = loc;
        self.out.builder.jump(top);
        self.out.builder.start(end);
    }

    /// The last branch of the test takes along what pragmas say of the loop at `loc`.
    fn loop_test(&mut self, loc: quad_base::Loc, condition: ExprId, fork: Fork) {
        let first = self.out.builder.function.insts.len();
        self.branch(condition, fork);
        if let Some(&advice) = self.out.unit.advice.get(&loc) {
            let last = self.out.builder.function.insts.as_slice()[first..].last();
            self.out
                .globals
                .advice
                .extend(last.map(|branch| (branch.loc, advice)));
        }
    }

    fn do_statement(&mut self, body: StmtId, condition: ExprId) {
        let loc = self.out.builder.loc;
        let top = self.out.builder.block();
        let next = self.out.builder.block();
        let end = self.out.builder.block();
        self.out.builder.start(top);
        self.breakable(body, end, Some(next));
        self.out.builder.start(next);
        self.loop_test(loc, condition, Fork::new(top, end));
        self.out.builder.start(end);
    }

    fn switch_statement(&mut self, value: ExprId, body: StmtId, cases: &Switch) {
        let value = self.operand(value);
        let end = self.out.builder.block();
        switch::dispatch(&mut self.out, &mut self.frame.labels, value, cases, end);

        let labels = cases.cases.iter().map(|case| case.label);
        let targets = jump_targets(&self.out, labels.chain(cases.default));
        let outer = std::mem::replace(&mut self.frame.cleanups.case_targets, targets);
        self.breakable(body, end, None);
        self.frame.cleanups.case_targets = outer;
        self.out.builder.start(end);
    }

    /// The body of a loop, or of a `switch`, which has no `next` turn.
    fn breakable(&mut self, body: StmtId, end: BlockId, next: Option<BlockId>) {
        let depth = self.frame.cleanups.depth();
        let labels = &mut self.frame.labels;
        let outer_break = labels.on_break;
        let outer_continue = labels.on_continue;
        labels.on_break = Some(Destination { block: end, depth });
        if let Some(block) = next {
            labels.on_continue = Some(Destination { block, depth });
        }
        self.statement(body);
        self.frame.labels.on_break = outer_break;
        self.frame.labels.on_continue = outer_continue;
    }

    pub(super) fn goto(&mut self, id: LabelId) {
        let label = &self.out.unit.labels[id];
        if label.function != self.frame.body.decl {
            let environment = &self.frame.variables.environment;
            return environment.nonlocal_goto(&mut self.out, id);
        }
        let block = self.frame.labels.block(&mut self.out.builder, id);
        let depth = self.frame.cleanups.depth_at(label);
        self.jump(Destination { block, depth });
    }

    fn jump(&mut self, destination: Destination) {
        self.run_cleanups(destination.depth);
        self.out.builder.jump(destination.block);
    }

    fn return_statement(&mut self, expr: Option<ExprId>, loc: Loc) {
        let mut value = match expr {
            None => None,
            // A cleanup may change the object that the value is in.
            Some(expr) if self.frame.cleanups.depth() > 0 => Some(self.settled_value(expr)),
            Some(expr) => Some(self.value(expr)),
        };
        if self
            .out
            .types
            .is_void(self.frame.signature(&self.out).result)
        {
            value = None;
        }
        self.out.builder.loc = loc;
        self.leave_function(value);
    }

    pub(super) fn leave_function(&mut self, value: Option<Value>) {
        self.run_cleanups(0);
        let out = &mut self.out;
        let ty = self.frame.signature(out).result;
        if let Some(caller) = &mut self.frame.caller {
            return caller.receive(out, self.frame.body, value, ty);
        }
        if let Some(value) = value
            && out.unit.decls[self.frame.body.decl]
                .attributes
                .has(Attribute::ReturnsNonNull)
            && out.types.pointee(ty).is_some()
        {
            checks::require_nonzero(out, Check::NullResult, value, 0);
        }
        // An aggregate result is read later, perhaps from a literal.
        if value.is_none() || out.scalar(ty).is_some() {
            for &slot in &self.frame.cleanups.literals {
                out.builder.effect(Op::SlotEnd(slot));
            }
        }
        let mut value = value.map(|value| widen(out, value, ty));
        // Some scalars come back in memory by Microsoft's convention.
        if out.builder.function.signature.is_microsoft
            && out.builder.function.signature.has_aggregate_result()
            && out.scalar(ty).is_some()
        {
            value = value.map(|value| out.spill(value, ty));
        }
        out.builder.return_values(value.as_slice());
    }

    /// Emits the pending cleanups, innermost first, but for the outermost `depth`.
    fn run_cleanups(&mut self, depth: usize) {
        if self.out.is_too_large() {
            return;
        }
        for position in (depth..self.frame.cleanups.depth()).rev() {
            let out = &mut self.out;
            match self.frame.cleanups.action(position) {
                Action::Call(call) => self.effect(call),
                Action::RestoreStack(slot) => {
                    let top = out.builder.load(Type::Ptr, slot, 0, Access::PLAIN);
                    out.builder.effect(Op::StackRestore(top));
                    self.frame.save_contexts(out);
                }
                Action::EndLifetime(slot) => out.builder.effect(Op::SlotEnd(slot)),
                Action::Disarm(row) => self.cleanup_table.disarm(out, row),
                Action::Profile => {
                    call_profiler(out, "__cyg_profile_func_exit", self.frame.body.decl)
                }
            }
        }
    }
}

/// What each byte of a local without an initialiser starts as, if anything.
#[inline]
fn filler(out: &Emitter, id: DeclId) -> Option<u8> {
    let byte = out.options.local_filler?;
    let decl = &out.unit.decls[id];
    if decl.attributes.has(Attribute::Uninitialized)
        || out.types.size(decl.ty) == 0 && !out.types.has_variable_size(decl.ty)
    {
        return None;
    }
    // A `bool` has only two values.
    Some(if out.types.integer(decl.ty) == Some(IntKind::Bool) {
        0
    } else {
        byte
    })
}
