//! Gives live ranges their spill slots, as they turn out to need them.
//!
//! Ranges that are never live together can share a slot, just as they could a register. There are
//! 64 slots to share, so that a word says which are taken at a point. Any more are private.

use quad_ir::SlotId;
use rustc_hash::FxHashMap;

use super::coalesce::LiveRanges;
use super::points::Segment;
use crate::machine::frame::{Frame, SlotKind};
use crate::machine::isa::Instruction;
use crate::machine::register::{Class, Reg};

/// The shared slots for general registers, and for masks, which are no larger. The rest are for
/// vectors.
const GENERAL_SLOTS: u64 = (1 << 48) - 1;

pub struct Slots<'a> {
    frame: &'a mut Frame,
    ranges: &'a LiveRanges,
    spill_sizes: [u32; Class::COUNT],
    of_leader: FxHashMap<Reg, SlotId>,
    shared: [Option<SlotId>; 64],
    /// Which of the shared ones are taken at each point.
    taken: Vec<u64>,
    temporary: Option<SlotId>,
}

impl<'a> Slots<'a> {
    pub fn new<I: Instruction>(frame: &'a mut Frame, ranges: &'a LiveRanges) -> Self {
        Slots {
            spill_sizes: frame.spill_sizes::<I>(),
            frame,
            ranges,
            of_leader: FxHashMap::default(),
            shared: [None; 64],
            taken: Vec::new(),
            temporary: None,
        }
    }

    pub fn of(&mut self, leader: Reg, class: Class) -> SlotId {
        if let Some(&slot) = self.of_leader.get(&leader) {
            return slot;
        }
        let slot = self.find(&self.ranges.of(leader).segments, class);
        self.of_leader.insert(leader, slot);
        slot
    }

    /// One that holds a value of any class, for a moment.
    pub fn temporary(&mut self) -> SlotId {
        let size = self.spill_sizes[Class::Vector as usize];
        *self
            .temporary
            .get_or_insert_with(|| self.frame.new_slot(size, SlotKind::Spill))
    }

    fn find(&mut self, segments: &[Segment], class: Class) -> SlotId {
        let end = segments.last().map_or(0, |last| last.end as usize);
        if self.taken.len() < end {
            self.taken.resize(end, 0);
        }
        let (mut free, size) = match class {
            Class::General | Class::Mask => {
                (GENERAL_SLOTS, self.spill_sizes[Class::General as usize])
            }
            Class::Vector => (!GENERAL_SLOTS, self.spill_sizes[Class::Vector as usize]),
        };
        for segment in segments {
            for taken in &self.taken[segment.points()] {
                free &= !taken;
            }
        }
        if free == 0 {
            return self.frame.new_slot(size, SlotKind::Spill);
        }
        let chosen = free.trailing_zeros() as usize;
        for segment in segments {
            for taken in &mut self.taken[segment.points()] {
                *taken |= 1 << chosen;
            }
        }
        *self.shared[chosen].get_or_insert_with(|| self.frame.new_slot(size, SlotKind::Spill))
    }
}
