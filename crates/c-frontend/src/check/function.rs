//! The definitions that the parser is inside: one, or with GNU nested functions several.
//!
//! A nested function that names a variable or a label of one around it captures that, and then needs a static chain.
//! So does every function between the two, which has to pass the chain on.

use quad_base::Symbol;
use rustc_hash::FxHashMap;

use super::Name;
use super::jump::Jumps;
use crate::Unit;
use crate::ast::{Expr, FunctionBody};
use crate::types::Ty;
use crate::unit::{DeclId, DeclKind, Label, LabelId, ScopeId};

/// What is kept while the parser is inside one definition.
pub(crate) struct FunctionContext {
    pub decl: DeclId,
    pub ty: Ty,
    pub result: Ty,
    pub labels: FxHashMap<Symbol, LabelId>,
    pub first_label: usize,
    pub jumps: Jumps,
    /// The string that `__func__` gives, once it has been used.
    pub name_string: Option<Expr>,
    // These end up in the `FunctionBody`.
    pub depends_on_caller: bool,
    pub is_unique: bool,
    pub captured: Vec<DeclId>,
    pub nested: Vec<FunctionBody>,
}

impl FunctionContext {
    pub fn new(decl: DeclId, ty: Ty, result: Ty, first_label: usize) -> FunctionContext {
        FunctionContext {
            decl,
            ty,
            result,
            labels: FxHashMap::default(),
            first_label,
            jumps: Jumps::default(),
            name_string: None,
            depends_on_caller: false,
            is_unique: false,
            captured: Vec::new(),
            nested: Vec::new(),
        }
    }
}

/// What `__label__` declares.
struct LocalLabel {
    name: Symbol,
    id: LabelId,
    scope: ScopeId,
}

#[derive(Default)]
pub(crate) struct Functions {
    /// Outermost first.
    open: Vec<FunctionContext>,
    /// Innermost last. Nested functions see them too.
    local_labels: Vec<LocalLabel>,
}

impl Functions {
    pub fn enter(&mut self, context: FunctionContext) {
        self.open.push(context);
    }

    pub fn leave(&mut self) -> Option<FunctionContext> {
        self.open.pop()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    #[inline]
    pub fn is_in_nested(&self) -> bool {
        self.open.len() > 1
    }

    #[inline]
    pub fn innermost(&self) -> Option<&FunctionContext> {
        self.open.last()
    }

    #[inline]
    pub fn innermost_mut(&mut self) -> Option<&mut FunctionContext> {
        self.open.last_mut()
    }

    #[inline]
    pub fn current_decl(&self) -> Option<DeclId> {
        Some(self.innermost()?.decl)
    }

    /// Statements occur only inside functions.
    fn current(&mut self) -> &mut FunctionContext {
        self.open.last_mut().expect("a function is open")
    }

    pub fn jumps(&mut self) -> &mut Jumps {
        &mut self.current().jumps
    }

    /// `scope` ends before the statement numbered `end`.
    #[inline]
    pub fn close_scope(&mut self, scope: ScopeId, end: usize) {
        if let Some(context) = self.open.last_mut() {
            context.jumps.end_regions_of(scope, end);
        }
        while self
            .local_labels
            .last()
            .is_some_and(|label| label.scope == scope)
        {
            self.local_labels.pop();
        }
    }

    pub fn new_label(&mut self, unit: &mut Unit, name: Name) -> LabelId {
        unit.labels.push(Label {
            name: name.symbol,
            loc: name.loc,
            function: self.current().decl,
            stmt: None,
            is_used: false,
            is_address_taken: false,
            is_nonlocal: false,
        })
    }

    /// The label that `name` means here. Its first use may come before its definition.
    pub fn label(&mut self, unit: &mut Unit, name: Name) -> LabelId {
        if let Some(local) = self
            .local_labels
            .iter()
            .rfind(|label| label.name == name.symbol)
        {
            return local.id;
        }
        if let Some(&id) = self.current().labels.get(&name.symbol) {
            return id;
        }
        let id = self.new_label(unit, name);
        self.current().labels.insert(name.symbol, id);
        id
    }

    pub fn declare_local_label(&mut self, unit: &mut Unit, name: Name, scope: ScopeId) {
        let id = self.new_label(unit, name);
        let name = name.symbol;
        self.local_labels.push(LocalLabel { name, id, scope });
    }

    /// Where `function` is among those that enclose the innermost one.
    pub fn enclosing_level(&self, function: DeclId) -> Option<usize> {
        let (_, enclosing) = self.open.split_last()?;
        enclosing
            .iter()
            .rposition(|context| context.decl == function)
    }

    /// Notes that the innermost function uses `id`, which may belong to an enclosing one.
    #[cold]
    pub fn capture(&mut self, unit: &mut Unit, id: DeclId) {
        let owner = unit.scopes[unit.decls[id].scope].owner;
        let Some(level) = owner.and_then(|owner| self.enclosing_level(owner)) else {
            return;
        };
        for length in unit.types.length_variables(unit.decls[id].ty) {
            self.capture(unit, length);
        }
        let decl = &mut unit.decls[id];
        if decl.is_automatic() && !decl.usage.is_captured {
            decl.usage.is_captured = true;
            decl.usage.is_modified = true;
            self.open[level].captured.push(id);
        }
        let reaches_out = match decl.kind {
            // One that is still being read may yet turn out to need a chain.
            DeclKind::NestedFunction { needs_chain } => {
                needs_chain || self.enclosing_level(id).is_some()
            }
            _ => decl.is_automatic(),
        };
        if reaches_out {
            self.need_chains_above(unit, level);
        }
    }

    pub fn need_chains_above(&self, unit: &mut Unit, level: usize) {
        for context in &self.open[level + 1..] {
            unit.decls[context.decl].kind = DeclKind::NestedFunction { needs_chain: true };
        }
    }
}
