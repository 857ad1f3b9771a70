//! Block layout: orders optimised blocks so that the likeliest edges need no jump.
//!
//! Each block starts as a chain of its own. The edges are taken from the most frequent down, and
//! one that goes from the end of a chain to the start of another joins the two. The chains then
//! follow the IR's layout, with the cold ones last. This is the bottom-up method of Pettis and
//! Hansen, "Profile guided code positioning" (1990).
//!
//! ```text
//! a: if ok: c            a: if not ok: b
//! b: report; jump d      c: work
//! c: work                d: return
//! d: return              b: report; jump d
//! ```

use quad_base::IdVec;

use super::code::{Code, FrameState, Label};
use super::flow::Flow;
use super::frequency;
use super::isa::{Basic, Instruction, Kind};

/// How much an edge gains by being between neighbours in the IR's layout, which settles ties.
const NEIGHBOUR_BONUS: f32 = 1.05;
/// Falling through saves a whole instruction in place of a jump, and none in place of a branch.
const JUMP_BONUS: f32 = 1.1;

/// Sends every edge past blocks that only jump, such as those kept for moves that nobody needed.
pub fn skip_empty_blocks<I: Instruction>(code: &mut Code<I>) {
    let mut destinations: IdVec<Label, Label> = code.blocks.ids().collect();
    for &block in code.order[1..].iter().rev() {
        if let [only] = code.insts_of(block)
            && let Kind::Jump { target, .. } = only.inst.kind()
            && code.blocks[block].frame != FrameState::Built
        {
            destinations[block] = destinations[target];
        }
    }
    // A jump backwards was seen before its target. One more step settles all but long chains.
    let destination = |label: Label| destinations[destinations[label]];
    for position in 0..code.order.len() {
        let terminator = code.terminator_mut(code.order[position]);
        terminator.retarget(destination);
        if let Kind::Branch { if_true, if_false } = terminator.kind()
            && if_true == if_false
        {
            *terminator = Basic::Jump(if_true).into();
        }
    }
    code.retarget_tables(destination);
}

/// An edge that could fall through, and what that would gain.
struct Candidate {
    from: Label,
    to: Label,
    gain: f32,
}

/// `flow` has frequencies.
pub fn order_blocks<I: Instruction>(code: &mut Code<I>, flow: &Flow) {
    let mut positions = IdVec::filled(0, code.blocks.len());
    for (position, &block) in code.order.iter().enumerate() {
        positions[block] = position;
    }
    let mut candidates = candidates(code, flow, &positions);
    candidates.sort_by(|one, other| other.gain.total_cmp(&one.gain));

    let mut next: IdVec<Label, Option<Label>> = IdVec::filled(None, code.blocks.len());
    let mut is_first = IdVec::filled(true, code.blocks.len());
    // For a block at either end of a chain, the block at the other.
    let mut other_end: IdVec<Label, Label> = code.blocks.ids().collect();
    for Candidate { from, to, .. } in candidates {
        if next[from].is_none() && is_first[to] && other_end[from] != to {
            next[from] = Some(to);
            is_first[to] = false;
            let first = other_end[from];
            let last = other_end[to];
            other_end[first] = last;
            other_end[last] = first;
        }
    }

    let chain = |first| std::iter::successors(Some(first), |&block| next[block]);
    let mut firsts = Vec::from_iter(code.order.iter().copied().filter(|&block| is_first[block]));
    firsts.sort_by_cached_key(|&first| {
        let earliest = chain(first).map(|block| positions[block]).min();
        (code.blocks[first].is_cold, earliest)
    });
    code.order = firsts.into_iter().flat_map(chain).collect();
}

fn candidates<I: Instruction>(
    code: &Code<I>,
    flow: &Flow,
    positions: &IdVec<Label, usize>,
) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for &from in &code.order {
        if let Kind::JumpIndirect { .. } = code.terminator(from) {
            continue;
        }
        let successors = flow.successors(from);
        let later = successors
            .iter()
            .filter(|&&to| positions[to] > positions[from]);
        let nearest = later.min_by_key(|&&to| positions[to]);
        for (to, mut gain) in frequency::of_edges(code, flow, from) {
            // A loop that tests at its bottom is best left that way round.
            let is_latch = flow.closes_loop(from, to) && successors.len() > 1;
            if is_latch || code.blocks[from].is_cold != code.blocks[to].is_cold {
                continue;
            }
            if nearest == Some(&to) {
                gain *= NEIGHBOUR_BONUS;
            }
            if successors.len() == 1 {
                gain *= JUMP_BONUS;
            }
            candidates.push(Candidate { from, to, gain });
        }
    }
    candidates
}

/// Marks the first block of each loop that has no other inside it.
pub fn align_loops<I: Instruction>(code: &mut Code<I>, flow: &Flow) {
    let mut is_met = IdVec::filled(false, code.blocks.len());
    for &block in &code.order {
        if let Some(header) = flow.loop_of(block)
            && !flow.nodes[header].has_inner_loop
            && !is_met[header]
        {
            is_met[header] = true;
            code.blocks[block].is_aligned = !code.blocks[block].is_cold;
        }
    }
}
