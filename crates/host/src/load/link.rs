//! A small linker: copies the objects' sections into memory, resolves their symbols, and applies their relocations.
//!
//! A call reaches only so far, and the process's libraries may lie further away. So each symbol has an *entry*, which can hold
//! its address, and a *stub*, which jumps through that entry. They do the work of a real linker's GOT and PLT.

use std::collections::HashMap;

use object::read::elf::ElfSymbol64;
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SymbolIndex, SymbolSection, elf,
};

use super::layout::{File, Layout, Placed, Segment, common_align, lay_out};
use super::processor::{self, ENTRY_SIZE, STUB_SIZE};
use super::thread_local::{self, ThreadStorage};
use super::{LoadError, Module, Use};
use crate::{Reservation, page};

/// The functions that glibc links statically, so that they can name their module. Each calls another with the module's
/// handle as the argument at this position.
const RUNTIME: &[(&str, &str, u32)] = &[
    ("atexit", "__cxa_atexit", 2),
    ("at_quick_exit", "__cxa_at_quick_exit", 2),
    ("pthread_atfork", "__register_atfork", 3),
];
const THUNK_SIZE: u64 = 32;

/// Of two definitions of a name, the stronger wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Weak,
    Common(u64),
    Strong,
}

struct Linker<'a> {
    files: &'a [File<'a>],
    layout: &'a Layout<'a>,
    memory: Reservation,
    /// The address of each file's sections, or 0.
    sections: Vec<Vec<u64>>,
    /// The number, among all the files' symbols, of each file's first.
    first_symbols: Vec<u64>,
    globals: HashMap<&'a str, (Strength, u64)>,
    /// The entry of each indirect function, and its resolver.
    indirect: Vec<(u64, u64)>,
    thread_storage: Option<Box<ThreadStorage>>,
    resolve: &'a dyn Fn(&str) -> Option<u64>,
}

/// # Safety
/// The resolvers of indirect functions run.
pub unsafe fn link(
    objects: &[&[u8]],
    resolve: &dyn Fn(&str) -> Option<u64>,
) -> Result<Module, LoadError> {
    let files: Vec<File> = objects
        .iter()
        .map(|&bytes| File::parse(bytes))
        .collect::<Result<_, _>>()?;
    let mut first_symbols = Vec::new();
    let mut symbol_count = 0;
    for file in &files {
        first_symbols.push(symbol_count);
        symbol_count += file.elf_symbol_table().len() as u64;
    }
    let layout = lay_out(&files, symbol_count)?;
    let [code, read_only, _, image] = layout.segments.clone();
    let memory = Reservation::new(image.end.next_multiple_of(page())).map_err(LoadError::Memory)?;
    let base = memory.start();
    let mut thread_storage = None;
    if !image.is_empty() {
        let storage = ThreadStorage::new(base + image.start..base + image.end);
        thread_storage = Some(storage.map_err(LoadError::Memory)?);
    }
    let sections = files
        .iter()
        .map(|file| vec![0; file.elf_section_table().len()])
        .collect();

    let mut linker = Linker {
        files: &files,
        layout: &layout,
        memory,
        sections,
        first_symbols,
        globals: HashMap::new(),
        indirect: Vec::new(),
        thread_storage,
        resolve,
    };

    for placed in &layout.sections {
        linker.copy(placed)?;
    }
    linker.define_globals()?;
    for placed in &layout.sections {
        linker.relocate(placed)?;
    }
    let constructors = linker.pointers_in(".init_array");
    let mut destructors = linker.pointers_in(".fini_array");
    destructors.reverse();
    let Linker {
        mut memory,
        globals,
        indirect,
        thread_storage,
        ..
    } = linker;
    processor::make_runnable(base + code.start..base + code.end);
    for (range, protection) in [
        (code, libc::PROT_READ | libc::PROT_EXEC),
        (read_only, libc::PROT_READ),
    ] {
        memory
            .protect(base + range.start, range.end - range.start, protection)
            .map_err(LoadError::Memory)?;
    }
    for (entry, resolver) in indirect {
        // SAFETY: the address is that of a resolver, which the caller has agreed to run.
        let chosen = unsafe { std::mem::transmute::<u64, extern "C" fn() -> u64>(resolver)() };
        memory
            .bytes_mut(entry, 8)
            .copy_from_slice(&chosen.to_le_bytes());
    }
    // A thread-local has no one address.
    let addressable = globals
        .into_iter()
        .filter(|(_, (_, address))| image.is_empty() || *address < base + image.start);
    let symbols = addressable
        .map(|(name, (_, address))| (name.to_owned(), address))
        .collect();
    Ok(Module {
        memory,
        symbols,
        constructors,
        destructors,
        has_started: false,
        _thread_storage: thread_storage,
    })
}

fn too_large() -> LoadError {
    LoadError::Unsupported(processor::TOO_LARGE.into())
}

impl<'a> Linker<'a> {
    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.memory
            .bytes_mut(address, bytes.len() as u64)
            .copy_from_slice(bytes);
    }

    fn copy(&mut self, placed: &Placed) -> Result<(), LoadError> {
        let address = self.memory.start() + placed.range.start;
        self.sections[placed.file][placed.index.0] = address;
        self.write(
            address,
            self.files[placed.file]
                .section_by_index(placed.index)?
                .data()?,
        );
        Ok(())
    }

    fn entry(&self, file: usize, symbol: SymbolIndex) -> u64 {
        self.memory.start()
            + self.layout.entries
            + (self.first_symbols[file] + symbol.0 as u64) * ENTRY_SIZE
    }

    /// Writes a jump through the symbol's entry, and gives its address.
    fn stub(&mut self, file: usize, symbol: SymbolIndex) -> Result<u64, LoadError> {
        let stub = self.memory.start()
            + self.layout.stubs
            + (self.first_symbols[file] + symbol.0 as u64) * STUB_SIZE;
        let code = processor::stub(stub, self.entry(file, symbol)).ok_or_else(too_large)?;
        self.write(stub, &code);
        Ok(stub)
    }

    /// The address of a symbol that its own file defines.
    fn definition(
        &mut self,
        file: usize,
        symbol: &ElfSymbol64<LittleEndian>,
    ) -> Result<u64, LoadError> {
        let address = symbol
            .section_index()
            .map_or(0, |section| self.sections[file][section.0])
            + symbol.address();
        if symbol.elf_symbol().st_type() != elf::STT_GNU_IFUNC {
            return Ok(address);
        }
        self.indirect
            .push((self.entry(file, symbol.index()), address));
        self.stub(file, symbol.index())
    }

    fn define_globals(&mut self) -> Result<(), LoadError> {
        let mut next_common = self.memory.start() + self.layout.commons;
        for (file, symbol) in self
            .files
            .iter()
            .enumerate()
            .flat_map(|(index, file)| file.symbols().map(move |symbol| (index, symbol)))
        {
            let definition = match symbol.section() {
                _ if symbol.is_local() || symbol.is_undefined() => continue,
                SymbolSection::Common => {
                    let address = next_common.next_multiple_of(common_align(&symbol));
                    next_common = address + symbol.size();
                    (Strength::Common(symbol.size()), address)
                }
                _ if symbol.is_weak() => (Strength::Weak, self.definition(file, &symbol)?),
                _ => (Strength::Strong, self.definition(file, &symbol)?),
            };
            let name = symbol.name()?;
            match self.globals.get(name) {
                Some((Strength::Strong, _)) if definition.0 == Strength::Strong => {
                    return Err(LoadError::Duplicate(name.into()));
                }
                Some(earlier) if earlier.0 >= definition.0 => {}
                _ => _ = self.globals.insert(name, definition),
            }
        }
        Ok(())
    }

    /// A symbol that no object defines.
    fn import(&mut self, name: &str) -> Option<u64> {
        let base = self.memory.start();
        let named = |section: &str| {
            self.layout
                .sections
                .iter()
                .filter(|placed| placed.name == section)
                .map(|placed| placed.range.clone())
                .collect::<Vec<_>>()
        };
        if let Some(range) = name
            .strip_prefix("__start_")
            .and_then(|section| named(section).into_iter().next())
        {
            return Some(base + range.start);
        } else if let Some(range) = name
            .strip_prefix("__stop_")
            .and_then(|section| named(section).pop())
        {
            return Some(base + range.end);
        }
        match (name, RUNTIME.iter().position(|row| row.0 == name)) {
            ("__tls_get_addr", _) => Some(thread_local::address_in_thread as *const () as u64),
            ("__dso_handle" | "_GLOBAL_OFFSET_TABLE_", _) => Some(base),
            (_, Some(position)) => {
                let (_, target, argument) = RUNTIME[position];
                let thunk = base + position as u64 * THUNK_SIZE;
                self.write(
                    thunk,
                    &processor::thunk(argument, base, (self.resolve)(target)?),
                );
                Some(thunk)
            }
            _ => (self.resolve)(name),
        }
    }

    fn address(&mut self, file: usize, index: SymbolIndex) -> Result<u64, LoadError> {
        let symbol = self.files[file].symbol_by_index(index)?;
        if symbol.is_local() {
            return self.definition(file, &symbol);
        }
        let name = symbol.name()?;
        if let Some(&(_, address)) = self.globals.get(name) {
            return Ok(address);
        }
        match self.import(name) {
            Some(address) => Ok(address),
            None if symbol.is_weak() => Ok(0),
            None => Err(LoadError::Undefined(name.into())),
        }
    }

    fn relocate(&mut self, placed: &Placed) -> Result<(), LoadError> {
        let file = placed.file;
        let base = self.memory.start();
        let image = self.layout.segments[Segment::ThreadLocal as usize].clone();
        let mut addresses = HashMap::new();
        for (offset, relocation) in self.files[file]
            .section_by_index(placed.index)?
            .relocations()
        {
            let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
                (relocation.target(), relocation.flags())
            else {
                continue;
            };
            let address = match addresses.get(&symbol) {
                Some(&address) => address,
                None => self.address(file, symbol)?,
            };
            addresses.insert(symbol, address);
            let place = base + placed.range.start + offset;
            let entry = self.entry(file, symbol);
            let is_inside = (base..=base + image.end).contains(&address);
            let is_indirect = self.indirect.iter().any(|indirect| indirect.0 == entry);
            let unsupported = || -> Result<(), LoadError> {
                let name = self.files[file].symbol_by_index(symbol)?.name()?;
                Err(LoadError::Unsupported(format!("this use of '{name}'")))
            };
            let Some((usage, patch)) = processor::relocation(r_type) else {
                return unsupported();
            };
            let target = match (usage, &self.thread_storage) {
                (Use::Address, _) => address,
                (Use::Near | Use::Call, _) if is_inside => address,
                (Use::Call, _) => {
                    self.write(entry, &address.to_le_bytes());
                    self.stub(file, symbol)?
                }
                // The first word of an indirect function's entry is for its resolver's answer.
                (Use::Entry, _) => {
                    let slot = entry + if is_indirect { 8 } else { 0 };
                    self.write(slot, &address.to_le_bytes());
                    slot
                }
                (Use::ThreadLocal, Some(storage)) if is_inside => {
                    let index = [&raw const **storage as u64, address - base - image.start];
                    let words = processor::thread_entry(index).into_iter();
                    self.write(entry, &Vec::from_iter(words.flat_map(u64::to_le_bytes)));
                    entry
                }
                _ => return unsupported(),
            };
            let room = (placed.range.end - placed.range.start).saturating_sub(offset);
            let target = target.wrapping_add_signed(relocation.addend());
            patch(self.memory.bytes_mut(place, room), target, place).ok_or_else(too_large)?;
        }
        Ok(())
    }

    fn pointers_in(&self, prefix: &str) -> Vec<u64> {
        let sections = self
            .layout
            .sections
            .iter()
            .filter(|placed| placed.name.starts_with(prefix));
        let places = sections.flat_map(|placed| placed.range.clone().step_by(8));
        places
            .map(|offset| u64::from_le_bytes(self.memory.read(self.memory.start() + offset)))
            .collect()
    }
}
