//! The operations on vectors. They mean the same on every processor.
//!
//! A vector's type says only how long it is. Each operation names the *lane*, the type that it takes its operands to be
//! made of. A *mask* is a vector whose lanes are each all ones or all zeros.
//!
//! ```text
//! %less: v128 = slt.i32 %a, %b             a mask
//! %least: v128 = select.i32 %less, %a, %b
//! ```

mod aarch64;
mod expand;
mod fold;
mod lanes;
mod short;
mod x86_64;

pub use expand::{cost, expand, is_native, widths};
pub use lanes::one_at_a_time;

use quad_base::named_enum;

use crate::{BinaryOp, Comparison, Conversion, Function, Op, Type, UnaryOp, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum VectorOp {
    /// This and the next three do to each lane what the scalar operation does. Lanes may be as narrow as a byte.
    Unary(UnaryOp),
    /// Each lane of a shift has its own count.
    Binary(BinaryOp),
    /// Gives a mask.
    Compare(Comparison),
    /// Between integers and floats of one width.
    Convert(Conversion),
    /// Converts the lower half of the lanes to lanes twice as wide: `zext`, `sext`, `fresize` or `stof`.
    WidenLow(Conversion),
    WidenHigh(Conversion),
    /// Converts the lanes of one vector, and then of another, to lanes half as wide: `trunc`, `fresize` or `ftos`.
    Narrow(Conversion),
    Special(Special),
}

named_enum! {
    /// The operations that have no scalar twin.
    pub enum Special {
        /// The most negative number stays as it is.
        Abs = "abs",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        /// `a < b ? a : b`
        FMin = "fmin",
        /// `a > b ? a : b`
        FMax = "fmax",
        /// `mask, a, b`
        Select = "select",
        /// A scalar in every lane.
        Splat = "splat",
        /// `vector, index` gives a scalar. The index is an `i32`, and must be that of a lane.
        Extract = "extract",
        /// `vector, scalar, index`
        Insert = "insert",
        /// `a, b, indices`: each lane of `indices` chooses among the lanes of `a` and then `b`, and wraps around.
        Shuffle = "shuffle",
        /// Two vectors, end to end. This is how a wide constant whose halves differ is written.
        Join = "join",
        /// As [`VectorOp::Narrow`], but a signed number that does not fit becomes the nearest signed one that does.
        ClampSigned = "sclamp",
        /// Or the nearest unsigned one.
        ClampUnsigned = "uclamp",
        /// For each eight unsigned bytes, an `i64`: the sum of the distances between those of two vectors.
        SumDistances = "distances",
        /// For each two signed `i16`s, an `i32`: the sum of their products with those of another vector.
        SumProducts = "products",
        /// `address, mask`. The lanes that are not chosen are zero, and their memory is not touched.
        LoadMasked = "load",
        /// `address, mask, value`
        StoreMasked = "store",
    }
}

impl From<Special> for VectorOp {
    fn from(special: Special) -> VectorOp {
        VectorOp::Special(special)
    }
}

impl From<BinaryOp> for VectorOp {
    fn from(op: BinaryOp) -> VectorOp {
        VectorOp::Binary(op)
    }
}

impl VectorOp {
    /// The operation, on as many operands as it takes.
    pub fn on(self, lane: Type, given: &[Value]) -> Op {
        let mut operands = [Value::new(0); 3];
        operands[..given.len()].copy_from_slice(given);
        Op::Vector {
            op: self,
            lane,
            operands,
        }
    }

    #[inline]
    pub fn operand_count(self) -> usize {
        use Special::*;
        match self {
            VectorOp::Unary(_)
            | VectorOp::Convert(_)
            | VectorOp::WidenLow(_)
            | VectorOp::WidenHigh(_)
            | VectorOp::Special(Abs | Splat) => 1,
            VectorOp::Special(Select | Insert | Shuffle | StoreMasked) => 3,
            _ => 2,
        }
    }

    #[inline]
    pub fn touches_memory(self) -> bool {
        matches!(
            self,
            VectorOp::Special(Special::LoadMasked | Special::StoreMasked)
        )
    }

    /// Whether it may raise an exception of IEEE 754.
    pub fn may_raise(self) -> bool {
        match self {
            VectorOp::Unary(op) => op == UnaryOp::FSqrt,
            VectorOp::Binary(op) => op.is_float(),
            VectorOp::Compare(op) => op.is_signaling(),
            VectorOp::Convert(_) => true,
            VectorOp::WidenLow(_) | VectorOp::WidenHigh(_) => false,
            VectorOp::Narrow(op) => op != Conversion::Truncate,
            VectorOp::Special(special) => matches!(special, Special::FMin | Special::FMax),
        }
    }

    /// The operation, if this is one whose lanes' low bits need no high ones, or else plain arithmetic on floats. Checked
    /// builds and the VM know just these.
    pub fn basic(self, lane: Type) -> Option<BinaryOp> {
        use BinaryOp::*;
        match self {
            VectorOp::Binary(op @ (Add | Sub | And | Or | Xor)) => Some(op),
            VectorOp::Binary(Mul) if lane == Type::I16 => Some(Mul),
            VectorOp::Binary(op) if op.is_float() => Some(op),
            _ => None,
        }
    }

    /// The lanes of the result, if the operation can take lanes of this type.
    pub fn result_lane(self, lane: Type) -> Option<Type> {
        use Type::{F32, F64, I8, I16, I32, I64};
        if !is_lane(lane) {
            return None;
        }
        let same_if = |suits: bool| suits.then_some(lane);
        match self {
            VectorOp::Unary(UnaryOp::FNeg | UnaryOp::FAbs | UnaryOp::FSqrt) => {
                same_if(lane.is_float())
            }
            VectorOp::Unary(UnaryOp::Neg | UnaryOp::Not) => same_if(lane.is_integer()),
            VectorOp::Unary(UnaryOp::SwapBytes) => same_if(matches!(lane, I16 | I32 | I64)),
            VectorOp::Unary(_) => None,
            VectorOp::Binary(op) if op.is_division() => None,
            VectorOp::Binary(op) => same_if(op.is_float() == lane.is_float()),
            VectorOp::Compare(op) => {
                (op.is_float() == lane.is_float()).then_some(integer_lane(lane))
            }
            VectorOp::Convert(op) => match (op, lane) {
                (Conversion::SignedToFloat | Conversion::UnsignedToFloat, I32) => Some(F32),
                (Conversion::SignedToFloat | Conversion::UnsignedToFloat, I64) => Some(F64),
                (Conversion::FloatToSigned | Conversion::FloatToUnsigned, F32 | F64) => {
                    Some(integer_lane(lane))
                }
                _ => None,
            },
            VectorOp::WidenLow(op) | VectorOp::WidenHigh(op) => match (op, lane) {
                (Conversion::ZeroExtend | Conversion::SignExtend, I8 | I16 | I32) => {
                    Some(lane_of_size(2 * lane.size()))
                }
                (Conversion::FloatResize, F32) | (Conversion::SignedToFloat, I32) => Some(F64),
                _ => None,
            },
            VectorOp::Narrow(op) => match (op, lane) {
                (Conversion::Truncate, I16 | I32 | I64) => Some(lane_of_size(lane.size() / 2)),
                (Conversion::FloatResize, F64) => Some(F32),
                (Conversion::FloatToSigned, F64) => Some(I32),
                _ => None,
            },
            VectorOp::Special(special) => {
                use Special::*;
                match (special, lane) {
                    (Abs | SMin | SMax | UMin | UMax, _) => same_if(lane.is_integer()),
                    (FMin | FMax, _) => same_if(lane.is_float()),
                    (ClampSigned | ClampUnsigned, I16 | I32) => Some(lane_of_size(lane.size() / 2)),
                    (SumDistances, I8) => Some(I64),
                    (SumProducts, I16) => Some(I32),
                    (ClampSigned | ClampUnsigned | SumDistances | SumProducts, _) => None,
                    _ => Some(lane),
                }
            }
        }
    }

    /// Whether it leaves memory alone, and the lanes as wide and the vector as long as they are.
    fn takes_short_vectors(self) -> bool {
        use Special::*;
        match self {
            VectorOp::WidenLow(_) | VectorOp::WidenHigh(_) | VectorOp::Narrow(_) => false,
            VectorOp::Special(Join | ClampSigned | ClampUnsigned) => false,
            VectorOp::Special(SumDistances | SumProducts) => false,
            _ => !self.touches_memory(),
        }
    }

    /// Whether it can take operands of these types, and give that result.
    pub fn suits(self, lane: Type, operands: &[Type], result: Type) -> bool {
        use Special::*;
        if self.result_lane(lane).is_none() {
            return false;
        }
        if (result == Type::V64 || operands.contains(&Type::V64)) && !self.takes_short_vectors() {
            return false;
        }
        let VectorOp::Special(special) = self else {
            return result.is_vector() && operands.iter().all(|&operand| operand == result);
        };
        match (special, operands) {
            (Extract, &[vector, index]) => {
                vector.is_vector() && index == Type::I32 && result == lane
            }
            (StoreMasked, &[address, mask, value]) => {
                address == Type::Ptr && mask.is_vector() && value == mask && result == Type::Void
            }
            _ if !result.is_vector() => false,
            (Splat, _) => operands == [lane],
            (Insert, _) => operands == [result, lane, Type::I32],
            (Join, &[low, high]) => {
                low.is_vector() && high == low && result.size() == 2 * low.size()
            }
            (LoadMasked, _) => operands == [Type::Ptr, result],
            _ => operands.iter().all(|&operand| operand == result),
        }
    }

    /// What the IR's text has before the lane's type.
    pub fn name(self) -> String {
        match self {
            VectorOp::Unary(op) => op.name().into(),
            VectorOp::Binary(op) => op.name().into(),
            VectorOp::Compare(op) => op.name().into(),
            VectorOp::Convert(op) => op.name().into(),
            VectorOp::WidenLow(op) => format!("{}.low", op.name()),
            VectorOp::WidenHigh(op) => format!("{}.high", op.name()),
            VectorOp::Narrow(op) => format!("{}.pair", op.name()),
            VectorOp::Special(special) => special.name().into(),
        }
    }

    /// Every operation, with each lane that it can take.
    pub fn all() -> Vec<(VectorOp, Type)> {
        let mut operations = Vec::new();
        operations.extend(UnaryOp::ALL.iter().copied().map(VectorOp::Unary));
        operations.extend(BinaryOp::ALL.iter().copied().map(VectorOp::Binary));
        operations.extend(Comparison::ALL.iter().copied().map(VectorOp::Compare));
        operations.extend(Special::ALL.iter().copied().map(VectorOp::Special));
        for &op in Conversion::ALL {
            operations.push(VectorOp::Convert(op));
            operations.push(VectorOp::WidenLow(op));
            operations.push(VectorOp::WidenHigh(op));
            operations.push(VectorOp::Narrow(op));
        }
        let mut all = Vec::new();
        for op in operations {
            for &lane in Type::ALL {
                if op.result_lane(lane).is_some() {
                    all.push((op, lane));
                }
            }
        }
        all
    }
}

pub fn is_lane(ty: Type) -> bool {
    use Type::*;
    matches!(ty, I8 | I16 | I32 | I64 | F32 | F64)
}

pub fn lane_of_size(size: u32) -> Type {
    Type::integer_of_size(size.into()).expect("it is the size of a lane")
}

/// The integer that is as wide as `lane`.
pub fn integer_lane(lane: Type) -> Type {
    lane_of_size(lane.size())
}

/// Sixteen bytes that hold the low bits of `bits` in every lane.
pub fn repeated(lane: Type, bits: u128) -> u128 {
    let ones = (1 << lane.bits()) - 1;
    (bits & ones) * (u128::MAX / ones)
}

impl Function {
    /// The lanes of a vector that is a constant, or is joined from constants.
    pub fn constant_lanes(&self, vector: Value, lane: Type) -> Option<Vec<u64>> {
        if let Op::Vector {
            op: VectorOp::Special(Special::Join),
            operands: [low, high, _],
            ..
        } = self.op(vector)
        {
            let mut lanes = self.constant_lanes(low, lane)?;
            lanes.extend(self.constant_lanes(high, lane)?);
            return Some(lanes);
        }
        let bits = self.constant(vector)?;
        let count = self.ty(vector).size() / lane.size();
        let nth = |index| crate::eval::truncate(lane, bits >> (index * lane.bits() % 128)) as u64;
        Some((0..count).map(nth).collect())
    }

    /// The constant that every lane of a vector holds.
    pub fn constant_lane(&self, vector: Value, lane: Type) -> Option<u64> {
        let bits = self.constant(vector)?;
        (bits == repeated(lane, bits)).then(|| crate::eval::truncate(lane, bits) as u64)
    }

    /// The scalar that every lane of a vector was made from.
    pub fn splatted(&self, vector: Value, wanted: Type) -> Option<Value> {
        match self.op(vector) {
            Op::Vector {
                op: VectorOp::Special(Special::Splat),
                lane,
                operands: [scalar, ..],
            } if lane == wanted => Some(scalar),
            _ => None,
        }
    }
}
