//! Failures that are not kept in a session, most of which have no place in the source.

use std::path::Path;
use std::{fmt, io};

use quad_base::{Diagnostic, Loc, Session, Style, os_text, text};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Error {
    Message(Box<Diagnostic>),
    /// The diagnostics have been written already, or nobody is reading them.
    Reported,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Error::Message(Box::new(Diagnostic::error(Loc::NONE, message)))
    }

    pub fn io(verb: &str, path: &Path, error: &io::Error) -> Self {
        if error.kind() == io::ErrorKind::BrokenPipe {
            return Error::Reported;
        }
        Self::new(format!(
            "cannot {verb} '{}': {}",
            os_text::from_os(path),
            text::describe_io_error(error)
        ))
    }

    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        if let Error::Message(diagnostic) = &mut self {
            diagnostic.help = Some(help.into());
        }
        self
    }

    pub fn render(&self, style: Style) -> String {
        match self {
            Error::Message(diagnostic) => diagnostic.render(&Session::default(), style),
            Error::Reported => String::new(),
        }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error::Message(Box::new(diagnostic))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.render(Style::Plain).trim_end())
    }
}

impl std::error::Error for Error {}
