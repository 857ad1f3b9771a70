//! The stack frame of AAPCS64, and the code that builds it and takes it down.
//!
//! ```text
//! the caller's arguments
//! ------------------------  the frame address
//! other saved registers
//! the return address
//! the caller's x29          <- x29
//! slots
//! memory from alloca
//! the arguments of calls    <- sp
//! ```
//!
//! The two words at `x29` are the *frame record*. Every function that calls has one, so the records
//! form a list that a profiler can follow. Offsets reach further upwards than downwards, so slots are
//! found from `sp` unless that moves. A small frame has its slots above the saved registers, since
//! then the first store makes room for all of it.

use super::access::Access;
use super::inst::{Address, Base, Inst, Memory, Mode, Operation, Test};
use super::lower::{add_constant, load_constant};
use super::register::{ENTRY_ANCHOR, FRAME_POINTER, LINK, SCRATCH, SP, Size, ZERO};
use super::table::Op;
use super::table::field::{Condition, Extend};
use super::{Sequence, immediate};
use crate::machine::frame::{Anchor, Frame, STACK_ALIGN, Save, SlotKind};
use crate::machine::register::{Class, Reg};
use crate::{Options, ReturnSigning};
use quad_object::Unwind;

const PAGE: u32 = 4096;
/// The furthest that the store of one register can move the stack pointer, and that of two.
const LONGEST_PUSH: [u64; 2] = [240, 496];

fn has_record(frame: &Frame) -> bool {
    frame
        .saves
        .first()
        .is_some_and(|save| save.reg == FRAME_POINTER)
}

/// The bytes from the frame address down to the first saved register.
fn pushed(frame: &Frame) -> i32 {
    (frame.size - frame.reserved) as i32
}

/// The saves that one instruction makes, in order.
fn groups(saves: &[Save]) -> impl DoubleEndedIterator<Item = &[Save]> {
    let runs = saves.chunk_by(|one, other| one.reg.class() == other.reg.class());
    runs.flat_map(|run| run.chunks(2))
}

/// Gives the frame's size.
pub fn lay_out(frame: &mut Frame, options: &Options) -> u64 {
    let align = u64::from(STACK_ALIGN);
    let slots = frame.place_slots(0).next_multiple_of(align);
    frame.outgoing_size = frame.outgoing_size.next_multiple_of(align);
    // The record lets the unwinder follow a stack pointer that moves in several steps.
    let needs_record = frame.has_calls
        || frame.has_frame_pointer
        || slots >= PAGE.into()
        || options.return_signing == ReturnSigning::All;
    frame.signs_return = needs_record && options.return_signing != ReturnSigning::None;

    let record = [FRAME_POINTER, LINK].into_iter().filter(|_| needs_record);
    for (index, reg) in (0..).zip(record.chain(frame.saved.iter())) {
        let offset = 8 * index;
        frame.saves.push(Save { reg, offset });
    }
    let saves = (8 * frame.saves.len() as u64).next_multiple_of(align);
    let is_guarded = |frame: &Frame| {
        let mut all = frame.slots.as_slice().iter();
        all.any(|slot| slot.kind == SlotKind::Canary)
    };
    let longest_push = groups(&frame.saves)
        .next()
        .map_or(0, |first| LONGEST_PUSH[first.len() - 1]);
    let is_small = slots + saves <= longest_push
        && frame.outgoing_size == 0
        && !frame.has_frame_pointer
        && !is_guarded(frame);
    let (pushed, size) = if is_small {
        (slots + saves, slots + saves)
    } else {
        frame.lower_slots(saves as i32);
        (saves, saves + slots + frame.outgoing_size)
    };

    for save in &mut frame.saves {
        save.offset -= pushed as i32;
    }
    frame.size = size as u32;
    frame.reserved = (size - pushed) as u32;
    frame.anchor = if frame.has_frame_pointer {
        record_anchor(frame)
    } else {
        stack_anchor(size as i32)
    };
    size
}

fn stack_anchor(depth: i32) -> Anchor {
    Anchor { reg: SP, depth }
}

fn record_anchor(frame: &Frame) -> Anchor {
    Anchor {
        reg: FRAME_POINTER,
        depth: pushed(frame),
    }
}

/// The base register and the displacement of an address.
#[inline]
pub fn resolve(frame: &Frame, address: Address) -> (Reg, i32) {
    let Anchor { reg, depth } = frame.anchor;
    let (base, offset) = match address.base {
        Base::Reg(base) => (base, 0),
        Base::Slot(slot) => (reg, frame.slots[slot].offset.wrapping_add(depth)),
        Base::Incoming => (reg, depth),
        Base::AboveOutgoing => (SP, frame.outgoing_size as i32),
        Base::Record => (FRAME_POINTER, 0),
    };
    (base, address.displacement.wrapping_add(offset))
}

/// The one instruction that computes an address in the frame, if one can.
#[inline]
pub fn sum(frame: &Frame, address: Address) -> Option<Operation> {
    let (base, offset) = resolve(frame, address);
    let op = match offset {
        0 => Op::MovSp,
        1.. => Op::AddImmediate,
        _ => Op::SubImmediate,
    };
    let fields = immediate::arithmetic(offset.unsigned_abs().into())?;
    Some(op.wide().left(base).with(fields))
}

/// Stores or loads a group. The first one moves the stack pointer too.
fn transfer(frame: &Frame, group: &[Save], is_load: bool) -> Inst {
    let access = match (group[0].reg.class(), is_load) {
        (Class::General, true) => Access::LoadX,
        (Class::General, false) => Access::StoreX,
        (_, true) => Access::LoadD,
        (_, false) => Access::StoreD,
    };
    let (mode, displacement) = match group[0].offset + pushed(frame) {
        0 if is_load => (Mode::After, pushed(frame)),
        0 => (Mode::Before, -pushed(frame)),
        offset => (Mode::Offset, offset),
    };
    let address = Address {
        mode,
        ..Address::at(SP, displacement)
    };
    Inst::Memory(Memory {
        second: group.get(1).map(|save| save.reg),
        ..Memory::new(access, group[0].reg, address)
    })
}

/// It leaves the flags to chance.
pub fn prologue(frame: &Frame, options: &Options, out: &mut Sequence) {
    if frame.signs_return {
        out.push(Op::Paciasp.bare().into());
        out.push(Inst::Unwind(Unwind::ToggleSigning));
    }
    for (index, group) in groups(&frame.saves).enumerate() {
        out.push(transfer(frame, group, false));
        if index == 0 {
            out.describe_anchor(stack_anchor(pushed(frame)));
        }
        for &save in group {
            out.describe_save(save);
        }
        if index == 0 && has_record(frame) {
            out.push(Op::MovSp.wide().left(SP).to(FRAME_POINTER));
        }
    }
    if frame.has_frame_pointer || frame.reserved >= PAGE {
        out.describe_anchor(record_anchor(frame));
    }
    if frame.reserved == 0 {
        return;
    }
    if options.probes_stack && frame.reserved >= PAGE {
        load_constant(Size::Double, SCRATCH, frame.reserved.into(), out);
        grow_stack(out);
    } else {
        add_constant(SP, SP, -i64::from(frame.reserved), out);
    }
    if !frame.has_frame_pointer {
        out.describe_anchor(frame.anchor);
    }
}

/// Lowers the stack pointer by what the scratch register holds. It touches every page on the way, so
/// that it cannot step over the guard below the stack.
pub fn grow_stack(out: &mut Sequence) {
    let page = immediate::arithmetic(PAGE.into()).expect("a page is an immediate");
    let probe = Inst::memory(Access::LoadX, ZERO, Address::at(SP, 0));
    let again = out.new_label();
    let done = out.new_label();

    out.push(Inst::Label(again));
    out.push(Op::CmpImmediate.wide().left(SCRATCH).with(page).into());
    out.push(Inst::jump_if(Test::Flags(Condition::Lower), done));
    out.push(Op::SubImmediate.wide().left(SP).with(page).to(SP));
    out.push(probe);
    out.push(Op::SubImmediate.wide().left(SCRATCH).with(page).to(SCRATCH));
    out.push(Inst::jump(again));

    out.push(Inst::Label(done));
    let rest = Op::SubExtended.wide().on(SP, SCRATCH);
    out.push(rest.with(Extend::UnsignedDouble.by(0)).to(SP));
    out.push(probe);
}

pub fn epilogue(frame: &Frame, out: &mut Sequence) {
    if frame.has_alloca || frame.reserved >= PAGE {
        out.push(Op::MovSp.wide().left(FRAME_POINTER).to(SP));
    } else if frame.reserved > 0 {
        add_constant(SP, SP, frame.reserved.into(), out);
    }
    if frame.reserved > 0 || frame.has_frame_pointer {
        out.describe_anchor(stack_anchor(pushed(frame)));
    }
    for group in groups(&frame.saves).rev() {
        out.push(transfer(frame, group, true));
    }
    if !frame.saves.is_empty() {
        out.describe_anchor(ENTRY_ANCHOR);
    }
    for &save in &frame.saves {
        out.describe_restore(save);
    }
    if frame.signs_return {
        out.push(Op::Autiasp.bare().into());
        out.push(Inst::Unwind(Unwind::ToggleSigning));
    }
}
