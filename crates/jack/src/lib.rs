//! The Jack compiler, and the operating system that Jack programs run on.
//!
//! ```text
//! text ─ lex ─ tokens ─ parse ─ ast::Class ─ check ─ generate ─ vm::Module ─ link, with the OS ─ vm::Program
//!                         └ xml
//! ```
//!
//! [`Project`] takes files through these stages and keeps each one's result. By default the compiler accepts all that
//! the course's does, and writes the same code.
//!
//! This crate is internal to Quad and has no stable interface.

pub mod ast;
mod check;
mod font;
mod generate;
mod lex;
mod os;
mod parse;
mod project;
mod sources;
pub mod symbols;
mod token;
pub mod view;
pub mod xml;

pub use font::Font;
pub use parse::Syntax;
pub use project::{Project, Unit, load_program};
pub use sources::Sources;

/// What may differ from the course's Jack.
#[derive(Debug, Clone, Copy, Default)]
pub struct Dialect {
    /// `--extensions`
    pub extensions: bool,
    /// `--precedence`
    pub precedence: bool,
}
