//! Any operation on vectors, done one lane at a time in memory. This is what a processor without a better way gets, and it
//! spells out what each operation means.

use super::{Special, VectorOp, integer_lane};
use crate::{BinaryOp, Comparison, Conversion, Emitter, Op, Type, UnaryOp, Value, edit};

struct Lanes<'a, 'b> {
    out: &'a mut Emitter<'b>,
    lane: Type,
    /// Those of the operands that are vectors are here, end to end.
    memory: Value,
    /// The lanes in each of those.
    count: u32,
    operands: [Value; 3],
}

/// Emits scalar operations that do what `value` does, and gives their result.
pub fn one_at_a_time(out: &mut Emitter, value: Value) -> Value {
    let Op::Vector { op, lane, operands } = out.function.op(value) else {
        unreachable!("only operations on vectors have lanes");
    };
    let ty = out.function.ty(value);
    let mut vectors = operands[..op.operand_count()].to_vec();
    vectors.retain(|&operand| out.function.ty(operand).is_vector());
    let length = out.function.ty(*vectors.first().unwrap_or(&value)).size();
    let memory = edit::add_temporary(out.function, 3 * length, 16, out.loc);
    for (position, &vector) in vectors.iter().enumerate() {
        out.store(vector, memory, position as i32 * length as i32);
    }
    let mut lanes = Lanes {
        out,
        lane,
        memory,
        count: length / lane.size(),
        operands,
    };
    match op {
        VectorOp::Special(Special::Extract) => {
            let address = lanes.address_of(operands[1], lanes.count);
            out.load(lane, address, 0)
        }
        VectorOp::Special(Special::Insert) => {
            let address = lanes.address_of(operands[2], lanes.count);
            out.store(operands[1], address, 0);
            out.load(ty, memory, 0)
        }
        VectorOp::Special(Special::Join) => out.load(ty, memory, 0),
        VectorOp::Special(Special::StoreMasked) => {
            let mut last = value;
            for index in 0..lanes.count {
                let stored = lanes.read(1, index);
                let address = lanes.masked_address(index);
                last = lanes.out.store(stored, address, 0);
            }
            last
        }
        _ => {
            let result_lane = op.result_lane(lane).expect("the IR is valid");
            let result = edit::add_temporary(lanes.out.function, ty.size(), 16, lanes.out.loc);
            for index in 0..ty.size() / result_lane.size() {
                let scalar = lanes.compute(op, result_lane, index);
                lanes
                    .out
                    .store(scalar, result, (index * result_lane.size()) as i32);
            }
            out.load(ty, result, 0)
        }
    }
}

impl Lanes<'_, '_> {
    /// A lane of the vector at this position. Past its last lane come those of the next.
    fn read(&mut self, position: u32, index: u32) -> Value {
        self.read_as(self.lane, position, index)
    }

    fn read_as(&mut self, ty: Type, position: u32, index: u32) -> Value {
        let offset = (position * self.count + index) * ty.size();
        self.out.load(ty, self.memory, offset as i32)
    }

    fn read_extended(&mut self, position: u32, index: u32, extension: Conversion) -> Value {
        let narrow = self.read(position, index);
        self.out.resize(narrow, Type::I64, extension)
    }

    /// The address of the lane with an index that is known only at run time, and wraps around at `limit`.
    fn address_of(&mut self, index: Value, limit: u32) -> Value {
        let index = self.out.resize_unsigned(index, Type::I64);
        let index = self
            .out
            .binary_with(BinaryOp::And, index, i64::from(limit) - 1);
        self.out.offset(self.memory, index, self.lane.size() as i32)
    }

    /// A lane that the mask leaves out goes to the mask's own lane, which is zero.
    fn masked_address(&mut self, index: u32) -> Value {
        let is_chosen = self.read_as(integer_lane(self.lane), 0, index);
        let index = self.out.integer(Type::I64, index.into());
        let scale = self.lane.size() as i32;
        let wanted = self.out.offset(self.operands[0], index, scale);
        let harmless = self.out.offset(self.memory, index, scale);
        self.out.select(is_chosen, wanted, harmless)
    }

    /// One lane of the result, which has the type `to`.
    fn compute(&mut self, op: VectorOp, to: Type, index: u32) -> Value {
        match op {
            VectorOp::Unary(op) => {
                let operand = self.read(0, index);
                self.out.unary(op, operand)
            }
            VectorOp::Binary(op) => self.binary(op, index),
            VectorOp::Compare(op) => {
                let left = self.read(0, index);
                let right = self.read(1, index);
                let holds = self.out.compare(op, left, right);
                let holds = self.out.resize_unsigned(holds, to);
                self.out.unary(UnaryOp::Neg, holds)
            }
            VectorOp::Convert(op) | VectorOp::WidenLow(op) | VectorOp::Narrow(op) => {
                let operand = self.read(0, index);
                self.out.convert(op, operand, to)
            }
            VectorOp::WidenHigh(op) => {
                let operand = self.read(0, self.count / 2 + index);
                self.out.convert(op, operand, to)
            }
            VectorOp::Special(special) => self.special(special, to, index),
        }
    }

    /// Scalar shifts and high products take no narrow integers.
    fn binary(&mut self, op: BinaryOp, index: u32) -> Value {
        use BinaryOp::*;
        if self.lane.size() >= 4 || !matches!(op, Shl | LShr | AShr | SMulHigh | UMulHigh) {
            let left = self.read(0, index);
            let right = self.read(1, index);
            return self.out.binary(op, left, right);
        }
        let extension = match op {
            AShr | SMulHigh => Conversion::SignExtend,
            _ => Conversion::ZeroExtend,
        };
        let left = self.read_extended(0, index, extension);
        let right = self.read_extended(1, index, extension);
        let wide = if op.is_shift() {
            self.out.binary(op, left, right)
        } else {
            let product = self.out.binary(Mul, left, right);
            self.out.binary_with(LShr, product, self.lane.bits().into())
        };
        self.out.resize_unsigned(wide, self.lane)
    }

    fn special(&mut self, special: Special, to: Type, index: u32) -> Value {
        match special {
            _ if let Some(op) = special.comparison() => {
                let left = self.read(0, index);
                let right = self.read(1, index);
                self.choose(op, left, right)
            }
            Special::Abs => {
                let operand = self.read(0, index);
                self.magnitude(operand)
            }
            Special::Select => {
                let [condition, if_true, if_false] =
                    [0, 1, 2].map(|position| self.read_as(integer_lane(to), position, index));
                self.out.select(condition, if_true, if_false)
            }
            Special::Splat => self.operands[0],
            Special::Shuffle => {
                let choice = self.read_as(integer_lane(to), 2, index);
                let address = self.address_of(choice, 2 * self.count);
                self.out.load(to, address, 0)
            }
            Special::ClampSigned | Special::ClampUnsigned => {
                let span = 1 << to.bits();
                let least = if special == Special::ClampSigned {
                    -span / 2
                } else {
                    0
                };
                let most = self.out.integer(self.lane, least + span - 1);
                let least = self.out.integer(self.lane, least);
                let operand = self.read(0, index);
                let raised = self.choose(Comparison::SGreater, operand, least);
                let clamped = self.choose(Comparison::SLess, raised, most);
                self.out.resize_unsigned(clamped, to)
            }
            Special::SumDistances | Special::SumProducts => {
                let group = to.size() / self.lane.size();
                let mut sum = self.out.integer(Type::I64, 0);
                for member in index * group..(index + 1) * group {
                    let term = self.term(special, member);
                    sum = self.out.binary(BinaryOp::Add, sum, term);
                }
                self.out.resize_unsigned(sum, to)
            }
            Special::LoadMasked => {
                let address = self.masked_address(index);
                self.out.load(to, address, 0)
            }
            _ => unreachable!("{special:?} is not made lane by lane"),
        }
    }

    fn term(&mut self, special: Special, index: u32) -> Value {
        if special == Special::SumProducts {
            let left = self.read_extended(0, index, Conversion::SignExtend);
            let right = self.read_extended(1, index, Conversion::SignExtend);
            return self.out.binary(BinaryOp::Mul, left, right);
        }
        let left = self.read_extended(0, index, Conversion::ZeroExtend);
        let right = self.read_extended(1, index, Conversion::ZeroExtend);
        let difference = self.out.binary(BinaryOp::Sub, left, right);
        self.magnitude(difference)
    }

    fn magnitude(&mut self, operand: Value) -> Value {
        let negated = self.out.unary(UnaryOp::Neg, operand);
        self.choose(Comparison::SGreater, operand, negated)
    }

    /// `left op right ? left : right`
    fn choose(&mut self, op: Comparison, left: Value, right: Value) -> Value {
        let holds = self.out.compare(op, left, right);
        self.out.select(holds, left, right)
    }
}
