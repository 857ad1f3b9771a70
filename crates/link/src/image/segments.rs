//! Gives each output section its address, and describes the segments that the kernel and the dynamic linker read.
//!
//! ```text
//! │ headers │ code │ constants │ relocated │ variables, zeros │     debugging information, symbols
//!     r        r x       r        r w, then r        r w                    not loaded
//! ```
//!
//! Rights belong to pages, so each bar is a page boundary.

use std::ops::Range;

use object::LittleEndian;
use object::elf::{self, ProgramFlags, ProgramHeader64, ProgramType};

use super::sections::{Output, Part, Region, Sections};
use crate::input::Header;
use crate::{Outcome, decline};

const PAGE: u64 = 4096;
/// Four that are loaded, and the headers' own, `INTERP`, `DYNAMIC`, `EH_FRAME`, `STACK` and `RELRO`.
const USUAL_SEGMENTS: usize = 10;

pub type Segment = ProgramHeader64<LittleEndian>;

#[derive(Default)]
pub struct Segments {
    /// The positions of the output sections that are in the file, in their order there.
    pub order: Vec<usize>,
    pub headers: Vec<Segment>,
    /// The model of each thread's variables. The thread pointer points to the end of its copy.
    pub thread_block: Range<u64>,
    pub end_of_file: u64,
}

impl Segments {
    pub fn lay_out(sections: &mut Sections) -> Outcome<Segments> {
        let thread_align = sections
            .named(".tdata")
            .align
            .max(sections.named(".tbss").align);
        let has_thread_block = sections.named(".tdata").size + sections.named(".tbss").size > 0;
        let outputs = &mut sections.outputs;
        let mut order = Vec::from_iter(0..outputs.len());
        // Notes come early, since a file of debugging information keeps them and nothing else of their segment.
        order.sort_by_key(|&position| {
            let output = &outputs[position];
            let is_early = is_note(output) || output.part == Some(Part::Interpreter);
            (output.region, !is_early)
        });
        let notes = outputs.iter().filter(|output| is_note(output)).count();

        // `objcopy` is confused by a gap after the headers, so the count is exact.
        let count = USUAL_SEGMENTS + notes + usize::from(has_thread_block);
        let headers = size_of::<Header>() + count * size_of::<Segment>();
        let mut next = headers as u64;
        let mut end_of_file = next;
        let mut region = Region::Headers;
        for &position in &order {
            let output = &mut outputs[position];
            if output.region != region && output.region != Region::Zeros {
                next = next.next_multiple_of(PAGE);
            }
            region = output.region;
            if output.name == b".tdata" {
                output.align = thread_align;
            }
            if region == Region::Unloaded {
                output.offset = end_of_file.next_multiple_of(output.align);
            } else {
                output.address = next.next_multiple_of(output.align);
                output.offset = output.address;
                // Each thread has its zeros elsewhere.
                if output.name != b".tbss" {
                    next = output.end();
                }
            }
            if !output.is_zeros() {
                end_of_file = output.offset + output.size;
            }
        }
        if next.max(end_of_file) > i32::MAX as u64 || outputs.len() > 0xf000 {
            return decline("a program of this size");
        }

        let start = sections.named(".tdata").address;
        let size = sections.named(".tbss").end() - start;
        let mut segments = Segments {
            order,
            headers: Vec::new(),
            thread_block: start..start + size.next_multiple_of(thread_align),
            end_of_file,
        };
        segments.describe(sections);
        let outputs = &sections.outputs;
        segments
            .order
            .retain(|&position| outputs[position].has_inputs || outputs[position].size > 0);
        Ok(segments)
    }

    fn describe(&mut self, sections: &Sections) {
        use Region::*;
        use elf::{PF_R, PF_W, PF_X};
        let within = |regions: &[Region]| {
            let outputs = self.order.iter().map(|&it| &sections.outputs[it]);
            let chosen = outputs.filter(|it| regions.contains(&it.region) && it.name != b".tbss");
            Extent::of(chosen)
        };
        let part = |part| Extent::of([sections.part(part)]);

        let mut list = vec![segment(elf::PT_INTERP, PF_R, part(Part::Interpreter))];
        for (regions, rights) in [
            (&[Headers][..], PF_R),
            (&[Code], PF_R | PF_X),
            (&[Constants], PF_R),
            (&[Relocated, Variables, Zeros], PF_R | PF_W),
        ] {
            let mut extent = within(regions);
            extent.align = extent.align.max(PAGE);
            if regions == [Headers] {
                extent.start = 0;
            }
            list.push(segment(elf::PT_LOAD, rights, extent));
        }
        list.push(segment(elf::PT_DYNAMIC, PF_R | PF_W, part(Part::Dynamic)));
        for note in sections.outputs.iter().filter(|output| is_note(output)) {
            list.push(segment(elf::PT_NOTE, PF_R, Extent::of([note])));
        }
        if !self.thread_block.is_empty() {
            let extent = Extent::of([sections.named(".tdata"), sections.named(".tbss")]);
            list.push(segment(elf::PT_TLS, PF_R, extent));
        }
        list.push(segment(elf::PT_GNU_EH_FRAME, PF_R, part(Part::FrameIndex)));
        list.push(segment(
            elf::PT_GNU_STACK,
            PF_R | PF_W,
            Extent::new(0, 0, 16),
        ));
        let relocated = within(&[Relocated]);
        let protected = Extent::new(relocated.start, relocated.end.next_multiple_of(PAGE), 1);
        list.push(segment(elf::PT_GNU_RELRO, PF_R, protected));

        let start = size_of::<Header>();
        let end = start + (list.len() + 1) * size_of::<Segment>();
        let own = Extent::new(start as u64, end as u64, 8);
        list.insert(0, segment(elf::PT_PHDR, PF_R, own));
        self.headers = list;
    }
}

fn is_note(output: &Output) -> bool {
    output.kind == elf::SHT_NOTE && output.region != Region::Unloaded
}

struct Extent {
    start: u64,
    /// From here on it is zeros, which the file lacks.
    end_in_file: u64,
    end: u64,
    align: u64,
}

impl Extent {
    fn new(start: u64, end: u64, align: u64) -> Extent {
        Extent {
            start,
            end_in_file: end,
            end,
            align,
        }
    }

    /// Of sections that follow each other, of which the first is not zeros.
    fn of<'o, 'a: 'o>(outputs: impl IntoIterator<Item = &'o Output<'a>>) -> Extent {
        let mut extent = Extent::new(u64::MAX, 0, 1);
        for output in outputs {
            extent.start = extent.start.min(output.address);
            extent.end = output.end();
            extent.align = extent.align.max(output.align);
            if !output.is_zeros() {
                extent.end_in_file = output.end();
            }
        }
        extent
    }
}

fn segment(kind: ProgramType, rights: ProgramFlags, extent: Extent) -> Segment {
    Segment {
        p_type: kind.into(),
        p_flags: rights.into(),
        p_offset: extent.start.into(),
        p_vaddr: extent.start.into(),
        p_paddr: extent.start.into(),
        p_filesz: (extent.end_in_file - extent.start).into(),
        p_memsz: (extent.end - extent.start).into(),
        p_align: extent.align.into(),
    }
}
