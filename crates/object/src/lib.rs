//! Writes sections, symbols and relocations as an ELF or Mach-O object, or as assembly text.
//!
//! The caller describes one file as a [`Module`], and gives it to [`write`]. This crate knows no
//! instruction: code arrives as bytes or as lines of text, and an [`Architecture`] says how the
//! processor's relocations are written.
//!
//! ```text
//! Module ─ darwin ─ sections ─┬─ image ─ elf, macho
//!                             └─ text
//! ```
//!
//! This crate is internal to Quad and has no stable interface.

mod architecture;
mod code;
mod darwin;
pub mod dwarf;
mod elf;
mod image;
mod macho;
mod module;
mod relocated;
mod sections;
pub mod syntax;
mod text;
mod unit;
mod unwind;

use quad_base::{Diagnostic, Loc};
use quad_target::System;

pub use crate::architecture::{Architecture, Field, Reach, RelocationKind};
pub use crate::code::{
    AssemblyText, Body, LineKind, MachineCode, Relocation, RelocationTarget, SymbolNames,
    TableEntry, Unwind,
};
use crate::image::Image;
pub use crate::module::{
    Data, DataRelocation, Definition, Function, Handler, Initializer, Linkage, Module, Options,
    PatchPoint, Property, Symbol, SymbolId, Visibility,
};
use crate::unit::Unit;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Product {
    #[default]
    Object,
    /// Text for the system's assembler.
    Assembly,
}

pub enum Output {
    Object(Vec<u8>),
    /// The product that was asked for, or else a file with asm that only the system's assembler
    /// can read.
    Assembly(String),
}

pub fn write(mut module: Module, product: Product) -> Result<Output, Diagnostic> {
    let system = module.options.system;
    if system == System::Darwin {
        darwin::adapt(&mut module)?;
    }
    let unit = Unit::new(&module)?;
    if product == Product::Assembly {
        return text::write(&unit).map(Output::Assembly);
    }
    let codes = match machine_codes(&module) {
        Ok(codes) => codes,
        Err(_) if system == System::Linux => return text::write(&unit).map(Output::Assembly),
        Err(loc) => {
            let message = "there is asm here that needs an assembler for Darwin";
            return Err(
                Diagnostic::error(loc, message).with_help("use '-S', and give the result to one")
            );
        }
    };
    let image = Image::new(&unit, &codes)?;
    let bytes = match system {
        System::Linux => elf::write(&unit, image),
        System::Darwin => macho::write(&unit, image),
    };
    bytes.map(Output::Object).map_err(|error| {
        Diagnostic::error(Loc::NONE, format!("cannot write the object file: {error}"))
    })
}

/// The bytes of every function, or else where there is text that needs an assembler.
fn machine_codes<'a>(module: &Module<'a>) -> Result<Vec<&'a MachineCode>, Loc> {
    let mut codes = Vec::with_capacity(module.functions.len());
    for function in &module.functions {
        match function.body {
            Body::Encoded(code) => codes.push(code),
            Body::Text(_) => return Err(module.symbols[function.symbol].loc),
        }
    }
    let has_text = |symbol: &&Symbol| symbol.section.is_some_and(sections::has_assembly_text);
    if module.options.system == System::Linux
        && let Some(symbol) = module.symbols.as_slice().iter().find(has_text)
    {
        return Err(symbol.loc);
    }
    match module.asm.iter().find(|(text, _)| !text.trim().is_empty()) {
        Some(&(_, loc)) => Err(loc),
        None => Ok(codes),
    }
}
