//! Precompiled headers, which only name their sources.
//!
//! Builds make `NAME.gch` and then include `NAME`, which need not exist. Quad reads a header about as quickly as it could
//! load one, so its `.gch` is just `#include` lines for the real files. Those are read afresh, with the flags of each use.

use std::path::{Path, PathBuf};

use quad_base::Files;

const FIRST_LINE: &[u8] = b"/* A header that Quad has checked, version 1. */\n";

/// `header` with `.gch` after it.
pub fn path_for(header: &Path) -> PathBuf {
    let mut path = header.as_os_str().to_owned();
    path.push(".gch");
    path.into()
}

/// The contents for these headers, if a directive can spell each.
pub fn text_for(headers: &[PathBuf]) -> Option<Vec<u8>> {
    let mut text = FIRST_LINE.to_vec();
    for header in headers {
        let name = header.as_os_str().as_encoded_bytes();
        if name.iter().any(|byte| b"\"\r\n".contains(byte)) {
            return None;
        }
        text.extend([b"#include \"", name, b"\"\n"].concat());
    }
    Some(text)
}

/// Another compiler's file is passed over.
pub(crate) fn is_usable(path: &Path, files: &Files) -> bool {
    let length = FIRST_LINE.len() as u64;
    files
        .read_start(path, length, length)
        .is_ok_and(|start| start == FIRST_LINE)
}
