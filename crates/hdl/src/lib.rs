//! The chips of the nand2tetris course: their description language, and a simulator.
//!
//! ```text
//! .hdl text ─ parse ─ check ─ Chip ─ flatten and simplify ─ Netlist ─ schedule ─ Simulator ┬ TestBench, for scripts
//!                              └ view: parts, Nands, longest path, truth table             └ Computer, for programs
//! ```
//!
//! A [`Library`] holds the chips of one folder. It is the only part that asks for files.
//!
//! This crate is internal to Quad and has no stable interface.

mod built_in;
mod check;
mod chip;
mod computer;
mod library;
mod netlist;
mod parse;
mod simulator;
mod syntax;
mod test_bench;
mod vcd;
pub mod view;

pub use chip::ChipId;
pub use computer::Computer;
pub use library::Library;
pub use test_bench::TestBench;
