//! Takes one source file through the stages of the compiler.

use std::collections::HashSet;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::time::Instant;

use quad_base::{Diagnostic, FileOrigin, Loc, Session, Text, limits, os_text, text};
use quad_c_frontend::{FunctionBody, Parser, Unit};
use quad_c_preprocess::{Dependency, Preprocessor};
use quad_codegen::{Debugging, Output, Product};
use quad_ir::{Function, Module, Program};
use quad_opt::Observer;

use crate::timing::Timings;
use crate::workers::{self, Failure, Outcome};
use crate::{Error, Language, Options, Source};

/// One source file on its way. Each stage gives `None` if the session has errors.
pub struct Pipeline<'a> {
    pub session: Session,
    /// The headers that the last stage read.
    pub dependencies: Vec<Dependency>,
    pub options: &'a Options,
    name: String,
    language: Language,
    text: Text,
    timings: Timings,
}

impl<'a> Pipeline<'a> {
    pub fn open(source: &Source, options: &'a Options) -> Result<Self, Error> {
        let (name, bytes) = match &options.snippet {
            Some(code) if source.language == Language::Snippet => {
                ("<snippet>".into(), Ok(code.clone().into_bytes()))
            }
            _ if source.path == Path::new("-") => (
                "<stdin>".into(),
                text::read_all(io::stdin(), 0, limits::FILE_SIZE),
            ),
            _ => (
                os_text::from_os(&source.path),
                text::read_file(&source.path, limits::FILE_SIZE),
            ),
        };
        let text = bytes
            .and_then(text::source_text)
            .map_err(|error| Error::io("read", os_text::to_os(&name).as_ref(), &error))?;
        Ok(Self::new(name, text, source.language, options))
    }

    /// Text that is in memory.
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
        let mut session = Session::default();
        session.warnings = options.warnings.clone();
        Self {
            session,
            dependencies: Vec::new(),
            options,
            name,
            language,
            text,
            timings: Timings::default(),
        }
    }

    /// The same file from the start, with a session of its own. Its locations are the same as this one's.
    pub fn again(&self) -> Self {
        Self::new(
            self.name.clone(),
            self.text.clone(),
            self.language,
            self.options,
        )
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    fn unless_errors<T>(&self, product: T) -> Option<T> {
        (!self.session.has_errors()).then_some(product)
    }

    pub fn preprocessor(&mut self) -> Preprocessor {
        let language = match self.language {
            Language::PreprocessedC => quad_c_preprocess::Language::PreprocessedC,
            Language::Assembly | Language::AssemblyWithCpp => quad_c_preprocess::Language::Assembly,
            _ => quad_c_preprocess::Language::C,
        };
        let options = quad_c_preprocess::Options {
            target: self.options.codegen.target,
            language,
            features: quad_c_frontend::FEATURES,
            is_snippet: self.language == Language::Snippet,
            ..self.options.preprocessor.clone()
        };
        Preprocessor::new(&self.name, self.text.clone(), &options, &mut self.session)
    }

    /// The text of `-E`.
    pub fn preprocess(&mut self) -> Option<Vec<u8>> {
        let mut preprocessor = self.preprocessor();
        let text = preprocessor.print(self.options.printing, &mut self.session);
        self.dependencies = preprocessor.dependencies().to_vec();
        self.unless_errors(text)
    }

    fn frontend(&self) -> quad_c_frontend::Options {
        quad_c_frontend::Options {
            is_snippet: self.language == Language::Snippet,
            ..self.options.frontend()
        }
    }

    /// The symbol table and the trees, with each function's definition.
    pub fn syntax(&mut self) -> Option<(Unit, Vec<FunctionBody>)> {
        if self.language == Language::Ir {
            self.session
                .error(Loc::NONE, "IR text has no syntax tree and no symbol table");
            return None;
        }
        let options = quad_c_frontend::Options {
            keeps_initializers: true,
            ..self.frontend()
        };
        let syntax = self.guarded(|this| {
            let mut parser = Parser::new(this.preprocessor(), &mut this.session, options);
            let bodies = std::iter::from_fn(|| parser.next_definition()).collect();
            (parser.finish().0, bodies)
        })?;
        self.unless_errors(syntax)
    }

    /// Finds every error, and makes nothing.
    pub fn check(&mut self) -> Option<()> {
        self.stream(&mut drop).map(drop)
    }

    /// The IR that the back end would get.
    pub fn ir(&mut self) -> Option<Program> {
        let mut program = self.lowered()?;
        if self.options.optimizes() {
            self.optimize(&mut program, self.options.thread_count())?;
        }
        Some(program)
    }

    /// The IR before any pass.
    pub fn lowered(&mut self) -> Option<Program> {
        let (start, mut functions) = (Instant::now(), Vec::new());
        let module = self.stream(&mut |function| functions.push(function))?;
        self.timings.end_stage("front end", start);
        Some(Program { module, functions })
    }

    fn optimize(&mut self, program: &mut Program, threads: usize) -> Option<()> {
        let start = Instant::now();
        let observer: Observer = &|pass, _, time| self.timings.add_pass(pass.name, time);
        let outcome = quad_opt::optimize(
            program,
            &self.options.optimizer,
            threads,
            self.options.reports_time.then_some(observer),
        );
        self.timings.end_stage("optimiser", start);
        outcome
            .map_err(|failure| {
                self.internal_error(failure.loc, &program.module.globals[failure.function].name)
            })
            .ok()
    }

    /// What `-ftime-report` prints.
    pub fn time_report(&self) -> String {
        if self.options.reports_time {
            self.timings.report(&self.name)
        } else {
            String::new()
        }
    }

    /// Hands over each function as soon as it is IR, and returns the rest of the program.
    fn stream(&mut self, consume: &mut dyn FnMut(Function)) -> Option<Module> {
        if self.language == Language::Ir {
            let file = self.session.sources.add_file(
                self.name.clone(),
                self.text.clone(),
                FileOrigin::default(),
            )?;
            let Program { module, functions } = quad_ir::text::parse(file, &mut self.session)?;
            functions.into_iter().for_each(consume);
            return Some(module);
        }
        let (frontend, lowering) = (self.frontend(), self.options.lowering());
        let lowered = self.guarded(|this| {
            quad_c_lower::lower(
                Parser::new(this.preprocessor(), &mut this.session, frontend),
                lowering,
                consume,
            )
        })?;
        self.dependencies = lowered.preprocessor.dependencies().to_vec();
        self.unless_errors(lowered.module)
    }

    /// An object or assembly text, made on as many threads as `threads` says if the file is large.
    pub fn code(&mut self, product: Product, threads: impl Fn() -> usize) -> Option<Output> {
        let options = quad_codegen::Options {
            product,
            ..self.options.codegen
        };
        let (module, outcomes) = match self.options.optimizes() {
            true => self.optimized_code(options, threads())?,
            false => self.streamed_code(options, threads)?,
        };
        let (start, mut functions) = (Instant::now(), Vec::with_capacity(outcomes.len()));
        for outcome in outcomes {
            match outcome {
                Ok(function) => functions.push(function),
                Err(Failure::Refused(diagnostic)) => self.session.report(*diagnostic),
                Err(Failure::Panicked(global, loc)) => {
                    self.internal_error(loc, &module.globals[global].name)
                }
            }
        }
        self.unless_errors(())?;
        let file_name = Path::new(&self.name)
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let debug =
            Some(&self.options.debug).filter(|debug| debug.is_on && self.language != Language::Ir);
        let folder = debug.map(|_| current_folder()).unwrap_or_default();
        let debugging = debug.map(|debug| Debugging {
            session: &self.session,
            version: debug.version(),
            path: &self.name,
            folder: &folder,
            prefix_map: &debug.prefix_map,
        });
        let output = quad_codegen::join(&module, &functions, &file_name, debugging, &options);
        self.timings.end_stage("output", start);
        output
            .map_err(|diagnostic| self.session.report(diagnostic))
            .ok()
    }

    fn streamed_code(
        &mut self,
        options: quad_codegen::Options,
        threads: impl Fn() -> usize,
    ) -> Option<(Module, Vec<Outcome>)> {
        let start = Instant::now();
        let (module, outcomes) =
            workers::compile_all(options, threads, |consume| self.stream(consume));
        self.timings.end_stage("front end and back end", start);
        Some((module?, outcomes))
    }

    fn optimized_code(
        &mut self,
        options: quad_codegen::Options,
        threads: usize,
    ) -> Option<(Module, Vec<Outcome>)> {
        let mut program = self.lowered()?;
        let beyond_limit = program
            .functions
            .iter()
            .skip(self.options.optimizer.function_limit.unwrap_or(usize::MAX));
        let plain: HashSet<_> = beyond_limit.map(|function| function.global).collect();
        self.optimize(&mut program, threads)?;
        let start = Instant::now();
        let outcomes = workers::compile_finished(program.functions, options, threads, |global| {
            !plain.contains(&global)
        });
        self.timings.end_stage("back end", start);
        Some((program.module, outcomes))
    }

    /// Runs the front end, and turns a panic in it into an error.
    fn guarded<T>(&mut self, stage: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let product = catch_unwind(AssertUnwindSafe(|| stage(self))).ok();
        if product.is_none() {
            let function = self
                .session
                .current_function
                .map(|(name, loc)| (self.session.names.text(name).into(), loc));
            let (name, loc) = function.unwrap_or((self.name.clone(), Loc::NONE));
            self.internal_error(loc, &name);
        }
        product
    }

    fn internal_error(&mut self, loc: Loc, function: &str) {
        let diagnostic =
            Diagnostic::error(loc, format!("internal error while compiling '{function}'"));
        self.session.fatal(
            diagnostic
                .with_help("this is a bug in Quad; please report it, with the output of '-E'"),
        );
    }
}

/// The shell's name for it if there is one, because that is what a build puts in `-fdebug-prefix-map=`.
fn current_folder() -> String {
    let real = std::env::current_dir().unwrap_or_default();
    let is_same =
        |path: &PathBuf| path.is_absolute() && path.canonicalize().is_ok_and(|path| path == real);
    let logical = std::env::var_os("PWD").map(PathBuf::from).filter(is_same);
    os_text::from_os(logical.unwrap_or(real))
}

#[cfg(test)]
mod tests {
    use quad_base::Style;

    use super::*;

    #[test]
    fn a_panic_is_reported_as_our_bug_in_the_current_function() {
        let options = Options::default();
        let mut pipeline = Pipeline::from_bytes("a.c", Vec::new(), &options).unwrap();
        let product: Option<()> = pipeline.guarded(|this| {
            this.session.current_function = Some((this.session.names.intern("main"), Loc::NONE));
            panic!("a bug")
        });
        let report = pipeline.session.render_diagnostics(Style::Plain);
        assert!(product.is_none() && pipeline.session.has_errors());
        assert!(report.starts_with(
            "error: internal error while compiling 'main'\nhelp: this is a bug in Quad"
        ));
    }
}
