//! The running process: its memory, its libraries, and calls between Quad and foreign code.
//!
//! It needs x86-64 Linux, and is empty elsewhere. This crate is internal to Quad and has no stable interface.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]
#![allow(
    unsafe_code,
    reason = "this is where Quad meets the processor and the C library"
)]

mod call;
mod callback;
mod child;
mod excursion;
pub mod heap;
mod library;
mod load;
mod mapping;
pub mod process;
mod redirect;
pub mod signal;
mod stand_in;
pub mod x87;

pub use call::{Registers, call};
pub use callback::{Guest, Stubs, admit};
pub use child::in_child;
pub use excursion::{Abandoned, Signals, excursion};
pub use library::Libraries;
pub use load::{LoadError, Module};
pub use mapping::{CodeSpace, PAGE, Reservation};
pub use stand_in::stand_in_for;
