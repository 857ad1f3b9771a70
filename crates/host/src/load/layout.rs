//! Decides where each section goes.

use std::ops::Range;

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SectionIndex, SectionKind};

use super::LoadError;
use crate::PAGE;

pub type File<'a> = ElfFile64<'a, LittleEndian>;

/// Every symbol has room for a jump, and for an entry that holds its address or describes a thread-local.
pub const STUB_SIZE: u64 = 8;
pub const ENTRY_SIZE: u64 = 16;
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
    for (file, section) in files
        .iter()
        .enumerate()
        .flat_map(|(index, file)| file.sections().map(move |section| (index, section)))
    {
        let (name, flags) = (
            section.name()?,
            section.elf_section_header().sh_flags.get(LittleEndian),
        );
        let has = |flag| flags & flag == flag;
        let segment = match section.kind() {
            _ if name == ".note.GNU-stack" && has(object::elf::SHF_EXECINSTR) => {
                return Err(LoadError::Unsupported(
                    "a trampoline for a nested function".into(),
                ));
            }
            _ if !has(object::elf::SHF_ALLOC) || name == ".eh_frame" => continue,
            _ if section.align() > PAGE => {
                return Err(LoadError::Unsupported(
                    "an alignment of more than a page".into(),
                ));
            }
            SectionKind::Text => Segment::Code,
            SectionKind::Tls | SectionKind::UninitializedTls => Segment::ThreadLocal,
            _ if has(object::elf::SHF_WRITE) && !name.starts_with(".data.rel.ro") => {
                Segment::Writable
            }
            _ => Segment::ReadOnly,
        };
        wanted.push((
            Placed {
                segment,
                name,
                file,
                index: section.index(),
                range: 0..section.size(),
            },
            section.align().max(1),
        ));
    }
    // Sections of one name end up together. Those with a priority, such as `.init_array.00101`, come before the rest.
    wanted.sort_by_key(|(placed, _)| {
        (
            placed.segment,
            !placed.name.ends_with(|last: char| last.is_ascii_digit()),
            placed.name,
        )
    });
    let commons: u64 = files
        .iter()
        .flat_map(|file| file.symbols())
        .filter(|symbol| symbol.is_common())
        .map(|symbol| symbol.size() + common_align(&symbol))
        .sum();

    let (mut layout, mut end, mut wanted) =
        (Layout::default(), 0_u64, wanted.into_iter().peekable());
    for segment in [
        Segment::Code,
        Segment::ReadOnly,
        Segment::Writable,
        Segment::ThreadLocal,
    ] {
        let start = end.next_multiple_of(PAGE);
        end = start;
        match segment {
            Segment::Code => {
                (layout.stubs, end) = (RUNTIME_SIZE, RUNTIME_SIZE + symbols * STUB_SIZE)
            }
            Segment::Writable => (layout.entries, end) = (start, start + symbols * ENTRY_SIZE),
            _ => {}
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
            (layout.commons, end) = (end, end + commons);
        }
        layout.segments[segment as usize] = start..end;
    }
    Ok(layout)
}

/// ELF keeps it where other symbols have their value.
pub fn common_align(symbol: &object::read::elf::ElfSymbol64<LittleEndian>) -> u64 {
    symbol.elf_symbol().st_value.get(LittleEndian).max(1)
}
