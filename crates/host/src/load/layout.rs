//! Decides where each section goes.

use std::ops::Range;

use object::read::elf::{ElfFile64, ElfSection64};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SectionIndex, SectionKind};

use super::LoadError;
use super::processor::{ENTRY_SIZE, STUB_SIZE};
use crate::page;

pub type File<'a> = ElfFile64<'a, LittleEndian>;

/// Room for the code that stands in for the static part of the C library.
const RUNTIME_SIZE: u64 = 128;

/// The parts of the memory, in order. The last is the image that each thread copies.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Segment {
    Code,
    ReadOnly,
    Writable,
    ThreadLocal,
}

pub struct Placed<'a> {
    pub segment: Segment,
    pub name: &'a str,
    pub file: usize,
    pub index: SectionIndex,
    pub range: Range<u64>,
}

/// All offsets are from the start of the memory.
#[derive(Default)]
pub struct Layout<'a> {
    pub sections: Vec<Placed<'a>>,
    pub segments: [Range<u64>; 4],
    pub stubs: u64,
    pub entries: u64,
    /// The room for common symbols.
    pub commons: u64,
}

/// `symbols` is how many the files have in all.
pub fn lay_out<'a>(files: &'a [File<'a>], symbols: u64) -> Result<Layout<'a>, LoadError> {
    let mut wanted = Vec::new();
    let mut commons = 0;
    for (position, file) in files.iter().enumerate() {
        for section in file.sections() {
            let Some(segment) = segment_of(&section)? else {
                continue;
            };
            let placed = Placed {
                segment,
                name: section.name()?,
                file: position,
                index: section.index(),
                range: 0..section.size(),
            };
            wanted.push((placed, section.align().max(1)));
        }
        for symbol in file.symbols() {
            if symbol.is_common() {
                commons += symbol.size() + common_align(&symbol);
            }
        }
    }
    // Sections of one name end up together. Those with a priority, such as `.init_array.00101`, come before the rest.
    wanted.sort_by_key(|(placed, _)| {
        let has_priority = placed.name.ends_with(|last: char| last.is_ascii_digit());
        (placed.segment, !has_priority, placed.name)
    });

    let mut wanted = wanted.into_iter().peekable();
    let mut layout = Layout::default();
    let mut end = 0_u64;
    for segment in [
        Segment::Code,
        Segment::ReadOnly,
        Segment::Writable,
        Segment::ThreadLocal,
    ] {
        let start = end.next_multiple_of(page());
        end = start;
        if segment == Segment::Code {
            layout.stubs = RUNTIME_SIZE;
            end = layout.stubs + symbols * STUB_SIZE;
        } else if segment == Segment::Writable {
            layout.entries = start;
            end = layout.entries + symbols * ENTRY_SIZE;
        }
        while let Some((placed, align)) = wanted.next_if(|(placed, _)| placed.segment == segment) {
            let start = end.next_multiple_of(align);
            end = start + placed.range.end;
            layout.sections.push(Placed {
                range: start..end,
                ..placed
            });
        }
        if segment == Segment::Writable {
            layout.commons = end;
            end += commons;
        }
        layout.segments[segment as usize] = start..end;
    }
    Ok(layout)
}

/// Missing for a section that is not loaded.
fn segment_of(section: &ElfSection64<LittleEndian>) -> Result<Option<Segment>, LoadError> {
    let name = section.name()?;
    let flags = section.elf_section_header().sh_flags.get(LittleEndian);
    let has = |flag| flags & flag == flag;
    let unsupported = |what: &str| Err(LoadError::Unsupported(what.into()));
    if name == ".note.GNU-stack" && has(object::elf::SHF_EXECINSTR) {
        return unsupported("a trampoline for a nested function");
    }
    if !has(object::elf::SHF_ALLOC) || name == ".eh_frame" {
        return Ok(None);
    }
    if section.align() > page() {
        return unsupported("an alignment of more than a page");
    }
    Ok(Some(match section.kind() {
        SectionKind::Text => Segment::Code,
        SectionKind::Tls | SectionKind::UninitializedTls => Segment::ThreadLocal,
        _ if has(object::elf::SHF_WRITE) && !name.starts_with(".data.rel.ro") => Segment::Writable,
        _ => Segment::ReadOnly,
    }))
}

/// ELF keeps it where other symbols have their value.
pub fn common_align(symbol: &object::read::elf::ElfSymbol64<LittleEndian>) -> u64 {
    symbol.elf_symbol().st_value.get(LittleEndian).max(1)
}
