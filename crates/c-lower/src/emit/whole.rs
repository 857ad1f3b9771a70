//! Operations on GNU vectors that the IR does to all the lanes at once.
//!
//! Each gives nothing if the IR has no such operation, or if the checks or the VM must see the lanes. The caller then works
//! lane by lane.

use quad_c_frontend::types::Ty;
use quad_ir::vector::{self, Special, VectorOp};
use quad_ir::{Conversion, Type, Value};

use super::Emitter;

/// A vector type that is in a register.
#[derive(Clone, Copy)]
pub struct Whole {
    ty: Type,
    pub lane: Type,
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
        (whole.ty.is_vector() && vector::is_lane(whole.lane)).then_some(whole)
    }

    pub fn apply(
        self,
        out: &mut Emitter,
        op: impl Into<VectorOp>,
        operands: &[Value],
    ) -> Option<Value> {
        let op = op.into();
        if op.result_lane(self.lane).is_none() || out.is_checked() && op.basic(self.lane).is_none()
        {
            return None;
        }
        Some(
            out.builder
                .emitting(|out| out.vector_giving(self.ty, op, self.lane, operands)),
        )
    }

    pub fn convert(self, out: &mut Emitter, vector: Value, to: Whole) -> Option<Value> {
        if self.ty != to.ty {
            return None;
        }
        let conversion = match (self.lane.is_float(), to.lane.is_float()) {
            (false, true) if self.is_signed => Conversion::SignedToFloat,
            (false, true) => Conversion::UnsignedToFloat,
            (true, false) if to.is_signed => Conversion::FloatToSigned,
            (true, false) => Conversion::FloatToUnsigned,
            _ => return Some(vector),
        };
        self.apply(out, VectorOp::Convert(conversion), &[vector])
    }

    /// The lanes of two vectors of this type, in the order of `picks`.
    pub fn pick(
        self,
        out: &mut Emitter,
        first: Value,
        second: Value,
        picks: &[u64],
    ) -> Option<Value> {
        let lane = vector::integer_lane(self.lane);
        if out.is_checked() {
            return None;
        }
        let indices = out.builder.emitting(|out| out.constant_lanes(lane, picks));
        self.apply(out, Special::Shuffle, &[first, second, indices])
    }
}
