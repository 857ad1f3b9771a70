//! Writes a Mach-O object.
//!
//! It does not say that sections can be cut at their symbols, because distances inside one are already filled in.

use object::write::{self, MachOBuildVersion, Mangling, Object, Symbol, SymbolId, SymbolSection};
use object::{
    BinaryFormat, Endianness, SectionFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope,
    macho,
};
use quad_base::IdVec;
use quad_ir::{Definition, GlobalId, Linkage, Visibility};
use rustc_hash::FxHashMap;

use super::Unit;
use super::image::{Contents, Fixup, FixupKind, Image, Place, Target};
use super::sections::{Kind, SectionId, is_common};
use crate::x64::linking;

/// macOS 10.15, the oldest system that an object claims to run on.
const OLDEST_SYSTEM: u32 = 0x000a_0f00;

struct Section {
    id: write::SectionId,
    kind: Kind,
    /// In the object, whose sections share one range of addresses.
    address: u64,
    /// Sorted by offset. The first is at the start.
    symbols: Vec<(u64, SymbolId)>,
}

struct Writer<'a> {
    unit: &'a Unit<'a>,
    object: Object<'static>,
    sections: IdVec<SectionId, Section>,
    symbols: FxHashMap<&'a str, SymbolId>,
}

pub fn write<'a>(unit: &'a Unit<'a>, image: Image<'a>) -> write::Result<Vec<u8>> {
    let mut object = Object::new(
        BinaryFormat::MachO,
        linking::ARCHITECTURE,
        Endianness::Little,
    );
    object.set_mangling(Mangling::None);
    let mut version = MachOBuildVersion::default();
    (version.platform, version.minos) = (macho::PLATFORM_MACOS, macho::Version(OLDEST_SYSTEM));
    object.set_macho_build_version(version);
    let mut writer = Writer {
        unit,
        object,
        sections: IdVec::new(),
        symbols: FxHashMap::default(),
    };
    let addresses = addresses(&image.sections);
    for (contents, address) in image
        .sections
        .into_vec()
        .into_iter()
        .zip(addresses.into_vec())
    {
        writer.add_section(contents, address);
    }
    for (id, global) in unit
        .module
        .globals
        .iter()
        .filter(|(_, global)| !unit.is_private(global))
    {
        if image.definitions[id].is_some() || is_common(global) {
            writer.global(id, image.definitions[id].map(|(place, _)| place));
        }
    }
    writer
        .sections
        .as_mut_slice()
        .iter_mut()
        .for_each(|section| section.symbols.sort_by_key(|symbol| symbol.0));
    image
        .fixups
        .into_iter()
        .try_for_each(|fixup| writer.relocate(fixup))?;
    writer.object.write()
}

/// Where the library will put the sections: in order, but with the zeroed ones last.
fn addresses(sections: &IdVec<SectionId, Contents>) -> IdVec<SectionId, u64> {
    let mut order = Vec::from_iter(sections.ids());
    order.sort_by_key(|&id| sections[id].section.kind.is_zeroed());
    let (mut addresses, mut end) = (IdVec::filled(0, sections.len()), 0_u64);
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

fn symbol(name: &str, section: SymbolSection, value: u64, scope: SymbolScope) -> Symbol {
    let (kind, flags) = (SymbolKind::Unknown, SymbolFlags::None);
    Symbol {
        name: name.into(),
        value,
        size: 0,
        kind,
        scope,
        weak: false,
        section,
        flags,
    }
}

impl<'a> Writer<'a> {
    fn add_section(&mut self, contents: Contents, address: u64) {
        let (kind, (segment, name)) = (
            contents.section.kind,
            contents.section.name.split_once(',').unwrap_or_default(),
        );
        let storage = if kind.is_zeroed() {
            SectionKind::UninitializedData
        } else {
            SectionKind::Data
        };
        let id = self
            .object
            .add_section(segment.into(), name.into(), storage);
        self.object.section_mut(id).flags = SectionFlags::MachO {
            flags: section_type(kind).0,
            reserved2: 0,
        };
        contents.move_into(self.object.section_mut(id));
        // The linker drops a symbol that starts with `l`.
        let name = format!("ltmp{}", self.sections.len());
        let start =
            (!matches!(kind, Kind::Debug | Kind::Unwind | Kind::ThreadDescriptors)).then(|| {
                (
                    0,
                    self.object.add_symbol(symbol(
                        &name,
                        SymbolSection::Section(id),
                        0,
                        SymbolScope::Compilation,
                    )),
                )
            });
        self.sections.push(Section {
            id,
            kind,
            address,
            symbols: Vec::from_iter(start),
        });
    }

    /// A global's symbol, which is made on the first call.
    fn global(&mut self, id: GlobalId, place: Option<Place>) -> SymbolId {
        let global = &self.unit.module.globals[id];
        if let Some(&known) = self.symbols.get(&*global.name) {
            return known;
        }
        let (section, value, size) = match (place, &global.definition) {
            (Some(place), _) => (
                SymbolSection::Section(self.sections[place.section].id),
                place.offset,
                0,
            ),
            (None, Definition::Data(data)) => {
                (SymbolSection::Common, global.align.into(), data.size.max(1))
            }
            // A label whose function was dropped.
            (None, Definition::Label(_)) => (SymbolSection::Absolute, 0, 0),
            (None, _) => (SymbolSection::Undefined, 0, 0),
        };
        let scope = match (global.linkage, global.visibility) {
            _ if section == SymbolSection::Undefined => SymbolScope::Dynamic,
            (Linkage::Internal, _) => SymbolScope::Compilation,
            (_, Visibility::Hidden | Visibility::Internal) => SymbolScope::Linkage,
            _ => SymbolScope::Dynamic,
        };
        let weak = global.linkage == Linkage::Weak;
        let added = self.object.add_symbol(Symbol {
            size,
            weak,
            ..symbol(&global.name, section, value, scope)
        });
        // A weak symbol may come to mean another file's definition.
        if let Some(place) = place.filter(|_| !weak) {
            self.sections[place.section]
                .symbols
                .push((place.offset, added));
        }
        self.symbols.insert(&global.name, added);
        added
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
        let home = &self.sections[at.section];
        let (section, address) = (home.id, |place: Place| {
            self.sections[place.section].address + place.offset
        });
        let (symbol, offset) = match (target, home.kind) {
            // These two are read before linking, so they hold what is true of the object itself.
            (Target::Place(place), Kind::Unwind | Kind::Debug) if kind != FixupKind::Address => {
                let value = if home.kind == Kind::Unwind {
                    address(place).wrapping_sub(address(at))
                } else {
                    place.offset
                };
                let bytes =
                    &mut self.object.section_mut(section).data_mut()[at.offset as usize..][..4];
                bytes.copy_from_slice(&(value as u32).to_le_bytes());
                return Ok(());
            }
            (Target::Place(place), Kind::Debug) => {
                let address = address(place);
                (
                    self.object.section_symbol(self.sections[place.section].id),
                    address,
                )
            }
            (Target::Place(place), _) => {
                let symbols = &self.sections[place.section].symbols;
                let (start, symbol) =
                    symbols[symbols.partition_point(|symbol| symbol.0 <= place.offset) - 1];
                (symbol, place.offset - start)
            }
            (Target::Global(id), _) => (self.global(id, None), 0),
            (Target::Routine(name), _) => {
                let import = || {
                    self.object.add_symbol(symbol(
                        name,
                        SymbolSection::Undefined,
                        0,
                        SymbolScope::Dynamic,
                    ))
                };
                (*self.symbols.entry(name).or_insert_with(import), 0)
            }
        };
        let flags = linking::macho_relocation(kind);
        let addend = addend.wrapping_add_unsigned(offset);
        self.object.add_relocation(
            section,
            write::Relocation {
                offset: at.offset,
                symbol,
                addend,
                flags,
            },
        )
    }
}
