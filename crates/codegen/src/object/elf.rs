//! Writes a relocatable ELF object.

use object::write::{self, Object, Symbol, SymbolId, SymbolSection};
use object::{
    BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionFlags, SectionKind, SymbolFlags,
    SymbolKind, SymbolScope, elf,
};
use quad_base::IdVec;
use quad_ir::{Definition, Global, GlobalId, Linkage, Visibility};
use rustc_hash::FxHashMap;

use super::Unit;
use super::image::{Fixup, Image, Place, Target};
use super::sections::{Kind, SectionId, is_common};
use crate::x64::linking;

struct Writer<'a> {
    unit: &'a Unit<'a>,
    object: Object<'static>,
    sections: IdVec<SectionId, write::SectionId>,
    definitions: IdVec<GlobalId, Option<(Place, u64)>>,
    symbols: IdVec<GlobalId, Option<SymbolId>>,
    routines: FxHashMap<&'a str, SymbolId>,
}

pub fn write<'a>(unit: &'a Unit<'a>, image: Image<'a>) -> write::Result<Vec<u8>> {
    let mut object = Object::new(BinaryFormat::Elf, linking::ARCHITECTURE, Endianness::Little);
    object.add_file_symbol(quad_base::os_text::to_bytes(unit.source_name).into_owned());
    let sections = image.sections.into_vec().into_iter().map(|contents| {
        let section = &contents.section;
        let id = add_section(
            &mut object,
            &section.name,
            section.kind,
            section.is_retained,
        );
        contents.move_into(object.section_mut(id));
        id
    });
    let (sections, symbols) = (
        sections.collect(),
        IdVec::filled(None, unit.module.globals.len()),
    );
    let mut writer = Writer {
        unit,
        object,
        sections,
        definitions: image.definitions,
        symbols,
        routines: FxHashMap::default(),
    };
    for (id, global) in unit.module.globals.iter() {
        if !unit.is_private(global) && (writer.definitions[id].is_some() || is_common(global)) {
            writer.symbol(id);
        }
    }
    image
        .fixups
        .into_iter()
        .try_for_each(|fixup| writer.relocate(fixup))?;
    writer.finish()
}

/// A section's type, and the assembler's word for it.
pub fn section_type(kind: Kind) -> (elf::SectionType, &'static str) {
    match kind {
        Kind::Zeroed | Kind::ThreadZeroed => (elf::SHT_NOBITS, "nobits"),
        Kind::InitArray => (elf::SHT_INIT_ARRAY, "init_array"),
        Kind::FiniArray => (elf::SHT_FINI_ARRAY, "fini_array"),
        Kind::PreinitArray => (elf::SHT_PREINIT_ARRAY, "preinit_array"),
        Kind::Note => (elf::SHT_NOTE, "note"),
        _ => (elf::SHT_PROGBITS, "progbits"),
    }
}

/// A section's flags, each with the assembler's letter for it.
pub fn section_flags(
    kind: Kind,
    is_retained: bool,
) -> impl Iterator<Item = (elf::SectionFlags, char)> {
    let flags = [
        (kind != Kind::Debug).then_some((elf::SHF_ALLOC, 'a')),
        kind.is_writable().then_some((elf::SHF_WRITE, 'w')),
        (kind == Kind::Code).then_some((elf::SHF_EXECINSTR, 'x')),
        kind.is_thread_local().then_some((elf::SHF_TLS, 'T')),
        is_retained.then_some((elf::SHF_GNU_RETAIN, 'R')),
    ];
    flags.into_iter().flatten()
}

fn add_section(object: &mut Object, name: &str, kind: Kind, is_retained: bool) -> write::SectionId {
    if is_retained {
        use_gnu_extensions(object);
    }
    let flags =
        section_flags(kind, is_retained).fold(elf::SectionFlags(0), |all, (flag, _)| all | flag);
    let storage = if kind.is_zeroed() {
        SectionKind::UninitializedData
    } else {
        SectionKind::Data
    };
    add_raw_section(object, name, storage, section_type(kind).0, flags)
}

/// Without this mark, the linker gives GNU's flags and symbol types no meaning.
fn use_gnu_extensions(object: &mut Object) {
    object.flags = FileFlags::Elf {
        os_abi: elf::ELFOSABI_GNU,
        abi_version: 0,
        e_flags: Default::default(),
    };
}

fn add_raw_section(
    object: &mut Object,
    name: &str,
    kind: SectionKind,
    sh_type: elf::SectionType,
    sh_flags: elf::SectionFlags,
) -> write::SectionId {
    let section = object.add_section(Vec::new(), name.into(), kind);
    object.section_mut(section).flags = SectionFlags::Elf { sh_type, sh_flags };
    section
}

impl<'a> Writer<'a> {
    /// A global's symbol, which an import gets only by being asked for.
    fn symbol(&mut self, id: GlobalId) -> SymbolId {
        if let Some(symbol) = self.symbols[id] {
            return symbol;
        }
        let global = &self.unit.module.globals[id];
        let (section, value, size) = match (self.definitions[id], &global.definition) {
            (Some((place, size)), _) => (
                SymbolSection::Section(self.sections[place.section]),
                place.offset,
                size,
            ),
            (None, Definition::Data(data)) => {
                (SymbolSection::Common, global.align.into(), data.size)
            }
            // A label whose function was dropped.
            (None, Definition::Label(_)) => (SymbolSection::Absolute, 0, 0),
            (None, _) => (SymbolSection::Undefined, 0, 0),
        };
        let binding = match global.linkage {
            Linkage::Internal if section != SymbolSection::Undefined => elf::STB_LOCAL,
            Linkage::Weak => elf::STB_WEAK,
            _ => elf::STB_GLOBAL,
        };
        let visibility = match global.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Protected => elf::STV_PROTECTED,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Internal => elf::STV_INTERNAL,
        };
        let info = elf::SymbolInfo::new(binding, self.symbol_type(id, global));
        let symbol = self.add_symbol(&global.name, info, visibility, section, value, size);
        *self.symbols[id].insert(symbol)
    }

    fn symbol_type(&mut self, id: GlobalId, global: &Global) -> elf::SymbolType {
        match global.definition {
            _ if global.is_thread_local => elf::STT_TLS,
            Definition::Function if self.unit.has_body[id] => elf::STT_FUNC,
            Definition::Data(_) => elf::STT_OBJECT,
            Definition::Alias(target) => {
                self.symbol_type(target, &self.unit.module.globals[target])
            }
            Definition::Resolved(_) => {
                use_gnu_extensions(&mut self.object);
                elf::STT_GNU_IFUNC
            }
            _ => elf::STT_NOTYPE,
        }
    }

    fn add_symbol(
        &mut self,
        name: &str,
        st_info: elf::SymbolInfo,
        visibility: elf::SymbolVisibility,
        section: SymbolSection,
        value: u64,
        size: u64,
    ) -> SymbolId {
        let scope = if st_info.st_bind() == elf::STB_LOCAL {
            SymbolScope::Compilation
        } else {
            SymbolScope::Dynamic
        };
        let flags = SymbolFlags::Elf {
            st_info,
            st_other: elf::SymbolOther::default().with_visibility(visibility),
        };
        // The flags say it all, and a symbol of unknown kind is spared a place in the library's own table of names.
        let kind = SymbolKind::Unknown;
        self.object.add_symbol(Symbol {
            name: name.into(),
            value,
            size,
            kind,
            scope,
            weak: false,
            section,
            flags,
        })
    }

    fn routine(&mut self, name: &'a str) -> SymbolId {
        if let Some(&symbol) = self.routines.get(name) {
            return symbol;
        }
        let symbol = match self
            .unit
            .module
            .globals
            .iter()
            .find(|(_, global)| global.name == name)
        {
            Some((id, _)) => self.symbol(id),
            None => {
                let info = elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_NOTYPE);
                self.add_symbol(name, info, elf::STV_DEFAULT, SymbolSection::Undefined, 0, 0)
            }
        };
        *self.routines.entry(name).or_insert(symbol)
    }

    fn relocate(
        &mut self,
        Fixup {
            at,
            kind,
            target,
            addend,
        }: Fixup<'a>,
    ) -> write::Result<()> {
        let (r_type, _) = linking::elf_relocation(kind);
        let (symbol, offset) = match target {
            Target::Global(id) => (self.symbol(id), 0),
            Target::Routine(name) => (self.routine(name), 0),
            Target::Place(place) => (
                self.object.section_symbol(self.sections[place.section]),
                place.offset,
            ),
        };
        let (addend, flags) = (
            addend.wrapping_add_unsigned(offset),
            RelocationFlags::Elf { r_type },
        );
        self.object.add_relocation(
            self.sections[at.section],
            write::Relocation {
                offset: at.offset,
                symbol,
                addend,
                flags,
            },
        )
    }

    fn finish(mut self) -> write::Result<Vec<u8>> {
        let flags = if self.unit.needs_executable_stack() {
            elf::SHF_EXECINSTR
        } else {
            elf::SectionFlags(0)
        };
        add_raw_section(
            &mut self.object,
            ".note.GNU-stack",
            SectionKind::Other,
            elf::SHT_PROGBITS,
            flags,
        );
        if let Some(note) = linking::protection_note(self.unit.options) {
            let section = add_section(&mut self.object, ".note.gnu.property", Kind::Note, false);
            self.object
                .set_section_data(section, note.map(u32::to_le_bytes).concat(), 8);
        }
        self.object.write()
    }
}
