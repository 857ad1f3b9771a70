//! Finds a missing or extra brace by the indentation.
//!
//! The grammar notices such a brace only much later: at the end of the file, or at the first statement that now stands
//! outside its function. The layout still shows what was meant, so after a syntax error the text is read again for it.
//!
//! ```c
//! for (...) {        // This is the brace that is never closed...
//!     total += i;
//! return total;      // ...since this line is no deeper than the one that opened it.
//! ```

use quad_base::text::visual_width;
use quad_base::{Diagnostic, Loc};

/// What the parser has noticed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Symptom {
    EndInsideBlock,
    StatementOutsideFunction,
}

#[derive(Clone, Copy)]
struct Opening {
    offset: usize,
    indent: usize,
}

/// `text` is a file up to the syntax error, and starts at `start`.
pub(super) fn misplaced(text: &[u8], start: Loc, symptom: Symptom) -> Option<Diagnostic> {
    let at = |offset: usize| start.plus(offset as u32);
    let code = without_comments_and_literals(text);
    let mut open: Vec<Opening> = Vec::new();
    let mut suspect = None;
    let mut parentheses = 0_usize;
    // That of the line on which the current statement starts.
    let mut statement_indent = 0;
    let mut offset = 0;
    for line in code.split_inclusive(|&byte| byte == b'\n') {
        let content = line.trim_ascii();
        let margin = line.len() - line.trim_ascii_start().len();
        let indent = visual_width(&line[..margin]);
        let first = offset + margin;
        offset += line.len();
        if content.is_empty() || content.starts_with(b"#") || content.ends_with(b"\\") {
            continue;
        }
        let is_label = content.starts_with(b"case")
            || content.starts_with(b"default")
            || content.ends_with(b":");
        if parentheses == 0
            && !is_label
            && let Some(&opening) = open.last()
        {
            let closes = content.starts_with(b"}");
            if symptom == Symptom::EndInsideBlock && indent < opening.indent + usize::from(!closes)
            {
                let error = Diagnostic::error(at(opening.offset), "this '{' is never closed");
                suspect = suspect.or(Some(
                    error.with_note(at(first), "by the indentation, its '}' belongs before this"),
                ));
            } else if symptom == Symptom::StatementOutsideFunction
                && closes
                && indent > opening.indent
            {
                let error =
                    Diagnostic::error(at(first), "this '}' is one too many, or its '{' is missing");
                suspect = suspect.or(Some(
                    error.with_note(at(opening.offset), "it closes this, which is indented less"),
                ));
            }
        }
        if parentheses == 0 {
            statement_indent = indent;
        }
        for (index, &byte) in content.iter().enumerate() {
            match byte {
                b'(' => parentheses += 1,
                b')' => parentheses = parentheses.saturating_sub(1),
                b'{' => open.push(Opening {
                    offset: first + index,
                    indent: statement_indent,
                }),
                // A function whose braces line up at the margin was only laid out oddly.
                b'}' if open.pop().is_some_and(|opening| opening.indent == indent)
                    && open.is_empty() =>
                {
                    suspect = None
                }
                _ => {}
            }
        }
    }
    suspect
}

/// `text` with blanks in the place of comments, and of what is in strings and character constants.
fn without_comments_and_literals(text: &[u8]) -> Vec<u8> {
    let mut code = text.to_vec();
    let mut index = 0;
    while index < text.len() {
        let (opening, closing): (usize, &[u8]) = match text[index..] {
            [b'/', b'*', ..] => (2, b"*/"),
            [b'/', b'/', ..] => (2, b"\n"),
            [b'"', ..] => (1, b"\""),
            [b'\'', ..] => (1, b"'"),
            _ => {
                index += 1;
                continue;
            }
        };
        let mut end = index + opening;
        while end < text.len()
            && !text[end..].starts_with(closing)
            && (opening == 2 || text[end] != b'\n')
        {
            end += if opening == 1 && text[end] == b'\\' {
                2
            } else {
                1
            };
        }
        end = (end + closing.len()).min(text.len());
        // A literal keeps its first quote, since it may start a line.
        for byte in &mut code[index + usize::from(opening == 1)..end] {
            if !byte.is_ascii_whitespace() {
                *byte = b' ';
            }
        }
        index = end;
    }
    code
}
