//! Small questions about a function.

use quad_base::IdVec;
use quad_ir::{BlockId, Edge, Function, Op, Value};

/// A quick test that most functions without a loop fail: some edge goes back in the layout.
pub fn may_have_loop(function: &Function) -> bool {
    let mut is_met = IdVec::filled(false, function.blocks.len());
    function.layout.iter().any(|&block| {
        is_met[block] = true;
        function
            .edges_of(block)
            .iter()
            .any(|edge| is_met[edge.target])
    })
}

/// How often each value is used.
pub fn count_uses(function: &Function) -> IdVec<Value, u32> {
    let mut uses = IdVec::filled(0, function.insts.len());
    for &block in &function.layout {
        function.for_each_use(block, |value| uses[value] += 1);
    }
    uses
}

/// The block that defines each value. A floating value has none.
pub fn homes(function: &Function) -> IdVec<Value, Option<BlockId>> {
    let mut homes = IdVec::filled(None, function.insts.len());
    for &block in &function.layout {
        for &value in function
            .params_of(block)
            .iter()
            .chain(function.insts_of(block))
        {
            homes[value] = Some(block);
        }
    }
    homes
}

/// Whether an instruction gives the same result wherever it runs, and can neither trap nor raise an exception.
pub fn is_speculable(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::Binary { op, right, .. } if op.is_division() => {
            !matches!(function.integer(right), None | Some(0 | -1))
        }
        op => op.is_pure() && !function.may_raise(value),
    }
}

/// Whether two edges pass the same values to the same block.
pub fn are_alike(function: &Function, one: Edge, other: Edge) -> bool {
    let mut args = function.operands[one.args]
        .iter()
        .zip(&function.operands[other.args]);
    one.target == other.target && args.all(|(&one, &other)| function.is_same(one, other))
}

/// Whether an instruction only computes, or is an ordinary load or store.
pub fn is_plain(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::Load { access, .. } | Op::Store { access, .. } => access.is_ordinary(),
        op => op.is_pure() && !function.is_pinned(value),
    }
}
