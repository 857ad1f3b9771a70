//! The DWARF sections, which describe a file to debuggers and profilers.
//!
//! The caller builds a tree of [`Entries`], and this module encodes it. A function's code is cut
//! into *rows*, each from one position in the source. The sections name code by its function and
//! row, never by its offset, so the same bytes serve an object and assembly text. Only the line
//! table needs offsets; for text, the assembler makes it.

mod entries;
mod lines;
mod locations;
mod macros;
mod ranges;
mod split;

use gimli::leb128::write::Leb128;

pub use self::entries::{Entries, EntryId, Value};
pub use self::lines::{FunctionLines, Line};
pub use self::locations::{Locations, Spot};
pub use self::macros::Macros;
pub use self::ranges::Ranges;
pub use self::split::VERSION as SPLIT_VERSION;
use crate::{Architecture, SymbolId};

/// Indexes into [`Dwarf::sections`], which starts with the entries.
const ABBREVIATIONS: usize = 1;
const LINES: usize = 2;
const RANGES: usize = 3;
const LOCATIONS: usize = 4;
const MACROS: usize = 5;
const ADDRESSES: usize = 6;

pub struct Dwarf {
    version: u16,
    info: Section,
    abbreviations: Section,
    ranges: Section,
    locations: Section,
    /// The macros and the addresses, as far as there are any.
    optional: Vec<Section>,
    /// Those of the `.dwo` file.
    split: Option<[Section; 3]>,
    /// The folder that the compiler ran in.
    folder: String,
    /// The first has the number 1, and is the source file.
    pub(crate) files: Vec<String>,
    /// In the order of the module's.
    pub(crate) functions: Vec<FunctionLines>,
}

/// What the caller has put together.
pub struct Contents<'a> {
    pub entries: Entries<'a>,
    pub ranges: Ranges,
    pub locations: Locations,
    pub macros: Option<Macros>,
    /// Where the `.dwo` file will be, if the entries are to go there.
    pub split_path: Option<&'a [u8]>,
}

impl Dwarf {
    /// The version is from 2 to 5.
    pub fn new(
        version: u16,
        contents: Contents,
        folder: String,
        files: Vec<String>,
        functions: Vec<FunctionLines>,
    ) -> Dwarf {
        let mut entries = contents.entries;
        let mut optional = Vec::from_iter(contents.macros.map(Macros::finish));
        let (mut locations, addresses) = contents.locations.finish();
        let mut split = None;
        if let Some(path) = contents.split_path {
            let parts = split::split(
                entries,
                path,
                std::mem::replace(&mut locations, Section::new(".debug_loc")),
                addresses,
            );
            optional.resize_with(ADDRESSES - MACROS, || Section::new(".debug_macinfo"));
            optional.push(parts.addresses);
            entries = parts.skeleton;
            split = Some(parts.sections);
        }
        let (info, abbreviations) = entries.encode(version, None);
        Dwarf {
            version,
            info,
            abbreviations,
            ranges: contents.ranges.finish(),
            locations,
            optional,
            split,
            folder,
            files,
            functions,
        }
    }

    /// The bytes of the `.dwo` file, if there is one.
    pub fn split_file(&self, architecture: &Architecture) -> Option<Vec<u8>> {
        Some(split::file(self.split.as_ref()?, architecture))
    }

    pub(crate) fn sections<'a>(&'a self, line_table: &'a Section) -> Vec<&'a Section> {
        let mut sections = vec![
            &self.info,
            &self.abbreviations,
            line_table,
            &self.ranges,
            &self.locations,
        ];
        sections.extend(&self.optional);
        sections
    }

    /// Missing for the row after the last.
    pub(crate) fn row_start(&self, function: usize, row: usize) -> Option<u32> {
        self.functions[function].row_starts.get(row).copied()
    }
}

pub(crate) struct Section {
    pub name: &'static str,
    pub bytes: Vec<u8>,
    /// Sorted by offset. The bytes under them are zero.
    pub references: Vec<(usize, Reference)>,
}

#[derive(Clone, Copy)]
pub enum Reference {
    /// The address at which a row of the module's function starts. The row after the last is the
    /// function's end.
    Row {
        function: usize,
        row: usize,
    },
    Symbol(SymbolId),
    /// The offset among the thread-locals.
    ThreadLocal(SymbolId),
    /// Four bytes, where the others have eight. It points into another of the sections.
    Section {
        section: usize,
        offset: u64,
    },
}

impl Reference {
    pub const LINE_TABLE: Reference = Reference::Section {
        section: LINES,
        offset: 0,
    };

    pub(crate) fn size(self) -> usize {
        if let Reference::Section { .. } = self {
            4
        } else {
            8
        }
    }
}

impl Section {
    fn new(name: &'static str) -> Section {
        Section {
            name,
            bytes: Vec::new(),
            references: Vec::new(),
        }
    }

    /// The header has the length, the version, the sizes of an address and a segment, and a count of offsets.
    fn list_of_version_5(name: &'static str) -> Section {
        let mut section = Section::new(name);
        section.bytes.extend([0, 0, 0, 0, 5, 0, 8, 0, 0, 0, 0, 0]);
        section
    }

    /// For the assembler to fill.
    pub fn empty_line_table() -> Section {
        Section::new(".debug_line")
    }

    #[inline]
    fn unsigned(&mut self, number: u64) {
        match number {
            ..0x80 => self.bytes.push(number as u8),
            _ => self
                .bytes
                .extend_from_slice(Leb128::unsigned(number).bytes()),
        }
    }

    fn signed(&mut self, number: i64) {
        self.bytes.extend_from_slice(Leb128::signed(number).bytes());
    }

    fn refer(&mut self, reference: Reference) {
        self.references.push((self.bytes.len(), reference));
        self.bytes.resize(self.bytes.len() + reference.size(), 0);
    }

    fn patch(&mut self, at: usize, number: u32) {
        self.bytes[at..][..4].copy_from_slice(&number.to_le_bytes());
    }
}
