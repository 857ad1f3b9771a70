//! Uses a constant that is still in a register, in place of making it again.
//!
//! Selection makes each constant and each address where it is used. That is right for a processor
//! whose instructions hold them, but costs several instructions on one with fixed, short words.
//!
//! ```text
//! v0 = address of total            v0 = address of total
//! v1 = load v0                     v1 = load v0
//! v2 = address of total            store v0, v1 + 1
//! store v2, v1 + 1
//! ```
//!
//! This is value numbering on extended basic blocks: a block with one predecessor starts with what
//! that one knew. Each reuse keeps a register busy for longer, so only the latest few constants are
//! remembered, and none across a call.

use quad_base::IdVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::code::{Code, Label};
use super::flow::Flow;
use super::hoist::{replace, twin_result};
use super::isa::{Instruction, Kind};

const MOST_REMEMBERED: usize = 4;
/// A constant that so many instructions have not used is forgotten.
const LONGEST_WAIT: u32 = 32;

/// The latest last, each with how long it has waited.
type Known<I> = SmallVec<[(I, u32); MOST_REMEMBERED + 1]>;

pub fn share<I: Instruction>(code: &mut Code<I>, flow: &Flow) {
    let mut replacements = FxHashMap::default();
    let mut at_ends: IdVec<Label, Known<I>> = IdVec::filled(Known::new(), code.blocks.len());
    for &label in &flow.order {
        let mut known = match *flow.predecessors(label) {
            [only] if !code.blocks[label].is_cold => at_ends[only].clone(),
            _ => Known::new(),
        };
        let mut end = code.blocks[label].start as usize;
        for at in code.blocks[label].range() {
            let mut located = code.insts[at];
            if matches!(located.inst.kind(), Kind::Call | Kind::Asm { .. }) {
                known.clear();
            }
            known.retain(|(_, wait)| {
                *wait += 1;
                *wait <= LONGEST_WAIT
            });
            if let Some(&mut result) = located.inst.constant_result() {
                let mut twins = known.iter().enumerate();
                let twin =
                    twins.find_map(|(index, it)| Some((index, twin_result(it.0, located.inst)?)));
                if let Some((index, twin)) = twin {
                    replacements.insert(result, twin);
                    let (inst, _) = known.remove(index);
                    known.push((inst, 0));
                    continue;
                }
                known.push((located.inst, 0));
                if known.len() > MOST_REMEMBERED {
                    known.remove(0);
                }
            }
            code.insts[end] = located;
            end += 1;
        }
        code.blocks[label].end = end as u32;
        at_ends[label] = known;
    }
    if !replacements.is_empty() {
        replace(code, &replacements);
    }
}
