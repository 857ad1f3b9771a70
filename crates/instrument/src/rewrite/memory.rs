//! Loads, stores and copies, each with the same done to the shadows.

use quad_fault::Check;
use quad_fault::words::Intent;
use quad_ir::{
    Access, BinaryOp, Comparison, Conversion, Definition, Op, Ordering, SlotId, Type, Value,
};
use quad_runtime::interface::{
    DEFINEDNESS_MASK, DEFINEDNESS_SKEW, IDENTITY_MASK, IDENTITY_SKEW, MIXER, Task,
};
use rustc_hash::FxHashMap;

use super::Rewriter;
use super::access::Attempt;
use super::masks::mask_type;
use crate::body::Role;
use crate::survey::{self, Touch};
use crate::tables::Request;

/// The shadows of anything larger are copied or cleared by the runtime.
const LARGEST_INLINE: u32 = 128;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shadow {
    Definedness,
    Identities,
}

#[derive(Default)]
pub struct Shadows {
    /// Those of the bases that the block has used. Working one out again is cheaper than keeping it for long.
    addresses: FxHashMap<(Value, Shadow), Value>,
}

impl Shadows {
    pub fn forget_addresses(&mut self) {
        self.addresses.clear();
    }
}

/// A place in memory, by how its shadows are found.
#[derive(Clone, Copy)]
pub struct Cell {
    base: Value,
    offset: i32,
    /// The slot that it is in, if that has shadows of its own. They hold plain masks and identities.
    private: Option<SlotId>,
}

impl Cell {
    fn plus(self, bytes: u32) -> Cell {
        Cell {
            offset: self.offset + bytes as i32,
            ..self
        }
    }
}

/// The integers that together cover this many bytes, each with its offset.
fn chunks(size: u32) -> impl Iterator<Item = (u32, Type)> {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let ty = [Type::I64, Type::I32, Type::I16, Type::I8]
            .into_iter()
            .find(|ty| offset + ty.size() <= size)?;
        offset += ty.size();
        Some((offset - ty.size(), ty))
    })
}

impl Rewriter<'_, '_, '_> {
    pub(super) fn cell(&self, address: Value, offset: i32) -> Cell {
        let (base, step) = self.survey.pointers.base(address);
        let private = match self.op(base) {
            Op::SlotAddress(slot) if !self.survey.slots.uses[slot].is_public => Some(slot),
            _ => None,
        };
        match i32::try_from(step + i64::from(offset)) {
            Ok(offset) if offset.unsigned_abs() < 1 << 30 => Cell {
                base,
                offset,
                private,
            },
            _ => Cell {
                base: address,
                offset,
                private,
            },
        }
    }

    fn address_of(&mut self, cell: Cell) -> Value {
        self.emit.builder.offset_by(cell.base, cell.offset.into())
    }

    /// The cell's shadow, as a base and an offset.
    fn shadow(&mut self, cell: Cell, shadow: Shadow) -> (Value, i32) {
        if let Some(slot) = cell.private {
            return (self.own_shadow(slot, shadow), cell.offset);
        }
        let (home, skew) = match shadow {
            Shadow::Definedness => (DEFINEDNESS_MASK, DEFINEDNESS_SKEW),
            Shadow::Identities => (IDENTITY_MASK, IDENTITY_SKEW),
        };
        let offset = cell.offset + skew as i32;
        if let Some(&address) = self.state.shadows.addresses.get(&(cell.base, shadow)) {
            return (address, offset);
        }
        let home = self.emit.address(home);
        let bits = self.emit.bits(cell.base);
        let mask = self.emit.load_word(home, 0);
        let flipped = self.emit.builder.binary(BinaryOp::Xor, bits, mask);
        let address = self
            .emit
            .builder
            .convert(Conversion::IntegerToPointer, flipped, Type::Ptr);
        self.state
            .shadows
            .addresses
            .insert((cell.base, shadow), address);
        (address, offset)
    }

    pub(super) fn shadow_address(&mut self, cell: Cell, shadow: Shadow) -> Value {
        let (base, offset) = self.shadow(cell, shadow);
        self.emit.builder.offset_by(base, offset.into())
    }

    fn load_shadow(&mut self, cell: Cell, shadow: Shadow, ty: Type) -> Value {
        let (base, offset) = self.shadow(cell, shadow);
        self.emit.builder.load(ty, base, offset, Access::UNALIGNED)
    }

    fn store_shadow(&mut self, cell: Cell, shadow: Shadow, value: Value) {
        let (base, offset) = self.shadow(cell, shadow);
        self.emit
            .builder
            .store(value, base, offset, Access::UNALIGNED);
    }

    /// `ty` has at most 64 bits.
    fn load_mask(&mut self, cell: Cell, ty: Type) -> Value {
        let marks = self.load_shadow(cell, Shadow::Definedness, ty);
        if cell.private.is_some() {
            return marks;
        }
        let wide = if ty == Type::I64 {
            marks
        } else {
            self.emit
                .builder
                .resize(marks, Type::I32, Conversion::ZeroExtend)
        };
        let address = self.address_of(cell);
        let mask = self.emit.guard_or(
            wide,
            wide,
            Request {
                a: ty.size(),
                ..Task::Decode.into()
            },
            &[address],
        );
        self.emit.builder.resize(mask, ty, Conversion::Truncate)
    }

    /// The value must be in memory already.
    fn store_mask(&mut self, cell: Cell, mask: Value) {
        let ty = self.ty(mask);
        let mut marks = mask;
        if cell.private.is_none() && self.function().integer(mask) != Some(0) {
            let wide = if ty == Type::I64 {
                mask
            } else {
                self.emit
                    .builder
                    .resize(mask, Type::I32, Conversion::ZeroExtend)
            };
            let address = self.address_of(cell);
            marks = self.emit.guard_or(
                wide,
                wide,
                Request {
                    a: ty.size(),
                    ..Task::Encode.into()
                },
                &[address, wide],
            );
            marks = self.emit.builder.resize(marks, ty, Conversion::Truncate);
        }
        self.store_shadow(cell, Shadow::Definedness, marks);
    }

    /// `bits` are those of the pointer that is there.
    fn load_identity(&mut self, cell: Cell, bits: Value) -> Value {
        let stored = self.load_shadow(cell, Shadow::Identities, Type::I64);
        if cell.private.is_some() {
            return stored;
        }
        self.untie(stored, bits)
    }

    /// The identity that a public shadow holds for a pointer with these bits.
    fn untie(&mut self, stored: Value, bits: Value) -> Value {
        let mixed = self
            .emit
            .builder
            .binary_with(BinaryOp::Mul, bits, MIXER as i64);
        self.emit.builder.binary(BinaryOp::Add, mixed, stored)
    }

    fn store_identity(&mut self, cell: Cell, bits: Value, mut identity: Value) {
        if cell.private.is_none() {
            let mixed = self
                .emit
                .builder
                .binary_with(BinaryOp::Mul, bits, -(MIXER as i64));
            identity = self.emit.builder.binary(BinaryOp::Add, mixed, identity);
        }
        self.store_shadow(cell, Shadow::Identities, identity);
    }

    pub(super) fn define(&mut self, cell: Cell, size: u32) {
        if !self.options.tracks_definedness() {
            return;
        }
        if size > LARGEST_INLINE {
            let arguments = [self.address_of(cell), self.emit.word(size.into())];
            self.emit.perform(Task::Set, &arguments);
        } else if size > 0 {
            let destination = self.shadow_address(cell, Shadow::Definedness);
            self.emit.builder.effect(Op::Fill {
                destination,
                byte: 0,
                size,
            });
        }
    }

    fn check_scalar(
        &mut self,
        instruction: Value,
        touch: Touch,
        intent: Intent,
        ty: Type,
        access: Access,
    ) {
        let align = if access.is_unaligned { 1 } else { ty.size() };
        self.check_access(Attempt {
            instruction,
            touch,
            intent,
            align,
        });
        self.note_defined_pointer(touch.address);
    }

    pub(super) fn check_range(
        &mut self,
        instruction: Value,
        address: Value,
        size: u32,
        intent: Intent,
    ) {
        if size > 0 {
            self.check_access(Attempt {
                instruction,
                touch: Touch {
                    address,
                    offset: 0,
                    size,
                },
                intent,
                align: 1,
            });
        }
    }

    fn is_constant(&self, address: Value) -> bool {
        let Op::GlobalAddress { global, .. } =
            self.op(self.survey.pointers.object_root(self.function(), address))
        else {
            return false;
        };
        matches!(&self.module.globals[global.id].definition, Definition::Data(data) if data.is_read_only)
    }

    /// Whether what is there is the C library's own pointer, such as that to a table of `<ctype.h>`.
    fn is_from_library(&self, address: Value) -> bool {
        let callee = self.function().callee(address);
        callee.is_some() && self.emit.shared.callees.kind(callee) == crate::callees::Callee::Builtin
    }

    pub(super) fn load(&mut self, value: Value) {
        let Op::Load {
            address,
            offset,
            access,
        } = self.op(value)
        else {
            unreachable!("it is a load");
        };
        let ty = self.ty(value);
        let size = survey::stored_size(self.function(), value);
        self.check_scalar(
            value,
            Touch {
                address,
                offset,
                size,
            },
            Intent::Read,
            ty,
            access,
        );
        self.emit.builder.keep(value);
        let cell = self.cell(address, offset);
        if ty == Type::Ptr {
            if self.survey.pointers.is_wanted[value] {
                let bits = self.emit.bits(value);
                self.state.companions[value] = Some(if self.is_from_library(address) {
                    self.emit.word(quad_runtime::interface::UNKNOWN)
                } else {
                    self.load_identity(cell, bits)
                });
            }
        } else if self.options.tracks_definedness()
            && self.survey.is_used[value]
            && !self.is_constant(address)
            && size <= 16
        {
            let mask = self.load_whole_mask(cell, size, ty);
            self.state.companions[value] = Some(mask);
            if let Some(variable) = cell
                .private
                .filter(|&slot| self.starts_unset(slot))
                .and_then(|slot| self.named_variable(slot))
            {
                let request = Request {
                    a: cell.offset as u32,
                    detail: Some(variable.at),
                    ..Task::Blame.into()
                };
                self.emit.guard(mask, request, &[value]);
            }
        }
    }

    fn load_whole_mask(&mut self, cell: Cell, size: u32, ty: Type) -> Value {
        if size <= 8 {
            return self.load_mask(cell, mask_type(ty));
        }
        let mut halves = chunks(size).map(|(offset, ty)| {
            let mask = self.load_mask(cell.plus(offset), ty);
            self.emit
                .builder
                .convert(Conversion::ZeroExtend, mask, Type::I128)
        });
        let (Some(low), Some(high)) = (halves.next(), halves.next()) else {
            unreachable!("a scalar has at most two halves");
        };
        let high = self.emit.builder.binary_with(BinaryOp::Shl, high, 64);
        self.emit.builder.binary(BinaryOp::Or, low, high)
    }

    pub(super) fn store(&mut self, instruction: Value) {
        let Op::Store {
            address,
            offset,
            value,
            access,
        } = self.op(instruction)
        else {
            unreachable!("it is a store");
        };
        let ty = self.ty(value);
        let size = survey::stored_size(self.function(), value);
        self.check_scalar(
            instruction,
            Touch {
                address,
                offset,
                size,
            },
            Intent::Write,
            ty,
            access,
        );
        let cell = self.cell(address, offset);
        if access.ordering != Ordering::Plain {
            self.publish_shadows(cell, value);
            return self.emit.builder.keep(instruction);
        }
        if ty == Type::Ptr && self.options.tracks_identities() {
            let identity = self.identity(value);
            let bits = self.emit.bits(value);
            self.store_identity(cell, bits, identity);
        } else if cell.private.is_some() && size >= 8 {
            self.forget_identities(cell, size);
        }
        self.emit.builder.keep(instruction);
        if !self.options.tracks_definedness() {
            return;
        }
        if size > 16 {
            return self.define(cell, size);
        }
        let mask = self.mask(value);
        for (offset, ty) in chunks(size) {
            let part = match mask {
                None => self.emit.builder.integer(ty, 0),
                Some(mask) if offset > 0 => self.emit.high_half(mask),
                Some(mask) => mask,
            };
            let part = self.emit.builder.resize(part, ty, Conversion::Truncate);
            self.store_mask(cell.plus(offset), part);
        }
    }

    /// A slot's own shadow is not tied to the pointer's value, so it must be cleared when something else is stored.
    fn forget_identities(&mut self, cell: Cell, size: u32) {
        if self.options.tracks_identities()
            && cell
                .private
                .is_some_and(|slot| self.state.locals.may_hold_pointers(slot))
        {
            let destination = self.shadow_address(cell, Shadow::Identities);
            self.emit.builder.effect(Op::Fill {
                destination,
                byte: 0,
                size,
            });
        }
    }

    /// Before an atomic store of `value`, so that a thread which sees that sees these too. If another store comes between
    /// the two, the identity does not fit the pointer, and counts as none.
    fn publish_shadows(&mut self, cell: Cell, value: Value) {
        let ty = self.ty(value);
        self.define(cell, ty.size());
        if ty == Type::Ptr && self.options.tracks_identities() {
            let identity = self.identity(value);
            let bits = self.emit.bits(value);
            self.store_identity(cell, bits, identity);
        } else if ty.size() == 8 && self.options.tracks_identities() {
            let zero = self.emit.word(0);
            self.store_shadow(cell, Shadow::Identities, zero);
        }
    }

    pub(super) fn update_atomically(&mut self, value: Value, address: Value, operand: Value) {
        let ty = self.ty(value);
        self.check_scalar(
            value,
            Touch {
                address,
                offset: 0,
                size: ty.size(),
            },
            Intent::Write,
            ty,
            Access::PLAIN,
        );
        let cell = self.cell(address, 0);
        let is_wanted = ty == Type::Ptr && self.survey.pointers.is_wanted[value];
        let old = is_wanted.then(|| self.load_shadow(cell, Shadow::Identities, Type::I64));
        self.publish_shadows(cell, operand);
        self.emit.builder.keep(value);
        if let Some(old) = old {
            let bits = self.emit.bits(value);
            self.state.companions[value] = Some(self.untie(old, bits));
        }
    }

    pub(super) fn fill(&mut self, value: Value) {
        let Op::Fill {
            destination, size, ..
        } = self.op(value)
        else {
            unreachable!("it is a fill");
        };
        self.check_range(value, destination, size, Intent::Write);
        self.emit.builder.keep(value);
        let cell = self.cell(destination, 0);
        self.define(cell, size);
        self.forget_identities(cell, size);
    }

    pub(super) fn copy(&mut self, value: Value) {
        let Op::Copy {
            destination,
            source,
            size,
            ..
        } = self.op(value)
        else {
            unreachable!("it is a copy");
        };
        self.check_range(value, source, size, Intent::Read);
        self.check_range(value, destination, size, Intent::Write);
        let to = self.cell(destination, 0);
        let from = self.cell(source, 0);
        if self.body.note(value).role == Role::Memcpy && to.private == from.private {
            self.check_overlap(destination, source, size);
        }
        self.emit.builder.keep(value);
        self.copy_shadows(destination, source, size);
    }

    pub(super) fn copy_shadows(&mut self, destination: Value, source: Value, size: u32) {
        let to = self.cell(destination, 0);
        let from = self.cell(source, 0);
        if to.private.is_some() || from.private.is_some() {
            return self.copy_shadows_by_word(to, from, size);
        }
        if size > LARGEST_INLINE {
            if self.options.tracks_definedness() || self.options.tracks_identities() {
                let size = self.emit.word(size.into());
                self.emit
                    .perform(Task::CopyShadows, &[destination, source, size]);
            }
            return;
        }
        for (shadow, is_tracked) in [
            (Shadow::Definedness, self.options.tracks_definedness()),
            (
                Shadow::Identities,
                self.options.tracks_identities() && size >= 8,
            ),
        ] {
            if is_tracked {
                let [destination, source] =
                    [to, from].map(|cell| self.shadow_address(cell, shadow));
                self.emit.builder.effect(Op::Copy {
                    destination,
                    source,
                    size,
                    is_volatile: false,
                });
            }
        }
    }

    fn copy_shadows_by_word(&mut self, to: Cell, from: Cell, size: u32) {
        let holds_pointers = |cell: Cell| {
            cell.private
                .is_none_or(|slot| self.state.locals.may_hold_pointers(slot))
        };
        let copies_identities =
            self.options.tracks_identities() && holds_pointers(to) && holds_pointers(from);
        if !copies_identities {
            self.forget_identities(to, size);
        }
        for (offset, ty) in chunks(size) {
            let [to, from] = [to.plus(offset), from.plus(offset)];
            if self.options.tracks_definedness() {
                let mask = if self.is_constant(from.base) {
                    self.emit.builder.integer(ty, 0)
                } else {
                    self.load_mask(from, ty)
                };
                self.store_mask(to, mask);
            }
            if copies_identities && ty == Type::I64 {
                // Either side has the value now, and the optimiser knows more about a slot's.
                let side = if from.private.is_some() { from } else { to };
                let pointer =
                    self.emit
                        .builder
                        .load(Type::Ptr, side.base, side.offset, Access::UNALIGNED);
                let bits = self.emit.bits(pointer);
                let identity = self.load_identity(from, bits);
                self.store_identity(to, bits, identity);
            }
        }
    }

    fn check_overlap(&mut self, destination: Value, source: Value, size: u32) {
        if size == 1 || !self.emit.checks(Check::Overlap) {
            return;
        }
        // The runtime allows the two to be the same.
        let builder = &mut *self.emit.builder;
        let distance = builder.emit(
            Op::Distance {
                left: destination,
                right: source,
            },
            Type::I64,
        );
        let shifted = builder.binary_with(BinaryOp::Add, distance, i64::from(size) - 1);
        let overlaps = builder.compare_with(Comparison::ULess, shifted, 2 * i64::from(size) - 1);
        self.emit.guard(
            overlaps,
            Request {
                a: size,
                ..Task::Overlap.into()
            },
            &[destination, source],
        );
    }
}
