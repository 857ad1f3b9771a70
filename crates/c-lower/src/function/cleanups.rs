//! What happens when a scope is left: `cleanup` functions run, arrays give their stack back, and lifetimes end.
//!
//! A scope can be left by its end, `break`, `continue`, `goto` or `return`. So a declaration only pushes its action on a
//! stack, usually called the cleanup stack, and each way out emits its own copy of the actions that it passes.
//!
//! ```c
//! for (;;) {                                           for (;;) {
//!     FILE *f __attribute__((cleanup(shut))) = get();      FILE *f = get();
//!     if (!f) break;                                       if (!f) { shut(&f); break; }
//! }                                                        shut(&f); }
//! ```
//!
//! Statements are numbered in the order in which they end, so a scope is a range of numbers. A `goto` stays in the
//! scopes whose ranges hold its label, and those are always at the bottom of the stack.

use std::ops::Range;

use quad_c_frontend::FunctionBody;
use quad_c_frontend::ast::{Ast, ExprId, StmtId, StmtKind};
use quad_c_frontend::unit::{Label, LabelId};
use quad_ir::{Access, Op, SlotId, Type, Value};

use crate::emit::Emitter;

#[derive(Clone, Copy)]
pub enum Action {
    Call(ExprId),
    /// The old stack pointer is in this slot.
    RestoreStack(Value),
    EndLifetime(SlotId),
    /// An exception no longer runs the cleanup in this row of the function's table.
    Disarm(u32),
    Profile,
}

struct Cleanup {
    /// A jump to one of these statements stays in the scope.
    covers: Range<usize>,
    action: Action,
}

pub struct Cleanups {
    /// Outermost first.
    pending: Vec<Cleanup>,
    /// The innermost block.
    pub block: StmtId,
    /// The [`jump_targets`] of all `goto`s, and of the innermost `switch`.
    pub goto_targets: Vec<StmtId>,
    pub case_targets: Vec<StmtId>,
    /// The compound literals of the open blocks, if their lives are marked.
    pub literals: Vec<SlotId>,
}

impl Cleanups {
    pub fn new(body: &FunctionBody) -> Cleanups {
        Cleanups {
            pending: Vec::new(),
            block: body.body,
            goto_targets: Vec::new(),
            case_targets: Vec::new(),
            literals: Vec::new(),
        }
    }

    #[inline]
    pub fn depth(&self) -> usize {
        self.pending.len()
    }

    /// How many of the pending cleanups a jump to `label` leaves pending.
    pub fn depth_at(&self, label: &Label) -> usize {
        let target = label.stmt.map_or(0, StmtId::index);
        self.pending
            .partition_point(|cleanup| cleanup.covers.contains(&target))
    }

    pub fn action(&self, position: usize) -> Action {
        self.pending[position].action
    }

    /// Arranges for `action` when the scope of `declaration` is left.
    pub fn add(&mut self, declaration: StmtId, action: Action) {
        let covers = declaration.index()..self.block.index();
        self.pending.push(Cleanup { covers, action });
    }

    pub fn add_to_function(&mut self, action: Action) {
        let covers = 0..usize::MAX;
        self.pending.push(Cleanup { covers, action });
    }

    pub fn truncate(&mut self, depth: usize) {
        self.pending.truncate(depth);
    }

    /// Marks the start of a compound literal's life. Its block's end ends it, on the way there that needs no jump.
    pub fn begin_literal(&mut self, out: &mut Emitter, address: Value) {
        if !out.options.is_instrumented {
            return;
        }
        // If a jump comes back to it, it is still the same object (C17 6.5.2.5).
        let whole_block = first_inside(&out.unit.ast, self.block)..self.block;
        if let Op::SlotAddress(slot) = out.builder.function.op(address)
            && !has_target_in(&self.goto_targets, whole_block)
        {
            out.builder.effect(Op::SlotStart(slot));
            self.literals.push(slot);
        }
    }

    /// For checks, marks the lifetime of the variable at `address`. One whose declaration a jump could pass by gets no
    /// marks, and so lives as long as its function.
    pub fn begin_lifetime(&mut self, out: &mut Emitter, address: Value, declaration: StmtId) {
        if !out.is_checked() {
            return;
        }
        let Op::SlotAddress(slot) = out.builder.function.op(address) else {
            return;
        };
        let whole_block = first_inside(&out.unit.ast, self.block)..self.block;
        let is_bypassed = has_target_in(&self.goto_targets, whole_block)
            || has_target_in(&self.case_targets, declaration..self.block);
        if !is_bypassed {
            out.builder.effect(Op::SlotStart(slot));
            self.add(declaration, Action::EndLifetime(slot));
        }
    }
}

/// The statements of these labels, sorted. Only lifetimes need them, so without checks there are none.
pub fn jump_targets(out: &Emitter, labels: impl Iterator<Item = LabelId>) -> Vec<StmtId> {
    if !out.is_checked() {
        return Vec::new();
    }
    let mut targets: Vec<StmtId> = labels
        .filter_map(|label| out.unit.labels[label].stmt)
        .collect();
    targets.sort_unstable();
    targets
}

fn has_target_in(targets: &[StmtId], range: Range<StmtId>) -> bool {
    let first = targets.partition_point(|&target| target < range.start);
    targets.get(first).is_some_and(|&target| target < range.end)
}

/// The first statement in `stmt` that could be a label.
fn first_inside(ast: &Ast, mut stmt: StmtId) -> StmtId {
    use StmtKind::*;
    loop {
        stmt = match ast.stmts[stmt].kind {
            Block { items, .. } if !items.is_empty() => ast.items[items.at(0)],
            If { then: body, .. }
            | While { body, .. }
            | DoWhile { body, .. }
            | For { body, .. }
            | Switch { body, .. } => body,
            _ => return stmt,
        }
    }
}

/// For each variable-length array in scope, the slot that says where its scope leaves the stack pointer.
#[derive(Default)]
pub struct SavedStacks {
    pub slots: Vec<Value>,
}

impl SavedStacks {
    /// Memory from `alloca` lasts until the function returns, so no open scope may give back the stack up to here.
    pub fn keep_stack(&self, out: &mut Emitter) {
        if self.slots.is_empty() || out.is_too_large() {
            return;
        }
        let top = out.builder.emit(Op::StackSave, Type::Ptr);
        for &slot in &self.slots {
            out.builder.store(top, slot, 0, Access::PLAIN);
        }
    }
}
