//! The dominator tree. A block *dominates* another if every path from the entry to that one passes through it, so what the
//! first computes is at hand in the second. A block's parent in the tree is the nearest of its dominators.
//!
//! ```text
//! graph:  a → b → d    a → c → d    d → e          tree:  a ─┬─ b
//!                                                            ├─ c
//!                                                            └─ d ─ e
//! ```
//!
//! Number the blocks as a depth-first search meets them. A block's *semidominator* is the lowest-numbered block with a path
//! to it that, between its ends, passes only blocks numbered higher than it. Going from the last block to the first, each
//! semidominator comes from a search up the part of the tree that is done, with path compression. The dominator is then
//! the semidominator itself, or the same as that of a block between the two.
//!
//! The tree is numbered in pre-order at the end, so that "dominates" is one test of a range.
//!
//! This is the simple form of Lengauer and Tarjan, "A Fast Algorithm for Finding Dominators in a Flowgraph" (1979).

use quad_base::IdVec;

use super::ControlFlow;
use crate::BlockId;

#[derive(Default)]
pub struct Dominators {
    nodes: IdVec<BlockId, Node>,
    pre_order: Vec<BlockId>,
    vertices: Vec<Vertex>,
    path: Vec<usize>,
}

/// A block's place in the tree. Its descendants follow it in the tree's pre-order.
#[derive(Clone, Copy, Default)]
struct Node {
    parent: Option<BlockId>,
    position: u32,
    /// The blocks that it dominates, itself included. Zero if it is unreachable.
    size: u32,
    /// Its number in the depth-first search, and later the position of its next child.
    scratch: u32,
}

/// The algorithm's state for one block. Blocks are known here by their numbers in the depth-first search.
#[derive(Clone, Copy)]
struct Vertex {
    /// At first the parent in the search; path compression moves it up.
    ancestor: usize,
    semidominator: usize,
    /// The vertex with the least semidominator on the compressed path up to `ancestor`.
    best: usize,
    dominator: usize,
    /// A linked list of the vertices that this one semidominates. The root, 0, ends it.
    bucket: usize,
    next_in_bucket: usize,
}

impl Dominators {
    pub fn of(flow: &ControlFlow) -> Self {
        let mut dominators = Self::default();
        dominators.compute(flow);
        dominators
    }

    pub fn compute(&mut self, flow: &ControlFlow) {
        self.nodes.reset(Node::default(), flow.block_count());
        self.vertices.clear();
        self.vertices.reserve(flow.pre_order.len());
        for (number, &(parent, block)) in flow.pre_order.iter().enumerate() {
            self.nodes[block].scratch = number as u32;
            let ancestor = self.nodes[parent].scratch as usize;
            self.vertices.push(Vertex {
                ancestor,
                semidominator: ancestor,
                best: number,
                dominator: 0,
                bucket: 0,
                next_in_bucket: 0,
            });
        }
        for number in (0..self.vertices.len()).rev() {
            self.empty_bucket(number);
            if number > 0 {
                self.find_semidominator(number, flow);
            }
        }
        for number in 1..self.vertices.len() {
            let Vertex {
                dominator,
                semidominator,
                ..
            } = self.vertices[number];
            if dominator != semidominator {
                self.vertices[number].dominator = self.vertices[dominator].dominator;
            }
            let (_, block) = flow.pre_order[number];
            let (_, parent) = flow.pre_order[self.vertices[number].dominator];
            self.nodes[block].parent = Some(parent);
        }
        self.number_tree(flow);
    }

    fn find_semidominator(&mut self, number: usize, flow: &ControlFlow) {
        let mut least = self.vertices[number].semidominator;
        for predecessor in flow.predecessors(flow.pre_order[number].1) {
            let from = self.nodes[predecessor.block].scratch as usize;
            let candidate = if from <= number {
                from
            } else {
                let best = self.best_below(from, number);
                self.vertices[best].semidominator
            };
            least = least.min(candidate);
        }
        self.vertices[number].semidominator = least;
        self.vertices[number].next_in_bucket =
            std::mem::replace(&mut self.vertices[least].bucket, number);
    }

    /// Gives each vertex that `number` semidominates its dominator, or a vertex that has the same one.
    fn empty_bucket(&mut self, number: usize) {
        let mut member = self.vertices[number].bucket;
        while member != 0 {
            let best = self.best_below(member, number);
            self.vertices[member].dominator = if self.vertices[best].semidominator < number {
                best
            } else {
                number
            };
            member = self.vertices[member].next_in_bucket;
        }
    }

    /// The vertex with the least semidominator among `start` and those of its ancestors numbered above `limit`.
    fn best_below(&mut self, start: usize, limit: usize) -> usize {
        let vertices = &mut self.vertices;
        let mut vertex = start;
        while vertices[vertex].ancestor > limit {
            self.path.push(vertex);
            vertex = vertices[vertex].ancestor;
        }
        while let Some(vertex) = self.path.pop() {
            let above = vertices[vertices[vertex].ancestor];
            if vertices[above.best].semidominator < vertices[vertices[vertex].best].semidominator {
                vertices[vertex].best = above.best;
            }
            vertices[vertex].ancestor = above.ancestor;
        }
        vertices[start].best
    }

    fn number_tree(&mut self, flow: &ControlFlow) {
        let order = flow.reverse_post_order();
        for &block in order.iter().rev() {
            self.nodes[block].size += 1;
            if let Some(parent) = self.nodes[block].parent {
                self.nodes[parent].size += self.nodes[block].size;
            }
        }
        self.pre_order.resize(order.len(), order[0]);
        for &block in order {
            let mut node = self.nodes[block];
            if let Some(parent) = node.parent.map(|parent| &mut self.nodes[parent]) {
                node.position = parent.scratch;
                parent.scratch += node.size;
            }
            self.nodes[block] = Node {
                scratch: node.position + 1,
                ..node
            };
            self.pre_order[node.position as usize] = block;
        }
    }

    /// The nearest other block that dominates `block`. The entry has none.
    #[inline]
    pub fn immediate(&self, block: BlockId) -> Option<BlockId> {
        self.nodes[block].parent
    }

    /// Whether every path to the reachable block `other` goes through `block`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, block: BlockId, other: BlockId) -> bool {
        let Node { position, size, .. } = self.nodes[block];
        self.nodes[other].position.wrapping_sub(position) < size
    }

    /// The reachable blocks, each followed at once by those that it dominates. Siblings are in reverse post-order.
    #[inline]
    pub fn pre_order(&self) -> &[BlockId] {
        &self.pre_order
    }
}
