//! Shares repeated code. A sequence that comes several times becomes a small routine, and each copy a jump to it. This is
//! outlining, or procedural abstraction.
//!
//! ```text
//! p q r s ... p q r s ... p q r s       becomes       call X ... call X ... call X       X: p q r s, return
//! ```
//!
//! The code is cut into units that do not depend on the A register before them, and equal units get equal numbers. Repeats
//! of those numbers are found by lengthening shorter ones, and taken greedily, the greatest saving first.
//!
//! A use costs up to nine cycles, so loops are left alone unless the program would not fit otherwise.

use std::collections::BinaryHeap;
use std::ops::Range;

use quad_base::Symbol;
use rustc_hash::FxHashMap;

use super::code::{Address, Item, JUMP, Op, Routine};
use crate::asm::compute;
use crate::memory::ROM_WORDS;
use crate::translate::Labels;

/// Holds the return address of a shared routine. They do not call one another.
const RETURN_ADDRESS: &str = "R15";
/// In units.
const LONGEST_SEQUENCE: usize = 32;
/// A jump to shared code is said to carry out all the commands that it spans, if they lie this close together.
const NEARBY_COMMANDS: u32 = 64;

/// Joins the routines.
pub fn share(routines: Vec<Routine>, labels: &mut Labels) -> Vec<Item> {
    let in_loops: Vec<_> = routines
        .iter()
        .flat_map(|routine| loops(&routine.items))
        .collect();
    let code: Vec<_> = routines
        .into_iter()
        .flat_map(|routine| routine.items)
        .collect();
    let fast = Outliner::new(&code, &in_loops).outline(labels);
    if fast.iter().map(|item| item.op.words()).sum::<usize>() <= ROM_WORDS {
        return fast;
    }
    Outliner::new(&code, &vec![false; code.len()]).outline(labels)
}

/// For each item of a routine, whether a jump goes back over it.
fn loops(routine: &[Item]) -> Vec<bool> {
    let mut labels = FxHashMap::default();
    // How many loops start at each item, less those that end there.
    let mut changes = vec![0; routine.len()];
    for (position, item) in routine.iter().enumerate() {
        match item.op {
            Op::Label(label) => drop(labels.insert(label, position)),
            Op::At(Address::Symbol(label)) if let Some(&start) = labels.get(&label) => {
                changes[start] += 1;
                changes[position] -= 1;
            }
            _ => {}
        }
    }
    let mut is_in_loop = Vec::new();
    let mut depth = 0;
    for change in changes {
        is_in_loop.push(depth > 0);
        depth += change;
    }
    is_in_loop
}

/// How a sequence ends, which decides how it is entered and left.
#[derive(Clone, Copy)]
enum Ending {
    /// It never comes back, so a plain jump leads to it.
    Jump,
    /// The callee can return straight to where the sequence was.
    Call(Symbol),
    Return,
}

impl Ending {
    /// The words at each place where the sequence was, and those that its routine adds.
    fn costs(self) -> (usize, usize) {
        match self {
            Ending::Jump => (2, 0),
            Ending::Call(_) => (4, 2),
            Ending::Return => (4, 5),
        }
    }
}

/// A sequence of units, and the units at which it starts.
struct Repeat {
    length: usize,
    starts: Vec<usize>,
    ending: Ending,
    words: usize,
}

struct Outliner<'a> {
    code: &'a [Item],
    /// The code, cut before each item that does not need the A of the last.
    units: Vec<Range<usize>>,
    /// Equal units have equal numbers. Those that must stay where they are have none.
    numbers: Vec<Option<usize>>,
}

impl<'a> Outliner<'a> {
    fn new(code: &'a [Item], is_pinned: &[bool]) -> Self {
        let mut units = Vec::new();
        let mut numbers = Vec::new();
        let mut known = FxHashMap::<Vec<Op>, usize>::default();
        let belong_together = |item: &Item, next: &Item| {
            matches!(item.op, Op::At(_) | Op::Compute(_)) && next.op.compute().is_some()
        };
        let mut start = 0;
        for unit in code.chunk_by(belong_together) {
            let can_move = matches!(unit[0].op, Op::At(_) | Op::Compute(_) | Op::Call(_));
            if can_move && !is_pinned[start] {
                let ops = unit.iter().map(|item| item.op).collect();
                let next_number = known.len();
                numbers.push(Some(*known.entry(ops).or_insert(next_number)));
            } else {
                numbers.push(None);
            }
            units.push(start..start + unit.len());
            start += unit.len();
        }
        Outliner {
            code,
            units,
            numbers,
        }
    }

    fn items(&self, start: usize, length: usize) -> &'a [Item] {
        &self.code[self.units[start].start..self.units[start + length - 1].end]
    }

    /// Every sequence that comes twice or more, found by lengthening those that are one unit shorter.
    fn repeats(&self) -> Vec<Repeat> {
        let mut repeats = Vec::new();
        let mut pending = vec![(0, Vec::from_iter(0..self.units.len()))];
        while let Some((shorter, mut starts)) = pending.pop() {
            let next = |start: &usize| self.numbers.get(start + shorter).copied().flatten();
            starts.retain(|start| next(start).is_some());
            starts.sort_by_key(next);
            for starts in starts
                .chunk_by(|left, right| next(left) == next(right))
                .filter(|starts| starts.len() > 1)
            {
                let length = shorter + 1;
                let items = self.items(starts[0], length);
                let ending = match items[items.len() - 1].op {
                    Op::Compute(compute) if compute.always_jumps() => Ending::Jump,
                    Op::Call(callee) => Ending::Call(callee),
                    _ => Ending::Return,
                };
                if matches!(ending, Ending::Return) && length < LONGEST_SEQUENCE {
                    pending.push((length, starts.to_vec()));
                }
                if matches!(ending, Ending::Jump) || overwrites_d(items) {
                    let words = items.iter().map(|item| item.op.words()).sum();
                    repeats.push(Repeat {
                        length,
                        starts: starts.to_vec(),
                        ending,
                        words,
                    });
                }
            }
        }
        repeats
    }

    /// The starts of the copies that are still there and do not overlap, and the words that sharing them saves.
    fn saving(&self, repeat: &Repeat) -> (Vec<usize>, usize) {
        let mut starts: Vec<usize> = Vec::new();
        for &start in &repeat.starts {
            let is_clear = starts
                .last()
                .is_none_or(|last| last + repeat.length <= start);
            if is_clear
                && self.numbers[start..start + repeat.length]
                    .iter()
                    .all(Option::is_some)
            {
                starts.push(start);
            }
        }
        let (each, once) = repeat.ending.costs();
        let saving =
            (starts.len() * repeat.words).saturating_sub(starts.len() * each + repeat.words + once);
        (starts, saving)
    }

    /// Takes the best repeat first. Taking one only ever lessens another's saving.
    fn outline(mut self, labels: &mut Labels) -> Vec<Item> {
        let repeats = self.repeats();
        let stem = labels.fresh("$shared");
        let mut queue: BinaryHeap<_> = repeats
            .iter()
            .map(|repeat| self.saving(repeat).1)
            .zip(0..)
            .collect();
        let mut replaced = FxHashMap::default();
        let mut routines = vec![Op::Label(stem)];
        while let Some((expected @ 1.., index)) = queue.pop() {
            let repeat: &Repeat = &repeats[index];
            let (starts, saving) = self.saving(repeat);
            if saving < expected {
                queue.push((saving, index));
                continue;
            }
            let label = labels.inside(stem, "code");
            routines.extend(routine(
                label,
                self.items(starts[0], repeat.length),
                repeat.ending,
                labels.names.intern(RETURN_ADDRESS),
            ));
            for start in starts {
                self.numbers[start..start + repeat.length].fill(None);
                replaced.insert(start, (label, repeat));
            }
        }
        let mut code = self.rewritten(&replaced);
        code.extend(routines.into_iter().map(|op| Item { op, commands: 0..0 }));
        code
    }

    fn rewritten(&self, replaced: &FxHashMap<usize, (Symbol, &Repeat)>) -> Vec<Item> {
        let mut code = Vec::new();
        let mut unit = 0;
        while unit < self.units.len() {
            let Some(&(label, repeat)) = replaced.get(&unit) else {
                code.extend_from_slice(self.items(unit, 1));
                unit += 1;
                continue;
            };
            let items = self.items(unit, repeat.length);
            let first = &items[0].commands;
            let last = &items[items.len() - 1].commands;
            let commands = if (first.start..first.end + NEARBY_COMMANDS).contains(&last.end) {
                first.start..last.end
            } else {
                first.clone()
            };
            let ops = if let Ending::Jump = repeat.ending {
                vec![Op::At(Address::Symbol(label)), JUMP]
            } else {
                vec![Op::Call(label)]
            };
            code.extend(ops.into_iter().map(|op| Item {
                op,
                commands: commands.clone(),
            }));
            unit += repeat.length;
        }
        code
    }
}

/// Whether the sequence sets D before anything can see it, so that D is free to carry a return address in.
fn overwrites_d(items: &[Item]) -> bool {
    for item in items {
        match item.op {
            Op::Compute(compute) if compute.reads_d() => return false,
            Op::Compute(compute) if compute.writes_d() => return true,
            Op::Compute(compute) if compute.may_jump() => return false,
            Op::Call(_) => return true,
            _ => {}
        }
    }
    false
}

fn routine(label: Symbol, items: &[Item], ending: Ending, register: Symbol) -> Vec<Op> {
    let at = |symbol| Op::At(Address::Symbol(symbol));
    let body: Vec<_> = items
        .iter()
        .map(|item| item.op)
        .filter(|op| !matches!(op, Op::Call(_)))
        .collect();
    let save = [at(register), Op::Compute(compute!("M=D"))];
    let (before, after): (&[Op], &[Op]) = match ending {
        Ending::Jump => (&[], &[]),
        Ending::Call(callee) => (
            &save,
            &[at(register), Op::Compute(compute!("D=M")), at(callee), JUMP],
        ),
        Ending::Return => (&save, &[at(register), Op::Compute(compute!("A=M")), JUMP]),
    };
    [&[Op::Label(label)], before, &body, after].concat()
}
