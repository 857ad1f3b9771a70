//! Emits the nodes of a [`Graph`] as operations on vectors, each when it is first needed.

use quad_ir::vector::{self, Special, VectorOp};
use quad_ir::{BinaryOp, Comparison, Conversion, Emitter, Type, UnaryOp, Value};
use rustc_hash::FxHashMap;

use super::graph::{Graph, Kind, NodeId};
use super::idioms::extreme_for;
use super::range::Range;
use super::shape::{Parts, Shape};
use super::widths::{self, Widths};

/// The lanes of a truth: all ones where it holds, or if it is inverted, where it does not.
#[derive(Clone)]
pub struct Mask {
    pub parts: Parts,
    pub is_inverted: bool,
}

pub struct Lanes<'a, 'b> {
    pub out: &'a mut Emitter<'b>,
    pub graph: &'a Graph,
    pub widths: &'a Widths,
    pub shape: Shape,
    /// For a uniform value that is not at hand here, the one that is.
    pub stand_ins: &'a FxHashMap<Value, Value>,
    numbers: FxHashMap<(NodeId, Type), Parts>,
    masks: FxHashMap<(NodeId, Type), Mask>,
}

impl<'a, 'b> Lanes<'a, 'b> {
    pub fn new(
        out: &'a mut Emitter<'b>,
        graph: &'a Graph,
        widths: &'a Widths,
        shape: Shape,
        stand_ins: &'a FxHashMap<Value, Value>,
    ) -> Self {
        Lanes {
            out,
            graph,
            widths,
            shape,
            stand_ins,
            numbers: FxHashMap::default(),
            masks: FxHashMap::default(),
        }
    }

    /// Gives an input or a counter its lanes.
    pub fn supply(&mut self, node: NodeId, parts: Parts) {
        self.numbers.insert((node, self.widths.lanes[node]), parts);
    }

    /// A node in lanes of this type. Missing if vectors lack one of the operations.
    pub fn get(&mut self, node: NodeId, lane: Type) -> Option<Parts> {
        if let Some(parts) = self.numbers.get(&(node, lane)) {
            return Some(parts.clone());
        }
        let own = self.widths.lanes[node];
        let range = self.graph.range(node);
        let parts = match self.graph.kind(node) {
            Kind::Constant(bits) => self.constant(lane, bits),
            Kind::Uniform(value) => {
                let scalar = self.at_hand(value);
                let all = self.shape.splat(self.out, lane, scalar);
                self.repeated(all, lane)
            }
            _ if self.graph.is_truth(node) => {
                let mask = self.mask(node, lane)?;
                let one = self.constant(lane, 1);
                let op = if mask.is_inverted {
                    BinaryOp::Add
                } else {
                    BinaryOp::And
                };
                self.each(op, lane, &[&mask.parts, &one])?
            }
            _ if lane == own => self.compute(node, lane)?,
            _ if lane.size() > own.size() => {
                let half = vector::lane_of_size(lane.size() / 2);
                let parts = self.get(node, half)?;
                let op = if range.is_natural() {
                    Conversion::ZeroExtend
                } else {
                    Conversion::SignExtend
                };
                self.shape.widen(self.out, op, half, &parts)
            }
            _ => {
                let parts = self.get(node, own)?;
                self.shape
                    .truncate(self.out, parts, own, lane, self.widths.contents[node])
            }
        };
        self.numbers.insert((node, lane), parts.clone());
        Some(parts)
    }

    fn at_hand(&self, uniform: Value) -> Value {
        *self.stand_ins.get(&uniform).unwrap_or(&uniform)
    }

    fn repeated(&self, vector: Value, lane: Type) -> Parts {
        Parts::from_elem(vector, self.shape.part_count(lane) as usize)
    }

    pub fn constant(&mut self, lane: Type, bits: i64) -> Parts {
        let all = self.shape.constant(self.out, lane, bits);
        self.repeated(all, lane)
    }

    /// Applies an operation to each part.
    pub fn each(
        &mut self,
        op: impl Into<VectorOp>,
        lane: Type,
        operands: &[&Parts],
    ) -> Option<Parts> {
        let op = op.into();
        op.result_lane(lane)?;
        let mut parts = Parts::new();
        for index in 0..operands[0].len() {
            let operands = Parts::from_iter(operands.iter().map(|parts| parts[index]));
            parts.push(self.out.vector(op, lane, &operands));
        }
        Some(parts)
    }

    /// Applies an operation to nodes, in lanes of this type.
    pub fn apply(
        &mut self,
        op: impl Into<VectorOp>,
        lane: Type,
        nodes: &[NodeId],
    ) -> Option<Parts> {
        let mut operands = Vec::new();
        for &node in nodes {
            operands.push(self.get(node, lane)?);
        }
        self.each(op, lane, &Vec::from_iter(&operands))
    }

    fn compute(&mut self, node: NodeId, lane: Type) -> Option<Parts> {
        let graph = self.graph;
        match graph.kind(node) {
            Kind::Unary(op, operand) => self.apply(VectorOp::Unary(op), lane, &[operand]),
            Kind::Binary(BinaryOp::LShr | BinaryOp::AShr, operand, count)
                if widths::shift_count(graph, count).is_some() =>
            {
                self.apply(self.widths.shift_kind(graph, node), lane, &[operand, count])
            }
            Kind::Binary(BinaryOp::Mul, left, right)
                if let Some(product) = self.widening_product(lane, left, right) =>
            {
                Some(product)
            }
            Kind::Binary(op, left, right) => self.apply(op, lane, &[left, right]),
            Kind::Convert(op, operand) => self.convert(op, operand, lane),
            Kind::Select(condition, if_true, if_false) => {
                let mask = self.mask(condition, vector::integer_lane(lane))?;
                let mut arms = [self.get(if_true, lane)?, self.get(if_false, lane)?];
                if mask.is_inverted {
                    arms.reverse();
                }
                self.each(Special::Select, lane, &[&mask.parts, &arms[0], &arms[1]])
            }
            Kind::Extreme(which, left, right) => {
                let (_, op) = widths::order(graph, which.comparison()?, left, right);
                self.apply(extreme_for(op)?, lane, &[left, right])
            }
            Kind::Abs(operand) => self.apply(Special::Abs, lane, &[operand]),
            Kind::Distance(left, right) => {
                let (_, less) = widths::order(graph, Comparison::SLess, left, right);
                let most = self.apply(extreme_for(less.swapped())?, lane, &[left, right])?;
                let least = self.apply(extreme_for(less)?, lane, &[left, right])?;
                self.each(BinaryOp::Sub, lane, &[&most, &least])
            }
            Kind::Clamp(operand, _, is_signed) => {
                let mut from = graph.range(operand).signed_lane();
                let mut parts = self.get(operand, from)?;
                while from != lane {
                    let half = vector::lane_of_size(from.size() / 2);
                    let op = if is_signed || half != lane {
                        Special::ClampSigned
                    } else {
                        Special::ClampUnsigned
                    };
                    parts = self.shape.narrow(self.out, op.into(), from, &parts);
                    from = half;
                }
                Some(parts)
            }
            _ => None,
        }
    }

    /// The whole products of `i16`s, from their low and their high halves.
    fn widening_product(&mut self, lane: Type, left: NodeId, right: NodeId) -> Option<Parts> {
        let both = self.graph.range(left).union(self.graph.range(right));
        let is_narrow = |node: NodeId| {
            self.widths.lanes[node].size() <= 2 || widths::is_fixed(self.graph, node)
        };
        if lane != Type::I32
            || self.shape.width != 16
            || both.exact_lane().size() > 2
            || !is_narrow(left)
            || !is_narrow(right)
        {
            return None;
        }
        let op = if both.is_natural() {
            BinaryOp::UMulHigh
        } else {
            BinaryOp::SMulHigh
        };
        let lows = self.apply(BinaryOp::Mul, Type::I16, &[left, right])?;
        let highs = self.apply(op, Type::I16, &[left, right])?;
        let mut parts = Parts::new();
        for (low, high) in lows.into_iter().zip(highs) {
            for start in [0, 4] {
                parts.push(self.out.shuffle(Type::I16, low, high, |index| {
                    index % 2 * 8 + start + index / 2
                }));
            }
        }
        parts.truncate(self.shape.part_count(lane) as usize);
        Some(parts)
    }

    fn convert(&mut self, op: Conversion, operand: NodeId, to: Type) -> Option<Parts> {
        use Conversion::*;
        let mut from = self.graph.ty(operand);
        let mut op = op;
        match op {
            Truncate | ZeroExtend | SignExtend => return self.get(operand, to),
            Bitcast => return self.get(operand, from),
            SignedToFloat | UnsignedToFloat => {
                let mut range = self.graph.range(operand);
                if op == UnsignedToFloat {
                    range = range.as_unsigned(from);
                }
                if range.fits_signed(Type::I32) {
                    (op, from) = (SignedToFloat, Type::I32);
                }
            }
            _ => {}
        }
        let parts = self.get(operand, from)?;
        match from.size().cmp(&to.size()) {
            std::cmp::Ordering::Less => {
                VectorOp::WidenLow(op).result_lane(from)?;
                Some(self.shape.widen(self.out, op, from, &parts))
            }
            std::cmp::Ordering::Equal => self.each(VectorOp::Convert(op), from, &[&parts]),
            std::cmp::Ordering::Greater => {
                VectorOp::Narrow(op).result_lane(from)?;
                Some(
                    self.shape
                        .narrow(self.out, VectorOp::Narrow(op), from, &parts),
                )
            }
        }
    }

    /// A truth in integer lanes of this type.
    pub fn mask(&mut self, node: NodeId, lane: Type) -> Option<Mask> {
        if let Some(mask) = self.masks.get(&(node, lane)) {
            return Some(mask.clone());
        }
        let own = self.widths.lanes[node];
        let mask = if let Some(value) = widths::uniform_condition(self.graph, node) {
            let holds = self
                .out
                .compare_with(Comparison::NotEqual, self.at_hand(value), 0);
            let ones = self.out.unary(UnaryOp::Neg, holds);
            let all = self.shape.splat(self.out, Type::I32, ones);
            Mask {
                parts: self.repeated(all, lane),
                is_inverted: false,
            }
        } else if lane == own || widths::is_fixed(self.graph, node) {
            self.compute_mask(node, lane)?
        } else {
            let Mask { parts, is_inverted } = self.mask(node, own)?;
            let parts = self
                .shape
                .extend(self.out, parts, own, lane, Conversion::SignExtend);
            let parts = self
                .shape
                .truncate(self.out, parts, own, lane, Some(Range::new(-1, 0)));
            Mask { parts, is_inverted }
        };
        self.masks.insert((node, lane), mask.clone());
        Some(mask)
    }

    /// The same, but never inverted.
    pub fn plain_mask(&mut self, node: NodeId, lane: Type) -> Option<Parts> {
        let mask = self.mask(node, lane)?;
        if !mask.is_inverted {
            return Some(mask.parts);
        }
        self.each(VectorOp::Unary(UnaryOp::Not), lane, &[&mask.parts])
    }

    fn compute_mask(&mut self, node: NodeId, lane: Type) -> Option<Mask> {
        use Comparison::*;
        match self.graph.kind(node) {
            Kind::Compare(op, left, right) => {
                let (lane, op) = widths::comparison(self.graph, op, left, right);
                // Processors have the opposites of these.
                let is_inverted = matches!(op, NotEqual | SLessEqual | SGreaterEqual);
                let op = if is_inverted { op.negated()? } else { op };
                let parts = self.apply(VectorOp::Compare(op), lane, &[left, right])?;
                Some(Mask { parts, is_inverted })
            }
            Kind::Not(operand) => {
                let mut mask = self.mask(operand, lane)?;
                mask.is_inverted = !mask.is_inverted;
                Some(mask)
            }
            Kind::Logic(op, left, right) => {
                let left = self.mask(left, lane)?;
                let right = self.mask(right, lane)?;
                self.combine_masks(op, lane, left, right)
            }
            _ => None,
        }
    }

    fn combine_masks(
        &mut self,
        op: BinaryOp,
        lane: Type,
        mut left: Mask,
        mut right: Mask,
    ) -> Option<Mask> {
        if op == BinaryOp::Xor {
            let parts = self.each(op, lane, &[&left.parts, &right.parts])?;
            return Some(Mask {
                parts,
                is_inverted: left.is_inverted != right.is_inverted,
            });
        }
        // `a || b` is `!(!a && !b)`.
        let is_or = op == BinaryOp::Or;
        left.is_inverted ^= is_or;
        right.is_inverted ^= is_or;
        if right.is_inverted {
            std::mem::swap(&mut left, &mut right);
        }
        let parts = match (left.is_inverted, right.is_inverted) {
            (true, true) => self.each(BinaryOp::Or, lane, &[&left.parts, &right.parts])?,
            (true, false) => {
                let zero = self.constant(lane, 0);
                self.each(Special::Select, lane, &[&left.parts, &zero, &right.parts])?
            }
            _ => self.each(BinaryOp::And, lane, &[&left.parts, &right.parts])?,
        };
        Some(Mask {
            parts,
            is_inverted: right.is_inverted != is_or,
        })
    }
}
