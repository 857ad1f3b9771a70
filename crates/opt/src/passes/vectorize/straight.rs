//! Vectorisation of straight-line code: stores to neighbouring members, whose values are computed alike, become one.
//!
//! ```c
//! p->x = q->x * k;  p->y = q->y * k;    // becomes    p->{x, y} = q->{x, y} * {k, k};
//! ```
//!
//! The values of such stores form a *bundle*. If they all come from the same operation, their operands form bundles in turn,
//! down to neighbouring loads, constants, or scalars that must be gathered into lanes. The vector code stands at the last
//! store, so everything else moves down to there, and must pass nothing that touches its memory. It is kept if it costs less
//! than the instructions that it makes dead.
//!
//! Larsen and Amarasinghe, "Exploiting Superword Level Parallelism with Multimedia Instruction Sets" (2000), or SLP.

use quad_base::IdVec;
use quad_ir::edit::Values;
use quad_ir::{BlockId, Emitter, Function, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::graph::{Graph, Kind, NodeId, lane_for};
use super::lanes::Lanes;
use super::shape::Shape;
use super::widths::Widths;
use super::{allowed_widths, cost};
use crate::Context;
use crate::support::alias::{Aliases, Region};
use crate::support::query;

/// Nothing moves further than this.
const LONGEST_WINDOW: usize = 256;
const MOST_BUNDLES: usize = 48;
/// A vector load waits for the scalar stores that have just written its bytes, so a small gain is no gain.
const LEAST_GAIN: u32 = 3;

struct Straight<'a> {
    context: &'a Context<'a>,
    widths: &'a [u32],
    aliases: Aliases<'a>,
    uses: IdVec<Value, u32>,
}

/// The bundles under some stores.
struct Tree<'a> {
    function: &'a Function,
    window: &'a [Value],
    graph: Graph,
    bundles: FxHashMap<Values, NodeId>,
    /// The bundles that are not computed in lanes.
    leaves: Vec<(NodeId, Values)>,
    /// The scalar instructions that lanes stand for.
    covered: Vec<Value>,
}

pub fn run(function: &mut Function, context: &Context) -> bool {
    let widths = allowed_widths(function, context);
    if widths.is_empty() || !context.unit.options.vectorizes_straight_code() {
        return false;
    }
    let has_runs = |&block: &BlockId| {
        windows(function, block)
            .iter()
            .any(|window| !runs(function, window).is_empty())
    };
    let blocks = Vec::from_iter(function.layout.iter().copied().filter(has_runs));
    if blocks.is_empty() {
        return false;
    }
    let straight = Straight {
        context,
        widths,
        aliases: Aliases::of(function, context.unit),
        uses: query::count_uses(function),
    };
    let mut has_changed = false;
    for block in blocks {
        let mut insts = Vec::new();
        for mut window in Vec::from_iter(
            windows(function, block)
                .iter()
                .map(|window| window.to_vec()),
        ) {
            for run in runs(function, &window) {
                has_changed |= straight.run_of_stores(function, &mut window, &run);
            }
            insts.extend(window);
        }
        function.blocks[block].insts = function.schedule.push_all(insts);
    }
    has_changed
}

/// Cuts a block after each instruction that nothing may pass.
fn windows(function: &Function, block: BlockId) -> Vec<&[Value]> {
    let pieces = function
        .insts_of(block)
        .split_inclusive(|&value| !query::is_plain(function, value));
    pieces
        .flat_map(|piece| piece.chunks(LONGEST_WINDOW))
        .collect()
}

/// The stores of a window that follow each other in memory, at least two at a time.
fn runs(function: &Function, window: &[Value]) -> Vec<Values> {
    let mut stores: Vec<(usize, Region, Type, Value)> = Vec::new();
    for &store in window {
        if let Op::Store { value, .. } = function.op(store)
            && query::is_plain(function, store)
            && let Some(lane) = lane_for(function.ty(value))
            && let Some(region) = Region::written_by(function, store)
        {
            let family = stores
                .iter()
                .position(|known| known.1.distance_to(region).is_some());
            stores.push((family.unwrap_or(stores.len()), region, lane, store));
        }
    }
    stores.sort_by_key(|&(family, region, ..)| (family, region.offset));
    let runs = stores.chunk_by(|one, next| {
        one.2 == next.2 && one.1.distance_to(next.1) == Some(one.1.size.into())
    });
    runs.filter(|run| run.len() > 1)
        .map(|run| run.iter().map(|store| store.3).collect())
        .collect()
}

fn stored(function: &Function, store: Value) -> Value {
    match function.op(store) {
        Op::Store { value, .. } => value,
        op => unreachable!("{op:?} is no store"),
    }
}

/// The address and the offset of a load or store.
fn place(function: &Function, access: Value) -> (Value, i32) {
    match function.op(access) {
        Op::Load {
            address, offset, ..
        }
        | Op::Store {
            address, offset, ..
        } => (address, offset),
        op => unreachable!("{op:?} has no address"),
    }
}

impl Straight<'_> {
    /// Takes as many stores at a time as pays, from the start of the run.
    fn run_of_stores(
        &self,
        function: &mut Function,
        window: &mut Vec<Value>,
        mut run: &[Value],
    ) -> bool {
        let size = function.ty(stored(function, run[0])).size() as usize;
        let mut has_changed = false;
        while run.len() > 1 {
            let mut count = 1 << run.len().min(self.widths[0] as usize / size).ilog2();
            while count > 1 && self.replace(function, window, &run[..count]).is_none() {
                count /= 2;
            }
            has_changed |= count > 1;
            run = &run[count..];
        }
        has_changed
    }

    fn replace(
        &self,
        function: &mut Function,
        window: &mut Vec<Value>,
        stores: &[Value],
    ) -> Option<()> {
        let last = window.iter().rposition(|value| stores.contains(value))?;
        let mut tree = Tree {
            function,
            window: &window[..last],
            graph: Graph::default(),
            bundles: FxHashMap::default(),
            leaves: Vec::new(),
            covered: stores.to_vec(),
        };
        let root = tree.bundle(
            stores
                .iter()
                .map(|&store| stored(function, store))
                .collect(),
        )?;
        let Tree {
            graph,
            leaves,
            covered,
            ..
        } = tree;
        let is_constant = leaves
            .iter()
            .flat_map(|leaf| &leaf.1)
            .all(|&value| function.constant(value).is_some())
            && graph.kind(root).operands().is_empty()
            && !matches!(graph.kind(root), Kind::Uniform(_));
        let only_moves = graph.kind(root).operands().is_empty() && !is_constant;
        let is_from_memcpy = only_moves
            && matches!(function.op(stores[0]), Op::Store { access, .. } if access.is_unaligned);
        let saved = self.cost_of_dead(function, &window[..=last], &covered, stores);
        if only_moves && stores.len() < 4 && !is_from_memcpy
            || !self.can_move(function, &window[..=last], &covered, stores)
        {
            return None;
        }

        let lane = graph.ty(root);
        let count = stores.len() as u32;
        let shape = Shape {
            width: (count * lane.size()).max(16),
            count,
        };
        let (address, offset) = place(function, stores[0]);
        let loc = function.insts[window[last]].loc;
        let mut out = Emitter::new(function, loc);
        let widths = Widths::of(&graph, &[root]);
        let no_stand_ins = FxHashMap::default();
        let mut lanes = Lanes::new(&mut out, &graph, &widths, shape, &no_stand_ins);
        for (node, members) in leaves {
            let lane = graph.ty(node);
            if shape.width > 16 && shape.is_partial(lane) {
                return None;
            }
            let parts = if members.iter().all(|member| covered.contains(member))
                && are_neighbouring_loads(lanes.out.function, &members)
            {
                let (address, offset) = place(lanes.out.function, members[0]);
                shape.load(lanes.out, lane, address, offset)
            } else {
                shape.gather(lanes.out, lane, &members)
            };
            lanes.supply(node, parts);
        }
        if shape.width > 16
            && widths
                .extremes(&graph)
                .is_some_and(|(narrowest, _)| narrowest < lane.size())
        {
            return None;
        }
        let parts = lanes.get(root, lane)?;
        shape.store(&mut out, lane, &parts, address, offset);
        let store = *out.insts.last()?;
        let insts = out.take_needed(&[store]);

        let mut spent = if is_constant || is_from_memcpy {
            1
        } else {
            LEAST_GAIN
        };
        for &value in &insts {
            spent += cost::of_new(function, self.context.unit.options.target, value)?;
        }
        // Any vector but zero must be loaded.
        if is_constant && count * lane.size() >= 8 && function.constant(parts[0]) != Some(0) {
            spent += 1;
        }
        if spent > saved {
            return None;
        }
        let bytes = count * lane.size();
        self.context.remark(function.source_loc(store), true, || {
            format!("{count} stores vectorised, as one of {bytes} bytes")
        });
        window.splice(last..=last, insts);
        window.retain(|value| !stores.contains(value));
        Some(())
    }

    /// What the stores cost, and the covered instructions that only they need.
    fn cost_of_dead(
        &self,
        function: &Function,
        window: &[Value],
        covered: &[Value],
        stores: &[Value],
    ) -> u32 {
        let mut dead_uses: FxHashMap<Value, u32> = FxHashMap::default();
        let mut total = 0;
        for &value in window.iter().rev() {
            let is_unused = dead_uses
                .get(&value)
                .is_some_and(|count| Some(count) == self.uses.get(value));
            if stores.contains(&value) || is_unused && covered.contains(&value) {
                total += cost::of_scalar(function, value);
                function
                    .for_each_operand(value, |operand| *dead_uses.entry(operand).or_default() += 1);
            }
        }
        total
    }

    /// Whether the covered loads, and then the stores, can all happen at the end of the window.
    fn can_move(
        &self,
        function: &Function,
        window: &[Value],
        covered: &[Value],
        stores: &[Value],
    ) -> bool {
        let overlap = |one: Option<Region>, other: Option<Region>| match (one, other) {
            (Some(one), Some(other)) => {
                self.aliases.may_overlap(function, one, other)
                    || self
                        .aliases
                        .may_take_turns(function, one.object, other.object)
            }
            _ => false,
        };
        for (position, &moved) in window.iter().enumerate() {
            let read = Region::read_by(function, moved);
            let written = Region::written_by(function, moved);
            if read.or(written).is_none() || !covered.contains(&moved) {
                continue;
            }
            for &passed in window[position + 1..]
                .iter()
                .filter(|passed| !stores.contains(passed))
            {
                let passed_writes = Region::written_by(function, passed);
                if overlap(read.or(written), passed_writes)
                    || overlap(written, Region::read_by(function, passed))
                {
                    return false;
                }
            }
        }
        true
    }
}

fn are_neighbouring_loads(function: &Function, members: &[Value]) -> bool {
    members.windows(2).all(|pair| {
        match (
            Region::read_by(function, pair[0]),
            Region::read_by(function, pair[1]),
        ) {
            (Some(one), Some(next)) => one.distance_to(next) == Some(one.size.into()),
            _ => false,
        }
    })
}

/// The operation with its operands blanked, so that two can be compared.
fn outline(function: &Function, value: Value) -> (Op, Type) {
    let mut op = function.op(value);
    op.for_each_inline_operand(|operand| *operand = Value::new(0));
    match &mut op {
        Op::Binary { no_overflow, .. } => *no_overflow = false,
        Op::Load { offset, .. } => *offset = 0,
        Op::Const(bits) => *bits = 0,
        _ => {}
    }
    (op, function.ty(value))
}

impl Tree<'_> {
    fn bundle(&mut self, members: Values) -> Option<NodeId> {
        let function = self.function;
        if members
            .iter()
            .all(|&member| function.is_same(member, members[0]))
        {
            return self.graph.uniform(function, members[0]);
        }
        if let Some(&node) = self.bundles.get(&members) {
            return Some(node);
        }
        let ty = function.ty(members[0]);
        if members.iter().any(|&member| function.ty(member) != ty) {
            return None;
        }
        let are_alike = members.iter().all(|member| {
            outline(function, *member) == outline(function, members[0])
                && self.window.contains(member)
        });
        let op = function.op(members[0]);
        let has_room =
            self.bundles.len() < MOST_BUNDLES && self.covered.len() < MOST_BUNDLES * members.len();
        let node = if are_alike && op.is_pure() && has_room {
            self.covered.extend(&members);
            let mut operands = Vec::new();
            for column in self.operands(&members) {
                operands.push(self.bundle(column)?);
            }
            self.graph.operation(op, ty, &operands)?
        } else {
            if are_alike && are_neighbouring_loads(function, &members) {
                self.covered.extend(&members);
            }
            // The name only has to differ from that of every other input.
            let node = self
                .graph
                .add_any(Kind::Input(Value::new(self.leaves.len())), lane_for(ty)?);
            self.leaves.push((node, members.clone()));
            node
        };
        self.bundles.insert(members, node);
        Some(node)
    }

    /// The bundle for each operand. Operands that commute are put in the order of the first member's.
    fn operands(&self, members: &[Value]) -> Vec<Values> {
        let function = self.function;
        let likeness = |one: Value, other: Value| {
            let regions = Region::read_by(function, one).zip(Region::read_by(function, other));
            let is_near = regions.is_some_and(|(one, other)| one.distance_to(other).is_some());
            u32::from(outline(function, one) == outline(function, other))
                + u32::from(is_near || one == other)
        };
        let mut columns: Vec<Values> = Vec::new();
        for &member in members {
            let mut operands = Values::new();
            function.for_each_operand(member, |operand| operands.push(operand));
            columns.resize(operands.len(), Values::new());
            if let Op::Binary {
                op, left, right, ..
            } = function.op(member)
                && op.is_commutative()
                && let (Some(&first), Some(&second)) = (columns[0].first(), columns[1].first())
                && likeness(first, right) + likeness(second, left)
                    > likeness(first, left) + likeness(second, right)
            {
                operands.swap(0, 1);
            }
            for (column, operand) in columns.iter_mut().zip(operands) {
                column.push(operand);
            }
        }
        columns
    }
}
