//! Decides which of a program's functions are the C library's, and so mean more than their declarations say.
//!
//! A call of the library's `memcpy` can become a copy, and its `exit` does not return. But a program may have an
//! `index` or a `y1` of its own. So the name, the type and the place of the declaration must all agree.

use quad_base::{Interner, Session, Symbol};
use quad_c_preprocess::Dialect;
use rustc_hash::FxHashMap;

use super::Name;
use crate::attribute::Attribute;
use crate::builtin::{self, Rule};
use crate::types::{FunctionType, Ty, Types};
use crate::unit::{Decl, DeclId, DeclKind, Linkage, ScopeId, State};
use crate::{Options, Unit, library};

pub(super) struct LibraryFunctions {
    dialect: Dialect,
    are_all_disabled: bool,
    disabled: Vec<String>,
    /// What is special about each function that has been called by name.
    rules: FxHashMap<DeclId, Option<Rule>>,
    /// The declarations behind names such as `__builtin_puts`.
    prefixed: FxHashMap<Symbol, DeclId>,
    /// The attribute that a function has only because its name is the library's.
    assumed: FxHashMap<DeclId, Attribute>,
}

impl LibraryFunctions {
    pub fn new(options: &Options) -> LibraryFunctions {
        LibraryFunctions {
            dialect: options.dialect,
            are_all_disabled: options.no_builtins,
            disabled: options.disabled_builtins.clone(),
            rules: FxHashMap::default(),
            prefixed: FxHashMap::default(),
            assumed: FxHashMap::default(),
        }
    }

    /// The library's function of this name, unless the flags say that the name means nothing special.
    fn find(&self, name: &str) -> Option<library::Function> {
        let function = library::find(name)?;
        if self.are_all_disabled || self.disabled.iter().any(|disabled| disabled == name) {
            return None;
        }
        if !self.dialect.gnu && !library::is_reserved(name, self.dialect.standard) {
            return None;
        }
        Some(function)
    }

    /// The type of the library's function `name`, if a function that is `declared` so cannot be that.
    pub fn conflicting_type(&self, types: &mut Types, name: &str, declared: Ty) -> Option<Ty> {
        let function = self.find(name)?;
        let real = library::signature(function.signature, function.real, types);
        let (own, usual) = (types.function(declared)?, types.function(real)?);
        // Only what changes how it is called counts.
        let class = |ty: Ty| (types.float(ty), types.is_void(ty));
        let classes =
            |function: FunctionType| types.params[function.params].iter().map(|&ty| class(ty));
        let is_alike = class(own.result) == class(usual.result) && classes(own).eq(classes(usual));
        (own.has_prototype && !is_alike).then_some(real)
    }

    /// The function that a name such as `__builtin_puts` stands for.
    pub fn with_prefix(
        &mut self,
        unit: &mut Unit,
        names: &mut Interner,
        name: Name,
        scope: ScopeId,
    ) -> Option<DeclId> {
        if let Some(&id) = self.prefixed.get(&name.symbol) {
            return Some(id);
        }
        let text = names.text(name.symbol).into_owned();
        let plain = text.strip_prefix("__builtin_")?;
        let id = self.declare(unit, name, library::find(plain)?, scope);
        let symbol = unit.library_symbol(names.intern(plain));
        unit.decls[id].attributes.add(Attribute::AsmName(symbol));
        self.prefixed.insert(name.symbol, id);
        Some(id)
    }

    /// A function that is called without a declaration. It has the library's type, or else is `int name()`.
    pub fn guess(&mut self, unit: &mut Unit, name: Name, text: &str, scope: ScopeId) -> DeclId {
        if let Some(function) = self.find(text) {
            return self.declare(unit, name, function, scope);
        }
        let ty = unit.types.function_of(FunctionType {
            result: Ty::INT,
            params: Default::default(),
            is_variadic: false,
            has_prototype: false,
            is_microsoft: false,
        });
        add_implicit(unit, name, ty, scope)
    }

    fn declare(
        &mut self,
        unit: &mut Unit,
        name: Name,
        function: library::Function,
        scope: ScopeId,
    ) -> DeclId {
        let ty = library::signature(function.signature, function.real, &mut unit.types);
        let id = add_implicit(unit, name, ty, scope);
        self.assume_attribute(unit, id, function);
        id
    }

    /// Gives `id` what is special about the library's function, until a later declaration says what it is.
    fn assume_attribute(&mut self, unit: &mut Unit, id: DeclId, function: library::Function) {
        let attributes = &mut unit.decls[id].attributes;
        if let Some(attribute) = function.attribute
            && !attributes.has(attribute)
        {
            attributes.add(attribute);
            self.assumed.insert(id, attribute);
        }
    }

    /// A function is declared again, so the next call decides anew whether it is the library's.
    pub fn forget(&mut self, unit: &mut Unit, id: DeclId) {
        self.rules.remove(&id);
        if let Some(attribute) = self.assumed.remove(&id) {
            unit.decls[id].attributes.remove(attribute);
        }
    }

    /// If `id` gives a library function an asm name, its `__builtin_` form and the compiler's own calls follow.
    #[inline]
    pub fn follow_asm_name(&self, unit: &mut Unit, names: &mut Interner, id: DeclId) {
        let decl = &unit.decls[id];
        let name = decl.name;
        let symbol = decl.symbol();
        if symbol == name || decl.kind != DeclKind::Function || decl.linkage != Linkage::External {
            return;
        }
        let text = names.text(name);
        if library::find(&text).is_none() {
            return;
        }
        unit.library_symbols.insert(name, symbol);
        let prefixed = format!("__builtin_{text}");
        if let Some(&builtin) = self.prefixed.get(&names.intern(prefixed)) {
            let attributes = &mut unit.decls[builtin].attributes;
            attributes.remove(Attribute::AsmName(name));
            attributes.add(Attribute::AsmName(symbol));
        }
    }

    /// The builtin that a call of `id` is, if it is one.
    #[inline]
    pub fn rule(&mut self, unit: &mut Unit, session: &Session, id: DeclId) -> Option<Rule> {
        let decl = &unit.decls[id];
        if decl.linkage != Linkage::External || decl.kind != DeclKind::Function {
            return None;
        }
        if let Some(&rule) = self.rules.get(&id) {
            return rule;
        }
        let rule = self.find_rule(unit, session, id);
        self.rules.insert(id, rule);
        rule
    }

    fn find_rule(&mut self, unit: &mut Unit, session: &Session, id: DeclId) -> Option<Rule> {
        let name = session.names.text(unit.decls[id].name);
        if library::returns_twice(&name) {
            unit.decls[id].attributes.add(Attribute::ReturnsTwice);
        }
        let function = self.find(&name)?;
        let decl = &unit.decls[id];
        // The program's own definition, or a fortified header's, says more than the name does.
        if decl.state == State::Defined {
            return None;
        }
        // A name that C leaves to the program is the library's only if it is undeclared or a system header says so.
        let is_reserved = library::is_reserved(&name, self.dialect.standard) || name == "alloca";
        if !is_reserved && decl.state != State::Implicit && !session.sources.is_system(decl.loc) {
            return None;
        }

        let declared = decl.ty;
        let is_renamed = decl.symbol() != decl.name;
        let types = &mut unit.types;
        let real = library::signature(function.signature, function.real, types);
        if !library::could_be(declared, real, types) {
            return None;
        }
        let is_exact = types.function(declared)?.has_prototype && types.compatible(declared, real);
        self.assume_attribute(unit, id, function);
        if !is_exact || is_renamed {
            return None;
        }
        builtin::rule_without_prefix(&name)
    }
}

fn add_implicit(unit: &mut Unit, name: Name, ty: Ty, scope: ScopeId) -> DeclId {
    unit.decls.push(Decl {
        linkage: Linkage::External,
        state: State::Implicit,
        ..Decl::new(name.symbol, DeclKind::Function, ty, name.loc, scope)
    })
}
