//! If-conversion: a branch whose arms only compute a little becomes `select`, which cannot be mispredicted.
//!
//! ```text
//!     branch %c, arm, join(%x)                  %y = add %x, 1
//! arm:                              becomes     %r = select %c, %y, %x
//!     %y = add %x, 1                            jump join(%r)
//!     jump join(%y)
//! ```
//!
//! Both arms then always run, so they may hold nothing that can fault or be seen, and they must be cheap. A branch that the
//! program has marked as likely or unlikely stays.

use quad_ir::analysis::ControlFlow;
use quad_ir::edit::{self, Values};
use quad_ir::{
    BinaryOp, BlockId, Comparison, Conversion, Edge, Function, Likelihood, Op, Type, Value,
};

use crate::Context;
use crate::support::query;

/// The most that both arms and the selects may cost together.
const BUDGET: usize = 5;

/// One way out of a branch: the instructions on it, and the edge by which it meets the other.
#[derive(Clone, Copy)]
struct Arm<'a> {
    insts: &'a [Value],
    edge: Edge,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    if function.layout.len() < 2 {
        return false;
    }
    let analyses = context.analyses(function);
    let flow = analyses.flow();
    let mut has_changed = false;
    // Inner choices come first, and may leave an arm of an outer one small enough.
    for &block in flow.reverse_post_order().iter().rev() {
        has_changed |= convert(function, flow, block).is_some();
    }
    if has_changed {
        edit::remove_unreachable(function);
    }
    has_changed
}

fn convert(function: &mut Function, flow: &ControlFlow, block: BlockId) -> Option<()> {
    let terminator = function.terminator(block);
    let Op::Branch {
        condition,
        likelihood: Likelihood::Unknown,
    } = function.op(terminator)
    else {
        return None;
    };
    let (first, second) = meeting_arms(function, flow, block)?;
    if first.insts.len() + second.insts.len() > 2 * BUDGET {
        return None;
    }
    let mut insts = [first.insts, second.insts].concat();
    let target = first.edge.target;
    let true_args = Values::from_slice(&function.operands[first.edge.args]);
    let false_args = Values::from_slice(&function.operands[second.edge.args]);

    let mut total = 0;
    for &value in &insts {
        total += cost(function, value)?;
    }
    for (&one, &other) in true_args.iter().zip(&false_args) {
        if !function.is_same(one, other) {
            total += choice_cost(function, condition, (one, other))?;
        }
    }
    if total > BUDGET {
        return None;
    }

    let loc = function.insts[terminator].loc;
    let mut args = Values::new();
    for (if_true, if_false) in true_args.into_iter().zip(false_args) {
        if function.is_same(if_true, if_false) {
            args.push(if_true);
            continue;
        }
        let op = Op::Select {
            condition,
            if_true,
            if_false,
        };
        let select = function.add(op, function.ty(if_true), loc);
        insts.push(select);
        args.push(select);
    }
    let args = function.operands.push_all(args);
    let edge = function.edges.push(Edge { target, args });
    edit::append(function, block, &insts);
    edit::jump_along(function, block, edge);
    Some(())
}

/// The two ways out of a branch, if they meet at once or after one block: a triangle or a diamond.
fn meeting_arms<'a>(
    function: &'a Function,
    flow: &ControlFlow,
    block: BlockId,
) -> Option<(Arm<'a>, Arm<'a>)> {
    let &[if_true, if_false] = function.edges_of(block) else {
        return None;
    };
    let ways = |edge: Edge| {
        let next = edge.target;
        let is_arm = flow.predecessors(next).len() == 1
            && edge.args.is_empty()
            && function.terminator_op(next) == Op::Jump;
        let direct = Arm { insts: &[], edge };
        let through = is_arm.then(|| Arm {
            insts: function.body_of(next),
            edge: function.edges_of(next)[0],
        });
        [direct].into_iter().chain(through)
    };
    for first in ways(if_true) {
        for second in ways(if_false) {
            if first.edge.target == second.edge.target {
                return Some((first, second));
            }
        }
    }
    None
}

/// Missing for what must not, or should not, run when it is not needed.
fn cost(function: &Function, value: Value) -> Option<usize> {
    let is_word = |ty: Type| ty.size() <= 8 && !ty.is_float();
    match function.op(value) {
        _ if !is_word(function.ty(value)) || !query::is_speculable(function, value) => None,
        Op::Convert {
            op: Conversion::Truncate | Conversion::PointerToInteger | Conversion::IntegerToPointer,
            ..
        } => Some(0),
        Op::Convert { operand: first, .. } | Op::Compare { left: first, .. } => {
            (function.ty(first).size() <= 8).then_some(1)
        }
        Op::Binary { op, .. } if op.is_division() => None,
        Op::Binary {
            op: BinaryOp::Mul, ..
        } => Some(2),
        _ => Some(1),
    }
}

/// Floats have no conditional move, but they do have a minimum and a maximum.
fn choice_cost(
    function: &Function,
    condition: Value,
    (one, other): (Value, Value),
) -> Option<usize> {
    match (function.ty(one), function.op(condition)) {
        (
            Type::F32 | Type::F64,
            Op::Compare {
                op: Comparison::FLess | Comparison::FGreater,
                left,
                right,
            },
        ) => {
            let is_pair =
                |first, second| function.is_same(left, first) && function.is_same(right, second);
            (function.ty(left) == function.ty(one) && (is_pair(one, other) || is_pair(other, one)))
                .then_some(1)
        }
        (ty, _) => (ty.size() <= 8 && !ty.is_float()).then_some(2),
    }
}
