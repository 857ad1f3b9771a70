//! Small changes to a function's values, blocks and edges.

use quad_base::{IdRange, IdVec, Loc};
use quad_ir::{Block, BlockId, Builder, Conversion, Edge, EdgeId, Function, Op, Type, Value, ValueList};
use smallvec::SmallVec;

pub type Values = SmallVec<[Value; 8]>;

/// Values whose uses are to become uses of others.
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
            for_each_use_mut(function, block, |value| *value = self.resolve(*value));
        }
    }
}

/// Visits the operands of a block's instructions, and the arguments of its edges.
#[inline]
pub fn for_each_use(function: &Function, block: BlockId, mut visit: impl FnMut(Value)) {
    function.insts_of(block).iter().for_each(|&value| function.for_each_operand(value, &mut visit));
    function.edges_of(block).iter().flat_map(|edge| &function.operands[edge.args]).for_each(|&arg| visit(arg));
}

#[inline]
pub fn for_each_use_mut(function: &mut Function, block: BlockId, mut visit: impl FnMut(&mut Value)) {
    for position in function.blocks[block].insts.iter() {
        function.for_each_operand_mut(function.schedule[position], &mut visit);
    }
    for edge in function.blocks[block].edges.iter() {
        function.operands[function.edges[edge].args].iter_mut().for_each(&mut visit);
    }
}

/// Every instruction that stands in a block.
pub fn insts(function: &Function) -> impl Iterator<Item = Value> + Clone {
    function.layout.iter().flat_map(|&block| function.insts_of(block)).copied()
}

/// A block's instructions without its terminator.
pub fn body(function: &Function, block: BlockId) -> &[Value] {
    function.insts_of(block).split_last().map_or(&[], |(_, body)| body)
}

/// A quick test that most functions without a loop fail: some edge goes back in the layout.
pub fn may_have_loop(function: &Function) -> bool {
    let mut is_met = IdVec::filled(false, function.blocks.len());
    function.layout.iter().any(|&block| {
        is_met[block] = true;
        function.edges_of(block).iter().any(|edge| is_met[edge.target])
    })
}

/// How often each value is used.
pub fn count_uses(function: &Function) -> IdVec<Value, u32> {
    let mut uses = IdVec::filled(0, function.insts.len());
    function.layout.iter().for_each(|&block| for_each_use(function, block, |value| uses[value] += 1));
    uses
}

/// The block that defines each value. A floating value has none.
pub fn homes(function: &Function) -> IdVec<Value, Option<BlockId>> {
    let mut homes = IdVec::filled(None, function.insts.len());
    for &block in &function.layout {
        function.params_of(block).iter().chain(function.insts_of(block)).for_each(|&value| homes[value] = Some(block));
    }
    homes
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
pub fn retain_insts(function: &mut Function, block: BlockId, mut keep: impl FnMut(&Function, Value) -> bool) -> bool {
    let (range, mut kept) = (function.blocks[block].insts, 0);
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
    let Function { layout, blocks, edges, operands, .. } = function;
    let mut thin = |list: &mut ValueList, params: ValueList| {
        if !operands[params].iter().all(|&param| keep(param)) {
            let pairs = operands[*list].iter().zip(&operands[params]);
            let kept: Values = pairs.filter(|&(_, &param)| keep(param)).map(|(&value, _)| value).collect();
            *list = operands.push_all(kept);
        }
    };
    for &block in layout.iter() {
        edges[blocks[block].edges].iter_mut().for_each(|edge| thin(&mut edge.args, blocks[edge.target].params));
    }
    for &block in &layout[1..] {
        let params = blocks[block].params;
        thin(&mut blocks[block].params, params);
    }
}

/// Lengthens a list.
pub fn extended(function: &mut Function, list: ValueList, more: impl IntoIterator<Item = Value>) -> ValueList {
    let values: Values = function.operands[list].iter().copied().chain(more).collect();
    function.operands.push_all(values)
}

/// Puts instructions at the end of a block, before its terminator.
pub fn append(function: &mut Function, block: BlockId, more: &[Value]) {
    let insts = [body(function, block), more, &[function.terminator(block)]].concat();
    function.blocks[block].insts = function.schedule.push_all(insts);
}

/// Ends a block with a jump along one of its edges.
pub fn jump_along(function: &mut Function, block: BlockId, edge: EdgeId) {
    let terminator = function.terminator(block);
    function.insts[terminator].op = Op::Jump;
    function.blocks[block].edges = IdRange::new(edge.index(), edge.index() + 1);
}

/// Makes `insts` and then `terminator` a block's instructions.
pub fn fill_block(function: &mut Function, block: BlockId, insts: &[Value], terminator: Op, edges: &[Edge], loc: Loc) {
    let terminator = function.add(terminator, Type::Void, loc);
    function.blocks[block].insts = function.schedule.push_all(insts.iter().copied().chain([terminator]));
    function.blocks[block].edges = function.edges.push_all(edges.iter().copied());
}

/// Adds a block that has parameters, but no instructions and no place in the layout.
pub fn add_block(function: &mut Function, types: &[Type], loc: Loc) -> BlockId {
    let params: Values = types.iter().map(|&ty| function.add(Op::Param, ty, loc)).collect();
    let params = function.operands.push_all(params);
    function.blocks.push(Block { params, ..Block::default() })
}

/// Adds a block that takes the same parameters as `target`, and only passes them on.
pub fn add_forwarder(function: &mut Function, target: BlockId) -> BlockId {
    let types: SmallVec<[Type; 8]> = function.params_of(target).iter().map(|&param| function.ty(param)).collect();
    let loc = function.insts[function.insts_of(target)[0]].loc;
    let block = add_block(function, &types, loc);
    let args = extended(function, function.blocks[block].params, []);
    fill_block(function, block, &[], Op::Jump, &[Edge { target, args }], loc);
    block
}

/// Puts each new block in the layout just before the old one that it is paired with.
pub fn insert_before(function: &mut Function, mut pairs: Vec<(BlockId, BlockId)>) {
    pairs.sort_by_key(|&(_, old)| old);
    for block in std::mem::take(&mut function.layout) {
        let first = pairs.partition_point(|&(_, old)| old < block);
        function.layout.extend(pairs[first..].iter().take_while(|&&(_, old)| old == block).map(|&(new, _)| new));
        function.layout.push(block);
    }
}

/// Drops the blocks that the entry does not reach. A label among them keeps its address, and loses its code.
pub fn remove_unreachable(function: &mut Function) {
    let labels = std::mem::take(&mut function.labels);
    function.remove_unreachable_blocks();
    let mut is_kept = IdVec::filled(false, if labels.is_empty() { 0 } else { function.blocks.len() });
    function.layout.iter().filter(|_| !labels.is_empty()).for_each(|&block| is_kept[block] = true);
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
    let first = (if from == Type::Ptr { Conversion::PointerToInteger } else { Conversion::Bitcast }, integer);
    let second = (if to == Type::Ptr { Conversion::IntegerToPointer } else { Conversion::Bitcast }, to);
    let is_needed = |end: Type| from != to && !end.is_integer();
    is_needed(from).then_some(first).into_iter().chain(is_needed(to).then_some(second))
}

/// Whether an instruction gives the same result wherever it runs, and cannot trap.
pub fn is_speculable(function: &Function, value: Value) -> bool {
    match function.op(value) {
        Op::Binary { op, right, .. } if op.is_division() => !matches!(function.integer(right), None | Some(0 | -1)),
        op => op.is_pure(),
    }
}
