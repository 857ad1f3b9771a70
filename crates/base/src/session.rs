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
    /// For debuggers, and only under `-g3`.
    pub macro_history: Vec<MacroChange>,
    /// Each recent pragma that changed `warnings`, with what they were before it.
    earlier_warnings: Vec<(Loc, WarningPolicy)>,
    diagnostics: Vec<Diagnostic>,
    error_count: usize,
    pub(crate) has_fatal_error: bool,
}

/// Something that changes which macros are defined, or which file is being read.
#[derive(Debug, Clone)]
pub enum MacroChange {
    /// The text after `#define`.
    Define(Vec<u8>, Loc),
    Undefine(Symbol, Loc),
    /// A header starts here.
    Enter(Loc),
    Return,
}

impl Session {
    /// Records a diagnostic. A warning is first dropped or made fatal, as the flags ask.
    #[cold]
    pub fn report(&mut self, mut diagnostic: Diagnostic) {
        if diagnostic.severity == Severity::Warning {
            match self.level_at(diagnostic.warning, diagnostic.span.start) {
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
        self.report(Diagnostic::named(warning, span, message));
    }

    /// The policy, for a pragma at `loc` to change. What is found later about earlier text still follows the old one.
    pub fn warnings_from(&mut self, loc: Loc) -> &mut WarningPolicy {
        let loc = self.sources.use_site(loc);
        self.earlier_warnings.push((loc, self.warnings.clone()));
        &mut self.warnings
    }

    /// Nothing more will be reported about the text so far, so its pragmas can be forgotten.
    #[inline]
    pub fn forget_earlier_warnings(&mut self) {
        self.earlier_warnings.clear();
    }

    fn level_at(&self, warning: Option<Warning>, loc: Loc) -> WarningLevel {
        let loc = self.sources.use_site(loc);
        let changes = &self.earlier_warnings;
        let next = changes.partition_point(|change| change.0 <= loc);
        let policy = changes.get(next).map_or(&self.warnings, |change| &change.1);
        // The pragmas of one macro share a place, so any of them may have been in force for its arguments too.
        if let Some(&(last, _)) = changes[..next].last()
            && self.sources.file_and_line(last) == self.sources.file_and_line(loc)
        {
            let mut together = changes[..next]
                .iter()
                .rev()
                .take_while(|change| change.0 == last);
            if together.any(|change| change.1.level(warning) == WarningLevel::Ignored) {
                return WarningLevel::Ignored;
            }
        }
        policy.level(warning)
    }

    /// Reports code that breaks a rule of the standard but has an obvious meaning:
    /// a warning, or an error under `-pedantic-errors`.
    #[cold]
    pub fn violation(&mut self, warning: Option<Warning>, mut diagnostic: Diagnostic) {
        let is_fatal =
            self.warnings.has_pedantic_errors() && !self.sources.is_system(diagnostic.span.start);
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

    /// The same for an extension that `-Wno-` with the name of `warning` allows.
    #[inline]
    pub fn named_extension(&mut self, warning: Warning, span: impl Into<Span>, message: &str) {
        if self.warnings.is_enabled(Warning::Pedantic) && !self.warnings.is_declined(warning) {
            self.extension(span, message);
        }
    }

    /// Whether `warning` would be shown, so that looking for it is worth the time.
    #[inline]
    pub fn wants(&self, warning: Warning) -> bool {
        !self.warnings.silent && self.warnings.is_enabled(warning)
    }

    /// Whether `warning` could be shown anywhere in the current declaration, whose pragmas may differ from place to place.
    pub fn may_want(&self, warning: Warning) -> bool {
        self.wants(warning) || !self.earlier_warnings.is_empty()
    }

    /// Lets a caller that knows more improve the advice of the diagnostics so far.
    pub fn advise(&mut self, advice: impl Fn(&Diagnostic) -> Option<String>) {
        for diagnostic in &mut self.diagnostics {
            diagnostic.help = advice(diagnostic).or(diagnostic.help.take());
        }
    }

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
