//! A function as bytes, with what the linker and the unwinder need to know about them. No object format shows here.

use quad_ir::GlobalId;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct MachineCode {
    pub bytes: Vec<u8>,
    /// What the padding inside assumes of the first byte.
    pub align: u32,
    /// In the order of their offsets.
    pub relocations: Vec<Relocation>,
    /// Read-only data: literals, and then jump tables.
    pub constants: Vec<u8>,
    pub table_entries: Vec<TableEntry>,
    /// Each rule holds from its offset on.
    pub unwind: Vec<(u32, Unwind)>,
    /// The offsets of the labels that globals name.
    pub labels: Vec<(GlobalId, u32)>,
    /// The names that [`Target::Routine`] indexes.
    pub routines: Vec<String>,
}

/// What a function's constants are aligned to.
pub const CONSTANTS_ALIGN: u32 = 16;

/// Four bytes of code that the linker fills in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u32,
    pub kind: RelocationKind,
    pub target: Target,
    /// If the kind is relative, it counts from the start of the four bytes.
    pub addend: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RelocationKind {
    Relative,
    /// Relative, and through a stub if the target is in a shared library.
    Call,
    /// Relative, to an entry that holds the target's address. The instruction is a `mov` with a REX prefix.
    Got,
    /// A thread-local's offset from the thread pointer.
    ThreadOffset,
    /// Relative, to an entry that holds that offset.
    ThreadGot,
    /// Relative, to the argument that `__tls_get_addr` needs, or on Darwin to an entry that holds its like.
    ThreadDescriptor,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Global(GlobalId),
    Routine(u32),
    Constants,
}

/// Four bytes at `offset` in the constants, which hold the distance from `table` there to `target` in the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TableEntry {
    pub offset: u32,
    pub table: u32,
    pub target: u32,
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
}
