//! If-conversion: a branch whose arms only compute a little becomes `select`, which cannot be mispredicted.

use quad_ir::analysis::ControlFlow;
use quad_ir::{
    BinaryOp, BlockId, Comparison, Conversion, Edge, Function, Likelihood, Op, Type, Value,
};

use crate::Context;
use crate::support::edit::{self, Values};
use crate::support::query;

/// The most that both arms and the selects may cost together.
const BUDGET: usize = 5;

/// One way out of a branch: the instructions on it, and the edge by which it meets the other.
#[derive(Clone, Copy)]
struct Arm<'a> {
    insts: &'a [Value],
    edge: Edge,
}

pub fn run(function: &mut Function, _: &Context) -> bool {
    if function.layout.len() < 2 {
        return false;
    }
    let flow = ControlFlow::of(function);
    let mut has_changed = false;
    // Inner choices come first, and may leave an arm of an outer one small enough.
    for &block in flow.reverse_post_order().iter().rev() {
        has_changed |= convert(function, &flow, block).is_some();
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
    let ways = |edge: Edge| {
        let is_arm = flow.predecessors(edge.target).len() == 1
            && edge.args.is_empty()
            && function.terminator_op(edge.target) == Op::Jump;
        let through = is_arm.then(|| Arm {
            insts: function.body_of(edge.target),
            edge: function.edges_of(edge.target)[0],
        });
        [Arm { insts: &[], edge }].into_iter().chain(through)
    };
    let &[if_true, if_false] = function.edges_of(block) else {
        return None;
    };
    let mut pairs =
        ways(if_true).flat_map(|first| ways(if_false).map(move |second| (first, second)));
    let (first, second) = pairs.find(|(first, second)| first.edge.target == second.edge.target)?;
    drop(pairs);

    let args = Vec::from_iter(
        function.operands[first.edge.args]
            .iter()
            .copied()
            .zip(function.operands[second.edge.args].iter().copied()),
    );
    let choices = args
        .iter()
        .filter(|&&(one, other)| !function.is_same(one, other));
    let work = first.insts.iter().chain(second.insts);
    let costs = work
        .clone()
        .map(|&value| cost(function, value))
        .chain(choices.map(|&pair| choice_cost(function, condition, pair)));
    let total: usize = costs.take(4 * BUDGET).sum::<Option<usize>>()?;
    if total > BUDGET || first.insts.len() + second.insts.len() > 2 * BUDGET {
        return None;
    }

    let (mut insts, target, loc): (Vec<Value>, _, _) = (
        work.copied().collect(),
        first.edge.target,
        function.insts[terminator].loc,
    );
    let choose = |(if_true, if_false)| {
        if function.is_same(if_true, if_false) {
            return if_true;
        }
        let select = function.add(
            Op::Select {
                condition,
                if_true,
                if_false,
            },
            function.ty(if_true),
            loc,
        );
        insts.push(select);
        select
    };
    let args: Values = args.into_iter().map(choose).collect();
    let edge = function.edges.push(Edge {
        target,
        args: function.operands.push_all(args),
    });
    edit::append(function, block, &insts);
    edit::jump_along(function, block, edge);
    Some(())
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
