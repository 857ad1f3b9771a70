//! Errors and warnings as values.

use std::fmt;

use quad_base::{Loc, Session, Severity, Style};

/// An error or a warning. It displays as the command line prints it, with its line of source.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// False for a warning.
    pub is_error: bool,
    /// One sentence, without the place.
    pub message: String,
    /// Missing if it is about no place in the source.
    pub location: Option<Location>,
    text: String,
}

/// A place in the source.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The name that the source was given, or a header's path.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in characters.
    pub column: u32,
}

/// What was asked for, with the warnings that came up on the way.
#[derive(Debug)]
#[non_exhaustive]
pub struct Output<T> {
    /// The product.
    pub value: T,
    /// In the order in which they were found.
    pub warnings: Vec<Diagnostic>,
}

/// Why something could not be done.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    diagnostics: Vec<Diagnostic>,
}

impl Diagnostic {
    pub(crate) fn new(
        is_error: bool,
        message: &str,
        loc: Loc,
        session: &Session,
        text: String,
    ) -> Diagnostic {
        let location = session.sources.position(loc).map(|at| Location {
            file: at.file.into(),
            line: at.line,
            column: at.column,
        });
        Diagnostic {
            is_error,
            message: message.into(),
            location,
            text,
        }
    }

    pub(crate) fn all_of(session: &Session) -> Vec<Diagnostic> {
        let convert = |own: &quad_base::Diagnostic| {
            Diagnostic::new(
                own.severity == Severity::Error,
                &own.message,
                own.span.start,
                session,
                own.render(session, Style::Plain),
            )
        };
        session.diagnostics().iter().map(convert).collect()
    }
}

impl<T> Output<T> {
    /// A stage's product, unless the session has errors.
    pub(crate) fn of(value: Option<T>, session: &Session) -> Result<Output<T>, Error> {
        let diagnostics = Diagnostic::all_of(session);
        match value.filter(|_| !session.has_errors()) {
            Some(value) => Ok(Output {
                value,
                warnings: diagnostics,
            }),
            None => Err(Error { diagnostics }),
        }
    }
}

impl Error {
    pub(crate) fn new(message: impl fmt::Display) -> Error {
        let message = message.to_string();
        Error::of(Diagnostic {
            is_error: true,
            location: None,
            text: format!("error: {message}\n"),
            message,
        })
    }

    pub(crate) fn of(diagnostic: Diagnostic) -> Error {
        Error {
            diagnostics: vec![diagnostic],
        }
    }

    pub(crate) fn from_driver(error: quad_driver::Error) -> Error {
        Error::new(error.to_string().trim_start_matches("error: "))
    }

    /// The errors, and any warnings among them.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics
            .iter()
            .try_for_each(|diagnostic| diagnostic.fmt(formatter))
    }
}

impl std::error::Error for Error {}
