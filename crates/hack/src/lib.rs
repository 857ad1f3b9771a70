//! The Hack platform of the nand2tetris course: everything below the Jack compiler.
//!
//! ```text
//! vm::Module ─ link ─ vm::Program ─ translate or optimize ─ asm::Assembly ─ assemble ─ asm::Rom
//!                          └ emulator::Vm                                                 └ emulator::Cpu
//! ```
//!
//! [`run`] gives either emulator a clock, a keyboard and a transcript; [`script`] drives them from a `.tst` file.
//!
//! This crate is internal to Quad and has no stable interface.

pub mod asm;
pub mod emulator;
pub mod input;
pub mod memory;
mod optimize;
pub mod run;
mod screen;
pub mod script;
mod service;
pub mod translate;
pub mod vm;
mod wording;

pub use screen::Screen;
pub use service::Service;
pub use wording::quoted;
