//! The VM: it runs C in memory of its own, and stops at the first thing that C leaves undefined.
//!
//! An [`Image`] links the program's IR with the parts of `libc` that it needs, and `translate` turns each function
//! into `bytecode`. The [`Machine`] gives every instruction its meaning and its checks, over a `memory` that knows each
//! pointer's object and each bit's state. `system` has the calls by which the C library asks for what C cannot do, and
//! `report` explains. All that is outside is behind one trait, [`Host`], so a run is the same everywhere, and can be
//! replayed.
//!
//! This crate is internal to Quad and has no stable interface.
#![forbid(unsafe_code)]

mod bytecode;
pub mod host;
mod image;
pub mod libc;
mod machine;
mod math;
mod memory;
pub mod report;
mod system;
mod translate;

use quad_fault::{Checks, FAULT_STATUS, STEPS_STATUS};

pub use crate::bytecode::listing;
pub use crate::host::Host;
pub use crate::image::Image;
pub use crate::machine::{Checkpoint, Machine, Pause};
pub use crate::memory::{Datum, Word};
pub use crate::report::{Frame, Narrator, Place, Report};

#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// The program's name, and then its arguments.
    pub arguments: Vec<Vec<u8>>,
    /// The checks that are off.
    pub allowed: Checks,
    pub max_steps: Option<u64>,
    /// For the data and the heap together, in bytes.
    pub max_memory: Option<u64>,
    /// For all streams and files together, in bytes.
    pub max_output: Option<u64>,
    /// With one, the clock is the machine's own, and starts at this many seconds after the year 2000 did.
    pub seed: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Limit {
    Steps,
    Memory,
    Output,
}

/// How a run ends.
#[derive(Debug, Clone)]
pub enum Ending {
    Exited {
        status: i32,
        leaks: Vec<Report>,
    },
    Faulted(Report),
    Exceeded(Limit, Report),
    /// A native build would have died of this signal.
    Signalled {
        signal: u8,
        report: Report,
    },
    /// The VM cannot go on.
    Refused(Report),
}

impl Ending {
    pub fn status(&self) -> u8 {
        match self {
            Ending::Exited { status, .. } => *status as u8,
            Ending::Faulted(_) => FAULT_STATUS,
            Ending::Exceeded(Limit::Steps, _) => STEPS_STATUS,
            Ending::Exceeded(Limit::Memory, _) => 123,
            Ending::Exceeded(Limit::Output, _) => 122,
            Ending::Signalled { signal, .. } => 128 | signal,
            Ending::Refused(_) => 1,
        }
    }

    /// What JSON calls it.
    pub fn name(&self) -> &'static str {
        match self {
            Ending::Exited { .. } => "exit",
            Ending::Faulted(_) => "fault",
            Ending::Exceeded(Limit::Steps, _) => "steps",
            Ending::Exceeded(Limit::Memory, _) => "memory",
            Ending::Exceeded(Limit::Output, _) => "output",
            Ending::Signalled { .. } => "signal",
            Ending::Refused(_) => "error",
        }
    }

    pub fn reports(&self) -> &[Report] {
        match self {
            Ending::Exited { leaks, .. } => leaks,
            Ending::Faulted(report)
            | Ending::Exceeded(_, report)
            | Ending::Signalled { report, .. }
            | Ending::Refused(report) => std::slice::from_ref(report),
        }
    }
}
