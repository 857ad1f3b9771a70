//! The stack frame of the System V ABI, and the code that builds it and takes it down.
//!
//! ```text
//! the caller's arguments
//! ------------------------  the frame address
//! the return address
//! the caller's %rbp         <- %rbp, if it is the frame pointer
//! other saved registers
//! slots
//! memory from alloca
//! the arguments of calls    <- %rsp
//! ```

use super::Sequence;
use super::inst::{Address, Base, Inst, Operand, Source};
use super::opcode::{AluOp, Bare, CompareOp, Condition, SseOp};
use super::register::{R11, RBP, RDI, RSI, RSP, Size};
use crate::Options;
use crate::machine::frame::{Anchor, Frame, STACK_ALIGN, Save, SlotKind};
use crate::machine::register::{Reg, RegSet};

pub const PAGE: u32 = 4096;
/// The bytes below the stack pointer that signals leave alone.
const RED_ZONE: u64 = 128;
/// What a call or a push takes.
const WORD: i32 = 8;

/// Microsoft's convention also preserves `%rsi`, `%rdi` and these vector registers.
const MICROSOFT_VECTORS: std::ops::Range<u8> = 6..16;
/// Their room, and a word.
pub const MICROSOFT_SAVES_SIZE: u32 = 10 * 16 + 8;

pub const ENTRY_ANCHOR: Anchor = stack_anchor(WORD);

const fn stack_anchor(depth: i32) -> Anchor {
    Anchor { reg: RSP, depth }
}

/// The bytes that the call and the prologue push.
fn pushed(frame: &Frame) -> i32 {
    WORD * (1 + frame.saves.len() as i32)
}

/// Gives the frame's size.
pub fn lay_out(frame: &mut Frame, options: &Options) -> u64 {
    frame.saved = frame.saved - frame.reserved_registers;
    if frame.entry.microsoft_saves.is_some() {
        frame.saved |= RegSet::from_iter([RSI, RDI]);
    }
    if frame.entry.is_naked {
        frame.saved = RegSet::EMPTY;
        frame.has_calls = false;
    }
    let mut save = |reg| {
        let offset = -WORD * (2 + frame.saves.len() as i32);
        frame.saves.push(Save { reg, offset });
    };
    if frame.has_frame_pointer {
        save(RBP);
    }
    for reg in frame.saved.iter() {
        save(reg);
    }
    let pushed = pushed(frame) as u64;
    frame.align_wide_slots();
    let depth = frame.place_slots(pushed);

    // Memory from `alloca` starts where the arguments end.
    let outgoing_align = if frame.has_alloca { 16 } else { 8 };
    frame.outgoing_size = frame.outgoing_size.next_multiple_of(outgoing_align);
    let is_leaf = !frame.has_calls
        && !frame.has_alloca
        && frame.vectors.wide_size.is_none()
        && !frame.entry.realigns;
    let red_zone = if options.avoids_red_zone || frame.entry.microsoft_saves.is_some() {
        0
    } else {
        RED_ZONE
    };
    let size = if is_leaf && depth - pushed <= red_zone {
        pushed
    } else {
        let align = if frame.vectors.wide_size.is_some() {
            frame.outgoing_align
        } else if frame.entry.is_misaligned && !frame.entry.realigns {
            WORD as u32
        } else {
            STACK_ALIGN
        };
        (depth + frame.outgoing_size).next_multiple_of(align.into())
    };
    frame.size = size as u32;
    frame.reserved = (size - pushed) as u32;
    frame.anchor = if frame.has_frame_pointer {
        Anchor {
            reg: RBP,
            depth: 2 * WORD,
        }
    } else {
        stack_anchor(size as i32)
    };
    size
}

/// The register and displacement of an address that is in the frame, or that has a base register.
#[inline]
pub fn resolve(frame: &Frame, address: &Address) -> Option<(Reg, i32)> {
    let anchor = frame.anchor;
    let (base, offset) = match address.base {
        Base::Reg(base) => (base, 0),
        Base::Slot(slot) if frame.follows_stack_pointer(slot) => {
            let above = frame.size + frame.outgoing_align - STACK_ALIGN;
            (RSP, frame.slots[slot].offset.wrapping_add_unsigned(above))
        }
        Base::Slot(slot)
            if frame.entry.has_shifted_slots && frame.slots[slot].kind != SlotKind::Argument =>
        {
            (
                RSP,
                frame.slots[slot].offset.wrapping_add_unsigned(frame.size),
            )
        }
        Base::Slot(slot) => (
            anchor.reg,
            frame.slots[slot].offset.wrapping_add(anchor.depth),
        ),
        Base::Incoming => (anchor.reg, anchor.depth),
        Base::AboveOutgoing => (RSP, frame.outgoing_size as i32),
        _ => return None,
    };
    Some((base, address.displacement.wrapping_add(offset)))
}

/// It leaves the flags to chance, and `%r11` too if it has to probe a large frame.
pub fn prologue(frame: &Frame, options: &Options, out: &mut Sequence) {
    for &save in &frame.saves {
        let is_frame_pointer = frame.has_frame_pointer && save.reg == RBP;
        out.push(Inst::Push(save.reg));
        if is_frame_pointer || !frame.has_frame_pointer {
            out.describe_anchor(stack_anchor(-save.offset));
        }
        out.describe_save(save);
        if is_frame_pointer {
            out.push(Inst::Mov {
                size: Size::Quad,
                dst: RBP,
                src: RSP.into(),
            });
            out.describe_anchor(frame.anchor);
        }
    }
    if options.probes_stack && frame.has_frame_pointer && frame.reserved >= PAGE {
        out.push(Inst::constant(Size::Long, R11, frame.reserved.into()));
        grow_stack(R11, out);
    } else {
        reserve(frame, options, out);
    }
    if frame.outgoing_align > STACK_ALIGN || frame.entry.realigns {
        out.push(adjust_stack(AluOp::And, -(frame.outgoing_align as i32)));
    }
    for (src, dst) in saved_vectors(frame) {
        out.push(Inst::SseStore {
            op: SseOp::Movups,
            dst,
            src,
        });
    }
}

#[inline]
fn saved_vectors(frame: &Frame) -> impl Iterator<Item = (Reg, Address)> {
    let slot = frame
        .entry
        .microsoft_saves
        .filter(|_| !frame.vectors.is_forbidden);
    slot.into_iter().flat_map(|slot| {
        let places = (0..).map(move |index| Address::slot(slot).plus(16 * index));
        MICROSOFT_VECTORS.map(Reg::vector).zip(places)
    })
}

fn reserve(frame: &Frame, options: &Options, out: &mut Sequence) {
    let largest_step = if options.probes_stack { PAGE } else { u32::MAX };
    let mut done = 0;
    while done < frame.reserved {
        let step = largest_step.min(frame.reserved - done);
        done += step;
        out.push(adjust_stack(AluOp::Sub, step as i32));
        if !frame.has_frame_pointer {
            out.describe_anchor(stack_anchor(pushed(frame) + done as i32));
        }
        if options.probes_stack && step == PAGE {
            out.push(probe());
        }
    }
}

/// Lowers the stack pointer by `rest`, which is used up. It touches every page on the way, so that
/// it cannot step over the guard below the stack.
pub fn grow_stack(rest: Reg, out: &mut Sequence) {
    let size = Size::Quad;
    let page = Operand::Immediate(PAGE as i32);
    let subtract = |reg, right| Inst::Alu {
        op: AluOp::Sub,
        size,
        dst: reg,
        left: reg,
        right,
    };
    let again = out.new_label();
    let done = out.new_label();

    out.push(Inst::Label(again));
    out.push(Inst::Compare {
        op: CompareOp::Cmp,
        size,
        left: rest,
        right: page,
    });
    out.push(Inst::JumpIf {
        condition: Condition::Below,
        target: done,
    });
    out.push(subtract(RSP, page));
    out.push(probe());
    out.push(subtract(rest, page));
    out.push(Inst::jump(again));

    out.push(Inst::Label(done));
    out.push(subtract(RSP, rest.into()));
    out.push(probe());
}

pub fn epilogue(frame: &Frame, out: &mut Sequence) {
    for (dst, src) in saved_vectors(frame) {
        out.push(Inst::SseMove {
            op: SseOp::Movups,
            dst,
            src: src.into(),
        });
    }
    if frame.has_frame_pointer {
        let others = &frame.saves[1..];
        if let Some(last) = others.last() {
            let src = Address::at(RBP, frame.anchor.depth + last.offset);
            out.push(Inst::Lea {
                size: Size::Quad,
                dst: RSP,
                src,
            });
        }
        for save in others.iter().rev() {
            out.push(Inst::Pop(save.reg));
        }
        out.push(Inst::Bare(Bare::Leave));
        out.describe_anchor(ENTRY_ANCHOR);
        return;
    }
    if frame.reserved > 0 {
        out.push(adjust_stack(AluOp::Add, frame.reserved as i32));
        out.describe_anchor(stack_anchor(pushed(frame)));
    }
    for save in frame.saves.iter().rev() {
        out.push(Inst::Pop(save.reg));
        out.describe_anchor(stack_anchor(-save.offset - WORD));
    }
}

fn adjust_stack(op: AluOp, operand: i32) -> Inst {
    Inst::Alu {
        op,
        size: Size::Quad,
        dst: RSP,
        left: RSP,
        right: Operand::Immediate(operand),
    }
}

/// Touches the top of the stack, and changes nothing.
fn probe() -> Inst {
    Inst::AluMemory {
        op: AluOp::Or,
        size: Size::Quad,
        dst: Address::at(RSP, 0),
        src: Source::Immediate(0),
    }
}
