//! Makes source text of files as people save them.

use std::borrow::Cow;
use std::io;

use crate::Text;

/// The columns that the start of a line takes, with a tab stop every eight.
pub fn visual_width(start: &[u8]) -> usize {
    start.iter().fold(0, |width, &byte| {
        if byte == b'\t' {
            width / 8 * 8 + 8
        } else {
            width + 1
        }
    })
}

/// Makes source text of a file's bytes, or says why they are none.
pub fn source_text(mut bytes: Vec<u8>) -> io::Result<Text> {
    let head = &bytes[..bytes.len().min(1024)];
    if is_utf16(head) {
        return Err(io::Error::other("it is in UTF-16; save it as UTF-8"));
    }
    if is_binary(head) {
        return Err(io::Error::other("it is a binary file, not source text"));
    }
    if head.starts_with(b"{\\rtf") {
        return Err(io::Error::other("it is rich text; save it as plain text"));
    }
    // A carriage return on its own ends a line, as on the classic Mac OS.
    let mut from = 0;
    while let Some(offset) = crate::bytes::find(b'\r', &bytes[from..]) {
        from += offset + 1;
        if bytes.get(from) != Some(&b'\n') {
            bytes[from - 1] = b'\n';
        }
    }
    // DOS editors end a file with Ctrl-Z.
    bytes.pop_if(|byte| *byte == 0x1a);
    Ok(Text::new(Cow::Owned(bytes)))
}

/// A byte order mark, or ASCII with a zero beside each character.
fn is_utf16(head: &[u8]) -> bool {
    matches!(
        head,
        [0xff, 0xfe, ..]
            | [0xfe, 0xff, ..]
            | [1..=255, 0, 1..=255, 0, ..]
            | [0, 1..=255, 0, 1..=255, ..]
    )
}

/// A stray zero does not make a file binary: more than one byte in fifty must be a low control character.
fn is_binary(head: &[u8]) -> bool {
    if !head.contains(&0) {
        return false;
    }
    let controls = head.iter().filter(|&&byte| byte < b'\t').count();
    controls * 50 > head.len().max(150)
}

/// An input or output error as part of a message.
pub fn describe_io_error(error: &io::Error) -> String {
    let text = error.to_string();
    match text.split_once(" (os error") {
        // Windows ends its words with a full stop.
        Some((words, _)) => words.trim_end_matches('.').to_lowercase(),
        None => text,
    }
}
