//! Objects: finding them, reading them and writing them.

use quad_base::limits::with_stack;
use quad_c_frontend::ast::{CastKind, ExprId, ExprKind};
use quad_c_frontend::types::{BitField, Qualifiers, RecordKind, Ty};
use quad_ir::{Access, BinaryOp, Binding, GlobalRef, Op, Ordering, Type, UnaryOp, Value};

use super::Lowering;
use crate::shape;

/// An object of type `ty`, `offset` bytes past `base`.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    pub base: Value,
    pub offset: i32,
    pub ty: Ty,
    pub bit_field: Option<BitField>,
    /// It is inside something packed.
    pub is_unaligned: bool,
}

impl Place {
    #[inline]
    pub fn at(base: Value, ty: Ty) -> Place {
        Place {
            base,
            offset: 0,
            ty,
            bit_field: None,
            is_unaligned: false,
        }
    }
}

impl Lowering<'_, '_> {
    /// What `expr` designates. A value that is no object is put in a temporary.
    #[inline]
    pub(super) fn place(&mut self, expr: ExprId) -> Place {
        let node = self.node(expr);
        match node.kind {
            ExprKind::Name(decl) => Place::at(self.address_of_decl(decl), node.ty),
            _ => with_stack(|| self.compound_place(expr)),
        }
    }

    fn compound_place(&mut self, expr: ExprId) -> Place {
        let node = self.node(expr);
        match node.kind {
            ExprKind::Deref(pointer) => self.pointee(pointer, node.ty),
            ExprKind::Member { base, member, .. } => {
                let (whole, member) = (self.place(base), &self.types.members[member]);
                let is_packed =
                    self.types.is_realigned(whole.ty) || member.align < self.types.align(member.ty);
                let place = self.part(whole, member.offset as i64, node.ty);
                Place {
                    bit_field: member.bit_field,
                    is_unaligned: place.is_unaligned || is_packed,
                    ..place
                }
            }
            ExprKind::Subscript { pointer, index } => {
                let (first, index) = (self.pointee(pointer, node.ty), self.value(index));
                self.builder.loc = node.loc;
                self.element(first, index)
            }
            ExprKind::Lane { base, index } => {
                let (vector, index) = (self.place(base), self.value(index));
                self.element(
                    Place {
                        ty: node.ty,
                        ..vector
                    },
                    index,
                )
            }
            ExprKind::Part { base, is_imaginary } => {
                let whole = self.place(base);
                self.part(
                    whole,
                    i64::from(is_imaginary) * self.types.size(node.ty) as i64,
                    node.ty,
                )
            }
            ExprKind::String(string) => {
                let id = self.context.globals.of_string(string, self.unit);
                Place::at(
                    self.builder.global_address(GlobalRef {
                        id,
                        binding: Binding::Local,
                    }),
                    node.ty,
                )
            }
            ExprKind::CompoundLiteral { decl, initializer } => {
                let address = self.address_in_block(decl);
                self.initialize(address, decl, initializer);
                Place::at(address, node.ty)
            }
            _ => {
                let value = self.value(expr);
                Place::at(
                    if self.scalar(node.ty).is_some() {
                        self.spill(value, node.ty)
                    } else {
                        value
                    },
                    node.ty,
                )
            }
        }
    }

    /// What `pointer` points to. The first element of an array is as aligned as the array.
    fn pointee(&mut self, pointer: ExprId, ty: Ty) -> Place {
        match self.node(pointer).kind {
            ExprKind::Cast {
                kind: CastKind::Decay,
                operand,
                ..
            } if self.types.is_array(self.node(operand).ty) => {
                let array = self.place(operand);
                Place {
                    ty,
                    ..self.bounded(array, operand)
                }
            }
            _ => Place::at(self.value(pointer), ty),
        }
    }

    /// For the VM, confines pointers into an array member to that member. The last one may be longer than it says.
    pub(super) fn bounded(&mut self, array: Place, expr: ExprId) -> Place {
        let ExprKind::Member { base, member, .. } = self.node(expr).kind else {
            return array;
        };
        let Some(record) = self
            .types
            .record(self.node(base).ty)
            .filter(|_| self.is_checked())
        else {
            return array;
        };
        let size = self.types.size(array.ty) as u32;
        if record.kind == RecordKind::Union
            || record.members.iter().next_back() == Some(member)
            || size == 0
        {
            return array;
        }
        let (address, name) = (
            self.address(array),
            self.types.members[member]
                .name
                .unwrap_or(quad_base::Symbol::EMPTY),
        );
        Place {
            base: self.builder.emit(
                Op::Bound {
                    address,
                    size,
                    name,
                },
                Type::Ptr,
            ),
            offset: 0,
            ..array
        }
    }

    /// The object of type `ty` that is `bytes` into `whole`.
    #[inline]
    pub(super) fn part(&mut self, whole: Place, bytes: i64, ty: Ty) -> Place {
        let bytes = bytes.wrapping_add(whole.offset.into());
        // Half the range leaves room for the offsets of a bit-field's pieces.
        if bytes.unsigned_abs() < 1 << 30 {
            return Place {
                offset: bytes as i32,
                ty,
                ..whole
            };
        }
        Place {
            base: self.builder.offset_by(whole.base, bytes),
            offset: 0,
            ty,
            ..whole
        }
    }

    /// The element that is `index` after `first`.
    #[inline]
    fn element(&mut self, first: Place, index: Value) -> Place {
        match self
            .builder
            .function
            .integer(index)
            .filter(|_| !self.types.has_variable_size(first.ty))
        {
            Some(index) => self.part(
                first,
                index.wrapping_mul(self.types.size(first.ty) as i64),
                first.ty,
            ),
            None => Place {
                base: self.step_pointer(first.base, index, first.ty, false),
                ..first
            },
        }
    }

    /// `pointer + index` or `pointer - index`, counting objects of type `element`.
    pub(super) fn step_pointer(
        &mut self,
        base: Value,
        mut index: Value,
        element: Ty,
        is_subtraction: bool,
    ) -> Value {
        let mut scale = self.types.size(element) as i64;
        if self.types.has_variable_size(element) || scale > i32::MAX.into() {
            let size = self.size_of(element);
            (index, scale) = (self.builder.binary(BinaryOp::Mul, index, size), 1);
        }
        if is_subtraction {
            index = self.builder.unary(UnaryOp::Neg, index);
        }
        match self.builder.function.integer(index) {
            Some(index) => self.builder.offset_by(base, index.wrapping_mul(scale)),
            None if scale == 0 => base,
            None => self.builder.emit(
                Op::Offset {
                    base,
                    index,
                    scale: scale as i32,
                },
                Type::Ptr,
            ),
        }
    }

    #[inline]
    pub(super) fn address(&mut self, place: Place) -> Value {
        self.builder.offset_by(place.base, place.offset.into())
    }

    #[inline]
    pub(super) fn access(&self, place: Place) -> Access {
        let is_loose = (self.types.is_realigned(place.ty)
            || shape::is_chunked(self.types, place.ty))
            && u64::from(self.types.align(place.ty)) < self.types.size(place.ty);
        let is_volatile = place.ty.is(Qualifiers::VOLATILE);
        Access {
            is_volatile,
            is_unaligned: place.is_unaligned || is_loose,
            ordering: Ordering::Plain,
        }
    }

    /// The value in `place`. For an aggregate that is the place's own address, unless reading it has an effect.
    #[inline]
    pub(super) fn load(&mut self, place: Place) -> Value {
        match (self.scalar(place.ty), place.bit_field) {
            (Some(Type::Void), _) => self.nothing(),
            (_, Some(field)) => self.load_bit_field(place, field),
            _ if place.ty.is(Qualifiers::ATOMIC) => {
                let address = self.address(place);
                self.atomic_load(address, place.ty, Ordering::Sequential)
            }
            (Some(ty), _) => self
                .builder
                .load(ty, place.base, place.offset, self.access(place)),
            (None, _) if place.ty.is(Qualifiers::VOLATILE) || place.is_unaligned => {
                let (destination, source) = (self.temporary(place.ty), self.address(place));
                self.copy(destination, source, place.ty);
                destination
            }
            (None, _) => self.address(place),
        }
    }

    #[inline]
    pub(super) fn store(&mut self, place: Place, value: Value) {
        if !place.ty.is(Qualifiers::ATOMIC) {
            return self.initialize_place(place, value);
        }
        let address = self.address(place);
        self.atomic_store(address, place.ty, value, Ordering::Sequential);
    }

    /// A store that is never atomic.
    #[inline]
    pub(super) fn initialize_place(&mut self, place: Place, value: Value) {
        match (self.scalar(place.ty), place.bit_field) {
            (_, Some(field)) => self.store_bit_field(place, field, value),
            (Some(_), _) => self
                .builder
                .store(value, place.base, place.offset, self.access(place)),
            (None, _) => {
                let destination = self.address(place);
                self.copy(destination, value, place.ty);
            }
        }
    }

    pub(super) fn copy(&mut self, destination: Value, source: Value, ty: Ty) {
        let size = self.object_size(ty);
        if size > 0 {
            self.builder.effect(Op::Copy {
                destination,
                source,
                size,
                is_volatile: ty.is(Qualifiers::VOLATILE),
            });
        }
    }
}
