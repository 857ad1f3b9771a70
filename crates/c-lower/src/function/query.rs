//! The builtins that ask about an expression without running it. What lowering cannot answer becomes a call that the
//! optimiser answers.

use quad_c_frontend::ast::{ExprId, ExprKind};
use quad_c_frontend::builtin::Builtin::{IsConstant, ObjectSize};
use quad_c_frontend::constant::Evaluator;
use quad_c_frontend::types::Qualifiers;
use quad_ir::object_size::{ASK, Question};
use quad_ir::{IS_CONSTANT, Type, Value};

use super::Lowering;
use super::variables::Local;
use crate::builtin::object_size::{Room, may_have_effect};
use crate::emit::conversion::widen;

/// `__builtin_object_size` and `__builtin_dynamic_object_size`
pub(super) fn object_size(
    walk: &mut Lowering,
    pointer: ExprId,
    mode: ExprId,
    is_dynamic: bool,
) -> Value {
    let mode = Evaluator::new(walk.out.unit).number(mode).unwrap_or(0);
    let question = Question {
        is_dynamic,
        ..Question::from_bits(mode as i64)
    };
    let room = Room {
        out: &walk.out,
        known_value: &|id| walk.frame.variables.known_value(id),
    };
    // Without marks, an argument of an inlined function no longer shows which member it points to.
    let hides_member = mode == 3 && walk.frame.caller.is_some();
    if !hides_member && let Some(bytes) = room.at(pointer, question.is_about_member) {
        return walk.out.size(bytes.max(0));
    }
    if !walk.out.is_optimized() || may_have_effect(walk.out.unit, pointer) {
        return walk.out.size(question.unknown());
    }
    let pointer = walk.value(pointer);
    let out = &mut walk.out;
    let bits = out.builder.integer(Type::I32, question.bits());
    out.call_library(ASK, &[pointer, bits], out.size_type())
}

/// `__builtin_constant_p`
pub(super) fn is_constant(walk: &mut Lowering, expr: ExprId) -> Value {
    let is_known = Evaluator::new(walk.out.unit).is_known(expr) || is_known_here(walk, expr);
    if !is_known && optimizer_may_know(walk, expr) {
        let operand = walk.operand(expr);
        let value = widen(&mut walk.out, operand.value, operand.ty);
        return walk.out.call_library(IS_CONSTANT, &[value], Type::I32);
    }
    walk.out.builder.integer(Type::I32, is_known.into())
}

/// Whether inlining has made `expr` a constant.
fn is_known_here(walk: &mut Lowering, expr: ExprId) -> bool {
    if walk.frame.caller.is_none() || !is_simple(walk, expr, false) {
        return false;
    }
    let value = walk.value(expr);
    walk.out.builder.function.constant(value).is_some()
}

fn optimizer_may_know(walk: &mut Lowering, expr: ExprId) -> bool {
    let ty = walk.out.value_type(walk.out.node(expr).ty);
    walk.out.is_optimized() && (ty.is_integer() || ty.is_float()) && is_simple(walk, expr, true)
}

/// Whether `expr` is made of constants, the known values of an inlined body and perhaps scalar locals, and so has no
/// effect.
fn is_simple(walk: &mut Lowering, expr: ExprId, allows_locals: bool) -> bool {
    use ExprKind::*;
    let unit = walk.out.unit;
    let mut pending = vec![expr];
    while let Some(expr) = pending.pop() {
        let node = walk.out.node(expr);
        if let Binary { op, right, .. } = node.kind
            && op.ir_op(unit.types.number_class(node.ty)).is_division()
            && !is_safe_divisor(walk, right)
        {
            return false;
        }
        match node.kind {
            Integer(_) | Bits(_) | Enumerator(_) => {}
            Builtin {
                builtin: IsConstant | ObjectSize { .. },
                ..
            } => {}
            Name(decl) => {
                let is_plain =
                    walk.out.scalar(node.ty).is_some() && !node.ty.is(Qualifiers::VOLATILE);
                match walk.frame.variables.get(decl) {
                    Some(Local::Known(_)) => {}
                    Some(_) if allows_locals && is_plain => {}
                    _ => return false,
                }
            }
            Cast { .. }
            | Unary(..)
            | Binary { .. }
            | Compare(..)
            | And(..)
            | Or(..)
            | Conditional { .. }
            | PointerOffset { .. } => unit
                .ast
                .for_each_operand(expr, |operand| pending.push(operand)),
            _ => return false,
        }
    }
    true
}

fn is_safe_divisor(walk: &mut Lowering, expr: ExprId) -> bool {
    if !is_simple(walk, expr, false) {
        return false;
    }
    let divisor = walk.value(expr);
    matches!(walk.out.known(divisor), Some(1..))
}
