//! Records a function's scopes and variables for debuggers. Nothing here changes an operation.

use quad_base::{IdRange, Loc, Symbol};
use quad_c_frontend::FunctionBody;
use quad_c_frontend::ast::{ItemId, StmtId, StmtKind};
use quad_c_frontend::unit::{DeclId, Linkage};
use quad_ir::Value;
use quad_ir::debug::{Home, Scope, ScopeId, SourceFunction};

use crate::Purpose;
use crate::debug::{variable, variable_id};
use crate::emit::Emitter;

pub struct Recorder {
    function: SourceFunction,
    scope: ScopeId,
    /// How many instructions have been put in their scopes.
    assigned: usize,
}

impl Recorder {
    pub fn start(out: &mut Emitter, body: &FunctionBody) -> Recorder {
        out.builder.function.trail = Some(Box::default());
        let decl = &out.unit.decls[body.decl];
        let types = &mut out.globals.source_types;
        let ty = types.of(body.ty, out.types);
        let params = body.params.iter().map(|&id| variable(id, out.unit, types));
        let function = SourceFunction {
            name: decl.name,
            loc: decl.loc,
            ty,
            is_external: decl.linkage == Linkage::External,
            params: params.collect(),
            scopes: vec![Scope::default()].into(),
            scope_of: Default::default(),
        };
        Recorder {
            function,
            scope: ScopeId::OUTERMOST,
            assigned: 0,
        }
    }

    pub fn finish(self, out: &mut Emitter) {
        let global = out.builder.function.global;
        out.globals.source.functions.insert(global, self.function);
    }

    pub fn add_variable(&mut self, out: &mut Emitter, id: DeclId) {
        if out.unit.decls[id].name != Symbol::EMPTY {
            let variable = variable(id, out.unit, &mut out.globals.source_types);
            self.function.scopes[self.scope].variables.push(variable);
        }
    }

    /// A variable that an OpenMP region has a copy of, or the address of.
    pub fn add_captured(&mut self, out: &mut Emitter, id: DeclId, is_copied: bool) {
        if out.unit.decls[id].name != Symbol::EMPTY {
            let mut variable = variable(id, out.unit, &mut out.globals.source_types);
            variable.home = if is_copied {
                Home::Slot
            } else {
                Home::BehindSlot
            };
            self.function.scopes[self.scope].variables.push(variable);
        }
    }

    /// Opens a scope if the block of these items declares anything, and gives the scope to go back to.
    pub fn open_block(&mut self, out: &Emitter, items: IdRange<ItemId>) -> Option<ScopeId> {
        let ast = &out.unit.ast;
        let is_declaration =
            |&item: &StmtId| matches!(ast.stmts[item].kind, StmtKind::Declare { .. });
        if !ast.items[items].iter().any(is_declaration) {
            return None;
        }
        let outer = self.scope;
        let inner = self.function.scopes.push(Scope {
            parent: Some(outer),
            variables: Vec::new(),
        });
        self.enter(out, inner);
        Some(outer)
    }

    /// The instructions from here on are in `scope`.
    pub fn enter(&mut self, out: &Emitter, scope: ScopeId) {
        let insts = out.builder.function.insts.as_slice();
        if self.scope != ScopeId::OUTERMOST {
            for inst in &insts[self.assigned..] {
                if inst.loc != Loc::NONE {
                    self.function.scope_of.entry(inst.loc).or_insert(self.scope);
                }
            }
        }
        self.scope = scope;
        self.assigned = insts.len();
    }
}

/// Notes a parameter that stays where its caller put it.
pub fn record_aggregate(out: &mut Emitter, param: DeclId, address: Value) {
    if let Some(trail) = &mut out.builder.function.trail
        && out.options.purpose == Purpose::Unoptimized
    {
        trail.aggregates.push((variable_id(param), address));
    }
}
