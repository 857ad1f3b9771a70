//! A debugger that goes both ways, for any machine that is a [`Subject`].
//!
//! [`Debugger::execute`] takes a command as text and gives text back. It knows no terminal, so a page can drive it too.
//!
//! This crate is internal to Quad and has no stable interface.
#![forbid(unsafe_code)]

mod c;
mod commands;
mod expression;
mod hack;
mod history;
mod jack;
mod motion;
mod subject;
mod value;

pub use c::C;
pub use commands::Debugger;
pub use hack::Hack;
pub use jack::{Jack, Names};
pub use subject::{Event, Location, Subject};
