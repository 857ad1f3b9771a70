//! Tokens to a syntax tree, by recursive descent. This file has the tools; the others have the grammar, a method to a rule.
//!
//! After an error the parser skips to the start of the next statement or member, and goes on from there (panic-mode
//! recovery). What held the error is marked as damaged, so that the checker does not complain of the gap.
//!
//! ```text
//! let x = (1 + ;       one error, at the ';'
//! do draw();           read as usual
//! ```

mod class;
mod expression;
mod statement;

use quad_base::{Diagnostic, FileId, IdVec, Session, Span, limits};
use quad_hack::quoted;

use crate::Dialect;
use crate::ast::{Class, Expr, ExprId, Name};
use crate::lex::{lex, require_extensions};
use crate::token::{Punct, Token, TokenKind};

/// All that the parser knows about a file.
#[derive(Debug, Clone)]
pub struct Syntax {
    pub file: FileId,
    pub tokens: Vec<Token>,
    /// `None` if not even the class's heading could be read.
    pub class: Option<Class>,
    /// The parse tree, as a walk over it.
    pub(crate) events: Vec<Event>,
    pub has_errors: bool,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Event {
    /// A rule of the grammar starts, by the course's name for it.
    Open(&'static str),
    /// The next token.
    Token,
    Close,
}

impl Syntax {
    pub fn parse(session: &mut Session, file: FileId, dialect: Dialect) -> Syntax {
        let errors = session.error_count();
        let tokens = lex(session, file, dialect);
        let mut parser = Parser {
            session,
            dialect,
            tokens: &tokens,
            at: 0,
            depth: 0,
            events: Vec::new(),
            expressions: IdVec::new(),
            last_error: None,
            losses: 0,
        };
        let class = parser.file().ok();
        let events = parser.events;
        Syntax {
            file,
            tokens,
            class,
            events,
            has_errors: session.error_count() > errors || session.has_too_many_errors(),
        }
    }
}

/// The error has been reported, and the parser has yet to find its feet.
struct Lost;

type Parsed<T> = Result<T, Lost>;

struct Parser<'a> {
    session: &'a mut Session,
    dialect: Dialect,
    tokens: &'a [Token],
    at: usize,
    depth: u32,
    events: Vec<Event>,
    expressions: IdVec<ExprId, Expr>,
    /// The token at which the last error was found. One error there is enough.
    last_error: Option<usize>,
    /// How often tokens have been skipped.
    losses: usize,
}

impl Parser<'_> {
    fn peek(&self) -> TokenKind {
        self.tokens[self.at].kind
    }

    fn peek_second(&self) -> TokenKind {
        self.tokens
            .get(self.at + 1)
            .map_or(TokenKind::End, |token| token.kind)
    }

    fn span(&self) -> Span {
        self.tokens[self.at].span
    }

    fn is(&self, kind: impl Into<TokenKind>) -> bool {
        self.peek() == kind.into()
    }

    fn advance(&mut self) -> Span {
        let span = self.span();
        if !self.is(TokenKind::End) {
            self.at += 1;
            self.events.push(Event::Token);
        }
        span
    }

    fn accept(&mut self, kind: impl Into<TokenKind>) -> bool {
        let is_next = self.is(kind);
        if is_next {
            self.advance();
        }
        is_next
    }

    fn expect(&mut self, kind: impl Into<TokenKind>) -> Parsed<Span> {
        let kind = kind.into();
        if self.is(kind) {
            Ok(self.advance())
        } else {
            Err(self.expected(&quoted(&kind.text(&self.session.names))))
        }
    }

    /// A missing semicolon is shown where it belongs, and parsing goes on if the rest can stand without it.
    fn semicolon(&mut self) -> Parsed<()> {
        if self.accept(Punct::Semicolon) {
            return Ok(());
        }
        let previous = self.tokens[self.at - 1].span;
        let message = format!("expected ';' before {}", self.found());
        let lost = self.fail(Diagnostic::error(
            previous.start.plus(previous.len),
            message,
        ));
        if self.starts_statement() || self.starts_member() || self.is(Punct::RightBrace) {
            Ok(())
        } else {
            Err(lost)
        }
    }

    fn name(&mut self, what: &str) -> Parsed<Name> {
        match self.peek() {
            TokenKind::Identifier(symbol) => Ok(Name {
                symbol,
                span: self.advance(),
            }),
            _ => Err(self.expected(what)),
        }
    }

    /// Parses one rule of the grammar, and records it in the parse tree.
    fn rule<T>(
        &mut self,
        name: &'static str,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        self.events.push(Event::Open(name));
        let result = parse(self);
        self.events.push(Event::Close);
        result
    }

    /// list: (item (`,` item)*)?, before a `)`
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.is(Punct::RightParen) {
            return Ok(Vec::new());
        }
        let mut items = vec![item(self)?];
        while self.accept(Punct::Comma) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Parses something that may contain itself.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth == limits::NESTING {
            self.fail(Diagnostic::error(
                self.span(),
                format!("this is nested more than {} deep", limits::NESTING),
            ));
            self.give_up();
            return Err(Lost);
        }
        self.depth += 1;
        let result = limits::with_stack(|| parse(self));
        self.depth -= 1;
        result
    }

    fn extension(&mut self, what: &str) {
        let span = self.span();
        require_extensions(self.session, self.dialect, span, what);
    }

    fn found(&self) -> String {
        let text = quoted(&self.peek().text(&self.session.names));
        match self.peek() {
            TokenKind::End => "the end of the file".into(),
            TokenKind::String(_) => "a string".into(),
            _ => text,
        }
    }

    fn mismatch(&self, what: &str) -> Diagnostic {
        // The end of the file may be on a line of its own, which shows nothing.
        let at = if self.is(TokenKind::End) {
            self.at.saturating_sub(1)
        } else {
            self.at
        };
        Diagnostic::error(
            self.tokens[at].span,
            format!("expected {what}, found {}", self.found()),
        )
    }

    fn expected(&mut self, what: &str) -> Lost {
        self.fail(self.mismatch(what))
    }

    fn fail(&mut self, error: Diagnostic) -> Lost {
        if !self.is(TokenKind::Invalid) && self.last_error != Some(self.at) {
            self.session.report(error);
        }
        self.last_error = Some(self.at);
        if self.session.has_too_many_errors() {
            self.give_up();
        }
        Lost
    }

    fn give_up(&mut self) {
        self.at = self.tokens.len() - 1;
        self.last_error = Some(self.at);
    }

    /// Skips tokens until `can_resume`, passing over whole blocks. The start of a subroutine always ends the search.
    fn recover(&mut self, can_resume: impl Fn(&Self) -> bool) {
        self.losses += 1;
        let mut open_braces = 0_usize;
        while !(self.is(TokenKind::End)
            || self.starts_subroutine()
            || open_braces == 0 && can_resume(self))
        {
            if self.is(Punct::LeftBrace) {
                open_braces += 1;
            } else if self.is(Punct::RightBrace) {
                open_braces = open_braces.saturating_sub(1);
            }
            self.advance();
        }
        self.last_error = Some(self.at);
    }
}
