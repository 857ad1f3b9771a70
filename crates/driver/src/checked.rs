//! Gets a program ready for the checking VM: its files as IR, and its libraries.

use std::ffi::OsStr;
use std::io;

use quad_base::{Session, os_text, parallel};
use quad_host::Libraries;
use quad_ir::Program;

use crate::toolchain::Toolchain;
use crate::{Compilation, Error, Input, Options};

/// The linker's options that change which code runs, and so cannot be passed over where no linker is used.
const REDIRECTING_OPTIONS: &[&str] = &[
    "wrap", "defsym", "e", "entry", "init", "fini", "T", "script",
];

/// Each source's session, and its IR unless it has errors. `options` must ask for a checked build.
pub fn lower_all(options: &Options) -> Result<Vec<(Session, Option<Program>)>, Error> {
    let sources = Vec::from_iter(options.sources());
    if let Some(source) = sources.iter().find(|source| source.language.is_assembly()) {
        return Err(native_only(format!(
            "the VM cannot run the assembly in '{}'",
            source.path.display()
        )));
    }
    if sources.is_empty() {
        return Err(Error::new("there is no C source to run"));
    }
    // Asking how many processors there are takes a while.
    let threads = if sources.len() > 1 {
        options.thread_count()
    } else {
        1
    };
    let lower = |source| {
        let lowered = Compilation::open(source, options)?.into_lowered();
        Ok((lowered.session, lowered.value))
    };
    parallel::map(sources, threads, lower).into_iter().collect()
}

/// Loads the libraries that the command line names.
///
/// # Safety
/// Their constructors run.
#[allow(unsafe_code)]
pub unsafe fn libraries(options: &Options) -> Result<Libraries, Error> {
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
    if error.kind() == io::ErrorKind::Unsupported {
        return native_only(format!("the VM cannot load '{name}': {error}"));
    }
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

fn native_only(message: String) -> Error {
    Error::new(message)
        .with_help("give it C source or a shared library, or run the program with '--native'")
}
