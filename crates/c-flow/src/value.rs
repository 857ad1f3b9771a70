//! What is known of a value: an interval of numbers, or a place in an object.

use quad_base::{Loc, define_id};
use quad_c_frontend::ast::{BinaryOp, CompareOp};
use quad_c_frontend::unit::{DeclId, StringId};

define_id! { pub struct ObjectId; }

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Value {
    Unknown,
    /// A null pointer is the number 0.
    Number(Range),
    /// An object, and the offset in it if that is known.
    Address(ObjectId, Option<i64>),
    /// The length of the string at the start of an object, plus this much.
    Length(ObjectId, i64),
}

/// Both ends are included, and fit in 64 bits with one sign or the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Range {
    pub low: i128,
    pub high: i128,
}

#[derive(Debug, Clone, Copy)]
pub struct Object {
    pub origin: Origin,
    /// In bytes.
    pub size: Value,
    pub loc: Loc,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Local(DeclId),
    Static(DeclId),
    Literal(StringId),
    /// `alloca`
    Stack,
    /// It must be given back to the function of this name.
    Allocated(&'static str),
    /// All that is known is which pointers share it.
    Unknown,
}

impl Value {
    pub const NULL: Value = Value::exactly(0);
    pub const TRUTH: Value = Value::Number(Range { low: 0, high: 1 });

    pub const fn exactly(number: i128) -> Value {
        Value::Number(Range {
            low: number,
            high: number,
        })
    }

    pub fn range(self) -> Option<Range> {
        match self {
            Value::Number(range) => Some(range),
            _ => None,
        }
    }

    pub fn exact(self) -> Option<i128> {
        let range = self.range()?;
        (range.low == range.high).then_some(range.low)
    }

    /// An address that is `bytes` further on.
    pub fn moved(self, bytes: Option<i128>) -> Value {
        let Value::Address(object, offset) = self else {
            return Value::Unknown;
        };
        let moved = || offset?.checked_add(bytes?.try_into().ok()?);
        Value::Address(object, moved())
    }

    /// What holds of both.
    pub fn join(self, other: Value) -> Value {
        match (self, other) {
            _ if self == other => self,
            (Value::Number(one), Value::Number(other)) => Value::Number(Range {
                low: one.low.min(other.low),
                high: one.high.max(other.high),
            }),
            (Value::Address(one, _), Value::Address(other, _)) if one == other => {
                Value::Address(one, None)
            }
            _ => Value::Unknown,
        }
    }
}

impl Range {
    pub fn contains(self, other: Range) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// The results of `op`, if they did not wrap around.
    pub fn apply(self, op: BinaryOp, right: Range) -> Option<Range> {
        let is_positive = self.low >= 0;
        let is_count = right.low == right.high && (0..63).contains(&right.low);
        let (low, high) = match op {
            BinaryOp::Add => (self.low + right.low, self.high + right.high),
            BinaryOp::Subtract => (self.low - right.high, self.high - right.low),
            BinaryOp::Multiply if right.low == right.high => {
                let ends = [
                    self.low.checked_mul(right.low)?,
                    self.high.checked_mul(right.low)?,
                ];
                (ends[0].min(ends[1]), ends[0].max(ends[1]))
            }
            BinaryOp::Divide if is_positive && right.low > 0 => {
                (self.low / right.high, self.high / right.low)
            }
            BinaryOp::Remainder
                if self.low == self.high && right.low == right.high && right.low > 0 =>
            {
                (self.low % right.low, self.low % right.low)
            }
            BinaryOp::Remainder if right.low > 0 => {
                (if is_positive { 0 } else { 1 - right.high }, right.high - 1)
            }
            BinaryOp::ShiftLeft if is_positive && is_count => {
                (self.low << right.low, self.high << right.low)
            }
            BinaryOp::ShiftRight if is_count => (self.low >> right.low, self.high >> right.low),
            BinaryOp::BitAnd if self.low == self.high && right.low == right.high => {
                (self.low & right.low, self.low & right.low)
            }
            BinaryOp::BitOr if self.low == self.high && right.low == right.high => {
                (self.low | right.low, self.low | right.low)
            }
            BinaryOp::BitAnd if right.low >= 0 => (0, right.high),
            _ => return None,
        };
        Some(Range { low, high })
    }

    /// The part for which `op` can hold with some number in `right`. It must not be empty.
    pub fn narrowed(mut self, op: CompareOp, right: Range) -> Range {
        use CompareOp::*;
        if matches!(op, Less | LessEqual | Equal) {
            self.high = self.high.min(right.high - i128::from(op == Less));
        }
        if matches!(op, Greater | GreaterEqual | Equal) {
            self.low = self.low.max(right.low + i128::from(op == Greater));
        }
        if op == NotEqual && right.low == right.high {
            self.low += i128::from(self.low == right.low);
            self.high -= i128::from(self.high == right.low);
        }
        self
    }

    pub fn compare(self, op: CompareOp, right: Range) -> Option<bool> {
        op.holds_between((self.low, self.high), (right.low, right.high))
    }
}

impl std::fmt::Display for Range {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Range { low, high } if low == high => write!(formatter, "{low}"),
            Range { low, high } => write!(formatter, "{low}...{high}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn small_ranges() -> impl Iterator<Item = Range> {
        (-4..=4).flat_map(|low| (low..=4).map(move |high| Range { low, high }))
    }

    #[test]
    fn an_interval_holds_every_result() {
        type Exact = fn(i128, i128) -> i128;
        let operators: [(BinaryOp, Exact); 9] = [
            (BinaryOp::Add, |a, b| a + b),
            (BinaryOp::Subtract, |a, b| a - b),
            (BinaryOp::Multiply, |a, b| a * b),
            (BinaryOp::Divide, |a, b| a / b),
            (BinaryOp::Remainder, |a, b| a % b),
            (BinaryOp::ShiftLeft, |a, b| a << b),
            (BinaryOp::ShiftRight, |a, b| a >> b),
            (BinaryOp::BitAnd, |a, b| a & b),
            (BinaryOp::BitOr, |a, b| a | b),
        ];
        for (op, exact) in operators {
            for (left, right) in
                small_ranges().flat_map(|left| small_ranges().map(move |right| (left, right)))
            {
                let Some(result) = left.apply(op, right) else {
                    continue;
                };
                for a in left.low..=left.high {
                    for b in right.low..=right.high {
                        assert!(
                            (result.low..=result.high).contains(&exact(a, b)),
                            "{left} {op:?} {right}"
                        );
                    }
                }
            }
        }
    }
}
