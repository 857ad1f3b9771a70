//! Operations on GNU vectors that the IR does to all the lanes at once.
//!
//! Each gives nothing if the IR has no such operation, or if the checks or the VM must see the lanes. The caller then works
//! lane by lane.
//!
//! A vector that no register holds is in memory. An operation that treats all lanes alike takes it a register at a time.

use quad_c_frontend::types::Ty;
use quad_ir::vector::{self, Special, VectorOp};
use quad_ir::{Access, Conversion, Type, Value};

use super::Emitter;

/// A vector type that fills one register, or several.
#[derive(Clone, Copy)]
pub struct Whole {
    source: Ty,
    /// That of each register.
    ty: Type,
    is_in_memory: bool,
    pub lane: Type,
    is_signed: bool,
}

impl Whole {
    pub fn of(out: &Emitter, vector: Ty) -> Option<Whole> {
        let (lane, _) = out.types.vector(vector)?;
        let own = out.scalar(vector);
        let longest = Type::vector_of_size(out.vector_size.into())?;
        let can_be_split = out.types.size(vector) >= longest.size().into()
            && !out.is_checked()
            && !out.types.target().lacks_vectors;
        if own.is_none() && !can_be_split {
            return None;
        }
        let whole = Whole {
            source: vector.bare(),
            ty: own.unwrap_or(longest),
            is_in_memory: own.is_none(),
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
        let can_be_checked = op.basic(self.lane).is_some() && self.ty != Type::V64;
        if op.result_lane(self.lane).is_none() || out.is_checked() && !can_be_checked {
            return None;
        }
        if !self.is_in_memory {
            return Some(self.on_registers(out, op, operands));
        }
        (op != Special::Shuffle.into()).then(|| self.on_memory(out, op, operands))
    }

    fn on_registers(self, out: &mut Emitter, op: VectorOp, operands: &[Value]) -> Value {
        out.builder
            .emitting(|out| out.vector_giving(self.ty, op, self.lane, operands))
    }

    /// The vectors among the operands are addresses, and so is the result.
    fn on_memory(self, out: &mut Emitter, op: VectorOp, operands: &[Value]) -> Value {
        let result = out.temporary(self.source);
        let size = out.types.size(self.source) as i32;
        for offset in (0..size).step_by(self.ty.size() as usize) {
            let mut parts = operands.to_vec();
            for part in &mut parts {
                if out.builder.ty(*part) == Type::Ptr {
                    *part = out.builder.load(self.ty, *part, offset, Access::UNALIGNED);
                }
            }
            let part = self.on_registers(out, op, &parts);
            out.builder.store(part, result, offset, Access::UNALIGNED);
        }
        result
    }

    pub fn convert(self, out: &mut Emitter, vector: Value, to: Whole) -> Option<Value> {
        if self.lane.size() != to.lane.size() {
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
        if out.is_checked() || self.is_in_memory {
            return None;
        }
        let indices = out.builder.emitting(|out| out.constant_lanes(lane, picks));
        self.apply(out, Special::Shuffle, &[first, second, indices])
    }
}
