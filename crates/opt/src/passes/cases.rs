//! Turns a chain of branches that compare one integer with constants into one range check, or into a switch, which the
//! back end can do with a bit test or a jump table.

use quad_base::IdVec;
use quad_ir::analysis::ControlFlow;
use quad_ir::{
    BinaryOp, BlockId, Case, Comparison, Edge, Function, Likelihood, Op, Type, Value, eval,
};

use crate::Context;
use crate::support::condition::{Condition, Interval};
use crate::support::constant::mask;
use crate::support::{edit, query};

const LONGEST_CHAIN: usize = 32;
/// The fewest tests that are worth a jump table.
const FEWEST_DISTINCT: usize = 5;

pub fn run(function: &mut Function, _: &Context) -> bool {
    if function.layout.len() < 3 {
        return false;
    }
    let flow = ControlFlow::of(function);
    let mut is_absorbed = IdVec::filled(false, function.blocks.len());
    let mut has_changed = false;
    for &block in flow.reverse_post_order() {
        let Some(value) = test(function, block)
            .map(|test| test.left)
            .filter(|_| !is_absorbed[block])
        else {
            continue;
        };
        let chain = Chain::follow(function, &flow, block, value);
        chain
            .blocks
            .iter()
            .for_each(|&block| is_absorbed[block] = true);
        has_changed |= chain.replace(function, value).is_some();
    }
    if has_changed {
        edit::remove_unreachable(function);
    }
    has_changed
}

fn test(function: &Function, block: BlockId) -> Option<Condition> {
    let Op::Branch {
        condition,
        likelihood: Likelihood::Unknown,
    } = function.terminator_op(block)
    else {
        return None;
    };
    let test = Condition::of(function, condition)?;
    test.interval(function.ty(test.left))
        .filter(|_| matches!(function.ty(test.left), Type::I32 | Type::I64))
        .map(|_| test)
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
        let (mut chain, mut next) = (
            Chain {
                blocks: Vec::new(),
                exits: Vec::new(),
            },
            Some(first),
        );
        while let Some((block, holds)) =
            next.and_then(|block| Some((block, test(function, block)?)))
        {
            let edges = function.edges_of(block);
            let onward = [1, 0].into_iter().find(|&index| {
                only_tests(edges[index].target) && chain.blocks.len() < LONGEST_CHAIN
            });
            let exits = [holds, holds.negated()]
                .into_iter()
                .zip(edges)
                .enumerate()
                .filter(|&(index, _)| Some(index) != onward);
            chain
                .exits
                .extend(exits.map(|(_, (condition, &edge))| (condition, edge)));
            chain.blocks.push(block);
            next = onward.map(|index| edges[index].target);
        }
        chain
    }

    fn replace(self, function: &mut Function, value: Value) -> Option<()> {
        let (&first, rest) = self
            .blocks
            .split_first()
            .filter(|(_, rest)| !rest.is_empty())?;
        let ty = function.ty(value);
        // Between two neighbouring bounds, every value takes the same edge.
        let signed = |bits: u64| eval::sign_extend(ty, bits.into()) as i64;
        let intervals = self
            .exits
            .iter()
            .filter_map(|(condition, _)| condition.interval(ty));
        let ends =
            intervals.flat_map(|it| [it.start, it.start.wrapping_add(it.span).wrapping_add(1)]);
        let mut bounds = Vec::from_iter(ends.chain([mask(ty) / 2 + 1]).map(signed));
        bounds.sort_unstable();
        bounds.dedup();
        let edge_at = |low: i64| {
            let point = Interval {
                start: low as u64 & mask(ty),
                span: 0,
            };
            self.exits
                .iter()
                .find(|(condition, _)| condition.within(point, ty) == Some(true))
                .map(|exit| exit.1)
        };
        // The default is where the extremes go.
        let (mut edges, mut cases) = (vec![edge_at(bounds[bounds.len() - 1])?], Vec::<Case>::new());
        for (&low, &beyond) in bounds.iter().zip(&bounds[1..]) {
            let edge = edge_at(low)?;
            let index = edges
                .iter()
                .position(|&known| query::are_alike(function, known, edge))
                .unwrap_or(edges.len());
            edges.extend((index == edges.len()).then_some(edge));
            match cases.last_mut() {
                Some(last) if last.edge as usize == index && last.high + 1 == low => {
                    last.high = beyond - 1
                }
                _ => cases.extend((index > 0).then_some(Case {
                    low,
                    high: beyond - 1,
                    edge: index as u32,
                })),
            }
        }
        let tests = self.blocks.len();
        let is_close = cases.last()?.high.abs_diff(cases[0].low) < 64;
        if cases.len() >= tests
            && !(is_close && (tests >= FEWEST_DISTINCT || tests >= 3 && edges.len() == 2))
        {
            return None;
        }
        // Later blocks may use a comparison too.
        let mut insts = Vec::from_iter(rest.iter().map(|&block| function.insts_of(block)[0]));
        let terminator = function.terminator(first);
        function.insts[terminator].op = if let [Case { low, high, .. }] = cases[..] {
            let [right, span] = [low.wrapping_neg(), high.wrapping_sub(low)]
                .map(|it| function.add_constant(ty, it as u128));
            let loc = function.insts[terminator].loc;
            let left = function.add(
                Op::Binary {
                    op: BinaryOp::Add,
                    no_overflow: false,
                    left: value,
                    right,
                },
                ty,
                loc,
            );
            let condition = function.add(
                Op::Compare {
                    op: Comparison::UGreater,
                    left,
                    right: span,
                },
                Type::I32,
                loc,
            );
            insts.extend([left, condition]);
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
