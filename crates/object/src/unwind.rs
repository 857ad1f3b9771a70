//! The `.eh_frame` section, which lets debuggers and exceptions walk the stack.

use gimli::write::{Address, CallFrameInstruction, EhFrame, FrameDescriptionEntry, FrameTable};
use gimli::{Encoding, Format, Register};

use crate::relocated::Relocated;
use crate::{Architecture, MachineCode, Unwind};

/// Each relocation is for the four-byte distance to a function, whose index is its symbol.
pub fn eh_frame(architecture: &Architecture, functions: &[&MachineCode]) -> Relocated {
    let encoding = Encoding {
        address_size: 8,
        format: Format::Dwarf32,
        version: 1,
    };
    let mut common = (architecture.unwind_at_entry)(encoding);
    common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
    let mut frames = FrameTable::default();
    let common = frames.add_cie(common);
    for (symbol, code) in functions.iter().enumerate() {
        let mut entry = FrameDescriptionEntry::new(
            Address::Symbol { symbol, addend: 0 },
            code.bytes.len() as u32,
        );
        for &(at, rule) in &code.unwind {
            let instruction = match rule {
                Unwind::FrameAddress { register, offset } => {
                    CallFrameInstruction::Cfa(Register(register), offset)
                }
                Unwind::Saved { register, offset } => {
                    CallFrameInstruction::Offset(Register(register), offset)
                }
                Unwind::Restored { register } => CallFrameInstruction::Restore(Register(register)),
                Unwind::ToggleSigning => CallFrameInstruction::NegateRaState,
            };
            entry.add_instruction(at, instruction);
        }
        frames.add_fde(common, entry);
    }
    let mut section = EhFrame(Relocated::default());
    frames
        .write_eh_frame(&mut section)
        .expect("every offset is a multiple of eight");
    section.0
}
