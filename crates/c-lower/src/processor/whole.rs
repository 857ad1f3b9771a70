//! Operations on GNU vectors that the processor can do to all the lanes at once, though the IR has no word for them.
//!
//! Each borrows the recipe of an intrinsic. It gives nothing if the target has none, or if the checks or the VM must see
//! the lanes, and then the caller works lane by lane.

use quad_c_frontend::ast::CompareOp;
use quad_c_frontend::types::Ty;
use quad_ir::{BinaryOp, Conversion, Op, Type, Value};

use super::intrinsic::attempt;
use crate::emit::Emitter;

/// A vector type that is in a register.
#[derive(Clone, Copy)]
pub struct Whole {
    ty: Type,
    lane: Type,
    is_signed: bool,
}

impl Whole {
    pub fn of(out: &Emitter, vector: Ty) -> Option<Whole> {
        let (lane, _) = out.types.vector(vector)?;
        let whole = Whole {
            ty: out.scalar(vector)?,
            lane: out.scalar(lane)?,
            is_signed: out.types.is_integer(lane) && out.types.is_signed(lane),
        };
        let has_usual_lanes =
            whole.lane.size() <= 8 && !matches!(whole.lane, Type::F16 | Type::Ptr);
        (has_usual_lanes && !out.is_checked()).then_some(whole)
    }

    fn suffix(self) -> String {
        match self.lane {
            Type::F32 => "ps".into(),
            Type::F64 => "pd".into(),
            lane => format!("epi{}", lane.bits()),
        }
    }

    fn apply(self, out: &mut Emitter, verb: &str, values: &[Value]) -> Option<Value> {
        attempt(
            out,
            &format!("{verb}_{}", self.suffix()),
            self.ty.size(),
            values,
        )
    }

    /// Sixteen bytes that hold `bits` in every lane.
    fn repeated(self, bits: u128) -> u128 {
        bits * (u128::MAX / self.lane_ones())
    }

    fn lane_ones(self) -> u128 {
        (1 << self.lane.bits()) - 1
    }

    /// Inverts these bits of every lane.
    fn flip(self, out: &mut Emitter, left: Value, bits: u128) -> Value {
        let right = out.builder.constant(self.ty, self.repeated(bits));
        out.builder.emit(
            Op::Vector {
                op: BinaryOp::Xor,
                lane: Type::I64,
                left,
                right,
            },
            self.ty,
        )
    }

    fn flip_signs(self, out: &mut Emitter, vector: Value) -> Value {
        self.flip(out, vector, 1 << (self.lane.bits() - 1))
    }

    pub fn complement(self, out: &mut Emitter, vector: Value) -> Value {
        self.flip(out, vector, self.lane_ones())
    }

    pub fn negate(self, out: &mut Emitter, vector: Value) -> Option<Value> {
        if self.lane.is_float() {
            return Some(self.flip_signs(out, vector));
        }
        let zero = out.builder.constant(self.ty, 0);
        self.apply(out, "sub", &[zero, vector])
    }

    pub fn splat(self, out: &mut Emitter, mut lane: Value) -> Option<Value> {
        if self.lane.is_integer() {
            lane = out.builder.resize(lane, Type::I64, Conversion::ZeroExtend);
        }
        let ending = if self.lane == Type::I64 { "x" } else { "" };
        attempt(
            out,
            &format!("set1_{}{ending}", self.suffix()),
            self.ty.size(),
            &[lane],
        )
    }

    pub fn binary(
        self,
        out: &mut Emitter,
        op: BinaryOp,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        let verb = match op {
            BinaryOp::Mul => return self.apply(out, "mullo", &[left, right]),
            BinaryOp::Shl => "sll",
            BinaryOp::LShr => "srl",
            BinaryOp::AShr => "sra",
            _ => return None,
        };
        if let Some(counts) = out.builder.function.constant(right)
            && counts == self.repeated(counts & 0xff)
        {
            let count = out.builder.integer(Type::I64, counts as i64 & 0xff);
            return self.apply(out, &format!("{verb}i"), &[left, count]);
        }
        self.apply(out, &format!("{verb}v"), &[left, right])
    }

    /// Each lane of the result is -1 where the comparison holds, and 0 elsewhere.
    pub fn compare(
        self,
        out: &mut Emitter,
        op: CompareOp,
        mut left: Value,
        mut right: Value,
    ) -> Option<Value> {
        use CompareOp::*;
        if self.lane.is_float() {
            let verb = match op {
                Equal => "cmpeq",
                NotEqual => "cmpneq",
                Less => "cmplt",
                LessEqual => "cmple",
                Greater => "cmpgt",
                GreaterEqual => "cmpge",
            };
            return self.apply(out, verb, &[left, right]);
        }
        // Integers have only "equal" and a signed "greater".
        let is_order = !matches!(op, Equal | NotEqual);
        if is_order && !self.is_signed {
            left = self.flip_signs(out, left);
            right = self.flip_signs(out, right);
        }
        if matches!(op, Less | GreaterEqual) {
            std::mem::swap(&mut left, &mut right);
        }
        let holds = self.apply(
            out,
            if is_order { "cmpgt" } else { "cmpeq" },
            &[left, right],
        )?;
        Some(match op {
            Equal | Less | Greater => holds,
            _ => self.complement(out, holds),
        })
    }

    pub fn convert(self, out: &mut Emitter, vector: Value, to: Whole) -> Option<Value> {
        let stem = match (self.lane, to.lane) {
            (from, to) if from == to => return Some(vector),
            (Type::I32, Type::F32) if self.is_signed => "cvtepi32_ps",
            (Type::F32, Type::I32) if to.is_signed => "cvttps_epi32",
            _ => return None,
        };
        attempt(out, stem, self.ty.size(), &[vector])
    }

    /// The lanes of one vector in the order of `indices`, which wrap around.
    pub fn shuffle(self, out: &mut Emitter, vector: Value, indices: Value) -> Option<Value> {
        match (self.ty, self.lane.size()) {
            (Type::V128, 1) => {
                let low = out.builder.constant(self.ty, self.repeated(15));
                let indices = attempt(out, "and_si128", 16, &[indices, low])?;
                self.apply(out, "shuffle", &[vector, indices])
            }
            (Type::V128, 4) => attempt(out, "permutevar_ps", 16, &[vector, indices]),
            _ => self.apply(out, "permutexvar", &[indices, vector]),
        }
    }
}
