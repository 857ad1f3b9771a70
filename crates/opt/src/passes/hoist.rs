//! Loop-invariant code motion: what gives the same value on every turn of a loop is done once, before it.

use quad_base::IdVec;
use quad_ir::analysis::{ControlFlow, Dominators, LoopId, Loops};
use quad_ir::{BlockId, Definition, Effects, Function, Op, Type, Value};

use crate::Context;
use crate::support::alias::{self, Aliases, Object, Region};
use crate::support::edit;
use crate::support::preheaders::add_preheaders;
use crate::unit::Unit;

/// No load leaves a loop that has more writers than this.
const MOST_WRITERS: usize = 32;
/// From a larger loop, only what runs on every turn is hoisted: each hoisted value takes a register all the way round.
const LARGEST_SPECULATED: usize = 80;
/// The most loops that one instruction leaves.
const MOST_LEVELS: usize = 8;

/// What is true of a loop, with the loops inside it.
#[derive(Clone, Default)]
struct Summary {
    preheader: Option<BlockId>,
    size: usize,
    /// At most one more than [`MOST_WRITERS`].
    writers: Vec<Value>,
    /// Something in it may keep control from going on, or waits for the world outside.
    has_calls: bool,
    /// The last block that every turn passes, and the last that runs at least once whenever the loop does.
    last_repeated: Option<BlockId>,
    last_certain: Option<BlockId>,
}

struct Hoister<'a> {
    unit: &'a Unit<'a>,
    dominators: Dominators,
    loops: Loops,
    aliases: Aliases<'a>,
    summaries: IdVec<LoopId, Summary>,
    homes: IdVec<Value, Option<BlockId>>,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let Some((flow, dominators, loops)) = add_preheaders(function) else { return false };
    let summaries = summarize(function, context.unit, &flow, &dominators, &loops);
    let (aliases, homes) = (Aliases::of(function, context.unit), edit::homes(function));
    let mut hoister = Hoister { unit: context.unit, dominators, loops, aliases, summaries, homes };
    let mut hoisted: IdVec<BlockId, Vec<Value>> = IdVec::filled(Vec::new(), function.blocks.len());
    for &block in flow.reverse_post_order().iter() {
        if hoister.loops.innermost(block).is_some() {
            edit::retain_insts(function, block, |function, value| {
                let home = hoister.destination(function, value, block);
                hoister.homes[value] = Some(home);
                hoisted[home].extend((home != block).then_some(value));
                home == block
            });
        }
    }
    for (block, values) in hoisted.iter().filter(|(_, values)| !values.is_empty()) {
        edit::append(function, block, values);
    }
    true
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
        let mut ancestors = std::iter::successors(Some(so_far.unwrap_or(block)), |&at| dominators.immediate(at));
        *so_far = ancestors.find(|&at| dominators.dominates(at, block));
    };
    for &block in flow.reverse_post_order() {
        for id in std::iter::successors(loops.innermost(block), |&id| loops.all()[id].parent).take(MOST_LEVELS) {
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
        let Some(summary) = loops.innermost(block).map(|id| &mut summaries[id]) else { continue };
        let insts = function.insts_of(block).iter().copied();
        summary.size += insts.len();
        summary.has_calls |= insts.clone().any(|value| match function.op(value) {
            Op::Call { .. } => unit.effects_of_call(function, value) == Effects::Any,
            op => {
                matches!(op, Op::Asm { .. } | Op::Trap) || matches!(op, Op::Load { access, .. } if access.is_volatile)
            }
        });
        summary.writers.extend(insts.filter(|&value| alias::writes_memory(function, unit, value)));
    }
    for (id, found) in loops.all().iter() {
        summaries[id].writers.truncate(MOST_WRITERS + 1);
        let is_shallow = |id: LoopId| loops.all()[id].depth as usize <= MOST_LEVELS;
        summaries[id].preheader = dominators.immediate(found.header).filter(|_| is_shallow(id));
        if let Some(parent) = found.parent {
            let inner = summaries[id].clone();
            let outer = &mut summaries[parent];
            outer.size += inner.size;
            outer.has_calls |= inner.has_calls;
            outer.writers.extend(inner.writers);
            // Blocks that lie too deep were not consulted about the loop's exits.
            outer.has_calls |= !is_shallow(id);
        }
    }
    summaries
}

impl Hoister<'_> {
    /// The outermost preheader that an instruction can go to, or else its own block.
    fn destination(&self, function: &Function, value: Value, mut block: BlockId) -> BlockId {
        while let Some(id) = self.loops.innermost(block)
            && let Some(preheader) = self.summaries[id].preheader
            && self.can_leave(function, value, block, id)
        {
            block = preheader;
        }
        block
    }

    fn can_leave(&self, function: &Function, value: Value, block: BlockId, id: LoopId) -> bool {
        let (op, summary) = (function.op(value), &self.summaries[id]);
        let mut is_invariant = match op {
            Op::Load { access, .. } => access.is_ordinary(),
            Op::Call { .. } => {
                function.ty(value) != Type::Void && self.unit.effects_of_call(function, value) != Effects::Any
            }
            _ => op.is_pure(),
        };
        if !is_invariant {
            return false;
        }
        function.for_each_operand(value, |operand| {
            is_invariant &= !self.homes[operand].is_some_and(|home| self.loops.contains(id, home))
        });
        let reaches = |last: Option<BlockId>| last.is_some_and(|last| self.dominators.dominates(block, last));
        // A `const` function without arguments, such as the one behind `errno`, cannot fail.
        let is_constant = matches!(op, Op::Call { operands, .. } if operands.len() == 1 && self.unit.effects_of_call(function, value) == Effects::None);
        if is_constant {
            return true;
        } else if !is_invariant
            || !reaches(summary.last_repeated) && (summary.size > LARGEST_SPECULATED || summary.has_calls)
        {
            return false;
        }
        let is_certain = reaches(summary.last_certain) && !summary.has_calls;
        let is_unchanged = |region| {
            summary.writers.len() <= MOST_WRITERS
                && !summary.writers.iter().any(|&writer| self.aliases.may_change(function, writer, region))
        };
        match Region::read_by(function, value) {
            Some(region) => (is_certain || self.is_readable(function, region)) && is_unchanged(region),
            None if matches!(op, Op::Call { .. }) => {
                let anywhere = Region { object: Object::Unknown, base: Some(value), offset: 0, size: 0 };
                is_certain && (self.unit.effects_of_call(function, value) == Effects::None || is_unchanged(anywhere))
            }
            // A comparison costs no more than testing its saved answer would, and a constant offset is often free.
            None if matches!(op, Op::Compare { .. }) => false,
            None if matches!(op, Op::Offset { index, .. } if function.integer(index).is_some())
                && summary.has_calls =>
            {
                false
            }
            None => is_certain || edit::is_speculable(function, value),
        }
    }

    /// Whether a load cannot fault.
    fn is_readable(&self, function: &Function, region: Region) -> bool {
        let size = match region.object {
            Object::Slot(slot) => function.slots[slot].size.into(),
            Object::Global(global) if let Definition::Data(data) = &self.unit.module.globals[global].definition => {
                data.size
            }
            _ => 0,
        };
        region.base.is_none() && u64::try_from(region.offset).is_ok_and(|start| start + u64::from(region.size) <= size)
    }
}
