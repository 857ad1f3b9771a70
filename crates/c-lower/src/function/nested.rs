//! GNU nested functions.
//!
//! A function that has some keeps an environment in its frame, and they get its address as their static chain. It
//! holds the function's own chain, the address of each captured variable, a trampoline for each nested function, and a
//! saved context for each label that they jump to.

use quad_c_frontend::FunctionBody;
use quad_c_frontend::types::Ty;
use quad_c_frontend::unit::{DeclId, DeclKind, LabelId};
use quad_ir::{Access, Likelihood, Op, Slot, Type, Value};

use super::Lowering;

const POINTER: usize = 8;
const TRAMPOLINE: usize = 32;
const CONTEXT: usize = 40;

fn address_offset(position: usize) -> usize {
    POINTER * (1 + position)
}

fn trampoline_offset(body: &FunctionBody, position: usize) -> usize {
    address_offset(body.captured.len()) + TRAMPOLINE * position
}

fn context_offset(body: &FunctionBody, position: usize) -> usize {
    trampoline_offset(body, body.nested.len()) + CONTEXT * position
}

impl<'a> Lowering<'a, '_> {
    #[inline]
    pub(super) fn needs_chain(&self, function: DeclId) -> bool {
        self.unit.decls[function].kind == DeclKind::NestedFunction { needs_chain: true }
    }

    fn nonlocal_labels(&self, body: &FunctionBody) -> Vec<LabelId> {
        body.labels
            .iter()
            .filter(|&label| {
                self.unit.labels[label].is_nonlocal && self.unit.labels[label].function == body.decl
            })
            .collect()
    }

    pub(super) fn open_environment(&mut self, chain: Option<Value>) {
        let body = self.frame.body;
        if chain.is_none() && body.nested.is_empty() {
            return;
        }
        let size = context_offset(body, self.nonlocal_labels(body).len());
        let environment = self.builder.slot(Slot::temporary(size as u32, 16));
        self.environment = Some(environment);
        if let Some(chain) = chain {
            self.builder.store(chain, environment, 0, Access::PLAIN);
        }
        for &variable in &body.captured {
            if !self.types.has_variable_size(self.unit.decls[variable].ty) {
                let address = self.address_of_decl(variable);
                self.publish(variable, address);
            }
        }
        self.save_contexts();
    }

    /// Tells the nested functions where `variable` is.
    pub(super) fn publish(&mut self, variable: DeclId, address: Value) {
        if let Some((environment, position)) = self.environment.zip(
            self.frame
                .body
                .captured
                .iter()
                .position(|&id| id == variable),
        ) {
            self.builder.store(
                address,
                environment,
                address_offset(position) as i32,
                Access::PLAIN,
            );
        }
    }

    /// Lets nested functions jump back here, with the stack as it is now.
    pub(super) fn save_contexts(&mut self) {
        let Some(environment) = self.environment else {
            return;
        };
        for (position, label) in self
            .nonlocal_labels(self.frame.body)
            .into_iter()
            .enumerate()
        {
            let context = self.builder.offset_by(
                environment,
                context_offset(self.frame.body, position) as i64,
            );
            let has_come_back = self.builder.emit(Op::SaveContext(context), Type::I32);
            let (target, next) = (self.label_block(label), self.builder.block());
            self.builder
                .branch(has_come_back, Likelihood::Unlikely, target, next);
            self.builder.start(next);
            self.builder.function.calls_returns_twice = true;
        }
    }

    /// Searches this function and then those around it. Gives the address at the offset that `find` gives.
    fn in_environment(&mut self, find: impl Fn(&Self, &FunctionBody) -> Option<usize>) -> Value {
        let bodies = [self.frame.body]
            .into_iter()
            .chain(self.enclosing.iter().rev().copied());
        let found = bodies
            .enumerate()
            .find_map(|(levels, body)| Some((levels, find(self, body)?)));
        let Some(((levels, offset), own)) = found.zip(self.environment) else {
            return self.refuse(
                Ty::VOID_POINTER,
                "this refers to a nested function, or a variable, that is out of reach",
            );
        };
        let environment = (0..levels).fold(own, |inner, _| {
            self.builder.load(Type::Ptr, inner, 0, Access::PLAIN)
        });
        self.builder.offset_by(environment, offset as i64)
    }

    #[cold]
    pub(super) fn address_of_captured(&mut self, variable: DeclId) -> Value {
        let entry = self.in_environment(|_, body| {
            body.captured
                .iter()
                .position(|&id| id == variable)
                .map(address_offset)
        });
        self.builder.load(Type::Ptr, entry, 0, Access::PLAIN)
    }

    pub(super) fn chain_for(&mut self, function: DeclId) -> Value {
        self.in_environment(|_, body| {
            body.nested
                .iter()
                .any(|nested| nested.decl == function)
                .then_some(0)
        })
    }

    pub(super) fn trampoline(&mut self, id: DeclId) -> Value {
        let buffer = self.in_environment(|_, body| {
            Some(trampoline_offset(
                body,
                body.nested.iter().position(|nested| nested.decl == id)?,
            ))
        });
        let (function, chain) = (self.address_of_decl(id), self.chain_for(id));
        self.builder.effect(Op::Trampoline {
            buffer,
            function,
            chain,
        });
        buffer
    }

    pub(super) fn nonlocal_goto(&mut self, label: LabelId) {
        let context = self.in_environment(|this, body| {
            Some(context_offset(
                body,
                this.nonlocal_labels(body)
                    .iter()
                    .position(|&id| id == label)?,
            ))
        });
        self.builder.effect(Op::RestoreContext(context));
        self.builder.unreachable();
    }
}
