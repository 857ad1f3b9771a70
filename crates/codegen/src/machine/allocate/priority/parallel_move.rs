//! The parallel move problem: orders moves that are meant to happen at once.
//!
//! A move can go as soon as no other has yet to read what it overwrites. When none can, only cycles
//! are left, and putting one value aside opens one. See Rideau, Serpette and Leroy, "Tilting at
//! windmills with Coq" (2008).
//!
//! ```text
//! at once                      in order
//! a = b, b = a, c = a          c = a; t = b; b = a; a = t
//! ```

use smallvec::SmallVec;

use crate::machine::allocate::{Location, Move};
use crate::machine::register::Class;

/// Empties `moves`, no two of which write one location. `temporary` gives a location that holds
/// nothing.
pub fn sequence(
    moves: &mut Vec<Move>,
    mut temporary: impl FnMut(Class) -> Location,
    mut write: impl FnMut(Move),
) {
    moves.retain(|it| it.to != it.from);
    // For each move, how many others have yet to read what it overwrites.
    let count_readers = |it: &Move| moves.iter().filter(|other| other.from == it.to).count();
    let mut readers: SmallVec<[usize; 8]> = moves.iter().map(count_readers).collect();
    while !moves.is_empty() {
        let count = moves.len();
        for at in (0..count).rev() {
            if readers[at] > 0 {
                continue;
            }
            let done = moves.swap_remove(at);
            readers.swap_remove(at);
            write(done);
            for (waiting, readers) in moves.iter().zip(&mut readers) {
                *readers -= usize::from(waiting.to == done.from);
            }
        }
        if moves.len() < count {
            continue;
        }
        let Move { from, class, .. } = moves[0];
        let aside = temporary(class);
        write(Move {
            to: aside,
            from,
            class,
        });
        for (waiting, readers) in moves.iter_mut().zip(&mut readers) {
            if waiting.from == from {
                waiting.from = aside;
            }
            if waiting.to == from {
                *readers = 0;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use quad_ir::SlotId;

    use super::*;

    /// Enough that a search of all the moves for each move, on each sweep, would take minutes.
    const COUNT: usize = 5000;

    /// Moves slot `source(n)` to each slot `n`, and checks what the sequence leaves there.
    fn check(source: fn(usize) -> usize) {
        let slot = |number| Location::Slot(SlotId::new(number));
        let number = |location| match location {
            Location::Slot(slot) => SlotId::index(slot),
            Location::Reg(reg) => panic!("{reg:?} is in no move"),
        };
        let mut moves = Vec::from_iter((0..COUNT).map(|to| Move {
            to: slot(to),
            from: slot(source(to)),
            class: Class::General,
        }));
        let mut values = Vec::from_iter(0..=COUNT);
        sequence(
            &mut moves,
            |_| slot(COUNT),
            |next| values[number(next.to)] = values[number(next.from)],
        );
        assert_eq!(values[..COUNT], Vec::from_iter((0..COUNT).map(source)));
    }

    #[test]
    fn long_chains_and_many_cycles_move_as_if_at_once() {
        check(|to| (to + 1) % COUNT);
        check(|to| (to + COUNT - 1) % COUNT);
        check(|to| to ^ 1);
        check(|to| (to * to + 1) % COUNT);
    }
}
