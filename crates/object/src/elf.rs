//! Writes a relocatable ELF object.

use object::write::{self, Object, SymbolSection};
use object::{
    BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionFlags, SectionKind, SymbolFlags,
    SymbolKind, SymbolScope, elf,
};
use quad_base::{IdVec, os_text};
use rustc_hash::FxHashMap;

use crate::image::{Contents, Extent, Fixup, Image, Target};
use crate::sections::{Kind, SectionId};
use crate::unit::Unit;
use crate::{Definition, Linkage, Property, SymbolId, Visibility};

const SHF_X86_64_LARGE: elf::SectionFlags = elf::SectionFlags(0x1000_0000);

struct Writer<'a> {
    unit: &'a Unit<'a>,
    object: Object<'static>,
    sections: IdVec<SectionId, write::SectionId>,
    extents: IdVec<SymbolId, Option<Extent>>,
    symbols: IdVec<SymbolId, Option<write::SymbolId>>,
    routines: FxHashMap<&'a str, write::SymbolId>,
}

pub fn write<'a>(unit: &'a Unit<'a>, image: Image<'a>) -> write::Result<Vec<u8>> {
    let module = unit.module;
    let mut object = Object::new(
        BinaryFormat::Elf,
        module.architecture.id,
        Endianness::Little,
    );
    object.add_file_symbol(os_text::to_bytes(module.source_name).into_owned());
    let mut writer = Writer {
        unit,
        object,
        sections: IdVec::new(),
        extents: image.extents,
        symbols: IdVec::filled(None, module.symbols.len()),
        routines: FxHashMap::default(),
    };
    for contents in image.sections.into_vec() {
        writer.add_contents(contents);
    }
    for (id, symbol) in module.symbols.iter() {
        let is_defined = writer.extents[id].is_some() || symbol.is_common();
        if is_defined && !unit.is_private(symbol) {
            writer.symbol(id);
        }
    }
    for fixup in image.fixups {
        writer.relocate(fixup)?;
    }
    writer.add_notes();
    writer.object.write()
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

/// A section's flags, and the assembler's letters for them.
pub fn section_flags(kind: Kind, is_retained: bool) -> (elf::SectionFlags, String) {
    let mut flags = elf::SectionFlags(0);
    let mut letters = String::new();
    for (is_set, flag, letter) in [
        (kind != Kind::Debug, elf::SHF_ALLOC, 'a'),
        (kind.is_writable(), elf::SHF_WRITE, 'w'),
        (kind == Kind::Code, elf::SHF_EXECINSTR, 'x'),
        (kind.is_thread_local(), elf::SHF_TLS, 'T'),
        (is_retained, elf::SHF_GNU_RETAIN, 'R'),
    ] {
        if is_set {
            flags |= flag;
            letters.push(letter);
        }
    }
    (flags, letters)
}

/// The words of `.note.gnu.property`.
pub fn property_note(Property { kind, value }: Property) -> [u32; 8] {
    const NT_GNU_PROPERTY_TYPE_0: u32 = 5;
    let owner = u32::from_le_bytes(*b"GNU\0");
    // The sizes of the owner's name and of the body come first. The body has the size of its value.
    [4, 16, NT_GNU_PROPERTY_TYPE_0, owner, kind, 4, value, 0]
}

/// An entry of the symbol table, but for its section, value and size.
fn undefined_symbol(name: &str, st_info: elf::SymbolInfo, visibility: Visibility) -> write::Symbol {
    let visibility = match visibility {
        Visibility::Default => elf::STV_DEFAULT,
        Visibility::Protected => elf::STV_PROTECTED,
        Visibility::Hidden => elf::STV_HIDDEN,
        Visibility::Internal => elf::STV_INTERNAL,
    };
    let is_local = st_info.st_bind() == elf::STB_LOCAL;
    write::Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        // The flags say it all, and the library keeps no table of the names of unknown symbols.
        kind: SymbolKind::Unknown,
        scope: if is_local {
            SymbolScope::Compilation
        } else {
            SymbolScope::Dynamic
        },
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::Elf {
            st_info,
            st_other: elf::SymbolOther::default().with_visibility(visibility),
        },
    }
}

impl<'a> Writer<'a> {
    /// Without this mark, the linker gives GNU's flags and symbol types no meaning.
    fn use_gnu_extensions(&mut self) {
        self.object.flags = FileFlags::Elf {
            os_abi: elf::ELFOSABI_GNU,
            abi_version: 0,
            e_flags: Default::default(),
        };
    }

    fn add_section(
        &mut self,
        name: &str,
        storage: SectionKind,
        sh_type: elf::SectionType,
        sh_flags: elf::SectionFlags,
    ) -> write::SectionId {
        let section = self.object.add_section(Vec::new(), name.into(), storage);
        self.object.section_mut(section).flags = SectionFlags::Elf { sh_type, sh_flags };
        section
    }

    fn add_contents(&mut self, contents: Contents) {
        let section = &contents.section;
        if section.is_retained {
            self.use_gnu_extensions();
        }
        let (ty, _) = section_type(section.kind);
        let (mut flags, _) = section_flags(section.kind, section.is_retained);
        if self.unit.module.options.has_large_data && crate::sections::is_large(&section.name) {
            flags |= SHF_X86_64_LARGE;
        }
        let id = self.add_section(&section.name, contents.storage(), ty, flags);
        contents.move_into(self.object.section_mut(id));
        self.sections.push(id);
    }

    /// A symbol's entry, which an import gets only by being asked for.
    fn symbol(&mut self, id: SymbolId) -> write::SymbolId {
        if let Some(entry) = self.symbols[id] {
            return entry;
        }
        let symbol = &self.unit.module.symbols[id];
        let (section, value, size) = match (self.extents[id], &symbol.definition) {
            (Some(Extent { start, size }), _) => (
                SymbolSection::Section(self.sections[start.section]),
                start.offset,
                size,
            ),
            (None, Definition::Data(data)) => {
                (SymbolSection::Common, symbol.align.into(), data.size)
            }
            // A label whose function was dropped.
            (None, Definition::Label) => (SymbolSection::Absolute, 0, 0),
            (None, _) => (SymbolSection::Undefined, 0, 0),
        };
        let binding = match symbol.linkage {
            Linkage::Internal if section != SymbolSection::Undefined => elf::STB_LOCAL,
            Linkage::Weak => elf::STB_WEAK,
            _ => elf::STB_GLOBAL,
        };
        let info = elf::SymbolInfo::new(binding, self.symbol_type(id));
        let entry = self.object.add_symbol(write::Symbol {
            section,
            value,
            size,
            ..undefined_symbol(&symbol.name, info, symbol.visibility)
        });
        self.symbols[id] = Some(entry);
        entry
    }

    fn symbol_type(&mut self, id: SymbolId) -> elf::SymbolType {
        let symbol = &self.unit.module.symbols[id];
        if symbol.is_thread_local {
            return elf::STT_TLS;
        }
        match symbol.definition {
            Definition::Function if self.unit.has_section(id) => elf::STT_FUNC,
            Definition::Data(_) => elf::STT_OBJECT,
            Definition::Alias(target) => self.symbol_type(target),
            Definition::Resolved(_) => {
                self.use_gnu_extensions();
                elf::STT_GNU_IFUNC
            }
            _ => elf::STT_NOTYPE,
        }
    }

    /// The source may have declared or defined the routine too.
    fn routine(&mut self, name: &'a str) -> write::SymbolId {
        if let Some(&entry) = self.routines.get(name) {
            return entry;
        }
        let symbols = &self.unit.module.symbols;
        let entry = match symbols.ids().find(|&id| symbols[id].name == name) {
            Some(id) => self.symbol(id),
            None => {
                let info = elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_NOTYPE);
                self.object
                    .add_symbol(undefined_symbol(name, info, Visibility::Default))
            }
        };
        self.routines.insert(name, entry);
        entry
    }

    fn relocate(&mut self, fixup: Fixup<'a>) -> write::Result<()> {
        let (symbol, offset) = match fixup.target {
            Target::Symbol(id) => (self.symbol(id), 0),
            Target::Routine(name) => (self.routine(name), 0),
            Target::Position(position) => {
                let section = self.sections[position.section];
                (self.object.section_symbol(section), position.offset)
            }
        };
        let relocation = write::Relocation {
            offset: fixup.at.offset,
            symbol,
            addend: fixup.addend.wrapping_add_unsigned(offset),
            flags: RelocationFlags::Elf {
                r_type: fixup.kind.elf_type,
            },
        };
        self.object
            .add_relocation(self.sections[fixup.at.section], relocation)
    }

    fn add_notes(&mut self) {
        let options = self.unit.module.options;
        let flags = if options.needs_executable_stack {
            elf::SHF_EXECINSTR
        } else {
            elf::SectionFlags(0)
        };
        self.add_section(
            ".note.GNU-stack",
            SectionKind::Other,
            elf::SHT_PROGBITS,
            flags,
        );
        if let Some(property) = options.property {
            let section = self.add_section(
                ".note.gnu.property",
                SectionKind::Data,
                elf::SHT_NOTE,
                elf::SHF_ALLOC,
            );
            let bytes = property_note(property).map(u32::to_le_bytes).concat();
            self.object.set_section_data(section, bytes, 8);
        }
    }
}
