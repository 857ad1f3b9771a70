//! Takes the place of `interrupts.rs` in WebAssembly, which has no signals.

use std::path::Path;

#[derive(Default)]
pub struct Interrupts {}

impl Interrupts {
    pub fn removing_if_interrupted<T>(&self, _: &Path, work: impl FnOnce() -> T) -> T {
        work()
    }

    pub fn postponed_during<T>(&self, work: impl FnOnce() -> T) -> T {
        work()
    }
}
