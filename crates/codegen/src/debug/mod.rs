//! What `-g` tells a debugger: the source's functions, variables and types, as entries of DWARF.

mod files;
mod functions;
mod macros;
mod map;
mod types;

use std::ops::Range;

use gimli::{DwAt, DwTag};
use quad_base::{IdVec, Loc, PrefixMap, Session, Symbol, os_text};
use quad_ir::debug::{Home, Variable};
use quad_ir::{Definition, GlobalId, Linkage, Module, SourceTypeId};
use quad_object::Architecture;
use quad_object::dwarf::{Dwarf, Entries, EntryId, Locations, Ranges, Reference, Value};
use rustc_hash::FxHashMap;

use self::files::Files;
pub use self::map::{Cell, CodeMap, Row, Stays};
use crate::CompiledFunction;
use crate::module::symbol_id;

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
    /// `-gsplit-dwarf`: where the `.dwo` file will be.
    pub split_path: Option<&'a str>,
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

struct Writer<'a> {
    module: &'a Module,
    /// The map of each function, in the order of the file.
    maps: &'a [&'a CodeMap],
    debugging: Debugging<'a>,
    can_place_thread_locals: bool,
    entries: Entries<'a>,
    ranges: Ranges,
    locations: Locations,
    files: Files<'a>,
    types: IdVec<SourceTypeId, Option<EntryId>>,
    /// The types whose entries are still empty.
    pending_types: Vec<(SourceTypeId, EntryId)>,
    /// The entries that stand for functions wherever they are inlined.
    abstracts: FxHashMap<GlobalId, EntryId>,
}

pub fn describe(
    module: &Module,
    functions: &[&CompiledFunction],
    debugging: Debugging,
    architecture: &Architecture,
) -> Dwarf {
    let maps = functions.iter().map(|function| function.map.as_deref());
    let maps = Vec::from_iter(maps.map(|map| map.expect("each function was lowered for '-g'")));
    let path = debugging.mapped(debugging.path);
    let folder = debugging.mapped(debugging.folder);
    let path_bytes = os_text::to_bytes(&path);
    let folder_bytes = os_text::to_bytes(&folder);
    let split_path = debugging.split_path.map(|path| debugging.mapped(path));
    let split_path = split_path.as_deref().map(os_text::to_bytes);
    let mut writer = Writer {
        module,
        maps: &maps,
        debugging,
        can_place_thread_locals: architecture.thread_block_offset.is_some(),
        entries: Entries::default(),
        ranges: Ranges::new(debugging.version),
        locations: Locations::new(debugging.version, debugging.split_path.is_some()),
        files: Files::new(debugging),
        types: IdVec::filled(None, module.source_types.len()),
        pending_types: Vec::new(),
        abstracts: FxHashMap::default(),
    };
    writer.compilation_unit(&path_bytes, &folder_bytes);
    for variable in &module.source.variables {
        writer.global_variable(variable);
    }
    for (index, function) in functions.iter().enumerate() {
        writer.function(index, function.global);
    }
    for &id in &module.source.enumerations {
        writer.type_entry(id);
    }
    writer.finish_types();

    let mut macros = None;
    if !debugging.session.macro_history.is_empty() {
        let described = macros::describe(debugging.session, debugging.version, &mut writer.files);
        let (name, start) = macros.insert(described).attribute();
        writer.set_reference(EntryId::ROOT, name, start);
    }
    let lines = maps.iter().map(|map| writer.files.lines(map)).collect();
    let contents = quad_object::dwarf::Contents {
        entries: writer.entries,
        ranges: writer.ranges,
        locations: writer.locations,
        macros,
        split_path: split_path.as_deref(),
    };
    Dwarf::new(
        debugging.version,
        contents,
        folder.clone(),
        writer.files.paths,
        lines,
    )
}

impl<'a> Writer<'a> {
    fn compilation_unit(&mut self, path: &'a [u8], folder: &'a [u8]) {
        let root = EntryId::ROOT;
        let producer = concat!("Quad ", env!("CARGO_PKG_VERSION"));
        self.set_text(root, gimli::DW_AT_producer, producer);
        self.set_number(root, gimli::DW_AT_language, gimli::DW_LANG_C99.0);
        self.set(root, gimli::DW_AT_name, Value::Text(path));
        self.set(root, gimli::DW_AT_comp_dir, Value::Text(folder));
        self.set_reference(root, gimli::DW_AT_stmt_list, Reference::LINE_TABLE);
        if !self.maps.is_empty() {
            // The base of every list of ranges.
            self.set(root, gimli::DW_AT_low_pc, Value::NullAddress);
            self.set_ranges(
                root,
                self.maps.iter().map(|map| 0..map.rows.len()).enumerate(),
            );
        }
    }

    fn global_variable(&mut self, variable: &Variable) {
        let entry = self.variable(EntryId::ROOT, gimli::DW_TAG_variable, variable);
        if let Home::Global(Some(id)) = variable.home
            && self.module.globals[id].linkage != Linkage::Internal
        {
            self.set_flag(entry, gimli::DW_AT_external);
        }
    }

    /// Says where the variable is only if it is static.
    fn variable(&mut self, parent: EntryId, tag: DwTag, variable: &Variable) -> EntryId {
        let entry = self.declaration(parent, tag, variable.name, variable.loc);
        self.set_type(entry, variable.ty);
        let Home::Global(Some(id)) = variable.home else {
            return entry;
        };
        let global = &self.module.globals[id];
        let reference = if global.is_thread_local {
            Reference::ThreadLocal(symbol_id(id))
        } else {
            Reference::Symbol(symbol_id(id))
        };
        // A debugger finds a declared variable by its symbol, which serves a thread-local too.
        let has_place = self.can_place_thread_locals || !global.is_thread_local;
        if !has_place && global.linkage == Linkage::Internal {
            self.set_flag(entry, gimli::DW_AT_declaration);
            self.set_flag(entry, gimli::DW_AT_external);
        } else if has_place && global.definition != Definition::Imported {
            self.set(entry, gimli::DW_AT_location, Value::Static(reference));
        } else if global.linkage != Linkage::Internal {
            self.set_flag(entry, gimli::DW_AT_declaration);
        }
        entry
    }

    fn declaration(&mut self, parent: EntryId, tag: DwTag, name: Symbol, loc: Loc) -> EntryId {
        let entry = self.entries.add(parent, tag);
        if name != Symbol::EMPTY {
            let name = self.debugging.session.names.bytes(name);
            self.set(entry, gimli::DW_AT_name, Value::Text(name));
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

    fn set_reference(&mut self, entry: EntryId, attribute: DwAt, reference: Reference) {
        self.set(entry, attribute, Value::Reference(reference));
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
        let list = self.ranges.add(ranges);
        self.set_reference(entry, gimli::DW_AT_ranges, list);
    }
}
