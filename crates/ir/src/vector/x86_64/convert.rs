//! Conversions between lanes, and between scalars and vectors.

use super::shuffle::unpack;
use super::{Recipes, letter};
use crate::Conversion::{self, *};
use crate::Type::{self, F32, F64, I8, I16, I32, I64, V128, V256};
use crate::vector::{Special, lane_of_size};
use crate::{BinaryOp, Op, Value};

impl Recipes<'_, '_> {
    pub(super) fn convert(&mut self, op: Conversion, lane: Type, operand: Value) -> Option<Value> {
        let name = match (op, lane) {
            (SignedToFloat, I32) => "cvtdq2ps",
            (SignedToFloat, _) => "cvtqq2pd",
            (UnsignedToFloat, I32) => "cvtudq2ps",
            (UnsignedToFloat, _) => "cvtuqq2pd",
            (FloatToSigned, F32) => "cvttps2dq",
            (FloatToSigned, _) => "cvttpd2qq",
            (_, F32) => "cvttps2udq",
            _ => "cvttpd2uqq",
        };
        if let Some(converted) = self.row(name, &[operand]) {
            return Some(converted);
        }
        if (op, lane) != (UnsignedToFloat, I32) {
            return None;
        }
        // Each half converts exactly, so only the sum rounds.
        let high = self.shift_by(BinaryOp::LShr, I32, operand, 16)?;
        let high = self.row("cvtdq2ps", &[high])?;
        let weight = self.constant(F32, 65536_f32.to_bits().into());
        let high = self.binary(BinaryOp::FMul, F32, high, weight)?;
        let low = self.bitwise_with(BinaryOp::And, I32, operand, 0xffff);
        let low = self.row("cvtdq2ps", &[low])?;
        self.binary(BinaryOp::FAdd, F32, high, low)
    }

    /// A vector that starts with the upper half of this one.
    fn upper_half(&mut self, operand: Value) -> Option<Value> {
        match self.ty {
            V128 => self.row_with("pshufd", &[operand], 0xee),
            V256 => self.row_with("extractf128", &[operand], 1),
            _ => self.row_with("extractf64x4", &[operand], 1),
        }
    }

    pub(super) fn widen(
        &mut self,
        op: Conversion,
        lane: Type,
        operand: Value,
        is_high: bool,
    ) -> Option<Value> {
        let wide = lane_of_size(2 * lane.size());
        let name = match op {
            FloatResize => "cvtps2pd".into(),
            SignedToFloat => "cvtdq2pd".into(),
            SignExtend => format!("pmovsx{}{}", letter(lane), letter(wide)),
            _ => format!("pmovzx{}{}", letter(lane), letter(wide)),
        };
        let interleaves_best = self.ty == V128 && is_high && op == ZeroExtend;
        let half = if is_high {
            self.upper_half(operand)?
        } else {
            operand
        };
        if !interleaves_best && let Some(widened) = self.row(&name, &[half]) {
            return Some(widened);
        }
        if self.ty != V128 {
            return None;
        }
        let upper = match op {
            ZeroExtend => self.zero(),
            _ => self.signs(lane, operand)?,
        };
        self.row(unpack(lane, is_high), &[operand, upper])
    }

    pub(super) fn narrow(
        &mut self,
        op: Conversion,
        lane: Type,
        first: Value,
        second: Value,
    ) -> Option<Value> {
        if op == Truncate {
            return self.shuffle(lane_of_size(lane.size() / 2), first, second, |index| {
                2 * index
            });
        }
        let name = if op == FloatResize {
            "cvtpd2ps"
        } else {
            "cvttpd2dq"
        };
        let low = self.row(name, &[first])?;
        let high = self.row(name, &[second])?;
        match self.ty {
            V128 => self.row("movlhps", &[low, high]),
            _ => self.join(low, high),
        }
    }

    pub(super) fn clamp(
        &mut self,
        which: Special,
        lane: Type,
        first: Value,
        second: Value,
    ) -> Option<Value> {
        let sign = if which == Special::ClampSigned {
            "s"
        } else {
            "u"
        };
        let sizes = if lane == I16 { "wb" } else { "dw" };
        if let Some(packed) = self.row(&format!("pack{sign}s{sizes}"), &[first, second]) {
            return self.gather_packed(packed);
        }
        if (which, lane) != (Special::ClampUnsigned, I32) {
            return None;
        }
        // Negative lanes become zero, and the rest are moved into the range of the signed instruction, and back.
        let bias = self.constant(I32, 0x8000);
        let mut biased = [first, second];
        for operand in &mut biased {
            let signs = self.shift_by(BinaryOp::AShr, I32, *operand, 31)?;
            let natural = self.and_not(signs, *operand)?;
            *operand = self.binary(BinaryOp::Sub, I32, natural, bias)?;
        }
        let packed = self.clamp(Special::ClampSigned, I32, biased[0], biased[1])?;
        Some(self.bitwise_with(BinaryOp::Xor, I16, packed, 0x8000))
    }

    /// Packing works within each sixteen bytes. This puts what came from the first operand before the rest.
    pub(super) fn gather_packed(&mut self, packed: Value) -> Option<Value> {
        let count = self.ty.size() as usize / 8;
        self.shuffle(I64, packed, packed, |index| {
            2 * index % count + 2 * index / count
        })
    }

    pub(super) fn join(&mut self, low: Value, high: Value) -> Option<Value> {
        let name = if self.ty == V256 {
            "insertf128"
        } else {
            "insertf64x4"
        };
        self.row_with(name, &[low, high], 1)
    }

    /// Sixteen bytes that start with a scalar.
    fn in_first_lane(&mut self, scalar: Value) -> Option<Value> {
        if self.out.function.ty(scalar).is_float() {
            return Some(self.cast(scalar, V128));
        }
        self.row("movq.in", &[scalar])
    }

    pub(super) fn splat(&mut self, lane: Type, scalar: Value) -> Option<Value> {
        let mut vector = self.in_first_lane(scalar)?;
        if let Some(all) = self.row(&format!("pbroadcast{}", letter(lane)), &[vector]) {
            return Some(all);
        }
        if let Some(half) = self.half_type() {
            let half = self.at(half, |this| this.splat(lane, scalar))?;
            return self.join(half, half);
        }
        for narrow in [I8, I16] {
            if lane.size() <= narrow.size() {
                vector = self.row(unpack(narrow, false), &[vector, vector])?;
            }
        }
        self.row_with("pshufd", &[vector], if lane.size() == 8 { 0x44 } else { 0 })
    }

    /// Where a lane starts, in bytes, if its index is a constant.
    fn start_of(&self, lane: Type, index: Value) -> Option<u32> {
        let index = self.out.function.integer(index)? as u32;
        Some(index.wrapping_mul(lane.size()) % self.ty.size())
    }

    pub(super) fn extract(&mut self, lane: Type, vector: Value, index: Value) -> Option<Value> {
        let start = self.start_of(lane, index)?;
        let block = match (start / 16, self.ty) {
            (0, _) => self.cast(vector, V128),
            (block, V256) => self.row_with("extractf128", &[vector], block as u8)?,
            (block, _) => self.row_with("extractf32x4", &[vector], block as u8)?,
        };
        let first = match start % 16 {
            0 => block,
            distance => self.at(V128, |this| {
                this.row_with("psrldq", &[block], distance as u8)
            })?,
        };
        if lane.is_float() {
            return Some(self.cast(first, lane));
        }
        let word = self.row("movq.out", &[first])?;
        Some(self.out.resize_unsigned(word, lane))
    }

    pub(super) fn insert(
        &mut self,
        lane: Type,
        vector: Value,
        scalar: Value,
        index: Value,
    ) -> Option<Value> {
        let index = (self.start_of(lane, index)? / lane.size()) as usize;
        if index == 0 && self.out.function.op(vector) == Op::Undefined {
            let first = self.in_first_lane(scalar)?;
            return Some(self.cast(first, self.ty));
        }
        if self.ty == V128 {
            let inserted = match lane {
                F32 => self.row_with("insertps", &[vector, scalar], (index << 4) as u8),
                F64 => self.row(["movsd", "movlhps"][index], &[vector, scalar]),
                _ => self.row_with(
                    &format!("pinsr{}", letter(lane)),
                    &[vector, scalar],
                    index as u8,
                ),
            };
            if inserted.is_some() {
                return inserted;
            }
        }
        let count = (self.ty.size() / lane.size()) as usize;
        let all = self.splat(lane, scalar)?;
        self.shuffle(
            lane,
            vector,
            all,
            |at| if at == index { count + at } else { at },
        )
    }
}
