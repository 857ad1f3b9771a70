//! The objects that a checked program links.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use quad_base::os_text;
use quad_runtime::interface::{INNERMOST, OPTIONS_MARKER, OPTIONS_SIZE};

use crate::{Error, Options};

/// Writes them into `folder`, and gives the linker's arguments. They go after the program's own, whose `malloc` then wins.
pub fn objects(options: &Options, folder: &Path) -> Result<Vec<OsString>, Error> {
    if !options.checking.needs_runtime() || options.link.is_relocatable {
        return Ok(Vec::new());
    }
    if !options.is_for_host() {
        let triple = options.codegen.target.triple();
        let error = Error::new(format!(
            "this build of Quad cannot link checked programs for {triple}"
        ));
        return Err(error.with_help("link with a Quad that is built for that system"));
    }
    let mut objects = vec![("runtime.o", with_settings(&options.link.runtime_settings)?)];
    let mut arguments = Vec::new();
    if !options.link.is_shared {
        arguments.push(format!("--export-dynamic-symbol={INNERMOST}").into());
        objects.push((
            "executable.o",
            quad_runtime::OBJECT_FOR_EXECUTABLES.to_vec(),
        ));
    }
    for (name, bytes) in objects {
        let path = folder.join(name);
        fs::write(&path, bytes).map_err(|error| Error::io("write", &path, &error))?;
        arguments.push(path.into());
    }
    Ok(arguments)
}

fn with_settings(settings: &[String]) -> Result<Vec<u8>, Error> {
    let mut object = quad_runtime::OBJECT.to_vec();
    let Some(marker) = memchr::memmem::find(&object, OPTIONS_MARKER) else {
        return Err(Error::new(
            "this build of Quad cannot link checked programs, which need Linux on x86-64 or AArch64",
        ));
    };
    let text = settings.join("\n");
    let text = os_text::to_bytes(&text);
    let room = &mut object[marker + OPTIONS_MARKER.len()..marker + OPTIONS_SIZE - 1];
    let Some(room) = room.get_mut(..text.len()) else {
        return Err(Error::new("the settings for the checks are too long"));
    };
    room.copy_from_slice(&text);
    Ok(object)
}
