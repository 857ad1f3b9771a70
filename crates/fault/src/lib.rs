//! The faults that Quad names in running C programs: their kinds, their words, and the rules of format strings.
//!
//! It does not know how a fault was found. This crate is internal to Quad and has no stable interface.
#![no_std]

mod check;
pub mod format;
mod kind;
mod names;
pub mod words;

pub use check::{Check, Checks};
pub use kind::Kind;

/// The exit status of a program that a fault has stopped.
pub const FAULT_STATUS: u8 = 70;
/// That of one that has used up its steps.
pub const STEPS_STATUS: u8 = 124;
