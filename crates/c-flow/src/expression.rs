//! Evaluates expressions on facts.

use quad_base::limits::with_stack;
use quad_c_frontend::ast::{BinaryOp, CastKind, ExprId, ExprKind, UnaryOp};
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::types::{IntKind, Ty};
use quad_c_frontend::unit::{DeclId, State as Definedness};
use smallvec::SmallVec;

use crate::state::Fact;
use crate::value::{Origin, Range, Value};
use crate::walk::Walk;
use crate::warn::{bounds, ending, library, lifetime, strings};
use crate::{condition, statement};

#[inline]
pub fn evaluate(walk: &mut Walk, expr: ExprId) -> Value {
    let node = walk.node(expr);
    match node.kind {
        ExprKind::Integer(value) => Value::exactly(
            walk.unit
                .types
                .integer(node.ty)
                .map_or(value.into(), |kind| kind.wrap(value.into())),
        ),
        ExprKind::Cast {
            kind: CastKind::Load,
            operand,
            ..
        } if let ExprKind::Name(id) = walk.node(operand).kind => read_variable(walk, id, expr),
        _ => with_stack(|| compound(walk, expr)),
    }
}

fn read_variable(walk: &mut Walk, id: DeclId, expr: ExprId) -> Value {
    let decl = &walk.unit.decls[id];
    if !walk.unit.types.is_scalar(decl.ty) {
        return Value::Unknown;
    }
    match walk.slot(id, expr) {
        Some(slot) => {
            lifetime::read(walk, id, slot, expr);
            walk.value_in(slot)
        }
        None if decl.is_constant() && walk.range_of(decl.ty).is_some() => walk
            .unit
            .folded(expr)
            .map_or(Value::Unknown, Value::exactly),
        None => Value::Unknown,
    }
}

fn compound(walk: &mut Walk, expr: ExprId) -> Value {
    use ExprKind::*;
    let unit = walk.unit;
    let ty = walk.node(expr).ty;
    match walk.node(expr).kind {
        Enumerator(_) => unit.constant(expr).map_or(Value::Unknown, Value::exactly),
        Cast {
            kind: CastKind::Load,
            operand,
            ..
        } => {
            let place = access(walk, operand);
            if unit.types.is_scalar(ty) {
                lifetime::read_block(walk, operand, place);
                lifetime::read_part(walk, operand);
            }
            literal_character(walk, place, ty).unwrap_or_else(|| bit_field_range(walk, operand))
        }
        Cast {
            kind: CastKind::Decay,
            operand: object,
            ..
        }
        | AddressOf(object) => {
            touch(walk, object);
            address(walk, object, false)
        }
        Cast { operand, .. } => {
            let value = evaluate(walk, operand);
            convert(walk, value, operand, ty)
        }
        Unary(UnaryOp::Negate, operand) => {
            let value = evaluate(walk, operand);
            arithmetic(walk, BinaryOp::Subtract, Value::NULL, value, ty)
        }
        Binary {
            op, left, right, ..
        } => {
            let left = evaluate(walk, left);
            let right = evaluate(walk, right);
            arithmetic(walk, op, left, right, ty)
        }
        PointerOffset {
            pointer,
            index,
            is_subtraction,
        } => {
            let base = evaluate(walk, pointer);
            let count = evaluate(walk, index).exact();
            base.moved(
                count
                    .and_then(|count| count.checked_mul(stride(walk, ty)?))
                    .map(|bytes| if is_subtraction { -bytes } else { bytes }),
            )
        }
        Compare(..) | And(..) | Or(..) | Unary(UnaryOp::Not, _) if ty == Ty::INT => {
            match condition::either(walk, expr, |_| (), |_| ()) {
                [Some(()), Some(())] => Value::TRUTH,
                [is_true, _] => Value::exactly(is_true.is_some().into()),
            }
        }
        Conditional {
            condition,
            if_true,
            if_false,
        } => match condition::either(
            walk,
            condition,
            |walk| evaluate(walk, if_true),
            |walk| evaluate(walk, if_false),
        ) {
            [Some(one), Some(other)] => one.join(other),
            [one, other] => one.or(other).unwrap_or(Value::Unknown),
        },
        // `sizeof *rows` does not read what it measures.
        Comma(left, right)
            if matches!(walk.node(right).kind, SizeOf(_)) && !unit.has_effects(left) =>
        {
            Value::Unknown
        }
        Comma(left, right) => {
            evaluate(walk, left);
            evaluate(walk, right)
        }
        Assign {
            target,
            value: source,
            ..
        } => {
            let value = evaluate(walk, source);
            store(walk, target, source, value, expr)
        }
        Update {
            target,
            operand,
            result,
            is_postfix,
        } => update(walk, target, operand, result, is_postfix, expr),
        Call { .. } | Builtin { .. } => call(walk, expr),
        Statements(block) => {
            statement::statement(walk, block);
            Value::Unknown
        }
        _ => {
            unit.ast
                .for_each_operand(expr, |operand| _ = evaluate(walk, operand));
            Value::Unknown
        }
    }
}

/// Macros walk a literal with a chain of `?:`, and only its characters tell which arms run.
fn literal_character(walk: &Walk, place: Value, ty: Ty) -> Option<Value> {
    let Value::Address(object, Some(offset)) = place else {
        return None;
    };
    let Origin::Literal(text) = walk.tables.objects[object].origin else {
        return None;
    };
    let types = &walk.unit.types;
    let kind = types.integer(ty).filter(|_| types.size(ty) == 1)?;
    let &byte = walk.unit.strings[text].get(usize::try_from(offset).ok()?)?;
    Some(Value::exactly(kind.wrap(byte.into())))
}

fn bit_field_range(walk: &Walk, object: ExprId) -> Value {
    let types = &walk.unit.types;
    if let ExprKind::Member { member, .. } = walk.node(object).kind
        && let Some(field) = types.members[member].bit_field
        && !types.is_signed(types.members[member].ty)
        && field.width < 32
    {
        return Value::Number(Range {
            low: 0,
            high: (1 << field.width) - 1,
        });
    }
    Value::Unknown
}

/// The size of what a pointer of type `ty` points to.
fn stride(walk: &Walk, ty: Ty) -> Option<i128> {
    let types = &walk.unit.types;
    let target = types.pointee(ty)?;
    (types.is_complete(target) && !types.has_variable_size(target))
        .then(|| types.size(target).into())
}

/// `value`, which is that of `operand`, as the type `to`.
fn convert(walk: &Walk, value: Value, operand: ExprId, to: Ty) -> Value {
    let types = &walk.unit.types;
    let Some(all) = walk.range_of(to) else {
        let stays_pointer = types.pointee(to).is_some()
            && (value == Value::NULL || matches!(value, Value::Address(..)));
        return if stays_pointer { value } else { Value::Unknown };
    };
    match (value, walk.range(value, operand), types.integer(to)) {
        (Value::Length(..), ..) if types.size(to) >= 4 => value,
        (_, Some(range), _) if all.contains(range) => Value::Number(range),
        (_, _, Some(IntKind::Bool)) => value
            .exact()
            .map_or(Value::TRUTH, |number| Value::exactly((number != 0).into())),
        (Value::Number(range), _, _)
            if range.high < 0 && all.low == 0 && -range.low <= all.high =>
        {
            Value::Number(Range {
                low: range.low + all.high + 1,
                high: range.high + all.high + 1,
            })
        }
        (_, _, Some(kind)) => value
            .exact()
            .map_or(Value::Unknown, |number| Value::exactly(kind.wrap(number))),
        _ => Value::Unknown,
    }
}

fn arithmetic(walk: &Walk, op: BinaryOp, left: Value, right: Value, ty: Ty) -> Value {
    let Some(all) = walk.range_of(ty) else {
        return Value::Unknown;
    };
    match (left, op, right.exact()) {
        (Value::Length(..), BinaryOp::Multiply, Some(1)) => return left,
        (Value::Length(object, extra), BinaryOp::Add, Some(more @ 0..1024)) => {
            return Value::Length(object, extra + more as i64);
        }
        (Value::Unknown, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply, _) => {
            return Value::Unknown;
        }
        _ => {}
    }
    match left
        .range()
        .unwrap_or(all)
        .apply(op, right.range().unwrap_or(all))
    {
        Some(range) if all.contains(range) => Value::Number(range),
        _ => Value::Unknown,
    }
}

/// `object` may be changed in a way that is not followed.
pub fn touch(walk: &mut Walk, object: ExprId) {
    if let Some(variable) = walk.variables.holder(walk.unit, object)
        && let Some(slot) = variable.slot
    {
        walk.state.set(slot, Fact::default());
    }
}

/// `object` is read or written. Gives its address, unless that is wrong.
fn access(walk: &mut Walk, object: ExprId) -> Value {
    let earlier = walk.findings.len();
    let place = address(walk, object, true);
    if walk.findings.len() == earlier {
        bounds::access(walk, object, place);
    }
    if walk.findings.len() == earlier {
        place
    } else {
        Value::Unknown
    }
}

/// Evaluates what leads to `object`, and gives its address.
fn address(walk: &mut Walk, object: ExprId, is_accessed: bool) -> Value {
    let unit = walk.unit;
    let node = walk.node(object);
    match node.kind {
        ExprKind::Name(id) if unit.decls[id].is_variable() => variable_address(walk, id),
        ExprKind::Name(_) => Value::Unknown,
        ExprKind::String(text) => walk.new_object(
            Origin::Literal(text),
            Value::exactly(unit.strings[text].len() as i128),
            node.loc,
        ),
        ExprKind::Member { base, member, .. } => with_stack(|| address(walk, base, is_accessed))
            .moved(Some(unit.types.members[member].offset.into())),
        ExprKind::Deref(pointer) => {
            if is_accessed {
                lifetime::use_pointer(walk, pointer);
            }
            evaluate(walk, pointer)
        }
        ExprKind::Subscript { pointer, index } => {
            let base = match unit.ast.decayed(pointer) {
                Some(array) => with_stack(|| address(walk, array, is_accessed)),
                None => {
                    if is_accessed {
                        lifetime::use_pointer(walk, pointer);
                    }
                    evaluate(walk, pointer)
                }
            };
            let count = evaluate(walk, index);
            bounds::subscript(walk, object, base, count, is_accessed);
            base.moved(
                count
                    .exact()
                    .and_then(|count| count.checked_mul(stride(walk, walk.node(pointer).ty)?)),
            )
        }
        _ => {
            evaluate(walk, object);
            Value::Unknown
        }
    }
}

fn variable_address(walk: &mut Walk, id: DeclId) -> Value {
    if let Some(&object) = walk.objects.get(&id) {
        return Value::Address(object, Some(0));
    }
    let decl = &walk.unit.decls[id];
    let types = &walk.unit.types;
    let origin = if decl.is_automatic() {
        Origin::Local(id)
    } else {
        Origin::Static(id)
    };
    // A symbol that is only declared may be a mark that the linker sets in something larger.
    let is_sized = types.is_complete(decl.ty)
        && !types.has_variable_size(decl.ty)
        && !types.has_flexible_member(decl.ty)
        && (decl.state != Definedness::Declared || types.is_array(decl.ty));
    let size = if is_sized && types.size(decl.ty) > 0 {
        Value::exactly(types.size(decl.ty).into())
    } else {
        Value::Unknown
    };
    let address = walk.new_object(origin, size, decl.loc);
    if let Value::Address(object, _) = address {
        walk.objects.insert(id, object);
    }
    address
}

/// The node `at` stores `value`, which is that of `source`, in `target`. Gives what `target` then holds.
fn store(walk: &mut Walk, target: ExprId, source: ExprId, value: Value, at: ExprId) -> Value {
    walk.effects += 1;
    if let ExprKind::Name(id) = walk.node(target).kind
        && walk.unit.types.is_scalar(walk.node(target).ty)
    {
        if walk.unit.decls[id].name == quad_base::Symbol::EMPTY {
            walk.pending.length = Some((id, value));
        }
        assign_variable(walk, id, source, value, at);
        lifetime::stored(walk, target, value, at);
        return value;
    }
    let place = access(walk, target);
    if matches!(walk.node(at).kind, ExprKind::Update { .. }) {
        lifetime::read_block(walk, target, place);
    }
    walk.pending.fresh_block = None;
    if lifetime::set_member(walk, target).is_none() {
        touch(walk, target);
    }
    lifetime::stored(walk, target, value, at);
    strings::stored(walk, target);
    // A bit-field may cut the value short.
    if value.range().is_some() {
        Value::Unknown
    } else {
        value
    }
}

pub fn assign_variable(walk: &mut Walk, id: DeclId, source: ExprId, mut value: Value, at: ExprId) {
    let Some(slot) = walk.slot(id, at) else {
        return;
    };
    let unit = walk.unit;
    // A copy of a pointer shares the fate of the original.
    if value == Value::Unknown
        && unit.types.pointee(unit.decls[id].ty).is_some()
        && let Some((_, original)) = walk.read_variable(unit.uncast(source))
    {
        value = walk.new_object(Origin::Unknown, Value::Unknown, walk.node(source).loc);
        walk.learn(original, value);
    }
    let fact = walk.tables.holding(value);
    walk.state.set(slot, fact);
    let comes_from_outside = unit.call(unit.uncast(source)).is_some_and(|call| {
        !matches!(
            call.library_name(unit, &walk.session.names),
            b"" | b"realloc"
        )
    });
    let may_be_skipped = !walk.gotos.is_empty() || walk.breaks.state.is_reachable;
    if let Some(variable) = walk.variables.get_mut(id) {
        variable.is_flag |= walk.depth > variable.depth || may_be_skipped && source != at;
        variable.is_fresh = comes_from_outside && !variable.is_flag;
    }
}

fn update(
    walk: &mut Walk,
    target: ExprId,
    operand: ExprId,
    result: ExprId,
    is_postfix: bool,
    at: ExprId,
) -> Value {
    let amount = evaluate(walk, operand);
    let ExprKind::Name(id) = walk.node(target).kind else {
        lifetime::read_part(walk, target);
        return store(walk, target, at, Value::Unknown, at);
    };
    let ty = walk.node(target).ty;
    let old = read_variable(walk, id, at);
    let new = match walk.node(result).kind {
        ExprKind::Binary { op, .. } if amount.range().is_some() => {
            arithmetic(walk, op, old, amount, ty)
        }
        ExprKind::PointerOffset { is_subtraction, .. } => {
            let count = amount
                .exact()
                .map(|count| if is_subtraction { -count } else { count });
            old.moved(count.and_then(|count| count.checked_mul(stride(walk, ty)?)))
        }
        _ => Value::Unknown,
    };
    store(walk, target, at, new, at);
    if is_postfix { old } else { new }
}

fn call(walk: &mut Walk, expr: ExprId) -> Value {
    let unit = walk.unit;
    let Some(call) = unit.call(expr) else {
        return Value::Unknown;
    };
    if matches!(
        call.builtin,
        Some(Builtin::IsConstant | Builtin::ObjectSize { .. })
    ) {
        return unit.folded(expr).map_or(Value::Unknown, Value::exactly);
    }
    if let (ExprKind::Call { callee, .. }, None) = (walk.node(expr).kind, call.function) {
        evaluate(walk, callee);
    }
    let contract = library::contract(call.library_name(unit, &walk.session.names));
    // Evaluating an array's name forgets the string in it.
    let texts = if contract.is_some() {
        strings::before_call(walk, call)
    } else {
        SmallVec::new()
    };
    let mut values: SmallVec<[Value; 6]> = SmallVec::new();
    for &argument in call.arguments {
        lifetime::use_pointer(walk, argument);
        lifetime::lend(walk, call, argument);
        values.push(evaluate(walk, argument));
    }
    walk.effects += 1;
    let fresh_block = walk.pending.fresh_block.take();
    let result = library::called(
        walk,
        &library::Arguments {
            call,
            values: &values,
            texts: &texts,
        },
        contract,
    );

    let attributes = call
        .function
        .map(|function| &unit.decls[function].attributes);
    let has = |attribute| attributes.is_some_and(|attributes| attributes.has(attribute));
    // Types do not record `noreturn`, so once one pointer has it, any might.
    let is_indirect = call.function.is_none() && call.builtin.is_none();
    if has(Attribute::NoReturn)
        || is_indirect && unit.has_noreturn_pointer
        || matches!(
            call.builtin,
            Some(Builtin::Trap | Builtin::Unreachable | Builtin::LongJump)
        )
    {
        walk.pending.fresh_block = fresh_block;
        ending::stops(walk);
    } else if has(Attribute::ReturnsTwice) || call.builtin == Some(Builtin::SetJump) {
        walk.forget_all();
    } else if call.builtin.is_none() && contract.is_none() {
        ending::called(walk, call);
    }
    result
}
