//! Dependence analysis: when may several turns of a loop run side by side?
//!
//! The vector loop does one access for all its lanes, and then the next. So a later access of an early turn now comes after an
//! earlier access of a later turn. That matters only if the two touch the same bytes, and one of them is a store.
//!
//! ```c
//! a[i] = a[i + 1];    // Any number of lanes: each element is read before it is overwritten.
//! a[i + 4] = a[i];    // At most four: the fifth turn reads what the first has written.
//! a[i] = b[i];        // It depends on where a and b point.
//! ```
//!
//! Within one stream the distance is known, and limits the number of lanes. For two streams that may be in one object, the
//! program measures the distance before the loop.

use quad_ir::{Advice, BinaryOp, Comparison, Emitter, Function, Type, Value};

use super::obstacle::Obstacle;
use super::streams::{Access, Streams};
use crate::support::alias::{Aliases, Object, Region};

/// No vector loop has more lanes.
const MOST_LANES: u32 = 128;
const MOST_TESTS: usize = 12;

pub struct Dependences {
    pub most_lanes: u32,
    /// The pairs of streams that the program must test.
    pub doubts: Vec<[usize; 2]>,
}

/// Two accesses, of which at least one is a store, in the order of the vector loop.
struct Pair<'a> {
    first: &'a Access,
    second: &'a Access,
    /// The fewest turns by which `first` can be ahead, and still belong after `second`.
    nearest: i64,
}

fn pairs(streams: &Streams) -> Vec<Pair<'_>> {
    let mut pairs = Vec::new();
    for (index, later) in streams.accesses.iter().enumerate() {
        for earlier in &streams.accesses[..index] {
            if !earlier.transfer.is_store && !later.transfer.is_store {
                continue;
            }
            pairs.push(if earlier.position <= later.position {
                Pair {
                    first: earlier,
                    second: later,
                    nearest: 1,
                }
            } else {
                Pair {
                    first: later,
                    second: earlier,
                    nearest: 0,
                }
            });
        }
    }
    pairs
}

impl Pair<'_> {
    /// The distances from the first's stream to the second's at which `first`, so many turns ahead, touches `second`.
    fn collisions(&self, stride: i64, ahead: i64) -> std::ops::RangeInclusive<i64> {
        let aligned = self.first.offset + ahead * stride - self.second.offset;
        aligned - self.second.size() + 1..=aligned + self.first.size() - 1
    }
}

impl Dependences {
    /// If the turns are promised to be independent, only what is sure counts.
    pub fn of(
        function: &Function,
        aliases: &Aliases,
        streams: &Streams,
        advice: Advice,
    ) -> Result<Self, Obstacle> {
        let object = |stream: usize| match streams.addresses[stream].base(function) {
            Some(base) => Region::at(function, base, 0, 0).object,
            None => Object::Unknown,
        };
        let mut this = Dependences {
            most_lanes: advice
                .most_lanes
                .map_or(MOST_LANES, |most| MOST_LANES.min(most.into())),
            doubts: Vec::new(),
        };
        for pair in pairs(streams) {
            let [one, other] = [pair.first.stream, pair.second.stream];
            if one == other {
                let stride = streams.stride(pair.first);
                let collides = |&ahead: &i64| pair.collisions(stride, ahead).contains(&0);
                if let Some(ahead) = (pair.nearest..this.most_lanes.into()).find(collides) {
                    this.most_lanes = ahead as u32;
                }
            } else if aliases.may_take_turns(function, object(one), object(other)) {
                this.doubts.push([one.min(other), one.max(other)]);
            } else if aliases.may_be_same(function, object(one), object(other)) {
                // The promise is about different turns. A steady load, or one that passes a store, is wrong within one.
                let is_within_turn = pair.nearest == 0
                    || [pair.first, pair.second]
                        .iter()
                        .any(|access| streams.stride(access) == 0);
                if !advice.is_independent || is_within_turn {
                    this.doubts.push([one.min(other), one.max(other)]);
                }
            }
        }
        this.doubts.sort_unstable();
        this.doubts.dedup();
        if this.most_lanes < 2 {
            return Err(Obstacle::Dependence);
        }
        if this.doubts.len() > MOST_TESTS {
            return Err(Obstacle::Overlap);
        }
        Ok(this)
    }

    /// The truth values that must hold for so many lanes. `starts` are the streams' first addresses.
    pub fn conditions(
        &self,
        out: &mut Emitter,
        streams: &Streams,
        starts: &[Value],
        turns: Value,
        lanes: u32,
    ) -> Vec<Value> {
        let mut conditions = Vec::new();
        for &[one, other] in &self.doubts {
            let distance = out.difference(starts[other], starts[one]);
            let [least, most] = if streams.addresses[one].stride == streams.addresses[other].stride
            {
                colliding_distances(streams, one, other, lanes)
                    .map(|bound| out.integer(Type::I64, bound))
            } else {
                let [low, high] = extent(out, streams, one, turns);
                let [other_low, other_high] = extent(out, streams, other, turns);
                [
                    out.difference(low, other_high),
                    out.difference(high, other_low),
                ]
            };
            let beyond_least = out.difference(distance, least);
            let span = out.difference(most, least);
            conditions.push(out.compare(Comparison::UGreater, beyond_least, span));
        }
        conditions
    }
}

/// The least and the most distance from one stream to another of the same stride at which they collide.
fn colliding_distances(streams: &Streams, one: usize, other: usize, lanes: u32) -> [i64; 2] {
    let mut least = i64::MAX;
    let mut most = i64::MIN;
    for pair in pairs(streams) {
        let sign = match [pair.first.stream, pair.second.stream] {
            order if order == [one, other] => 1,
            order if order == [other, one] => -1,
            _ => continue,
        };
        for ahead in [pair.nearest, i64::from(lanes) - 1] {
            let (low, high) = pair
                .collisions(streams.stride(pair.first), ahead)
                .into_inner();
            least = least.min(sign * low).min(sign * high);
            most = most.max(sign * low).max(sign * high);
        }
    }
    [least, most]
}

/// The offsets of the lowest and the highest byte that a stream touches in the whole loop.
fn extent(out: &mut Emitter, streams: &Streams, stream: usize, turns: Value) -> [Value; 2] {
    let accesses = streams
        .accesses
        .iter()
        .filter(|access| access.stream == stream);
    let low = accesses
        .clone()
        .map(|access| access.offset)
        .min()
        .unwrap_or(0);
    let high = accesses
        .map(|access| access.offset + access.size() - 1)
        .max()
        .unwrap_or(0);
    let stride = streams.addresses[stream].stride;
    [(low, stride.min(0)), (high, stride.max(0))].map(|(offset, growth)| {
        let travel = out.binary_with(BinaryOp::Mul, turns, growth);
        out.binary_with(BinaryOp::Add, travel, offset - growth)
    })
}
