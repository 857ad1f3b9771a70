//! Loop-invariant code motion, for the constants and addresses that selection makes.
//!
//! In the IR a constant is no instruction, so the optimiser has nothing to move. Selection computes
//! each where it is used, which keeps registers free, but in a hot loop repeats the work.
//!
//! ```text
//! loop:                            v0 = address of table
//!     v0 = address of table    loop:
//!     v1 = load v0[i]              v1 = load v0[i]
//!     v2 = address of table        store v0[j], v1
//!     store v2[j], v1
//! ```
//!
//! Only innermost loops without calls are worth it: across a call, the register would cost more.

use rustc_hash::FxHashMap;

use super::code::{Code, Label, Located};
use super::flow::Flow;
use super::isa::{Instruction, Kind};
use super::operands::Substitution;
use super::register::Reg;

/// The share of a loop's turns on which a block must run for its constants to count.
const BUSY: f32 = 0.25;

/// `flow` has frequencies.
pub fn hoist<I: Instruction>(code: &mut Code<I>, flow: &Flow) {
    // Leads from the result of each instruction that was dropped to that of its twin.
    let mut replacements = FxHashMap::default();
    for blocks in flow
        .order
        .chunk_by(|&one, &other| flow.loop_of(one) == flow.loop_of(other))
    {
        let header = &flow.nodes[blocks[0]];
        if !header.is_header || header.has_inner_loop {
            continue;
        }
        let mut busy = blocks.to_vec();
        busy.retain(|&block| flow.nodes[block].frequency >= BUSY * header.frequency);
        if busy.iter().any(|&block| code.has_call(block)) {
            continue;
        }
        if let Some(preheader) = preheader(code, flow, blocks) {
            let hoisted = take_constants(code, &busy, &mut replacements);
            append(code, preheader, &hoisted);
        }
    }
    if !replacements.is_empty() {
        replace(code, &replacements);
    }
}

/// Moves the constants of an interpreter's computed goto to the function's entry. That block runs
/// for each of the interpreter's instructions, so its table is worth a register even across calls.
pub fn hoist_from_dispatch<I: Instruction>(code: &mut Code<I>, flow: &Flow) {
    let entry = code.entry();
    if code.named_labels.is_empty() || matches!(code.terminator(entry), Kind::Asm { .. }) {
        return;
    }
    // A switch's block has one predecessor, and this one has every instruction's end.
    let is_dispatch = |&&block: &&Label| {
        matches!(code.terminator(block), Kind::JumpIndirect { .. })
            && flow.predecessors(block).len() > 2
            && flow.loop_of(block).is_some()
    };
    if let Some(&dispatch) = flow.order.iter().find(is_dispatch) {
        let mut replacements = FxHashMap::default();
        let hoisted = take_constants(code, &[dispatch], &mut replacements);
        append(code, entry, &hoisted);
        replace(code, &replacements);
    }
}

/// The block that jumps into a loop, if there is no other way in.
fn preheader<I: Instruction>(code: &Code<I>, flow: &Flow, blocks: &[Label]) -> Option<Label> {
    let sources = blocks.iter().flat_map(|&block| flow.predecessors(block));
    let mut outside = sources.filter(|&&source| flow.loop_of(source) != Some(blocks[0]));
    match (outside.next(), outside.next()) {
        (Some(&only), None) if matches!(code.terminator(only), Kind::Jump { .. }) => Some(only),
        _ => None,
    }
}

/// The result of `hoisted`, if it computes the same constant as `inst`.
pub fn twin_result<I: Instruction>(mut hoisted: I, mut inst: I) -> Option<Reg> {
    let result = *hoisted.constant_result()?;
    *inst.constant_result()? = result;
    (inst == hoisted).then_some(result)
}

/// Removes constants from blocks, and gives one instruction for each.
fn take_constants<I: Instruction>(
    code: &mut Code<I>,
    blocks: &[Label],
    replacements: &mut FxHashMap<Reg, Reg>,
) -> Vec<Located<I>> {
    let mut taken: Vec<Located<I>> = Vec::new();
    for &label in blocks {
        let mut end = code.blocks[label].start as usize;
        for at in code.blocks[label].range() {
            let mut located = code.insts[at];
            if let Some(&mut result) = located.inst.constant_result() {
                if let Some(twin) = taken
                    .iter()
                    .find_map(|it| twin_result(it.inst, located.inst))
                {
                    replacements.insert(result, twin);
                    continue;
                }
                if taken.len() < I::REGISTERS.most_hoisted {
                    taken.push(located);
                    continue;
                }
            }
            code.insts[end] = located;
            end += 1;
        }
        code.blocks[label].end = end as u32;
    }
    taken
}

/// Puts instructions before a block's terminator.
fn append<I: Instruction>(code: &mut Code<I>, block: Label, insts: &[Located<I>]) {
    let old = code.blocks[block].range();
    let start = code.insts.len();
    code.insts.extend_from_within(old.start..old.end - 1);
    code.insts.extend(insts);
    code.insts.push(code.insts[old.end - 1]);
    code.blocks[block].set_range(start..code.insts.len());
}

pub fn replace<I: Instruction>(code: &mut Code<I>, replacements: &FxHashMap<Reg, Reg>) {
    let replacement = |reg: Reg| replacements.get(&reg).copied().unwrap_or(reg);
    for reg in code.regs.as_mut_slice() {
        *reg = replacement(*reg);
    }
    let mut substitution = Substitution(|reg, _| replacement(reg));
    for &label in &code.order {
        for located in &mut code.insts[code.blocks[label].range()] {
            located.inst.visit(&mut code.bindings, &mut substitution);
        }
    }
}
