//! Writes a set of moves that happen at once as a sequence.

use quad_ir::SlotId;
use smallvec::SmallVec;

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
pub fn sequence(
    moves: &mut Vec<Move>,
    free: RegSet,
    mut aside: impl FnMut() -> SlotId,
    out: &mut Writer,
) {
    moves.retain(|it| it.to != it.from);
    // For each move, how many others have yet to read what it overwrites.
    let count_readers = |it: &Move| moves.iter().filter(|other| other.from == it.to).count();
    let mut readers: SmallVec<[usize; 8]> = moves.iter().map(count_readers).collect();
    while !moves.is_empty() {
        let count = moves.len();
        for at in (0..count).rev() {
            if readers[at] == 0 {
                let done = moves.swap_remove(at);
                readers.swap_remove(at);
                write(done, out);
                for (waiting, readers) in moves.iter().zip(&mut readers) {
                    *readers -= usize::from(waiting.to == done.from);
                }
            }
        }
        // Only cycles are left. Putting one value aside opens one.
        if moves.len() == count {
            let Move { from, class, .. } = moves[0];
            let to = (free & RegSet::of_class(class))
                .first()
                .map_or_else(|| Location::Slot(aside()), Location::Reg);
            write(Move { to, from, class }, out);
            for (waiting, readers) in moves.iter_mut().zip(&mut readers) {
                if waiting.from == from {
                    waiting.from = to;
                }
                if waiting.to == from {
                    *readers = 0;
                }
            }
        }
    }
}

fn write(Move { to, from, class }: Move, out: &mut Writer) {
    match (to, from) {
        (Location::Reg(dst), Location::Reg(src)) => out.push(move_between(dst, src)),
        (Location::Reg(dst), Location::Slot(src)) => out.push(reload(dst, Address::slot(src))),
        (Location::Slot(dst), Location::Reg(src)) => {
            out.push(spill(class, Address::slot(dst), src))
        }
        (Location::Slot(dst), Location::Slot(src)) => {
            let op = if class == Class::Integer {
                SseOp::Movsd
            } else {
                SseOp::Movups
            };
            out.push(Inst::SseMove {
                op,
                dst: SPARE,
                src: Address::slot(src).into(),
            });
            out.push(Inst::SseStore {
                op,
                dst: Address::slot(dst),
                src: SPARE,
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use quad_base::Loc;

    use super::*;
    use crate::x64::inst::{Base, Operand};

    /// Enough that a search of all the moves for each move, on each sweep, would take minutes.
    const COUNT: usize = 5000;

    /// Moves slot `source(n)` to each slot `n`, and checks what the instructions leave there.
    fn check(source: fn(usize) -> usize) {
        let slot = |number| Location::Slot(SlotId::new(number));
        let mut moves = Vec::from_iter((0..COUNT).map(|to| Move {
            to: slot(to),
            from: slot(source(to)),
            class: Class::Integer,
        }));
        let mut insts = Vec::new();
        sequence(
            &mut moves,
            RegSet::EMPTY,
            || SlotId::new(COUNT),
            &mut Writer {
                insts: &mut insts,
                loc: Loc::NONE,
            },
        );
        let (mut slots, mut spare) = (Vec::from_iter(0..=COUNT), 0);
        for located in insts {
            match located.inst {
                Inst::SseMove {
                    src:
                        Operand::Memory(Address {
                            base: Base::Slot(from),
                            ..
                        }),
                    ..
                } => spare = slots[from.index()],
                Inst::SseStore {
                    dst:
                        Address {
                            base: Base::Slot(to),
                            ..
                        },
                    ..
                } => slots[to.index()] = spare,
                inst => panic!("{inst:?} is no part of a move between slots"),
            }
        }
        assert_eq!(slots[..COUNT], Vec::from_iter((0..COUNT).map(source)));
    }

    #[test]
    fn long_chains_and_many_cycles_move_as_if_at_once() {
        check(|to| (to + 1) % COUNT);
        check(|to| (to + COUNT - 1) % COUNT);
        check(|to| to ^ 1);
        check(|to| (to * to + 1) % COUNT);
    }
}
