//! Fills the holes in a section (x86-64 psABI, 4.4).
//!
//! A compiler that cannot know whether a name will be in the program reaches it through the global offset table. If it is
//! there after all, the instruction is rewritten to need no table. This is called relaxation.
//!
//! ```text
//! mov x@GOTPCREL(%rip), %rax      becomes      lea x(%rip), %rax
//! call *f@GOTPCREL(%rip)          becomes      call f
//! ```

use object::elf;

use super::tables::Entry;
use super::{Image, Target};
use crate::input::object::Section;
use crate::input::{LE, Relocation};
use crate::{Outcome, decline};

/// What a hole is to hold.
#[derive(Clone, Copy)]
pub enum Use {
    /// The target's address.
    Pointer,
    /// The distance from the hole to the target.
    Distance,
    /// The same, but a stub will do for the target.
    Call,
    /// The distance to an entry of the global offset table.
    Entry(Entry),
    /// The distance to the target, after these two bytes have replaced those before the hole.
    Relaxed([u8; 2]),
    /// The distance from the thread pointer to the target.
    ThreadOffset,
    /// The target's offset in the thread's block, for a debugger.
    OffsetInBlock,
}

/// For a section that is loaded.
pub fn classify(section: &Section, relocation: &Relocation, target: Target) -> Outcome<Use> {
    let is_own = matches!(target, Target::Own(..) | Target::Landmark(_));
    let is_absolute = matches!(target, Target::Absolute(_));
    let entry = Use::Entry(Entry::Address(target));
    Ok(match relocation.r_type(LE, false) {
        elf::R_X86_64_64 => Use::Pointer,
        elf::R_X86_64_PC32 | elf::R_X86_64_PC64 if !is_absolute => Use::Distance,
        elf::R_X86_64_PLT32 if !is_absolute => Use::Call,
        elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX if is_own => {
            relaxed(section, relocation).map_or(entry, Use::Relaxed)
        }
        elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => entry,
        elf::R_X86_64_GOTTPOFF => Use::Entry(Entry::ThreadOffset(target)),
        elf::R_X86_64_TPOFF32 if is_own => Use::ThreadOffset,
        other => return decline(format!("this use of relocation {}", other.0)),
    })
}

fn relaxed(section: &Section, relocation: &Relocation) -> Option<[u8; 2]> {
    // With another addend, the instruction reads only a part of the entry, or has more after the hole.
    if relocation.r_addend.get(LE) != -4 {
        return None;
    }
    let before = section.bytes.get(..relocation.r_offset.get(LE) as usize)?;
    let has_prefix = relocation.r_type(LE, false) == elf::R_X86_64_REX_GOTPCRELX;
    match *before.last_chunk()? {
        [0x8b, operands] => Some([0x8d, operands]),
        // A direct call is a byte shorter, and gets a prefix that changes nothing. A jump follows a `nop`.
        [0xff, 0x15] if !has_prefix => Some([0x67, 0xe8]),
        [0xff, 0x25] if !has_prefix => Some([0x90, 0xe9]),
        _ => None,
    }
}

/// For debugging information, which holds addresses as they are in the file.
fn classify_unloaded(relocation: &Relocation) -> Outcome<Use> {
    match relocation.r_type(LE, false) {
        elf::R_X86_64_32 | elf::R_X86_64_64 => Ok(Use::Pointer),
        elf::R_X86_64_DTPOFF32 | elf::R_X86_64_DTPOFF64 => Ok(Use::OffsetInBlock),
        other => decline(format!("this use of relocation {}", other.0)),
    }
}

impl Image<'_, '_> {
    /// `bytes` are the section's in the output, at `address`.
    pub(super) fn relocate(
        &self,
        object: usize,
        section: &Section,
        bytes: &mut [u8],
        address: u64,
    ) -> Outcome<()> {
        for relocation in section.relocations {
            let target = Target::of(self.program, object, relocation)?;
            let usage = if section.is_loaded() {
                classify(section, relocation, target)?
            } else {
                classify_unloaded(relocation)?
            };
            let offset = relocation.r_offset.get(LE);
            let hole = address.wrapping_add(offset);
            let addend = relocation.r_addend.get(LE);
            let (to, from) = match (usage, target) {
                (Use::Entry(entry), _) => (
                    self.address_of_entry(entry).wrapping_add_signed(addend),
                    hole,
                ),
                (Use::Call, Target::Import(name)) => {
                    (self.address_of_stub(name).wrapping_add_signed(addend), hole)
                }
                (Use::Distance | Use::Call | Use::Relaxed(_), _) => {
                    (self.address(target, addend)?, hole)
                }
                (Use::Pointer, _) => (self.address(target, addend)?, 0),
                (Use::ThreadOffset, _) => (
                    self.address(target, addend)?,
                    self.segments.thread_block.end,
                ),
                (Use::OffsetInBlock, _) => (
                    self.address(target, addend)?,
                    self.segments.thread_block.start,
                ),
            };
            if fill(bytes, relocation, to.wrapping_sub(from)).is_none() {
                return decline("a relocation that does not fit");
            }
            if let Use::Relaxed(instruction) = usage {
                bytes[offset as usize - 2..][..2].copy_from_slice(&instruction);
            }
        }
        Ok(())
    }
}

fn fill(bytes: &mut [u8], relocation: &Relocation, value: u64) -> Option<()> {
    let hole = bytes.get_mut(relocation.r_offset.get(LE) as usize..)?;
    match relocation.r_type(LE, false) {
        elf::R_X86_64_64 | elf::R_X86_64_PC64 | elf::R_X86_64_DTPOFF64 => {
            *hole.first_chunk_mut()? = value.to_le_bytes();
        }
        elf::R_X86_64_32 => *hole.first_chunk_mut()? = u32::try_from(value).ok()?.to_le_bytes(),
        _ => *hole.first_chunk_mut()? = i32::try_from(value as i64).ok()?.to_le_bytes(),
    }
    Some(())
}
