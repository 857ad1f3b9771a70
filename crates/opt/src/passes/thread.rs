//! Jump threading: an edge on which a small block's branch is already decided goes to a copy that does not ask.

use quad_ir::analysis::{ControlFlow, Predecessor};
use quad_ir::{BlockId, EdgeId, Function, Op, Value};
use smallvec::SmallVec;

use crate::support::condition::{Condition, Term};
use crate::support::constant::{chosen_edge, evaluate};
use crate::support::duplicate::{Duplicator, is_duplicable};
use crate::{Context, Goal};

const LARGEST_COPY: usize = 8;
const LARGEST_COPY_FOR_SIZE: usize = 2;
/// Each copy repeats a block's parameters and edges.
const MOST_PARAMS: usize = 32;
/// How many branches before an edge are consulted.
const MOST_FACTS: usize = 4;

pub fn run(function: &mut Function, context: &Context) -> bool {
    if function.layout.len() < 4 {
        return false;
    }
    let flow = ControlFlow::of(function);
    let limit = if context.unit.options.goal == Goal::Size {
        LARGEST_COPY_FOR_SIZE
    } else {
        LARGEST_COPY
    };
    // Every choice is made before anything changes.
    let mut threads: Vec<(BlockId, usize, EdgeId)> = Vec::new();
    for &block in flow.reverse_post_order() {
        let (predecessors, edges) = (flow.predecessors(block), function.edges_of(block));
        if predecessors.len() > 1
            && edges.len() > 1
            && function.params_of(block).len() <= MOST_PARAMS
            && is_duplicable(function, block, limit)
            && !flow.is_cycle_header(block)
        {
            threads.extend(predecessors.iter().filter_map(|&from| {
                Some((block, outcome(function, &flow, from, block)?, from.edge))
            }));
        }
    }
    threads.sort_unstable();
    let mut duplicator = Duplicator::default();
    for group in threads.chunk_by(|one, other| (one.0, one.1) == (other.0, other.1)) {
        let (block, chosen, _) = group[0];
        duplicator.duplicate(
            function,
            block,
            &Vec::from_iter(group.iter().map(|thread| thread.2)),
            Some(chosen),
        );
    }
    duplicator.finish(function)
}

/// The edge by which `block` is left when it is entered from `from`.
fn outcome(
    function: &Function,
    flow: &ControlFlow,
    from: Predecessor,
    block: BlockId,
) -> Option<usize> {
    let passed = |value| function.passed_along(function.edges[from.edge], value);
    let mut constants: SmallVec<[(Value, u128); 8]> = SmallVec::new();
    let known = |constants: &[(Value, u128)], value| {
        function
            .constant(passed(value))
            .or_else(|| constants.iter().find(|it| it.0 == value).map(|it| it.1))
    };
    for &value in function.body_of(block) {
        let bits = evaluate(
            function,
            function.op(value),
            function.ty(value),
            |operand| known(&constants, operand),
        );
        constants.extend(bits.map(|bits| (value, bits)));
    }
    let terminator = function.terminator_op(block);
    chosen_edge(function, terminator, |value| known(&constants, value)).or_else(|| {
        let Condition { op, left, right } = Condition::along(function, terminator, 0)?;
        let condition = match right {
            Term::Value(right) => Condition::comparing(function, op, passed(left), passed(right))?,
            Term::Constant(_) => Condition {
                op,
                left: passed(left),
                right,
            },
        };
        let answer = if is_object(function, condition.left) {
            condition.given(Condition::of(function, condition.left)?, function.ty(left))
        } else {
            facts(function, flow, from).find_map(|fact| condition.given(fact, function.ty(left)))
        };
        answer.map(|holds| usize::from(!holds))
    })
}

fn is_object(function: &Function, value: Value) -> bool {
    matches!(function.op(value), Op::SlotAddress(_))
}

/// What the branches on the only way to an edge have shown.
fn facts(
    function: &Function,
    flow: &ControlFlow,
    last: Predecessor,
) -> impl Iterator<Item = Condition> {
    let only_entry = |step: &Predecessor| {
        if let &[only] = flow.predecessors(step.block) {
            Some(only)
        } else {
            None
        }
    };
    std::iter::successors(Some(last), only_entry)
        .take(MOST_FACTS)
        .filter_map(|from| {
            Condition::along(
                function,
                function.terminator_op(from.block),
                from.edge_index(function),
            )
        })
}
