//! The checking VM: it runs unoptimised IR, and stops at the first thing that C leaves undefined.
//!
//! An [`Image`] links the files, and `translate` turns each function into `bytecode`. The `machine` gives every
//! instruction its meaning and its checks, over a `memory` that knows each pointer's object and each bit's state.
//! `native` compiles busy functions to machine code that does only the case in which all is well, and hands anything
//! else back to the machine. `library` stands between the program and the host's libraries, and `report` explains.
//!
//! It needs x86-64 Linux, and is empty elsewhere. This crate is internal to Quad and has no stable interface.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod bytecode;
mod image;
mod library;
mod machine;
mod memory;
mod native;
mod report;
mod translate;

use std::ffi::OsString;

pub use quad_host::process::exit_at_once;
pub use quad_host::signal::die_by;
pub use quad_host::{Libraries, in_child};

pub use crate::bytecode::listing;
pub use crate::image::Image;
pub use crate::machine::run;
pub use crate::report::{Frame, Kind, Place, Report, Shown, Snapshot};

#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// The program's name, and then its arguments.
    pub arguments: Vec<OsString>,
    /// The checks that are off.
    pub allowed: Vec<Kind>,
    pub max_steps: Option<u64>,
    pub traces: bool,
    /// The supervisor sees the memory as each of this many lines begins, and then at the end.
    pub watched_lines: usize,
    pub engine: Engine,
}

/// When a function is compiled to machine code. A program does the same under all three.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Engine {
    /// Once it has run long enough to pay for that.
    #[default]
    Mixed,
    Interpreted,
    Compiled,
}

/// How a run ends.
#[derive(Debug)]
pub enum Ending {
    Exited {
        status: i32,
        leaks: Vec<Report>,
    },
    Faulted(Report),
    OutOfSteps(Report),
    /// It was interrupted, or aborted. A native build would have died of this signal.
    Signalled {
        signal: i32,
        report: Report,
    },
    /// The VM cannot run it, or cannot go on.
    Refused(Report),
}

impl Ending {
    /// The exit status that stands for it, and what there is to tell.
    pub fn into_parts(self) -> (i32, Vec<Report>) {
        match self {
            Ending::Exited { status, leaks } => (status & 0xff, leaks),
            Ending::Faulted(report) => (70, vec![report]),
            Ending::OutOfSteps(report) => (124, vec![report]),
            Ending::Signalled { signal, report } => (128 + signal, vec![report]),
            Ending::Refused(report) => (1, vec![report]),
        }
    }
}

/// Whoever started the run. The program has the whole process, as after `exec`, so nothing returns to its starter.
pub trait Supervisor: Send + Sync {
    fn trace(&self, line: &str);

    fn watch(&self, _: Snapshot, _: &Image) {}

    /// Ends the process. It may be called on any thread, and in each process that the program forks.
    fn finish(&self, ending: Ending, image: &Image) -> !;
}
