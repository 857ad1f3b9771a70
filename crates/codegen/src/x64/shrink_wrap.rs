//! Shrink-wrapping: a short way from the entry to a return that needs no frame runs without one.

use quad_base::IdVec;

use super::code::{Block, Code, FrameState};
use super::flow::Flow;
use super::inst::{Base, Inst, Label};
use super::register::{RSP, Reg};
use super::visit::{Lists, Substitution, visit};

/// The most instructions that run before the prologue. More might want the registers that it saves.
const LONGEST_WAY: usize = 48;
/// The longest returning block that is copied for the ways without a frame.
const LONGEST_EXIT: usize = 5;
const MOST_PROLOGUES: usize = 3;

fn needs_frame(code: &Code, block: Label) -> bool {
    code.insts_of(block).iter().any(|located| {
        let is_in_frame = |base| {
            matches!(
                base,
                Base::Slot(_) | Base::Incoming | Base::AboveOutgoing | Base::Reg(RSP)
            )
        };
        matches!(
            located.inst,
            Inst::Call { .. }
                | Inst::ThreadAddress { .. }
                | Inst::Asm(_)
                | Inst::JumpIndirect { .. }
        ) || located
            .inst
            .address()
            .is_some_and(|address| is_in_frame(address.base))
    })
}

/// Marks the blocks that are to run without a frame and those that build it, before allocation. Says whether the
/// graph may have changed.
pub fn plan(code: &mut Code, flow: &Flow) -> bool {
    let entry = flow.order[0];
    if code.frame.has_frame_pointer || flow.order.len() < 3 || needs_frame(code, entry) {
        return false;
    }
    // The blocks that only light ones lead to, and the exits that some light ones do.
    let (mut is_light, mut light, mut exits) = (
        IdVec::filled(false, code.blocks.len()),
        Vec::new(),
        Vec::new(),
    );
    let mut lengths = IdVec::filled(0, code.blocks.len());
    for &block in &flow.order {
        let (sources, length) = (flow.predecessors(block), code.blocks[block].range().len());
        let count = sources.iter().filter(|&&source| is_light[source]).count();
        lengths[block] = length
            + sources
                .iter()
                .map(|&source| lengths[source])
                .max()
                .unwrap_or(0);
        if block != entry && (count == 0 || needs_frame(code, block)) {
            continue;
        } else if count == sources.len() && lengths[block] <= LONGEST_WAY {
            is_light[block] = true;
            light.push(block);
        } else if matches!(code.terminator(block), Inst::Return(_))
            && length <= LONGEST_EXIT
            && sources.len() > 1
        {
            exits.push(block);
        }
    }
    for &block in light.iter().rev() {
        let returns = matches!(
            code.terminator(block),
            Inst::Return(_) | Inst::TailCall { .. }
        );
        is_light[block] = returns
            || flow
                .successors(block)
                .iter()
                .any(|next| is_light[*next] || exits.contains(next));
    }
    light.retain(|&block| is_light[block]);
    let successors = light.iter().flat_map(|&block| flow.successors(block));
    let builders = Vec::from_iter(
        successors
            .copied()
            .filter(|next| !is_light[*next] && !exits.contains(next)),
    );
    if light.is_empty() || builders.is_empty() || builders.len() > MOST_PROLOGUES {
        return false;
    }
    builders
        .iter()
        .for_each(|&block| code.blocks[block].frame = FrameState::Built);
    light
        .iter()
        .for_each(|&block| code.blocks[block].frame = FrameState::Absent);
    for exit in exits {
        let copy = copy_exit(code, exit);
        for &source in flow
            .predecessors(exit)
            .iter()
            .filter(|&&source| is_light[source])
        {
            if let Inst::Jump { target, .. } =
                &mut code.insts[code.blocks[source].end as usize - 1].inst
            {
                *target = copy;
            }
        }
    }
    true
}

/// Builds the frame at the entry after all, if allocation has put a slot to use too early or left nothing to build.
pub fn confirm(code: &mut Code) {
    let is_misplaced =
        |&block: &Label| code.blocks[block].frame == FrameState::Absent && needs_frame(code, block);
    if code.order.iter().any(is_misplaced) || code.frame.saved.is_empty() && !code.frame.has_calls {
        code.blocks
            .as_mut_slice()
            .iter_mut()
            .for_each(|block| block.frame = FrameState::Standing);
        code.blocks[code.order[0]].frame = FrameState::Built;
    }
}

/// The copy has virtual registers of its own for all that it defines.
fn copy_exit(code: &mut Code, exit: Label) -> Label {
    let (old, start) = (code.blocks[exit], code.insts.len());
    let mut defined = code.regs[old.params].to_vec();
    let params = code
        .regs
        .push_all((0..defined.len()).map(|at| Reg::new_virtual(code.virtuals.len() + at)));
    code.insts.extend_from_within(old.range());
    for located in &mut code.insts[start..] {
        if let Inst::Return(list) = &mut located.inst {
            *list = code.bindings.push_all(code.bindings[*list].to_vec());
        }
        let rename = |reg: Reg, is_written: bool| {
            defined.extend((is_written && reg.is_virtual()).then_some(reg));
            defined
                .iter()
                .position(|&old| old == reg)
                .map_or(reg, |at| Reg::new_virtual(code.virtuals.len() + at))
        };
        visit(
            &mut located.inst,
            &mut Lists {
                bindings: &mut code.bindings,
                asms: &code.asms,
            },
            &mut Substitution(rename),
        );
    }
    defined
        .iter()
        .for_each(|original| code.virtuals.push(code.virtuals[original.index()]));
    let (start, end) = (start as u32, code.insts.len() as u32);
    let copy = code.blocks.push(Block {
        start,
        end,
        params,
        frame: FrameState::Absent,
        ..old
    });
    code.order.push(copy);
    copy
}
