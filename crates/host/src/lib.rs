//! The running process: its memory, its libraries, and the code that is loaded into it.
//!
//! It needs Linux on x86-64 or AArch64, and is empty elsewhere. This crate is internal to Quad and has no stable interface.

#![cfg(all(
    any(target_arch = "x86_64", target_arch = "aarch64"),
    target_os = "linux"
))]
#![allow(
    unsafe_code,
    reason = "this is where Quad meets the processor and the C library"
)]

pub mod heap;
mod huge_pages;
mod library;
mod load;
mod mapping;
pub mod signal;
mod stand_in;

pub use library::Libraries;
pub use load::{LoadError, Module};
use mapping::{Reservation, page};
pub use stand_in::stand_in_for;
