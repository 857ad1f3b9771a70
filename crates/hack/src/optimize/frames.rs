//! Gives every slot an address, in the room that the standard stack would take. A function's frame lies above the
//! frames of all that can be waiting for it. The stack for recursion starts above the highest frame.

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
pub fn place(mut routines: Vec<Routine>, graph: &CallGraph) -> Option<Vec<Routine>> {
    let mut frames = IdVec::filled(Frame::default(), graph.returns.len());
    for routine in &routines {
        routine
            .function
            .into_iter()
            .for_each(|function| frames[function] = frame(function, routine));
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

/// A slot that does not last is set and read within one block, so its word is free after its last mention.
fn frame(function: FunctionId, routine: &Routine) -> Frame {
    let mentions = routine
        .items
        .iter()
        .enumerate()
        .filter_map(|(position, item)| match item.op {
            Op::At(Address::Slot(owner, slot)) if owner == function => Some((slot, position)),
            _ => None,
        });
    let mut last_mentions: FxHashMap<_, _> = mentions.clone().collect();
    last_mentions.retain(|slot, _| routine.lasting.binary_search(slot).is_err());
    let mut frame = Frame {
        offsets: routine.lasting.iter().copied().zip(0..).collect(),
        size: routine.lasting.len(),
    };
    let mut free = Vec::new();
    for (slot, position) in mentions {
        let offset = *frame.offsets.entry(slot).or_insert_with(|| {
            free.pop().unwrap_or_else(|| {
                frame.size += 1;
                frame.size - 1
            })
        });
        free.extend((last_mentions.get(&slot) == Some(&position)).then_some(offset));
    }
    frame
}

/// Where each frame starts, and where the highest ends.
fn bases(
    frames: &IdVec<FunctionId, Frame>,
    graph: &CallGraph,
) -> (IdVec<FunctionId, usize>, usize) {
    let (mut bases, mut floor) = (IdVec::filled(0, frames.len()), 0);
    // Any function may be passing arguments to one that never returns, so those share with none.
    for &function in graph
        .groups
        .iter()
        .flatten()
        .filter(|&&function| !graph.returns[function])
    {
        bases[function] = floor;
        floor += frames[function].size;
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
            for &callee in graph.callees[member]
                .iter()
                .filter(|&&callee| !graph.is_recursive(member, callee))
            {
                bases[callee] = bases[callee].max(end);
            }
        }
        top = top.max(end);
    }
    (bases, top)
}
