//! Small changes to a function's values, blocks and edges.

use quad_base::{IdRange, IdVec, Loc};
use smallvec::SmallVec;

use crate::{
    Access, Block, BlockId, Builder, Conversion, Edge, EdgeId, Function, Op, Slot, Type, Value,
    ValueList,
};

pub type Values = SmallVec<[Value; 8]>;

/// Values whose uses are to become uses of others.
///
/// The IR keeps no lists of uses, so a pass gathers its replacements and applies them all in one walk. A replacement may
/// be replaced in turn, which makes this a union-find forest.
#[derive(Default)]
pub struct Replacements(IdVec<Value, Option<Value>>);

impl Replacements {
    /// For when there will be many.
    pub fn with_room(function: &Function) -> Self {
        Self(IdVec::filled(None, function.insts.len()))
    }

    #[inline]
    pub fn insert(&mut self, old: Value, new: Value) {
        *self.0.grow_to(old) = Some(new);
    }

    #[inline]
    pub fn contains(&self, value: Value) -> bool {
        matches!(self.0.get(value), Some(Some(_)))
    }

    #[inline]
    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(&Some(next)) = self.0.get(value) {
            // Halving the path keeps long chains from being walked again and again.
            let further = self.0.get(next).copied().flatten().unwrap_or(next);
            self.0[value] = Some(further);
            value = further;
        }
        value
    }

    pub fn apply(&mut self, function: &mut Function) {
        if self.0.is_empty() {
            return;
        }
        for block in function.layout.clone() {
            function.for_each_use_mut(block, |value| *value = self.resolve(*value));
        }
        self.apply_to_states(function);
    }

    /// Only what a debugger sees, for a pass that has replaced the uses itself.
    pub fn apply_to_states(&mut self, function: &mut Function) {
        function.change_states(|_, held| held.replaced(|value| Some(self.resolve(value))));
    }
}

/// Gives `change` the function to own.
pub fn transform(function: &mut Function, change: impl FnOnce(Function) -> Function) {
    let empty = Function::new(function.global, function.signature.clone(), function.loc);
    *function = change(std::mem::replace(function, empty));
}

/// [`Builder::rewrite`], where `expand` gives the value that replaces the old instruction, which may be that one.
pub fn rewrite(function: &mut Function, mut expand: impl FnMut(&mut Builder, Value) -> Rewritten) {
    let mut replacements = Replacements::default();
    transform(function, |function| {
        Builder::rewrite(function, |builder, value| match expand(builder, value) {
            Rewritten::Kept => builder.keep(value),
            Rewritten::Replaced(new) => replacements.insert(value, new),
            Rewritten::Removed => {}
        })
    });
    replacements.apply(function);
}

pub enum Rewritten {
    Kept,
    Replaced(Value),
    Removed,
}

/// Says whether any instruction went.
#[inline]
pub fn retain_insts(
    function: &mut Function,
    block: BlockId,
    mut keep: impl FnMut(&Function, Value) -> bool,
) -> bool {
    let range = function.blocks[block].insts;
    let mut kept = 0;
    for position in range.iter() {
        let value = function.schedule[position];
        if keep(function, value) {
            function.schedule[range.at(kept)] = value;
            kept += 1;
        }
    }
    function.blocks[block].insts = range.prefix(kept);
    kept < range.len()
}

/// Drops parameters, and the arguments for them. Those of the entry stay.
pub fn retain_params(function: &mut Function, keep: impl Fn(Value) -> bool) {
    let Function {
        layout,
        blocks,
        edges,
        operands,
        ..
    } = function;
    let mut thin = |list: &mut ValueList, params: ValueList| {
        if !operands[params].iter().all(|&param| keep(param)) {
            let pairs = operands[*list].iter().zip(&operands[params]);
            let kept: Values = pairs
                .filter(|&(_, &param)| keep(param))
                .map(|(&value, _)| value)
                .collect();
            *list = operands.push_all(kept);
        }
    };
    for &block in layout.iter() {
        for edge in &mut edges[blocks[block].edges] {
            thin(&mut edge.args, blocks[edge.target].params);
        }
    }
    for &block in &layout[1..] {
        let params = blocks[block].params;
        thin(&mut blocks[block].params, params);
    }
}

/// Lengthens a list.
pub fn extended(
    function: &mut Function,
    list: ValueList,
    more: impl IntoIterator<Item = Value>,
) -> ValueList {
    let values: Values = function.operands[list]
        .iter()
        .copied()
        .chain(more)
        .collect();
    function.operands.push_all(values)
}

/// Puts instructions at the end of a block, before its terminator.
pub fn append(function: &mut Function, block: BlockId, more: &[Value]) {
    let insts = [function.body_of(block), more, &[function.terminator(block)]].concat();
    function.blocks[block].insts = function.schedule.push_all(insts);
}

/// Ends a block with a jump along one of its edges.
pub fn jump_along(function: &mut Function, block: BlockId, edge: EdgeId) {
    let terminator = function.terminator(block);
    function.insts[terminator].op = Op::Jump;
    function.blocks[block].edges = IdRange::new(edge.index(), edge.index() + 1);
}

/// Makes `insts` and then `terminator` a block's instructions.
pub fn fill_block(
    function: &mut Function,
    block: BlockId,
    insts: &[Value],
    terminator: Op,
    edges: &[Edge],
    loc: Loc,
) {
    let terminator = function.add(terminator, Type::Void, loc);
    function.blocks[block].insts = function
        .schedule
        .push_all(insts.iter().copied().chain([terminator]));
    function.blocks[block].edges = function.edges.push_all(edges.iter().copied());
}

/// Adds a nameless slot, and gives its address.
pub fn add_temporary(function: &mut Function, size: u32, align: u32, loc: Loc) -> Value {
    let slot = function.slots.push(Slot::temporary(size, align));
    function.add(Op::SlotAddress(slot), Type::Ptr, loc)
}

/// Adds a plain store that is still to be put in a block.
pub fn add_store(function: &mut Function, address: Value, value: Value, loc: Loc) -> Value {
    let store = Op::Store {
        address,
        offset: 0,
        value,
        access: Access::PLAIN,
    };
    function.add(store, Type::Void, loc)
}

/// Adds a block that has parameters, but no instructions and no place in the layout.
pub fn add_block(function: &mut Function, types: &[Type], loc: Loc) -> BlockId {
    let params: Values = types
        .iter()
        .map(|&ty| function.add(Op::Param, ty, loc))
        .collect();
    let params = function.operands.push_all(params);
    function.blocks.push(Block {
        params,
        ..Block::default()
    })
}

/// Adds a block that takes the same parameters as `target`, and only passes them on.
pub fn add_forwarder(function: &mut Function, target: BlockId) -> BlockId {
    let types: SmallVec<[Type; 8]> = function
        .params_of(target)
        .iter()
        .map(|&param| function.ty(param))
        .collect();
    let loc = function.insts[function.insts_of(target)[0]].loc;
    let block = add_block(function, &types, loc);
    let args = extended(function, function.blocks[block].params, []);
    let edge = Edge { target, args };
    fill_block(function, block, &[], Op::Jump, &[edge], loc);
    block
}

/// Puts a new block on `edge`, which leaves `from`. The block receives `carried`, and jumps on as the edge did.
/// It is not yet in the layout.
pub fn split_edge(
    function: &mut Function,
    from: BlockId,
    edge: EdgeId,
    carried: &[Value],
) -> BlockId {
    let loc = function.insts[function.terminator(from)].loc;
    let types = Vec::from_iter(carried.iter().map(|&value| function.ty(value)));
    let block = add_block(function, &types, loc);
    let onward = function.edges[edge];
    fill_block(function, block, &[], Op::Jump, &[onward], loc);
    function.edges[edge] = Edge {
        target: block,
        args: function.operands.push_all(carried.iter().copied()),
    };
    block
}

/// The new things that go before `anchor`, from pairs of a new and an old one that are sorted by the old.
pub fn anchored_at<T: Copy + Ord>(pairs: &[(T, T)], anchor: T) -> impl Iterator<Item = T> {
    let first = pairs.partition_point(|&(_, old)| old < anchor);
    pairs[first..]
        .iter()
        .take_while(move |&&(_, old)| old == anchor)
        .map(|&(new, _)| new)
}

/// Puts each new block in the layout just before the old one that it is paired with.
pub fn insert_before(function: &mut Function, mut pairs: Vec<(BlockId, BlockId)>) {
    pairs.sort_by_key(|&(_, old)| old);
    for block in std::mem::take(&mut function.layout) {
        function.layout.extend(anchored_at(&pairs, block));
        function.layout.push(block);
    }
}

/// Drops the blocks that the entry does not reach. A label among them keeps its address, and loses its code.
pub fn remove_unreachable(function: &mut Function) {
    let labels = std::mem::take(&mut function.labels);
    function.remove_unreachable_blocks();
    if labels.is_empty() {
        return;
    }
    let mut is_kept = IdVec::filled(false, function.blocks.len());
    for &block in &function.layout {
        is_kept[block] = true;
    }
    for &(_, block) in &labels {
        if !std::mem::replace(&mut is_kept[block], true) {
            fill_block(function, block, &[], Op::Unreachable, &[], function.loc);
            function.layout.push(block);
        }
    }
    function.labels = labels;
}

/// The conversions that read the bits of a `from` as a `to` of the same width, each with the type that it gives.
pub fn reinterpretation(from: Type, to: Type) -> impl Iterator<Item = (Conversion, Type)> {
    let integer = Type::integer_of_size(from.size().into()).unwrap_or(Type::Void);
    let to_integer = match from {
        _ if from == to || from.is_integer() => None,
        Type::Ptr => Some((Conversion::PointerToInteger, integer)),
        _ => Some((Conversion::Bitcast, integer)),
    };
    let from_integer = match to {
        _ if from == to || to.is_integer() => None,
        Type::Ptr => Some((Conversion::IntegerToPointer, to)),
        _ => Some((Conversion::Bitcast, to)),
    };
    to_integer.into_iter().chain(from_integer)
}
