//! Inline assembly: gcc's constraints and templates, and an assembler for the text that they make.

mod assemble;
pub mod constraint;
mod operand;
pub mod template;
#[cfg(test)]
mod tests;

use quad_ir::GlobalId;

pub use self::assemble::assemble;
pub use self::template::{expand, longest};
use crate::machine::asm::Choice;
use crate::machine::register::Reg;

pub type Statement = crate::machine::asm::Statement<Argument>;

/// What an operand's number stands for in the template.
#[derive(Debug, Clone, Copy)]
pub enum Argument {
    Register(Choice),
    /// A register that the allocator never gives out. The value comes and goes in another.
    Unallocated {
        reg: Reg,
        carrier: Choice,
        is_output: bool,
        is_copied: bool,
    },
    /// The register that holds its address, which suits every instruction.
    Memory(Choice),
    Integer(i64),
    Symbol(GlobalId, i32),
    Flag,
}
