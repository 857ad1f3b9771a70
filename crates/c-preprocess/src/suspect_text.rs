//! Text that does not mean what it shows: `-Wcomment`, `-Wtrigraphs`, `-Wnormalized` and `-Wbidi-chars`.
//!
//! This is a reading of its own, so that the lexer need not look for any of it. The last two are on by default, and then it
//! is made only if a glance finds a character that could matter.

use memchr::{memchr, memchr3, memmem};
use quad_base::{Loc, Session, Warning};

/// Checks the file that starts at `start`.
pub(crate) fn check(text: &[u8], start: Loc, session: &mut Session) {
    let policy = &session.warnings;
    if policy.silent || !policy.is_thorough() && !has_odd_characters(text) {
        return;
    }
    let mut warn = |warning, offset: usize, message| {
        session.warn(warning, start.plus(offset as u32).span(2), message)
    };
    let mut trigraphs = memmem::find_iter(text, b"??")
        .filter(|&at| {
            text.get(at + 2)
                .is_some_and(|last| b"=/'()!<>-".contains(last))
        })
        .peekable();
    let opening = memmem::Finder::new(b"/*");
    let closing = memmem::Finder::new(b"*/");
    let mut position = 0;
    while position < text.len() {
        let at = memchr3(b'/', b'"', b'\'', &text[position..])
            .map_or(text.len(), |found| position + found);
        if let Some(name) = unnormalized_name(&text[position..at]) {
            warn(
                Warning::Normalized,
                position + name,
                "this name is not in Unicode's form NFC, so it differs from one that looks the same",
            );
        }
        let rest = &text[at..];
        let is_comment = rest.starts_with(b"/*") || rest.starts_with(b"//");
        let length = if rest.starts_with(b"/*") {
            let inside = &rest[2..2 + closing.find(&rest[2..]).unwrap_or(rest.len() - 2)];
            if let Some(inner) = opening.find(inside) {
                warn(
                    Warning::Comment,
                    at + 2 + inner,
                    "this '/*' is inside a comment, and comments do not nest",
                );
            }
            inside.len() + 4
        } else if is_comment {
            let line = &rest[..memchr(b'\n', rest).unwrap_or(rest.len())];
            if line.trim_ascii_end().ends_with(b"\\") {
                warn(
                    Warning::Comment,
                    at,
                    "this comment ends with a backslash, so it takes in the next line",
                );
            }
            line.len()
        } else {
            quoted_length(rest)
        };
        position = at + length;
        while let Some(trigraph) = trigraphs.next_if(|&trigraph| trigraph < position) {
            if trigraph < at || !is_comment {
                warn(
                    Warning::Trigraphs,
                    trigraph,
                    "ISO C before C23 reads this as a trigraph, and GNU C does not",
                );
            }
        }
    }
    for at in unpaired_directions(text) {
        warn(
            Warning::BidiChars,
            at,
            "this changes the direction of the text, and nothing on its line changes it back",
        );
    }
}

/// Whether anything changes the direction of the text, or is not in the form NFC.
fn has_odd_characters(text: &[u8]) -> bool {
    const PIECE: usize = 1024;
    // Pieces overlap, so that none parts a letter from its marks.
    const OVERLAP: usize = 16;
    for start in (0..text.len()).step_by(PIECE - OVERLAP) {
        let piece = &text[start..text.len().min(start + PIECE)];
        if piece.is_ascii() {
            continue;
        }
        let piece = String::from_utf8_lossy(piece);
        let turns = |letter| matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2068}');
        if piece.contains(turns) || !unicode_normalization::is_nfc(&piece) {
            return true;
        }
    }
    false
}

/// The length of the literal at the start of `text`, which its line ends at the latest. Anything else has length 1.
fn quoted_length(text: &[u8]) -> usize {
    let Some(&quote @ (b'"' | b'\'')) = text.first() else {
        return 1;
    };
    let mut length = 1;
    while let Some(&byte) = text.get(length) {
        length += if byte == b'\\' { 2 } else { 1 };
        if byte == quote || byte == b'\n' {
            break;
        }
    }
    length
}

/// Where the first such name starts in `code`, which has neither comments nor literals.
fn unnormalized_name(code: &[u8]) -> Option<usize> {
    if code.is_ascii() {
        return None;
    }
    let code = str::from_utf8(code).ok()?;
    let is_separator = |letter: char| letter.is_ascii() && !unicode_ident::is_xid_continue(letter);
    let mut offset = 0;
    for name in code.split(is_separator) {
        if !unicode_normalization::is_nfc(name) {
            return Some(offset);
        }
        offset += name.len() + 1;
    }
    None
}

/// Finds Unicode's embeddings, overrides and isolates that are still open at the end of their line.
fn unpaired_directions(text: &[u8]) -> Vec<usize> {
    let mut unpaired = Vec::new();
    let mut open = Vec::new();
    let mut previous = 0;
    for at in memchr::memchr_iter(0xe2, text) {
        if memchr(b'\n', &text[previous..at]).is_some() {
            unpaired.extend(open.drain(..).take(1));
        }
        previous = at;
        match text[at + 1..] {
            [0x80, 0xaa | 0xab | 0xad | 0xae, ..] | [0x81, 0xa6..=0xa8, ..] => open.push(at),
            [0x80, 0xac, ..] | [0x81, 0xa9, ..] => _ = open.pop(),
            _ => {}
        }
    }
    unpaired.extend(open.first());
    unpaired
}
