//! `#pragma` and `_Pragma`: those that the preprocessor obeys, and those that it passes on.

use std::borrow::Cow;

use quad_base::{Diagnostic, Loc, Session, Text, Warning};

use crate::lex::Lexer;
use crate::print::{Event, Movement};
use crate::{Preprocessor, Punct, Token, TokenFlags, TokenKind};

impl Preprocessor {
    pub(super) fn pragma_directive(&mut self, hash: Token, session: &mut Session) {
        let mut tokens = vec![self.lexer.next(&mut session.names)];
        match session.names.bytes(tokens[0].symbol) {
            b"" => tokens.clear(),
            b"redefine_extname" => self.read_to_end(&mut tokens, session),
            _ => tokens.extend(self.rest_as_written(session)),
        }
        self.pragma(hash.loc, tokens, session);
    }

    /// `_Pragma` `(` string-literal `)`
    pub(crate) fn pragma_operator(&mut self, keyword: Token, session: &mut Session) -> Option<()> {
        self.next(session).is(Punct::LeftParen).then_some(())?;
        let [string] = self.rest_of_operand(session)?[..] else {
            return None;
        };
        let mut lexer = Lexer::new(
            Text::new(Cow::Owned(destringize(string, session)?)),
            Loc::NONE,
            self.syntax,
        );
        let tokens = std::iter::repeat_with(|| Token {
            loc: keyword.loc,
            ..lexer.next(&mut session.names)
        });
        let tokens = tokens
            .take_while(|token| token.kind != TokenKind::End)
            .collect();
        self.pragma(keyword.loc, tokens, session);
        Some(())
    }

    fn pragma(&mut self, loc: Loc, mut tokens: Vec<Token>, session: &mut Session) {
        let word = |position: usize| {
            tokens
                .get(position)
                .map_or(&[][..], |token| session.names.bytes(token.symbol))
        };
        let is_for_parser = match (word(0), word(1)) {
            (b"once", _) => return self.pragma_once(),
            (b"push_macro" | b"pop_macro", _) => return self.macro_stack_pragma(&tokens, session),
            (b"GCC", b"system_header") => return self.system_header_pragma(loc, session),
            (b"GCC", b"poison") => return self.poison_pragma(&tokens[2..], session),
            (b"GCC", b"warning" | b"error") => return message_pragma(&tokens[1..], session),
            (b"scalar_storage_order", b"big") if self.events.is_none() => {
                return session.error(loc, "'#pragma scalar_storage_order' is not supported");
            }
            (b"pack" | b"weak" | b"redefine_extname", _)
            | (b"GCC", b"diagnostic" | b"visibility") => true,
            _ => false,
        };
        // `-E` keeps every pragma for whoever reads its output.
        if is_for_parser || self.events.is_some() {
            tokens
                .iter_mut()
                .for_each(|token| token.flags = token.flags.within_line() | TokenFlags::NO_EXPAND);
            self.expansions.push(&[Token::marker(
                TokenKind::PragmaEnd,
                tokens.last().map_or(loc, |token| token.loc),
            )]);
            self.expansions.push(&tokens);
            self.expansions
                .push(&[Token::marker(TokenKind::Pragma, loc)]);
        }
    }

    fn pragma_once(&mut self) {
        if let Some(header) = self.reading.header {
            self.headers.headers[header].is_once = true;
        }
    }

    /// (`push_macro` | `pop_macro`) `(` string-literal `)`
    fn macro_stack_pragma(&mut self, tokens: &[Token], session: &mut Session) {
        let name = match *tokens {
            [_, open, name, close] if open.is(Punct::LeftParen) && close.is(Punct::RightParen) => {
                destringize(name, session)
            }
            _ => None,
        };
        let Some(name) = name.map(|name| session.names.intern(name)) else {
            return session.error(
                tokens[0].span(&session.names),
                "expected (\"NAME\") after this pragma",
            );
        };
        if session.names.bytes(tokens[0].symbol) == b"push_macro" {
            self.macros.save(name)
        } else {
            self.macros.restore(name)
        }
    }

    fn system_header_pragma(&mut self, loc: Loc, session: &mut Session) {
        if !self.reading.is_included {
            return session.warn(
                Warning::Pragmas,
                loc,
                "'#pragma GCC system_header' is ignored outside a header",
            );
        }
        if let Some((name, line)) = session.sources.file_and_line(self.lexer.loc()) {
            self.reading.is_system = true;
            session
                .sources
                .renumber(self.lexer.loc(), line + 1, name.to_owned(), true);
            self.record(Event::Move(Movement::Jump, self.lexer.next_line_loc()));
        }
    }

    /// `GCC` `poison` identifier*
    fn poison_pragma(&mut self, names: &[Token], session: &mut Session) {
        for &name in names {
            if name.kind != TokenKind::Identifier {
                return session.error(
                    name.span(&session.names),
                    "expected an identifier to poison",
                );
            }
            self.macros.poison(Token {
                loc: session.sources.use_site(name.loc),
                ..name
            });
        }
    }
}

/// `GCC` (`warning` | `error`) string-literal
fn message_pragma(tokens: &[Token], session: &mut Session) {
    let span = tokens[0].span(&session.names);
    let Some(text) = tokens
        .get(1)
        .and_then(|&string| destringize(string, session))
    else {
        return session.error(span, "expected a string after this pragma");
    };
    let make = if session.names.bytes(tokens[0].symbol) == b"error" {
        Diagnostic::error
    } else {
        Diagnostic::warning
    };
    session.report(make(span, String::from_utf8_lossy(&text)));
}

/// A string literal without its prefix, its quotes, and the backslashes before `"` and `\` (C17 6.10.9).
fn destringize(string: Token, session: &Session) -> Option<Vec<u8>> {
    let spelling = session.names.bytes(
        Some(string)
            .filter(|token| token.kind == TokenKind::String)?
            .symbol,
    );
    let mut rest = &spelling[memchr::memchr(b'"', spelling)? + 1..spelling.len() - 1];
    let mut text = Vec::with_capacity(rest.len());
    while let [b'\\', byte @ (b'"' | b'\\'), tail @ ..] | [byte, tail @ ..] = rest {
        text.push(*byte);
        rest = tail;
    }
    Some(text)
}
