//! All that the writers of objects and of assembly text know about the processor.

use gimli::write::{CallFrameInstruction, CommonInformationEntry};
use gimli::{AArch64, Encoding};
use object::elf;
use quad_object::{Architecture, Field, Property, Reach, RelocationKind};

use crate::{Options, ReturnSigning};

pub static ARCHITECTURE: Architecture = Architecture {
    id: object::Architecture::Aarch64,
    // `udf`
    code_filler: 0,
    unwind_at_entry,
    address: &ADDRESS,
    distance: &RELATIVE,
    section_offset: &SECTION_OFFSET,
    // GNU's assembler and linker have no relocation for it.
    thread_block_offset: None,
};

/// Sets more bits in the instruction that `bytes` start with.
fn add_bits(bytes: &mut [u8], bits: u32) {
    for (byte, more) in bytes.iter_mut().zip(bits.to_le_bytes()) {
        *byte |= more;
    }
}

/// The distance in `b` and `bl`, which counts instructions.
pub static BRANCH: Field = Field {
    range: -(1 << 27)..=(1 << 27) - 4,
    patch: |bytes, distance| add_bits(bytes, (distance >> 2) as u32 & 0x03ff_ffff),
};

/// The distance in `adr`, whose two lowest bits stand apart.
pub static NEAR: Field = Field {
    range: -(1 << 20)..=(1 << 20) - 1,
    patch: |bytes, distance| {
        let bits = distance as u32;
        add_bits(bytes, (bits & 3) << 29 | (bits >> 2 & 0x7_ffff) << 5);
    },
};

static WORD: Field = Field::SIGNED_32;

/// Declares kinds of relocation, each by its reach and its type in ELF.
macro_rules! relocations {
    ($($(#[$doc:meta])* $name:ident = $reach:expr, $elf:ident;)*) => {$(
        $(#[$doc])*
        pub static $name: RelocationKind = RelocationKind {
            reach: $reach,
            elf_type: elf::$elf,
            elf_name: stringify!($elf),
            macho: None,
        };
    )*};
}

relocations! {
    /// The linker adds a stub if the target is too far, or is in a shared library.
    CALL = Reach::Distance(&BRANCH), R_AARCH64_CALL26;
    JUMP = Reach::Distance(&BRANCH), R_AARCH64_JUMP26;
    PAGE = Reach::Address, R_AARCH64_ADR_PREL_PG_HI21;
    LOW = Reach::Address, R_AARCH64_ADD_ABS_LO12_NC;
    LOW_FOR_64 = Reach::Address, R_AARCH64_LDST64_ABS_LO12_NC;
    LOW_FOR_128 = Reach::Address, R_AARCH64_LDST128_ABS_LO12_NC;
    GOT_PAGE = Reach::Indirect, R_AARCH64_ADR_GOT_PAGE;
    GOT_LOW = Reach::Indirect, R_AARCH64_LD64_GOT_LO12_NC;
    /// A thread-local's offset from the thread pointer.
    THREAD_HIGH = Reach::Indirect, R_AARCH64_TLSLE_ADD_TPREL_HI12;
    THREAD_LOW = Reach::Indirect, R_AARCH64_TLSLE_ADD_TPREL_LO12_NC;
    /// To an entry that holds that offset.
    THREAD_GOT_PAGE = Reach::Indirect, R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21;
    THREAD_GOT_LOW = Reach::Indirect, R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC;
    /// To a function that gives that offset, and its argument.
    DESCRIPTOR_PAGE = Reach::Indirect, R_AARCH64_TLSDESC_ADR_PAGE21;
    DESCRIPTOR_LOAD = Reach::Indirect, R_AARCH64_TLSDESC_LD64_LO12;
    DESCRIPTOR_LOW = Reach::Indirect, R_AARCH64_TLSDESC_ADD_LO12;
    DESCRIPTOR_CALL = Reach::Indirect, R_AARCH64_TLSDESC_CALL;
    ADDRESS = Reach::Address, R_AARCH64_ABS64;
    RELATIVE = Reach::Distance(&WORD), R_AARCH64_PREL32;
    SECTION_OFFSET = Reach::Address, R_AARCH64_ABS32;
}

/// Tells the linker about `-mbranch-protection`: landing pads, signed return addresses, or both.
pub fn property(options: &Options) -> Option<Property> {
    const GNU_PROPERTY_AARCH64_FEATURE_1_AND: u32 = 0xc000_0000;
    let signs = options.return_signing != ReturnSigning::None;
    let value = u32::from(options.marks_branch_targets) | u32::from(signs) << 1;
    (value != 0).then_some(Property {
        kind: GNU_PROPERTY_AARCH64_FEATURE_1_AND,
        value,
    })
}

/// The call has left the return address in a register, and the stack as it was.
fn unwind_at_entry(encoding: Encoding) -> CommonInformationEntry {
    let mut common = CommonInformationEntry::new(encoding, 4, -8, AArch64::X30);
    common.add_instruction(CallFrameInstruction::Cfa(AArch64::SP, 0));
    common
}
