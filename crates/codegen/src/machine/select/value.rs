//! Which quadruples may be folded into the one at hand, and the registers that hold the others.

use quad_ir::{AsmOperand, BinaryOp, Conversion, Op, Passing, SlotId, Type, Value};

use super::{Select, Selector, class_of, label};
use crate::machine::frame::SlotKind;
use crate::machine::isa::Basic;
use crate::machine::register::Reg;

/// The longest chain of quadruples that one instruction looks through. Longer ones could make
/// selection quadratic.
pub const MOST_FOLDED: usize = 6;

/// How many of the latest bytes of literals are searched for a repeat.
const RECENT_CONSTANTS: usize = 512;

/// The lower half and the upper.
pub type Pair = (Reg, Reg);

impl<P: Select> Selector<'_, P> {
    #[inline]
    pub fn is_local(&self, value: Value) -> bool {
        self.survey.facts[value].block == Some(self.source)
    }

    /// Whether the operands of `value` can still be demanded.
    #[inline]
    pub fn can_look_through(&self, value: Value) -> bool {
        self.is_thorough || self.is_local(value)
    }

    /// The operation that makes `value`, if folding it in here leaves no other need for it.
    #[inline]
    pub fn foldable(&self, value: Value) -> Option<Op> {
        let facts = &self.survey.facts[value];
        if facts.uses == 1 && self.is_local(value) && self.may_run_here(value) {
            Some(self.op(value))
        } else {
            None
        }
    }

    /// What may raise an exception does not move past anything that could look for one.
    #[inline]
    pub fn may_run_here(&self, value: Value) -> bool {
        self.survey.facts[value].epoch == self.epoch || !self.function.may_raise(value)
    }

    /// The address and offset of a load that the instruction at hand may do itself.
    #[inline]
    pub fn foldable_load(&self, value: Value) -> Option<(Value, i32)> {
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

    /// The register that a quadruple leaves its result in. An `i128` has its upper half in the
    /// next.
    #[inline]
    pub fn result(&mut self, value: Value) -> Reg {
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
        if ty.size() > 16 || ty == Type::Mask {
            self.check_vector_size(ty);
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
                if let Passing::Tuple(types) = function.signatures[signature].result =>
            {
                for &ty in types.as_slice() {
                    self.new_register(ty);
                }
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
    pub fn demand(&mut self, value: Value, index: u32) -> Reg {
        let reg = self.result(value).plus(index);
        if self.survey.facts[value].block.map(label) != Some(self.block) {
            self.share(reg);
        }
        reg
    }

    #[inline]
    pub fn share(&mut self, reg: Reg) {
        self.code.virtuals[reg.index()].is_shared = true;
    }

    /// A register that holds `value`, or the lower half of an `i128`.
    pub fn reg(&mut self, mut value: Value) -> Reg {
        for _ in 0..MOST_FOLDED {
            match self.op(value) {
                Op::Convert { op, operand } if self.keeps_bits(op, operand, self.ty(value)) => {
                    if !self.can_look_through(value) {
                        break;
                    }
                    value = operand;
                }
                Op::Output { of, index } => return self.demand(of, index),
                op if op.is_floating() => return P::materialize(self, value),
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
    pub fn keeps_bits(&self, op: Conversion, operand: Value, to: Type) -> bool {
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

    /// Makes `value` the same bits as `operand`.
    pub fn copy(&mut self, value: Value, operand: Value) {
        let src = self.reg(operand);
        self.define(value, src);
    }

    /// Makes `value` whatever `src` holds.
    pub fn define(&mut self, value: Value, src: Reg) {
        let dst = self.result(value);
        self.emit_basic(Basic::Copy { dst, src });
    }

    pub fn pair(&mut self, value: Value) -> Pair {
        if self.op(value).is_floating() {
            let bits = self.function.constant(value).unwrap_or(0);
            return (
                P::constant(self, bits as i64),
                P::constant(self, (bits >> 64) as i64),
            );
        }
        (self.demand(value, 0), self.demand(value, 1))
    }

    pub fn define_pair(&mut self, value: Value, (low, high): Pair) {
        let dst = self.result(value);
        self.emit_basic(Basic::Copy { dst, src: low });
        self.emit_basic(Basic::Copy {
            dst: dst.plus(1),
            src: high,
        });
    }

    /// Where the function's constants hold the low `size` bytes of `bits`, which repeat if there are more than sixteen.
    pub fn literal_offset(&mut self, bits: u128, size: u32) -> i32 {
        let constants = &mut self.code.constants;
        let size = size as usize;
        let repeated = [bits.to_le_bytes(); 4];
        let bytes = &repeated.as_flattened()[..size];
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
        offset as i32
    }

    /// Sixteen bytes of the frame, whose contents do not outlast one quadruple.
    pub fn scratch_slot(&mut self) -> SlotId {
        *self
            .scratch
            .get_or_insert_with(|| self.code.frame.new_slot(16, SlotKind::Local))
    }

    /// Reports a vector or a mask that no register can hold.
    #[cold]
    pub fn check_vector_size(&mut self, ty: Type) {
        // Mask registers come with the longest vectors.
        let needed = if ty == Type::Mask { Type::V512 } else { ty };
        if needed.size() > self.options.target.features.vector_size() {
            self.fail(format!(
                "the type '{}' needs a target with wider vector registers",
                ty.name()
            ));
        }
    }
}
