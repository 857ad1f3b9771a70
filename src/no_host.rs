//! Stands in for the part of the library that loads C, where it cannot work.

use std::collections::HashMap;

use quad_driver::Options;

use crate::Error;

const REASON: &str =
    "running C needs Linux on x86-64 or AArch64, and a build of Quad with the feature 'host'";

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
