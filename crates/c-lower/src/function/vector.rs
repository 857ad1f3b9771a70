//! GNU vectors. What the IR cannot do to all the lanes at once is done to each in turn.

use quad_c_frontend::ast::{BinaryOp, CompareOp, UnaryOp};
use quad_c_frontend::types::Ty;
use quad_ir::{self as ir, Access, Conversion, Op, Type, Value};

use super::Lowering;
use super::place::Place;

impl Lowering<'_, '_> {
    fn shape(&self, vector: Ty) -> (Ty, u32) {
        self.types
            .vector(vector)
            .expect("the checker has found a vector")
    }

    /// The address of the lanes of `vector`.
    fn in_memory(&mut self, vector: Value, ty: Ty) -> Value {
        if self.scalar(ty).is_some() {
            self.spill(vector, ty)
        } else {
            vector
        }
    }

    fn lanes(&mut self, vector: Value, ty: Ty) -> Vec<Value> {
        let ((lane, count), address) = (self.shape(ty), self.in_memory(vector, ty));
        let lane = self.value_type(lane);
        (0..count)
            .map(|index| {
                self.builder
                    .load(lane, address, (index * lane.size()) as i32, Access::PLAIN)
            })
            .collect()
    }

    /// The vector of type `ty` whose lanes `lane` computes from their indices.
    pub(super) fn make_vector(
        &mut self,
        ty: Ty,
        mut lane: impl FnMut(&mut Self, usize) -> Value,
    ) -> Value {
        let address = self.temporary(ty);
        for index in 0..self.shape(ty).1 {
            let value = lane(self, index as usize);
            self.builder.store(
                value,
                address,
                (index * self.builder.ty(value).size()) as i32,
                Access::PLAIN,
            );
        }
        self.load(Place::at(address, ty.bare()))
    }

    pub(super) fn vector_binary(
        &mut self,
        op: BinaryOp,
        ty: Ty,
        lane: Ty,
        [left, right]: [Value; 2],
    ) -> Value {
        let (ir_op, format) = (
            op.ir_op(self.types.number_class(lane)),
            self.value_type(lane),
        );
        if self.scalar(ty).is_some() && ir_op.applies_to_lanes(format) {
            return self.builder.emit(
                Op::Vector {
                    op: ir_op,
                    lane: format,
                    left,
                    right,
                },
                Type::V128,
            );
        }
        let [left, right] = [left, right].map(|vector| self.lanes(vector, ty));
        let wraps = std::mem::replace(&mut self.frame.wraps, true);
        let result = self.make_vector(ty, |this, index| {
            this.real_binary(op, lane, left[index], right[index])
        });
        self.frame.wraps = wraps;
        result
    }

    pub(super) fn vector_unary(&mut self, op: UnaryOp, ty: Ty, lane: Ty, vector: Value) -> Value {
        let lanes = self.lanes(vector, ty);
        self.make_vector(ty, |this, index| this.unary(op, lane, lanes[index]))
    }

    /// Each lane of the result is -1 where the comparison holds, and 0 elsewhere.
    pub(super) fn vector_compare(
        &mut self,
        op: CompareOp,
        ty: Ty,
        lane: Ty,
        operands: [Value; 2],
        result: Ty,
    ) -> Value {
        let ([left, right], mask) = (
            operands.map(|vector| self.lanes(vector, ty)),
            self.value_type(self.shape(result).0),
        );
        self.make_vector(result, |this, index| {
            let holds = this.real_compare(op, lane, left[index], right[index]);
            let holds = this.builder.resize(holds, mask, Conversion::ZeroExtend);
            this.builder.unary(ir::UnaryOp::Neg, holds)
        })
    }

    pub(super) fn convert_vector(&mut self, (vector, from): (Value, Ty), to: Ty) -> Value {
        let (lanes, from, lane) = (
            self.lanes(vector, from),
            self.shape(from).0,
            self.shape(to).0,
        );
        self.make_vector(to, |this, index| this.convert(lanes[index], from, lane))
    }

    /// `__builtin_shufflevector`: two vectors, then constant indices.
    pub(super) fn shuffle_constant(&mut self, arguments: &[(Value, Ty)], ty: Ty) -> Value {
        let (vectors, indices) = arguments.split_at(2);
        let lanes: Vec<Value> = vectors
            .iter()
            .flat_map(|&(vector, ty)| self.lanes(vector, ty))
            .collect();
        self.make_vector(ty, |this, index| {
            lanes[this.builder.function.integer(indices[index].0).unwrap_or(0) as usize]
        })
    }

    /// `__builtin_shuffle`: one or two vectors, then a vector of indices, which wrap around.
    pub(super) fn shuffle(&mut self, arguments: &[(Value, Ty)], ty: Ty) -> Value {
        let (&(indices, indices_type), vectors) = arguments
            .split_last()
            .expect("the checker has counted the arguments");
        let (indices, (lane, count)) = (self.lanes(indices, indices_type), self.shape(ty));
        let sources: Vec<Value> = vectors
            .iter()
            .map(|&(vector, ty)| self.in_memory(vector, ty))
            .collect();
        self.make_vector(ty, |this, position| {
            let index = this
                .builder
                .resize(indices[position], Type::I64, Conversion::ZeroExtend);
            let is_second = this
                .builder
                .binary_with(ir::BinaryOp::And, index, count.into());
            let source = this
                .builder
                .select(is_second, sources[sources.len() - 1], sources[0]);
            let index = this
                .builder
                .binary_with(ir::BinaryOp::And, index, i64::from(count) - 1);
            let address = this.step_pointer(source, index, lane, false);
            this.load(Place::at(address, lane.bare()))
        })
    }
}
