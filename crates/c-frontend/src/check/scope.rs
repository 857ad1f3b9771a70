//! What each identifier means at this point of the file.
//!
//! The innermost meaning is one array lookup by symbol. An undo log brings back the outer ones when a scope ends.

use quad_base::{IdVec, Loc, Symbol};

use super::Checker;
use crate::types::Ty;
use crate::unit::{DeclId, DeclKind, Scope, ScopeId, ScopeKind};

/// A meaning, and the scope that gave it.
type Binding<T> = Option<(T, ScopeId)>;

#[derive(Clone, Copy)]
enum Entry {
    Ordinary(Symbol, Binding<DeclId>),
    Tag(Symbol, Binding<Ty>),
}

#[derive(Default)]
pub(crate) struct Scopes {
    ordinary: IdVec<Symbol, Binding<DeclId>>,
    tags: IdVec<Symbol, Binding<Ty>>,
    /// The meanings that the open scopes hide.
    hidden: Vec<Entry>,
    /// The open scopes other than the file's, each with where its part of `hidden` starts.
    open: Vec<(ScopeId, usize)>,
}

/// The scope of a parameter list, which comes back if a function's body follows.
pub(crate) struct ClosedScope {
    id: ScopeId,
    entries: Vec<Entry>,
}

impl Scopes {
    #[inline]
    pub fn current(&self) -> ScopeId {
        self.open.last().map_or(ScopeId::FILE, |open| open.0)
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    #[inline]
    pub fn lookup(&self, name: Symbol) -> Option<DeclId> {
        Some((*self.ordinary.get(name)?)?.0)
    }

    pub fn lookup_here(&self, name: Symbol) -> Option<DeclId> {
        (*self.ordinary.get(name)?)
            .filter(|binding| binding.1 == self.current())
            .map(|binding| binding.0)
    }

    pub fn lookup_tag(&self, name: Symbol) -> Binding<Ty> {
        *self.tags.get(name)?
    }

    pub fn visible(&self) -> impl Iterator<Item = DeclId> {
        self.ordinary
            .as_slice()
            .iter()
            .flatten()
            .map(|binding| binding.0)
    }

    pub fn bind(&mut self, name: Symbol, decl: DeclId) {
        self.enter(Entry::Ordinary(name, Some((decl, self.current()))));
    }

    /// The scope of the function that is open.
    pub fn outermost(&self) -> ScopeId {
        self.open.first().map_or(ScopeId::FILE, |open| open.0)
    }

    /// A binding that no scope's end undoes.
    pub fn bind_for_good(&mut self, name: Symbol, decl: DeclId, scope: ScopeId) {
        self.exchange(Entry::Ordinary(name, Some((decl, scope))));
    }

    pub fn bind_tag(&mut self, name: Symbol, ty: Ty) {
        self.enter(Entry::Tag(name, Some((ty, self.current()))));
    }

    fn enter(&mut self, entry: Entry) {
        let hidden = self.exchange(entry);
        if !self.open.is_empty() {
            self.hidden.push(hidden);
        }
    }

    /// Puts `entry` in force, and gives the one that was.
    #[inline]
    fn exchange(&mut self, entry: Entry) -> Entry {
        match entry {
            Entry::Ordinary(name, binding) => Entry::Ordinary(
                name,
                std::mem::replace(self.ordinary.grow_to(name), binding),
            ),
            Entry::Tag(name, binding) => {
                Entry::Tag(name, std::mem::replace(self.tags.grow_to(name), binding))
            }
        }
    }

    /// Ends the innermost scope, giving its entries to `keep`, last first.
    #[inline]
    fn close(&mut self, mut keep: impl FnMut(Entry)) -> ScopeId {
        let (id, start) = self.open.pop().expect("the file's scope is never closed");
        for index in (start..self.hidden.len()).rev() {
            keep(self.exchange(self.hidden[index]));
        }
        self.hidden.truncate(start);
        id
    }
}

impl Checker<'_> {
    pub fn open_scope(&mut self, kind: ScopeKind, start: Loc) {
        let owner = self.functions.last().map(|function| function.decl);
        let id = self.unit.scopes.push(Scope {
            kind,
            parent: Some(self.scopes.current()),
            owner,
            start,
        });
        self.scopes.open.push((id, self.scopes.hidden.len()));
    }

    pub fn close_scope(&mut self) {
        let id = self.scopes.close(drop);
        self.end_regions_of(id);
        while self.local_labels.pop_if(|label| label.2 == id).is_some() {}
    }

    /// Closes whatever a syntax error has left open.
    pub fn close_scopes_to(&mut self, depth: usize) {
        while self.scopes.depth() > depth {
            self.close_scope();
        }
    }

    pub fn close_prototype_scope(&mut self) -> ClosedScope {
        let mut entries = Vec::new();
        let id = self.scopes.close(|entry| entries.push(entry));
        ClosedScope { id, entries }
    }

    /// Makes a parameter list's scope that of the body of `function`.
    pub(super) fn reopen_scope(&mut self, scope: &ClosedScope, function: DeclId) {
        self.unit.scopes[scope.id] = Scope {
            kind: ScopeKind::Function,
            owner: Some(function),
            ..self.unit.scopes[scope.id]
        };
        self.scopes.open.push((scope.id, self.scopes.hidden.len()));
        scope
            .entries
            .iter()
            .rev()
            .for_each(|&entry| self.scopes.enter(entry));
    }

    #[inline]
    pub fn is_at_file_scope(&self) -> bool {
        self.scopes.open.is_empty()
    }

    pub(super) fn is_in_prototype(&self) -> bool {
        self.unit.scopes[self.scopes.current()].kind == ScopeKind::Prototype
    }

    #[inline]
    pub fn is_typedef(&self, name: Symbol) -> bool {
        self.scopes
            .lookup(name)
            .is_some_and(|decl| self.unit.decls[decl].kind == DeclKind::Typedef)
    }
}
