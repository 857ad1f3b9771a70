//! Calls of functions and of builtins.

use std::sync::Arc;

use quad_base::Loc;
use quad_c_frontend::ast::{ExprId, ExprKind};
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::constant::Evaluator;
use quad_c_frontend::types::Ty;
use quad_c_frontend::unit::{DeclId, State};
use quad_fault::Check;
use quad_ir::{Passing, Type, Value};
use smallvec::SmallVec;

use super::{Lowering, inline, query, with_static_chain};
use crate::builtin::{self, marks};
use crate::emit::conversion::{narrow, to_argument};
use crate::emit::{Emitter, Lvalue, Operand, checks};
use crate::{microsoft, shape};

pub type Arguments = SmallVec<[Operand; 8]>;

/// The size of the registers in which a call passes vectors. That is the caller's, unless the callee is known to have less.
#[inline]
fn vector_size_of_call(
    out: &mut Emitter,
    callee: Option<DeclId>,
    mut passed: impl Iterator<Item = Ty>,
) -> u32 {
    let own = out.vector_size;
    let Some(callee) = callee.map(|id| &out.unit.decls[id]) else {
        return own;
    };
    let is_defined = callee.state == State::Defined && !callee.needs_chain();
    let theirs = match callee.attributes.target() {
        Some(features) => features.vector_size(),
        None if own > 16 && is_defined => out.globals.options.target.features.vector_size(),
        None => return own,
    };
    let is_too_wide =
        |ty| shape::as_wide_vector(out.types, ty, theirs).is_some_and(|wide| wide.size() > own);
    if theirs > own && passed.any(is_too_wide) {
        out.refuse(
            Ty::VOID,
            "this call passes a vector in registers that the caller's target lacks",
        );
    }
    own.min(theirs)
}

impl Lowering<'_> {
    /// An aggregate result goes to `destination`, which the callee must have no other way to reach.
    pub(super) fn call(
        &mut self,
        callee: ExprId,
        arguments: &[ExprId],
        loc: Loc,
        mut destination: Option<Value>,
    ) -> Value {
        let unit = self.out.unit;
        let ty = self.out.pointee(self.out.node(callee).ty);
        let function = unit
            .types
            .function(ty)
            .expect("the checker has found a function");
        let named = unit.ast.named_callee(callee);
        let arguments = self.arguments(arguments);
        if self.out.scalar(function.result).is_some() {
            destination = None;
        } else if destination.is_none() {
            destination = Some(self.out.temporary(function.result));
        }
        if let Some(id) = named
            && let Some(body) = inline::body_to_inline(self, id, arguments.len())
        {
            self.out.builder.loc = loc;
            return inline::expand(self, body, &arguments, destination);
        }

        let mut operands = SmallVec::<[Value; 10]>::new();
        operands.push(match named {
            Some(id) => self.frame.variables.address(&mut self.out, id),
            None => self.value(callee),
        });
        operands.extend(destination);
        let out = &mut self.out;
        out.builder.loc = loc;
        if let Some(id) = named
            && out.options.checks.has(Check::NullArgument)
        {
            checks::require_arguments(out, &unit.decls[id].attributes, &arguments);
        }
        let passed = arguments.iter().map(|argument| argument.ty);
        let vector_size = vector_size_of_call(out, named, passed.clone().chain([function.result]));
        let mut signature = if function.has_prototype && arguments.len() == function.params.len() {
            out.shapes.declared(out.types, ty, vector_size)
        } else {
            Arc::new(
                out.shapes
                    .signature(out.types, function, passed, vector_size),
            )
        };
        // A wide vector is a value here, but may have to travel in memory.
        let mut returned = None;
        if destination.is_none() && signature.has_aggregate_result() {
            returned = Some(out.temporary(function.result));
            operands.extend(returned);
        }
        for (argument, passing) in arguments.iter().zip(&signature.params) {
            if function.is_microsoft && microsoft::is_by_reference(out.types, argument.ty) {
                operands.push(out.spill(argument.value, argument.ty));
                continue;
            }
            if matches!(passing, Passing::Aggregate(_)) {
                // It refuses what has no fixed size.
                out.object_size(argument.ty);
            }
            let value = to_argument(out, argument.value, argument.ty);
            let is_in_memory =
                matches!(passing, Passing::Aggregate(_)) && out.builder.ty(value) != Type::Ptr;
            operands.push(if is_in_memory {
                out.spill(value, argument.ty)
            } else {
                value
            });
        }
        if let Some(id) = named
            && unit.decls[id].needs_chain()
        {
            signature = with_static_chain(&signature);
            operands.push(self.frame.variables.environment.chain_for(out, id));
        }

        let mut result = out.call(signature, &operands);
        if let Some(id) = named {
            let attributes = &unit.decls[id].attributes;
            out.builder.function.calls_returns_twice |= attributes.has(Attribute::ReturnsTwice);
            result = marks::mark_allocation(out, result, attributes, &arguments);
            if attributes.has(Attribute::NoReturn) {
                out.builder.unreachable();
            }
        }
        match destination {
            Some(destination) => destination,
            None if let Some(address) = returned => {
                Lvalue::at(address, function.result.bare()).load(out)
            }
            None if out.types.is_void(function.result) => out.nothing(),
            None => narrow(out, result, function.result),
        }
    }

    /// As gcc does, evaluates from right to left.
    fn arguments(&mut self, exprs: &[ExprId]) -> Arguments {
        let mut arguments = Arguments::new();
        for &expr in exprs.iter().rev() {
            if let Some(caller) = &self.frame.caller
                && let ExprKind::Builtin {
                    builtin: Builtin::VaArgPack,
                    ..
                } = self.out.node(expr).kind
            {
                arguments.extend(caller.pack.iter().rev().copied());
            } else {
                arguments.push(self.operand(expr));
            }
        }
        arguments.reverse();
        arguments
    }

    fn fill_closure(&mut self, function: ExprId, closure: ExprId) -> Value {
        let function = self.out.unit.ast.named_callee(function);
        let mut nested = self.frame.body.nested.iter();
        let region = nested.find(|body| Some(body.decl) == function);
        let region = region.expect("a region is nested in the function that starts it");
        let closure = self.value(closure);
        super::closure::fill(&mut self.out, &mut self.frame.variables, region, closure);
        self.out.nothing()
    }

    /// Handles the builtins that need the tree or the frame. [`builtin::emit`] has the others.
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        exprs: &[ExprId],
        ty: Ty,
        loc: Loc,
    ) -> Value {
        match builtin {
            Builtin::IsConstant => return query::is_constant(self, exprs[0]),
            Builtin::FillClosure => return self.fill_closure(exprs[0], exprs[1]),
            Builtin::ObjectSize { is_dynamic } => {
                return query::object_size(self, exprs[0], exprs[1], is_dynamic);
            }
            Builtin::StringLength
                if let Some(length) = Evaluator::new(self.out.unit).string_length(exprs[0]) =>
            {
                return self.out.size(length as i64);
            }
            _ => {}
        }
        let arguments: Arguments = exprs.iter().map(|&expr| self.operand(expr)).collect();
        let out = &mut self.out;
        out.builder.loc = loc;
        if builtin == Builtin::VaArgPackLength
            && let Some(caller) = &self.frame.caller
        {
            return out.builder.integer(Type::I32, caller.pack.len() as i64);
        }
        let result = builtin::emit(out, builtin, &arguments, ty);
        if matches!(builtin, Builtin::Alloca | Builtin::AllocaAligned) {
            self.saved_stacks.keep_stack(out);
            self.frame.save_contexts(out);
        }
        result
    }
}
