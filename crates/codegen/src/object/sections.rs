//! Which section each definition goes in. The names here are ELF's, and [`darwin`] translates them.

use quad_base::{Diagnostic, IdVec, define_id};
use quad_ir::{Data, Definition, Global, GlobalId, Linkage, Module};
use quad_target::System;
use rustc_hash::FxHashMap;

use super::darwin;
use crate::{CompiledFunction, Level, Options, RelocationModel};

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

    pub fn is_thread_local(self) -> bool {
        matches!(
            self,
            Kind::Thread | Kind::ThreadZeroed | Kind::ThreadDescriptors
        )
    }
}

pub struct Section {
    pub name: String,
    pub kind: Kind,
    /// The linker keeps it even if nothing refers to it.
    pub is_retained: bool,
}

#[derive(Default)]
pub struct Sections {
    pub all: IdVec<SectionId, Section>,
    /// Present for each function with a body, and for all data but what is common.
    pub of_global: IdVec<GlobalId, Option<SectionId>>,
    /// For each function, the section of its literals and jump tables, if it has any.
    pub of_constants: Vec<Option<SectionId>>,
    /// The arrays of constructors and destructors, an entry at a time.
    pub initializers: Vec<(SectionId, GlobalId)>,
    by_name: FxHashMap<String, SectionId>,
}

impl Sections {
    pub fn assign(
        module: &Module,
        functions: &[&CompiledFunction],
        options: &Options,
    ) -> Result<Sections, Diagnostic> {
        let mut sections = Sections {
            of_global: IdVec::filled(None, module.globals.len()),
            ..Sections::default()
        };
        for function in functions {
            let global = &module.globals[function.global];
            let name = if global.is_cold && options.level != Level::Unoptimized {
                ".text.unlikely"
            } else {
                ".text"
            };
            let code =
                sections.place(global, name, Kind::Code, options.function_sections, options)?;
            sections.of_global[function.global] = Some(code);
            let constants = function
                .has_constants()
                .then(|| match options.target.system {
                    System::Linux => sections.standard(
                        global,
                        ".rodata",
                        Kind::ReadOnly,
                        options.function_sections,
                        options,
                    ),
                    // There, a jump table is best in the section of its targets, where it needs no relocations.
                    System::Darwin => code,
                });
            sections.of_constants.push(constants);
        }
        for (id, global) in module.globals.iter() {
            if let Definition::Data(data) = &global.definition
                && !is_common(global)
            {
                let (name, kind) = usual_section(global, data, options);
                let section = sections.place(global, name, kind, options.data_sections, options)?;
                if sections.all[section].kind.is_zeroed() && !data.is_zero() {
                    let message = format!(
                        "'{}' is not zero, but its section can hold nothing else",
                        global.name
                    );
                    return Err(Diagnostic::error(global.loc, message));
                }
                sections.of_global[id] = Some(section);
            }
        }
        for (id, global) in module.globals.iter() {
            if global.is_retained
                && let Some(section) = sections.of_global[id]
            {
                sections.all[section].is_retained = true;
            }
        }
        for (list, name, kind) in [
            (&module.constructors, ".init_array", Kind::InitArray),
            (&module.destructors, ".fini_array", Kind::FiniArray),
        ] {
            for initializer in list {
                let name = initializer
                    .priority
                    .map_or(name.into(), |priority| format!("{name}.{priority:05}"));
                let section = sections.named(&standard_name(&name, kind, options), kind);
                sections.initializers.push((section, initializer.function));
            }
        }
        Ok(sections)
    }

    fn named(&mut self, name: &str, kind: Kind) -> SectionId {
        self.by_name.get(name).copied().unwrap_or_else(|| {
            let section = self.all.push(Section {
                name: name.into(),
                kind,
                is_retained: false,
            });
            self.by_name.insert(name.into(), section);
            section
        })
    }

    fn standard(
        &mut self,
        global: &Global,
        name: &str,
        kind: Kind,
        is_separate: bool,
        options: &Options,
    ) -> SectionId {
        match options.target.system {
            System::Linux if is_separate || global.is_retained => {
                self.named(&format!("{name}.{}", global.name), kind)
            }
            System::Linux => self.named(name, kind),
            System::Darwin => self.named(&darwin::section(name, kind), kind),
        }
    }

    /// The section that the source asks for, or else the usual one.
    fn place(
        &mut self,
        global: &Global,
        usual: &str,
        kind: Kind,
        is_separate: bool,
        options: &Options,
    ) -> Result<SectionId, Diagnostic> {
        let Some(name) = &global.section else {
            return Ok(self.standard(global, usual, kind, is_separate, options));
        };
        let is_named = |prefix: &str| {
            name.strip_prefix(prefix)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let kind = match (
            SPECIAL_NAMES.iter().find(|(prefix, _)| is_named(prefix)),
            kind,
        ) {
            _ if name == darwin::DESCRIPTORS => Kind::ThreadDescriptors,
            (Some(&(_, special)), _) if kind != Kind::Code => special,
            (_, Kind::Zeroed) => Kind::Writable,
            (_, Kind::ThreadZeroed) => Kind::Thread,
            _ => kind,
        };
        let section = self.named(name, kind);
        let known = &mut self.all[section].kind;
        match (*known, kind) {
            _ if kind.is_thread_local() != global.is_thread_local => {}
            (Kind::ReadOnly, Kind::Writable | Kind::Code) => {
                *known = kind;
                return Ok(section);
            }
            (Kind::Writable | Kind::Code, Kind::ReadOnly) => return Ok(section),
            (known, _) if known == kind => return Ok(section),
            _ => {}
        }
        Err(Diagnostic::error(
            global.loc,
            format!(
                "'{}' is of the wrong kind for the section '{name}'",
                global.name
            ),
        ))
    }
}

/// The system's name for the section that ELF calls `name`.
pub fn standard_name(name: &str, kind: Kind, options: &Options) -> String {
    if options.target.system == System::Darwin {
        darwin::section(name, kind)
    } else {
        name.into()
    }
}

pub fn is_common(global: &Global) -> bool {
    global.linkage == Linkage::Common && global.section.is_none() && !global.is_thread_local
}

fn usual_section(global: &Global, data: &Data, options: &Options) -> (&'static str, Kind) {
    let is_patched_on_loading = || {
        options.relocation_model != RelocationModel::Static
            && data.relocations.iter().any(|it| it.minus.is_none())
    };
    match () {
        _ if global.is_thread_local && data.is_zero() => (".tbss", Kind::ThreadZeroed),
        _ if global.is_thread_local => (".tdata", Kind::Thread),
        _ if data.is_read_only && is_patched_on_loading() => (".data.rel.ro", Kind::Writable),
        // Protecting a megabyte of constant zeros is not worth their room in the file.
        _ if data.is_read_only && !(data.size >= 1 << 20 && data.is_zero()) => {
            (".rodata", Kind::ReadOnly)
        }
        _ if global.linkage == Linkage::Weak && options.target.system == System::Darwin => {
            (".data", Kind::Writable)
        }
        _ if data.is_zero() => (".bss", Kind::Zeroed),
        _ => (".data", Kind::Writable),
    }
}
