//! Takes out of loops the constants and addresses that selection computes where they are used.

use rustc_hash::FxHashMap;

use super::code::Code;
use super::flow::Flow;
use super::inst::{Address, Base, Inst, Label, Located, Operand};
use super::register::{RAX, Reg};
use super::visit::{Lists, Substitution, visit};

/// Each one holds a register all the way round its loop.
const MOST_HOISTED: usize = 6;
/// The share of a loop's turns on which a block must run for its constants to count.
const BUSY: f32 = 0.25;

/// An instruction that reads no register and is slower than a move, with its result and without it.
fn constant(mut inst: Inst) -> Option<(Reg, Inst)> {
    let is_fixed = |address: &Address| {
        matches!(
            address.base,
            Base::Global(_) | Base::Table(_) | Base::Constants
        ) && address.index.is_none()
    };
    let dst = match &mut inst {
        Inst::MovAbs { dst, .. } => dst,
        Inst::Lea { dst, src, .. } if is_fixed(src) => dst,
        Inst::Mov {
            dst,
            src: Operand::Memory(Address {
                base: Base::Got(_), ..
            }),
            ..
        } => dst,
        Inst::SseMove {
            dst,
            src:
                Operand::Memory(Address {
                    base: Base::Constants,
                    ..
                }),
            ..
        } => dst,
        _ => return None,
    };
    Some((std::mem::replace(dst, RAX), inst))
}

/// Only innermost loops are worth it. `flow` has frequencies.
pub fn hoist(code: &mut Code, flow: &Flow) {
    let mut repeats = FxHashMap::default();
    for blocks in flow
        .order
        .chunk_by(|&one, &other| flow.loop_of(one) == flow.loop_of(other))
    {
        let header = &flow.nodes[blocks[0]];
        if !header.is_header || header.has_inner_loop {
            continue;
        }
        let is_busy = |block: &Label| flow.nodes[*block].frequency >= BUSY * header.frequency;
        let busy = Vec::from_iter(blocks.iter().copied().filter(is_busy));
        let has_calls = busy
            .iter()
            .flat_map(|&block| code.insts_of(block))
            .any(|it| matches!(it.inst, Inst::Call { .. }));
        if let Some(preheader) = preheader(code, flow, blocks).filter(|_| !has_calls) {
            let hoisted = take_constants(code, &busy, &mut repeats);
            append(code, preheader, &hoisted);
        }
    }
    if !repeats.is_empty() {
        let first = |reg: Reg, _| repeats.get(&reg).copied().unwrap_or(reg);
        code.regs
            .as_mut_slice()
            .iter_mut()
            .for_each(|reg| *reg = first(*reg, false));
        let mut lists = Lists {
            bindings: &mut code.bindings,
            asms: &code.asms,
        };
        for at in flow
            .order
            .iter()
            .flat_map(|&label| code.blocks[label].range())
        {
            visit(
                &mut code.insts[at].inst,
                &mut lists,
                &mut Substitution(first),
            );
        }
    }
}

/// The block that jumps into a loop, if there is no other way in.
fn preheader(code: &Code, flow: &Flow, blocks: &[Label]) -> Option<Label> {
    let sources = blocks
        .iter()
        .flat_map(|&block| flow.predecessors(block))
        .copied();
    let mut outside = sources.filter(|&source| flow.loop_of(source) != Some(blocks[0]));
    outside.next().filter(|&only| {
        outside.next().is_none() && matches!(code.terminator(only), Inst::Jump { .. })
    })
}

/// Removes constants from blocks, and gives one instruction for each. `repeats` leads from the others' results to its.
fn take_constants(
    code: &mut Code,
    blocks: &[Label],
    repeats: &mut FxHashMap<Reg, Reg>,
) -> Vec<Located> {
    let mut taken: Vec<Located> = Vec::new();
    for &label in blocks {
        let mut end = code.blocks[label].start as usize;
        for at in code.blocks[label].range() {
            let located = code.insts[at];
            let earlier = |key| {
                taken
                    .iter()
                    .filter_map(|it| constant(it.inst))
                    .find(|other| other.1 == key)
            };
            match constant(located.inst) {
                Some((dst, key)) if let Some((first, _)) = earlier(key) => {
                    _ = repeats.insert(dst, first)
                }
                Some(_) if taken.len() < MOST_HOISTED => taken.push(located),
                _ => (code.insts[end], end) = (located, end + 1),
            }
        }
        code.blocks[label].end = end as u32;
    }
    taken
}

/// Puts instructions before a block's terminator.
fn append(code: &mut Code, block: Label, insts: &[Located]) {
    let (old, start) = (code.blocks[block].range(), code.insts.len());
    code.insts.extend_from_within(old.start..old.end - 1);
    code.insts.extend(insts);
    code.insts.push(code.insts[old.end - 1]);
    (code.blocks[block].start, code.blocks[block].end) = (start as u32, code.insts.len() as u32);
}
