//! Quad, a toolchain for C and Jack.

#[doc(hidden)]
pub mod terminal;
