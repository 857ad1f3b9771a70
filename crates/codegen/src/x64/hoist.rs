//! Takes out of loops the constants and addresses that selection computes where they are used.

use super::code::Code;
use super::flow::Flow;
use super::inst::{Address, Base, Inst, Label, Located, Operand};
use super::register::{Reg, RegSet};
use super::visit::{Lists, Substitution, visit};

/// Each one holds a register all the way round its loop.
const MOST_HOISTED: usize = 6;

/// An instruction that reads no register and is slower than a move, with its result and without it.
fn constant(mut inst: Inst) -> Option<(Reg, Inst)> {
    let is_fixed = |address: &Address| {
        matches!(address.base, Base::Global(_) | Base::Table(_) | Base::Constants) && address.index.is_none()
    };
    let dst = match &mut inst {
        Inst::MovAbs { dst, .. } => dst,
        Inst::Lea { dst, src, .. } if is_fixed(src) => dst,
        Inst::Mov { dst, src: Operand::Memory(Address { base: Base::Got(_), .. }), .. } => dst,
        Inst::SseMove { dst, src: Operand::Memory(Address { base: Base::Constants, .. }), .. } => dst,
        _ => return None,
    };
    Some((std::mem::replace(dst, RegSet::ALLOCATABLE.first()?), inst))
}

/// Only innermost loops without calls are worth it. `flow` has frequencies.
pub fn hoist(code: &mut Code, flow: &Flow) {
    let mut renamed: Vec<Option<Reg>> = Vec::new();
    for (position, &header) in
        flow.order.iter().enumerate().filter(|&(_, &it)| flow.nodes[it].is_header && !flow.nodes[it].has_inner_loop)
    {
        let length = flow.order[position..].iter().take_while(|&&block| flow.loop_of(block) == Some(header)).count();
        let blocks = &flow.order[position..][..length];
        let is_busy = |&block: &Label| flow.nodes[block].frequency * 4.0 >= flow.nodes[header].frequency;
        let calls = |block| code.insts_of(block).iter().any(|it| matches!(it.inst, Inst::Call { .. }));
        let is_inside = |&block: &Label| flow.loop_of(block) == Some(header);
        let mut entries = blocks.iter().flat_map(|&block| flow.predecessors(block)).filter(|from| !is_inside(from));
        let (Some(&preheader), None) = (entries.next(), entries.next()) else { continue };
        if blocks.iter().filter(|block| is_busy(block)).any(|&block| calls(block))
            || !matches!(code.terminator(preheader), Inst::Jump { .. })
        {
            continue;
        }
        let mut hoisted: Vec<(Reg, Inst, Located)> = Vec::new();
        renamed.resize(code.virtuals.len(), None);
        for &label in blocks.iter().filter(|block| is_busy(block)) {
            let (range, mut end) = (code.blocks[label].range(), code.blocks[label].start as usize);
            for located in range.map(|at| code.insts[at]).collect::<Vec<_>>() {
                match constant(located.inst) {
                    Some((dst, key)) if let Some(first) = hoisted.iter().find(|it| it.1 == key) => {
                        renamed[dst.index()] = Some(first.0)
                    }
                    Some((dst, key)) if hoisted.len() < MOST_HOISTED => hoisted.push((dst, key, located)),
                    _ => (code.insts[end], end) = (located, end + 1),
                }
            }
            code.blocks[label].end = end as u32;
        }
        let (old, start) = (code.blocks[preheader].range(), code.insts.len());
        code.insts.extend_from_within(old.start..old.end - 1);
        code.insts.extend(hoisted.iter().map(|it| it.2));
        code.insts.push(code.insts[old.end - 1]);
        (code.blocks[preheader].start, code.blocks[preheader].end) = (start as u32, code.insts.len() as u32);
    }
    if renamed.iter().any(Option::is_some) {
        let mut substitution =
            Substitution(|reg: Reg| reg.is_virtual().then(|| renamed[reg.index()]).flatten().unwrap_or(reg));
        code.regs.as_mut_slice().iter_mut().for_each(|reg| *reg = substitution.0(*reg));
        for &label in &flow.order {
            for located in &mut code.insts[code.blocks[label].range()] {
                visit(
                    &mut located.inst,
                    &mut Lists { bindings: &mut code.bindings, asms: &code.asms },
                    &mut substitution,
                );
            }
        }
    }
}
