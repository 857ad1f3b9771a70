//! The two tables of symbols: `.dynsym` for the dynamic linker, and `.symtab` for debuggers and profilers.

use object::elf::{self, SymbolInfo, SymbolOther, SymbolSection};
use object::pod::bytes_of_slice;
use object::read::elf::Sym;

use super::Image;
use super::dynamic::Meaning;
use super::sections::Part;
use crate::input::{LE, Symbol};
use crate::resolve::{Definition, NameId};
use crate::{Outcome, decline};

/// Adds to a table of strings, and says where.
pub fn add_string(strings: &mut Vec<u8>, text: &[u8]) -> u32 {
    let start = strings.len();
    strings.extend_from_slice(text);
    strings.push(0);
    start as u32
}

pub struct SymbolTable {
    pub symbols: Vec<Symbol>,
    pub strings: Vec<u8>,
    /// The local symbols come first.
    pub first_global: usize,
}

impl SymbolTable {
    fn add(&mut self, text: &[u8], mut symbol: Symbol) {
        symbol.st_name = add_string(&mut self.strings, text).into();
        self.symbols.push(symbol);
    }
}

impl Image<'_, '_> {
    /// The number in the file of an output section.
    pub(super) fn number_of(&self, output: usize) -> SymbolSection {
        let position = self.segments.order.iter().position(|&it| it == output);
        SymbolSection(position.unwrap_or(0) as u16 + 1)
    }

    /// An object's symbol as it is in the program, unless its section is not.
    fn own_symbol(&self, object: usize, index: usize) -> Outcome<Option<Symbol>> {
        let mut symbol = *self.program.objects[object].symbol(index)?;
        if symbol.is_absolute(LE) {
            return Ok(Some(symbol));
        }
        let Ok((output, mut address)) = self.place_of(object, index, 0) else {
            return Ok(None);
        };
        if symbol.st_type() == elf::STT_TLS {
            address = address.wrapping_sub(self.segments.thread_block.start);
        }
        symbol.st_value = address.into();
        symbol.st_shndx = self.number_of(output).into();
        Ok(Some(symbol))
    }

    fn copied_symbol(&self, library: usize, index: usize, address: u64) -> Symbol {
        let section = self.sections.position_of(Part::Copies);
        Symbol {
            st_value: address.into(),
            st_shndx: self.number_of(section).into(),
            ..*self.program.libraries[library].symbol(index)
        }
    }

    fn global_symbol(&self, id: NameId) -> Outcome<Symbol> {
        let name = &self.program.names[id];
        let binding = if name.is_wanted_by_object {
            elf::STB_GLOBAL
        } else {
            elf::STB_WEAK
        };
        let mut symbol = Symbol {
            st_info: SymbolInfo::new(binding, elf::STT_NOTYPE),
            ..Symbol::default()
        };
        match name.definition {
            Definition::Missing => {}
            Definition::Object(object, index) => match self.own_symbol(object, index)? {
                Some(own) => symbol = own,
                None => return decline("a symbol in a section that is not in the program"),
            },
            Definition::Linker(_) => {
                let (output, address) = self.landmark(id);
                symbol.set_st_info(elf::STB_GLOBAL, elf::STT_NOTYPE);
                symbol.st_value = address.into();
                symbol.st_shndx = self.number_of(output).into();
            }
            Definition::Library(library, index) => {
                if let Some(address) = self.address_of_copy(id) {
                    return Ok(self.copied_symbol(library, index, address));
                }
                let kind = match self.program.libraries[library].symbol(index).st_type() {
                    elf::STT_GNU_IFUNC => elf::STT_FUNC,
                    kind => kind,
                };
                symbol.set_st_info(binding, kind);
            }
        }
        symbol.st_other = SymbolOther(0).with_visibility(name.visibility);
        Ok(symbol)
    }

    /// `.dynsym`
    pub(super) fn dynamic_symbols(&self) -> Outcome<Vec<u8>> {
        let mut symbols = vec![Symbol::default()];
        for entry in &self.dynamic.symbols {
            let mut symbol = match entry.meaning {
                Meaning::Import(id) | Meaning::Export(id) => self.global_symbol(id)?,
                Meaning::Copy(position, alias) => {
                    let copy = &self.tables.copies[position];
                    let address = self.sections.part(Part::Copies).address + copy.offset;
                    self.copied_symbol(copy.library, alias, address)
                }
            };
            symbol.st_name = entry.name.into();
            symbols.push(symbol);
        }
        Ok(bytes_of_slice(&symbols).to_vec())
    }

    pub(super) fn symbol_table(&self) -> Outcome<SymbolTable> {
        let mut table = SymbolTable {
            symbols: Vec::new(),
            strings: Vec::new(),
            first_global: 0,
        };
        table.add(b"", Symbol::default());
        for (position, object) in self.program.objects.iter().enumerate() {
            for (index, symbol) in object.symbols.enumerate().skip(1) {
                if symbol.st_bind() != elf::STB_LOCAL || symbol.st_type() == elf::STT_SECTION {
                    continue;
                }
                let text = object.name_of(symbol)?;
                if !text.starts_with(b".L")
                    && let Some(symbol) = self.own_symbol(position, index.0)?
                {
                    table.add(text, symbol);
                }
            }
        }
        let mut globals = Vec::new();
        for (id, name) in self.program.names.iter() {
            let is_own = matches!(name.definition, Definition::Object(..));
            if !is_own && name.user.is_none() {
                continue;
            }
            let mut symbol = self.global_symbol(id)?;
            if is_own && name.is_hidden() {
                symbol.set_st_info(elf::STB_LOCAL, symbol.st_type());
                table.add(name.text, symbol);
            } else {
                globals.push((name.text, symbol));
            }
        }
        table.first_global = table.symbols.len();
        for (text, symbol) in globals {
            table.add(text, symbol);
        }
        Ok(table)
    }
}
