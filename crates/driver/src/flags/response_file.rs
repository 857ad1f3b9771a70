//! `@file`: more arguments, read from a file.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::Path;

use quad_base::text::source_text;
use quad_base::{Files, os_text};

use crate::Error;

/// As in gcc. Files that name one another reach these limits.
const MOST_FILES: usize = 2000;
const MOST_BYTES: usize = 16 << 20;

pub fn expand(mut pending: VecDeque<OsString>) -> Result<VecDeque<OsString>, Error> {
    let mut arguments = VecDeque::new();
    let mut files = 0;
    let mut bytes = 0;
    while let Some(argument) = pending.pop_front() {
        if !argument.as_encoded_bytes().starts_with(b"@") {
            arguments.push_back(argument);
            continue;
        }
        let path = os_text::to_os(&os_text::from_os(&argument)[1..]);
        let path = Path::new(&path);
        let text = Files::default()
            .read(path, MOST_BYTES as u64)
            .and_then(source_text);
        let text = text.map_err(|error| Error::io("read", path, &error))?;
        files += 1;
        bytes += text.len();
        if files > MOST_FILES || bytes > MOST_BYTES {
            let limits = format!("{MOST_FILES} files or {} MB", MOST_BYTES >> 20);
            return Err(Error::new(format!(
                "'@{}' takes the arguments past the limit of {limits}",
                path.display()
            )));
        }
        let text = os_text::from_bytes(&text);
        for word in split(text.trim_start_matches('\u{feff}')).iter().rev() {
            pending.push_front(os_text::to_os(word));
        }
    }
    Ok(arguments)
}

/// White space separates arguments, unless quotes or a backslash protect it.
fn split(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if quote.is_none() && character.is_ascii_whitespace() {
            words.extend(word.take());
            continue;
        }
        let word = word.get_or_insert_default();
        match character {
            '\\' => word.extend(characters.next()),
            '"' | '\'' if quote.is_none() => quote = Some(character),
            _ if quote == Some(character) => quote = None,
            _ => word.push(character),
        }
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_and_backslashes_protect_spaces() {
        assert_eq!(
            super::split("a\r\n 'b c'\t-DX=\"'d'\" e\\ f ''"),
            ["a", "b c", "-DX='d'", "e f", ""]
        );
    }
}
