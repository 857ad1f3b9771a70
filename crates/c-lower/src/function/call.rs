//! Calls of functions and of builtins.

use std::sync::Arc;

use quad_base::Loc;
use quad_c_frontend::ast::{ExprId, ExprKind};
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::constant::Evaluator;
use quad_c_frontend::types::Ty;
use quad_fault::Check;
use quad_ir::{Type, Value};
use smallvec::SmallVec;

use super::{Lowering, inline, query, with_static_chain};
use crate::builtin::{self, marks};
use crate::emit::conversion::{narrow, to_argument};
use crate::emit::{Operand, checks};
use crate::processor;

pub type Arguments = SmallVec<[Operand; 8]>;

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
        let caller = &unit.decls[self.frame.body.decl];
        processor::check_passing(out, caller, passed.clone().chain([function.result]));
        for argument in &arguments {
            operands.push(to_argument(out, argument.value, argument.ty));
        }
        let mut signature = if function.has_prototype && arguments.len() == function.params.len() {
            out.shapes.declared(out.types, ty)
        } else {
            Arc::new(out.shapes.signature(out.types, function, passed))
        };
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
