//! All that the writers of objects and of assembly text know about the processor.

use gimli::write::{CallFrameInstruction, CommonInformationEntry};
use gimli::{Encoding, X86_64};
use object::{RelocationFlags, elf, macho};
use quad_object::{Architecture, Field, Property, Reach, RelocationKind};

use crate::Options;

pub static ARCHITECTURE: Architecture = Architecture {
    id: object::Architecture::X86_64,
    // `int3`
    code_filler: 0xcc,
    unwind_at_entry,
    address: &ADDRESS,
    distance: &RELATIVE,
    section_offset: &SECTION_OFFSET,
    thread_block_offset: Some((&THREAD_BLOCK_OFFSET, "@dtpoff")),
};

/// Every distance in an instruction, but that of a short jump.
pub static DISPLACEMENT: Field = Field::SIGNED_32;

/// Declares kinds of relocation, each by its reach, its type in ELF, and its form in Mach-O.
macro_rules! relocations {
    ($($(#[$doc:meta])* $name:ident = $reach:expr, $elf:ident, $macho:expr;)*) => {$(
        $(#[$doc])*
        pub static $name: RelocationKind = RelocationKind {
            reach: $reach,
            elf_type: elf::$elf,
            elf_name: stringify!($elf),
            macho: $macho,
        };
    )*};
}

relocations! {
    RELATIVE = Reach::Distance(&DISPLACEMENT), R_X86_64_PC32, relative(macho::X86_64_RELOC_SIGNED);
    CALL = Reach::Stub(&RELATIVE), R_X86_64_PLT32, relative(macho::X86_64_RELOC_BRANCH);
    /// To an entry that holds the target's address. The instruction is a `mov` with a REX prefix.
    GOT = Reach::Indirect, R_X86_64_REX_GOTPCRELX, relative(macho::X86_64_RELOC_GOT_LOAD);
    /// A thread-local's offset from the thread pointer.
    THREAD_OFFSET = Reach::Indirect, R_X86_64_TPOFF32, None;
    /// To an entry that holds that offset.
    THREAD_GOT = Reach::Indirect, R_X86_64_GOTTPOFF, None;
    /// To the argument that `__tls_get_addr` needs, or on Darwin to an entry that holds its like.
    THREAD_DESCRIPTOR = Reach::Indirect, R_X86_64_TLSGD, relative(macho::X86_64_RELOC_TLV);
    ADDRESS = Reach::Address, R_X86_64_64, ABSOLUTE;
    SIGNED_ADDRESS = Reach::Address, R_X86_64_32S, None;
    SECTION_OFFSET = Reach::Address, R_X86_64_32, None;
    THREAD_BLOCK_OFFSET = Reach::Indirect, R_X86_64_DTPOFF64, ABSOLUTE;
}

/// Eight bytes.
const ABSOLUTE: Option<RelocationFlags> = Some(RelocationFlags::MachO {
    r_type: macho::X86_64_RELOC_UNSIGNED,
    r_pcrel: false,
    r_length: 3,
});

/// Four bytes that hold a distance.
const fn relative(r_type: macho::RelocationType) -> Option<RelocationFlags> {
    Some(RelocationFlags::MachO {
        r_type,
        r_pcrel: true,
        r_length: 2,
    })
}

/// Tells the linker about `-fcf-protection`: indirect branch tracking, a shadow stack, or both.
pub fn property(options: &Options) -> Option<Property> {
    const GNU_PROPERTY_X86_FEATURE_1_AND: u32 = 0xc000_0002;
    let value =
        u32::from(options.marks_branch_targets) | u32::from(options.allows_shadow_stack) << 1;
    (value != 0).then_some(Property {
        kind: GNU_PROPERTY_X86_FEATURE_1_AND,
        value,
    })
}

/// The call has pushed the return address, and that is all.
fn unwind_at_entry(encoding: Encoding) -> CommonInformationEntry {
    let mut common = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
    common.add_instruction(CallFrameInstruction::Cfa(X86_64::RSP, 8));
    common.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -8));
    common
}
