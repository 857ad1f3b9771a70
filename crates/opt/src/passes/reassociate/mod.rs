//! Reassociation: regroups a chain of one operation, so that the operand which is ready last is needed last.
//!
//! ```c
//! for (…) sum = (sum + a[i]) + b[i];    // becomes    sum = sum + (a[i] + b[i]);
//! ```
//!
//! The processor works ahead on all that does not wait for the last turn's `sum`. So the first loop takes two additions'
//! time for each turn, and the second only one. This is also known as tree height reduction.
//!
//! A value's *depth* is the longest chain of instructions in its block that leads to it. What goes round a loop, other than a
//! counter, starts deeper than the rest. `(x + y) + z` is regrouped if `x` is deeper than both `y` and `z`.
//!
//! Only integers and their vectors are regrouped, since floats would round differently. Scalars are regrouped only in a loop
//! of one block: elsewhere the chain is seldom what the processor waits for, and `y + z` may need an instruction more.

mod extremes;

use quad_base::IdVec;
use quad_ir::edit::{self, Rewritten};
use quad_ir::vector::VectorOp;
use quad_ir::{BinaryOp, BlockId, Function, Op, Type, Value};

use crate::Context;
use crate::support::loops::counted::step;
use crate::support::query;

/// The depth of what goes round a loop.
const CARRIED: u32 = 64;
/// `x` and `y` both wait in registers where only `x + y` did, so the two operations must be this near.
const FURTHEST: u32 = 12;

/// An associative and commutative operation, on scalars or on these lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Operation {
    op: BinaryOp,
    lane: Option<Type>,
}

impl Operation {
    fn of(function: &Function, value: Value) -> Option<(Operation, [Value; 2])> {
        let (op, lane, operands) = match function.op(value) {
            Op::Binary {
                op, left, right, ..
            } if function.ty(value) != Type::I128 => (op, None, [left, right]),
            Op::Vector {
                op: VectorOp::Binary(op),
                lane,
                operands: [left, right, _],
            } => (op, Some(lane), [left, right]),
            _ => return None,
        };
        let is_associative = matches!(
            op,
            BinaryOp::Add | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor
        );
        // A scalar constant is an immediate, or part of an address.
        let has_immediate = lane.is_none() && function.op(operands[1]).is_floating();
        (is_associative && !has_immediate).then_some((Operation { op, lane }, operands))
    }

    fn on(self, left: Value, right: Value) -> Op {
        match self.lane {
            Some(lane) => VectorOp::Binary(self.op).on(lane, &[left, right]),
            None => Op::Binary {
                op: self.op,
                no_overflow: false,
                left,
                right,
            },
        }
    }
}

/// Where a value is, and how deep.
#[derive(Clone, Copy, Default)]
struct Place {
    block: Option<BlockId>,
    position: u32,
    depth: u32,
}

struct Regrouper {
    uses: IdVec<Value, u32>,
    places: IdVec<Value, Place>,
    /// New instructions, each with the old one that it goes before.
    additions: Vec<(Value, Value)>,
}

pub fn run(function: &mut Function, _: &Context) -> bool {
    let mut blocks = function.layout.clone();
    blocks.retain(|&block| is_own_loop(function, block) || has_vectors(function, block));
    if blocks.is_empty() {
        return false;
    }
    let mut regrouper = Regrouper {
        uses: query::count_uses(function),
        places: IdVec::filled(Place::default(), function.insts.len()),
        additions: Vec::new(),
    };
    for block in blocks {
        regrouper.block(function, block);
    }
    let mut additions = regrouper.additions;
    if additions.is_empty() {
        return false;
    }
    additions.sort_by_key(|&(_, anchor)| anchor);
    edit::rewrite(function, |builder, value| {
        for new in edit::anchored_at(&additions, value) {
            builder.keep(new);
        }
        Rewritten::Kept
    });
    true
}

fn is_own_loop(function: &Function, block: BlockId) -> bool {
    let edges = function.edges_of(block);
    edges.iter().any(|edge| edge.target == block)
}

fn has_vectors(function: &Function, block: BlockId) -> bool {
    let body = function.body_of(block);
    body.iter().any(|&value| function.ty(value).is_vector())
}

fn is_counter(function: &Function, block: BlockId, param: Value) -> bool {
    function.edges_of(block).iter().any(|&edge| {
        edge.target == block && step(function, param, function.passed_along(edge, param)).is_some()
    })
}

impl Regrouper {
    fn block(&mut self, function: &mut Function, block: BlockId) {
        let takes_scalars = is_own_loop(function, block);
        for &param in function.params_of(block) {
            let is_carried = function.ty(param).is_vector()
                || takes_scalars && !is_counter(function, block, param);
            self.places[param] = Place {
                block: Some(block),
                position: 0,
                depth: if is_carried { CARRIED } else { 0 },
            };
        }
        for (position, at) in (0..).zip(function.blocks[block].insts.iter()) {
            let value = function.schedule[at];
            if takes_scalars || function.ty(value).is_vector() {
                self.regroup(function, value, block, position);
            }
            if takes_scalars {
                self.regroup_extremes(function, value, block, position);
            }
            self.place(function, value, block, position);
        }
    }

    fn depth(&self, value: Value, block: BlockId) -> u32 {
        let place = self.places[value];
        if place.block == Some(block) {
            place.depth
        } else {
            0
        }
    }

    fn place(&mut self, function: &Function, value: Value, block: BlockId, position: u32) {
        let mut deepest = 0;
        function.for_each_operand(value, |operand| {
            deepest = deepest.max(self.depth(operand, block))
        });
        *self.places.grow_to(value) = Place {
            block: Some(block),
            position,
            depth: deepest + 1,
        };
    }

    /// `root` keeps its value, and the operation that it was made from is left without a use.
    fn regroup(&mut self, function: &mut Function, root: Value, block: BlockId, position: u32) {
        let Some((operation, mut outer)) = Operation::of(function, root) else {
            return;
        };
        outer.sort_by_key(|&operand| self.depth(operand, block));
        let [other, inner] = outer;
        let Some((inner_operation, mut operands)) = Operation::of(function, inner) else {
            return;
        };
        let place = self.places[inner];
        if inner_operation != operation
            || place.block != Some(block)
            || position - place.position > FURTHEST
            || self.uses.get(inner) != Some(&1)
        {
            return;
        }
        operands.sort_by_key(|&operand| self.depth(operand, block));
        let [early, late] = operands;
        let depth = self.depth(late, block);
        if depth <= self.depth(early, block).max(self.depth(other, block)) {
            return;
        }
        // Any other chain of scalars can overlap with those of the next turns.
        if operation.lane.is_none() && depth < CARRIED {
            return;
        }
        let loc = function.insts[root].loc;
        let pair = function.add(operation.on(early, other), function.ty(root), loc);
        self.place(function, pair, block, position);
        self.additions.push((pair, root));
        function.insts[root].op = operation.on(late, pair);
    }
}
