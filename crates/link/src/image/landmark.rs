//! The names that the linker defines, if the program uses them and does not.

use object::elf;

use super::Image;
use crate::input::object::Object;
use crate::resolve::{Definition, NameId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Landmark<'a> {
    Header,
    /// Of the output section with this name.
    Start(&'a [u8]),
    End(&'a [u8]),
    EndOfCode,
    /// Of the variables that have first values.
    EndOfData,
    EndOfAll,
}

#[rustfmt::skip]
const LANDMARKS: &[(&str, Landmark)] = {
    use Landmark::*;
    &[
        ("_GLOBAL_OFFSET_TABLE_", Start(b".got.plt")), ("_DYNAMIC", Start(b".dynamic")),
        ("__GNU_EH_FRAME_HDR", Start(b".eh_frame_hdr")),
        ("__ehdr_start", Header), ("__executable_start", Header),
        ("__preinit_array_start", Start(b".preinit_array")), ("__preinit_array_end", End(b".preinit_array")),
        ("__init_array_start", Start(b".init_array")), ("__init_array_end", End(b".init_array")),
        ("__fini_array_start", Start(b".fini_array")), ("__fini_array_end", End(b".fini_array")),
        ("etext", EndOfCode), ("_etext", EndOfCode), ("__etext", EndOfCode),
        ("edata", EndOfData), ("_edata", EndOfData), ("__bss_start", EndOfData),
        ("end", EndOfAll), ("_end", EndOfAll),
    ]
};

impl<'a> Landmark<'a> {
    /// These exist even if no object uses them.
    pub const ALWAYS_DEFINED: [&'static [u8]; 3] = [b"_end", b"_edata", b"__bss_start"];

    /// Whether libraries may see it. Each has its own header and tables.
    pub fn is_visible(self) -> bool {
        match self {
            Landmark::Header => false,
            Landmark::Start(section) | Landmark::End(section) => !section.starts_with(b"."),
            Landmark::EndOfCode | Landmark::EndOfData | Landmark::EndOfAll => true,
        }
    }

    /// Besides those of the table, `__start_NAME` and `__stop_NAME` enclose any section whose name C can spell.
    pub fn named(name: &'a [u8], objects: &[Object]) -> Option<Self> {
        if let Some(row) = LANDMARKS.iter().find(|row| row.0.as_bytes() == name) {
            return Some(row.1);
        }
        let (section, landmark) = match name.strip_prefix(b"__start_") {
            Some(section) => (section, Landmark::Start(section)),
            None => {
                let section = name.strip_prefix(b"__stop_")?;
                (section, Landmark::End(section))
            }
        };
        let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let mut all = objects.iter().flat_map(|it| it.sections.iter().flatten());
        if !section.iter().all(is_word) || !all.any(|it| it.name == section && it.is_loaded()) {
            return None;
        }
        Some(landmark)
    }
}

impl Image<'_, '_> {
    /// The output section by which a landmark stands, and its address.
    pub(super) fn landmark(&self, id: NameId) -> (usize, u64) {
        let Definition::Linker(landmark) = self.program.names[id].definition else {
            unreachable!("the name is a landmark's")
        };
        let outputs = &self.sections.outputs;
        let mut loaded = self.segments.order.iter().copied().filter(|&position| {
            let flags = outputs[position].flags;
            flags.contains(elf::SHF_ALLOC) && !flags.contains(elf::SHF_TLS)
        });
        let section = match landmark {
            Landmark::Header => return (loaded.next().unwrap_or(0), 0),
            Landmark::Start(name) | Landmark::End(name) => self.sections.position(name),
            Landmark::EndOfCode => loaded.rfind(|&it| outputs[it].is_code()),
            Landmark::EndOfData => loaded.rfind(|&it| !outputs[it].is_zeros()),
            Landmark::EndOfAll => loaded.next_back(),
        };
        let section = section.unwrap_or(0);
        match landmark {
            Landmark::Start(_) => (section, outputs[section].address),
            _ => (section, outputs[section].end()),
        }
    }
}
