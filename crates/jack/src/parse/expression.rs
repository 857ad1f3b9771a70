//! Expressions. Operators are grouped by the shunting-yard method: an operand waits on a stack while the operators after it
//! bind more tightly. In standard Jack none does, so `2 + 3 * 4` is `(2 + 3) * 4`; with `--precedence` it is `2 + (3 * 4)`.

use quad_base::{Diagnostic, Span, Warning};

use super::{Parsed, Parser};
use crate::ast::{BinaryOp, Expr, ExprId, ExprKind, Name, UnaryOp};
use crate::token::{Keyword, Punct, TokenKind};

impl Parser<'_> {
    fn add(&mut self, kind: ExprKind, span: Span) -> ExprId {
        self.expressions.push(Expr { kind, span })
    }

    /// expression: term (operator term)*
    ///
    /// In standard Jack all operators bind alike, from the left.
    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        self.rule("expression", Self::operations)
    }

    fn operations(&mut self) -> Parsed<ExprId> {
        let has_precedence = self.dialect.precedence;
        let mut operators = Vec::new();
        // Left operands that wait for their right ones, which bind ever more tightly.
        let mut waiting: Vec<(ExprId, BinaryOp, Span)> = Vec::new();
        let mut operand = self.term()?;
        loop {
            let next = self.operator();
            let must_wait = |earlier: BinaryOp| {
                has_precedence && next.is_some_and(|(op, _)| op.precedence() > earlier.precedence())
            };
            while let Some((left, op, span)) =
                waiting.pop_if(|(_, earlier, _)| !must_wait(*earlier))
            {
                operand = self.add(ExprKind::Binary(op, left, operand), span);
            }
            let Some((op, span)) = next else { break };
            operators.push((op, span));
            waiting.push((operand, op, span));
            operand = self.term()?;
        }
        self.check_grouping(&operators);
        Ok(operand)
    }

    fn operator(&mut self) -> Option<(BinaryOp, Span)> {
        let TokenKind::Punct(punct) = self.peek() else {
            return None;
        };
        let op = BinaryOp::of(punct)?;
        if matches!(
            op,
            BinaryOp::LessEqual | BinaryOp::GreaterEqual | BinaryOp::NotEqual
        ) {
            self.extension(&format!("'{}'", op.text()));
        }
        Some((op, self.advance()))
    }

    /// Warns where Jack's grouping and C's differ.
    fn check_grouping(&mut self, operators: &[(BinaryOp, Span)]) {
        // In `x & 1 = 0`, Jack's grouping is the one that people mean.
        if let [first @ .., (last, _)] = operators
            && !self.dialect.precedence
            && last.is_comparison()
            && first.iter().all(|(op, _)| *op == BinaryOp::And)
        {
            return;
        }
        let Some(pair) = operators
            .windows(2)
            .find(|pair| pair[1].0.precedence() > pair[0].0.precedence())
        else {
            return;
        };
        let earlier = pair[0].0.text();
        let later = pair[1].0.text();
        let (message, help) = if self.dialect.precedence {
            (
                format!("'{later}' is done before '{earlier}' here, but after it in standard Jack"),
                "add parentheses",
            )
        } else {
            let message = format!(
                "'{earlier}' is done before '{later}' here, because Jack works from left to right"
            );
            (
                message,
                "add parentheses, or use --precedence to group as C does",
            )
        };
        let warning = Diagnostic::warning(pair[1].1, message).with_help(help);
        self.session.report(Diagnostic {
            warning: Some(Warning::Parentheses),
            ..warning
        });
    }

    fn term(&mut self) -> Parsed<ExprId> {
        self.rule("term", |parser| parser.nested(Self::bare_term))
    }

    /// term: literal | named-term | `(` expression `)` | (`-` | `~`) term
    pub(super) fn bare_term(&mut self) -> Parsed<ExprId> {
        let literal = match self.peek() {
            TokenKind::Integer(value) => ExprKind::Integer(value),
            TokenKind::String(text) => ExprKind::String(text),
            TokenKind::Keyword(Keyword::True) => ExprKind::Boolean(true),
            TokenKind::Keyword(Keyword::False) => ExprKind::Boolean(false),
            TokenKind::Keyword(Keyword::Null) => ExprKind::Null,
            TokenKind::Keyword(Keyword::This) => ExprKind::This,
            TokenKind::Identifier(_) => return self.named_term("an expression"),
            TokenKind::Punct(Punct::Minus) => return self.unary(UnaryOp::Negate),
            TokenKind::Punct(Punct::Tilde) => return self.unary(UnaryOp::Not),
            TokenKind::Punct(Punct::LeftParen) => {
                self.advance();
                let inner = self.expression()?;
                self.expect(Punct::RightParen)?;
                return self.chain(inner);
            }
            _ => return Err(self.expected("an expression")),
        };
        let span = self.advance();
        let literal = self.add(literal, span);
        self.chain(literal)
    }

    fn unary(&mut self, op: UnaryOp) -> Parsed<ExprId> {
        let span = self.advance();
        let operand = self.term()?;
        Ok(self.add(ExprKind::Unary(op, operand), span))
    }

    /// named-term: name suffix? | name arguments
    pub(super) fn named_term(&mut self, what: &str) -> Parsed<ExprId> {
        let name = self.name(what)?;
        let term = if self.is(Punct::LeftParen) {
            self.call(None, name)?
        } else {
            let variable = self.add(ExprKind::Variable(name.symbol), name.span);
            self.suffix(variable)?.unwrap_or(variable)
        };
        self.chain(term)
    }

    /// Further suffixes, which are an extension.
    fn chain(&mut self, mut term: ExprId) -> Parsed<ExprId> {
        let span = self.span();
        let what = if self.is(Punct::Dot) {
            "a call on the value of an expression"
        } else {
            "indexing an expression"
        };
        let first = term;
        while let Some(longer) = self.suffix(term)? {
            term = longer;
        }
        if term != first {
            crate::lex::require_extensions(self.session, self.dialect, span, what);
        }
        Ok(term)
    }

    /// suffix: `[` expression `]` | `.` name arguments
    fn suffix(&mut self, term: ExprId) -> Parsed<Option<ExprId>> {
        if self.accept(Punct::LeftBracket) {
            let index = self.expression()?;
            self.expect(Punct::RightBracket)?;
            Ok(Some(self.add(
                ExprKind::Element { array: term, index },
                self.expressions[term].span,
            )))
        } else if self.accept(Punct::Dot) {
            let name = self.name("a subroutine's name")?;
            if !self.is(Punct::LeftParen) {
                let help = "fields are private: use a field's bare name in its own class, and a method elsewhere";
                return Err(self.fail(self.mismatch("'('").with_help(help)));
            }
            self.call(Some(term), name).map(Some)
        } else {
            Ok(None)
        }
    }

    /// arguments: `(` (expression (`,` expression)*)? `)`
    fn call(&mut self, receiver: Option<ExprId>, name: Name) -> Parsed<ExprId> {
        self.advance();
        let arguments = self.rule("expressionList", |parser| parser.list(Self::expression))?;
        self.expect(Punct::RightParen)?;
        Ok(self.add(
            ExprKind::Call {
                receiver,
                name: name.symbol,
                arguments,
            },
            name.span,
        ))
    }
}
