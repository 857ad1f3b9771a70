//! Writes a relocatable ELF object.

use object::write::{self, Object, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, FileFlags, RelocationFlags, SectionFlags, SectionKind, SymbolFlags,
    SymbolKind, SymbolScope, elf,
};
use quad_base::{Diagnostic, IdVec, Loc};
use quad_ir::{Data, Definition, Global, GlobalId, Linkage, Visibility};
use rustc_hash::FxHashMap;

use super::sections::{Kind, SectionId, is_common};
use super::{BRANCH_PROTECTION_NOTE, Unit, is_private, unwind};
use crate::machine_code::{CONSTANTS_ALIGN, MachineCode, RelocationKind, Target};

/// `int3`, which fills the gaps between functions.
const CODE_FILLER: u8 = 0xcc;

#[derive(Clone, Copy)]
struct Place {
    section: SectionId,
    offset: u64,
}

impl Place {
    fn plus(self, bytes: impl Into<u64>) -> Place {
        Place { offset: self.offset + bytes.into(), ..self }
    }
}

#[derive(Default)]
struct Contents {
    bytes: Vec<u8>,
    size: u64,
    align: u64,
}

struct Writer<'a> {
    unit: &'a Unit<'a>,
    object: Object<'static>,
    sections: IdVec<SectionId, write::SectionId>,
    contents: IdVec<SectionId, Contents>,
    /// The place and size of everything that the file defines.
    definitions: IdVec<GlobalId, Option<(Place, u64)>>,
    symbols: IdVec<GlobalId, Option<SymbolId>>,
    routines: FxHashMap<&'a str, SymbolId>,
}

/// `codes` holds the bytes of each of the unit's functions.
pub fn write<'a>(unit: &'a Unit<'a>, codes: &[&'a MachineCode]) -> Result<Vec<u8>, Diagnostic> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    object.add_file_symbol(unit.source_name.into());
    let sections = unit
        .sections
        .all
        .as_slice()
        .iter()
        .map(|section| add_section(&mut object, &section.name, section.kind))
        .collect();
    let count = unit.module.globals.len();
    let mut writer = Writer {
        unit,
        object,
        sections,
        contents: unit.sections.all.ids().map(|_| Contents::default()).collect(),
        definitions: IdVec::filled(None, count),
        symbols: IdVec::filled(None, count),
        routines: FxHashMap::default(),
    };
    let places = writer.place_functions(codes);
    writer.place_data()?;
    for (id, global) in unit.module.globals.iter() {
        if !is_private(global) && (writer.definitions[id].is_some() || is_common(global)) {
            writer.symbol(id);
        }
    }
    for (code, &(start, constants)) in codes.iter().zip(&places) {
        writer.relocate_code(code, start, constants);
    }
    writer.relocate_data();
    if !unit.options.omits_unwind_tables && !codes.is_empty() {
        writer.add_unwind_table(codes, &places);
    }
    writer.finish().map_err(|error| Diagnostic::error(Loc::NONE, format!("cannot write the object file: {error}")))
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
        (kind.is_writable(), elf::SHF_WRITE),
        (kind == Kind::Code, elf::SHF_EXECINSTR),
        (kind.is_thread_local(), elf::SHF_TLS),
    ];
    let sh_flags = flags.into_iter().filter(|&(is_set, _)| is_set).fold(elf::SHF_ALLOC, |all, (_, flag)| all | flag);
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
    /// Adds `size` bytes to a section, of which `bytes` are the first and the rest are zero.
    fn append(&mut self, section: SectionId, bytes: &[u8], size: u64, align: u32) -> Place {
        let (contents, kind) = (&mut self.contents[section], self.unit.sections.all[section].kind);
        let align = u64::from(align.max(1));
        let offset = contents.size.next_multiple_of(align);
        (contents.size, contents.align) = (offset + size, contents.align.max(align));
        if !kind.is_zeroed() {
            contents.bytes.resize(offset as usize, if kind == Kind::Code { CODE_FILLER } else { 0 });
            contents.bytes.extend_from_slice(bytes);
            contents.bytes.resize(contents.size as usize, 0);
        }
        Place { section, offset }
    }

    /// Gives the places of each function's code and constants.
    fn place_functions(&mut self, codes: &[&MachineCode]) -> Vec<(Place, Option<Place>)> {
        let unit = self.unit;
        let functions = unit.functions.iter().zip(codes).zip(&unit.sections.of_constants);
        let places = functions.map(|((function, code), constants)| {
            let section = unit.sections.of_global[function.global].expect("a function has a section");
            let (size, align) = (code.bytes.len() as u64, unit.function_align(&unit.module.globals[function.global]));
            let start = self.append(section, &code.bytes, size, align.max(code.align));
            self.definitions[function.global] = Some((start, size));
            code.labels.iter().for_each(|&(label, offset)| self.definitions[label] = Some((start.plus(offset), 0)));
            let size = code.constants.len() as u64;
            (start, constants.map(|section| self.append(section, &code.constants, size, CONSTANTS_ALIGN)))
        });
        places.collect()
    }

    fn place_data(&mut self) -> Result<(), Diagnostic> {
        let unit = self.unit;
        for (id, global) in unit.module.globals.iter() {
            if let (Definition::Data(data), Some(section)) = (&global.definition, unit.sections.of_global[id]) {
                self.definitions[id] = Some((self.append(section, &data.bytes, data.size, global.align), data.size));
            }
        }
        for (id, global) in unit.module.globals.iter() {
            if let Definition::Alias(_) | Definition::Resolved(_) = global.definition {
                self.definitions[id] = self.definitions[unit.origin(id)?];
            }
        }
        Ok(())
    }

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

    /// Where a global is, if no linker can make its name mean anything else.
    fn fixed_place(&self, id: GlobalId) -> Option<Place> {
        let global = &self.unit.module.globals[id];
        let is_plain = matches!(global.definition, Definition::Function | Definition::Data(_) | Definition::Label(_));
        self.definitions[id].filter(|_| global.linkage == Linkage::Internal && is_plain).map(|(place, _)| place)
    }

    fn relocate(
        &mut self,
        section: write::SectionId,
        offset: u64,
        r_type: elf::RelocationType,
        symbol: SymbolId,
        addend: i64,
    ) {
        let relocation = write::Relocation { offset, symbol, addend, flags: RelocationFlags::Elf { r_type } };
        self.object.add_relocation(section, relocation).expect("ELF takes any of its own relocations");
    }

    fn relocate_to_place(
        &mut self,
        section: write::SectionId,
        offset: u64,
        r_type: elf::RelocationType,
        target: Place,
        addend: i64,
    ) {
        let symbol = self.object.section_symbol(self.sections[target.section]);
        self.relocate(section, offset, r_type, symbol, addend.wrapping_add_unsigned(target.offset));
    }

    fn patch(&mut self, at: Place, value: i64, size: usize) {
        self.contents[at.section].bytes[at.offset as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }

    /// Has the four bytes at `at` hold the distance from there to `target + addend`.
    fn distance(&mut self, at: Place, target: Place, addend: i64) {
        if at.section == target.section {
            self.patch(at, target.offset as i64 + addend - at.offset as i64, 4);
        } else {
            self.relocate_to_place(self.sections[at.section], at.offset, elf::R_X86_64_PC32, target, addend);
        }
    }

    fn relocate_code(&mut self, code: &'a MachineCode, start: Place, constants: Option<Place>) {
        for relocation in &code.relocations {
            let (at, addend) = (start.plus(relocation.offset), relocation.addend.into());
            let is_direct = matches!(relocation.kind, RelocationKind::Relative | RelocationKind::Call);
            let symbol = match relocation.target {
                Target::Global(id) if let Some(target) = self.fixed_place(id).filter(|_| is_direct) => {
                    self.distance(at, target, addend);
                    continue;
                }
                Target::Constants => {
                    self.distance(at, constants.expect("the function has constants"), addend);
                    continue;
                }
                Target::Global(id) => self.symbol(id),
                Target::Routine(index) => self.routine(&code.routines[index as usize]),
            };
            self.relocate(self.sections[at.section], at.offset, relocation_type(relocation.kind).0, symbol, addend);
        }
        for entry in &code.table_entries {
            let at = constants.expect("a table is a constant").plus(entry.offset);
            self.distance(at, start.plus(entry.target), (entry.offset - entry.table).into());
        }
    }

    fn pointer(&mut self, at: Place, target: GlobalId, addend: i64) {
        let section = self.sections[at.section];
        match self.fixed_place(target) {
            Some(place) => self.relocate_to_place(section, at.offset, elf::R_X86_64_64, place, addend),
            None => {
                let symbol = self.symbol(target);
                self.relocate(section, at.offset, elf::R_X86_64_64, symbol, addend);
            }
        }
    }

    fn relocate_data(&mut self) {
        let unit = self.unit;
        for (id, global) in unit.module.globals.iter() {
            let (Definition::Data(Data { relocations, .. }), Some((start, _))) =
                (&global.definition, self.definitions[id])
            else {
                continue;
            };
            for relocation in relocations {
                let at = start.plus(relocation.offset);
                let offset = |label: GlobalId| self.definitions[label].map_or(0, |(place, _)| place.offset as i64);
                match relocation.minus.map(|minus| offset(relocation.target) - offset(minus)) {
                    Some(distance) => self.patch(at, distance.wrapping_add(relocation.addend), relocation.size.into()),
                    None => self.pointer(at, relocation.target, relocation.addend),
                }
            }
        }
        for &(section, function) in &unit.sections.initializers {
            let at = self.append(section, &[], 8, 8);
            self.pointer(at, function, 0);
        }
    }

    fn add_unwind_table(&mut self, codes: &[&MachineCode], places: &[(Place, Option<Place>)]) {
        let (bytes, starts) = unwind::eh_frame(codes);
        let section = add_section(&mut self.object, ".eh_frame", Kind::ReadOnly);
        self.object.set_section_data(section, bytes, 8);
        for (offset, function) in starts {
            self.relocate_to_place(section, offset as u64, elf::R_X86_64_PC32, places[function].0, 0);
        }
    }

    fn finish(mut self) -> write::Result<Vec<u8>> {
        for (&section, Contents { bytes, size, align }) in self.sections.as_slice().iter().zip(self.contents.into_vec())
        {
            match self.object.section_mut(section) {
                section if section.is_bss() => _ = section.append_bss(size, align.max(1)),
                section => section.set_data(bytes, align.max(1)),
            }
        }
        let flags = if self.unit.needs_executable_stack() { elf::SHF_EXECINSTR } else { elf::SectionFlags(0) };
        add_raw_section(&mut self.object, ".note.GNU-stack", SectionKind::Other, elf::SHT_PROGBITS, flags);
        if self.unit.options.marks_branch_targets {
            let section = add_section(&mut self.object, ".note.gnu.property", Kind::Note);
            self.object.set_section_data(section, BRANCH_PROTECTION_NOTE.map(u32::to_le_bytes).concat(), 8);
        }
        self.object.write()
    }
}
