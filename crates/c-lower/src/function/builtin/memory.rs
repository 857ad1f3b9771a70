//! Builtins that allocate, copy and measure memory.

use quad_c_frontend::ast::{CastKind, ExprId, ExprKind};
use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::constant::Evaluator;
use quad_c_frontend::types::{Length, Ty, TypeKind};
use quad_c_frontend::unit::State;
use quad_ir::{Access, Definition, Op, Type, Value};

use crate::function::Lowering;
use crate::function::variable::Local;

/// A copy or fill of a constant size up to this is not worth a call.
const LARGEST_INLINE: i64 = 256;

impl Lowering<'_, '_> {
    pub(super) fn memory_builtin(&mut self, builtin: Builtin, arguments: &[(Value, Ty)]) -> Value {
        let values: Vec<Value> = arguments.iter().map(|argument| argument.0).collect();
        let name = match builtin {
            Builtin::MemoryCopy => "memcpy",
            Builtin::MemoryMove => "memmove",
            Builtin::MemorySet => "memset",
            Builtin::StringLength => return self.call_library("strlen", &values, Type::I64),
            _ => {
                let align = values
                    .get(1)
                    .map_or(0, |&bits| self.known(bits) as u32 / 8)
                    .max(16)
                    .next_power_of_two();
                let address = self.builder.emit(
                    Op::Alloca {
                        size: values[0],
                        align,
                    },
                    Type::Ptr,
                );
                self.save_contexts();
                return address;
            }
        };
        let (destination, size) = (values[0], self.builder.function.integer(values[2]));
        // The fortified forms have a fourth argument: the room at the destination, or -1.
        if let Some(room) = values
            .get(3)
            .map(|&room| self.builder.function.integer(room))
            && room != Some(-1)
            && room
                .zip(size)
                .is_none_or(|(room, size)| size as u64 > room as u64)
        {
            return self.call_library(&format!("__{name}_chk"), &values, Type::Ptr);
        }
        match (
            builtin,
            size.filter(|size| (0..=LARGEST_INLINE).contains(size) && !self.is_checked()),
        ) {
            (_, Some(0)) => {}
            (Builtin::MemoryCopy, Some(size)) => {
                self.builder.effect(Op::Copy {
                    destination,
                    source: values[1],
                    size: size as u32,
                    is_volatile: false,
                });
            }
            (Builtin::MemoryMove, Some(size @ ..=8))
                if let Some(word) = Type::integer_of_size(size as u64) =>
            {
                let value = self.builder.load(word, values[1], 0, Access::UNALIGNED);
                self.builder.store(value, destination, 0, Access::UNALIGNED);
            }
            (Builtin::MemorySet, Some(size))
                if let Some(byte) = self.builder.function.integer(values[1]) =>
            {
                self.builder.effect(Op::Fill {
                    destination,
                    byte: byte as u8,
                    size: size as u32,
                });
            }
            _ => return self.call_library(name, &values[..3], Type::Ptr),
        }
        destination
    }

    /// `__builtin_object_size`. Bit 0 of `mode` asks about the innermost member, and bit 1 for a lower bound.
    pub(super) fn object_size_builtin(&mut self, pointer: ExprId, mode: ExprId) -> Value {
        let mode = Evaluator::new(self.unit).number(mode).unwrap_or(0);
        let room = self
            .room_at(pointer, mode & 1 != 0)
            .filter(|_| mode != 3 || self.frame.caller.is_none());
        self.builder.integer(
            Type::I64,
            room.map_or(if mode & 2 == 0 { -1 } else { 0 }, |room| room.max(0)),
        )
    }

    /// The bytes from where `pointer` points to the end of its object, or of its member.
    fn room_at(&mut self, pointer: ExprId, of_member: bool) -> Option<i64> {
        match self.node(pointer).kind {
            ExprKind::Cast {
                kind: CastKind::Retype,
                operand,
                ..
            } => self.room_at(operand, of_member),
            ExprKind::Cast {
                kind: CastKind::Decay,
                operand,
                ..
            }
            | ExprKind::AddressOf(operand) => self.room_in(operand, of_member),
            ExprKind::PointerOffset {
                pointer,
                index,
                is_subtraction: false,
            } => self.room_after(pointer, index, of_member),
            ExprKind::Cast {
                kind: CastKind::Load,
                operand,
                ..
            } if let ExprKind::Name(decl) = self.node(operand).kind => {
                let &mut Local::Known(address) = self.local(decl)? else {
                    return None;
                };
                self.room_at_value(address)
            }
            _ => None,
        }
    }

    fn room_after(&mut self, pointer: ExprId, index: ExprId, of_member: bool) -> Option<i64> {
        let element = Some(self.target(self.node(pointer).ty))
            .filter(|&element| !self.types.has_variable_size(element))?;
        let index = u32::try_from(Evaluator::new(self.unit).number(index)?).ok()?;
        self.room_at(pointer, of_member)?
            .checked_sub(i64::from(index).checked_mul(self.types.size(element) as i64)?)
    }

    fn room_in(&mut self, object: ExprId, of_member: bool) -> Option<i64> {
        let node = self.node(object);
        match node.kind {
            ExprKind::Name(decl) if self.unit.decls[decl].state < State::Tentative => None,
            ExprKind::Name(_) | ExprKind::String(_) | ExprKind::CompoundLiteral { .. } => {
                self.settled_size(node.ty)
            }
            ExprKind::Member { base, member, .. } => {
                let rest = self
                    .room_in(base, false)
                    .map(|room| room - self.types.members[member].offset as i64);
                if of_member && rest.is_some() {
                    self.settled_size(node.ty).or(rest)
                } else {
                    rest
                }
            }
            ExprKind::Subscript { pointer, index } => self.room_after(pointer, index, of_member),
            ExprKind::Deref(pointer) => self.room_at(pointer, of_member),
            _ => None,
        }
    }

    /// The size of every object of the type.
    fn settled_size(&self, ty: Ty) -> Option<i64> {
        let is_open = self.types.has_variable_size(ty)
            || matches!(
                self.types.kind(ty),
                TypeKind::Array(_, Length::Unknown) | TypeKind::Function(_)
            )
            || self
                .types
                .record(ty)
                .is_some_and(|record| record.has_flexible_member);
        (!is_open).then(|| self.types.size(ty) as i64)
    }

    /// The same for an argument of an inlined function, of which only the IR is left.
    fn room_at_value(&self, address: Value) -> Option<i64> {
        let function = &self.builder.function;
        match function.op(address) {
            Op::SlotAddress(slot) => Some(function.slots[slot].size.into()),
            Op::Offset { base, index, scale } => {
                let bytes = function
                    .integer(index)?
                    .checked_mul(scale.into())
                    .filter(|&bytes| bytes >= 0)?;
                Some(self.room_at_value(base)? - bytes)
            }
            Op::GlobalAddress { global, offset }
                if let Definition::Data(data) =
                    &self.context.globals.table[global.id].definition =>
            {
                Some(data.size as i64 - i64::from(offset))
            }
            Op::GlobalAddress { global, offset } => {
                let decl = &self.unit.decls[self.context.globals.decl_of(global.id)?];
                Some(
                    self.settled_size(decl.ty)
                        .filter(|_| decl.state >= State::Tentative)?
                        - i64::from(offset),
                )
            }
            _ => None,
        }
    }
}
