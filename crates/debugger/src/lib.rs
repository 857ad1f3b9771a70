//! A debugger that goes both ways, for any machine that is a [`Subject`].
//!
//! [`Debugger::execute`] takes a command as text and gives text back. It knows no terminal. A page makes
//! [`Journey`]s, which can be broken off and taken up again, and draws a [`Picture`] of memory.
//!
//! This crate is internal to Quad and has no stable interface.
#![forbid(unsafe_code)]

mod c;
mod commands;
mod expression;
mod hack;
mod history;
mod jack;
mod journey;
mod motion;
mod picture;
mod subject;
mod value;

pub use c::C;
pub use commands::Debugger;
pub use hack::{Hack, Source};
pub use jack::{Jack, Names};
pub use journey::{Journey, Motion, Progress};
pub use picture::{Arrow, Cell, CellKind, Detail, Picture};
pub use subject::{Event, Location, Subject};
