//! `.eh_frame_hdr`: a sorted index of the descriptions of frames, in which an unwinder looks up a return address.
//!
//! `.eh_frame` is a list of records, each with its length first. One whose second word is not zero describes a function
//! (an "FDE"), and its third word is the distance to that function. See the Linux Standard Base, "Exception Frames".

use object::elf;

use super::sections::Part;
use super::{Image, Target, input_sections};
use crate::input::object::Section;
use crate::input::{LE, Relocation};
use crate::resolve::Program;
use crate::{Outcome, decline};

/// Version 1. The list's address is 32 bits from here, the count is 32 bits, and entries are 32 bits from the start.
const HEADER: [u8; 4] = [1, 0x1b, 0x03, 0x3b];

struct Description<'a> {
    object: usize,
    section: usize,
    offset: u64,
    function: &'a Relocation,
}

fn descriptions<'a>(program: &Program<'a>) -> Outcome<Vec<Description<'a>>> {
    let mut all = Vec::new();
    for (object, index, section) in input_sections(program) {
        if section.name != b".eh_frame" {
            continue;
        }
        let Some(functions) = functions(section) else {
            return decline("an unusual '.eh_frame'");
        };
        all.extend(functions.into_iter().map(|function| Description {
            object,
            section: index,
            offset: function.r_offset.get(LE) - 8,
            function,
        }));
    }
    Ok(all)
}

/// The relocation in the third word of each description.
fn functions<'a>(section: &Section<'a>) -> Option<Vec<&'a Relocation>> {
    let word = |at: usize| Some(u32::from_le_bytes(*section.bytes.get(at..)?.first_chunk()?));
    let mut relocations = section.relocations.iter();
    let mut functions = Vec::new();
    let mut start = 0;
    while start != section.bytes.len() {
        let length = word(start)? as usize;
        if length != 0 && word(start + 4)? != 0 {
            let function = relocations.find(|it| it.r_offset.get(LE) == start as u64 + 8)?;
            if function.r_type(LE, false) != elf::R_X86_64_PC32 {
                return None;
            }
            // A function of no bytes shares its address with the next, and must not be found in its place.
            if word(start + 12)? != 0 {
                functions.push(function);
            }
        }
        start += 4 + length;
    }
    Some(functions)
}

pub fn size_of_index(program: &Program) -> Outcome<u64> {
    Ok(12 + 8 * descriptions(program)?.len() as u64)
}

impl Image<'_, '_> {
    pub(super) fn frame_index(&self) -> Outcome<Vec<u8>> {
        let mut entries = Vec::new();
        for description in descriptions(self.program)? {
            let Description {
                object, function, ..
            } = description;
            let target = Target::of(self.program, object, function)?;
            let place = self
                .sections
                .place(object, description.section, description.offset);
            let (_, address) = place.expect("every loaded section has a place");
            entries.push([self.address(target, function.r_addend.get(LE))?, address]);
        }
        entries.sort_unstable();

        let start = self.sections.part(Part::FrameIndex).address;
        let distance = |to: u64, from: u64| (to.wrapping_sub(from) as u32).to_le_bytes();
        let mut bytes = HEADER.to_vec();
        bytes.extend(distance(
            self.sections.named(".eh_frame").address,
            start + 4,
        ));
        bytes.extend((entries.len() as u32).to_le_bytes());
        for &address in entries.as_flattened() {
            bytes.extend(distance(address, start));
        }
        Ok(bytes)
    }
}
