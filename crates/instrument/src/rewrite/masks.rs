//! The masks of undefined bits: how each operation passes them on, and where they must be zero.
//!
//! Copying and arithmetic are never wrong. The rules are those of Memcheck and MemorySanitizer: exact for bitwise operations
//! and shifts, which bit-fields need, and the union of the operands' masks for the rest.

use quad_fault::Check;
use quad_ir::{BinaryOp, Comparison, Conversion, Op, Type, UnaryOp, Value};
use quad_runtime::interface::{Relation, Site, Task};

use super::{Facts, Rewriter};
use crate::body::Role;
use crate::tables::Request;

#[derive(Default)]
pub struct Masks {
    /// Masks that a check has found to be zero, and pointers that it has found to hold no pattern.
    cleared: Facts<Value, ()>,
}

/// A vector of more than sixteen bytes counts as defined once it is loaded, so its mask need not cover it.
pub fn mask_type(ty: Type) -> Type {
    Type::integer_of_size(ty.size().min(16).into())
        .expect("every value has the size of some integer")
}

impl Rewriter<'_, '_, '_> {
    /// Nothing if the number is known to be defined.
    pub(super) fn mask(&mut self, value: Value) -> Option<Value> {
        if self.ty(value) == Type::Ptr || !self.options.tracks_definedness() {
            return None;
        }
        if let Role::Unset(_) = self.body.note(value).role {
            return Some(self.emit.builder.integer(mask_type(self.ty(value)), -1));
        }
        let mask = (*self.state.companions.get(value)?)?;
        let is_cleared = self
            .state
            .masks
            .cleared
            .get(mask, self.state.block, &self.survey.dominators)
            .is_some();
        (!is_cleared && self.function().integer(mask) != Some(0)).then_some(mask)
    }

    fn mask_or_zero(&mut self, value: Value) -> Value {
        self.mask(value)
            .unwrap_or_else(|| self.emit.builder.integer(mask_type(self.ty(value)), 0))
    }

    /// A number's mask in 64 bits, as calls pass it.
    pub(super) fn mask_as_word(&mut self, value: Value) -> Value {
        match self.mask(value) {
            Some(mask) if self.ty(mask) == Type::I128 => {
                let [low, high] = [self.emit.bits(mask), self.emit.high_half(mask)];
                self.emit.builder.binary(BinaryOp::Or, low, high)
            }
            Some(mask) => self.emit.bits(mask),
            None => self.emit.word(0),
        }
    }

    pub(super) fn mask_from_word(&mut self, word: Value, ty: Type) -> Value {
        self.emit
            .builder
            .resize(word, mask_type(ty), Conversion::ZeroExtend)
    }

    /// The result of a choice, which is its join's first parameter, is undefined if its condition is.
    pub(super) fn mask_along_edge(&mut self, argument: Value, is_first: bool) -> Value {
        let mask = self.mask_or_zero(argument);
        let condition = self.survey.undefined.conditions[self.state.block].filter(|_| is_first);
        match condition.and_then(|condition| self.mask(condition)) {
            Some(of_condition) => {
                let spread = self.spread(of_condition, self.ty(mask));
                self.emit.builder.binary(BinaryOp::Or, mask, spread)
            }
            None => mask,
        }
    }

    /// All ones if any bit is set.
    fn spread(&mut self, mask: Value, ty: Type) -> Value {
        let builder = &mut *self.emit.builder;
        let is_any = builder.compare_with(Comparison::NotEqual, mask, 0);
        let all = builder.unary(UnaryOp::Neg, is_any);
        builder.resize(all, ty, Conversion::SignExtend)
    }

    fn union(&mut self, one: Option<Value>, other: Option<Value>) -> Option<Value> {
        match (one, other) {
            (Some(one), Some(other)) if one != other => {
                Some(self.emit.builder.binary(BinaryOp::Or, one, other))
            }
            _ => one.or(other),
        }
    }

    /// The mask of the result of a pure operation.
    pub(super) fn derive_mask(&mut self, value: Value) -> Option<Value> {
        if let Op::Compare { left, right, .. } = self.op(value)
            && self.ty(left) == Type::Ptr
        {
            self.require_defined(left, "this use of a pointer");
            self.require_defined(right, "this use of a pointer");
        }
        if !self.survey.undefined.is_possible[value] {
            return None;
        }
        let ty = mask_type(self.ty(value));
        match self.op(value) {
            Op::Unary { op, operand } => {
                let mask = self.mask(operand)?;
                Some(self.unary_mask(op, operand, mask))
            }
            Op::Distance { left, right } => {
                let masks = [left, right].map(|pointer| self.mask_of_pointer(pointer));
                self.union(masks[0], masks[1])
            }
            Op::Binary {
                op, left, right, ..
            } => self.binary_mask(op, left, right),
            Op::Vector {
                op,
                lane,
                operands: [left, right, _],
            } if op.basic(lane).is_some() => {
                let masks = [left, right].map(|operand| self.mask(operand));
                self.union(masks[0], masks[1])
            }
            Op::Compare { left, right, .. } | Op::Overflows { left, right, .. } => {
                let masks = [left, right].map(|operand| self.mask(operand));
                let both = self.union(masks[0], masks[1])?;
                Some(
                    self.emit
                        .builder
                        .compare_with(Comparison::NotEqual, both, 0),
                )
            }
            Op::Convert { op, operand } => {
                let mask = self.mask(operand)?;
                Some(match op {
                    Conversion::Truncate | Conversion::ZeroExtend | Conversion::SignExtend => {
                        self.emit.builder.convert(op, mask, ty)
                    }
                    // No bit is lost, and that is all that matters for a float.
                    _ if ty.size() >= self.ty(mask).size() => {
                        self.emit.builder.resize(mask, ty, Conversion::SignExtend)
                    }
                    _ => self.spread(mask, ty),
                })
            }
            Op::Select {
                condition,
                if_true,
                if_false,
            } => {
                let of_condition = self.mask(condition).map(|mask| self.spread(mask, ty));
                if self.mask(if_true).is_none() && self.mask(if_false).is_none() {
                    return of_condition;
                }
                let [if_true, if_false] =
                    [if_true, if_false].map(|operand| self.mask_or_zero(operand));
                let chosen = self.emit.builder.select(condition, if_true, if_false);
                self.union(Some(chosen), of_condition)
            }
            _ => None,
        }
    }

    fn unary_mask(&mut self, op: UnaryOp, operand: Value, mask: Value) -> Value {
        let ty = self.ty(mask);
        let builder = &mut *self.emit.builder;
        match op {
            UnaryOp::SwapBytes => builder.unary(op, mask),
            // A count of zeros depends on nothing past the first bit that is surely set.
            UnaryOp::LeadingZeros | UnaryOp::TrailingZeros => {
                let defined = builder.unary(UnaryOp::Not, mask);
                let ones = builder.binary(BinaryOp::And, operand, defined);
                let matters = if op == UnaryOp::LeadingZeros {
                    builder.compare(Comparison::UGreater, mask, ones)
                } else {
                    let below = builder.binary_with(BinaryOp::Sub, ones, 1);
                    let through = builder.binary(BinaryOp::Xor, ones, below);
                    builder.binary(BinaryOp::And, mask, through)
                };
                self.spread(matters, ty)
            }
            UnaryOp::CountOnes => self.spread(mask, ty),
            _ => mask,
        }
    }

    fn binary_mask(&mut self, op: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let of_left = self.mask(left);
        let of_right = self.mask(right);
        match op {
            // An undefined bit counts only where the other operand does not decide the result.
            BinaryOp::And | BinaryOp::Or => {
                let mut passing =
                    |mask: Option<Value>, mut other: Value, of_other: Option<Value>| {
                        let mask = mask?;
                        let builder = &mut *self.emit.builder;
                        if op == BinaryOp::Or {
                            other = builder.unary(UnaryOp::Not, other);
                        }
                        let open = of_other.map_or(other, |of_other| {
                            builder.binary(BinaryOp::Or, other, of_other)
                        });
                        Some(builder.binary(BinaryOp::And, mask, open))
                    };
                let first = passing(of_left, right, of_right);
                let second = passing(of_right, left, None);
                self.union(first, second)
            }
            BinaryOp::Xor | BinaryOp::Sub if left == right => None,
            BinaryOp::Mul if let Some(factor) = self.function().integer(right) => {
                let mask = of_left.filter(|_| factor != 0)?;
                Some(self.emit.builder.binary_with(
                    BinaryOp::Shl,
                    mask,
                    factor.trailing_zeros().into(),
                ))
            }
            _ if op.is_shift() => {
                let shifted = of_left.map(|mask| self.emit.builder.binary(op, mask, right));
                let ty = self.ty(left);
                let of_count =
                    of_right.map(|mask| self.emit.builder.resize(mask, ty, Conversion::SignExtend));
                self.union(shifted, of_count)
            }
            _ => self.union(of_left, of_right),
        }
    }

    /// Tells the runtime of each variable that the instruction reads while it is unset, so that a report can name it.
    pub(super) fn blame_operands(&mut self, value: Value) {
        let mut suspects = smallvec::SmallVec::<[Value; 2]>::new();
        self.function().for_each_operand(value, |operand| {
            if self
                .survey
                .undefined
                .suspects
                .get(operand)
                .is_some_and(Option::is_some)
            {
                suspects.push(operand);
            }
        });
        for operand in suspects {
            if let (Some(mask), Some(variable)) =
                (self.mask(operand), self.survey.undefined.suspects[operand])
            {
                self.emit.guard(
                    mask,
                    Request {
                        detail: Some(variable.at),
                        ..Task::Blame.into()
                    },
                    &[operand],
                );
            }
        }
    }

    fn request_about(&mut self, task: Task, subject: &str) -> Request {
        Request {
            detail: Some(self.emit.shared.tables.text(subject)),
            ..task.into()
        }
    }

    fn clear(&mut self, mask: Value) {
        if !self.op(mask).is_floating() {
            self.state.masks.cleared.add(mask, self.state.block, ());
        }
    }

    /// Reports that `subject` depends on `value`, if any of that is undefined.
    pub(super) fn require_defined(&mut self, value: Value, subject: &str) {
        if !self.emit.checks(Check::Uninitialized) {
            return;
        }
        if self.ty(value) == Type::Ptr {
            return self.require_defined_pointer(value, subject);
        }
        // An extension has undefined bits just if its operand has.
        if let Op::Convert {
            op: Conversion::ZeroExtend | Conversion::SignExtend,
            operand,
        } = self.op(value)
            && let Some(own) = self.mask(value)
        {
            self.require_defined(operand, subject);
            return self.clear(own);
        }
        if let Some(mask) = self.mask(value) {
            self.require_zero(mask, subject);
        }
    }

    pub(super) fn require_zero(&mut self, mask: Value, subject: &str) {
        let request = self.request_about(Task::Undefined, subject);
        self.emit.guard(mask, request, &[]);
        self.clear(mask);
    }

    /// A pointer has no mask. If it is undefined it holds a pattern, which is negative. This gives a test for that, unless the
    /// pointer is known to be defined.
    fn may_be_pattern(&mut self, pointer: Value) -> Option<Value> {
        let root = self.survey.pointers.object_root(self.function(), pointer);
        let is_possible = match self.op(root) {
            Op::Undefined => self.survey.undefined.is_possible[root],
            Op::Alloca { .. } => false,
            op => !op.is_floating(),
        };
        let cleared = &mut self.state.masks.cleared;
        if !is_possible
            || cleared
                .get(root, self.state.block, &self.survey.dominators)
                .is_some()
        {
            return None;
        }
        let bits = self.emit.bits(pointer);
        Some(self.emit.builder.compare_with(Comparison::SLess, bits, 0))
    }

    fn mask_of_pointer(&mut self, pointer: Value) -> Option<Value> {
        let is_negative = self.may_be_pattern(pointer)?;
        let zero = self.emit.word(0);
        Some(
            self.emit
                .guard_or(is_negative, zero, Task::MaskOfPointer, &[pointer]),
        )
    }

    fn require_defined_pointer(&mut self, pointer: Value, subject: &str) {
        if let Some(is_negative) = self.may_be_pattern(pointer) {
            let request = self.request_about(Task::UndefinedPointer, subject);
            self.emit.guard(is_negative, request, &[pointer]);
            self.note_defined_pointer(pointer);
        }
    }

    /// An access through the pointer has been checked, which an undefined one would have failed.
    pub(super) fn note_defined_pointer(&mut self, pointer: Value) {
        let root = self.survey.pointers.object_root(self.function(), pointer);
        if self.options.tracks_definedness()
            && self
                .state
                .masks
                .cleared
                .get(root, self.state.block, &self.survey.dominators)
                .is_none()
        {
            self.clear(root);
        }
    }

    /// A condition is wrong only if the undefined bits could change its outcome, which the runtime works out.
    pub(super) fn require_condition(&mut self, condition: Value) {
        const SUBJECT: &str = "this condition";
        let Some(own) = self
            .mask(condition)
            .filter(|_| self.emit.checks(Check::Uninitialized))
        else {
            return self.require_defined(condition, SUBJECT);
        };
        let (op, left, right) = match self.op(condition) {
            Op::Compare { op, left, right } => (op, left, right),
            _ => (
                Comparison::NotEqual,
                condition,
                self.emit.builder.integer(self.ty(condition), 0),
            ),
        };
        let masks = [left, right].map(|operand| self.mask(operand));
        let Some(both) = self.union(masks[0], masks[1]) else {
            return;
        };
        let ty = self.ty(left);
        if ty.is_integer() && ty.size() <= 8 {
            let relation = match op {
                Comparison::Equal | Comparison::NotEqual => Relation::Equality,
                Comparison::SLess
                | Comparison::ULess
                | Comparison::SGreaterEqual
                | Comparison::UGreaterEqual => Relation::Less,
                _ => Relation::Greater,
            };
            let flags = if op.is_signed() { Site::SIGNED } else { 0 };
            let request = Request {
                a: relation as u32,
                b: ty.bits(),
                flags,
                ..self.request_about(Task::UndefinedComparison, SUBJECT)
            };
            self.emit.guard(both, request, &[left, right, both]);
        } else {
            self.require_zero(both, SUBJECT);
        }
        for mask in masks.into_iter().flatten().chain([own]) {
            self.clear(mask);
        }
    }
}
