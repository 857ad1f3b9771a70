//! Chooses the order of optimised blocks, so that the likeliest edges need no jump.

use quad_base::IdVec;

use super::code::{Code, FrameState};
use super::flow::Flow;
use super::inst::{Inst, Label};

/// How much an edge gains by being between neighbours in the IR's layout, which settles ties.
const NEIGHBOUR_BONUS: f32 = 1.05;
/// Falling through saves a whole instruction where there would be a jump, and none where there is a branch.
const JUMP_BONUS: f32 = 1.1;

/// Sends every edge past blocks that only jump, such as those that were kept for moves which nobody needed.
pub fn skip_empty_blocks(code: &mut Code) {
    let mut destinations: IdVec<Label, Label> = code.blocks.ids().collect();
    for &block in code.order[1..].iter().rev() {
        if let [only] = code.insts_of(block)
            && let Inst::Jump { target, .. } = only.inst
            && code.blocks[block].frame != FrameState::Built
        {
            destinations[block] = destinations[target];
        }
    }
    // A jump backwards was seen before its target. One more step settles all but long chains, and always ends.
    let resolve = |label: &mut Label| *label = destinations[destinations[*label]];
    for &block in &code.order {
        match &mut code.insts[code.blocks[block].end as usize - 1].inst {
            Inst::Jump { target, .. } => resolve(target),
            branch @ Inst::Branch { .. } => {
                let Inst::Branch {
                    if_true, if_false, ..
                } = branch
                else {
                    unreachable!()
                };
                resolve(if_true);
                resolve(if_false);
                if if_true == if_false {
                    *branch = Inst::jump(*if_true);
                }
            }
            _ => {}
        }
    }
    code.targets.as_mut_slice().iter_mut().for_each(resolve);
    code.named_labels
        .iter_mut()
        .for_each(|(_, label)| resolve(label));
}

/// Pettis and Hansen's method: takes the edges from the most frequent down, and joins two chains of blocks wherever one
/// ends and the other starts. The chains then follow the IR's layout, with the cold ones last.
pub fn place(code: &mut Code, flow: &Flow, aligns_loops: bool) {
    let mut positions = IdVec::filled(0, code.blocks.len());
    code.order
        .iter()
        .enumerate()
        .for_each(|(position, &block)| positions[block] = position);
    let mut edges = Vec::new();
    for &from in code
        .order
        .iter()
        .filter(|&&from| !matches!(code.terminator(from), Inst::JumpIndirect { .. }))
    {
        let first = flow
            .successors(from)
            .iter()
            .map(|&to| positions[to])
            .filter(|&to| to > positions[from])
            .min();
        for (to, frequency) in flow.edge_frequencies(code, from) {
            // A loop that tests at its bottom is best left that way round.
            let is_latch = flow.closes_loop(from, to) && flow.successors(from).len() > 1;
            if code.blocks[from].is_cold == code.blocks[to].is_cold && !is_latch {
                let neighbour = if Some(positions[to]) == first {
                    NEIGHBOUR_BONUS
                } else {
                    1.0
                };
                let jump = if flow.successors(from).len() == 1 {
                    JUMP_BONUS
                } else {
                    1.0
                };
                edges.push((frequency * neighbour * jump, from, to));
            }
        }
    }
    edges.sort_by(|one, other| other.0.total_cmp(&one.0));

    let mut next: IdVec<Label, Option<Label>> = IdVec::filled(None, code.blocks.len());
    let mut is_first = IdVec::filled(true, code.blocks.len());
    // For a block at either end of a chain, the block at the other.
    let mut other_end: IdVec<Label, Label> = code.blocks.ids().collect();
    for (_, from, to) in edges {
        if next[from].is_none() && is_first[to] && other_end[from] != to {
            (next[from], is_first[to]) = (Some(to), false);
            let (first, last) = (other_end[from], other_end[to]);
            (other_end[first], other_end[last]) = (last, first);
        }
    }

    let chain = |first| std::iter::successors(Some(first), |&block| next[block]);
    let mut firsts = Vec::from_iter(code.order.iter().copied().filter(|&block| is_first[block]));
    firsts.sort_by_cached_key(|&first| {
        (
            code.blocks[first].is_cold,
            chain(first).map(|block| positions[block]).min(),
        )
    });
    code.order = firsts.into_iter().flat_map(chain).collect();
    if aligns_loops {
        align_loops(code, flow);
    }
}

/// Marks the first block of each loop that has no other inside it.
fn align_loops(code: &mut Code, flow: &Flow) {
    let mut is_met = IdVec::filled(false, code.blocks.len());
    for &block in &code.order {
        if let Some(header) = flow
            .loop_of(block)
            .filter(|&header| !flow.nodes[header].has_inner_loop)
        {
            code.blocks[block].is_aligned =
                !std::mem::replace(&mut is_met[header], true) && !code.blocks[block].is_cold;
        }
    }
}
