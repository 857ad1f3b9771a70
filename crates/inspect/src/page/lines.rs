//! The source lines on a page, numbered through all its files.

use quad_base::{Loc, Session, SourceFile};
use serde_json::{Value, json};

#[derive(Clone, Default)]
pub struct Lines {
    files: Vec<File>,
    count: usize,
}

#[derive(Clone)]
struct File {
    name: String,
    text: String,
    /// The offset of each line.
    starts: Vec<u32>,
    /// The index of its first line.
    first: usize,
}

impl Lines {
    /// Adds the user's files. The first is the main one, and the others in angle brackets are the compiler's.
    pub fn add_files(&mut self, session: &Session) {
        for (id, file) in session.sources.files() {
            let is_main = id.index() == 0;
            if is_main || !file.origin.is_system && !file.name.starts_with('<') {
                self.add_file(file);
            }
        }
    }

    pub fn add_file(&mut self, file: &SourceFile) {
        if self.files.iter().any(|known| known.name == file.name) {
            return;
        }
        let text = file.text.strip_suffix(b"\n").unwrap_or(&file.text);
        let breaks = text
            .iter()
            .zip(1..)
            .filter(|&(&byte, _)| byte == b'\n')
            .map(|(_, next)| next);
        let starts: Vec<u32> = [0].into_iter().chain(breaks).collect();
        let first = self.count;
        self.count += starts.len();
        self.files.push(File {
            name: file.name.clone(),
            text: String::from_utf8_lossy(text).replace(['\r', '\u{feff}'], ""),
            starts,
            first,
        });
    }

    pub fn index(&self, loc: Loc, session: &Session) -> Option<usize> {
        let (id, offset) = session.sources.file_and_offset(loc)?;
        let file = self
            .files
            .iter()
            .find(|file| file.name == session.sources.file(id).name)?;
        Some(file.first + file.starts.partition_point(|&start| start <= offset) - 1)
    }

    pub fn to_json(&self) -> Value {
        self.files
            .iter()
            .map(|file| json!({ "name": file.name, "text": file.text }))
            .collect()
    }
}
