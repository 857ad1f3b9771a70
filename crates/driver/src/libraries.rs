//! Loads the shared libraries that a command line names into this process.

use std::ffi::OsStr;
use std::io;

use quad_base::os_text;
use quad_host::Libraries;

use crate::toolchain::Toolchain;
use crate::{Error, Input, Options};

/// The linker's options that change which code runs, and so cannot be passed over where no linker is used.
const REDIRECTING_OPTIONS: &[&str] = &[
    "wrap", "defsym", "e", "entry", "init", "fini", "T", "script",
];

/// Loads the libraries that the command line names.
///
/// # Safety
/// Their constructors run.
#[allow(unsafe_code)]
pub unsafe fn load(options: &Options) -> Result<Libraries, Error> {
    options.refuse_assembler_arguments()?;
    let folders = || {
        let mut folders = options.link.folders.clone();
        folders.extend(Toolchain::find(options).library_folders);
        folders
    };
    let mut libraries = Libraries::default();
    for input in &options.inputs {
        match input {
            Input::Linkable(path) => {
                // SAFETY: the caller has agreed to the same.
                let loaded = unsafe { libraries.load(path) };
                loaded.map_err(|error| cannot_load(path.as_os_str(), &error))?;
            }
            Input::LinkerArgument(argument) => {
                let text = os_text::from_os(argument);
                let Some(name) = text.strip_prefix("-l") else {
                    refuse_redirection(&text)?;
                    continue;
                };
                // SAFETY: the caller has agreed to the same.
                let loaded = unsafe { libraries.load_named(name, folders) };
                loaded.map_err(|error| cannot_load(argument, &error))?;
            }
            Input::Source(_) => {}
        }
    }
    Ok(libraries)
}

fn cannot_load(name: &OsStr, error: &io::Error) -> Error {
    let name = name.display();
    Error::new(format!("cannot load '{name}': {error}"))
}

fn refuse_redirection(argument: &str) -> Result<(), Error> {
    let option = argument.split('=').next().unwrap_or_default();
    if option.starts_with('-') && REDIRECTING_OPTIONS.contains(&option.trim_start_matches('-')) {
        return Err(Error::new(format!(
            "'{argument}' needs the system's linker, which is not run here"
        )));
    }
    Ok(())
}
