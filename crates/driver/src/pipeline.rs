//! Takes one source file through the stages of the compiler.

use std::io;
use std::path::Path;

use quad_base::{Diagnostic, FileOrigin, Loc, Session, Text};
use quad_c_frontend::Parser;
use quad_c_preprocess::{Dependency, Preprocessor};
use quad_codegen::{Output, Product};
use quad_ir::{Function, Module, Program};

use crate::workers::{self, Failure};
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
}

impl<'a> Pipeline<'a> {
    pub fn open(source: &Source, options: &'a Options) -> Result<Self, Error> {
        let (name, bytes) = match source.path == Path::new("-") {
            true => ("<stdin>".into(), quad_c_preprocess::read_all(io::stdin(), 0)),
            false => (source.path.to_string_lossy(), quad_c_preprocess::read_file(&source.path)),
        };
        let text = bytes
            .and_then(quad_c_preprocess::source_text)
            .map_err(|error| Error::io("read", Path::new(&*name), &error))?;
        Ok(Self::new(name.into(), text, source.language, options))
    }

    pub fn new(name: String, text: Text, language: Language, options: &'a Options) -> Self {
        let mut session = Session::default();
        session.warnings = options.warnings.clone();
        Self { session, dependencies: Vec::new(), options, name, language, text }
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
            language,
            features: quad_c_frontend::FEATURES,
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

    /// Finds every error, and makes nothing.
    pub fn check(&mut self) -> Option<()> {
        self.stream(&mut drop).map(drop)
    }

    pub fn ir(&mut self) -> Option<Program> {
        let mut functions = Vec::new();
        self.stream(&mut |function| functions.push(function)).map(|module| Program { module, functions })
    }

    /// Hands over each function as soon as it is IR, and returns the rest of the program.
    fn stream(&mut self, consume: &mut dyn FnMut(Function)) -> Option<Module> {
        if self.language == Language::Ir {
            let file = self.session.sources.add_file(self.name.clone(), self.text.clone(), FileOrigin::default())?;
            let Program { module, functions } = quad_ir::text::parse(file, &mut self.session)?;
            functions.into_iter().for_each(consume);
            return Some(module);
        }
        let (frontend, lowering) = (self.options.frontend(), self.options.lowering());
        let parser = Parser::new(self.preprocessor(), &mut self.session, frontend);
        let lowered = quad_c_lower::lower(parser, lowering, consume);
        self.dependencies = lowered.preprocessor.dependencies().to_vec();
        self.unless_errors(lowered.module)
    }

    /// An object or assembly text, made on as many threads as `threads` says if the file is large.
    pub fn code(&mut self, product: Product, threads: impl Fn() -> usize) -> Option<Output> {
        let options = quad_codegen::Options { product, ..self.options.codegen };
        let (module, outcomes) = workers::compile_all(options, threads, |consume| self.stream(consume));
        let (module, mut functions) = (module?, Vec::with_capacity(outcomes.len()));
        for outcome in outcomes {
            match outcome {
                Ok(function) => functions.push(function),
                Err(Failure::Refused(diagnostic)) => self.session.report(*diagnostic),
                Err(Failure::Panicked(global, loc)) => {
                    self.internal_error(loc, &format!("'{}'", module.globals[global].name))
                }
            }
        }
        self.unless_errors(())?;
        let file_name = Path::new(&self.name).file_name().unwrap_or_default().to_string_lossy();
        quad_codegen::join(&module, &functions, &file_name, &options)
            .map_err(|diagnostic| self.session.report(diagnostic))
            .ok()
    }

    fn internal_error(&mut self, loc: Loc, subject: &str) {
        let diagnostic = Diagnostic::error(loc, format!("internal error while compiling {subject}"));
        self.session.fatal(diagnostic.with_help("this is a bug in Quad; please report it, with the output of '-E'"));
    }
}
