//! The linker's command line.

mod hints;
pub mod own;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use hints::{hint, undefined_names};

use crate::options::Link;
use crate::toolchain::{self, Names, Toolchain};
use crate::{Error, Input, Options, Source};

/// How the result is loaded, which decides its start files.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Image {
    Relocatable,
    Shared,
    Pie,
    Fixed,
    StaticPie,
    Static,
}

impl Image {
    fn of(link: &Link) -> Image {
        match (link.is_static, link.pie) {
            _ if link.is_relocatable => Image::Relocatable,
            _ if link.is_shared => Image::Shared,
            (false, Some(false)) => Image::Fixed,
            (false, _) => Image::Pie,
            (true, Some(true)) => Image::StaticPie,
            (true, _) => Image::Static,
        }
    }

    /// The linker's flags, the files that go before the program's, and those that go after.
    fn parts(self) -> [&'static [&'static str]; 3] {
        let end = &["crtend.o", "crtn.o"];
        let pic_end = &["crtendS.o", "crtn.o"];
        match self {
            Image::Relocatable => [&["-r"], &[], &[]],
            Image::Shared => [&["-shared"], &["crti.o", "crtbeginS.o"], pic_end],
            Image::Pie => [&["-pie"], &["Scrt1.o", "crti.o", "crtbeginS.o"], pic_end],
            Image::Fixed => [&[], &["crt1.o", "crti.o", "crtbegin.o"], end],
            Image::StaticPie => [
                &["-static", "-pie", "--no-dynamic-linker", "-z", "text"],
                &["rcrt1.o", "crti.o", "crtbeginS.o"],
                pic_end,
            ],
            Image::Static => [&["-static"], &["crt1.o", "crti.o", "crtbeginT.o"], end],
        }
    }
}

/// The objects, libraries and arguments of the command line, in its order. `object_of` names the object of each source, if it has one.
pub fn inputs<'a>(
    options: &'a Options,
    mut object_of: impl FnMut(&'a Source) -> Result<Option<PathBuf>, Error>,
) -> Result<Vec<OsString>, Error> {
    let mut inputs = Vec::new();
    for input in &options.inputs {
        match input {
            Input::Linkable(path) => inputs.push(path.into()),
            Input::LinkerArgument(argument) => inputs.push(argument.clone()),
            Input::Source(source) => inputs.extend(object_of(source)?.map(OsString::from)),
        }
    }
    Ok(inputs)
}

pub fn command(
    inputs: &[OsString],
    output: &Path,
    toolchain: &Toolchain,
    options: &Options,
) -> Result<Command, Error> {
    let link = &options.link;
    let image = Image::of(link);
    let [flags, before, after] = image.parts();
    let start_files = |names: &[&str]| -> Result<Vec<_>, Error> {
        if link.omits_start_files {
            return Ok(Vec::new());
        }
        names
            .iter()
            .map(|name| toolchain.start_file(profiled(name, options)))
            .collect()
    };
    let prefixed =
        |prefix: &str, path: &Path| OsString::from_iter([prefix.as_ref(), path.as_os_str()]);

    let mut command = Command::new(toolchain::program("ld", options));
    if let Some(root) = &options.sysroot {
        command.arg(prefixed("--sysroot=", root));
    }
    if image != Image::Relocatable {
        command.args(["--build-id", "--eh-frame-hdr"]);
    }
    let names = Names::of(options.codegen.target);
    command.args(["-m", names.emulation, "--hash-style=gnu", "--as-needed"]);
    command.args(names.linker_flags);
    if matches!(image, Image::Pie | Image::Fixed) {
        command.args(["-dynamic-linker", names.dynamic_linker]);
    }
    if let Some(method) = options.debug.compression {
        command.arg(format!("--compress-debug-sections={method}"));
    }
    command.args(flags).arg("-o").arg(output);
    command.args(start_files(before)?);
    for folder in link.folders.iter().chain(&toolchain.library_folders) {
        command.arg(prefixed("-L", folder));
    }
    command.args(inputs);
    if image != Image::Relocatable && !link.omits_default_libraries {
        if options.coverage.has_counters {
            command.arg("-lgcov");
        }
        if options.preprocessor.has_openmp {
            command.arg("-lgomp");
        }
        command.args(default_libraries(link));
    }
    // This file makes the whole process flush subnormal numbers to zero, which is not for a library to decide.
    let is_program = !matches!(image, Image::Relocatable | Image::Shared);
    if is_program && options.semantics.math.is_unsafe {
        command.args(start_files(&["crtfastmath.o"])?);
    }
    command.args(start_files(
        link.precision_file.filter(|_| is_program).as_slice(),
    )?);
    command.args(start_files(after)?);
    Ok(command)
}

/// Under `-pg`, a program starts in code that also starts the profiler.
fn profiled<'a>(start_file: &'a str, options: &Options) -> &'a str {
    match start_file {
        _ if options.codegen.profiling == quad_codegen::Profiling::None => start_file,
        "crt1.o" | "Scrt1.o" => "gcrt1.o",
        "rcrt1.o" => "grcrt1.o",
        _ => start_file,
    }
}

/// Whether the command line gives the linker more than files and libraries.
pub fn has_users_options(options: &Options) -> bool {
    options.inputs.iter().any(|input| match input {
        Input::LinkerArgument(argument) => !argument.as_encoded_bytes().starts_with(b"-l"),
        Input::Source(_) | Input::Linkable(_) => false,
    })
}

fn default_libraries(link: &Link) -> Vec<&'static str> {
    let libc: &[&str] = if link.has_threads {
        &["-lpthread", "-lc"]
    } else {
        &["-lc"]
    };
    if link.is_static || link.has_static_libgcc {
        return [
            &["--start-group", "-lgcc", "-lgcc_eh"],
            libc,
            &["--end-group"],
        ]
        .concat();
    }
    let libgcc: &[&str] = &[
        "-lgcc",
        "--push-state",
        "--as-needed",
        "-lgcc_s",
        "--pop-state",
    ];
    [libgcc, libc, libgcc].concat()
}
