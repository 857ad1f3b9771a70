//! Compiles for this process's own memory, with no linker.

use std::ffi::OsString;
use std::process::ExitStatus;

use quad_base::Style;
use quad_host::{LoadError, Module};

use crate::translate::{Made, translate_all};
use crate::{Error, Options, checked};

/// Runs the program in a process of its own. Gives nothing, and says nothing, if it needs the system's assembler or
/// linker: for an object file, a static library, assembly, or an executable stack.
///
/// # Safety
/// The constructors of its libraries, and the resolvers of its indirect functions, run in this process.
#[allow(unsafe_code)]
pub unsafe fn run(
    options: &Options,
    arguments: &[OsString],
    style: Style,
    log: impl Fn(&str),
) -> Result<Option<ExitStatus>, Error> {
    let options = options.for_memory();
    let sources = Vec::from_iter(options.sources());
    // SAFETY: the caller has agreed to the same.
    let Ok(libraries) = (unsafe { checked::libraries(&options) }) else {
        return Ok(None);
    };
    let translations = translate_all(&sources, &options, style, &|_, _| ());
    let say_diagnostics = || {
        for translation in &translations {
            log(&translation.diagnostics);
        }
    };
    let mut objects = Vec::new();
    for translation in &translations {
        match &translation.made {
            Some(Made::Final(object)) => objects.push(&object[..]),
            Some(Made::ForAssembler(_)) => return Ok(None),
            Some(Made::Nothing) => {}
            None => {
                say_diagnostics();
                return Err(Error::Reported);
            }
        }
    }
    // SAFETY: the caller has agreed to the same.
    let loaded = unsafe { Module::load(&objects, &|name| libraries.symbol(name)) };
    let module = match loaded {
        // The static parts of libgcc and of the C library define names that start with an underscore.
        Err(LoadError::Unsupported(_)) => return Ok(None),
        Err(LoadError::Undefined(name)) if name.starts_with('_') => return Ok(None),
        loaded => loaded,
    };
    say_diagnostics();
    let module = module.map_err(|error| Error::new(error.to_string()))?;
    let main = module
        .symbol("main")
        .ok_or_else(|| Error::new("the program has no function 'main'"))?;
    // SAFETY: this is the module's `main`, and whatever it does, it does to a process of its own.
    let status = unsafe { quad_host::run_program(module, main, arguments) };
    status
        .map(Some)
        .map_err(|error| Error::io("run", arguments[0].as_ref(), &error))
}
