//! The source files on a page, and their lines as an editor counts them.

use quad_base::{Loc, Session, SourceFile};
use serde_json::{Value, json};

#[derive(Clone, Default)]
pub struct Lines {
    files: Vec<File>,
}

#[derive(Clone)]
struct File {
    name: String,
    text: String,
    /// The offset of each line.
    starts: Vec<u32>,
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
        self.files.push(File {
            name: file.name.clone(),
            text: String::from_utf8_lossy(text).replace(['\r', '\u{feff}'], ""),
            starts,
        });
    }

    /// The position of the file that holds `loc`, and the number of the line, whatever `#line` says.
    pub fn find(&self, loc: Loc, session: &Session) -> Option<(usize, usize)> {
        let (id, offset) = session.sources.file_and_offset(loc)?;
        let name = &session.sources.file(id).name;
        let position = self.files.iter().position(|file| file.name == *name)?;
        let starts = &self.files[position].starts;
        Some((position, starts.partition_point(|&start| start <= offset)))
    }

    pub fn name(&self, position: usize) -> &str {
        &self.files[position].name
    }

    pub fn to_json(&self) -> Value {
        self.files
            .iter()
            .map(|file| json!({ "name": file.name, "text": file.text }))
            .collect()
    }
}
