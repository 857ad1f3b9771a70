//! The real instructions for those that stand for several, or for one of several.

use super::inst::{Address, Inst};
use super::opcode::{Bare, Condition, SseOp};
use super::register::Size;
use super::{Sequence, frame};
use crate::machine::allocate::{Location, Move};
use crate::machine::code::Label;
use crate::machine::register::{Class, Reg};

#[inline]
pub fn lower(inst: &Inst, next: Option<Label>, out: &mut Sequence) {
    match *inst {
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

fn transfer(Move { to, from, class }: Move) -> Inst {
    let size = Size::Quad;
    // A general value in a vector register is on its way from one slot to another.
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
    out.push(transfer(Move::between(dst, src)));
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
