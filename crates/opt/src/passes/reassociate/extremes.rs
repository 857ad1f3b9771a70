//! Regroups minima and maxima, which are what dynamic programming waits for: each cell is the best of the last one and some others.
//!
//! ```c
//! cell = min(min(cell, above), diagonal);    // becomes    cell = min(cell, min(above, diagonal));
//! ```
//!
//! A constant added to a minimum cannot be moved to its operands, since the larger one might overflow. But a step of one can,
//! because `min(m, y + 1)` is `y < m ? y + 1 : m`, which keeps the sum only where it is no larger than `m`.

use quad_ir::{BinaryOp, BlockId, Comparison, Function, Op, Type, Value};

use super::{CARRIED, Regrouper};

/// The one of two integers that is before the other, by a strict comparison.
#[derive(Clone, Copy)]
struct Extreme {
    order: Comparison,
    operands: [Value; 2],
}

impl Extreme {
    fn of(function: &Function, value: Value) -> Option<Extreme> {
        use Comparison::*;
        let Op::Select {
            condition,
            if_true,
            if_false,
        } = function.op(value)
        else {
            return None;
        };
        let Op::Compare {
            mut op,
            left,
            right,
        } = function.op(condition)
        else {
            return None;
        };
        if [if_true, if_false] == [right, left] {
            op = op.swapped();
        } else if [if_true, if_false] != [left, right] {
            return None;
        }
        let order = match op {
            SLess | SLessEqual => SLess,
            SGreater | SGreaterEqual => SGreater,
            ULess | ULessEqual => ULess,
            UGreater | UGreaterEqual => UGreater,
            _ => return None,
        };
        matches!(function.ty(value), Type::I32 | Type::I64).then_some(Extreme {
            order,
            operands: [left, right],
        })
    }

    /// If `value` is another plus a step of one away from this extreme: that other, and the step.
    fn before_step(self, function: &Function, value: Value) -> Option<(Value, Value)> {
        let Op::Binary {
            op: BinaryOp::Add,
            no_overflow: true,
            left,
            right,
        } = function.op(value)
        else {
            return None;
        };
        let is_away = matches!(
            (self.order, function.integer(right)?),
            (Comparison::SLess, 1) | (Comparison::SGreater, -1)
        );
        is_away.then_some((left, right))
    }
}

impl Regrouper {
    pub(super) fn regroup_extremes(
        &mut self,
        function: &mut Function,
        root: Value,
        block: BlockId,
        position: u32,
    ) {
        let Some(mut outer) = Extreme::of(function, root) else {
            return;
        };
        outer
            .operands
            .sort_by_key(|&operand| self.depth(operand, block));
        let [other, deeper] = outer.operands;
        // An extreme uses each operand twice.
        let (inner, step, uses) = match outer.before_step(function, deeper) {
            Some((inner, step)) => (inner, Some(step), 1),
            None => (deeper, None, 2),
        };
        let Some(Extreme {
            order,
            mut operands,
        }) = Extreme::of(function, inner)
        else {
            return;
        };
        if order != outer.order
            || self.uses.get(deeper) != Some(&2)
            || self.uses.get(inner) != Some(&uses)
        {
            return;
        }
        operands.sort_by_key(|&operand| self.depth(operand, block));
        let [early, late] = operands;
        if self.depth(late, block) < CARRIED
            || self.depth(early, block).max(self.depth(other, block)) >= CARRIED
        {
            return;
        }

        let ty = function.ty(root);
        let loc = function.insts[root].loc;
        let mut add = |function: &mut Function, op: Op, ty: Type| {
            let value = function.add(op, ty, loc);
            self.place(function, value, block, position);
            self.additions.push((value, root));
            value
        };
        let mut best = other;
        for candidate in [early, late] {
            let mut if_true = candidate;
            if let Some(right) = step {
                if_true = add(
                    function,
                    Op::Binary {
                        op: BinaryOp::Add,
                        no_overflow: false,
                        left: candidate,
                        right,
                    },
                    ty,
                );
            }
            let condition = add(
                function,
                Op::Compare {
                    op: order,
                    left: candidate,
                    right: best,
                },
                Type::I32,
            );
            let choice = Op::Select {
                condition,
                if_true,
                if_false: best,
            };
            if candidate == late {
                function.insts[root].op = choice;
            } else {
                best = add(function, choice, ty);
            }
        }
    }
}
