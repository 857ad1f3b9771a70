//! Inlines the `always_inline` functions whose meaning depends on it. The optimiser inlines the others.
//!
//! ```c
//! always_inline void out(int port) { asm("outb %%al, %0" :: "N"(port)); }    // Needs `port` to be a constant.
//! ```
//!
//! The callee's tree is walked again at each call, in a frame of its own. A parameter that never changes gets no slot,
//! and stands for the argument's value. A `return` is a jump to the code after the call.

use quad_base::limits::with_stack;
use quad_c_frontend::FunctionBody;
use quad_c_frontend::ast::{ExprId, InitializerId};
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::types::{Qualifiers, Ty};
use quad_c_frontend::unit::DeclId;
use quad_ir::{BlockId, Op, Type, Value};

use super::call::Arguments;
use super::variables::{Local, Variables};
use super::{Frame, Lowering, rules};
use crate::builtin::marks;
use crate::emit::conversion::convert;
use crate::emit::{Emitter, Operand};
use crate::processor;

/// What an inlined body knows of its call.
pub struct Caller {
    /// The variable arguments, which `__builtin_va_arg_pack` passes on.
    pub pack: Arguments,
    /// Takes a scalar result as its parameter.
    after: BlockId,
    /// Where an aggregate result goes.
    destination: Option<Value>,
    /// The scalar that each `return` gives.
    results: Vec<Value>,
}

impl Caller {
    /// A `return` of `value`, which is a `ty`, from `body`.
    pub fn receive(
        &mut self,
        out: &mut Emitter,
        body: &FunctionBody,
        value: Option<Value>,
        ty: Ty,
    ) {
        // Without labels, what seems unreachable is.
        let may_be_reached = out.builder.is_reachable() || !body.labels.is_empty();
        if let Some(destination) = self.destination
            && let Some(value) = value
        {
            out.copy(destination, value, ty);
        }
        let builder = &mut out.builder;
        let &[param] = builder.function.params_of(self.after) else {
            return builder.jump_with(self.after, &[]);
        };
        let result = value.unwrap_or_else(|| builder.floating(Op::Undefined, builder.ty(param)));
        if value.is_some() && may_be_reached {
            self.results.push(result);
        }
        builder.jump_with(self.after, &[result]);
    }

    /// Goes on after the call, and gives its value.
    fn resume(self, out: &mut Emitter) -> Value {
        out.builder.start(self.after);
        if let Some(destination) = self.destination {
            return destination;
        }
        // A constant stays one, so that it can be an immediate operand in turn.
        if let [only] = self.results[..] {
            let only = marks::strip(out, only);
            if out.builder.function.op(only).is_floating() {
                return only;
            }
        }
        match out.builder.function.params_of(self.after) {
            &[result] => result,
            _ => out.nothing(),
        }
    }
}

#[inline]
pub(super) fn body_to_inline<'a>(
    walk: &Lowering<'a>,
    id: DeclId,
    argument_count: usize,
) -> Option<&'a FunctionBody> {
    let decl = &walk.out.unit.decls[id];
    if !decl.attributes.has(Attribute::AlwaysInline) {
        return None;
    }
    let body = walk.kept.get(&id)?;
    let is_needed = decl.is_inline_only() || body.depends_on_caller;
    let is_possible = !body.is_unique
        && argument_count >= body.params.len()
        && !walk.inlining.contains(&id)
        && !walk.out.is_too_large();
    (is_needed && is_possible).then_some(body)
}

/// Lowers `body` in place of a call. An aggregate result goes to `destination`.
pub(super) fn expand<'a>(
    walk: &mut Lowering<'a>,
    body: &'a FunctionBody,
    arguments: &[Operand],
    destination: Option<Value>,
) -> Value {
    let out = &mut walk.out;
    let loc = out.builder.loc;
    let first_inst = out.builder.function.insts.len();
    let (mut options, rules) = rules::of(body.decl, &[], out.unit, out.globals.options);
    options.protects_stack |= out.options.protects_stack;
    let own = out.options.target.features;
    options.target.features.remove(quad_target::Feature::NoSse);
    if out.unit.decls[body.decl].attributes.target().is_some()
        && let Some(feature) = own.first_lacking(options.target.features)
    {
        let name = out
            .session
            .names
            .text(out.unit.decls[body.decl].name)
            .into_owned();
        out.refuse(Ty::VOID, processor::needs_feature(&name, feature));
    }
    options.target.features = own;
    // Whether it may fuse depends on the features, which are the caller's.
    out.builder.function.rules.take_in(quad_ir::Rules {
        may_fuse: options.may_fuse,
        ..rules
    });
    let outer_options = std::mem::replace(&mut out.options, options);
    let outer_call = out.deferred.inlined_call;
    out.deferred.inlined_call.get_or_insert((body.decl, loc));

    let mut frame = Frame::new(
        body,
        walk.frame.variables.environment.for_inlined(body),
        false,
    );
    let result = out.scalar(frame.signature(out).result);
    let after = out
        .builder
        .block_with_params(result.filter(|&ty| ty != Type::Void));
    let (fixed, pack) = arguments.split_at(body.params.len());
    frame.caller = Some(Caller {
        pack: pack.into(),
        after,
        destination,
        results: Vec::new(),
    });
    for (&param, &argument) in body.params.iter().zip(fixed) {
        bind_parameter(out, &mut frame.variables, param, argument);
    }

    let outer_frame = std::mem::replace(&mut walk.frame, frame);
    walk.inlining.push(body.decl);
    with_stack(|| walk.outermost_block());
    walk.leave_function(None);
    walk.inlining.pop();
    let frame = std::mem::replace(&mut walk.frame, outer_frame);

    let out = &mut walk.out;
    out.options = outer_options;
    out.deferred.inlined_call = outer_call;
    out.builder.loc = loc;
    // To a debugger, the whole body is part of the call. So is that of an intrinsic, to a report.
    if out.options.debugs
        || out.is_checked() && out.session.sources.is_system(out.unit.decls[body.decl].loc)
    {
        for inst in &mut out.builder.function.insts.as_mut_slice()[first_inst..] {
            inst.loc = loc;
        }
    }
    frame.caller.expect("it was set above").resume(out)
}

fn bind_parameter(out: &mut Emitter, variables: &mut Variables, param: DeclId, argument: Operand) {
    let ty = out.unit.decls[param].ty;
    let mut value = argument.value;
    if out.types.is_scalar(ty) && out.types.is_scalar(argument.ty) {
        value = convert(out, value, argument.ty, ty);
    }
    if out.builder.ty(value) != out.value_type(ty) {
        let message =
            "this argument does not suit the parameter of a function that must be inlined";
        out.refuse(Ty::VOID, message);
    } else if never_changes(out, param) {
        variables.set(param, Local::Known(value));
    } else {
        variables.initialize(out, param, value);
    }
}

fn never_changes(out: &Emitter, id: DeclId) -> bool {
    let decl = &out.unit.decls[id];
    !decl.usage.is_modified
        && !decl.ty.is(Qualifiers::VOLATILE)
        && out.scalar(decl.ty).is_some()
        && decl.attributes.is_empty()
}

/// The expression that gives a scalar variable the only value that it ever has.
pub fn only_value(out: &Emitter, id: DeclId, initializer: Option<InitializerId>) -> Option<ExprId> {
    if !never_changes(out, id) || !out.types.is_scalar(out.unit.decls[id].ty) {
        return None;
    }
    match out.unit.ast.initializers[initializer?].stores[..] {
        [store] => store.value,
        _ => None,
    }
}

/// Gives a variable its [`only_value`], and remembers that if it is a constant.
pub(super) fn bind_local(out: &mut Emitter, frame: &mut Frame, id: DeclId, mut value: Value) {
    if frame.body.depends_on_caller {
        // It may be meant for an immediate operand.
        value = marks::strip(out, value);
    }
    if out.builder.function.op(value).is_floating() {
        frame.variables.set(id, Local::Known(value));
    } else {
        frame.variables.initialize(out, id, value);
    }
}
