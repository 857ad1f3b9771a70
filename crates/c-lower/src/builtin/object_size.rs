//! What an expression shows of the answer to `__builtin_object_size`. The rest is left to the optimiser.
//!
//! ```c
//! struct { char a[8], b[8]; } s;
//! __builtin_object_size(&s.a[2], 0)    // 14, to the end of the object
//! __builtin_object_size(&s.a[2], 1)    // 6, to the end of the member
//! ```

use quad_c_frontend::Unit;
use quad_c_frontend::ast::{CastKind, ExprId, ExprKind};
use quad_c_frontend::constant::Evaluator;
use quad_c_frontend::types::{Length, Qualifiers, RecordKind, Ty, TypeKind, Types};
use quad_c_frontend::unit::{DeclId, State};
use quad_ir::{Definition, Op, Value};

use crate::emit::Emitter;
use crate::shape;

/// Measures the bytes from an address to the end of its object, or of its member.
pub struct Room<'e, 'a> {
    pub out: &'e Emitter<'a>,
    /// The value of a parameter of an inlined function.
    pub known_value: &'e dyn Fn(DeclId) -> Option<Value>,
}

impl Room<'_, '_> {
    pub fn at(&self, pointer: ExprId, of_member: bool) -> Option<i64> {
        match self.out.node(pointer).kind {
            ExprKind::AddressOf(object) => self.in_object(object, of_member),
            ExprKind::PointerOffset {
                pointer,
                index,
                is_subtraction: false,
            } => self.after(pointer, index, of_member),
            ExprKind::Cast { kind, operand, .. } => match (kind, self.out.node(operand).kind) {
                (CastKind::Retype, _) => self.at(operand, of_member),
                (CastKind::Decay, _) => self.in_object(operand, of_member),
                (CastKind::Load, ExprKind::Name(decl)) => self.at_value((self.known_value)(decl)?),
                _ => None,
            },
            _ => None,
        }
    }

    /// `pointer + index`
    fn after(&self, pointer: ExprId, index: ExprId, of_member: bool) -> Option<i64> {
        let element = self.out.pointee(self.out.node(pointer).ty);
        if self.out.types.has_variable_size(element) {
            return None;
        }
        let index = u32::try_from(Evaluator::new(self.out.unit).number(index)?).ok()?;
        let skipped = i64::from(index).checked_mul(self.out.types.size(element) as i64)?;
        self.at(pointer, of_member)?.checked_sub(skipped)
    }

    fn in_object(&self, object: ExprId, of_member: bool) -> Option<i64> {
        let unit = self.out.unit;
        let node = self.out.node(object);
        match node.kind {
            ExprKind::Name(decl) if unit.decls[decl].state < State::Tentative => None,
            ExprKind::Name(_) | ExprKind::String(_) | ExprKind::CompoundLiteral { .. } => {
                settled_size(&unit.types, node.ty)
            }
            ExprKind::Member { base, member, .. } => {
                let rest = self.in_object(base, false)? - unit.types.members[member].offset as i64;
                match member_size(unit, object) {
                    Some(size) if of_member => Some(size.min(rest)),
                    _ => Some(rest),
                }
            }
            ExprKind::Subscript { pointer, index } => self.after(pointer, index, of_member),
            ExprKind::Deref(pointer) => self.at(pointer, of_member),
            _ => None,
        }
    }

    /// Of an argument of an inlined function, only the IR is left.
    fn at_value(&self, address: Value) -> Option<i64> {
        let function = &self.out.builder.function;
        let globals = &self.out.globals;
        match function.op(address) {
            Op::SlotAddress(slot) => Some(function.slots[slot].size.into()),
            Op::Offset { base, index, scale } => {
                let bytes = function.integer(index)?.checked_mul(scale.into())?;
                if bytes < 0 {
                    return None;
                }
                Some(self.at_value(base)? - bytes)
            }
            Op::GlobalAddress { global, offset } => {
                if let Definition::Data(data) = &globals.table[global.id].definition {
                    return Some(data.size as i64 - i64::from(offset));
                }
                let decl = &self.out.unit.decls[globals.decl_of(global.id)?];
                if decl.state < State::Tentative {
                    return None;
                }
                Some(settled_size(self.out.types, decl.ty)? - i64::from(offset))
            }
            _ => None,
        }
    }
}

/// The builtins do not evaluate their operand, so only one that does nothing can be shown to the optimiser.
pub fn may_have_effect(unit: &Unit, expr: ExprId) -> bool {
    use ExprKind::*;
    let ast = &unit.ast;
    let mut pending = vec![expr];
    while let Some(expr) = pending.pop() {
        let kind = ast.exprs[expr].kind;
        if let Cast {
            kind: CastKind::Load,
            operand,
            ..
        } = kind
            && ast.exprs[operand]
                .ty
                .is(Qualifiers::VOLATILE | Qualifiers::ATOMIC)
        {
            return true;
        }
        match kind {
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
            | Conditional { .. } => ast.for_each_operand(expr, |operand| pending.push(operand)),
            _ => return true,
        }
    }
    false
}

/// The size of every object of the type, if they all have one size.
pub(super) fn settled_size(types: &Types, ty: Ty) -> Option<i64> {
    match types.kind(ty) {
        _ if types.has_variable_size(ty) => None,
        TypeKind::Array(_, Length::Unknown) | TypeKind::Function(_) => None,
        TypeKind::Record(id) if types.records[id].has_flexible_member => None,
        _ => Some(types.size(ty) as i64),
    }
}

/// The size of a member, unless programs use it as longer than its type says.
pub(super) fn member_size(unit: &Unit, member: ExprId) -> Option<i64> {
    let ty = unit.ast.exprs[member].ty;
    if shape::scalar(&unit.types, ty).is_none() && ends_its_block(unit, member) {
        return None;
    }
    // One without bytes only names an offset.
    settled_size(&unit.types, ty).filter(|&size| size > 0)
}

/// Whether nothing follows `object` in a struct that a pointer leads to, so that its block may go on.
fn ends_its_block(unit: &Unit, mut object: ExprId) -> bool {
    let exprs = &unit.ast.exprs;
    loop {
        match exprs[object].kind {
            ExprKind::Member { base, member, .. } => {
                let Some(record) = unit.types.record(exprs[base].ty) else {
                    return true;
                };
                let is_last = record.members.iter().next_back() == Some(member);
                if record.kind != RecordKind::Union && !is_last {
                    return false;
                }
                object = base;
            }
            ExprKind::Subscript { pointer, .. } => match unit.ast.decayed(pointer) {
                Some(array) => object = array,
                None => return true,
            },
            ExprKind::Name(_) => return false,
            _ => return true,
        }
    }
}
