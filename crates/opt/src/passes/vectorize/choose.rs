//! Chooses the vector loops for a plan, by emitting a turn in each likely shape and counting what it costs.

use quad_ir::{Emitter, Type};
use quad_target::Target;

use super::obstacle::Obstacle;
use super::plan::Plan;
use super::shape::Shape;
use super::turn::{Given, Turn};

/// A vector turn may cost this many hundredths of the turns that it replaces.
const WORTHWHILE: u32 = 75;
/// Below this cost, a turn gets twice the lanes, so that its test and its chains of dependence count for less.
const CHEAP_TURN: u32 = 12;
/// A main loop that may leave this many turns is followed by a smaller one, unless it costs more than the next.
const LONG_REMAINDER: u32 = 16;
const LARGEST_SECOND_LOOP: u32 = 30;
/// With short vectors, the widest lanes take at most this many parts.
const MOST_PARTS: u32 = 4;

struct Trials<'a, 'b> {
    out: &'a mut Emitter<'b>,
    plan: &'a Plan<'a>,
    given: &'a Given,
    target: Target,
    /// The number of turns that vectors may do, if it is known.
    turns: Option<u64>,
}

/// The main loop, and perhaps a smaller one for what that leaves.
pub fn choose(
    out: &mut Emitter,
    plan: &Plan,
    given: &Given,
    target: Target,
    widths: &[u32],
) -> Result<Vec<Shape>, Obstacle> {
    let turns = plan
        .counted
        .known_turns()
        .map(|turns| turns.saturating_sub(plan.leaves_last_turn.into()));
    let mut trials = Trials {
        out,
        plan,
        given,
        target,
        turns,
    };
    let mut outcomes = Vec::from_iter(widths.iter().map(|&width| trials.of_width(width)));
    let shortest = outcomes.last().copied().unwrap_or(Err(Obstacle::Operation));
    outcomes.retain(Result::is_ok);
    let for_each_lane = |&(shape, cost): &(Shape, u32)| 1024 * cost / shape.count;
    let Some((mut main, mut cost)) = outcomes.into_iter().flatten().min_by_key(for_each_lane)
    else {
        return shortest.map(|_| Vec::new());
    };
    // Without a reduction, a loop is soon as fast as its stores.
    let (most_doublings, cheap) = if plan.reductions.is_empty() {
        (1, CHEAP_TURN)
    } else {
        (2, CHEAP_TURN + 4)
    };
    for _ in 0..most_doublings {
        let doubled = Shape {
            count: 2 * main.count,
            ..main
        };
        if cost >= cheap
            || doubled.count > trials.most_lanes()
            || turns.is_some_and(|turns| turns % u64::from(doubled.count) >= u64::from(main.count))
        {
            break;
        }
        main = doubled;
        cost *= 2;
    }
    let left = turns.map_or(main.count - 1, |turns| {
        (turns % u64::from(main.count)) as u32
    });
    match shortest {
        Ok((second, cost))
            if second.count <= left
                && (main.count >= LONG_REMAINDER || turns.is_some())
                && cost <= LARGEST_SECOND_LOOP =>
        {
            Ok(vec![main, second])
        }
        _ => Ok(vec![main]),
    }
}

impl Trials<'_, '_> {
    fn most_lanes(&self) -> u32 {
        let most = self.plan.dependences.most_lanes;
        self.turns
            .map_or(most, |turns| turns.min(most.into()) as u32)
    }

    /// The shape in which the narrowest lanes fill a vector of this width, with its cost.
    fn of_width(&mut self, width: u32) -> Result<(Shape, u32), Obstacle> {
        let (narrowest, widest) = self.plan.lane_sizes();
        let mut count = width / narrowest;
        if width == 16 {
            count = count
                .min(MOST_PARTS * width / widest)
                .min(1 << self.most_lanes().max(2).ilog2());
        }
        if count > self.most_lanes() {
            return Err(Obstacle::FewTurns);
        }
        let shape = Shape { width, count };
        let done = self.out.integer(Type::I64, 0);
        let turn = Turn::of(self.out, self.plan, self.given, shape, done)?;
        let cost = turn.cost(self.out.function, self.target)?;
        if !self.plan.ignores_cost && 100 * cost > WORTHWHILE * count * self.plan.scalar_cost {
            return Err(Obstacle::Slower);
        }
        Ok((shape, cost))
    }
}
