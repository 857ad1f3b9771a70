//! Reports syntax errors, and finds a place from which to read on, so that one mistake gives one error.
//!
//! There are two of the textbook's methods. A missing `;`, `)` or `]` is imagined where the next token leaves no doubt,
//! which is phrase-level recovery. Any other error unwinds to the enclosing statement or declaration, which skips to
//! its own end: panic mode. A second error at the token where reading went on is kept quiet.
//!
//! ```c
//! int a = 1          // expected ';', and read as though it were there
//! int b = * / 2;     // expected an expression, and skipped to the ';'
//! ```

use quad_base::{Diagnostic, Span};
use quad_c_preprocess::{Punct, TokenFlags, TokenKind};

use super::braces::{self, Symptom};
use super::keyword::Keyword;
use super::{Parsed, Parser, SyntaxError};

impl Parser<'_> {
    /// Shows a missing `;` or closing bracket where it belongs, and if that is clear, reads on as though it were there.
    #[cold]
    pub(super) fn missing(&mut self, punct: Punct) -> Parsed<()> {
        if punct == Punct::Semicolon
            && self.token.kind == TokenKind::End
            && self.check.options.is_snippet
        {
            return Ok(());
        }
        let is_closing = matches!(
            punct,
            Punct::Semicolon | Punct::RightParen | Punct::RightBracket
        );
        if !is_closing || self.previous.loc.is_expanded() {
            return self.expected(&format!("'{}'", punct.spelling()));
        }
        let last = self.previous.span(&self.check.session.names);
        let message = format!(
            "expected '{}' before {}",
            punct.spelling(),
            self.describe_token()
        );
        self.syntax_error(last.start.plus(last.len).into(), message);
        let is_clear = match punct {
            Punct::Semicolon => {
                self.token.flags.has(TokenFlags::LINE_START) || self.at(Punct::RightBrace)
            }
            _ => self.at(Punct::Semicolon) || self.at(Punct::LeftBrace),
        };
        if is_clear { Ok(()) } else { Err(SyntaxError) }
    }

    fn describe_token(&self) -> String {
        match self.token.kind {
            TokenKind::End => "the end of the file".to_owned(),
            TokenKind::Pragma | TokenKind::PragmaEnd => "an OpenMP directive".to_owned(),
            TokenKind::String => "a string".to_owned(),
            TokenKind::Char => "a character constant".to_owned(),
            TokenKind::Punct(punct) => format!("'{}'", punct.spelling()),
            _ => format!("'{}'", self.check.text(self.token.symbol)),
        }
    }

    #[cold]
    pub(super) fn expected<T>(&mut self, what: &str) -> Parsed<T> {
        let culprit = if self.token.kind == TokenKind::End {
            self.previous
        } else {
            self.token
        };
        let message = format!("expected {what}, but found {}", self.describe_token());
        self.syntax_error(culprit.span(&self.check.session.names), message);
        Err(SyntaxError)
    }

    #[cold]
    pub(super) fn syntax_error(&mut self, span: Span, message: String) {
        // Before C23, `::` is two tokens.
        if self.at(Punct::ColonColon)
            || self.at(Punct::Colon)
                && (self.previous.is(Punct::Colon) || self.peek().is(Punct::Colon))
        {
            let _: Parsed<()> = self.refuse_cpp();
        }
        if let Some(error) = self.misplaced_brace() {
            // All that follows would be read in the wrong scope.
            return self.check.session.fatal(error);
        }
        let follows_error = self.token.kind == TokenKind::End && self.check.session.has_errors();
        let is_repeated = self.quiet_at == Some(self.token.loc);
        self.quiet_at = Some(self.token.loc);
        if !is_repeated && !follows_error {
            self.check.session.error(span, message);
        }
    }

    /// The brace that explains a syntax error at the current token, if the indentation shows one.
    fn misplaced_brace(&mut self) -> Option<Diagnostic> {
        let is_at_end = self.token.kind == TokenKind::End;
        let symptom = if is_at_end {
            Symptom::EndInsideBlock
        } else {
            Symptom::StatementOutsideFunction
        };
        let is_in_function = !is_at_end && !self.check.functions.is_empty();
        if is_in_function
            || self.is_abandoned
            || self.check.options.is_snippet
            || self.check.session.has_too_many_errors()
        {
            return None;
        }
        let sources = &self.check.session.sources;
        let (file, offset) = sources.file_and_offset(if is_at_end {
            self.previous.loc
        } else {
            self.token.loc
        })?;
        let file = sources.file(file);
        let end = if is_at_end {
            file.text.len()
        } else {
            offset as usize
        };
        braces::misplaced(&file.text[..end], file.start, symptom)
    }

    /// A word of C++ that is not declared, followed by what no declarator can go on with.
    pub(super) fn at_cpp_declaration(&mut self) -> bool {
        if !self.at_identifier() || self.check.scopes.lookup(self.token.symbol).is_some() {
            return false;
        }
        let word = self.check.session.names.bytes(self.token.symbol);
        if !matches!(word, b"class" | b"namespace" | b"template" | b"using") {
            return false;
        }
        let next = self.peek();
        next.kind == TokenKind::Identifier || next.is(Punct::Less) || next.is(Punct::LeftBrace)
    }

    /// The rest of such a file would only give more errors.
    #[cold]
    pub(super) fn refuse_cpp<T>(&mut self) -> Parsed<T> {
        let span = self.token.span(&self.check.session.names);
        self.check.session.fatal(Diagnostic::error(
            span,
            "this is C++, and Quad compiles only C",
        ));
        Err(SyntaxError)
    }

    /// Skips past the next `;` or group of braces, or up to the `}` of the enclosing block.
    pub(super) fn skip_statement(&mut self) {
        let mut depth = 0_usize;
        while self.token.kind != TokenKind::End && !(depth == 0 && self.at(Punct::RightBrace)) {
            let token = self.advance();
            if token.is(Punct::LeftBrace) {
                depth += 1;
            } else if token.is(Punct::RightBrace) {
                depth -= 1;
            }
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

    /// Skips what is in parentheses, if they come next.
    pub(super) fn skip_arguments(&mut self) {
        let mut depth = usize::from(self.eat(Punct::LeftParen));
        while depth > 0 && self.token.kind != TokenKind::End {
            let token = self.advance();
            if token.is(Punct::LeftParen) {
                depth += 1;
            } else if token.is(Punct::RightParen) {
                depth -= 1;
            }
        }
    }
}
