//! Precompiled headers, which only name their source.
//!
//! Builds make `NAME.gch` and then include `NAME`, which need not exist. Quad reads a header about as quickly as it could
//! load one, so its `.gch` is one `#include` of the real file. That cannot go stale.

use std::path::{Path, PathBuf};

const FIRST_LINE: &[u8] = b"/* A header that Quad has checked, version 1. */\n";

/// `header` with `.gch` after it.
pub fn path_for(header: &Path) -> PathBuf {
    let mut path = header.as_os_str().to_owned();
    path.push(".gch");
    path.into()
}

/// The contents for the header at this absolute path, if a directive can spell it.
pub fn text_for(header: &Path) -> Option<Vec<u8>> {
    let name = header.as_os_str().as_encoded_bytes();
    if name.iter().any(|byte| b"\"\r\n".contains(byte)) {
        return None;
    }
    Some([FIRST_LINE, b"#include \"", name, b"\"\n"].concat())
}

pub(crate) fn is_ours(text: &[u8]) -> bool {
    text.starts_with(FIRST_LINE)
}
