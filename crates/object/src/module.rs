//! All that goes in one file, as the caller describes it.

use std::borrow::Cow;

use quad_base::{Diagnostic, IdVec, Loc, define_id};
use quad_target::System;

use crate::dwarf::Dwarf;
use crate::{Architecture, Body, SymbolNames};

define_id! { pub struct SymbolId; }

pub struct Module<'a> {
    pub architecture: &'static Architecture,
    pub options: Options,
    /// For the symbol that names the file.
    pub source_name: &'a str,
    pub symbols: IdVec<SymbolId, Symbol<'a>>,
    /// In the order in which they are written.
    pub functions: Vec<Function<'a>>,
    pub constructors: Vec<Initializer>,
    pub destructors: Vec<Initializer>,
    /// Text for the assembler that belongs to no function.
    pub asm: &'a [(String, Loc)],
    pub dwarf: Option<Dwarf>,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub system: System,
    /// Each function, or each datum, gets a section of its own, which the linker may drop.
    pub function_sections: bool,
    pub data_sections: bool,
    /// Addresses in data are filled in on loading, so their section must be writable until then.
    pub is_position_independent: bool,
    /// Large objects go in sections of their own, which the linker puts after all others.
    pub has_large_data: bool,
    /// A function's constants go in its own section, since any other may be far away.
    pub keeps_constants_near: bool,
    pub has_unwind_tables: bool,
    pub needs_executable_stack: bool,
    pub property: Option<Property>,
}

/// A fact about an ELF object, which the linker combines with those of the others.
#[derive(Clone, Copy)]
pub struct Property {
    pub kind: u32,
    pub value: u32,
}

#[derive(Clone)]
pub struct Symbol<'a> {
    /// As ELF has it. One that starts with `.L` stays out of the symbol table.
    pub name: Cow<'a, str>,
    pub definition: Definition<'a>,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub is_thread_local: bool,
    /// The linker keeps it even if nothing refers to it.
    pub is_retained: bool,
    /// The section that the source asks for.
    pub section: Option<&'a str>,
    pub align: u32,
    /// Where errors about it point.
    pub loc: Loc,
}

#[derive(Clone)]
pub enum Definition<'a> {
    /// It is in the symbol table only if code or data refers to it.
    Imported,
    /// Without a [`Function`], it is as good as imported.
    Function,
    Data(Data<'a>),
    /// Another name for something that this file defines.
    Alias(SymbolId),
    /// A function that the dynamic linker finds by calling this resolver.
    Resolved(SymbolId),
    /// A position inside a function, whose body says where.
    Label,
}

#[derive(Clone)]
pub struct Data<'a> {
    pub size: u64,
    /// The first bytes. The rest are zero.
    pub bytes: &'a [u8],
    /// Sorted by offset. The bytes under them are zero.
    pub relocations: Vec<DataRelocation>,
    pub is_read_only: bool,
}

/// Puts `target + addend - minus` in `size` bytes at `offset`.
#[derive(Clone, Copy)]
pub struct DataRelocation {
    pub offset: u64,
    pub target: SymbolId,
    pub addend: i64,
    /// A label in the same function as the label `target`. Without one, `size` is that of an
    /// address.
    pub minus: Option<SymbolId>,
    pub size: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Linkage {
    Internal,
    External,
    Weak,
    /// Zeroed data that the linker merges with others of its name.
    Common,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Visibility {
    Default,
    Protected,
    Hidden,
    Internal,
}

pub struct Function<'a> {
    pub symbol: SymbolId,
    pub body: Body<'a>,
    /// It seldom runs, so it goes apart from the others.
    pub is_cold: bool,
    pub handler: Option<Handler>,
    /// Only a body that is text can have one.
    pub patch_point: Option<PatchPoint>,
}

/// What the unwinder calls for each frame of a function.
#[derive(Clone, Copy)]
pub struct Handler {
    pub personality: SymbolId,
    /// The place in the function's constants that the routine is told of.
    pub data: u32,
}

/// Where a tracer may write over a function's entry, which the object lists for it.
#[derive(Clone, Copy)]
pub struct PatchPoint {
    /// So many `nop`s go before the function, and the area starts with them.
    pub before: u16,
    /// Without any, it starts this many bytes into the function.
    pub skipped: u16,
}

/// A function that runs before `main` or after it.
#[derive(Clone, Copy)]
pub struct Initializer {
    pub function: SymbolId,
    pub priority: Option<u16>,
}

impl Symbol<'_> {
    /// Whether it is left to the linker to find room for it.
    pub(crate) fn is_common(&self) -> bool {
        self.linkage == Linkage::Common && self.section.is_none() && !self.is_thread_local
    }

    pub(crate) fn error(&self, complaint: &str) -> Diagnostic {
        Diagnostic::error(self.loc, format!("'{}' {complaint}", self.name))
    }
}

impl Data<'_> {
    pub(crate) fn is_zero(&self) -> bool {
        self.relocations.is_empty() && self.bytes.iter().all(|&byte| byte == 0)
    }
}

impl SymbolNames for Module<'_> {
    fn name(&self, symbol: SymbolId) -> &str {
        &self.symbols[symbol].name
    }

    fn is_internal(&self, symbol: SymbolId) -> bool {
        self.symbols[symbol].linkage == Linkage::Internal
    }
}
