//! Addressing modes: as much of a sum as one memory operand or `lea` can compute.

use quad_ir::{BinaryOp, Binding, GlobalId, Op, SlotId, Value};
use quad_target::System;

use super::Selector;
use super::entry::WORD;
use crate::machine::code::RoutineId;
use crate::machine::frame::{STACK_ALIGN, SlotKind};
use crate::machine::register::Reg;
use crate::machine::select::value::MOST_FOLDED;
use crate::x64::inst::{Address, Base, Inst, Operand};
use crate::x64::opcode::AluOp;
use crate::x64::register::{RAX, Size};
use crate::{RelocationModel, TlsModel};

/// The most that is folded into a displacement, which leaves room for the offset of a slot.
const FAR: i64 = 1 << 28;
/// This leaves room for the offsets of the pieces of a copy.
const HIGHEST_ABSOLUTE: i64 = (1 << 31) - (1 << 15);
/// The furthest from its symbol that a relocation reaches. The ABI's small code model allows this
/// much.
const FAR_FROM_SYMBOL: u32 = 1 << 24;

/// `value * scale`
#[derive(Clone, Copy)]
pub struct Term {
    pub value: Value,
    pub scale: i64,
}

/// `displacement + count * scale`, if that is not far.
fn displaced(displacement: i32, count: i64, scale: i64) -> Option<i32> {
    let sum = count.checked_mul(scale)?.checked_add(displacement.into())?;
    (-FAR..FAR).contains(&sum).then_some(sum as i32)
}

fn is_scale(scale: i64) -> bool {
    matches!(scale, 1 | 2 | 4 | 8)
}

impl Selector<'_> {
    /// The memory operand for `pointer + offset`.
    #[inline]
    pub(super) fn address(&mut self, pointer: Value, offset: i32) -> Address {
        match self.op(pointer) {
            Op::SlotAddress(slot) => self.slot_address(slot).plus(offset),
            _ => self.address_of_sum(pointer, None, offset),
        }
    }

    fn address_of_sum(
        &mut self,
        mut base: Value,
        mut term: Option<Term>,
        mut displacement: i32,
    ) -> Address {
        for _ in 0..MOST_FOLDED {
            let Op::Offset {
                base: inner,
                index,
                scale,
            } = self.op(base)
            else {
                break;
            };
            let facts = self.survey.facts[base];
            let constant = self.function.integer(index);
            match constant.and_then(|count| displaced(displacement, count, scale.into())) {
                // A sum that is in a register anyway is better used than keeping its base alive
                // beside it.
                Some(sum)
                    if self.can_look_through(base)
                        && (facts.reg.is_none() || self.op(inner).is_floating()) =>
                {
                    displacement = sum;
                }
                None if term.is_none()
                    && self.is_local(base)
                    && (facts.uses == 1 || facts.reg.is_none() && self.is_free(index, scale)) =>
                {
                    term = Some(Term {
                        value: index,
                        scale: scale.into(),
                    });
                }
                _ => break,
            }
            base = inner;
        }
        let Some(term) = term else {
            return self.base_address(base, displacement);
        };
        let term = self.simplify_term(term, &mut displacement);
        let mut address = match self.absolute(base, displacement) {
            Some(sum) => {
                displacement = 0;
                sum
            }
            None => self.base_address(base, 0),
        };
        if let Base::Global(global) = address.base
            && self.has_absolute_addresses()
        {
            address.base = Base::Absolute(global);
        } else if !matches!(address.base, Base::Reg(_) | Base::Slot(_) | Base::Zero) {
            address = Address::at(self.address_in_reg(address), 0);
        }
        let (index, shift) = self.index(term, Size::Quad);
        Address {
            index: Some(index),
            shift,
            ..address.plus(displacement)
        }
    }

    /// Whether a memory operand can scale an index with no other instruction, so that each user of a sum may repeat it.
    fn is_free(&self, index: Value, scale: i32) -> bool {
        let term = Term {
            value: index,
            scale: scale.into(),
        };
        is_scale(term.scale) && is_scale(self.simplify_term(term, &mut 0).scale)
    }

    /// The address of a constant plus `displacement`, if that needs no register.
    fn absolute(&self, base: Value, displacement: i32) -> Option<Address> {
        let sum = self
            .function
            .integer(base)?
            .checked_add(displacement.into())?;
        (-FAR..HIGHEST_ABSOLUTE)
            .contains(&sum)
            .then(|| Address::new(Base::Zero, sum as i32))
    }

    fn base_address(&mut self, base: Value, displacement: i32) -> Address {
        match self.op(base) {
            Op::SlotAddress(slot) => self.slot_address(slot).plus(displacement),
            Op::GlobalAddress { global, offset } => {
                let mut address = self.global_address(global.id, global.binding);
                for part in [offset, displacement] {
                    let is_near = |bytes: i32| bytes.unsigned_abs() < FAR_FROM_SYMBOL / 2;
                    if !is_near(part) || !is_near(address.displacement) {
                        address = Address::at(self.address_in_reg(address), 0);
                    }
                    address = address.plus(part);
                }
                address
            }
            Op::Const(_) if let Some(sum) = self.absolute(base, displacement) => sum,
            _ => Address::at(self.reg(base), displacement),
        }
    }

    /// Moves constant addends and factors out of a term's value.
    pub(super) fn simplify_term(&self, mut term: Term, displacement: &mut i32) -> Term {
        for _ in 0..MOST_FOLDED {
            let Op::Binary {
                op, left, right, ..
            } = self.op(term.value)
            else {
                break;
            };
            if !self.is_local(term.value) {
                break;
            }
            let Some(constant) = self.immediate(right).map(i64::from) else {
                break;
            };
            let facts = self.survey.facts[term.value];
            let scaled = |factor| {
                term.scale
                    .checked_mul(factor)
                    .filter(|&scale| facts.uses == 1 || is_scale(scale))
            };
            let addend = if op == BinaryOp::Sub {
                -constant
            } else {
                constant
            };
            match op {
                BinaryOp::Add | BinaryOp::Sub
                    if let (None, Some(sum)) =
                        (facts.reg, displaced(*displacement, addend, term.scale)) =>
                {
                    *displacement = sum;
                }
                BinaryOp::Shl
                    if let (0..31, Some(scale)) = (constant, scaled(1 << (constant & 31))) =>
                {
                    term.scale = scale
                }
                BinaryOp::Mul if let Some(scale) = scaled(constant) => term.scale = scale,
                _ => break,
            }
            term.value = left;
        }
        term
    }

    /// A register and a shift that give the term. What the shift cannot do is multiplied out first.
    pub(super) fn index(&mut self, term: Term, size: Size) -> (Reg, u8) {
        let shift = match term.scale {
            // It needs a shift anyway, and on AMD's processors a scaled index costs a cycle more.
            16.. if term.scale.count_ones() == 1 => 0,
            scale => scale.trailing_zeros().min(3),
        };
        let src = self.reg(term.value);
        match term.scale >> shift {
            1 => (src, shift as u8),
            factor => {
                let dst = self.temporary();
                self.multiply_by(size, dst, src, factor);
                (dst, shift as u8)
            }
        }
    }

    #[inline]
    fn slot_address(&mut self, slot: SlotId) -> Address {
        let entry = &mut self.code.frame.slots[slot];
        if entry.kind == SlotKind::Unused {
            entry.kind = SlotKind::Local;
        }
        let align = entry.align;
        let rules = self.code.frame.entry;
        if rules.is_misaligned && !rules.has_shifted_slots {
            return self.misaligned_slot_address(slot);
        }
        match align {
            ..=STACK_ALIGN => Address::slot(slot),
            _ if self.code.frame.follows_stack_pointer(slot) => Address::slot(slot),
            align => Address::at(self.rounded_up(Address::slot(slot), STACK_ALIGN, align), 0),
        }
    }

    /// The frame has made the slot longer, in place of aligning it.
    #[cold]
    fn misaligned_slot_address(&mut self, slot: SlotId) -> Address {
        match self.function.slots.get(slot) {
            Some(own) if own.align > WORD => {
                Address::at(self.rounded_up(Address::slot(slot), WORD, own.align), 0)
            }
            _ => Address::slot(slot),
        }
    }

    /// The first multiple of `align` from `address` on, which is itself a multiple of `known`.
    #[cold]
    pub(super) fn rounded_up(&mut self, address: Address, known: u32, align: u32) -> Reg {
        let beyond = self.address_in_reg(address.plus((align - known) as i32));
        self.alu(
            AluOp::And,
            Size::Quad,
            beyond,
            Operand::Immediate((align as i32).wrapping_neg()),
        )
    }

    fn global_address(&mut self, global: GlobalId, binding: Binding) -> Address {
        let quad = |base| {
            move |dst| Inst::Mov {
                size: Size::Quad,
                dst,
                src: Address::new(base, 0).into(),
            }
        };
        let is_far = self.options.code_model.has_far_data();
        let model = match (binding, self.options.relocation_model) {
            (Binding::Local | Binding::Preemptible, RelocationModel::Static) if is_far => {
                return Address::at(self.address_in_reg(Address::new(Base::Far(global), 0)), 0);
            }
            // A program at a fixed address gets its own copy of a library's variable, and a stub for its function.
            (Binding::Preemptible, _) if self.has_absolute_addresses() => {
                return Address::new(Base::Global(global), 0);
            }
            (Binding::Local, _) if !is_far => return Address::new(Base::Global(global), 0),
            (Binding::Local | Binding::Preemptible, _) => {
                return Address::at(self.make(quad(Base::Got(global))), 0);
            }
            _ if self.options.target.system == System::Darwin => {
                return self.thread_address(global, None);
            }
            _ => self.options.tls_model_for(binding),
        };
        match model {
            TlsModel::LocalExec => {
                let pointer = self.make(quad(Base::Thread));
                Address {
                    index: Some(pointer),
                    ..Address::new(Base::ThreadOffset(global), 0)
                }
            }
            TlsModel::InitialExec => {
                let offset = self.make(quad(Base::ThreadGot(global)));
                let pointer = Address::new(Base::Thread, 0);
                Address::at(self.alu(AluOp::Add, Size::Quad, offset, pointer), 0)
            }
            TlsModel::GeneralDynamic | TlsModel::LocalDynamic => {
                let routine = self.routine("__tls_get_addr");
                self.thread_address(global, Some(routine))
            }
        }
    }

    fn thread_address(&mut self, global: GlobalId, routine: Option<RoutineId>) -> Address {
        self.code.frame.has_calls = true;
        let address = self.make(|dst| Inst::ThreadAddress {
            global,
            routine,
            dst,
        });
        self.code.virtuals[address.index()].hint = Some(RAX);
        Address::at(address, 0)
    }

    pub(super) fn address_in_reg(&mut self, src: Address) -> Reg {
        match src {
            Address {
                base: Base::Reg(reg),
                index: None,
                displacement: 0,
                ..
            } if reg.is_virtual() => reg,
            _ => self.make(|dst| Inst::Lea {
                size: Size::Quad,
                dst,
                src,
            }),
        }
    }

    /// `base + index * scale` as a value.
    pub(super) fn offset(&mut self, value: Value, base: Value, index: Value, scale: i32) {
        let dst = self.result(value);
        let constant = self.function.integer(index);
        let src = match constant.and_then(|count| displaced(0, count, scale.into())) {
            Some(displacement) => self.address_of_sum(base, None, displacement),
            None if let Some(subtrahend) = self.negation(index, scale) => {
                return self.binary(value, BinaryOp::Sub, base, subtrahend);
            }
            None => self.address_of_sum(
                base,
                Some(Term {
                    value: index,
                    scale: scale.into(),
                }),
                0,
            ),
        };
        self.emit(Inst::Lea {
            size: Size::Quad,
            dst,
            src,
        });
    }

    /// The value that `index * scale` is the negative of.
    fn negation(&self, index: Value, scale: i32) -> Option<Value> {
        match (self.foldable(index), scale) {
            (
                Some(Op::Unary {
                    op: quad_ir::UnaryOp::Neg,
                    operand,
                }),
                1,
            ) => Some(operand),
            (_, -1) => Some(index),
            _ => None,
        }
    }
}
