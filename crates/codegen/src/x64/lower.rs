//! The real instructions for those that stand for several, or for one of several.

use quad_target::{Feature, Features};

use super::inst::{Address, Inst};
use super::opcode::{Bare, Condition, SseOp};
use super::register::{R11, REGISTERS, Size, UPPER_VECTORS};
use super::vector::{MaskMove, VectorOp};
use super::{Sequence, frame};
use crate::machine::allocate::{Location, Move};
use crate::machine::code::Label;
use crate::machine::register::{Class, Reg};

#[inline]
pub fn lower(inst: &Inst, next: Option<Label>, out: &mut Sequence) {
    if out.vectors.features.has(Feature::Avx)
        && let Some(inst) = with_avx(inst, out)
    {
        return out.push(inst);
    }
    match *inst {
        Inst::Transfer(movement) if out.vectors.is_forbidden => {
            let [to, from] = [movement.to, movement.from].map(without_spare);
            out.push(transfer(Move {
                to,
                from,
                ..movement
            }))
        }
        Inst::Transfer(movement) => out.push(transfer(movement)),
        Inst::Return(_) => out.push(Inst::Bare(Bare::Return)),
        Inst::Branch {
            condition,
            if_true,
            if_false,
        } if Some(if_true) == next => {
            branch(condition.negated(), if_false, if_true, next, out);
        }
        Inst::Branch {
            condition,
            if_true,
            if_false,
        } => branch(condition, if_true, if_false, next, out),
        Inst::SseMoveIf {
            condition,
            dst,
            right,
            ..
        } => move_if(condition, dst, right, out),
        Inst::GrowStack { size, .. } => frame::grow_stack(size, out),
        _ => out.push(*inst),
    }
}

/// The instruction that takes the place of `inst` in a function with AVX, if any does.
///
/// Code without AVX runs slowly while the upper halves of the vector registers are in use. So they are cleared on the way
/// to any other function, unless they carry something to it.
fn with_avx(inst: &Inst, out: &mut Sequence) -> Option<Inst> {
    let vectors = out.vectors;
    let length = vectors.wide_size.unwrap_or(16);
    let carries_wide = match *inst {
        Inst::Transfer(Move {
            to,
            from,
            class: Class::Vector,
        }) => {
            return Some(match (to, from) {
                (Location::Reg(dst), Location::Reg(src)) => Inst::Vector {
                    op: VectorOp::named("movaps", length),
                    dst: Some(dst),
                    left: None,
                    right: src.into(),
                },
                (Location::Reg(dst), Location::Slot(slot)) => {
                    VectorOp::load(dst, Address::slot(slot), length)
                }
                (Location::Slot(slot), Location::Reg(src)) => {
                    VectorOp::store(Address::slot(slot), src, length)
                }
                (Location::Slot(_), Location::Slot(_)) => return None,
            });
        }
        Inst::Transfer(movement) if movement.class == Class::Mask => {
            return transfer_mask(movement, vectors.features);
        }
        Inst::Zero { dst } if dst.class() == Class::Vector => {
            let is_far = UPPER_VECTORS.contains(dst) && !vectors.features.has(Feature::Avx512vl);
            return Some(Inst::Vector {
                op: VectorOp::named("pxor", if is_far { 64 } else { 16 }),
                dst: Some(dst),
                left: Some(dst),
                right: dst.into(),
            });
        }
        Inst::Call { .. } | Inst::TailCall { .. } => vectors.passes_wide,
        Inst::Return(_) => vectors.returns_wide,
        _ => return None,
    };
    if length > 16 && !carries_wide {
        out.push(Inst::Bare(Bare::ClearUpperHalves));
    }
    None
}

/// Gives nothing for a mask that is passing through the spare vector register.
fn transfer_mask(Move { to, from, .. }: Move, features: Features) -> Option<Inst> {
    let (movement, dst, left, right) = match (to, from) {
        (Location::Reg(dst), Location::Reg(src)) => (MaskMove::Copy, Some(dst), None, src.into()),
        (Location::Reg(dst), Location::Slot(slot)) if dst.class() == Class::Mask => {
            (MaskMove::Load, Some(dst), None, Address::slot(slot).into())
        }
        (Location::Slot(slot), Location::Reg(src)) if src.class() == Class::Mask => {
            (MaskMove::Store, None, Some(src), Address::slot(slot).into())
        }
        _ => return None,
    };
    Some(Inst::Vector {
        op: movement.op(features),
        dst,
        left,
        right,
    })
}

/// Without vector registers, `%r11` is the one that carries a value from one slot to another.
fn without_spare(location: Location) -> Location {
    match location {
        Location::Reg(reg) if reg == REGISTERS.spare => Location::Reg(R11),
        _ => location,
    }
}

fn transfer(Move { to, from, class }: Move) -> Inst {
    let size = Size::Quad;
    // A general value or a mask in a vector register is on its way from one slot to another.
    let op = if class == Class::Vector {
        SseOp::Movups
    } else {
        SseOp::Movsd
    };
    match (to, from) {
        (Location::Reg(dst), Location::Reg(src)) => match dst.class() {
            Class::General => Inst::Mov {
                size,
                dst,
                src: src.into(),
            },
            _ => Inst::SseMove {
                op: SseOp::Movaps,
                dst,
                src: src.into(),
            },
        },
        (Location::Reg(dst), Location::Slot(slot)) => {
            let src = Address::slot(slot).into();
            match dst.class() {
                Class::General => Inst::Mov { size, dst, src },
                _ => Inst::SseMove { op, dst, src },
            }
        }
        (Location::Slot(slot), Location::Reg(src)) => {
            let dst = Address::slot(slot);
            match src.class() {
                Class::General => Inst::Store {
                    size,
                    dst,
                    src: src.into(),
                },
                _ => Inst::SseStore { op, dst, src },
            }
        }
        (Location::Slot(_), Location::Slot(_)) => unreachable!("a move has a register on one side"),
    }
}

fn move_if(condition: Condition, dst: Reg, src: Reg, out: &mut Sequence) {
    let done = out.new_label();
    out.push(Inst::JumpIf {
        condition: condition.negated(),
        target: done,
    });
    lower(&Inst::Transfer(Move::between(dst, src)), None, out);
    out.push(Inst::Label(done));
}

fn branch(
    condition: Condition,
    target: Label,
    otherwise: Label,
    next: Option<Label>,
    out: &mut Sequence,
) {
    let mut jump_if = |condition, target| out.push(Inst::JumpIf { condition, target });
    // A NaN sets the parity flag, and is equal to nothing.
    match condition {
        Condition::FloatEqual => {
            jump_if(Condition::Parity, otherwise);
            jump_if(Condition::Equal, target);
        }
        Condition::FloatNotEqual => {
            jump_if(Condition::Parity, target);
            jump_if(Condition::NotEqual, target);
        }
        _ => jump_if(condition, target),
    }
    out.jump(otherwise, next);
}
