//! Decides which functions are lowered, and when.
//!
//! Most are lowered as soon as they have been read. An inline function waits until live code refers to it, which for
//! most of those in headers is never.

use quad_base::Session;
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::unit::{Decl, DeclId, Linkage};
use quad_c_frontend::{FunctionBody, Unit};
use quad_ir::{Function, Module, Op};
use rustc_hash::FxHashMap;

use crate::function::{self, Context};
use crate::globals::Globals;
use crate::shape::Shapes;
use crate::{Options, Purpose, module};

pub struct Schedule<'a> {
    options: Options,
    globals: Globals,
    shapes: Shapes,
    /// The bodies that are kept, to be lowered on demand or inlined.
    kept: FxHashMap<DeclId, FunctionBody>,
    consume: &'a mut dyn FnMut(Function),
}

impl<'a> Schedule<'a> {
    pub fn new(options: Options, consume: &'a mut dyn FnMut(Function)) -> Self {
        Schedule {
            options,
            globals: Globals::new(options),
            shapes: Shapes::default(),
            kept: FxHashMap::default(),
            consume,
        }
    }

    /// Gives `body` back unless it is needed later.
    pub fn define(
        &mut self,
        body: FunctionBody,
        unit: &Unit,
        session: &mut Session,
    ) -> Option<FunctionBody> {
        if session.has_errors() {
            return Some(body);
        }
        let id = body.decl;
        let decl = &unit.decls[id];
        // In GNU C, a real definition may follow one that was only for inlining.
        self.kept.remove(&id);
        let mut finished = None;
        if decl.is_inline_only() {
            self.kept.insert(id, body);
        } else if decl.attributes.has(Attribute::AlwaysInline) || is_optional(decl) {
            self.kept.insert(id, body);
            self.globals.offer(id, !is_optional(decl));
        } else {
            for function in self.lower(&body, unit, session) {
                (self.consume)(function);
            }
            finished = Some(body);
        }
        self.lower_wanted(unit, session);
        finished
    }

    fn lower(&mut self, body: &FunctionBody, unit: &Unit, session: &mut Session) -> Vec<Function> {
        let decl = &unit.decls[body.decl];
        session.current_function = Some((decl.name, decl.loc));
        let context = Context {
            unit,
            session,
            globals: &mut self.globals,
            shapes: &mut self.shapes,
            kept: &self.kept,
        };
        let functions = function::lower(body, context);
        session.current_function = None;
        if session.has_errors() {
            Vec::new()
        } else {
            functions
        }
    }

    fn lower_kept(&mut self, id: DeclId, unit: &Unit, session: &mut Session) -> Vec<Function> {
        match self.kept.get(&id).cloned() {
            Some(body) => self.lower(&body, unit, session),
            None => Vec::new(),
        }
    }

    /// Tells whether there was anything to do.
    fn lower_wanted(&mut self, unit: &Unit, session: &mut Session) -> bool {
        let mut was_busy = false;
        while let Some(id) = self.globals.next_wanted() {
            for function in self.lower_kept(id, unit, session) {
                (self.consume)(function);
            }
            was_busy = true;
        }
        was_busy
    }

    pub fn finish(mut self, unit: &Unit, session: &mut Session) -> Module {
        if session.has_errors() {
            return Module::default();
        }
        // Only now is it known which inline functions no declaration has turned into definitions.
        let mut inline_only = Vec::new();
        for (id, decl) in unit.decls.iter() {
            if !self.kept.contains_key(&id) {
                continue;
            }
            if decl.is_inline_only() {
                inline_only.push(id);
            } else {
                self.globals.offer(id, !is_optional(decl));
            }
        }
        if self.options.purpose != Purpose::Optimized {
            inline_only.clear();
        }
        let mut builder = module::Builder::new(&mut self.globals, unit, session);
        loop {
            builder.define_data(&mut self.globals, unit, session);
            let is_wanted = |&id: &DeclId| self.globals.is_wanted(id);
            if let Some(position) = inline_only.iter().position(is_wanted) {
                self.offer_for_inlining(inline_only.remove(position), unit, session);
            } else if !self.lower_wanted(unit, session) {
                return builder.finish(self.globals, unit, session);
            }
        }
    }

    fn offer_for_inlining(&mut self, id: DeclId, unit: &Unit, session: &mut Session) {
        if self.kept[&id].depends_on_caller || self.kept[&id].is_unique {
            return;
        }
        for function in self.lower_kept(id, unit, session) {
            // A wrapper that calls the real function under another name would look like an endless recursion.
            let names_itself =
                |op| matches!(op, Op::GlobalAddress { global, .. } if global.id == function.global);
            let insts = function.insts.as_slice();
            if !insts.iter().any(|inst| names_itself(inst.op)) {
                (self.consume)(Function {
                    is_inline_only: true,
                    ..function
                });
            }
        }
    }
}

/// Whether the function can be left out if nothing refers to it.
fn is_optional(decl: &Decl) -> bool {
    let is_root = |attribute| {
        matches!(
            attribute,
            Attribute::Used
                | Attribute::Retain
                | Attribute::SymbolVersion(_)
                | Attribute::Constructor(_)
                | Attribute::Destructor(_)
        )
    };
    decl.linkage == Linkage::Internal
        && (decl.inline.is_requested || decl.attributes.has(Attribute::AlwaysInline))
        && !decl.attributes.iter().any(is_root)
}
