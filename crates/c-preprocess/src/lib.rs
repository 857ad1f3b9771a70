//! The C preprocessor: from bytes to fully expanded tokens.
//!
//! This crate is internal to Quad and has no stable interface.

pub mod literal;
mod options;
mod stray;
mod token;

pub use options::{Dialect, Features, Language, MacroFlag, Options, SearchPath, Standard};
pub use stray::report_stray;
pub use token::{Punct, Token, TokenFlags, TokenKind};

use quad_base::{Loc, Session, Text};

pub struct Preprocessor;

impl Preprocessor {
    /// Starts on the file called `name`, whose bytes are `text`.
    pub fn new(_name: &str, _text: Text, _options: &Options, _session: &mut Session) -> Self {
        Self
    }

    /// Appends some fully expanded tokens: at least one, and `End` once the input is used up.
    pub fn next_batch(&mut self, session: &mut Session, batch: &mut Vec<Token>) {
        session.error(Loc::NONE, "preprocessing is not implemented yet");
        batch.push(Token::marker(TokenKind::End, Loc::NONE));
    }
}
