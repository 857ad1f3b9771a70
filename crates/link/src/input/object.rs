//! Relocatable objects.

use std::path::PathBuf;

use object::elf::{self, SectionFlags, SectionType};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, SymbolTable};
use object::{SectionIndex, SymbolIndex};

use super::{Header, LE, Relocation, Symbol};
use crate::resolve::NameId;
use crate::{Outcome, decline, quoted};

/// Larger sections and alignments are for a linker that has more than the small code model.
const LARGEST_SECTION: u64 = 1 << 30;
const LARGEST_ALIGN: u64 = 1 << 16;

pub struct Object<'a> {
    pub path: PathBuf,
    /// By their numbers in the file. Those that do not go into the program are missing.
    pub sections: Vec<Option<Section<'a>>>,
    pub symbols: SymbolTable<'a, Header>,
    /// For each symbol that is not local, its name in the whole program.
    pub names: Vec<Option<NameId>>,
    /// The names of its COMDAT groups, each of which a program must hold only once.
    pub groups: Vec<&'a [u8]>,
    /// Whether it says that its code is fit for the processor's protection of control flow.
    pub is_protected: bool,
}

pub struct Section<'a> {
    pub name: &'a [u8],
    pub kind: SectionType,
    pub flags: SectionFlags,
    pub align: u64,
    pub size: u64,
    /// Empty for a section of zeros.
    pub bytes: &'a [u8],
    pub relocations: &'a [Relocation],
    /// It holds only strings that end in a zero, and equal ones may share their place.
    pub is_strings: bool,
}

impl<'a> Object<'a> {
    pub fn parse(path: PathBuf, bytes: &'a [u8]) -> Outcome<Self> {
        let header = super::header(bytes)?;
        if header.e_type(LE) != elf::ET_REL {
            return decline(format!("'{}', which is no object", path.display()));
        }
        let table = header.sections(LE, bytes)?;
        if table.section_by_name(LE, b".note.GNU-stack").is_none() {
            return decline("an object that does not say whether the stack is executable");
        }
        let mut object = Object {
            path,
            sections: Vec::with_capacity(table.len()),
            symbols: table.symbols(LE, bytes, elf::SHT_SYMTAB)?,
            names: Vec::new(),
            groups: Vec::new(),
            is_protected: false,
        };
        for index in 0..table.len() {
            let section = match index {
                0 => None,
                _ => object.read_section(&table, SectionIndex(index), bytes)?,
            };
            object.sections.push(section);
        }
        for header in table.iter() {
            if let Some((relocations, _)) = header.rela(LE, bytes)?
                && let Some(Some(section)) = object.sections.get_mut(header.info_link(LE).0)
            {
                if !section.relocations.is_empty() {
                    return decline("a section with two tables of relocations");
                }
                section.relocations = relocations;
                section.is_strings = false;
            }
        }
        Ok(object)
    }

    fn read_section(
        &mut self,
        table: &SectionTable<'a, Header>,
        index: SectionIndex,
        file: &'a [u8],
    ) -> Outcome<Option<Section<'a>>> {
        let header = table.section(index)?;
        let name = table.section_name(LE, header)?;
        let kind = header.sh_type(LE);
        let flags = header.sh_flags(LE);
        match kind {
            elf::SHT_SYMTAB | elf::SHT_SYMTAB_SHNDX | elf::SHT_STRTAB | elf::SHT_RELA => {
                return Ok(None);
            }
            elf::SHT_GROUP => {
                let signature = header.sh_info(LE) as usize;
                let mut name = self.name_of(self.symbol(signature)?)?;
                // A section's own symbol has no name.
                if let (b"", Some(section)) = (name, self.section_of(signature)?) {
                    name = table.section_name(LE, table.section(SectionIndex(section))?)?;
                }
                self.groups.push(name);
                return Ok(None);
            }
            elf::SHT_NOTE if name == b".note.gnu.property" => {
                self.read_properties(header, file)?;
                return Ok(None);
            }
            _ if flags.contains(elf::SHF_EXCLUDE) => return Ok(None),
            _ if name == b".note.GNU-stack" && flags.0 == 0 => return Ok(None),
            _ => {}
        }

        let bytes = header.data(LE, file)?;
        let section = Section {
            name,
            kind,
            flags: flags & (elf::SHF_ALLOC | elf::SHF_WRITE | elf::SHF_EXECINSTR | elf::SHF_TLS),
            align: header.sh_addralign(LE).max(1),
            size: header.sh_size(LE),
            bytes,
            relocations: &[],
            is_strings: flags.contains(elf::SHF_MERGE | elf::SHF_STRINGS)
                && header.sh_entsize(LE) == 1
                && bytes.ends_with(&[0]),
        };
        let harmless = elf::SHF_MERGE | elf::SHF_STRINGS | elf::SHF_GROUP | elf::SHF_GNU_RETAIN;
        if flags.without(harmless) != section.flags || !section.is_ordinary() {
            return decline(format!("the section {}", quoted(name)));
        }
        Ok(Some(section))
    }

    /// The program gets no note of properties, which is right only if it would say nothing.
    fn read_properties(
        &mut self,
        header: &<Header as FileHeader>::SectionHeader,
        file: &'a [u8],
    ) -> Outcome<()> {
        let Some(mut notes) = header.notes(LE, file)? else {
            return Ok(());
        };
        while let Some(note) = notes.next()? {
            let Some(mut properties) = note.gnu_properties(LE) else {
                return decline("an unknown note");
            };
            while let Some(property) = properties.next()? {
                let value = property.data_u32(LE)?;
                match property.pr_type() {
                    elf::GNU_PROPERTY_X86_FEATURE_1_AND => self.is_protected = value != 0,
                    elf::GNU_PROPERTY_X86_ISA_1_NEEDED if value <= 1 => {}
                    elf::GNU_PROPERTY_X86_ISA_1_USED => {}
                    _ => return decline("an object with special properties"),
                }
            }
        }
        Ok(())
    }

    pub fn symbol(&self, index: usize) -> Outcome<&'a Symbol> {
        Ok(self.symbols.symbol(SymbolIndex(index))?)
    }

    pub fn name_of(&self, symbol: &Symbol) -> Outcome<&'a [u8]> {
        Ok(self.symbols.symbol_name(LE, symbol)?)
    }

    /// The number of the section in which a symbol is defined.
    pub fn section_of(&self, index: usize) -> Outcome<Option<usize>> {
        let symbol = self.symbol(index)?;
        let section = self
            .symbols
            .symbol_section(LE, symbol, SymbolIndex(index))?;
        Ok(section.map(|section| section.0))
    }
}

impl Section<'_> {
    pub fn is_loaded(&self) -> bool {
        self.flags.contains(elf::SHF_ALLOC)
    }

    /// Whether linking it means no more than putting it after the others of its name.
    fn is_ordinary(&self) -> bool {
        let special: [&[u8]; 5] = [b".ctors", b".dtors", b".gnu", b".note.GNU", b".zdebug"];
        let is_known = matches!(
            self.kind,
            elf::SHT_PROGBITS
                | elf::SHT_NOBITS
                | elf::SHT_NOTE
                | elf::SHT_INIT_ARRAY
                | elf::SHT_FINI_ARRAY
                | elf::SHT_PREINIT_ARRAY
                | elf::SHT_X86_64_UNWIND
        );
        is_known
            && !special.iter().any(|start| self.name.starts_with(start))
            && self.size <= LARGEST_SECTION
            && self.align <= LARGEST_ALIGN
            && self.align.is_power_of_two()
    }
}
