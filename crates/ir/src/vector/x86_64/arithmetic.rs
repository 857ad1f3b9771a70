//! Arithmetic, shifts and comparisons of lanes.

use quad_target::Feature;

use super::{Recipes, is_native, letter, packed};
use crate::BinaryOp::{self, *};
use crate::Type::{self, I8, I16, I32, I64};
use crate::vector::Special;
use crate::{Comparison, UnaryOp, Value};

fn sign_bit(lane: Type) -> u64 {
    1 << (lane.bits() - 1)
}

impl Recipes<'_, '_> {
    pub(super) fn unary(&mut self, op: UnaryOp, lane: Type, operand: Value) -> Option<Value> {
        match op {
            UnaryOp::Neg => {
                let zero = self.zero();
                self.binary(Sub, lane, zero, operand)
            }
            UnaryOp::Not => Some(self.not(operand)),
            UnaryOp::FNeg => Some(self.flip_signs(lane, operand)),
            UnaryOp::FAbs => Some(self.bitwise_with(And, lane, operand, !sign_bit(lane))),
            UnaryOp::FSqrt => self.row(&format!("sqrt{}", packed(lane)), &[operand]),
            UnaryOp::SwapBytes => {
                let last = lane.size() as usize - 1;
                self.shuffle(I8, operand, operand, |index| index ^ last)
            }
            _ => None,
        }
    }

    fn not(&mut self, operand: Value) -> Value {
        self.bitwise_with(Xor, I64, operand, u64::MAX)
    }

    fn flip_signs(&mut self, lane: Type, operand: Value) -> Value {
        self.bitwise_with(Xor, lane, operand, sign_bit(lane))
    }

    /// A mask of the negative lanes.
    pub(super) fn signs(&mut self, lane: Type, operand: Value) -> Option<Value> {
        if lane == I64 {
            let halves = self.shift_by(AShr, I32, operand, 31)?;
            return self.row_with("pshufd", &[halves], 0xf5);
        }
        let zero = self.zero();
        self.compare(Comparison::SGreater, lane, zero, operand)
    }

    pub(super) fn magnitude(&mut self, lane: Type, operand: Value) -> Option<Value> {
        if let Some(result) = self.row(&format!("pabs{}", letter(lane)), &[operand]) {
            return Some(result);
        }
        if lane.size() <= 2 {
            let negated = self.unary(UnaryOp::Neg, lane, operand)?;
            let name = if lane == I8 { "pminub" } else { "pmaxsw" };
            return self.row(name, &[negated, operand]);
        }
        let signs = self.signs(lane, operand)?;
        let flipped = self.bitwise(Xor, operand, signs);
        self.binary(Sub, lane, flipped, signs)
    }

    pub(super) fn binary(
        &mut self,
        op: BinaryOp,
        lane: Type,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        if is_native(self.features, op.into(), lane, self.ty) {
            return Some(self.out.vector(op, lane, &[left, right]));
        }
        match (op, lane) {
            (Shl | LShr | AShr, _) => self.shift(op, lane, left, right),
            (RotateLeft | RotateRight, _) => self.rotate(op, lane, left, right),
            (Mul, _) => self.multiply(lane, left, right),
            (SMulHigh, I16) => self.row("pmulhw", &[left, right]),
            (UMulHigh, I16) => self.row("pmulhuw", &[left, right]),
            (UMulHigh, I32) => self.high_products("pmuludq", left, right),
            (SMulHigh, I32) if self.features.has(Feature::Sse41) => {
                self.high_products("pmuldq", left, right)
            }
            (SMulHigh, I32) => {
                // Read as unsigned, a negative factor is too large by 2^32.
                let mut high = self.high_products("pmuludq", left, right)?;
                for (factor, other) in [(left, right), (right, left)] {
                    let signs = self.shift_by(AShr, I32, factor, 31)?;
                    let excess = self.bitwise(And, signs, other);
                    high = self.binary(Sub, I32, high, excess)?;
                }
                Some(high)
            }
            _ => None,
        }
    }

    /// The whole products of the even `i32`s, and then of the odd ones.
    fn products(&mut self, name: &str, left: Value, right: Value) -> Option<[Value; 2]> {
        let even = self.row(name, &[left, right])?;
        let left = self.row_with("pshufd", &[left], 0xf5)?;
        let right = self.row_with("pshufd", &[right], 0xf5)?;
        Some([even, self.row(name, &[left, right])?])
    }

    fn high_products(&mut self, name: &str, left: Value, right: Value) -> Option<Value> {
        let products = self.products(name, left, right)?;
        let halves = self.row_with("shufps", &products, 0xdd)?;
        self.row_with("pshufd", &[halves], 0xd8)
    }

    fn multiply(&mut self, lane: Type, left: Value, right: Value) -> Option<Value> {
        match lane {
            I8 => {
                let even = self.binary(Mul, I16, left, right)?;
                let even = self.bitwise_with(And, I16, even, 0x00ff);
                let left = self.shift_by(LShr, I16, left, 8)?;
                let right = self.bitwise_with(And, I16, right, 0xff00);
                let odd = self.binary(Mul, I16, left, right)?;
                Some(self.bitwise(Or, even, odd))
            }
            I32 => {
                let products = self.products("pmuludq", left, right)?;
                let halves = self.row_with("shufps", &products, 0x88)?;
                self.row_with("pshufd", &[halves], 0xd8)
            }
            I64 => {
                let left_high = self.shift_by(LShr, I64, left, 32)?;
                let right_high = self.shift_by(LShr, I64, right, 32)?;
                let first = self.row("pmuludq", &[left_high, right])?;
                let second = self.row("pmuludq", &[right_high, left])?;
                let middle = self.binary(Add, I64, first, second)?;
                let middle = self.shift_by(Shl, I64, middle, 32)?;
                let low = self.row("pmuludq", &[left, right])?;
                self.binary(Add, I64, low, middle)
            }
            _ => None,
        }
    }

    fn shift(&mut self, op: BinaryOp, lane: Type, operand: Value, counts: Value) -> Option<Value> {
        if let Some(count) = self.out.function.constant_lane(counts, lane) {
            return self.shift_by(op, lane, operand, count as u32 % lane.bits());
        }
        let stem = shift_stem(op);
        if let Some(shifted) = self.row(&format!("{stem}v{}", letter(lane)), &[operand, counts]) {
            return Some(shifted);
        }
        let count = self.out.function.splatted(counts, lane)?;
        let count = self.row("movq.in", &[count])?;
        self.row(&format!("{stem}{}", letter(lane)), &[operand, count])
    }

    pub(super) fn shift_by(
        &mut self,
        op: BinaryOp,
        lane: Type,
        operand: Value,
        count: u32,
    ) -> Option<Value> {
        let name = format!("{}{}.i", shift_stem(op), letter(lane));
        if let Some(shifted) = self.row_with(&name, &[operand], count as u8) {
            return Some(shifted);
        }
        if op == AShr {
            let shifted = self.shift_by(LShr, lane, operand, count)?;
            let sign = self.constant(lane, sign_bit(lane) >> count);
            let flipped = self.bitwise(Xor, shifted, sign);
            return self.binary(Sub, lane, flipped, sign);
        }
        if lane != I8 {
            return None;
        }
        // Bytes move in pairs, and then lose what came from their neighbours.
        let shifted = self.shift_by(op, I16, operand, count)?;
        let kept = if op == Shl {
            0xff << count
        } else {
            0xff >> count
        };
        Some(self.bitwise_with(And, I8, shifted, kept))
    }

    pub(super) fn rotate_by(&mut self, lane: Type, operand: Value, count: u32) -> Option<Value> {
        if let Some(rotated) =
            self.row_with(&format!("prol{}", letter(lane)), &[operand], count as u8)
        {
            return Some(rotated);
        }
        let high = self.shift_by(Shl, lane, operand, count)?;
        let low = self.shift_by(LShr, lane, operand, count.wrapping_neg() % lane.bits())?;
        Some(self.bitwise(Or, high, low))
    }

    fn rotate(&mut self, op: BinaryOp, lane: Type, operand: Value, counts: Value) -> Option<Value> {
        let is_left = op == RotateLeft;
        if let Some(count) = self.out.function.constant_lane(counts, lane) {
            let leftwards = if is_left { count } else { count.wrapping_neg() };
            return self.rotate_by(lane, operand, leftwards as u32 % lane.bits());
        }
        let stem = if is_left { "prolv" } else { "prorv" };
        self.row(&format!("{stem}{}", letter(lane)), &[operand, counts])
    }

    pub(super) fn extreme(
        &mut self,
        which: Special,
        lane: Type,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        let name = match which {
            Special::FMin => format!("min{}", packed(lane)),
            Special::FMax => format!("max{}", packed(lane)),
            Special::SMin => format!("pmins{}", letter(lane)),
            Special::SMax => format!("pmaxs{}", letter(lane)),
            Special::UMin => format!("pminu{}", letter(lane)),
            _ => format!("pmaxu{}", letter(lane)),
        };
        if let Some(result) = self.row(&name, &[left, right]) {
            return Some(result);
        }
        if lane == I16 {
            let excess = self.row("psubusw", &[left, right])?;
            return match which {
                Special::UMin => self.binary(Sub, lane, left, excess),
                _ => self.binary(Add, lane, excess, right),
            };
        }
        let holds = self.compare(which.comparison()?, lane, left, right)?;
        self.select(holds, left, right)
    }

    pub(super) fn compare(
        &mut self,
        op: Comparison,
        lane: Type,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        use Comparison::*;
        if lane.is_float() {
            return self.compare_floats(op, lane, left, right);
        }
        if self.ty == Type::V512 {
            let predicate = match op {
                Equal => 0,
                SLess | ULess => 1,
                SLessEqual | ULessEqual => 2,
                NotEqual => 4,
                SGreaterEqual | UGreaterEqual => 5,
                _ => 6,
            };
            let sign = if op.is_signed() { "" } else { "u" };
            let bits = self.row_with(
                &format!("pcmp{sign}{}", letter(lane)),
                &[left, right],
                predicate,
            )?;
            return self.mask_of_bits(lane, bits);
        }
        match op {
            Equal => self.equal(lane, left, right),
            SGreater => self.greater(lane, left, right),
            UGreater => {
                let left = self.flip_signs(lane, left);
                let right = self.flip_signs(lane, right);
                self.greater(lane, left, right)
            }
            SLess | ULess | UGreaterEqual => self.compare(op.swapped(), lane, right, left),
            ULessEqual
                if let Some(least) =
                    self.row(&format!("pminu{}", letter(lane)), &[left, right]) =>
            {
                self.equal(lane, least, left)
            }
            _ => {
                let fails = self.compare(op.negated()?, lane, left, right)?;
                Some(self.not(fails))
            }
        }
    }

    fn mask_of_bits(&mut self, lane: Type, bits: Value) -> Option<Value> {
        if let Some(mask) = self.row(&format!("pmovm2{}", letter(lane)), &[bits]) {
            return Some(mask);
        }
        let zero = self.zero();
        let ones = self.constant(I64, u64::MAX);
        self.row(&format!("movdqu{}", lane.bits()), &[zero, bits, ones])
    }

    fn equal(&mut self, lane: Type, left: Value, right: Value) -> Option<Value> {
        if let Some(mask) = self.row(&format!("pcmpeq{}", letter(lane)), &[left, right]) {
            return Some(mask);
        }
        if lane != I64 {
            return None;
        }
        let halves = self.row("pcmpeqd", &[left, right])?;
        let others = self.row_with("pshufd", &[halves], 0xb1)?;
        Some(self.bitwise(And, halves, others))
    }

    fn greater(&mut self, lane: Type, left: Value, right: Value) -> Option<Value> {
        if let Some(mask) = self.row(&format!("pcmpgt{}", letter(lane)), &[left, right]) {
            return Some(mask);
        }
        if lane != I64 {
            return None;
        }
        // If the upper halves are equal, the difference has the answer in its upper half.
        let are_equal = self.row("pcmpeqd", &[left, right])?;
        let borrows = self.binary(Sub, I64, right, left)?;
        let by_lower = self.bitwise(And, are_equal, borrows);
        let by_upper = self.row("pcmpgtd", &[left, right])?;
        let either = self.bitwise(Or, by_lower, by_upper);
        self.row_with("pshufd", &[either], 0xf5)
    }

    fn compare_floats(
        &mut self,
        op: Comparison,
        lane: Type,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        use Comparison::*;
        let predicate = match op {
            FEqual => 0,
            FLess => 1,
            FLessEqual => 2,
            FUnordered => 3,
            FNotEqual => 4,
            FQuietLess | FQuietLessEqual if !self.features.has(Feature::Avx) => return None,
            FQuietLess => 17,
            FQuietLessEqual => 18,
            _ => return self.compare_floats(op.swapped(), lane, right, left),
        };
        if self.ty != Type::V512 {
            return self.row_with(&format!("cmp{}", packed(lane)), &[left, right], predicate);
        }
        let bits = self.row_with(&format!("cmp{}.k", packed(lane)), &[left, right], predicate)?;
        self.mask_of_bits(lane, bits)
    }
}

fn shift_stem(op: BinaryOp) -> &'static str {
    match op {
        Shl => "psll",
        LShr => "psrl",
        _ => "psra",
    }
}
