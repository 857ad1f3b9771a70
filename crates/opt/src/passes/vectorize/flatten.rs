//! If-conversion: turns the body of a loop, branches and all, into one [`Graph`] and a list of loads and stores.
//!
//! ```c
//! if (a[i] > 0) x = a[i]; else x = k;    // becomes    x = select(a[i] > 0, a[i], k)
//! ```
//!
//! Every lane then computes both arms. So each block has a *guard*, the truth that says in which lanes it really runs. A load
//! or a store takes its guard along, and an operation that may raise an exception gets harmless operands in the other lanes.

use quad_ir::analysis::Dominators;
use quad_ir::{BinaryOp, BlockId, Edge, Function, Op, Type, Value, eval};
use rustc_hash::FxHashMap;

use super::graph::{Graph, Kind, NodeId, lane_for};
use super::obstacle::Obstacle;
use crate::support::loops::counted::CountedLoop;

/// A load or a store of the loop.
#[derive(Clone, Copy)]
pub struct Transfer {
    pub address: Value,
    pub offset: i32,
    pub lane: Type,
    /// What is loaded or stored.
    pub node: NodeId,
    pub is_store: bool,
    /// Missing if it runs on every turn.
    pub guard: Option<NodeId>,
}

pub struct Flattener<'a> {
    function: &'a Function,
    counted: &'a CountedLoop<'a>,
    dominators: &'a Dominators,
    pub graph: Graph,
    /// An instruction that has no node matters only if something needs it.
    nodes: FxHashMap<Value, Result<NodeId, Obstacle>>,
    guards: FxHashMap<BlockId, Option<NodeId>>,
    pub transfers: Vec<Transfer>,
}

/// What arrives at a block along an edge, if anything does.
type Arrival<'a> = &'a dyn Fn(Edge) -> Option<NodeId>;

impl<'a> Flattener<'a> {
    pub fn run(
        function: &'a Function,
        counted: &'a CountedLoop<'a>,
        dominators: &'a Dominators,
    ) -> Result<Self, Obstacle> {
        let mut this = Flattener {
            function,
            counted,
            dominators,
            graph: Graph::default(),
            nodes: FxHashMap::default(),
            guards: FxHashMap::default(),
            transfers: Vec::new(),
        };
        this.graph.ignores_ties =
            function.rules.may_reorder && function.rules.has_only_finite_floats;
        for &block in &counted.inner.blocks {
            let guard = this.guard(block)?;
            this.guards.insert(block, guard);
            for &param in function.params_of(block) {
                let node = this.param(block, param);
                this.nodes.insert(param, node);
            }
            for &value in function.body_of(block) {
                this.inst(value, guard)?;
            }
        }
        Ok(this)
    }

    pub fn node(&mut self, value: Value) -> Result<NodeId, Obstacle> {
        match self.nodes.get(&value) {
            Some(&node) => node,
            None => self
                .graph
                .uniform(self.function, value)
                .ok_or(Obstacle::Operation),
        }
    }

    fn guard(&mut self, block: BlockId) -> Result<Option<NodeId>, Obstacle> {
        if self.dominators.dominates(block, self.counted.latch()) {
            return Ok(None);
        }
        let start = self
            .dominators
            .immediate(block)
            .expect("the header dominates it");
        let yes = self.graph.constant(Type::I32, 1);
        let no = self.graph.constant(Type::I32, 0);
        let is_reached = self.merge(start, block, &|_| Some(yes), Some(no))?;
        if is_reached == yes {
            return Ok(self.guards[&start]);
        }
        let is_reached = self.graph.truth(is_reached);
        Ok(Some(match self.guards[&start] {
            Some(outer) => self.graph.logic(BinaryOp::And, outer, is_reached),
            None => is_reached,
        }))
    }

    fn param(&mut self, block: BlockId, param: Value) -> Result<NodeId, Obstacle> {
        let function = self.function;
        let ty = lane_for(function.ty(param)).ok_or(Obstacle::Operation)?;
        if block == self.counted.inner.header() {
            let kind = match self.counted.stride(param) {
                Some(_) => Kind::Counter(param),
                None => Kind::Carried(param),
            };
            return Ok(self.graph.add_any(kind, ty));
        }
        let mut args = FxHashMap::default();
        for &from in &self.counted.inner.blocks {
            for &edge in function
                .edges_of(from)
                .iter()
                .filter(|edge| edge.target == block)
            {
                let arg = function.passed_along(edge, param);
                args.insert(arg, self.node(arg)?);
            }
        }
        let start = self
            .dominators
            .immediate(block)
            .expect("the header dominates it");
        self.merge(
            start,
            block,
            &|edge| args.get(&function.passed_along(edge, param)).copied(),
            None,
        )
    }

    /// What arrives at `join` from `start`, as choices by the branches between them. A path that misses it gives `otherwise`.
    fn merge(
        &mut self,
        start: BlockId,
        join: BlockId,
        arrival: Arrival,
        otherwise: Option<NodeId>,
    ) -> Result<NodeId, Obstacle> {
        let blocks = &self.counted.inner.blocks;
        let position = |wanted| {
            blocks
                .iter()
                .position(|&block| block == wanted)
                .unwrap_or(0)
        };
        let mut outcomes: FxHashMap<BlockId, Option<NodeId>> = FxHashMap::default();
        for &block in blocks[position(start)..position(join)].iter().rev() {
            if !self.dominators.dominates(start, block) {
                continue;
            }
            let along = |&edge: &Edge| match edge.target {
                target if target == join => arrival(edge),
                target => outcomes.get(&target).copied().unwrap_or(otherwise),
            };
            let ways = Vec::from_iter(self.function.edges_of(block).iter().map(along));
            let outcome = match (self.function.terminator_op(block), &ways[..]) {
                (Op::Branch { condition, .. }, &[Some(if_true), Some(if_false)])
                    if if_true != if_false =>
                {
                    let condition = self.node(condition)?;
                    let condition = self.graph.truth(condition);
                    Some(self.graph.select(condition, if_true, if_false))
                }
                _ => ways.iter().find_map(|&way| way),
            };
            outcomes.insert(block, outcome);
        }
        Ok(outcomes[&start].expect("a dominator reaches its blocks"))
    }

    fn inst(&mut self, value: Value, guard: Option<NodeId>) -> Result<(), Obstacle> {
        let is_uniform = self.counted.stride(value) == Some(0) && self.is_made_of_uniforms(value);
        let (address, offset, moved) = match self.function.op(value) {
            Op::Load {
                address, offset, ..
            } => (address, offset, value),
            Op::Store {
                address,
                offset,
                value,
                ..
            } => (address, offset, value),
            _ if is_uniform => return Ok(()),
            _ => {
                let node = self.operation(value, guard);
                self.nodes.insert(value, node);
                return Ok(());
            }
        };
        let lane = lane_for(self.function.ty(moved)).ok_or(Obstacle::Operation)?;
        let is_store = moved != value;
        if !is_store && !is_uniform {
            let node = self.graph.add_any(Kind::Input(value), lane);
            self.nodes.insert(value, Ok(node));
        }
        let node = self.node(moved)?;
        self.transfers.push(Transfer {
            address,
            offset,
            lane,
            node,
            is_store,
            guard,
        });
        Ok(())
    }

    /// The difference of two counters has no stride either, but is made of values that vary.
    fn is_made_of_uniforms(&self, value: Value) -> bool {
        let mut is_uniform = true;
        self.function.for_each_operand(value, |operand| {
            is_uniform &= !self.nodes.contains_key(&operand)
        });
        is_uniform || matches!(self.function.op(value), Op::Load { .. })
    }

    fn operation(&mut self, value: Value, guard: Option<NodeId>) -> Result<NodeId, Obstacle> {
        let op = self.function.op(value);
        if matches!(op, Op::Binary { op, .. } if op.is_division()) {
            return Err(Obstacle::Division);
        }
        let mut values = Vec::new();
        self.function
            .for_each_operand(value, |operand| values.push(operand));
        let mut operands = Vec::new();
        for operand in values {
            operands.push(self.node(operand)?);
        }
        if let Some(guard) = guard
            && self.function.may_raise(value)
        {
            self.make_harmless(op, &mut operands, guard);
        }
        self.graph
            .operation(op, self.function.ty(value), &operands)
            .ok_or(Obstacle::Operation)
    }

    /// Where the guard fails, the operands become zeros, and a divisor one.
    fn make_harmless(&mut self, op: Op, operands: &mut [NodeId], guard: NodeId) {
        for (position, operand) in operands.iter_mut().enumerate() {
            let ty = self.graph.ty(*operand);
            let is_divisor = position == 1
                && matches!(
                    op,
                    Op::Binary {
                        op: BinaryOp::FDiv,
                        ..
                    }
                );
            let harmless = if is_divisor {
                eval::parse_float(ty, "1").unwrap_or(0)
            } else {
                0
            };
            let harmless = self.graph.constant(ty, harmless as i64);
            *operand = self.graph.select(guard, *operand, harmless);
        }
    }
}
