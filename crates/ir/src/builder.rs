//! Writes a function one block at a time, folding operations on constants as it goes.

use quad_base::{IdRange, IdVec, Loc};

use crate::{
    Access, BinaryOp, Block, BlockId, Case, Comparison, Conversion, Edge, Emitter, Function,
    GlobalRef, Likelihood, Op, Slot, Type, UnaryOp, Value, ValueList, eval,
};

/// A block is always open. After a terminator that is a fresh one, which nothing reaches.
pub struct Builder {
    pub function: Function,
    /// The location that new instructions get.
    pub loc: Loc,
    /// Missing until the first instruction after a terminator.
    current: Option<BlockId>,
    /// Where the current block's instructions start in the schedule.
    start: usize,
    is_reached: IdVec<BlockId, bool>,
    /// Whether some block was started before anything reached it.
    may_have_dead_blocks: bool,
}

impl Builder {
    /// Opens the entry block of `function`, which has no blocks yet.
    pub fn new(function: Function) -> Builder {
        let signature = function.signature.clone();
        let mut builder = Builder::without_block(function);
        let entry = builder.block_with_params(signature.value_types());
        builder.is_reached[entry] = true;
        builder.start(entry);
        builder
    }

    fn without_block(function: Function) -> Builder {
        let loc = function.loc;
        Builder {
            function,
            loc,
            current: None,
            start: 0,
            is_reached: IdVec::new(),
            may_have_dead_blocks: false,
        }
    }

    /// Ends the last block, which nothing should reach if it is still open, and drops dead blocks.
    pub fn finish(mut self) -> Function {
        self.unreachable();
        if self.may_have_dead_blocks {
            self.function.remove_unreachable_blocks();
        }
        self.function
    }

    /// Writes each block's instructions anew. `expand` gets every old one, and may emit others around it, though no
    /// terminator. The old one stays only if `expand` calls [`keep`](Self::keep) or [`redefine`](Self::redefine).
    pub fn rewrite(
        mut function: Function,
        mut expand: impl FnMut(&mut Builder, Value),
    ) -> Function {
        let old = std::mem::take(&mut function.schedule);
        let mut builder = Builder::without_block(function);
        for position in 0..builder.function.layout.len() {
            let block = builder.function.layout[position];
            let start = builder.function.schedule.len();
            builder.current = Some(block);
            for &value in &old[builder.function.blocks[block].insts] {
                builder.loc = builder.function.insts[value].loc;
                expand(&mut builder, value);
            }
            builder.function.blocks[block].insts =
                IdRange::new(start, builder.function.schedule.len());
        }
        builder.function
    }

    /// Appends an instruction that exists already.
    #[inline]
    pub fn keep(&mut self, value: Value) {
        self.function.schedule.push(value);
    }

    /// Appends an instruction that exists already, with a new operation.
    pub fn redefine(&mut self, value: Value, op: Op) {
        self.function.insts[value].op = op;
        self.keep(value);
    }

    #[inline]
    pub fn block(&mut self) -> BlockId {
        self.is_reached.push(false);
        self.function.blocks.push(Block::default())
    }

    pub fn block_with_params(&mut self, types: impl IntoIterator<Item = Type>) -> BlockId {
        let block = self.block();
        let Function {
            insts,
            operands,
            blocks,
            ..
        } = &mut self.function;
        let params = types.into_iter().map(|ty| {
            insts.push(crate::Inst {
                op: Op::Param,
                ty,
                loc: self.loc,
            })
        });
        blocks[block].params = operands.push_all(params);
        block
    }

    /// Makes `block` the next in the layout. The open block falls through to it.
    #[inline]
    pub fn start(&mut self, block: BlockId) {
        self.jump(block);
        self.may_have_dead_blocks |= !self.is_reached[block];
        self.function.layout.push(block);
        self.current = Some(block);
        self.start = self.function.schedule.len();
    }

    /// Starts a block that a jump still to be written may reach.
    pub fn start_label(&mut self, block: BlockId) {
        self.start(block);
        self.is_reached[block] = true;
    }

    /// Whether control may get to the next instruction.
    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.current.is_some_and(|block| self.is_reached[block])
    }

    /// The block that the next instruction goes in.
    #[inline]
    pub fn open_block(&mut self) -> BlockId {
        self.current.unwrap_or_else(|| self.start_dead_block())
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    #[inline]
    pub fn integer(&mut self, ty: Type, integer: i64) -> Value {
        match ty {
            Type::I32 => self.floating(Op::Const((integer as i32).into()), ty),
            Type::I64 | Type::Ptr => self.floating(Op::Const(integer), ty),
            _ => self.constant(ty, integer as u128),
        }
    }

    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        self.function.add_constant(ty, bits)
    }

    #[inline]
    pub fn floating(&mut self, op: Op, ty: Type) -> Value {
        self.function.add(op, ty, Loc::NONE)
    }

    /// Adds a slot, and gives its address.
    #[inline]
    pub fn slot(&mut self, slot: Slot) -> Value {
        let slot = self.function.slots.push(slot);
        self.floating(Op::SlotAddress(slot), Type::Ptr)
    }

    #[inline]
    pub fn global_address(&mut self, global: GlobalRef) -> Value {
        self.floating(Op::GlobalAddress { global, offset: 0 }, Type::Ptr)
    }

    #[inline]
    pub fn list(&mut self, values: &[Value]) -> ValueList {
        self.function.operands.push_all(values.iter().copied())
    }

    /// Appends an instruction as it is.
    #[inline]
    pub fn emit(&mut self, op: Op, ty: Type) -> Value {
        self.open_block();
        let value = self.function.add(op, ty, self.loc);
        self.function.schedule.push(value);
        value
    }

    #[cold]
    fn start_dead_block(&mut self) -> BlockId {
        let block = self.block();
        self.start(block);
        block
    }

    /// Appends an instruction that has no result.
    #[inline]
    pub fn effect(&mut self, op: Op) {
        self.emit(op, Type::Void);
    }

    /// The constant that `op` gives, if it is known and may stand for the operation; or else the instruction.
    #[inline]
    fn fold_or_emit(&mut self, op: Op, ty: Type, result: Option<u128>) -> Value {
        let function = &self.function;
        match result {
            Some(bits) if function.may_fold(op, ty, |value| function.constant(value)) => {
                self.constant(ty, bits)
            }
            _ => self.emit(op, ty),
        }
    }

    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        let ty = self.ty(operand);
        let result = self
            .function
            .constant(operand)
            .and_then(|bits| eval::unary(op, ty, bits));
        self.fold_or_emit(Op::Unary { op, operand }, ty, result)
    }

    /// An operation that wraps around.
    #[inline]
    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let ty = self.ty(left);
        let result = self
            .constants(left, right)
            .and_then(|(left, right)| eval::binary(op, ty, left, right));
        let op = Op::Binary {
            op,
            no_overflow: false,
            left,
            right,
        };
        self.fold_or_emit(op, ty, result)
    }

    /// An operation whose right operand is a constant.
    pub fn binary_with(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.integer(op.right_type(self.ty(left)), right);
        self.binary(op, left, right)
    }

    #[inline]
    pub fn compare(&mut self, op: Comparison, left: Value, right: Value) -> Value {
        let result = self
            .constants(left, right)
            .map(|(first, second)| eval::compare(op, self.ty(left), first, second).into());
        self.fold_or_emit(Op::Compare { op, left, right }, Type::I32, result)
    }

    /// A comparison whose right operand is a constant.
    pub fn compare_with(&mut self, op: Comparison, left: Value, right: i64) -> Value {
        let right = self.integer(self.ty(left), right);
        self.compare(op, left, right)
    }

    #[inline]
    fn constants(&self, left: Value, right: Value) -> Option<(u128, u128)> {
        Some((
            self.function.constant(left)?,
            self.function.constant(right)?,
        ))
    }

    #[inline]
    pub fn convert(&mut self, op: Conversion, operand: Value, to: Type) -> Value {
        let result = self
            .function
            .constant(operand)
            .and_then(|bits| eval::convert(op, self.ty(operand), to, bits));
        self.fold_or_emit(Op::Convert { op, operand }, to, result)
    }

    /// Truncates an integer, widens it by `extension`, or leaves it alone.
    #[inline]
    pub fn resize(&mut self, operand: Value, to: Type, extension: Conversion) -> Value {
        Conversion::resizing(self.ty(operand), to, extension)
            .map_or(operand, |op| self.convert(op, operand, to))
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        match self.function.integer(condition) {
            Some(0) => if_false,
            Some(_) => if_true,
            None => self.emit(
                Op::Select {
                    condition,
                    if_true,
                    if_false,
                },
                self.ty(if_true),
            ),
        }
    }

    /// Appends what `write` makes with an [`Emitter`].
    pub fn emitting<T>(&mut self, write: impl FnOnce(&mut Emitter) -> T) -> T {
        self.open_block();
        let mut out = Emitter::new(&mut self.function, self.loc);
        let result = write(&mut out);
        let insts = out.insts;
        self.function.schedule.push_all(insts);
        result
    }

    /// The address `bytes` past `base`.
    #[inline]
    pub fn offset_by(&mut self, base: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return base;
        }
        match self.function.op(base) {
            Op::Const(address) => return self.integer(Type::Ptr, address.wrapping_add(bytes)),
            Op::GlobalAddress { global, offset } => {
                if let Some(offset) = i32::try_from(bytes)
                    .ok()
                    .and_then(|bytes| offset.checked_add(bytes))
                {
                    return self.floating(Op::GlobalAddress { global, offset }, Type::Ptr);
                }
            }
            _ => {}
        }
        let index = self.integer(Type::I64, bytes);
        self.emit(
            Op::Offset {
                base,
                index,
                scale: 1,
            },
            Type::Ptr,
        )
    }

    #[inline]
    pub fn load(&mut self, ty: Type, address: Value, offset: i32, access: Access) -> Value {
        self.emit(
            Op::Load {
                address,
                offset,
                access,
            },
            ty,
        )
    }

    #[inline]
    pub fn store(&mut self, value: Value, address: Value, offset: i32, access: Access) {
        self.effect(Op::Store {
            address,
            offset,
            value,
            access,
        });
    }

    /// Ends the open block with `op`.
    #[inline]
    pub fn terminate(&mut self, op: Op, edges: impl IntoIterator<Item = Edge>) -> Value {
        let terminator = self.emit(op, Type::Void);
        let block = self.current.take().expect("emitting opens a block");
        let edges = self.function.edges.push_all(edges);
        if self.is_reached[block] {
            for edge in &self.function.edges[edges] {
                self.is_reached[edge.target] = true;
            }
        }
        self.function.blocks[block].edges = edges;
        self.function.blocks[block].insts = IdRange::new(self.start, self.function.schedule.len());
        terminator
    }

    /// Ends the open block with `op`, whose edges carry no arguments.
    #[inline]
    pub fn terminate_towards(
        &mut self,
        op: Op,
        targets: impl IntoIterator<Item = BlockId>,
    ) -> Value {
        self.terminate(
            op,
            targets.into_iter().map(|target| Edge {
                target,
                args: ValueList::EMPTY,
            }),
        )
    }

    #[inline]
    pub fn jump(&mut self, target: BlockId) {
        if self.current.is_some() {
            self.terminate_towards(Op::Jump, [target]);
        }
    }

    pub fn jump_with(&mut self, target: BlockId, args: &[Value]) {
        if self.current.is_some() {
            let args = self.list(args);
            self.terminate(Op::Jump, [Edge { target, args }]);
        }
    }

    #[inline]
    pub fn branch(
        &mut self,
        condition: Value,
        likelihood: Likelihood,
        if_true: BlockId,
        if_false: BlockId,
    ) {
        match self.function.integer(condition) {
            Some(0) => self.jump(if_false),
            Some(_) => self.jump(if_true),
            None => {
                _ = self.terminate_towards(
                    Op::Branch {
                        condition,
                        likelihood,
                    },
                    [if_true, if_false],
                )
            }
        }
    }

    /// `cases` are disjoint, and index `targets`, of which the first is the default.
    pub fn switch(&mut self, value: Value, mut cases: Vec<Case>, targets: &[BlockId]) {
        if let Some(integer) = self.function.integer(value) {
            let case = cases
                .iter()
                .find(|case| (case.low..=case.high).contains(&integer));
            return self.jump(targets[case.map_or(0, |case| case.edge as usize)]);
        }
        cases.sort_unstable_by_key(|case| case.low);
        let cases = self.function.cases.push_all(cases);
        self.terminate_towards(Op::Switch { value, cases }, targets.iter().copied());
    }

    pub fn return_values(&mut self, values: &[Value]) {
        if self.current.is_some() {
            let values = self.list(values);
            self.terminate(Op::Return(values), []);
        }
    }

    pub fn unreachable(&mut self) {
        if self.current.is_some() {
            self.terminate(Op::Unreachable, []);
        }
    }
}
