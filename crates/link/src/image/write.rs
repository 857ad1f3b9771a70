//! Writes the file: its header, the segments' headers, the sections, and last the sections' headers.

use object::LittleEndian;
use object::elf::{self, SectionType};
use object::pod::{bytes_of, bytes_of_slice};

use super::sections::{Output, Part};
use super::segments::Segment;
use super::symbols::add_string;
use super::{Image, input_sections};
use crate::input::{Header, Relocation, Symbol};
use crate::{Outcome, decline};

type SectionHeader = elf::SectionHeader64<LittleEndian>;

const NOP: u8 = 0x90;

/// The note by which tools match a program with its debugging information.
pub fn build_id(hash: u128) -> Vec<u8> {
    let header = [4, 16, elf::NT_GNU_BUILD_ID.0].map(u32::to_le_bytes);
    [header.as_flattened(), b"GNU\0", &hash.to_le_bytes()].concat()
}

/// The file so far, and the headers of its sections.
struct File {
    bytes: Vec<u8>,
    headers: Vec<SectionHeader>,
    names: Vec<u8>,
}

impl File {
    fn put(&mut self, offset: u64, bytes: &[u8]) {
        self.bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Says where they are.
    fn append(&mut self, bytes: &[u8]) -> u64 {
        let offset = self.bytes.len().next_multiple_of(8);
        self.bytes.resize(offset, 0);
        self.bytes.extend_from_slice(bytes);
        offset as u64
    }

    fn add_header(&mut self, name: &[u8], kind: SectionType) -> &mut SectionHeader {
        let entry_size = match kind {
            elf::SHT_SYMTAB | elf::SHT_DYNSYM => size_of::<Symbol>(),
            elf::SHT_RELA => size_of::<Relocation>(),
            elf::SHT_DYNAMIC => 16,
            elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY | elf::SHT_PREINIT_ARRAY => 8,
            elf::SHT_GNU_VERSYM => 2,
            _ => 0,
        };
        self.headers.push_mut(SectionHeader {
            sh_name: add_string(&mut self.names, name).into(),
            sh_type: kind.into(),
            sh_flags: elf::SectionFlags(0).into(),
            sh_addr: 0.into(),
            sh_offset: 0.into(),
            sh_size: 0.into(),
            sh_link: 0.into(),
            sh_info: 0.into(),
            sh_addralign: 0.into(),
            sh_entsize: (entry_size as u64).into(),
        })
    }

    fn append_section(
        &mut self,
        name: &str,
        kind: SectionType,
        bytes: &[u8],
    ) -> &mut SectionHeader {
        let offset = self.append(bytes);
        let header = self.add_header(name.as_bytes(), kind);
        header.sh_offset = offset.into();
        header.sh_size = (bytes.len() as u64).into();
        header.sh_addralign = if kind == elf::SHT_STRTAB { 1 } else { 8 }.into();
        header
    }
}

impl Image<'_, '_> {
    pub(super) fn write(&self) -> Outcome<Vec<u8>> {
        let mut file = File {
            bytes: vec![0; self.segments.end_of_file as usize],
            headers: Vec::new(),
            names: Vec::new(),
        };
        file.add_header(b"", elf::SHT_NULL);
        for &position in &self.segments.order {
            let output = &self.sections.outputs[position];
            self.describe(output, &mut file);
            match output.part {
                _ if output.is_zeros() => {}
                Some(part) => file.put(output.offset, &self.contents(part)?),
                // `.init` is one function in several pieces, so its padding runs.
                None if output.is_code() => {
                    file.bytes[output.offset as usize..][..output.size as usize].fill(NOP);
                }
                None => {}
            }
        }
        self.copy_sections(&mut file)?;
        if !self.plan.is_stripped {
            let table = self.symbol_table()?;
            let strings = file.headers.len() as u32 + 1;
            let symbols = bytes_of_slice(&table.symbols);
            let header = file.append_section(".symtab", elf::SHT_SYMTAB, symbols);
            header.sh_link = strings.into();
            header.sh_info = (table.first_global as u32).into();
            file.append_section(".strtab", elf::SHT_STRTAB, &table.strings);
        }
        // This table holds its own name.
        let names = [&file.names[..], b".shstrtab\0"].concat();
        file.append_section(".shstrtab", elf::SHT_STRTAB, &names);

        let headers = std::mem::take(&mut file.headers);
        let offset = file.append(bytes_of_slice(&headers));
        file.put(0, bytes_of(&self.header(offset, headers.len() as u16)?));
        let segments = bytes_of_slice(&self.segments.headers);
        file.put(size_of::<Header>() as u64, segments);
        let hash = xxhash_rust::xxh3::xxh3_128(&file.bytes);
        file.put(self.sections.part(Part::BuildId).offset, &build_id(hash));
        Ok(file.bytes)
    }

    fn copy_sections(&self, file: &mut File) -> Outcome<()> {
        for (object, index, section) in input_sections(self.program) {
            let Some(placement) = &self.sections.placements[object][index] else {
                continue;
            };
            if section.bytes.is_empty() && section.relocations.is_empty() {
                continue;
            }
            let output = &self.sections.outputs[placement.output];
            let mut end = section.bytes.len();
            for &(from, to) in placement.pieces.iter().rev() {
                let piece = &section.bytes[from as usize..end];
                let start = (output.offset + to) as usize;
                let Some(bytes) = file.bytes.get_mut(start..start + piece.len()) else {
                    return decline("a relocation in a section of zeros");
                };
                bytes.copy_from_slice(piece);
                // A section that has relocations is one piece.
                self.relocate(object, section, bytes, output.address + to)?;
                end = from as usize;
            }
        }
        Ok(())
    }

    fn describe(&self, output: &Output, file: &mut File) {
        let number = |part| u32::from(self.number_of(self.sections.position_of(part)).0);
        let (link, info) = match output.kind {
            elf::SHT_DYNSYM => (number(Part::Strings), 1),
            elf::SHT_DYNAMIC => (number(Part::Strings), 0),
            elf::SHT_GNU_VERNEED => {
                let count = self.dynamic.versioned_libraries().len();
                (number(Part::Strings), count as u32)
            }
            elf::SHT_GNU_HASH | elf::SHT_GNU_VERSYM | elf::SHT_RELA => (number(Part::Symbols), 0),
            _ => (0, 0),
        };
        let header = file.add_header(output.name, output.kind);
        header.sh_flags = output.flags.into();
        header.sh_addr = output.address.into();
        header.sh_offset = output.offset.into();
        header.sh_size = output.size.into();
        header.sh_link = link.into();
        header.sh_info = info.into();
        header.sh_addralign = output.align.into();
        if output.part == Some(Part::CallRelocations) {
            header.sh_flags = (output.flags | elf::SHF_INFO_LINK).into();
            header.sh_info = number(Part::CallAddresses).into();
        }
    }

    fn header(&self, offset_of_sections: u64, sections: u16) -> Outcome<Header> {
        let Some(entry) = self.function("_start")? else {
            return decline("a program with no '_start'");
        };
        Ok(Header {
            e_ident: elf::Ident {
                magic: elf::ELFMAG,
                class: elf::ELFCLASS64,
                data: elf::ELFDATA2LSB,
                version: elf::EV_CURRENT,
                os_abi: elf::ELFOSABI_NONE,
                abi_version: 0,
                padding: [0; 7],
            },
            e_type: elf::ET_DYN.into(),
            e_machine: elf::EM_X86_64.into(),
            e_version: 1.into(),
            e_entry: entry.into(),
            e_phoff: (size_of::<Header>() as u64).into(),
            e_shoff: offset_of_sections.into(),
            e_flags: elf::FileFlags(0).into(),
            e_ehsize: (size_of::<Header>() as u16).into(),
            e_phentsize: (size_of::<Segment>() as u16).into(),
            e_phnum: (self.segments.headers.len() as u16).into(),
            e_shentsize: (size_of::<SectionHeader>() as u16).into(),
            e_shnum: sections.into(),
            e_shstrndx: elf::SymbolSection(sections - 1).into(),
        })
    }
}
