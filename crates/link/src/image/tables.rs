//! The tables through which code reaches what is placed only at run time.
//!
//! Code is shared between processes, so the dynamic linker never changes it. It fills in tables of data instead.
//!
//! | The object has | The program gets |
//! | --- | --- |
//! | `mov x@GOTPCREL(%rip), %rax` | An entry for `x` in the global offset table, `.got`. |
//! | `call puts@PLT` | A stub in `.plt`, which jumps through `.got.plt`. At first that leads to the dynamic linker. |
//! | `mov stdout(%rip), %rax` | A copy of the library's variable, which the library then uses too. |
//! | `.quad x` | A relocation for the dynamic linker. |

use object::elf;
use object::read::elf::Sym;
use rustc_hash::FxHashMap;

use super::relocate::{self, Use};
use super::sections::Part;
use super::{Image, Target, input_sections};
use crate::input::LE;
use crate::resolve::{Definition, NameId, Program};
use crate::{Outcome, decline, quoted};

pub const COPY_ALIGN: u64 = 64;
const STUB: u64 = 16;
/// The first entries of `.got.plt` are the dynamic linker's.
const RESERVED: u64 = 3;

/// An entry of the global offset table.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Entry {
    Address(Target),
    /// The distance of a thread's variable from the thread pointer.
    ThreadOffset(Target),
}

/// A word of an object's data that holds an address.
pub struct Pointer {
    pub object: usize,
    pub section: usize,
    pub offset: u64,
    pub target: Target,
    pub addend: i64,
}

/// A library's variable that lives in the program.
pub struct Copied {
    pub name: NameId,
    pub library: usize,
    pub symbol: usize,
    pub offset: u64,
}

/// Distinct items, in the order in which they were first added.
pub struct List<T> {
    pub items: Vec<T>,
    positions: FxHashMap<T, usize>,
}

impl<T> Default for List<T> {
    fn default() -> Self {
        List {
            items: Vec::new(),
            positions: FxHashMap::default(),
        }
    }
}

impl<T: Copy + Eq + std::hash::Hash> List<T> {
    pub fn add(&mut self, item: T) -> usize {
        *self.positions.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() - 1
        })
    }

    fn position(&self, item: T) -> u64 {
        self.positions[&item] as u64
    }
}

#[derive(Default)]
pub struct Tables {
    pub entries: List<Entry>,
    /// The functions that are bound at their first call.
    pub stubs: List<NameId>,
    /// Those that have an entry anyway, through which their stubs can jump. These stubs come last.
    bound_stubs: List<NameId>,
    pub pointers: Vec<Pointer>,
    /// One for each variable, under the first of its names.
    pub copies: Vec<Copied>,
    /// The offset of a copy, by each name that the program uses for it.
    copy_offsets: FxHashMap<NameId, u64>,
    pub size_of_copies: u64,
}

impl Tables {
    pub fn scan(program: &Program) -> Outcome<Tables> {
        let mut tables = Tables::default();
        for (object, index, section) in input_sections(program) {
            if !section.is_loaded() {
                continue;
            }
            for relocation in section.relocations {
                let target = Target::of(program, object, relocation)?;
                let usage = relocate::classify(section, relocation, target)?;
                check_storage(program, target, usage)?;
                match (usage, target) {
                    (Use::Entry(entry), _) => _ = tables.entries.add(entry),
                    (Use::Call, Target::Import(name)) => _ = tables.stubs.add(name),
                    (Use::Distance, Target::Import(name)) => tables.copy(program, name)?,
                    (Use::Pointer, Target::Absolute(_)) => {}
                    (Use::Pointer, _) if !section.flags.contains(elf::SHF_WRITE) => {
                        return decline("an address in a read-only section");
                    }
                    (Use::Pointer, _) => tables.pointers.push(Pointer {
                        object,
                        section: index,
                        offset: relocation.r_offset.get(LE),
                        target,
                        addend: relocation.r_addend.get(LE),
                    }),
                    _ => {}
                }
            }
        }
        for name in std::mem::take(&mut tables.stubs).items {
            let entry = Entry::Address(Target::Import(name));
            if tables.entries.positions.contains_key(&entry) {
                tables.bound_stubs.add(name);
            } else {
                tables.stubs.add(name);
            }
        }
        Ok(tables)
    }

    fn copy(&mut self, program: &Program, name: NameId) -> Outcome<()> {
        if self.copy_offsets.contains_key(&name) {
            return Ok(());
        }
        let refusal = || {
            let text = quoted(program.names[name].text);
            decline(format!("a direct reference to {text}"))
        };
        let Definition::Library(library, symbol) = program.names[name].definition else {
            return refusal();
        };
        let file = &program.libraries[library];
        let Some(align @ ..=COPY_ALIGN) = file.align_of_copy(symbol)? else {
            return refusal();
        };
        let offset = self.size_of_copies.next_multiple_of(align);
        let size = file.symbol(symbol).st_size(LE);
        self.size_of_copies = offset + size;
        for (text, alias) in file.aliases(symbol)? {
            if file.symbol(alias).st_size(LE) != size {
                return refusal();
            }
            if let Some(id) = program.find(text)
                && program.names[id].definition == Definition::Library(library, alias)
            {
                self.copy_offsets.insert(id, offset);
            }
        }
        self.copies.push(Copied {
            name,
            library,
            symbol,
            offset,
        });
        Ok(())
    }

    pub fn is_copied(&self, name: NameId) -> bool {
        self.copy_offsets.contains_key(&name)
    }

    /// Of those that the dynamic linker applies at the start.
    pub fn relocation_count(&self) -> u64 {
        let is_fixed = |entry: &&Entry| match entry {
            Entry::Address(target) => matches!(target, Target::Absolute(_)),
            Entry::ThreadOffset(target) => !matches!(target, Target::Import(_)),
        };
        let entries = self.entries.items.iter().filter(|it| !is_fixed(it));
        (entries.count() + self.pointers.len() + self.copies.len()) as u64
    }
}

/// A name must be thread-local for all who use it, or for none.
fn check_storage(program: &Program, target: Target, usage: Use) -> Outcome<()> {
    let symbol = match target {
        Target::Own(object, index) => Some(program.objects[object].symbol(index)?),
        Target::Import(name) => match program.names[name].definition {
            Definition::Library(library, index) => Some(program.libraries[library].symbol(index)),
            _ => None,
        },
        Target::Landmark(_) | Target::Absolute(_) => None,
    };
    let is_thread_local = symbol.is_some_and(|symbol| symbol.st_type() == elf::STT_TLS);
    let is_used_so = matches!(
        usage,
        Use::ThreadOffset | Use::Entry(Entry::ThreadOffset(_))
    );
    if is_thread_local != is_used_so {
        return decline("a name that is thread-local only in some files");
    }
    Ok(())
}

impl Image<'_, '_> {
    pub(super) fn address_of_entry(&self, entry: Entry) -> u64 {
        self.sections.part(Part::Addresses).address + 8 * self.tables.entries.position(entry)
    }

    pub(super) fn address_of_stub(&self, name: NameId) -> u64 {
        let Tables {
            stubs, bound_stubs, ..
        } = &self.tables;
        let position = match stubs.positions.get(&name) {
            Some(&position) => position as u64,
            None => stubs.items.len() as u64 + bound_stubs.position(name),
        };
        self.sections.part(Part::Stubs).address + STUB * (1 + position)
    }

    /// Of the word through which a stub jumps.
    pub(super) fn address_of_slot(&self, name: NameId) -> u64 {
        let position = RESERVED + self.tables.stubs.position(name);
        self.sections.part(Part::CallAddresses).address + 8 * position
    }

    pub(super) fn address_of_copy(&self, name: NameId) -> Option<u64> {
        Some(self.sections.part(Part::Copies).address + self.tables.copy_offsets.get(&name)?)
    }

    /// `.got`
    pub(super) fn addresses(&self) -> Outcome<Vec<u8>> {
        let mut bytes = Vec::new();
        for &entry in &self.tables.entries.items {
            let value = match entry {
                Entry::Address(Target::Import(_)) | Entry::ThreadOffset(Target::Import(_)) => 0,
                Entry::Address(target) => self.address(target, 0)?,
                Entry::ThreadOffset(target) => self
                    .address(target, 0)?
                    .wrapping_sub(self.segments.thread_block.end),
            };
            bytes.extend(value.to_le_bytes());
        }
        Ok(bytes)
    }

    /// `.got.plt`. Until a function is bound, its word leads back to the second instruction of its stub.
    pub(super) fn call_addresses(&self) -> Vec<u8> {
        let mut words = vec![self.sections.part(Part::Dynamic).address, 0, 0];
        let stubs = self.tables.stubs.items.iter();
        words.extend(stubs.map(|&name| self.address_of_stub(name) + 6));
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// `.plt`, as the psABI lays it out.
    pub(super) fn stubs(&self) -> Vec<u8> {
        const PUSH_INDIRECT: &[u8] = &[0xff, 0x35];
        const JUMP_INDIRECT: &[u8] = &[0xff, 0x25];
        const PUSH: u8 = 0x68;
        const JUMP: &[u8] = &[0xe9];
        const BREAKPOINT: u8 = 0xcc;
        const NOP: [u8; 4] = [0x0f, 0x1f, 0x40, 0x00];

        let start = self.sections.part(Part::Stubs).address;
        let table = self.sections.part(Part::CallAddresses).address;
        let relative = |code: &mut Vec<u8>, opcode: &[u8], target: u64| {
            code.extend(opcode);
            let next = start + code.len() as u64 + 4;
            code.extend((target.wrapping_sub(next) as u32).to_le_bytes());
        };
        let mut code = Vec::new();
        relative(&mut code, PUSH_INDIRECT, table + 8);
        relative(&mut code, JUMP_INDIRECT, table + 16);
        code.extend(NOP);
        for (number, &name) in (0u32..).zip(&self.tables.stubs.items) {
            relative(&mut code, JUMP_INDIRECT, self.address_of_slot(name));
            code.push(PUSH);
            code.extend(number.to_le_bytes());
            relative(&mut code, JUMP, start);
        }
        for &name in &self.tables.bound_stubs.items {
            let entry = self.address_of_entry(Entry::Address(Target::Import(name)));
            relative(&mut code, JUMP_INDIRECT, entry);
            code.resize(code.len().next_multiple_of(STUB as usize), BREAKPOINT);
        }
        code
    }
}
