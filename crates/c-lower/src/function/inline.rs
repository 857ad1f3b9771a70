//! Inlines the `always_inline` functions whose meaning depends on it. The optimiser inlines the others.

use quad_base::limits::with_stack;
use quad_c_frontend::FunctionBody;
use quad_c_frontend::ast::InitializerId;
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::types::{Qualifiers, Ty};
use quad_c_frontend::unit::DeclId;
use quad_ir::{BlockId, Op, Type, Value};

use super::call::Arguments;
use super::place::Place;
use super::variable::Local;
use super::{Frame, Lowering, rules};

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

impl<'a> Lowering<'a, '_> {
    #[inline]
    pub(super) fn body_to_inline(
        &self,
        id: DeclId,
        argument_count: usize,
    ) -> Option<&'a FunctionBody> {
        let decl = &self.unit.decls[id];
        let body = decl
            .attributes
            .has(Attribute::AlwaysInline)
            .then(|| self.context.kept.get(&id))??;
        let is_possible = !body.is_unique
            && argument_count >= body.params.len()
            && self.inlining.iter().all(|call| call.0 != id)
            && !self.is_too_large();
        (is_possible && (decl.is_inline_only() || body.depends_on_caller)).then_some(body)
    }

    pub(super) fn inline(
        &mut self,
        body: &'a FunctionBody,
        arguments: &[(Value, Ty)],
        destination: Option<Value>,
    ) -> Value {
        let (loc, first) = (self.builder.loc, self.builder.function.insts.len());
        let (mut options, rules) =
            rules::of(body.decl, &[], self.unit, self.context.globals.options);
        options.protects_stack |= self.context.options.protects_stack;
        let outer_options = std::mem::replace(&mut self.context.options, options);
        self.builder.function.rules.take_in(rules);
        let frame = Frame::new(body, self.context);
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = self
            .scalar(self.result_type())
            .filter(|&ty| ty != Type::Void);
        let (after, (fixed, pack)) = (
            self.builder.block_with_params(result),
            arguments.split_at(body.params.len()),
        );
        self.frame.caller = Some(Caller {
            pack: pack.into(),
            after,
            destination,
            results: Vec::new(),
        });
        self.inlining.push((body.decl, loc));
        for (&param, &(argument, passed)) in body.params.iter().zip(fixed) {
            self.bind_parameter(param, argument, passed);
        }
        with_stack(|| self.outermost_block());
        self.leave_function(None);
        self.inlining.pop();
        self.context.options = outer_options;
        let results = std::mem::replace(&mut self.frame, outer)
            .caller
            .map_or(Vec::new(), |caller| caller.results);
        self.hide_inlined(first, loc);
        self.builder.loc = loc;
        self.builder.start(after);
        if let (None, &[only]) = (destination, &results[..]) {
            // A constant stays one, so that it can be an immediate operand in turn.
            let only = self.without_marks(only);
            if self.builder.function.op(only).is_floating() {
                return only;
            }
        }
        match (destination, self.builder.function.params_of(after)) {
            (Some(destination), _) => destination,
            (_, &[result]) => result,
            _ => self.nothing(),
        }
    }

    fn bind_parameter(&mut self, param: DeclId, argument: Value, passed: Ty) {
        let ty = self.unit.decls[param].ty;
        let value = if self.types.is_scalar(ty) && self.types.is_scalar(passed) {
            self.convert(argument, passed, ty)
        } else {
            argument
        };
        if self.builder.ty(value) != self.value_type(ty) {
            self.refuse(
                Ty::VOID,
                "this argument does not suit the parameter of a function that must be inlined",
            );
        } else if self.never_changes(param) {
            self.set_local(param, Local::Known(value));
        } else {
            let address = self.address_of_decl(param);
            self.initialize_place(Place::at(address, ty), value);
        }
    }

    fn never_changes(&self, id: DeclId) -> bool {
        let decl = &self.unit.decls[id];
        !decl.usage.is_modified
            && !decl.ty.is(Qualifiers::VOLATILE)
            && self.scalar(decl.ty).is_some()
            && decl.attributes.is_empty()
    }

    /// In an inlined body, initialises a variable that never changes, and remembers its value if that is a constant.
    /// Tells whether it has dealt with the variable.
    #[inline]
    pub(super) fn bind_constant(&mut self, id: DeclId, initializer: Option<InitializerId>) -> bool {
        let Some(initializer) =
            initializer.filter(|_| self.frame.caller.is_some() && self.never_changes(id))
        else {
            return false;
        };
        let (ty, stores) = (
            self.unit.decls[id].ty,
            &self.unit.ast.initializers[initializer].stores,
        );
        let Some(expr) = stores
            .first()
            .and_then(|store| store.value)
            .filter(|_| stores.len() == 1 && self.types.is_scalar(ty))
        else {
            return false;
        };
        let mut value = self.value(expr);
        if self.frame.body.depends_on_caller {
            // It may be meant for an immediate operand.
            value = self.without_marks(value);
        }
        if self.builder.function.op(value).is_floating() {
            self.set_local(id, Local::Known(value));
        } else {
            let address = self.address_of_decl(id);
            self.initialize_place(Place::at(address, ty), value);
        }
        true
    }

    pub(super) fn return_to_caller(&mut self, value: Option<Value>) {
        let (ty, is_reachable) = (self.result_type(), self.builder.is_reachable());
        let Some(&Caller {
            after, destination, ..
        }) = self.frame.caller.as_ref()
        else {
            return;
        };
        if let Some((destination, value)) = destination.zip(value) {
            self.copy(destination, value, ty);
        }
        let result = self
            .builder
            .function
            .params_of(after)
            .first()
            .map(|&param| self.builder.ty(param));
        let result =
            result.map(|ty| value.unwrap_or_else(|| self.builder.floating(Op::Undefined, ty)));
        // Without labels, what seems unreachable is.
        let counts = value.is_some() && (is_reachable || !self.frame.body.labels.is_empty());
        self.frame
            .caller
            .iter_mut()
            .for_each(|caller| caller.results.extend(result.filter(|_| counts)));
        self.builder.jump_with(after, result.as_slice());
    }
}
