//! Statements.

use quad_base::Diagnostic;

use super::{Lost, Parsed, Parser};
use crate::ast::{Arm, Block, ExprId, ExprKind, Statement, StatementKind};
use crate::token::{Keyword, Punct, TokenKind};

impl Parser<'_> {
    /// statements: statement*
    pub(super) fn statements(&mut self) -> Parsed<Block> {
        self.rule("statements", |parser| {
            let mut block = Vec::new();
            while !(parser.is(Punct::RightBrace)
                || parser.is(TokenKind::End)
                || parser.starts_subroutine())
            {
                let span = parser.span();
                match parser.statement() {
                    Ok(kind) => block.push(Statement { kind, span }),
                    Err(Lost) => parser.recover(Self::can_resume_statements),
                }
            }
            Ok(block)
        })
    }

    /// block: `{` statements `}`
    fn block(&mut self) -> Parsed<Block> {
        if !self.accept(Punct::LeftBrace) {
            return Err(self.fail(
                self.mismatch("'{'")
                    .with_help("Jack needs braces even around one statement"),
            ));
        }
        let block = self.nested(Self::statements)?;
        self.expect(Punct::RightBrace)?;
        Ok(block)
    }

    pub(super) fn starts_statement(&self) -> bool {
        use Keyword::{Do, If, Let, Return, Var, While};
        matches!(
            self.peek(),
            TokenKind::Keyword(Let | Do | If | While | Return | Var)
        )
    }

    pub(super) fn can_resume_statements(&self) -> bool {
        self.starts_statement() || self.is(Punct::RightBrace)
    }

    /// Always moves on by a token or more, unless recovery will.
    fn statement(&mut self) -> Parsed<StatementKind> {
        // The words of the extensions are no keywords.
        let word = match self.peek() {
            TokenKind::Identifier(name) => self.session.names.bytes(name),
            _ => b"",
        };
        match (self.peek(), word, self.peek_second()) {
            (TokenKind::Keyword(Keyword::Let), ..) => {
                self.terminated("letStatement", Self::assignment)
            }
            (TokenKind::Keyword(Keyword::Do), ..) => self.terminated("doStatement", Self::do_call),
            (TokenKind::Keyword(Keyword::Return), ..) => {
                self.terminated("returnStatement", Self::return_value)
            }
            (TokenKind::Keyword(Keyword::If), ..) => self.rule("ifStatement", Self::if_statement),
            (TokenKind::Keyword(Keyword::While), ..) => {
                self.rule("whileStatement", Self::while_statement)
            }
            (TokenKind::Keyword(Keyword::Var), ..) => {
                let lost = self.fail(Diagnostic::error(
                    self.span(),
                    "variables are declared before the first statement",
                ));
                self.advance();
                Err(lost)
            }
            (_, b"for", TokenKind::Punct(Punct::LeftParen)) => {
                self.rule("forStatement", Self::for_statement)
            }
            (_, b"break", _) => self.terminated("breakStatement", |parser| {
                parser.jump("'break'", StatementKind::Break)
            }),
            (_, b"continue", _) => self.terminated("continueStatement", |parser| {
                parser.jump("'continue'", StatementKind::Continue)
            }),
            (first, _, second) => {
                let error = self.mismatch("a statement");
                Err(self.fail(match (first, second) {
                    (
                        TokenKind::Identifier(_),
                        TokenKind::Punct(Punct::Equal | Punct::LeftBracket),
                    ) => error.with_help("an assignment starts with 'let'"),
                    (TokenKind::Identifier(_), TokenKind::Punct(Punct::Dot | Punct::LeftParen)) => {
                        error.with_help("a call that stands alone starts with 'do'")
                    }
                    (_, TokenKind::Identifier(_)) if !self.is(Punct::Semicolon) => {
                        error.with_help("a declaration starts with 'var'")
                    }
                    _ => error,
                }))
            }
        }
    }

    /// A statement that ends with a semicolon.
    fn terminated(
        &mut self,
        rule: &'static str,
        parse: impl FnOnce(&mut Self) -> Parsed<StatementKind>,
    ) -> Parsed<StatementKind> {
        self.rule(rule, |parser| {
            let statement = parse(parser)?;
            parser.semicolon().map(|()| statement)
        })
    }

    /// assignment: `let` name (`[` expression `]`)? `=` expression
    ///
    /// Only in the heading of a `for` can `let` be missing.
    fn assignment(&mut self) -> Parsed<StatementKind> {
        self.accept(Keyword::Let);
        let target = self.named_term("a variable")?;
        if let ExprKind::Call { .. } = self.expressions[target].kind {
            return Err(self.fail(Diagnostic::error(
                self.expressions[target].span,
                "cannot assign to a call",
            )));
        }
        self.expect(Punct::Equal)?;
        Ok(StatementKind::Let {
            target,
            value: self.expression()?,
        })
    }

    /// do-call: `do` call
    fn do_call(&mut self) -> Parsed<StatementKind> {
        self.advance();
        let call = if matches!(self.peek(), TokenKind::Identifier(_)) {
            self.named_term("a call")?
        } else {
            self.bare_term()?
        };
        match self.expressions[call].kind {
            ExprKind::Call { .. } => Ok(StatementKind::Do(call)),
            _ => Err(self.fail(Diagnostic::error(
                self.expressions[call].span,
                "'do' is followed by a call",
            ))),
        }
    }

    /// return-value: `return` expression?
    fn return_value(&mut self) -> Parsed<StatementKind> {
        self.advance();
        let is_bare = self.is(Punct::Semicolon) || self.is(Punct::RightBrace);
        Ok(StatementKind::Return(if is_bare {
            None
        } else {
            Some(self.expression()?)
        }))
    }

    fn jump(&mut self, word: &str, statement: StatementKind) -> Parsed<StatementKind> {
        self.extension(word);
        self.advance();
        Ok(statement)
    }

    /// condition: `(` expression `)`
    fn condition(&mut self) -> Parsed<ExprId> {
        self.expect(Punct::LeftParen)?;
        let condition = self.expression()?;
        self.expect(Punct::RightParen)?;
        Ok(condition)
    }

    /// if-statement: `if` condition block (`else` `if` condition block)* (`else` block)?
    fn if_statement(&mut self) -> Parsed<StatementKind> {
        let mut arms = Vec::new();
        loop {
            arms.push(Arm {
                span: self.advance(),
                condition: self.condition()?,
                body: self.block()?,
            });
            if !self.accept(Keyword::Else) {
                return Ok(StatementKind::If {
                    arms,
                    otherwise: None,
                });
            }
            if !self.is(Keyword::If) {
                return Ok(StatementKind::If {
                    arms,
                    otherwise: Some(self.block()?),
                });
            }
            self.extension("'else if'");
        }
    }

    /// while-statement: `while` condition block
    fn while_statement(&mut self) -> Parsed<StatementKind> {
        self.advance();
        Ok(StatementKind::While {
            condition: self.condition()?,
            body: self.block()?,
        })
    }

    /// for-statement: `for` `(` clause? `;` expression? `;` clause? `)` block
    fn for_statement(&mut self) -> Parsed<StatementKind> {
        self.extension("'for'");
        self.advance();
        self.expect(Punct::LeftParen)?;
        let start = self.clause(Punct::Semicolon)?;
        let condition = if self.is(Punct::Semicolon) {
            None
        } else {
            Some(self.expression()?)
        };
        self.expect(Punct::Semicolon)?;
        let step = self.clause(Punct::RightParen)?;
        Ok(StatementKind::For {
            start,
            condition,
            step,
            body: self.block()?,
        })
    }

    /// clause: assignment | do-call
    fn clause(&mut self, end: Punct) -> Parsed<Block> {
        if self.accept(end) {
            return Ok(Vec::new());
        }
        let span = self.span();
        let kind = if self.is(Keyword::Do) {
            self.do_call()?
        } else {
            self.assignment()?
        };
        self.expect(end)?;
        Ok(vec![Statement { kind, span }])
    }
}
