//! An address or an integer of a loop as a sum: values that are known before the loop, a constant, and a stride for each turn.
//!
//! ```c
//! for (int x = 1; x < n; x++) … &in[y * n + x - 1] …    // in + 8 * (long)(y * n) + 0 + 8 * turn
//! ```
//!
//! Two addresses with the same terms and stride are always a known distance apart. Textbooks call such a sum an affine
//! function of the turn, or a scalar evolution.
//!
//! The sum is one of 64 bits. A narrower sum can be taken apart only if it promises not to overflow. A narrow counter that
//! promises nothing might wrap around in the middle of the loop, and is noted as a *doubt* for the program to test.

use quad_ir::{BinaryOp, Conversion, Function, Op, Type, Value, eval};
use smallvec::SmallVec;

use super::counted::{CountedLoop, factor};
use crate::support::constant::evaluate;

/// How far the search for terms goes.
const DEEPEST: u32 = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extension {
    None,
    Sign,
    Zero,
}

/// What a value is on the first turn, extended to 64 bits. The offset of a global's address is left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term {
    pub value: Value,
    pub extension: Extension,
}

#[derive(Debug, Clone, Default)]
pub struct Linear {
    /// Each with its factor, which is not zero.
    pub terms: SmallVec<[(Term, i64); 4]>,
    pub constant: i64,
    pub stride: i64,
    /// The terms that must not wrap around.
    pub doubts: SmallVec<[Term; 2]>,
}

impl Linear {
    /// Adds a multiple of another sum.
    pub fn add(&mut self, other: &Linear, times: i64) {
        for &(term, factor) in &other.terms {
            let more = factor.wrapping_mul(times);
            match self.terms.iter_mut().find(|own| own.0 == term) {
                Some(own) => own.1 = own.1.wrapping_add(more),
                None => self.terms.push((term, more)),
            }
        }
        self.terms.retain(|own| own.1 != 0);
        self.terms.sort_unstable();
        self.constant = self
            .constant
            .wrapping_add(other.constant.wrapping_mul(times));
        self.stride = self.stride.wrapping_add(other.stride.wrapping_mul(times));
        self.doubts.extend(other.doubts.iter().copied());
    }

    /// Whether the two differ only by a constant.
    pub fn is_parallel_to(&self, function: &Function, other: &Linear) -> bool {
        let is_same =
            |one: Term, other: Term| match (function.op(one.value), function.op(other.value)) {
                (Op::GlobalAddress { global, .. }, Op::GlobalAddress { global: second, .. }) => {
                    global == second
                }
                _ => one == other,
            };
        let is_shared = |&(term, factor): &(Term, i64)| {
            other
                .terms
                .iter()
                .any(|theirs| is_same(term, theirs.0) && factor == theirs.1)
        };
        self.stride == other.stride
            && self.terms.len() == other.terms.len()
            && self.terms.iter().all(is_shared)
    }

    /// The pointer that an address is counted from.
    pub fn base(&self, function: &Function) -> Option<Value> {
        let mut values = self.terms.iter().map(|(term, _)| term.value);
        values.find(|&value| function.ty(value) == Type::Ptr)
    }
}

impl CountedLoop<'_> {
    /// The sum for an address, unless it moves irregularly.
    pub fn linear(&self, function: &Function, address: Value) -> Option<Linear> {
        self.extended_linear(function, address, Extension::None)
    }

    pub(super) fn extended_linear(
        &self,
        function: &Function,
        value: Value,
        extension: Extension,
    ) -> Option<Linear> {
        let sum = self.take_apart(function, Term { value, extension }, DEEPEST)?;
        (sum.stride.unsigned_abs() <= 1 << 15).then_some(sum)
    }

    fn take_apart(&self, function: &Function, term: Term, depth: u32) -> Option<Linear> {
        let Term { value, extension } = term;
        let mut sum = Linear::default();
        if let Some(integer) = function.integer(value) {
            sum.constant = match extension {
                Extension::Zero => eval::truncate(function.ty(value), integer as u128) as i64,
                _ => integer,
            };
            return Some(sum);
        }
        if depth == 0 || self.is_foreign(value) {
            return self.whole_term(function, term);
        }
        let mut add = |value, extension, times| {
            sum.add(
                &self.take_apart(function, Term { value, extension }, depth - 1)?,
                times,
            );
            Some(())
        };
        let is_exact = |no_overflow| {
            extension == Extension::None || extension == Extension::Sign && no_overflow
        };
        match function.op(value) {
            Op::Offset { base, index, scale } => {
                add(base, extension, 1)?;
                add(index, extension, scale.into())?;
            }
            Op::Binary {
                op: op @ (BinaryOp::Add | BinaryOp::Sub),
                no_overflow,
                left,
                right,
            } if is_exact(no_overflow) => {
                add(left, extension, 1)?;
                add(right, extension, if op == BinaryOp::Add { 1 } else { -1 })?;
            }
            Op::Binary {
                op,
                no_overflow,
                left,
                right,
            } if is_exact(no_overflow)
                && let Some(factor) = factor(function, op, right) =>
            {
                add(left, extension, factor)?;
            }
            Op::Convert {
                op: Conversion::ZeroExtend,
                operand,
            } => add(operand, Extension::Zero, 1)?,
            Op::Convert {
                op: Conversion::SignExtend,
                operand,
            } if extension != Extension::Zero => {
                add(operand, Extension::Sign, 1)?;
            }
            Op::Param if self.contains(value) && is_exact(self.steps_exactly(function, value)) => {
                let stride = self.stride(value)?;
                add(self.initial(function, value), extension, 1)?;
                sum.stride = stride;
            }
            _ => return self.whole_term(function, term),
        }
        Some(sum)
    }

    /// Whether a counter promises not to overflow.
    fn steps_exactly(&self, function: &Function, param: Value) -> bool {
        let next = function.op(self.next(function, param));
        matches!(next, Op::Binary { no_overflow: true, left, .. } if left == param)
    }

    /// What a value is on the first turn, if that is a constant.
    fn first_constant(&self, function: &Function, value: Value, depth: u32) -> Option<u128> {
        match function.op(value) {
            _ if !self.contains(value) => function.constant(value),
            Op::Param => function.constant(self.initial(function, value)),
            op => {
                let depth = depth.checked_sub(1)?;
                evaluate(function, op, function.ty(value), |operand| {
                    self.first_constant(function, operand, depth)
                })
            }
        }
    }

    fn whole_term(&self, function: &Function, term: Term) -> Option<Linear> {
        let mut sum = Linear {
            stride: self.stride(term.value)?,
            ..Linear::default()
        };
        match self.first_constant(function, term.value, DEEPEST / 2) {
            Some(bits) if term.extension == Extension::Zero => sum.constant = bits as i64,
            Some(bits) => sum.constant = eval::sign_extend(function.ty(term.value), bits) as i64,
            None => sum.terms.push((term, 1)),
        }
        if let Op::GlobalAddress { offset, .. } = function.op(term.value) {
            sum.constant = offset.into();
        }
        if sum.stride != 0 && term.extension != Extension::None {
            sum.doubts.push(term);
        }
        Some(sum)
    }
}
