//! The user's files, and what is wrong with them.

use std::collections::BTreeMap;
use std::path::Path;

use quad_base::files::{Files, Memory};
use quad_base::{Diagnostic, Loc, Session, Style};
use quad_driver::Error;
use quad_hack::input;
use quad_inspect::Report;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Project {
    /// Their texts, by their paths.
    pub files: BTreeMap<String, String>,
    /// The file in the editor. It decides which program is meant.
    pub path: String,
    /// `-O0` and its like, or `--textbook`.
    pub level: String,
    /// Empty for the usual one.
    pub target: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    /// Jack, VM code, or both.
    Jack,
    Assembly,
    Binary,
    Chip,
    Other,
}

impl Project {
    pub fn path(&self) -> &Path {
        Path::new(&self.path)
    }

    pub fn folder(&self) -> &Path {
        match self.path().parent() {
            Some(folder) if folder != Path::new("") => folder,
            _ => Path::new("."),
        }
    }

    pub fn language(&self) -> Language {
        match &*input::extension(self.path()) {
            "c" | "h" => Language::C,
            "jack" | "vm" => Language::Jack,
            "asm" => Language::Assembly,
            "hack" => Language::Binary,
            "hdl" => Language::Chip,
            _ => Language::Other,
        }
    }

    pub fn file_system(&self) -> Files {
        let files = self
            .files
            .iter()
            .map(|(path, text)| (path, text.as_bytes()));
        Files::new(Memory::from_iter(files))
    }
}

/// Errors and warnings: as data for the editor, and as the command line prints them.
#[derive(Default)]
pub struct Problems {
    report: Report,
    text: String,
}

impl Problems {
    pub fn saying(message: impl Into<String>) -> Problems {
        let mut problems = Problems::default();
        problems.add(&Diagnostic::error(Loc::NONE, message), &Session::default());
        problems
    }

    pub fn of(session: &Session) -> Problems {
        let mut problems = Problems::default();
        problems.add_all(session);
        problems
    }

    pub fn add(&mut self, diagnostic: &Diagnostic, session: &Session) {
        self.report.add_one(diagnostic, session);
        self.text += &diagnostic.render(session, Style::Plain);
    }

    pub fn add_all(&mut self, session: &Session) {
        for diagnostic in session.diagnostics() {
            self.add(diagnostic, session);
        }
    }

    pub fn add_from_vm(&mut self, report: &quad_vm::Report, image: &quad_vm::Image) {
        self.report.add_from_vm(report, image);
        self.text += &report.render(image, Style::Plain);
    }

    pub fn into_json(self) -> Value {
        json!({ "diagnostics": self.report.into_values(), "text": self.text })
    }
}

impl From<Error> for Problems {
    fn from(error: Error) -> Problems {
        let mut problems = Problems::default();
        if let Error::Message(diagnostic) = error {
            problems.add(&diagnostic, &Session::default());
        }
        problems
    }
}
