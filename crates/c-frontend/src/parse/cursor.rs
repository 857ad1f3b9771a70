//! Moving through the tokens.

use quad_base::limits;
use quad_c_preprocess::{Punct, Token, TokenKind, report_stray};

use super::keyword::Keyword;
use super::{Parsed, Parser, SyntaxError};
use crate::check::Name;

impl Parser<'_> {
    /// Moves on, and gives the token that was current.
    #[inline]
    pub(super) fn advance(&mut self) -> Token {
        self.previous = self.token;
        match self.batch.get(self.next) {
            Some(&token) if !matches!(token.kind, TokenKind::Pragma | TokenKind::Other) => {
                self.next += 1;
                self.token = token;
            }
            _ => self.token = self.next_significant(),
        }
        self.keyword = self.keyword_of(self.token);
        self.previous
    }

    #[inline]
    pub(super) fn keyword_of(&self, token: Token) -> Option<Keyword> {
        // No other kind of token is spelt like a keyword.
        self.keywords.get(token.symbol).copied().flatten()
    }

    fn take(&mut self) -> Token {
        if self.next == self.batch.len() {
            self.batch.clear();
            self.next = 0;
        }
        let token = self.ahead(0);
        self.next += 1;
        token
    }

    pub(super) fn ahead(&mut self, distance: usize) -> Token {
        while self.batch.len() <= self.next + distance {
            if self.is_abandoned {
                self.batch
                    .push(Token::marker(TokenKind::End, self.token.loc));
            } else {
                self.source.next_batch(self.check.session, &mut self.batch);
            }
        }
        self.batch[self.next + distance]
    }

    /// Carries out pragmas and reports stray characters, until there is a token for the grammar.
    #[cold]
    fn next_significant(&mut self) -> Token {
        let mut follows_stray = false;
        loop {
            let token = self.take();
            match token.kind {
                TokenKind::Pragma if self.at_directive() => return token,
                TokenKind::Pragma => {
                    let words = self.rest_of_pragma();
                    self.check.pragma(&words, token.loc);
                }
                TokenKind::Other if self.check.session.has_too_many_errors() => {
                    return Token::marker(TokenKind::End, token.loc);
                }
                TokenKind::Other => {
                    report_stray(self.check.session, token);
                    follows_stray = true;
                }
                _ => {
                    if follows_stray {
                        self.quiet_at = Some(token.loc);
                    }
                    return token;
                }
            }
        }
    }

    pub(super) fn rest_of_pragma(&mut self) -> Vec<Token> {
        let mut words = Vec::new();
        loop {
            let word = self.take();
            if matches!(word.kind, TokenKind::PragmaEnd | TokenKind::End) {
                return words;
            }
            words.push(word);
        }
    }

    /// The token after the current one.
    #[inline]
    pub(super) fn peek(&mut self) -> Token {
        match self.batch.get(self.next) {
            Some(&token) if token.kind != TokenKind::Pragma => token,
            _ => self.peek_past_pragmas(),
        }
    }

    #[cold]
    fn peek_past_pragmas(&mut self) -> Token {
        let mut distance = 0;
        let mut is_in_pragma = false;
        loop {
            let token = self.ahead(distance);
            match token.kind {
                TokenKind::Pragma | TokenKind::PragmaEnd => {
                    is_in_pragma = token.kind == TokenKind::Pragma
                }
                _ if is_in_pragma && token.kind != TokenKind::End => {}
                _ => return token,
            }
            distance += 1;
        }
    }

    #[inline]
    pub(super) fn at(&self, punct: Punct) -> bool {
        self.token.is(punct)
    }

    #[inline]
    pub(super) fn eat(&mut self, punct: Punct) -> bool {
        let is_there = self.at(punct);
        if is_there {
            self.advance();
        }
        is_there
    }

    #[inline]
    pub(super) fn eat_keyword(&mut self, keyword: Keyword) -> bool {
        let is_there = self.keyword == Some(keyword);
        if is_there {
            self.advance();
        }
        is_there
    }

    #[inline]
    pub(super) fn expect(&mut self, punct: Punct) -> Parsed<()> {
        if self.eat(punct) {
            Ok(())
        } else {
            self.missing(punct)
        }
    }

    #[inline]
    pub(super) fn at_identifier(&self) -> bool {
        self.token.kind == TokenKind::Identifier && self.keyword.is_none()
    }

    #[inline]
    pub(super) fn eat_identifier(&mut self) -> Option<Name> {
        if !self.at_identifier() {
            return None;
        }
        let token = self.advance();
        Some(Name::new(token.symbol, token.loc))
    }

    #[inline]
    pub(super) fn identifier(&mut self) -> Parsed<Name> {
        match self.eat_identifier() {
            Some(name) => Ok(name),
            None => self.expected("a name"),
        }
    }

    /// (`punct` item)?
    #[inline]
    pub(super) fn optional_after<T>(
        &mut self,
        punct: Punct,
        item: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        if !self.eat(punct) {
            return Ok(None);
        }
        Ok(Some(item(self)?))
    }

    /// Reads a construct that can hold itself, within the limits of nesting and of the stack.
    #[inline]
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= limits::NESTING {
            return self.abandon();
        }
        self.depth += 1;
        let result = if self.depth.is_multiple_of(8) {
            limits::with_stack(|| read(self))
        } else {
            read(self)
        };
        self.depth -= 1;
        result
    }

    #[cold]
    fn abandon<T>(&mut self) -> Parsed<T> {
        let message = format!("this is nested more than {} levels deep", limits::NESTING);
        self.check.error(self.token.loc, message);
        self.is_abandoned = true;
        self.batch.truncate(self.next);
        self.advance();
        Err(SyntaxError)
    }

    /// Reads `read` between parentheses.
    #[inline]
    pub(super) fn parenthesized<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.expect(Punct::LeftParen)?;
        let inside = self.nested(read)?;
        self.expect(Punct::RightParen)?;
        Ok(inside)
    }

    /// item (`,` item)*
    pub(super) fn comma_separated<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(Punct::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Reads `read`, in which `__extension__` allows GNU C.
    pub(super) fn with_extensions<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.advance();
        self.check.extensions_allowed += 1;
        let result = self.nested(read);
        self.check.extensions_allowed -= 1;
        result
    }
}
