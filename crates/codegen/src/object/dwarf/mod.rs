//! The DWARF sections, which describe a file to debuggers and profilers.
//!
//! They name a place in the code by its function and row, never by its offset, so the same bytes serve an object and
//! assembly text. Only the line table needs offsets; for text, the assembler makes it.

mod entries;
mod functions;
mod lines;
mod types;

use std::ops::Range;

use gimli::leb128::write::Leb128;
use gimli::{DwAt, DwTag};
use quad_base::{IdVec, Loc, PrefixMap, Session, Symbol, os_text};
use quad_ir::debug::{Home, Variable};
use quad_ir::{Definition, GlobalId, Linkage, SourceTypeId};
use rustc_hash::FxHashMap;

use self::entries::{Entries, EntryId, Value};
use self::lines::Files;
pub use self::lines::Line;
use super::Unit;

/// Positions in [`Dwarf::sections`], which starts with the entries.
const ABBREVIATIONS: usize = 1;
const LINES: usize = 2;
const RANGES: usize = 3;

/// What `-g` needs beyond the module.
#[derive(Clone, Copy)]
pub struct Debugging<'a> {
    pub session: &'a Session,
    /// From 2 to 5.
    pub version: u16,
    /// The source file, and the folder that the compiler runs in.
    pub path: &'a str,
    pub folder: &'a str,
    pub prefix_map: &'a PrefixMap,
}

impl Debugging<'_> {
    /// A path as it is written. DWARF cannot hold an empty one, or one with a null character.
    fn mapped(&self, path: &str) -> String {
        let mapped = self.prefix_map.apply(path).replace('\0', "");
        if mapped.is_empty() {
            ".".into()
        } else {
            mapped
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineTable {
    Written,
    /// Its section stays empty.
    LeftToAssembler,
}

pub struct Dwarf {
    pub sections: [Section; 4],
    /// What the assembler needs for the line table: the files, which count from 1, and the lines of each function.
    pub files: Vec<String>,
    pub lines: Vec<Vec<Line>>,
}

pub struct Section {
    pub name: &'static str,
    pub bytes: Vec<u8>,
    /// Sorted by offset. The bytes under them are zero.
    pub references: Vec<(usize, Reference)>,
}

#[derive(Clone, Copy)]
pub enum Reference {
    /// The address at which a row of the unit's function starts. The row after the last is the function's end.
    Row {
        function: usize,
        row: usize,
    },
    Global(GlobalId),
    /// The offset among the thread-locals.
    ThreadLocal(GlobalId),
    /// Four bytes, where the others have eight. It points into another of the sections.
    Section {
        section: usize,
        offset: u64,
    },
}

impl Reference {
    pub fn size(self) -> usize {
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

struct Writer<'a> {
    unit: &'a Unit<'a>,
    debugging: Debugging<'a>,
    entries: Entries<'a>,
    ranges: Section,
    files: Files<'a>,
    types: IdVec<SourceTypeId, Option<EntryId>>,
    /// The types whose entries are still empty.
    pending_types: Vec<(SourceTypeId, EntryId)>,
    /// The entries that stand for functions wherever they are inlined.
    abstracts: FxHashMap<GlobalId, EntryId>,
}

impl Dwarf {
    /// Missing without `-g`.
    pub fn new(unit: &Unit, line_table: LineTable) -> Option<Dwarf> {
        let debugging = unit.debugging?;
        let (path, folder, is_5) = (
            debugging.mapped(debugging.path),
            debugging.mapped(debugging.folder),
            debugging.version == 5,
        );
        let path = os_text::to_bytes(&path);
        let folder = os_text::to_bytes(&folder);
        let mut ranges = Section::new(if is_5 {
            ".debug_rnglists"
        } else {
            ".debug_ranges"
        });
        if is_5 {
            // The length, the version, the sizes of an address and of a segment, and the count of offsets.
            ranges.bytes.extend([0, 0, 0, 0, 5, 0, 8, 0, 0, 0, 0, 0]);
        }
        let mut writer = Writer {
            unit,
            debugging,
            entries: Entries::new(),
            ranges,
            files: Files::new(debugging),
            types: IdVec::filled(None, unit.module.source_types.len()),
            pending_types: Vec::new(),
            abstracts: FxHashMap::default(),
        };
        writer.compilation_unit(&path, &folder);
        let Writer {
            entries,
            mut ranges,
            mut files,
            ..
        } = writer;
        if is_5 {
            ranges.patch(0, ranges.bytes.len() as u32 - 4);
        }
        let [info, abbreviations] = entries.encode(debugging.version);
        let lines = Vec::from_iter(
            (0..unit.functions.len()).map(|function| files.lines(unit.map(function))),
        );
        let mut table = Section::new(".debug_line");
        if line_table == LineTable::Written {
            files.write_table(unit, &lines, &mut table);
        }
        Some(Dwarf {
            sections: [info, abbreviations, table, ranges],
            files: files.paths,
            lines,
        })
    }
}

impl<'a> Writer<'a> {
    fn compilation_unit(&mut self, path: &'a [u8], folder: &'a [u8]) {
        let (root, unit) = (EntryId::ROOT, self.unit);
        self.set_text(
            root,
            gimli::DW_AT_producer,
            concat!("Quad ", env!("CARGO_PKG_VERSION")),
        );
        self.set_number(root, gimli::DW_AT_language, gimli::DW_LANG_C99.0);
        self.set(root, gimli::DW_AT_name, Value::Text(path));
        self.set(root, gimli::DW_AT_comp_dir, Value::Text(folder));
        self.set(
            root,
            gimli::DW_AT_stmt_list,
            Value::Reference(Reference::Section {
                section: LINES,
                offset: 0,
            }),
        );
        if !unit.functions.is_empty() {
            // The base of every list of ranges.
            self.set(root, gimli::DW_AT_low_pc, Value::NullAddress);
            self.set_ranges(
                root,
                (0..unit.functions.len())
                    .map(|function| (function, 0..unit.map(function).rows.len())),
            );
        }
        for variable in &unit.module.source.variables {
            let entry = self.variable(root, gimli::DW_TAG_variable, variable);
            if matches!(variable.home, Home::Global(Some(id)) if unit.module.globals[id].linkage != Linkage::Internal)
            {
                self.set_flag(entry, gimli::DW_AT_external);
            }
        }
        (0..unit.functions.len()).for_each(|function| self.function(function));
        unit.module
            .source
            .enumerations
            .iter()
            .for_each(|&id| _ = self.type_entry(id));
        self.finish_types();
    }

    /// Says where the variable is only if it is static.
    fn variable(&mut self, parent: EntryId, tag: DwTag, variable: &Variable) -> EntryId {
        let entry = self.declaration(parent, tag, variable.name, variable.loc);
        self.set_type(entry, variable.ty);
        let Home::Global(Some(id)) = variable.home else {
            return entry;
        };
        let global = &self.unit.module.globals[id];
        let reference = if global.is_thread_local {
            Reference::ThreadLocal(id)
        } else {
            Reference::Global(id)
        };
        if global.definition != Definition::Imported {
            self.set(entry, gimli::DW_AT_location, Value::Static(reference));
        } else if global.linkage != Linkage::Internal {
            self.set_flag(entry, gimli::DW_AT_declaration);
        }
        entry
    }

    fn declaration(&mut self, parent: EntryId, tag: DwTag, name: Symbol, loc: Loc) -> EntryId {
        let entry = self.entries.add(parent, tag);
        if name != Symbol::EMPTY {
            self.set(
                entry,
                gimli::DW_AT_name,
                Value::Text(self.debugging.session.names.bytes(name)),
            );
        }
        self.set_declared_at(entry, loc);
        entry
    }

    #[inline]
    fn set(&mut self, entry: EntryId, attribute: DwAt, value: Value<'a>) {
        self.entries.set(entry, attribute, value);
    }

    fn set_text(&mut self, entry: EntryId, attribute: DwAt, text: &'a str) {
        self.set(entry, attribute, Value::Text(text.as_bytes()));
    }

    fn set_number(&mut self, entry: EntryId, attribute: DwAt, number: impl Into<u64>) {
        self.set(entry, attribute, Value::Unsigned(number.into()));
    }

    fn set_flag(&mut self, entry: EntryId, attribute: DwAt) {
        self.set(entry, attribute, Value::True);
    }

    fn set_declared_at(&mut self, entry: EntryId, loc: Loc) {
        self.set_position(entry, [gimli::DW_AT_decl_file, gimli::DW_AT_decl_line], loc);
    }

    fn set_position(&mut self, entry: EntryId, [of_file, of_line]: [DwAt; 2], loc: Loc) {
        if let Some((file, line)) = self.files.position(loc) {
            self.set_number(entry, of_file, file);
            self.set_number(entry, of_line, line);
        }
    }

    /// Each range is some rows of a function.
    fn set_ranges(&mut self, entry: EntryId, ranges: impl Iterator<Item = (usize, Range<usize>)>) {
        let (offset, is_5) = (self.ranges.bytes.len() as u64, self.debugging.version == 5);
        self.set(
            entry,
            gimli::DW_AT_ranges,
            Value::Reference(Reference::Section {
                section: RANGES,
                offset,
            }),
        );
        for (function, rows) in ranges {
            self.ranges
                .bytes
                .extend(is_5.then_some(gimli::DW_RLE_start_end.0));
            [rows.start, rows.end]
                .into_iter()
                .for_each(|row| self.ranges.refer(Reference::Row { function, row }));
        }
        self.ranges.bytes.extend(if is_5 {
            &[gimli::DW_RLE_end_of_list.0][..]
        } else {
            &[0; 16]
        });
    }
}
