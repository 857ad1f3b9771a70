//! The `.eh_frame` section, which lets debuggers and exceptions walk the stack.

use gimli::write::{Address, CallFrameInstruction, EhFrame, FrameDescriptionEntry, FrameTable};
use gimli::{Encoding, Format, Register};

use crate::relocated::Relocated;
use crate::{Architecture, Function, MachineCode, SymbolId, Unwind};

/// How every pointer in the section is written: in four bytes, as a distance from itself.
pub const DISTANCE: gimli::DwEhPe =
    gimli::DwEhPe(gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0);

/// What a pointer leads to. Functions go by their index.
pub enum Pointee {
    Function(usize),
    Constants(usize),
    Personality(SymbolId),
}

impl Pointee {
    /// `gimli` knows a target only by one number.
    fn address(self, addend: u32) -> Address {
        let symbol = match self {
            Pointee::Function(index) => 3 * index,
            Pointee::Constants(index) => 3 * index + 1,
            Pointee::Personality(routine) => 3 * routine.index() + 2,
        };
        Address::Symbol {
            symbol,
            addend: addend.into(),
        }
    }

    pub fn numbered(number: usize) -> Pointee {
        match number % 3 {
            0 => Pointee::Function(number / 3),
            1 => Pointee::Constants(number / 3),
            _ => Pointee::Personality(SymbolId::new(number / 3)),
        }
    }
}

/// Each relocation is for the distance to a [`Pointee`]. `codes` are the bodies of `functions`.
pub fn eh_frame(
    architecture: &Architecture,
    codes: &[&MachineCode],
    functions: &[Function],
) -> Relocated {
    let encoding = Encoding {
        address_size: 8,
        format: Format::Dwarf32,
        version: 1,
    };
    let mut common = (architecture.unwind_at_entry)(encoding);
    common.fde_address_encoding = DISTANCE;
    let mut frames = FrameTable::default();
    let plain = frames.add_cie(common.clone());
    for (index, code) in codes.iter().enumerate() {
        let mut entry = FrameDescriptionEntry::new(
            Pointee::Function(index).address(0),
            code.bytes.len() as u32,
        );
        let mut shared = plain;
        if let Some(handler) = functions[index].handler {
            let mut handled = common.clone();
            handled.personality = Some((
                DISTANCE,
                Pointee::Personality(handler.personality).address(0),
            ));
            handled.lsda_encoding = Some(DISTANCE);
            shared = frames.add_cie(handled);
            entry.lsda = Some(Pointee::Constants(index).address(handler.data));
        }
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
        frames.add_fde(shared, entry);
    }
    let mut section = EhFrame(Relocated::default());
    frames
        .write_eh_frame(&mut section)
        .expect("every offset is a multiple of eight");
    section.0
}
