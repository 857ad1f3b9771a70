//! Finds in a [`Graph`] what C can only spell at length, and vectors do in one step.
//!
//! | C | Node |
//! | --- | --- |
//! | `a < b ? a : b` | a minimum |
//! | `x < 0 ? -x : x` | a magnitude, or a distance |
//! | `x < 0 ? 0 : x > 255 ? 255 : x` | a clamp |
//! | `(long)a * b >> 32` | the high half of a product |

use quad_ir::vector::Special;
use quad_ir::{BinaryOp, Comparison, Conversion, Type, UnaryOp};

use super::graph::{Graph, Kind, NodeId};
use super::range::Range;

pub fn as_unsigned(op: Comparison) -> Comparison {
    use Comparison::*;
    match op {
        SLess => ULess,
        SLessEqual => ULessEqual,
        SGreater => UGreater,
        SGreaterEqual => UGreaterEqual,
        _ => op,
    }
}

pub fn as_signed(op: Comparison) -> Comparison {
    use Comparison::*;
    match op {
        ULess => SLess,
        ULessEqual => SLessEqual,
        UGreater => SGreater,
        UGreaterEqual => SGreaterEqual,
        _ => op,
    }
}

/// What `a op b ? a : b` is.
pub fn extreme_for(op: Comparison) -> Option<Special> {
    use Comparison::*;
    Some(match op {
        SLess | SLessEqual => Special::SMin,
        SGreater | SGreaterEqual => Special::SMax,
        ULess | ULessEqual => Special::UMin,
        UGreater | UGreaterEqual => Special::UMax,
        FLess => Special::FMin,
        FGreater => Special::FMax,
        _ => return None,
    })
}

impl Graph {
    /// A comparison of two extensions, as one of what they extend.
    pub(super) fn before_extension(
        &self,
        op: Comparison,
        left: NodeId,
        right: NodeId,
    ) -> Option<(Comparison, NodeId, NodeId)> {
        let (Kind::Convert(extension, left), Kind::Convert(other, right)) =
            (self.kind(left), self.kind(right))
        else {
            return None;
        };
        match extension {
            _ if other != extension || self.ty(left) != self.ty(right) => None,
            Conversion::SignExtend => Some((op, left, right)),
            Conversion::ZeroExtend => Some((as_unsigned(op), left, right)),
            _ => None,
        }
    }

    /// The truncation of a node, if that was only extended from the narrow type.
    pub(super) fn narrowed(&mut self, node: NodeId, to: Type) -> Option<NodeId> {
        match self.kind(node) {
            Kind::Convert(Conversion::SignExtend | Conversion::ZeroExtend, operand)
                if self.ty(operand) == to =>
            {
                Some(operand)
            }
            Kind::Extreme(which, left, right) => {
                let (op, left, right) = self.before_extension(which.comparison()?, left, right)?;
                let which = extreme_for(op)?;
                (self.ty(left) == to).then(|| self.extreme(which, left, right))
            }
            _ => None,
        }
    }

    pub(super) fn better_choice(
        &mut self,
        condition: NodeId,
        if_true: NodeId,
        if_false: NodeId,
    ) -> Option<NodeId> {
        use BinaryOp::{And, Or};
        match (self.integer(if_true), self.integer(if_false)) {
            (Some(1), Some(0)) => return Some(condition),
            (Some(0), Some(1)) => return Some(self.not(condition)),
            (Some(1), _) if self.is_truth(if_false) => {
                return Some(self.logic(Or, condition, if_false));
            }
            (_, Some(0)) if self.is_truth(if_true) => {
                return Some(self.logic(And, condition, if_true));
            }
            (Some(0), _) | (_, Some(1)) if self.is_truth(if_true) || self.is_truth(if_false) => {
                let opposite = self.not(condition);
                return self.better_choice(opposite, if_false, if_true);
            }
            _ => {}
        }
        if let Kind::Compare(op, left, right) = self.kind(condition)
            && let Some(found) = self.choice_by_order(op, [left, right], [if_true, if_false])
        {
            return Some(found);
        }
        let opposite = self.not(condition);
        for (condition, changed, plain) in [
            (condition, if_true, if_false),
            (opposite, if_false, if_true),
        ] {
            if let Some(found) = self.conditional_change(condition, changed, plain) {
                return Some(found);
            }
        }
        // `a && b ? x : y` and `a || b ? x : y` have come as two choices.
        match (self.kind(if_true), self.kind(if_false)) {
            (Kind::Select(inner, chosen, other), _) if other == if_false => {
                let both = self.logic(And, condition, inner);
                Some(self.select(both, chosen, other))
            }
            (_, Kind::Select(inner, chosen, other)) if chosen == if_true => {
                let either = self.logic(Or, condition, inner);
                Some(self.select(either, chosen, other))
            }
            _ => None,
        }
    }

    /// `c ? x + y : x` is `x + (c ? y : 0)`, and a choice with zero is one `and`.
    fn conditional_change(
        &mut self,
        condition: NodeId,
        changed: NodeId,
        plain: NodeId,
    ) -> Option<NodeId> {
        use BinaryOp::{Add, Or, Sub, Xor};
        let ty = self.ty(plain);
        let (op, amount) = match self.kind(changed) {
            Kind::Binary(op @ (Add | Sub | Or | Xor), left, right) if left == plain => (op, right),
            Kind::Binary(op @ (Add | Or | Xor), left, right) if right == plain => (op, left),
            Kind::Unary(UnaryOp::FNeg, operand) if operand == plain => {
                let integer = quad_ir::vector::integer_lane(ty);
                let [sign, zero] =
                    [1 << (ty.bits() - 1), 0].map(|bits| self.constant(integer, bits));
                let flip = self.select(condition, sign, zero);
                let bits = self.convert(Conversion::Bitcast, plain, integer);
                let flipped = self.binary(Xor, integer, bits, flip);
                return Some(self.convert(Conversion::Bitcast, flipped, ty));
            }
            _ => return None,
        };
        let zero = self.constant(ty, 0);
        let amount = self.select(condition, amount, zero);
        Some(self.binary(op, ty, plain, amount))
    }

    fn choice_by_order(
        &mut self,
        op: Comparison,
        compared: [NodeId; 2],
        arms: [NodeId; 2],
    ) -> Option<NodeId> {
        let [left, right] = compared;
        let op = match op {
            Comparison::FLessEqual if self.ignores_ties => Comparison::FLess,
            Comparison::FGreaterEqual if self.ignores_ties => Comparison::FGreater,
            _ => op,
        };
        if arms == [left, right] {
            return Some(self.extreme(extreme_for(op)?, left, right));
        }
        if arms == [right, left] {
            return Some(self.extreme(extreme_for(op.swapped())?, right, left));
        }
        if op.is_float() {
            return None;
        }
        for (op, [chosen, other]) in [(op, arms), (op.negated()?, [arms[1], arms[0]])] {
            if let Some(found) = self.choice_of_integers(op, compared, chosen, other) {
                return Some(found);
            }
        }
        None
    }

    /// `left op right ? chosen : other`
    fn choice_of_integers(
        &mut self,
        op: Comparison,
        [left, right]: [NodeId; 2],
        chosen: NodeId,
        other: NodeId,
    ) -> Option<NodeId> {
        use Comparison::*;
        let which = extreme_for(op)?;
        // The comparison may have lost extensions that the arms still have.
        if self
            .before_extension(op, chosen, other)
            .is_some_and(|(_, one, two)| [one, two] == [left, right])
        {
            let keeps_order = op.is_signed()
                == matches!(self.kind(chosen), Kind::Convert(Conversion::SignExtend, _));
            return keeps_order.then(|| self.extreme(which, chosen, other));
        }
        if which == Special::SMax
            && self.kind(chosen) == Kind::Binary(BinaryOp::Sub, left, right)
            && self.kind(other) == Kind::Binary(BinaryOp::Sub, right, left)
        {
            return self.distance(left, right);
        }
        // Where `left` is the number at the edge of the test, it does not matter which arm is taken.
        let limit = i128::from(self.integer(right)?);
        let edge = match op {
            SLess | SGreaterEqual => [limit - 1, limit],
            SGreater | SLessEqual => [limit, limit + 1],
            _ if self.range(left).is_natural() && limit >= 0 => {
                return self.choice_of_integers(as_signed(op), [left, right], chosen, other);
            }
            _ => return None,
        };
        if which == Special::SMax
            && chosen == left
            && edge.contains(&0)
            && self.kind(other) == Kind::Unary(UnaryOp::Neg, left)
        {
            return Some(self.magnitude(left));
        }
        let bound = self.integer(other)?.into();
        if !edge.contains(&bound) || self.ty(other) != self.ty(left) {
            return None;
        }
        // The arm may be `left`, or `left` that has been limited on the far side.
        let is_limited = match self.kind(chosen) {
            Kind::Extreme(inner, operand, far) if operand == left => {
                match (which, inner, self.integer(far)) {
                    (Special::SMin, Special::SMax, Some(far)) => i128::from(far) <= bound,
                    (Special::SMax, Special::SMin, Some(far)) => i128::from(far) >= bound,
                    _ => false,
                }
            }
            _ => chosen == left,
        };
        is_limited.then(|| self.extreme(which, chosen, other))
    }

    pub(super) fn extreme(
        &mut self,
        mut which: Special,
        mut left: NodeId,
        mut right: NodeId,
    ) -> NodeId {
        let ty = self.ty(left);
        if self.integer(left).is_some() {
            std::mem::swap(&mut left, &mut right);
        }
        let [first, second] = [left, right].map(|operand| self.range(operand));
        if ty.is_integer() && first.is_natural() && second.is_natural() {
            which = which
                .comparison()
                .map(as_signed)
                .and_then(extreme_for)
                .unwrap_or(which);
        }
        let range = match which {
            Special::SMin => Range::new(first.least.min(second.least), first.most.min(second.most)),
            Special::SMax => Range::new(first.least.max(second.least), first.most.max(second.most)),
            Special::UMin if second.is_natural() => Range::new(0, second.most),
            _ => first.union(second),
        };
        let node = self.add(Kind::Extreme(which, left, right), ty, range);
        self.clamp(node).unwrap_or(node)
    }

    /// The node as a clamp, if its limits are just those of a narrow lane.
    fn clamp(&mut self, node: NodeId) -> Option<NodeId> {
        let mut source = node;
        let mut least = None;
        let mut most = None;
        while let Kind::Extreme(which, operand, bound) = self.kind(source)
            && let Some(bound) = self.integer(bound)
        {
            match which {
                Special::SMax if least.is_none() => least = Some(i128::from(bound)),
                Special::SMin if most.is_none() => most = Some(i128::from(bound)),
                _ => break,
            }
            source = operand;
        }
        let given = self.range(source);
        if source == node || !given.fits_signed(Type::I32) || self.nodes[source].is_carried {
            return None;
        }
        for lane in [Type::I8, Type::I16] {
            for (limits, is_signed) in [
                (Range::signed(lane.bits()), true),
                (Range::unsigned(lane.bits()), false),
            ] {
                if least.unwrap_or(given.least.min(limits.least)) == limits.least
                    && most.unwrap_or(given.most.max(limits.most)) == limits.most
                    && given.signed_lane().size() > lane.size()
                {
                    return Some(self.add(
                        Kind::Clamp(source, lane, is_signed),
                        self.ty(node),
                        self.range(node),
                    ));
                }
            }
        }
        None
    }

    fn magnitude(&mut self, operand: NodeId) -> NodeId {
        if let Kind::Binary(BinaryOp::Sub, left, right) = self.kind(operand)
            && let Some(distance) = self.distance(left, right)
        {
            return distance;
        }
        let ty = self.ty(operand);
        self.add(
            Kind::Abs(operand),
            ty,
            self.range(operand).magnitude().wrapped(ty),
        )
    }

    fn distance(&mut self, left: NodeId, right: NodeId) -> Option<NodeId> {
        let both = self.range(left).union(self.range(right));
        let range = Range::new(0, both.most - both.least);
        let ty = self.ty(left);
        range
            .fits_signed(ty)
            .then(|| self.add(Kind::Distance(left, right), ty, range))
    }

    /// `product >> count`, if the factors are narrow and the shift leaves only the high half.
    pub(super) fn high_product(
        &mut self,
        op: BinaryOp,
        ty: Type,
        product: NodeId,
        count: i64,
    ) -> Option<NodeId> {
        let Kind::Binary(BinaryOp::Mul, left, mut right) = self.kind(product) else {
            return None;
        };
        let mut count = u32::try_from(count)
            .ok()
            .filter(|&count| count < ty.bits())?;
        if let Some((factor, shorter)) = self.shorter_reciprocal(left, right, count) {
            right = self.constant(ty, factor);
            count = shorter;
        }
        let [first, second] = [left, right].map(|factor| self.range(factor));
        let exact = first.product(second);
        let is_signed = !exact.is_natural();
        let is_shifted_exactly = match op {
            BinaryOp::AShr => exact.fits_signed(ty),
            _ => exact.fits_unsigned(ty),
        };
        let fits = |range: Range, half| {
            if is_signed {
                range.fits_signed(half)
            } else {
                range.fits_unsigned(half)
            }
        };
        let suits = |&half: &Type| {
            let is_multiplier = self.integer(right).is_some() && second.fits_unsigned(half);
            (half.bits()..2 * half.bits()).contains(&count)
                && fits(first, half)
                && (fits(second, half) || is_multiplier)
        };
        let half = [Type::I16, Type::I32].into_iter().find(suits)?;
        if !is_shifted_exactly || half.size() >= ty.size() {
            return None;
        }
        let (multiply, extension, shift) = if is_signed {
            (BinaryOp::SMulHigh, Conversion::SignExtend, BinaryOp::AShr)
        } else {
            (BinaryOp::UMulHigh, Conversion::ZeroExtend, BinaryOp::LShr)
        };
        let [left, right] = [left, right].map(|factor| self.resize(factor, half, extension));
        let mut high = self.binary(multiply, half, left, right);
        // A multiplier that has been read as negative was too small by the size of the half.
        if !fits(second, half) {
            high = self.binary(BinaryOp::Add, half, high, left);
        }
        let wide = self.convert(extension, high, ty);
        let rest = self.constant(Type::I32, (count - half.bits()).into());
        Some(self.binary(shift, ty, wide, rest))
    }

    /// A multiplier of 16 bits and its shift, if they give the same for every value that `number` can have.
    fn shorter_reciprocal(
        &self,
        number: NodeId,
        multiplier: NodeId,
        count: u32,
    ) -> Option<(i64, u32)> {
        let range = self.range(number);
        let multiplier = self
            .integer(multiplier)
            .filter(|it| (1 << 16..1 << 32).contains(it))?;
        let dropped = multiplier.ilog2() - 15;
        let shorter = (multiplier + (1 << dropped) - 1) >> dropped;
        let rest = count
            .checked_sub(dropped)
            .filter(|rest| (16..32).contains(rest))?;
        let agrees = |number: i64| (number * multiplier) >> count == (number * shorter) >> rest;
        let is_same = range.fits_unsigned(Type::I16)
            && self.ty(number) == Type::I64
            && (0..=range.most as i64).all(agrees);
        is_same.then_some((shorter, rest))
    }
}
