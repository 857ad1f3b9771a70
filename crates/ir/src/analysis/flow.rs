//! The control-flow graph: each block's predecessors, and the orders in which a depth-first search meets the blocks.
//!
//! A function stores only its edges out of each block. Most analyses go forwards, and want to see a block after all that
//! lead to it. *Reverse post-order* does that as well as can be: an edge goes backwards in it only if it closes a cycle.
//!
//! ```text
//! a → b → c → b    b → d        post-order: d c b a        reversed: a b c d, in which only c → b goes backwards
//! ```
//!
//! Blocks that nothing reaches are in no order, and are nobody's predecessors.

use quad_base::{IdRange, IdVec};

use crate::{BlockId, EdgeId, Function};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Predecessor {
    pub block: BlockId,
    pub edge: EdgeId,
}

impl Predecessor {
    /// The edge's place among those of its block.
    #[inline]
    pub fn edge_index(self, function: &Function) -> usize {
        function.blocks[self.block]
            .edges
            .position(self.edge)
            .expect("the edge leaves the block")
    }
}

/// A label that no path of edges reaches is treated as if the entry could jump to it, but gets no predecessor for that.
#[derive(Default)]
pub struct ControlFlow {
    /// Block `n` has the predecessors from `starts[n]` up to `starts[n + 1]`.
    starts: Vec<u32>,
    predecessors: Vec<Predecessor>,
    reverse_post_order: Vec<BlockId>,
    positions: IdVec<BlockId, u32>,
    /// Each block, after the block from which the search came to it.
    pub(super) pre_order: Vec<(BlockId, BlockId)>,
    stack: Vec<(BlockId, IdRange<EdgeId>, u32)>,
}

const UNREACHED: u32 = u32::MAX;

impl ControlFlow {
    pub fn of(function: &Function) -> Self {
        let mut flow = Self::default();
        flow.compute(function);
        flow
    }

    pub fn compute(&mut self, function: &Function) {
        self.positions.reset(UNREACHED, function.blocks.len());
        self.reverse_post_order.clear();
        self.reverse_post_order.reserve(function.layout.len());
        self.pre_order.clear();
        self.pre_order.reserve(function.layout.len());
        self.stack.reserve(function.layout.len());
        let entry = function.entry();
        self.search(entry, entry, function);
        self.reverse_post_order.pop();
        for &(_, label) in &function.labels {
            self.search(entry, label, function);
        }
        self.reverse_post_order.push(entry);
        self.reverse_post_order.reverse();
        for (position, &block) in self.reverse_post_order.iter().enumerate() {
            self.positions[block] = position as u32;
        }
        self.find_predecessors(function);
    }

    /// Appends, in post-order, the blocks not yet seen that `root` reaches.
    fn search(&mut self, parent: BlockId, root: BlockId, function: &Function) {
        self.visit(parent, root, function);
        while let Some((block, edges, taken)) = self.stack.last_mut() {
            if (*taken as usize) < edges.len() {
                *taken += 1;
                // Taking the last edge first puts the first edge's target first in reverse post-order.
                let edge = edges.at(edges.len() - *taken as usize);
                let target = function.edges[edge].target;
                let parent = *block;
                self.visit(parent, target, function);
            } else {
                self.reverse_post_order.push(*block);
                self.stack.pop();
            }
        }
    }

    fn visit(&mut self, parent: BlockId, block: BlockId, function: &Function) {
        if std::mem::replace(&mut self.positions[block], 0) == UNREACHED {
            self.pre_order.push((parent, block));
            self.stack.push((block, function.blocks[block].edges, 0));
        }
    }

    /// A counting sort of the edges by their targets.
    fn find_predecessors(&mut self, function: &Function) {
        self.starts.clear();
        self.starts.resize(function.blocks.len() + 1, 0);
        for &block in &self.reverse_post_order {
            for edge in function.edges_of(block) {
                self.starts[edge.target.index()] += 1;
            }
        }
        // Each entry is now where its block's list ends. Filling the lists backwards brings it to their start.
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        let blank = Predecessor {
            block: function.entry(),
            edge: EdgeId::new(0),
        };
        self.predecessors.resize(total as usize, blank);
        for &block in self.reverse_post_order.iter().rev() {
            for edge in function.blocks[block].edges.iter().rev() {
                let start = &mut self.starts[function.edges[edge].target.index()];
                *start -= 1;
                self.predecessors[*start as usize] = Predecessor { block, edge };
            }
        }
    }

    /// One for each edge into `block` from a reachable block, in reverse post-order.
    #[inline]
    pub fn predecessors(&self, block: BlockId) -> &[Predecessor] {
        &self.predecessors
            [self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }

    /// The reachable blocks, each before its successors except along edges that close a cycle.
    #[inline]
    pub fn reverse_post_order(&self) -> &[BlockId] {
        &self.reverse_post_order
    }

    /// The block's place in the reverse post-order, if it is reachable.
    #[inline]
    pub fn position(&self, block: BlockId) -> Option<u32> {
        match self.positions[block] {
            UNREACHED => None,
            position => Some(position),
        }
    }

    /// Whether an edge into `block` closes a cycle.
    pub fn is_cycle_header(&self, block: BlockId) -> bool {
        self.predecessors(block)
            .last()
            .is_some_and(|last| self.position(last.block) >= self.position(block))
    }

    pub(super) fn block_count(&self) -> usize {
        self.positions.len()
    }
}
