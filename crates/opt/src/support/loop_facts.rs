//! What may be done before a loop in place of inside it.

use quad_base::IdVec;
use quad_ir::analysis::{ControlFlow, Dominators, LoopId, Loops};
use quad_ir::{BlockId, Definition, Effects, Function, Op, Value};

use super::alias::{self, Aliases, Object, Region};
use super::preheaders::add_preheaders;
use super::query;
use crate::unit::Unit;

/// No load leaves a loop that has more writers than this.
const MOST_WRITERS: usize = 32;
/// From a larger loop, only what runs on every turn is hoisted: each hoisted value takes a register all the way round.
const LARGEST_SPECULATED: usize = 80;
/// Loops that are nested deeper than this are left alone.
const MOST_LEVELS: usize = 8;

/// What is true of a loop, with the loops inside it.
#[derive(Clone, Default)]
pub struct Summary {
    /// Missing for a loop that lies too deep.
    pub preheader: Option<BlockId>,
    size: usize,
    /// At most one more than [`MOST_WRITERS`].
    writers: Vec<Value>,
    /// Something in it may keep control from going on, or waits for the world outside.
    pub has_calls: bool,
    /// Something in it may test or change the floating-point environment, or leave the loop unseen.
    watches_floats: bool,
    /// The last block that every turn passes, and the last that runs at least once whenever the loop does.
    last_repeated: Option<BlockId>,
    last_certain: Option<BlockId>,
}

pub struct LoopFacts<'a> {
    pub unit: &'a Unit<'a>,
    pub flow: ControlFlow,
    dominators: Dominators,
    pub loops: Loops,
    aliases: Aliases<'a>,
    pub summaries: IdVec<LoopId, Summary>,
    pub homes: IdVec<Value, Option<BlockId>>,
}

fn summarize(
    function: &Function,
    unit: &Unit,
    flow: &ControlFlow,
    dominators: &Dominators,
    loops: &Loops,
) -> IdVec<LoopId, Summary> {
    let mut summaries = IdVec::filled(Summary::default(), loops.all().len());
    // The answer only moves up the tree, so all the calls for one loop together take a step for each of its blocks.
    let meet = |so_far: &mut Option<BlockId>, block| {
        let mut ancestors = std::iter::successors(Some(so_far.unwrap_or(block)), |&at| {
            dominators.immediate(at)
        });
        *so_far = ancestors.find(|&at| dominators.dominates(at, block));
    };
    for &block in flow.reverse_post_order() {
        for id in std::iter::successors(loops.innermost(block), |&id| loops.all()[id].parent)
            .take(MOST_LEVELS)
        {
            let (summary, header) = (&mut summaries[id], loops.all()[id].header);
            for edge in function.edges_of(block) {
                if edge.target == header {
                    meet(&mut summary.last_repeated, block);
                }
                if edge.target == header || !loops.contains(id, edge.target) {
                    meet(&mut summary.last_certain, block);
                }
            }
        }
        let Some(summary) = loops.innermost(block).map(|id| &mut summaries[id]) else {
            continue;
        };
        let insts = function.insts_of(block).iter().copied();
        summary.size += insts.len();
        summary.has_calls |= insts.clone().any(|value| match function.op(value) {
            Op::Call { .. } => unit.effects_of_call(function, value) == Effects::Any,
            op => {
                matches!(op, Op::Asm { .. } | Op::Trap)
                    || matches!(op, Op::Load { access, .. } if access.is_volatile)
            }
        });
        summary.watches_floats |= insts
            .clone()
            .any(|value| unit.may_watch_floats(function, value));
        summary
            .writers
            .extend(insts.filter(|&value| alias::writes_memory(function, unit, value)));
    }
    for (id, found) in loops.all().iter() {
        summaries[id].writers.truncate(MOST_WRITERS + 1);
        let is_shallow = |id: LoopId| loops.all()[id].depth as usize <= MOST_LEVELS;
        summaries[id].preheader = dominators
            .immediate(found.header)
            .filter(|_| is_shallow(id));
        if let Some(parent) = found.parent {
            let inner = summaries[id].clone();
            let outer = &mut summaries[parent];
            outer.size += inner.size;
            outer.has_calls |= inner.has_calls;
            outer.writers.extend(inner.writers);
            // Blocks that lie too deep were not consulted about the loop's exits.
            outer.has_calls |= !is_shallow(id);
            outer.watches_floats |= inner.watches_floats || !is_shallow(id);
        }
    }
    summaries
}

impl<'a> LoopFacts<'a> {
    /// Gives each loop a preheader. Missing if there is no loop.
    pub fn of(function: &mut Function, unit: &'a Unit<'a>) -> Option<Self> {
        let (flow, dominators, loops) = add_preheaders(function)?;
        let summaries = summarize(function, unit, &flow, &dominators, &loops);
        let (aliases, homes) = (Aliases::of(function, unit), query::homes(function));
        Some(LoopFacts {
            unit,
            flow,
            dominators,
            loops,
            aliases,
            summaries,
            homes,
        })
    }

    pub fn has_invariant_operands(&self, function: &Function, value: Value, id: LoopId) -> bool {
        let mut is_invariant = true;
        function.for_each_operand(value, |operand| {
            is_invariant &= !self.homes[operand].is_some_and(|home| self.loops.contains(id, home))
        });
        is_invariant
    }

    fn reaches(&self, block: BlockId, last: Option<BlockId>) -> bool {
        last.is_some_and(|last| self.dominators.dominates(block, last))
    }

    /// Whether what a block computes is worth a register all the way round the loop.
    pub fn is_worth_keeping(&self, block: BlockId, id: LoopId) -> bool {
        let summary = &self.summaries[id];
        self.reaches(block, summary.last_repeated)
            || summary.size <= LARGEST_SPECULATED && !summary.has_calls
    }

    /// Whether a block runs whenever the loop does.
    pub fn is_certain(&self, block: BlockId, id: LoopId) -> bool {
        self.reaches(block, self.summaries[id].last_certain) && !self.summaries[id].has_calls
    }

    /// Whether nothing could tell if an exception that a block raises came before the loop.
    pub fn may_raise_early(&self, block: BlockId, id: LoopId) -> bool {
        let summary = &self.summaries[id];
        self.reaches(block, summary.last_certain) && !summary.watches_floats
    }

    /// The instructions of a loop that may change a region, unless there are too many to look at.
    pub fn changers(
        &self,
        function: &Function,
        region: Region,
        id: LoopId,
    ) -> Option<impl Iterator<Item = Value>> {
        let writers =
            Some(&self.summaries[id].writers).filter(|writers| writers.len() <= MOST_WRITERS)?;
        Some(
            writers
                .iter()
                .copied()
                .filter(move |&writer| self.aliases.may_change(function, writer, region)),
        )
    }

    /// Whether a load cannot fault.
    pub fn is_readable(&self, function: &Function, region: Region) -> bool {
        let size = match region.object {
            Object::Slot(slot) => function.slots[slot].size.into(),
            Object::Global(global)
                if let Definition::Data(data) = &self.unit.module.globals[global].definition =>
            {
                data.size
            }
            _ => 0,
        };
        region.base.is_none()
            && u64::try_from(region.offset)
                .is_ok_and(|start| start + u64::from(region.size) <= size)
    }
}
