//! What one comparison of integers or pointers says about another.
//!
//! A comparison with a constant holds on an interval of values, which may wrap around, so that signed and unsigned ones
//! are alike. It settles another if its interval lies wholly inside or outside that one's: `x < 5` makes `x < 9` true, and
//! `x == 7` false. Two comparisons of the same two values are matched by the orderings that each allows.

use quad_ir::{Comparison, Function, Op, Type, Value};

use super::constant::mask;

/// `left op right`, on at most 64 bits.
#[derive(Clone, Copy)]
pub struct Condition {
    pub op: Comparison,
    pub left: Value,
    pub right: Term,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Term {
    Value(Value),
    Constant(i64),
}

/// The values from `start` to `start + span`, which may wrap around.
#[derive(Clone, Copy)]
pub struct Interval {
    pub start: u64,
    pub span: u64,
}

impl Interval {
    pub fn contains(self, other: Interval, ty: Type) -> bool {
        let start = other.start.wrapping_sub(self.start) & mask(ty);
        self.span == mask(ty)
            || start
                .checked_add(other.span)
                .is_some_and(|end| end <= self.span)
    }
}

impl Condition {
    /// That `value` is not zero.
    pub fn of(function: &Function, value: Value) -> Option<Condition> {
        match function.op(value) {
            Op::Compare { op, left, right }
                if let Some(it) = Condition::comparing(function, op, left, right) =>
            {
                Some(it)
            }
            _ if function.ty(value).size() > 8 => None,
            _ => Some(Condition {
                op: Comparison::NotEqual,
                left: value,
                right: Term::Constant(0),
            }),
        }
    }

    pub fn comparing(
        function: &Function,
        op: Comparison,
        left: Value,
        right: Value,
    ) -> Option<Condition> {
        let ty = function.ty(left);
        let right = function
            .integer(right)
            .map_or(Term::Value(right), Term::Constant);
        (ty.size() <= 8 && !ty.is_float()).then_some(Condition { op, left, right })
    }

    /// What holds when a terminator takes the edge with this index.
    pub fn along(function: &Function, terminator: Op, edge: usize) -> Option<Condition> {
        let Op::Branch { condition, .. } = terminator else {
            return None;
        };
        let condition = Condition::of(function, condition)?;
        Some(if edge == 0 {
            condition
        } else {
            condition.negated()
        })
    }

    pub fn negated(self) -> Condition {
        Condition {
            op: self
                .op
                .negated()
                .expect("every comparison of integers has an opposite"),
            ..self
        }
    }

    /// The values of `left` that pass, if `right` is a constant and there are any.
    pub fn interval(self, ty: Type) -> Option<Interval> {
        use Comparison::*;
        let Term::Constant(constant) = self.right else {
            return None;
        };
        let mask = mask(ty);
        let constant = constant as u64 & mask;
        let least = if self.op.is_signed() { mask / 2 + 1 } else { 0 };
        let below = constant.wrapping_sub(least) & mask;
        let (start, span) = match self.op {
            Equal => (constant, 0),
            NotEqual => (constant.wrapping_add(1), mask - 1),
            SLess | ULess => (least, below.checked_sub(1)?),
            SLessEqual | ULessEqual => (least, below),
            SGreater | UGreater => (constant.wrapping_add(1), (mask - below).checked_sub(1)?),
            _ => (constant, mask - below),
        };
        Some(Interval {
            start: start & mask,
            span,
        })
    }

    /// The answer, if it is the same for every value of `left` in `known`.
    pub fn within(self, known: Interval, ty: Type) -> Option<bool> {
        let passes = |condition: Condition| {
            condition
                .interval(ty)
                .is_some_and(|all| all.contains(known, ty))
        };
        if passes(self) {
            Some(true)
        } else if passes(self.negated()) {
            Some(false)
        } else {
            None
        }
    }

    /// The answer, if `fact` settles it.
    pub fn given(self, fact: Condition, ty: Type) -> Option<bool> {
        let op = match fact.right {
            Term::Constant(_) if fact.left == self.left => {
                return self.within(fact.interval(ty)?, ty);
            }
            _ if (fact.left, fact.right) == (self.left, self.right) => fact.op,
            Term::Value(right) if (right, Term::Value(fact.left)) == (self.left, self.right) => {
                fact.op.swapped()
            }
            _ => return None,
        };
        let possible = outcomes(op);
        let passing = outcomes(self.op);
        if possible & !passing == 0 {
            Some(true)
        } else if possible & passing == 0 {
            Some(false)
        } else {
            None
        }
    }
}

/// Two integers stand in one of five relations: equal, or ordered either way as signed and either way as unsigned.
/// This has a bit for each in which `op` holds.
fn outcomes(op: Comparison) -> u8 {
    use Comparison::*;
    let equal = 0b00001;
    let signed_less = 0b00110;
    let unsigned_less = 0b01010;
    let unequal = 0b11110;
    match op {
        Equal => equal,
        SLess => signed_less,
        SLessEqual => signed_less | equal,
        SGreater => unequal ^ signed_less,
        SGreaterEqual => unequal ^ signed_less | equal,
        ULess => unsigned_less,
        ULessEqual => unsigned_less | equal,
        UGreater => unequal ^ unsigned_less,
        UGreaterEqual => unequal ^ unsigned_less | equal,
        _ => unequal,
    }
}

#[cfg(test)]
mod tests {
    use quad_ir::eval;

    use super::*;

    #[test]
    fn intervals_hold_exactly_the_values_that_pass() {
        for &op in Comparison::ALL
            .iter()
            .filter(|op| !op.name().starts_with('f'))
        {
            for constant in i8::MIN..=i8::MAX {
                let interval = Condition {
                    op,
                    left: Value::new(0),
                    right: Term::Constant(constant.into()),
                }
                .interval(Type::I8);
                for start in 0..256 {
                    let is_inside = interval
                        .is_some_and(|all| all.contains(Interval { start, span: 0 }, Type::I8));
                    assert_eq!(
                        is_inside,
                        eval::compare(op, Type::I8, start.into(), (constant as u8).into())
                    );
                }
            }
        }
    }
}
