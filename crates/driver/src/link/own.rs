//! Gives a link to Quad's own linker, which takes a tenth of `ld`'s time for those that it accepts.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use quad_link::{Declined, Linked, Request};
use quad_target::Processor;

use crate::runtime::Runtime;
use crate::toolchain::Toolchain;
use crate::translate::Made;
use crate::{Error, Options};

/// The name for `-fuse-ld=`.
pub const FLAVOUR: &str = "quad";

/// `objects` has an entry for each source file.
pub fn link(
    objects: &[Made],
    runtime: &Runtime,
    toolchain: &Toolchain,
    options: &Options,
) -> Result<Result<Linked, Declined>, Error> {
    if let Some(reason) = obstacle(objects, options) {
        return Ok(Err(Declined(reason.into())));
    }
    let mut objects = objects.iter();
    let mut in_memory: Vec<(&Path, &[u8])> = Vec::new();
    let mut inputs = super::inputs(options, |source| {
        let Some(Made::Final(bytes)) = objects.next() else {
            return Ok(None);
        };
        let is_standard_input = source.path == Path::new("-");
        let name = if is_standard_input {
            Path::new("<stdin>")
        } else {
            &source.path
        };
        in_memory.push((name, bytes));
        Ok(Some(name.into()))
    })?;
    inputs.extend_from_slice(&runtime.arguments);
    for (name, bytes) in &runtime.objects {
        in_memory.push((name.as_ref(), bytes));
        inputs.push(name.into());
    }

    let command = super::command(&inputs, "a.out".as_ref(), toolchain, options)?;
    Ok(quad_link::link(&Request {
        arguments: &Vec::from_iter(command.get_args().map(OsString::from)),
        in_memory: &in_memory,
        system_folders: &toolchain.library_folders,
    }))
}

/// What rules it out, apart from the linker's arguments and files.
fn obstacle(objects: &[Made], options: &Options) -> Option<&'static str> {
    if options.codegen.target.processor != Processor::X86_64 {
        return Some("this processor");
    }
    let needs_assembler = |made: &Made| matches!(made, Made::ForAssembler(_));
    if objects.iter().any(needs_assembler) {
        return Some("a source that needs the assembler");
    }
    if options.extras.stages.is_some() {
        return Some("'-save-temps'");
    }
    if std::env::var_os("LD_RUN_PATH").is_some() {
        return Some("'LD_RUN_PATH'");
    }
    let is_chosen = match options.link.flavour.as_deref() {
        Some(flavour) => flavour == FLAVOUR,
        None => options.link.tool_folders.is_empty() && !has_own_ld_on_path(),
    };
    if !is_chosen {
        return Some("a choice of another linker");
    }
    None
}

/// Such as a wrapper that adds flags, or a link to mold.
fn has_own_ld_on_path() -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders = std::env::split_paths(&path);
    let is_system =
        |folder: PathBuf| folder == Path::new("/usr/bin") || folder == Path::new("/bin");
    folders
        .find(|folder| folder.join("ld").is_file())
        .is_some_and(|folder| !is_system(folder))
}
