//! Reductions: variables that gather something from every turn, such as a sum or a maximum.
//!
//! ```c
//! for (…) if (a[i] > 0) sum += a[i];    // Each turn contributes select(a[i] > 0, a[i], 0).
//! ```
//!
//! The *contribution* of a turn is what the variable would become if it started the turn as the operation's identity. Each
//! lane gathers the contributions of its own turns, and after the loop the lanes are combined. That changes the order, which
//! is exact for integers, and for floats needs permission.

use quad_ir::vector::{Special, VectorOp};
use quad_ir::{BinaryOp, Conversion, Emitter, Type, UnaryOp, Value, eval};

use super::graph::{Graph, Kind, NodeId};
use super::idioms::{as_unsigned, extreme_for};
use super::lanes::Lanes;
use super::obstacle::Obstacle;
use super::shape::{self, Parts, Shape};

/// More accumulators than this would hide no more of the operation's latency.
pub const MOST_ACCUMULATORS: usize = 4;

#[derive(Clone, Copy)]
pub struct Reduction {
    pub param: Value,
    /// A binary operation, a minimum or a maximum.
    pub op: VectorOp,
    pub contribution: NodeId,
}

/// What a turn of the vector loop adds to the accumulators, and how.
pub struct Terms {
    pub parts: Parts,
    pub lane: Type,
    pub op: VectorOp,
    /// How many lanes of each part count.
    count: u32,
}

struct Search<'a> {
    graph: &'a mut Graph,
    carried: NodeId,
    op: Option<VectorOp>,
    steps_left: u32,
}

fn identity(op: VectorOp, lane: Type) -> i64 {
    let sign = 1 << (lane.bits() - 1);
    let bits: u128 = match op {
        VectorOp::Binary(BinaryOp::Mul) => 1,
        VectorOp::Binary(BinaryOp::FMul) => eval::parse_float(lane, "1").unwrap_or(0),
        VectorOp::Binary(BinaryOp::And) | VectorOp::Special(Special::UMin) => u128::MAX,
        VectorOp::Binary(BinaryOp::FAdd) | VectorOp::Special(Special::SMax) => sign,
        VectorOp::Special(Special::SMin) => sign - 1,
        VectorOp::Special(Special::FMin) => eval::infinity(lane),
        VectorOp::Special(Special::FMax) => eval::infinity(lane) | sign,
        _ => 0,
    };
    bits as i64
}

impl Reduction {
    /// `carried` is the node of the variable at the start of a turn, and `next` at its end.
    pub fn find(
        graph: &mut Graph,
        param: Value,
        carried: NodeId,
        next: NodeId,
    ) -> Result<Reduction, Obstacle> {
        let mut search = Search {
            graph,
            carried,
            op: None,
            steps_left: 200,
        };
        match (search.contribution(next), search.op) {
            (Some(Some(contribution)), Some(op)) => Ok(Reduction {
                param,
                op,
                contribution,
            }),
            _ => Err(Obstacle::Recurrence),
        }
    }

    pub fn terms(&self, lanes: &mut Lanes) -> Option<Terms> {
        let graph = lanes.graph;
        let mut op = self.op;
        let mut lane = graph.ty(self.contribution);
        match op {
            VectorOp::Binary(BinaryOp::Add) if let Some(terms) = self.sums_of_neighbours(lanes) => {
                return Some(terms);
            }
            _ if lane.is_float() => {}
            VectorOp::Binary(BinaryOp::Add | BinaryOp::Mul) => {}
            // The result of the others is no wider than their operands.
            _ => lane = graph.range(self.contribution).exact_lane(),
        }
        if let VectorOp::Special(which) = op
            && graph.range(self.contribution).is_natural()
        {
            op = extreme_for(as_unsigned(which.comparison()?))?.into();
        }
        let parts = lanes.get(self.contribution, lane)?;
        Some(Terms {
            parts,
            lane,
            op,
            count: lanes.shape.lanes_in_part(lane),
        })
    }

    /// A sum does not care which lane a number ends in, so narrow neighbours can be added as they are widened.
    fn sums_of_neighbours(&self, lanes: &mut Lanes) -> Option<Terms> {
        let graph = lanes.graph;
        let total = graph.ty(self.contribution);
        let term = graph.unextended(self.contribution);
        let own = lanes.widths.lanes[term];
        let are_within = |pair: [NodeId; 2], fits: fn(super::range::Range) -> bool| {
            pair.iter().all(|&node| fits(graph.range(node)))
        };
        let are_bytes =
            |pair| total != Type::I8 && are_within(pair, |range| range.fits_unsigned(Type::I8));
        let are_words =
            |pair| total == Type::I32 && are_within(pair, |range| range.fits_signed(Type::I16));
        let (op, lane, left, right) = match graph.kind(term) {
            Kind::Distance(left, right) if are_bytes([left, right]) => {
                (Special::SumDistances, Type::I8, left, Some(right))
            }
            _ if own == Type::I8 && are_bytes([term; 2]) => {
                (Special::SumDistances, Type::I8, term, None)
            }
            Kind::Binary(BinaryOp::Mul, left, right)
                if graph.ty(term) == total && are_words([left, right]) =>
            {
                (Special::SumProducts, Type::I16, left, Some(right))
            }
            _ if own.size() <= 2 && are_words([term; 2]) => {
                (Special::SumProducts, Type::I16, term, None)
            }
            _ => return None,
        };
        if lanes.shape.is_partial(lane) {
            return None;
        }
        let left = lanes.get(left, lane)?;
        let right = match right {
            Some(right) => lanes.get(right, lane)?,
            None => lanes.constant(lane, (op == Special::SumProducts).into()),
        };
        let parts = lanes.each(op, lane, &[&left, &right])?;
        let lane = VectorOp::from(op).result_lane(lane)?;
        Some(Terms {
            parts,
            lane,
            op: self.op,
            count: lanes.shape.width / lane.size(),
        })
    }

    /// What the variable is after the vector loop, if it was `initial` before.
    pub fn finish(
        &self,
        out: &mut Emitter,
        graph: &Graph,
        terms: &Terms,
        accumulators: &[Value],
        initial: Value,
    ) -> Value {
        let Terms {
            lane, op, count, ..
        } = *terms;
        let mut all = accumulators[0];
        for &next in &accumulators[1..] {
            all = out.vector(op, lane, &[all, next]);
        }
        // Each round combines the upper half of the lanes that count with the lower.
        let mut distance = count * lane.size() / 2;
        while distance >= lane.size() {
            let upper = if distance >= 4 {
                out.shuffle(Type::I32, all, all, |index| index ^ (distance as usize / 4))
            } else {
                let shape = Shape {
                    width: out.function.ty(all).size(),
                    count,
                };
                let bits = shape.constant(out, Type::I32, (8 * distance).into());
                out.vector(BinaryOp::LShr, Type::I32, &[all, bits])
            };
            all = out.vector(op, lane, &[all, upper]);
            distance /= 2;
        }
        let mut scalar = shape::extract(out, lane, all, 0);
        let ty = graph.ty(self.contribution);
        if ty.is_integer() {
            let is_natural = graph.range(self.contribution).is_natural();
            let extension = if is_natural {
                Conversion::ZeroExtend
            } else {
                Conversion::SignExtend
            };
            scalar = out.resize(scalar, ty, extension);
        }
        match self.op {
            VectorOp::Special(which) if let Some(op) = which.comparison() => {
                let holds = out.compare(op, scalar, initial);
                out.select(holds, scalar, initial)
            }
            VectorOp::Binary(op) => out.binary(op, initial, scalar),
            other => unreachable!("{other:?} reduces nothing"),
        }
    }
}

impl Terms {
    pub fn identity(&self, out: &mut Emitter, shape: Shape) -> Value {
        shape.constant(out, self.lane, identity(self.op, self.lane))
    }
}

impl Search<'_> {
    /// Missing if the node is no chain of one operation from the variable. The inner option is missing for the variable itself.
    fn contribution(&mut self, node: NodeId) -> Option<Option<NodeId>> {
        if node == self.carried {
            return Some(None);
        }
        self.steps_left = self.steps_left.checked_sub(1)?;
        let ty = self.graph.ty(node);
        let found = match self.graph.kind(node) {
            Kind::Binary(op @ (BinaryOp::Sub | BinaryOp::FSub), left, right)
                if !self.is_carried(right) =>
            {
                let (add, negate) = match op {
                    BinaryOp::Sub => (BinaryOp::Add, UnaryOp::Neg),
                    _ => (BinaryOp::FAdd, UnaryOp::FNeg),
                };
                let negated = self.graph.unary(negate, ty, right);
                self.step(add.into(), left, negated)?
            }
            Kind::Binary(op, left, right)
                if op.is_commutative()
                    && !matches!(op, BinaryOp::SMulHigh | BinaryOp::UMulHigh) =>
            {
                self.step(op.into(), left, right)?
            }
            Kind::Extreme(which, left, right) if ty == self.graph.ty(self.carried) => {
                self.step(which.into(), left, right)?
            }
            Kind::Select(condition, if_true, if_false) if !self.is_carried(condition) => {
                let arms = [self.contribution(if_true)?, self.contribution(if_false)?];
                let nothing = self.graph.constant(ty, identity(self.op?, ty));
                self.graph.select(
                    condition,
                    arms[0].unwrap_or(nothing),
                    arms[1].unwrap_or(nothing),
                )
            }
            // A narrow variable is computed in `int`, which changes none of its own bits.
            Kind::Convert(
                op @ (Conversion::Truncate | Conversion::SignExtend | Conversion::ZeroExtend),
                operand,
            ) if ty.size() >= self.graph.ty(self.carried).size() => {
                let inner = self.contribution(operand)?;
                return Some(inner.map(|inner| self.graph.convert(op, inner, ty)));
            }
            _ => return None,
        };
        Some(Some(found))
    }

    fn is_carried(&self, node: NodeId) -> bool {
        self.graph.nodes[node].is_carried
    }

    fn step(&mut self, op: VectorOp, left: NodeId, right: NodeId) -> Option<NodeId> {
        let (chain, term) = if self.is_carried(left) {
            (left, right)
        } else {
            (right, left)
        };
        if self.is_carried(term) || *self.op.get_or_insert(op) != op {
            return None;
        }
        let Some(earlier) = self.contribution(chain)? else {
            return Some(term);
        };
        Some(match op {
            VectorOp::Binary(op) => self.graph.binary(op, self.graph.ty(chain), earlier, term),
            VectorOp::Special(which) => self.graph.extreme(which, earlier, term),
            _ => return None,
        })
    }
}
