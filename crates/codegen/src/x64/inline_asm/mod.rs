//! Inline assembly: gcc's constraints and templates, and an assembler for the text that they make.

mod assemble;
pub mod constraint;
mod encoding;
mod operand;
mod table;
pub mod template;
#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod tests;

use quad_base::IdRange;
use quad_ir::GlobalId;

pub use self::assemble::assemble;
pub use self::template::expand;
use super::inst::Address;
use super::register::Size;
use crate::machine::code::TargetId;
use crate::machine::operands::Bindings;
use crate::machine::register::Reg;

/// An asm statement whose operands have been selected.
#[derive(Debug, Clone)]
pub struct Statement {
    pub fragments: Vec<template::Fragment>,
    pub arguments: Vec<Argument>,
    pub bindings: Bindings,

    /// For a statement with labels: where it continues, and then the labels.
    pub targets: IdRange<TargetId>,
}

/// What an operand's number stands for in the template.
#[derive(Debug, Clone, Copy)]
pub enum Argument {
    Register(Choice, Size),
    /// A vector register with this many bytes, which is more than sixteen.
    Wide(Choice, u32),
    /// The mask register with this number.
    Mask(u8),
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

/// Which register an operand is in.
#[derive(Debug, Clone, Copy)]
pub enum Choice {
    /// Selection has not got that far.
    Unknown,
    Fixed(Reg),
    /// Wherever the allocator puts the statement's binding at this index.
    Bound(usize),
}
