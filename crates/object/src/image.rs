//! Lays out the bytes of every section, and lists what the linker must fill in. The format of the
//! object file does not show here.

use quad_base::{Diagnostic, IdVec};

use crate::code::CONSTANTS_ALIGN;
use crate::dwarf::{Dwarf, Reference};
use crate::sections::{Kind, Section, SectionId, standard_name};
use crate::unit::Unit;
use crate::unwind::Pointee;
use crate::{
    Architecture, DataRelocation, Definition, Linkage, MachineCode, Reach, RelocationKind,
    RelocationTarget, SymbolId, unwind,
};

#[derive(Clone, Copy)]
pub struct Position {
    pub section: SectionId,
    pub offset: u64,
}

impl Position {
    fn plus(self, bytes: impl Into<u64>) -> Position {
        Position {
            offset: self.offset + bytes.into(),
            ..self
        }
    }
}

/// The bytes that a symbol names.
#[derive(Clone, Copy)]
pub struct Extent {
    pub start: Position,
    pub size: u64,
}

pub struct Contents {
    pub section: Section,
    /// Empty if the section is zeroed.
    pub bytes: Vec<u8>,
    pub size: u64,
    pub align: u64,
}

impl Contents {
    pub fn storage(&self) -> object::SectionKind {
        if self.section.kind.is_zeroed() {
            object::SectionKind::UninitializedData
        } else {
            object::SectionKind::Data
        }
    }

    pub fn move_into(self, section: &mut object::write::Section) {
        if section.is_bss() {
            section.append_bss(self.size, self.align);
        } else {
            section.set_data(self.bytes, self.align);
        }
    }
}

/// A relocation that is left for the linker.
pub struct Fixup<'a> {
    pub at: Position,
    pub kind: &'static RelocationKind,
    pub target: Target<'a>,
    pub addend: i64,
}

#[derive(Clone, Copy)]
pub enum Target<'a> {
    Symbol(SymbolId),
    Routine(&'a str),
    Position(Position),
}

pub struct Image<'a> {
    unit: &'a Unit<'a>,
    architecture: &'static Architecture,
    /// The unit's sections, and then those that describe them.
    pub sections: IdVec<SectionId, Contents>,
    /// Present for everything that the file defines.
    pub extents: IdVec<SymbolId, Option<Extent>>,
    pub fixups: Vec<Fixup<'a>>,
}

/// A function that has its room.
struct Placed<'a> {
    code: &'a MachineCode,
    start: Position,
    constants: Option<Position>,
}

impl<'a> Image<'a> {
    /// `codes` holds the bytes of each of the module's functions.
    pub fn new(unit: &'a Unit<'a>, codes: &[&'a MachineCode]) -> Result<Image<'a>, Diagnostic> {
        let module = unit.module;
        let mut image = Image {
            unit,
            architecture: module.architecture,
            sections: IdVec::new(),
            extents: IdVec::filled(None, module.symbols.len()),
            fixups: Vec::new(),
        };
        for section in unit.sections.all.as_slice() {
            image.sections.push(Contents {
                section: section.clone(),
                bytes: Vec::new(),
                size: 0,
                align: 1,
            });
        }
        let functions = image.place_functions(codes);
        image.place_data()?;
        for function in &functions {
            image.fix_code(function);
        }
        image.fix_data();
        if module.options.has_unwind_tables && !codes.is_empty() {
            image.add_unwind_table(codes, &functions);
        }
        if let Some(dwarf) = &module.dwarf {
            image.add_dwarf(dwarf, codes, &functions);
        }
        Ok(image)
    }

    /// Adds the section that ELF calls `name`, and gives its start.
    fn add_section(&mut self, name: &str, kind: Kind, bytes: Vec<u8>, align: u64) -> Position {
        let name = standard_name(name, kind, self.unit.module.options.system);
        let section = self.sections.push(Contents {
            section: Section {
                name,
                kind,
                is_retained: false,
            },
            size: bytes.len() as u64,
            bytes,
            align,
        });
        Position { section, offset: 0 }
    }

    /// Adds `size` bytes to a section, of which `bytes` are the first and the rest are zero.
    fn append(&mut self, section: SectionId, bytes: &[u8], size: u64, align: u32) -> Position {
        let contents = &mut self.sections[section];
        let align = u64::from(align.max(1));
        let offset = contents.size.next_multiple_of(align);
        contents.size = offset + size;
        contents.align = contents.align.max(align);
        let kind = contents.section.kind;
        if !kind.is_zeroed() {
            let filler = if kind == Kind::Code {
                self.architecture.code_filler
            } else {
                0
            };
            contents.bytes.resize(offset as usize, filler);
            contents.bytes.extend_from_slice(bytes);
            contents.bytes.resize(contents.size as usize, 0);
        }
        Position { section, offset }
    }

    fn place_functions(&mut self, codes: &[&'a MachineCode]) -> Vec<Placed<'a>> {
        let Unit { module, sections } = self.unit;
        let mut placed = Vec::with_capacity(codes.len());
        for (index, &code) in codes.iter().enumerate() {
            let symbol = module.functions[index].symbol;
            let section = sections.of_symbol[symbol].expect("a function has a section");
            let size = code.bytes.len() as u64;
            let align = module.symbols[symbol].align.max(code.align);
            let start = self.append(section, &code.bytes, size, align);
            self.extents[symbol] = Some(Extent { start, size });
            for &(label, offset) in &code.labels {
                self.extents[label] = Some(Extent {
                    start: start.plus(offset),
                    size: 0,
                });
            }
            let size = code.constants.len() as u64;
            let constants = sections.of_constants[index]
                .map(|section| self.append(section, &code.constants, size, CONSTANTS_ALIGN));
            placed.push(Placed {
                code,
                start,
                constants,
            });
        }
        placed
    }

    fn place_data(&mut self) -> Result<(), Diagnostic> {
        let unit = self.unit;
        for (id, symbol) in unit.module.symbols.iter() {
            if let Definition::Data(data) = &symbol.definition
                && let Some(section) = unit.sections.of_symbol[id]
            {
                let start = self.append(section, data.bytes, data.size, symbol.align);
                self.extents[id] = Some(Extent {
                    start,
                    size: data.size,
                });
            }
        }
        for (id, symbol) in unit.module.symbols.iter() {
            if let Definition::Alias(_) | Definition::Resolved(_) = symbol.definition {
                self.extents[id] = self.extents[unit.origin(id)?];
            }
        }
        Ok(())
    }

    /// A symbol's position if no linker can make its name mean anything else, and otherwise itself.
    fn nearest(&self, id: SymbolId) -> Target<'a> {
        let symbol = &self.unit.module.symbols[id];
        let is_plain = !matches!(
            symbol.definition,
            Definition::Alias(_) | Definition::Resolved(_)
        );
        match self.extents[id] {
            Some(extent) if symbol.linkage == Linkage::Internal && is_plain => {
                Target::Position(extent.start)
            }
            _ => Target::Symbol(id),
        }
    }

    fn bytes_at(&mut self, at: Position) -> &mut [u8] {
        &mut self.sections[at.section].bytes[at.offset as usize..]
    }

    /// Does a relocation now if it can, and otherwise leaves it to the linker.
    fn relocate(
        &mut self,
        at: Position,
        mut kind: &'static RelocationKind,
        target: Target<'a>,
        addend: i64,
    ) {
        if let Target::Position(position) = target {
            if let Reach::Stub(direct) = kind.reach {
                kind = direct;
            }
            if let Reach::Distance(field) = kind.reach
                && position.section == at.section
            {
                let distance = position.offset as i64 + addend - at.offset as i64;
                if field.fill(self.bytes_at(at), distance).is_some() {
                    return;
                }
            }
        }
        self.fixups.push(Fixup {
            at,
            kind,
            target,
            addend,
        });
    }

    fn fix_code(
        &mut self,
        &Placed {
            code,
            start,
            constants,
        }: &Placed<'a>,
    ) {
        let constants = || constants.expect("the function has constants");
        for relocation in &code.relocations {
            let is_indirect = matches!(relocation.kind.reach, Reach::Indirect);
            let target = match relocation.target {
                RelocationTarget::Symbol(id) if is_indirect => Target::Symbol(id),
                RelocationTarget::Symbol(id) => self.nearest(id),
                RelocationTarget::Constants => Target::Position(constants()),
                RelocationTarget::Routine(index) => Target::Routine(&code.routines[index as usize]),
            };
            let at = start.plus(relocation.offset);
            self.relocate(at, relocation.kind, target, relocation.addend.into());
        }
        for entry in &code.table_entries {
            let at = constants().plus(entry.offset);
            let target = Target::Position(start.plus(entry.target));
            if code.has_absolute_tables {
                self.relocate(at, self.architecture.address, target, 0);
                continue;
            }
            let addend = entry.offset - entry.table;
            self.relocate(at, self.architecture.distance, target, addend.into());
        }
    }

    fn fix_data(&mut self) {
        let unit = self.unit;
        for (id, symbol) in unit.module.symbols.iter() {
            if let Definition::Data(data) = &symbol.definition
                && let Some(extent) = self.extents[id]
            {
                for relocation in &data.relocations {
                    self.fix_datum(extent.start.plus(relocation.offset), relocation);
                }
            }
        }
        for &(section, function) in &unit.sections.initializers {
            let at = self.append(section, &[], 8, 8);
            self.relocate(at, self.architecture.address, self.nearest(function), 0);
        }
    }

    fn fix_datum(&mut self, at: Position, relocation: &DataRelocation) {
        let DataRelocation {
            target,
            addend,
            minus,
            size,
            ..
        } = *relocation;
        let Some(minus) = minus else {
            return self.relocate(at, self.architecture.address, self.nearest(target), addend);
        };
        // The labels of a function that was dropped are all at zero.
        let offset = |label: SymbolId| self.extents[label].map_or(0, |it| it.start.offset as i64);
        let value = (offset(target) - offset(minus)).wrapping_add(addend);
        let size = usize::from(size);
        self.bytes_at(at)[..size].copy_from_slice(&value.to_le_bytes()[..size]);
    }

    fn add_unwind_table(&mut self, codes: &[&MachineCode], functions: &[Placed]) {
        let owners = &self.unit.module.functions;
        let table = unwind::eh_frame(self.architecture, codes, owners);
        let start = self.add_section(".eh_frame", Kind::Unwind, table.bytes.into_vec(), 8);
        for relocation in table.relocations {
            let gimli::write::RelocationTarget::Symbol(number) = relocation.target else {
                continue;
            };
            let target = match Pointee::numbered(number) {
                Pointee::Function(index) => Target::Position(functions[index].start),
                Pointee::Constants(index) => Target::Position(
                    functions[index]
                        .constants
                        .expect("they hold the handler's data"),
                ),
                Pointee::Personality(routine) => self.nearest(routine),
            };
            let at = start.plus(relocation.offset as u64);
            self.relocate(at, self.architecture.distance, target, relocation.addend);
        }
    }

    fn add_dwarf(&mut self, dwarf: &Dwarf, codes: &[&MachineCode], functions: &[Placed]) {
        let first = self.sections.len();
        let lines = dwarf.line_table(codes);
        for section in dwarf.sections(&lines) {
            let start = self.add_section(section.name, Kind::Debug, section.bytes.clone(), 1);
            for &(offset, reference) in &section.references {
                let (kind, target) = match reference {
                    Reference::Row { function, row } => {
                        let Placed { code, start, .. } = functions[function];
                        let offset = dwarf
                            .row_start(function, row)
                            .unwrap_or(code.bytes.len() as u32);
                        (
                            self.architecture.address,
                            Target::Position(start.plus(offset)),
                        )
                    }
                    // Darwin's tools read the addresses before linking.
                    Reference::Symbol(id) | Reference::ThreadLocal(id) if self.unit.is_darwin() => {
                        let position = self.extents[id].map(|it| Target::Position(it.start));
                        (
                            self.architecture.address,
                            position.unwrap_or(Target::Symbol(id)),
                        )
                    }
                    Reference::Symbol(id) => (self.architecture.address, self.nearest(id)),
                    Reference::ThreadLocal(id) => {
                        let (kind, _) = self
                            .architecture
                            .thread_block_offset
                            .expect("it was asked first");
                        (kind, Target::Symbol(id))
                    }
                    Reference::Section { section, offset } => {
                        let section = SectionId::new(first + section);
                        (
                            self.architecture.section_offset,
                            Target::Position(Position { section, offset }),
                        )
                    }
                };
                self.relocate(start.plus(offset as u64), kind, target, 0);
            }
        }
    }
}
