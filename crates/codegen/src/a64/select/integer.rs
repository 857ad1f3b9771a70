//! Arithmetic on integers of at most 64 bits.
//!
//! Whatever makes an `i32` writes a `w` register, and so clears the upper half, as the survey
//! expects.

use quad_ir::{BinaryOp, Conversion, Op, Type, UnaryOp, Value};

use super::Selector;
use super::operand::{ADD, Forms, SUB};
use crate::a64::immediate::{self, extraction, insertion};
use crate::a64::inst::Operation;
use crate::a64::lower::{from_vector, to_vector};
use crate::a64::register::Size;
use crate::a64::table::Op as A;
use crate::a64::table::field::Shift;
use crate::machine::register::Reg;

/// The instructions that multiply, and then add to or subtract from a third register: on operands
/// of the result's size, and on signed and unsigned words.
pub type Products = [A; 3];
const MULTIPLY: Products = [A::Mul, A::Smull, A::Umull];
pub const MULTIPLY_ADD: Products = [A::Madd, A::Smaddl, A::Umaddl];
const MULTIPLY_SUBTRACT: Products = [A::Msub, A::Smsubl, A::Umsubl];

/// Shifts by a constant that is less than the width.
pub fn shift_by(shift: Shift, size: Size, src: Reg, count: u32) -> Operation {
    let rest = size.bits() - count;
    let operation = match shift {
        Shift::Left => A::LslImmediate
            .sized(size)
            .with(insertion(size, count, rest)),
        Shift::Right => A::LsrImmediate
            .sized(size)
            .with(extraction(size, count, rest)),
        Shift::SignedRight => A::AsrImmediate
            .sized(size)
            .with(extraction(size, count, rest)),
        Shift::Rotate => A::RorImmediate
            .sized(size)
            .with(immediate::rotation(size, count))
            .right(src),
    };
    operation.left(src)
}

/// Whether multiplying by this takes at most two shifts and additions, which beat a multiplication.
fn is_cheap_factor(factor: i64) -> bool {
    let odd = factor >> (factor.trailing_zeros() % 64);
    factor > 0 && (odd == 1 || (odd - 1).count_ones() == 1)
}

impl Selector<'_> {
    pub(super) fn binary(&mut self, value: Value, op: BinaryOp, mut left: Value, mut right: Value) {
        use BinaryOp::*;
        let size = Size::holding(self.ty(value));
        if op.is_commutative() && self.function.integer(left).is_some() {
            std::mem::swap(&mut left, &mut right);
        }
        if matches!(op, And | Or | Shl | LShr | AShr) && self.bit_field(value) {
            return;
        }
        let operation = match op {
            Add => self.add(size, left, right),
            Sub => self.subtract(size, left, right),
            Mul => self.multiply(size, left, right),
            And | Or | Xor => self.logic(op, size, left, right),
            Shl | LShr | AShr | RotateLeft | RotateRight => self.shift(op, left, right),
            SDiv | UDiv | SRem | URem => {
                let left = self.reg(left);
                let right = self.reg(right);
                let divide = if matches!(op, SDiv | SRem) {
                    A::Sdiv
                } else {
                    A::Udiv
                };
                let quotient = divide.sized(size).on(left, right);
                if matches!(op, SDiv | UDiv) {
                    quotient
                } else {
                    A::Msub
                        .sized(size)
                        .on(self.get(quotient), right)
                        .third(left)
                }
            }
            SMulHigh | UMulHigh => {
                let [long, high] = if op == SMulHigh {
                    [A::Smull, A::Smulh]
                } else {
                    [A::Umull, A::Umulh]
                };
                let left = self.reg(left);
                let right = self.reg(right);
                if size == Size::Double {
                    high.bare().on(left, right)
                } else {
                    let product = self.get(long.bare().on(left, right));
                    shift_by(Shift::Right, Size::Double, product, 32)
                }
            }
            FAdd | FSub | FMul | FDiv => return self.unsupported(op.name(), self.ty(value)),
        };
        self.set(value, operation);
    }

    fn add(&mut self, size: Size, left: Value, right: Value) -> Operation {
        if let Some(constant) = self.function.integer(right) {
            let left = self.reg(left);
            return self.add_constant(size, left, constant);
        }
        for (one, other) in [(left, right), (right, left)] {
            if let Some((first, second)) = self.foldable_product(other) {
                return self
                    .product(MULTIPLY_ADD, size, first, second)
                    .third(self.reg(one));
            }
            if self.is_foldable_truth(other) {
                let base = self.reg(one);
                let condition = self.test_flags(other);
                return A::Cinc
                    .sized(size)
                    .on(base, base)
                    .with(condition.negated().bits());
            }
        }
        self.commuted(ADD, size, left, right)
    }

    /// Only the second operand can be shifted or extended.
    fn commuted(&mut self, forms: Forms, size: Size, left: Value, right: Value) -> Operation {
        let mut plain = left;
        let mut term = self.term(right);
        if term.is_plain() && !self.term(left).is_plain() {
            plain = right;
            term = self.term(left);
        }
        let plain = self.reg(plain);
        self.with_term(forms, size, plain, term)
    }

    #[inline]
    pub(super) fn add_constant(
        &mut self,
        size: Size,
        mut left: Reg,
        mut constant: i64,
    ) -> Operation {
        // Two additions are no longer than one and a constant, and need no register.
        let low = constant % 0x1000;
        let is_long = !(-0x1_0000..0x1_0000).contains(&constant);
        if low != 0
            && is_long
            && let Some(high) = ADD.with_immediate(size, constant - low)
        {
            left = self.get(high.left(left));
            constant = low;
        }
        self.with_constant(ADD, size, left, constant)
    }

    fn subtract(&mut self, size: Size, left: Value, right: Value) -> Operation {
        if let Some(constant) = self.function.integer(right) {
            let left = self.reg(left);
            return self.add_constant(size, left, constant.wrapping_neg());
        }
        if self.function.integer(left) == Some(0) {
            return self.negate(size, right);
        }
        let left = self.reg(left);
        if let Some((first, second)) = self.foldable_product(right) {
            return self
                .product(MULTIPLY_SUBTRACT, size, first, second)
                .third(left);
        }
        self.with_term(SUB, size, left, self.term(right))
    }

    fn negate(&mut self, size: Size, operand: Value) -> Operation {
        if self.is_foldable_truth(operand) {
            return A::Csetm
                .sized(size)
                .with(self.test_flags(operand).negated().bits());
        }
        let term = self.shifted(operand, false);
        A::Neg
            .sized(size)
            .right(self.reg(term.value))
            .with(term.shift.by(term.count))
    }

    /// The factors of `value`, if it needs a real multiplication, which can be folded.
    fn foldable_product(&self, value: Value) -> Option<(Value, Value)> {
        let (BinaryOp::Mul, left, right) = self.foldable_binary(value)? else {
            return None;
        };
        let is_cheap = self.function.integer(right).is_some_and(is_cheap_factor);
        (!is_cheap).then_some((left, right))
    }

    /// The word that `value` is the extension of, and whether that is by its sign.
    pub(super) fn extended_word(&self, value: Value) -> Option<(Value, bool)> {
        let (operand, is_signed) = self.extension(value)?;
        (self.ty(operand) == Type::I32).then_some((operand, is_signed))
    }

    fn product(&mut self, products: Products, size: Size, left: Value, right: Value) -> Operation {
        if let Some(factor) = self.function.integer(right) {
            return self.product_with(products, size, left, factor);
        }
        match (self.extended_word(left), self.extended_word(right)) {
            (Some((left, is_signed)), Some((right, other))) if is_signed == other => {
                let op = products[if is_signed { 1 } else { 2 }];
                op.bare().on(self.reg(left), self.reg(right))
            }
            _ => products[0].sized(size).on(self.reg(left), self.reg(right)),
        }
    }

    pub(super) fn product_with(
        &mut self,
        [plain, signed, unsigned]: Products,
        size: Size,
        left: Value,
        factor: i64,
    ) -> Operation {
        let (operation, left, size) = match self.extended_word(left) {
            Some((word, true)) if i32::try_from(factor).is_ok() => {
                (signed.bare(), word, Size::Word)
            }
            Some((word, false)) if u32::try_from(factor).is_ok() => {
                (unsigned.bare(), word, Size::Word)
            }
            _ => (plain.sized(size), left, size),
        };
        operation.on(self.reg(left), self.constant(size, factor))
    }

    fn multiply(&mut self, size: Size, left: Value, right: Value) -> Operation {
        match self.function.integer(right) {
            Some(factor) if is_cheap_factor(factor) => {
                let src = self.reg(left);
                self.multiply_cheaply(size, src, factor)
            }
            // x * 7 is (x << 3) - x.
            Some(factor @ 3..0x4000_0000) if (factor + 1).count_ones() == 1 => {
                let src = self.reg(left);
                let above = self.get(shift_by(Shift::Left, size, src, factor.count_ones()));
                A::Sub.sized(size).on(above, src)
            }
            _ => self.product(MULTIPLY, size, left, right),
        }
    }

    /// x * 10 is (x + (x << 2)) << 1.
    fn multiply_cheaply(&mut self, size: Size, mut src: Reg, factor: i64) -> Operation {
        let count = factor.trailing_zeros();
        if factor >> count > 1 {
            let shift = Shift::Left.by((factor >> count).ilog2());
            let sum = A::Add.sized(size).on(src, src).with(shift);
            if count == 0 {
                return sum;
            }
            src = self.get(sum);
        }
        shift_by(Shift::Left, size, src, count)
    }

    fn logic(&mut self, op: BinaryOp, size: Size, mut left: Value, mut right: Value) -> Operation {
        let [plain, inverted, with_immediate] = match op {
            BinaryOp::And => [A::And, A::Bic, A::AndImmediate],
            BinaryOp::Or => [A::Orr, A::Orn, A::OrrImmediate],
            _ => [A::Eor, A::Eon, A::EorImmediate],
        };
        match self.function.integer(right) {
            Some(-1) if op == BinaryOp::Xor => return self.complement(size, left),
            Some(mask) if let Some(fields) = immediate::logical(mask, size) => {
                return with_immediate.sized(size).left(self.reg(left)).with(fields);
            }
            _ => {}
        }
        let folds =
            |value| self.complemented(value).is_some() || !self.shifted(value, true).is_plain();
        if folds(left) && !folds(right) {
            std::mem::swap(&mut left, &mut right);
        }
        let (op, right) = match self.complemented(right) {
            Some(operand) => (inverted, operand),
            None => (plain, right),
        };
        let term = self.shifted(right, true);
        op.sized(size)
            .on(self.reg(left), self.reg(term.value))
            .with(term.shift.by(term.count))
    }

    /// What `value` is the complement of, if that can be folded.
    pub(super) fn complemented(&self, value: Value) -> Option<Value> {
        match self.foldable_with(value) {
            Some((BinaryOp::Xor, operand, -1)) => Some(operand),
            _ => self.foldable_unary(value, UnaryOp::Not),
        }
    }

    fn complement(&mut self, size: Size, operand: Value) -> Operation {
        let term = self.shifted(operand, true);
        A::Mvn
            .sized(size)
            .right(self.reg(term.value))
            .with(term.shift.by(term.count))
    }

    fn shift(&mut self, op: BinaryOp, left: Value, mut count: Value) -> Operation {
        let ty = self.ty(left);
        let size = Size::holding(ty);
        let (shift, variable) = match op {
            BinaryOp::Shl => (Shift::Left, A::Lsl),
            BinaryOp::LShr => (Shift::Right, A::Lsr),
            BinaryOp::AShr => (Shift::SignedRight, A::Asr),
            _ => (Shift::Rotate, A::Ror),
        };
        let src = self.reg(left);
        let is_backwards = op == BinaryOp::RotateLeft;
        if let Some(count) = self.function.integer(count) {
            let count = if is_backwards {
                count.wrapping_neg()
            } else {
                count
            };
            return shift_by(shift, size, src, count as u32 % size.bits());
        }
        // The processor looks only at the low bits of the count.
        let needed = i64::from(size.bits() - 1);
        if let Some((BinaryOp::And, unmasked, mask)) = self.foldable_with(count)
            && mask & needed == needed
        {
            count = unmasked;
        }
        if let Some((narrow, _)) = self.extension(count) {
            count = narrow;
        }
        let mut count = self.reg(count);
        if is_backwards {
            count = self.get(A::Neg.bare().right(count));
        }
        variable.sized(size).on(src, count)
    }

    pub(super) fn unary(&mut self, value: Value, op: UnaryOp, operand: Value) {
        let ty = self.ty(value);
        let size = Size::holding(ty);
        let operation = match op {
            UnaryOp::Neg => self.negate(size, operand),
            UnaryOp::Not => self.complement(size, operand),
            UnaryOp::LeadingZeros => A::Clz.sized(size).left(self.reg(operand)),
            UnaryOp::TrailingZeros => {
                let reversed = A::Rbit.sized(size).left(self.reg(operand));
                A::Clz.sized(size).left(self.get(reversed))
            }
            // Only the vector unit counts, a byte at a time.
            UnaryOp::CountOnes => {
                let bytes = to_vector(size, self.reg(operand));
                let counts = A::VCnt.bare().left(self.get_vector(bytes));
                let sum = A::VAddvBytes.bare().left(self.get_vector(counts));
                from_vector(Size::Word, self.get_vector(sum))
            }
            UnaryOp::SwapBytes => match Size::of(ty) {
                Size::Byte => return self.copy(value, operand),
                Size::Half => A::Rev16.bare().left(self.reg(operand)),
                Size::Word => A::Rev.bare().left(self.reg(operand)),
                _ => A::RevDouble.bare().left(self.reg(operand)),
            },
            _ => return self.unsupported(op.name(), ty),
        };
        self.set(value, operation);
    }

    pub(super) fn convert(&mut self, value: Value, op: Conversion, operand: Value) {
        let to = self.ty(value);
        let is_signed = op == Conversion::SignExtend;
        if to == Type::I128 {
            return self.wide_extend(value, operand, is_signed);
        }
        if self.keeps_bits(op, operand, to) || op == Conversion::Bitcast {
            return self.copy(value, operand);
        }
        let dst = self.result(value);
        self.extend(dst, operand, is_signed, Size::holding(to));
    }

    /// Whether `value` is a comparison, or the extension of one, that nothing else needs.
    pub(super) fn is_foldable_truth(&self, mut value: Value) -> bool {
        if let Some(Op::Convert {
            op: Conversion::ZeroExtend | Conversion::SignExtend,
            operand,
        }) = self.foldable(value)
        {
            value = operand;
        }
        matches!(
            self.foldable(value),
            Some(Op::Compare { .. } | Op::Overflows { .. })
        )
    }
}
