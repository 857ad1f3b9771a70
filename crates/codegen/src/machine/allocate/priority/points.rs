//! Moments in the code, and a record of some registers at each.

use std::ops::Range;

use crate::machine::register::{Class, Reg, RegSet};

/// `STRIDE` times the number of an instruction, plus `GAP`, `READ` or `WRITE`.
pub type Point = u32;
pub const GAP: Point = 0;
pub const READ: Point = 1;
pub const WRITE: Point = 2;
pub const STRIDE: Point = 3;

/// The gap before the instruction that a point belongs to.
#[inline]
pub fn gap_of(point: Point) -> Point {
    point - point % STRIDE
}

/// The points from `start` up to, but without, `end`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Segment {
    pub start: Point,
    pub end: Point,
}

impl Segment {
    #[inline]
    pub fn new(start: Point, end: Point) -> Segment {
        Segment { start, end }
    }

    #[inline]
    pub fn at(point: Point) -> Segment {
        Segment::new(point, point + 1)
    }

    #[inline]
    pub fn points(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn last(self) -> Point {
        self.end - 1
    }

    /// The gap of each instruction, in a segment that holds whole ones.
    #[inline]
    pub fn gaps(self) -> impl Iterator<Item = Point> {
        (self.start..self.end).step_by(STRIDE as usize)
    }
}

/// A set of physical registers for each point.
///
/// Allocation spends its time taking unions over segments, and always of one class. So each class
/// has its own dense array.
#[derive(Default)]
pub struct Timeline([Vec<u32>; Class::COUNT]);

impl Timeline {
    /// Becomes `length` empty sets.
    pub fn reset(&mut self, length: usize) {
        for sets in &mut self.0 {
            sets.clear();
            sets.resize(length, 0);
        }
    }

    pub fn copy_from(&mut self, other: &Timeline) {
        for (sets, others) in self.0.iter_mut().zip(&other.0) {
            sets.clone_from(others);
        }
    }

    /// The registers of a class that are in the set at some point of a segment.
    #[inline]
    pub fn union(&self, segment: Segment, class: Class) -> RegSet {
        let sets = &self.0[class as usize][segment.points()];
        RegSet::from_bits(class, sets.iter().fold(0, |all, set| all | set))
    }

    pub fn contains(&self, point: Point, reg: Reg) -> bool {
        self.union(Segment::at(point), reg.class()).contains(reg)
    }

    #[inline]
    pub fn insert(&mut self, segment: Segment, reg: Reg) {
        for set in &mut self.0[reg.class() as usize][segment.points()] {
            *set |= 1 << reg.position();
        }
    }

    #[inline]
    pub fn insert_all(&mut self, segment: Segment, regs: RegSet) {
        for class in Class::ALL {
            for set in &mut self.0[class as usize][segment.points()] {
                *set |= regs.bits(class);
            }
        }
    }

    pub fn remove(&mut self, segment: Segment, reg: Reg) {
        for set in &mut self.0[reg.class() as usize][segment.points()] {
            *set &= !(1 << reg.position());
        }
    }
}
