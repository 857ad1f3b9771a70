//! Records a function's scopes and variables for debuggers. Nothing here changes an operation.

use quad_base::{IdRange, Loc, Symbol};
use quad_c_frontend::ast::{ItemId, StmtKind};
use quad_c_frontend::unit::{DeclId, Linkage};
use quad_ir::Value;
use quad_ir::debug::{Scope, ScopeId, SourceFunction, VariableId};

use super::Lowering;
use crate::debug::{variable, variable_id};

pub struct Recorder {
    function: SourceFunction,
    scope: ScopeId,
    /// How many instructions have been put in their scopes.
    placed: usize,
}

impl Lowering<'_, '_> {
    pub(super) fn start_recording(&mut self) {
        if !self.context.options.debugs {
            return;
        }
        let (body, types) = (self.frame.body, &mut self.context.globals.source_types);
        let decl = &self.unit.decls[body.decl];
        let function = SourceFunction {
            name: decl.name,
            loc: decl.loc,
            ty: types.of(body.ty, self.types),
            is_external: decl.linkage == Linkage::External,
            params: body
                .params
                .iter()
                .map(|&param| variable(param, self.unit, types))
                .collect(),
            scopes: vec![Scope::default()].into(),
            scope_of: Default::default(),
        };
        self.recorder = Some(Box::new(Recorder {
            function,
            scope: ScopeId::OUTERMOST,
            placed: 0,
        }));
        self.builder.function.trail = Some(Box::default());
    }

    pub(super) fn finish_recording(&mut self) {
        if let Some(recorder) = self.recorder.take() {
            self.context
                .globals
                .source
                .functions
                .insert(self.builder.function.global, recorder.function);
        }
    }

    /// The body of a function that is inlined here stays hidden.
    #[inline]
    fn is_recording(&self) -> bool {
        self.recorder.is_some() && self.frame.caller.is_none()
    }

    /// What marks the slot of `id`.
    #[inline]
    pub(super) fn recorded(&self, id: DeclId) -> Option<VariableId> {
        self.is_recording().then(|| variable_id(id))
    }

    #[inline]
    pub(super) fn record_variable(&mut self, id: DeclId) {
        let is_shown = self.is_recording() && self.unit.decls[id].name != Symbol::EMPTY;
        if let Some(Recorder {
            function, scope, ..
        }) = self.recorder.as_deref_mut().filter(|_| is_shown)
        {
            function.scopes[*scope].variables.push(variable(
                id,
                self.unit,
                &mut self.context.globals.source_types,
            ));
        }
    }

    pub(super) fn record_aggregate(&mut self, param: DeclId, address: Value) {
        if let Some(trail) = &mut self.builder.function.trail
            && self.context.options.purpose == crate::Purpose::Unoptimized
        {
            trail.aggregates.push((variable_id(param), address));
        }
    }

    /// Opens a scope if the block of these items needs one, and gives the scope to go back to.
    #[inline]
    pub(super) fn record_block(&mut self, items: IdRange<ItemId>) -> Option<ScopeId> {
        let (ast, is_outermost) = (
            &self.unit.ast,
            self.frame.scope.is_outermost(self.frame.body),
        );
        let declares = || {
            ast.items[items]
                .iter()
                .any(|&item| matches!(ast.stmts[item].kind, StmtKind::Declare { .. }))
        };
        let is_needed = self.is_recording() && !is_outermost && declares();
        let recorder = self.recorder.as_mut().filter(|_| is_needed)?;
        let outer = recorder.scope;
        let inner = recorder.function.scopes.push(Scope {
            parent: Some(outer),
            variables: Vec::new(),
        });
        self.record_scope(inner);
        Some(outer)
    }

    /// The instructions from here on are in `scope`.
    pub(super) fn record_scope(&mut self, scope: ScopeId) {
        let Some(recorder) = &mut self.recorder else {
            return;
        };
        let (insts, old) = (
            self.builder.function.insts.as_slice(),
            std::mem::replace(&mut recorder.scope, scope),
        );
        let first = std::mem::replace(&mut recorder.placed, insts.len());
        if old != ScopeId::OUTERMOST {
            for inst in insts[first..].iter().filter(|inst| inst.loc != Loc::NONE) {
                recorder.function.scope_of.entry(inst.loc).or_insert(old);
            }
        }
    }

    /// Makes the instructions from the index `first` on seem part of the call at `loc`.
    pub(super) fn hide_inlined(&mut self, first: usize, loc: Loc) {
        if self.recorder.is_some() {
            self.builder.function.insts.as_mut_slice()[first..]
                .iter_mut()
                .for_each(|inst| inst.loc = loc);
        }
    }
}
