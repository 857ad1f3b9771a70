//! Natural loops, and how they nest.
//!
//! An edge is a *back edge* if its target dominates its source. That target is a loop's *header*, and the loop is every
//! block that reaches one of its back edges without passing the header. A cycle that can be entered at two places has no
//! header, and is no loop.
//!
//! ```text
//! a → b → c → c    c → d → b    d → e          loops: {c}, inside {b, c, d}
//! ```
//!
//! Headers are taken in post-order, so inner loops are found first. The walk back from an outer loop's back edges steps
//! over each inner loop to its header, by union-find, and so meets every block once (Tarjan, "Testing Flow Graph
//! Reducibility", 1974).

use quad_base::{IdVec, define_id};

use super::{ControlFlow, Dominators};
use crate::BlockId;

define_id! {
    /// A loop has a lower id than every loop around it.
    pub struct LoopId;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Loop {
    /// The block that dominates the loop, to which its back edges go.
    pub header: BlockId,
    pub parent: Option<LoopId>,
    /// 1 for a loop that no other encloses.
    pub depth: u32,
    /// The place of the loop in a pre-order of the nesting, and the number of loops in it, itself included.
    position: u32,
    size: u32,
}

#[derive(Default)]
pub struct Loops {
    loops: IdVec<LoopId, Loop>,
    innermost: IdVec<BlockId, Option<LoopId>>,
    /// A union-find forest that leads from each loop to the outermost one yet found around it.
    outermost: IdVec<LoopId, LoopId>,
    pending: Vec<BlockId>,
}

impl Loops {
    pub fn of(flow: &ControlFlow, dominators: &Dominators) -> Self {
        let mut loops = Self::default();
        loops.compute(flow, dominators);
        loops
    }

    pub fn compute(&mut self, flow: &ControlFlow, dominators: &Dominators) {
        self.loops.clear();
        self.outermost.clear();
        self.innermost.reset(None, flow.block_count());
        for &header in flow.reverse_post_order().iter().rev() {
            for predecessor in flow.predecessors(header) {
                if dominators.dominates(header, predecessor.block) {
                    self.pending.push(predecessor.block);
                }
            }
            if !self.pending.is_empty() {
                self.collect(header, flow);
            }
        }
        self.number_loops();
    }

    /// Walks back from the pending sources of back edges to `header`, stepping over the loops inside.
    fn collect(&mut self, header: BlockId, flow: &ControlFlow) {
        let id = self.loops.push(Loop {
            header,
            parent: None,
            depth: 1,
            position: 0,
            size: 1,
        });
        self.outermost.push(id);
        self.innermost[header] = Some(id);
        while let Some(mut block) = self.pending.pop() {
            match self.innermost[block].map(|inner| self.find_outermost(inner)) {
                None => self.innermost[block] = Some(id),
                Some(inner) if inner == id => continue,
                Some(inner) => {
                    self.loops[inner].parent = Some(id);
                    self.outermost[inner] = id;
                    self.loops[id].size += self.loops[inner].size;
                    block = self.loops[inner].header;
                }
            }
            for predecessor in flow.predecessors(block) {
                self.pending.push(predecessor.block);
            }
        }
    }

    fn find_outermost(&mut self, mut id: LoopId) -> LoopId {
        while self.outermost[id] != id {
            self.outermost[id] = self.outermost[self.outermost[id]];
            id = self.outermost[id];
        }
        id
    }

    fn number_loops(&mut self) {
        let mut next_child = IdVec::filled(0, self.loops.len());
        let mut next_root = 0;
        for id in self.loops.ids().rev() {
            let Loop { parent, size, .. } = self.loops[id];
            let next = parent.map_or(&mut next_root, |parent| &mut next_child[parent]);
            self.loops[id].position = std::mem::replace(next, *next + size);
            self.loops[id].depth = parent.map_or(1, |parent| self.loops[parent].depth + 1);
            next_child[id] = self.loops[id].position + 1;
        }
    }

    pub fn all(&self) -> &IdVec<LoopId, Loop> {
        &self.loops
    }

    #[inline]
    pub fn innermost(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block]
    }

    /// How many loops `block` is in.
    #[inline]
    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost[block].map_or(0, |id| self.loops[id].depth)
    }

    #[inline]
    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        let Loop { position, size, .. } = self.loops[id];
        self.innermost[block]
            .is_some_and(|inner| self.loops[inner].position.wrapping_sub(position) < size)
    }
}
