//! The real instructions for those that stand for several, or for one of several.
//!
//! A slot's offset is known only now, and may be too large for the instruction that wants it. The
//! scratch register then carries it.

use super::access::Access;
use super::immediate::{self, half, only_half, truncated};
use super::inst::{Address, Atomic, AtomicOp, Callee, Inst, Memory, Operation, Test};
use super::register::{LINK, SCRATCH, SECOND_SCRATCH, Size};
use super::table::Op;
use super::table::field::{Condition, Extend, IS_FULL};
use super::{Sequence, frame};
use crate::machine::allocate::{Location, Move};
use crate::machine::code::Label;
use crate::machine::register::{Class, Reg};

#[inline]
pub fn lower(inst: &Inst, next: Option<Label>, out: &mut Sequence) {
    match *inst {
        Inst::Memory(memory) => access(memory, out),
        Inst::FrameAddress { dst, address } if frame::sum(out.frame, address).is_none() => {
            let (base, offset) = frame::resolve(out.frame, address);
            add_constant(dst, base, offset.into(), out);
        }
        Inst::Transfer(movement) => transfer(movement, out),
        Inst::Constant { size, dst, value } => load_constant(size, dst, value, out),
        Inst::FloatBits { size, dst, bits } => {
            load_constant(size, SCRATCH, bits, out);
            out.push(to_vector(size, SCRATCH).to(dst));
        }
        Inst::Atomic(atomic) => lower_atomic(atomic, out),
        Inst::Strip { dst, src } => {
            out.push(copy(LINK, src));
            out.push(Op::Xpaclri.bare().into());
            out.push(copy(dst, LINK));
        }
        Inst::GrowStack { size } => {
            out.push(copy(SCRATCH, size));
            frame::grow_stack(out);
        }
        Inst::Branch {
            test,
            if_true,
            if_false,
        } if Some(if_true) == next => out.push(Inst::jump_if(test.negated(), if_false)),
        Inst::Branch {
            test,
            if_true,
            if_false,
        } => {
            out.push(Inst::jump_if(test, if_true));
            out.jump(if_false, next);
        }
        // A function's landing pad takes a jump only through a scratch register.
        Inst::TailCall {
            callee: Callee::Indirect(target),
            bindings,
        } => {
            out.push(copy(SCRATCH, target));
            let callee = Callee::Indirect(SCRATCH);
            out.push(Inst::TailCall { callee, bindings });
        }
        Inst::Return(_) => out.push(Op::Ret.bare().into()),
        _ => out.push(*inst),
    }
}

/// Moves all of a general register.
#[inline]
pub fn copy(dst: Reg, src: Reg) -> Inst {
    Op::Mov.wide().right(src).to(dst)
}

/// Moves the bits of a general register to a vector register, and clears the rest of that.
pub fn to_vector(size: Size, src: Reg) -> Operation {
    let op = if size == Size::Double {
        Op::FmovFromX
    } else {
        Op::FmovFromW
    };
    op.bare().left(src)
}

pub fn from_vector(size: Size, src: Reg) -> Operation {
    let op = if size == Size::Double {
        Op::FmovToX
    } else {
        Op::FmovToW
    };
    op.bare().left(src)
}

#[inline]
fn access(mut memory: Memory, out: &mut Sequence) {
    let (base, displacement) = frame::resolve(out.frame, memory.address);
    if memory.bits(displacement).is_none() {
        let low = displacement & 0xfff;
        let kept = if memory.bits(low).is_some() { low } else { 0 };
        add_constant(SCRATCH, base, (displacement - kept).into(), out);
        memory.address = Address::at(SCRATCH, kept);
    }
    out.push(Inst::Memory(memory));
}

fn transfer(Move { to, from, class }: Move, out: &mut Sequence) {
    // A general value in a vector register is on its way from one slot to another.
    let accesses = |reg: Reg| match (reg.class(), class) {
        (Class::General, _) => (Access::LoadX, Access::StoreX),
        (_, Class::General) => (Access::LoadD, Access::StoreD),
        _ => (Access::LoadQ, Access::StoreQ),
    };
    match (to, from) {
        (Location::Reg(dst), Location::Reg(src)) if dst.class() == Class::General => {
            out.push(copy(dst, src))
        }
        (Location::Reg(dst), Location::Reg(src)) => out.push(Op::VMov.full().on(src, src).to(dst)),
        (Location::Reg(dst), Location::Slot(slot)) => {
            access(Memory::new(accesses(dst).0, dst, Address::slot(slot)), out)
        }
        (Location::Slot(slot), Location::Reg(src)) => {
            access(Memory::new(accesses(src).1, src, Address::slot(slot)), out)
        }
        (Location::Slot(_), Location::Slot(_)) => unreachable!("a move has a register on one side"),
    }
}

/// The one instruction that makes a constant, if one can.
#[inline]
fn single_move(size: Size, value: i64) -> Option<Operation> {
    if let Some(fields) = only_half(truncated(value, size)) {
        return Some(Op::MovHalf.sized(size).with(fields));
    }
    if let Some(fields) = only_half(truncated(!value, size)) {
        return Some(Op::MovInverted.sized(size).with(fields));
    }
    Some(
        Op::MovMask
            .sized(size)
            .with(immediate::logical(value, size)?),
    )
}

/// The parts of sixteen bits in `value` that differ from those of `background`.
fn parts(size: Size, value: i64, background: i64) -> impl Iterator<Item = u32> {
    (0..size.bits() / 16).filter(move |part| ((value ^ background) >> (16 * part)) as u16 != 0)
}

/// Starts from all zeros or all ones, whichever is nearer, and then replaces sixteen bits at a time.
#[inline]
pub fn load_constant(size: Size, dst: Reg, value: i64, out: &mut Sequence) {
    if let Some(only) = single_move(size, value) {
        return out.push(only.to(dst));
    }
    let background = if parts(size, value, -1).count() < parts(size, value, 0).count() {
        -1
    } else {
        0
    };
    for (index, part) in parts(size, value, background).enumerate() {
        let bits = (value >> (16 * part)) as u64;
        let operation = match (index, background) {
            (0, 0) => Op::MovHalf.sized(size).with(half(bits, part)),
            (0, _) => {
                let first = value | !(0xffff << (16 * part));
                single_move(size, first).expect("all other parts are ones")
            }
            _ => Op::Movk.sized(size).with(half(bits, part)),
        };
        out.push(operation.to(dst));
    }
}

/// Either register may be the stack pointer. It may spoil the scratch register.
pub fn add_constant(dst: Reg, mut src: Reg, value: i64, out: &mut Sequence) {
    let (immediate, extended) = if value < 0 {
        (Op::SubImmediate, Op::SubExtended)
    } else {
        (Op::AddImmediate, Op::AddExtended)
    };
    let distance = value.abs();
    if distance >= 1 << 24 {
        load_constant(Size::Double, SCRATCH, distance, out);
        let sum = extended.wide().on(src, SCRATCH);
        return out.push(sum.with(Extend::UnsignedDouble.by(0)).to(dst));
    }
    for part in [distance & !0xfff, distance & 0xfff] {
        if part != 0 {
            let fields = immediate::arithmetic(part).expect("it has twelve bits");
            out.push(immediate.wide().left(src).with(fields).to(dst));
            src = dst;
        }
    }
    if src != dst {
        out.push(Op::MovSp.wide().left(src).to(dst));
    }
}

/// An update loads exclusively, and its store fails if anything has written there since.
///
/// ```text
/// again: ldaxr x16, [x0]
///        add   x16, x16, x1
///        stlxr w17, x16, [x0]
///        cbnz  w17, again
/// ```
fn lower_atomic(atomic: Atomic, out: &mut Sequence) {
    let Atomic { size, address, .. } = atomic;
    let width = size.max(Size::Word);
    let sized = |[byte, half, other]: [Op; 3]| {
        let operation = match size {
            Size::Byte => byte.bare(),
            Size::Half => half.bare(),
            Size::Word => other.bare(),
            _ => other.with(IS_FULL),
        };
        operation.left(address)
    };
    let (dst, value) = match (atomic.dst, atomic.value) {
        (Some(dst), Some(value)) => (dst, value),
        (Some(dst), None) => return out.push(sized([Op::Ldarb, Op::Ldarh, Op::Ldar]).to(dst)),
        (None, Some(value)) => return out.push(sized([Op::Stlrb, Op::Stlrh, Op::Stlr]).to(value)),
        (None, None) => unreachable!("an access reads or writes"),
    };
    let again = out.new_label();
    let done = out.new_label();

    out.push(Inst::Label(again));
    out.push(sized([Op::Ldaxrb, Op::Ldaxrh, Op::Ldaxr]).to(SCRATCH));
    if let Some(expected) = atomic.expected {
        let comparison = Op::CmpExtended.sized(width).on(SCRATCH, expected);
        out.push(comparison.with(Extend::new(size, false).by(0)).into());
        out.push(Inst::jump_if(Test::Flags(Condition::NotEqual), done));
    }
    let mut new = value;
    let mut old = Op::Mov.sized(width).right(SCRATCH);
    if atomic.op == AtomicOp::Add {
        out.push(Op::Add.sized(width).on(SCRATCH, value).to(SCRATCH));
        new = SCRATCH;
        old = Op::Sub.sized(width).on(SCRATCH, value);
    }
    let store = sized([Op::Stlxrb, Op::Stlxrh, Op::Stlxr]);
    out.push(store.right(SECOND_SCRATCH).to(new));
    let has_failed = Test::Zero {
        is_zero: false,
        size: Size::Word,
        reg: SECOND_SCRATCH,
    };
    out.push(Inst::jump_if(has_failed, again));
    out.push(Inst::Label(done));
    out.push(old.to(dst));
}
