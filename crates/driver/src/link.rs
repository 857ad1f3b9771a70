//! The linker's command line, and hints for its errors.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::options::Link;
use crate::toolchain::{self, Names, Toolchain};
use crate::{Error, Input, Options};

/// The functions of `libm`, without their `f` and `l` suffixes.
const MATH_FUNCTIONS: &str = "\
    acos acosh asin asinh atan atan2 atanh cabs carg cbrt ceil cexp clog cos cosh cpow csqrt erf erfc exp exp2 expm1 \
    fabs fdim feclearexcept fegetround fesetround fetestexcept floor fma fmax fmin fmod hypot ilogb lgamma llrint \
    llround log log10 log1p log2 logb lrint lround nan nearbyint nextafter pow remainder rint round sin sincos sinh \
    sqrt tan tanh tgamma trunc";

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

/// `inputs` are the objects, libraries and arguments of the command line, in its order.
pub fn command(inputs: &[OsString], output: &Path, options: &Options) -> Result<Command, Error> {
    let link = &options.link;
    let toolchain = Toolchain::find(options);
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

impl Options {
    /// Linking is most of the wait for a small program, and gold does it sooner. It binds some names of libraries
    /// otherwise than `ld` does, so it is taken only where there are none but the C library's.
    pub fn choose_quick_linker(&mut self) {
        let is_plain = |input: &Input| match input {
            Input::Source(source) => !source.language.is_assembly(),
            Input::LinkerArgument(argument) => argument == "-lm",
            Input::Linkable(_) => false,
        };
        let path = std::env::var_os("PATH").unwrap_or_default();
        if self.inputs.iter().all(is_plain)
            && self.codegen.target.processor == quad_target::Processor::X86_64
            && !self.semantics.has_common_symbols
            && self.link.tool_folders.is_empty()
            && std::env::split_paths(&path).any(|folder| folder.join("ld.gold").is_file())
        {
            self.link.flavour.get_or_insert_with(|| "gold".into());
        }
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

/// The symbols that the linker's `complaint` says have no definition.
pub fn undefined_names(complaint: &str) -> impl Iterator<Item = &str> {
    complaint.lines().filter_map(|line| {
        let (_, name) = line
            .split_once("undefined reference to ")
            .or_else(|| line.split_once("undefined symbol: "))?;
        Some(name.trim_matches(['`', '\'']))
    })
}

/// What to do about the linker's `complaint`, where that is obvious.
pub fn hint(complaint: &str, inputs: &[OsString]) -> Option<&'static str> {
    let is_math = |name: &str| {
        MATH_FUNCTIONS
            .split(' ')
            .any(|base| matches!(name.strip_prefix(base), Some("" | "f" | "l")))
    };
    let has_libm = inputs.iter().any(|input| input == "-lm");
    let mut hints = undefined_names(complaint).filter_map(|name| match name {
        "main" => Some(
            "a program needs a function called 'main'; to compile only a part of one, use '-c'",
        ),
        _ if is_math(name) && has_libm => Some("put '-lm' after the files that use it"),
        _ if is_math(name) => {
            Some("the mathematical functions are in a library of their own: add '-lm' at the end")
        }
        _ if name.starts_with("__quad_") => {
            Some("some of the objects are checked: give the same '-fsanitize=' when linking")
        }
        _ if name.starts_with("__gcov_") => {
            Some("some of the objects count their lines: give '--coverage' when linking")
        }
        _ if name.starts_with("__atomic_") => {
            Some("atomic operations on large objects need '-latomic' at the end")
        }
        _ => None,
    });
    hints.next().or_else(|| {
        let lacks_libc = complaint
            .lines()
            .any(|line| line.contains("cannot find -lc:") || line.ends_with("cannot find -lc"));
        lacks_libc.then_some(
            "install the C library: libc6-dev on Debian, glibc-devel and glibc-static on Fedora",
        )
    })
}
