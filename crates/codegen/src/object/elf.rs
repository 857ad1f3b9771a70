//! Writes a relocatable ELF object.

use object::write::{self, Object, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionFlags, SectionKind, SymbolFlags,
    SymbolKind, SymbolScope, elf,
};
use quad_base::IdVec;
use quad_ir::{Definition, Global, GlobalId, Linkage, Visibility};
use rustc_hash::FxHashMap;

use super::image::{Fixup, FixupKind, Image, Place, Target};
use super::sections::{Kind, SectionId, is_common};
use super::{BRANCH_PROTECTION_NOTE, Unit};
use crate::machine_code::RelocationKind;

struct Writer<'a> {
    unit: &'a Unit<'a>,
    object: Object<'static>,
    sections: IdVec<SectionId, write::SectionId>,
    definitions: IdVec<GlobalId, Option<(Place, u64)>>,
    symbols: IdVec<GlobalId, Option<SymbolId>>,
    routines: FxHashMap<&'a str, SymbolId>,
}

pub fn write<'a>(unit: &'a Unit<'a>, image: Image<'a>) -> write::Result<Vec<u8>> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    object.add_file_symbol(unit.source_name.into());
    let sections = image.sections.into_vec().into_iter().map(|contents| {
        let id = add_section(&mut object, &contents.section.name, contents.section.kind);
        contents.move_into(object.section_mut(id));
        id
    });
    let (sections, symbols) = (sections.collect(), IdVec::filled(None, unit.module.globals.len()));
    let mut writer =
        Writer { unit, object, sections, definitions: image.definitions, symbols, routines: FxHashMap::default() };
    for (id, global) in unit.module.globals.iter() {
        if !unit.is_private(global) && (writer.definitions[id].is_some() || is_common(global)) {
            writer.symbol(id);
        }
    }
    image.fixups.into_iter().try_for_each(|fixup| writer.relocate(fixup))?;
    writer.finish()
}

fn add_section(object: &mut Object, name: &str, kind: Kind) -> write::SectionId {
    let sh_type = match kind {
        Kind::Zeroed | Kind::ThreadZeroed => elf::SHT_NOBITS,
        Kind::InitArray => elf::SHT_INIT_ARRAY,
        Kind::FiniArray => elf::SHT_FINI_ARRAY,
        Kind::PreinitArray => elf::SHT_PREINIT_ARRAY,
        Kind::Note => elf::SHT_NOTE,
        _ => elf::SHT_PROGBITS,
    };
    let flags = [
        (kind != Kind::Debug, elf::SHF_ALLOC),
        (kind.is_writable(), elf::SHF_WRITE),
        (kind == Kind::Code, elf::SHF_EXECINSTR),
        (kind.is_thread_local(), elf::SHF_TLS),
    ];
    let sh_flags =
        flags.into_iter().filter(|&(is_set, _)| is_set).fold(elf::SectionFlags(0), |all, (_, flag)| all | flag);
    let kind = if kind.is_zeroed() { SectionKind::UninitializedData } else { SectionKind::Data };
    add_raw_section(object, name, kind, sh_type, sh_flags)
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

pub fn relocation_type(kind: RelocationKind) -> (elf::RelocationType, &'static str) {
    match kind {
        RelocationKind::Relative => (elf::R_X86_64_PC32, "R_X86_64_PC32"),
        RelocationKind::Call => (elf::R_X86_64_PLT32, "R_X86_64_PLT32"),
        RelocationKind::Got => (elf::R_X86_64_REX_GOTPCRELX, "R_X86_64_REX_GOTPCRELX"),
        RelocationKind::ThreadOffset => (elf::R_X86_64_TPOFF32, "R_X86_64_TPOFF32"),
        RelocationKind::ThreadGot => (elf::R_X86_64_GOTTPOFF, "R_X86_64_GOTTPOFF"),
        RelocationKind::ThreadDescriptor => (elf::R_X86_64_TLSGD, "R_X86_64_TLSGD"),
    }
}

impl<'a> Writer<'a> {
    /// A global's symbol, which an import gets only by being asked for.
    fn symbol(&mut self, id: GlobalId) -> SymbolId {
        if let Some(symbol) = self.symbols[id] {
            return symbol;
        }
        let global = &self.unit.module.globals[id];
        let (section, value, size) = match (self.definitions[id], &global.definition) {
            (Some((place, size)), _) => (SymbolSection::Section(self.sections[place.section]), place.offset, size),
            (None, Definition::Data(data)) => (SymbolSection::Common, global.align.into(), data.size),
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
            Definition::Alias(target) => self.symbol_type(target, &self.unit.module.globals[target]),
            Definition::Resolved(_) => {
                self.object.flags =
                    FileFlags::Elf { os_abi: elf::ELFOSABI_GNU, abi_version: 0, e_flags: Default::default() };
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
        let scope = if st_info.st_bind() == elf::STB_LOCAL { SymbolScope::Compilation } else { SymbolScope::Dynamic };
        let flags = SymbolFlags::Elf { st_info, st_other: elf::SymbolOther::default().with_visibility(visibility) };
        // The flags say it all, and a symbol of unknown kind is spared a place in the library's own table of names.
        let kind = SymbolKind::Unknown;
        self.object.add_symbol(Symbol { name: name.into(), value, size, kind, scope, weak: false, section, flags })
    }

    fn routine(&mut self, name: &'a str) -> SymbolId {
        if let Some(&symbol) = self.routines.get(name) {
            return symbol;
        }
        let symbol = match self.unit.module.globals.iter().find(|(_, global)| global.name == name) {
            Some((id, _)) => self.symbol(id),
            None => {
                let info = elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_NOTYPE);
                self.add_symbol(name, info, elf::STV_DEFAULT, SymbolSection::Undefined, 0, 0)
            }
        };
        *self.routines.entry(name).or_insert(symbol)
    }

    fn relocate(&mut self, Fixup { at, kind, target, addend }: Fixup<'a>) -> write::Result<()> {
        let r_type = match kind {
            FixupKind::Short(kind) => relocation_type(kind).0,
            FixupKind::Address => elf::R_X86_64_64,
            FixupKind::SectionOffset => elf::R_X86_64_32,
            FixupKind::ThreadBlockOffset => elf::R_X86_64_DTPOFF64,
        };
        let (symbol, offset) = match target {
            Target::Global(id) => (self.symbol(id), 0),
            Target::Routine(name) => (self.routine(name), 0),
            Target::Place(place) => (self.object.section_symbol(self.sections[place.section]), place.offset),
        };
        let (addend, flags) = (addend.wrapping_add_unsigned(offset), RelocationFlags::Elf { r_type });
        self.object
            .add_relocation(self.sections[at.section], write::Relocation { offset: at.offset, symbol, addend, flags })
    }

    fn finish(mut self) -> write::Result<Vec<u8>> {
        let flags = if self.unit.needs_executable_stack() { elf::SHF_EXECINSTR } else { elf::SectionFlags(0) };
        add_raw_section(&mut self.object, ".note.GNU-stack", SectionKind::Other, elf::SHT_PROGBITS, flags);
        if self.unit.options.marks_branch_targets {
            let section = add_section(&mut self.object, ".note.gnu.property", Kind::Note);
            self.object.set_section_data(section, BRANCH_PROTECTION_NOTE.map(u32::to_le_bytes).concat(), 8);
        }
        self.object.write()
    }
}
