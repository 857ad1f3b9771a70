//! Addressing modes: as much of a sum as one load or store can compute.
//!
//! That is a register plus either a constant or another register, which may be a word that it
//! extends, and may be scaled by the size of the access.

use quad_ir::{Binding, GlobalRef, Op, SlotId, UnaryOp, Value};

use super::Selector;
use super::integer::MULTIPLY_ADD;
use super::operand::{ADD, SUB, Term};
use crate::TlsModel;
use crate::a64::access::Access;
use crate::a64::immediate;
use crate::a64::inst::{Address, Base, Inst, Mode};
use crate::a64::register::{Size, X0};
use crate::a64::symbol::{Symbol, Way};
use crate::a64::table::Op as A;
use crate::a64::table::field::Extend;
use crate::machine::frame::{STACK_ALIGN, SlotKind};
use crate::machine::register::Reg;
use crate::machine::select::value::MOST_FOLDED;

/// The furthest that a displacement gets, which leaves room for the offset of a slot.
const FAR: i64 = 1 << 28;
/// The furthest from its symbol that a relocation goes. The page of one much further might be out of
/// reach.
const FAR_FROM_SYMBOL: i64 = 1 << 20;

impl Selector<'_> {
    /// Takes the constants out of `pointer + offset`.
    #[inline]
    fn split_constant(&self, mut pointer: Value, offset: i32) -> (Value, i64) {
        let mut displacement = i64::from(offset);
        for _ in 0..MOST_FOLDED {
            let Op::Offset { base, index, scale } = self.op(pointer) else {
                break;
            };
            let Some(count @ -0x1000_0000..0x1000_0000) = self.function.integer(index) else {
                break;
            };
            // A sum that is in a register anyway is better used than keeping its base alive beside it.
            let is_computed =
                self.survey.facts[pointer].reg.is_some() && !self.op(base).is_floating();
            if is_computed || !self.can_look_through(pointer) {
                break;
            }
            displacement += count * i64::from(scale);
            pointer = base;
        }
        (pointer, displacement)
    }

    /// The operand of one access to `pointer + offset`.
    #[inline]
    pub(super) fn address(&mut self, pointer: Value, offset: i32, access: Access) -> Address {
        let (base, displacement) = self.split_constant(pointer, offset);
        if displacement == 0
            && let Some(address) = self.indexed(base, access)
        {
            return address;
        }
        let address = self.displaced(base, displacement);
        let Base::Reg(reg) = address.base else {
            return address;
        };
        let fits = |displacement| access.bits(Mode::Offset, displacement).is_some();
        let low = address.displacement & 0xfff;
        if fits(address.displacement) {
            return address;
        }
        let kept = if fits(low) { low } else { 0 };
        let sum = self.add_constant(Size::Double, reg, (address.displacement - kept).into());
        Address::at(self.get(sum), kept)
    }

    /// An address that more constants can be added to.
    pub(super) fn plain_address(&mut self, pointer: Value, offset: i32) -> Address {
        let (base, displacement) = self.split_constant(pointer, offset);
        let address = self.displaced(base, displacement);
        match address.base {
            Base::Reg(_) if !(-256..256).contains(&address.displacement) => {
                Address::at(self.address_in_reg(address), 0)
            }
            _ => address,
        }
    }

    /// A register that holds `pointer + offset`.
    pub(super) fn pointer(&mut self, pointer: Value, offset: i32) -> Reg {
        if let Op::GlobalAddress {
            global,
            offset: own,
        } = self.op(pointer)
        {
            return self.global_address(global, i64::from(own) + i64::from(offset));
        }
        let address = self.displaced(pointer, offset.into());
        self.address_in_reg(address)
    }

    #[inline]
    fn displaced(&mut self, base: Value, displacement: i64) -> Address {
        let is_near = (-FAR..FAR).contains(&displacement);
        match self.op(base) {
            Op::SlotAddress(slot) if is_near => self.slot_address(slot).plus(displacement as i32),
            // Accesses near each other can share the symbol's address.
            Op::GlobalAddress { global, offset } => {
                let sum = displacement + i64::from(offset);
                let kept = if (0..0x1000).contains(&sum) { sum } else { 0 };
                Address::at(self.global_address(global, sum - kept), kept as i32)
            }
            _ if is_near => Address::at(self.reg(base), displacement as i32),
            _ => {
                let base = self.reg(base);
                let sum = self.add_constant(Size::Double, base, displacement);
                Address::at(self.get(sum), 0)
            }
        }
    }

    /// `index * scale` as a term that shifts left, if the scale is a power of two.
    fn scaled(&self, index: Value, scale: u32) -> Option<Term> {
        let count = scale.checked_ilog2().filter(|_| scale.is_power_of_two())?;
        let inner = self.shifted(index, false);
        if inner.shift == Term::plain(index).shift && inner.count + count < 64 {
            return Some(Term {
                count: inner.count + count,
                ..inner
            });
        }
        Some(Term {
            count,
            ..Term::plain(index)
        })
    }

    #[inline]
    fn indexed(&mut self, pointer: Value, access: Access) -> Option<Address> {
        let Op::Offset { base, index, scale } = self.op(pointer) else {
            return None;
        };
        if !self.is_worth_folding(pointer) || self.function.integer(index).is_some() {
            return None;
        }
        let term = self.scaled(index, scale.try_into().ok()?)?;
        if term.count != 0 && term.count != access.row().size as u32 {
            return None;
        }
        let (index, extend) = match self.with_extension(term) {
            Term {
                value,
                extend: Some(extend @ (Extend::SignedWord | Extend::UnsignedWord)),
                ..
            } => (value, extend),
            _ => (term.value, Extend::UnsignedDouble),
        };
        Some(Address::indexed(
            self.reg(base),
            self.reg(index),
            extend,
            term.count != 0,
        ))
    }

    /// `base + index * scale` as a value.
    pub(super) fn offset(&mut self, value: Value, base: Value, mut index: Value, scale: i32) {
        if let Some(count) = self.function.integer(index) {
            let bytes = count.wrapping_mul(scale.into());
            if self.op(base).is_floating()
                && let Ok(bytes) = bytes.try_into()
            {
                let sum = self.pointer(base, bytes);
                return self.define(value, sum);
            }
            let base = self.reg(base);
            let sum = self.add_constant(Size::Double, base, bytes);
            return self.set(value, sum);
        }
        let mut scale = i64::from(scale);
        if let Some(negated) = self.foldable_unary(index, UnaryOp::Neg) {
            index = negated;
            scale = -scale;
        }
        let base = self.reg(base);
        let forms = if scale < 0 { SUB } else { ADD };
        let sum = match self.scaled(index, scale.unsigned_abs() as u32) {
            Some(term) => self.with_term(forms, Size::Double, base, self.with_extension(term)),
            None => self
                .product_with(MULTIPLY_ADD, Size::Double, index, scale)
                .third(base),
        };
        self.set(value, sum);
    }

    #[inline]
    fn slot_address(&mut self, slot: SlotId) -> Address {
        let entry = &mut self.code.frame.slots[slot];
        if entry.kind == SlotKind::Unused {
            entry.kind = SlotKind::Local;
        }
        match entry.align {
            ..=STACK_ALIGN => Address::slot(slot),
            align => Address::at(self.rounded_up(Address::slot(slot), align), 0),
        }
    }

    /// The first multiple of `align` from `address` on, which is itself aligned as the stack is.
    #[cold]
    pub(super) fn rounded_up(&mut self, address: Address, align: u32) -> Reg {
        let beyond = self.address_in_reg(address.plus((align - STACK_ALIGN) as i32));
        self.rounded_down(beyond, align)
    }

    pub(super) fn rounded_down(&mut self, reg: Reg, align: u32) -> Reg {
        let mask = immediate::logical(-i64::from(align), Size::Double).expect("it is a run");
        self.get(A::AndImmediate.wide().left(reg).with(mask))
    }

    fn global_address(&mut self, global: GlobalRef, offset: i64) -> Reg {
        let way = match global.binding {
            Binding::Local => Way::Direct,
            Binding::Preemptible => Way::Got,
            binding => match self.options.tls_model_for(binding) {
                TlsModel::LocalExec => Way::LocalExec,
                TlsModel::InitialExec => Way::InitialExec,
                TlsModel::GeneralDynamic | TlsModel::LocalDynamic => Way::Descriptor,
            },
        };
        let is_near = way == Way::Direct && (0..FAR_FROM_SYMBOL).contains(&offset);
        let addend = if is_near { offset } else { 0 };
        let reg = self.symbol(way, Symbol::Global(global.id), addend as i32);
        if way == Way::Descriptor {
            self.code.frame.has_calls = true;
            self.code.virtuals[reg.index()].hint = Some(X0);
        }
        if offset == addend {
            return reg;
        }
        let sum = self.add_constant(Size::Double, reg, offset);
        self.get(sum)
    }

    pub(super) fn symbol(&mut self, way: Way, symbol: Symbol, addend: i32) -> Reg {
        self.make(|dst| Inst::Symbol {
            way,
            dst,
            symbol,
            addend,
        })
    }

    /// The address has no index.
    pub(super) fn address_in_reg(&mut self, address: Address) -> Reg {
        match address.base {
            Base::Reg(reg) if reg.is_virtual() && address.displacement == 0 => reg,
            Base::Reg(reg) if reg.is_virtual() => {
                let sum = self.add_constant(Size::Double, reg, address.displacement.into());
                self.get(sum)
            }
            _ => self.make(|dst| Inst::FrameAddress { dst, address }),
        }
    }
}
