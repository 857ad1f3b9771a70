//! Floats. The processor computes with `f32` and `f64`, only resizes `f16`, and leaves `f128` to
//! libgcc.

use quad_ir::{BinaryOp, Comparison, Conversion, Op, Type, UnaryOp, Value};

use super::Selector;
use super::condition::integer_condition;
use crate::a64::immediate;
use crate::a64::inst::Inst;
use crate::a64::lower::{from_vector, to_vector};
use crate::a64::register::Size;
use crate::a64::symbol::{Symbol, Way};
use crate::a64::table::Op as A;
use crate::a64::table::field::{Condition, element};
use crate::machine::register::Reg;

/// The most parts of sixteen bits that a float is put together from. A longer one is loaded.
const MOST_PARTS: usize = 2;

impl Selector<'_> {
    /// A float or a vector.
    pub(super) fn vector_constant(&mut self, ty: Type, bits: u128) -> Reg {
        if ty.size() > 16 {
            self.check_vector_size(ty);
        }
        if let Some(operation) = super::vector::repeated(ty, bits) {
            return self.get_vector(operation);
        }
        let size = Size::of(ty).max(Size::Word);
        let number = match ty {
            Type::F32 => Some(f32::from_bits(bits as u32).into()),
            Type::F64 => Some(f64::from_bits(bits as u64)),
            _ => None,
        };
        if let Some(fields) = number.and_then(immediate::float) {
            return self.get_vector(A::FmovImmediate.float(size).with(fields));
        }
        let parts = (0..4).filter(|part| (bits >> (16 * part)) as u16 != 0);
        if size != Size::Quad && parts.count() <= MOST_PARTS {
            let bits = bits as i64;
            return self.make_vector(|dst| Inst::FloatBits { size, dst, bits });
        }
        let addend = self.literal_offset(bits, size.bytes());
        self.make_vector(|dst| Inst::Symbol {
            way: if size == Size::Quad {
                Way::LoadQ
            } else {
                Way::LoadD
            },
            dst,
            symbol: Symbol::Constants,
            addend,
        })
    }

    pub(super) fn float_binary(&mut self, value: Value, op: BinaryOp, left: Value, right: Value) {
        let ty = self.ty(value);
        let size = Size::of(ty);
        let instruction = match (ty, op) {
            (Type::F128, _) => return self.binary_by_routine(value, op, left, right),
            (Type::F16 | Type::F80, _) => return self.unsupported(op.name(), ty),
            (_, BinaryOp::FAdd) => A::Fadd,
            (_, BinaryOp::FSub) => A::Fsub,
            (_, BinaryOp::FMul) => A::Fmul,
            _ => A::Fdiv,
        };
        let operation = match self.fusion(value) {
            Some(fusion) => {
                let fused = match (fusion.negates_product, fusion.negates_addend) {
                    (true, _) => A::Fmsub,
                    (_, true) => A::Fnmsub,
                    _ => A::Fmadd,
                };
                let [addend, first, second] = fusion.operands.map(|operand| self.reg(operand));
                fused.float(size).on(first, second).third(addend)
            }
            None => instruction.float(size).on(self.reg(left), self.reg(right)),
        };
        self.set(value, operation);
    }

    pub(super) fn float_unary(&mut self, value: Value, op: UnaryOp, operand: Value) {
        let ty = self.ty(value);
        let is_hard = matches!(ty, Type::F32 | Type::F64);
        let sign = 1 << (ty.bits() - 1);
        let operation = match op {
            UnaryOp::FNeg if is_hard => A::Fneg.float(Size::of(ty)),
            UnaryOp::FAbs if is_hard => A::Fabs.float(Size::of(ty)),
            UnaryOp::FSqrt if is_hard => A::Fsqrt.float(Size::of(ty)),
            UnaryOp::FSqrt if ty == Type::F128 => {
                return self.compute_by_routine(value, "sqrtl", &[operand]);
            }
            UnaryOp::FNeg => A::VEor.full().right(self.vector_constant(ty, sign)),
            UnaryOp::FAbs => A::VBic.full().right(self.vector_constant(ty, sign)),
            _ => return self.unsupported(op.name(), ty),
        };
        let operand = self.reg(operand);
        self.set(value, operation.left(operand));
    }

    /// A NaN sets the carry and the overflow, so "less" is tested as "minus", which it leaves clear.
    pub(super) fn float_compare(&mut self, op: Comparison, left: Value, right: Value) -> Condition {
        let ty = self.ty(left);
        if ty == Type::F128 {
            let answer = self.compare_by_routine(op, left, right);
            self.emit(A::CmpImmediate.bare().left(answer).into());
            return integer_condition(op);
        }
        if !matches!(ty, Type::F32 | Type::F64) {
            self.unsupported(op.name(), ty);
        }
        let [plain, with_zero] = if op.is_signaling() {
            [A::Fcmpe, A::FcmpeZero]
        } else {
            [A::Fcmp, A::FcmpZero]
        };
        let operation = match self.op(right) {
            Op::Const(0) => with_zero.float(Size::of(ty)),
            _ => plain.float(Size::of(ty)).right(self.reg(right)),
        };
        let left = self.reg(left);
        self.emit(operation.left(left).into());
        match op.plain() {
            Comparison::FLess => Condition::Minus,
            Comparison::FLessEqual => Condition::LowerOrSame,
            Comparison::FUnordered => Condition::Overflow,
            other => integer_condition(other),
        }
    }

    /// A conversion from or to a float or a vector.
    pub(super) fn float_convert(&mut self, value: Value, op: Conversion, operand: Value) {
        let from = self.ty(operand);
        let to = self.ty(value);
        let between = |op: A, integer: Type, float: Type| {
            op.sized(Size::holding(integer))
                .with(op.float(Size::of(float)).fields)
        };
        let operation = match op {
            Conversion::Bitcast => return self.bitcast(value, operand),
            _ if from == Type::F80 || to == Type::F80 => {
                return self.unsupported(op.name(), Type::F80);
            }
            _ if from == to => return self.copy(value, operand),
            _ if from.size() == 16 || to.size() == 16 => {
                return self.convert_by_routine(value, op, operand);
            }
            Conversion::FloatResize => match (from, to) {
                (Type::F16, Type::F32) => A::FcvtHalfToSingle.bare(),
                (Type::F16, _) => A::FcvtHalfToDouble.bare(),
                (Type::F32, Type::F16) => A::FcvtSingleToHalf.bare(),
                (Type::F32, _) => A::FcvtSingleToDouble.bare(),
                (_, Type::F16) => A::FcvtDoubleToHalf.bare(),
                _ => A::FcvtDoubleToSingle.bare(),
            },
            _ if from == Type::F16 || to == Type::F16 => {
                return self.unsupported(op.name(), Type::F16);
            }
            Conversion::SignedToFloat => between(A::Scvtf, from, to),
            Conversion::UnsignedToFloat => between(A::Ucvtf, from, to),
            Conversion::FloatToSigned => between(A::Fcvtzs, to, from),
            _ => between(A::Fcvtzu, to, from),
        };
        let operand = self.reg(operand);
        self.set(value, operation.left(operand));
    }

    fn bitcast(&mut self, value: Value, operand: Value) {
        let from = self.ty(operand);
        let to = self.ty(value);
        let dst = self.result(value);
        if let Some((pointer, offset)) = self.foldable_load(operand) {
            return self.load(value, pointer, offset, quad_ir::Access::UNALIGNED);
        }
        let upper = element(Size::Double, 1);
        if from == Type::I128 {
            let (low, high) = self.pair(operand);
            let lower = self.get_vector(to_vector(Size::Double, low));
            return self.emit(A::VInsX.with(upper).left(high).changing(lower, dst));
        }
        let src = self.reg(operand);
        if to == Type::I128 {
            self.emit(from_vector(Size::Double, src).to(dst));
            self.emit(A::VUmovX.with(upper).left(src).to(dst.plus(1)));
        } else if to.is_integer_or_pointer() {
            self.set(value, from_vector(Size::of(to), src));
        } else if from.is_integer_or_pointer() {
            self.set(value, to_vector(Size::of(from), src));
        } else {
            self.define(value, src);
        }
    }
}
