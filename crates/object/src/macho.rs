//! Writes a Mach-O object.
//!
//! It does not say that sections can be cut at their symbols, because distances inside one are
//! already filled in.

use object::write::{self, MachOBuildVersion, Mangling, Object, SymbolSection};
use object::{BinaryFormat, Endianness, SectionFlags, SymbolFlags, SymbolKind, SymbolScope, macho};
use quad_base::IdVec;
use rustc_hash::FxHashMap;

use crate::image::{Contents, Fixup, Image, Position, Target};
use crate::sections::{Kind, SectionId};
use crate::unit::Unit;
use crate::{Definition, Linkage, SymbolId, Visibility};

/// macOS 10.15, the oldest system that an object claims to run on.
const OLDEST_SYSTEM: u32 = 0x000a_0f00;

struct Section {
    id: write::SectionId,
    kind: Kind,
    /// In the object, whose sections share one range of addresses.
    address: u64,
    /// With their offsets, by which they are sorted. The first is at the start.
    symbols: Vec<(u64, write::SymbolId)>,
}

struct Writer<'a> {
    unit: &'a Unit<'a>,
    object: Object<'static>,
    sections: IdVec<SectionId, Section>,
    symbols: FxHashMap<&'a str, write::SymbolId>,
}

pub fn write<'a>(unit: &'a Unit<'a>, image: Image<'a>) -> write::Result<Vec<u8>> {
    let module = unit.module;
    let mut object = Object::new(
        BinaryFormat::MachO,
        module.architecture.id,
        Endianness::Little,
    );
    object.set_mangling(Mangling::None);
    let mut version = MachOBuildVersion::default();
    version.platform = macho::PLATFORM_MACOS;
    version.minos = macho::Version(OLDEST_SYSTEM);
    object.set_macho_build_version(version);

    let mut writer = Writer {
        unit,
        object,
        sections: IdVec::new(),
        symbols: FxHashMap::default(),
    };
    let addresses = addresses(&image.sections).into_vec();
    for (contents, address) in image.sections.into_vec().into_iter().zip(addresses) {
        writer.add_section(contents, address);
    }
    for (id, symbol) in module.symbols.iter() {
        let start = image.extents[id].map(|extent| extent.start);
        if (start.is_some() || symbol.is_common()) && !unit.is_private(symbol) {
            writer.symbol(id, start);
        }
    }
    for section in writer.sections.as_mut_slice() {
        section.symbols.sort_by_key(|&(offset, _)| offset);
    }
    for fixup in image.fixups {
        writer.relocate(fixup)?;
    }
    writer.object.write()
}

/// Where the library will put the sections: in order, but with the zeroed ones last.
fn addresses(sections: &IdVec<SectionId, Contents>) -> IdVec<SectionId, u64> {
    let mut order = Vec::from_iter(sections.ids());
    order.sort_by_key(|&id| sections[id].section.kind.is_zeroed());
    let mut addresses = IdVec::filled(0, sections.len());
    let mut end = 0_u64;
    for id in order {
        addresses[id] = end.next_multiple_of(sections[id].align);
        end = addresses[id] + sections[id].size;
    }
    addresses
}

/// A section's type and attributes, and the assembler's words for them.
pub fn section_type(kind: Kind) -> (macho::SectionFlags, &'static str) {
    match kind {
        Kind::Code => (
            macho::S_ATTR_PURE_INSTRUCTIONS | macho::S_ATTR_SOME_INSTRUCTIONS,
            ",regular,pure_instructions",
        ),
        Kind::ReadOnly | Kind::Writable | Kind::Note => (macho::S_REGULAR.into(), ""),
        Kind::Zeroed => (macho::S_ZEROFILL.into(), ""),
        Kind::Thread => (
            macho::S_THREAD_LOCAL_REGULAR.into(),
            ",thread_local_regular",
        ),
        Kind::ThreadZeroed => (macho::S_THREAD_LOCAL_ZEROFILL.into(), ""),
        Kind::ThreadDescriptors => (
            macho::S_THREAD_LOCAL_VARIABLES.into(),
            ",thread_local_variables",
        ),
        Kind::InitArray | Kind::PreinitArray => {
            (macho::S_MOD_INIT_FUNC_POINTERS.into(), ",mod_init_funcs")
        }
        Kind::FiniArray => (macho::S_MOD_TERM_FUNC_POINTERS.into(), ",mod_term_funcs"),
        Kind::Debug => (macho::S_ATTR_DEBUG, ",regular,debug"),
        Kind::Unwind => (
            macho::S_COALESCED
                | macho::S_ATTR_NO_TOC
                | macho::S_ATTR_STRIP_STATIC_SYMS
                | macho::S_ATTR_LIVE_SUPPORT,
            ",coalesced,no_toc+strip_static_syms+live_support",
        ),
    }
}

fn new_symbol(name: &str, section: SymbolSection, scope: SymbolScope) -> write::Symbol {
    write::Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Unknown,
        scope,
        weak: false,
        section,
        flags: SymbolFlags::None,
    }
}

impl<'a> Writer<'a> {
    fn add_section(&mut self, contents: Contents, address: u64) {
        let kind = contents.section.kind;
        let (segment, name) = contents.section.name.split_once(',').unwrap_or_default();
        let id = self
            .object
            .add_section(segment.into(), name.into(), contents.storage());
        let (flags, _) = section_type(kind);
        self.object.section_mut(id).flags = SectionFlags::MachO {
            flags,
            reserved2: 0,
        };
        contents.move_into(self.object.section_mut(id));

        let mut symbols = Vec::new();
        if !matches!(kind, Kind::Debug | Kind::Unwind | Kind::ThreadDescriptors) {
            // The linker drops a symbol that starts with `l`.
            let name = format!("ltmp{}", self.sections.len());
            let start = new_symbol(&name, SymbolSection::Section(id), SymbolScope::Compilation);
            symbols.push((0, self.object.add_symbol(start)));
        }
        self.sections.push(Section {
            id,
            kind,
            address,
            symbols,
        });
    }

    /// A symbol's entry, which is made on the first call.
    fn symbol(&mut self, id: SymbolId, start: Option<Position>) -> write::SymbolId {
        let symbol = &self.unit.module.symbols[id];
        if let Some(&known) = self.symbols.get(&*symbol.name) {
            return known;
        }
        let (section, value, size) = match (start, &symbol.definition) {
            (Some(start), _) => (
                SymbolSection::Section(self.sections[start.section].id),
                start.offset,
                0,
            ),
            (None, Definition::Data(data)) => {
                (SymbolSection::Common, symbol.align.into(), data.size.max(1))
            }
            // A label whose function was dropped.
            (None, Definition::Label) => (SymbolSection::Absolute, 0, 0),
            (None, _) => (SymbolSection::Undefined, 0, 0),
        };
        let scope = if section == SymbolSection::Undefined {
            SymbolScope::Dynamic
        } else if symbol.linkage == Linkage::Internal {
            SymbolScope::Compilation
        } else if let Visibility::Hidden | Visibility::Internal = symbol.visibility {
            SymbolScope::Linkage
        } else {
            SymbolScope::Dynamic
        };
        let weak = symbol.linkage == Linkage::Weak;
        let entry = self.object.add_symbol(write::Symbol {
            value,
            size,
            weak,
            ..new_symbol(&symbol.name, section, scope)
        });
        // A weak symbol may come to mean another file's definition, so nothing is counted from it.
        if let Some(start) = start
            && !weak
        {
            self.sections[start.section]
                .symbols
                .push((start.offset, entry));
        }
        self.symbols.insert(&symbol.name, entry);
        entry
    }

    fn routine(&mut self, name: &'a str) -> write::SymbolId {
        let import = || new_symbol(name, SymbolSection::Undefined, SymbolScope::Dynamic);
        *self
            .symbols
            .entry(name)
            .or_insert_with(|| self.object.add_symbol(import()))
    }

    fn address(&self, position: Position) -> u64 {
        self.sections[position.section].address + position.offset
    }

    /// The nearest symbol at or before a position, and the offset from it.
    fn symbol_before(&self, position: Position) -> (write::SymbolId, u64) {
        let symbols = &self.sections[position.section].symbols;
        let count = symbols.partition_point(|&(offset, _)| offset <= position.offset);
        let (offset, symbol) = symbols[count - 1];
        (symbol, position.offset - offset)
    }

    fn patch(&mut self, at: Position, value: u32) {
        let section = self.object.section_mut(self.sections[at.section].id);
        section.data_mut()[at.offset as usize..][..4].copy_from_slice(&value.to_le_bytes());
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
        let home = self.sections[at.section].kind;
        let (symbol, offset) = match target {
            Target::Symbol(id) => (self.symbol(id, None), 0),
            Target::Routine(name) => (self.routine(name), 0),
            // Unwind tables and DWARF are read before linking, so they hold what is true of the
            // object itself.
            Target::Position(position) if home == Kind::Unwind => {
                self.patch(
                    at,
                    self.address(position).wrapping_sub(self.address(at)) as u32,
                );
                return Ok(());
            }
            Target::Position(position) if self.sections[position.section].kind == Kind::Debug => {
                self.patch(at, position.offset as u32);
                return Ok(());
            }
            Target::Position(position) if home == Kind::Debug => {
                let section = self.sections[position.section].id;
                (self.object.section_symbol(section), self.address(position))
            }
            Target::Position(position) => self.symbol_before(position),
        };
        let relocation = write::Relocation {
            offset: at.offset,
            symbol,
            addend: addend.wrapping_add_unsigned(offset),
            flags: kind
                .macho
                .expect("code for Darwin has only Darwin's relocations"),
        };
        self.object
            .add_relocation(self.sections[at.section].id, relocation)
    }
}
