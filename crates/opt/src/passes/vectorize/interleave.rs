//! Takes apart the lanes of interleaved members, and puts them together again.
//!
//! ```text
//! in memory     x0 y0 x1 y1   x2 y2 x3 y3
//! members       x0 x1 x2 x3   y0 y1 y2 y3
//! ```
//!
//! An even number of members is halved again and again, by taking every other lane, which any processor does well. An odd
//! number needs general shuffles.

use quad_ir::{Emitter, Type, Value};

use super::shape::Parts;

fn lanes_in(out: &Emitter, lane: Type, vector: Value) -> usize {
    (out.function.ty(vector).size() / lane.size()) as usize
}

/// One of the `members` that take turns in these vectors.
pub fn pick(
    out: &mut Emitter,
    lane: Type,
    vectors: &[Value],
    members: usize,
    member: usize,
) -> Parts {
    if members == 1 {
        return vectors.into();
    }
    let mut halved = Parts::new();
    if members.is_multiple_of(2) {
        for pair in vectors.chunks(2) {
            halved.push(out.shuffle(lane, pair[0], pair[1], |index| 2 * index + member % 2));
        }
        return pick(out, lane, &halved, members / 2, member / 2);
    }
    for sources in vectors.chunks(members) {
        halved.push(collect(out, lane, sources, |index| {
            members * index + member
        }));
    }
    halved
}

/// The vectors in which these members take turns.
pub fn merge(out: &mut Emitter, lane: Type, members: &[Parts]) -> Parts {
    let count = lanes_in(out, lane, members[0][0]);
    let mut vectors = Parts::new();
    if members.len() == 1 {
        return members[0].clone();
    }
    if members.len().is_multiple_of(2) {
        let [even, odd] = [0, 1].map(|parity| {
            let half = Vec::from_iter(members.iter().skip(parity).step_by(2).cloned());
            merge(out, lane, &half)
        });
        for (first, second) in even.into_iter().zip(odd) {
            for start in [0, count / 2] {
                vectors.push(out.shuffle(lane, first, second, |index| {
                    index % 2 * count + start + index / 2
                }));
            }
        }
        return vectors;
    }
    for part in 0..members[0].len() {
        let sources = Vec::from_iter(members.iter().map(|parts| parts[part]));
        for start in (0..members.len()).map(|vector| vector * count) {
            let place =
                |index| (start + index) % members.len() * count + (start + index) / members.len();
            vectors.push(collect(out, lane, &sources, place));
        }
    }
    vectors
}

/// The vector whose lanes come from these places among all the lanes of the sources.
fn collect(
    out: &mut Emitter,
    lane: Type,
    sources: &[Value],
    place: impl Fn(usize) -> usize,
) -> Value {
    let count = lanes_in(out, lane, sources[0]);
    let mut result = sources[0];
    for (position, &source) in sources.iter().enumerate().skip(1) {
        result = out.shuffle(lane, result, source, |index| match place(index) / count {
            from if from == position => count + place(index) % count,
            0 if position == 1 => place(index),
            _ => index,
        });
    }
    result
}
