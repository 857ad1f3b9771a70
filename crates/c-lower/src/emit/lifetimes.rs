//! Tells the back end when large slots are alive, so that those which are never alive together can share room. This is
//! the front end's half of stack colouring.
//!
//! A clock ticks at the start and the end of every block. A variable or a compound literal lives from the start of its
//! block, since a jump may pass its declaration by, and a temporary lives until its statement ends.
//!
//! ```c
//! { char a[4096]; f(a); }    // a lives from 2 to 3,
//! { char b[4096]; g(b); }    // and b from 4 to 5, so the frame needs room for only one.
//! ```

use quad_ir::{Function, Op, Period, Slot, SlotId, Value};

use crate::{Options, Purpose};

pub struct Lifetimes {
    /// Checked code gives every object room of its own.
    shares_room: bool,
    clock: u32,
    /// When the innermost block started.
    start: u32,
    open_blocks: u32,
    /// The slots whose blocks are still open.
    pending: Vec<SlotId>,
}

/// What is needed to go back to the block around one.
pub struct OuterBlock {
    start: u32,
    pending: usize,
}

impl Lifetimes {
    pub fn new(options: Options) -> Lifetimes {
        Lifetimes {
            shares_room: options.purpose != Purpose::Checked && !options.is_instrumented,
            clock: 0,
            start: 0,
            open_blocks: 0,
            pending: Vec::new(),
        }
    }

    #[inline]
    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }

    #[inline]
    pub fn open_block(&mut self) -> OuterBlock {
        let outer = OuterBlock {
            start: self.start,
            pending: self.pending.len(),
        };
        self.start = self.tick();
        self.open_blocks += 1;
        outer
    }

    #[inline]
    pub fn close_block(&mut self, function: &mut Function, outer: OuterBlock) {
        let start = self.start;
        let end = self.tick();
        for slot in self.pending.drain(outer.pending..) {
            function.slots[slot].life.block = Period { start, end };
        }
        self.start = outer.start;
        self.open_blocks -= 1;
    }

    /// The slot at `address`, if it is worth sharing.
    #[inline]
    fn shareable(&self, function: &Function, address: Value) -> Option<SlotId> {
        match function.op(address) {
            Op::SlotAddress(slot)
                if function.slots[slot].size >= Slot::SMALLEST_SHARED && self.shares_room =>
            {
                Some(slot)
            }
            _ => None,
        }
    }

    /// The object at `address` ends with the innermost block.
    #[inline]
    pub fn add_to_block(&mut self, function: &Function, address: Value) {
        if self.open_blocks > 1
            && let Some(slot) = self.shareable(function, address)
        {
            self.pending.push(slot);
        }
    }

    /// A temporary starts its life, or its next one.
    pub(super) fn start_temporary(&mut self, function: &mut Function, address: Value) {
        if let Some(slot) = self.shareable(function, address) {
            let now = self.tick();
            let period = &mut function.slots[slot].life.block;
            if *period == Period::ALWAYS {
                period.start = now;
            }
            period.end = Period::ALWAYS.end;
        }
    }

    pub(super) fn end_temporary(&mut self, function: &mut Function, address: Value) {
        if let Some(slot) = self.shareable(function, address) {
            function.slots[slot].life.block.end = self.tick();
        }
    }
}
