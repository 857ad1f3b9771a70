//! The DWARF sections, which describe a file to debuggers and profilers.
//!
//! They name a place in the code by its function and row, never by its offset, so the same bytes serve an object and
//! assembly text. Only the line table needs offsets; for text, the assembler makes it.

mod functions;
mod lines;
mod types;

use std::convert::Infallible;

use gimli::write::{
    Address, AttributeValue, DwarfUnit, Expression, Range, RangeList, RelocationTarget, Sections, UnitEntryId,
};
use gimli::{DwAt, DwTag, Encoding, Format};
use quad_base::{IdVec, Loc, Session, Symbol};
use quad_ir::debug::{Home, Variable};
use quad_ir::{Definition, GlobalId, Linkage, SourceTypeId};
use rustc_hash::FxHashMap;

use self::lines::Files;
pub use self::lines::Line;
use super::Unit;
use super::relocated::Relocated;

/// What `-g` needs beyond the module.
#[derive(Clone, Copy)]
pub struct Debugging<'a> {
    pub session: &'a Session,
    /// From 2 to 5.
    pub version: u16,
    /// The source file, and the folder that the compiler runs in.
    pub path: &'a str,
    pub folder: &'a str,
    /// Pairs of how a path starts and what to write instead. The last that fits is used.
    pub prefix_map: &'a [(String, String)],
}

impl Debugging<'_> {
    /// A path as it is written. DWARF cannot hold an empty one, or one with a null character.
    fn mapped(&self, path: &str) -> String {
        let mapped =
            self.prefix_map.iter().rev().find_map(|(old, new)| Some(format!("{new}{}", path.strip_prefix(old)?)));
        Some(mapped.as_deref().unwrap_or(path).replace('\0', "")).filter(|path| !path.is_empty()).unwrap_or(".".into())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LineTable {
    Written,
    /// Its section stays empty.
    LeftToAssembler,
}

pub struct Dwarf {
    pub sections: Vec<Section>,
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

struct Writer<'a> {
    unit: &'a Unit<'a>,
    debugging: Debugging<'a>,
    dwarf: DwarfUnit,
    files: Files<'a>,
    /// What `gimli`'s symbols stand for.
    references: Vec<Reference>,
    types: IdVec<SourceTypeId, Option<UnitEntryId>>,
    /// The types whose entries are still empty.
    pending_types: Vec<(SourceTypeId, UnitEntryId)>,
    /// The entries that stand for functions wherever they are inlined.
    abstracts: FxHashMap<GlobalId, UnitEntryId>,
}

impl Dwarf {
    /// Missing without `-g`.
    pub fn new(unit: &Unit, line_table: LineTable) -> Option<Dwarf> {
        let debugging = unit.debugging?;
        let mut writer = Writer {
            unit,
            debugging,
            dwarf: DwarfUnit::new(Encoding { address_size: 8, format: Format::Dwarf32, version: debugging.version }),
            files: Files::new(debugging),
            references: Vec::new(),
            types: IdVec::filled(None, unit.module.source_types.len()),
            pending_types: Vec::new(),
            abstracts: FxHashMap::default(),
        };
        writer.compilation_unit();
        let functions = 0..unit.functions.len();
        let lines = Vec::from_iter(functions.map(|function| writer.files.lines(unit.map(function))));
        writer.write_line_table(if line_table == LineTable::Written { &lines } else { &[] });
        Some(Dwarf { sections: writer.sections(line_table), files: writer.files.paths, lines })
    }
}

impl Writer<'_> {
    fn compilation_unit(&mut self) {
        let (root, unit, debugging) = (self.dwarf.unit.root(), self.unit, self.debugging);
        self.set_text(root, gimli::DW_AT_producer, concat!("Quad ", env!("CARGO_PKG_VERSION")));
        self.set(root, gimli::DW_AT_language, AttributeValue::Language(gimli::DW_LANG_C99));
        self.set_text(root, gimli::DW_AT_name, debugging.mapped(debugging.path));
        self.set_text(root, gimli::DW_AT_comp_dir, debugging.mapped(debugging.folder));
        // The base of every list of ranges.
        self.set(root, gimli::DW_AT_low_pc, AttributeValue::Address(Address::Constant(0)));
        if !unit.functions.is_empty() {
            let whole = |function| (function, 0..unit.map(function).rows.len());
            self.set_range_list(root, (0..unit.functions.len()).map(whole));
        }
        for variable in &unit.module.source.variables {
            let entry = self.variable(root, gimli::DW_TAG_variable, variable);
            if matches!(variable.home, Home::Global(Some(id)) if unit.module.globals[id].linkage != Linkage::Internal) {
                self.set_flag(entry, gimli::DW_AT_external);
            }
        }
        (0..unit.functions.len()).for_each(|function| self.function(function));
        unit.module.source.enumerations.iter().for_each(|&id| _ = self.type_entry(id));
        self.finish_types();
    }

    /// Says where the variable is only if it is static.
    fn variable(&mut self, parent: UnitEntryId, tag: DwTag, variable: &Variable) -> UnitEntryId {
        let entry = self.declaration(parent, tag, variable.name, variable.loc);
        self.set_type(entry, variable.ty);
        let Home::Global(Some(id)) = variable.home else { return entry };
        let (global, mut location) = (&self.unit.module.globals[id], Expression::new());
        match global.definition {
            Definition::Imported if global.linkage != Linkage::Internal => {
                self.set_flag(entry, gimli::DW_AT_declaration)
            }
            Definition::Imported => {}
            _ if global.is_thread_local => {
                location.op_addr(self.address(Reference::ThreadLocal(id)));
                location.op(gimli::DW_OP_GNU_push_tls_address);
                self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(location));
            }
            _ => {
                location.op_addr(self.address(Reference::Global(id)));
                self.set(entry, gimli::DW_AT_location, AttributeValue::Exprloc(location));
            }
        }
        entry
    }

    fn declaration(&mut self, parent: UnitEntryId, tag: DwTag, name: Symbol, loc: Loc) -> UnitEntryId {
        let entry = self.dwarf.unit.add(parent, tag);
        self.dwarf.unit.get_mut(entry).reserve(5);
        if name != Symbol::EMPTY {
            self.set_text(entry, gimli::DW_AT_name, self.debugging.session.names.bytes(name));
        }
        self.set_declared_at(entry, loc);
        entry
    }

    #[inline]
    fn set(&mut self, entry: UnitEntryId, attribute: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(attribute, value);
    }

    fn set_text(&mut self, entry: UnitEntryId, attribute: DwAt, text: impl Into<Vec<u8>>) {
        self.set(entry, attribute, AttributeValue::String(text.into()));
    }

    fn set_number(&mut self, entry: UnitEntryId, attribute: DwAt, number: impl Into<u64>) {
        self.set(entry, attribute, AttributeValue::Udata(number.into()));
    }

    fn set_flag(&mut self, entry: UnitEntryId, attribute: DwAt) {
        self.set(entry, attribute, AttributeValue::FlagPresent);
    }

    fn set_declared_at(&mut self, entry: UnitEntryId, loc: Loc) {
        self.set_position(entry, [gimli::DW_AT_decl_file, gimli::DW_AT_decl_line], loc);
    }

    fn set_position(&mut self, entry: UnitEntryId, [of_file, of_line]: [DwAt; 2], loc: Loc) {
        if let Some((file, line)) = self.files.position(loc) {
            self.set_number(entry, of_file, file);
            self.set_number(entry, of_line, line);
        }
    }

    /// Each range is some rows of a function.
    fn set_range_list(&mut self, entry: UnitEntryId, ranges: impl Iterator<Item = (usize, std::ops::Range<usize>)>) {
        let ranges = ranges.map(|(function, rows)| {
            let [begin, end] = [rows.start, rows.end].map(|row| self.address(Reference::Row { function, row }));
            Range::StartEnd { begin, end }
        });
        let list = RangeList(ranges.collect());
        let list = self.dwarf.unit.ranges.add(list);
        self.set(entry, gimli::DW_AT_ranges, AttributeValue::RangeListRef(list));
    }

    fn address(&mut self, reference: Reference) -> Address {
        self.references.push(reference);
        Address::Symbol { symbol: self.references.len() - 1, addend: 0 }
    }

    fn sections(&mut self, line_table: LineTable) -> Vec<Section> {
        let mut all = Sections::new(Relocated::default());
        self.dwarf.write(&mut all).expect("the entries are well formed");
        let mut written = Vec::new();
        let Ok(()) = all.for_each_mut(|id, section| {
            written.extend((!section.bytes.slice().is_empty()).then(|| (id, std::mem::take(section))));
            Ok::<_, Infallible>(())
        });
        let ids = Vec::from_iter(written.iter().map(|section| section.0));
        let sections = written.into_iter().map(|(id, section)| {
            let is_dropped = id == gimli::SectionId::DebugLine && line_table == LineTable::LeftToAssembler;
            let Relocated { bytes, relocations } = if is_dropped { Relocated::default() } else { section };
            let mut bytes = bytes.into_vec();
            let mut references = Vec::from_iter(relocations.iter().map(|relocation| {
                let reference = match relocation.target {
                    RelocationTarget::Symbol(symbol) => self.references[symbol],
                    RelocationTarget::Section(target) => {
                        let section = ids.iter().position(|&id| id == target).expect("it points at something");
                        Reference::Section { section, offset: relocation.addend as u64 }
                    }
                };
                // `gimli` can relocate only the operand of `DW_OP_addr`, but this one is no address.
                if let Reference::ThreadLocal(_) = reference {
                    bytes[relocation.offset - 1] = gimli::DW_OP_const8u.0;
                }
                (relocation.offset, reference)
            }));
            references.sort_by_key(|reference| reference.0);
            Section { name: id.name(), bytes, references }
        });
        sections.collect()
    }
}
