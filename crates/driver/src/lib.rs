//! The driver: from a gcc command line to files.
//!
//! [`Options::parse`] reads the flags. A [`Compilation`] takes one file through the compiler's stages, and a [`Build`]
//! does that for every input, writes the products, and runs the system's assembler and linker.
//!
//! This crate is internal to Quad and has no stable interface.

mod build;
mod compilation;
mod compile_commands;
mod dependencies;
mod error;
mod flags;
mod header_copies;
#[cfg_attr(target_family = "wasm", path = "no_interrupts.rs")]
mod interrupts;
#[cfg(all(
    feature = "host",
    any(target_arch = "x86_64", target_arch = "aarch64"),
    target_os = "linux"
))]
pub mod libraries;
mod link;
mod options;
mod output;
mod query;
mod runtime;
mod timing;
mod tool;
mod toolchain;
mod translate;
pub mod vm;
pub mod whole_program;
mod workers;

pub use build::Build;
pub use compilation::{Compilation, FunctionAssembly, Outcome, Syntax};
pub use error::Error;
pub use interrupts::Interrupts;
pub use options::{Goal, Input, Language, Options, Query, Source, Verbosity};
pub use output::{protect_inputs, temporary_folder};
