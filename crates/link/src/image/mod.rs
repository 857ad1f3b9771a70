//! The program as it will be in memory, and in its file.
//!
//! A byte's address is its offset in the file, to which the kernel adds the address that it chooses for the whole.

mod dynamic;
mod landmark;
mod relocate;
mod sections;
mod segments;
mod symbols;
mod tables;
mod unwind;
mod write;

pub use landmark::Landmark;
use object::elf;
use object::read::elf::Sym;

use crate::arguments::Plan;
use crate::input::object::Section;
use crate::input::{LE, Relocation};
use crate::resolve::{Definition, NameId, Program};
use crate::{Outcome, decline};
use dynamic::Dynamic;
use sections::{Part, Sections};
use segments::Segments;
use tables::Tables;

/// What a relocation refers to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Target {
    /// An object's position, and the number of a symbol that it defines in a section.
    Own(usize, usize),
    /// A name that is the linker's.
    Landmark(NameId),
    /// A name that the dynamic linker must find.
    Import(NameId),
    /// A number, which does not move with the program.
    Absolute(u64),
}

impl Target {
    fn of(program: &Program, object: usize, relocation: &Relocation) -> Outcome<Target> {
        let index = relocation.r_sym(LE, false) as usize;
        let Some(&Some(id)) = program.objects[object].names.get(index) else {
            return Target::of_symbol(program, object, index);
        };
        let name = &program.names[id];
        Ok(match name.definition {
            Definition::Object(object, index) => Target::of_symbol(program, object, index)?,
            Definition::Linker(_) => Target::Landmark(id),
            Definition::Missing if name.visibility != elf::STV_DEFAULT => Target::Absolute(0),
            Definition::Missing | Definition::Library(..) => Target::Import(id),
        })
    }

    fn of_symbol(program: &Program, object: usize, index: usize) -> Outcome<Target> {
        let symbol = program.objects[object].symbol(index)?;
        if symbol.is_absolute(LE) {
            return Ok(Target::Absolute(symbol.st_value(LE)));
        }
        Ok(Target::Own(object, index))
    }
}

struct Image<'p, 'a> {
    program: &'p Program<'a>,
    plan: &'p Plan,
    tables: Tables,
    dynamic: Dynamic<'a>,
    sections: Sections<'a>,
    segments: Segments,
}

pub fn make(program: &Program, plan: &Plan) -> Outcome<Vec<u8>> {
    let tables = Tables::scan(program)?;
    let mut image = Image {
        program,
        plan,
        dynamic: Dynamic::new(program, plan, &tables)?,
        tables,
        sections: Sections::gather(program, plan)?,
        segments: Segments::default(),
    };
    // The linker's own sections hold addresses, but their sizes do not depend on them.
    for part in Part::ALL {
        let size = image.size_of(part)?;
        image.sections.reserve(part, size);
    }
    image.segments = Segments::lay_out(&mut image.sections)?;
    image.write()
}

/// Each section that goes into the program, with its object's position and its own number.
fn input_sections<'p, 'a>(
    program: &'p Program<'a>,
) -> impl Iterator<Item = (usize, usize, &'p Section<'a>)> {
    let objects = program.objects.iter().enumerate();
    objects.flat_map(|(position, object)| {
        let sections = object.sections.iter().enumerate();
        sections.filter_map(move |(index, section)| Some((position, index, section.as_ref()?)))
    })
}

impl Image<'_, '_> {
    fn size_of(&self, part: Part) -> Outcome<u64> {
        Ok(match part {
            Part::Copies => self.tables.size_of_copies,
            Part::Relocations => self.tables.relocation_count() * dynamic::RELOCATION,
            Part::FrameIndex => unwind::size_of_index(self.program)?,
            _ => self.contents(part)?.len() as u64,
        })
    }

    fn contents(&self, part: Part) -> Outcome<Vec<u8>> {
        match part {
            Part::Interpreter => Ok([self.plan.interpreter.as_bytes(), b"\0"].concat()),
            Part::BuildId => Ok(write::build_id(0)),
            Part::HashTable => Ok(self.dynamic.hash_table()),
            Part::Symbols => self.dynamic_symbols(),
            Part::Strings => Ok(self.dynamic.strings.clone()),
            Part::Versions => Ok(self.dynamic.versions()),
            Part::NeededVersions => Ok(self.dynamic.needed_versions()),
            Part::Relocations => self.dynamic_relocations(),
            Part::CallRelocations => Ok(self.call_relocations()),
            Part::Stubs => Ok(self.stubs()),
            Part::FrameIndex => self.frame_index(),
            Part::Dynamic => self.dynamic_section(),
            Part::Addresses => self.addresses(),
            Part::CallAddresses => Ok(self.call_addresses()),
            Part::Copies => Ok(Vec::new()),
        }
    }

    /// The output section of a symbol that an object defines, and the address that is `addend` past it.
    fn place_of(&self, object: usize, index: usize, addend: i64) -> Outcome<(usize, u64)> {
        let file = &self.program.objects[object];
        let symbol = file.symbol(index)?;
        // Strings move apart. A section's symbol reaches each by its addend, and any other belongs to one.
        let (before, after) = match symbol.st_type() {
            elf::STT_SECTION => (addend, 0),
            _ => (0, addend),
        };
        let offset = symbol.st_value(LE).wrapping_add_signed(before);
        let section = file.section_of(index)?;
        match section.and_then(|section| self.sections.place(object, section, offset)) {
            Some((output, address)) => Ok((output, address.wrapping_add_signed(after))),
            None => decline("a reference to a place that is not in the program"),
        }
    }

    /// The address that is `addend` past the target. An import has one only if the program holds a copy.
    fn address(&self, target: Target, addend: i64) -> Outcome<u64> {
        let start = match target {
            Target::Own(object, index) => return Ok(self.place_of(object, index, addend)?.1),
            Target::Absolute(value) => value,
            Target::Landmark(id) => self.landmark(id).1,
            Target::Import(id) => self.address_of_copy(id).unwrap_or(0),
        };
        Ok(start.wrapping_add_signed(addend))
    }
}
