//! Gives every slot a fixed address, in the room that the standard stack would take.
//!
//! Hack reaches a fixed address in one instruction, and a word of a stack frame in three or more. Without recursion, a
//! function is active at most once, so its frame need not move. It only has to lie above the frames of all that can be
//! waiting for it, and functions that are never active together share words. Compilers for small processors call this a
//! compiled stack, or overlaying.
//!
//! ```text
//! main calls draw and move;       main   256-258
//! draw calls line                 draw   259-260       move   259-263
//!                                 line   261-266
//! ```
//!
//! The stack for recursion starts above the highest frame.

use std::collections::hash_map::Entry;

use quad_base::IdVec;
use rustc_hash::FxHashMap;

use super::calls::CallGraph;
use super::code::{Address, Op, Routine};
use super::expr::Slot;
use crate::memory::{HEAP, STACK};
use crate::vm::FunctionId;

/// The frames may take half of the room, so that recursion has the rest.
const MOST_WORDS: usize = (HEAP - STACK) as usize / 2;

#[derive(Clone, Default)]
struct Frame {
    offsets: FxHashMap<Slot, usize>,
    size: usize,
}

/// Returns `None` if the frames do not fit.
pub fn lay_out(mut routines: Vec<Routine>, graph: &CallGraph) -> Option<Vec<Routine>> {
    let mut frames = IdVec::filled(Frame::default(), graph.returns.len());
    for routine in &routines {
        if let Some(function) = routine.function {
            frames[function] = frame(function, routine);
        }
    }
    let (bases, top) = bases(&frames, graph);
    if top > MOST_WORDS {
        return None;
    }
    for item in routines.iter_mut().flat_map(|routine| &mut routine.items) {
        let offset = match item.op {
            Op::At(Address::Slot(function, slot)) => {
                bases[function] + frames[function].offsets[&slot]
            }
            Op::At(Address::StackBase) => top,
            _ => continue,
        };
        item.op = Op::At(Address::Number(STACK + offset as u16));
    }
    Some(routines)
}

/// A slot that does not last is set and read within one block, so its word is free after its last use.
fn frame(function: FunctionId, routine: &Routine) -> Frame {
    let mut uses = Vec::new();
    for item in &routine.items {
        if let Op::At(Address::Slot(owner, slot)) = item.op
            && owner == function
        {
            uses.push(slot);
        }
    }
    let mut last_uses: FxHashMap<Slot, usize> = uses.iter().copied().zip(0..).collect();
    last_uses.retain(|slot, _| routine.lasting.binary_search(slot).is_err());
    let mut frame = Frame {
        offsets: routine.lasting.iter().copied().zip(0..).collect(),
        size: routine.lasting.len(),
    };
    let mut free = Vec::new();
    for (position, slot) in uses.into_iter().enumerate() {
        if let Entry::Vacant(entry) = frame.offsets.entry(slot) {
            let offset = free.pop().unwrap_or(frame.size);
            entry.insert(offset);
            frame.size = frame.size.max(offset + 1);
        }
        if last_uses.get(&slot) == Some(&position) {
            free.push(frame.offsets[&slot]);
        }
    }
    frame
}

/// Where each frame starts, and where the highest ends.
fn bases(
    frames: &IdVec<FunctionId, Frame>,
    graph: &CallGraph,
) -> (IdVec<FunctionId, usize>, usize) {
    let mut bases = IdVec::filled(0, frames.len());
    let mut floor = 0;
    // Any function may be passing arguments to one that never returns, so those share with none.
    for &function in graph.groups.iter().flatten() {
        if !graph.returns[function] {
            bases[function] = floor;
            floor += frames[function].size;
        }
    }
    let mut top = floor;
    for group in graph.groups.iter().filter(|group| graph.returns[group[0]]) {
        let mut end = group
            .iter()
            .map(|&member| bases[member])
            .fold(floor, usize::max);
        for &member in group {
            bases[member] = end;
            end += frames[member].size;
        }
        for &member in group {
            for &callee in &graph.callees[member] {
                if !graph.is_recursive(member, callee) {
                    bases[callee] = bases[callee].max(end);
                }
            }
        }
        top = top.max(end);
    }
    (bases, top)
}
