//! Arithmetic and conversions, on values that are all defined. Bit-fields get a little more.

use quad_ir::{BinaryOp, Conversion, Type, UnaryOp};

use super::assembler::{Alu, Cc, Mem, RAX, RCX, RDX, Reg, Shift, Src, Sse, Unary, float_prefix};
use super::compiler::Compiler;
use super::registers::{Held, Shade, fits_register};
use crate::bytecode::{Cell, Inst, Operand};
use crate::memory::shadow::TOP_BITS;
use crate::report::Kind;

/// Vector registers for scratch.
pub const XMM0: Reg = RAX;
pub const XMM1: Reg = RCX;

/// The size of a type that the processor computes with directly.
pub fn computable(ty: Type) -> Option<u32> {
    fits_register(ty).filter(|_| ty != Type::F16)
}

fn shift_of(op: BinaryOp) -> Shift {
    match op {
        BinaryOp::Shl => Shift::Shl,
        BinaryOp::LShr => Shift::Shr,
        BinaryOp::AShr => Shift::Sar,
        BinaryOp::RotateLeft => Shift::Rol,
        _ => Shift::Ror,
    }
}

impl Compiler<'_> {
    /// The operand as the source of an operation of at least 32 bits.
    fn widened(&mut self, operand: Operand, scratch: Reg) -> Src {
        match operand {
            Operand::Cell(cell) if cell.ty.size() < 4 => {
                self.bits_in_register(operand, scratch).into()
            }
            _ => self.bits(operand, scratch),
        }
    }

    /// The word around a bit-field is often partly undefined. If `operand` was just loaded, this gives its bits and
    /// its mask of undefined bits, for an operation to change both.
    fn with_mask(&mut self, operand: Operand, to: Cell) -> Option<(Reg, Reg)> {
        let held = self
            .expendable(operand, to)
            .filter(|held| !held.is_vector)?;
        let (Shade::Any(mask) | Shade::Mask(mask)) = held.shade else {
            return None;
        };
        if let Shade::Any(_) = held.shade {
            self.asm.test(operand.ty().size(), mask);
            self.detour(Cc::NOT_EQUAL, move |asm| {
                // As `shadow::undefined` does.
                asm.load(8, RAX, mask);
                asm.alu(Alu::Add, 8, RAX, RAX);
                asm.alu(Alu::Xor, 8, RAX, mask);
                asm.constant(RCX, TOP_BITS);
                asm.alu(Alu::And, 8, RAX, RCX);
                asm.shift(Shift::Shr, 8, RAX, Some(7));
                asm.multiply(8, RAX, 0xff);
                asm.unary(Unary::Not, 8, RAX);
                asm.alu(Alu::And, 8, mask, RAX);
            });
        }
        Some((held.bits, mask))
    }

    fn masked_binary(
        &mut self,
        op: BinaryOp,
        to: Cell,
        left: Operand,
        right: Operand,
    ) -> Option<()> {
        let size = to.ty.size().max(4);
        let is_suitable = match (op, right) {
            (BinaryOp::And, Operand::Constant(..)) => true,
            (BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr, Operand::Constant(_, count)) => {
                (count as u64) < to.ty.bits().into()
            }
            (BinaryOp::Or, _) => left != right && matches!(self.held(left)?.shade, Shade::Mask(_)),
            _ => false,
        };
        let (bits, mask) = is_suitable.then(|| self.with_mask(left, to))??;
        self.require_clean(right);
        match (op, self.widened(right, RCX)) {
            (BinaryOp::And, source) => [bits, mask]
                .into_iter()
                .for_each(|reg| self.asm.alu(Alu::And, size, reg, source)),
            (BinaryOp::Or, source) => {
                // Ones are defined, whatever was there.
                self.asm.alu(Alu::Or, size, bits, source);
                self.asm.alu(Alu::Or, size, mask, source);
                self.asm.alu(Alu::Xor, size, mask, source);
            }
            (_, count) => {
                let Src::Imm(count) = count else {
                    unreachable!("the count is a small constant")
                };
                [bits, mask]
                    .into_iter()
                    .for_each(|reg| self.asm.shift(shift_of(op), size, reg, Some(count as u8)));
            }
        }
        self.define(to, Held::new(bits, Shade::Mask(mask)));
        Some(())
    }

    pub fn binary(
        &mut self,
        op: BinaryOp,
        no_overflow: bool,
        to: Cell,
        mut left: Operand,
        mut right: Operand,
    ) -> Option<()> {
        use BinaryOp::*;
        let size = computable(to.ty)?;
        let is_checked = no_overflow
            && !self.process.allows(if op == Shl {
                Kind::BadShift
            } else {
                Kind::SignedOverflow
            });
        if matches!(op, SMulHigh | UMulHigh) || (is_checked && size < 4) {
            return None;
        }
        let is_right_handier = matches!(left, Operand::Constant(..))
            || (self.held(left).is_none() && self.held(right).is_some());
        if op.is_commutative() && !to.ty.is_float() && is_right_handier {
            (left, right) = (right, left);
        }
        if !is_checked && self.masked_binary(op, to, left, right).is_some() {
            return Some(());
        }
        self.require_clean(left);
        self.require_clean(right);
        let result = match op {
            FAdd | FSub | FMul | FDiv => Held::float(self.float_binary(op, to, left, right)),
            SDiv | UDiv | SRem | URem => Held::clean(self.divide(op, to, left, right)),
            Shl | LShr | AShr | RotateLeft | RotateRight => {
                Held::clean(self.shift(op, is_checked, to, left, right))
            }
            _ => {
                let (source, reg, size) =
                    (self.widened(right, RCX), self.take(left, to), size.max(4));
                match op {
                    Add => self.asm.alu(Alu::Add, size, reg, source),
                    Sub => self.asm.alu(Alu::Sub, size, reg, source),
                    And => self.asm.alu(Alu::And, size, reg, source),
                    Or => self.asm.alu(Alu::Or, size, reg, source),
                    Xor => self.asm.alu(Alu::Xor, size, reg, source),
                    _ => self.asm.multiply(size, reg, source),
                }
                if is_checked && matches!(op, Add | Sub | Mul) {
                    self.decline_if(Cc::OVERFLOW);
                }
                Held::clean(reg)
            }
        };
        self.define(to, result);
        Some(())
    }

    /// A vector register for the result, with the operand in it.
    fn take_float(&mut self, operand: Operand, to: Cell) -> Reg {
        let reg = self.result_register(operand, to);
        let source = self.float(operand, reg);
        self.asm.sse(Sse::Load, operand.ty().size(), reg, source);
        reg
    }

    fn float_binary(&mut self, op: BinaryOp, to: Cell, left: Operand, right: Operand) -> Reg {
        let (source, reg) = (self.float(right, XMM1), self.take_float(left, to));
        let op = match op {
            BinaryOp::FAdd => Sse::Add,
            BinaryOp::FSub => Sse::Sub,
            BinaryOp::FMul => Sse::Mul,
            _ => Sse::Div,
        };
        self.asm.sse(op, to.ty.size(), reg, source);
        reg
    }

    fn divide(&mut self, op: BinaryOp, to: Cell, left: Operand, right: Operand) -> Reg {
        let (size, is_signed) = (to.ty.size(), matches!(op, BinaryOp::SDiv | BinaryOp::SRem));
        let is_remainder = matches!(op, BinaryOp::SRem | BinaryOp::URem);
        if let (Operand::Constant(_, divisor @ 1..=0x4000_0000), false) = (right, is_signed)
            && divisor.count_ones() == 1
        {
            let reg = self.take(left, to);
            match is_remainder {
                true => self.asm.alu(Alu::And, size, reg, divisor as i32 - 1),
                false => self
                    .asm
                    .shift(Shift::Shr, size, reg, Some(divisor.ilog2() as u8)),
            }
            return reg;
        }
        let divisor = self.bits_in_register(right, RCX);
        if !matches!(right, Operand::Constant(_, 1..)) {
            // Zero is a fault, and minus one may be.
            self.asm.lea(RAX, Mem::at(divisor, is_signed.into()));
            self.asm.alu(Alu::Cmp, size, RAX, i32::from(is_signed));
            self.decline_if(Cc::BELOW_EQUAL);
        }
        let dividend = self.bits(left, RAX);
        self.asm.load(size, RAX, dividend);
        if is_signed {
            self.asm.spread_sign(size)
        } else {
            self.asm.constant(RDX, 0)
        }
        self.asm.unary(
            if is_signed { Unary::IDiv } else { Unary::Div },
            size,
            divisor,
        );
        let reg = self.result_register(left, to);
        self.asm
            .load(size, reg, if is_remainder { RDX } else { RAX });
        reg
    }

    fn shift(
        &mut self,
        op: BinaryOp,
        is_checked: bool,
        to: Cell,
        left: Operand,
        right: Operand,
    ) -> Reg {
        let (size, width) = (to.ty.size(), to.ty.bits());
        let count = match right {
            Operand::Constant(_, count) if (count as u64) < width.into() => Some(count as u8),
            _ => {
                let source = self.bits(right, RCX);
                self.asm.load(right.ty().size(), RCX, source);
                if !matches!(op, BinaryOp::RotateLeft | BinaryOp::RotateRight)
                    && !self.process.allows(Kind::BadShift)
                {
                    self.asm.alu(Alu::Cmp, right.ty().size(), RCX, width as i32);
                    self.decline_if(Cc::ABOVE_EQUAL);
                }
                None
            }
        };
        let reg = self.take(left, to);
        if is_checked && op == BinaryOp::Shl {
            self.asm.load(size, RAX, reg);
            self.asm.shift(Shift::Shl, size, RAX, count);
            self.asm.shift(Shift::Sar, size, RAX, count);
            self.asm.alu(Alu::Cmp, size, RAX, reg);
            self.decline_if(Cc::NOT_EQUAL);
        }
        self.asm.shift(shift_of(op), size, reg, count);
        reg
    }

    pub fn unary(&mut self, op: UnaryOp, to: Cell, operand: Operand) -> Option<()> {
        const BSF: u8 = 0xbc;
        const BSR: u8 = 0xbd;
        const POPCNT: u8 = 0xb8;
        let size = computable(to.ty)?;
        if op == UnaryOp::CountOnes && !std::is_x86_feature_detected!("popcnt") {
            return None;
        }
        self.require_clean(operand);
        if op == UnaryOp::FSqrt {
            let reg = self.take_float(operand, to);
            self.asm.sse(Sse::Sqrt, size, reg, reg);
            self.define(to, Held::float(reg));
            return Some(());
        }
        let (reg, sign) = (self.take(operand, to), 1_u64 << (to.ty.bits() - 1));
        match op {
            UnaryOp::Neg => self.asm.unary(Unary::Neg, size.max(4), reg),
            UnaryOp::Not => self.asm.unary(Unary::Not, size.max(4), reg),
            UnaryOp::SwapBytes if size < 4 => self.asm.shift(Shift::Rol, size, reg, Some(8)),
            UnaryOp::SwapBytes => self.asm.swap_bytes(size, reg),
            UnaryOp::CountOnes => self.asm.prefixed(Some(0xf3), size, POPCNT, reg, reg),
            UnaryOp::TrailingZeros | UnaryOp::LeadingZeros => {
                self.asm.prefixed(
                    None,
                    size,
                    if op == UnaryOp::TrailingZeros {
                        BSF
                    } else {
                        BSR
                    },
                    reg,
                    reg,
                );
                self.decline_if(Cc::EQUAL);
                if op == UnaryOp::LeadingZeros {
                    self.asm.alu(Alu::Xor, 4, reg, to.ty.bits() as i32 - 1);
                }
            }
            UnaryOp::FNeg | UnaryOp::FAbs | UnaryOp::FSqrt => {
                self.asm
                    .constant(RAX, if op == UnaryOp::FNeg { sign } else { sign - 1 });
                self.asm.alu(
                    if op == UnaryOp::FNeg {
                        Alu::Xor
                    } else {
                        Alu::And
                    },
                    size,
                    reg,
                    RAX,
                );
            }
        }
        self.define(to, Held::clean(reg));
        Some(())
    }

    pub fn convert(&mut self, op: Conversion, to: Cell, operand: Operand) -> Option<()> {
        use Conversion::*;
        const TO_FLOAT: u8 = 0x2a;
        const TO_INTEGER: u8 = 0x2c;
        let (from, size) = (computable(operand.ty())?, computable(to.ty)?);
        let Operand::Cell(cell) = operand else {
            return None;
        };
        match op {
            IntegerToPointer => return self.integer_to_pointer(to, operand),
            Truncate | Bitcast => {
                return self.copy_value(to, Operand::Cell(Cell { ty: to.ty, ..cell }));
            }
            ZeroExtend
                if self.feeds_bit_field(to) && self.extend_with_mask(to, operand).is_some() =>
            {
                return Some(());
            }
            PointerToInteger => {
                let shadow = self.shadow_of(operand);
                self.require_defined_pointer(shadow);
            }
            _ => self.require_clean(operand),
        }
        let reg = self.result_register(operand, to);
        let source = if cell.ty.is_float() {
            self.float(operand, XMM0)
        } else {
            self.bits(operand, RAX)
        };
        match op {
            SignExtend => self.asm.sign_extend(from, reg, source),
            SignedToFloat | UnsignedToFloat => {
                if op == SignedToFloat {
                    self.asm.sign_extend(from, RAX, source)
                } else {
                    self.asm.zero_extend(from, RAX, source)
                }
                if (op, from) == (UnsignedToFloat, 8) {
                    self.asm.test(8, RAX);
                    self.decline_if(Cc::SIGN);
                }
                self.asm.clear_vector(reg);
                self.asm.prefixed(float_prefix(size), 8, TO_FLOAT, reg, RAX);
            }
            FloatToSigned if size < 4 => {
                self.asm
                    .prefixed(float_prefix(from), 8, TO_INTEGER, reg, source);
                self.asm.sign_extend(size, RAX, reg);
                self.asm.alu(Alu::Cmp, 8, RAX, reg);
                self.decline_if(Cc::NOT_EQUAL);
            }
            FloatToSigned => {
                // A number that does not fit gives the most negative integer, and only that overflows here.
                self.asm
                    .prefixed(float_prefix(from), size, TO_INTEGER, reg, source);
                self.asm.alu(Alu::Cmp, size, reg, 1);
                self.decline_if(Cc::OVERFLOW);
            }
            FloatToUnsigned => {
                self.asm
                    .prefixed(float_prefix(from), 8, TO_INTEGER, reg, source);
                self.asm.load(8, RAX, reg);
                self.asm
                    .shift(Shift::Shr, 8, RAX, Some(to.ty.bits().min(63) as u8));
                self.decline_if(Cc::NOT_EQUAL);
            }
            FloatResize => {
                self.asm.sse(Sse::Load, from, reg, source);
                self.asm.sse(Sse::Resize, from, reg, reg);
            }
            _ => self.asm.zero_extend(from, reg, source),
        }
        self.define(
            to,
            Held {
                is_vector: to.ty.is_float(),
                ..Held::clean(reg)
            },
        );
        Some(())
    }

    fn integer_to_pointer(&mut self, to: Cell, operand: Operand) -> Option<()> {
        self.require_clean(operand);
        self.leave_vector_registers();
        let (bits, tag) = (self.take(operand, to), self.fresh());
        self.asm.load(8, RAX, bits);
        self.asm.call_to(self.runtime.guess);
        self.asm.load(8, tag, RAX);
        self.define(to, Held::new(bits, Shade::Any(tag)));
        Some(())
    }

    fn feeds_bit_field(&self, value: Cell) -> bool {
        use BinaryOp::{AShr, And, LShr, Shl};
        match self.body.insts[self.index as usize + 1] {
            Inst::Binary {
                op: And | Shl | LShr | AShr,
                no_overflow: false,
                left,
                right: Operand::Constant(..),
                ..
            } => left == Operand::Cell(value),
            _ => false,
        }
    }

    fn extend_with_mask(&mut self, to: Cell, operand: Operand) -> Option<()> {
        let (bits, mask) = self.with_mask(operand, to)?;
        [bits, mask]
            .into_iter()
            .for_each(|reg| self.asm.zero_extend(operand.ty().size(), reg, reg));
        self.define(to, Held::new(bits, Shade::Mask(mask)));
        Some(())
    }
}
