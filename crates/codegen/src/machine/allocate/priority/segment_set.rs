//! The segments of a live range, while coalescing adds to them.
//!
//! Nearly every range has a few, and a sorted array is quickest for those. But a variable of a
//! generated lexer may have one in each of 100,000 blocks, and they arrive in no order. An array
//! would move half of them for each, so a set that large becomes a tree.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::points::{Point, Segment};

/// Sorted, and apart.
pub type Segments = SmallVec<[Segment; 2]>;

const MOST_IN_ARRAY: usize = 1024;

pub enum SegmentSet {
    Array(Segments),
    /// The start of each segment, by its end.
    Tree(BTreeMap<Point, Point>),
}

impl Default for SegmentSet {
    fn default() -> Self {
        Self::Array(Segments::new())
    }
}

impl SegmentSet {
    pub fn count(&self) -> usize {
        match self {
            Self::Array(array) => array.len(),
            Self::Tree(tree) => tree.len(),
        }
    }

    pub fn into_sorted(self) -> Segments {
        match self {
            Self::Array(array) => array,
            Self::Tree(tree) => tree.iter().map(segment_of).collect(),
        }
    }

    /// The cost grows with the size of `few`, and hardly with that of this set.
    pub fn overlaps(&self, few: &Self) -> bool {
        let is_taken = |segment: Segment| {
            self.first_from(segment.start)
                .is_some_and(|next| next.start < segment.end)
        };
        match few {
            Self::Array(array) => array.iter().copied().any(is_taken),
            Self::Tree(tree) => tree.iter().map(segment_of).any(is_taken),
        }
    }

    /// The first segment that is not over by `point`.
    fn first_from(&self, point: Point) -> Option<Segment> {
        match self {
            Self::Array(array) => array.get(index_from(array, point)).copied(),
            Self::Tree(tree) => tree.range(point + 1..).next().map(segment_of),
        }
    }

    /// Adds a segment that overlaps none, and merges it with any that it touches.
    pub fn insert(&mut self, mut segment: Segment) {
        match self {
            Self::Array(array) if array.len() >= MOST_IN_ARRAY => {
                *self = Self::Tree(array.iter().map(|it| (it.end, it.start)).collect());
                self.insert(segment);
            }
            Self::Array(array) => {
                let at = index_from(array, segment.start);
                if array.get(at).is_some_and(|next| next.start == segment.end) {
                    segment.end = array.remove(at).end;
                }
                match array[..at].last_mut() {
                    Some(last) if last.end == segment.start => last.end = segment.end,
                    _ => array.insert(at, segment),
                }
            }
            Self::Tree(tree) => {
                let start = tree.remove(&segment.start).unwrap_or(segment.start);
                match tree.range_mut(segment.end..).next() {
                    Some((_, next_start)) if *next_start == segment.end => *next_start = start,
                    _ => drop(tree.insert(segment.end, start)),
                }
            }
        }
    }
}

fn index_from(array: &[Segment], point: Point) -> usize {
    array.partition_point(|segment| segment.end <= point)
}

fn segment_of((&end, &start): (&Point, &Point)) -> Segment {
    Segment { start, end }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit(start: Point) -> Segment {
        Segment {
            start,
            end: start + 1,
        }
    }

    #[test]
    fn segments_merge_in_any_order_and_at_any_size() {
        for count in [10, 10_000] {
            let mut set = SegmentSet::default();
            // 7,919 is prime, so this takes each point once. Every tenth is left free.
            let points = (0..count).map(|it| it * 7919 % count);
            for point in points.clone().filter(|point| point % 10 != 9) {
                set.insert(unit(point));
            }
            for point in points {
                let probe = SegmentSet::Array(Segments::from_slice(&[unit(point)]));
                assert_eq!(set.overlaps(&probe), point % 10 != 9);
            }
            assert_eq!(matches!(set, SegmentSet::Tree(_)), count > 10);
            let found = set.into_sorted().into_iter().map(|it| (it.start, it.end));
            assert!(found.eq((0..count).step_by(10).map(|it| (it, it + 9))));
        }
    }
}
