//! A linker for the commonest case: a position-independent program for x86-64 Linux, which uses shared libraries.
//!
//! An object has sections of bytes, symbols that name places in them, and relocations, which are holes that wait for a
//! symbol's address. Linking takes four steps.
//!
//! | Step | Module | Question |
//! | --- | --- | --- |
//! | Resolve | `load`, `resolve` | Which files are needed, and which definition does each name mean? |
//! | Scan | `image::tables` | Which addresses are known only at run time, and so need an entry in a table? |
//! | Lay out | `image::sections`, `image::segments` | Where does each section go? |
//! | Write | `image::relocate`, `image::write` | What goes in each hole? |
//!
//! It takes GNU `ld`'s arguments and follows its rules. It [declines](Declined) whatever it does not fully know, and every
//! mistake too. The caller then runs `ld`, which either can do the job or has the message that people expect.
//! Levine's *Linkers and Loaders* and the x86-64 psABI have the background.
//!
//! This crate is internal to Quad and has no stable interface.

mod arguments;
mod image;
mod input;
mod load;
mod resolve;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use typed_arena::Arena;

pub struct Request<'a> {
    /// As for GNU `ld`. Writing the output is left to the caller.
    pub arguments: &'a [OsString],
    /// Objects that the arguments name, but that are on no disk.
    pub in_memory: &'a [(&'a Path, &'a [u8])],
    /// Where the dynamic linker would find the libraries that others need.
    pub system_folders: &'a [PathBuf],
}

pub struct Linked {
    pub bytes: Vec<u8>,
    pub warnings: Vec<Warning>,
}

/// What a library says to those who use one of its functions, such as `gets`.
pub struct Warning {
    pub object: PathBuf,
    pub text: String,
}

/// Why the job is left to another linker.
#[derive(Debug)]
pub struct Declined(pub String);

type Outcome<T> = Result<T, Declined>;

impl From<object::read::Error> for Declined {
    fn from(error: object::read::Error) -> Self {
        Declined(format!("a file that it cannot read ({error})"))
    }
}

#[cold]
fn decline<T>(reason: impl Into<String>) -> Outcome<T> {
    Err(Declined(reason.into()))
}

/// A name from a file, for a message.
fn quoted(name: &[u8]) -> String {
    format!("'{}'", String::from_utf8_lossy(name))
}

pub fn link(request: &Request) -> Result<Linked, Declined> {
    let plan = arguments::parse(request.arguments)?;
    let files = Arena::new();
    let program = load::load(&plan, request, &files)?;
    Ok(Linked {
        bytes: image::make(&program, &plan)?,
        warnings: program.warnings(),
    })
}
