//! Factoring: in a loop, what every arm of a branch does is done once, before the branch or after the arms meet.
//!
//! ```c
//! if (c) out[i] = -in[i] * k; else out[i] = in[i] * k;    // becomes    t = in[i];  out[i] = (c ? -t : t) * k;
//! ```
//!
//! That makes the arms small enough for `select`. And the loads and stores then run on every turn, which the vectoriser needs.
//! Moving up is *code hoisting*, and moving down is *tail merging* or cross-jumping. Nothing runs that did not run before.

use quad_base::IdVec;
use quad_ir::analysis::{ControlFlow, Predecessor};
use quad_ir::edit::{self, Replacements, Values};
use quad_ir::{BlockId, Function, Op, Value};

use crate::Context;
use crate::support::loops::inner_loops;
use crate::support::query;

const LARGEST_LOOP: usize = 200;
/// How many instructions deep two addresses are compared.
const DEEPEST: u32 = 4;

pub fn run(function: &mut Function, context: &Context) -> bool {
    if !query::may_have_loop(function) {
        return false;
    }
    let analyses = context.analyses(function);
    let flow = analyses.flow();
    let mut loops = inner_loops(&analyses);
    loops.retain(|inner| {
        inner.blocks.len() >= 4 && inner.size(function) <= LARGEST_LOOP && inner.is_plain(function)
    });
    let mut has_changed = false;
    let mut replacements = Replacements::default();
    for &block in loops.iter().flat_map(|inner| inner.blocks.iter().rev()) {
        has_changed |= hoist_common(function, flow, block, &mut replacements);
    }
    replacements.apply(function);
    if loops.is_empty() {
        return false;
    }
    let mut uses = query::count_uses(function);
    for &join in loops.iter().flat_map(|inner| &inner.blocks[1..]) {
        let arms = flow.predecessors(join);
        if arms.len() > 1
            && arms
                .iter()
                .all(|arm| function.terminator_op(arm.block) == Op::Jump)
        {
            while sink_store(function, arms, join)
                || sink_operation(function, arms, join, &mut uses)
            {
                has_changed = true;
            }
        }
    }
    has_changed
}

fn operands(function: &Function, value: Value) -> Values {
    let mut operands = Values::new();
    function.for_each_operand(value, |operand| operands.push(operand));
    operands
}

/// Whether two instructions differ at most in their operands.
fn is_same_operation(function: &Function, one: Value, other: Value) -> bool {
    let mut op = function.op(one);
    let mut theirs = operands(function, other).into_iter();
    let mut are_typed_alike = function.ty(one) == function.ty(other);
    op.for_each_inline_operand(|operand| {
        let replacement = theirs.next().unwrap_or(*operand);
        are_typed_alike &= function.ty(replacement) == function.ty(*operand);
        *operand = replacement;
    });
    are_typed_alike && op == function.op(other)
}

/// Moves up the instructions that both arms of a branch have before their first store.
fn hoist_common(
    function: &mut Function,
    flow: &ControlFlow,
    block: BlockId,
    replacements: &mut Replacements,
) -> bool {
    let (Op::Branch { .. }, &[first, second]) =
        (function.terminator_op(block), function.edges_of(block))
    else {
        return false;
    };
    let [first, second] = [first.target, second.target];
    if flow.predecessors(first).len() != 1 || flow.predecessors(second).len() != 1 {
        return false;
    }
    let leading = |arm| {
        let body = function.body_of(arm).iter().copied();
        Vec::from_iter(body.take_while(|&value| {
            query::is_plain(function, value) && !matches!(function.op(value), Op::Store { .. })
        }))
    };
    let mut others = leading(second);
    let mut hoisted = Vec::new();
    for value in leading(first) {
        let mut is_twin = |&other: &Value| {
            let mut pairs = operands(function, value)
                .into_iter()
                .zip(operands(function, other));
            is_same_operation(function, value, other)
                && pairs.all(|(one, other)| {
                    function.is_same(replacements.resolve(one), replacements.resolve(other))
                })
        };
        // A comparison stays next to its branch.
        if !matches!(function.op(value), Op::Compare { .. })
            && let Some(position) = others.iter().position(&mut is_twin)
        {
            replacements.insert(others.remove(position), value);
            hoisted.push(value);
        }
    }
    if hoisted.is_empty() {
        return false;
    }
    edit::retain_insts(function, first, |_, value| !hoisted.contains(&value));
    edit::retain_insts(function, second, |_, value| !replacements.contains(value));
    edit::append(function, block, &hoisted);
    true
}

/// Whether two values are computed in the same way from the same values.
fn are_equivalent(function: &Function, one: Value, other: Value, depth: u32) -> bool {
    if function.is_same(one, other) {
        return true;
    }
    let mut pairs = operands(function, one)
        .into_iter()
        .zip(operands(function, other));
    depth > 0
        && function.op(one).is_pure()
        && is_same_operation(function, one, other)
        && pairs.all(|(one, other)| are_equivalent(function, one, other, depth - 1))
}

/// Makes the stores that end every arm one store, if they go to one place.
fn sink_store(function: &mut Function, arms: &[Predecessor], join: BlockId) -> bool {
    let mut stores = Values::new();
    for arm in arms {
        let mut body = function.body_of(arm.block).iter().rev();
        match body.find(|&&value| !function.op(value).is_pure()) {
            Some(&store) if matches!(function.op(store), Op::Store { .. }) => stores.push(store),
            _ => return false,
        }
    }
    let address = |store| operands(function, store)[0];
    let is_alike = |&store: &Value| {
        is_same_operation(function, stores[0], store)
            && are_equivalent(function, address(stores[0]), address(store), DEEPEST)
    };
    if !stores.iter().all(is_alike) {
        return false;
    }
    let store = function.insts.push(function.insts[stores[0]]);
    sink(function, arms, join, &stores, store);
    true
}

/// Makes a parameter an instruction, if every arm has computed it by the same operation.
fn sink_operation(
    function: &mut Function,
    arms: &[Predecessor],
    join: BlockId,
    uses: &mut IdVec<Value, u32>,
) -> bool {
    for (index, &param) in function.params_of(join).iter().enumerate() {
        let args = Values::from_iter(arms.iter().map(|arm| function.args_of(arm.edge)[index]));
        let is_movable = |(arm, arg): (&Predecessor, &Value)| {
            function.op(*arg).is_pure()
                && uses.get(*arg) == Some(&1)
                && function.body_of(arm.block).contains(arg)
                && is_same_operation(function, args[0], *arg)
        };
        if !arms.iter().zip(&args).all(is_movable) {
            continue;
        }
        // One operand may differ. A constant would then need a register.
        let mut differing = columns(function, &args);
        differing.retain(|column| {
            !column
                .iter()
                .all(|&operand| are_equivalent(function, column[0], operand, DEEPEST))
        });
        if differing.len() > 1
            || differing
                .iter()
                .flatten()
                .any(|&operand| function.op(operand).is_floating())
        {
            continue;
        }
        let without = |function: &mut Function, list| {
            let mut values = Values::from_slice(&function.operands[list]);
            values.remove(index);
            function.operands.push_all(values)
        };
        function.blocks[join].params = without(function, function.blocks[join].params);
        for arm in arms {
            function.edges[arm.edge].args = without(function, function.edges[arm.edge].args);
        }
        function.insts[param] = function.insts[args[0]];
        sink(function, arms, join, &args, param);
        return true;
    }
    false
}

/// For each operand of these instructions, what each of them has there.
fn columns(function: &Function, insts: &[Value]) -> Vec<Values> {
    let rows = Vec::from_iter(insts.iter().map(|&value| operands(function, value)));
    (0..rows[0].len())
        .map(|index| rows.iter().map(|row| row[index]).collect())
        .collect()
}

/// Takes one instruction from each arm, and starts the join with `merged`. Operands that differ come as parameters.
fn sink(
    function: &mut Function,
    arms: &[Predecessor],
    join: BlockId,
    insts: &[Value],
    merged: Value,
) {
    let mut merged_operands = Values::new();
    for column in columns(function, insts) {
        if column
            .iter()
            .all(|&operand| function.is_same(column[0], operand))
        {
            merged_operands.push(column[0]);
            continue;
        }
        let param = function.add(
            Op::Param,
            function.ty(column[0]),
            function.insts[merged].loc,
        );
        function.blocks[join].params =
            edit::extended(function, function.blocks[join].params, [param]);
        for (arm, operand) in arms.iter().zip(column) {
            function.edges[arm.edge].args =
                edit::extended(function, function.edges[arm.edge].args, [operand]);
        }
        merged_operands.push(param);
    }
    // It now belongs to no one arm's line.
    function.insts[merged].loc = function.insts[function.insts_of(join)[0]].loc;
    let mut next = merged_operands.into_iter();
    function.insts[merged]
        .op
        .for_each_inline_operand(|operand| *operand = next.next().unwrap_or(*operand));
    for (arm, &old) in arms.iter().zip(insts) {
        edit::retain_insts(function, arm.block, |_, value| value != old);
    }
    let insts = [&[merged], function.insts_of(join)].concat();
    function.blocks[join].insts = function.schedule.push_all(insts);
}
