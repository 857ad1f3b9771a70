//! Guesses how often each block runs, with no profile to go by.
//!
//! Each edge gets odds against the others that leave its block, from what the branch tests and
//! where it leads; see Ball and Larus, "Branch prediction for free" (1993). Then one unit of
//! control flows from the entry, and divides by those odds. A loop multiplies what enters it by a
//! fixed number of turns, and its exits share exactly what entered, so one pass is enough.
//!
//! ```text
//! entry                      1
//! while (p) {                8
//!     if (p->key == 5)       7
//!         found++;           7 * 0.6 / 1.6
//! }
//! return                     1
//! ```

use std::ops::Range;

use quad_base::IdVec;

use super::code::{Code, Label};
use super::flow::Flow;
use super::isa::{Instruction, Kind};

/// How many times a loop is guessed to run.
const ITERATIONS: f32 = 8.0;
const COLD_ODDS: f32 = 0.01;
const CALL_ODDS: f32 = 0.6;
/// An edge that leaves more loops than this takes its share only of the innermost ones. So each
/// edge is handled a bounded number of times, however deep the nest.
const MOST_LOOPS_LEFT: u32 = 8;
/// Keeps deep nests and long chains of branches within the range of a float.
const FREQUENCIES: Range<f32> = 1e-12..1e12;

/// What a branch has found, as far as that says how likely it was.
#[derive(Clone, Copy)]
pub enum Test {
    /// Two integers are equal.
    Equal,
    /// A pointer is null.
    Null,
    /// An integer is negative, which often means an error.
    Negative,
    Other,
}

impl Test {
    fn odds(self) -> f32 {
        match self {
            Test::Equal => 0.6,
            Test::Null => 0.5,
            Test::Negative => 0.4,
            Test::Other => 1.0,
        }
    }
}

/// Spreads coldness on from the edges that the source calls unlikely, and back from code that never
/// returns.
pub fn find_cold_blocks<I: Instruction>(code: &mut Code<I>, flow: &Flow) {
    for &block in &flow.order {
        // Even a loop that is likely to go on does end.
        if flow
            .predecessors(block)
            .iter()
            .any(|&from| flow.leaves_loop(from, block))
        {
            code.blocks[block].is_cold = false;
        }
    }
    let mut is_doomed = IdVec::filled(false, code.blocks.len());
    for &block in flow.order.iter().rev() {
        is_doomed[block] = match flow.successors(block) {
            [] => code.terminator(block) == Kind::Unreachable,
            successors => successors.iter().all(|&next| is_doomed[next]),
        };
    }
    // In a function that never returns, that sets no block apart.
    if is_doomed[code.entry()] {
        return;
    }
    for &block in &flow.order[1..] {
        let follows_cold = flow
            .predecessors(block)
            .iter()
            .all(|&from| code.blocks[from].is_cold);
        code.blocks[block].is_cold |= is_doomed[block] || follows_cold;
    }
}

/// The odds of an edge, against those of the others that leave its block.
fn odds<I: Instruction>(code: &Code<I>, flow: &Flow, from: Label, to: Label) -> f32 {
    if code.blocks[to].is_cold {
        return COLD_ODDS;
    }
    if flow.leaves_loop(from, to) {
        return 1.0 / (ITERATIONS - 1.0);
    }
    match I::test(code.insts_of(from), to) {
        None => 1.0,
        Some(test) if code.has_call(to) => test.odds() * CALL_ODDS,
        Some(test) => test.odds(),
    }
}

/// Each successor of a block, with how often control goes there.
pub fn of_edges<I: Instruction>(
    code: &Code<I>,
    flow: &Flow,
    from: Label,
) -> impl Iterator<Item = (Label, f32)> {
    let successors = flow.successors(from);
    let total: f32 = successors
        .iter()
        .map(|&to| odds(code, flow, from, to))
        .sum();
    let unit = flow.nodes[from].frequency / total;
    successors
        .iter()
        .map(move |&to| (to, unit * odds(code, flow, from, to)))
}

/// Control on its way to a block.
#[derive(Clone, Copy)]
struct Edge {
    to: Label,
    frequency: f32,
    loops_left: u32,
}

/// A loop around the block at hand.
struct OpenLoop {
    entries: f32,
    /// Where its own start among the exits that are held back.
    first_exit: usize,
}

/// Sets each block's frequency in `flow`, which is freshly analysed.
pub fn guess<I: Instruction>(code: &Code<I>, flow: &mut Flow) {
    let mut edges = Vec::new();
    // The ways out of a loop are held back until its last block, and then share what went in.
    let mut exits: Vec<Edge> = Vec::new();
    let mut loops: Vec<OpenLoop> = Vec::new();
    flow.nodes[code.entry()].frequency = 1.0;
    for position in 0..flow.order.len() {
        let block = flow.order[position];
        while loops.len() > flow.outer_depth(block)
            && let Some(OpenLoop {
                entries,
                first_exit,
            }) = loops.pop()
        {
            let total: f32 = exits[first_exit..].iter().map(|exit| exit.frequency).sum();
            for mut exit in exits.drain(first_exit..) {
                exit.frequency = exit.frequency / total * entries;
                exit.loops_left += 1;
                edges.push(exit);
            }
            deliver(flow, &mut edges, loops.len(), &mut exits);
        }

        let node = &mut flow.nodes[block];
        node.frequency = node.frequency.clamp(FREQUENCIES.start, FREQUENCIES.end);
        if node.is_header {
            loops.push(OpenLoop {
                entries: node.frequency,
                first_exit: exits.len(),
            });
            node.frequency *= ITERATIONS;
        }
        for (to, frequency) in of_edges(code, flow, block) {
            if !flow.closes_loop(block, to) {
                edges.push(Edge {
                    to,
                    frequency,
                    loops_left: 0,
                });
            }
        }
        deliver(flow, &mut edges, loops.len(), &mut exits);
    }
}

/// Adds edges from inside `depth` loops to the frequencies of their targets, or else to the exits.
fn deliver(flow: &mut Flow, edges: &mut Vec<Edge>, depth: usize, exits: &mut Vec<Edge>) {
    for edge in edges.drain(..) {
        if flow.outer_depth(edge.to) < depth && edge.loops_left < MOST_LOOPS_LEFT {
            exits.push(edge);
        } else {
            flow.nodes[edge.to].frequency += edge.frequency;
        }
    }
}
