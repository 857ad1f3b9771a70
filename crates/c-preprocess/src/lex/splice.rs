//! Trigraphs and line splices: translation phases 1 and 2.
//!
//! Both are rare, so the lexer scans the file as it is, and copies text only for a token that touches one.

use quad_base::bytes;

#[inline(always)]
pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\r' | 0x0b | 0x0c)
}

/// The character at `at` once trigraphs are replaced, and how many bytes spell it.
fn character(text: &[u8], at: usize, trigraphs: bool) -> Option<(u8, usize)> {
    if trigraphs
        && let Some([b'?', b'?', last]) = text.get(at..at + 3)
        && let Some(index) = b"=(/)'<!>-".iter().position(|byte| byte == last)
    {
        return Some((b"#[\\]^{|}~"[index], 3));
    }
    Some((*text.get(at)?, 1))
}

/// Where the splice that starts at `at` ends. Blanks may follow its backslash.
pub fn splice_end(text: &[u8], at: usize, trigraphs: bool) -> Option<usize> {
    let (b'\\', len) = character(text, at, trigraphs)? else {
        return None;
    };
    let newline = at + len + text[at + len..].iter().position(|&byte| !is_blank(byte))?;
    (text[newline] == b'\n').then_some(newline + 1)
}

/// Where the splice that ends with the newline at `newline` starts.
#[inline]
pub fn splice_start(text: &[u8], newline: usize, trigraphs: bool) -> Option<usize> {
    let last = text[..newline].iter().rposition(|&byte| !is_blank(byte))?;
    match text[last] {
        b'\\' => Some(last),
        b'/' if trigraphs && text[..last].ends_with(b"??") => Some(last - 2),
        _ => None,
    }
}

/// A quick test, which passes whenever a splice or trigraph starts among `bytes`.
#[inline(always)]
pub fn may_start_in(bytes: &[u8]) -> bool {
    bytes.iter().any(|byte| matches!(byte, b'\\' | b'?'))
}

/// Whether a splice or trigraph starts at `at`.
pub fn is_irregular(text: &[u8], at: usize, trigraphs: bool) -> bool {
    splice_end(text, at, trigraphs).is_some()
        || matches!(character(text, at, trigraphs), Some((_, 3)))
}

/// The first newline from `from` on that is not spliced away, or the end of the text.
pub fn line_end(text: &[u8], from: usize, trigraphs: bool) -> usize {
    bytes::positions([b'\n'; 2], text, from)
        .find(|&newline| splice_start(text, newline, trigraphs).is_none())
        .unwrap_or(text.len())
}

/// The characters of the logical line from `at` on, each with the offset just past it.
pub fn characters(
    text: &[u8],
    mut at: usize,
    trigraphs: bool,
) -> impl Iterator<Item = (u8, usize)> {
    std::iter::from_fn(move || {
        while let Some(end) = splice_end(text, at, trigraphs) {
            at = end;
        }
        let (byte, len) = character(text, at, trigraphs).filter(|&(byte, _)| byte != b'\n')?;
        at += len;
        Some((byte, at))
    })
}
