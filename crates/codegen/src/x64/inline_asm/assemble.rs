//! Encodes the text of an asm statement.

use quad_ir::GlobalId;

use crate::Stage;
use crate::x64::encode::Encoder;
use crate::x64::inst::AsmId;
use crate::x64::print::Printer;

/// Fails if the statement needs the system's assembler.
pub fn assemble(encoder: &mut Encoder, function: GlobalId, asm: AsmId) -> Option<()> {
    let printer = Printer { code: encoder.code, function, module: None, stage: Stage::Final };
    super::expand(&printer, asm).trim().is_empty().then_some(())
}
