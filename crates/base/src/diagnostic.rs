//! Diagnostics as values.

use crate::{Span, Warning};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Warning,
    Error,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// Starts in lower case, has no full stop, and quotes the user's text in 'single quotes'.
    pub message: String,
    /// Starts at [`Loc::NONE`](crate::Loc::NONE) if the diagnostic is about no place in the source.
    pub span: Span,
    /// The warning whose flag controls this diagnostic.
    pub warning: Option<Warning>,
    pub notes: Vec<Note>,
    /// What to do about it.
    pub help: Option<String>,
    /// The cure, where it is certain.
    pub edit: Option<Edit>,
}

/// A change within one line of a file. An empty span inserts, and an empty text deletes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

/// Another place that explains a diagnostic.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    pub message: String,
    pub span: Span,
}

impl Diagnostic {
    pub fn error(span: impl Into<Span>, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            span: span.into(),
            warning: None,
            notes: Vec::new(),
            help: None,
            edit: None,
        }
    }

    pub fn warning(span: impl Into<Span>, message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Warning,
            ..Self::error(span, message)
        }
    }

    /// A warning that a flag controls.
    pub fn named(warning: Warning, span: impl Into<Span>, message: impl Into<String>) -> Self {
        Self {
            warning: Some(warning),
            ..Self::warning(span, message)
        }
    }

    /// Text that came from a macro gets no edit, since the macro has other uses.
    #[must_use]
    pub fn with_edit(mut self, span: Span, text: impl Into<String>) -> Self {
        if !span.start.is_expanded() {
            let text = text.into();
            self.edit = Some(Edit { span, text });
        }
        self
    }

    #[must_use]
    pub fn with_note(mut self, span: impl Into<Span>, message: impl Into<String>) -> Self {
        self.notes.push(Note {
            message: message.into(),
            span: span.into(),
        });
        self
    }

    #[must_use]
    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self {
            help: Some(help.into()),
            ..self
        }
    }
}
