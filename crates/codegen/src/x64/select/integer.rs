//! Arithmetic on integers of up to 64 bits.

use quad_ir::{BinaryOp, Conversion, Op, Type, UnaryOp, Value};

use quad_target::Feature;

use super::address::Term;
use super::{Selector, exact_size, register_size};
use crate::machine::register::Reg;
use crate::x64::inst::{Address, Base, Inst, Operand, Sign, Source};
use crate::x64::opcode::{AluOp, NegateOp, ScanOp, ShiftOp};
use crate::x64::register::{RAX, RDX, Size};
use crate::x64::vector::VectorOp;

pub fn alu_op(op: BinaryOp) -> Option<AluOp> {
    Some(match op {
        BinaryOp::Add => AluOp::Add,
        BinaryOp::Sub => AluOp::Sub,
        BinaryOp::And => AluOp::And,
        BinaryOp::Or => AluOp::Or,
        BinaryOp::Xor => AluOp::Xor,
        _ => return None,
    })
}

fn free_shift(op: ShiftOp, size: Size) -> Option<VectorOp> {
    let stem = match op {
        _ if size < Size::Long => return None,
        ShiftOp::Left => "shlx",
        ShiftOp::Right => "shrx",
        ShiftOp::SignedRight => "sarx",
        _ => return None,
    };
    Some(VectorOp::named(&format!("{stem}.{}", size.bits()), 16))
}

impl Selector<'_> {
    pub(super) fn alu(
        &mut self,
        op: AluOp,
        size: Size,
        left: Reg,
        right: impl Into<Operand>,
    ) -> Reg {
        self.make(|dst| Inst::Alu {
            op,
            size,
            dst,
            left,
            right: right.into(),
        })
    }

    pub(super) fn shift_by(&mut self, op: ShiftOp, size: Size, src: Reg, count: Source) -> Reg {
        self.make(|dst| Inst::Shift {
            op,
            size,
            dst,
            src,
            count,
        })
    }

    /// Puts on the right what can be an immediate or memory, and on the left what may be
    /// overwritten.
    #[inline]
    pub(super) fn commute(&self, left: Value, right: Value) -> (Value, Value) {
        let rank = |value| match self.op(value) {
            Op::Const(_) => 4,
            Op::Load { .. } if self.foldable_load(value).is_some() => 3,
            _ if !self.dies(value) => 2,
            // The result is likely to become the parameter again, in the same register.
            Op::Param => 0,
            _ => 1,
        };
        if rank(left) > rank(right) {
            (right, left)
        } else {
            (left, right)
        }
    }

    pub(super) fn binary(&mut self, value: Value, op: BinaryOp, left: Value, right: Value) {
        use BinaryOp::*;
        if self.is_thorough && self.bit_idiom(value, op, left, right) {
            return;
        }
        let dst = self.result(value);
        let ty = self.ty(value);
        let size = register_size(ty);
        let (left, right) = if op.is_commutative() {
            self.commute(left, right)
        } else {
            (left, right)
        };
        match (op, self.function.integer(right)) {
            (Add | Sub, _)
                if self.is_thorough
                    && let Some(src) = self.sum(op, size, left, right) =>
            {
                self.emit(Inst::Lea { size, dst, src });
            }
            (Sub, _) if self.function.integer(left) == Some(0) => {
                self.unary(value, UnaryOp::Neg, right)
            }
            (Xor, Some(-1)) => self.unary(value, UnaryOp::Not, left),
            (And, Some(0xff)) => self.extend(Sign::Unsigned, Size::Byte, size, dst, left),
            (And, Some(0xffff)) => self.extend(Sign::Unsigned, Size::Word, size, dst, left),
            (And, Some(0xffff_ffff)) => self.extend(Sign::Unsigned, Size::Long, size, dst, left),
            (And, Some(mask @ 0..=0xffff_ffff)) => {
                let left = self.reg(left);
                self.emit(Inst::Alu {
                    op: AluOp::And,
                    size: Size::Long,
                    dst,
                    left,
                    right: Operand::Immediate(mask as i32),
                });
            }
            _ if let Some(op) = alu_op(op) => {
                let left = self.reg(left);
                let right = self.operand(right, size);
                self.emit(Inst::Alu {
                    op,
                    size,
                    dst,
                    left,
                    right,
                });
            }
            (Mul, Some(factor)) => {
                let src = self.reg(left);
                self.multiply_by(size, dst, src, factor);
            }
            (Mul, None) => {
                let left = self.reg(left);
                let right = self.reg_or_memory(right, size);
                self.emit(Inst::Multiply {
                    size,
                    dst,
                    left,
                    right,
                });
            }
            (SMulHigh | UMulHigh, _) => {
                let sign = if op == SMulHigh {
                    Sign::Signed
                } else {
                    Sign::Unsigned
                };
                // The second factor is the likelier to be a constant, which can be made in `%rax`.
                let first = self.reg(left);
                let second = self.reg(right);
                let low = self.temporary();
                self.emit(Inst::MultiplyWide {
                    sign,
                    size,
                    low,
                    high: dst,
                    left: second,
                    right: first,
                });
                self.code.virtuals[dst.index()].hint = Some(RDX);
            }
            (SDiv | UDiv | SRem | URem, _) => self.divide(op, size, dst, left, right),
            (Shl, _) => self.shift(ShiftOp::Left, size, dst, left, right),
            (LShr, _) => self.shift(ShiftOp::Right, size, dst, left, right),
            (AShr, _) => self.shift(ShiftOp::SignedRight, size, dst, left, right),
            (RotateLeft, _) => self.shift(ShiftOp::RotateLeft, exact_size(ty), dst, left, right),
            (RotateRight, _) => self.shift(ShiftOp::RotateRight, exact_size(ty), dst, left, right),
            _ => self.unsupported(op.name(), ty),
        }
    }

    /// A sum as an address, unless an `add` from memory would do better. The addresses that turn
    /// out to overwrite one of their registers become `add` again after allocation.
    fn sum(
        &mut self,
        op: BinaryOp,
        size: Size,
        mut left: Value,
        mut right: Value,
    ) -> Option<Address> {
        let mut displacement = 0;
        if let Some(constant) = self.immediate(right) {
            displacement = if op == BinaryOp::Sub {
                constant.checked_neg()?
            } else {
                constant
            };
            match self.foldable(left) {
                Some(Op::Binary {
                    op: BinaryOp::Add,
                    left: first,
                    right: second,
                    ..
                }) if [first, second]
                    .iter()
                    .all(|&term| self.foldable_load(term).is_none()) =>
                {
                    left = first;
                    right = second;
                }
                _ => {
                    let term = self.simplify_term(
                        Term {
                            value: left,
                            scale: 1,
                        },
                        &mut displacement,
                    );
                    return Some(self.lone_term(term, size).plus(displacement));
                }
            }
        } else if op == BinaryOp::Sub
            || self.foldable_load(right).is_some() && self.ty(right).size() >= 4
        {
            return None;
        }
        let simplified = |value| {
            let mut addend = 0;
            (
                self.simplify_term(Term { value, scale: 1 }, &mut addend),
                addend,
            )
        };
        let mut base = left;
        let (mut base_term, mut base_addend) = simplified(left);
        let (mut term, mut addend) = simplified(right);
        // Only the index can have a scale.
        if term.scale == 1 && base_term.scale != 1 {
            base = right;
            std::mem::swap(&mut term, &mut base_term);
            std::mem::swap(&mut addend, &mut base_addend);
        }
        if base_term.scale == 1 {
            base = base_term.value;
            addend += base_addend;
        }
        let displacement = displacement.checked_add(addend)?;
        let base = self.reg(base);
        let (index, shift) = self.index(term, size);
        Some(Address::indexed(base, index, shift).plus(displacement))
    }

    fn lone_term(&mut self, term: Term, size: Size) -> Address {
        if let 2 | 3 | 5 | 9 = term.scale {
            let reg = self.reg(term.value);
            return Address::indexed(reg, reg, (term.scale - 1).ilog2() as u8);
        }
        match self.index(term, size) {
            (index, 0) => Address::at(index, 0),
            (index, shift) => Address {
                base: Base::Zero,
                index: Some(index),
                shift,
                displacement: 0,
            },
        }
    }

    /// Takes up to two fast instructions in place of one multiplication.
    pub(super) fn multiply_by(&mut self, size: Size, dst: Reg, src: Reg, factor: i64) {
        let is_lea = |factor| matches!(factor, 2 | 3 | 5 | 9);
        let lea = |dst, src, factor: i64| Inst::Lea {
            size,
            dst,
            src: Address::indexed(src, src, (factor - 1).ilog2() as u8),
        };
        let zeros = factor.trailing_zeros();
        let inst = match factor {
            -1 => Inst::Negate {
                op: NegateOp::Neg,
                size,
                dst,
                src,
            },
            1 => Inst::Mov {
                size,
                dst,
                src: src.into(),
            },
            _ if is_lea(factor) => lea(dst, src, factor),
            4.. if factor >> zeros == 1 && zeros < size.bits() => Inst::Shift {
                op: ShiftOp::Left,
                size,
                dst,
                src,
                count: Source::Immediate(zeros as i32),
            },
            4.. if let Some(first) = [3, 5, 9]
                .into_iter()
                .find(|first| factor % first == 0 && is_lea(factor / first)) =>
            {
                lea(dst, self.make(|dst| lea(dst, src, first)), factor / first)
            }
            4.. if is_lea(factor >> zeros) && zeros < size.bits() => {
                let src = self.make(|dst| lea(dst, src, factor >> zeros));
                Inst::Shift {
                    op: ShiftOp::Left,
                    size,
                    dst,
                    src,
                    count: Source::Immediate(zeros as i32),
                }
            }
            _ => match self.constant_source(size, factor) {
                Source::Immediate(factor) => Inst::MultiplyBy {
                    size,
                    dst,
                    src: src.into(),
                    factor,
                },
                Source::Reg(left) => Inst::Multiply {
                    size,
                    dst,
                    left,
                    right: src.into(),
                },
            },
        };
        self.emit(inst);
    }

    fn divide(&mut self, op: BinaryOp, size: Size, dst: Reg, left: Value, right: Value) {
        let low = self.reg(left);
        let divisor = self.reg(right);
        let other = self.temporary();
        let (sign, high) = match op {
            BinaryOp::SDiv | BinaryOp::SRem => (
                Sign::Signed,
                self.make(|high| Inst::SpreadSign { size, high, low }),
            ),
            _ => (Sign::Unsigned, self.constant(size, 0)),
        };
        let (quotient, remainder) = if matches!(op, BinaryOp::SDiv | BinaryOp::UDiv) {
            (dst, other)
        } else {
            (other, dst)
        };
        self.code.virtuals[quotient.index()].hint = Some(RAX);
        self.code.virtuals[remainder.index()].hint = Some(RDX);
        self.emit(Inst::Divide {
            sign,
            size,
            quotient,
            remainder,
            low,
            high,
            divisor,
        });
    }

    fn shift(&mut self, op: ShiftOp, size: Size, dst: Reg, left: Value, count: Value) {
        let is_kept = self.is_thorough && !self.dies(left);
        let src = self.reg(left);
        let count = self.shift_count(count, size);
        // BMI2's shifts take their count in any register.
        if let Source::Reg(count) = count
            && self.has(Feature::Bmi2)
            && let Some(op) = free_shift(op, size)
        {
            return self.emit(Inst::Vector {
                op,
                dst: Some(dst),
                left: Some(count),
                right: src.into(),
            });
        }
        self.emit(match (op, count) {
            (ShiftOp::Left, Source::Immediate(1)) if self.is_thorough => Inst::Lea {
                size,
                dst,
                src: Address::indexed(src, src, 0),
            },
            (ShiftOp::Left, Source::Immediate(shift @ (2 | 3))) if is_kept => {
                let src = Address {
                    base: Base::Zero,
                    index: Some(src),
                    shift: shift as u8,
                    displacement: 0,
                };
                Inst::Lea { size, dst, src }
            }
            _ => Inst::Shift {
                op,
                size,
                dst,
                src,
                count,
            },
        });
    }

    /// The processor reads only the low bits of a count, so neither widening nor masking it
    /// matters.
    pub(super) fn shift_count(&mut self, mut count: Value, size: Size) -> Source {
        let mask = size.bits() as i64 - 1;
        loop {
            count = match self.foldable(count) {
                Some(Op::Convert {
                    op: Conversion::ZeroExtend | Conversion::SignExtend | Conversion::Truncate,
                    operand,
                }) => operand,
                Some(Op::Binary {
                    op: BinaryOp::And,
                    left,
                    right,
                    ..
                }) if self
                    .function
                    .integer(right)
                    .is_some_and(|kept| kept & mask == mask) =>
                {
                    left
                }
                _ if let Some(count) = self.function.integer(count) => {
                    return Source::Immediate((count & mask) as i32);
                }
                _ => return Source::Reg(self.reg(count)),
            };
        }
    }

    pub(super) fn unary(&mut self, value: Value, op: UnaryOp, operand: Value) {
        match op {
            UnaryOp::CountOnes => return self.bit_instruction(value, "popcnt", &[operand], 0),
            UnaryOp::LeadingZeros if self.has(Feature::Lzcnt) => {
                return self.bit_instruction(value, "lzcnt", &[operand], 0);
            }
            _ => {}
        }
        let dst = self.result(value);
        let ty = self.ty(value);
        let src = self.reg(operand);
        let size = register_size(ty);
        let inst = match (op, ty) {
            (UnaryOp::Neg, _) => Inst::Negate {
                op: NegateOp::Neg,
                size,
                dst,
                src,
            },
            (UnaryOp::Not, _) => Inst::Negate {
                op: NegateOp::Not,
                size,
                dst,
                src,
            },
            (UnaryOp::TrailingZeros, _) => Inst::Scan {
                op: ScanOp::Lowest,
                size,
                dst,
                src,
            },
            (UnaryOp::LeadingZeros, _) => {
                let left = self.make(|dst| Inst::Scan {
                    op: ScanOp::Highest,
                    size,
                    dst,
                    src,
                });
                Inst::Alu {
                    op: AluOp::Xor,
                    size: Size::Long,
                    dst,
                    left,
                    right: Operand::Immediate(size.bits() as i32 - 1),
                }
            }
            (UnaryOp::SwapBytes, Type::I8) => Inst::Copy { dst, src },
            (UnaryOp::SwapBytes, Type::I16) => Inst::Shift {
                op: ShiftOp::RotateLeft,
                size: Size::Word,
                dst,
                src,
                count: Source::Immediate(8),
            },
            (UnaryOp::SwapBytes, _) => Inst::SwapBytes { size, dst, src },
            _ => return self.unsupported(op.name(), ty),
        };
        self.emit(inst);
    }

    pub(super) fn convert(&mut self, value: Value, op: Conversion, operand: Value) {
        let dst = self.result(value);
        let from = exact_size(self.ty(operand));
        let to = register_size(self.ty(value));
        match op {
            _ if self.keeps_bits(op, operand, self.ty(value)) => self.copy(value, operand),
            Conversion::ZeroExtend => self.extend(Sign::Unsigned, from, to, dst, operand),
            Conversion::SignExtend => match self.foldable(operand) {
                Some(Op::Convert {
                    op: Conversion::SignExtend,
                    operand,
                }) => {
                    self.extend(Sign::Signed, exact_size(self.ty(operand)), to, dst, operand);
                }
                _ => self.extend(Sign::Signed, from, to, dst, operand),
            },
            _ => self.copy(value, operand),
        }
    }

    /// Widens the low `from` bits of `operand`.
    pub(super) fn extend(&mut self, sign: Sign, from: Size, to: Size, dst: Reg, operand: Value) {
        let src = self.reg_or_memory(operand, from);
        self.emit(extension(sign, from, to, dst, src));
    }
}

/// Writing 32 bits clears the upper 32, so no zero extension need say more.
pub fn extension(sign: Sign, from: Size, to: Size, dst: Reg, src: Operand) -> Inst {
    match (sign, from) {
        (_, Size::Quad) | (Sign::Unsigned, Size::Long) => Inst::Mov {
            size: from,
            dst,
            src,
        },
        (Sign::Unsigned, _) => Inst::Extend {
            sign,
            from,
            to: Size::Long,
            dst,
            src,
        },
        (Sign::Signed, _) => Inst::Extend {
            sign,
            from,
            to,
            dst,
            src,
        },
    }
}
