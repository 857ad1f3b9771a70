//! The definitions that the parser is inside: one, or with GNU nested functions several.
//!
//! A nested function that names a variable or a label of one around it captures that, and then needs a static chain.
//! So does every function between the two, which has to pass the chain on. An OpenMP [`Region`] has no chain. It takes the
//! variable into its closure, and is then the variable's home for the functions inside it.

use quad_base::Symbol;
use rustc_hash::FxHashMap;

use super::Name;
use super::jump::Jumps;
use super::region::{Journey, Region};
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
    pub region: Option<Box<Region>>,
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
            region: None,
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

    /// The innermost one that the user has written as a function.
    pub fn named(&mut self) -> Option<&mut FunctionContext> {
        self.open
            .iter_mut()
            .rfind(|context| context.region.is_none())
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
        if self.may_need_chain(unit, id) {
            self.need_chains_above(unit, level);
        }
        let decl = &mut unit.decls[id];
        if !decl.is_automatic() {
            return;
        }
        decl.usage.is_captured = true;
        decl.usage.is_modified = true;
        let mut home = level;
        let mut journey = Journey::default();
        for inner in level + 1..self.open.len() {
            if let Some(region) = &mut self.open[inner].region {
                region.capture(unit, id, &mut journey);
                home = inner;
                continue;
            }
            unit.decls[self.open[inner].decl].kind = DeclKind::NestedFunction { needs_chain: true };
            journey.is_shared = true;
            if !self.open[home].captured.contains(&id) {
                self.open[home].captured.push(id);
            }
        }
    }

    /// A nested function that is still being read may yet turn out to need one.
    fn may_need_chain(&self, unit: &Unit, id: DeclId) -> bool {
        match unit.decls[id].kind {
            DeclKind::NestedFunction { needs_chain } => {
                needs_chain || self.enclosing_level(id).is_some()
            }
            _ => false,
        }
    }

    pub fn need_chains_above(&self, unit: &mut Unit, level: usize) {
        for context in &self.open[level + 1..] {
            unit.decls[context.decl].kind = DeclKind::NestedFunction { needs_chain: true };
        }
    }

    /// The regions that are open, and do not hold the declaration of `id`.
    fn regions_after(&mut self, id: DeclId) -> impl Iterator<Item = &mut Region> {
        let later = self
            .open
            .iter_mut()
            .filter(move |context| context.decl > id);
        later.filter_map(|context| context.region.as_deref_mut())
    }

    /// Whether `id` is a nested function whose chain would have to lead through a region.
    pub fn is_chain_cut(&mut self, unit: &Unit, id: DeclId) -> bool {
        self.may_need_chain(unit, id) && self.regions_after(id).next().is_some()
    }

    pub fn some_region_forbids(&mut self, variable: DeclId) -> bool {
        self.regions_after(variable)
            .any(|region| region.forbids(variable))
    }
}
