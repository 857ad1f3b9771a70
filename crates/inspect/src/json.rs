//! Diagnostics as JSON, for editors. `docs/c.md` describes the format.

use quad_base::{Diagnostic, Session, Severity, Span};
use serde_json::{Value, json};

#[derive(Default)]
pub struct Report {
    diagnostics: Vec<Value>,
}

impl Report {
    pub fn add(&mut self, session: &Session) {
        session.diagnostics().iter().for_each(|diagnostic| self.add_one(diagnostic, session));
    }

    fn add_one(&mut self, diagnostic: &Diagnostic, session: &Session) {
        let notes = diagnostic
            .notes
            .iter()
            .map(|note| json!({ "message": note.message, "location": location(note.span, session) }));
        self.diagnostics.push(json!({
            "severity": if diagnostic.severity == Severity::Error { "error" } else { "warning" },
            "message": diagnostic.message,
            "location": location(diagnostic.span, session),
            "flag": diagnostic.warning.map(|warning| format!("-W{}", warning.name())),
            "notes": notes.collect::<Vec<_>>(),
            "help": diagnostic.help,
        }));
    }

    pub fn to_json(&self) -> String {
        format!("{:#}\n", json!({ "version": 1, "diagnostics": self.diagnostics }))
    }
}

fn location(span: Span, session: &Session) -> Option<Value> {
    let (position, (_, rest)) = (session.sources.position(span.start)?, session.sources.line_around(span.start)?);
    let marked = &rest[..rest.len().min(if span.start.is_expanded() { 1 } else { span.len as usize })];
    let length = String::from_utf8_lossy(marked).chars().count();
    Some(json!({ "file": position.file, "line": position.line, "column": position.column, "length": length }))
}
