//! Lists of ranges of code, for the entries whose code is not in one piece.

use std::ops::Range;

use super::{RANGES, Reference, Section};

/// DWARF 5 has a new section and a new format for them.
pub struct Ranges {
    section: Section,
    is_version_5: bool,
}

impl Ranges {
    pub fn new(version: u16) -> Ranges {
        let is_version_5 = version == 5;
        let mut section = Section::new(".debug_ranges");
        if is_version_5 {
            section = Section::list_of_version_5(".debug_rnglists");
        }
        Ranges {
            section,
            is_version_5,
        }
    }

    /// Adds a list, and gives its start. Each range is some rows of a function.
    pub fn add(&mut self, ranges: impl Iterator<Item = (usize, Range<usize>)>) -> Reference {
        let section = &mut self.section;
        let offset = section.bytes.len() as u64;
        for (function, rows) in ranges {
            if self.is_version_5 {
                section.bytes.push(gimli::DW_RLE_start_end.0);
            }
            for row in [rows.start, rows.end] {
                section.refer(Reference::Row { function, row });
            }
        }
        if self.is_version_5 {
            section.bytes.push(gimli::DW_RLE_end_of_list.0);
        } else {
            section.bytes.extend([0; 16]);
        }
        Reference::Section {
            section: RANGES,
            offset,
        }
    }

    pub(super) fn finish(mut self) -> Section {
        if self.is_version_5 {
            self.section.patch(0, self.section.bytes.len() as u32 - 4);
        }
        self.section
    }
}
