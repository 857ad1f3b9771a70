//! Rules for addresses. Constant offsets move outwards, where a load or store can absorb them.

use quad_ir::{BinaryOp, Conversion, Op, Type, UnaryOp, Value};

use super::values::Values;

/// The most that is folded into an access or a global's address. It leaves the back end room for more.
const FAR: i64 = 1 << 24;

fn near(bytes: i64) -> Option<i32> {
    (-FAR..FAR).contains(&bytes).then_some(bytes as i32)
}

impl Values<'_> {
    fn offset(&mut self, base: Value, index: Value, scale: i32) -> Value {
        self.make(Op::Offset { base, index, scale }, Type::Ptr)
    }

    fn offset_by(&mut self, base: Value, bytes: i64) -> Value {
        let index = self.constant(Type::I64, bytes);
        self.offset(base, index, 1)
    }

    /// An address as a base and a constant.
    fn split(&self, address: Value) -> Option<(Value, i64)> {
        let Op::Offset { base, index, scale } = self.op(address) else {
            return None;
        };
        Some((base, self.integer(index)?.wrapping_mul(scale.into())))
    }

    /// Moves the constant part of an address into the offset of an access.
    pub(super) fn absorb_offset(&self, address: &mut Value, offset: &mut i32) {
        if let Some((base, bytes)) = self.split(*address)
            && let Some(sum) = near(bytes.wrapping_add((*offset).into()))
        {
            *address = base;
            *offset = sum;
        }
    }

    pub(super) fn fold_offset(&mut self, base: Value, index: Value, scale: i32) -> Option<Value> {
        let Some(count) = self.integer(index) else {
            return self.fold_indexing(base, index, scale);
        };
        let bytes = count.wrapping_mul(scale.into());
        match self.op(base) {
            _ if bytes == 0 => Some(base),
            Op::Const(address) => Some(self.constant(Type::Ptr, address.wrapping_add(bytes))),
            Op::GlobalAddress { global, offset }
                if let Some(sum) = near(bytes.wrapping_add(offset.into())) =>
            {
                Some(self.global_address(global, sum))
            }
            _ if let Some((inner, first)) = self.split(base) => {
                Some(self.offset_by(inner, first.wrapping_add(bytes)))
            }
            _ if scale != 1 => Some(self.offset_by(base, bytes)),
            _ => None,
        }
    }

    fn fold_indexing(&mut self, base: Value, index: Value, scale: i32) -> Option<Value> {
        if scale == 0 {
            return Some(base);
        }
        if let Some((inner, bytes)) = self.split(base)
            && self.unshared(base).is_some()
        {
            let element = self.offset(inner, index, scale);
            return Some(self.offset_by(element, bytes));
        }
        let (variable, count) = match self.op(index) {
            Op::Distance { left, right } if right == base && scale == 1 => return Some(left),
            Op::Unary {
                op: UnaryOp::Neg,
                operand,
            } if scale == 1 => return Some(self.offset(base, operand, -1)),
            Op::Convert {
                op: Conversion::SignExtend,
                operand,
            } if let Some((BinaryOp::Add, inner, count)) = self.with_constant(operand)
                && self.never_overflows(operand)
                && self.unshared(operand).is_some() =>
            {
                (
                    self.convert(Conversion::SignExtend, inner, Type::I64),
                    count,
                )
            }
            _ if let Some((BinaryOp::Add, inner, count)) = self.with_constant(index)
                && self.unshared(index).is_some() =>
            {
                (inner, count)
            }
            _ => return None,
        };
        let element = self.offset(base, variable, scale);
        Some(self.offset_by(element, count.wrapping_mul(scale.into())))
    }

    pub(super) fn fold_distance(&mut self, left: Value, right: Value) -> Option<Value> {
        let split = |address| self.split(address).unwrap_or((address, 0));
        let (first, ahead) = split(left);
        let (second, behind) = split(right);
        match (self.op(left), self.op(right)) {
            _ if first == second => Some(self.constant(Type::I64, ahead.wrapping_sub(behind))),
            (Op::Offset { base, index, scale }, _) if base == right => {
                Some(self.binary_with(BinaryOp::Mul, index, scale.into()))
            }
            (
                Op::GlobalAddress { global, offset },
                Op::GlobalAddress {
                    global: other,
                    offset: start,
                },
            ) if global == other => {
                Some(self.constant(Type::I64, i64::from(offset) - i64::from(start)))
            }
            (_, Op::Const(0)) => Some(self.convert(Conversion::PointerToInteger, left, Type::I64)),
            _ => None,
        }
    }
}
