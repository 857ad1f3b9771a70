//! Inline assembly: gcc's constraints and templates, and an assembler for the text that they make.

mod assemble;
pub mod constraint;
mod operand;
mod table;
pub mod template;
#[cfg(all(test, target_os = "linux", target_arch = "x86_64"))]
mod tests;

use quad_base::IdRange;
use quad_ir::GlobalId;

pub use self::assemble::assemble;
pub use self::template::expand;
use super::inst::{Address, BindingId, Bindings, TargetId};
use super::register::{Reg, RegSet, Size};

/// A function is encoded without its module, so in the text that we assemble ourselves a global goes by its number.
pub const GLOBAL_PREFIX: &str = ".Lglobal.";

/// An asm statement whose operands have been selected.
#[derive(Debug, Clone)]
pub struct Statement {
    pub pieces: Vec<template::Piece>,
    pub arguments: Vec<Argument>,
    pub bindings: Bindings,
    pub clobbers: RegSet,
    /// For a statement with labels: where it continues, and then the labels.
    pub targets: IdRange<TargetId>,
}

/// What an operand's number stands for in the template.
#[derive(Debug, Clone, Copy)]
pub enum Argument {
    Register(Place, Size),
    /// The stack pointer or the frame pointer.
    Reserved(Reg, Size),
    /// So deep in the x87's stack.
    X87(u8),
    /// An address that needs no register.
    Memory(Address),
    MemoryAt(Place),
    Integer(i64),
    Symbol(GlobalId, i32),
    Flag,
}

#[derive(Debug, Clone, Copy)]
pub enum Place {
    /// Selection has not got that far.
    Unknown,
    Fixed(Reg),
    /// Wherever the allocator puts this binding.
    Bound(BindingId),
}
