//! Explains text that is no token of C.

use quad_base::{Diagnostic, Session, stray_character};

use crate::Token;

/// Reports an `Other` token, naming its likely cause.
pub fn report_stray(session: &mut Session, token: Token) {
    let spelling = session.names.bytes(token.symbol);
    let diagnostic = match open_quote(spelling) {
        Some(message) => Diagnostic::error(token.span(&session.names), message),
        None => stray_character(token.loc, spelling),
    };
    session.report(diagnostic);
}

/// The message for an `Other` token that starts a literal and does not end it.
#[cold]
pub fn open_quote(spelling: &[u8]) -> Option<String> {
    let &quote = spelling.iter().find(|byte| matches!(byte, b'"' | b'\''))?;
    Some(format!(
        "missing terminating {} character",
        char::from(quote)
    ))
}
