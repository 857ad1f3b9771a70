//! Adds source files to a session, and takes the comments out of those below Jack.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use quad_base::{Diagnostic, FileId, FileOrigin, Loc, Session, Span, stray_character, text};

/// The most bytes in one file: twenty times the commented assembly for a full ROM.
pub const FILE_SIZE: u64 = 32 << 20;
pub const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// Starts a terminal's colour code. Every other control character is a blank, as for the course's tools.
pub const ESCAPE: u8 = 0x1b;

/// Adds the file at `path` to the session, or reports why not at `wanted_at`.
pub fn read(session: &mut Session, path: &Path, wanted_at: Span) -> Option<FileId> {
    let name = path.display().to_string();
    match session
        .files
        .read(path, FILE_SIZE)
        .and_then(text::source_text)
    {
        Ok(text) if !text.contains(&0) => return add(session, name, Arc::unwrap_or_clone(text)),
        Ok(_) => session.error(
            wanted_at,
            format!("cannot read '{name}': it is a binary file, not source text"),
        ),
        Err(error) => session.error(
            wanted_at,
            format!("cannot read '{name}': {}", text::describe_io_error(&error)),
        ),
    }
    None
}

/// The files in a folder, in order. Hidden ones, such as editors' locks and macOS's `._Main.jack`, are left out.
pub fn list(session: &Session, folder: &Path) -> io::Result<Vec<PathBuf>> {
    let is_current = folder == Path::new(".") || folder == Path::new("");
    let mut files = Vec::new();
    for name in session.files.list(folder)? {
        if name.as_encoded_bytes().starts_with(b".") {
            continue;
        }
        let path = if is_current {
            PathBuf::from(name)
        } else {
            folder.join(name)
        };
        if session.files.is_file(&path) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

/// Adds text that is already in memory.
pub fn add(
    session: &mut Session,
    name: String,
    text: impl Into<Cow<'static, [u8]>>,
) -> Option<FileId> {
    let mut text = text.into();
    // The source map counts lines by line feeds.
    if text.contains(&b'\r') && !text.contains(&b'\n') {
        for byte in text.to_mut() {
            if *byte == b'\r' {
                *byte = b'\n';
            }
        }
    }
    let file = session
        .sources
        .add_file(name, Arc::new(text), FileOrigin::default());
    if file.is_none() {
        session.error(Span::default(), "the program has more than 2 GB of source");
    }
    file
}

/// A file's name without its folder and extension, which names the class in it.
pub fn stem(session: &Session, file: FileId) -> String {
    Path::new(&session.sources.file(file).name)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// A path's extension, in lower case.
pub fn extension(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase()
}

/// The text of a file below Jack, with spaces in place of its comments. Every byte keeps its offset.
pub struct Code {
    text: String,
    start: Loc,
}

impl Code {
    /// Returns `None` after reporting characters that belong in no program.
    pub fn new(session: &mut Session, file: FileId) -> Option<Code> {
        let file = session.sources.file(file);
        let start = file.start;
        let mut bytes = file.text.to_vec();
        let mut at = 0;
        let mut is_clean = true;
        while at < bytes.len() && !session.has_too_many_errors() {
            let rest = &bytes[at..];
            let line_length = || {
                rest.iter()
                    .position(|byte| b"\r\n".contains(byte))
                    .unwrap_or(rest.len())
            };
            let (length, is_kept) = match rest {
                [b'/', b'/', ..] => (line_length(), false),
                [b'/', b'*', body @ ..] => {
                    let Some(end) = body.windows(2).position(|pair| pair == b"*/") else {
                        let opening = start.plus(at as u32).span(2);
                        session.error(opening, "this comment is never closed");
                        return None;
                    };
                    (end + 4, false)
                }
                [b'"', body @ ..] => (
                    body.iter()
                        .position(|byte| b"\"\n".contains(byte))
                        .map_or(rest.len(), |end| end + 2),
                    true,
                ),
                [b'!'..=b'~' | b'\n', ..] => (1, true),
                [byte @ ..=b' ', ..] if *byte != ESCAPE => (1, false),
                _ if rest.starts_with(BYTE_ORDER_MARK) => (BYTE_ORDER_MARK.len(), false),
                _ => match letter_length(rest) {
                    Some(length) => (length, true),
                    None => {
                        session.report(stray_character(start.plus(at as u32), rest));
                        is_clean = false;
                        (line_length(), false)
                    }
                },
            };
            let piece = &mut bytes[at..at + length];
            if !is_kept {
                for byte in piece.iter_mut().filter(|byte| **byte != b'\n') {
                    *byte = b' ';
                }
            } else if length > 1 && str::from_utf8(piece).is_err() {
                for byte in piece.iter_mut().filter(|byte| !byte.is_ascii()) {
                    *byte = b'?';
                }
            }
            at += length;
        }
        let text = String::from_utf8(bytes).ok()?;
        if !is_clean || at < text.len() {
            return None;
        }
        Some(Code { text, start })
    }

    /// A student's tool that has failed often leaves an empty file.
    pub fn warn_if_empty(&self, session: &mut Session, contents: &str) {
        if self.lines().next().is_none() {
            session.report(Diagnostic::warning(
                self.start.span(0),
                format!("this file has no {contents} in it"),
            ));
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The lines that hold something, trimmed.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.text
            .lines()
            .map(str::trim_ascii)
            .filter(|line| !line.is_empty())
    }

    /// Where `part`, a slice of this text, lies in the source.
    pub fn span(&self, part: &str) -> Span {
        self.start
            .plus((part.as_ptr().addr() - self.text.as_ptr().addr()) as u32)
            .span(part.len())
    }
}

/// The length of the character that starts `text`, if it is one beyond ASCII that can be part of a name.
pub fn letter_length(text: &[u8]) -> Option<usize> {
    let character = text[..text.len().min(4)]
        .utf8_chunks()
        .next()?
        .valid()
        .chars()
        .next()?;
    let is_full_width_or_invisible =
        matches!(character, '\u{ff01}'..='\u{ff5e}' | '\u{200c}' | '\u{200d}');
    let is_letter = !character.is_ascii() && unicode_ident::is_xid_continue(character);
    (is_letter && !is_full_width_or_invisible).then_some(character.len_utf8())
}
