//! What may be done before a loop in place of inside it.
//!
//! Moving an instruction out must change neither its result nor whether the program faults. So each loop gets a summary,
//! which takes in the loops inside it: what it may write, whether it calls, and which of its blocks surely run. Those are
//! the blocks that dominate every back edge and every exit.

use std::rc::Rc;

use quad_base::IdVec;
use quad_ir::analysis::{Analyses, ControlFlow, Dominators, LoopId, Loops};
use quad_ir::{BlockId, Definition, Function, Op, Value};

use super::alias::{self, Aliases, Object, Region};
use super::preheaders::add_preheaders;
use super::query;
use crate::Context;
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
    /// Likewise the loads and copies. Any other instruction that reads memory counts as a writer, or as a call.
    readers: Vec<Value>,
    /// It calls a function that only reads memory.
    has_reading_calls: bool,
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
    analyses: Rc<Analyses>,
    aliases: Aliases<'a>,
    pub summaries: IdVec<LoopId, Summary>,
    pub homes: IdVec<Value, Option<BlockId>>,
}

fn summarize(function: &Function, unit: &Unit, analyses: &Analyses) -> IdVec<LoopId, Summary> {
    let dominators = analyses.dominators();
    let loops = analyses.loops();
    let mut summaries = IdVec::filled(Summary::default(), loops.all().len());
    for &block in analyses.flow().reverse_post_order() {
        let around = std::iter::successors(loops.innermost(block), |&id| loops.all()[id].parent);
        for id in around.take(MOST_LEVELS) {
            let summary = &mut summaries[id];
            for edge in function.edges_of(block) {
                let is_back_edge = edge.target == loops.all()[id].header;
                if is_back_edge {
                    meet(&mut summary.last_repeated, block, dominators);
                }
                if is_back_edge || !loops.contains(id, edge.target) {
                    meet(&mut summary.last_certain, block, dominators);
                }
            }
        }
        if let Some(id) = loops.innermost(block) {
            for &value in function.insts_of(block) {
                summaries[id].add_inst(function, unit, value);
            }
        }
    }
    // Inner loops come first.
    for (id, found) in loops.all().iter() {
        summaries[id].writers.truncate(MOST_WRITERS + 1);
        summaries[id].readers.truncate(MOST_WRITERS + 1);
        let is_shallow = found.depth as usize <= MOST_LEVELS;
        if is_shallow {
            summaries[id].preheader = dominators.immediate(found.header);
        }
        if let Some(parent) = found.parent {
            let inner = summaries[id].clone();
            let outer = &mut summaries[parent];
            outer.size += inner.size;
            outer.writers.extend(inner.writers);
            outer.readers.extend(inner.readers);
            outer.has_reading_calls |= inner.has_reading_calls;
            // Blocks that lie too deep were not consulted about the loop's exits.
            outer.has_calls |= inner.has_calls || !is_shallow;
            outer.watches_floats |= inner.watches_floats || !is_shallow;
        }
    }
    summaries
}

/// Moves `so_far` up the tree until it dominates `block` too. It never moves down, so all the calls for one loop
/// together take a step for each of its blocks.
fn meet(so_far: &mut Option<BlockId>, block: BlockId, dominators: &Dominators) {
    let start = so_far.unwrap_or(block);
    let mut ancestors = std::iter::successors(Some(start), |&at| dominators.immediate(at));
    *so_far = ancestors.find(|&at| dominators.dominates(at, block));
}

impl Summary {
    fn add_inst(&mut self, function: &Function, unit: &Unit, value: Value) {
        self.size += 1;
        self.has_calls |= match function.op(value) {
            Op::Call { .. } => unit.is_call_needed(function, value),
            Op::Load { access, .. } => access.is_volatile,
            Op::Asm { .. } | Op::Trap => true,
            _ => false,
        };
        self.watches_floats |= unit.may_watch_floats(function, value);
        self.has_reading_calls |=
            unit.effects_of_call(function, value) == quad_ir::Effects::ReadsMemory;
        if matches!(function.op(value), Op::Load { .. } | Op::Copy { .. }) {
            self.readers.push(value);
        }
        if alias::writes_memory(function, unit, value) {
            self.writers.push(value);
        }
    }
}

impl<'a> LoopFacts<'a> {
    /// Gives each loop a preheader. Missing if there is no loop.
    pub fn of(function: &mut Function, context: &Context<'a>) -> Option<Self> {
        let analyses = add_preheaders(function, context)?;
        let unit = context.unit;
        Some(LoopFacts {
            unit,
            summaries: summarize(function, unit, &analyses),
            aliases: Aliases::of(function, unit),
            homes: query::homes(function),
            analyses,
        })
    }

    pub fn flow(&self) -> &ControlFlow {
        self.analyses.flow()
    }

    pub fn loops(&self) -> &Loops {
        self.analyses.loops()
    }

    pub fn has_invariant_operands(&self, function: &Function, value: Value, id: LoopId) -> bool {
        let mut is_invariant = true;
        function.for_each_operand(value, |operand| {
            is_invariant &= !self.homes[operand].is_some_and(|home| self.loops().contains(id, home))
        });
        is_invariant
    }

    fn reaches(&self, block: BlockId, last: Option<BlockId>) -> bool {
        last.is_some_and(|last| self.analyses.dominators().dominates(block, last))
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
        let writers = &self.summaries[id].writers;
        if writers.len() > MOST_WRITERS {
            return None;
        }
        let may_change = move |&writer: &Value| self.aliases.may_change(function, writer, region);
        Some(writers.iter().copied().filter(may_change))
    }

    /// Whether the loop may write to another object in the room of this region, whose life has then ended.
    pub fn reuses_room(&self, function: &Function, region: Region, id: LoopId) -> bool {
        self.summaries[id].writers.iter().any(|&writer| {
            Region::written_by(function, writer).is_some_and(|written| {
                self.aliases
                    .may_take_turns(function, written.object, region.object)
            })
        })
    }

    /// The instructions of a loop that may read a region, unless they are not all known.
    pub fn readers(&self, function: &Function, region: Region, id: LoopId) -> Option<Vec<Value>> {
        let summary = &self.summaries[id];
        if summary.readers.len() > MOST_WRITERS || summary.has_reading_calls || summary.has_calls {
            return None;
        }
        let may_read = |&reader: &Value| {
            Region::read_by(function, reader)
                .is_none_or(|read| self.aliases.may_overlap(function, read, region))
        };
        Some(summary.readers.iter().copied().filter(may_read).collect())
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
