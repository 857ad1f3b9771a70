//! Builds a macro's replacement: arguments, `#`, `##` and `__VA_OPT__` (C23 6.10.5).
//!
//! ```c
//! #define N 4
//! #define m(x) x, #x, x ## 2
//! m(N)    // becomes 4, "N", N2
//! ```
//!
//! An argument is expanded first, unless it is an operand of `#` or `##`. Which it is was settled when the macro was defined,
//! so one walk over the body's pieces is enough. The standard pastes an empty argument by way of a "placemarker" token; here
//! a flag says whether the left operand is there.

use std::ops::Range;

use quad_base::{Diagnostic, IdRange, Session, limits};

use super::expand::Call;
use super::{Piece, PieceId, Role};
use crate::{Language, Preprocessor, Punct, Token, TokenFlags, TokenKind, lex};

impl Preprocessor {
    /// Appends what `pieces` stand for to the call's replacement.
    /// Returns the space that empty pieces at the end leave to the next token.
    pub(super) fn substitute(
        &mut self,
        pieces: IdRange<PieceId>,
        call: &mut Call,
        session: &mut Session,
    ) -> TokenFlags {
        let mut spacing = TokenFlags::NONE;
        // False where the standard would have a placemarker.
        let mut has_left_operand = false;
        let mut index = 0;
        while index < pieces.len() && !self.is_stopped {
            let piece = self.macros.pieces[pieces.at(index)];
            index += 1;
            spacing |= piece.token.flags;
            // Most pieces need none of what follows.
            if piece.role == Role::Token && !piece.is_pasted {
                call.replacement.push(Token {
                    flags: std::mem::take(&mut spacing).spacing(),
                    ..call.instantiate(piece.token)
                });
                has_left_operand = true;
                continue;
            }
            let start = call.replacement.len();
            let mut pastes = piece.is_pasted && has_left_operand;
            match piece.role {
                Role::Token => call.replacement.push(call.instantiate(piece.token)),
                Role::Argument(position) => {
                    let argument = self.expanded_argument(position as usize, call, session);
                    self.append_argument(argument, call, session);
                }
                Role::RawArgument(position) => {
                    let argument = call.arguments[position as usize].written.clone();
                    // GNU C: in `, ## __VA_ARGS__` nothing is pasted, and the comma goes if there are no arguments.
                    let is_variadic =
                        call.body.is_variadic && position as usize + 1 == call.arguments.len();
                    if pastes && is_variadic && call.replacement[start - 1].is(Punct::Comma) {
                        pastes = false;
                        spacing = call.tokens[argument.clone()]
                            .first()
                            .map_or(spacing, |token| token.flags.spacing());
                        if call.omits_variadic {
                            call.replacement.pop();
                            has_left_operand = false;
                        }
                    }
                    self.append_argument(argument, call, session);
                }
                Role::Stringified(position) => {
                    let argument = &call.tokens[call.arguments[position as usize].written.clone()];
                    let string = self.stringify(argument, call.instantiate(piece.token), session);
                    call.replacement.push(string);
                }
                Role::Optional(len) => {
                    if len > 0 && self.has_variable_arguments(call, session) {
                        continue;
                    }
                    index += len as usize;
                }
                Role::StringifiedOptional(len) => {
                    let first = pieces.at(index - 1).index() + 1;
                    self.stringify_optional(
                        piece,
                        IdRange::new(first, first + len as usize),
                        call,
                        session,
                    );
                    index += len as usize;
                }
            }
            let Some(first) = call.replacement.get_mut(start) else {
                has_left_operand &= piece.is_pasted;
                continue;
            };
            first.flags = first.flags.with_spacing_of(std::mem::take(&mut spacing));
            if pastes {
                self.paste(start, &mut call.replacement, session);
            }
            has_left_operand = true;
        }
        spacing
    }

    fn append_argument(&mut self, argument: Range<usize>, call: &mut Call, session: &mut Session) {
        // Charged at once, since a body may repeat a huge argument many times.
        if call.replacement.len() + argument.len() > limits::EXPANSION {
            return self.charge(
                call.replacement.len() + argument.len(),
                call.name_loc,
                session,
            );
        }
        call.replacement.extend_from_slice(&call.tokens[argument]);
    }

    fn has_variable_arguments(&mut self, call: &mut Call, session: &mut Session) -> bool {
        !self
            .expanded_argument(call.arguments.len() - 1, call, session)
            .is_empty()
    }

    fn stringify_optional(
        &mut self,
        keyword: Piece,
        contents: IdRange<PieceId>,
        call: &mut Call,
        session: &mut Session,
    ) {
        let start = call.replacement.len();
        if self.has_variable_arguments(call, session) {
            self.substitute(contents, call, session);
        }
        let string = self.stringify(
            &call.replacement[start..],
            call.instantiate(keyword.token),
            session,
        );
        call.replacement.truncate(start);
        call.replacement.push(string);
    }

    /// The `#` operator. The result takes the place of `parameter`.
    fn stringify(&mut self, tokens: &[Token], parameter: Token, session: &mut Session) -> Token {
        let mut text = vec![b'"'];
        for token in tokens {
            if text.len() > 1 && token.flags.has(TokenFlags::AFTER_SPACE) {
                text.push(b' ');
            }
            let is_literal = matches!(token.kind, TokenKind::String | TokenKind::Char);
            for &byte in session.names.bytes(token.symbol) {
                if byte == b'"' || (byte == b'\\' && is_literal) {
                    text.push(b'\\');
                }
                text.push(byte);
            }
            if text.len() > limits::EXPANSION {
                break;
            }
        }
        if text.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 1 {
            session.report(Diagnostic::warning(
                parameter.loc,
                "'#' drops the final '\\' of its argument",
            ));
            text.pop();
        }
        text.push(b'"');
        self.charge(text.len(), parameter.loc, session);
        Token {
            kind: TokenKind::String,
            symbol: session.names.intern(text),
            ..parameter
        }
    }

    /// The `##` operator: joins `tokens[right]` to the token before it.
    fn paste(&mut self, right: usize, tokens: &mut Vec<Token>, session: &mut Session) {
        let left = tokens[right - 1];
        let spellings = [left, tokens[right]].map(|token| session.names.bytes(token.symbol));
        if spellings.contains(&&[][..]) {
            return;
        }
        let text = spellings.concat();
        self.charge(text.len().div_ceil(size_of::<Token>()), left.loc, session);
        if let Some((kind, symbol)) = lex::single_token(&text, &self.syntax, &mut session.names) {
            tokens[right - 1] = Token {
                kind,
                symbol,
                flags: left.flags.spacing(),
                loc: left.loc,
            };
            tokens.remove(right);
        } else if self.options.language != Language::Assembly {
            let [first, second] =
                [left, tokens[right]].map(|token| session.names.text(token.symbol));
            let message = format!("pasting '{first}' and '{second}' does not give a valid token");
            session.error(left.span(&session.names), message);
        }
    }
}
