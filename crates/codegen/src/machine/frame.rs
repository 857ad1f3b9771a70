//! The stack frame: what is in it, and the order of its slots.
//!
//! Offsets count from the *frame address*, which is where the stack pointer was before the call. So
//! the caller's arguments are at positive offsets, and everything else is below. The processor
//! decides where the saved registers go, and writes the code that builds the frame.

use quad_base::IdVec;
use quad_ir::{Contents, Life, SlotId};

use quad_target::Features;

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
        let spare = u64::from(self.align.saturating_sub(STACK_ALIGN));
        let depth = (depth + u64::from(self.size.max(1)))
            .next_multiple_of(self.align.max(1).into())
            + spare;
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

/// How a function uses the vector registers, beyond what every model of the processor allows.
#[derive(Debug, Clone, Copy, Default)]
pub struct VectorUse {
    pub features: Features,
    /// It may not touch any vector register.
    pub is_forbidden: bool,
    /// The size of its longest vector, if that is more than the usual. Every move and spill of a vector register takes this much.
    pub wide_size: Option<u32>,
    /// Such a vector is among the arguments of some call, or is the result.
    pub passes_wide: bool,
    pub returns_wide: bool,
    /// More vector registers, which not every instruction can name. Calls clobber them.
    pub extra_registers: RegSet,
    /// An asm statement leaves the choice of a vector register to the allocator, but cannot name those.
    pub has_limited_asm: bool,
    /// Registers that it leaves alone, since its callees restore less of them than its values take.
    pub withheld: RegSet,
}

/// What is unusual about the way in which a function is entered and left.
#[derive(Debug, Clone, Copy, Default)]
pub struct EntryRules {
    pub is_naked: bool,
    /// The frame address is a multiple only of a word. Then the prologue may align the stack pointer.
    pub is_misaligned: bool,
    pub realigns: bool,
    /// If it does, the slots may count from there. Otherwise the code rounds each one's address.
    pub has_shifted_slots: bool,
    /// In a function with Microsoft's convention, where the vector registers are saved that only that one preserves.
    pub microsoft_saves: Option<SlotId>,
    /// The registers that hold the result, and how many of the x87's do.
    pub results: RegSet,
    pub x87_results: u8,
}

#[derive(Debug, Clone, Default)]
pub struct Frame {
    pub vectors: VectorUse,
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

    /// The registers that belong to global variables.
    pub reserved_registers: RegSet,
    pub entry: EntryRules,

    // The processor sets the rest when it lays the frame out.
    pub anchor: Anchor,
    /// In the order in which the prologue makes them.
    pub saves: Vec<Save>,
    /// The bytes below the saved registers, down to the stack pointer.
    pub reserved: u32,
    /// The bytes from the frame address down to the stack pointer.
    pub size: u32,
    /// The prologue signs the return address, and the epilogue checks it.
    pub signs_return: bool,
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
        self.new_slot(self.spill_sizes::<I>()[class as usize], SlotKind::Spill)
    }

    /// By class, the bytes that a spilled register takes.
    #[inline]
    pub fn spill_sizes<I: Instruction>(&self) -> [u32; Class::COUNT] {
        let mut sizes = I::REGISTERS.spill_sizes;
        if let Some(size) = self.vectors.wide_size {
            sizes[Class::Vector as usize] = size;
        }
        sizes
    }

    /// The registers that can hold values in this function.
    pub fn allocatable<I: Instruction>(&self) -> RegSet {
        let usual =
            (I::REGISTERS.allocatable | self.vectors.extra_registers) - self.reserved_registers;
        if self.has_frame_pointer {
            usual
        } else {
            usual | I::REGISTERS.frame_pointer
        }
    }

    /// Whether rounding a slot's address gives a fixed distance from the stack pointer, which the prologue has rounded alike.
    /// Then the code need not round it.
    #[inline]
    pub fn follows_stack_pointer(&self, slot: SlotId) -> bool {
        self.vectors.wide_size.is_some()
            && !self.has_alloca
            && self.slots[slot].align == self.outgoing_align
    }

    /// Makes that so for every slot that needs more than the usual alignment, and no more than the stack pointer has.
    pub fn align_wide_slots(&mut self) {
        if self.vectors.wide_size.is_none() {
            return;
        }
        for slot in self.slots.as_mut_slice() {
            if slot.align > STACK_ALIGN && slot.align <= self.outgoing_align {
                slot.align = self.outgoing_align;
            }
        }
    }

    /// Whether the prologue has nothing to do.
    pub fn is_empty(&self) -> bool {
        self.saves.is_empty() && self.reserved == 0
    }

    /// Moves the slots that have been placed this much further from the frame address.
    pub fn lower_slots(&mut self, distance: i32) {
        for slot in self.slots.as_mut_slice() {
            if !matches!(slot.kind, SlotKind::Unused | SlotKind::Argument) {
                slot.offset = slot.offset.wrapping_sub(distance);
            }
        }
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
