//! Views of each stage of compiling C, for people to read.
//!
//! This crate is internal to Quad and has no stable interface.

mod ast;
mod code;
mod json;
mod listing;
mod symbols;
mod tokens;

pub use ast::ast;
pub use code::{assembly, frames, ir};
pub use json::Report;
pub use listing::{Listing, Row};
pub use symbols::symbols;
pub use tokens::tokens;
