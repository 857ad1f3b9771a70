//! Gives a global of the IR to each thing in the program that has a symbol.
//!
//! While the file is being read, a global is only a name. [`module`](crate::module) fills in the rest at the end.

use std::collections::VecDeque;

use quad_base::{IdVec, Interner, Session, Symbol};
use quad_c_frontend::Unit;
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::unit::{Decl, DeclId, DeclKind, LabelId, Linkage, State, StringId};
use quad_ir::{
    self as ir, Binding, Data, Definition, Global, GlobalId, GlobalRef, TlsModel, Visibility,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Options;
use crate::source_type::SourceTypes;

#[derive(Default)]
pub struct Globals {
    pub options: Options,
    pub table: IdVec<GlobalId, Global>,
    pub source_types: SourceTypes,
    pub source: ir::debug::Source,
    pub advice: FxHashMap<quad_base::Loc, ir::Advice>,
    /// The declarations that have globals, in the order in which they got them.
    pub declared: Vec<DeclId>,
    entries: IdVec<DeclId, Entry>,
    origins: IdVec<GlobalId, Option<DeclId>>,
    by_symbol: FxHashMap<Symbol, GlobalId>,
    strings: FxHashMap<(Vec<u8>, u32), GlobalId>,
    labels: FxHashMap<LabelId, GlobalId>,
    /// Functions that are both wanted and offered, and not yet lowered.
    due: VecDeque<DeclId>,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    global: Option<GlobalId>,
    /// Live code or data refers to the function.
    is_wanted: bool,
    /// Its body is waiting for that.
    is_offered: bool,
    /// Code reaches the thread-local without knowing of any `tls_model`.
    has_usual_model: bool,
}

impl Globals {
    pub fn new(options: Options) -> Globals {
        Globals {
            options,
            ..Globals::default()
        }
    }

    #[inline]
    pub fn of_decl(&mut self, id: DeclId, unit: &Unit, names: &Interner) -> GlobalId {
        match self.entries.grow_to(id).global {
            Some(global) => global,
            None => self.declare(id, unit, names),
        }
    }

    fn declare(&mut self, id: DeclId, unit: &Unit, names: &Interner) -> GlobalId {
        let decl = &unit.decls[id];
        let global = match decl.linkage {
            Linkage::None if decl.name == Symbol::EMPTY => {
                self.add_private("literal", Definition::Imported)
            }
            Linkage::None if decl.symbol() == decl.name => {
                let name = format!("{}.{}", names.text(decl.name), self.table.len());
                self.table.push(Global::new(
                    name,
                    ir::Linkage::Internal,
                    Definition::Imported,
                ))
            }
            _ => {
                let symbol = symbol_of(decl);
                // An asm name may have taken the global's first user to another symbol.
                if let Some(&global) = self.by_symbol.get(&symbol)
                    && let Some(first) = self.decl_of(global)
                    && symbol_of(&unit.decls[first]) != symbol
                {
                    self.by_symbol.remove(&symbol);
                }
                self.of_symbol(symbol, names)
            }
        };
        self.entries[id].global = Some(global);
        self.origins.grow_to(global).get_or_insert(id);
        self.declared.push(id);
        global
    }

    /// Gives each global the symbol that its declarations have in the end. An asm name may come after a use.
    pub fn follow_renamings(&mut self, unit: &Unit, session: &mut Session) {
        let mut renamed = Vec::new();
        for &id in &self.declared {
            let decl = &unit.decls[id];
            let global = self.existing(id).expect("it has been declared");
            if decl.linkage == Linkage::None {
                continue;
            }
            let first = self.decl_of(global).unwrap_or(id);
            if symbol_of(&unit.decls[first]) != symbol_of(decl) {
                refuse_renaming(decl, session);
            } else if first == id && self.by_symbol.get(&symbol_of(decl)) != Some(&global) {
                renamed.push((id, global));
            }
        }
        if renamed.is_empty() {
            return;
        }
        let stale: FxHashSet<GlobalId> = renamed.iter().map(|pair| pair.1).collect();
        self.by_symbol.retain(|_, global| !stale.contains(global));
        for (id, global) in renamed {
            let symbol = symbol_of(&unit.decls[id]);
            self.table[global].name = session.names.text(symbol).into_owned();
            let other = *self.by_symbol.entry(symbol).or_insert(global);
            if other != global && !self.merge(global, other, symbol, &unit.decls[id]) {
                refuse_renaming(&unit.decls[id], session);
            }
        }
    }

    /// Code already names two globals that turn out to be one symbol. Tells whether they can be made to act as one.
    fn merge(&mut self, one: GlobalId, other: GlobalId, symbol: Symbol, decl: &Decl) -> bool {
        let is_defined = |global: GlobalId| self.table[global].definition != Definition::Imported;
        let (definition, reference) = match (is_defined(one), is_defined(other)) {
            (true, true) => return false,
            // Both keep the name. The optimiser takes two variables for distinct objects.
            (false, false) => return !decl.is_variable(),
            (true, false) => (one, other),
            (false, true) => (other, one),
        };
        // A private alias of a variable would not follow it into the executable.
        if decl.is_variable() && self.options.is_interposable {
            return false;
        }
        let name = format!(".L.renamed.{}", reference.index());
        self.table[reference] = Global {
            is_thread_local: decl.is_thread_local(),
            ..Global::new(name, ir::Linkage::Internal, Definition::Alias(definition))
        };
        self.by_symbol.insert(symbol, definition);
        for &id in &self.declared {
            if self.entries[id].global == Some(reference) {
                self.entries[id].global = Some(definition);
            }
        }
        true
    }

    /// The global of `id`, if anything has asked for one.
    pub fn existing(&self, id: DeclId) -> Option<GlobalId> {
        self.entries.get(id)?.global
    }

    /// The first declaration that was given `global`.
    pub fn decl_of(&self, global: GlobalId) -> Option<DeclId> {
        *self.origins.get(global)?
    }

    pub fn of_symbol(&mut self, symbol: Symbol, names: &Interner) -> GlobalId {
        *self.by_symbol.entry(symbol).or_insert_with(|| {
            self.table.push(Global::new(
                names.text(symbol).into_owned(),
                ir::Linkage::External,
                Definition::Imported,
            ))
        })
    }

    pub fn add_private(&mut self, kind: &str, definition: Definition) -> GlobalId {
        self.table.push(Global::new(
            format!(".L.{kind}.{}", self.table.len()),
            ir::Linkage::Internal,
            definition,
        ))
    }

    /// Equal literals share one global.
    pub fn of_string(&mut self, string: StringId, unit: &Unit) -> GlobalId {
        let bytes = &unit.strings[string];
        // The widest characters that these bytes could be.
        let align = [4, 2]
            .into_iter()
            .find(|&size| bytes.len().is_multiple_of(size) && bytes.ends_with(&[0; 4][..size]));
        let key = (bytes.clone(), align.unwrap_or(1) as u32);
        if let Some(&global) = self.strings.get(&key) {
            return global;
        }
        let data = Data {
            size: bytes.len() as u64,
            bytes: bytes.clone(),
            relocations: Vec::new(),
            is_read_only: true,
        };
        let global = self.add_private("string", Definition::Data(data));
        self.table[global].align = key.1;
        self.strings.insert(key, global);
        global
    }

    pub fn of_label(&mut self, label: LabelId, unit: &Unit, names: &Interner) -> GlobalId {
        if let Some(&global) = self.labels.get(&label) {
            return global;
        }
        let function = self.of_decl(unit.labels[label].function, unit, names);
        let global = self.add_private("label", Definition::Label(function));
        self.labels.insert(label, global);
        global
    }

    /// How code reaches `id`, given what the file has said about it so far.
    #[inline]
    pub fn reference(&mut self, id: DeclId, unit: &Unit, names: &Interner) -> GlobalRef {
        let decl = &unit.decls[id];
        let is_local = self.is_local(decl);
        let global = self.of_decl(id, unit, names);
        let binding = if !decl.is_thread_local() {
            if is_local {
                Binding::Local
            } else {
                Binding::Preemptible
            }
        } else if let Some(model) = decl.attributes.tls_model() {
            match model {
                TlsModel::GeneralDynamic | TlsModel::LocalDynamic => Binding::Dynamic,
                TlsModel::InitialExec => Binding::InitialExec,
                TlsModel::LocalExec => Binding::LocalExec,
            }
        } else {
            self.entries[id].has_usual_model = true;
            if is_local {
                Binding::ThreadLocal
            } else {
                Binding::PreemptibleThreadLocal
            }
        };
        GlobalRef {
            id: global,
            binding,
        }
    }

    /// In a shared library, a model that comes after code that uses the variable is too late to be obeyed.
    pub fn refuse_late_models(&self, unit: &Unit, session: &mut Session) {
        for &id in &self.declared {
            let decl = &unit.decls[id];
            if self.entries[id].has_usual_model
                && self.options.is_interposable
                && decl.attributes.tls_model() >= Some(TlsModel::InitialExec)
            {
                let message = "'tls_model' after a use of the variable is not supported; give it to the first declaration";
                session.error(decl.loc, message);
            }
        }
    }

    fn is_local(&self, decl: &Decl) -> bool {
        if decl
            .attributes
            .iter()
            .any(|attribute| matches!(attribute, Attribute::WeakRef(_) | Attribute::Ifunc(_)))
        {
            return false;
        }
        let is_defined = decl.state >= State::Tentative && !decl.is_inline_only();
        match (decl.linkage, decl.visibility()) {
            (Linkage::Internal, _) => is_defined || decl.kind == DeclKind::Function,
            (Linkage::None, _) => true,
            (_, Visibility::Hidden | Visibility::Internal) => {
                is_defined || !decl.attributes.has(Attribute::Weak)
            }
            _ => is_defined && !self.options.is_interposable,
        }
    }

    #[inline]
    pub fn is_wanted(&self, function: DeclId) -> bool {
        self.entries
            .get(function)
            .is_some_and(|entry| entry.is_wanted)
    }

    /// Something that will be in the output refers to `function`.
    pub fn want(&mut self, function: DeclId) {
        let entry = self.entries.grow_to(function);
        if !entry.is_wanted && entry.is_offered {
            self.due.push_back(function);
        }
        entry.is_wanted = true;
    }

    /// The body of `function` is ready to be lowered, at once if it `is_required`.
    pub fn offer(&mut self, function: DeclId, is_required: bool) {
        if is_required {
            self.want(function);
        }
        let entry = self.entries.grow_to(function);
        if !entry.is_offered && entry.is_wanted {
            self.due.push_back(function);
        }
        entry.is_offered = true;
    }

    pub fn next_wanted(&mut self) -> Option<DeclId> {
        self.due.pop_front()
    }
}

fn symbol_of(decl: &Decl) -> Symbol {
    weak_target(decl).unwrap_or(decl.symbol())
}

#[cold]
fn refuse_renaming(decl: &Decl, session: &mut Session) {
    let name = session.names.text(decl.name);
    let message = format!(
        "'{name}' shares its symbol with another declaration, so its asm name must come before any use"
    );
    session.error(decl.loc, message);
}

/// The symbol that `decl` stands for, if it is a `weakref`.
pub fn weak_target(decl: &Decl) -> Option<Symbol> {
    decl.attributes
        .weak_ref()?
        .or_else(|| decl.attributes.alias())
}
