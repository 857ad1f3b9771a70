//! All that the writers of objects and of assembly text know about the processor.

use gimli::write::{CallFrameInstruction, CommonInformationEntry};
use gimli::{Encoding, X86_64};
use object::{Architecture, RelocationFlags, elf, macho};

use crate::machine_code::RelocationKind;
use crate::object::FixupKind;

pub const ARCHITECTURE: Architecture = Architecture::X86_64;

/// `int3`, which fills the gaps between functions.
pub const CODE_FILLER: u8 = 0xcc;

/// The note that tells the linker about `-fcf-protection`: GNU_PROPERTY_X86_FEATURE_1_AND, with IBT, SHSTK or both.
pub fn protection_note(options: &crate::Options) -> Option<[u32; 8]> {
    let features =
        u32::from(options.marks_branch_targets) | u32::from(options.allows_shadow_stack) << 1;
    let owner = u32::from_le_bytes(*b"GNU\0");
    (features != 0).then_some([4, 16, 5, owner, 0xc000_0002, 4, features, 0])
}

/// After a symbol, asks the assembler for a [`FixupKind::ThreadBlockOffset`].
pub const THREAD_BLOCK_OFFSET_SUFFIX: &str = "@dtpoff";

/// A relocation's type in ELF, and the assembler's name for that.
pub fn elf_relocation(kind: FixupKind) -> (elf::RelocationType, &'static str) {
    match kind {
        FixupKind::Short(RelocationKind::Relative) => (elf::R_X86_64_PC32, "R_X86_64_PC32"),
        FixupKind::Short(RelocationKind::Call) => (elf::R_X86_64_PLT32, "R_X86_64_PLT32"),
        FixupKind::Short(RelocationKind::Got) => {
            (elf::R_X86_64_REX_GOTPCRELX, "R_X86_64_REX_GOTPCRELX")
        }
        FixupKind::Short(RelocationKind::ThreadOffset) => {
            (elf::R_X86_64_TPOFF32, "R_X86_64_TPOFF32")
        }
        FixupKind::Short(RelocationKind::ThreadGot) => {
            (elf::R_X86_64_GOTTPOFF, "R_X86_64_GOTTPOFF")
        }
        FixupKind::Short(RelocationKind::ThreadDescriptor) => {
            (elf::R_X86_64_TLSGD, "R_X86_64_TLSGD")
        }
        FixupKind::Address => (elf::R_X86_64_64, "R_X86_64_64"),
        FixupKind::SectionOffset => (elf::R_X86_64_32, "R_X86_64_32"),
        FixupKind::ThreadBlockOffset => (elf::R_X86_64_DTPOFF64, "R_X86_64_DTPOFF64"),
    }
}

pub fn macho_relocation(kind: FixupKind) -> RelocationFlags {
    let r_type = match kind {
        FixupKind::Short(RelocationKind::Relative) => macho::X86_64_RELOC_SIGNED,
        FixupKind::Short(RelocationKind::Call) => macho::X86_64_RELOC_BRANCH,
        FixupKind::Short(RelocationKind::Got) => macho::X86_64_RELOC_GOT_LOAD,
        FixupKind::Short(RelocationKind::ThreadDescriptor) => macho::X86_64_RELOC_TLV,
        FixupKind::Address | FixupKind::ThreadBlockOffset => macho::X86_64_RELOC_UNSIGNED,
        FixupKind::Short(RelocationKind::ThreadOffset | RelocationKind::ThreadGot)
        | FixupKind::SectionOffset => {
            unreachable!("only ELF has this")
        }
    };
    let r_pcrel = matches!(kind, FixupKind::Short(_));
    RelocationFlags::MachO {
        r_type,
        r_pcrel,
        r_length: if r_pcrel { 2 } else { 3 },
    }
}

/// The unwinder's rules at a function's first instruction: the call has pushed the return address, and that is all.
pub fn unwind_at_entry(encoding: Encoding) -> CommonInformationEntry {
    let mut common = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
    common.add_instruction(CallFrameInstruction::Cfa(X86_64::RSP, 8));
    common.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -8));
    common
}
