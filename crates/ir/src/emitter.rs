//! Makes instructions that are in no block yet. Unlike the [`Builder`](crate::Builder), it serves a finished function, and
//! what it makes can be thrown away. It folds only operations on vectors.

use quad_base::Loc;
use rustc_hash::FxHashSet;

use crate::vector::{self, Special, VectorOp};
use crate::{
    Access, BinaryOp, BlockId, Comparison, Conversion, Edge, Function, Likelihood, Op, Type,
    UnaryOp, Value, edit, eval,
};

pub struct Emitter<'a> {
    pub function: &'a mut Function,
    /// The new instructions, in order.
    pub insts: Vec<Value>,
    pub loc: Loc,
}

impl<'a> Emitter<'a> {
    pub fn new(function: &'a mut Function, loc: Loc) -> Self {
        Emitter {
            function,
            insts: Vec::new(),
            loc,
        }
    }

    pub fn emit(&mut self, op: Op, ty: Type) -> Value {
        let value = self.function.add(op, ty, self.loc);
        self.insts.push(value);
        value
    }

    /// Takes the new instructions that these values need.
    pub fn take_needed(&mut self, results: &[Value]) -> Vec<Value> {
        let mut needed = FxHashSet::from_iter(results.iter().copied());
        let mut insts = std::mem::take(&mut self.insts);
        for &value in insts.iter().rev() {
            if needed.contains(&value) {
                self.function
                    .for_each_operand(value, |operand| _ = needed.insert(operand));
            }
        }
        insts.retain(|value| needed.contains(value));
        insts
    }

    /// Puts the new instructions in `block`, and ends it with a jump.
    pub fn jump(&mut self, block: BlockId, target: BlockId, args: &[Value]) {
        self.end(block, Op::Jump, &[(target, args)]);
    }

    /// Or with a branch. Each of the `ways` is a target and its arguments.
    pub fn branch(&mut self, block: BlockId, condition: Value, ways: [(BlockId, &[Value]); 2]) {
        let likelihood = Likelihood::Unknown;
        self.end(
            block,
            Op::Branch {
                condition,
                likelihood,
            },
            &ways,
        );
    }

    fn end(&mut self, block: BlockId, terminator: Op, ways: &[(BlockId, &[Value])]) {
        let mut edges = Vec::new();
        for &(target, args) in ways {
            let args = self.function.operands.push_all(args.iter().copied());
            edges.push(Edge { target, args });
        }
        let insts = std::mem::take(&mut self.insts);
        edit::fill_block(self.function, block, &insts, terminator, &edges, self.loc);
    }

    pub fn integer(&mut self, ty: Type, integer: i64) -> Value {
        self.function.add_constant(ty, integer as u128)
    }

    pub fn unary(&mut self, op: UnaryOp, operand: Value) -> Value {
        self.emit(Op::Unary { op, operand }, self.function.ty(operand))
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let op = Op::Binary {
            op,
            no_overflow: false,
            left,
            right,
        };
        self.emit(op, self.function.ty(left))
    }

    pub fn binary_with(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let right = self.integer(op.right_type(self.function.ty(left)), right);
        self.binary(op, left, right)
    }

    pub fn compare(&mut self, op: Comparison, left: Value, right: Value) -> Value {
        self.emit(Op::Compare { op, left, right }, Type::I32)
    }

    pub fn compare_with(&mut self, op: Comparison, left: Value, right: i64) -> Value {
        let right = self.integer(self.function.ty(left), right);
        self.compare(op, left, right)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        let op = Op::Select {
            condition,
            if_true,
            if_false,
        };
        self.emit(op, self.function.ty(if_true))
    }

    pub fn convert(&mut self, op: Conversion, operand: Value, to: Type) -> Value {
        self.emit(Op::Convert { op, operand }, to)
    }

    /// Truncates an integer, extends it with zeros, or leaves it alone.
    pub fn resize_unsigned(&mut self, operand: Value, to: Type) -> Value {
        self.resize(operand, to, Conversion::ZeroExtend)
    }

    /// Truncates an integer, widens it by `extension`, or leaves it alone.
    pub fn resize(&mut self, operand: Value, to: Type, extension: Conversion) -> Value {
        Conversion::resizing(self.function.ty(operand), to, extension)
            .map_or(operand, |op| self.convert(op, operand, to))
    }

    /// The same bits as another type of the same size.
    pub fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        edit::reinterpretation(self.function.ty(value), to)
            .fold(value, |value, (op, to)| self.convert(op, value, to))
    }

    pub fn offset(&mut self, base: Value, index: Value, scale: i32) -> Value {
        self.emit(Op::Offset { base, index, scale }, Type::Ptr)
    }

    /// `left - right` for integers or pointers.
    pub fn difference(&mut self, left: Value, right: Value) -> Value {
        match self.function.ty(left) {
            Type::Ptr => self.emit(Op::Distance { left, right }, Type::I64),
            _ => self.binary(BinaryOp::Sub, left, right),
        }
    }

    /// An integer or a pointer, plus `turns` times `stride`. `turns` is an `i64`.
    pub fn advance(&mut self, value: Value, turns: Value, stride: i64) -> Value {
        let amount = self.binary_with(BinaryOp::Mul, turns, stride);
        match self.function.ty(value) {
            Type::Ptr => self.offset(value, amount, 1),
            ty => {
                let amount = self.resize_unsigned(amount, ty);
                self.binary(BinaryOp::Add, value, amount)
            }
        }
    }

    /// This and [`store`](Self::store) ask for no alignment.
    pub fn load(&mut self, ty: Type, address: Value, offset: i32) -> Value {
        let access = Access::UNALIGNED;
        self.emit(
            Op::Load {
                address,
                offset,
                access,
            },
            ty,
        )
    }

    pub fn store(&mut self, value: Value, address: Value, offset: i32) -> Value {
        let access = Access::UNALIGNED;
        self.emit(
            Op::Store {
                address,
                offset,
                value,
                access,
            },
            Type::Void,
        )
    }

    /// An operation whose result has the type of its first operand.
    pub fn vector(&mut self, op: impl Into<VectorOp>, lane: Type, operands: &[Value]) -> Value {
        self.vector_giving(self.function.ty(operands[0]), op, lane, operands)
    }

    pub fn vector_giving(
        &mut self,
        ty: Type,
        op: impl Into<VectorOp>,
        lane: Type,
        operands: &[Value],
    ) -> Value {
        let op = op.into().on(lane, operands);
        match self
            .function
            .fold_vector(op, |operand| self.function.constant(operand))
        {
            Some(bits) => self.function.add_constant(ty, bits),
            None => self.emit(op, ty),
        }
    }

    /// The vector with these lanes.
    pub fn constant_lanes(&mut self, lane: Type, lanes: &[u64]) -> Value {
        let size = lanes.len() as u64 * u64::from(lane.size());
        let ty = match size {
            8 => Type::V64,
            _ => Type::vector_of_size(size).expect("the lanes fill a vector"),
        };
        if size <= 16 {
            let mut bits = 0;
            for &next in lanes.iter().rev() {
                bits = bits << lane.bits() | eval::truncate(lane, next.into());
            }
            return self.function.add_constant(ty, bits);
        }
        let (low, high) = lanes.split_at(lanes.len() / 2);
        let halves = [low, high].map(|half| self.constant_lanes(lane, half));
        self.vector_giving(ty, Special::Join, Type::I64, &halves)
    }

    /// The vector whose lane at each index is the one that `pick` gives, among those of `first` and then `second`.
    pub fn shuffle(
        &mut self,
        lane: Type,
        first: Value,
        second: Value,
        pick: impl Fn(usize) -> usize,
    ) -> Value {
        let count = (self.function.ty(first).size() / lane.size()) as usize;
        let picks = Vec::from_iter((0..count).map(|index| pick(index) as u64));
        let indices = self.constant_lanes(vector::integer_lane(lane), &picks);
        self.vector(Special::Shuffle, lane, &[first, second, indices])
    }
}
