//! The forms in which an instruction can have a value: a register, an immediate, or the memory that
//! it is loaded from.

use quad_ir::{AsmOperand, BinaryOp, Conversion, Op, Passing, Type, Value};

use super::{Selector, class_of, label, register_size};
use crate::machine::frame::SlotKind;
use crate::machine::register::{Class, Reg};
use crate::x64::inst::{Address, Base, Inst, Operand, Source};
use crate::x64::register::Size;

/// The longest chain of quadruples that one instruction looks through. Longer ones could make
/// selection quadratic.
pub const MOST_FOLDED: usize = 6;
/// How many of the latest bytes of literals are searched for a repeat.
const RECENT_CONSTANTS: usize = 512;

impl Selector<'_> {
    #[inline]
    pub(super) fn is_local(&self, value: Value) -> bool {
        self.survey.facts[value].block == Some(self.source)
    }

    /// Whether the operands of `value` can still be demanded.
    #[inline]
    pub(super) fn can_look_through(&self, value: Value) -> bool {
        self.is_thorough || self.is_local(value)
    }

    /// The operation that makes `value`, if folding it in here leaves no other need for it.
    #[inline]
    pub(super) fn foldable(&self, value: Value) -> Option<Op> {
        let facts = &self.survey.facts[value];
        if facts.uses == 1 && self.is_local(value) && self.may_run_here(value) {
            Some(self.op(value))
        } else {
            None
        }
    }

    /// What may raise an exception does not move past anything that could look for one.
    #[inline]
    pub(super) fn may_run_here(&self, value: Value) -> bool {
        self.survey.facts[value].epoch == self.epoch || !self.function.may_raise(value)
    }

    /// The address and offset of a load that the instruction at hand may do itself.
    #[inline]
    pub(super) fn foldable_load(&self, value: Value) -> Option<(Value, i32)> {
        let facts = &self.survey.facts[value];
        match self.function.insts[value].op {
            Op::Load {
                address, offset, ..
            } if facts.uses == 1 && facts.epoch == self.epoch && !facts.has_effect => {
                Some((address, offset))
            }
            _ => None,
        }
    }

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

    /// The register that a quadruple leaves its result in. An `i128` has its upper half in the
    /// next.
    #[inline]
    pub(super) fn result(&mut self, value: Value) -> Reg {
        match self.survey.facts[value].reg {
            Some(reg) => reg,
            None => self.new_result(value),
        }
    }

    fn new_result(&mut self, value: Value) -> Reg {
        let first = Reg::new_virtual(self.code.virtuals.len());
        match self.ty(value) {
            Type::Void => self.new_outputs(value),
            Type::I128 => {
                self.new_register(Type::I64);
                self.new_register(Type::I64);
            }
            ty => self.new_register(ty),
        }
        self.survey.facts[value].reg = Some(first);
        first
    }

    #[inline]
    fn new_register(&mut self, ty: Type) {
        let reg = self.code.new_reg(class_of(ty));
        if ty.size() > 16 {
            self.holds_with_avx(ty);
        }
        if ty == Type::F80 {
            // The allocator may move it as it does a vector.
            let size = self.code.frame.vectors.wide_size.unwrap_or(16);
            self.code.virtuals[reg.index()].slot =
                Some(self.code.frame.new_slot(size, SlotKind::Local));
        }
    }

    /// Makes a register for each index that an [`Op::Output`] may have.
    fn new_outputs(&mut self, value: Value) {
        let function = self.function;
        match self.op(value) {
            Op::Call { signature, .. }
                if let Passing::Pair(first, second) = function.signatures[signature].result =>
            {
                self.new_register(first);
                self.new_register(second);
            }
            Op::Asm { asm, .. } | Op::AsmGoto { asm, .. } => {
                for operand in &function.asms[asm].operands {
                    match *operand {
                        AsmOperand::Output { ty, .. } => self.new_register(ty),
                        _ => self.new_register(Type::I64),
                    }
                }
            }
            _ => {}
        }
    }

    /// Register `index` of the result of `value`, for the block being written to read.
    #[inline]
    pub(super) fn demand(&mut self, value: Value, index: u32) -> Reg {
        let reg = self.result(value).plus(index);
        if self.survey.facts[value].block.map(label) != Some(self.block) {
            self.share(reg);
        }
        reg
    }

    #[inline]
    pub(super) fn share(&mut self, reg: Reg) {
        self.code.virtuals[reg.index()].is_shared = true;
    }

    /// A register that holds `value`, or the lower half of an `i128`.
    pub(super) fn reg(&mut self, mut value: Value) -> Reg {
        for _ in 0..MOST_FOLDED {
            match self.op(value) {
                Op::Convert { op, operand } if self.keeps_bits(op, operand, self.ty(value)) => {
                    if !self.can_look_through(value) {
                        break;
                    }
                    value = operand;
                }
                Op::Output { of, index } => return self.demand(of, index),
                op if op.is_floating() => return self.materialize(value),
                _ => return self.demand(value, 0),
            }
        }
        match self.op(value) {
            Op::Convert { .. } => self.demand(value, 0),
            _ => self.reg(value),
        }
    }

    /// Whether a conversion leaves a register as it is.
    #[inline]
    pub(super) fn keeps_bits(&self, op: Conversion, operand: Value, to: Type) -> bool {
        match op {
            Conversion::Truncate | Conversion::PointerToInteger | Conversion::IntegerToPointer => {
                true
            }
            Conversion::ZeroExtend => {
                to != Type::I128 && self.survey.is_zero_extended(self.function, operand)
            }
            Conversion::SignExtend => to == Type::I64 && self.is_small_natural(operand),
            _ => false,
        }
    }

    /// Whether `value` is an `i32` that is zero-extended and never negative.
    fn is_small_natural(&self, value: Value) -> bool {
        let constant = |value| self.function.integer(value);
        self.ty(value) == Type::I32
            && match self.op(value) {
                Op::Convert {
                    op: Conversion::ZeroExtend,
                    ..
                }
                | Op::Compare { .. } => true,
                Op::Binary {
                    op: BinaryOp::And,
                    right,
                    ..
                } => constant(right).is_some_and(|mask| mask >= 0),
                Op::Binary {
                    op: BinaryOp::LShr,
                    right,
                    ..
                } => matches!(constant(right), Some(1..32)),
                _ => false,
            }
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

    /// Computes a floating value where it is needed.
    fn materialize(&mut self, value: Value) -> Reg {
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
            (_, Class::Vector | Class::Mask) => {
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

    /// Read-only memory that holds the low `size` bytes of `bits`.
    pub(super) fn literal(&mut self, bits: u128, size: u32) -> Address {
        let constants = &mut self.code.constants;
        let size = size as usize;
        let bytes = &bits.to_le_bytes()[..size];
        let recent = constants.len().saturating_sub(RECENT_CONSTANTS) / size;
        let known = constants
            .chunks_exact(size)
            .skip(recent)
            .position(|chunk| chunk == bytes);
        let offset = match known {
            Some(position) => (recent + position) * size,
            None => {
                constants.resize(constants.len().next_multiple_of(size), 0);
                constants.extend_from_slice(bytes);
                constants.len() - size
            }
        };
        Address::new(Base::Constants, offset as i32)
    }

    pub(super) fn scratch(&mut self) -> Address {
        Address::slot(
            *self
                .scratch
                .get_or_insert_with(|| self.code.frame.new_slot(16, SlotKind::Local)),
        )
    }

    /// Makes `value` the same bits as `operand`.
    pub(super) fn copy(&mut self, value: Value, operand: Value) {
        let src = self.reg(operand);
        self.define(value, src);
    }

    /// Makes `value` whatever `src` holds.
    pub(super) fn define(&mut self, value: Value, src: Reg) {
        let dst = self.result(value);
        self.emit(Inst::Copy { dst, src });
    }
}
