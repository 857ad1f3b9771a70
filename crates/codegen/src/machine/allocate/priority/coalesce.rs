//! Coalescing: joins virtual registers into live ranges, so that the moves between them vanish.
//!
//! SSA form is full of moves: from each argument to its parameter, and from each overwritten
//! operand to its result. If the two ends of one are never live together, they can share a register
//! and a slot.
//!
//! ```text
//! v1 = v0 + 1       v0 dies here, so v0 and v1 are joined      r0 += 1
//! v2 = v1 + 2       v1 lives on, so v2 stays apart             r1 = r0; r1 += 2
//! store v1, v2                                                 store r0, r1
//! ```
//!
//! Joining two ranges may rule out joining a third, so the moves are taken from the most frequent
//! down. This is Chaitin's aggressive coalescing, on a union-find forest. It never asks whether the
//! longer range will still find a register, since splitting can undo the harm.

use super::liveness::{Liveness, Occurrence};
use super::points::{Point, Segment, WRITE};
use super::segment_set::{SegmentSet, Segments};
use crate::machine::code::Code;
use crate::machine::flow::Flow;
use crate::machine::isa::Instruction;
use crate::machine::register::Reg;

/// A live range is known by one of its members, its leader.
#[derive(Default)]
pub struct LiveRanges {
    leaders: Vec<Reg>,
    /// The members of each range form a ring.
    next: Vec<Reg>,
    ranges: Vec<LiveRange>,
    /// The segments of each range, until all are joined.
    growing: Vec<SegmentSet>,
}

pub struct LiveRange {
    pub segments: Segments,
    pub allocation: Allocation,
}

pub enum Allocation {
    Undecided,
    Whole(Reg),
    /// Sorted. Outside them, the range is in its slot.
    Split(Vec<Part>),
}

/// A segment in which a split range has a register.
#[derive(Clone, Copy)]
pub struct Part {
    pub segment: Segment,
    pub reg: Reg,
}

/// The index of the first part that is not over by `point`.
#[inline]
pub fn first_part_from(parts: &[Part], point: Point) -> usize {
    parts.partition_point(|part| part.segment.end <= point)
}

impl LiveRanges {
    #[inline]
    pub fn leader(&self, reg: Reg) -> Reg {
        self.leaders[reg.index()]
    }

    #[inline]
    pub fn of(&self, reg: Reg) -> &LiveRange {
        &self.ranges[self.leader(reg).index()]
    }

    pub fn of_mut(&mut self, reg: Reg) -> &mut LiveRange {
        &mut self.ranges[self.leaders[reg.index()].index()]
    }

    /// The leaders of the ranges that are ever live.
    pub fn all(&self) -> impl Iterator<Item = Reg> {
        (0..self.ranges.len())
            .filter(|&index| !self.ranges[index].segments.is_empty())
            .map(Reg::new_virtual)
    }

    fn members(&self, leader: Reg) -> impl Iterator<Item = Reg> {
        std::iter::successors(Some(leader), move |member| {
            let next = self.next[member.index()];
            if next == leader { None } else { Some(next) }
        })
    }

    /// The occurrences of a range's members, but for the moves among them.
    pub fn occurrences<'a>(
        &'a self,
        leader: Reg,
        liveness: &'a Liveness,
    ) -> impl Iterator<Item = &'a Occurrence> {
        let is_member = move |reg: Reg| reg.is_virtual() && self.leader(reg) == leader;
        self.members(leader)
            .flat_map(|member| liveness.occurrences(member))
            .filter(move |it| it.role.needs_register() || !it.partner.is_some_and(is_member))
    }

    /// The physical register that holds `reg` at a point, unless it is in memory or undecided.
    #[inline]
    pub fn register(&self, reg: Reg, point: Point) -> Option<Reg> {
        if !reg.is_virtual() {
            return Some(reg);
        }
        match &self.of(reg).allocation {
            Allocation::Undecided => None,
            Allocation::Whole(physical) => Some(*physical),
            Allocation::Split(parts) => {
                let part = parts.get(first_part_from(parts, point))?;
                (part.segment.start <= point).then_some(part.reg)
            }
        }
    }

    /// The parts of an allocated range, which from now on counts as split.
    pub fn parts_mut(&mut self, reg: Reg) -> &mut Vec<Part> {
        let range = self.of_mut(reg);
        if let Allocation::Whole(reg) = range.allocation {
            let parts = range.segments.iter().map(|&segment| Part { segment, reg });
            range.allocation = Allocation::Split(parts.collect());
        }
        match &mut range.allocation {
            Allocation::Split(parts) => parts,
            _ => unreachable!("every range is allocated"),
        }
    }

    pub fn compute<I: Instruction>(&mut self, code: &Code<I>, liveness: &Liveness) {
        let regs = (0..code.virtuals.len()).map(Reg::new_virtual);
        self.leaders.clear();
        self.leaders.extend(regs.clone());
        self.next.clone_from(&self.leaders);
        let own_segments = |reg| SegmentSet::Array(Segments::from_slice(liveness.segments(reg)));
        self.growing.extend(regs.clone().map(own_segments));

        let mut moves = Vec::new();
        for occurrence in &liveness.all_occurrences {
            if let Some(source) = occurrence.partner
                && occurrence.role.defines()
                && source.is_virtual()
                && code.class(source) == code.class(occurrence.reg)
            {
                moves.push((occurrence.frequency, occurrence.reg, source));
            }
        }
        moves.sort_by(|one, other| other.0.total_cmp(&one.0));
        for (_, destination, source) in moves {
            self.join(destination, source);
        }
        for reg in regs {
            self.leaders[reg.index()] = self.find(reg);
        }
        self.ranges.clear();
        self.ranges
            .extend(self.growing.drain(..).map(|set| LiveRange {
                segments: set.into_sorted(),
                allocation: Allocation::Undecided,
            }));
    }

    fn find(&mut self, mut reg: Reg) -> Reg {
        while self.leader(reg) != reg {
            self.leaders[reg.index()] = self.leader(self.leader(reg));
            reg = self.leader(reg);
        }
        reg
    }

    /// Does nothing if the two overlap.
    fn join(&mut self, one: Reg, other: Reg) {
        let mut small = self.find(one).index();
        let mut large = self.find(other).index();
        if self.growing[small].count() > self.growing[large].count() {
            std::mem::swap(&mut small, &mut large);
        }
        let Ok([few, many]) = self.growing.get_disjoint_mut([small, large]) else {
            // They are one range already.
            return;
        };
        if many.overlaps(few) {
            return;
        }
        for segment in std::mem::take(few).into_sorted() {
            many.insert(segment);
        }
        self.leaders[small] = Reg::new_virtual(large);
        self.next.swap(small, large);
    }
}

/// Exchanges the operands of each instruction that overwrites a value which lives on, and could
/// instead overwrite one that dies. Says whether there was any.
pub fn commute<I: Instruction>(code: &mut Code<I>, flow: &Flow, liveness: &Liveness) -> bool {
    let mut has_changed = false;
    for &label in &flow.order {
        let insts = &mut code.insts[code.blocks[label].range()];
        for (located, gap) in insts.iter_mut().zip(liveness.block(label).gaps()) {
            if let Some(commuted) = located.inst.commuted()
                && liveness.is_live(commuted.old, gap + WRITE)
                && !liveness.is_live(commuted.new, gap + WRITE)
            {
                located.inst = commuted.inst;
                has_changed = true;
            }
        }
    }
    has_changed
}
