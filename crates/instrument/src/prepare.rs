//! Brings a function into the form that is checked: small aggregates travel as scalars, and scalar variables are SSA
//! values. Nothing here relies on the program being right.

use quad_base::{IdVec, Symbol};
use quad_ir::edit::Replacements;
use quad_ir::{
    Access, BlockId, Builder, Definition, Function, Module, Op, Slot, SlotId, Type, Typed, Value,
};
use quad_runtime::interface::Storage;

use crate::Options;
use crate::body::{Body, Role};
use crate::tables::{Description, Tables};

/// A `memcpy` or `memset` of at most this many bytes is done in place, as programs mean it to be.
const LARGEST_INLINE: i64 = 32;

pub fn prepare(
    function: Function,
    module: &Module,
    options: &Options,
    tables: &mut Tables,
) -> Body {
    let mut body = Body::new(quad_ir::split_aggregates(function, options.target));
    quad_ir::add_landings(&mut body.function);
    describe_slots(&mut body, module, tables);
    find_parameters(&mut body);
    mark_choices(&mut body);
    if !options.ignores_builtins {
        expand_small_copies(&mut body, module);
    }
    mark_indirect_writes(&mut body);
    mark_used_results(&mut body);
    start_scalars(&mut body, options);
    if !body.function.has_unseen_edges() {
        quad_ir::promote(&mut body.function);
    }
    body
}

fn describe_slots(body: &mut Body, module: &Module, tables: &mut Tables) {
    let session = tables.session;
    for slot in body.function.slots.as_slice() {
        // The others are described only if they turn out to need it.
        if slot.name == Symbol::EMPTY {
            body.variables.push(None);
            continue;
        }
        let is_constant =
            Typed::new(&module.source_types, slot.source_type).is_some_and(Typed::is_const);
        let description = Description {
            name: &session.names.text(slot.name),
            loc: slot.loc,
            size: slot.size,
            source_type: slot.source_type,
            storage: if is_constant {
                Storage::ConstantLocal
            } else {
                Storage::Local
            },
        };
        body.variables
            .push(Some(tables.variable(description, module)));
    }
}

/// A parameter's slot is the one that the entry block first stores its value in.
fn find_parameters(body: &mut Body) {
    let function = &body.function;
    let params = function.params_of(function.entry());
    for &value in function.body_of(function.entry()) {
        let (address, mut source) = match function.op(value) {
            Op::Store { address, value, .. } => (address, value),
            Op::Copy {
                destination,
                source,
                ..
            } => (destination, source),
            _ => continue,
        };
        while let Op::Convert { operand, .. } = function.op(source) {
            source = operand;
        }
        if let Op::SlotAddress(slot) = function.op(address)
            && function.slots[slot].name != Symbol::EMPTY
            && let Some(position) = params.iter().position(|&param| param == source)
        {
            body.parameters.push((position, slot));
        }
    }
}

/// Before variables are promoted, only an expression gives a block a parameter.
fn mark_choices(body: &mut Body) {
    let function = &body.function;
    let join_after = |arm: BlockId| {
        let has_effect = |&value: &Value| {
            let op = function.op(value);
            !op.is_pure() && !matches!(op, Op::Load { access, .. } if access.is_ordinary())
        };
        match (function.terminator_op(arm), function.edges_of(arm)) {
            (Op::Jump, [edge]) if !function.body_of(arm).iter().any(has_effect) => {
                Some(edge.target)
            }
            _ => None,
        }
    };
    let mut choices = Vec::new();
    for &block in &function.layout {
        if let (Op::Branch { .. }, [first, second]) =
            (function.terminator_op(block), function.edges_of(block))
            && let Some(join) = join_after(first.target)
            && join_after(second.target) == Some(join)
            && matches!(function.params_of(join), &[result] if function.ty(result) != Type::Ptr)
        {
            choices.push(function.terminator(block));
        }
    }
    for branch in choices {
        body.note_mut(branch).role = Role::Choice;
    }
}

fn mark_indirect_writes(body: &mut Body) {
    let function = &body.function;
    let is_indirect = |&value: &Value| {
        let (Op::Store { mut address, .. }
        | Op::Copy {
            destination: mut address,
            ..
        }
        | Op::Fill {
            destination: mut address,
            ..
        }) = function.op(value)
        else {
            return false;
        };
        while let Op::Offset { base: inner, .. }
        | Op::Bound { address: inner, .. }
        | Op::Unbound(inner) = function.op(address)
        {
            address = inner;
        }
        matches!(function.op(address), Op::Load { .. })
    };
    for write in Vec::from_iter(function.all_insts().filter(is_indirect)) {
        body.note_mut(write).is_indirect = true;
    }
}

/// A result that is only put in a variable counts as used, though promotion may leave no trace of that.
fn mark_used_results(body: &mut Body) {
    let function = &body.function;
    let mut calls = Vec::new();
    for &block in &function.layout {
        function.for_each_use(block, |operand| {
            if matches!(function.op(operand), Op::Call { .. }) {
                calls.push(operand);
            }
        });
    }
    for call in calls {
        body.note_mut(call).is_result_used = true;
    }
}

/// The operation that does what a call does, and the call's result.
fn small_copy(function: &Function, call: Value, module: &Module) -> Option<(Op, Value)> {
    let global = &module.globals[function.callee(call)?];
    let Op::Call { operands, .. } = function.op(call) else {
        return None;
    };
    let &[_, destination, second, size] = &function.operands[operands] else {
        return None;
    };
    if global.definition != Definition::Imported
        || function.ty(destination) != Type::Ptr
        || function.ty(call) != Type::Ptr
    {
        return None;
    }
    let size = function
        .integer(size)
        .filter(|size| (1..=LARGEST_INLINE).contains(size))? as u32;
    let op = match (global.name.as_str(), function.ty(second)) {
        ("memcpy", Type::Ptr) => Op::Copy {
            destination,
            source: second,
            size,
            is_volatile: false,
        },
        ("memset", Type::I32) => Op::Fill {
            destination,
            byte: function.integer(second)? as u8,
            size,
        },
        _ => return None,
    };
    Some((op, destination))
}

fn expand_small_copies(body: &mut Body, module: &Module) {
    let function = &body.function;
    if !function
        .all_insts()
        .any(|value| small_copy(function, value, module).is_some())
    {
        return;
    }
    let mut results = Replacements::default();
    let function = body.take_function();
    body.function = Builder::rewrite(function, |builder, value| {
        match small_copy(&builder.function, value, module) {
            Some((op, result)) => {
                results.insert(value, result);
                let copy = builder.emit(op, Type::Void);
                body.note_mut(copy).role = Role::Memcpy;
            }
            None => builder.keep(value),
        }
    });
    results.apply(&mut body.function);
}

/// The type of each slot that is only ever loaded and stored whole, and so will be promoted.
fn scalar_types(function: &Function) -> IdVec<SlotId, Option<Type>> {
    let mut types = IdVec::filled(None, function.slots.len());
    let mut is_excluded = IdVec::filled(false, function.slots.len());
    let mut exclude = |value: Value| {
        if let Op::SlotAddress(slot) = function.op(value) {
            is_excluded[slot] = true;
        }
    };
    for &block in &function.layout {
        for &value in function.insts_of(block) {
            let (address, ty) = match function.op(value) {
                Op::Load {
                    address,
                    offset: 0,
                    access,
                } if access.is_ordinary() => (address, function.ty(value)),
                Op::Store {
                    address,
                    offset: 0,
                    value,
                    access,
                } if access.is_ordinary() => {
                    exclude(value);
                    (address, function.ty(value))
                }
                _ => {
                    function.for_each_operand(value, &mut exclude);
                    continue;
                }
            };
            if let Op::SlotAddress(slot) = function.op(address)
                && (*types[slot].get_or_insert(ty) != ty || ty.size() != function.slots[slot].size)
            {
                exclude(address);
            }
        }
        for argument in function.outgoing_args(block) {
            exclude(argument);
        }
    }
    for slot in function.slots.ids() {
        if is_excluded[slot] {
            types[slot] = None;
        }
    }
    types
}

/// Replaces the marks of each scalar's life with stores of an undefined value that names the variable.
fn start_scalars(body: &mut Body, options: &Options) {
    let mut function = body.take_function();
    let types = scalar_types(&function);
    let mut mirrors = IdVec::filled(None, types.len());
    for slot in types.ids() {
        if options.mirrors_variables
            && types[slot].is_some()
            && function.slots[slot].variable.is_some()
        {
            let mirror = function.slots[slot];
            function.slots[slot].variable = None;
            mirrors[slot] = Some(function.slots.push(Slot {
                name: Symbol::EMPTY,
                ..mirror
            }));
        }
    }
    let first = function.insts_of(function.entry())[0];
    body.function = Builder::rewrite(function, |builder, value| {
        let mut unset = |builder: &mut Builder, slot: SlotId| {
            if let (Some(ty), Some(variable)) = (types[slot], body.variables[slot]) {
                let undefined = builder.floating(Op::Undefined, ty);
                body.note_mut(undefined).role = Role::Unset(variable);
                let address = builder.floating(Op::SlotAddress(slot), Type::Ptr);
                builder.store(undefined, address, 0, Access::PLAIN);
            }
        };
        if value == first {
            for slot in types.ids() {
                unset(builder, slot);
            }
        }
        match builder.function.op(value) {
            Op::SlotStart(slot) if types[slot].is_some() => unset(builder, slot),
            Op::SlotEnd(slot) if types[slot].is_some() => {}
            Op::Store {
                address,
                value: stored,
                ..
            } if let Op::SlotAddress(slot) = builder.function.op(address)
                && let Some(&Some(mirror)) = mirrors.get(slot) =>
            {
                builder.keep(value);
                let address = builder.floating(Op::SlotAddress(mirror), Type::Ptr);
                let access = Access {
                    is_volatile: true,
                    ..Access::PLAIN
                };
                let store = builder.emit(
                    Op::Store {
                        address,
                        offset: 0,
                        value: stored,
                        access,
                    },
                    Type::Void,
                );
                body.note_mut(store).role = Role::Mirror;
            }
            _ => builder.keep(value),
        }
    });
}
