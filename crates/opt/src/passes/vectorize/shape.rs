//! How the lanes of a value lie in vectors, and how they change their width.
//!
//! Wide lanes take several vectors, called *parts*. Lanes that do not fill even one are repeated until they do, so that the
//! spare lanes can raise no exception of their own.

use quad_ir::vector::{self, Special, VectorOp};
use quad_ir::{BinaryOp, Conversion, Emitter, Op, Type, Value};
use smallvec::SmallVec;

use super::range::Range;

pub type Parts = SmallVec<[Value; 4]>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shape {
    /// The bytes of one vector.
    pub width: u32,
    /// The lanes of each value. It is a power of two.
    pub count: u32,
}

impl Shape {
    pub fn ty(self) -> Type {
        Type::vector_of_size(self.width.into()).expect("it is the size of a vector")
    }

    pub fn lanes_in_part(self, lane: Type) -> u32 {
        self.count.min(self.width / lane.size())
    }

    pub fn part_count(self, lane: Type) -> u32 {
        self.count / self.lanes_in_part(lane)
    }

    pub fn is_partial(self, lane: Type) -> bool {
        self.count * lane.size() < self.width
    }

    pub fn constant(self, out: &mut Emitter, lane: Type, bits: i64) -> Value {
        out.function
            .add_constant(self.ty(), vector::repeated(lane, bits as u128))
    }

    /// A vector with a scalar in every lane. An integer keeps its low bits.
    pub fn splat(self, out: &mut Emitter, lane: Type, mut scalar: Value) -> Value {
        if out.function.ty(scalar) == Type::Ptr {
            scalar = out.reinterpret(scalar, Type::I64);
        }
        if lane.is_integer() {
            scalar = out.resize(scalar, lane, Conversion::SignExtend);
        }
        out.vector_giving(self.ty(), Special::Splat, lane, &[scalar])
    }

    /// The lanes that lie one after another in memory.
    pub fn load(self, out: &mut Emitter, lane: Type, address: Value, offset: i32) -> Parts {
        if self.is_partial(lane) {
            let chunk = self.chunk(lane);
            let scalar = out.load(chunk, address, offset);
            return Parts::from_slice(&[self.splat(out, chunk, scalar)]);
        }
        let offsets = (0..self.part_count(lane)).map(|part| offset + (part * self.width) as i32);
        offsets
            .map(|offset| out.load(self.ty(), address, offset))
            .collect()
    }

    pub fn store(
        self,
        out: &mut Emitter,
        lane: Type,
        parts: &[Value],
        address: Value,
        offset: i32,
    ) {
        if self.is_partial(lane) {
            let scalar = extract(out, self.chunk(lane), parts[0], 0);
            out.store(scalar, address, offset);
            return;
        }
        for (index, &part) in (0..).zip(parts) {
            out.store(part, address, offset + index * self.width as i32);
        }
    }

    /// The scalar that holds all the lanes of a partial vector. A float goes straight to a vector's register.
    fn chunk(self, lane: Type) -> Type {
        match self.count * lane.size() {
            8 => Type::F64,
            4 => Type::F32,
            size => vector::lane_of_size(size),
        }
    }

    /// The lanes that hold these scalars.
    pub fn gather(self, out: &mut Emitter, lane: Type, scalars: &[Value]) -> Parts {
        let mut parts = Parts::new();
        for members in scalars.chunks(self.lanes_in_part(lane) as usize) {
            let known = members
                .iter()
                .cycle()
                .take((self.width / lane.size()) as usize);
            if let Some(bits) = known
                .map(|&member| Some(out.function.constant(member)? as u64))
                .collect::<Option<Vec<_>>>()
            {
                parts.push(out.constant_lanes(lane, &bits));
                continue;
            }
            let mut vectors = Vec::new();
            for &member in members {
                let scalar = out.reinterpret(member, lane);
                let blank = out.function.add(Op::Undefined, self.ty(), out.loc);
                let first = out.integer(Type::I32, 0);
                vectors.push(out.vector(Special::Insert, lane, &[blank, scalar, first]));
            }
            // Each round interleaves neighbours, and so doubles the bytes that count in each vector.
            let mut size = lane.size();
            while size < self.width {
                let count = (self.width / size) as usize;
                let run = if size > 8 { size as usize / 8 } else { 1 };
                let count = count * run;
                let pick =
                    |index: usize| index / run % 2 * count + index / (2 * run) * run + index % run;
                let pairs = vectors.chunks(2);
                let lane = vector::lane_of_size(size.min(8));
                vectors = pairs
                    .map(|pair| out.shuffle(lane, pair[0], pair[pair.len() - 1], pick))
                    .collect();
                size *= 2;
            }
            parts.push(vectors[0]);
        }
        parts
    }

    /// Converts lanes to ones twice as wide.
    pub fn widen(self, out: &mut Emitter, op: Conversion, lane: Type, parts: &[Value]) -> Parts {
        let mut wide = Parts::new();
        for &part in parts {
            if let Some(pair) = self.widen_in_place(out, op, lane, part) {
                wide.extend(pair);
                continue;
            }
            wide.push(out.vector(VectorOp::WidenLow(op), lane, &[part]));
            if !self.is_partial(lane) {
                wide.push(out.vector(VectorOp::WidenHigh(op), lane, &[part]));
            }
        }
        wide
    }

    /// If a vector is every other lane of two others, each of its lanes can be extended over its neighbour there.
    fn widen_in_place(
        self,
        out: &mut Emitter,
        op: Conversion,
        lane: Type,
        part: Value,
    ) -> Option<[Value; 2]> {
        let Op::Vector {
            op: VectorOp::Special(Special::Shuffle),
            lane: shuffled,
            operands: [first, second, indices],
        } = out.function.op(part)
        else {
            return None;
        };
        let picks = out.function.constant_lanes(indices, lane)?;
        let parity = picks[0];
        let takes_every_other = parity < 2
            && (0..)
                .zip(&picks)
                .all(|(index, &pick)| pick == 2 * index + parity);
        let down = match op {
            Conversion::ZeroExtend => BinaryOp::LShr,
            Conversion::SignExtend if lane != Type::I32 => BinaryOp::AShr,
            _ => return None,
        };
        if shuffled != lane || !takes_every_other || self.is_partial(lane) {
            return None;
        }
        let wide = vector::lane_of_size(2 * lane.size());
        let count = self.constant(out, wide, lane.bits().into());
        Some([first, second].map(|mut source| {
            if parity == 0 {
                source = out.vector(BinaryOp::Shl, wide, &[source, count]);
            }
            out.vector(down, wide, &[source, count])
        }))
    }

    /// Converts lanes to ones half as wide.
    pub fn narrow(self, out: &mut Emitter, op: VectorOp, lane: Type, parts: &[Value]) -> Parts {
        let pairs = parts.chunks(2);
        pairs
            .map(|pair| out.vector(op, lane, &[pair[0], pair[pair.len() - 1]]))
            .collect()
    }

    pub fn extend(
        self,
        out: &mut Emitter,
        mut parts: Parts,
        mut from: Type,
        to: Type,
        op: Conversion,
    ) -> Parts {
        while from.size() < to.size() {
            parts = self.widen(out, op, from, &parts);
            from = vector::lane_of_size(2 * from.size());
        }
        parts
    }

    /// Keeps the low bits of each lane. Where the `contents` fit, a clamp does the same, and is often cheaper.
    pub fn truncate(
        self,
        out: &mut Emitter,
        mut parts: Parts,
        mut from: Type,
        to: Type,
        contents: Option<Range>,
    ) -> Parts {
        while from.size() > to.size() {
            let half = vector::lane_of_size(from.size() / 2);
            let op = match contents {
                Some(range) if from != Type::I64 && range.fits_signed(half) => {
                    Special::ClampSigned.into()
                }
                Some(range) if from == Type::I16 && range.fits_unsigned(half) => {
                    Special::ClampUnsigned.into()
                }
                _ => VectorOp::Narrow(Conversion::Truncate),
            };
            parts = self.narrow(out, op, from, &parts);
            from = half;
        }
        parts
    }

    /// The lanes in the opposite order.
    pub fn reverse(self, out: &mut Emitter, lane: Type, parts: &[Value]) -> Parts {
        let last = self.lanes_in_part(lane) as usize - 1;
        let backwards = parts.iter().rev();
        backwards
            .map(|&part| out.shuffle(lane, part, part, |index| index ^ last))
            .collect()
    }
}

pub fn extract(out: &mut Emitter, lane: Type, vector: Value, index: u32) -> Value {
    let index = out.integer(Type::I32, index.into());
    out.vector_giving(lane, Special::Extract, lane, &[vector, index])
}
