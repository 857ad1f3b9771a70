//! Floats and vectors in SSE registers, and the calls to libgcc for what the processor cannot do
//! with them.

use quad_ir::{BinaryOp, Comparison, Conversion, Op, Type, UnaryOp, Value};

use super::condition::integer_condition;
use super::{Selector, exact_size};
use crate::machine::register::Reg;
use crate::x64::inst::{Inst, Operand};
use crate::x64::opcode::{Condition, SseOp};
use crate::x64::register::Size;

/// The instruction that loads or stores this type.
pub fn move_op(ty: Type) -> SseOp {
    match ty.size() {
        ..=4 => SseOp::Movss,
        8 => SseOp::Movsd,
        _ => SseOp::Movups,
    }
}

fn by_precision(ty: Type, single: SseOp, double: SseOp) -> SseOp {
    if ty == Type::F32 { single } else { double }
}

/// Whether converting between these types is left to libgcc.
fn is_soft(from: Type, to: Type) -> bool {
    [from, to]
        .iter()
        .any(|ty| matches!(ty, Type::F16 | Type::F128 | Type::I128))
}

impl Selector<'_> {
    /// An `f32` or `f64` as the operand of a scalar instruction.
    fn float_operand(&mut self, value: Value) -> Operand {
        let ty = self.ty(value);
        match self.function.constant(value) {
            Some(bits @ 1..) => self.literal(bits, ty.size()).into(),
            _ => self.reg_or_memory(value, exact_size(ty)),
        }
    }

    fn sse(&mut self, op: SseOp, value: Value, left: Reg, right: impl Into<Operand>) {
        let dst = self.result(value);
        self.emit(Inst::Sse {
            op,
            dst,
            left,
            right: right.into(),
        });
    }

    pub(super) fn float_binary(&mut self, value: Value, op: BinaryOp, left: Value, right: Value) {
        if self.fuse(value) {
            return;
        }
        let ty = self.ty(value);
        let (single, double) = match op {
            BinaryOp::FAdd => (SseOp::Addss, SseOp::Addsd),
            BinaryOp::FSub => (SseOp::Subss, SseOp::Subsd),
            BinaryOp::FMul => (SseOp::Mulss, SseOp::Mulsd),
            BinaryOp::FDiv => (SseOp::Divss, SseOp::Divsd),
            _ => return self.unsupported(op.name(), ty),
        };
        match ty {
            Type::F16 => self.unsupported(op.name(), ty),
            Type::F128 => self.binary_by_routine(value, op, left, right),
            _ => {
                let (left, right) = if op.is_commutative() {
                    self.commute(left, right)
                } else {
                    (left, right)
                };
                let left = self.reg(left);
                let right = self.float_operand(right);
                self.sse(by_precision(ty, single, double), value, left, right);
            }
        }
    }

    pub(super) fn float_unary(&mut self, value: Value, op: UnaryOp, operand: Value) {
        let ty = self.ty(value);
        let sign = 1 << (ty.bits() - 1);
        let (sse, mask) = match (op, ty) {
            (UnaryOp::FNeg, _) => (SseOp::Xorps, Some(sign)),
            (UnaryOp::FAbs, _) => (SseOp::Andps, Some(sign - 1)),
            (UnaryOp::FSqrt, Type::F32 | Type::F64) => {
                (by_precision(ty, SseOp::Sqrtss, SseOp::Sqrtsd), None)
            }
            (UnaryOp::FSqrt, Type::F128) => {
                return self.compute_by_routine(value, "sqrtf128", &[operand]);
            }
            _ => return self.unsupported(op.name(), ty),
        };
        let left = self.reg(operand);
        let right = mask.map_or(left.into(), |mask| Operand::Memory(self.literal(mask, 16)));
        self.sse(sse, value, left, right);
    }

    pub(super) fn float_compare(&mut self, op: Comparison, left: Value, right: Value) -> Condition {
        use Comparison::*;
        let ty = self.ty(left);
        // A NaN sets the flags as "less" does, so only "greater" can be tested alone.
        let (condition, first, second) = match op.plain() {
            FGreater => (Condition::Above, left, right),
            FGreaterEqual => (Condition::AboveEqual, left, right),
            FLess => (Condition::Above, right, left),
            FLessEqual => (Condition::AboveEqual, right, left),
            FEqual => (Condition::FloatEqual, left, right),
            FNotEqual => (Condition::FloatNotEqual, left, right),
            _ => (Condition::Parity, left, right),
        };
        let is_quiet = !op.is_signaling();
        match ty {
            Type::F16 => self.unsupported(op.name(), ty),
            Type::F80 => self.x87_compare(first, second, is_quiet),
            Type::F128 => {
                let answer = self.compare_by_routine(op, left, right);
                self.compare_reg_with(Size::Long, answer, 0);
                return integer_condition(op);
            }
            _ => {
                let (single, double) = if is_quiet {
                    (SseOp::Ucomiss, SseOp::Ucomisd)
                } else {
                    (SseOp::Comiss, SseOp::Comisd)
                };
                let left = self.reg(first);
                let right = self.float_operand(second);
                self.emit(Inst::SseCompare {
                    op: by_precision(ty, single, double),
                    left,
                    right,
                });
            }
        }
        condition
    }

    /// Makes `a < b ? a : b` and its like one instruction, and says whether it could.
    pub(super) fn choose_extreme(
        &mut self,
        value: Value,
        test: Value,
        if_true: Value,
        if_false: Value,
    ) -> bool {
        let Some(Op::Compare { op, left, right }) = self.foldable(test) else {
            return false;
        };
        let is_same = |one, other| self.function.is_same(one, other);
        if self.ty(left) != self.ty(value) {
            return false;
        }
        let op = if is_same(left, if_true) && is_same(right, if_false) {
            op
        } else if is_same(right, if_true) && is_same(left, if_false) {
            op.swapped()
        } else {
            return false;
        };
        let op = match op {
            Comparison::FLess => by_precision(self.ty(value), SseOp::Minss, SseOp::Minsd),
            Comparison::FGreater => by_precision(self.ty(value), SseOp::Maxss, SseOp::Maxsd),
            _ => return false,
        };
        let left = self.reg(if_true);
        let right = self.float_operand(if_false);
        self.sse(op, value, left, right);
        true
    }

    /// A conversion from or to a float or a vector. Those of unsigned integers are expanded, or are
    /// soft.
    pub(super) fn float_convert(&mut self, value: Value, op: Conversion, operand: Value) {
        use {Conversion::*, SseOp::*};
        let from = self.ty(operand);
        let to = self.ty(value);
        let by_size = |integer, long, quad| if integer == Type::I64 { quad } else { long };
        match op {
            Bitcast => self.bitcast(value, operand),
            FloatResize if from == to && to == Type::F80 => {
                let address = self.x87_address(operand);
                self.load(value, address);
            }
            FloatResize if from == to => self.copy(value, operand),
            _ if is_soft(from, to) => self.convert_by_routine(value, op, operand),
            _ if from == Type::F80 || to == Type::F80 => self.x87_convert(value, operand),
            // These write only part of their register. Writing one that is ready spares a wait for
            // its old contents.
            FloatResize => {
                let left = self.reg(operand);
                self.sse(by_precision(from, Cvtss2sd, Cvtsd2ss), value, left, left);
            }
            SignedToFloat => {
                let op = by_precision(
                    to,
                    by_size(from, Cvtsi2ssl, Cvtsi2ssq),
                    by_size(from, Cvtsi2sdl, Cvtsi2sdq),
                );
                let right = self.reg_or_memory(operand, exact_size(from));
                let left = self.make_vector(|dst| Inst::Zero { dst });
                self.sse(op, value, left, right);
            }
            FloatToSigned => {
                let op = by_precision(
                    from,
                    by_size(to, Cvttss2sil, Cvttss2siq),
                    by_size(to, Cvttsd2sil, Cvttsd2siq),
                );
                let dst = self.result(value);
                let src = self.float_operand(operand);
                self.emit(Inst::SseMove { op, dst, src });
            }
            _ => self.unsupported(op.name(), from),
        }
    }

    fn bitcast(&mut self, value: Value, operand: Value) {
        let from = self.ty(operand);
        let to = self.ty(value);
        let dst = self.result(value);
        if let Some(address) = self.memory(operand, Size::Byte) {
            return self.load(value, address);
        }
        let op = match (from, to) {
            (Type::F80, _) | (_, Type::F80) => {
                let scratch = self.scratch();
                self.store_value(operand, scratch);
                return self.load(value, scratch);
            }
            (Type::I128, _) => {
                let (low, high) = self.pair(operand);
                let [low, high] = [low, high].map(|half| {
                    self.make_vector(|dst| Inst::SseMove {
                        op: SseOp::MovqToVector,
                        dst,
                        src: half.into(),
                    })
                });
                return self.sse(SseOp::Punpcklqdq, value, low, high);
            }
            (_, Type::I128) => {
                let whole = self.reg(operand);
                let high = self.make_vector(|dst| Inst::Sse {
                    op: SseOp::Punpckhqdq,
                    dst,
                    left: whole,
                    right: whole.into(),
                });
                self.emit(Inst::SseMove {
                    op: SseOp::MovqFromVector,
                    dst,
                    src: whole.into(),
                });
                return self.emit(Inst::SseMove {
                    op: SseOp::MovqFromVector,
                    dst: dst.plus(1),
                    src: high.into(),
                });
            }
            (Type::I16 | Type::I32, _) => SseOp::MovdToVector,
            (Type::I64 | Type::Ptr, _) => SseOp::MovqToVector,
            (_, Type::I16 | Type::I32) => SseOp::MovdFromVector,
            (_, Type::I64 | Type::Ptr) => SseOp::MovqFromVector,
            _ => return self.copy(value, operand),
        };
        let src = self.reg(operand).into();
        self.emit(Inst::SseMove { op, dst, src });
    }
}
