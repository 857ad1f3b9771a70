//! Which section each definition goes in. The names here are ELF's, and [`darwin`] translates them.

use quad_base::{Diagnostic, IdVec, define_id};
use quad_target::System;
use rustc_hash::FxHashMap;

use crate::{
    Data, Definition, Function, Initializer, Linkage, Module, Options, Symbol, SymbolId, darwin,
};

/// Protecting this many constant zeros is not worth their room in the file.
const LARGEST_READ_ONLY_ZEROS: u64 = 1 << 20;

/// In the medium and large code models, an object of more bytes than this is large.
const LARGEST_SMALL_DATA: u64 = 1 << 16;
/// The sections of large objects, each beside the one that it stands in for.
const LARGE_SECTIONS: [(&str, &str); 4] = [
    (".bss", ".lbss"),
    (".data", ".ldata"),
    (".data.rel.ro", ".ldata.rel.ro"),
    (".rodata", ".lrodata"),
];

define_id! { pub struct SectionId; }

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Code,
    ReadOnly,
    Writable,
    Zeroed,
    Thread,
    ThreadZeroed,
    /// Only on Darwin.
    ThreadDescriptors,
    InitArray,
    FiniArray,
    PreinitArray,
    Note,
    Unwind,
    /// It is not loaded.
    Debug,
}

/// The sections that take their kind from their name, which may go on after a dot.
const SPECIAL_NAMES: [(&str, Kind); 7] = [
    (".text", Kind::Code),
    (".bss", Kind::Zeroed),
    (".tbss", Kind::ThreadZeroed),
    (".init_array", Kind::InitArray),
    (".fini_array", Kind::FiniArray),
    (".preinit_array", Kind::PreinitArray),
    (".note", Kind::Note),
];

impl Kind {
    /// Whether it takes no space in the file.
    pub fn is_zeroed(self) -> bool {
        matches!(self, Kind::Zeroed | Kind::ThreadZeroed)
    }

    pub fn is_writable(self) -> bool {
        !matches!(
            self,
            Kind::Code | Kind::ReadOnly | Kind::Note | Kind::Unwind | Kind::Debug
        )
    }

    /// The kind of a section that holds both, if one can.
    fn merged(self, other: Kind) -> Option<Kind> {
        match (self, other) {
            (Kind::ReadOnly, Kind::Writable | Kind::Code) => Some(other),
            (Kind::Writable | Kind::Code, Kind::ReadOnly) => Some(self),
            _ if self == other => Some(self),
            _ => None,
        }
    }

    pub fn is_thread_local(self) -> bool {
        matches!(
            self,
            Kind::Thread | Kind::ThreadZeroed | Kind::ThreadDescriptors
        )
    }
}

#[derive(Clone)]
pub struct Section {
    pub name: String,
    pub kind: Kind,
    /// The linker keeps it even if nothing refers to it.
    pub is_retained: bool,
}

pub struct Sections {
    pub all: IdVec<SectionId, Section>,
    /// Present for each function with a body, and for all data but what is common.
    pub of_symbol: IdVec<SymbolId, Option<SectionId>>,
    /// For each function, the section of its literals and jump tables, if it has any.
    pub of_constants: Vec<Option<SectionId>>,
    /// The arrays of constructors and destructors, an entry at a time.
    pub initializers: Vec<(SectionId, SymbolId)>,
    by_name: FxHashMap<String, SectionId>,
    options: Options,
}

impl Sections {
    pub fn assign(module: &Module) -> Result<Sections, Diagnostic> {
        let mut sections = Sections {
            all: IdVec::new(),
            of_symbol: IdVec::filled(None, module.symbols.len()),
            of_constants: Vec::new(),
            initializers: Vec::new(),
            by_name: FxHashMap::default(),
            options: module.options,
        };
        for function in &module.functions {
            sections.add_function(function, &module.symbols[function.symbol])?;
        }
        for (id, symbol) in module.symbols.iter() {
            if let Definition::Data(data) = &symbol.definition
                && !symbol.is_common()
            {
                sections.add_data(id, symbol, data)?;
            }
            if let Some(section) = sections.of_symbol[id] {
                sections.all[section].is_retained |= symbol.is_retained;
            }
        }
        sections.add_initializers(&module.constructors, ".init_array", Kind::InitArray);
        sections.add_initializers(&module.destructors, ".fini_array", Kind::FiniArray);
        Ok(sections)
    }

    fn add_function(&mut self, function: &Function, symbol: &Symbol) -> Result<(), Diagnostic> {
        let is_separate = self.options.function_sections;
        let code = match symbol.section {
            Some(name) => self.chosen(symbol, name, Kind::Code)?,
            None if function.is_cold => {
                self.standard(symbol, ".text.unlikely", Kind::Code, is_separate)
            }
            None => self.standard(symbol, ".text", Kind::Code, is_separate),
        };
        self.of_symbol[function.symbol] = Some(code);
        let constants = if !function.body.has_constants() {
            None
        } else if self.options.system == System::Darwin || self.options.keeps_constants_near {
            // On Darwin, a jump table is best beside its targets, where it needs no relocations.
            Some(code)
        } else {
            Some(self.standard(symbol, ".rodata", Kind::ReadOnly, is_separate))
        };
        self.of_constants.push(constants);
        Ok(())
    }

    fn add_data(&mut self, id: SymbolId, symbol: &Symbol, data: &Data) -> Result<(), Diagnostic> {
        let (mut usual, kind) = usual_section(symbol, data, self.options);
        if self.options.has_large_data
            && data.size > LARGEST_SMALL_DATA
            && let Some(&(_, large)) = LARGE_SECTIONS.iter().find(|row| row.0 == usual)
        {
            usual = large;
        }
        let section = match symbol.section {
            Some(name) => self.chosen(symbol, name, kind)?,
            None => self.standard(symbol, usual, kind, self.options.data_sections),
        };
        if self.all[section].kind.is_zeroed() && !data.is_zero() {
            return Err(symbol.error("is not zero, but its section can hold nothing else"));
        }
        self.of_symbol[id] = Some(section);
        Ok(())
    }

    fn add_initializers(&mut self, list: &[Initializer], name: &str, kind: Kind) {
        for initializer in list {
            let name = match initializer.priority {
                Some(priority) => format!("{name}.{priority:05}"),
                None => name.into(),
            };
            let section = self.named(&standard_name(&name, kind, self.options.system), kind);
            self.initializers.push((section, initializer.function));
        }
    }

    fn named(&mut self, name: &str, kind: Kind) -> SectionId {
        if let Some(&section) = self.by_name.get(name) {
            return section;
        }
        let section = self.all.push(Section {
            name: name.into(),
            kind,
            is_retained: false,
        });
        self.by_name.insert(name.into(), section);
        section
    }

    fn standard(
        &mut self,
        symbol: &Symbol,
        name: &str,
        kind: Kind,
        is_separate: bool,
    ) -> SectionId {
        match self.options.system {
            System::Linux if is_separate || symbol.is_retained => {
                self.named(&format!("{name}.{}", symbol.name), kind)
            }
            System::Linux => self.named(name, kind),
            System::Darwin => self.named(&darwin::section(name, kind), kind),
        }
    }

    /// The section that the source asks for, for a symbol that would otherwise get a `usual` kind.
    fn chosen(
        &mut self,
        symbol: &Symbol,
        name: &str,
        usual: Kind,
    ) -> Result<SectionId, Diagnostic> {
        let kind = kind_of_chosen(name, usual);
        let section = self.named(name, kind);
        match self.all[section].kind.merged(kind) {
            Some(merged) if kind.is_thread_local() == symbol.is_thread_local => {
                self.all[section].kind = merged;
                Ok(section)
            }
            _ => Err(symbol.error(&format!("is of the wrong kind for the section '{name}'"))),
        }
    }
}

pub fn is_large(name: &str) -> bool {
    LARGE_SECTIONS.iter().any(|row| is_within(name, row.1))
}

/// Whether `name` is `family`, or goes on after it with a dot.
fn is_within(name: &str, family: &str) -> bool {
    name.strip_prefix(family)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// gcc copies a section's name into its assembly as it is. So programs choose the flags themselves, and hide gcc's in a
/// comment: `section(".note.mine,\"\",@note #")`.
pub fn has_assembly_text(name: &str) -> bool {
    name.contains([',', '#', '\n', '"', ';'])
}

fn kind_of_chosen(name: &str, usual: Kind) -> Kind {
    if name == darwin::DESCRIPTORS {
        return Kind::ThreadDescriptors;
    }
    for (prefix, special) in SPECIAL_NAMES {
        if is_within(name, prefix) && usual != Kind::Code {
            return special;
        }
    }
    // Something else in the section may not be zero.
    match usual {
        Kind::Zeroed => Kind::Writable,
        Kind::ThreadZeroed => Kind::Thread,
        _ => usual,
    }
}

/// The system's name for the section that ELF calls `name`.
pub fn standard_name(name: &str, kind: Kind, system: System) -> String {
    match system {
        System::Linux => name.into(),
        System::Darwin => darwin::section(name, kind),
    }
}

fn usual_section(symbol: &Symbol, data: &Data, options: Options) -> (&'static str, Kind) {
    if symbol.is_thread_local {
        return if data.is_zero() {
            (".tbss", Kind::ThreadZeroed)
        } else {
            (".tdata", Kind::Thread)
        };
    }
    if data.is_read_only {
        let has_addresses = data.relocations.iter().any(|it| it.minus.is_none());
        if has_addresses && options.is_position_independent {
            return (".data.rel.ro", Kind::Writable);
        }
        if data.size < LARGEST_READ_ONLY_ZEROS || !data.is_zero() {
            return (".rodata", Kind::ReadOnly);
        }
    }
    let must_have_bytes = symbol.linkage == Linkage::Weak && options.system == System::Darwin;
    if data.is_zero() && !must_have_bytes {
        (".bss", Kind::Zeroed)
    } else {
        (".data", Kind::Writable)
    }
}
