//! The forms in which an instruction can have a value: a register, an immediate, or the memory that
//! it is loaded from.

use quad_ir::{Op, Type, Value};

use super::{Selector, class_of, register_size};
use crate::machine::register::{Class, Reg};
use crate::x64::inst::{Address, Base, Inst, Operand, Source};
use crate::x64::register::Size;

impl Selector<'_> {
    /// A guess at whether this is the last use of `value`, so that overwriting its register costs
    /// no copy.
    #[inline]
    pub(super) fn dies(&self, value: Value) -> bool {
        let facts = &self.survey.facts[value];
        facts.reg.is_none()
            && (facts.block.is_none() || facts.uses == 1 || facts.block == Some(self.source))
    }

    #[inline]
    pub(super) fn immediate(&self, value: Value) -> Option<i32> {
        self.function
            .integer(value)
            .and_then(|integer| integer.try_into().ok())
    }

    #[inline]
    pub(super) fn source(&mut self, value: Value) -> Source {
        match self.immediate(value) {
            Some(immediate) => Source::Immediate(immediate),
            None => Source::Reg(self.reg(value)),
        }
    }

    /// Any kind of operand that gives `value` to an instruction of this size.
    #[inline]
    pub(super) fn operand(&mut self, value: Value, size: Size) -> Operand {
        match self.immediate(value) {
            Some(immediate) => Operand::Immediate(immediate),
            None => self.reg_or_memory(value, size),
        }
    }

    #[inline]
    pub(super) fn reg_or_memory(&mut self, value: Value, size: Size) -> Operand {
        match self.memory(value, size) {
            Some(address) => Operand::Memory(address),
            None => Operand::Reg(self.reg(value)),
        }
    }

    /// The memory from which an instruction of this size can read `value`.
    #[inline]
    pub(super) fn memory(&mut self, value: Value, size: Size) -> Option<Address> {
        let (address, offset) = self.foldable_load(value)?;
        if self.ty(value).size() < size.bytes() {
            return None;
        }
        Some(self.address(address, offset))
    }

    pub(super) fn materialize(&mut self, value: Value) -> Reg {
        let ty = self.ty(value);
        match (self.op(value), class_of(ty)) {
            (Op::Const(integer), Class::General) => self.constant(register_size(ty), integer),
            (Op::SlotAddress(_) | Op::GlobalAddress { .. }, _) => {
                let address = self.address(value, 0);
                self.address_in_reg(address)
            }
            (_, Class::General) => self.constant(
                Size::Quad,
                self.function.constant(value).unwrap_or(0) as i64,
            ),
            (_, Class::Mask) => {
                self.check_vector_size(ty);
                self.mask_constant(self.function.constant(value).unwrap_or(0))
            }
            (_, Class::Vector) => {
                self.vector_constant(ty, self.function.constant(value).unwrap_or(0))
            }
        }
    }

    pub(super) fn vector_constant(&mut self, ty: Type, bits: u128) -> Reg {
        if bits == 0 {
            return self.make_vector(|dst| Inst::Zero { dst });
        }
        if ty.is_vector() {
            return self.repeated_constant(ty, bits);
        }
        let src = self.literal(bits, ty.size().max(4)).into();
        self.make_vector(|dst| Inst::SseMove {
            op: super::float::move_op(ty),
            dst,
            src,
        })
    }

    pub(super) fn constant(&mut self, size: Size, value: i64) -> Reg {
        self.make(|dst| {
            if value == 0 {
                Inst::Zero { dst }
            } else {
                Inst::constant(size, dst, value)
            }
        })
    }

    /// An immediate if the constant fits one.
    pub(super) fn constant_source(&mut self, size: Size, value: i64) -> Source {
        match i32::try_from(value) {
            Err(_) if size == Size::Quad => Source::Reg(self.constant(size, value)),
            _ => Source::Immediate(value as i32),
        }
    }

    pub(super) fn literal(&mut self, bits: u128, size: u32) -> Address {
        Address::new(Base::Constants, self.literal_offset(bits, size))
    }

    pub(super) fn scratch(&mut self) -> Address {
        Address::slot(self.scratch_slot())
    }
}
