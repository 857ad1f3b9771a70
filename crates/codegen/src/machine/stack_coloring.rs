//! Stack colouring: lets slots that are never alive together share their room in the frame.
//!
//! Lives nest as the source's blocks do, so slots can be stacked: taken in the order in which their
//! lives start, each goes below the last one that is still alive.
//!
//! ```text
//! char a[64];                  | a |
//! { char b[64]; }              | b | c |      128 bytes in place of 160
//! { char c[32]; }              | b |
//! ```
//!
//! The slots of an inlined call go below all those of its caller, and share with those of the other
//! calls.

use std::cmp::Reverse;

use quad_ir::Period;

use super::frame::FrameSlot;

/// The periods that have started and not ended, each with the depth that it reaches.
struct Open {
    floor: u64,
    periods: Vec<(Period, u64)>,
}

impl Open {
    fn below(floor: u64) -> Open {
        Open {
            floor,
            periods: Vec::new(),
        }
    }

    /// Where free room begins when `period` starts.
    fn depth_at(&mut self, period: Period) -> u64 {
        while let Some(&(last, depth)) = self.periods.last() {
            if last.end > period.start {
                return depth;
            }
            self.periods.pop();
        }
        self.floor
    }
}

/// Places `slots` below `floor`, and gives the depth that they reach.
pub fn place(slots: &mut [&mut FrameSlot], floor: u64) -> u64 {
    let order = |period: Period| (period.start, Reverse(period.end));
    slots.sort_by_key(|slot| (order(slot.life.call), order(slot.life.block)));
    let mut calls = Open::below(floor);
    let mut deepest = floor;
    for of_call in slots.chunk_by_mut(|one, other| one.life.call == other.life.call) {
        let call = of_call[0].life.call;
        let mut blocks = Open::below(calls.depth_at(call));
        let mut reach = blocks.floor;
        for slot in of_call {
            let depth = slot.place_below(blocks.depth_at(slot.life.block));
            blocks.periods.push((slot.life.block, depth));
            reach = reach.max(depth);
        }
        calls.periods.push((call, reach));
        deepest = deepest.max(reach);
    }
    deepest
}
