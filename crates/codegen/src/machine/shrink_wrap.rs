//! Shrink-wrapping: a short way from the entry to a return that needs no frame runs without one.
//!
//! Many functions start with a test that usually sends them straight back, and should not pay for
//! saving registers first. The name is from Chow, "Minimizing register usage penalty at procedure
//! calls" (1988).
//!
//! ```text
//!     prologue                     if n >= 2: work
//!     if n < 2: done               return
//!     call f                   work:
//! done:                            prologue
//!     epilogue                     call f
//!     return                       epilogue
//!                                  return
//! ```
//!
//! A block is *light* if it needs no frame, only light blocks lead to it, and it leads on to a
//! return that way. Each other block that a light one leads to starts with the prologue, unless it
//! is a short return, which is copied instead. So every path builds the frame at most once.
//!
//! This is planned before allocation, so that the allocator can keep callee-saved registers out of
//! the light blocks. It is confirmed afterwards, since a spill there would need the frame.

use quad_base::IdVec;

use super::code::{Block, Code, FrameState, Label};
use super::flow::Flow;
use super::isa::{Basic, Instruction, Kind};
use super::operands::Substitution;
use super::register::Reg;

/// The most instructions that run before the prologue. More might want the registers that it saves.
const LONGEST_WAY: usize = 48;
/// The longest returning block that is copied for the ways without a frame.
const LONGEST_EXIT: usize = 5;
const MOST_PROLOGUES: usize = 3;

fn needs_frame<I: Instruction>(code: &Code<I>, block: Label) -> bool {
    code.insts_of(block).iter().any(|it| it.inst.needs_frame())
}

struct Plan {
    is_light: IdVec<Label, bool>,
    /// In the order of the flow.
    light: Vec<Label>,
    /// The short returns that both light blocks and others lead to.
    exits: Vec<Label>,
}

/// Marks the blocks that run without a frame and those that build it. Says whether the graph may
/// have changed.
pub fn plan<I: Instruction>(code: &mut Code<I>, flow: &Flow) -> bool {
    if code.frame.has_frame_pointer || flow.order.len() < 3 || needs_frame(code, code.entry()) {
        return false;
    }
    let mut plan = Plan::forwards(code, flow);
    plan.drop_dead_ends(code, flow);
    let Plan {
        is_light,
        light,
        exits,
    } = plan;

    let mut builders = Vec::new();
    for &block in &light {
        let successors = flow.successors(block).iter().copied();
        builders.extend(successors.filter(|&next| !is_light[next] && !exits.contains(&next)));
    }
    if builders.is_empty() || builders.len() > MOST_PROLOGUES {
        return false;
    }
    for block in builders {
        code.blocks[block].frame = FrameState::Built;
    }
    for block in light {
        code.blocks[block].frame = FrameState::Absent;
    }
    for exit in exits {
        let copy = copy_exit(code, exit);
        for &source in flow.predecessors(exit) {
            if is_light[source] && matches!(code.terminator(source), Kind::Jump { .. }) {
                code.terminator_mut(source).retarget(|_| copy);
            }
        }
    }
    true
}

impl Plan {
    /// Finds how far control can get from the entry without a frame.
    fn forwards<I: Instruction>(code: &Code<I>, flow: &Flow) -> Plan {
        let mut plan = Plan {
            is_light: IdVec::filled(false, code.blocks.len()),
            light: Vec::new(),
            exits: Vec::new(),
        };
        // The most instructions from the entry to the end of each block.
        let mut distances = IdVec::filled(0, code.blocks.len());
        for &block in &flow.order {
            let sources = flow.predecessors(block);
            let length = code.insts_of(block).len();
            let furthest = sources.iter().map(|&source| distances[source]).max();
            distances[block] = furthest.unwrap_or(0) + length;

            let light_sources = sources.iter().filter(|&&it| plan.is_light[it]).count();
            if block != code.entry() && (light_sources == 0 || needs_frame(code, block)) {
                continue;
            }
            let returns = matches!(code.terminator(block), Kind::Return(_));
            if light_sources == sources.len() && distances[block] <= LONGEST_WAY {
                plan.is_light[block] = true;
                plan.light.push(block);
            } else if returns && length <= LONGEST_EXIT && sources.len() > 1 {
                plan.exits.push(block);
            }
        }
        plan
    }

    /// A block from which every way needs the frame may as well have it.
    fn drop_dead_ends<I: Instruction>(&mut self, code: &Code<I>, flow: &Flow) {
        for &block in self.light.iter().rev() {
            let returns = matches!(code.terminator(block), Kind::Return(_) | Kind::TailCall);
            let is_frameless = |next: &Label| self.is_light[*next] || self.exits.contains(next);
            self.is_light[block] = returns || flow.successors(block).iter().any(is_frameless);
        }
        self.light.retain(|&block| self.is_light[block]);
    }
}

/// Builds the frame at the entry after all, if allocation has put a slot to use too early or left
/// nothing to build.
pub fn confirm<I: Instruction>(code: &mut Code<I>) {
    let is_misplaced = |&block: &Label| !code.has_frame(block) && needs_frame(code, block);
    let is_pointless = code.frame.saved.is_empty() && !code.frame.has_calls;
    if is_pointless || code.order.iter().any(is_misplaced) {
        for block in code.blocks.as_mut_slice() {
            block.frame = FrameState::Standing;
        }
        code.blocks[code.order[0]].frame = FrameState::Built;
    }
}

/// The copy has virtual registers of its own for all that it defines.
fn copy_exit<I: Instruction>(code: &mut Code<I>, exit: Label) -> Label {
    let original = code.blocks[exit];
    // The copy of the register at each index here is the new one at that index.
    let mut defined = code.regs[original.params].to_vec();
    let first_new = Reg::new_virtual(code.virtuals.len());
    let params = code
        .regs
        .push_all((0..defined.len()).map(|at| first_new.plus(at as u32)));
    let mut rename = Substitution(|reg: Reg, is_written: bool| {
        if is_written && reg.is_virtual() {
            defined.push(reg);
        }
        match defined.iter().position(|&old| old == reg) {
            Some(at) => first_new.plus(at as u32),
            None => reg,
        }
    });

    let start = code.insts.len();
    code.insts.extend_from_within(original.range());
    for located in &mut code.insts[start..] {
        if let Kind::Return(bindings) = located.inst.kind() {
            located.inst = Basic::Return(code.bindings.duplicate(bindings)).into();
        }
        located.inst.visit(&mut code.bindings, &mut rename);
    }
    for old in defined {
        code.virtuals.push(code.virtuals[old.index()]);
    }
    let copy = code.blocks.push(Block {
        params,
        frame: FrameState::Absent,
        ..original
    });
    code.blocks[copy].set_range(start..code.insts.len());
    code.order.push(copy);
    copy
}
