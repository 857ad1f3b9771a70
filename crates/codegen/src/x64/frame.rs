//! The stack frame: what goes where, and the code that builds it and takes it down.
//!
//! From high addresses to low: the caller's arguments, the return address, `%rbp` if it is the frame pointer, the
//! other saved registers, the slots, any memory from `alloca`, and the arguments of calls. Offsets count from the
//! first of the caller's arguments, which the ABI aligns to 16 and unwind tables call the frame address.

use quad_base::{IdVec, limits};
use quad_ir::{Contents, Life, SlotId};

use super::code::Writer;
use super::inst::{Address, Base, Inst, Operand, Source};
use super::opcode::{AluOp, Bare};
use super::register::{R11, RBP, RSP, Reg, RegSet, Size};
use super::share;
use crate::Options;
use crate::machine_code::Unwind;

pub const STACK_ALIGN: u32 = 16;
pub const PAGE: u32 = 4096;
/// The bytes below the stack pointer that signals leave alone.
const RED_ZONE: u64 = 128;
/// The largest slot that goes near the register that addresses the frame, within reach of a one-byte offset.
const SMALL_SLOT: u32 = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SlotKind {
    /// Nothing refers to it, so it takes no space.
    Unused,
    Local,
    /// Holds a register's value, and nothing has its address.
    Spill,
    /// It holds an array or its address escapes, so the stack protector wants it above the other slots.
    Buffer(Contents),
    Canary,
    /// An argument that the caller put on the stack.
    Argument,
}

#[derive(Debug, Clone, Copy)]
pub struct FrameSlot {
    pub size: u32,
    /// If this is more than [`STACK_ALIGN`], the slot gets room to spare, and the code rounds its address up.
    pub align: u32,
    pub kind: SlotKind,
    pub offset: i32,
    pub life: Life,
}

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
}

#[derive(Debug, Clone, Default)]
pub struct Frame {
    /// The IR's slots, and then the back end's own.
    pub slots: IdVec<SlotId, FrameSlot>,
    pub has_frame_pointer: bool,
    /// The function calls another, or runs asm that might, so the stack must be aligned and the red zone is unsafe.
    pub has_calls: bool,
    pub has_alloca: bool,
    pub outgoing_size: u64,
    /// What the arguments of calls need, which may be more than the ABI gives.
    pub outgoing_align: u32,
    /// The callee-saved registers that the function writes, but for the frame pointer.
    pub saved: RegSet,
    /// How far the prologue lowers the stack pointer after its pushes.
    pub reserved: u32,
}

impl Frame {
    pub fn clear(&mut self) {
        let mut slots = std::mem::take(&mut self.slots);
        slots.clear();
        *self = Frame {
            slots,
            ..Frame::default()
        };
    }

    #[inline]
    pub fn new_slot(&mut self, size: u32, kind: SlotKind) -> SlotId {
        self.slots.push(FrameSlot::new(size, size, kind))
    }

    /// The bytes that the call and the prologue push.
    pub fn pushed(&self) -> u32 {
        8 * (1 + u32::from(self.has_frame_pointer) + self.saved.len())
    }

    /// Whether the prologue has nothing to do.
    pub fn is_empty(&self) -> bool {
        self.pushed() == 8 && self.reserved == 0
    }

    /// Gives every slot its offset, or fails if 32 bits cannot reach them all.
    pub fn lay_out(&mut self, options: &Options) -> Option<()> {
        let has_frame_pointer = self.has_frame_pointer;
        let rank = |slot: &FrameSlot| match slot.kind {
            SlotKind::Unused | SlotKind::Argument => None,
            SlotKind::Canary => Some(0),
            // An overrun runs upwards, so it meets the canary before it meets anything that is not an array.
            SlotKind::Buffer(Contents::Bytes) => Some(1),
            SlotKind::Buffer(Contents::Array) => Some(2),
            SlotKind::Buffer(Contents::Other) => Some(3),
            _ if (slot.size <= SMALL_SLOT) == has_frame_pointer => Some(4),
            _ => Some(5),
        };
        let pushed = u64::from(self.pushed());
        let mut depth = pushed;
        let has_canary = self
            .slots
            .as_slice()
            .iter()
            .any(|slot| slot.kind == SlotKind::Canary);
        for wanted in if has_canary { 0..6 } else { 4..6 } {
            let mut sharers = Vec::new();
            for slot in self.slots.as_mut_slice() {
                if rank(slot) != Some(wanted) {
                    continue;
                }
                if slot.life == Life::ALWAYS {
                    depth = slot.place_below(depth);
                } else {
                    sharers.push(slot);
                }
            }
            if !sharers.is_empty() {
                depth = share::place(&mut sharers, depth);
            }
        }
        self.outgoing_size =
            self.outgoing_size
                .next_multiple_of(if self.has_alloca { 16 } else { 8 });
        let is_leaf = !self.has_calls && !self.has_alloca;
        let total = match is_leaf {
            true if depth - pushed <= RED_ZONE && !options.avoids_red_zone => pushed,
            _ => (depth + self.outgoing_size).next_multiple_of(STACK_ALIGN.into()),
        };
        self.reserved = (total - pushed) as u32;
        (total <= limits::OBJECT_SIZE).then_some(())
    }

    /// The register and displacement that stand for a place in the frame, or else for any base register.
    #[inline]
    pub fn resolve(&self, address: &Address) -> Option<(Reg, i32)> {
        let offset = match address.base {
            Base::Reg(base) => return Some((base, address.displacement)),
            Base::AboveOutgoing => {
                return Some((
                    RSP,
                    address.displacement.wrapping_add(self.outgoing_size as i32),
                ));
            }
            Base::Slot(slot) => self.slots[slot].offset,
            Base::Incoming => 0,
            _ => return None,
        };
        let (base, below) = self.anchor();
        Some((
            base,
            address
                .displacement
                .wrapping_add(offset)
                .wrapping_add(below),
        ))
    }

    /// The register that addresses the frame, and how far it points below the frame address.
    #[inline]
    pub fn anchor(&self) -> (Reg, i32) {
        if self.has_frame_pointer {
            (RBP, 16)
        } else {
            (RSP, (self.pushed() + self.reserved) as i32)
        }
    }

    /// The registers that the prologue pushes, in order, each with its offset.
    pub fn saves(&self) -> impl Iterator<Item = (Reg, i32)> + use<> {
        let regs = self
            .has_frame_pointer
            .then_some(RBP)
            .into_iter()
            .chain(self.saved.iter());
        regs.zip((2..).map(|position| -8 * position))
    }

    /// Tells the unwinder where the frame address is while the frame stands.
    pub fn describe_anchor(&self, out: &mut Writer) {
        let (base, below) = self.anchor();
        out.push(frame_address(base, below));
    }

    /// Writes a prologue. It leaves the flags to chance, and `%r11` too if it has to probe a large frame.
    pub fn build(&self, options: &Options, out: &mut Writer) {
        for (reg, offset) in self.saves() {
            out.push(Inst::Push(reg));
            if !self.has_frame_pointer || reg == RBP {
                out.push(frame_address(RSP, -offset));
            }
            out.push(Inst::Unwind(Unwind::Saved {
                register: reg.dwarf_number(),
                offset,
            }));
            if self.has_frame_pointer && reg == RBP {
                out.push(Inst::Mov {
                    size: Size::Quad,
                    dst: RBP,
                    src: RSP.into(),
                });
                self.describe_anchor(out);
            }
        }
        if options.probes_stack && self.has_frame_pointer && self.reserved >= PAGE {
            out.push(Inst::constant(Size::Long, R11, self.reserved.into()));
            out.push(Inst::GrowStack {
                spent: R11,
                size: R11,
            });
        } else {
            self.reserve(options, out);
        }
        if self.outgoing_align > STACK_ALIGN {
            out.push(adjust_stack(AluOp::And, -(self.outgoing_align as i32)));
        }
    }

    fn reserve(&self, options: &Options, out: &mut Writer) {
        let mut done = 0;
        while done < self.reserved {
            let step =
                (self.reserved - done).min(if options.probes_stack { PAGE } else { u32::MAX });
            done += step;
            out.push(adjust_stack(AluOp::Sub, step as i32));
            if !self.has_frame_pointer {
                out.push(frame_address(RSP, (self.pushed() + done) as i32));
            }
            if options.probes_stack && step == PAGE {
                out.push(probe());
            }
        }
    }

    /// Writes an epilogue, without its return or jump.
    pub fn take_down(&self, out: &mut Writer) {
        let mut depth = self.pushed() as i32;
        if self.has_frame_pointer && !self.saved.is_empty() {
            out.push(Inst::Lea {
                size: Size::Quad,
                dst: RSP,
                src: Address::at(RBP, 16 - depth),
            });
        } else if !self.has_frame_pointer && self.reserved > 0 {
            out.push(adjust_stack(AluOp::Add, self.reserved as i32));
            out.push(frame_address(RSP, depth));
        }
        let mut rest = self.saved;
        while let Some(reg) = rest.last() {
            rest.remove(reg);
            out.push(Inst::Pop(reg));
            depth -= 8;
            if !self.has_frame_pointer {
                out.push(frame_address(RSP, depth));
            }
        }
        if self.has_frame_pointer {
            out.push(Inst::Bare(Bare::Leave));
            out.push(frame_address(RSP, 8));
        }
    }
}

pub fn frame_address(base: Reg, offset: i32) -> Inst {
    Inst::Unwind(Unwind::FrameAddress {
        register: base.dwarf_number(),
        offset,
    })
}

pub fn adjust_stack(op: AluOp, operand: i32) -> Inst {
    Inst::Alu {
        op,
        size: Size::Quad,
        dst: RSP,
        left: RSP,
        right: Operand::Immediate(operand),
    }
}

/// Touches the top of the stack, and changes nothing.
pub fn probe() -> Inst {
    Inst::AluMemory {
        op: AluOp::Or,
        size: Size::Quad,
        dst: Address::at(RSP, 0),
        src: Source::Immediate(0),
    }
}
