//! The control-flow analyses, against their definitions on random graphs.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use quad_base::{IdRange, Loc};
use quad_ir::analysis::{ControlFlow, Dominators, Loops};
use quad_ir::{Block, BlockId, Edge, Function, GlobalId, Signature, Type};

/// A function with only blocks and edges.
fn graph(successors: &[Vec<usize>]) -> Function {
    let mut function = Function::new(
        GlobalId::new(0),
        Arc::new(Signature::scalar(&[], Type::Void)),
        Loc::NONE,
    );
    for targets in successors {
        let edges = targets.iter().map(|&target| Edge {
            target: BlockId::new(target),
            args: IdRange::EMPTY,
        });
        let edges = function.edges.push_all(edges);
        function.layout.push(function.blocks.push(Block {
            edges,
            ..Block::default()
        }));
    }
    function
}

fn has_path(function: &Function, from: BlockId, to: BlockId, avoiding: Option<BlockId>) -> bool {
    let (mut seen, mut pending) = (Vec::from_iter(avoiding), vec![from]);
    while let Some(block) = pending.pop() {
        if !seen.contains(&block) {
            seen.push(block);
            pending.extend(function.edges_of(block).iter().map(|edge| edge.target));
        }
    }
    seen.contains(&to) && avoiding != Some(to)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn analyses_match_their_definitions(successors in prop::collection::vec(prop::collection::vec(1..12usize, 1..3), 12)) {
        let function = graph(&successors);
        let flow = ControlFlow::of(&function);
        let dominators = Dominators::of(&flow);
        let loops = Loops::of(&flow, &dominators);
        let (entry, reachable) = (function.entry(), flow.reverse_post_order());
        for &block in &function.layout {
            prop_assert_eq!(reachable.contains(&block), has_path(&function, entry, block, None));
        }
        for &block in reachable {
            let edges_in = reachable.iter().flat_map(|&from| function.edges_of(from)).filter(|edge| edge.target == block);
            prop_assert_eq!(flow.predecessors(block).len(), edges_in.count());
            for &other in reachable {
                prop_assert_eq!(dominators.dominates(block, other), !has_path(&function, entry, other, Some(block)));
                let dominates_parent = dominators.immediate(other).is_some_and(|it| dominators.dominates(block, it));
                prop_assert_eq!(dominates_parent, block != other && dominators.dominates(block, other));
            }
            let mut depth = 0;
            for (id, found) in loops.all().iter() {
                let mut latches = flow.predecessors(found.header).iter().filter(|from| dominators.dominates(found.header, from.block));
                let is_inside = block == found.header || latches.any(|latch| has_path(&function, block, latch.block, Some(found.header)));
                prop_assert_eq!(loops.contains(id, block), is_inside);
                depth += u32::from(is_inside);
            }
            prop_assert_eq!(loops.depth(block), depth);
            let is_header = flow.predecessors(block).iter().any(|from| dominators.dominates(block, from.block));
            prop_assert_eq!(loops.all().iter().any(|(_, found)| found.header == block), is_header);
        }
    }
}

#[test]
fn a_deep_nest_of_loops_needs_no_stack() {
    let depth = 100_000;
    let heads = (0..=depth).map(|block| vec![block + 1]);
    let latches = (1..=depth).map(|level| vec![depth + 1 - level, depth + level + 1]);
    let function = graph(&heads.chain(latches).chain([vec![]]).collect::<Vec<_>>());
    let flow = ControlFlow::of(&function);
    assert_eq!(
        Loops::of(&flow, &Dominators::of(&flow)).depth(BlockId::new(depth)),
        depth as u32
    );
}
