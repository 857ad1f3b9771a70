//! Reads a gcc command line. Its flags do not fit an ordinary argument parser, so a table describes them.

mod implied;
mod permissions;
mod response_file;
mod table;

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use quad_codegen::RelocationModel;

use crate::{Error, Goal, Input, Language, Options, Source};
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
}

impl Options {
    /// Reads `arguments`, which do not include the program's name, and the environment variables that gcc reads.
    pub fn parse(
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Result<Options, Error> {
        let pending = response_file::expand(arguments.into_iter().map(Into::into).collect())?;
        let mut reader = Reader {
            pending,
            ..Reader::default()
        };
        while let Some(argument) = reader.pending.pop_front() {
            match argument.as_encoded_bytes() {
                [b'-', _, ..] => reader.flag(&argument)?,
                _ => reader.input(argument.into())?,
            }
        }
        reader.finish()
    }
}

impl Reader {
    fn flag(&mut self, argument: &OsStr) -> Result<(), Error> {
        let text = argument.to_string_lossy();
        let (positive, is_on) = match text.split_at_checked(2) {
            Some((kind @ ("-f" | "-m"), rest)) if let Some(name) = rest.strip_prefix("no-") => {
                (format!("{kind}{name}"), false)
            }
            _ => (text.to_string(), true),
        };
        let matches = |&&(name, form): &&(&str, Form)| match form {
            Form::Alone(_) | Form::Separate(_) => text == name,
            Form::Switch(_) => positive == name,
            Form::Joined(_) | Form::Either(_) => text.starts_with(name),
        };
        let Some(&(name, form)) = FLAGS
            .iter()
            .filter(matches)
            .max_by_key(|(name, _)| name.len())
        else {
            return permissions::check(&text, &positive);
        };
        let attached = text.get(name.len()..).unwrap_or_default();
        match form {
            Form::Alone(apply) => apply(self),
            Form::Switch(apply) => apply(self, is_on),
            Form::Joined(apply) => {
                apply(self, attached).ok_or_else(|| permissions::unsupported(&text))?
            }
            Form::Either(_) if text.contains(char::REPLACEMENT_CHARACTER) => {
                return Err(Error::new(format!(
                    "'{text}' is not UTF-8; give the value as a separate argument"
                )));
            }
            Form::Either(apply) if !attached.is_empty() => apply(self, attached.into()),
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

    fn input(&mut self, path: PathBuf) -> Result<(), Error> {
        let is_foreign = path.extension().is_some_and(|extension| {
            FOREIGN_EXTENSIONS
                .iter()
                .any(|&foreign| extension == foreign)
        });
        let named = |name: &String| {
            Language::named(name)
                .ok_or_else(|| Error::new(format!("Quad does not compile the language '{name}'")))
        };
        let input = match self
            .language
            .as_ref()
            .map(named)
            .transpose()?
            .or_else(|| Language::of(&path))
        {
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

    /// `-Wp,`: the preprocessor's own `-MD` takes the file's name.
    fn pass_to_preprocessor(&mut self, list: &str) {
        let words = list.split(',').flat_map(|word| {
            if matches!(word, "-MD" | "-MMD") {
                vec![word, "-MF"]
            } else {
                vec![word]
            }
        });
        words
            .rev()
            .for_each(|word| self.pending.push_front(word.into()));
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
        implied::complete_codegen(&mut self.options)?;
        self.options.preprocessor.implied_macros = implied::macros(&self);
        implied::complete_optimizer(&mut self.options);
        implied::read_environment(&mut self)?;
        Ok(self.options)
    }
}
