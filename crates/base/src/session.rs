//! What one compilation's stages share. There is no global state, so many can run at once.

use std::cmp::Ordering;

use crate::{
    Diagnostic, Files, Interner, Loc, Severity, SourceMap, Span, Style, Symbol, Warning,
    WarningLevel, WarningPolicy, limits,
};

#[derive(Default)]
pub struct Session {
    /// Where sources are read from.
    pub files: Files,
    pub sources: SourceMap,
    pub names: Interner,
    pub warnings: WarningPolicy,
    /// The function that the front end is working on, for the report if Quad itself fails.
    pub current_function: Option<(Symbol, Loc)>,
    diagnostics: Vec<Diagnostic>,
    error_count: usize,
    has_fatal_error: bool,
}

impl Session {
    /// Records a diagnostic. A warning is first dropped or made fatal, as the flags ask.
    #[cold]
    pub fn report(&mut self, mut diagnostic: Diagnostic) {
        if diagnostic.severity == Severity::Warning {
            match self.warnings.level(diagnostic.warning) {
                WarningLevel::Ignored => return,
                _ if self.sources.is_system(diagnostic.span.start) => return,
                WarningLevel::Warning => {}
                WarningLevel::Error => diagnostic.severity = Severity::Error,
            }
        }
        if diagnostic.severity == Severity::Warning {
            match (self.diagnostics.len() - self.error_count).cmp(&limits::WARNINGS) {
                Ordering::Less => {}
                Ordering::Equal => {
                    let message = format!("only the first {} warnings are shown", limits::WARNINGS);
                    diagnostic = Diagnostic::warning(Span::default(), message);
                }
                Ordering::Greater => return,
            }
        }
        if !self.has_too_many_errors() {
            self.error_count += usize::from(diagnostic.severity == Severity::Error);
            self.diagnostics.push(diagnostic);
            if self.has_too_many_errors() {
                let message = format!("stopping after {} errors", limits::ERRORS);
                self.diagnostics
                    .push(Diagnostic::error(Span::default(), message));
            }
        }
    }

    #[cold]
    pub fn error(&mut self, span: impl Into<Span>, message: impl Into<String>) {
        self.report(Diagnostic::error(span, message));
    }

    /// Reports an error after which the input makes no sense, such as a missing header. Readers then give up.
    #[cold]
    pub fn fatal(&mut self, diagnostic: Diagnostic) {
        self.report(diagnostic);
        self.has_fatal_error = true;
    }

    /// Reports code that is valid but suspect.
    #[cold]
    pub fn warn(&mut self, warning: Warning, span: impl Into<Span>, message: impl Into<String>) {
        self.report(Diagnostic {
            warning: Some(warning),
            ..Diagnostic::warning(span, message)
        });
    }

    /// Reports code that breaks a rule of the standard but has an obvious meaning:
    /// a warning, or an error under `-pedantic-errors`.
    #[cold]
    pub fn violation(&mut self, warning: Option<Warning>, mut diagnostic: Diagnostic) {
        let is_fatal =
            self.warnings.pedantic_errors && !self.sources.is_system(diagnostic.span.start);
        diagnostic.severity = if is_fatal {
            Severity::Error
        } else {
            Severity::Warning
        };
        self.report(Diagnostic {
            warning,
            ..diagnostic
        });
    }

    /// Reports the use of an extension, if `-pedantic` asks for that.
    #[inline]
    pub fn extension(&mut self, span: impl Into<Span>, message: &str) {
        if self.warnings.is_enabled(Warning::Pedantic) {
            self.violation(Some(Warning::Pedantic), Diagnostic::warning(span, message));
        }
    }

    /// Whether `warning` would be shown, so that looking for it is worth the time.
    #[inline]
    pub fn wants(&self, warning: Warning) -> bool {
        !self.warnings.silent && self.warnings.is_enabled(warning)
    }

    #[inline]
    pub fn error_count(&self) -> usize {
        self.error_count
    }

    #[inline]
    pub fn has_errors(&self) -> bool {
        self.error_count > 0
    }

    /// Whether readers should give up. Further diagnostics are dropped.
    #[inline]
    pub fn has_too_many_errors(&self) -> bool {
        self.error_count >= limits::ERRORS || self.has_fatal_error
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// Every diagnostic so far, as text for people.
    pub fn render_diagnostics(&self, style: Style) -> String {
        self.diagnostics
            .iter()
            .map(|diagnostic| diagnostic.render(self, style))
            .collect()
    }
}
