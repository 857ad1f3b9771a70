//! Gets a program ready for the checking VM: its files as IR, and its libraries.

use quad_base::{Session, parallel};
use quad_host::Libraries;
use quad_ir::Program;

use crate::toolchain::Toolchain;
use crate::{Error, Input, Options, Pipeline};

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
        let mut pipeline = Pipeline::open(source, options)?;
        let program = pipeline.lowered();
        Ok((pipeline.session, program))
    };
    parallel::map(sources, threads, lower).into_iter().collect()
}

/// Loads the libraries that the command line names.
pub fn libraries(options: &Options) -> Result<Libraries, Error> {
    let mut libraries = Libraries::default();
    for input in &options.inputs {
        let (name, outcome) = match input {
            Input::Linkable(path) => (path.to_string_lossy(), libraries.load(path)),
            Input::LinkerArgument(argument) => {
                let Some(name) = argument
                    .to_str()
                    .and_then(|argument| argument.strip_prefix("-l"))
                else {
                    continue;
                };
                let folders = || {
                    [
                        options.link.folders.clone(),
                        Toolchain::find(options).library_folders,
                    ]
                    .concat()
                };
                (
                    argument.to_string_lossy(),
                    libraries.load_named(name, folders),
                )
            }
            Input::Source(_) => continue,
        };
        outcome.map_err(|error| match error.kind() {
            std::io::ErrorKind::Unsupported => {
                native_only(format!("the VM cannot load '{name}': {error}"))
            }
            _ => Error::new(format!("cannot load '{name}': {error}")),
        })?;
    }
    Ok(libraries)
}

fn native_only(message: String) -> Error {
    Error::new(message)
        .with_help("give it C source or a shared library, or run the program with '--native'")
}
