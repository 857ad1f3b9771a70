//! Loads, stores, copies, fills and atomic operations.

use quad_ir::{Op, Ordering, Type, Value};

use super::Selector;
use crate::a64::access::Access;
use crate::a64::inst::{Address, Atomic, AtomicOp, Inst, Memory};
use crate::a64::lower::{from_vector, to_vector};
use crate::a64::register::{Size, ZERO};
use crate::a64::table::Op as A;
use crate::a64::table::field::Field;
use crate::machine::register::{Class, Reg};
use crate::machine::select::call::Argument;
use crate::machine::select::class_of;
use crate::machine::select::memory::{chunk_type, chunks};

/// Up to this size, copies and fills go by general registers, a pair at a time.
const LARGEST_SCALAR: u32 = 16;

impl Selector<'_> {
    #[inline]
    fn access(&mut self, access: Access, reg: Reg, address: Address, is_volatile: bool) {
        self.emit(Inst::Memory(Memory {
            is_volatile,
            ..Memory::new(access, reg, address)
        }));
    }

    #[inline]
    fn address_for(&mut self, ty: Type, pointer: Value, offset: i32, access: Access) -> Address {
        match ty {
            Type::I128 => self.plain_address(pointer, offset),
            _ => self.address(pointer, offset, access),
        }
    }

    #[inline]
    pub(super) fn load(&mut self, value: Value, pointer: Value, offset: i32, how: quad_ir::Access) {
        let ty = self.ty(value);
        let dst = self.result(value);
        if how.ordering != Ordering::Plain {
            let address = self.pointer(pointer, offset);
            let bits = self.temporary();
            self.atomic(AtomicOp::Load, ty, Some(bits), address, [None, None]);
            return match class_of(ty) {
                Class::General => self.define(value, bits),
                _ => self.set(value, to_vector(Size::of(ty), bits)),
            };
        }
        let address = self.address_for(ty, pointer, offset, Access::load(ty));
        self.load_reg(ty, dst, address, how.is_volatile);
    }

    #[inline]
    pub(super) fn load_reg(&mut self, ty: Type, dst: Reg, address: Address, is_volatile: bool) {
        self.emit(Inst::Memory(Memory {
            second: (ty == Type::I128).then(|| dst.plus(1)),
            is_volatile,
            ..Memory::new(Access::load(ty), dst, address)
        }));
    }

    pub(super) fn load_pointer(&mut self, address: Address) -> Reg {
        self.make(|dst| Inst::memory(Access::LoadX, dst, address))
    }

    pub(super) fn store_pointer(&mut self, src: Reg, address: Address) {
        self.emit(Inst::memory(Access::StoreX, src, address));
    }

    /// Folds a load into its extension by the sign, and says whether it could.
    pub(super) fn load_signed(&mut self, dst: Reg, loaded: Value, to: Size) -> bool {
        let Some((pointer, offset)) = self.foldable_load(loaded) else {
            return false;
        };
        let access = Access::load_signed(Size::of(self.ty(loaded)), to);
        let address = self.address(pointer, offset, access);
        self.access(access, dst, address, false);
        true
    }

    #[inline]
    pub(super) fn store(
        &mut self,
        value: Value,
        pointer: Value,
        offset: i32,
        how: quad_ir::Access,
    ) {
        let ty = self.ty(value);
        if how.ordering != Ordering::Plain {
            let address = self.pointer(pointer, offset);
            let mut bits = self.reg(value);
            if class_of(ty) == Class::Vector {
                bits = self.get(from_vector(Size::of(ty), bits));
            }
            return self.atomic(AtomicOp::Store, ty, None, address, [Some(bits), None]);
        }
        let address = self.address_for(ty, pointer, offset, Access::store(ty));
        self.store_value(value, address, how.is_volatile);
    }

    #[inline]
    pub(super) fn store_value(&mut self, value: Value, address: Address, is_volatile: bool) {
        let mut ty = self.ty(value);
        let (reg, second) = match self.op(value) {
            _ if ty == Type::I128 => {
                let (low, high) = self.pair(value);
                (low, Some(high))
            }
            // A float that is known goes as its bits.
            Op::Const(bits) if ty.size() <= 8 => {
                ty = Type::integer_of_size(ty.size().into()).expect("it has a size");
                let size = Size::holding(ty);
                (
                    if bits == 0 {
                        ZERO
                    } else {
                        self.constant(size, bits)
                    },
                    None,
                )
            }
            _ => (self.reg(value), None),
        };
        self.emit(Inst::Memory(Memory {
            second,
            is_volatile,
            ..Memory::new(Access::store(ty), reg, address)
        }));
    }

    /// Two chunks are loaded before either is stored, so that they can become pairs.
    pub(super) fn copy_memory(
        &mut self,
        destination: Address,
        source: Address,
        size: u32,
        is_volatile: bool,
    ) {
        if size > self.largest_inline() {
            let destination = self.address_in_reg(destination);
            let source = self.address_in_reg(source);
            let size = self.constant(Size::Double, size.into());
            let arguments = [destination, source, size].map(Argument::Reg);
            return self.call_routine("memcpy", &arguments, Type::Void, None);
        }
        let mut all = chunks(size, if size <= LARGEST_SCALAR { 8 } else { 16 });
        while let Some(first) = all.next() {
            let loaded = [Some(first), all.next()].map(|chunk| {
                let (offset, width) = chunk?;
                let ty = chunk_type(width);
                let carrier = self.code.new_reg(class_of(ty));
                self.load_reg(ty, carrier, source.plus(offset), is_volatile);
                Some((ty, carrier, offset))
            });
            for (ty, carrier, offset) in loaded.into_iter().flatten() {
                self.access(
                    Access::store(ty),
                    carrier,
                    destination.plus(offset),
                    is_volatile,
                );
            }
        }
    }

    pub(super) fn fill(&mut self, destination: Value, byte: u8, size: u32) {
        let destination = self.plain_address(destination, 0);
        if size > self.largest_inline() {
            let destination = self.address_in_reg(destination);
            let byte = self.constant(Size::Word, byte.into());
            let size = self.constant(Size::Double, size.into());
            let arguments = [destination, byte, size].map(Argument::Reg);
            return self.call_routine("memset", &arguments, Type::Void, None);
        }
        let mut vector = None;
        let mut general = (byte == 0).then_some(ZERO);
        for (offset, width) in chunks(size, if size <= 2 * LARGEST_SCALAR { 8 } else { 16 }) {
            let ty = chunk_type(width);
            let src = if ty == Type::V128 {
                *vector.get_or_insert_with(|| {
                    self.vector_constant(ty, u128::from_le_bytes([byte; 16]))
                })
            } else {
                *general.get_or_insert_with(|| {
                    self.constant(Size::Double, i64::from_le_bytes([byte; 8]))
                })
            };
            self.access(Access::store(ty), src, destination.plus(offset), false);
        }
    }

    fn atomic(
        &mut self,
        op: AtomicOp,
        ty: Type,
        dst: Option<Reg>,
        address: Reg,
        [value, expected]: [Option<Reg>; 2],
    ) {
        self.emit(Inst::Atomic(Atomic {
            op,
            size: Size::of(ty),
            dst,
            address,
            value,
            expected,
        }));
    }

    /// An atomic operation that reads and writes.
    pub(super) fn update(&mut self, value: Value) {
        let (op, address, new, expected) = match self.op(value) {
            Op::AtomicExchange { address, value } => (AtomicOp::Exchange, address, value, None),
            Op::AtomicAdd { address, value } => (AtomicOp::Add, address, value, None),
            Op::CompareExchange {
                address,
                expected,
                replacement,
            } => (AtomicOp::Exchange, address, replacement, Some(expected)),
            op => unreachable!("{op:?} is not atomic"),
        };
        let address = self.reg(address);
        let operands = [Some(self.reg(new)), expected.map(|it| self.reg(it))];
        let dst = self.result(value);
        self.atomic(op, self.ty(value), Some(dst), address, operands);
    }

    /// The barrier covers the inner shareable domain, which holds all the cores.
    pub(super) fn fence(&mut self, ordering: Ordering) {
        if ordering != Ordering::Plain {
            let domain = Field::Barrier.named("ish").expect("the table has it");
            self.emit(A::Dmb.with(domain).into());
        }
    }

    pub(super) fn prefetch(&mut self, address: Value, locality: u8) {
        let name = match locality {
            0 => "pldl1strm",
            1 => "pldl3keep",
            2 => "pldl2keep",
            _ => "pldl1keep",
        };
        let kind = Field::Prefetch.named(name).expect("the table has it");
        let address = self.reg(address);
        self.emit(A::Prfm.with(kind).left(address).into());
    }
}
