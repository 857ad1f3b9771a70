//! Turns a chain of branches that compare one integer with constants into one range check, or into a switch, which the
//! back end can do with a bit test or a jump table.
//!
//! ```c
//! c >= '0' && c <= '9'                    // becomes    (unsigned)(c - '0') <= 9
//! c == ' ' || c == '\t' || c == '\n'      // becomes    switch (c) { case ' ': case '\t' ... '\n': … }
//! ```
//!
//! The constants cut the integers into ranges, within each of which every test has one answer. Running the chain on one
//! value of each range gives that range's edge. Every block of a chain but the first holds only its test, and has one way in.

use quad_base::{IdVec, Loc};
use quad_ir::analysis::ControlFlow;
use quad_ir::edit;
use quad_ir::{
    BinaryOp, BlockId, Case, Comparison, Edge, Function, Likelihood, Op, Type, Value, eval,
};

use crate::Context;
use crate::support::condition::{Condition, Interval};
use crate::support::constant::mask;
use crate::support::query;

const LONGEST_CHAIN: usize = 32;
/// The fewest tests that are worth a jump table.
const FEWEST_DISTINCT: usize = 5;

pub fn run(function: &mut Function, context: &Context) -> bool {
    if function.layout.len() < 3 {
        return false;
    }
    let analyses = context.analyses(function);
    let flow = analyses.flow();
    let mut is_absorbed = IdVec::filled(false, function.blocks.len());
    let mut has_changed = false;
    for &block in flow.reverse_post_order() {
        if is_absorbed[block] {
            continue;
        }
        let Some(Condition { left: value, .. }) = test(function, block) else {
            continue;
        };
        let chain = Chain::follow(function, flow, block, value);
        for &block in &chain.blocks {
            is_absorbed[block] = true;
        }
        has_changed |= chain.replace(function, value).is_some();
    }
    if has_changed {
        edit::remove_unreachable(function);
    }
    has_changed
}

/// The condition of a branch that compares an integer with a constant.
fn test(function: &Function, block: BlockId) -> Option<Condition> {
    let Op::Branch {
        condition,
        likelihood: Likelihood::Unknown,
    } = function.terminator_op(block)
    else {
        return None;
    };
    let test = Condition::of(function, condition)?;
    let ty = function.ty(test.left);
    let is_range = matches!(ty, Type::I32 | Type::I64) && test.interval(ty).is_some();
    is_range.then_some(test)
}

struct Chain {
    blocks: Vec<BlockId>,
    /// The edges that leave it, in order, each with the condition under which it is taken if no earlier one is.
    exits: Vec<(Condition, Edge)>,
}

impl Chain {
    fn follow(function: &Function, flow: &ControlFlow, first: BlockId, value: Value) -> Chain {
        let only_tests = |block: BlockId| {
            let is_bare = match (function.body_of(block), function.terminator_op(block)) {
                (&[only], Op::Branch { condition, .. }) => {
                    only == condition && matches!(function.op(only), Op::Compare { .. })
                }
                _ => false,
            };
            is_bare
                && flow.predecessors(block).len() == 1
                && function.params_of(block).is_empty()
                && test(function, block).is_some_and(|test| test.left == value)
        };
        let mut chain = Chain {
            blocks: Vec::new(),
            exits: Vec::new(),
        };
        let mut next = Some(first);
        while let Some(block) = next
            && let Some(holds) = test(function, block)
        {
            let edges = function.edges_of(block);
            let onward = [1, 0].into_iter().find(|&index| {
                only_tests(edges[index].target) && chain.blocks.len() < LONGEST_CHAIN
            });
            for (index, condition) in [holds, holds.negated()].into_iter().enumerate() {
                if Some(index) != onward {
                    chain.exits.push((condition, edges[index]));
                }
            }
            chain.blocks.push(block);
            next = onward.map(|index| edges[index].target);
        }
        chain
    }

    /// The sorted values at which some test's answer may change. The first is the least integer.
    fn bounds(&self, ty: Type) -> Vec<i64> {
        let signed = |bits: u64| eval::sign_extend(ty, bits.into()) as i64;
        let mut bounds = vec![signed(mask(ty) / 2 + 1)];
        for (condition, _) in &self.exits {
            if let Some(Interval { start, span }) = condition.interval(ty) {
                bounds.push(signed(start));
                bounds.push(signed(start.wrapping_add(span).wrapping_add(1)));
            }
        }
        bounds.sort_unstable();
        bounds.dedup();
        bounds
    }

    /// The edge by which the chain is left for this value.
    fn edge_at(&self, integer: i64, ty: Type) -> Option<Edge> {
        let point = Interval {
            start: integer as u64 & mask(ty),
            span: 0,
        };
        let holds = |condition: Condition| condition.within(point, ty) == Some(true);
        let &(_, edge) = self
            .exits
            .iter()
            .find(|&&(condition, _)| holds(condition))?;
        Some(edge)
    }

    /// The edges and cases of a switch that does what the chain does. The first edge is the default.
    fn as_switch(&self, function: &Function, ty: Type) -> Option<(Vec<Edge>, Vec<Case>)> {
        let bounds = self.bounds(ty);
        // The default is where the largest values go.
        let mut edges = vec![self.edge_at(*bounds.last()?, ty)?];
        let mut cases: Vec<Case> = Vec::new();
        for (&low, &beyond) in bounds.iter().zip(&bounds[1..]) {
            let high = beyond - 1;
            let edge = self.edge_at(low, ty)?;
            let known = edges
                .iter()
                .position(|&known| query::are_alike(function, known, edge));
            let index = known.unwrap_or(edges.len()) as u32;
            if known.is_none() {
                edges.push(edge);
            }
            match cases.last_mut() {
                Some(last) if last.edge == index && last.high + 1 == low => last.high = high,
                _ if index == 0 => {}
                _ => cases.push(Case {
                    low,
                    high,
                    edge: index,
                }),
            }
        }
        Some((edges, cases))
    }

    fn replace(self, function: &mut Function, value: Value) -> Option<()> {
        let tests = self.blocks.len();
        if tests < 2 {
            return None;
        }
        let (edges, cases) = self.as_switch(function, function.ty(value))?;
        let is_close = cases.last()?.high.abs_diff(cases[0].low) < 64;
        let suits_table = is_close && tests >= FEWEST_DISTINCT;
        let suits_bit_test = is_close && tests >= 3 && edges.len() == 2;
        if cases.len() >= tests && !suits_table && !suits_bit_test {
            return None;
        }

        // Later blocks may use a comparison too.
        let (&first, rest) = self.blocks.split_first()?;
        let mut insts = Vec::from_iter(rest.iter().map(|&block| function.insts_of(block)[0]));
        let terminator = function.terminator(first);
        function.insts[terminator].op = if let [only] = cases[..] {
            let [shifted, condition] =
                add_range_check(function, value, only, function.insts[terminator].loc);
            insts.extend([shifted, condition]);
            Op::Branch {
                condition,
                likelihood: Likelihood::Unknown,
            }
        } else {
            Op::Switch {
                value,
                cases: function.cases.push_all(cases),
            }
        };
        edit::append(function, first, &insts);
        function.blocks[first].edges = function.edges.push_all(edges);
        Some(())
    }
}

/// The two instructions of `value - low > high - low`, without a sign, which holds outside the case.
fn add_range_check(function: &mut Function, value: Value, case: Case, loc: Loc) -> [Value; 2] {
    let ty = function.ty(value);
    let minus_low = function.add_constant(ty, case.low.wrapping_neg() as u128);
    let span = function.add_constant(ty, case.high.wrapping_sub(case.low) as u128);
    let shift = Op::Binary {
        op: BinaryOp::Add,
        no_overflow: false,
        left: value,
        right: minus_low,
    };
    let shifted = function.add(shift, ty, loc);
    let compare = Op::Compare {
        op: Comparison::UGreater,
        left: shifted,
        right: span,
    };
    [shifted, function.add(compare, Type::I32, loc)]
}
