//! Rules for arithmetic. In the canonical form a constant is on the right, and is added rather than subtracted.

use quad_ir::BinaryOp::{self, *};
use quad_ir::{Comparison, Op, Type, UnaryOp, Value, eval};

use super::values::Values;
use crate::support::constant::mask;

impl Values<'_> {
    pub(super) fn fold_unary(&mut self, op: UnaryOp, operand: Value) -> Option<Value> {
        match (op, self.op(operand)) {
            (
                UnaryOp::Neg | UnaryOp::Not | UnaryOp::SwapBytes | UnaryOp::FNeg,
                Op::Unary { op: inner, operand },
            ) if inner == op => Some(operand),
            (
                UnaryOp::FAbs,
                Op::Unary {
                    op: UnaryOp::FAbs | UnaryOp::FNeg,
                    operand,
                },
            ) => Some(self.unary(op, operand)),
            (UnaryOp::Neg, _)
                if let Some(Op::Binary {
                    op: Sub,
                    left,
                    right,
                    ..
                }) = self.unshared(operand) =>
            {
                Some(self.binary(Sub, right, left))
            }
            _ => None,
        }
    }

    /// Only rules that keep every bit of every result, but for which NaN it is.
    pub(super) fn fold_float(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let ty = self.ty(left);
        let Some(constant) = self.function.constant(right) else {
            if op.is_commutative() && self.function.constant(left).is_some() {
                return Some(self.binary(op, right, left));
            }
            return None;
        };
        let number = match ty {
            Type::F32 => f32::from_bits(constant as u32).into(),
            Type::F64 => f64::from_bits(constant as u64),
            _ => return None,
        };
        let is_modest_power_of_two =
            number.to_bits() << 12 == 0 && (1e-30..1e30).contains(&number.abs());
        match op {
            FMul | FDiv if number == 1.0 => Some(left),
            FSub if constant == 0 => Some(left),
            FMul if number == 2.0 => Some(self.binary(FAdd, left, left)),
            FDiv if is_modest_power_of_two => {
                let reciprocal = eval::binary(FDiv, ty, eval::parse_float(ty, "1")?, constant)?;
                let reciprocal = self.wide_constant(ty, reciprocal);
                Some(self.binary(FMul, left, reciprocal))
            }
            _ => None,
        }
    }

    /// The operation that makes `value`, if it has a constant on the right.
    pub(super) fn with_constant(&self, value: Value) -> Option<(BinaryOp, Value, i64)> {
        let Op::Binary {
            op, left, right, ..
        } = self.op(value)
        else {
            return None;
        };
        Some((op, left, self.integer(right)?))
    }

    pub(super) fn never_overflows(&self, value: Value) -> bool {
        matches!(
            self.op(value),
            Op::Binary {
                no_overflow: true,
                ..
            }
        )
    }

    pub(super) fn fold_binary(
        &mut self,
        op: BinaryOp,
        no_overflow: bool,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        let ty = self.ty(left);
        let rank = |value: Value| (self.integer(value).is_some(), value);
        if op.is_commutative() && rank(left) > rank(right) {
            return Some(self.make(
                Op::Binary {
                    op,
                    no_overflow,
                    left: right,
                    right: left,
                },
                ty,
            ));
        }
        match op {
            SDiv | SRem if self.is_natural(right) && self.is_natural_here(left) => {
                return Some(self.binary(if op == SDiv { UDiv } else { URem }, left, right));
            }
            AShr if self.is_natural(left) => return Some(self.binary(LShr, left, right)),
            And if self.bits(left) & self.bits(right) == 0 => return Some(self.constant(ty, 0)),
            // c - (x + d) is (c - d) - x
            Sub if let Some(c) = self.integer(left)
                && let Some((Add, x, d)) = self.with_constant(right) =>
            {
                let exact = i128::from(c) - i128::from(d);
                let fits = eval::sign_extend(ty, exact as u128) == exact;
                let difference = Op::Binary {
                    op,
                    no_overflow: no_overflow && self.never_overflows(right) && fits,
                    left: self.constant(ty, exact as i64),
                    right: x,
                };
                return Some(self.make(difference, ty));
            }
            _ => {}
        }
        match self.integer(right) {
            Some(_) if op.is_shift() => self.fold_shift(op, left, self.shift_count(left, right)?),
            Some(constant) => self.fold_with_constant(op, no_overflow, left, constant),
            None => self
                .fold_variables(op, left, right)
                .or_else(|| self.fold_rotation(op, left, right)),
        }
    }

    fn fold_with_constant(
        &mut self,
        op: BinaryOp,
        no_overflow: bool,
        left: Value,
        constant: i64,
    ) -> Option<Value> {
        let ty = self.ty(left);
        let unsigned = constant as u64 & mask(ty);
        let fits = |exact: i128| eval::sign_extend(ty, exact as u128) == exact;
        let add = |this: &mut Self, left, addend: i128, no_overflow: bool| {
            let right = this.constant(ty, addend as i64);
            this.make(
                Op::Binary {
                    op: Add,
                    no_overflow: no_overflow && fits(addend),
                    left,
                    right,
                },
                ty,
            )
        };
        Some(match (op, constant) {
            (Add | Sub | Or | Xor, 0) | (Mul | SDiv | UDiv, 1) => left,
            (Mul, 0) | (SRem | URem, 1) | (SRem, -1) => self.constant(ty, 0),
            (Or, -1) => self.constant(ty, -1),
            (Mul | SDiv, -1) => self.unary(UnaryOp::Neg, left),
            (Xor, -1) => self.unary(UnaryOp::Not, left),
            (Xor, 1) if matches!(self.unshared(left), Some(Op::Compare { .. })) => {
                self.compare_with(Comparison::Equal, left, 0)
            }
            (Sub, _) => add(self, left, -i128::from(constant), no_overflow),
            (Mul, _) if unsigned.is_power_of_two() && ty.size() >= 4 => {
                let shift = Op::Binary {
                    op: Shl,
                    no_overflow: no_overflow && constant > 0,
                    left,
                    right: self.constant(Type::I32, unsigned.ilog2().into()),
                };
                self.make(shift, ty)
            }
            (UDiv, _) if unsigned.is_power_of_two() => {
                self.binary_with(LShr, left, unsigned.ilog2().into())
            }
            (URem, _) if unsigned.is_power_of_two() => {
                self.binary_with(And, left, constant.wrapping_sub(1))
            }
            (And, _) if self.bits(left) & !unsigned == 0 => left,
            (And, _) if let Some(source) = self.narrower_source(left, unsigned) => {
                self.binary_with(And, source, constant)
            }
            _ => match (op, self.with_constant(left)?) {
                (Add, (Add, inner, first)) => add(
                    self,
                    inner,
                    i128::from(first) + i128::from(constant),
                    no_overflow && self.never_overflows(left),
                ),
                (Mul | And | Or | Xor, (inner_op, inner, first)) if inner_op == op => self
                    .binary_with(
                        op,
                        inner,
                        eval::binary(op, ty, first as u128, constant as u128)? as i64,
                    ),
                (Mul, (Shl, inner, count @ 0..32)) => {
                    self.binary_with(Mul, inner, constant << count)
                }
                _ => return None,
            },
        })
    }

    fn fold_shift(&mut self, op: BinaryOp, left: Value, count: u32) -> Option<Value> {
        let ty = self.ty(left);
        let wanted = match op {
            _ if count == 0 => return Some(left),
            Shl => mask(ty) >> count,
            LShr | AShr => mask(ty) << count,
            _ => return None,
        };
        if self.bits(left) & wanted == 0 {
            return Some(self.constant(ty, 0));
        } else if let Some(source) = self.narrower_source(left, wanted) {
            return Some(self.binary_with(op, source, count.into()));
        }
        let (inner_op, inner, first) = self.with_constant(left)?;
        let is_same_count = first == count.into();
        Some(match (inner_op, op) {
            (Mul, Shl) if self.unshared(left).is_some() => {
                self.binary_with(Mul, inner, first << count)
            }
            (Shl, LShr) if is_same_count => {
                self.binary_with(And, inner, (mask(ty) >> count) as i64)
            }
            (LShr | AShr, Shl) if is_same_count => self.binary_with(And, inner, -1 << count),
            _ if inner_op == op && (0..i64::from(ty.bits() - count)).contains(&first) => {
                self.binary_with(op, inner, first + i64::from(count))
            }
            _ => return None,
        })
    }

    fn fold_variables(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        Some(match (op, self.op(left)) {
            (Sub | Xor, _) if left == right => self.constant(self.ty(left), 0),
            (And | Or, _) if left == right => left,
            (Sub, Op::Const(0)) => self.unary(UnaryOp::Neg, right),
            (Shl | LShr | AShr, Op::Const(0)) | (AShr, Op::Const(-1)) => left,
            (Add, _) if let Some(y) = self.negation_of(right) => self.binary(Sub, left, y),
            (Sub, _) if let Some(y) = self.negation_of(right) => self.binary(Add, left, y),
            (Add, _) if let Some(x) = self.negation_of(left) => self.binary(Sub, right, x),
            // (x + y) - x, and (x + y) - y
            (Sub, _)
                if let Some((x, y)) = self.operands_of(left, Add)
                    && right == x =>
            {
                y
            }
            (Sub, _)
                if let Some((x, y)) = self.operands_of(left, Add)
                    && right == y =>
            {
                x
            }
            // (x - y) + y, and y + (x - y)
            (Add, _)
                if let Some((x, y)) = self.operands_of(left, Sub)
                    && right == y =>
            {
                x
            }
            (Add, _)
                if let Some((x, y)) = self.operands_of(right, Sub)
                    && left == y =>
            {
                x
            }
            // x - (x - y)
            (Sub, _)
                if let Some((x, y)) = self.operands_of(right, Sub)
                    && left == x =>
            {
                y
            }
            _ => return None,
        })
    }

    /// What `value` is the negation of.
    fn negation_of(&self, value: Value) -> Option<Value> {
        match self.op(value) {
            Op::Unary {
                op: UnaryOp::Neg,
                operand,
            } => Some(operand),
            _ => None,
        }
    }

    /// The operands of `value`, if it is made by `wanted`.
    fn operands_of(&self, value: Value, wanted: BinaryOp) -> Option<(Value, Value)> {
        match self.op(value) {
            Op::Binary {
                op, left, right, ..
            } if op == wanted => Some((left, right)),
            _ => None,
        }
    }

    /// `x << n | x >> (width - n)`, with or without masks on the counts.
    fn fold_rotation(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let shift = |value, wanted| self.operands_of(value, wanted);
        let ((bits, up), (other, down)) = shift(left, Shl)
            .zip(shift(right, LShr))
            .or(shift(right, Shl).zip(shift(left, LShr)))?;
        let width = i64::from(self.ty(bits).bits());
        let unmasked = |count| match self.with_constant(count) {
            Some((And, inner, kept)) if kept == width - 1 => inner,
            _ => count,
        };
        let is_rest = |rest, count| match self.op(unmasked(rest)) {
            Op::Const(rest) => self
                .integer(count)
                .is_some_and(|count| count.wrapping_add(rest) == width),
            // A count of zero leaves both halves whole, which only `or` can bear.
            _ if op != Or => false,
            Op::Binary {
                op: Sub,
                left,
                right,
                ..
            } => self.integer(left) == Some(width) && unmasked(right) == unmasked(count),
            Op::Unary {
                op: UnaryOp::Neg,
                operand,
            } => unmasked(rest) != rest && unmasked(operand) == unmasked(count),
            _ => false,
        };
        if bits != other || !matches!(op, Or | Xor | Add) {
            None
        } else if is_rest(down, up) {
            Some(self.binary(RotateLeft, bits, up))
        } else if is_rest(up, down) {
            Some(self.binary(RotateRight, bits, down))
        } else {
            None
        }
    }
}
