//! Stands in for the checking VM where it cannot run.

use std::ffi::OsString;

use quad_driver::{Error, Options};
use quad_inspect::page::Page;

use crate::cli::{Explain, Run, Show};
use crate::outcome::{Failure, Status};

const REASON: &str = "the checking VM needs x86-64 Linux";

pub enum Settings {}

pub fn settings(_: &Run, _: OsString) -> Result<Settings, Failure> {
    Err(Failure::input(REASON))
}

pub fn run(_: &Run, settings: Settings, _: &Options) -> Result<Status, Error> {
    match settings {}
}

pub fn show_bytecode(_: &Show, _: &Options) -> Result<Status, Error> {
    Err(Error::new(REASON))
}

pub fn record(_: &mut Page, _: &Explain, _: &Options) -> Result<bool, Error> {
    Err(Error::new(REASON))
}
