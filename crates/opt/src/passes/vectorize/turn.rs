//! Emits one turn of a vector loop.

use quad_ir::vector::{self, Special};
use quad_ir::{BinaryOp, Emitter, Function, Op, Type, Value};
use quad_target::Target;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::Kind;
use super::lanes::Lanes;
use super::obstacle::Obstacle;
use super::plan::Plan;
use super::reduction::{MOST_ACCUMULATORS, Terms};
use super::schedule::schedule;
use super::shape::{Parts, Shape};
use super::streams::Access;
use super::{cost, interleave};

/// What has been computed before the vector loops.
pub struct Given {
    /// The first address of each stream.
    pub starts: Vec<Value>,
    /// What the uniform values and the counters are on the first turn.
    pub firsts: FxHashMap<Value, Value>,
}

/// A value that goes round the vector loop.
#[derive(Clone, Copy)]
pub struct Carried {
    pub param: Value,
    pub initial: Value,
    pub next: Value,
}

pub struct Turn {
    /// The instructions that make the initial values.
    pub before: Vec<Value>,
    pub body: Vec<Value>,
    /// The first is the number of turns that the original loop has had done for it.
    pub carried: Vec<Carried>,
    /// For each reduction: how it is gathered, and its accumulators at the end of the turn.
    pub gathered: Vec<(Terms, Parts)>,
}

struct Writer<'a, 'b> {
    lanes: Lanes<'a, 'b>,
    plan: &'a Plan<'a>,
    given: &'a Given,
    /// The turns that were done before this loop.
    done: Value,
    turn: Turn,
    /// The address of each stream in the first lane.
    addresses: Vec<Value>,
    /// The whole vectors that interleaved loads have read since the last store, by stream, offset and size of lane.
    loaded: FxHashMap<(usize, i64, i64), Parts>,
}

impl Turn {
    pub fn of(
        out: &mut Emitter,
        plan: &Plan,
        given: &Given,
        shape: Shape,
        done: Value,
    ) -> Result<Turn, Obstacle> {
        let mut out = Emitter::new(out.function, out.loc);
        let mut writer = Writer {
            lanes: Lanes::new(&mut out, &plan.graph, &plan.widths, shape, &given.firsts),
            plan,
            given,
            done,
            turn: Turn {
                before: Vec::new(),
                body: Vec::new(),
                carried: Vec::new(),
                gathered: Vec::new(),
            },
            addresses: Vec::new(),
            loaded: FxHashMap::default(),
        };
        writer.write().ok_or(Obstacle::Operation)?;
        let mut turn = writer.turn;
        let results = Vec::from_iter(turn.carried.iter().rev().map(|carried| carried.next));
        let mut needed = results.clone();
        needed.extend(
            out.insts
                .iter()
                .filter(|&&value| out.function.ty(value) == Type::Void),
        );
        let insts = out.take_needed(&needed);
        turn.body = schedule(out.function, &insts, &results);
        Ok(turn)
    }

    /// What does not change is left out, since it will be hoisted. But the processor must be able to do it.
    pub fn cost(&self, function: &mut Function, target: Target) -> Result<u32, Obstacle> {
        let mut varying = FxHashSet::from_iter(self.carried.iter().map(|carried| carried.param));
        // The test and the branch count as one.
        let mut total = 1;
        for &value in &self.body {
            let Some(cost) = cost::of_new(function, target, value) else {
                return Err(match function.op(value) {
                    Op::Vector { op, .. } if op == Special::LoadMasked.into() => {
                        Obstacle::ConditionalLoad
                    }
                    Op::Vector { op, .. } if op == Special::StoreMasked.into() => {
                        Obstacle::ConditionalStore
                    }
                    _ => Obstacle::Operation,
                });
            };
            let mut varies = false;
            function.for_each_operand(value, |operand| varies |= varying.contains(&operand));
            if varies {
                varying.insert(value);
                total += cost;
            }
        }
        Ok(total)
    }
}

impl Writer<'_, '_> {
    fn write(&mut self) -> Option<()> {
        let plan = self.plan;
        let count = i64::from(self.lanes.shape.count);
        let turn = self.carry(self.done, |out, turn| {
            out.binary_with(BinaryOp::Add, turn, count)
        });
        for (address, &start) in plan.streams.addresses.iter().zip(&self.given.starts) {
            let address = self.address(start, address.stride, turn);
            self.addresses.push(address);
        }
        for node in plan.graph.nodes.ids() {
            if let Kind::Counter(param) = plan.graph.kind(node)
                && plan.widths.is_used(node)
            {
                let parts = self.counter(param, plan.widths.lanes[node])?;
                self.lanes.supply(node, parts);
            }
        }
        for (index, access) in plan.streams.accesses.iter().enumerate() {
            if access.transfer.is_store && access.position == index {
                self.store(access)?;
                self.loaded.clear();
            } else if !access.transfer.is_store
                && plan.streams.stride(access) != 0
                && plan.widths.is_used(access.transfer.node)
            {
                let parts = self.load(access)?;
                self.lanes.supply(access.transfer.node, parts);
            }
        }
        for reduction in &plan.reductions {
            let terms = reduction.terms(&mut self.lanes)?;
            let accumulators = self.accumulate(&terms);
            self.turn.gathered.push((terms, accumulators));
        }
        Some(())
    }

    /// Emits something before the loop.
    fn before(&mut self, write: impl FnOnce(&mut Emitter) -> Value) -> Value {
        let mut out = Emitter::new(self.lanes.out.function, self.lanes.out.loc);
        let value = write(&mut out);
        self.turn.before.extend(out.insts);
        value
    }

    /// Gives a new parameter of the loop.
    fn carry(&mut self, initial: Value, step: impl FnOnce(&mut Emitter, Value) -> Value) -> Value {
        let out = &mut *self.lanes.out;
        let param = out
            .function
            .add(Op::Param, out.function.ty(initial), out.loc);
        let next = step(out, param);
        self.turn.carried.push(Carried {
            param,
            initial,
            next,
        });
        param
    }

    /// A stream whose stride an address can scale by shares the loop's counter. Any other gets a pointer of its own.
    fn address(&mut self, start: Value, stride: i64, turn: Value) -> Value {
        if matches!(stride, 0 | 1 | 2 | 4 | 8) {
            return self.lanes.out.offset(start, turn, stride as i32);
        }
        let done = self.done;
        let initial = self.before(|out| out.advance(start, done, stride));
        let step = stride * i64::from(self.lanes.shape.count);
        self.carry(initial, |out, pointer| {
            let step = out.integer(Type::I64, step);
            out.offset(pointer, step, 1)
        })
    }

    /// The values that a counter has on each of the turns.
    fn counter(&mut self, param: Value, lane: Type) -> Option<Parts> {
        let shape = self.lanes.shape;
        let stride = self.plan.counted.stride(param)?;
        let in_part = shape.lanes_in_part(lane);
        let (first, done) = (self.given.firsts[&param], self.done);
        let initial = self.before(|out| {
            let start = out.advance(first, done, stride);
            let start = shape.splat(out, lane, start);
            let steps = (0..shape.width / lane.size())
                .map(|index| (i64::from(index % in_part) * stride) as u64);
            let steps = out.constant_lanes(lane, &Vec::from_iter(steps));
            out.vector(BinaryOp::Add, lane, &[start, steps])
        });
        let later = |out: &mut Emitter, vector, turns: u32| {
            let step = shape.constant(out, lane, stride * i64::from(turns));
            out.vector(BinaryOp::Add, lane, &[vector, step])
        };
        let mut parts = Parts::new();
        parts.push(self.carry(initial, |out, vector| later(out, vector, shape.count)));
        for part in 1..shape.part_count(lane) {
            parts.push(later(self.lanes.out, parts[0], part * in_part));
        }
        Some(parts)
    }

    /// How many elements a stride has, and the offset of the lowest byte that the access's group has in any lane.
    fn span(&self, access: &Access) -> Option<(usize, i32)> {
        let stride = self.plan.streams.stride(access);
        let members = (stride.abs() / access.size()) as usize;
        if members > 1 && self.lanes.shape.is_partial(access.transfer.lane) {
            return None;
        }
        let lowest = access.group_offset + stride.min(0) * i64::from(self.lanes.shape.count - 1);
        Some((
            members,
            i32::try_from(lowest)
                .ok()
                .filter(|lowest| lowest.unsigned_abs() < 1 << 30)?,
        ))
    }

    /// Each part's address and mask, for an access that has a guard.
    fn masked_parts(&mut self, access: &Access, offset: i32) -> Option<Vec<[Value; 2]>> {
        let lane = access.transfer.lane;
        let shape = self.lanes.shape;
        if shape.is_partial(lane) {
            return None;
        }
        let masks = self
            .lanes
            .plain_mask(access.transfer.guard?, vector::integer_lane(lane))?;
        let mut parts = Vec::new();
        for (index, mask) in (0..).zip(masks) {
            let offset = self
                .lanes
                .out
                .integer(Type::I64, (offset + index * shape.width as i32).into());
            parts.push([
                self.lanes
                    .out
                    .offset(self.addresses[access.stream], offset, 1),
                mask,
            ]);
        }
        Some(parts)
    }

    fn load(&mut self, access: &Access) -> Option<Parts> {
        let lane = access.transfer.lane;
        let shape = self.lanes.shape;
        let (members, offset) = self.span(access)?;
        if access.transfer.guard.is_some() {
            let parts = self.masked_parts(access, offset)?;
            let load = |operands: &[Value; 2]| {
                self.lanes
                    .out
                    .vector_giving(shape.ty(), Special::LoadMasked, lane, operands)
            };
            return Some(parts.iter().map(load).collect());
        }
        let out = &mut *self.lanes.out;
        let whole = Shape {
            count: shape.count * members as u32,
            ..shape
        };
        let key = (access.stream, access.group_offset, access.size());
        let vectors = self
            .loaded
            .entry(key)
            .or_insert_with(|| whole.load(out, lane, self.addresses[access.stream], offset));
        let member = ((access.offset - access.group_offset) / access.size()) as usize;
        let parts = interleave::pick(out, lane, vectors, members, member);
        if self.plan.streams.stride(access) < 0 {
            return Some(shape.reverse(out, lane, &parts));
        }
        Some(parts)
    }

    /// Stores a whole group, of which this is the last.
    fn store(&mut self, last: &Access) -> Option<()> {
        let lane = last.transfer.lane;
        let shape = self.lanes.shape;
        let (count, offset) = self.span(last)?;
        if last.transfer.guard.is_some() {
            let values = self.lanes.get(last.transfer.node, lane)?;
            for ([address, mask], value) in self.masked_parts(last, offset)?.into_iter().zip(values)
            {
                self.lanes.out.vector_giving(
                    Type::Void,
                    Special::StoreMasked,
                    lane,
                    &[address, mask, value],
                );
            }
            return Some(());
        }
        let mut members = vec![Parts::new(); count];
        for access in self
            .plan
            .streams
            .accesses
            .iter()
            .filter(|access| access.position == last.position)
        {
            let mut parts = self.lanes.get(access.transfer.node, access.transfer.lane)?;
            if self.plan.streams.stride(access) < 0
                && parts
                    .iter()
                    .any(|&part| self.lanes.out.function.constant_lane(part, lane).is_none())
            {
                parts = shape.reverse(self.lanes.out, lane, &parts);
            }
            members[((access.offset - access.group_offset) / access.size()) as usize] = parts;
        }
        let vectors = interleave::merge(self.lanes.out, lane, &members);
        shape.store(
            self.lanes.out,
            lane,
            &vectors,
            self.addresses[last.stream],
            offset,
        );
        Some(())
    }

    fn accumulate(&mut self, terms: &Terms) -> Parts {
        let count = terms
            .parts
            .len()
            .min(MOST_ACCUMULATORS / self.plan.reductions.len().min(2));
        let identity = terms.identity(self.lanes.out, self.lanes.shape);
        let mut accumulators = Parts::new();
        for index in 0..count {
            self.carry(identity, |out, mut accumulator| {
                for &part in terms.parts.iter().skip(index).step_by(count) {
                    accumulator = out.vector(terms.op, terms.lane, &[accumulator, part]);
                }
                accumulators.push(accumulator);
                accumulator
            });
        }
        accumulators
    }
}
