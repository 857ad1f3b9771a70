//! Errors and warnings as values.

use std::fmt;

use quad_base::{Loc, Session, Severity, Style};
use quad_driver::Outcome;
use quad_inspect::c::Shown;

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

    fn of(own: &quad_base::Diagnostic, session: &Session) -> Diagnostic {
        let is_error = own.severity == Severity::Error;
        let text = own.render(session, Style::Plain);
        Diagnostic::new(is_error, &own.message, own.span.start, session, text)
    }

    pub(crate) fn all_of(session: &Session) -> Vec<Diagnostic> {
        let diagnostics = session.diagnostics().iter();
        diagnostics
            .map(|own| Diagnostic::of(own, session))
            .collect()
    }
}

impl<T> Output<T> {
    /// A stage's product, unless the session has errors.
    pub(crate) fn of(value: Option<T>, session: &Session) -> Result<Output<T>, Error> {
        Output::unless_errors(value, Diagnostic::all_of(session))
    }

    pub(crate) fn of_outcome(outcome: Outcome<T>) -> Result<Output<T>, Error> {
        Output::of(outcome.value, &outcome.session)
    }

    pub(crate) fn of_view(shown: Shown<T>) -> Result<Output<T>, Error> {
        let diagnostics = shown
            .diagnostics()
            .map(|own| Diagnostic::of(own, shown.session))
            .collect();
        Output::unless_errors(shown.value.ok(), diagnostics)
    }

    fn unless_errors(value: Option<T>, diagnostics: Vec<Diagnostic>) -> Result<Output<T>, Error> {
        let has_errors = diagnostics.iter().any(|diagnostic| diagnostic.is_error);
        match value {
            Some(value) if !has_errors => Ok(Output {
                value,
                warnings: diagnostics,
            }),
            _ => Err(Error { diagnostics }),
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
        for diagnostic in &self.diagnostics {
            diagnostic.fmt(formatter)?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}
