//! The graph of a function's machine blocks: their neighbours, their loops, and a guess at how often each runs.

use std::ops::Range;

use quad_base::IdVec;

use super::code::Code;
use super::guess;
use super::inst::{Inst, Label};

/// How many times a loop is guessed to run.
const ITERATIONS: f32 = 8.0;
/// The odds of an edge into a cold block.
const COLD_ODDS: f32 = 0.01;
/// An edge that leaves more loops than this takes its share only of the innermost ones. So each edge is handled a
/// bounded number of times, however deep the nest.
const MOST_LOOPS_LEFT: u32 = 8;
/// Keeps deep nests and long chains of branches within the range of a float.
const FREQUENCIES: Range<f32> = 1e-12..1e12;

#[derive(Debug, Clone, Default)]
pub struct Node {
    successors: Range<u32>,
    predecessors: Range<u32>,
    /// The numbers that a depth-first search gave the block and its descendants. Empty if nothing reaches it.
    descendants: Range<u32>,
    /// The header of the innermost loop that holds the block, apart from any that it heads itself.
    pub outer_loop: Option<Label>,
    pub is_header: bool,
    pub has_inner_loop: bool,
    /// How many loops hold it.
    pub depth: u32,
    /// Runs for each entry of the function.
    pub frequency: f32,
}

/// Control on its way to a block.
#[derive(Clone, Copy)]
struct Passage {
    to: Label,
    frequency: f32,
    loops_left: u32,
}

#[derive(Default)]
pub struct Flow {
    pub nodes: IdVec<Label, Node>,
    /// The reachable blocks. Only the edges that close loops go backwards, and each loop's blocks are together.
    pub order: Vec<Label>,
    successors: Vec<Label>,
    predecessors: Vec<Label>,
}

impl Flow {
    /// Each appears once.
    pub fn successors(&self, block: Label) -> &[Label] {
        let range = &self.nodes[block].successors;
        &self.successors[range.start as usize..range.end as usize]
    }

    pub fn predecessors(&self, block: Label) -> &[Label] {
        let range = &self.nodes[block].predecessors;
        &self.predecessors[range.start as usize..range.end as usize]
    }

    pub fn is_reachable(&self, block: Label) -> bool {
        !self.nodes[block].descendants.is_empty()
    }

    fn is_ancestor(&self, ancestor: Label, block: Label) -> bool {
        self.nodes[ancestor]
            .descendants
            .contains(&self.nodes[block].descendants.start)
    }

    pub fn closes_loop(&self, from: Label, to: Label) -> bool {
        self.is_ancestor(to, from)
    }

    /// The header of the innermost loop that holds the block.
    pub fn loop_of(&self, block: Label) -> Option<Label> {
        if self.nodes[block].is_header {
            Some(block)
        } else {
            self.nodes[block].outer_loop
        }
    }

    fn leaves_loop(&self, from: Label, to: Label) -> bool {
        let enters = self.nodes[to].is_header && !self.closes_loop(from, to);
        self.nodes[to].depth - u32::from(enters) < self.nodes[from].depth
    }

    /// Analyses the blocks as they stand, and drops those that nothing reaches.
    pub fn analyze(&mut self, code: &mut Code) {
        self.find_successors(code);
        self.search(code.order[0]);
        code.order.retain(|&block| self.is_reachable(block));
        // Dead code's jump tables and labels outlive it, and must point somewhere.
        let mentions = code
            .targets
            .as_mut_slice()
            .iter_mut()
            .chain(code.named_labels.iter_mut().map(|(_, label)| label));
        mentions
            .filter(|label| !self.is_reachable(**label))
            .for_each(|label| *label = code.order[0]);
        self.find_predecessors();
        self.find_loops();
        self.gather_loops();
    }

    fn find_successors(&mut self, code: &Code) {
        self.nodes.reset(Node::default(), code.blocks.len());
        self.successors.clear();
        let mut last_source = IdVec::filled(None, code.blocks.len());
        for &block in &code.order {
            let start = self.successors.len() as u32;
            code.for_each_successor(block, |target| {
                if last_source[target].replace(block) != Some(block) {
                    self.successors.push(target);
                }
            });
            self.nodes[block].successors = start..self.successors.len() as u32;
        }
    }

    /// Leaves the reverse postorder in `order`.
    fn search(&mut self, entry: Label) {
        self.order.clear();
        let mut count = 1;
        self.nodes[entry].descendants = 0..1;
        let mut path = vec![(entry, self.nodes[entry].successors.clone())];
        while let Some((block, rest)) = path.last_mut() {
            match rest
                .next_back()
                .map(|position| self.successors[position as usize])
            {
                Some(next) if self.is_reachable(next) => {}
                Some(next) => {
                    self.nodes[next].descendants = count..count + 1;
                    count += 1;
                    path.push((next, self.nodes[next].successors.clone()));
                }
                None => {
                    self.nodes[*block].descendants.end = count;
                    self.order.push(*block);
                    path.pop();
                }
            }
        }
        self.order.reverse();
    }

    fn find_predecessors(&mut self) {
        let edges = |range: Range<u32>| &self.successors[range.start as usize..range.end as usize];
        for &block in &self.order {
            edges(self.nodes[block].successors.clone())
                .iter()
                .for_each(|&target| self.nodes[target].predecessors.end += 1);
        }
        let mut total = 0;
        for &block in &self.order {
            let range = &mut self.nodes[block].predecessors;
            total += std::mem::replace(range, total..total).end;
        }
        self.predecessors.resize(total as usize, self.order[0]);
        for &block in &self.order {
            for &target in edges(self.nodes[block].successors.clone()) {
                let range = &mut self.nodes[target].predecessors;
                self.predecessors[range.end as usize] = block;
                range.end += 1;
            }
        }
    }

    /// Havlak's method: inner loops come first, and each is shrunk to its header once found. The second entry to an
    /// irreducible loop is ignored.
    fn find_loops(&mut self) {
        let mut leaders: IdVec<Label, Label> = self.nodes.ids().collect();
        let mut pending = Vec::new();
        for position in (0..self.order.len()).rev() {
            let header = self.order[position];
            pending.extend(
                self.predecessors(header)
                    .iter()
                    .filter(|&&latch| self.closes_loop(latch, header)),
            );
            self.nodes[header].is_header = !pending.is_empty();
            while let Some(mut block) = pending.pop() {
                while leaders[block] != block {
                    leaders[block] = leaders[leaders[block]];
                    block = leaders[block];
                }
                if block != header && self.is_ancestor(header, block) {
                    leaders[block] = header;
                    self.nodes[block].outer_loop = Some(header);
                    self.nodes[header].has_inner_loop |= self.nodes[block].is_header;
                    pending.extend(self.predecessors(block));
                }
            }
        }
    }

    /// Counts each loop's blocks, and then gives it that stretch of the order.
    fn gather_loops(&mut self) {
        let mut sizes = IdVec::filled(1, self.nodes.len());
        for &block in self.order.iter().rev() {
            if let Some(header) = self.nodes[block].outer_loop {
                sizes[header] += sizes[block];
            }
        }
        let (mut next_outside, mut next_inside) = (0, IdVec::filled(0, self.nodes.len()));
        for block in self.order.clone() {
            let Node {
                outer_loop,
                is_header,
                ..
            } = self.nodes[block];
            self.nodes[block].depth =
                outer_loop.map_or(0, |header| self.nodes[header].depth) + u32::from(is_header);
            let next = outer_loop.map_or(&mut next_outside, |header| &mut next_inside[header]);
            let position = std::mem::replace(next, *next + sizes[block]);
            self.order[position] = block;
            next_inside[block] = position + 1;
        }
    }

    /// Spreads coldness from the edges that the source calls unlikely, and back from code that never returns.
    pub fn find_cold_blocks(&self, code: &mut Code) {
        for &block in &self.order {
            // Even a loop that is likely to go on does end.
            code.blocks[block].is_cold &= !self
                .predecessors(block)
                .iter()
                .any(|&from| self.leaves_loop(from, block));
        }
        let mut is_doomed = IdVec::filled(false, self.nodes.len());
        for &block in self.order.iter().rev() {
            is_doomed[block] = match self.successors(block) {
                [] => *code.terminator(block) == Inst::Unreachable,
                successors => successors.iter().all(|&next| is_doomed[next]),
            };
        }
        for &block in self
            .order
            .iter()
            .skip(1)
            .filter(|_| !is_doomed[self.order[0]])
        {
            let follows_cold = self
                .predecessors(block)
                .iter()
                .all(|&from| code.blocks[from].is_cold);
            code.blocks[block].is_cold |= is_doomed[block] || follows_cold;
        }
    }

    /// The odds of an edge, against those of the others that leave its block.
    fn odds(&self, code: &Code, from: Label, to: Label) -> f32 {
        match () {
            _ if code.blocks[to].is_cold => COLD_ODDS,
            _ if self.leaves_loop(from, to) => 1.0 / (ITERATIONS - 1.0),
            _ => guess::odds(code, from, to),
        }
    }

    /// Each successor of a block, with how often control goes there.
    pub fn edge_frequencies(&self, code: &Code, from: Label) -> impl Iterator<Item = (Label, f32)> {
        let odds = move |&to: &Label| self.odds(code, from, to);
        let unit = self.nodes[from].frequency / self.successors(from).iter().map(odds).sum::<f32>();
        self.successors(from)
            .iter()
            .map(move |to| (*to, unit * odds(to)))
    }

    /// How often control takes an edge that is not critical.
    pub fn edge_frequency(&self, from: Label, to: Label) -> f32 {
        self.nodes[if self.successors(from).len() == 1 {
            from
        } else {
            to
        }]
        .frequency
    }

    /// The ways out of a loop are held back until its last block, and then share what went in.
    pub fn guess_frequencies(&mut self, code: &Code) {
        let (mut edges, mut exits) = (Vec::new(), Vec::<Passage>::new());
        // For each loop around the block at hand: how often it is entered, and where its exits start.
        let mut open: Vec<(f32, usize)> = Vec::new();
        self.nodes[self.order[0]].frequency = 1.0;
        for position in 0..self.order.len() {
            let block = self.order[position];
            while open.len() as u32 > self.outer_depth(block)
                && let Some((entries, first)) = open.pop()
            {
                let total: f32 = exits[first..].iter().map(|exit| exit.frequency).sum();
                edges.extend(exits.drain(first..).map(|exit| Passage {
                    to: exit.to,
                    frequency: exit.frequency / total * entries,
                    loops_left: exit.loops_left + 1,
                }));
                self.send(&mut edges, open.len(), &mut exits);
            }
            let node = &mut self.nodes[block];
            node.frequency = node.frequency.clamp(FREQUENCIES.start, FREQUENCIES.end);
            if node.is_header {
                open.push((node.frequency, exits.len()));
                node.frequency *= ITERATIONS;
            }
            for (to, frequency) in self.edge_frequencies(code, block) {
                if !self.closes_loop(block, to) {
                    edges.push(Passage {
                        to,
                        frequency,
                        loops_left: 0,
                    });
                }
            }
            self.send(&mut edges, open.len(), &mut exits);
        }
    }

    /// How many loops hold a block, apart from any that it heads.
    fn outer_depth(&self, block: Label) -> u32 {
        self.nodes[block].depth - u32::from(self.nodes[block].is_header)
    }

    /// Adds the edges from inside `depth` loops to the frequencies of their targets, or else to the exits.
    fn send(&mut self, edges: &mut Vec<Passage>, depth: usize, exits: &mut Vec<Passage>) {
        for edge in edges.drain(..) {
            if self.outer_depth(edge.to) < depth as u32 && edge.loops_left < MOST_LOOPS_LEFT {
                exits.push(edge);
            } else {
                self.nodes[edge.to].frequency += edge.frequency;
            }
        }
    }
}
