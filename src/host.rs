//! The part of the library that loads C into this process, and so needs Linux on x86-64 or AArch64.

use std::collections::HashMap;

use quad_driver::{Options, libraries};
pub use quad_host::Module;

use crate::Error;

/// # Safety
/// The code of the object and of its libraries runs.
#[allow(unsafe_code)]
pub unsafe fn load(
    object: &[u8],
    options: &Options,
    symbols: &HashMap<String, u64>,
) -> Result<Module, Error> {
    let target = options.codegen.target;
    if !options.is_for_host() {
        return Err(Error::new(format!(
            "code for {} cannot run in this process",
            target.triple()
        )));
    }
    // SAFETY: the caller has agreed to the same.
    unsafe {
        let libraries = libraries::load(options).map_err(Error::from_driver)?;
        let mut module = Module::load(&[object], &|name| {
            symbols
                .get(name)
                .copied()
                .or_else(|| libraries.symbol(name))
        })
        .map_err(Error::new)?;
        module.start(&[std::ptr::null()]);
        Ok(module)
    }
}
