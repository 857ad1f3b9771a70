//! What the writers need to know about a processor. Each processor fills in one table.
//!
//! They assume 64-bit addresses, with the lowest byte first.

use std::ops::RangeInclusive;

use gimli::Encoding;
use gimli::write::CommonInformationEntry;
use object::{RelocationFlags, elf};

pub struct Architecture {
    pub id: object::Architecture,
    /// Fills the gaps between functions.
    pub code_filler: u8,
    /// The unwinder's rules at a function's first instruction.
    pub unwind_at_entry: fn(Encoding) -> CommonInformationEntry,

    // The relocations that data needs. Those of instructions come with the code.
    /// Eight bytes that hold an address.
    pub address: &'static RelocationKind,
    /// Four bytes that hold the distance from themselves.
    pub distance: &'static RelocationKind,
    /// Four bytes, from the start of the target's section in the linked file.
    pub section_offset: &'static RelocationKind,
    /// Eight bytes, from the start of the thread-locals of the linked file.
    /// Beside it is what asks the assembler for that, after a symbol. Without it, DWARF cannot place a thread-local.
    pub thread_block_offset: Option<(&'static RelocationKind, &'static str)>,
}

/// One way in which the linker can patch code or data.
#[derive(Debug)]
pub struct RelocationKind {
    pub reach: Reach,
    pub elf_type: elf::RelocationType,
    /// The assembler's name for that type.
    pub elf_name: &'static str,
    /// Missing if only ELF has it.
    pub macho: Option<RelocationFlags>,
}

/// How a relocation gets to its target, which says how much can be settled before linking.
#[derive(Debug)]
pub enum Reach {
    /// Through something that the linker makes for the symbol, such as an entry of a table.
    Indirect,
    /// By its address, or a part of that. A position in a section will do in place of a symbol.
    Address,
    /// By the distance from the field. Within one section, that is known before linking.
    Distance(&'static Field),
    /// Through a stub if the target is in a shared library. If it cannot be, this other kind does.
    Stub(&'static RelocationKind),
}

/// Some bits that hold a distance.
#[derive(Debug)]
pub struct Field {
    pub range: RangeInclusive<i64>,
    /// Puts a distance that is in range into the field, which is at the start of the bytes.
    pub patch: fn(&mut [u8], i64),
}

impl Field {
    /// Four whole bytes.
    pub const SIGNED_32: Field = Field {
        range: i32::MIN as i64..=i32::MAX as i64,
        patch: |bytes, distance| bytes[..4].copy_from_slice(&(distance as i32).to_le_bytes()),
    };

    /// Gives `None`, and changes nothing, if the distance is out of range.
    #[inline]
    pub fn fill(&self, bytes: &mut [u8], distance: i64) -> Option<()> {
        if !self.range.contains(&distance) {
            return None;
        }
        (self.patch)(bytes, distance);
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::Field;

    #[test]
    fn a_field_takes_only_what_is_in_its_range() {
        let mut bytes = [9; 5];
        assert_eq!(Field::SIGNED_32.fill(&mut bytes, 1 << 31), None);
        assert_eq!(bytes, [9; 5]);
        assert_eq!(Field::SIGNED_32.fill(&mut bytes, -1 << 31), Some(()));
        assert_eq!(bytes, [0, 0, 0, 0x80, 9]);
    }
}
