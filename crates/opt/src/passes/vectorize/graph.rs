//! What one lane computes, as a graph without branches. Both vectorisers build one, and then emit it for all the lanes.
//!
//! Equal nodes are one node, and each comes after its operands. An integer node knows its [`Range`]. A *truth* is a node that
//! is 0 or 1 and is held as a mask.

use quad_base::{IdVec, define_id};
use quad_ir::vector::{self, Special};
use quad_ir::{BinaryOp, Comparison, Conversion, Function, Op, Type, UnaryOp, Value, eval};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::range::Range;

/// How far back the range of a value from outside is followed.
const DEEPEST_OUTSIDE: u32 = 3;

define_id! { pub struct NodeId; }

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Sign-extended, or a float's bits.
    Constant(i64),
    /// A scalar that is the same in every lane.
    Uniform(Value),
    /// Lanes that the vectoriser supplies, in their whole width. The value is only its name for them.
    Input(Value),
    /// The same, but in whatever width is asked for.
    Counter(Value),
    /// What a loop's last turn has left. It cannot be emitted.
    Carried(Value),

    Unary(UnaryOp, NodeId),
    Binary(BinaryOp, NodeId, NodeId),
    Convert(Conversion, NodeId),
    Select(NodeId, NodeId, NodeId),
    /// A minimum or a maximum.
    Extreme(Special, NodeId, NodeId),
    Abs(NodeId),
    /// `abs(a - b)`, where the difference is exact.
    Distance(NodeId, NodeId),
    /// The nearest number that a narrow lane holds, with or without a sign.
    Clamp(NodeId, Type, bool),

    Compare(Comparison, NodeId, NodeId),
    Not(NodeId),
    /// `and`, `or` or `xor` of two truths.
    Logic(BinaryOp, NodeId, NodeId),
}

impl Kind {
    pub fn operands(self) -> SmallVec<[NodeId; 3]> {
        use Kind::*;
        match self {
            Constant(_) | Uniform(_) | Input(_) | Counter(_) | Carried(_) => SmallVec::new(),
            Unary(_, only) | Convert(_, only) | Abs(only) | Clamp(only, ..) | Not(only) => {
                SmallVec::from_slice(&[only])
            }
            Binary(_, left, right)
            | Extreme(_, left, right)
            | Distance(left, right)
            | Compare(_, left, right)
            | Logic(_, left, right) => SmallVec::from_slice(&[left, right]),
            Select(condition, if_true, if_false) => {
                SmallVec::from_slice(&[condition, if_true, if_false])
            }
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Node {
    pub kind: Kind,
    /// A pointer is an `i64`.
    pub ty: Type,
    pub range: Range,
    /// Whether it depends on a [`Kind::Carried`].
    pub is_carried: bool,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: IdVec<NodeId, Node>,
    known: FxHashMap<(Kind, Type), NodeId>,
    /// Either of two floats that are equal may be chosen, though they may be zeros of different signs.
    pub ignores_ties: bool,
}

/// The lane that holds a scalar of this type.
pub fn lane_for(ty: Type) -> Option<Type> {
    match ty {
        Type::Ptr => Some(Type::I64),
        _ => vector::is_lane(ty).then_some(ty),
    }
}

impl Graph {
    pub fn kind(&self, node: NodeId) -> Kind {
        self.nodes[node].kind
    }

    pub fn ty(&self, node: NodeId) -> Type {
        self.nodes[node].ty
    }

    pub fn range(&self, node: NodeId) -> Range {
        self.nodes[node].range
    }

    pub fn integer(&self, node: NodeId) -> Option<i64> {
        match self.kind(node) {
            Kind::Constant(integer) if self.ty(node).is_integer() => Some(integer),
            _ => None,
        }
    }

    pub fn is_truth(&self, node: NodeId) -> bool {
        matches!(
            self.kind(node),
            Kind::Compare(..) | Kind::Not(_) | Kind::Logic(..)
        )
    }

    /// The node that has the same number, behind any conversions that keep it.
    pub fn unextended(&self, mut node: NodeId) -> NodeId {
        while let Kind::Convert(Conversion::SignExtend | Conversion::ZeroExtend, operand) =
            self.kind(node)
            && self.range(operand) == self.range(node)
        {
            node = operand;
        }
        node
    }

    pub fn add(&mut self, kind: Kind, ty: Type, range: Range) -> NodeId {
        let is_carried = matches!(kind, Kind::Carried(_))
            || kind
                .operands()
                .iter()
                .any(|&operand| self.nodes[operand].is_carried);
        let node = Node {
            kind,
            ty,
            range,
            is_carried,
        };
        *self
            .known
            .entry((kind, ty))
            .or_insert_with(|| self.nodes.push(node))
    }

    /// A node that may be anything of its type.
    pub fn add_any(&mut self, kind: Kind, ty: Type) -> NodeId {
        self.add(kind, ty, Range::signed(ty.bits()))
    }

    pub fn constant(&mut self, ty: Type, bits: i64) -> NodeId {
        let integer = eval::sign_extend(ty, bits as u128);
        self.add(
            Kind::Constant(integer as i64),
            ty,
            Range::new(integer, integer),
        )
    }

    /// A scalar that is the same in every lane.
    pub fn uniform(&mut self, function: &Function, value: Value) -> Option<NodeId> {
        self.outside(function, value, DEEPEST_OUTSIDE)
    }

    fn outside(&mut self, function: &Function, value: Value, depth: u32) -> Option<NodeId> {
        let ty = lane_for(function.ty(value))?;
        match function.op(value) {
            Op::Const(bits) => return Some(self.constant(ty, bits)),
            Op::Undefined => return Some(self.constant(ty, 0)),
            _ => {}
        }
        let mut range = Range::signed(ty.bits());
        if depth > 0 && ty.is_integer() && function.op(value).is_pure() {
            let mut operands = Vec::new();
            function.for_each_operand(value, |operand| {
                operands.push(self.outside(function, operand, depth - 1))
            });
            if let Some(operands) = operands.into_iter().collect::<Option<Vec<_>>>()
                && let Some(computed) = self.operation(function.op(value), ty, &operands)
            {
                range = self.range(computed);
            }
        }
        Some(self.add(Kind::Uniform(value), ty, range))
    }

    /// What a scalar operation gives, if lanes can do it. `operands` stand for its own.
    pub fn operation(&mut self, op: Op, ty: Type, operands: &[NodeId]) -> Option<NodeId> {
        let ty = lane_for(ty)?;
        let node = match (op, operands) {
            (Op::Unary { op, .. }, &[operand]) => self.unary(op, ty, operand),
            (Op::Binary { op, .. }, _) if op.is_division() => return None,
            (Op::Binary { op, .. }, &[left, right]) => self.binary(op, ty, left, right),
            (Op::Compare { op, .. }, &[left, right]) => self.compare(op, left, right),
            (Op::Convert { op, .. }, &[operand]) => self.convert(op, operand, ty),
            (Op::Select { .. }, &[condition, if_true, if_false]) => {
                let condition = self.truth(condition);
                self.select(condition, if_true, if_false)
            }
            (Op::Offset { scale, .. }, &[base, index]) => {
                let scale = self.constant(ty, scale.into());
                let bytes = self.binary(BinaryOp::Mul, ty, index, scale);
                self.binary(BinaryOp::Add, ty, base, bytes)
            }
            (Op::Distance { .. }, &[left, right]) => self.binary(BinaryOp::Sub, ty, left, right),
            _ => return None,
        };
        Some(self.retyped(node, ty))
    }

    /// A truth has no type of its own until it is used as a number.
    fn retyped(&mut self, node: NodeId, ty: Type) -> NodeId {
        if self.ty(node) == ty {
            return node;
        }
        self.add(self.kind(node), ty, self.range(node))
    }

    pub fn unary(&mut self, op: UnaryOp, ty: Type, operand: NodeId) -> NodeId {
        let Range { least, most } = self.range(operand);
        let range = match op {
            UnaryOp::Neg => Range::new(-most, -least).wrapped(ty),
            UnaryOp::Not => Range::new(!most, !least),
            _ => Range::signed(ty.bits()),
        };
        self.add(Kind::Unary(op, operand), ty, range)
    }

    pub fn binary(&mut self, op: BinaryOp, ty: Type, left: NodeId, right: NodeId) -> NodeId {
        use BinaryOp::*;
        match (op, self.integer(right)) {
            (And | Or | Xor, _) if self.is_truth(left) && self.is_truth(right) => {
                return self.logic(op, left, right);
            }
            (Xor, Some(1)) if self.is_truth(left) => return self.not(left),
            (Mul, Some(1)) | (Shl | LShr | AShr, Some(0)) => return left,
            (Mul, Some(factor @ 2..)) if factor.count_ones() == 1 => {
                let count = self.constant(Type::I32, factor.ilog2().into());
                return self.binary(Shl, ty, left, count);
            }
            (LShr | AShr, Some(count))
                if let Some(high) = self.high_product(op, ty, left, count) =>
            {
                return high;
            }
            _ => {}
        }
        let range = Range::of_binary(op, ty, self.range(left), self.range(right));
        self.add(Kind::Binary(op, left, right), ty, range)
    }

    pub fn convert(&mut self, op: Conversion, operand: NodeId, to: Type) -> NodeId {
        use Conversion::*;
        let range = self.range(operand);
        let range = match op {
            PointerToInteger | IntegerToPointer => return operand,
            Truncate | ZeroExtend | SignExtend if self.is_truth(operand) => {
                return self.retyped(operand, to);
            }
            Truncate if let Some(narrow) = self.narrowed(operand, to) => return narrow,
            Truncate => range.wrapped(to),
            SignExtend => range,
            ZeroExtend => range.as_unsigned(self.ty(operand)),
            _ => Range::signed(to.bits()),
        };
        if let (Some(integer), Truncate) = (self.integer(operand), op) {
            return self.constant(to, integer);
        }
        self.add(Kind::Convert(op, operand), to, range)
    }

    /// Truncates an integer, widens it by `extension`, or leaves it alone.
    pub fn resize(&mut self, operand: NodeId, to: Type, extension: Conversion) -> NodeId {
        Conversion::resizing(self.ty(operand), to, extension)
            .map_or(operand, |op| self.convert(op, operand, to))
    }

    pub fn compare(&mut self, op: Comparison, left: NodeId, right: NodeId) -> NodeId {
        match (op, self.integer(right)) {
            (Comparison::NotEqual, Some(0)) if self.is_truth(left) => return left,
            (Comparison::Equal, Some(0)) if self.is_truth(left) => return self.not(left),
            _ => {}
        }
        let (op, left, right) = self
            .before_extension(op, left, right)
            .unwrap_or((op, left, right));
        self.add(Kind::Compare(op, left, right), Type::I32, Range::TRUTH)
    }

    /// Whether an integer is not zero.
    pub fn truth(&mut self, node: NodeId) -> NodeId {
        let zero = self.constant(self.ty(node), 0);
        self.compare(Comparison::NotEqual, node, zero)
    }

    pub fn not(&mut self, truth: NodeId) -> NodeId {
        match self.kind(truth) {
            Kind::Not(operand) => self.retyped(operand, self.ty(truth)),
            _ => self.add(Kind::Not(truth), self.ty(truth), Range::TRUTH),
        }
    }

    pub fn logic(&mut self, op: BinaryOp, left: NodeId, right: NodeId) -> NodeId {
        self.add(Kind::Logic(op, left, right), self.ty(right), Range::TRUTH)
    }

    /// `condition` is a truth.
    pub fn select(&mut self, condition: NodeId, if_true: NodeId, if_false: NodeId) -> NodeId {
        if if_true == if_false {
            return if_true;
        }
        if let Kind::Not(opposite) = self.kind(condition) {
            return self.select(opposite, if_false, if_true);
        }
        let ty = self.ty(if_true);
        if let Some(better) = self.better_choice(condition, if_true, if_false) {
            return self.retyped(better, ty);
        }
        let range = self.range(if_true).union(self.range(if_false));
        self.add(Kind::Select(condition, if_true, if_false), ty, range)
    }
}
