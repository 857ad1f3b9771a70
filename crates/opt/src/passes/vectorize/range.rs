//! The least and the most that an integer can be, read as signed. It tells how narrow its lanes may be.

use quad_ir::{BinaryOp, Type};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Range {
    pub least: i128,
    pub most: i128,
}

pub const LANES: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];

/// The narrowest lane with this many bits.
pub fn lane_with(bits: u32) -> Type {
    LANES
        .into_iter()
        .find(|lane| lane.bits() >= bits)
        .unwrap_or(Type::I64)
}

impl Range {
    pub const TRUTH: Range = Range::new(0, 1);

    pub const fn new(least: i128, most: i128) -> Range {
        Range { least, most }
    }

    pub fn signed(bits: u32) -> Range {
        Range::new(-1 << (bits - 1), (1 << (bits - 1)) - 1)
    }

    pub fn unsigned(bits: u32) -> Range {
        Range::new(0, (1 << bits) - 1)
    }

    pub fn is_within(self, outer: Range) -> bool {
        outer.least <= self.least && self.most <= outer.most
    }

    pub fn fits_signed(self, lane: Type) -> bool {
        self.is_within(Range::signed(lane.bits()))
    }

    pub fn fits_unsigned(self, lane: Type) -> bool {
        self.is_within(Range::unsigned(lane.bits()))
    }

    pub fn is_natural(self) -> bool {
        self.least >= 0
    }

    pub fn union(self, other: Range) -> Range {
        Range::new(self.least.min(other.least), self.most.max(other.most))
    }

    /// The narrowest lane from which one extension or the other gives the number back.
    pub fn exact_lane(self) -> Type {
        let fits = |&lane: &Type| self.fits_signed(lane) || self.fits_unsigned(lane);
        LANES.into_iter().find(fits).unwrap_or(Type::I64)
    }

    pub fn signed_lane(self) -> Type {
        LANES
            .into_iter()
            .find(|&lane| self.fits_signed(lane))
            .unwrap_or(Type::I64)
    }

    /// The range of a result of this type, where it may have wrapped around.
    pub fn wrapped(self, ty: Type) -> Range {
        if self.fits_signed(ty) {
            self
        } else {
            Range::signed(ty.bits())
        }
    }

    /// The same bits of a `ty`, read as unsigned.
    pub fn as_unsigned(self, ty: Type) -> Range {
        match self {
            _ if self.is_natural() => self,
            _ if self.most < 0 => {
                Range::new(self.least + (1 << ty.bits()), self.most + (1 << ty.bits()))
            }
            _ => Range::unsigned(ty.bits()),
        }
    }

    pub fn magnitude(self) -> Range {
        Range::new(0, self.most.max(-self.least))
    }

    /// Of two numbers of at most 64 bits, one of which is signed.
    pub fn product(self, other: Range) -> Range {
        let times = |factor: i128| {
            let ends = [other.least, other.most].map(|end| end.saturating_mul(factor));
            Range::new(ends[0].min(ends[1]), ends[0].max(ends[1]))
        };
        times(self.least).union(times(self.most))
    }

    fn shifted_down(self, count: u32) -> Range {
        Range::new(self.least >> count, self.most >> count)
    }

    /// The narrowest range of whole bits around it.
    fn in_whole_bits(self) -> Range {
        let bits = 128 - self.most.max(!self.least).max(0).leading_zeros();
        if self.is_natural() {
            Range::unsigned(bits)
        } else {
            Range::signed(bits + 1)
        }
    }

    pub fn of_binary(op: BinaryOp, ty: Type, left: Range, right: Range) -> Range {
        use BinaryOp::*;
        let is_count = right.least == right.most && (0..ty.bits().into()).contains(&right.least);
        let count = right.least as u32;
        let exact = match op {
            Add => Range::new(left.least + right.least, left.most + right.most),
            Sub => Range::new(left.least - right.most, left.most - right.least),
            Mul => left.product(right),
            SMulHigh => left.product(right).shifted_down(ty.bits()),
            UMulHigh if ty.size() < 8 => left
                .as_unsigned(ty)
                .product(right.as_unsigned(ty))
                .shifted_down(ty.bits()),
            And if left.is_natural() && right.is_natural() => {
                Range::new(0, left.most.min(right.most))
            }
            And if left.is_natural() => Range::new(0, left.most),
            And if right.is_natural() => Range::new(0, right.most),
            And | Or | Xor => left.union(right).in_whole_bits(),
            Shl if is_count => Range::new(left.least << count, left.most << count),
            LShr if is_count => left.as_unsigned(ty).shifted_down(count),
            AShr if is_count => left.shifted_down(count),
            _ => Range::signed(ty.bits()),
        };
        exact.wrapped(ty)
    }
}

#[cfg(test)]
mod tests {
    use quad_ir::eval;

    use super::*;

    #[test]
    fn every_result_lies_in_its_range() {
        let ranges = [
            (-128, 127),
            (-3, 9),
            (0, 70),
            (5, 5),
            (-9, -2),
            (-1, -1),
            (0, 0),
        ];
        let ranges = ranges.map(|(least, most)| Range::new(least, most));
        for &op in BinaryOp::ALL.iter().filter(|op| !op.is_float()) {
            for (left, right) in ranges
                .iter()
                .flat_map(|&left| ranges[1..].iter().map(move |&right| (left, right)))
            {
                let range = Range::of_binary(op, Type::I8, left, right);
                for first in left.least..=left.most {
                    for second in right.least..=right.most {
                        let bits = [first, second].map(|number| u128::from(number as u8));
                        if let Some(result) = eval::binary(op, Type::I8, bits[0], bits[1]) {
                            let result = eval::sign_extend(Type::I8, result);
                            assert!(
                                Range::new(result, result).is_within(range),
                                "{op:?} {first} {second}"
                            );
                        }
                    }
                }
            }
        }
    }
}
