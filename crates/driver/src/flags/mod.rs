//! Reads a gcc command line. Its flags do not fit an ordinary argument parser, so a table describes them.

mod aarch64;
mod implied;
mod inert;
mod long_names;
mod math;
mod other_languages;
mod processors;
mod response_file;
mod sanitize;
mod specs;
mod table;
mod x86;

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use quad_base::os_text;
use quad_codegen::RelocationModel;
use quad_opt::PASSES;
use quad_target::{Processor, Target};

use crate::{Error, Goal, Input, Language, Options, Source};
pub use math::Math;
use table::{FLAGS, Form};

/// What gcc would compile as C++, or as another language that Quad does not know.
const FOREIGN_EXTENSIONS: &[&str] = &[
    "cc", "cp", "cxx", "cpp", "CPP", "c++", "C", "ii", "hh", "hpp", "m", "mm", "f", "f90",
];

/// The options so far, and the flags whose effect depends on others.
#[derive(Default)]
struct Reader {
    options: Options,
    pending: VecDeque<OsString>,
    /// `-x`
    language: Option<String>,
    /// `-idirafter`
    last_folders: Vec<PathBuf>,
    /// `-isysroot`
    header_root: Option<PathBuf>,
    /// `-fpic` or `-fpie`, rather than `-fPIC` or `-fPIE`.
    has_small_tables: bool,
    is_preprocessed: bool,
    /// `-Wp,` and `-Xpreprocessor`, whose words are read after all other flags.
    preprocessor_words: VecDeque<OsString>,
    /// The last `-O` was `-Ofast`.
    is_fast_level: bool,
    math_flags: Vec<(math::Change, bool)>,
    sanitizers: sanitize::Flags,
    /// `-fstrict-aliasing`, which matters only to its warning.
    strict_aliasing: Option<bool>,
    /// `-funwind-tables`
    wants_unwind_tables: bool,
    /// `--param ssp-buffer-size=`
    smallest_protected_buffer: Option<u32>,
    /// Flags like `-mavx2` and `-mno-avx`, without the `-m`.
    feature_options: Vec<String>,
    x86: x86::Flags,
    /// `-specs=`
    spec_files: Vec<PathBuf>,
}

impl Options {
    /// Whether `--target=` takes this.
    pub fn is_target(triple: &str) -> bool {
        Target::from_triple(triple).is_some()
    }

    /// Reads `arguments`, which do not include the program's name, and the environment variables that gcc reads.
    pub fn parse(
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Result<Options, Error> {
        let pending = response_file::expand(arguments.into_iter().map(Into::into).collect())?;
        let mut reader = Reader {
            pending,
            ..Reader::default()
        };
        reader.options.codegen.target = named_target(&reader.pending).unwrap_or(Target::HOST);
        reader.options.arguments = reader.pending.clone().into();
        reader.read_pending()?;
        reader.read_specs()?;
        while !reader.preprocessor_words.is_empty() {
            reader.pending.append(&mut reader.preprocessor_words);
            reader.read_pending()?;
        }
        reader.finish()
    }
}

impl Reader {
    fn read_pending(&mut self) -> Result<(), Error> {
        while let Some(argument) = self.pending.pop_front() {
            match argument.as_encoded_bytes() {
                [b'-', _, ..] => self.flag(&argument)?,
                _ => self.input(argument.into())?,
            }
        }
        Ok(())
    }

    /// Makes these flags the next to be read.
    fn read_next(&mut self, flags: &[&str]) {
        for &flag in flags.iter().rev() {
            self.pending.push_front(flag.into());
        }
    }

    fn read_specs(&mut self) -> Result<(), Error> {
        for path in std::mem::take(&mut self.spec_files) {
            let given = Vec::from_iter(self.options.arguments.iter().map(os_text::from_os));
            let added = specs::read(&path, &given)?;
            self.pending
                .extend(added.iter().map(|flag| os_text::to_os(flag)));
        }
        self.read_pending()?;
        match self.spec_files.first() {
            Some(_) => Err(Error::new("a file of specs cannot name another")),
            None => Ok(()),
        }
    }

    fn flag(&mut self, argument: &OsStr) -> Result<(), Error> {
        let text = os_text::from_os(argument);
        let own = match self.options.codegen.target.processor {
            // Its flags are rows of a table, which is searched below.
            Processor::X86_64 => None,
            Processor::Aarch64 => aarch64::claim(self, &text),
        };
        if let Some(result) = own {
            return result;
        }
        let (positive, is_on) = match text.split_at_checked(2) {
            Some((kind @ ("-f" | "-m"), rest)) if let Some(name) = rest.strip_prefix("no-") => {
                (format!("{kind}{name}"), false)
            }
            _ => (text.to_string(), true),
        };
        let matches = |&&(name, form): &&(&str, Form)| match form {
            Form::Alone(_) | Form::Separate(_) | Form::Refused => text == name,
            Form::Switch(_) => positive == name,
            Form::Joined(_) | Form::Either(_) => text.starts_with(name),
        };
        let Some(&(name, form)) = FLAGS
            .iter()
            .chain(x86::FLAGS)
            .filter(matches)
            .max_by_key(|(name, _)| name.len())
        else {
            return self.unlisted_flag(&text, &positive);
        };
        if self.x86.first.is_none() && x86::FLAGS.iter().any(|row| row.0 == name) {
            self.x86.first = Some(text.to_string());
        }
        let attached = text.get(name.len()..).unwrap_or_default();
        match form {
            Form::Alone(apply) => apply(self),
            Form::Switch(apply) => apply(self, is_on),
            Form::Joined(apply) => {
                if apply(self, attached).is_none() {
                    return self.unlisted_flag(&text, &positive);
                }
            }
            Form::Refused => return Err(unsupported(&text)),
            Form::Either(apply) if !attached.is_empty() => apply(self, os_text::to_os(attached)),
            Form::Either(apply) | Form::Separate(apply) => {
                let value = self
                    .pending
                    .pop_front()
                    .ok_or_else(|| Error::new(format!("'{name}' needs an argument")))?;
                apply(self, value);
            }
        }
        Ok(())
    }

    /// A flag that no table of effects has. `positive` is `flag` without any `no-`.
    fn unlisted_flag(&mut self, flag: &str, positive: &str) -> Result<(), Error> {
        if let Some(words) = long_names::shortened(flag) {
            self.read_next(&Vec::from_iter(words.iter().map(String::as_str)));
        } else if other_languages::contains(positive) {
            self.notice(format!("'{flag}' is for another language than C"));
        } else if inert::contains(flag, positive) {
            return Ok(());
        } else if let Some(short) = long_names::in_family(flag) {
            // The error names the flag as it was written.
            return self
                .flag(&os_text::to_os(&short))
                .map_err(|_| unsupported(flag));
        } else {
            return Err(unsupported(flag));
        }
        Ok(())
    }

    fn notice(&mut self, text: String) {
        if !self.options.notices.contains(&text) {
            self.options.notices.push(text);
        }
    }

    fn input(&mut self, path: PathBuf) -> Result<(), Error> {
        let is_foreign = path.extension().is_some_and(|extension| {
            FOREIGN_EXTENSIONS
                .iter()
                .any(|&foreign| extension == foreign)
        });
        let input = match self.named_language()?.or_else(|| Language::of(&path)) {
            Some(language) => Input::Source(Source { path, language }),
            None if is_foreign => {
                let error = Error::new(format!(
                    "'{}' is named as C++ or another language that Quad does not compile",
                    path.display()
                ));
                return Err(error.with_help("if it is C, put '-x c' before it"));
            }
            None => Input::Linkable(path),
        };
        self.options.inputs.push(input);
        Ok(())
    }

    fn named_language(&self) -> Result<Option<Language>, Error> {
        let Some(name) = &self.language else {
            return Ok(None);
        };
        match Language::named(name) {
            None => Err(Error::new(format!(
                "Quad does not compile the language '{name}'"
            ))),
            known => Ok(known),
        }
    }

    fn stop_at(&mut self, goal: Goal) {
        self.options.goal = self.options.goal.min(goal);
    }

    fn pass_to_linker(&mut self, arguments: impl IntoIterator<Item = impl Into<OsString>>) {
        self.options.inputs.extend(
            arguments
                .into_iter()
                .map(|argument| Input::LinkerArgument(argument.into())),
        );
    }

    fn set_relocation_model(
        &mut self,
        model: RelocationModel,
        is_on: bool,
        has_small_tables: bool,
    ) {
        self.options.codegen.relocation_model = if is_on {
            model
        } else {
            RelocationModel::Static
        };
        self.has_small_tables = has_small_tables;
    }

    fn pass_to_preprocessor(&mut self, word: &str) {
        self.preprocessor_words.push_back(os_text::to_os(word));
        // The preprocessor's own `-MD` takes the file's name.
        if matches!(word, "-MD" | "-MMD") {
            self.preprocessor_words.push_back("-MF".into());
        }
    }

    fn change_math(&mut self, is_on: bool, change: math::Change) {
        self.math_flags.push((change, is_on));
    }

    fn finish(mut self) -> Result<Options, Error> {
        let goal = self.options.goal;
        for input in &mut self.options.inputs {
            match input {
                Input::Linkable(path) if path == Path::new("-") && goal > Goal::Preprocessed => {
                    return Err(Error::new("reading standard input needs '-E' or '-x c'"));
                }
                Input::Linkable(path) if path == Path::new("-") => {
                    *input = Input::Source(Source {
                        path: "-".into(),
                        language: Language::C,
                    })
                }
                Input::Source(source) if self.is_preprocessed && source.language == Language::C => {
                    source.language = Language::PreprocessedC
                }
                _ => {}
            }
        }
        if self.options.preprocessor.allows_missing_headers && goal != Goal::Dependencies {
            return Err(Error::new("'-MG' needs '-M' or '-MM'"));
        }
        self.options.warnings.silent |= goal == Goal::Dependencies;
        self.options.warnings.has_strict_aliasing =
            self.strict_aliasing.unwrap_or(self.options.optimizes());
        self.options.language = self.named_language()?;
        x86::complete(&mut self)?;
        implied::complete_semantics(&mut self);
        implied::complete_codegen(&mut self)?;
        self.options.preprocessor.implied_macros = implied::macros(&self);
        sanitize::complete(&mut self)?;
        sanitize::add_macros(&mut self.options);
        implied::widen_stack_protector(&mut self);
        implied::complete_optimizer(&mut self.options);
        implied::read_environment(&mut self)?;
        Ok(self.options)
    }
}

/// The target decides what other flags mean, wherever they stand, so it is found first.
fn named_target(arguments: &VecDeque<OsString>) -> Option<Target> {
    let mut triple = None;
    let mut words = arguments.iter().filter_map(|word| word.to_str());
    while let Some(word) = words.next() {
        triple = match word {
            "-target" => words.next(),
            _ => word.strip_prefix("--target=").or(triple),
        };
    }
    Target::from_triple(triple?)
}

/// A `pattern` that ends in `*` stands for all that start like it.
fn is_match(pattern: &str, text: &str) -> bool {
    match pattern.strip_suffix('*') {
        Some(start) => text.starts_with(start),
        None => text == pattern,
    }
}

fn unsupported(flag: &str) -> Error {
    let error = Error::new(format!("unrecognized or unsupported option '{flag}'"));
    match flag {
        "-mx32" => error.with_help("Quad writes code only with 64-bit pointers"),
        "-I-" => error.with_help("use '-iquote' for the folders before it"),
        _ if flag.starts_with("--target=") => {
            error.with_help("the targets are x86_64-linux-gnu, aarch64-linux-gnu and x86_64-apple-darwin")
        }
        _ if flag.starts_with("-fsanitize=") => error.with_help(
            "the sanitizers are all, address, undefined and its parts, leak, memory, and each kind of fault",
        ),
        _ if flag.starts_with("-fdisable-pass=") => {
            let optional = PASSES.iter().filter(|pass| !pass.is_required());
            let names = Vec::from_iter(optional.map(|pass| pass.name));
            error.with_help(format!("the passes are {}", names.join(", ")))
        }
        _ => error,
    }
}
