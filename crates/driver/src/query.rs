//! Answers the questions that people and build systems ask of a compiler.

use std::path::{Path, PathBuf};

use quad_base::os_text;

use crate::toolchain::{self, Names, Toolchain};
use crate::{Interrupts, Options, Query, header_copies};

/// The gcc whose language and flags Quad follows.
pub const GCC_VERSION: &str = "12.2.0";
const VERSION: &str = env!("CARGO_PKG_VERSION");

const HELP: &str = "\
Usage: quadcc [OPTIONS] FILES

Compiles C for Linux on x86-64 or AArch64, with gcc's options.

  -o FILE          Write the output to FILE
  -c               Make objects, and do not link
  -S               Make assembly
  -E               Only preprocess
  -fsyntax-only    Only check
  -I DIR           Look for headers in DIR
  -D NAME[=VALUE]  Define a macro; -U NAME removes one
  -l NAME, -L DIR  Link with a library; look for libraries in DIR
  -std=STANDARD    c89 to c23, or gnu89 to gnu23 (default: gnu17)
  -O0, -O1, -O2    Choose the level of optimisation
  -g               Describe the program for debuggers
  -Wall, -Wextra   Give more warnings; -w gives none, and -Werror makes them fatal
  -shared, -fPIC   Make a shared library, and code for one
  -static          Link statically
  --target=x86_64-apple-darwin
                   With -c or -S, write for macOS
  -MD, -MMD        Also write a rule for make
  -v               Show the commands that are run
  @FILE            Read more arguments from FILE

The manual, docs/c.md, lists every option.";

pub fn answer(query: &Query, options: &Options, interrupts: &Interrupts) -> String {
    let list = |folders: &[PathBuf]| {
        folders
            .iter()
            .map(|folder| format!("{}/", os_text::from_os(folder)))
            .collect::<Vec<_>>()
            .join(":")
    };
    match query {
        Query::Help => HELP.into(),
        // Meson takes a compiler to be like gcc only if this text has the name of gcc's publisher in it.
        Query::Version => format!(
            "quadcc (compatible with GCC {GCC_VERSION}) {VERSION}\nQuad takes gcc's options, but is not from the Free Software Foundation."
        ),
        Query::Target => options.codegen.target.triple().into(),
        Query::Multiarch => Names::of(options.codegen.target).multiarch.into(),
        Query::Fact(fact) => (*fact).into(),
        Query::FileName(name) => {
            let path = own_header_path(name, interrupts)
                .or_else(|| Toolchain::find(options).file(name))
                .unwrap_or_else(|| os_text::to_os(name).into());
            os_text::from_os(path)
        }
        Query::ProgramName(name) => os_text::from_os(toolchain::program(name, options)),
        Query::SearchFolders => {
            format!(
                "programs: ={}\nlibraries: ={}",
                list(&options.link.tool_folders),
                list(&Toolchain::find(options).library_folders)
            )
        }
        Query::Sysroot => os_text::from_os(options.sysroot.clone().unwrap_or_default()),
    }
}

/// For `include` and for `include/stddef.h`, which are beside gcc's libraries.
fn own_header_path(name: &str, interrupts: &Interrupts) -> Option<PathBuf> {
    let header = Path::new(name).strip_prefix("include").ok()?;
    let mut path = header_copies::folder(interrupts)?;
    path.extend(header);
    path.exists().then_some(path)
}

/// What `-v` begins with. Scripts that find no line starting with `gcc version` take it that there is no `-O` either.
/// Others take whatever follows the word "version", so only that line has it.
pub fn banner(options: &Options) -> String {
    let target = options.codegen.target.triple();
    format!(
        "Target: {target}\nThread model: posix\nquadcc {VERSION}\ngcc version {GCC_VERSION} compatible (Quad {VERSION})\n"
    )
}

/// The search path for headers, in the words that CMake and editors look for.
pub fn search_list(options: &Options, interrupts: &Interrupts) -> String {
    let path = &options.preprocessor.search_path;
    let lines = |folders: &[PathBuf]| -> String {
        folders
            .iter()
            .filter(|folder| folder.is_dir())
            .map(|folder| format!(" {}\n", os_text::from_os(folder)))
            .collect()
    };
    let mut own = Vec::new();
    if !path.omits_own_headers {
        own.extend(header_copies::folder(interrupts));
    }
    let quoted = lines(&path.quoted);
    let bracketed = [&path.user, &path.system, &own, &path.library]
        .map(|folders| lines(folders))
        .concat();
    format!(
        "#include \"...\" search starts here:\n{quoted}#include <...> search starts here:\n{bracketed}End of search list.\n"
    )
}
