//! Compiles a program for the VM, against the VM's own C library.

mod sources;

use std::path::{Path, PathBuf};

use quad_base::files::Files;
use quad_base::{Session, os_text, parallel};
use quad_c_preprocess::MacroFlag;
use quad_fault::Checks;
use quad_ir::Program;
use quad_target::Target;
use quad_vm::{Image, Report};

use self::sources::{Confined, LIBRARY_FOLDER};
use crate::{Compilation, Error, Input, Options, toolchain};

/// The libraries that may be named, since the VM's own stands for them.
const OWN_LIBRARIES: &[&str] = &["-lm", "-lc"];

/// A source's diagnostics, and its IR unless it has errors.
pub type Lowered = (Session, Option<Program>);

pub struct Compiler {
    options: Options,
    files: Confined,
}

impl Compiler {
    /// Sources can include what is under their own folders, under those of `-I`, and under `folders`.
    pub fn new(options: &Options, folders: &[PathBuf]) -> Result<Compiler, Error> {
        let mut compiler = Compiler::with_own_headers(options, folders)?;
        adapt(&mut compiler.options);
        Ok(compiler)
    }

    /// The same headers, but the target and the level of `options`. It shows native code where there is no system.
    pub fn with_own_headers(options: &Options, folders: &[PathBuf]) -> Result<Compiler, Error> {
        options.refuse_assembler_arguments()?;
        for input in &options.inputs {
            match input {
                Input::Source(source) if source.language.is_assembly() => {
                    return Err(native_only(format!(
                        "the VM cannot run the assembly in '{}'",
                        source.path.display()
                    )));
                }
                Input::Linkable(path) => {
                    return Err(native_only(format!(
                        "the VM cannot load '{}'",
                        path.display()
                    )));
                }
                Input::LinkerArgument(argument)
                    if !OWN_LIBRARIES.iter().any(|own| argument == own) =>
                {
                    return Err(native_only(format!(
                        "the VM has no linker or libraries for '{}'",
                        argument.display()
                    )));
                }
                _ => {}
            }
        }

        let mut options = options.clone();
        let of_system =
            toolchain::header_folders(options.codegen.target, options.sysroot.as_deref());
        let search = &mut options.preprocessor.search_path;
        search.library.retain(|folder| !of_system.contains(folder));
        let mut allowed = [
            folders,
            &search.quoted,
            &search.user,
            &search.system,
            &search.library,
        ]
        .concat();
        search.library.insert(0, LIBRARY_FOLDER.into());
        allowed.extend(
            options
                .preprocessor
                .forced_includes
                .iter()
                .map(|name| PathBuf::from(os_text::to_os(name))),
        );
        for source in options.sources() {
            allowed.extend([
                source.path.clone(),
                source.path.parent().unwrap_or(Path::new("")).into(),
            ]);
        }
        let allowed = allowed
            .iter()
            .filter_map(|path| options.files.canonical(&Path::new(".").join(path)))
            .collect();
        let files = Confined {
            files: options.files.clone(),
            allowed,
            ..Confined::default()
        };
        options.files = Files::new(files.clone());
        Ok(Compiler { options, files })
    }

    /// Also describes scopes, for a debugger or a picture of memory.
    #[must_use]
    pub fn with_scopes(mut self) -> Compiler {
        self.options.debug.is_on = true;
        self
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn lower(&self, compilation: Compilation) -> Lowered {
        let mut lowered = compilation.into_lowered();
        self.files.explain(&mut lowered.session);
        (lowered.session, lowered.value)
    }

    pub fn lower_all(&self) -> Result<Vec<Lowered>, Error> {
        let sources = Vec::from_iter(self.options.sources());
        if sources.is_empty() {
            return Err(Error::new("there is no C source to run"));
        }
        // Asking how many processors there are takes a while.
        let threads = if sources.len() > 1 {
            self.options.thread_count()
        } else {
            1
        };
        let lower = |source| Ok(self.lower(Compilation::open(source, &self.options)?));
        parallel::map(sources, threads, lower).into_iter().collect()
    }
}

/// The VM is one machine on every host, and runs a program as it is written.
fn adapt(options: &mut Options) {
    options.is_checked = true;
    options.checking.checks = options.checking.checks | Checks::USUAL;
    options.codegen.target = Target::X86_64_LINUX;
    options.codegen.level = quad_codegen::Level::Unoptimized;
    let macros = &mut options.preprocessor.implied_macros;
    macros
        .retain(|flag| !matches!(flag, MacroFlag::Define(name) if name.starts_with("__OPTIMIZE")));
    macros
        .extend(["__QUAD_VM__", "__STDC_NO_THREADS__"].map(|name| MacroFlag::Define(name.into())));
    options.preprocessor.target = Target::X86_64_LINUX;
}

/// Links a program's files with the library. See [`Image::link`].
pub fn link(files: Vec<(Session, Program)>, marks_lines: bool) -> (Image, Option<Report>) {
    let mut options = Options {
        files: Files::new(Confined::default()),
        ..Options::default()
    };
    options.preprocessor.search_path.library = vec![LIBRARY_FOLDER.into()];
    options.semantics.math.omits_errno = true;
    options.warnings.silent = true;
    adapt(&mut options);
    let compile = |name: &str, text: &str| match Compilation::from_bytes(
        &format!("{LIBRARY_FOLDER}/{name}"),
        text.into(),
        &options,
    ) {
        Ok(compilation) => {
            let lowered = compilation.into_lowered();
            (lowered.session, lowered.value)
        }
        Err(_) => (Session::default(), None),
    };
    Image::link(files, &compile, marks_lines)
}

fn native_only(message: String) -> Error {
    Error::new(message).with_help("plain 'quad run' links objects and the system's libraries")
}
