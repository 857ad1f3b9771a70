//! Chooses how wide each node's lanes are. C computes in `int`, but the narrower the lanes, the more fit in a vector.
//!
//! ```c
//! out[i] = (a[i] + b[i]) / 2;    // With bytes, the sum and the shift need 16 bits.
//! ```
//!
//! There are two reasons to need fewer bits. The *range* of a number may be small, so that extending a narrow lane gives it
//! back. Or its users may *demand* only its low bits, which for sums and products come from low bits alone. Ranges flow
//! forwards through the graph, and demands backwards.
//!
//! # Invariant
//!
//! Extending a node's lanes, with zeros unless its range has negative numbers, gives all the bits that are demanded of it.

use quad_base::IdVec;
use quad_ir::{BinaryOp, Comparison, Conversion, Type, UnaryOp, Value};

use super::graph::{Graph, Kind, NodeId};
use super::idioms::{as_signed, as_unsigned};
use super::range::{LANES, Range, lane_with};

pub struct Widths {
    /// How many low bits of each node are needed. None are, of a node that is not used.
    demanded: IdVec<NodeId, u32>,
    pub lanes: IdVec<NodeId, Type>,
    /// What the lanes hold as numbers, where that is known. The bits that are not demanded may be wrong.
    pub contents: IdVec<NodeId, Option<Range>>,
    /// Whether every bit of the lanes is right.
    is_clean: IdVec<NodeId, bool>,
}

/// Whether the low bits of the result come from the low bits of the operands.
fn is_modular(graph: &Graph, kind: Kind) -> bool {
    use BinaryOp::*;
    match kind {
        Kind::Unary(UnaryOp::Neg | UnaryOp::Not, _)
        | Kind::Binary(Add | Sub | Mul | And | Or | Xor, ..) => true,
        Kind::Select(_, if_true, _) => graph.ty(if_true).is_integer(),
        Kind::Binary(Shl, _, count) => shift_count(graph, count).is_some(),
        _ => false,
    }
}

pub fn shift_count(graph: &Graph, count: NodeId) -> Option<u32> {
    graph
        .integer(count)
        .filter(|count| (0..64).contains(count))
        .map(|count| count as u32)
}

/// The narrowest lanes in which two nodes keep their order, and the comparison that then gives the same answer.
pub fn order(graph: &Graph, op: Comparison, left: NodeId, right: NodeId) -> (Type, Comparison) {
    if op.is_float() {
        return (graph.ty(left), op);
    }
    let both = graph.range(left).union(graph.range(right));
    let lane = both.exact_lane();
    match (both.is_natural(), both.fits_signed(lane)) {
        (true, true) => (lane, as_signed(op)),
        (true, false) => (lane, as_unsigned(op)),
        _ => (lane, op),
    }
}

/// As [`order`], but a test for a span that starts at zero needs only as many bits as tell the possible numbers apart.
pub fn comparison(
    graph: &Graph,
    op: Comparison,
    left: NodeId,
    right: NodeId,
) -> (Type, Comparison) {
    let usual = order(graph, op, left, right);
    let range = graph.range(left);
    let lane = Range::new(0, range.most - range.least).exact_lane();
    match graph.integer(right) {
        Some(limit @ 0..)
            if !op.is_signed()
                && Range::new(0, limit.into()).is_within(range)
                && lane.size() < usual.0.size() =>
        {
            (lane, op)
        }
        _ => usual,
    }
}

impl Widths {
    /// All the bits of the `roots` are demanded.
    pub fn of(graph: &Graph, roots: &[NodeId]) -> Widths {
        let count = graph.nodes.len();
        let mut widths = Widths {
            demanded: IdVec::filled(0, count),
            lanes: IdVec::filled(Type::Void, count),
            contents: IdVec::filled(None, count),
            is_clean: IdVec::filled(false, count),
        };
        for &root in roots {
            widths.demanded[root] = graph.ty(root).bits();
        }
        for node in graph.nodes.ids().rev() {
            if widths.is_used(node) {
                widths.pass_demand_on(graph, node);
            }
        }
        for node in graph.nodes.ids() {
            if widths.is_used(node) {
                widths.lanes[node] = widths.choose_lane(graph, node);
                widths.find_contents(graph, node);
            }
        }
        widths
    }

    pub fn is_used(&self, node: NodeId) -> bool {
        self.demanded[node] > 0
    }

    /// The sizes of the narrowest and the widest lanes that vary.
    pub fn extremes(&self, graph: &Graph) -> Option<(u32, u32)> {
        let varies = |&node: &NodeId| self.is_used(node) && !is_fixed(graph, node);
        let sizes = graph
            .nodes
            .ids()
            .filter(varies)
            .map(|node| self.lanes[node].size());
        Some((sizes.clone().min()?, sizes.max()?))
    }

    fn pass_demand_on(&mut self, graph: &Graph, node: NodeId) {
        let kind = graph.kind(node);
        let own = self.demanded[node];
        let bits = match kind {
            Kind::Binary(BinaryOp::And, _, mask) if let Some(mask @ 1..) = graph.integer(mask) => {
                own.min(mask.ilog2() + 1)
            }
            _ if is_modular(graph, kind) => own,
            Kind::Binary(BinaryOp::LShr | BinaryOp::AShr, _, count)
                if let Some(count) = shift_count(graph, count) =>
            {
                own + count
            }
            Kind::Convert(
                Conversion::Truncate | Conversion::SignExtend | Conversion::ZeroExtend,
                _,
            ) => own,
            Kind::Compare(op, left, right) => comparison(graph, op, left, right).0.bits(),
            _ => 64,
        };
        for operand in kind.operands() {
            self.demanded[operand] = self.demanded[operand].max(bits.min(graph.ty(operand).bits()));
        }
    }

    fn choose_lane(&self, graph: &Graph, node: NodeId) -> Type {
        let ty = graph.ty(node);
        let kind = graph.kind(node);
        let wider = |one: Type, other: Type| {
            if one.size() > other.size() {
                one
            } else {
                other
            }
        };
        let narrower = |one: Type, other: Type| {
            if one.size() < other.size() {
                one
            } else {
                other
            }
        };
        let needed = narrower(
            lane_with(self.demanded[node]),
            graph.range(node).exact_lane(),
        );
        match kind {
            _ if uniform_condition(graph, node).is_some() => Type::I64,
            Kind::Compare(op, left, right) => {
                quad_ir::vector::integer_lane(comparison(graph, op, left, right).0)
            }
            Kind::Not(operand) => self.lanes[operand],
            Kind::Logic(_, left, right) => narrower(self.lanes[left], self.lanes[right]),
            _ if ty.is_float() => ty,
            Kind::Constant(_) | Kind::Uniform(_) | Kind::Counter(_) => needed,
            // Narrowing each operand would cost more than narrowing the result.
            _ if is_modular(graph, kind) => {
                let mut operands = kind.operands();
                operands.retain(|operand| !is_fixed(graph, *operand));
                let given = operands
                    .iter()
                    .map(|&operand| self.lanes[operand])
                    .reduce(narrower);
                let lane = wider(needed, given.unwrap_or(needed));
                match kind {
                    Kind::Binary(BinaryOp::Shl, _, count) => narrower(
                        ty,
                        wider(lane, lane_with(shift_count(graph, count).unwrap_or(0) + 1)),
                    ),
                    _ => narrower(ty, lane),
                }
            }
            Kind::Binary(op @ (BinaryOp::LShr | BinaryOp::AShr), operand, count)
                if let Some(count) = shift_count(graph, count) =>
            {
                let range = graph.range(operand);
                let exact = if op == BinaryOp::AShr || range.is_natural() {
                    range.exact_lane()
                } else {
                    ty
                };
                let lane = narrower(lane_with(self.demanded[node] + count), exact);
                narrower(
                    ty,
                    wider(wider(lane, self.lanes[operand]), lane_with(count + 1)),
                )
            }
            Kind::Convert(Conversion::Truncate, operand) => narrower(ty, self.lanes[operand]),
            Kind::Convert(Conversion::SignExtend | Conversion::ZeroExtend, operand) => {
                narrower(graph.ty(operand), wider(needed, self.lanes[operand]))
            }
            Kind::Extreme(which, left, right) => {
                order(
                    graph,
                    which.comparison().expect("it is an extreme"),
                    left,
                    right,
                )
                .0
            }
            Kind::Distance(left, right) => order(graph, Comparison::SLess, left, right).0,
            Kind::Abs(operand) => graph.range(operand).signed_lane(),
            Kind::Clamp(_, lane, _) => lane,
            _ => ty,
        }
    }

    fn find_contents(&mut self, graph: &Graph, node: NodeId) {
        let lane = self.lanes[node];
        let kind = graph.kind(node);
        let range = graph.range(node);
        let is_exact = |node| graph.range(node).exact_lane().size() <= self.lanes[node].size();
        let is_clean_here = |&operand: &NodeId| {
            let is_wide_enough = self.lanes[operand].size() >= lane.size() || is_exact(operand);
            matches!(graph.kind(operand), Kind::Constant(_) | Kind::Uniform(_))
                || graph.is_truth(operand)
                || self.is_clean[operand] && is_wide_enough
        };
        let operands = kind.operands();
        let mut is_clean = operands.iter().all(is_clean_here);
        if let Kind::Binary(op @ (BinaryOp::LShr | BinaryOp::AShr), operand, count) = kind
            && let Some(count) = shift_count(graph, count).filter(|&count| count < lane.bits())
        {
            is_clean &= graph.range(operand).exact_lane().size() <= lane.size()
                && (graph.range(operand).is_natural()
                    || op == self.shift_kind(graph, node)
                        && (op == BinaryOp::AShr || lane == graph.ty(node)));
            self.contents[node] = Some(match self.shift_kind(graph, node) {
                BinaryOp::LShr => Range::unsigned(lane.bits() - count),
                _ => Range::signed(lane.bits() - count),
            });
        }
        self.is_clean[node] =
            is_clean || graph.is_truth(node) || self.demanded[node] >= lane.bits();
        if self.is_clean[node] && range.fits_signed(lane) && LANES.contains(&lane) {
            self.contents[node] = Some(range);
        }
    }

    /// How a shift to the right by a constant fills its lanes.
    pub fn shift_kind(&self, graph: &Graph, node: NodeId) -> BinaryOp {
        let Kind::Binary(BinaryOp::AShr, operand, count) = graph.kind(node) else {
            return BinaryOp::LShr;
        };
        // If no filled bit is demanded, the choice is the one that lets the next narrowing be a clamp.
        let reach = self.demanded[node] + shift_count(graph, count).unwrap_or(64);
        let is_free = reach <= self.lanes[node].bits() && self.lanes[node] != Type::I32;
        if is_free || graph.range(operand).is_natural() {
            BinaryOp::LShr
        } else {
            BinaryOp::AShr
        }
    }
}

/// Whether a node can be had in any width at no cost.
pub fn is_fixed(graph: &Graph, node: NodeId) -> bool {
    match graph.kind(node) {
        Kind::Constant(_) | Kind::Uniform(_) => true,
        Kind::Not(operand) => is_fixed(graph, operand),
        _ => uniform_condition(graph, node).is_some(),
    }
}

/// The scalar, if a node is the truth that it is not zero.
pub fn uniform_condition(graph: &Graph, node: NodeId) -> Option<Value> {
    match graph.kind(node) {
        Kind::Compare(Comparison::NotEqual, left, right)
            if let Kind::Uniform(value) = graph.kind(left)
                && graph.integer(right) == Some(0) =>
        {
            Some(value)
        }
        _ => None,
    }
}
