//! What the dynamic linker reads: the libraries that are needed, the names that cross to them, and the relocations.
//!
//! The table of names has the imports first. The rest are found through a hash table, and so are sorted by bucket.

use object::elf::{self, RelocationType};
use object::pod::{bytes_of, bytes_of_slice};
use rustc_hash::FxHashMap;

use super::sections::Part;
use super::tables::{Entry, List, Tables};
use super::{Image, Target};
use crate::arguments::Plan;
use crate::input::{LE, Relocation};
use crate::resolve::{Definition, NameId, Program};
use crate::{Outcome, decline};

pub const RELOCATION: u64 = size_of::<Relocation>() as u64;
/// Versions 0 and 1 mean "local" and "none".
const FIRST_VERSION: usize = 2;

#[derive(Clone, Copy)]
pub enum Meaning {
    Import(NameId),
    Export(NameId),
    /// A position among the copies, and the number in its library of one of its names.
    Copy(usize, usize),
}

pub struct DynamicSymbol<'a> {
    text: &'a [u8],
    hash: u32,
    /// Where the text is among the strings.
    pub name: u32,
    version: u16,
    pub meaning: Meaning,
}

#[derive(Default)]
pub struct Dynamic<'a> {
    pub strings: Vec<u8>,
    /// Without the empty one that starts the table.
    pub symbols: Vec<DynamicSymbol<'a>>,
    imports: usize,
    /// The number of each symbol, by its text.
    numbers: FxHashMap<&'a [u8], u32>,
    /// A library's position, and the name of one of its versions.
    versions: List<(usize, &'a [u8])>,
    // Places among the strings.
    version_names: Vec<u32>,
    library_names: Vec<u32>,
    run_path: Option<u32>,
}

impl<'a> Dynamic<'a> {
    pub fn new(program: &Program<'a>, plan: &Plan, tables: &Tables) -> Outcome<Self> {
        let mut dynamic = Dynamic::default();
        dynamic.add_string(b"");
        for library in &program.libraries[..program.direct_libraries] {
            let name = dynamic.add_string(&library.name);
            dynamic.library_names.push(name);
        }
        if !plan.run_paths.is_empty() {
            dynamic.run_path = Some(dynamic.add_string(plan.run_paths.join(":").as_bytes()));
        }

        for (id, name) in program.names.iter() {
            let origin = match name.definition {
                Definition::Library(library, index) => Some((library, index)),
                Definition::Missing if name.visibility == elf::STV_DEFAULT => None,
                _ => continue,
            };
            if name.user.is_some() && !tables.is_copied(id) {
                dynamic.add_symbol(program, name.text, Meaning::Import(id), origin);
            }
        }
        dynamic.imports = dynamic.symbols.len();
        for (id, name) in program.names.iter().filter(|(_, name)| name.is_exported) {
            dynamic.add_symbol(program, name.text, Meaning::Export(id), None);
        }
        for (position, copy) in tables.copies.iter().enumerate() {
            for (text, alias) in program.libraries[copy.library].aliases(copy.symbol)? {
                if program.find(text).is_none_or(|id| tables.is_copied(id)) {
                    let origin = Some((copy.library, alias));
                    dynamic.add_symbol(program, text, Meaning::Copy(position, alias), origin);
                }
            }
        }

        let buckets = dynamic.bucket_count();
        dynamic.symbols[dynamic.imports..].sort_by_key(|symbol| symbol.hash % buckets);
        for (number, symbol) in (1..).zip(&dynamic.symbols) {
            dynamic.numbers.insert(symbol.text, number);
        }
        for (_, version) in dynamic.versions.items.clone() {
            let name = dynamic.add_string(version);
            dynamic.version_names.push(name);
        }
        Ok(dynamic)
    }

    fn add_string(&mut self, text: &[u8]) -> u32 {
        super::symbols::add_string(&mut self.strings, text)
    }

    /// `origin` is a library's position and the symbol's number there, whose version the program then asks for.
    fn add_symbol(
        &mut self,
        program: &Program<'a>,
        text: &'a [u8],
        meaning: Meaning,
        origin: Option<(usize, usize)>,
    ) {
        let mut version = 1;
        if let Some((library, index)) = origin
            && let Some(needed) = program.libraries[library].version(index)
        {
            version = FIRST_VERSION + self.versions.add((library, needed.name()));
        }
        let name = self.add_string(text);
        self.symbols.push(DynamicSymbol {
            text,
            hash: elf::gnu_hash(text),
            name,
            version: version as u16,
            meaning,
        });
    }

    fn bucket_count(&self) -> u32 {
        (self.symbols.len() - self.imports) as u32 / 2 + 1
    }

    /// `.gnu.hash`. A Bloom filter turns most absent names away. A bucket holds the number of its first symbol, and a
    /// chain the symbols' hashes, with the low bit set in the last of each bucket.
    pub fn hash_table(&self) -> Vec<u8> {
        const SHIFT: u32 = 26;
        let hashed = &self.symbols[self.imports..];
        let first = self.imports as u32 + 1;
        let count = self.bucket_count();
        let mut filter = vec![0u64; (hashed.len() / 4).next_power_of_two()];
        let mut buckets = vec![0; count as usize];
        let mut chains = Vec::new();
        for (position, &DynamicSymbol { hash, .. }) in hashed.iter().enumerate() {
            let word = hash as usize / 64 % filter.len();
            filter[word] |= 1 << (hash % 64) | 1 << (hash >> SHIFT);
            let bucket = &mut buckets[(hash % count) as usize];
            if *bucket == 0 {
                *bucket = first + position as u32;
            }
            let next = hashed.get(position + 1);
            let is_last = next.is_none_or(|next| next.hash % count != hash % count);
            chains.push(hash & !1 | u32::from(is_last));
        }
        let header = [count, first, filter.len() as u32, SHIFT];
        let mut bytes = Vec::from_iter(header.into_iter().flat_map(u32::to_le_bytes));
        bytes.extend(filter.into_iter().flat_map(u64::to_le_bytes));
        bytes.extend(buckets.into_iter().chain(chains).flat_map(u32::to_le_bytes));
        bytes
    }

    /// `.gnu.version`
    pub fn versions(&self) -> Vec<u8> {
        if self.versions.items.is_empty() {
            return Vec::new();
        }
        let versions = self.symbols.iter().map(|symbol| symbol.version);
        let all = std::iter::once(0).chain(versions);
        all.flat_map(u16::to_le_bytes).collect()
    }

    /// The libraries of which the program needs some version.
    pub fn versioned_libraries(&self) -> Vec<usize> {
        let mut libraries = Vec::from_iter(self.versions.items.iter().map(|version| version.0));
        libraries.sort_unstable();
        libraries.dedup();
        libraries
    }

    /// `.gnu.version_r`: a linked list of libraries, each followed by a linked list of its versions.
    pub fn needed_versions(&self) -> Vec<u8> {
        const RECORD: u32 = 16;
        let mut bytes = Vec::new();
        let libraries = self.versioned_libraries();
        for &library in &libraries {
            let all = self.versions.items.iter().enumerate();
            let own = Vec::from_iter(all.filter(|(_, version)| version.0 == library));
            let size = RECORD * (1 + own.len() as u32);
            let is_last = libraries.last() == Some(&library);
            bytes.extend(bytes_of(&elf::Verneed::<object::LittleEndian> {
                vn_version: 1.into(),
                vn_cnt: (own.len() as u16).into(),
                vn_file: self.library_names[library].into(),
                vn_aux: RECORD.into(),
                vn_next: if is_last { 0 } else { size }.into(),
            }));
            for (count, &(position, &(_, name))) in (1..).zip(&own) {
                bytes.extend(bytes_of(&elf::Vernaux::<object::LittleEndian> {
                    vna_hash: elf::hash(name).into(),
                    vna_flags: elf::VersionFlags(0).into(),
                    vna_other: elf::VersionIndex((FIRST_VERSION + position) as u16).into(),
                    vna_name: self.version_names[position].into(),
                    vna_next: if count == own.len() { 0 } else { RECORD }.into(),
                }));
            }
        }
        bytes
    }
}

fn relocation(address: u64, kind: RelocationType, symbol: u32, addend: i64) -> Relocation {
    Relocation {
        r_offset: address.into(),
        r_info: Relocation::r_info(LE, false, symbol, kind),
        r_addend: addend.into(),
    }
}

impl Image<'_, '_> {
    fn by_name(&self, address: u64, kind: RelocationType, name: NameId, addend: i64) -> Relocation {
        let number = self.dynamic.numbers[self.program.names[name].text];
        relocation(address, kind, number, addend)
    }

    fn relative(&self, address: u64, target: Target, addend: i64) -> Outcome<Relocation> {
        let value = self.address(target, addend)?;
        Ok(relocation(address, elf::R_X86_64_RELATIVE, 0, value as i64))
    }

    /// `.rela.dyn`
    pub(super) fn dynamic_relocations(&self) -> Outcome<Vec<u8>> {
        let mut all = Vec::new();
        for pointer in &self.tables.pointers {
            let place = self
                .sections
                .place(pointer.object, pointer.section, pointer.offset);
            let (_, address) = place.expect("every loaded section has a place");
            all.push(match pointer.target {
                Target::Import(name) => {
                    self.by_name(address, elf::R_X86_64_64, name, pointer.addend)
                }
                target => self.relative(address, target, pointer.addend)?,
            });
        }
        for &entry in &self.tables.entries.items {
            let address = self.address_of_entry(entry);
            all.push(match entry {
                Entry::Address(Target::Import(name)) => {
                    self.by_name(address, elf::R_X86_64_GLOB_DAT, name, 0)
                }
                Entry::ThreadOffset(Target::Import(name)) => {
                    self.by_name(address, elf::R_X86_64_TPOFF64, name, 0)
                }
                Entry::Address(Target::Absolute(_)) | Entry::ThreadOffset(_) => continue,
                Entry::Address(target) => self.relative(address, target, 0)?,
            });
        }
        for copy in &self.tables.copies {
            let address = self.sections.part(Part::Copies).address + copy.offset;
            all.push(self.by_name(address, elf::R_X86_64_COPY, copy.name, 0));
        }
        // Those with no symbol come first, and the dynamic linker looks up a run of the same symbol once.
        all.sort_by_key(|relocation| relocation.r_sym(LE, false));
        Ok(bytes_of_slice(&all).to_vec())
    }

    /// `.rela.plt`
    pub(super) fn call_relocations(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        for &name in &self.tables.stubs.items {
            let slot = self.address_of_slot(name);
            bytes.extend(bytes_of(&self.by_name(
                slot,
                elf::R_X86_64_JUMP_SLOT,
                name,
                0,
            )));
        }
        bytes
    }

    /// The address of a function that an object defines.
    pub(super) fn function(&self, text: &str) -> Outcome<Option<u64>> {
        let Some(id) = self.program.find(text.as_bytes()) else {
            return Ok(None);
        };
        match self.program.names[id].definition {
            Definition::Object(object, index) => Ok(Some(self.place_of(object, index, 0)?.1)),
            _ => decline(format!("a program that only uses '{text}'")),
        }
    }

    /// `.dynamic`, which leads to all the rest.
    pub(super) fn dynamic_section(&self) -> Outcome<Vec<u8>> {
        use elf::*;
        let mut tags: Vec<(DynamicTag, u64)> = Vec::new();
        let needed = self.dynamic.library_names.iter();
        tags.extend(needed.map(|&name| (DT_NEEDED, name.into())));
        if let Some(path) = self.dynamic.run_path {
            let is_old = self.plan.has_old_run_path;
            tags.push((if is_old { DT_RPATH } else { DT_RUNPATH }, path.into()));
        }
        tags.extend(self.function("_init")?.map(|address| (DT_INIT, address)));
        tags.extend(self.function("_fini")?.map(|address| (DT_FINI, address)));
        for (name, address_tag, size_tag) in [
            (".preinit_array", DT_PREINIT_ARRAY, DT_PREINIT_ARRAYSZ),
            (".init_array", DT_INIT_ARRAY, DT_INIT_ARRAYSZ),
            (".fini_array", DT_FINI_ARRAY, DT_FINI_ARRAYSZ),
            (".dynstr", DT_STRTAB, DT_STRSZ),
            (".rela.dyn", DT_RELA, DT_RELASZ),
            (".rela.plt", DT_JMPREL, DT_PLTRELSZ),
        ] {
            let section = self.sections.named(name);
            if section.size > 0 {
                tags.extend([(address_tag, section.address), (size_tag, section.size)]);
            }
        }
        let address = |part| self.sections.part(part).address;
        tags.extend([
            (DT_GNU_HASH, address(Part::HashTable)),
            (DT_SYMTAB, address(Part::Symbols)),
            (DT_SYMENT, size_of::<crate::input::Symbol>() as u64),
            (DT_RELAENT, RELOCATION),
            (DT_PLTGOT, address(Part::CallAddresses)),
            // The dynamic linker leaves the list of libraries here, for a debugger.
            (DT_DEBUG, 0),
        ]);
        if !self.tables.stubs.items.is_empty() {
            tags.push((DT_PLTREL, DT_RELA.0 as u64));
        }
        let versioned = self.dynamic.versioned_libraries().len() as u64;
        if versioned > 0 {
            tags.push((DT_VERSYM, address(Part::Versions)));
            tags.push((DT_VERNEED, address(Part::NeededVersions)));
            tags.push((DT_VERNEEDNUM, versioned));
        }
        if self.plan.binds_now {
            tags.push((DT_FLAGS, DF_BIND_NOW.0));
            tags.push((DT_FLAGS_1, DF_1_PIE.0 | DF_1_NOW.0));
        } else {
            tags.push((DT_FLAGS_1, DF_1_PIE.0));
        }
        tags.push((DT_NULL, 0));
        let words = tags
            .into_iter()
            .flat_map(|(tag, value)| [tag.0 as u64, value]);
        Ok(words.flat_map(u64::to_le_bytes).collect())
    }
}
