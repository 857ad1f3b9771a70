//! Dead-store elimination: removes the stores that nothing can read.
//!
//! A store is dead if it is to a slot that is never read, or to a slot just before the function returns, or if a later
//! store in its block covers it with no read between. Each block is walked backwards, with a list of the regions that are
//! sure to be overwritten.
//!
//! ```c
//! *p = 1;  n++;  *p = 2;    // The first store goes, since n is not in memory.
//! ```
//!
//! Volatile and atomic stores always stay.

use quad_base::IdVec;
use quad_ir::edit;
use quad_ir::{BlockId, Function, Op, SlotId, Value};

use crate::Context;
use crate::support::alias::{Aliases, Object, Region};

/// How many later stores each store is compared with.
const MOST_REMEMBERED: usize = 16;

pub fn run(function: &mut Function, context: &Context) -> bool {
    let aliases = Aliases::of(function, context.unit);
    let mut is_read: IdVec<SlotId, bool> = function
        .slots
        .ids()
        .map(|slot| aliases.is_exposed(Object::Slot(slot)))
        .collect();
    for value in function.all_insts() {
        if let Some(region) = Region::read_by(function, value)
            && let Object::Slot(slot) = region.object
        {
            is_read[slot] = true;
        }
    }
    let mut has_changed = false;
    for block in function.layout.clone() {
        let mut dead = find_dead(function, block, &aliases, &is_read);
        if dead.is_empty() {
            continue;
        }
        has_changed |= edit::retain_insts(function, block, |_, value| {
            dead.pop_if(|next| *next == value).is_none()
        });
    }
    has_changed
}

/// A block's dead stores, from the last to the first.
fn find_dead(
    function: &Function,
    block: BlockId,
    aliases: &Aliases,
    is_read: &IdVec<SlotId, bool>,
) -> Vec<Value> {
    let mut dead = Vec::new();
    let mut overwritten: Vec<Region> = Vec::new();
    let mut frame_is_dead = matches!(function.terminator_op(block), Op::Return(_));
    for &value in function.body_of(block).iter().rev() {
        let is_ordinary = match function.op(value) {
            Op::Load { access, .. } | Op::Store { access, .. } => access.is_ordinary(),
            Op::Copy { is_volatile, .. } => !is_volatile,
            Op::Fill { .. } => true,
            op if op.is_pure() => continue,
            _ => false,
        };
        if !is_ordinary {
            overwritten.retain(|&region| !aliases.is_shared(region));
            frame_is_dead = false;
            continue;
        }
        if let Some(region) = Region::written_by(function, value) {
            let is_unread =
                matches!(region.object, Object::Slot(slot) if frame_is_dead || !is_read[slot]);
            if is_unread || overwritten.iter().any(|later| later.covers(region)) {
                dead.push(value);
                continue;
            }
            if overwritten.len() == MOST_REMEMBERED {
                overwritten.remove(0);
            }
            overwritten.push(region);
        }
        if let Some(read) = Region::read_by(function, value) {
            overwritten.retain(|&region| !aliases.may_overlap(function, region, read));
            frame_is_dead &= matches!(read.object, Object::Global(_));
        }
    }
    dead
}
