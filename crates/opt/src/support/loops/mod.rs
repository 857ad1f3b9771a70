//! What the passes that rewrite whole loops share.

pub mod counted;
pub mod exits;
pub mod forecast;
pub mod linear;

use quad_base::{IdVec, Loc};
use quad_ir::analysis::{Analyses, LoopId};
use quad_ir::{Advice, BlockId, Function, Op, Type, Value};

use crate::support::query;
use crate::unit::Unit;

/// A loop with this many blocks of its own is a parser, an interpreter or a codec.
const TANGLED: usize = 16;

/// A loop that has no other inside it.
pub struct InnerLoop {
    pub id: LoopId,
    /// In reverse post-order, and so the header comes first.
    pub blocks: Vec<BlockId>,
    /// How many blocks of its own the loop around it has.
    neighbours: usize,
}

pub fn inner_loops(analyses: &Analyses) -> Vec<InnerLoop> {
    let loops = analyses.loops();
    let mut members: IdVec<LoopId, Vec<BlockId>> = IdVec::filled(Vec::new(), loops.all().len());
    for &block in analyses.flow().reverse_post_order() {
        if let Some(id) = loops.innermost(block) {
            members[id].push(block);
        }
    }
    let counts: IdVec<LoopId, usize> = members.as_slice().iter().map(Vec::len).collect();
    for found in loops.all().as_slice() {
        if let Some(outer) = found.parent {
            members[outer].clear();
        }
    }
    let mut inner = Vec::new();
    for (id, blocks) in members.ids().zip(members.into_vec()) {
        if !blocks.is_empty() {
            inner.push(InnerLoop {
                id,
                blocks,
                neighbours: loops.all()[id].parent.map_or(0, |outer| counts[outer]),
            });
        }
    }
    inner
}

impl InnerLoop {
    pub fn header(&self) -> BlockId {
        self.blocks[0]
    }

    /// The instructions of all its blocks, without their terminators.
    pub fn body(&self, function: &Function) -> impl Iterator<Item = Value> {
        self.blocks
            .iter()
            .flat_map(|&block| function.body_of(block))
            .copied()
    }

    pub fn size(&self, function: &Function) -> usize {
        self.body(function).count()
    }

    pub fn has_call(&self, function: &Function) -> bool {
        self.body(function)
            .any(|value| matches!(function.op(value), Op::Call { .. }))
    }

    /// Whether it touches memory in no way but by plain loads and stores.
    pub fn is_plain(&self, function: &Function) -> bool {
        self.body(function)
            .all(|value| query::is_plain(function, value))
    }

    /// Whether some instruction is there only for its effect, as a store is.
    pub fn has_effect(&self, function: &Function) -> bool {
        self.body(function)
            .any(|value| function.ty(value) == Type::Void)
    }

    /// Whether it only moves bytes, in the middle of a tangled loop. Such a copy is usually short, or is written out by hand
    /// just because it overlaps, and a faster version would only be in the way.
    pub fn is_minor_copy(&self, function: &Function) -> bool {
        self.neighbours >= TANGLED && self.only_moves_bytes(function)
    }

    pub fn only_moves_bytes(&self, function: &Function) -> bool {
        let is_move = |value: Value| match function.op(value) {
            Op::Store { value, access, .. } => {
                let is_moved = matches!(function.op(value), Op::Load { .. } | Op::Const(_));
                is_moved && (access.is_unaligned || function.ty(value) == Type::I8)
            }
            _ => true,
        };
        self.has_effect(function) && self.body(function).all(is_move)
    }

    /// Where its test is in the source: the branch at its bottom, or else the one at its top.
    pub fn loc(&self, function: &Function) -> Loc {
        let header = self.header();
        let is_test = |&&block: &&BlockId| {
            matches!(function.terminator_op(block), Op::Branch { .. })
                && function
                    .edges_of(block)
                    .iter()
                    .any(|edge| edge.target == header)
        };
        let test = self.blocks.iter().rfind(is_test).unwrap_or(&header);
        function.source_loc(function.terminator(*test))
    }

    /// What the pragmas before it say.
    pub fn advice(&self, function: &Function, unit: &Unit) -> Advice {
        let advice = unit.module.advice.get(&self.loc(function));
        advice.copied().unwrap_or_default()
    }
}
