//! The section that lists the macros, in the order in which the preprocessor met them (DWARF 5, section 6.3).

use super::{MACROS, Reference, Section};

/// DWARF 5 has a new section for them. It adds a header, and keeps these four codes.
pub struct Macros {
    section: Section,
    is_version_5: bool,
}

impl Macros {
    pub fn new(version: u16) -> Macros {
        const HAS_LINE_TABLE: u8 = 2;
        let is_version_5 = version == 5;
        let mut section = Section::new(".debug_macinfo");
        if is_version_5 {
            section.name = ".debug_macro";
            section.bytes.extend([5, 0, HAS_LINE_TABLE]);
            section.refer(Reference::LINE_TABLE);
        }
        Macros {
            section,
            is_version_5,
        }
    }

    /// The attribute by which the compilation unit leads here.
    pub fn attribute(&self) -> (gimli::DwAt, Reference) {
        let name = if self.is_version_5 {
            gimli::DW_AT_macros
        } else {
            gimli::DW_AT_macro_info
        };
        (
            name,
            Reference::Section {
                section: MACROS,
                offset: 0,
            },
        )
    }

    pub fn define(&mut self, line: u32, text: &[u8]) {
        self.text(gimli::DW_MACRO_define, line, text);
    }

    pub fn undefine(&mut self, line: u32, name: &[u8]) {
        self.text(gimli::DW_MACRO_undef, line, name);
    }

    /// `line` is that of the `#include`, and `file` is a number in the line table.
    pub fn start_file(&mut self, line: u32, file: u32) {
        self.section.bytes.push(gimli::DW_MACRO_start_file.0);
        self.section.unsigned(line.into());
        self.section.unsigned(file.into());
    }

    pub fn end_file(&mut self) {
        self.section.bytes.push(gimli::DW_MACRO_end_file.0);
    }

    fn text(&mut self, code: gimli::DwMacro, line: u32, text: &[u8]) {
        self.section.bytes.push(code.0);
        self.section.unsigned(line.into());
        self.section
            .bytes
            .extend(text.iter().filter(|&&byte| byte != 0));
        self.section.bytes.push(0);
    }

    pub(super) fn finish(mut self) -> Section {
        self.section.bytes.push(0);
        self.section
    }
}
