//! Completes the module at the end of the file, when all is known about each symbol.

use quad_base::{Interner, Session, Symbol};
use quad_c_frontend::Unit;
use quad_c_frontend::attribute::Attribute;
use quad_c_frontend::constant::{Base, StaticData};
use quad_c_frontend::unit::{Decl, DeclId, DeclKind, Linkage, State};
use quad_ir::{self as ir, Data, Definition, Effects, GlobalId, Initializer, Module, Relocation};
use rustc_hash::FxHashSet;

use crate::globals::{Globals, weak_target};

pub struct Builder {
    /// How many of the declared globals have had their data defined.
    defined: usize,
}

impl Builder {
    /// Declares all that is in the output even if no code refers to it.
    pub fn new(globals: &mut Globals, unit: &Unit, session: &Session) -> Builder {
        let mut targets = FxHashSet::default();
        for (id, decl) in unit.decls.iter() {
            if decl.linkage == Linkage::None {
                continue;
            }
            let target = alias_target(decl);
            targets.extend(target.or(weak_target(decl)));
            if target.is_some() || has_data(decl) {
                globals.of_decl(id, unit, &session.names);
            }
        }
        if !targets.is_empty() {
            for (id, decl) in unit.decls.iter() {
                if decl.kind == DeclKind::Function && targets.contains(&decl.symbol()) {
                    globals.want(id);
                }
            }
        }
        Builder { defined: 0 }
    }

    /// Defines the variables that have been declared so far, and those that they point to.
    pub fn define_data(&mut self, globals: &mut Globals, unit: &Unit, session: &Session) {
        while let Some(&id) = globals.declared.get(self.defined) {
            self.defined += 1;
            let decl = &unit.decls[id];
            if !has_data(decl) {
                continue;
            }
            let mut data = match unit.data.get(&id) {
                Some(data) => globals.data(data, unit, &session.names),
                None => Data::default(),
            };
            data.size = data.size.max(unit.types.size(decl.ty));
            data.is_read_only = decl.is_constant();
            let global = globals.of_decl(id, unit, &session.names);
            globals.table[global].definition = Definition::Data(data);
        }
    }

    pub fn finish(self, mut globals: Globals, unit: &Unit, session: &mut Session) -> Module {
        let mut module = Module {
            asm: unit.asm.clone(),
            ..Module::default()
        };
        if globals.options.has_intel_asm {
            for (text, _) in &mut module.asm {
                *text = format!(".intel_syntax noprefix\n{text}\n.att_syntax prefix");
            }
        }
        globals.follow_renamings(unit, session);
        globals.refuse_late_models(unit, session);
        let mut declared = std::mem::take(&mut globals.declared);
        // Several declarations may share a symbol. A definition has the last word, and a `weakref` the first.
        declared.sort_by_key(|&id| {
            let decl = &unit.decls[id];
            (weak_target(decl).is_none(), is_defined(decl), id)
        });
        // A promise about calls holds for the symbol only if every one of its declarations makes it.
        for &id in &declared {
            let global = globals.of_decl(id, unit, &session.names);
            globals.table[global].effects = Effects::None;
        }
        for &id in &declared {
            let global = globals.of_decl(id, unit, &session.names);
            describe(&mut globals, global, id, unit, &session.names);
            if !is_defined(&unit.decls[id]) {
                continue;
            }
            for attribute in unit.decls[id].attributes.iter() {
                match attribute {
                    Attribute::Constructor(priority) => module.constructors.push(Initializer {
                        function: global,
                        priority,
                    }),
                    Attribute::Destructor(priority) => module.destructors.push(Initializer {
                        function: global,
                        priority,
                    }),
                    Attribute::SymbolVersion(versioned) => {
                        let own = &mut globals.table[global];
                        own.is_kept = true;
                        let directive =
                            format!(".symver {}, {}", own.name, session.names.text(versioned));
                        module.asm.push((directive, own.loc));
                    }
                    _ => {}
                }
            }
        }
        for &id in &declared {
            let decl = &unit.decls[id];
            if let Some(name) = alias_target(decl) {
                let global = globals.of_decl(id, unit, &session.names);
                let target = globals.of_symbol(name, &session.names);
                let is_alias = decl.attributes.has(Attribute::Alias(name));
                globals.table[global].definition = if is_alias {
                    Definition::Alias(target)
                } else {
                    Definition::Resolved(target)
                };
            }
        }
        resolve_aliases(&mut globals, session);
        if globals.options.debugs {
            module.source = crate::debug::finish(&mut globals, unit);
        }
        module.source_types = globals.source_types.finish(unit, &session.names);
        if globals.options.describes_types
            && globals.options.purpose != crate::Purpose::Checked
            && !globals.options.is_instrumented
        {
            module.representations = globals.source_types.representations(&unit.types);
        }
        module.source.lengths = globals.source_types.lengths;
        Module {
            globals: globals.table,
            advice: globals.advice,
            ..module
        }
    }
}

impl Globals {
    /// Writable data, which ends with the last store.
    pub fn data(&mut self, data: &StaticData, unit: &Unit, names: &Interner) -> Data {
        let relocations = data.relocations.iter().map(|(&offset, relocation)| {
            let target = match relocation.target {
                Base::Decl(id) => {
                    self.want(id);
                    self.of_decl(id, unit, names)
                }
                Base::String(string) => self.of_string(string, unit),
                Base::Label(label) => self.of_label(label, unit, names),
            };
            let minus = relocation
                .minus
                .map(|label| self.of_label(label, unit, names));
            Relocation {
                offset,
                target,
                addend: relocation.addend,
                minus,
                size: relocation.size,
            }
        });
        Data {
            size: data.extent,
            bytes: data.bytes.clone(),
            relocations: relocations.collect(),
            is_read_only: false,
        }
    }
}

fn is_defined(decl: &Decl) -> bool {
    decl.state >= State::Tentative && !decl.is_inline_only() && weak_target(decl).is_none()
}

/// Whether it is a variable whose bytes are in this file, under its own name.
fn has_data(decl: &Decl) -> bool {
    decl.is_variable()
        && decl.state >= State::Tentative
        && alias_target(decl).is_none()
        && weak_target(decl).is_none()
}

/// The symbol that an alias names, or that of an indirect function's resolver.
fn alias_target(decl: &Decl) -> Option<Symbol> {
    if weak_target(decl).is_some() {
        return None;
    }
    decl.attributes.find(|attribute| match attribute {
        Attribute::Alias(name) | Attribute::Ifunc(name) => Some(name),
        _ => None,
    })
}

fn linkage(decl: &Decl, has_common_symbols: bool) -> ir::Linkage {
    let has = |attribute| decl.attributes.has(attribute);
    if has(Attribute::Weak) || weak_target(decl).is_some() {
        return ir::Linkage::Weak;
    }
    if decl.linkage != Linkage::External && is_defined(decl) {
        return ir::Linkage::Internal;
    }
    let wants_common =
        (has_common_symbols || has(Attribute::Common(true))) && !has(Attribute::Common(false));
    let can_be_common = decl.state == State::Tentative
        && decl.attributes.section().is_none()
        && !decl.is_thread_local();
    if wants_common && can_be_common {
        ir::Linkage::Common
    } else {
        ir::Linkage::External
    }
}

/// Gives `global` the properties that the declaration `id` asks for.
fn describe(globals: &mut Globals, global: GlobalId, id: DeclId, unit: &Unit, names: &Interner) {
    let decl = &unit.decls[id];
    let has = |attribute| decl.attributes.has(attribute);
    let options = globals.options;
    let is_wanted = globals.is_wanted(id);
    let section = decl.attributes.section();
    let global = &mut globals.table[global];
    global.linkage = linkage(decl, options.has_common_symbols);
    // A `weakref` defines nothing, so `-fvisibility=` must not hide the symbol that it names.
    if global.linkage != ir::Linkage::Internal && weak_target(decl).is_none() {
        global.visibility = decl.visibility();
    }
    global.section = section.map(|name| names.text(name).into_owned());
    global.is_thread_local = decl.is_thread_local();
    let is_darwin = unit.types.target().system == quad_target::System::Darwin;
    global.is_retained |= has(Attribute::Retain) || is_darwin && has(Attribute::Used);
    global.is_kept |= has(Attribute::Used) || has(Attribute::Retain);
    global.loc = decl.loc;
    global.returns_twice = has(Attribute::ReturnsTwice);
    global.is_cold = has(Attribute::Cold) || has(Attribute::NoReturn);
    let effects = if has(Attribute::NoReturn) {
        Effects::Any
    } else if has(Attribute::Const) {
        Effects::None
    } else if has(Attribute::Pure) {
        Effects::ReadsMemory
    } else {
        Effects::Any
    };
    global.effects = global.effects.max(effects);
    global.align = unit.align_of(id);
    if decl.attributes.align().is_none() && is_defined(decl) {
        global.align = global.align.max(unit.types.variable_align(decl.ty));
    }
    if options.describes_types && (is_wanted || is_defined(decl) || decl.is_variable()) {
        global.source_type = Some(globals.source_types.of(decl.ty, &unit.types));
    }
}

/// Points each alias at the definition at the end of its chain.
fn resolve_aliases(globals: &mut Globals, session: &mut Session) {
    let table = &mut globals.table;
    for id in table.ids() {
        let (Definition::Alias(first) | Definition::Resolved(first)) = table[id].definition else {
            continue;
        };
        // A chain that is longer than the table is a cycle.
        let mut last = first;
        for _ in 1..table.len() {
            match table[last].definition {
                Definition::Alias(next) => last = next,
                _ => break,
            }
        }
        if matches!(
            table[last].definition,
            Definition::Imported | Definition::Alias(_)
        ) {
            let name = &table[id].name;
            let target = &table[first].name;
            session.error(
                table[id].loc,
                format!("'{name}' stands for '{target}', which this file does not define"),
            );
        } else if let Definition::Alias(target) | Definition::Resolved(target) =
            &mut table[id].definition
        {
            *target = last;
        }
    }
}
