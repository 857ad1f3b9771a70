//! Comparisons, and the other operations that work through the flags or need two pointers to agree.

use quad_ir::{Comparison, OverflowOp, Type};

use super::arithmetic::{XMM0, XMM1, computable};
use super::assembler::{Alu, Cc, RAX, RCX, Shift, Src, Sse, Unary};
use super::compiler::Compiler;
use super::registers::{Held, fits_register};
use crate::bytecode::{Cell, Operand};
use crate::memory::shadow::{GUESS_BIT, UNDEFINED};
use crate::report::Kind;

impl Compiler<'_> {
    /// Declines unless two pointers are defined, and if `are_ordered`, are not from two objects.
    fn check_pointers(&mut self, left: Operand, right: Operand, are_ordered: bool) {
        let (first, second) = (self.shadow_of(left), self.shadow_of(right));
        if !are_ordered
            || first == Src::Imm(0)
            || second == Src::Imm(0)
            || self.process.allows(Kind::PointerCompare)
        {
            return [first, second]
                .into_iter()
                .for_each(|shadow| self.require_defined_pointer(shadow));
        }
        let exit = self.exit();
        self.asm.load(8, RAX, first);
        self.asm.alu(Alu::Cmp, 8, RAX, second);
        self.detour(Cc::NOT_EQUAL, move |asm| {
            // It is fine if either has no tag, or a guess.
            asm.alu(Alu::Cmp, 1, second, i32::from(UNDEFINED as i8));
            asm.jump_if(Cc::EQUAL, exit);
            let done = asm.label();
            for shadow in [first, second] {
                asm.load(8, RCX, shadow);
                asm.shift(Shift::Shl, 8, RCX, Some(63 - GUESS_BIT));
                asm.test(8, RCX);
                asm.jump_if(Cc::LESS_EQUAL, done);
            }
            asm.jump(exit);
            asm.bind(done);
        });
        self.require_defined_pointer(RAX.into());
    }

    /// Sets the flags, and gives the condition under which the comparison holds.
    pub fn condition(
        &mut self,
        mut op: Comparison,
        mut left: Operand,
        mut right: Operand,
    ) -> Option<Cc> {
        use Comparison::*;
        let size = computable(left.ty())?;
        if left.ty() == Type::Ptr {
            self.check_pointers(left, right, !matches!(op, Equal | NotEqual));
        } else {
            self.require_clean(left);
            self.require_clean(right);
        }
        // After a comparison of floats, only "above" is false for a NaN.
        if matches!(op.plain(), FLess | FLessEqual)
            || (matches!(left, Operand::Constant(..)) && !left.ty().is_float())
        {
            (op, left, right) = (op.swapped(), right, left);
        }
        if left.ty().is_float() {
            const UCOMIS: u8 = 0x2e;
            let (first, second) = (self.float(left, XMM0), self.float(right, XMM1));
            self.asm.sse(Sse::Load, size, XMM0, first);
            self.asm
                .prefixed((size == 8).then_some(0x66), 4, UCOMIS, XMM0, second);
        } else {
            match (self.bits(left, RAX), self.bits(right, RCX)) {
                (first @ Src::Reg(_), Src::Imm(0)) => self.asm.test(size, first),
                (first @ Src::Imm(_), second) | (first @ Src::Mem(_), second @ Src::Mem(_)) => {
                    self.asm.load(size, RAX, first);
                    self.asm.alu(Alu::Cmp, size, RAX, second);
                }
                (first, second) => self.asm.alu(Alu::Cmp, size, first, second),
            }
        }
        Some(match op {
            Equal => Cc::EQUAL,
            NotEqual => Cc::NOT_EQUAL,
            SLess => Cc::LESS,
            SLessEqual => Cc::LESS_EQUAL,
            SGreater => Cc::GREATER,
            SGreaterEqual => Cc::GREATER_EQUAL,
            ULess | FLess | FQuietLess => Cc::BELOW,
            ULessEqual | FLessEqual | FQuietLessEqual => Cc::BELOW_EQUAL,
            UGreater | FGreater | FQuietGreater => Cc::ABOVE,
            UGreaterEqual | FGreaterEqual | FQuietGreaterEqual => Cc::ABOVE_EQUAL,
            FUnordered => Cc::PARITY,
            FEqual | FNotEqual => {
                self.asm.set(Cc::PARITY, RAX);
                self.asm.set(Cc::NOT_EQUAL, RCX);
                self.asm.alu(Alu::Or, 1, RAX, RCX);
                if op == FEqual {
                    Cc::EQUAL
                } else {
                    Cc::NOT_EQUAL
                }
            }
        })
    }

    fn define_truth(&mut self, to: Cell, cc: Cc) -> Option<()> {
        let reg = self.fresh();
        self.asm.set(cc, RAX);
        self.asm.zero_extend(1, reg, RAX);
        self.define(to, Held::clean(reg));
        Some(())
    }

    pub fn compare(
        &mut self,
        op: Comparison,
        to: Cell,
        left: Operand,
        right: Operand,
    ) -> Option<()> {
        let cc = self.condition(op, left, right)?;
        self.define_truth(to, cc)
    }

    pub fn overflows(
        &mut self,
        op: OverflowOp,
        to: Cell,
        left: Operand,
        right: Operand,
    ) -> Option<()> {
        let size = fits_register(left.ty())?;
        self.require_clean(left);
        self.require_clean(right);
        let (second, first) = (self.bits_in_register(right, RCX), self.bits(left, RAX));
        self.asm.load(size, RAX, first);
        match op {
            OverflowOp::SAdd | OverflowOp::UAdd => self.asm.alu(Alu::Add, size, RAX, second),
            OverflowOp::SSub | OverflowOp::USub => self.asm.alu(Alu::Sub, size, RAX, second),
            OverflowOp::SMul => self.asm.multiply(size, RAX, second),
            OverflowOp::UMul => self.asm.unary(Unary::Mul, size, second),
        }
        self.define_truth(
            to,
            if matches!(op, OverflowOp::UAdd | OverflowOp::USub) {
                Cc::BELOW
            } else {
                Cc::OVERFLOW
            },
        )
    }

    pub fn select(
        &mut self,
        to: Cell,
        condition: Operand,
        if_true: Operand,
        if_false: Operand,
    ) -> Option<()> {
        [to.ty, condition.ty()]
            .iter()
            .all(|&ty| ty.size() <= 8 && ty != Type::Ptr)
            .then_some(())?;
        [condition, if_true, if_false]
            .into_iter()
            .for_each(|operand| self.require_clean(operand));
        let (tested, chosen) = (
            self.bits_in_register(condition, RAX),
            self.bits_in_register(if_true, RCX),
        );
        self.asm.test(condition.ty().size(), tested);
        let reg = self.take(if_false, to);
        self.asm.move_if(Cc::NOT_EQUAL, reg, chosen);
        self.define(to, Held::clean(reg));
        Some(())
    }

    pub fn distance(&mut self, to: Cell, left: Operand, right: Operand) -> Option<()> {
        self.check_pointers(left, right, true);
        let (source, reg) = (self.bits(right, RCX), self.take(left, to));
        self.asm.alu(Alu::Sub, 8, reg, source);
        self.define(to, Held::clean(reg));
        Some(())
    }
}
