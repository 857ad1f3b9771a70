//! Writes a set of moves that happen at once as a sequence.

use quad_ir::SlotId;

use super::assign::SPARE;
use crate::x64::allocate::{move_between, reload, spill};
use crate::x64::code::Writer;
use crate::x64::inst::{Address, Inst};
use crate::x64::opcode::SseOp;
use crate::x64::register::{Class, Reg, RegSet};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Location {
    Reg(Reg),
    Slot(SlotId),
}

#[derive(Clone, Copy)]
pub struct Move {
    pub to: Location,
    pub from: Location,
    pub class: Class,
}

/// Empties `moves`. The `free` registers may be spoiled, and `aside` gives a slot for when there is none.
pub fn sequence(moves: &mut Vec<Move>, free: RegSet, mut aside: impl FnMut() -> SlotId, out: &mut Writer) {
    moves.retain(|it| it.to != it.from);
    while !moves.is_empty() {
        let count = moves.len();
        for at in (0..count).rev() {
            if !moves.iter().any(|other| other.from == moves[at].to) {
                write(moves.swap_remove(at), out);
            }
        }
        // Only cycles are left. Putting one value aside opens one.
        if moves.len() == count {
            let Move { from, class, .. } = moves[0];
            let to = (free & RegSet::of_class(class)).first().map_or_else(|| Location::Slot(aside()), Location::Reg);
            write(Move { to, from, class }, out);
            moves.iter_mut().filter(|it| it.from == from).for_each(|it| it.from = to);
        }
    }
}

fn write(Move { to, from, class }: Move, out: &mut Writer) {
    match (to, from) {
        (Location::Reg(dst), Location::Reg(src)) => out.push(move_between(dst, src)),
        (Location::Reg(dst), Location::Slot(src)) => out.push(reload(dst, Address::slot(src))),
        (Location::Slot(dst), Location::Reg(src)) => out.push(spill(class, Address::slot(dst), src)),
        (Location::Slot(dst), Location::Slot(src)) => {
            let op = if class == Class::Integer { SseOp::Movsd } else { SseOp::Movups };
            out.push(Inst::SseMove { op, dst: SPARE, src: Address::slot(src).into() });
            out.push(Inst::SseStore { op, dst: Address::slot(dst), src: SPARE });
        }
    }
}
