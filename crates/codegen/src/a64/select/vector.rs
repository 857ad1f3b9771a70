//! Vectors of sixteen bytes, in NEON's instructions. `quad_ir::vector` has rewritten the operations
//! that it lacks.

use quad_ir::vector::{Special, VectorOp};
use quad_ir::{BinaryOp, Comparison, Conversion, Op, Type, UnaryOp, Value};

use super::Selector;
use crate::a64::immediate;
use crate::a64::inst::Operation;
use crate::a64::register::Size;
use crate::a64::table::Op as A;
use crate::a64::table::field::lane_right_count;
use crate::machine::register::Reg;

/// The instruction that makes a constant whose lanes all hold one byte.
pub fn repeated(ty: Type, bits: u128) -> Option<Operation> {
    let byte = bits as u8;
    let forms = [
        (A::VMoviBytes, 8),
        (A::VMoviHalves, 16),
        (A::VMoviWords, 32),
    ];
    let repeats = |width: u32| bits == u128::from(byte) * (u128::MAX / ((1 << width) - 1));
    let (op, _) = forms.into_iter().find(|&(_, width)| repeats(width))?;
    (bits == 0 || ty.size() == 16).then(|| op.full().with(immediate::vector_byte(byte)))
}

/// An instruction on whole vectors, which has a form for these lanes.
pub fn on_lanes(op: A, lane: Size) -> Operation {
    match op {
        A::VAnd | A::VBic | A::VOrr | A::VEor | A::VMvn => op.full(),
        _ => op.lanes(lane).expect("the operation is native"),
    }
}

/// The one instruction that does an operation, and whether it takes its operands the other way round.
fn simple(op: VectorOp) -> Option<(A, bool)> {
    use VectorOp::{Binary, Compare, Convert, Unary, WidenHigh, WidenLow};
    use {BinaryOp::*, Comparison::*, Conversion::*};
    let instruction = match op {
        Unary(UnaryOp::Neg) => A::VNeg,
        Unary(UnaryOp::Not) => A::VMvn,
        Unary(UnaryOp::FNeg) => A::VFneg,
        Unary(UnaryOp::FAbs) => A::VFabs,
        Unary(UnaryOp::FSqrt) => A::VFsqrt,
        Binary(Add) => A::VAdd,
        Binary(Sub) => A::VSub,
        Binary(Mul) => A::VMul,
        Binary(And) => A::VAnd,
        Binary(Or) => A::VOrr,
        Binary(Xor) => A::VEor,
        Binary(FAdd) => A::VFadd,
        Binary(FSub) => A::VFsub,
        Binary(FMul) => A::VFmul,
        Binary(FDiv) => A::VFdiv,
        Compare(Equal) => A::VCmeq,
        Compare(SGreater) => A::VCmgt,
        Compare(SGreaterEqual) => A::VCmge,
        Compare(UGreater) => A::VCmhi,
        Compare(UGreaterEqual) => A::VCmhs,
        Compare(FEqual) => A::VFcmeq,
        Compare(FGreater) => A::VFcmgt,
        Compare(FGreaterEqual) => A::VFcmge,
        Compare(less @ (SLess | SLessEqual | ULess | ULessEqual | FLess | FLessEqual)) => {
            return Some((simple(Compare(less.swapped()))?.0, true));
        }
        Convert(SignedToFloat) => A::VScvtf,
        Convert(UnsignedToFloat) => A::VUcvtf,
        Convert(FloatToSigned) => A::VFcvtzs,
        Convert(FloatToUnsigned) => A::VFcvtzu,
        WidenLow(SignExtend) => A::VSshll,
        WidenHigh(SignExtend) => A::VSshll2,
        WidenLow(ZeroExtend) => A::VUshll,
        WidenHigh(ZeroExtend) => A::VUshll2,
        WidenLow(FloatResize) => A::VFcvtl,
        WidenHigh(FloatResize) => A::VFcvtl2,
        VectorOp::Special(Special::Abs) => A::VAbs,
        VectorOp::Special(Special::SMin) => A::VSmin,
        VectorOp::Special(Special::SMax) => A::VSmax,
        VectorOp::Special(Special::UMin) => A::VUmin,
        VectorOp::Special(Special::UMax) => A::VUmax,
        _ => return None,
    };
    Some((instruction, false))
}

/// An instruction that widens lanes as it goes: for the lower half and the upper, of signed lanes and then
/// of unsigned ones.
type Widening = [A; 4];
const MULTIPLY_LONG: Widening = [A::VSmull, A::VSmull2, A::VUmull, A::VUmull2];
const ADD_LONG: Widening = [A::VSaddl, A::VSaddl2, A::VUaddl, A::VUaddl2];
const SUBTRACT_LONG: Widening = [A::VSsubl, A::VSsubl2, A::VUsubl, A::VUsubl2];
const ADD_WIDE: Widening = [A::VSaddw, A::VSaddw2, A::VUaddw, A::VUaddw2];

fn narrower(lane: Size) -> Size {
    Size::ALL[lane as usize - 1]
}

impl Selector<'_> {
    /// Makes `value` the bits of `first` where `mask` has ones, and elsewhere those of `second`.
    pub(super) fn blend(&mut self, value: Value, mask: Reg, first: Reg, second: Reg) {
        self.change(value, A::VBsl.full().on(first, second), mask);
    }

    /// Makes `value` what `old` is, but for what `operation` changes.
    pub(super) fn change(&mut self, value: Value, operation: Operation, old: Reg) {
        let dst = self.result(value);
        self.emit(operation.changing(old, dst));
    }

    pub(super) fn vector(&mut self, value: Value) {
        let Op::Vector {
            op,
            lane: ty,
            operands,
        } = self.op(value)
        else {
            unreachable!("not a vector operation")
        };
        if self.function.vector_length(value) > 16 {
            return self.check_vector_size(Type::V256);
        }
        let lane = Size::of(ty);
        let [first, second, third] = operands;
        if self.combine(value, op, ty, [first, second]) {
            return;
        }
        if let Some((instruction, is_swapped)) = simple(op) {
            let operation = on_lanes(instruction, lane);
            let operation = match (op.operand_count(), is_swapped) {
                (1, _) => operation.left(self.reg(first)),
                (_, false) => operation.on(self.reg(first), self.reg(second)),
                (_, true) => operation.on(self.reg(second), self.reg(first)),
            };
            return self.set(value, operation);
        }
        match op {
            VectorOp::Binary(op) if op.is_shift() => self.shift_lanes(value, op, ty, first, second),
            VectorOp::Special(Special::Splat) => self.spread(value, ty, first),
            VectorOp::Special(Special::Extract) => self.extract(value, first, second),
            VectorOp::Special(Special::Insert) => self.insert_lane(value, first, second, third),
            VectorOp::Special(Special::Shuffle) => self.shuffle(value, ty, [first, second], third),
            VectorOp::Special(Special::Select) => {
                let [mask, first, second] = operands.map(|operand| self.reg(operand));
                self.blend(value, mask, first, second);
            }
            _ => {
                let both = [first, second].map(|operand| self.reg(operand));
                self.in_steps(value, op, lane, both);
            }
        }
    }

    /// The operations that change the width of their lanes on the way.
    fn in_steps(&mut self, value: Value, op: VectorOp, lane: Size, [first, second]: [Reg; 2]) {
        let mut products = |[low, high]: [A; 2]| {
            [low, high].map(|op| self.get_vector(on_lanes(op, lane).on(first, second)))
        };
        let [low, high] = match op {
            VectorOp::Narrow(Conversion::Truncate) => {
                return self.set(value, on_lanes(A::VUzp1, narrower(lane)).on(first, second));
            }
            VectorOp::Binary(op) => {
                let is_signed = op == BinaryOp::SMulHigh;
                let [low, high] = products(if is_signed {
                    [A::VSmull, A::VSmull2]
                } else {
                    [A::VUmull, A::VUmull2]
                });
                return self.set(value, on_lanes(A::VUzp2, lane).on(low, high));
            }
            VectorOp::Special(Special::SumProducts) => {
                let [low, high] = products([A::VSmull, A::VSmull2]);
                return self.set(value, on_lanes(A::VAddp, Size::Word).on(low, high));
            }
            VectorOp::Special(Special::SumDistances) => {
                let mut sums = on_lanes(A::VUabd, lane).on(first, second);
                for lane in [Size::Byte, Size::Half, Size::Word] {
                    sums = on_lanes(A::VUaddlp, lane).left(self.get_vector(sums));
                }
                return self.set(value, sums);
            }
            VectorOp::Narrow(Conversion::FloatResize) => [A::VFcvtn, A::VFcvtn2],
            VectorOp::Special(Special::ClampSigned) => [A::VSqxtn, A::VSqxtn2],
            VectorOp::Special(Special::ClampUnsigned) => [A::VSqxtun, A::VSqxtun2],
            _ => return self.unsupported(&op.name(), self.ty(value)),
        };
        let lower = self.get_vector(on_lanes(low, narrower(lane)).left(first));
        self.change(value, on_lanes(high, narrower(lane)).left(second), lower);
    }

    /// A negative count shifts to the right.
    fn shift_lanes(&mut self, value: Value, op: BinaryOp, ty: Type, vector: Value, counts: Value) {
        let lane = Size::of(ty);
        let vector = self.reg(vector);
        let count = self
            .function
            .constant_lane(counts, ty)
            .map(|count| count as u32 % lane.bits());
        let operation = match (op, count) {
            (_, Some(0)) => return self.define(value, vector),
            (BinaryOp::Shl, Some(count)) => on_lanes(A::VShl, lane).with(count << 16),
            (BinaryOp::LShr, Some(count)) => A::VUshr.full().with(lane_right_count(lane, count)),
            (_, Some(count)) => A::VSshr.full().with(lane_right_count(lane, count)),
            (BinaryOp::Shl, None) => on_lanes(A::VUshl, lane).right(self.reg(counts)),
            (_, None) => {
                let negated = on_lanes(A::VNeg, lane).left(self.reg(counts));
                let shift = if op == BinaryOp::LShr {
                    A::VUshl
                } else {
                    A::VSshl
                };
                on_lanes(shift, lane).right(self.get_vector(negated))
            }
        };
        self.set(value, operation.left(vector));
    }

    /// What `value` is half of, extended to lanes of this type, and which of a [`Widening`] does that.
    fn widened_half(&self, value: Value, to: Type) -> Option<(Value, usize)> {
        let Op::Vector { op, lane, operands } = self.op(value) else {
            return None;
        };
        let form = match op {
            VectorOp::WidenLow(Conversion::SignExtend) => 0,
            VectorOp::WidenHigh(Conversion::SignExtend) => 1,
            VectorOp::WidenLow(Conversion::ZeroExtend) => 2,
            VectorOp::WidenHigh(Conversion::ZeroExtend) => 3,
            _ => return None,
        };
        (self.is_worth_folding(value) && op.result_lane(lane) == Some(to))
            .then_some((operands[0], form))
    }

    /// Folds a multiplication or a widening into arithmetic, and says whether it could.
    fn combine(
        &mut self,
        value: Value,
        op: VectorOp,
        ty: Type,
        [first, second]: [Value; 2],
    ) -> bool {
        let lane = Size::of(ty);
        if let Some(fusion) = self.fusion(value).filter(|fusion| !fusion.negates_addend) {
            let [addend, first, second] = fusion.operands.map(|operand| self.reg(operand));
            let fused = if fusion.negates_product {
                A::VFmls
            } else {
                A::VFmla
            };
            self.change(value, on_lanes(fused, lane).on(first, second), addend);
            return true;
        }
        let forms = match op {
            VectorOp::Binary(BinaryOp::Add) => ADD_LONG,
            VectorOp::Binary(BinaryOp::Sub) => SUBTRACT_LONG,
            VectorOp::Binary(BinaryOp::Mul) => MULTIPLY_LONG,
            _ => return false,
        };
        let (instruction, left, right) =
            match (self.widened_half(first, ty), self.widened_half(second, ty)) {
                (Some((left, form)), Some((right, other))) if form == other => {
                    (forms[form], left, right)
                }
                (_, Some((right, form))) if forms == ADD_LONG => (ADD_WIDE[form], first, right),
                (Some((right, form)), _) if forms == ADD_LONG => (ADD_WIDE[form], second, right),
                _ => return false,
            };
        let operation = on_lanes(instruction, narrower(lane)).on(self.reg(left), self.reg(right));
        self.set(value, operation);
        true
    }
}
