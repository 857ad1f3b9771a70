//! Lays out the bytes of every section, and lists the places that the linker must fill in. The format of the object
//! file does not show here.

use quad_base::{Diagnostic, IdVec};
use quad_ir::{Data, Definition, GlobalId, Linkage};

use super::dwarf::{self, Dwarf};
use super::sections::{Kind, Section, SectionId, standard_name};
use super::{Unit, unwind};
use crate::machine_code::{self, CONSTANTS_ALIGN, MachineCode, RelocationKind};
use crate::x64::linking::CODE_FILLER;

#[derive(Clone, Copy)]
pub struct Place {
    pub section: SectionId,
    pub offset: u64,
}

impl Place {
    fn plus(self, bytes: impl Into<u64>) -> Place {
        Place {
            offset: self.offset + bytes.into(),
            ..self
        }
    }
}

pub struct Contents {
    pub section: Section,
    /// Empty if the section is zeroed.
    pub bytes: Vec<u8>,
    pub size: u64,
    pub align: u64,
}

impl Contents {
    pub fn move_into(self, section: &mut object::write::Section) {
        if section.is_bss() {
            section.append_bss(self.size, self.align);
        } else {
            section.set_data(self.bytes, self.align);
        }
    }
}

pub struct Fixup<'a> {
    pub at: Place,
    pub kind: FixupKind,
    pub target: Target<'a>,
    pub addend: i64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FixupKind {
    /// Four bytes, as in an instruction.
    Short(RelocationKind),
    Address,
    /// Four bytes, from the start of the target's section in the linked file.
    SectionOffset,
    /// Eight bytes, from the start of the thread-locals of the linked file.
    ThreadBlockOffset,
}

#[derive(Clone, Copy)]
pub enum Target<'a> {
    Global(GlobalId),
    Routine(&'a str),
    Place(Place),
}

pub struct Image<'a> {
    unit: &'a Unit<'a>,
    /// The unit's sections, and then those that describe them.
    pub sections: IdVec<SectionId, Contents>,
    /// The place and size of everything that the file defines.
    pub definitions: IdVec<GlobalId, Option<(Place, u64)>>,
    pub fixups: Vec<Fixup<'a>>,
}

impl<'a> Image<'a> {
    /// `codes` holds the bytes of each of the unit's functions.
    pub fn new(unit: &'a Unit<'a>, codes: &[&'a MachineCode]) -> Result<Image<'a>, Diagnostic> {
        let definitions = IdVec::filled(None, unit.module.globals.len());
        let mut image = Image {
            unit,
            sections: IdVec::new(),
            definitions,
            fixups: Vec::new(),
        };
        for section in unit.sections.all.as_slice() {
            let start = image.add_section(section.name.clone(), section.kind, Vec::new(), 1);
            image.sections[start.section].section.is_retained = section.is_retained;
        }
        let (starts, constants) = image.place_functions(codes);
        image.place_data()?;
        for ((code, &start), constants) in codes.iter().zip(&starts).zip(constants) {
            image.fix_code(code, start, constants);
        }
        image.fix_data();
        if unit.has_unwind_tables() && !codes.is_empty() {
            image.add_unwind_table(codes, &starts);
        }
        if let Some(dwarf) = Dwarf::new(unit, dwarf::LineTable::Written) {
            image.add_dwarf(dwarf, codes, &starts);
        }
        Ok(image)
    }

    fn add_section(&mut self, name: String, kind: Kind, bytes: Vec<u8>, align: u64) -> Place {
        let contents = Contents {
            section: Section {
                name,
                kind,
                is_retained: false,
            },
            size: bytes.len() as u64,
            bytes,
            align,
        };
        Place {
            section: self.sections.push(contents),
            offset: 0,
        }
    }

    /// Adds `size` bytes to a section, of which `bytes` are the first and the rest are zero.
    fn append(&mut self, section: SectionId, bytes: &[u8], size: u64, align: u32) -> Place {
        let (contents, align) = (&mut self.sections[section], u64::from(align.max(1)));
        let (offset, kind) = (contents.size.next_multiple_of(align), contents.section.kind);
        (contents.size, contents.align) = (offset + size, contents.align.max(align));
        if !kind.is_zeroed() {
            contents.bytes.resize(
                offset as usize,
                if kind == Kind::Code { CODE_FILLER } else { 0 },
            );
            contents.bytes.extend_from_slice(bytes);
            contents.bytes.resize(contents.size as usize, 0);
        }
        Place { section, offset }
    }

    /// Gives the places of each function's code and constants.
    fn place_functions(&mut self, codes: &[&MachineCode]) -> (Vec<Place>, Vec<Option<Place>>) {
        let unit = self.unit;
        let functions = unit
            .functions
            .iter()
            .zip(codes)
            .zip(&unit.sections.of_constants);
        let places = functions.map(|((function, code), constants)| {
            let section =
                unit.sections.of_global[function.global].expect("a function has a section");
            let (size, align) = (
                code.bytes.len() as u64,
                unit.function_align(&unit.module.globals[function.global]),
            );
            let start = self.append(section, &code.bytes, size, align.max(code.align));
            self.definitions[function.global] = Some((start, size));
            code.labels.iter().for_each(|&(label, offset)| {
                self.definitions[label] = Some((start.plus(offset), 0))
            });
            let size = code.constants.len() as u64;
            (
                start,
                constants
                    .map(|section| self.append(section, &code.constants, size, CONSTANTS_ALIGN)),
            )
        });
        places.unzip()
    }

    fn place_data(&mut self) -> Result<(), Diagnostic> {
        let unit = self.unit;
        for (id, global) in unit.module.globals.iter() {
            if let (Definition::Data(data), Some(section)) =
                (&global.definition, unit.sections.of_global[id])
            {
                self.definitions[id] = Some((
                    self.append(section, &data.bytes, data.size, global.align),
                    data.size,
                ));
            }
        }
        for (id, global) in unit.module.globals.iter() {
            if let Definition::Alias(_) | Definition::Resolved(_) = global.definition {
                self.definitions[id] = self.definitions[unit.origin(id)?];
            }
        }
        Ok(())
    }

    /// A global's place if no linker can make its name mean anything else, and otherwise its symbol.
    fn nearest(&self, id: GlobalId) -> Target<'a> {
        let global = &self.unit.module.globals[id];
        let is_plain = matches!(
            global.definition,
            Definition::Function | Definition::Data(_) | Definition::Label(_)
        );
        let definition =
            self.definitions[id].filter(|_| global.linkage == Linkage::Internal && is_plain);
        definition.map_or(Target::Global(id), |(place, _)| Target::Place(place))
    }

    fn patch(&mut self, at: Place, value: i64, size: usize) {
        self.sections[at.section].bytes[at.offset as usize..][..size]
            .copy_from_slice(&value.to_le_bytes()[..size]);
    }

    /// Has the four bytes at `at` hold the distance from there to `target + addend`.
    fn distance(&mut self, at: Place, target: Place, addend: i64) {
        if at.section == target.section {
            self.patch(at, target.offset as i64 + addend - at.offset as i64, 4);
        } else {
            let kind = FixupKind::Short(RelocationKind::Relative);
            self.fixups.push(Fixup {
                at,
                kind,
                target: Target::Place(target),
                addend,
            });
        }
    }

    fn fix_code(&mut self, code: &'a MachineCode, start: Place, constants: Option<Place>) {
        for relocation in &code.relocations {
            let (at, addend) = (start.plus(relocation.offset), relocation.addend.into());
            let is_direct = matches!(
                relocation.kind,
                RelocationKind::Relative | RelocationKind::Call
            );
            let target = match relocation.target {
                machine_code::Target::Global(id) if is_direct => self.nearest(id),
                machine_code::Target::Global(id) => Target::Global(id),
                machine_code::Target::Constants => {
                    Target::Place(constants.expect("the function has constants"))
                }
                machine_code::Target::Routine(index) => {
                    Target::Routine(&code.routines[index as usize])
                }
            };
            match target {
                Target::Place(place) => self.distance(at, place, addend),
                _ => self.fixups.push(Fixup {
                    at,
                    kind: FixupKind::Short(relocation.kind),
                    target,
                    addend,
                }),
            }
        }
        for entry in &code.table_entries {
            let at = constants.expect("a table is a constant").plus(entry.offset);
            self.distance(
                at,
                start.plus(entry.target),
                (entry.offset - entry.table).into(),
            );
        }
    }

    fn pointer(&mut self, at: Place, target: GlobalId, addend: i64) {
        self.fixups.push(Fixup {
            at,
            kind: FixupKind::Address,
            target: self.nearest(target),
            addend,
        });
    }

    fn fix_data(&mut self) {
        let unit = self.unit;
        for (id, global) in unit.module.globals.iter() {
            let (Definition::Data(Data { relocations, .. }), Some((start, _))) =
                (&global.definition, self.definitions[id])
            else {
                continue;
            };
            for relocation in relocations {
                let at = start.plus(relocation.offset);
                let offset = |label: GlobalId| {
                    self.definitions[label].map_or(0, |(place, _)| place.offset as i64)
                };
                match relocation
                    .minus
                    .map(|minus| offset(relocation.target) - offset(minus))
                {
                    Some(distance) => self.patch(
                        at,
                        distance.wrapping_add(relocation.addend),
                        relocation.size.into(),
                    ),
                    None => self.pointer(at, relocation.target, relocation.addend),
                }
            }
        }
        for &(section, function) in &unit.sections.initializers {
            let at = self.append(section, &[], 8, 8);
            self.pointer(at, function, 0);
        }
    }

    fn add_unwind_table(&mut self, codes: &[&MachineCode], starts: &[Place]) {
        let table = unwind::eh_frame(codes);
        let name = standard_name(".eh_frame", Kind::Unwind, self.unit.options);
        let start = self.add_section(name, Kind::Unwind, table.bytes.into_vec(), 8);
        for relocation in table.relocations {
            if let gimli::write::RelocationTarget::Symbol(function) = relocation.target {
                self.distance(start.plus(relocation.offset as u64), starts[function], 0);
            }
        }
    }

    fn add_dwarf(&mut self, dwarf: Dwarf, codes: &[&MachineCode], starts: &[Place]) {
        let first = self.sections.len();
        for section in dwarf.sections {
            let name = standard_name(section.name, Kind::Debug, self.unit.options);
            let start = self.add_section(name, Kind::Debug, section.bytes, 1);
            for (offset, reference) in section.references {
                let (kind, target) = match reference {
                    dwarf::Reference::Row { function, row } => {
                        let row = self.unit.map(function).rows.get(row);
                        let offset =
                            row.map_or(codes[function].bytes.len() as u32, |row| row.start);
                        (
                            FixupKind::Address,
                            Target::Place(starts[function].plus(offset)),
                        )
                    }
                    // Darwin's tools read the addresses before linking.
                    dwarf::Reference::Global(id) | dwarf::Reference::ThreadLocal(id)
                        if self.unit.is_darwin() =>
                    {
                        (
                            FixupKind::Address,
                            self.definitions[id]
                                .map_or(Target::Global(id), |(place, _)| Target::Place(place)),
                        )
                    }
                    dwarf::Reference::Global(id) => (FixupKind::Address, self.nearest(id)),
                    dwarf::Reference::ThreadLocal(id) => {
                        (FixupKind::ThreadBlockOffset, Target::Global(id))
                    }
                    dwarf::Reference::Section { section, offset } => (
                        FixupKind::SectionOffset,
                        Target::Place(Place {
                            section: SectionId::new(first + section),
                            offset,
                        }),
                    ),
                };
                self.fixups.push(Fixup {
                    at: start.plus(offset as u64),
                    kind,
                    target,
                    addend: 0,
                });
            }
        }
    }
}
