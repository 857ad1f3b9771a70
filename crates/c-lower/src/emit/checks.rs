//! What only C's types can tell the checks: the bounds of members and rows, and the values that a type or an attribute forbids.

use quad_base::Symbol;
use quad_c_frontend::ast::{ExprId, ExprKind};
use quad_c_frontend::attribute::{Attribute, Attributes};
use quad_c_frontend::types::{IntKind, Length, RecordKind, Ty, TypeKind};
use quad_fault::Check;
use quad_ir::{Comparison, Conversion, Op, Type, VIOLATION, Value};

use super::{Emitter, Lvalue, Operand};

fn bound(out: &mut Emitter, array: Lvalue, name: Symbol, padding: Option<u8>) -> Lvalue {
    let size = out.types.size(array.ty) as u32;
    let address = array.address(out);
    let op = Op::Bound {
        address,
        size,
        name,
        padding,
    };
    Lvalue {
        base: out.builder.emit(op, Type::Ptr),
        offset: 0,
        ..array
    }
}

/// Confines pointers into `array` to it, if `expr` names it as a member.
pub fn bound_member(out: &mut Emitter, array: Lvalue, expr: ExprId) -> Lvalue {
    if !out.is_checked() {
        return array;
    }
    let types = out.types;
    let ExprKind::Member { base, member, .. } = out.node(expr).kind else {
        return array;
    };
    let whole = out.node(base).ty;
    let Some(record) = types.record(whole) else {
        return array;
    };
    let size = types.size(array.ty);
    // A constant address comes from a hand-written `offsetof`.
    if record.kind == RecordKind::Union || size == 0 || out.known(array.base).is_some() {
        return array;
    }
    let name = types.members[member].name.unwrap_or(Symbol::EMPTY);
    if record.members.iter().next_back() != Some(member) {
        return bound(out, array, name, None);
    }
    // A last member with one element is nearly always meant to be longer.
    let may_be_meant = matches!(types.kind(array.ty), TypeKind::Array(_, Length::Fixed(2..)));
    match u8::try_from(types.size(whole) - types.members[member].offset - size) {
        Ok(padding) if out.options.is_instrumented && may_be_meant => {
            bound(out, array, name, Some(padding))
        }
        _ => array,
    }
}

/// Confines a subscript to `array`, if `expr` names that as a row of another array.
pub fn bound_row(out: &mut Emitter, array: Lvalue, expr: ExprId) -> Lvalue {
    let is_row = matches!(out.node(expr).kind, ExprKind::Subscript { .. });
    let has_size = !out.types.has_variable_size(array.ty)
        && (1..=u32::MAX.into()).contains(&out.types.size(array.ty));
    if out.options.is_instrumented && is_row && has_size {
        return bound(out, array, Symbol::EMPTY, None);
    }
    array
}

/// A pointer that is cast to point to a struct may have been moved there from one of its members, as `container_of` does.
pub fn after_cast(out: &mut Emitter, value: Value, from: Ty, to: Ty) -> Value {
    let is_to_record = |ty: Ty| {
        out.types
            .pointee(ty)
            .is_some_and(|target| out.types.record(target).is_some())
    };
    if !out.options.is_instrumented
        || !is_to_record(to)
        || out.types.pointee(from).is_none()
        || is_to_record(from)
    {
        return value;
    }
    if out.builder.function.op(value).is_floating() {
        return value;
    }
    out.builder.emit(Op::Unbound(value), Type::Ptr)
}

fn report_if(out: &mut Emitter, check: Check, condition: Value, number: Value) {
    let check = out.builder.integer(Type::I32, check as i64);
    let number = out
        .builder
        .resize(number, Type::I64, Conversion::ZeroExtend);
    out.call_library(VIOLATION, &[condition, check, number], Type::Void);
}

pub fn require_nonzero(out: &mut Emitter, check: Check, value: Value, detail: i64) {
    if out.options.checks.has(check) {
        let is_zero = out.builder.compare_with(Comparison::Equal, value, 0);
        let detail = out.size(detail);
        report_if(out, check, is_zero, detail);
    }
}

/// `value` has just been loaded as a `ty`.
#[inline]
pub fn require_valid(out: &mut Emitter, value: Value, ty: Ty) {
    if out.options.checks.has(Check::BoolValue) && out.types.integer(ty) == Some(IntKind::Bool) {
        let is_other = out.builder.compare_with(Comparison::UGreater, value, 1);
        report_if(out, Check::BoolValue, is_other, value);
    }
}

pub fn require_length(out: &mut Emitter, length: Value) {
    let is_empty = out.builder.compare_with(Comparison::SLessEqual, length, 0);
    report_if(out, Check::ArrayLength, is_empty, length);
}

/// For a call of a function that has these attributes.
pub fn require_arguments(out: &mut Emitter, attributes: &Attributes, arguments: &[Operand]) {
    let mut positions = 0;
    for attribute in attributes.iter() {
        if let Attribute::NonNull(bits) = attribute {
            positions |= bits;
        }
    }
    for (position, argument) in arguments.iter().enumerate().take(64) {
        if positions & 1 << position != 0 && out.types.pointee(argument.ty).is_some() {
            require_nonzero(
                out,
                Check::NullArgument,
                argument.value,
                position as i64 + 1,
            );
        }
    }
}
