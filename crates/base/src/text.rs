//! Reads source files as people save them.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::Text;

/// Reads a whole file, unless it has more than `limit` bytes.
pub fn read_file(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    read_all(file, size, limit)
}

/// Reads about `expected_size` bytes, and gives up on an endless stream.
pub fn read_all(reader: impl Read, expected_size: u64, limit: u64) -> io::Result<Vec<u8>> {
    let too_large =
        || io::Error::other(format!("it is larger than the limit of {} MB", limit >> 20));
    if expected_size > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected_size as usize + 1);
    reader.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}

/// Makes source text of a file's bytes, or says why they are none.
pub fn source_text(mut bytes: Vec<u8>) -> io::Result<Text> {
    let head = &bytes[..bytes.len().min(1024)];
    if matches!(
        head,
        [0xff, 0xfe, ..]
            | [0xfe, 0xff, ..]
            | [1..=255, 0, 1..=255, 0, ..]
            | [0, 1..=255, 0, 1..=255, ..]
    ) {
        return Err(io::Error::other("it is in UTF-16; save it as UTF-8"));
    }
    if head.contains(&0)
        && head.iter().filter(|&&byte| byte < b'\t').count() * 50 > head.len().max(150)
    {
        return Err(io::Error::other("it is a binary file, not source text"));
    }
    if head.starts_with(b"{\\rtf") {
        return Err(io::Error::other("it is rich text; save it as plain text"));
    }
    // A carriage return on its own ends a line, as on the classic Mac OS.
    let mut from = 0;
    while let Some(offset) = memchr::memchr(b'\r', &bytes[from..]) {
        from += offset + 1;
        if bytes.get(from) != Some(&b'\n') {
            bytes[from - 1] = b'\n';
        }
    }
    // DOS editors end a file with Ctrl-Z.
    bytes.pop_if(|byte| *byte == 0x1a);
    Ok(Text::new(Cow::Owned(bytes)))
}

/// An input or output error as part of a message.
pub fn describe_io_error(error: &io::Error) -> String {
    let text = error.to_string();
    match text.split_once(" (os error") {
        Some((words, _)) => words.to_lowercase(),
        None => text,
    }
}
