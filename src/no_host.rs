//! Stands in for the parts of the library that run C, where they cannot work.

use std::collections::HashMap;
use std::ffi::OsString;

use quad_driver::{Compilation, Options};

use crate::{CheckedRun, Error, Output};

const REASON: &str = "running C needs x86-64 Linux, and a build of Quad with the feature 'host'";

pub enum Module {}

impl Module {
    pub fn symbol(&self, _: &str) -> Option<u64> {
        match *self {}
    }
}

/// # Safety
/// It asks for nothing, but has the real function's type.
#[allow(unsafe_code)]
pub unsafe fn load(_: &[u8], _: &Options, _: &HashMap<String, u64>) -> Result<Module, Error> {
    Err(Error::new(REASON))
}

pub fn run_checked(
    _: Compilation,
    _: Vec<OsString>,
    _: &[u8],
    _: u64,
) -> Result<Output<CheckedRun>, Error> {
    Err(Error::new(REASON))
}
