//! Calls.

use std::sync::Arc;

use quad_base::Loc;
use quad_c_frontend::ast::{CastKind, ExprId, ExprKind};
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::types::Ty;
use quad_c_frontend::unit::DeclId;
use quad_ir::{Binding, GlobalRef, Op, Signature, Type, Value};
use smallvec::SmallVec;

use super::Lowering;
use super::place::Place;
use crate::shape;

/// The values of arguments, each with its type.
pub type Arguments = SmallVec<[(Value, Ty); 8]>;

impl Lowering<'_, '_> {
    /// An aggregate result goes to `destination`, which the callee must have no other way to reach.
    pub(super) fn call(
        &mut self,
        callee: ExprId,
        arguments: &[ExprId],
        loc: Loc,
        destination: Option<Value>,
    ) -> Value {
        let ty = self.target(self.node(callee).ty);
        let function = self
            .types
            .function(ty)
            .expect("the checker has found a function");
        let decl = self.named_callee(callee);
        let arguments = self.arguments(arguments);
        let destination = self
            .scalar(function.result)
            .is_none()
            .then(|| destination.unwrap_or_else(|| self.temporary(function.result)));
        if let Some(body) = decl.and_then(|decl| self.body_to_inline(decl, arguments.len())) {
            self.builder.loc = loc;
            return self.inline(body, &arguments, destination);
        }
        let mut operands = SmallVec::<[Value; 10]>::new();
        operands.push(if let Some(decl) = decl {
            self.address_of_decl(decl)
        } else {
            self.value(callee)
        });
        self.builder.loc = loc;
        operands.extend(destination);
        self.refuse_wide_vectors(function.result, arguments.iter().map(|argument| argument.1));
        operands.extend(
            arguments
                .iter()
                .map(|&(value, ty)| self.as_argument(value, ty)),
        );
        let mut signature = match function.has_prototype && arguments.len() == function.params.len()
        {
            true => self.context.shapes.declared(self.types, ty),
            false => Arc::new(self.context.shapes.signature(
                self.types,
                function,
                arguments.iter().map(|argument| argument.1),
            )),
        };
        if let Some(decl) = decl.filter(|&decl| self.needs_chain(decl)) {
            signature = Arc::new(Signature {
                has_static_chain: true,
                ..(*signature).clone()
            });
            operands.push(self.chain_for(decl));
        }
        let mut result = self.emit_call(signature, &operands);
        if let Some(attributes) = decl.map(|decl| &self.unit.decls[decl].attributes) {
            self.builder.function.calls_returns_twice |= attributes.has(Attribute::ReturnsTwice);
            result = self.mark_allocation(result, attributes, &arguments);
            if attributes.has(Attribute::NoReturn) {
                self.builder.unreachable();
            }
        }
        match destination {
            Some(destination) => destination,
            None if self.types.is_void(function.result) => self.nothing(),
            None => self.narrow(result, function.result),
        }
    }

    #[inline]
    fn as_argument(&mut self, value: Value, ty: Ty) -> Value {
        if shape::is_chunked(self.types, ty) {
            self.spill(value, ty)
        } else {
            self.widen(value, ty)
        }
    }

    /// Undoes [`as_argument`](Self::as_argument).
    #[inline]
    pub(super) fn argument_value(&mut self, mut argument: Value, ty: Ty) -> Value {
        if shape::is_chunked(self.types, ty) {
            argument = self.load(Place::at(argument, ty.bare()));
        }
        self.narrow(argument, ty)
    }

    /// In a function whose target has AVX, large vectors travel in registers that Quad lacks.
    #[inline]
    pub(super) fn refuse_wide_vectors(&mut self, result: Ty, arguments: impl Iterator<Item = Ty>) {
        let attributes = &self.unit.decls[self.frame.body.decl].attributes;
        let register_size = match self.context.options.target.features.vector_size {
            _ if attributes.has(Attribute::WideVectors) => u64::MAX,
            Some(size) => size.into(),
            None => return,
        };
        for ty in arguments.chain([result]) {
            if shape::is_wide_vector(self.types, ty) && self.types.size(ty) <= register_size {
                let message = "passing a vector of 32 bytes or more is not supported in a function whose target has AVX";
                self.refuse(Ty::VOID, message);
                return;
            }
        }
    }

    fn named_callee(&self, callee: ExprId) -> Option<DeclId> {
        let ExprKind::Cast {
            kind: CastKind::Decay,
            operand,
            ..
        } = self.node(callee).kind
        else {
            return None;
        };
        if let ExprKind::Name(decl) = self.node(operand).kind {
            Some(decl)
        } else {
            None
        }
    }

    /// As gcc does, evaluates from right to left.
    fn arguments(&mut self, exprs: &[ExprId]) -> Arguments {
        let mut arguments = Arguments::new();
        for &expr in exprs.iter().rev() {
            match (self.node(expr).kind, &self.frame.caller) {
                (
                    ExprKind::Builtin {
                        builtin: Builtin::VaArgPack,
                        ..
                    },
                    Some(caller),
                ) => arguments.extend(caller.pack.iter().rev().copied()),
                _ => arguments.push((self.value(expr), self.node(expr).ty)),
            }
        }
        arguments.reverse();
        arguments
    }

    pub(super) fn emit_call(&mut self, signature: Arc<Signature>, operands: &[Value]) -> Value {
        let (ty, operands) = (signature.result_type(), self.builder.list(operands));
        let signature = self.builder.function.signatures.push(signature);
        self.builder.emit(
            Op::Call {
                signature,
                operands,
            },
            ty,
        )
    }

    pub(super) fn library_function(&mut self, name: &str) -> Value {
        let symbol = self
            .unit
            .library_symbol(self.context.session.names.intern(name));
        let id = self
            .context
            .globals
            .of_symbol(symbol, &self.context.session.names);
        self.builder.global_address(GlobalRef {
            id,
            binding: Binding::Preemptible,
        })
    }

    /// Calls a function of the C library or the compiler's runtime that takes and gives scalars.
    pub(super) fn call_library(&mut self, name: &str, arguments: &[Value], result: Type) -> Value {
        let params: Vec<Type> = arguments
            .iter()
            .map(|&argument| self.builder.ty(argument))
            .collect();
        let operands = [&[self.library_function(name)], arguments].concat();
        self.emit_call(Arc::new(Signature::scalar(&params, result)), &operands)
    }

    /// `-finstrument-functions`
    pub(super) fn call_profiler(&mut self, name: &str) {
        let function = self.address_of_decl(self.frame.body.decl);
        let site = self.builder.emit(Op::ReturnAddress(0), Type::Ptr);
        self.call_library(name, &[function, site], Type::Void);
    }
}
