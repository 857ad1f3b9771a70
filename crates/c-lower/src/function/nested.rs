//! GNU nested functions, by the textbook's static chain (or access link).
//!
//! A function that has some keeps an environment in its frame, and they get its address as a hidden argument. It holds
//! the function's own chain, the address of each captured variable, a trampoline for each nested function, and a saved
//! context for each label that they jump to.
//!
//! ```c
//! int f(int x) {                         int g(void **chain) { return *(int *)chain[1]; }
//!     int g(void) { return x; }          int f(int x) {
//!     return g();                            void *environment[] = { 0, &x };
//! }                                          return g(environment); }
//! ```

use quad_c_frontend::types::Ty;
use quad_c_frontend::unit::{DeclId, LabelId};
use quad_c_frontend::{FunctionBody, Unit};
use quad_ir::{Access, Likelihood, Op, Slot, Type, Value};

use super::labels::Labels;
use crate::emit::Emitter;

/// A saved context is the buffer of `__builtin_setjmp`.
const WORDS_IN_CONTEXT: usize = 5;

/// Where things are in the environment of one body.
struct Layout<'a> {
    body: &'a FunctionBody,
    pointer_size: usize,
    trampoline_size: usize,
    unit: &'a Unit,
}

impl<'a> Layout<'a> {
    fn of<'e: 'a>(out: &Emitter<'e>, body: &'a FunctionBody) -> Layout<'a> {
        let target = out.options.target;
        Layout {
            body,
            pointer_size: target.c_types().pointer_size as usize,
            trampoline_size: target.trampoline_size() as usize,
            unit: out.unit,
        }
    }

    /// The labels that nested functions jump to.
    fn labels(&self) -> impl Iterator<Item = LabelId> {
        self.body.labels.iter().filter(|&id| {
            let label = &self.unit.labels[id];
            label.is_nonlocal && label.function == self.body.decl
        })
    }

    fn address(&self, position: usize) -> usize {
        self.pointer_size * (1 + position)
    }

    fn trampoline(&self, position: usize) -> usize {
        self.address(self.body.captured.len()) + self.trampoline_size * position
    }

    fn context(&self, position: usize) -> usize {
        self.trampoline(self.body.nested.len()) + WORDS_IN_CONTEXT * self.pointer_size * position
    }

    fn size(&self) -> usize {
        self.context(self.labels().count())
    }

    fn address_of(&self, variable: DeclId) -> Option<usize> {
        let position = self.body.captured.iter().position(|&id| id == variable)?;
        Some(self.address(position))
    }

    fn trampoline_of(&self, function: DeclId) -> Option<usize> {
        let position = self
            .body
            .nested
            .iter()
            .position(|body| body.decl == function)?;
        Some(self.trampoline(position))
    }

    fn context_of(&self, label: LabelId) -> Option<usize> {
        let position = self.labels().position(|id| id == label)?;
        Some(self.context(position))
    }
}

#[derive(Clone, Copy)]
pub struct Environment<'a> {
    body: &'a FunctionBody,
    /// The functions around this one, outermost first.
    enclosing: &'a [&'a FunctionBody],
    /// Missing in a function that needs none.
    address: Option<Value>,
}

impl<'a> Environment<'a> {
    pub fn new(body: &'a FunctionBody, enclosing: &'a [&'a FunctionBody]) -> Environment<'a> {
        Environment {
            body,
            enclosing,
            address: None,
        }
    }

    /// The same environment, as a body that is inlined here sees it.
    pub fn for_inlined(self, body: &'a FunctionBody) -> Environment<'a> {
        Environment { body, ..self }
    }

    /// Makes room for the environment if the function needs one, and tells whether it does.
    pub fn open(&mut self, out: &mut Emitter, chain: Option<Value>) -> bool {
        if chain.is_none() && self.body.nested.is_empty() {
            return false;
        }
        let size = Layout::of(out, self.body).size() as u32;
        let align = out.options.target.stack_align();
        let address = out.builder.slot(Slot::temporary(size, align));
        self.address = Some(address);
        if let Some(chain) = chain {
            out.builder.store(chain, address, 0, Access::PLAIN);
        }
        true
    }

    /// Tells the nested functions that `variable` is at `address`.
    pub fn publish(&self, out: &mut Emitter, variable: DeclId, address: Value) {
        if let Some(environment) = self.address
            && let Some(offset) = Layout::of(out, self.body).address_of(variable)
        {
            out.builder
                .store(address, environment, offset as i32, Access::PLAIN);
        }
    }

    /// Lets nested functions jump back here, with the stack as it is now.
    pub fn save_contexts(&self, out: &mut Emitter, labels: &mut Labels) {
        let Some(environment) = self.address else {
            return;
        };
        let layout = Layout::of(out, self.body);
        let builder = &mut out.builder;
        for (position, label) in layout.labels().enumerate() {
            let context = builder.offset_by(environment, layout.context(position) as i64);
            let has_come_back = builder.emit(Op::SaveContext(context), Type::I32);
            let target = labels.block(builder, label);
            let next = builder.block();
            builder.branch(has_come_back, Likelihood::Unlikely, target, next);
            builder.start(next);
            builder.function.calls_returns_twice = true;
        }
    }

    /// Searches this function and then those around it. Gives the address at the offset that `find` gives.
    fn search(&self, out: &mut Emitter, find: impl Fn(&Layout) -> Option<usize>) -> Value {
        let outwards = self.enclosing.iter().rev().copied();
        for (levels, body) in [self.body].into_iter().chain(outwards).enumerate() {
            if let Some(offset) = find(&Layout::of(out, body))
                && let Some(mut environment) = self.address
            {
                for _ in 0..levels {
                    environment = out.builder.load(Type::Ptr, environment, 0, Access::PLAIN);
                }
                return out.builder.offset_by(environment, offset as i64);
            }
        }
        let message = "this refers to a nested function, or a variable, that is out of reach";
        out.refuse(Ty::VOID_POINTER, message)
    }

    #[cold]
    pub fn address_of_captured(&self, out: &mut Emitter, variable: DeclId) -> Value {
        let entry = self.search(out, |layout| layout.address_of(variable));
        out.builder.load(Type::Ptr, entry, 0, Access::PLAIN)
    }

    /// The start of the environment of the function that `function` is nested in.
    pub fn chain_for(&self, out: &mut Emitter, function: DeclId) -> Value {
        self.search(out, |layout| layout.trampoline_of(function).and(Some(0)))
    }

    /// The address of a few instructions on the stack that call a nested function with its chain.
    pub fn trampoline(&self, out: &mut Emitter, id: DeclId) -> Value {
        let buffer = self.search(out, |layout| layout.trampoline_of(id));
        let function = out.address_of_global(id);
        let chain = self.chain_for(out, id);
        out.builder.effect(Op::Trampoline {
            buffer,
            function,
            chain,
        });
        buffer
    }

    /// A `goto` to a label of an enclosing function.
    pub fn nonlocal_goto(&self, out: &mut Emitter, label: LabelId) {
        let context = self.search(out, |layout| layout.context_of(label));
        out.builder.effect(Op::RestoreContext(context));
        out.builder.unreachable();
    }
}
