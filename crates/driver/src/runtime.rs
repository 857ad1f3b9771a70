//! The objects that a checked program links.

use std::ffi::OsString;

use quad_base::os_text;
use quad_runtime::interface::{INNERMOST, OPTIONS_MARKER, OPTIONS_SIZE};

use crate::{Error, Options};

/// They go after the program's own, whose `malloc` then wins.
#[derive(Default)]
pub struct Runtime {
    /// For the linker.
    pub arguments: Vec<OsString>,
    pub objects: Vec<(&'static str, Vec<u8>)>,
}

pub fn of(options: &Options) -> Result<Runtime, Error> {
    if !options.checking.needs_runtime() || options.link.is_relocatable {
        return Ok(Runtime::default());
    }
    if !options.is_for_host() {
        let triple = options.codegen.target.triple();
        let error = Error::new(format!(
            "this build of Quad cannot link checked programs for {triple}"
        ));
        return Err(error.with_help("link with a Quad that is built for that system"));
    }
    let mut objects = vec![(
        "quad-runtime.o",
        with_settings(&options.link.runtime_settings)?,
    )];
    let mut arguments = Vec::new();
    if !options.link.is_shared {
        arguments.push(format!("--export-dynamic-symbol={INNERMOST}").into());
        objects.push((
            "quad-executable.o",
            quad_runtime::OBJECT_FOR_EXECUTABLES.to_vec(),
        ));
    }
    Ok(Runtime { arguments, objects })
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
