//! The control-flow graph of a function's machine blocks, and its loops.
//!
//! An edge *closes a loop* if it goes to an ancestor in a depth-first search. That ancestor is the
//! loop's *header*, and the loop is what can reach the edge without passing the header. Headers are
//! taken from the inside out, and each loop is shrunk to its header once found, so that no block is
//! walked twice. This is Havlak's method, from "Nesting of reducible and irreducible loops" (1997).
//!
//! ```text
//! a -> b -> c -> d -> e        c heads {c}, at depth 2
//!      ^    ^_|  |             b heads {b, c, d}, at depth 1
//!      |_________|
//! ```

use std::ops::Range;

use quad_base::IdVec;

use super::code::{Code, Label};
use super::isa::Instruction;

#[derive(Debug, Clone, Default)]
pub struct Node {
    successors: Range<u32>,
    predecessors: Range<u32>,
    /// The numbers that the search gave the block and its descendants. Empty if nothing reaches it.
    descendants: Range<u32>,
    /// The header of the innermost loop that holds the block, apart from any that it heads itself.
    outer_loop: Option<Label>,
    pub is_header: bool,
    pub has_inner_loop: bool,
    /// How many loops hold it.
    depth: u32,
    /// Runs for each entry of the function, once [`frequency`](super::frequency) has guessed.
    pub frequency: f32,
}

#[derive(Default)]
pub struct Flow {
    pub nodes: IdVec<Label, Node>,
    /// The reachable blocks. Only the edges that close loops go backwards, and each loop's blocks
    /// are together.
    pub order: Vec<Label>,
    successors: Vec<Label>,
    predecessors: Vec<Label>,
}

fn slice<'a>(labels: &'a [Label], range: &Range<u32>) -> &'a [Label] {
    &labels[range.start as usize..range.end as usize]
}

impl Flow {
    /// Each appears once.
    pub fn successors(&self, block: Label) -> &[Label] {
        slice(&self.successors, &self.nodes[block].successors)
    }

    pub fn predecessors(&self, block: Label) -> &[Label] {
        slice(&self.predecessors, &self.nodes[block].predecessors)
    }

    fn is_reachable(&self, block: Label) -> bool {
        !self.nodes[block].descendants.is_empty()
    }

    fn is_ancestor(&self, ancestor: Label, block: Label) -> bool {
        let number = self.nodes[block].descendants.start;
        self.nodes[ancestor].descendants.contains(&number)
    }

    pub fn closes_loop(&self, from: Label, to: Label) -> bool {
        self.is_ancestor(to, from)
    }

    pub fn leaves_loop(&self, from: Label, to: Label) -> bool {
        let enters = self.nodes[to].is_header && !self.closes_loop(from, to);
        self.nodes[to].depth - u32::from(enters) < self.nodes[from].depth
    }

    /// The header of the innermost loop that holds the block.
    pub fn loop_of(&self, block: Label) -> Option<Label> {
        if self.nodes[block].is_header {
            Some(block)
        } else {
            self.nodes[block].outer_loop
        }
    }

    /// How many loops hold a block, apart from any that it heads.
    pub fn outer_depth(&self, block: Label) -> usize {
        self.nodes[block].depth as usize - usize::from(self.nodes[block].is_header)
    }

    /// How often control takes an edge that is not critical.
    pub fn edge_frequency(&self, from: Label, to: Label) -> f32 {
        let has_one_successor = self.successors(from).len() == 1;
        self.nodes[if has_one_successor { from } else { to }].frequency
    }

    /// Analyses the blocks as they stand, and drops those that nothing reaches.
    pub fn analyze<I: Instruction>(&mut self, code: &mut Code<I>) {
        let entry = code.entry();
        self.find_successors(code);
        self.search(entry);
        code.order.retain(|&block| self.is_reachable(block));
        // Dead code's jump tables and labels outlive it, and must point somewhere.
        code.retarget_tables(|label| {
            if self.is_reachable(label) {
                label
            } else {
                entry
            }
        });
        self.find_predecessors();
        self.find_loops();
        self.gather_loops();
    }

    fn find_successors<I: Instruction>(&mut self, code: &Code<I>) {
        self.nodes.reset(Node::default(), code.blocks.len());
        self.successors.clear();
        let mut last_source = IdVec::filled(None, code.blocks.len());
        for &block in &code.order {
            let start = self.successors.len() as u32;
            code.for_each_successor(block, |target| {
                if last_source[target] != Some(block) {
                    last_source[target] = Some(block);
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
            let Some(position) = rest.next_back() else {
                self.nodes[*block].descendants.end = count;
                self.order.push(*block);
                path.pop();
                continue;
            };
            let next = self.successors[position as usize];
            if !self.is_reachable(next) {
                self.nodes[next].descendants = count..count + 1;
                count += 1;
                path.push((next, self.nodes[next].successors.clone()));
            }
        }
        self.order.reverse();
    }

    /// A counting sort of the edges by their targets.
    fn find_predecessors(&mut self) {
        for &block in &self.order {
            for &target in slice(&self.successors, &self.nodes[block].successors) {
                self.nodes[target].predecessors.end += 1;
            }
        }
        let mut total = 0;
        for &block in &self.order {
            let count = self.nodes[block].predecessors.end;
            self.nodes[block].predecessors = total..total;
            total += count;
        }
        self.predecessors.resize(total as usize, self.order[0]);
        for &block in &self.order {
            for &target in slice(&self.successors, &self.nodes[block].successors) {
                let range = &mut self.nodes[target].predecessors;
                self.predecessors[range.end as usize] = block;
                range.end += 1;
            }
        }
    }

    /// The second entry to an irreducible loop is ignored.
    fn find_loops(&mut self) {
        // A union-find forest, which leads from a block to the outermost loop found around it.
        let mut leaders: IdVec<Label, Label> = self.nodes.ids().collect();
        let mut pending = Vec::new();
        for position in (0..self.order.len()).rev() {
            let header = self.order[position];
            for &source in self.predecessors(header) {
                if self.closes_loop(source, header) {
                    pending.push(source);
                }
            }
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
        // The next free position outside all loops, and inside each.
        let mut next_outside = 0;
        let mut next_inside = IdVec::filled(0, self.nodes.len());
        for block in self.order.clone() {
            let (outer_depth, next) = match self.nodes[block].outer_loop {
                Some(header) => (self.nodes[header].depth, &mut next_inside[header]),
                None => (0, &mut next_outside),
            };
            self.nodes[block].depth = outer_depth + u32::from(self.nodes[block].is_header);
            let position = *next;
            *next += sizes[block];
            self.order[position] = block;
            next_inside[block] = position + 1;
        }
    }
}
