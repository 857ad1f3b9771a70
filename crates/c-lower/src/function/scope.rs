//! What happens when a scope is left: cleanups run, arrays give their stack back, and lifetimes end.
//!
//! Statements are numbered in the order in which they end, so a scope is a range of numbers.

use std::ops::Range;

use quad_base::{IdRange, Loc};
use quad_c_frontend::FunctionBody;
use quad_c_frontend::ast::{ExprId, ItemId, StmtId, StmtKind};
use quad_c_frontend::unit::LabelId;
use quad_ir::{Access, Op, SlotId, Type, Value};

use super::Lowering;

pub struct Exit {
    /// A jump to one of these statements stays in the scope.
    covers: Range<usize>,
    action: ExitAction,
}

#[derive(Clone, Copy)]
pub enum ExitAction {
    Cleanup(ExprId),
    /// The old stack pointer is in this slot.
    RestoreStack(Value),
    EndLifetime(SlotId),
    Profile,
}

impl Exit {
    pub fn of_function(action: ExitAction) -> Exit {
        Exit {
            covers: 0..usize::MAX,
            action,
        }
    }
}

/// Where in its body the lowering is.
pub struct Scope {
    /// The innermost block.
    block: StmtId,
    /// The sorted targets of all `goto`s, and of the innermost `switch`. Only lifetimes need them.
    pub goto_targets: Vec<StmtId>,
    pub case_targets: Vec<StmtId>,
}

impl Scope {
    pub fn of_function(body: &FunctionBody) -> Scope {
        Scope {
            block: body.body,
            goto_targets: Vec::new(),
            case_targets: Vec::new(),
        }
    }

    pub fn is_outermost(&self, body: &FunctionBody) -> bool {
        self.block == body.body
    }
}

impl Lowering<'_, '_> {
    pub(super) fn block(&mut self, block: StmtId, items: IdRange<ItemId>, end: Loc) {
        let (outer, depth) = (
            std::mem::replace(&mut self.frame.scope.block, block),
            self.frame.exits.len(),
        );
        let recorded = self.record_block(items);
        let outer_lives = self.open_lives();
        let saved_stacks = self.saved_stacks.len();
        self.unit.ast.items[items]
            .iter()
            .for_each(|&item| self.statement(item));
        if self.frame.exits.len() > depth {
            let yielded = self.yielded.take();
            self.builder.loc = end;
            self.run_exits(depth);
            self.frame.exits.truncate(depth);
            self.yielded = yielded;
        }
        if let Some(scope) = recorded {
            self.record_scope(scope);
        }
        self.saved_stacks.truncate(saved_stacks);
        self.close_lives(outer_lives);
        self.frame.scope.block = outer;
    }

    /// Arranges for `action` when the scope of the declaration `stmt` is left.
    pub(super) fn at_exit(&mut self, stmt: StmtId, action: ExitAction) {
        self.frame.exits.push(Exit {
            covers: stmt.index()..self.frame.scope.block.index(),
            action,
        });
    }

    /// Emits the actions for leaving all scopes but the outermost `depth`.
    pub(super) fn run_exits(&mut self, depth: usize) {
        if self.is_too_large() {
            return;
        }
        for position in (depth..self.frame.exits.len()).rev() {
            match self.frame.exits[position].action {
                ExitAction::Cleanup(call) => self.effect(call),
                ExitAction::RestoreStack(slot) => {
                    let top = self.builder.load(Type::Ptr, slot, 0, Access::PLAIN);
                    self.builder.effect(Op::StackRestore(top));
                    self.save_contexts();
                }
                ExitAction::EndLifetime(slot) => self.builder.effect(Op::SlotEnd(slot)),
                ExitAction::Profile => self.call_profiler("__cyg_profile_func_exit"),
            }
        }
    }

    /// Memory from `alloca` lasts until the function returns, so no open scope may give back the stack up to here.
    pub(super) fn keep_stack(&mut self) {
        if self.saved_stacks.is_empty() || self.is_too_large() {
            return;
        }
        let top = self.builder.emit(Op::StackSave, Type::Ptr);
        for &slot in &self.saved_stacks {
            self.builder.store(top, slot, 0, Access::PLAIN);
        }
    }

    /// How many of the open scopes a jump to `label` stays in.
    pub(super) fn depth_at(&self, label: LabelId) -> usize {
        let target = self.unit.labels[label].stmt.map_or(0, StmtId::index);
        self.frame
            .exits
            .partition_point(|exit| exit.covers.contains(&target))
    }

    /// The statements of these labels, sorted, if lifetimes are being marked.
    pub(super) fn jump_targets(&self, labels: impl Iterator<Item = LabelId>) -> Vec<StmtId> {
        if !self.is_checked() {
            return Vec::new();
        }
        let mut targets: Vec<StmtId> = labels
            .filter_map(|label| self.unit.labels[label].stmt)
            .collect();
        targets.sort_unstable();
        targets
    }

    /// Marks the lifetime of the variable that `stmt` declares. One whose declaration a jump could pass by gets no
    /// marks, and so lives as long as its function.
    pub(super) fn begin_lifetime(&mut self, address: Value, stmt: StmtId) {
        let (Op::SlotAddress(slot), true) = (self.builder.function.op(address), self.is_checked())
        else {
            return;
        };
        let scope = &self.frame.scope;
        let has_target_from = |targets: &[StmtId], first: StmtId| {
            targets
                .get(targets.partition_point(|&target| target < first))
                .is_some_and(|&target| target < scope.block)
        };
        if !has_target_from(&scope.goto_targets, self.first_inside(scope.block))
            && !has_target_from(&scope.case_targets, stmt)
        {
            self.builder.effect(Op::SlotStart(slot));
            self.at_exit(stmt, ExitAction::EndLifetime(slot));
        }
    }

    /// The first statement in `stmt` that could be a label.
    fn first_inside(&self, mut stmt: StmtId) -> StmtId {
        use StmtKind::*;
        loop {
            stmt = match self.unit.ast.stmts[stmt].kind {
                Block { items, .. } if !items.is_empty() => self.unit.ast.items[items.at(0)],
                If { then: body, .. }
                | While { body, .. }
                | DoWhile { body, .. }
                | For { body, .. }
                | Switch { body, .. } => body,
                _ => return stmt,
            }
        }
    }
}
