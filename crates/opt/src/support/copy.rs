//! Copies one function's body into another, folding constants and leaving out what they make dead.
//!
//! The copy starts at the entry and follows only the edges that can be taken, so inlining `f(0)` never pays for the code
//! under `if (x)`. Copying into an empty function is also how the garbage in a function's arrays is collected.

use quad_base::{IdRange, IdVec, Loc};
use quad_ir::edit::{self, Values};
use quad_ir::{Binding, Block, BlockId, Edge, Function, GlobalRef, Op, SlotId, Value, ValueList};

use super::constant::{chosen_edge, evaluate};

struct Copier<'a> {
    from: &'a Function,
    to: &'a mut Function,
    values: IdVec<Value, Option<Value>>,
    slots: IdVec<SlotId, Option<SlotId>>,
    blocks: IdVec<BlockId, Option<BlockId>>,
    /// Blocks that have a copy with no instructions yet. A block's dominators are always copied before it.
    pending: Vec<BlockId>,
    /// Where a return jumps to, unless it stays a return.
    exit: Option<BlockId>,
    /// How many instructions and slots there were before the copy.
    firsts: (usize, usize),
}

/// The same function, without the garbage that passes leave in its arrays.
pub fn compacted(from: &Function) -> Function {
    let empty = Function::new(from.global, from.signature.clone(), from.loc);
    let mut to = Function {
        inlining: from.inlining,
        is_inline_only: from.is_inline_only,
        calls_returns_twice: from.calls_returns_twice,
        rules: from.rules,
        trail: from
            .trail
            .as_ref()
            .map(|trail| Box::new(trail.without_locations())),
        ..empty
    };
    let mut copier = Copier::new(from, &mut to, None);
    copier.block(from.entry());
    copier.copy_pending();
    let has_jumps = from
        .all_insts()
        .any(|value| matches!(from.op(value), Op::IndirectJump(_)));
    for &(name, block) in &from.labels {
        // If the jump to it has gone, a label keeps only its address.
        if has_jumps && copier.blocks[block].is_none() {
            let stub = *copier.blocks[block].insert(edit::add_block(copier.to, &[], from.loc));
            edit::fill_block(copier.to, stub, &[], Op::Unreachable, &[], from.loc);
        }
        let label = (name, copier.block(block));
        copier.to.labels.push(label);
    }
    copier.finish(None);
    to
}

/// Appends to the layout of `to` blocks that do what calling `from` does, and then pass its results to `exit`.
/// Gives the first of them.
pub fn copy_body(
    from: &Function,
    to: &mut Function,
    arguments: &[Value],
    exit: BlockId,
    site: Loc,
) -> BlockId {
    let entry = to.blocks.push(Block::default());
    let mut copier = Copier::new(from, to, Some(exit));
    for (&param, &argument) in from.params_of(from.entry()).iter().zip(arguments) {
        copier.values[param] = Some(argument);
    }
    copier.blocks[from.entry()] = Some(entry);
    copier.pending.push(from.entry());
    copier.finish(Some(site));
    entry
}

impl<'a> Copier<'a> {
    fn new(from: &'a Function, to: &'a mut Function, exit: Option<BlockId>) -> Self {
        let size: usize = from
            .layout
            .iter()
            .map(|&block| from.insts_of(block).len())
            .sum();
        to.insts.reserve(size + size / 2);
        to.schedule.reserve(size);
        to.operands.reserve(size / 2);
        to.blocks.reserve(from.layout.len());
        to.edges.reserve(2 * from.layout.len());
        Copier {
            firsts: (to.insts.len(), to.slots.len()),
            from,
            to,
            values: IdVec::filled(None, from.insts.len()),
            slots: IdVec::filled(None, from.slots.len()),
            blocks: IdVec::filled(None, from.blocks.len()),
            pending: Vec::new(),
            exit,
        }
    }

    fn copy_pending(&mut self) {
        while let Some(block) = self.pending.pop() {
            self.fill(block);
        }
    }

    fn finish(mut self, site: Option<Loc>) {
        self.copy_pending();
        for &block in &self.from.layout {
            self.to.layout.extend(self.blocks[block]);
        }
        self.to
            .adopt_locations(self.from, self.firsts, &self.values, site);
    }

    fn block(&mut self, block: BlockId) -> BlockId {
        if let Some(copy) = self.blocks[block] {
            return copy;
        }
        let params = self.list(self.from.blocks[block].params);
        let copy = self.to.blocks.push(Block {
            params,
            ..Block::default()
        });
        self.blocks[block] = Some(copy);
        self.pending.push(block);
        copy
    }

    /// Floating values and parameters are copied when they are first asked for.
    #[inline]
    fn value(&mut self, value: Value) -> Value {
        if let Some(copy) = self.values[value] {
            return copy;
        }
        let op = self.op(value);
        self.define(value, op)
    }

    fn define(&mut self, value: Value, op: Op) -> Value {
        let original = &self.from.insts[value];
        let copy = self.to.add(op, original.ty, original.loc);
        self.values[value] = Some(copy);
        copy
    }

    fn list(&mut self, list: ValueList) -> ValueList {
        let start = self.to.operands.len();
        for &value in &self.from.operands[list] {
            let copy = self.value(value);
            self.to.operands.push(copy);
        }
        IdRange::new(start, self.to.operands.len())
    }

    fn op(&mut self, value: Value) -> Op {
        let from = self.from;
        let mut op = from.op(value);
        match op.list_mut() {
            Some(list) => *list = self.list(*list),
            None => op.for_each_inline_operand(|operand| *operand = self.value(*operand)),
        }
        let to = &mut *self.to;
        match &mut op {
            // An inlined label is somewhere in the caller.
            Op::GlobalAddress { global, .. }
                if self.exit.is_some() && from.labels.iter().any(|label| label.0 == global.id) =>
            {
                *global = GlobalRef {
                    id: to.global,
                    binding: Binding::Preemptible,
                };
            }
            Op::WideConst(wide) => *wide = to.wides.push(from.wides[*wide]),
            Op::SlotAddress(slot) | Op::SlotStart(slot) | Op::SlotEnd(slot) => {
                *slot = *self.slots[*slot].get_or_insert_with(|| to.slots.push(from.slots[*slot]));
            }
            Op::Call { signature, .. } => {
                *signature = to.signatures.push(from.signatures[*signature].clone())
            }
            Op::VaArgAggregate { layout, .. } => {
                *layout = to.layouts.push(from.layouts[*layout].clone())
            }
            Op::Asm { asm, .. } | Op::AsmGoto { asm, .. } => {
                *asm = to.asms.push(from.asms[*asm].clone())
            }
            Op::Switch { cases, .. } => {
                *cases = to.cases.push_all(from.cases[*cases].iter().copied())
            }
            _ => {}
        }
        op
    }

    fn fill(&mut self, block: BlockId) {
        let from = self.from;
        let copy = self.block(block);
        let start = self.to.schedule.len();
        let mut edges = from.edges_of(block);
        let first_edge = self.to.edges.len();
        for &value in from.insts_of(block) {
            let mut op = self.op(value);
            let ty = from.ty(value);
            let known = |operand| self.to.constant(operand);
            if let Some(bits) = evaluate(self.to, op, ty, known) {
                self.values[value] = Some(self.to.add_constant(ty, bits));
                continue;
            } else if let Some(chosen) = chosen_edge(self.to, op, known) {
                op = Op::Jump;
                edges = &edges[chosen..=chosen];
            } else if let (Op::Return(results), Some(exit)) = (op, self.exit) {
                self.leave(results, exit);
                op = Op::Jump;
            }
            let copy = self.define(value, op);
            self.to.schedule.push(copy);
        }
        for edge in edges {
            let edge = Edge {
                target: self.block(edge.target),
                args: self.list(edge.args),
            };
            self.to.edges.push(edge);
        }
        self.to.blocks[copy].insts = IdRange::new(start, self.to.schedule.len());
        self.to.blocks[copy].edges = IdRange::new(first_edge, self.to.edges.len());
    }

    /// A return may hold nothing though there is a result, or hold the address of an aggregate, which nobody wants.
    fn leave(&mut self, results: ValueList, exit: BlockId) {
        let to = &mut *self.to;
        let params = to.blocks[exit].params;
        let mut args = results;
        if results.len() != params.len() {
            let undefined = |param| to.add(Op::Undefined, to.ty(to.operands[param]), Loc::NONE);
            let values: Values = params.iter().map(undefined).collect();
            args = to.operands.push_all(values);
        }
        to.edges.push(Edge { target: exit, args });
    }
}
