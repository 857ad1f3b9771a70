//! Puts the objects' sections end to end, in output sections. Equal strings are kept only once.

use object::elf::{self, SectionFlags, SectionType};
use rustc_hash::FxHashMap;

use super::input_sections;
use crate::arguments::Plan;
use crate::input::object::Section;
use crate::resolve::Program;
use crate::{Outcome, decline, quoted};

/// What the linker makes itself.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Interpreter,
    BuildId,
    HashTable,
    Symbols,
    Strings,
    Versions,
    NeededVersions,
    Relocations,
    CallRelocations,
    Stubs,
    FrameIndex,
    Dynamic,
    Addresses,
    CallAddresses,
    Copies,
}

impl Part {
    #[rustfmt::skip]
    pub const ALL: [Part; 15] = {
        use Part::*;
        [
            Interpreter, BuildId, HashTable, Symbols, Strings, Versions, NeededVersions, Relocations, CallRelocations,
            Stubs, FrameIndex, Dynamic, Addresses, CallAddresses, Copies,
        ]
    };
}

/// The stretches of the file, in their order. All but the last are loaded.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Region {
    /// For the dynamic linker.
    Headers,
    Code,
    Constants,
    /// Written by the dynamic linker, and then made read-only ("RELRO").
    Relocated,
    Variables,
    Zeros,
    Unloaded,
}

impl Region {
    fn flags(self) -> SectionFlags {
        match self {
            Region::Headers | Region::Constants => elf::SHF_ALLOC,
            Region::Code => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
            Region::Relocated | Region::Variables | Region::Zeros => {
                elf::SHF_ALLOC | elf::SHF_WRITE
            }
            Region::Unloaded => SectionFlags(0),
        }
    }
}

enum Source {
    Linker(Part),
    /// The sections of this very name.
    Name,
    /// Also those whose names go on after a dot, such as `.text.main`.
    Prefix,
}

/// The known output sections in their order, with their alignments. Any other ends the region that its flags imply.
#[rustfmt::skip]
const KNOWN: &[(&str, Region, SectionType, u64, Source)] = {
    use {Region::*, Source::*, elf::*};
    &[
        (".interp", Headers, SHT_PROGBITS, 1, Linker(Part::Interpreter)),
        (".note.gnu.build-id", Headers, SHT_NOTE, 4, Linker(Part::BuildId)),
        (".gnu.hash", Headers, SHT_GNU_HASH, 8, Linker(Part::HashTable)),
        (".dynsym", Headers, SHT_DYNSYM, 8, Linker(Part::Symbols)),
        (".dynstr", Headers, SHT_STRTAB, 1, Linker(Part::Strings)),
        (".gnu.version", Headers, SHT_GNU_VERSYM, 2, Linker(Part::Versions)),
        (".gnu.version_r", Headers, SHT_GNU_VERNEED, 8, Linker(Part::NeededVersions)),
        (".rela.dyn", Headers, SHT_RELA, 8, Linker(Part::Relocations)),
        (".rela.plt", Headers, SHT_RELA, 8, Linker(Part::CallRelocations)),
        (".init", Code, SHT_PROGBITS, 1, Name),
        (".plt", Code, SHT_PROGBITS, 16, Linker(Part::Stubs)),
        (".text", Code, SHT_PROGBITS, 1, Prefix),
        (".fini", Code, SHT_PROGBITS, 1, Name),
        (".rodata", Constants, SHT_PROGBITS, 1, Prefix),
        (".eh_frame_hdr", Constants, SHT_PROGBITS, 4, Linker(Part::FrameIndex)),
        (".eh_frame", Constants, SHT_PROGBITS, 8, Name),
        (".gcc_except_table", Constants, SHT_PROGBITS, 1, Prefix),
        (".tdata", Relocated, SHT_PROGBITS, 1, Prefix),
        (".tbss", Relocated, SHT_NOBITS, 1, Prefix),
        (".preinit_array", Relocated, SHT_PREINIT_ARRAY, 8, Name),
        (".init_array", Relocated, SHT_INIT_ARRAY, 8, Prefix),
        (".fini_array", Relocated, SHT_FINI_ARRAY, 8, Prefix),
        (".data.rel.ro", Relocated, SHT_PROGBITS, 1, Prefix),
        (".dynamic", Relocated, SHT_DYNAMIC, 8, Linker(Part::Dynamic)),
        (".got", Relocated, SHT_PROGBITS, 8, Linker(Part::Addresses)),
        (".got.plt", Variables, SHT_PROGBITS, 8, Linker(Part::CallAddresses)),
        (".data", Variables, SHT_PROGBITS, 1, Prefix),
        (".dynbss", Zeros, SHT_NOBITS, super::tables::COPY_ALIGN, Linker(Part::Copies)),
        (".bss", Zeros, SHT_NOBITS, 1, Prefix),
    ]
};

pub struct Output<'a> {
    pub name: &'a [u8],
    pub region: Region,
    pub kind: SectionType,
    pub flags: SectionFlags,
    pub align: u64,
    pub size: u64,
    pub part: Option<Part>,
    /// Whether any object has a section for it, if only an empty one.
    pub has_inputs: bool,
    pub address: u64,
    /// In the file.
    pub offset: u64,
}

impl Output<'_> {
    pub fn end(&self) -> u64 {
        self.address + self.size
    }

    pub fn is_code(&self) -> bool {
        self.region == Region::Code
    }

    pub fn is_zeros(&self) -> bool {
        self.kind == elf::SHT_NOBITS
    }

    /// Makes room at the end, and says where.
    fn extend(&mut self, size: u64, align: u64) -> u64 {
        let start = self.size.next_multiple_of(align);
        self.size = start + size;
        self.align = self.align.max(align);
        start
    }
}

/// Where an object's section has gone.
#[derive(Clone)]
pub struct Placement {
    pub output: usize,
    /// For each piece, its offset in the object's section and in the output one. Only strings make more than one.
    pub pieces: Vec<(u64, u64)>,
    /// The size of the section, if its pieces are strings.
    strings_end: Option<u64>,
}

pub struct Sections<'a> {
    pub outputs: Vec<Output<'a>>,
    by_name: FxHashMap<&'a [u8], usize>,
    /// By object and section.
    pub placements: Vec<Vec<Option<Placement>>>,
    parts: [usize; Part::ALL.len()],
}

impl<'a> Sections<'a> {
    pub fn gather(program: &Program<'a>, plan: &Plan) -> Outcome<Self> {
        let mut sections = Self::known(plan);
        for object in &program.objects {
            sections.placements.push(vec![None; object.sections.len()]);
        }
        let mut inputs = Vec::from_iter(input_sections(program));
        if plan.is_stripped {
            inputs.retain(|(_, _, section)| !section.name.starts_with(b".debug"));
        }
        inputs.sort_by_cached_key(|(_, _, section)| priority(section.name));

        let mut strings = FxHashMap::default();
        for (object, index, section) in inputs {
            let position = sections.output_for(section)?;
            let output = &mut sections.outputs[position];
            output.has_inputs = true;
            let mut pieces = Vec::new();
            if section.is_strings {
                let mut start = 0;
                for end in quad_base::bytes::positions([0; 2], section.bytes, 0) {
                    let align = 1 << (start as u64 | section.align).trailing_zeros();
                    let string = &section.bytes[start..=end];
                    let offset = strings
                        .entry((position, string, align))
                        .or_insert_with(|| output.extend(string.len() as u64, align));
                    pieces.push((start as u64, *offset));
                    start = end + 1;
                }
            } else if section.name == b".eh_frame" {
                // Padding would read as the end of the list of frames.
                pieces.push((0, output.extend(section.size, 1)));
            } else {
                pieces.push((0, output.extend(section.size, section.align)));
            }
            sections.placements[object][index] = Some(Placement {
                output: position,
                pieces,
                strings_end: section.is_strings.then_some(section.size),
            });
        }
        Ok(sections)
    }

    fn known(plan: &Plan) -> Self {
        let mut sections = Sections {
            outputs: Vec::new(),
            by_name: FxHashMap::default(),
            placements: Vec::new(),
            parts: Default::default(),
        };
        for (name, region, kind, align, source) in KNOWN {
            let position = sections.add(name.as_bytes(), *region, *kind);
            let output = &mut sections.outputs[position];
            output.align = *align;
            if matches!(*name, ".tdata" | ".tbss") {
                output.flags |= elf::SHF_TLS;
            }
            if let Source::Linker(part) = *source {
                output.part = Some(part);
                sections.parts[part as usize] = position;
                if part == Part::CallAddresses && plan.binds_now {
                    output.region = Region::Relocated;
                }
            }
        }
        sections
    }

    fn add(&mut self, name: &'a [u8], region: Region, kind: SectionType) -> usize {
        self.by_name.insert(name, self.outputs.len());
        self.outputs.push(Output {
            name,
            region,
            kind,
            flags: region.flags(),
            align: 1,
            size: 0,
            part: None,
            has_inputs: false,
            address: 0,
            offset: 0,
        });
        self.outputs.len() - 1
    }

    fn output_for(&mut self, section: &Section<'a>) -> Outcome<usize> {
        let is_prefix = |row: &(&str, _, _, _, Source)| {
            let rest = section.name.strip_prefix(row.0.as_bytes());
            matches!((&row.4, rest), (Source::Prefix, Some([b'.', ..])))
        };
        let known = self.position(section.name);
        let position = match known.or_else(|| KNOWN.iter().position(is_prefix)) {
            Some(position) => position,
            None => self.add(section.name, region_of(section), section.kind),
        };
        let output = &self.outputs[position];
        let essential = elf::SHF_ALLOC | elf::SHF_TLS;
        if output.part.is_some()
            || !output.flags.contains(section.flags)
            || output.flags & essential != section.flags & essential
            || (output.is_zeros() && section.kind != elf::SHT_NOBITS)
        {
            return decline(format!("the flags of the section {}", quoted(section.name)));
        }
        Ok(position)
    }

    pub fn position(&self, name: &[u8]) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub fn position_of(&self, part: Part) -> usize {
        self.parts[part as usize]
    }

    pub fn part(&self, part: Part) -> &Output<'a> {
        &self.outputs[self.position_of(part)]
    }

    /// One of the known sections.
    pub fn named(&self, name: &str) -> &Output<'a> {
        &self.outputs[self.by_name[name.as_bytes()]]
    }

    pub fn reserve(&mut self, part: Part, size: u64) {
        self.outputs[self.parts[part as usize]].size = size;
    }

    /// The output section and the address of a byte of an object's section.
    pub fn place(&self, object: usize, section: usize, offset: u64) -> Option<(usize, u64)> {
        let placement = self.placements[object].get(section)?.as_ref()?;
        if placement.strings_end.is_some_and(|end| offset > end) {
            return None;
        }
        let pieces = &placement.pieces;
        let (from, to) = pieces[pieces.partition_point(|piece| piece.0 <= offset) - 1];
        let start = self.outputs[placement.output].address + to;
        Some((placement.output, start.wrapping_add(offset - from)))
    }
}

fn region_of(section: &Section) -> Region {
    if !section.is_loaded() {
        Region::Unloaded
    } else if section.kind == elf::SHT_NOBITS {
        Region::Zeros
    } else if section.flags.contains(elf::SHF_EXECINSTR) {
        Region::Code
    } else if section.flags.contains(elf::SHF_WRITE) {
        Region::Variables
    } else if section.kind == elf::SHT_NOTE {
        Region::Headers
    } else {
        Region::Constants
    }
}

/// Lower comes first. Constructors go by their numbers, and code that seldom runs is kept away from the rest.
fn priority(name: &[u8]) -> u64 {
    const TEXTS: [&[u8]; 4] = [
        b".text.unlikely",
        b".text.exit",
        b".text.startup",
        b".text.hot",
    ];
    let number = name.strip_prefix(b".init_array.");
    match number.or(name.strip_prefix(b".fini_array.")) {
        Some(digits) => String::from_utf8_lossy(digits).parse().unwrap_or(u64::MAX),
        None => match TEXTS.iter().position(|text| name.starts_with(text)) {
            Some(position) => position as u64,
            None => u64::MAX,
        },
    }
}
