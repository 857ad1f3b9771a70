//! A function's body, held in flat arrays.
//!
//! Every list is a range in one of the function's pools. A pass that lengthens a list writes a new one at the end of
//! the pool; what nothing refers to any more is garbage, and harmless.

use std::sync::Arc;

use quad_base::{IdRange, IdVec, Loc, define_id, named_enum};

use crate::debug::Trail;
use crate::{
    AsmId, GlobalId, InlineAsm, Layout, LayoutId, Op, Rules, Signature, SignatureId, Slot, Type,
    eval,
};

define_id! {
    /// An instruction, and also its result.
    pub struct Value;
}
define_id! { pub struct BlockId; }
define_id! { pub struct SlotId; }
define_id! { pub struct EdgeId; }
define_id! { pub struct CaseId; }
define_id! { pub struct WideId; }
define_id! {
    /// A place in [`Function::operands`].
    pub struct OperandId;
}
define_id! {
    /// A place in [`Function::schedule`].
    pub struct Position;
}

pub type ValueList = IdRange<OperandId>;

/// A quadruple. Its result is its own index.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub loc: Loc,
}

const _: () = assert!(size_of::<Inst>() == 24);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Block {
    pub params: ValueList,
    /// In order, with the terminator last.
    pub insts: IdRange<Position>,
    pub edges: IdRange<EdgeId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    pub target: BlockId,
    /// One for each of the target's parameters.
    pub args: ValueList,
}

/// Sends the values from `low` to `high`, inclusive, along the block's edge with index `edge`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Case {
    pub low: i64,
    pub high: i64,
    pub edge: u32,
}

named_enum! {
    #[derive(Default)]
    pub enum Inlining {
        /// Callers may assume nothing about the body.
        Opaque = "opaque",
        Never = "noinline",
        #[default]
        Allowed = "allowed",
        Hinted = "inline",
        Always = "alwaysinline",
    }
}

#[derive(Debug, Clone)]
pub struct Function {
    pub global: GlobalId,
    pub signature: Arc<Signature>,
    pub loc: Loc,
    pub inlining: Inlining,
    /// The body serves only for inlining, and the symbol is defined elsewhere.
    pub is_inline_only: bool,
    /// It calls something like `setjmp`, so no register keeps its value across a call.
    pub calls_returns_twice: bool,
    pub rules: Rules,
    /// Present if the function is to be described for debuggers.
    pub trail: Option<Box<Trail>>,

    /// The blocks that exist, in the order of the code. Each is reachable. The first is the entry: it has no
    /// predecessors, and its parameters are the values that the signature describes.
    pub layout: Vec<BlockId>,
    pub blocks: IdVec<BlockId, Block>,
    pub insts: IdVec<Value, Inst>,
    pub slots: IdVec<SlotId, Slot>,
    /// The blocks whose addresses are taken, with the globals that name those addresses. They count as reachable.
    pub labels: Vec<(GlobalId, BlockId)>,

    pub schedule: IdVec<Position, Value>,
    pub operands: IdVec<OperandId, Value>,
    pub edges: IdVec<EdgeId, Edge>,
    pub cases: IdVec<CaseId, Case>,
    pub wides: IdVec<WideId, u128>,
    pub signatures: IdVec<SignatureId, Arc<Signature>>,
    pub layouts: IdVec<LayoutId, Arc<Layout>>,
    pub asms: IdVec<AsmId, InlineAsm>,
}

impl Function {
    /// A function with no blocks yet.
    pub fn new(global: GlobalId, signature: Arc<Signature>, loc: Loc) -> Function {
        Function {
            global,
            signature,
            loc,
            inlining: Inlining::default(),
            is_inline_only: false,
            calls_returns_twice: false,
            rules: Rules::default(),
            trail: None,
            layout: Vec::new(),
            blocks: IdVec::new(),
            insts: IdVec::new(),
            slots: IdVec::new(),
            labels: Vec::new(),
            schedule: IdVec::new(),
            operands: IdVec::new(),
            edges: IdVec::new(),
            cases: IdVec::new(),
            wides: IdVec::new(),
            signatures: IdVec::new(),
            layouts: IdVec::new(),
            asms: IdVec::new(),
        }
    }

    pub fn entry(&self) -> BlockId {
        self.layout[0]
    }

    #[inline]
    pub fn params_of(&self, block: BlockId) -> &[Value] {
        &self.operands[self.blocks[block].params]
    }

    #[inline]
    pub fn insts_of(&self, block: BlockId) -> &[Value] {
        &self.schedule[self.blocks[block].insts]
    }

    /// A block's instructions without its terminator.
    #[inline]
    pub fn body_of(&self, block: BlockId) -> &[Value] {
        self.insts_of(block)
            .split_last()
            .map_or(&[], |(_, body)| body)
    }

    /// Every instruction that stands in a block.
    #[inline]
    pub fn all_insts(&self) -> impl Iterator<Item = Value> + Clone {
        self.layout
            .iter()
            .flat_map(|&block| self.insts_of(block))
            .copied()
    }

    #[inline]
    pub fn edges_of(&self, block: BlockId) -> &[Edge] {
        &self.edges[self.blocks[block].edges]
    }

    #[inline]
    pub fn args_of(&self, edge: EdgeId) -> &[Value] {
        &self.operands[self.edges[edge].args]
    }

    /// The arguments of all a block's edges.
    #[inline]
    pub fn outgoing_args(&self, block: BlockId) -> impl Iterator<Item = Value> {
        self.edges_of(block)
            .iter()
            .flat_map(|edge| &self.operands[edge.args])
            .copied()
    }

    /// The argument that `edge` passes for `value` if that is a parameter of its target, and otherwise `value`.
    #[inline]
    pub fn passed_along(&self, edge: Edge, value: Value) -> Value {
        let position = self
            .params_of(edge.target)
            .iter()
            .position(|&param| param == value);
        position.map_or(value, |position| self.operands[edge.args][position])
    }

    /// The results, if `block` ends with a return, or with a jump to a block that only returns.
    pub fn returned_after(&self, block: BlockId) -> Option<impl Iterator<Item = Value>> {
        let jump = match (self.terminator_op(block), self.edges_of(block)) {
            (Op::Jump, &[edge]) if self.body_of(edge.target).is_empty() => Some(edge),
            _ => None,
        };
        let Op::Return(results) = self.terminator_op(jump.map_or(block, |edge| edge.target)) else {
            return None;
        };
        Some(
            self.operands[results]
                .iter()
                .map(move |&value| jump.map_or(value, |edge| self.passed_along(edge, value))),
        )
    }

    #[inline]
    pub fn terminator(&self, block: BlockId) -> Value {
        *self
            .insts_of(block)
            .last()
            .expect("a block ends with a terminator")
    }

    #[inline]
    pub fn terminator_op(&self, block: BlockId) -> Op {
        self.op(self.terminator(block))
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.insts[value].op
    }

    /// The global that an instruction calls by name.
    #[inline]
    pub fn callee(&self, value: Value) -> Option<GlobalId> {
        let Op::Call { operands, .. } = self.op(value) else {
            return None;
        };
        match self.op(self.operands[operands][0]) {
            Op::GlobalAddress { global, offset: 0 } => Some(global.id),
            _ => None,
        }
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.insts[value].ty
    }

    /// The sign-extended value of a constant of at most 64 bits.
    #[inline]
    pub fn integer(&self, value: Value) -> Option<i64> {
        if let Op::Const(integer) = self.insts[value].op {
            Some(integer)
        } else {
            None
        }
    }

    /// The bits of any constant, as [`eval`] takes them.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<u128> {
        let inst = &self.insts[value];
        match inst.op {
            Op::Const(integer) => Some(eval::truncate(inst.ty, integer as u128)),
            Op::WideConst(wide) => Some(self.wides[wide]),
            _ => None,
        }
    }

    /// Whether two values of one type are surely equal: they are one, or are copies of one constant or address.
    #[inline]
    pub fn is_same(&self, one: Value, other: Value) -> bool {
        one == other || self.op(one).is_floating() && self.op(one) == self.op(other)
    }

    /// Adds an instruction that is in no block: a floating value, a parameter, or one still to be scheduled.
    #[inline]
    pub fn add(&mut self, op: Op, ty: Type, loc: Loc) -> Value {
        self.insts.push(Inst { op, ty, loc })
    }

    /// Adds the constant with the low bits of `bits`.
    #[inline]
    pub fn add_constant(&mut self, ty: Type, bits: u128) -> Value {
        let op = if ty.size() <= 8 {
            Op::Const(eval::sign_extend(ty, bits) as i64)
        } else {
            Op::WideConst(self.wides.push(eval::truncate(ty, bits)))
        };
        self.add(op, ty, Loc::NONE)
    }

    /// Visits the operands of an instruction. The arguments of a block's edges are not among its terminator's.
    #[inline]
    pub fn for_each_operand(&self, value: Value, mut visit: impl FnMut(Value)) {
        let mut op = self.insts[value].op;
        match op.list_mut() {
            Some(&mut list) => {
                for &operand in &self.operands[list] {
                    visit(operand);
                }
            }
            None => op.for_each_inline_operand(|operand| visit(*operand)),
        }
    }

    #[inline]
    pub fn for_each_operand_mut(&mut self, value: Value, mut visit: impl FnMut(&mut Value)) {
        let op = &mut self.insts[value].op;
        match op.list_mut() {
            Some(&mut list) => {
                for operand in &mut self.operands[list] {
                    visit(operand);
                }
            }
            None => op.for_each_inline_operand(visit),
        }
    }

    /// Visits the operands of a block's instructions, and the arguments of its edges.
    #[inline]
    pub fn for_each_use(&self, block: BlockId, mut visit: impl FnMut(Value)) {
        for &value in self.insts_of(block) {
            self.for_each_operand(value, &mut visit);
        }
        for edge in self.edges_of(block) {
            for &arg in &self.operands[edge.args] {
                visit(arg);
            }
        }
    }

    #[inline]
    pub fn for_each_use_mut(&mut self, block: BlockId, mut visit: impl FnMut(&mut Value)) {
        for position in self.blocks[block].insts.iter() {
            self.for_each_operand_mut(self.schedule[position], &mut visit);
        }
        for edge in self.blocks[block].edges.iter() {
            for arg in &mut self.operands[self.edges[edge].args] {
                visit(arg);
            }
        }
    }

    /// Whether control can arrive where no edge leads: by `longjmp`, or at a label whose address only others use.
    pub fn has_unseen_edges(&self) -> bool {
        let has =
            |is_wanted: fn(Op) -> bool| self.all_insts().any(|value| is_wanted(self.op(value)));
        self.calls_returns_twice
            || has(|op| matches!(op, Op::SaveContext(_)))
            || !self.labels.is_empty() && !has(|op| matches!(op, Op::IndirectJump(_)))
    }

    /// Drops from the layout every block that no path from the entry or from a label reaches.
    pub fn remove_unreachable_blocks(&mut self) {
        let mut is_reached = IdVec::filled(false, self.blocks.len());
        let mut pending: Vec<BlockId> = self.labels.iter().map(|&(_, block)| block).collect();
        pending.push(self.entry());
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_reached[block], true) {
                pending.extend(self.edges_of(block).iter().map(|edge| edge.target));
            }
        }
        self.layout.retain(|&block| is_reached[block]);
    }
}
