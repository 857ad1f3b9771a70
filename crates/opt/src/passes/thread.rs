//! Jump threading: an edge on which a small block's branch is already decided goes to a copy that does not ask.
//!
//! ```text
//! a:  jump test(1)                            a:  jump yes
//! b:  jump test(%x)               becomes     b:  jump test(%x)
//! test(%c):  branch %c, yes, no               test(%c):  branch %c, yes, no
//! ```
//!
//! The branch is decided by the constants that the edge passes, or by the branches that lead to it. Inlining a function
//! that returns a truth value leaves many of these. A loop's header is never copied, since that would give the loop a
//! second entry.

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

/// Control that comes to `block` by `entry` leaves it by the edge with index `exit`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Thread {
    block: BlockId,
    exit: usize,
    entry: EdgeId,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    if function.layout.len() < 4 {
        return false;
    }
    let analyses = context.analyses(function);
    let flow = analyses.flow();
    let limit = if context.unit.options.goal == Goal::Size {
        LARGEST_COPY_FOR_SIZE
    } else {
        LARGEST_COPY
    };
    // Every choice is made before anything changes.
    let mut threads = Vec::new();
    for &block in flow.reverse_post_order() {
        let predecessors = flow.predecessors(block);
        let is_candidate = predecessors.len() > 1
            && function.edges_of(block).len() > 1
            && function.params_of(block).len() <= MOST_PARAMS
            && is_duplicable(function, block, limit)
            && !flow.is_cycle_header(block);
        if !is_candidate {
            continue;
        }
        for &from in predecessors {
            if let Some(exit) = outcome(function, flow, from, block) {
                threads.push(Thread {
                    block,
                    exit,
                    entry: from.edge,
                });
            }
        }
    }
    // Edges that agree about a block share one copy of it.
    threads.sort_unstable();
    let mut duplicator = Duplicator::default();
    for group in threads.chunk_by(|one, other| one.block == other.block && one.exit == other.exit) {
        let Thread { block, exit, .. } = group[0];
        let entries = Vec::from_iter(group.iter().map(|thread| thread.entry));
        duplicator.duplicate(function, block, &entries, Some(exit));
    }
    duplicator.finish(function, context)
}

/// The edge by which `block` is left when it is entered from `from`.
fn outcome(
    function: &Function,
    flow: &ControlFlow,
    from: Predecessor,
    block: BlockId,
) -> Option<usize> {
    outcome_by_constants(function, from, block)
        .or_else(|| outcome_by_facts(function, flow, from, block))
}

/// Runs the block on the constants that the edge passes.
fn outcome_by_constants(function: &Function, from: Predecessor, block: BlockId) -> Option<usize> {
    let mut constants: SmallVec<[(Value, u128); 8]> = SmallVec::new();
    let known = |constants: &[(Value, u128)], value| {
        let passed = function.passed_along(function.edges[from.edge], value);
        function.constant(passed).or_else(|| {
            let &(_, bits) = constants.iter().find(|&&(folded, _)| folded == value)?;
            Some(bits)
        })
    };
    for &value in function.body_of(block) {
        let operand_bits = |operand| known(&constants, operand);
        if let Some(bits) = evaluate(
            function,
            function.op(value),
            function.ty(value),
            operand_bits,
        ) {
            constants.push((value, bits));
        }
    }
    let terminator = function.terminator_op(block);
    chosen_edge(function, terminator, |value| known(&constants, value))
}

/// Looks for an earlier branch that settles the block's condition.
fn outcome_by_facts(
    function: &Function,
    flow: &ControlFlow,
    from: Predecessor,
    block: BlockId,
) -> Option<usize> {
    let passed = |value| function.passed_along(function.edges[from.edge], value);
    let Condition { op, left, right } =
        Condition::along(function, function.terminator_op(block), 0)?;
    let ty = function.ty(left);
    let left = passed(left);
    let condition = match right {
        Term::Value(right) => Condition::comparing(function, op, left, passed(right))?,
        Term::Constant(_) => Condition { op, left, right },
    };
    let holds = if is_object(function, left) {
        // An object's address is not null.
        condition.given(Condition::of(function, left)?, ty)?
    } else {
        facts(function, flow, from).find_map(|fact| condition.given(fact, ty))?
    };
    Some(if holds { 0 } else { 1 })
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
