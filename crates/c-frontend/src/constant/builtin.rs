//! Builtins with constant arguments.

use quad_ir::{Comparison, UnaryOp, eval};

use super::Constant::{self, Address, Number};
use super::{Base, Evaluator};
use crate::ast::{BinaryOp, CompareOp, ExprId, NumberClass};
use crate::builtin::Builtin;
use crate::types::Ty;

impl Evaluator<'_> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        arguments: &[ExprId],
        result: Ty,
    ) -> Option<Constant> {
        // gcc takes a folded builtin as an integer constant expression, whatever its arguments are.
        let was_standard = self.is_standard;
        let value = match builtin {
            Builtin::Expect | Builtin::Identity => {
                for &argument in &arguments[1..] {
                    self.value(argument)?;
                }
                self.value(arguments[0])?
            }
            Builtin::IsConstant => Number(self.is_known(arguments[0]).into()),
            Builtin::StringLength => Number(self.string_length(arguments[0])? as i128),
            _ => {
                let ty = self.ty(*arguments.last()?);
                let mut numbers = Vec::new();
                for &argument in arguments {
                    numbers.push(self.number(argument)?);
                }
                Number(match self.types.float(ty) {
                    Some(kind) => float_builtin(builtin, self.types.format(kind), &numbers)?,
                    None => self
                        .int_kind(result)
                        .wrap(self.integer_builtin(builtin, ty, &numbers)?),
                })
            }
        };
        self.is_standard = was_standard;
        Some(value)
    }

    /// The length of the string at `pointer`, if that is inside a literal.
    pub fn string_length(&mut self, pointer: ExprId) -> Option<usize> {
        let Address(Base::String(string), offset) = self.value(pointer)? else {
            return None;
        };
        let rest = self.unit.strings[string].get(usize::try_from(offset).ok()?..)?;
        rest.iter().position(|&byte| byte == 0)
    }

    /// What `__builtin_constant_p` says.
    pub fn is_known(&mut self, expr: ExprId) -> bool {
        matches!(
            self.value(expr),
            Some(Number(_) | Constant::Complex(..) | Address(Base::String(_), 0))
        )
    }

    fn integer_builtin(&self, builtin: Builtin, ty: Ty, numbers: &[i128]) -> Option<i128> {
        let kind = self.types.integer(ty)?;
        let format = kind.ir_type();
        let apply = |op, number: i128| {
            eval::unary(op, format, eval::truncate(format, number as u128)).map(|bits| bits as i128)
        };
        let number = numbers[0];
        match builtin {
            Builtin::Abs => Some(number.abs()),
            Builtin::LeadingZeros => apply(UnaryOp::LeadingZeros, number),
            Builtin::TrailingZeros => apply(UnaryOp::TrailingZeros, number),
            Builtin::LeadingSignBits => {
                apply(UnaryOp::LeadingZeros, (number ^ (number >> 127)) << 1 | 1)
            }
            Builtin::FindFirstSet => {
                Some(apply(UnaryOp::TrailingZeros, number).map_or(0, |zeros| zeros + 1))
            }
            Builtin::CountOnes => apply(UnaryOp::CountOnes, number),
            Builtin::Parity => apply(UnaryOp::CountOnes, number).map(|ones| ones & 1),
            Builtin::SwapBytes => apply(UnaryOp::SwapBytes, number),
            Builtin::IsDigit => Some(
                (i128::from(b'0')..=i128::from(b'9'))
                    .contains(&number)
                    .into(),
            ),
            Builtin::IsAscii => Some((0..=0x7f).contains(&number).into()),
            Builtin::ToAscii => Some(number & 0x7f),
            Builtin::WouldOverflow(op) if kind.width() <= 64 => {
                let exact = match op {
                    BinaryOp::Add => number.checked_add(numbers[1]),
                    BinaryOp::Subtract => number.checked_sub(numbers[1]),
                    _ => number.checked_mul(numbers[1]),
                };
                Some((!exact.is_some_and(|exact| kind.holds(exact))).into())
            }
            _ => None,
        }
    }
}

fn float_builtin(builtin: Builtin, format: quad_ir::Type, numbers: &[i128]) -> Option<i128> {
    let first = numbers[0] as u128;
    let last = *numbers.last()? as u128;
    let magnitude = |bits| eval::unary(UnaryOp::FAbs, format, bits);
    let size = magnitude(last)?;
    let is_negative = magnitude(last)? != last;
    let holds = |op, left, right| eval::compare(op, format, left, right);
    let is_nan = holds(Comparison::FUnordered, last, last);
    let is_finite = holds(Comparison::FLess, size, eval::infinity(format));
    let is_normal = is_finite
        && holds(
            Comparison::FGreaterEqual,
            size,
            eval::smallest_normal(format),
        );
    Some(match builtin {
        Builtin::FloatAbs => size as i128,
        Builtin::CopySign => (magnitude(first)? | (last ^ size)) as i128,
        Builtin::SquareRoot => eval::unary(UnaryOp::FSqrt, format, last)? as i128,
        Builtin::SignBit => is_negative.into(),
        Builtin::IsNan => is_nan.into(),
        Builtin::IsInfinite if is_nan || is_finite => 0,
        Builtin::IsInfinite if is_negative => -1,
        Builtin::IsInfinite => 1,
        Builtin::IsFinite => is_finite.into(),
        Builtin::IsNormal => is_normal.into(),
        Builtin::Classify => {
            let tests = [is_nan, !is_finite, is_normal, size != 0, true];
            numbers[tests.iter().position(|&holds| holds)?]
        }
        Builtin::IsUnordered => holds(Comparison::FUnordered, first, last).into(),
        Builtin::QuietCompare(CompareOp::NotEqual) => (holds(Comparison::FLess, first, last)
            || holds(Comparison::FGreater, first, last))
        .into(),
        Builtin::QuietCompare(op) => holds(op.ir_op(NumberClass::Float), first, last).into(),
        _ => return None,
    })
}
