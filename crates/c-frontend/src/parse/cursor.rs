//! Moving through the tokens, and what happens when they are not the expected ones.

use quad_base::{Span, limits};
use quad_c_preprocess::{Punct, Token, TokenFlags, TokenKind, report_stray};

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

    fn ahead(&mut self, distance: usize) -> Token {
        while self.batch.len() <= self.next + distance {
            if self.is_abandoned {
                self.batch.push(Token::marker(TokenKind::End, self.token.loc));
            } else {
                self.preprocessor.next_batch(self.check.session, &mut self.batch);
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
                TokenKind::Pragma => {
                    let words: Vec<Token> = std::iter::repeat_with(|| self.take())
                        .take_while(|word| !matches!(word.kind, TokenKind::PragmaEnd | TokenKind::End))
                        .collect();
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
                    self.quiet_at = if follows_stray { Some(token.loc) } else { self.quiet_at };
                    return token;
                }
            }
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
        let (mut distance, mut is_in_pragma) = (0, false);
        loop {
            let token = self.ahead(distance);
            match token.kind {
                TokenKind::Pragma | TokenKind::PragmaEnd => is_in_pragma = token.kind == TokenKind::Pragma,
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
        if self.eat(punct) { Ok(()) } else { self.missing(punct) }
    }

    /// Shows a missing `;` or closing bracket where it belongs, and if that is clear, reads on as though it were there.
    #[cold]
    fn missing(&mut self, punct: Punct) -> Parsed<()> {
        if punct == Punct::Semicolon && self.token.kind == TokenKind::End && self.check.options.is_snippet {
            return Ok(());
        }
        let is_closing = matches!(punct, Punct::Semicolon | Punct::RightParen | Punct::RightBracket);
        if !is_closing || self.previous.loc.is_expanded() {
            return self.expected(&format!("'{}'", punct.spelling()));
        }
        let last = self.previous.span(&self.check.session.names);
        self.syntax_error(
            last.start.plus(last.len).into(),
            format!("expected '{}' before {}", punct.spelling(), self.describe_token()),
        );
        let is_clear = match punct {
            Punct::Semicolon => self.token.flags.has(TokenFlags::LINE_START) || self.at(Punct::RightBrace),
            _ => self.at(Punct::Semicolon) || self.at(Punct::LeftBrace),
        };
        if is_clear { Ok(()) } else { Err(SyntaxError) }
    }

    #[inline]
    pub(super) fn at_identifier(&self) -> bool {
        self.token.kind == TokenKind::Identifier && self.keyword.is_none()
    }

    #[inline]
    pub(super) fn eat_identifier(&mut self) -> Option<Name> {
        self.at_identifier().then(|| self.advance()).map(|token| Name { symbol: token.symbol, loc: token.loc })
    }

    #[inline]
    pub(super) fn identifier(&mut self) -> Parsed<Name> {
        self.eat_identifier().map_or_else(|| self.expected("a name"), Ok)
    }

    fn describe_token(&self) -> String {
        match self.token.kind {
            TokenKind::End => "the end of the file".to_owned(),
            TokenKind::String => "a string".to_owned(),
            TokenKind::Char => "a character constant".to_owned(),
            TokenKind::Punct(punct) => format!("'{}'", punct.spelling()),
            _ => format!("'{}'", self.check.text(self.token.symbol)),
        }
    }

    #[cold]
    pub(super) fn expected<T>(&mut self, what: &str) -> Parsed<T> {
        let culprit = if self.token.kind == TokenKind::End { self.previous } else { self.token };
        self.syntax_error(
            culprit.span(&self.check.session.names),
            format!("expected {what}, but found {}", self.describe_token()),
        );
        Err(SyntaxError)
    }

    #[cold]
    pub(super) fn syntax_error(&mut self, span: Span, message: String) {
        // Before C23, `::` is two tokens.
        if self.at(Punct::ColonColon)
            || self.at(Punct::Colon) && (self.previous.is(Punct::Colon) || self.peek().is(Punct::Colon))
        {
            let _: Parsed<()> = self.refuse_cpp();
        }
        let follows_error = self.token.kind == TokenKind::End && self.check.session.has_errors();
        if self.quiet_at.replace(self.token.loc) != Some(self.token.loc) && !follows_error {
            self.check.session.error(span, message);
        }
    }

    /// A word of C++ that is not declared, followed by what no declarator can go on with.
    pub(super) fn at_cpp_declaration(&mut self) -> bool {
        self.at_identifier()
            && self.check.scopes.lookup(self.token.symbol).is_none()
            && matches!(
                self.check.session.names.bytes(self.token.symbol),
                b"class" | b"namespace" | b"template" | b"using"
            )
            && matches!(self.peek().kind, TokenKind::Identifier | TokenKind::Punct(Punct::Less | Punct::LeftBrace))
    }

    /// The rest of such a file would only give more errors.
    #[cold]
    pub(super) fn refuse_cpp<T>(&mut self) -> Parsed<T> {
        let span = self.token.span(&self.check.session.names);
        self.check.session.fatal(quad_base::Diagnostic::error(span, "this is C++, and Quad compiles only C"));
        Err(SyntaxError)
    }

    /// Reads a construct that can hold itself, within the limits of nesting and of the stack.
    #[inline]
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= limits::NESTING {
            return self.abandon();
        }
        self.depth += 1;
        let result = if self.depth.is_multiple_of(8) { limits::with_stack(|| read(self)) } else { read(self) };
        self.depth -= 1;
        result
    }

    #[cold]
    fn abandon<T>(&mut self) -> Parsed<T> {
        self.check.error(self.token.loc, format!("this is nested more than {} levels deep", limits::NESTING));
        self.is_abandoned = true;
        self.batch.truncate(self.next);
        self.advance();
        Err(SyntaxError)
    }

    /// Reads `read` between parentheses.
    #[inline]
    pub(super) fn parenthesized<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(Punct::LeftParen)?;
        let inside = self.nested(read)?;
        self.expect(Punct::RightParen)?;
        Ok(inside)
    }

    /// item (`,` item)*
    pub(super) fn comma_separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(Punct::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Reads `read`, in which `__extension__` allows GNU C.
    pub(super) fn with_extensions<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.advance();
        self.check.extensions_allowed += 1;
        let result = self.nested(read);
        self.check.extensions_allowed -= 1;
        result
    }

    /// Skips past the next `;` or group of braces, or up to the `}` of the enclosing block.
    pub(super) fn skip_statement(&mut self) {
        let mut depth = 0_usize;
        while self.token.kind != TokenKind::End && !(depth == 0 && self.at(Punct::RightBrace)) {
            let token = self.advance();
            depth = depth + usize::from(token.is(Punct::LeftBrace)) - usize::from(token.is(Punct::RightBrace));
            if depth == 0
                && (token.is(Punct::Semicolon) || token.is(Punct::RightBrace))
                && self.keyword != Some(Keyword::Else)
            {
                break;
            }
        }
        self.quiet_at = Some(self.token.loc);
    }

    pub(super) fn skip_declaration(&mut self) {
        self.skip_statement();
        while self.eat(Punct::RightBrace) || self.eat(Punct::Semicolon) {}
    }

    /// Skips past the `}` of the braces that the parser is in.
    pub(super) fn skip_braces(&mut self) {
        while self.token.kind != TokenKind::End && !self.eat(Punct::RightBrace) {
            self.skip_statement();
        }
    }
}
