//! The forms in which an instruction can have a value: a constant, or a register that is shifted or
//! extended on the way in.

use quad_ir::{BinaryOp, Conversion, Op, Type, UnaryOp, Value};

use super::Selector;
use crate::a64::immediate;
use crate::a64::inst::{Inst, Operation};
use crate::a64::register::{Size, ZERO};
use crate::a64::table::Op as A;
use crate::a64::table::field::{Extend, Shift};
use crate::machine::register::{Class, Reg};
use crate::machine::select::class_of;

/// The furthest that an extended register can be shifted.
pub const LONGEST_EXTENDED_SHIFT: u32 = 4;

/// A value that is another, extended and then shifted.
#[derive(Clone, Copy)]
pub struct Term {
    pub value: Value,
    pub extend: Option<Extend>,
    pub shift: Shift,
    pub count: u32,
}

impl Term {
    #[inline]
    pub fn plain(value: Value) -> Term {
        Term {
            value,
            extend: None,
            shift: Shift::Left,
            count: 0,
        }
    }

    #[inline]
    pub fn is_plain(self) -> bool {
        self.extend.is_none() && self.count == 0
    }
}

/// The instructions of one operation, by the form of the second operand.
#[derive(Clone, Copy)]
pub struct Forms {
    pub shifted: A,
    pub extended: A,
    pub immediate: A,
    /// For the negative of the immediate.
    pub opposite: A,
}

pub const ADD: Forms = Forms {
    shifted: A::Add,
    extended: A::AddExtended,
    immediate: A::AddImmediate,
    opposite: A::SubImmediate,
};
pub const SUB: Forms = Forms {
    shifted: A::Sub,
    extended: A::SubExtended,
    immediate: A::SubImmediate,
    opposite: A::AddImmediate,
};
pub const CMP: Forms = Forms {
    shifted: A::Cmp,
    extended: A::CmpExtended,
    immediate: A::CmpImmediate,
    opposite: A::CmnImmediate,
};

impl Forms {
    #[inline]
    pub fn with_immediate(self, size: Size, constant: i64) -> Option<Operation> {
        let op = if constant < 0 {
            self.opposite
        } else {
            self.immediate
        };
        Some(
            op.sized(size)
                .with(immediate::arithmetic(constant.checked_abs()?)?),
        )
    }
}

impl Selector<'_> {
    /// Computes a floating value where it is needed.
    pub(super) fn materialize(&mut self, value: Value) -> Reg {
        let ty = self.ty(value);
        match (self.op(value), class_of(ty)) {
            (Op::Const(integer), Class::General) => self.constant(Size::holding(ty), integer),
            (Op::SlotAddress(_) | Op::GlobalAddress { .. }, _) => self.pointer(value, 0),
            (_, class) => {
                let bits = self.function.constant(value).unwrap_or(0);
                match class {
                    Class::General => self.constant(Size::Double, bits as i64),
                    _ => self.vector_constant(ty, bits),
                }
            }
        }
    }

    #[inline]
    pub(super) fn constant(&mut self, size: Size, value: i64) -> Reg {
        // One form for each register's worth of bits lets equal constants be recognised.
        let size = if (0..=i32::MAX.into()).contains(&value) {
            Size::Word
        } else {
            size
        };
        self.make(|dst| Inst::Constant { size, dst, value })
    }

    /// Only for an operand in which register 31 is zero.
    #[inline]
    pub(super) fn reg_or_zero(&mut self, value: Value) -> Reg {
        if self.op(value) == Op::Const(0) {
            ZERO
        } else {
            self.reg(value)
        }
    }

    /// The operation and operands of `value`, if folding it in here leaves no other need for it.
    #[inline]
    pub(super) fn foldable_binary(&self, value: Value) -> Option<(BinaryOp, Value, Value)> {
        match self.foldable(value)? {
            Op::Binary {
                op, left, right, ..
            } => Some((op, left, right)),
            _ => None,
        }
    }

    /// The same, where the right operand is a constant.
    #[inline]
    pub(super) fn foldable_with(&self, value: Value) -> Option<(BinaryOp, Value, i64)> {
        let (op, left, right) = self.foldable_binary(value)?;
        Some((op, left, self.function.integer(right)?))
    }

    /// The operand of `value`, if that can be folded and is this operation.
    #[inline]
    pub(super) fn foldable_unary(&self, value: Value, wanted: UnaryOp) -> Option<Value> {
        match self.foldable(value)? {
            Op::Unary { op, operand } if op == wanted => Some(operand),
            _ => None,
        }
    }

    /// Whether it costs nothing to compute `value` again here, as part of another instruction.
    #[inline]
    pub(super) fn is_worth_folding(&self, value: Value) -> bool {
        let facts = &self.survey.facts[value];
        self.is_local(value) && facts.reg.is_none() && (self.is_thorough || !facts.is_shared)
    }

    /// What `value` is the extension of, and whether that is by its sign.
    #[inline]
    pub(super) fn extension(&self, value: Value) -> Option<(Value, bool)> {
        match self.op(value) {
            Op::Convert {
                op: op @ (Conversion::ZeroExtend | Conversion::SignExtend),
                operand,
            } if self.is_worth_folding(value) && self.ty(value) != Type::I128 => {
                Some((operand, op == Conversion::SignExtend))
            }
            _ => None,
        }
    }

    /// Reads `value` as a register shifted by a constant.
    #[inline]
    pub(super) fn shifted(&self, value: Value, may_rotate: bool) -> Term {
        let plain = Term::plain(value);
        let bits = self.ty(value).bits();
        let Some((op, operand, count)) = self.foldable_with(value) else {
            return plain;
        };
        let count = count as u32 % bits;
        let (shift, count) = match op {
            _ if bits < 32 || count == 0 => return plain,
            BinaryOp::Shl => (Shift::Left, count),
            BinaryOp::LShr => (Shift::Right, count),
            BinaryOp::AShr => (Shift::SignedRight, count),
            BinaryOp::RotateRight if may_rotate => (Shift::Rotate, count),
            BinaryOp::RotateLeft if may_rotate => (Shift::Rotate, bits - count),
            _ => return plain,
        };
        Term {
            shift,
            count,
            ..Term::plain(operand)
        }
    }

    /// Takes an extension into a term, unless that is free anyway, or a load can do it.
    #[inline]
    pub(super) fn with_extension(&self, term: Term) -> Term {
        let Some((operand, is_signed)) = self.extension(term.value) else {
            return term;
        };
        let is_free = !is_signed && self.survey.is_zero_extended(self.function, operand);
        let can_shift = term.shift == Shift::Left && term.count <= LONGEST_EXTENDED_SHIFT;
        if is_free || !can_shift || self.foldable_load(operand).is_some() {
            return term;
        }
        Term {
            value: operand,
            extend: Some(Extend::new(Size::of(self.ty(operand)), is_signed)),
            ..term
        }
    }

    /// As much of `value` as the second operand of an addition can compute.
    #[inline]
    pub(super) fn term(&self, value: Value) -> Term {
        self.with_extension(self.shifted(value, false))
    }

    #[inline]
    pub(super) fn with_term(
        &mut self,
        forms: Forms,
        size: Size,
        left: Reg,
        term: Term,
    ) -> Operation {
        let right = self.reg(term.value);
        let operation = match term.extend {
            Some(extend) => forms.extended.sized(size).with(extend.by(term.count)),
            None => forms.shifted.sized(size).with(term.shift.by(term.count)),
        };
        operation.on(left, right)
    }

    #[inline]
    pub(super) fn with_constant(
        &mut self,
        forms: Forms,
        size: Size,
        left: Reg,
        constant: i64,
    ) -> Operation {
        match forms.with_immediate(size, constant) {
            Some(operation) => operation.left(left),
            None => forms
                .shifted
                .sized(size)
                .on(left, self.constant(size, constant)),
        }
    }

    /// A register that holds a narrow integer, extended to 32 bits at least.
    pub(super) fn widened(&mut self, value: Value, is_signed: bool) -> Reg {
        if self.ty(value).size() >= 4 || !is_signed && self.is_clean(value) {
            return self.reg(value);
        }
        let dst = self.temporary();
        self.extend(dst, value, is_signed, Size::Word);
        dst
    }

    /// Makes `dst` an integer that is extended to this size, and clears any more of it.
    pub(super) fn extend(&mut self, dst: Reg, operand: Value, is_signed: bool, to: Size) {
        let from = Size::of(self.ty(operand));
        if from == Size::Double || !is_signed && self.is_clean(operand) {
            let src = self.reg(operand);
            return self.emit(Inst::Copy { dst, src });
        }
        if is_signed && self.load_signed(dst, operand, to) {
            return;
        }
        let op = match (is_signed, from, to) {
            (false, Size::Byte, _) => A::Uxtb,
            (false, Size::Half, _) => A::Uxth,
            (false, ..) => {
                let src = self.reg(operand);
                return self.emit(A::Mov.bare().right(src).to(dst));
            }
            (true, Size::Byte, Size::Word) => A::Sxtb,
            (true, Size::Half, Size::Word) => A::Sxth,
            (true, Size::Byte, _) => A::SxtbDouble,
            (true, Size::Half, _) => A::SxthDouble,
            (true, ..) => A::Sxtw,
        };
        let src = self.reg(operand);
        self.emit(op.bare().left(src).to(dst));
    }

    #[inline]
    fn is_clean(&self, value: Value) -> bool {
        self.survey.is_zero_extended(self.function, value)
    }
}
