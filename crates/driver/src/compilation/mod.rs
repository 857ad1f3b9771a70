//! One input on its way through the compiler.
//!
//! ```text
//! text ─┬─ tokens
//!       ├─ syntax
//!       └─ lowered ─ optimised ─┬─ assembly, function by function
//!                               └─ code
//! ```
//!
//! A [`Compilation`] makes a stage when it is first asked for, and keeps it. The front end streams: it keeps no tokens,
//! and frees each tree once it is lowered. So tokens, syntax and IR each come from a reading of the text of their own,
//! with its own [`Session`]. Locations are the same in all three.
//!
//! The methods named `into_` make a final product. They use up the stages that are there and keep none, which lets `-O0`
//! compile each function as soon as it has been read.

mod back;
mod front;

use std::cell::OnceCell;
use std::io;
use std::path::Path;

use quad_base::{Diagnostic, Loc, Session, Text, files, limits, os_text, text};
use quad_c_frontend::{FunctionBody, Unit};
use quad_c_preprocess::{Dependency, Token};
use quad_codegen::{Assembly, Output, Product, Stage};
use quad_ir::Program;
use quad_opt::Remark;

use crate::timing::Timings;
use crate::{Error, Language, Options, Source};

pub struct Compilation<'a> {
    input: Input<'a>,
    tokens: OnceCell<Outcome<Vec<Token>>>,
    syntax: OnceCell<Outcome<Syntax>>,
    lowered: OnceCell<Outcome<Program>>,
    optimized: OnceCell<Result<(Program, Vec<Remark>), Diagnostic>>,
    selected: OnceCell<Vec<FunctionAssembly>>,
    allocated: OnceCell<Vec<FunctionAssembly>>,
}

/// What every stage starts from.
struct Input<'a> {
    options: &'a Options,
    name: String,
    language: Language,
    text: Text,
}

impl Input<'_> {
    fn side_path(&self, extension: &str) -> std::path::PathBuf {
        self.options
            .side_path(os_text::to_os(&self.name).as_ref(), extension)
    }
}

/// What a stage made, beside its diagnostics.
pub struct Outcome<T> {
    /// After errors, tokens and syntax are what the front end could make of the input. Later stages are missing.
    pub value: Option<T>,
    /// It has the diagnostics, and explains the value's names and locations.
    pub session: Session,
    /// The headers and resources that were read.
    pub dependencies: Vec<Dependency>,
    pub(crate) timings: Timings,
    /// What `-fopt-info` has asked the optimiser to tell.
    pub(crate) remarks: Vec<Remark>,
    pub(crate) side_files: Vec<SideFile>,
}

/// The extension and the bytes of a file that goes beside the product.
pub type SideFile = (&'static str, Vec<u8>);

impl<T> Outcome<T> {
    /// The value, unless there were errors.
    pub fn valid(&self) -> Option<&T> {
        if self.session.has_errors() {
            return None;
        }
        self.value.as_ref()
    }

    /// Goes on to the next stage, unless there were errors.
    pub fn and_then<U>(mut self, next: impl FnOnce(T, &mut Session) -> Option<U>) -> Outcome<U> {
        let value = match self.value {
            Some(value) if !self.session.has_errors() => next(value, &mut self.session),
            _ => None,
        };
        Outcome {
            value,
            session: self.session,
            dependencies: self.dependencies,
            timings: self.timings,
            remarks: self.remarks,
            side_files: self.side_files,
        }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Outcome<U> {
        self.and_then(|value, _| Some(change(value)))
    }
}

/// The symbol table and the trees.
pub struct Syntax {
    pub unit: Unit,
    pub bodies: Vec<FunctionBody>,
}

/// What the back end made of one function.
pub struct FunctionAssembly {
    /// Its position in [`Compilation::ir`].
    pub function: usize,
    pub assembly: Result<Assembly, Diagnostic>,
}

impl<'a> Compilation<'a> {
    pub fn open(source: &Source, options: &'a Options) -> Result<Self, Error> {
        let name;
        let bytes;
        if source.language == Language::Snippet
            && let Some(code) = &options.snippet
        {
            name = "<snippet>".into();
            bytes = Ok(code.clone().into_bytes());
        } else if source.path == Path::new("-") {
            name = "<stdin>".into();
            bytes = files::read_all(io::stdin(), 0, limits::FILE_SIZE);
        } else {
            name = os_text::from_os(&source.path);
            bytes = options.files.read(&source.path, limits::FILE_SIZE);
        }
        match bytes.and_then(text::source_text) {
            Ok(text) => Ok(Self::new(name, text, source.language, options)),
            Err(error) => Err(Error::io("read", os_text::to_os(&name).as_ref(), &error)),
        }
    }

    /// Starts on text that is at hand. What it includes is read from [`Options::files`].
    pub fn from_bytes(name: &str, bytes: Vec<u8>, options: &'a Options) -> Result<Self, Error> {
        let text =
            text::source_text(bytes).map_err(|error| Error::io("read", Path::new(name), &error))?;
        let language = options.language.unwrap_or(Language::C);
        if language.is_assembly() {
            return Err(Error::new(
                "assembly needs the system's assembler, which is not run here",
            ));
        }
        Ok(Self::new(name.into(), text, language, options))
    }

    pub fn new(name: String, text: Text, language: Language, options: &'a Options) -> Self {
        Compilation {
            input: Input {
                options,
                name,
                language,
                text,
            },
            tokens: OnceCell::new(),
            syntax: OnceCell::new(),
            lowered: OnceCell::new(),
            optimized: OnceCell::new(),
            selected: OnceCell::new(),
            allocated: OnceCell::new(),
        }
    }

    pub fn options(&self) -> &'a Options {
        self.input.options
    }

    pub fn is_snippet(&self) -> bool {
        self.input.language == Language::Snippet
    }

    pub fn name(&self) -> &str {
        &self.input.name
    }

    /// What the parser gets from the preprocessor.
    pub fn tokens(&self) -> &Outcome<Vec<Token>> {
        self.tokens.get_or_init(|| front::tokens(&self.input))
    }

    pub fn syntax(&self) -> &Outcome<Syntax> {
        self.syntax.get_or_init(|| front::syntax(&self.input))
    }

    /// The IR before any pass. Its session serves every later stage too.
    pub fn lowered(&self) -> &Outcome<Program> {
        self.lowered.get_or_init(|| front::lowered(&self.input, 1))
    }

    /// The IR that the back end gets.
    pub fn ir(&self) -> Result<&Program, Error> {
        let lowered = self.lowered().valid().ok_or(Error::Reported)?;
        let options = self.options();
        if !options.has_passes() {
            return Ok(lowered);
        }
        let optimized = self.optimized.get_or_init(|| {
            back::optimize(
                lowered.clone(),
                &self.lowered().session,
                options,
                options.thread_count(),
                &Timings::default(),
            )
        });
        match optimized {
            Ok((program, _)) => Ok(program),
            Err(diagnostic) => Err(diagnostic.clone().into()),
        }
    }

    /// The instructions of each function that has code, at a stage of the back end.
    pub fn assembly(&self, stage: Stage) -> Result<&[FunctionAssembly], Error> {
        let program = self.ir()?;
        let kept = match stage {
            Stage::Selected => &self.selected,
            Stage::Final => &self.allocated,
        };
        Ok(kept.get_or_init(|| back::assembly(program, self.options(), stage)))
    }

    /// The input as it is.
    pub fn into_text(self) -> Outcome<Vec<u8>> {
        front::read(&self.input, |_, _| Some(self.input.text.to_vec()))
    }

    /// The text of `-E`.
    pub fn into_preprocessed(self) -> Outcome<Vec<u8>> {
        self.preprocessed()
    }

    pub(crate) fn preprocessed(&self) -> Outcome<Vec<u8>> {
        front::preprocessed(&self.input)
    }

    /// Finds every error of the front end, and makes nothing.
    pub fn into_checked(self) -> Outcome<()> {
        self.into_module().map(drop)
    }

    /// The symbols and data, without the functions' bodies.
    pub fn into_module(mut self) -> Outcome<quad_ir::Module> {
        match self.lowered.take() {
            Some(lowered) => lowered.map(|program| program.module),
            None => front::stream(&self.input, || 1, &mut drop),
        }
    }

    /// The IR before any pass.
    pub fn into_lowered(mut self) -> Outcome<Program> {
        self.take_lowered(1)
    }

    /// The IR that the back end gets.
    pub fn into_ir(mut self) -> Outcome<Program> {
        let threads = self.options().thread_count();
        let lowered = self.take_lowered(threads);
        self.take_optimized(lowered, threads)
    }

    /// An object or assembly text, made on as many threads as `threads` says if the file is large.
    pub fn into_code(mut self, product: Product, threads: impl Fn() -> usize) -> Outcome<Output> {
        let needs_whole_program = self.options().has_passes() || self.options().coverage.is_on();
        if !needs_whole_program && self.lowered.get().is_none() {
            return back::streamed_code(&self.input, product, threads);
        }
        let threads = threads();
        let mut lowered = self.take_lowered(threads);
        if self.options().coverage.is_on() {
            back::add_coverage(&self.input, &mut lowered);
            self.optimized.take();
        }
        let unoptimized = back::beyond_function_limit(&lowered, self.options());
        let ir = self.take_optimized(lowered, threads);
        back::code(&self.input, ir, &unoptimized, product, threads)
    }

    fn take_lowered(&mut self, threads: usize) -> Outcome<Program> {
        self.lowered
            .take()
            .unwrap_or_else(|| front::lowered(&self.input, threads))
    }

    fn take_optimized(&mut self, lowered: Outcome<Program>, threads: usize) -> Outcome<Program> {
        let options = self.options();
        if !options.has_passes() {
            return lowered;
        }
        let timings = lowered.timings.clone();
        let optimized = lowered.and_then(|program, session| {
            let optimize = || back::optimize(program, session, options, threads, &timings);
            match self.optimized.take().unwrap_or_else(optimize) {
                Ok(program) => Some(program),
                Err(diagnostic) => {
                    session.fatal(diagnostic);
                    None
                }
            }
        });
        let remarks = optimized
            .value
            .as_ref()
            .map_or(Vec::new(), |(_, remarks)| remarks.clone());
        Outcome {
            remarks,
            ..optimized.map(|(program, _)| program)
        }
    }
}

fn internal_error(loc: Loc, function: &str) -> Diagnostic {
    Diagnostic::error(loc, format!("internal error while compiling '{function}'"))
        .with_help("this is a bug in Quad; please report it, with the output of '-E'")
}
