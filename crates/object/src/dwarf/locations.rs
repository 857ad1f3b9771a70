//! Location lists, for the variables of optimised code, which move from place to place (DWARF 5, section 2.6.2).

use std::ops::Range;

use super::{LOCATIONS, Reference, Section};

/// Where a variable is for a while.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spot {
    Constant(i64),
    /// The frame base plus this, as a pointer.
    FrameOffset(i32),
    /// What a register holds, plus a constant.
    Register {
        number: u16,
        addend: i32,
    },
    /// Likewise, what is stored at an offset from the frame base.
    InFrame {
        offset: i32,
        addend: i32,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Old,
    Version5,
    /// For a [split](super::split) file.
    Indexed,
}

pub struct Locations {
    section: Section,
    /// In a split file, the addresses that the lists name.
    addresses: Section,
    format: Format,
    /// Version 4 brought the operation that makes an expression's result a value, rather than an address.
    has_values: bool,
}

impl Locations {
    pub fn new(version: u16, is_split: bool) -> Locations {
        let (format, section) = match version {
            _ if is_split => (Format::Indexed, Section::new(".debug_loc")),
            5 => (
                Format::Version5,
                Section::list_of_version_5(".debug_loclists"),
            ),
            _ => (Format::Old, Section::new(".debug_loc")),
        };
        Locations {
            section,
            addresses: Section::new(".debug_addr"),
            format,
            has_values: version >= 4,
        }
    }

    /// Adds a list, and gives its start. Each range is some rows of the function.
    pub fn add(&mut self, function: usize, stays: &[(Range<usize>, Spot)]) -> Reference {
        let section = &mut self.section;
        let offset = section.bytes.len() as u64;
        for (rows, spot) in stays {
            let (expression, is_value) = spot.expression();
            if is_value && !self.has_values {
                continue;
            }
            match self.format {
                Format::Old => {}
                Format::Version5 => section.bytes.push(gimli::DW_LLE_start_end.0),
                Format::Indexed => section.bytes.push(gimli::DW_LLE_startx_endx.0),
            }
            for row in [rows.start, rows.end] {
                let address = Reference::Row { function, row };
                if self.format == Format::Indexed {
                    section.unsigned(self.addresses.references.len() as u64);
                    self.addresses.refer(address);
                } else {
                    section.refer(address);
                }
            }
            match self.format {
                Format::Version5 => section.unsigned(expression.len() as u64),
                _ => section
                    .bytes
                    .extend((expression.len() as u16).to_le_bytes()),
            }
            section.bytes.extend(expression);
        }
        match self.format {
            Format::Old => section.bytes.extend([0; 16]),
            _ => section.bytes.push(gimli::DW_LLE_end_of_list.0),
        }
        Reference::Section {
            section: LOCATIONS,
            offset,
        }
    }

    /// The lists, and the addresses that they name by index.
    pub(super) fn finish(mut self) -> (Section, Section) {
        if self.format == Format::Version5 {
            self.section.patch(0, self.section.bytes.len() as u32 - 4);
        }
        (self.section, self.addresses)
    }
}

impl Spot {
    /// The bytes of its expression, and whether that computes the value itself.
    fn expression(self) -> (Vec<u8>, bool) {
        let mut out = Section::new("");
        let is_value = !matches!(
            self,
            Spot::Register { addend: 0, .. } | Spot::InFrame { addend: 0, .. }
        );
        match self {
            Spot::FrameOffset(offset) => {
                out.bytes.push(gimli::DW_OP_fbreg.0);
                out.signed(offset.into());
            }
            Spot::Constant(bits) => {
                out.bytes.push(gimli::DW_OP_consts.0);
                out.signed(bits);
            }
            Spot::Register {
                number: number @ ..32,
                addend: 0,
            } => out.bytes.push(gimli::DW_OP_reg0.0 + number as u8),
            Spot::Register { number, addend } => {
                out.bytes.push(if is_value {
                    gimli::DW_OP_bregx.0
                } else {
                    gimli::DW_OP_regx.0
                });
                out.unsigned(number.into());
                if is_value {
                    out.signed(addend.into());
                }
            }
            Spot::InFrame { offset, addend } => {
                out.bytes.push(gimli::DW_OP_fbreg.0);
                out.signed(offset.into());
                if is_value {
                    out.bytes
                        .extend([gimli::DW_OP_deref.0, gimli::DW_OP_consts.0]);
                    out.signed(addend.into());
                    out.bytes.push(gimli::DW_OP_plus.0);
                }
            }
        }
        if is_value {
            out.bytes.push(gimli::DW_OP_stack_value.0);
        }
        (out.bytes, is_value)
    }
}
