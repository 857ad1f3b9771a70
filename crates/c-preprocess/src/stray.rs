//! Explains text that is no token of C.

use quad_base::{Diagnostic, Session, stray_character};

use crate::Token;

/// Reports an `Other` token, naming its likely cause.
pub fn report_stray(session: &mut Session, token: Token) {
    let spelling = session.names.bytes(token.symbol);
    let diagnostic = match spelling.iter().find(|byte| matches!(byte, b'"' | b'\'')) {
        Some(&quote) => Diagnostic::error(
            token.span(&session.names),
            format!("missing terminating {} character", char::from(quote)),
        ),
        None => stray_character(token.loc, spelling),
    };
    session.report(diagnostic);
}
