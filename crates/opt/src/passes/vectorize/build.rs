//! Puts the vector loops, and the tests that allow them, in front of the original loop.

use quad_ir::edit::{self, Values};
use quad_ir::{BinaryOp, BlockId, Comparison, Emitter, Type, Value};
use quad_target::Target;
use rustc_hash::FxHashMap;

use super::choose::choose;
use super::graph::Kind;
use super::obstacle::Obstacle;
use super::plan::Plan;
use super::shape::Shape;
use super::turn::{Given, Turn};
use crate::support::loops::exits::Exits;
use crate::support::loops::forecast::Forecast;

struct Builder<'a, 'b> {
    out: &'a mut Emitter<'b>,
    plan: &'a Plan<'a>,
    forecast: Forecast<'a>,
    blocks: Vec<BlockId>,
}

/// Gives the shape of the main loop. Nothing changes if there is none.
pub fn build(
    out: &mut Emitter,
    plan: &Plan,
    exits: &mut Exits,
    target: Target,
    widths: &[u32],
) -> Result<Shape, Obstacle> {
    let counted = plan.counted;
    let forecast = Forecast::new(out, counted);
    let counting = std::mem::take(&mut out.insts);
    let mut builder = Builder {
        out,
        plan,
        forecast,
        blocks: Vec::new(),
    };
    let given = builder.given(exits.escaping(counted));
    let shapes = choose(builder.out, plan, &given, target, widths)?;

    let [choice, tests] = [(); 2].map(|()| builder.block(&[]));
    let mut next = builder.junction();
    let available = builder.out.binary_with(
        BinaryOp::Sub,
        builder.forecast.turns,
        plan.leaves_last_turn.into(),
    );
    builder.test(tests, &given, shapes[0], next);
    builder.out.insts = counting;
    builder.count(choice, shapes[shapes.len() - 1], tests);
    let mut known = counted
        .known_turns()
        .map(|turns| turns.saturating_sub(plan.leaves_last_turn.into()));
    for &shape in &shapes {
        let repeats = known.is_none_or(|turns| turns >= 2 * u64::from(shape.count));
        next = builder.vector_loop(next, &given, shape, available, repeats);
        known = known.map(|turns| turns % u64::from(shape.count));
    }
    builder.resume(next, exits);
    let blocks = builder.blocks;
    exits.put_before(out.function, counted, &blocks);
    Ok(shapes[0])
}

impl Builder<'_, '_> {
    fn block(&mut self, types: &[Type]) -> BlockId {
        let block = edit::add_block(self.out.function, types, self.out.loc);
        self.blocks.push(block);
        block
    }

    /// A block between two loops. It takes the number of turns done, and then the variable of each reduction.
    fn junction(&mut self) -> BlockId {
        let mut types = vec![Type::I64];
        types.extend(
            self.plan
                .reductions
                .iter()
                .map(|reduction| self.out.function.ty(reduction.param)),
        );
        self.block(&types)
    }

    fn params(&self, block: BlockId) -> Values {
        Values::from_slice(self.out.function.params_of(block))
    }

    /// Computes all that later blocks need of the first turn.
    fn given(&mut self, escaping: &[Value]) -> Given {
        let plan = self.plan;
        let mut firsts = FxHashMap::default();
        for node in plan.graph.nodes.ids() {
            if let Kind::Uniform(value) | Kind::Counter(value) = plan.graph.kind(node)
                && plan.widths.is_used(node)
            {
                firsts.insert(value, self.forecast.first(self.out, value));
            }
        }
        for &value in escaping
            .iter()
            .filter(|&&value| plan.counted.stride(value).is_some())
        {
            self.forecast.first(self.out, value);
        }
        let addresses = plan.streams.addresses.iter();
        let starts = addresses
            .map(|address| self.forecast.sum(self.out, address, Type::Ptr))
            .collect();
        Given { starts, firsts }
    }

    /// Ends `block` by going on if `condition` holds, and otherwise to the original loop.
    fn require(&mut self, block: BlockId, condition: Value, onward: (BlockId, &[Value])) {
        let counted = self.plan.counted;
        let initial = Values::from_slice(self.out.function.args_of(counted.entry));
        self.out.branch(
            block,
            condition,
            [onward, (counted.inner.header(), &initial)],
        );
    }

    fn count(&mut self, block: BlockId, smallest: Shape, onward: BlockId) {
        let least = smallest.count + u32::from(self.plan.leaves_last_turn);
        let has_turns = self.forecast.has_turns(self.out, least);
        self.require(block, has_turns, (onward, &[]));
    }

    /// Tests that the forecast holds, and that the streams are apart.
    fn test(&mut self, mut block: BlockId, given: &Given, largest: Shape, onward: BlockId) {
        let plan = self.plan;
        let mut conditions = self.forecast.conditions(self.out);
        let turns = self.forecast.turns;
        conditions.extend(plan.dependences.conditions(
            self.out,
            &plan.streams,
            &given.starts,
            turns,
            largest.count,
        ));
        for condition in conditions {
            let next = edit::add_block(self.out.function, &[], self.out.loc);
            self.blocks.insert(self.blocks.len() - 1, next);
            self.require(block, condition, (next, &[]));
            block = next;
        }
        let mut args = vec![self.out.integer(Type::I64, 0)];
        args.extend(
            plan.reductions
                .iter()
                .map(|reduction| plan.counted.initial(self.out.function, reduction.param)),
        );
        self.out.jump(block, onward, &args);
    }

    /// Starts at a junction, does as many of the `available` turns as it can, and gives the junction after it.
    fn vector_loop(
        &mut self,
        head: BlockId,
        given: &Given,
        shape: Shape,
        available: Value,
        repeats: bool,
    ) -> BlockId {
        let plan = self.plan;
        let state = self.params(head);
        let done = state[0];
        let [start, body, finish] = [(); 3].map(|()| self.block(&[]));
        let next = self.junction();
        // Each earlier loop has done a multiple of this one's lanes.
        let end = self
            .out
            .binary_with(BinaryOp::And, available, -i64::from(shape.count));
        let has_turns = self.out.compare(Comparison::NotEqual, end, done);
        self.out
            .branch(head, has_turns, [(start, &[]), (next, &state)]);

        let turn = Turn::of(self.out, plan, given, shape, done).expect("it has been tried");
        let column = |field: fn(&super::turn::Carried) -> Value| {
            Vec::from_iter(turn.carried.iter().map(field))
        };
        self.out.insts = turn.before.clone();
        self.out
            .jump(start, body, &column(|carried| carried.initial));

        let function = &mut *self.out.function;
        function.blocks[body].params = function.operands.push_all(column(|carried| carried.param));
        self.out.insts = turn.body.clone();
        if repeats {
            let has_more = self
                .out
                .compare(Comparison::NotEqual, turn.carried[0].next, end);
            self.out.branch(
                body,
                has_more,
                [(body, &column(|carried| carried.next)), (finish, &[])],
            );
        } else {
            self.out.jump(body, finish, &[]);
        }

        let mut args = vec![end];
        for ((reduction, (terms, accumulators)), &initial) in
            plan.reductions.iter().zip(&turn.gathered).zip(&state[1..])
        {
            args.push(reduction.finish(self.out, &plan.graph, terms, accumulators, initial));
        }
        self.out.jump(finish, next, &args);
        next
    }

    /// Leaves the rest of the turns to the original loop, or goes past it if there are none.
    fn resume(&mut self, mut block: BlockId, exits: &mut Exits) {
        let plan = self.plan;
        let counted = plan.counted;
        let state = self.params(block);
        let done = state[0];
        let function = &*self.out.function;
        let mut reduced = FxHashMap::default();
        for (reduction, &value) in plan.reductions.iter().zip(&state[1..]) {
            reduced.insert(reduction.param, value);
            reduced.insert(counted.next(function, reduction.param), value);
        }
        let values_after = |this: &mut Self, values: &[Value], turns| {
            let after = |value: &Value| match reduced.get(value) {
                Some(&result) => result,
                None => this.forecast.after(this.out, *value, turns),
            };
            Vec::from_iter(values.iter().map(after))
        };
        if !plan.leaves_last_turn {
            let [rest, past] = [(); 2].map(|()| self.block(&[]));
            let has_rest = self
                .out
                .compare(Comparison::NotEqual, done, self.forecast.turns);
            self.out.branch(block, has_rest, [(rest, &[]), (past, &[])]);
            let last = self.out.binary_with(BinaryOp::Sub, done, 1);
            let args = values_after(self, exits.escaping(counted), last);
            let exit = exits.close(self.out.function, counted);
            self.out.jump(past, exit, &args);
            block = rest;
        }
        let header = counted.inner.header();
        let params = self.params(header);
        let args = values_after(self, &params, done);
        self.out.jump(block, header, &args);
    }
}
