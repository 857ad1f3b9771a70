//! The `.eh_frame` section, which lets debuggers and exceptions walk the stack.

use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec, FrameDescriptionEntry, FrameTable,
    RelocateWriter, Relocation, RelocationTarget,
};
use gimli::{Encoding, Format, LittleEndian, Register, X86_64};

use crate::machine_code::{MachineCode, Unwind};

pub struct Table {
    bytes: EndianVec<LittleEndian>,
    /// The offsets of the four-byte distances to the functions, each with the function's place in the list.
    starts: Vec<(usize, usize)>,
}

impl RelocateWriter for Table {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        if let RelocationTarget::Symbol(function) = relocation.target {
            self.starts.push((relocation.offset, function));
        }
    }
}

/// The section's bytes, and where in them the distance to each function goes.
pub fn eh_frame(functions: &[&MachineCode]) -> (Vec<u8>, Vec<(usize, usize)>) {
    let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 1 };
    let mut common = CommonInformationEntry::new(encoding, 1, -8, X86_64::RA);
    common.fde_address_encoding = gimli::DW_EH_PE_pcrel | gimli::DW_EH_PE_sdata4;
    common.add_instruction(CallFrameInstruction::Cfa(X86_64::RSP, 8));
    common.add_instruction(CallFrameInstruction::Offset(X86_64::RA, -8));
    let mut frames = FrameTable::default();
    let common = frames.add_cie(common);
    for (symbol, code) in functions.iter().enumerate() {
        let mut entry = FrameDescriptionEntry::new(Address::Symbol { symbol, addend: 0 }, code.bytes.len() as u32);
        for &(at, rule) in &code.unwind {
            let instruction = match rule {
                Unwind::FrameAddress { register, offset } => CallFrameInstruction::Cfa(Register(register), offset),
                Unwind::Saved { register, offset } => CallFrameInstruction::Offset(Register(register), offset),
                Unwind::Restored { register } => CallFrameInstruction::Restore(Register(register)),
            };
            entry.add_instruction(at, instruction);
        }
        frames.add_fde(common, entry);
    }
    let mut section = EhFrame(Table { bytes: EndianVec::new(LittleEndian), starts: Vec::new() });
    frames.write_eh_frame(&mut section).expect("every offset is a multiple of eight");
    (section.0.bytes.into_vec(), section.0.starts)
}
