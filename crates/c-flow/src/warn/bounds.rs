//! Accesses outside an object: `-Warray-bounds`, `-Wzero-length-bounds` and `-Waggressive-loop-optimizations`.
//! And an array that is too large for the stack.

use quad_base::{Diagnostic, Warning, counted};
use quad_c_frontend::ast::{BinaryOp, ExprId, ExprKind};
use quad_c_frontend::types::{Length, RecordKind, TypeKind};
use quad_c_frontend::unit::DeclId;

use super::with_origin;
use crate::condition::unwidened;
use crate::value::{Range, Value};
use crate::walk::Walk;

/// The length of `array`, unless it ends a struct that may have been allocated with more room.
pub fn declared_length(walk: &Walk, array: ExprId) -> Option<u64> {
    let unit = walk.unit;
    let (_, length) = unit.fixed_array(walk.node(array).ty)?;
    match walk.node(array).kind {
        ExprKind::Member { base, member, .. } => {
            let record = unit.types.record(walk.node(base).ty)?;
            let is_last = record.kind == RecordKind::Union
                || record.members.iter().next_back() == Some(member);
            (!is_last || length > 1 && unit.whole_variable(base).is_some()).then_some(length)
        }
        ExprKind::Deref(_) => None,
        _ => (length > 0).then_some(length),
    }
}

/// `-Wvla-larger-than`, as the variable `id` is declared.
pub fn variable_array(walk: &mut Walk, id: DeclId) {
    let (types, decl) = (&walk.unit.types, &walk.unit.decls[id]);
    if let TypeKind::Array(element, Length::Variable(variable)) = types.kind(decl.ty)
        && let Some((assigned, length)) = walk.pending.length
        && assigned == variable
        && let Some(length) = length.range()
    {
        let size = length.low.saturating_mul(types.size(element).into());
        if size > walk.session.warnings.largest_variable_array.into() {
            let name = walk.name(id);
            let message =
                format!("'{name}' takes at least {size} bytes of the stack, which is too many");
            walk.report(Diagnostic::named(
                Warning::VlaLargerThan,
                decl.loc.span(name.len()),
                message,
            ));
        }
    }
}

/// The bytes from `address` to the end of its object.
pub fn room(walk: &Walk, address: Value) -> Option<i128> {
    let Value::Address(object, Some(offset)) = address else {
        return None;
    };
    Some(walk.tables.objects[object].size.exact()? - i128::from(offset))
}

/// `element` is a subscript of what is at `base`.
pub fn subscript(
    walk: &mut Walk,
    element: ExprId,
    base: Value,
    index: Value,
    is_accessed: bool,
) -> Option<()> {
    let range = index.range()?;
    let node = walk.node(element);
    let ExprKind::Subscript { pointer, index } = node.kind else {
        return None;
    };
    let length = match (walk.unit.ast.decayed(pointer), base) {
        (Some(array), _) => declared_length(walk, array)?.into(),
        (None, Value::Address(_, Some(0))) if is_accessed && walk.unit.types.is_scalar(node.ty) => {
            room(walk, base)? / i128::from(walk.unit.types.size(node.ty))
        }
        _ => return None,
    };
    // The address just past the end may be taken.
    let valid = Range {
        low: 0,
        high: length - i128::from(is_accessed),
    };
    if valid.contains(range) {
        return None;
    }
    let describe = |walk: &Walk, warning, index: String| {
        let message = format!(
            "the index {index} is outside this array of {}",
            counted(length as usize, "element")
        );
        let finding = Diagnostic::named(warning, node.loc, message);
        match base {
            Value::Address(object, _) => with_origin(walk, finding, object),
            _ => finding,
        }
    };
    if range.high < 0 || range.low > valid.high {
        let warning = if length == 0 && walk.unit.ast.decayed(pointer).is_some() {
            Warning::ZeroLengthBounds
        } else {
            Warning::ArrayBounds
        };
        walk.report(describe(walk, warning, range.to_string()));
        return None;
    }
    let position = counter_of(walk, index)?;
    let worst = if range.low < 0 { range.low } else { range.high };
    let finding = describe(
        walk,
        Warning::AggressiveLoopOptimizations,
        worst.to_string(),
    );
    let counter = &walk.counters[position];
    let note = format!(
        "this loop takes '{}' through {}",
        walk.name(counter.variable),
        counter.range
    );
    let finding = finding.with_note(counter.loc, note);
    if walk.state.is_reachable {
        walk.counters[position].findings.push(finding);
    }
    Some(())
}

/// The counter that `index` is, plus or minus a constant, if this point is reached in each of its rounds.
fn counter_of(walk: &Walk, index: ExprId) -> Option<usize> {
    let mut index = walk.unit.ast.as_loaded(index);
    if let ExprKind::Binary {
        op: BinaryOp::Add | BinaryOp::Subtract,
        left,
        right,
        ..
    } = walk.node(index).kind
    {
        walk.unit.constant(right)?;
        index = unwidened(walk, left);
    }
    let (variable, _) = walk.read_variable(index)?;
    walk.counters
        .iter()
        .rposition(|counter| counter.variable == variable && counter.stretch == walk.state.stretch)
}

/// `object`, which is at `address`, is read or written.
pub fn access(walk: &mut Walk, object: ExprId, address: Value) -> Option<()> {
    let Value::Address(whole, Some(offset)) = address else {
        return None;
    };
    let node = walk.node(object);
    let types = &walk.unit.types;
    let is_bit_field = match node.kind {
        ExprKind::Member { member, .. } => types.members[member].bit_field.is_some(),
        _ => false,
    };
    let size = if is_bit_field { 1 } else { types.size(node.ty) };
    let total = walk.tables.objects[whole].size.exact()?;
    if offset < 0 || i128::from(offset) + i128::from(size) > total {
        let message = format!(
            "this uses {} at offset {offset} of an object that has {total}",
            counted(size as usize, "byte")
        );
        walk.report(with_origin(
            walk,
            Diagnostic::named(Warning::ArrayBounds, node.loc, message),
            whole,
        ));
    }
    Some(())
}
