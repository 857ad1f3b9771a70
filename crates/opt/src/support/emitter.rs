//! Makes instructions for blocks that a pass adds to a finished function. Unlike the IR's builder, it folds nothing.

use quad_base::Loc;
use quad_ir::{BinaryOp, Comparison, Conversion, Function, Op, Type, Value};

/// New instructions, in order.
pub struct Emitter<'a> {
    pub function: &'a mut Function,
    pub insts: Vec<Value>,
    pub loc: Loc,
}

impl Emitter<'_> {
    pub fn emit(&mut self, op: Op, ty: Type) -> Value {
        let value = self.function.add(op, ty, self.loc);
        self.insts.push(value);
        value
    }

    pub fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        self.emit(
            Op::Binary {
                op,
                no_overflow: false,
                left,
                right,
            },
            self.function.ty(left),
        )
    }

    pub fn binary_with(&mut self, op: BinaryOp, left: Value, right: i64) -> Value {
        let ty = if op.is_shift() {
            Type::I32
        } else {
            self.function.ty(left)
        };
        let right = self.function.add_constant(ty, right as u128);
        self.binary(op, left, right)
    }

    pub fn compare_with(&mut self, op: Comparison, left: Value, right: i64) -> Value {
        let right = self
            .function
            .add_constant(self.function.ty(left), right as u128);
        self.emit(Op::Compare { op, left, right }, Type::I32)
    }

    /// Truncates an integer, extends it with zeros, or leaves it alone.
    pub fn resize(&mut self, operand: Value, to: Type) -> Value {
        let op = match self.function.ty(operand).size().cmp(&to.size()) {
            std::cmp::Ordering::Less => Conversion::ZeroExtend,
            std::cmp::Ordering::Equal => return operand,
            std::cmp::Ordering::Greater => Conversion::Truncate,
        };
        self.emit(Op::Convert { op, operand }, to)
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
            Type::Ptr => self.emit(
                Op::Offset {
                    base: value,
                    index: amount,
                    scale: 1,
                },
                Type::Ptr,
            ),
            ty => {
                let amount = self.resize(amount, ty);
                self.binary(BinaryOp::Add, value, amount)
            }
        }
    }
}
