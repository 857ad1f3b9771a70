//! The mask registers of AVX-512. An instruction's mask may be a value of the type `mask`, or an integer that is moved there.

use quad_ir::{Type, Value};

use super::Selector;
use crate::machine::register::{Class, Reg};
use crate::x64::inst::{Inst, Operand};
use crate::x64::vector::MaskMove;

impl Selector<'_> {
    fn move_mask(&mut self, movement: MaskMove, dst: Reg, src: impl Into<Operand>) {
        self.emit(Inst::Vector {
            op: movement.op(self.options.target.features),
            dst: Some(dst),
            left: None,
            right: src.into(),
        });
    }

    pub(super) fn move_to_mask(&mut self, dst: Reg, src: Reg) {
        self.move_mask(MaskMove::FromGeneral, dst, src);
    }

    pub(super) fn move_from_mask(&mut self, dst: Reg, src: Reg) {
        self.move_mask(MaskMove::ToGeneral, dst, src);
    }

    /// A mask register that holds `value`.
    pub(super) fn mask(&mut self, value: Value) -> Reg {
        let src = self.reg(value);
        if self.ty(value) == Type::Mask {
            return src;
        }
        let dst = self.code.new_reg(Class::Mask);
        self.move_to_mask(dst, src);
        dst
    }

    /// A general register that holds the bits of a mask register.
    pub(super) fn bits_of_mask(&mut self, src: Reg) -> Reg {
        let dst = self.temporary();
        self.move_from_mask(dst, src);
        dst
    }

    /// A load is one instruction, and so can be taken out of a loop.
    pub(super) fn mask_constant(&mut self, bits: u128) -> Reg {
        let dst = self.code.new_reg(Class::Mask);
        let address = self.literal(bits, 8);
        self.move_mask(MaskMove::Load, dst, address);
        dst
    }

    /// A `bitcast` to or from a mask.
    pub(super) fn convert_mask(&mut self, value: Value, operand: Value) {
        let src = self.reg(operand);
        let dst = self.result(value);
        if self.ty(value) == Type::Mask {
            self.move_to_mask(dst, src);
        } else {
            self.move_from_mask(dst, src);
        }
    }
}
