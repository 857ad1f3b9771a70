//! Finds the numbers that may be undefined, so that the others, such as most counters of loops, need no masks.
//!
//! It starts from loads, arguments, results and unset variables, and spreads forward until nothing changes.

use quad_base::IdVec;
use quad_ir::analysis::ControlFlow;
use quad_ir::{BlockId, Op, Type, Value};

use crate::Options;
use crate::body::{Body, Role};
use crate::tables::VariableRef;

pub struct Undefined {
    pub is_possible: IdVec<Value, bool>,
    /// The variable that each value is, if it may be that variable's unset start.
    pub suspects: IdVec<Value, Option<VariableRef>>,
    /// For each arm of a choice, the choice's condition.
    pub conditions: IdVec<BlockId, Option<Value>>,
}

impl Undefined {
    pub fn of(body: &Body, flow: &ControlFlow, options: &Options) -> Undefined {
        let function = &body.function;
        let count = function.insts.len();
        let mut undefined = Undefined {
            is_possible: IdVec::filled(false, count),
            suspects: IdVec::filled(None, count),
            conditions: IdVec::filled(None, function.blocks.len()),
        };
        if !options.tracks_definedness() {
            return undefined;
        }
        for value in function.insts.ids() {
            if let Role::Unset(variable) = body.note(value).role {
                undefined.is_possible[value] = true;
                undefined.suspects[value] = Some(variable);
            }
        }
        for &param in function.params_of(function.entry()) {
            undefined.is_possible[param] = true;
        }
        for &block in &function.layout {
            let branch = function.terminator(block);
            if let (Op::Branch { condition, .. }, Role::Choice) =
                (function.op(branch), body.note(branch).role)
                && function
                    .edges_of(block)
                    .iter()
                    .all(|edge| flow.predecessors(edge.target).len() == 1)
            {
                for edge in function.edges_of(block) {
                    undefined.conditions[edge.target] = Some(condition);
                }
            }
        }
        while undefined.sweep(body, flow) {}
        undefined
    }

    /// Tells whether a parameter has changed.
    fn sweep(&mut self, body: &Body, flow: &ControlFlow) -> bool {
        let function = &body.function;
        let mut has_changed = false;
        for &block in flow.reverse_post_order() {
            for &value in function.insts_of(block) {
                let op = function.op(value);
                let mut is_possible = matches!(
                    op,
                    Op::Load { .. } | Op::Call { .. } | Op::Output { .. } | Op::VaArg(_)
                );
                if op.is_pure() {
                    function.for_each_operand(value, |operand| {
                        is_possible |= self.is_possible[operand]
                    });
                }
                self.is_possible[value] = is_possible;
            }
            let is_chosen_blindly =
                self.conditions[block].is_some_and(|condition| self.is_possible[condition]);
            for edge in function.edges_of(block) {
                for (&argument, &param) in function.operands[edge.args]
                    .iter()
                    .zip(function.params_of(edge.target))
                {
                    if (self.is_possible[argument] || is_chosen_blindly) && !self.is_possible[param]
                    {
                        self.is_possible[param] = true;
                        has_changed = true;
                    }
                    if self.suspects[argument].is_some()
                        && self.suspects[param].is_none()
                        && function.ty(param) != Type::Ptr
                    {
                        self.suspects[param] = self.suspects[argument];
                        has_changed = true;
                    }
                }
            }
        }
        has_changed
    }
}
