//! The symbol table: what each identifier means at this point of the file.
//!
//! The usual table is a stack of hash tables, searched from the innermost. This one is shallow binding. Names are
//! already small numbers, so the innermost meaning of each is one array lookup. A declaration writes the meaning that
//! it hides to an undo log, and the end of a scope plays its part of the log backwards.
//!
//! ```c
//! int x;            // x: the global    log:
//! { char x;         // x: the char      log: (x, the global)
//! }                 // x: the global    log:
//! ```

use quad_base::{IdVec, Symbol};

use crate::Unit;
use crate::types::Ty;
use crate::unit::{DeclId, DeclKind, ScopeId, ScopeKind};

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
    /// The entities with linkage, whether or not a declaration of them is in scope.
    linked: IdVec<Symbol, Option<DeclId>>,
    /// The undo log: the meanings that the open scopes hide.
    hidden: Vec<Entry>,
    /// The open scopes other than the file's, each with where its part of `hidden` starts.
    open: Vec<(ScopeId, usize)>,
}

/// The scope of a parameter list, which comes back if a function's body follows.
pub(crate) struct ClosedScope {
    pub id: ScopeId,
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
        let (decl, _) = (*self.ordinary.get(name)?)?;
        Some(decl)
    }

    /// Looks in the innermost scope alone.
    pub fn lookup_here(&self, name: Symbol) -> Option<DeclId> {
        let (decl, scope) = (*self.ordinary.get(name)?)?;
        (scope == self.current()).then_some(decl)
    }

    pub fn lookup_linked(&self, name: Symbol) -> Option<DeclId> {
        *self.linked.get(name)?
    }

    pub fn link(&mut self, name: Symbol, decl: DeclId) {
        *self.linked.grow_to(name) = Some(decl);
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
    fn unwind(&mut self, mut keep: impl FnMut(Entry)) -> ScopeId {
        let (id, start) = self.open.pop().expect("the file's scope is never closed");
        for index in (start..self.hidden.len()).rev() {
            keep(self.exchange(self.hidden[index]));
        }
        self.hidden.truncate(start);
        id
    }
    #[inline]
    pub fn open(&mut self, id: ScopeId) {
        self.open.push((id, self.hidden.len()));
    }

    #[inline]
    pub fn close(&mut self) -> ScopeId {
        self.unwind(drop)
    }

    /// Closes the innermost scope in such a way that it can be opened again.
    pub fn suspend(&mut self) -> ClosedScope {
        let mut entries = Vec::new();
        let id = self.unwind(|entry| entries.push(entry));
        ClosedScope { id, entries }
    }

    pub fn resume(&mut self, scope: &ClosedScope) {
        self.open(scope.id);
        for &entry in scope.entries.iter().rev() {
            self.enter(entry);
        }
    }

    #[inline]
    pub fn is_at_file_scope(&self) -> bool {
        self.open.is_empty()
    }

    pub fn is_in_prototype(&self, unit: &Unit) -> bool {
        unit.scopes[self.current()].kind == ScopeKind::Prototype
    }

    #[inline]
    pub fn is_typedef(&self, name: Symbol, unit: &Unit) -> bool {
        self.lookup(name)
            .is_some_and(|decl| unit.decls[decl].kind == DeclKind::Typedef)
    }
}
