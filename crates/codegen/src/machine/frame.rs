//! The stack frame: what is in it, and the order of its slots.
//!
//! Offsets count from the *frame address*, which is where the stack pointer was before the call. So
//! the caller's arguments are at positive offsets, and everything else is below. The processor
//! decides where the saved registers go, and writes the code that builds the frame.

use quad_base::IdVec;
use quad_ir::{Contents, Life, SlotId};

use super::isa::Instruction;
use super::register::{Class, Reg, RegSet};
use super::stack_coloring;

/// What the frame address is a multiple of.
pub const STACK_ALIGN: u32 = 16;
/// The largest slot that goes near the anchor, where offsets are short.
const SMALL_SLOT: u32 = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SlotKind {
    /// Nothing refers to it, so it takes no space.
    Unused,
    Local,
    /// Holds a register's value, and nothing has its address.
    Spill,
    /// It holds an array or its address escapes, so the stack protector wants it above the others.
    Buffer(Contents),
    Canary,
    /// An argument that the caller put on the stack.
    Argument,
}

#[derive(Debug, Clone, Copy)]
pub struct FrameSlot {
    pub size: u32,
    /// Past [`STACK_ALIGN`], the slot gets room to spare, and the code rounds its address up.
    pub align: u32,
    pub kind: SlotKind,
    pub offset: i32,
    pub life: Life,
}

/// The parts of the frame that slots go in, from high addresses to low. An overrun runs upwards,
/// so it meets the canary before it meets anything that is not an array.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Zone {
    Canary,
    Buffers(Contents),
    Upper,
    Lower,
}

const GUARDED_ZONES: &[Zone] = &[
    Zone::Canary,
    Zone::Buffers(Contents::Bytes),
    Zone::Buffers(Contents::Array),
    Zone::Buffers(Contents::Other),
    Zone::Upper,
    Zone::Lower,
];
const PLAIN_ZONES: &[Zone] = &[Zone::Upper, Zone::Lower];

impl FrameSlot {
    pub fn new(size: u32, align: u32, kind: SlotKind) -> FrameSlot {
        FrameSlot {
            size,
            align,
            kind,
            offset: 0,
            life: Life::ALWAYS,
        }
    }

    /// Puts the slot under the first `depth` bytes of the frame, and gives the new depth.
    #[inline]
    pub fn place_below(&mut self, depth: u64) -> u64 {
        let size = u64::from(self.size.max(1)) + u64::from(self.align.saturating_sub(STACK_ALIGN));
        let depth = (depth + size).next_multiple_of(self.align.clamp(1, STACK_ALIGN).into());
        self.offset = (depth as i32).wrapping_neg();
        depth
    }

    /// A frame pointer is at the top of the frame, and the stack pointer at the bottom.
    #[inline]
    fn zone(&self, has_frame_pointer: bool) -> Option<Zone> {
        let is_small = self.size <= SMALL_SLOT;
        match self.kind {
            SlotKind::Unused | SlotKind::Argument => None,
            SlotKind::Canary => Some(Zone::Canary),
            SlotKind::Buffer(contents) => Some(Zone::Buffers(contents)),
            SlotKind::Local | SlotKind::Spill if is_small == has_frame_pointer => Some(Zone::Upper),
            SlotKind::Local | SlotKind::Spill => Some(Zone::Lower),
        }
    }
}

/// The register by which code and unwinders find the frame.
#[derive(Debug, Clone, Copy)]
pub struct Anchor {
    pub reg: Reg,
    /// How far it points below the frame address.
    pub depth: i32,
}

impl Default for Anchor {
    fn default() -> Self {
        Anchor {
            reg: Reg::general(0),
            depth: 0,
        }
    }
}

/// Where the prologue keeps the caller's value of a register.
#[derive(Debug, Clone, Copy)]
pub struct Save {
    pub reg: Reg,
    pub offset: i32,
}

#[derive(Debug, Clone, Default)]
pub struct Frame {
    /// The IR's slots, and then the back end's own.
    pub slots: IdVec<SlotId, FrameSlot>,
    pub has_frame_pointer: bool,
    /// The function calls another, or runs asm that might.
    pub has_calls: bool,
    pub has_alloca: bool,
    /// The room for the arguments of calls, and what they need, which may be more than the ABI
    /// gives.
    pub outgoing_size: u64,
    pub outgoing_align: u32,
    /// The callee-saved registers that the function writes, but for the frame pointer.
    pub saved: RegSet,

    // The processor sets the rest when it lays the frame out.
    pub anchor: Anchor,
    /// In the order in which the prologue makes them.
    pub saves: Vec<Save>,
    /// The bytes below the saved registers, down to the stack pointer.
    pub reserved: u32,
    /// The bytes from the frame address down to the stack pointer.
    pub size: u32,
}

impl Frame {
    /// Keeps the allocations.
    pub fn clear(&mut self) {
        let mut slots = std::mem::take(&mut self.slots);
        let mut saves = std::mem::take(&mut self.saves);
        slots.clear();
        saves.clear();
        *self = Frame {
            slots,
            saves,
            ..Frame::default()
        };
    }

    #[inline]
    pub fn new_slot(&mut self, size: u32, kind: SlotKind) -> SlotId {
        self.slots.push(FrameSlot::new(size, size, kind))
    }

    pub fn new_spill_slot<I: Instruction>(&mut self, class: Class) -> SlotId {
        self.new_slot(I::REGISTERS.spill_sizes[class as usize], SlotKind::Spill)
    }

    /// The registers that can hold values in this function.
    pub fn allocatable<I: Instruction>(&self) -> RegSet {
        if self.has_frame_pointer {
            I::REGISTERS.allocatable
        } else {
            I::REGISTERS.allocatable | RegSet::of(I::REGISTERS.frame_pointer)
        }
    }

    /// Whether the prologue has nothing to do.
    pub fn is_empty(&self) -> bool {
        self.saves.is_empty() && self.reserved == 0
    }

    /// Puts the slots under the first `depth` bytes of the frame, and gives the new depth.
    pub fn place_slots(&mut self, mut depth: u64) -> u64 {
        let slots = self.slots.as_mut_slice();
        let has_canary = slots.iter().any(|slot| slot.kind == SlotKind::Canary);
        let zones = if has_canary {
            GUARDED_ZONES
        } else {
            PLAIN_ZONES
        };
        for &zone in zones {
            let mut short_lived = Vec::new();
            for slot in slots.iter_mut() {
                if slot.zone(self.has_frame_pointer) != Some(zone) {
                    continue;
                }
                if slot.life == Life::ALWAYS {
                    depth = slot.place_below(depth);
                } else {
                    short_lived.push(slot);
                }
            }
            if !short_lived.is_empty() {
                depth = stack_coloring::place(&mut short_lived, depth);
            }
        }
        depth
    }
}
