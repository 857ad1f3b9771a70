//! Marks the addresses of objects whose sizes only C's types tell, for the optimiser to answer questions about sizes.
//!
//! A file that asks no such question gets no marks.

use quad_base::Symbol;
use quad_c_frontend::ast::{CastKind, ExprId, ExprKind};
use quad_c_frontend::attribute::{Attribute, Attributes};
use quad_c_frontend::types::{Length, RecordKind, Ty, TypeKind};
use quad_c_frontend::unit::State;
use quad_ir::{BinaryOp, Op, Type, Value, object_size};

use crate::Purpose;
use crate::function::Lowering;

impl Lowering<'_, '_> {
    #[inline]
    fn marks_sizes(&self) -> bool {
        self.unit.asks_sizes && self.context.options.purpose == Purpose::Optimized
    }

    /// `address` is that of `object`, which may be a member, or an aggregate that another file defines.
    #[inline]
    pub(in crate::function) fn mark_size(&mut self, address: Value, object: ExprId) -> Value {
        // A constant address comes from a hand-written `offsetof`, or belongs to a device.
        if !self.marks_sizes() || self.builder.function.integer(address).is_some() {
            return address;
        }
        let node = self.node(object);
        match node.kind {
            ExprKind::Member { .. }
                if self.unit.asks_member_sizes
                    && let Some(size) = self.member_size(object)
                    && let Ok(size) = u32::try_from(size) =>
            {
                let name = Symbol::EMPTY;
                self.builder.emit(
                    Op::Bound {
                        address,
                        size,
                        name,
                    },
                    Type::Ptr,
                )
            }
            // An array of one element, like a scalar, often stands for a place that the linker names.
            ExprKind::Name(decl)
                if self.unit.decls[decl].state < State::Tentative
                    && matches!(
                        self.types.kind(node.ty),
                        TypeKind::Array(_, Length::Fixed(2..)) | TypeKind::Record(_)
                    )
                    && self.types.is_complete(node.ty)
                    && let Some(size @ 1..) = self.settled_size(node.ty) =>
            {
                let size = self.builder.integer(Type::I64, size);
                self.call_library(object_size::PROMISE, &[address, size], Type::Ptr)
            }
            _ => address,
        }
    }

    /// The address of `object` if it is an element of an array, by way of that array's marked address.
    #[inline]
    pub(in crate::function) fn marked_element(&mut self, object: ExprId) -> Option<Value> {
        let node = self.node(object);
        let ExprKind::Subscript { pointer, index } = node.kind else {
            return None;
        };
        if !self.marks_sizes() {
            return None;
        }
        let pointer = self.value(pointer);
        let index = self.value(index);
        self.builder.loc = node.loc;
        Some(self.step_pointer(pointer, index, node.ty, false))
    }

    /// `result` is what a function with these attributes gave.
    #[inline]
    pub(in crate::function) fn mark_allocation(
        &mut self,
        result: Value,
        attributes: &Attributes,
        arguments: &[(Value, Ty)],
    ) -> Value {
        if !self.marks_sizes() || self.builder.ty(result) != Type::Ptr {
            return result;
        }
        let Some((first, second)) = attributes.find(|attribute| match attribute {
            Attribute::AllocationSize(first, second) => Some((first, second)),
            _ => None,
        }) else {
            return result;
        };
        let mut size = self.builder.integer(Type::I64, 1);
        for position in [first].into_iter().chain(second) {
            let Some(&(factor, ty)) = arguments.get(usize::from(position).wrapping_sub(1)) else {
                return result;
            };
            if !self.types.is_integer(ty) {
                return result;
            }
            let factor = self.convert(factor, ty, Ty::ULONG);
            size = self.builder.binary(BinaryOp::Mul, factor, size);
        }
        self.call_library(object_size::PROMISE, &[result, size], Type::Ptr)
    }

    /// The size of a member, unless programs use it as longer than its type says.
    pub(super) fn member_size(&self, member: ExprId) -> Option<i64> {
        let ty = self.node(member).ty;
        let may_be_longer = self.scalar(ty).is_none() && self.ends_its_block(member);
        // One without bytes only names a place.
        self.settled_size(ty)
            .filter(|&size| size > 0 && !may_be_longer)
    }

    /// Whether nothing follows `object` in a struct that a pointer leads to, so that its block may go on.
    fn ends_its_block(&self, mut object: ExprId) -> bool {
        loop {
            match self.node(object).kind {
                ExprKind::Member { base, member, .. } => {
                    let Some(record) = self.types.record(self.node(base).ty) else {
                        return true;
                    };
                    if record.kind != RecordKind::Union
                        && record.members.iter().next_back() != Some(member)
                    {
                        return false;
                    }
                    object = base;
                }
                ExprKind::Subscript { pointer, .. } => match self.node(pointer).kind {
                    ExprKind::Cast {
                        kind: CastKind::Decay,
                        operand,
                        ..
                    } => object = operand,
                    _ => return true,
                },
                ExprKind::Name(_) => return false,
                _ => return true,
            }
        }
    }

    /// The constant address that `address` is once its marks are gone, or else `address` itself.
    pub(in crate::function) fn without_marks(&mut self, address: Value) -> Value {
        let mut base = address;
        let mut bytes = 0_i64;
        while self.marks_sizes() {
            let function = &self.builder.function;
            match function.op(base) {
                Op::GlobalAddress { .. } => return self.builder.offset_by(base, bytes),
                Op::Bound { address, .. } => base = address,
                Op::Call { operands, .. } if self.is_promise(function.operands[operands][0]) => {
                    base = function.operands[operands][1];
                }
                Op::Offset {
                    base: inner,
                    index,
                    scale,
                } if let Some(count) = function.integer(index) => {
                    bytes = bytes.wrapping_add(count.wrapping_mul(scale.into()));
                    base = inner;
                }
                _ => break,
            }
        }
        address
    }

    fn is_promise(&self, callee: Value) -> bool {
        let Op::GlobalAddress { global, .. } = self.builder.function.op(callee) else {
            return false;
        };
        self.context.globals.table[global.id].name == object_size::PROMISE
    }
}
