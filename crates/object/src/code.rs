//! A function's body: bytes, with what the linker and the unwinder need to know, or else text.

use std::fmt;

use crate::{RelocationKind, SymbolId};

/// What a function's constants are aligned to.
pub const CONSTANTS_ALIGN: u32 = 16;

#[derive(Clone, Copy)]
pub enum Body<'a> {
    Encoded(&'a MachineCode),
    Text(&'a dyn AssemblyText),
}

impl Body<'_> {
    pub(crate) fn has_constants(self) -> bool {
        match self {
            Body::Encoded(code) => !code.constants.is_empty(),
            Body::Text(text) => text.has_constants(),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct MachineCode {
    pub bytes: Vec<u8>,
    /// What the padding inside assumes of the first byte.
    pub align: u32,
    /// In the order of their offsets.
    pub relocations: Vec<Relocation>,
    /// Read-only data: literals, and then jump tables.
    pub constants: Vec<u8>,
    pub table_entries: Vec<TableEntry>,
    /// Each entry is its target's address, and not a distance.
    pub has_absolute_tables: bool,
    /// Each rule holds from its offset on.
    pub unwind: Vec<(u32, Unwind)>,
    /// The offsets of the labels that have symbols.
    pub labels: Vec<(SymbolId, u32)>,
    /// The names that [`RelocationTarget::Routine`] indexes.
    pub routines: Vec<String>,
}

/// A part of an instruction that the linker fills in.
#[derive(Debug, Clone, Copy)]
pub struct Relocation {
    pub offset: u32,
    pub kind: &'static RelocationKind,
    pub target: RelocationTarget,
    /// A distance counts from `offset`.
    pub addend: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RelocationTarget {
    Symbol(SymbolId),
    /// A function that is known only by its name.
    Routine(u32),
    /// The start of the function's constants.
    Constants,
}

/// Bytes at `offset` in the constants, which hold the distance from `table` there to `target` in
/// the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TableEntry {
    pub offset: u32,
    pub table: u32,
    pub target: u32,
}

impl TableEntry {
    pub const fn size(is_absolute: bool) -> u32 {
        if is_absolute { 8 } else { 4 }
    }
}

/// A change in how to find the caller's frame. Registers have their DWARF numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unwind {
    /// The stack pointer before the call was `register + offset`.
    FrameAddress { register: u16, offset: i32 },
    /// The caller's value is at this offset from the frame address.
    Saved { register: u16, offset: i32 },
    /// The register holds the caller's value.
    Restored { register: u16 },
    /// The return address now has a signature in its upper bits, or no longer has.
    ToggleSigning,
}

/// A function that prints itself, once the names of the symbols are settled.
pub trait AssemblyText {
    /// Visits each line, with the position of the instruction that it belongs to.
    fn for_each_line(&self, names: &dyn SymbolNames, visit: &mut dyn FnMut(u32, LineKind, &str));

    /// Visits the symbols that it refers to.
    fn for_each_reference(&self, visit: &mut dyn FnMut(SymbolId));

    /// Visits the symbols that it defines as labels.
    fn for_each_label(&self, visit: &mut dyn FnMut(SymbolId));

    /// Whether it has literals or jump tables.
    fn has_constants(&self) -> bool;

    fn literals(&self) -> &[u8];

    /// The directives that define the jump tables.
    fn write_tables(&self, names: &dyn SymbolNames, out: &mut String) -> fmt::Result;
}

pub trait SymbolNames {
    fn name(&self, symbol: SymbolId) -> &str;

    /// Whether only this file can see it.
    fn is_internal(&self, symbol: SymbolId) -> bool;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Label,
    Instruction,
    Directive,
}
