//! `__builtin_object_size` and `__builtin_dynamic_object_size`. What the expression does not show is left to the
//! optimiser.

use quad_c_frontend::ast::{CastKind, ExprId, ExprKind};
use quad_c_frontend::constant::Evaluator;
use quad_c_frontend::types::{Length, Qualifiers, Ty, TypeKind};
use quad_c_frontend::unit::State;
use quad_ir::object_size::{self, Question};
use quad_ir::{Definition, Op, Type, Value};

use crate::Purpose;
use crate::function::Lowering;
use crate::function::variable::Local;

impl Lowering<'_, '_> {
    pub(super) fn object_size_builtin(
        &mut self,
        pointer: ExprId,
        mode: ExprId,
        is_dynamic: bool,
    ) -> Value {
        let mode = Evaluator::new(self.unit).number(mode).unwrap_or(0);
        let question = Question {
            is_dynamic,
            ..Question::from_bits(mode as i64)
        };
        let is_optimized = self.context.options.purpose == Purpose::Optimized;
        // Without marks, an argument of an inlined function no longer shows which member it points to.
        let hides_member = mode == 3 && self.frame.caller.is_some();
        if !hides_member && let Some(room) = self.room_at(pointer, question.is_about_member) {
            return self.builder.integer(Type::I64, room.max(0));
        }
        if !is_optimized || self.may_have_effect(pointer) {
            return self.builder.integer(Type::I64, question.unknown());
        }
        let pointer = self.value(pointer);
        let bits = self.builder.integer(Type::I32, question.bits());
        self.call_library(object_size::ASK, &[pointer, bits], Type::I64)
    }

    /// The builtins do not evaluate their operand, so only one that does nothing can be shown to the optimiser.
    fn may_have_effect(&self, expr: ExprId) -> bool {
        use ExprKind::*;
        let mut pending = vec![expr];
        while let Some(expr) = pending.pop() {
            match self.node(expr).kind {
                Cast {
                    kind: CastKind::Load,
                    operand,
                    ..
                } if self
                    .node(operand)
                    .ty
                    .is(Qualifiers::VOLATILE | Qualifiers::ATOMIC) =>
                {
                    return true;
                }
                Integer(_) | Bits(_) | Enumerator(_) | Name(_) | String(_) | SizeOf(_) => {}
                Cast { .. }
                | Deref(_)
                | AddressOf(_)
                | Member { .. }
                | Subscript { .. }
                | PointerOffset { .. }
                | PointerDifference(..)
                | Unary(..)
                | Binary { .. }
                | Compare(..)
                | And(..)
                | Or(..)
                | Conditional { .. } => {
                    self.unit
                        .ast
                        .for_each_operand(expr, |operand| pending.push(operand));
                }
                _ => return true,
            }
        }
        false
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
                match self.member_size(object) {
                    Some(size) if of_member => Some(size.min(rest?)),
                    _ => rest,
                }
            }
            ExprKind::Subscript { pointer, index } => self.room_after(pointer, index, of_member),
            ExprKind::Deref(pointer) => self.room_at(pointer, of_member),
            _ => None,
        }
    }

    /// The size of every object of the type.
    pub(super) fn settled_size(&self, ty: Ty) -> Option<i64> {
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
