//! Hack assembly and machine code.

mod assemble;
mod compute;
mod parse;
mod rom;

use std::ops::Range;

pub use assemble::assemble;
pub(crate) use assemble::is_predefined;
pub use compute::Compute;
pub(crate) use compute::compute;
pub use parse::parse;
use quad_base::{FileId, Interner, Session, Span, Symbol};
pub use rom::{Region, Rom};

use crate::input;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Instruction {
    /// `(name)`
    Label(Symbol),
    /// `@number`
    Number(u16),
    /// `@name`
    Symbol(Symbol),
    /// `dest=comp;jump`
    Compute(Compute),
}

#[derive(Debug, Clone)]
pub struct Line {
    pub instruction: Instruction,
    /// The assembly, VM or Jack text that it came from.
    pub span: Span,
    /// The lines of the VM program that it carries out, if it was translated.
    pub commands: Range<u32>,
}

#[derive(Debug, Clone, Default)]
pub struct Assembly {
    pub lines: Vec<Line>,
}

impl Instruction {
    pub fn text(self, names: &Interner) -> String {
        match self {
            Instruction::Label(name) => format!("({})", names.text(name)),
            Instruction::Number(number) => format!("@{number}"),
            Instruction::Symbol(name) => format!("@{}", names.text(name)),
            Instruction::Compute(compute) => compute.to_string(),
        }
    }

    /// Whether it takes a word of ROM.
    pub fn is_word(self) -> bool {
        !matches!(self, Instruction::Label(_))
    }
}

/// The machine code in an `.asm` or `.hack` file. Returns `None` after reporting errors.
pub fn load(session: &mut Session, file: FileId) -> Option<Rom> {
    if input::extension(session.sources.file(file).name.as_ref()) == "hack" {
        return Rom::parse(session, file);
    }
    let assembly = parse(session, file)?;
    assemble(session, &assembly)
}
