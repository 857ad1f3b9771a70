//! Induction variables: the values that change by the same amount, their *stride*, on each turn of a loop.
//!
//! ```c
//! for (i = 0; i < n; i++) a[i + 1] = 0;    // i and i + 1 have stride 1, and the address has the size of an element.
//! ```
//!
//! A loop is *counted* if it is one block, each of its parameters goes up or down by a constant, and it ends by comparing
//! an induction variable with something that does not change. Its number of turns can then be computed before it starts.

use quad_ir::analysis::ControlFlow;
use quad_ir::{
    BinaryOp, BlockId, Comparison, Conversion, EdgeId, Emitter, Function, Op, Type, Value,
};
use rustc_hash::FxHashMap;

pub struct CountedLoop {
    pub block: BlockId,
    pub entry: EdgeId,
    /// For each value of the block: how much it grows on each turn, if that is always the same.
    strides: FxHashMap<Value, Option<i64>>,
    /// The loop goes on while `counter op limit`.
    op: Comparison,
    counter: Value,
    limit: Value,
}

impl CountedLoop {
    pub fn of(function: &Function, flow: &ControlFlow, block: BlockId) -> Option<CountedLoop> {
        let (&[entry, back], Op::Branch { condition, .. }) =
            (flow.predecessors(block), function.terminator_op(block))
        else {
            return None;
        };
        let Op::Compare { op, left, right } = function.op(condition) else {
            return None;
        };
        if back.block != block || entry.block == block {
            return None;
        }
        let op = if function.edges_of(block)[0].target == block {
            op
        } else {
            op.negated()?
        };
        let mut this = CountedLoop {
            block,
            entry: entry.edge,
            strides: FxHashMap::default(),
            op,
            counter: left,
            limit: right,
        };
        for (&param, &next) in function
            .params_of(block)
            .iter()
            .zip(function.args_of(back.edge))
        {
            let step = match function.op(next) {
                Op::Binary {
                    op: BinaryOp::Add,
                    left,
                    right,
                    ..
                } if left == param => function.integer(right)?,
                Op::Offset {
                    base,
                    index,
                    scale: 1,
                } if base == param => function.integer(index)?,
                _ => return None,
            };
            this.strides.insert(param, Some(step));
        }
        for &value in function.body_of(block) {
            this.strides
                .insert(value, this.find_stride(function, value));
        }
        if this.is_invariant(left) {
            this.op = op.swapped();
            this.counter = right;
            this.limit = left;
        }
        let stride = this.stride(this.counter)?;
        if !stride.unsigned_abs().is_power_of_two() {
            return None;
        }
        let ends = match this.op {
            Comparison::NotEqual => true,
            Comparison::SLess
            | Comparison::SLessEqual
            | Comparison::ULess
            | Comparison::ULessEqual => stride > 0,
            Comparison::SGreater
            | Comparison::SGreaterEqual
            | Comparison::UGreater
            | Comparison::UGreaterEqual => stride < 0,
            _ => false,
        };
        (ends && this.is_invariant(this.limit) && function.ty(this.limit).size() <= 8)
            .then_some(this)
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        !self.strides.contains_key(&value)
    }

    /// Strides wrap around as the values do.
    pub fn stride(&self, value: Value) -> Option<i64> {
        self.strides.get(&value).copied().unwrap_or(Some(0))
    }

    fn find_stride(&self, function: &Function, value: Value) -> Option<i64> {
        let stride = match function.op(value) {
            Op::Offset { base, index, scale } => self
                .stride(base)?
                .checked_add(self.stride(index)?.checked_mul(scale.into())?)?,
            Op::Binary {
                op: BinaryOp::Add,
                left,
                right,
                ..
            } => self.stride(left)?.checked_add(self.stride(right)?)?,
            Op::Binary {
                op: BinaryOp::Sub,
                left,
                right,
                ..
            } => self.stride(left)?.checked_sub(self.stride(right)?)?,
            Op::Convert {
                op: Conversion::Truncate,
                operand,
            } => self.stride(operand)?,
            _ => return None,
        };
        // A large one might not fit a narrow type.
        (stride.unsigned_abs() <= 64).then_some(stride)
    }

    /// Computes, for the turn on which the parameters are `params`, every value that has a stride.
    pub fn replay(&self, out: &mut Emitter, params: &[Value]) -> FxHashMap<Value, Value> {
        let mut copies = FxHashMap::default();
        for (&param, &given) in out.function.params_of(self.block).iter().zip(params) {
            copies.insert(param, given);
        }
        for value in out.function.body_of(self.block).to_vec() {
            if self.stride(value).is_none() {
                continue;
            }
            let mut op = out.function.op(value);
            op.for_each_inline_operand(|operand| {
                *operand = copies.get(operand).copied().unwrap_or(*operand)
            });
            copies.insert(value, out.emit(op, out.function.ty(value)));
        }
        copies
    }

    /// An `i64`: the loop goes back to its start at least this many times. `first` is the replay of its first turn.
    pub fn repeats(&self, out: &mut Emitter, first: &FxHashMap<Value, Value>) -> Value {
        let left = first[&self.counter];
        let right = self.limit;
        let stride = self.stride(self.counter).unwrap_or(1);
        let distance = if stride > 0 {
            out.difference(right, left)
        } else {
            out.difference(left, right)
        };
        let distance = out.resize(distance, Type::I64);
        let if_true = out.binary_with(
            BinaryOp::LShr,
            distance,
            stride.unsigned_abs().ilog2().into(),
        );
        if self.op == Comparison::NotEqual {
            return if_true;
        }
        let condition = out.emit(
            Op::Compare {
                op: self.op,
                left,
                right,
            },
            Type::I32,
        );
        let if_false = out.function.add_constant(Type::I64, 0);
        out.emit(
            Op::Select {
                condition,
                if_true,
                if_false,
            },
            Type::I64,
        )
    }
}
