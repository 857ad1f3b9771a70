//! Loads, stores, copies, fills and atomic operations.

use quad_ir::{Access, Conversion, Op, Ordering, Type, Value, eval};

use quad_target::Feature;

use super::float::move_op;
use super::integer::{alu_op, extension};
use super::{Selector, class_of, exact_size};
use crate::machine::register::{Class, Reg};
use crate::machine::select::call::Argument;
use crate::machine::select::memory::{chunk_type, chunks};
use crate::x64::inst::{Address, Inst, Sign, Source};
use crate::x64::opcode::{AluOp, AtomicOp, Bare, MemoryOp, SseOp};
use crate::x64::register::{RAX, Size};
use crate::x64::vector::VectorOp;

/// Up to this size a copy goes by eight bytes. A wider load would stall on the narrow stores that
/// just wrote a struct.
const LARGEST_SCALAR_COPY: u32 = 16;

impl Selector<'_> {
    /// Makes `value` what is at `address`.
    #[inline]
    pub(super) fn load(&mut self, value: Value, address: Address) {
        let dst = self.result(value);
        self.load_reg(self.ty(value), dst, address);
    }

    pub(super) fn load_reg(&mut self, ty: Type, dst: Reg, address: Address) {
        let src = address.into();
        match ty {
            Type::F80 => self.x87_copy(self.x87_home(dst), address),
            Type::I128 => {
                self.load_reg(Type::I64, dst, address);
                self.load_reg(Type::I64, dst.plus(1), address.plus(8));
            }
            Type::Mask => {
                let bits = self.temporary();
                self.load_reg(Type::I64, bits, address);
                self.move_to_mask(dst, bits);
            }
            Type::F16 => {
                let bits =
                    self.make(|dst| extension(Sign::Unsigned, Size::Word, Size::Long, dst, src));
                self.emit(Inst::SseMove {
                    op: SseOp::MovdToVector,
                    dst,
                    src: bits.into(),
                });
            }
            _ if ty.is_vector() && self.holds_with_avx(ty) => {
                self.emit(VectorOp::load(dst, address, ty.size()))
            }
            Type::F32 | Type::F64 | Type::F128 | Type::V64 | Type::V128 => {
                self.emit(Inst::SseMove {
                    op: move_op(ty),
                    dst,
                    src,
                })
            }
            _ => self.emit(extension(
                Sign::Unsigned,
                exact_size(ty),
                Size::Long,
                dst,
                src,
            )),
        }
    }

    pub(super) fn store(&mut self, value: Value, pointer: Value, offset: i32, access: Access) {
        if access.is_ordinary() && self.update(value, pointer, offset) {
            return;
        }
        let address = self.address(pointer, offset);
        let ty = self.ty(value);
        if access.ordering == Ordering::Sequential && class_of(ty) == Class::General {
            let src = self.reg(value);
            self.make(|dst| Inst::Atomic {
                op: AtomicOp::Exchange,
                size: exact_size(ty),
                dst,
                src,
                address,
            });
        } else {
            self.store_value(value, address);
            self.fence(access.ordering);
        }
    }

    pub(super) fn store_value(&mut self, value: Value, dst: Address) {
        let ty = self.ty(value);
        match ty {
            Type::F80 => {
                let from = self.x87_address(value);
                self.x87_copy(dst, from);
            }
            Type::I128 => {
                let (low, high) = self.pair(value);
                self.store_reg(Type::I64, low, dst);
                self.store_reg(Type::I64, high, dst.plus(8));
            }
            _ if let Some(bits) = self.immediate(value) => {
                self.emit(Inst::Store {
                    size: exact_size(ty),
                    dst,
                    src: Source::Immediate(bits),
                });
            }
            _ => {
                let src = self.reg(value);
                self.store_reg(ty, src, dst);
            }
        }
    }

    pub(super) fn store_reg(&mut self, ty: Type, src: Reg, dst: Address) {
        match ty {
            Type::Mask => {
                let bits = self.bits_of_mask(src);
                self.store_reg(Type::I64, bits, dst);
            }
            Type::F16 => {
                let bits = self.make(|dst| Inst::SseMove {
                    op: SseOp::MovdFromVector,
                    dst,
                    src: src.into(),
                });
                self.store_reg(Type::I16, bits, dst);
            }
            _ if ty.is_vector() && self.holds_with_avx(ty) => {
                self.emit(VectorOp::store(dst, src, ty.size()))
            }
            Type::F32 | Type::F64 | Type::F128 | Type::V64 | Type::V128 => {
                self.emit(Inst::SseStore {
                    op: move_op(ty),
                    dst,
                    src,
                })
            }
            _ => self.emit(Inst::Store {
                size: exact_size(ty),
                dst,
                src: src.into(),
            }),
        }
    }

    /// Whether a vector is moved by the instructions of AVX. One that no register can hold is an error.
    pub(super) fn holds_with_avx(&mut self, ty: Type) -> bool {
        if ty.size() > 16 {
            self.check_vector_size(ty);
        }
        ty.size() > 16 || ty.size() == 16 && self.has(Feature::Avx)
    }

    /// Makes a load, an operation and a store to the same place one instruction, and says whether
    /// it could.
    fn update(&mut self, value: Value, pointer: Value, offset: i32) -> bool {
        let ty = self.ty(value);
        if ty.size() > 8 {
            return false;
        }
        let computed = match self.foldable(value) {
            Some(Op::Convert {
                op: Conversion::Truncate,
                operand,
            }) if self.ty(operand) != Type::I128 => self.foldable(operand),
            op => op,
        };
        let is_old = |mut old| {
            if let Some(Op::Convert {
                op: Conversion::ZeroExtend | Conversion::SignExtend,
                operand,
            }) = self.foldable(old)
            {
                old = operand;
            }
            let is_same_place = |(other, at)| at == offset && self.function.is_same(other, pointer);
            self.ty(old) == ty && self.foldable_load(old).is_some_and(is_same_place)
        };
        let (op, src) = match computed {
            Some(Op::Binary {
                op, left, right, ..
            }) if let Some(alu) = alu_op(op) => {
                let other = if is_old(left) {
                    right
                } else if op.is_commutative() && is_old(right) {
                    left
                } else {
                    return false;
                };
                (alu, self.source(other))
            }
            Some(Op::Offset { base, index, scale }) if is_old(base) => {
                match self
                    .immediate(index)
                    .and_then(|count| count.checked_mul(scale))
                {
                    Some(bytes) => (AluOp::Add, Source::Immediate(bytes)),
                    None if scale == 1 => (AluOp::Add, self.source(index)),
                    None => return false,
                }
            }
            _ => return false,
        };
        let src = if let Source::Immediate(bits) = src {
            Source::Immediate(eval::sign_extend(ty, bits as u128) as i32)
        } else {
            src
        };
        let dst = self.address(pointer, offset);
        self.emit(Inst::AluMemory {
            op,
            size: exact_size(ty),
            dst,
            src,
        });
        true
    }

    fn widest_chunk(&self) -> u32 {
        if self.options.avoids_vector_registers {
            8
        } else {
            16
        }
    }

    pub(super) fn copy_memory(&mut self, destination: Address, source: Address, size: u32) {
        if size > self.largest_inline() {
            let destination = self.address_in_reg(destination);
            let source = self.address_in_reg(source);
            let arguments =
                [destination, source, self.constant(Size::Quad, size.into())].map(Argument::Reg);
            return self.call_routine("memcpy", &arguments, Type::Void, None);
        }
        let widest = if size <= LARGEST_SCALAR_COPY {
            8
        } else {
            self.widest_chunk()
        };
        for (offset, width) in chunks(size, widest) {
            let ty = chunk_type(width);
            let carrier = self.code.new_reg(class_of(ty));
            self.load_reg(ty, carrier, source.plus(offset));
            self.store_reg(ty, carrier, destination.plus(offset));
        }
    }

    pub(super) fn fill(&mut self, destination: Value, byte: u8, size: u32) {
        let destination = self.address(destination, 0);
        if size > self.largest_inline() {
            let destination = self.address_in_reg(destination);
            let arguments = [
                destination,
                self.constant(Size::Long, byte.into()),
                self.constant(Size::Quad, size.into()),
            ];
            return self.call_routine("memset", &arguments.map(Argument::Reg), Type::Void, None);
        }
        let bits = u128::from_le_bytes([byte; 16]);
        let mut vector = None;
        for (offset, width) in chunks(size, self.widest_chunk()) {
            let dst = destination.plus(offset);
            let ty = chunk_type(width);
            if ty == Type::V128 {
                let src = *vector.get_or_insert_with(|| self.vector_constant(ty, bits));
                self.store_reg(ty, src, dst);
            } else {
                let src = self.constant_source(exact_size(ty), eval::sign_extend(ty, bits) as i64);
                self.emit(Inst::Store {
                    size: exact_size(ty),
                    dst,
                    src,
                });
            }
        }
    }

    pub(super) fn atomic(&mut self, value: Value) {
        let dst = self.result(value);
        let size = exact_size(self.ty(value));
        let (op, address, src) = match self.op(value) {
            Op::AtomicExchange { address, value } => (AtomicOp::Exchange, address, value),
            Op::AtomicAdd { address, value } => (AtomicOp::Add, address, value),
            Op::CompareExchange {
                address,
                expected,
                replacement,
            } => {
                let [address, expected, replacement] =
                    [address, expected, replacement].map(|operand| self.reg(operand));
                self.code.virtuals[dst.index()].hint = Some(RAX);
                return self.emit(Inst::CompareExchange {
                    size,
                    old: dst,
                    expected,
                    replacement,
                    address,
                });
            }
            op => unreachable!("{op:?} is not atomic"),
        };
        let address = self.address(address, 0);
        let src = self.reg(src);
        self.emit(Inst::Atomic {
            op,
            size,
            dst,
            src,
            address,
        });
    }

    /// The processor reorders only a store with a later load, which only sequential consistency
    /// forbids.
    pub(super) fn fence(&mut self, ordering: Ordering) {
        if ordering == Ordering::Sequential {
            self.emit(Inst::Bare(Bare::MemoryFence));
        }
    }

    pub(super) fn prefetch(&mut self, address: Value, locality: u8) {
        let op = match locality {
            0 => MemoryOp::PrefetchOnce,
            1 => MemoryOp::PrefetchLevel3,
            2 => MemoryOp::PrefetchLevel2,
            _ => MemoryOp::PrefetchLevel1,
        };
        let address = self.address(address, 0);
        self.emit(Inst::Memory { op, address });
    }
}
