//! Inline assembly: gcc's constraints and templates, and an assembler for the text that they make.

mod assemble;
pub mod constraint;
mod encoding;
mod intel;
mod operand;
mod table;
pub mod template;
#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod tests;

use quad_ir::GlobalId;

pub use self::assemble::assemble;
pub use self::template::expand;
use super::inst::Address;
use super::register::Size;
pub use crate::machine::asm::Choice;
use crate::machine::register::Reg;

pub type Statement = crate::machine::asm::Statement<Argument>;

/// What an operand's number stands for in the template.
#[derive(Debug, Clone, Copy)]
pub enum Argument {
    Register(Choice, Size),
    /// A vector register with this many bytes, which is more than sixteen.
    Wide(Choice, u32),
    /// The stack pointer or the frame pointer.
    Reserved(Reg, Size),
    /// So deep in the x87's stack.
    X87(u8),
    /// An address that needs no register.
    Memory(Address),
    MemoryAt(Choice),
    Integer(i64),
    Symbol(GlobalId, i32),
    Flag,
}
