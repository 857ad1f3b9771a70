//! The workhorse: one walk of the dominator tree that does five classic optimisations together, since each feeds the others.
//!
//! | Optimisation | Before | After | Where |
//! | --- | --- | --- | --- |
//! | Constant folding | `2 * 3` | `6` | `values` |
//! | Algebraic simplification | `x * 8`, `(x + 1) + 2` | `x << 3`, `x + 3` | `arithmetic`, `compare`, `convert`, `address` |
//! | Value numbering | `a + b`, a second time | the first one | `values` |
//! | Load forwarding | `*p = x; y = *p` | `y = x` | `memory` |
//! | Branch folding | `if (x < 5) if (x < 9)` | `if (x < 5)` | this file |
//!
//! The walk meets every definition before its uses, so operands are already as simple as they can be, and a rule looks at
//! most a step or two back. What is learnt in a block holds in the blocks that it dominates. Only edges that can be taken
//! are followed, so a dead arm does not spoil what is known where the arms meet.
//!
//! There is no iteration: nothing is assumed about a value that comes round a loop. The numbering is the dominator-based
//! one of Briggs, Cooper and Simpson, "Value Numbering" (1997).

mod address;
mod arithmetic;
mod bits;
mod compare;
mod convert;
mod memory;
mod scoped;
mod switch;
mod values;

use quad_base::{IdRange, IdVec};
use quad_ir::analysis::{ControlFlow, Dominators, Predecessor};
use quad_ir::edit;
use quad_ir::{BinaryOp, BlockId, Comparison, EdgeId, Function, Op, Value};
use smallvec::SmallVec;

use self::memory::Memory;
use self::values::Values;
use crate::Context;
use crate::support::condition::{Condition, Term};
use crate::support::constant::chosen_edge;

const MOST_CASES_SEARCHED: usize = 256;

struct Walk<'a> {
    values: Values<'a>,
    memory: Memory<'a>,
    flow: &'a ControlFlow,
    dominators: &'a Dominators,
    is_visited: IdVec<BlockId, bool>,
    /// The edges of visited blocks that control can take.
    is_taken: IdVec<EdgeId, bool>,
    has_dead_blocks: bool,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let analyses = context.analyses(function);
    let flow = analyses.flow();
    let dominators = analyses.dominators();
    let memory = Memory::new(function, context.unit, flow, dominators);
    let is_visited = IdVec::filled(false, function.blocks.len());
    let is_taken = IdVec::filled(false, function.edges.len());
    let values = Values::new(function, context.unit, dominators);
    let mut walk = Walk {
        values,
        memory,
        flow,
        dominators,
        is_visited,
        is_taken,
        has_dead_blocks: false,
    };
    for &block in dominators.pre_order() {
        if walk.enter(block) {
            walk.block(block);
        } else {
            walk.has_dead_blocks = true;
        }
    }
    let Walk {
        values,
        has_dead_blocks,
        ..
    } = walk;
    let mut replacements = values.finish();
    replacements.apply_to_states(function);
    if has_dead_blocks {
        edit::remove_unreachable(function);
    }
    if function
        .layout
        .iter()
        .flat_map(|&block| function.params_of(block))
        .any(|&param| replacements.contains(param))
    {
        edit::retain_params(function, |param| !replacements.contains(param));
    }
    true
}

impl Walk<'_> {
    /// Learns what the edges into a block have in common, and says whether there are any.
    fn enter(&mut self, block: BlockId) -> bool {
        self.values.block = block;
        let Some(parent) = self.dominators.immediate(block) else {
            return true;
        };
        let predecessors = self.flow.predecessors(block);
        let is_later =
            |from: &&Predecessor| self.flow.position(from.block) >= self.flow.position(block);
        let taken: SmallVec<[&Predecessor; 4]> = predecessors
            .iter()
            .filter(|from| self.is_taken[from.edge])
            .collect();
        // A later block that enters a cycle from the side may yet turn out to be reached.
        let has_side_entry = predecessors
            .iter()
            .filter(is_later)
            .any(|from| !self.dominators.dominates(block, from.block));
        if !self.is_visited[parent] || taken.is_empty() && !has_side_entry {
            return false;
        }
        if !has_side_entry && let [only] = taken[..] {
            self.learn(only);
        }
        if !predecessors.iter().any(|from| is_later(&from)) {
            for index in 0..self.values.function.params_of(block).len() {
                let function = &*self.values.function;
                let args = taken.iter().map(|from| function.args_of(from.edge)[index]);
                self.values.merge(
                    function.params_of(block)[index],
                    &args.collect::<edit::Values>(),
                );
            }
        } else if !has_side_entry
            && let [entry] = taken[..]
            && let [_, latch] = predecessors
        {
            self.learn_counters(block, entry.edge, latch.edge);
        }
        true
    }

    /// A counter that starts at a constant, and goes up without overflowing, is never below it.
    fn learn_counters(&mut self, header: BlockId, entry: EdgeId, back: EdgeId) {
        for index in 0..self.values.function.params_of(header).len() {
            let function = &*self.values.function;
            let param = function.params_of(header)[index];
            let [first, next] = [entry, back].map(|edge| function.args_of(edge)[index]);
            if let Some(start) = function.integer(first)
                && let Op::Binary {
                    op: BinaryOp::Add,
                    no_overflow: true,
                    left,
                    right,
                } = function.op(next)
                && left == param
                && function.integer(right).is_some_and(|step| step > 0)
            {
                self.values.assume(Condition {
                    op: Comparison::SGreaterEqual,
                    left,
                    right: Term::Constant(start),
                });
            }
        }
    }

    /// Notes what holds because control came along this edge.
    fn learn(&mut self, from: &Predecessor) {
        let function = &*self.values.function;
        let index = from.edge_index(function);
        let fact = match function.terminator_op(from.block) {
            // Searching every case for every edge is quadratic.
            Op::Switch { value, cases } if index > 0 && cases.len() <= MOST_CASES_SEARCHED => {
                let mut own = function.cases[cases]
                    .iter()
                    .filter(|case| case.edge as usize == index);
                match (own.next(), own.next()) {
                    (Some(case), None) if case.low == case.high => Some(Condition {
                        op: Comparison::Equal,
                        left: value,
                        right: Term::Constant(case.low),
                    }),
                    _ => None,
                }
            }
            terminator => Condition::along(function, terminator, index),
        };
        if let Some(fact) = fact {
            self.values.assume(fact);
        }
    }

    fn block(&mut self, block: BlockId) {
        self.is_visited[block] = true;
        self.memory.enter(block);
        let old = self.values.function.blocks[block].insts;
        let start = self.values.function.schedule.len();
        for position in old.iter() {
            let value = self.values.function.schedule[position];
            self.values.take_up(value);
            match self.values.function.op(value) {
                _ if self.values.function.is_pinned(value) => {
                    self.values.function.schedule.push(value);
                }
                op if op.is_pure() => self.values.pure(value),
                op if op.is_terminator() => self.terminator(block, value),
                Op::Call { .. }
                    if self
                        .values
                        .unit
                        .guard(self.values.function, value)
                        .is_some() =>
                {
                    self.guard(value)
                }
                _ => self.memory.inst(&mut self.values, value),
            }
        }
        self.values.function.blocks[block].insts =
            IdRange::new(start, self.values.function.schedule.len());
    }

    /// A guard goes if its condition cannot hold.
    fn guard(&mut self, guard: Value) {
        let values = &mut self.values;
        let (condition, otherwise) = values
            .unit
            .guard(values.function, guard)
            .expect("it is a guard");
        let condition = values.test(condition);
        if values.function.integer(condition) == Some(0) {
            return values.replace(guard, otherwise);
        }
        values.function.schedule.push(guard);
    }

    fn terminator(&mut self, block: BlockId, terminator: Value) {
        let mut op = self.values.function.op(terminator);
        if let Op::Branch { condition, .. } = &mut op {
            *condition = self.values.test(*condition);
        }
        let function = &mut *self.values.function;
        if let Some(chosen) = chosen_edge(function, op, |value| function.constant(value)) {
            let edge = function.blocks[block].edges.at(chosen).index();
            op = Op::Jump;
            function.blocks[block].edges = IdRange::new(edge, edge + 1);
        }
        function.insts[terminator].op = op;
        function.schedule.push(terminator);
        for edge in function.blocks[block].edges.iter() {
            self.is_taken[edge] = true;
            self.values
                .resolve_list(self.values.function.edges[edge].args);
        }
        if let Op::Switch { value, cases } = op {
            self.close_excluded_edges(block, value, cases);
        }
    }
}
