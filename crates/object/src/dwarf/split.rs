//! Split DWARF, in GNU's form for version 4: the entries go in a `.dwo` file, which the linker never has to read.
//!
//! That file can have no relocations. So its entries name each address by an index into `.debug_addr`, which stays in the
//! object with the lines and the ranges. A *skeleton* unit there leads a debugger to the file.

use std::hash::Hasher;

use gimli::DwAt;
use object::write::Object;
use object::{BinaryFormat, Endianness, SectionFlags, SectionKind, elf};

use super::{ADDRESSES, Entries, EntryId, RANGES, Reference, Section, Value};
use crate::Architecture;

pub const VERSION: u16 = 4;

/// The attributes of the unit that only the skeleton has.
const LINKED: &[DwAt] = &[
    gimli::DW_AT_comp_dir,
    gimli::DW_AT_stmt_list,
    gimli::DW_AT_low_pc,
    gimli::DW_AT_ranges,
    gimli::DW_AT_macro_info,
];

pub struct Split<'a> {
    pub skeleton: Entries<'a>,
    pub addresses: Section,
    /// Those of the `.dwo` file.
    pub sections: [Section; 3],
}

/// `path` is where the `.dwo` file will be. `addresses` has those that the `locations` name.
pub fn split<'a>(
    mut entries: Entries<'a>,
    path: &'a [u8],
    locations: Section,
    mut addresses: Section,
) -> Split<'a> {
    let mut skeleton = Entries::default();
    for (name, value) in entries.take_from_root(LINKED) {
        skeleton.set(EntryId::ROOT, name, value);
    }
    // The id tells whether two files belong together.
    let mut hasher = rustc_hash::FxHasher::default();
    hasher.write(path);
    hasher.write(&entries.encode(VERSION, None).0.bytes);
    let id = Value::Id(hasher.finish());
    entries.set(EntryId::ROOT, gimli::DW_AT_GNU_dwo_id, id);

    let start_of = |section| Value::Reference(Reference::Section { section, offset: 0 });
    for (name, value) in [
        (gimli::DW_AT_GNU_dwo_name, Value::Text(path)),
        (gimli::DW_AT_GNU_dwo_id, id),
        (gimli::DW_AT_GNU_addr_base, start_of(ADDRESSES)),
        (gimli::DW_AT_GNU_ranges_base, start_of(RANGES)),
    ] {
        skeleton.set(EntryId::ROOT, name, value);
    }
    let (info, abbreviations) = entries.encode(VERSION, Some(&mut addresses));
    Split {
        skeleton,
        addresses,
        sections: [info, abbreviations, locations],
    }
}

/// The bytes of the `.dwo` file.
pub fn file(sections: &[Section], architecture: &Architecture) -> Vec<u8> {
    let mut object = Object::new(BinaryFormat::Elf, architecture.id, Endianness::Little);
    for section in sections {
        let name = format!("{}.dwo", section.name);
        let id = object.add_section(Vec::new(), name.into(), SectionKind::Debug);
        object.section_mut(id).flags = SectionFlags::Elf {
            sh_type: elf::SHT_PROGBITS,
            sh_flags: elf::SHF_EXCLUDE,
        };
        object.set_section_data(id, &section.bytes[..], 1);
    }
    object
        .write()
        .expect("it has no symbols or relocations to be wrong")
}
