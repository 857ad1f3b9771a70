//! Diagnostics and listings as JSON. `docs/c.md` and `docs/show.md` describe the formats.

use quad_base::{Diagnostic, Listing, Positions, Session, Severity, Span, os_text};
use serde_json::{Value, json};

use crate::Stage;

#[derive(Clone, Default)]
pub struct Report {
    pub(crate) diagnostics: Vec<Value>,
}

impl Report {
    pub fn add(&mut self, session: &Session) {
        for diagnostic in session.diagnostics() {
            self.add_one(diagnostic, session);
        }
    }

    pub fn add_one(&mut self, diagnostic: &Diagnostic, session: &Session) {
        let notes = diagnostic.notes.iter().map(
            |note| json!({ "message": note.message, "location": location(note.span, session) }),
        );
        let mut object = json!({
            "severity": if diagnostic.severity == Severity::Error { "error" } else { "warning" },
            "message": diagnostic.message,
            "location": location(diagnostic.span, session),
            "flag": diagnostic.warning.map(|warning| format!("-W{}", warning.name())),
            "notes": notes.collect::<Vec<_>>(),
            "help": diagnostic.help,
        });
        if let Some(edit) = &diagnostic.edit {
            object["edit"] = json!({ "location": location(edit.span, session), "text": edit.text });
        }
        self.diagnostics.push(object);
    }

    pub fn into_values(self) -> Vec<Value> {
        self.diagnostics
    }

    pub fn to_json(&self) -> String {
        let report = json!({ "version": 1, "diagnostics": self.diagnostics });
        os_text::to_unicode(&format!("{report:#}\n"))
    }
}

/// The rows of one stage, from any number of files.
#[derive(Default)]
pub struct Rows {
    rows: Vec<String>,
}

impl Rows {
    pub fn add(&mut self, listing: &Listing, session: &Session) {
        let mut positions = Positions::new(&session.sources);
        for row in listing.rows.iter().filter(|row| !row.text.is_empty()) {
            let location = positions
                .of(row.span.start)
                .map(|at| json!({ "file": at.file, "line": at.line, "column": at.column }));
            let mut object = json!({
                "kind": row.kind.name(), "depth": row.depth, "text": row.text, "location": location, "function": row.function.as_deref(),
            });
            for (name, value) in &row.fields {
                object[name] = json!(value);
            }
            self.rows.push(format!("\n    {object}"));
        }
    }

    /// One row to a line.
    pub fn to_json(&self, stage: Stage) -> String {
        format!(
            "{{\n  \"version\": 1,\n  \"stage\": \"{}\",\n  \"rows\": [{}\n  ]\n}}\n",
            stage.name(),
            os_text::to_unicode(&self.rows.join(","))
        )
    }
}

pub(crate) fn location(span: Span, session: &Session) -> Option<Value> {
    let position = session.sources.position(span.start)?;
    let (_, rest) = session.sources.line_around(span.start)?;
    let len = if span.start.is_expanded() {
        1
    } else {
        span.len as usize
    };
    let marked = &rest[..rest.len().min(len)];
    let length = String::from_utf8_lossy(marked).chars().count();
    Some(
        json!({ "file": position.file, "line": position.line, "column": position.column, "length": length }),
    )
}
