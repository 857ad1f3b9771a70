//! Tells the back end when large slots are alive, so that those which are never alive together can share room.
//!
//! A clock ticks at the start and the end of every block. A variable or a compound literal lives from the start of its
//! block, since a jump may pass its declaration by, and a temporary lives until its statement ends.

use quad_ir::{Op, Period, Slot, SlotId, Value};

use super::Lowering;

#[derive(Default)]
pub struct Lives {
    clock: u32,
    /// The innermost block's start, and how many blocks are open.
    start: u32,
    depth: u32,
    /// The slots whose blocks are still open.
    pending: Vec<SlotId>,
}

/// What is needed to go back to the block around one.
pub struct OuterBlock {
    start: u32,
    pending: usize,
}

impl Lives {
    #[inline]
    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }
}

impl Lowering<'_, '_> {
    #[inline]
    pub(super) fn open_lives(&mut self) -> OuterBlock {
        let lives = &mut self.lives;
        let outer = OuterBlock {
            start: lives.start,
            pending: lives.pending.len(),
        };
        lives.start = lives.tick();
        lives.depth += 1;
        outer
    }

    #[inline]
    pub(super) fn close_lives(&mut self, outer: OuterBlock) {
        let start = self.lives.start;
        let end = self.lives.tick();
        for slot in self.lives.pending.drain(outer.pending..) {
            self.builder.function.slots[slot].life.block = Period { start, end };
        }
        self.lives.start = outer.start;
        self.lives.depth -= 1;
    }

    /// The slot at `address`, if it is worth sharing. The VM gives every object room of its own.
    #[inline]
    fn shareable(&self, address: Value) -> Option<SlotId> {
        let function = &self.builder.function;
        let Op::SlotAddress(slot) = function.op(address) else {
            return None;
        };
        (function.slots[slot].size >= Slot::SMALLEST_SHARED && !self.is_checked()).then_some(slot)
    }

    /// The object at `address` ends with the innermost block.
    #[inline]
    pub(super) fn live_in_block(&mut self, address: Value) {
        if self.lives.depth > 1
            && let Some(slot) = self.shareable(address)
        {
            self.lives.pending.push(slot);
        }
    }

    /// A temporary starts its life, or its next one.
    pub(super) fn start_temporary(&mut self, address: Value) {
        if let Some(slot) = self.shareable(address) {
            let now = self.lives.tick();
            let period = &mut self.builder.function.slots[slot].life.block;
            if *period == Period::ALWAYS {
                period.start = now;
            }
            period.end = Period::ALWAYS.end;
        }
    }

    pub(super) fn end_temporary(&mut self, address: Value) {
        if let Some(slot) = self.shareable(address) {
            self.builder.function.slots[slot].life.block.end = self.lives.tick();
        }
    }
}
