//! Shared libraries. Their symbols are not read in: each is looked up in the library's own hash table, as at run time.

use std::path::{Path, PathBuf};

use object::SymbolIndex;
use object::elf;
use object::read::elf::{
    FileHeader, GnuHashTable, ProgramHeader, SectionHeader, SectionTable, Sym, SymbolTable,
    Version, VersionTable,
};

use super::{Header, LE, Symbol};
use crate::{Outcome, decline};

pub struct Library<'a> {
    pub path: PathBuf,
    /// What the program calls it, for the dynamic linker to find.
    pub name: Vec<u8>,
    /// The names of the libraries that it needs.
    pub needs: Vec<&'a [u8]>,
    /// Where it says that those are.
    pub run_path: &'a [u8],
    bytes: &'a [u8],
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
    versions: VersionTable<'a, Header>,
    hash_table: GnuHashTable<'a, Header>,
}

/// A symbol that a library uses and does not define.
pub struct Import<'a> {
    pub name: &'a [u8],
    pub is_weak: bool,
    pub is_thread_local: bool,
    pub version: Option<Version<'a>>,
}

impl<'a> Library<'a> {
    /// `name` is for a library that does not name itself.
    pub fn parse(path: &Path, name: &Path, bytes: &'a [u8]) -> Outcome<Self> {
        let sections = super::header(bytes)?.sections(LE, bytes)?;
        let Some((hash_table, _)) = sections.gnu_hash(LE, bytes)? else {
            return decline("a library with an old hash table");
        };
        let mut library = Library {
            path: path.into(),
            name: name.as_os_str().as_encoded_bytes().into(),
            needs: Vec::new(),
            run_path: &[],
            bytes,
            sections,
            symbols: sections.symbols(LE, bytes, elf::SHT_DYNSYM)?,
            versions: sections.versions(LE, bytes)?.unwrap_or_default(),
            hash_table,
        };
        let table = sections.dynamic_table(LE, bytes)?;
        for entry in table.iter() {
            match entry.tag {
                elf::DT_SONAME => library.name = table.string(entry)?.into(),
                elf::DT_NEEDED => library.needs.push(table.string(entry)?),
                elf::DT_RUNPATH | elf::DT_RPATH => library.run_path = table.string(entry)?,
                elf::DT_FLAGS_1 if entry.val & elf::DF_1_PIE.0 != 0 => {
                    return decline("a program among the libraries");
                }
                _ => {}
            }
        }
        Ok(library)
    }

    /// The definition of `name` that new programs get. `hash` is its GNU hash.
    pub fn find(&self, name: &[u8], hash: u32) -> Option<usize> {
        self.find_version(name, hash, None)
    }

    pub fn find_version(&self, name: &[u8], hash: u32, version: Option<&Version>) -> Option<usize> {
        let (index, symbol) =
            self.hash_table
                .find(LE, name, hash, version, &self.symbols, &self.versions)?;
        if symbol.is_undefined(LE) {
            return None;
        }
        Some(index.0)
    }

    pub fn symbol(&self, index: usize) -> &'a Symbol {
        &self.symbols.symbols()[index]
    }

    pub fn version(&self, index: usize) -> Option<Version<'a>> {
        let number = self.versions.version_index(LE, SymbolIndex(index));
        self.versions.version(number.index()).ok()?.copied()
    }

    /// They come before the symbols that the hash table covers.
    pub fn imports(&self) -> Outcome<Vec<Import<'a>>> {
        let hashed = self.hash_table.symbol_base() as usize;
        let count = match self.hash_table.symbol_table_length(LE) {
            Some(length) if length as usize == self.symbols.len() => hashed,
            _ => self.symbols.len(),
        };
        let mut imports = Vec::new();
        for (index, symbol) in self.symbols.enumerate().take(count).skip(1) {
            if symbol.is_undefined(LE) {
                imports.push(Import {
                    name: self.symbols.symbol_name(LE, symbol)?,
                    is_weak: symbol.is_weak(),
                    is_thread_local: symbol.st_type() == elf::STT_TLS,
                    version: self.version(index.0),
                });
            }
        }
        Ok(imports)
    }

    /// All the names of a variable, such as `environ` and `__environ`.
    pub fn aliases(&self, index: usize) -> Outcome<Vec<(&'a [u8], usize)>> {
        let variable = self.symbol(index);
        let mut aliases = Vec::new();
        for (other, symbol) in self.symbols.enumerate() {
            if symbol.st_value == variable.st_value
                && symbol.st_type() == elf::STT_OBJECT
                && !self.versions.version_index(LE, other).is_hidden()
            {
                aliases.push((self.symbols.symbol_name(LE, symbol)?, other.0));
            }
        }
        Ok(aliases)
    }

    /// The alignment that a copy of a variable needs, if a copy in writable memory can stand for it.
    pub fn align_of_copy(&self, index: usize) -> Outcome<Option<u64>> {
        let symbol = self.symbol(index);
        let address = symbol.st_value(LE);
        let Some(section) = self
            .symbols
            .symbol_section(LE, symbol, SymbolIndex(index))?
        else {
            return Ok(None);
        };
        let section = self.sections.section(section)?;
        let segments = super::header(self.bytes)?.program_headers(LE, self.bytes)?;
        let becomes_read_only = segments.iter().any(|segment| {
            segment.p_type(LE) == elf::PT_GNU_RELRO
                && address.wrapping_sub(segment.p_vaddr(LE)) < segment.p_memsz(LE)
        });
        if symbol.st_type() != elf::STT_OBJECT
            || symbol.st_visibility() != elf::STV_DEFAULT
            || !(1..1 << 30).contains(&symbol.st_size(LE))
            || !section.sh_flags(LE).contains(elf::SHF_WRITE)
            || becomes_read_only
        {
            return Ok(None);
        }
        let both = address | section.sh_addralign(LE).max(1);
        Ok(Some(1 << both.trailing_zeros().min(12)))
    }

    /// Each name that the library warns of, with the warning.
    pub fn warnings(&self) -> impl Iterator<Item = (&'a [u8], &'a [u8])> {
        self.sections.iter().filter_map(|section| {
            let name = self.sections.section_name(LE, section).ok()?;
            let name = name.strip_prefix(b".gnu.warning.")?;
            let text = section.data(LE, self.bytes).ok()?;
            Some((name, text.split(|&byte| byte == 0).next()?))
        })
    }
}
