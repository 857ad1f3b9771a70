//! Conditional inclusion (C17 6.10.1), and the recognition of include guards.
//!
//! Each file has a stack of its open `#if`s. A group that is not taken is skipped line by line, counting only the
//! conditionals inside it.
//!
//! If one `#ifndef X` with no `#else` encloses all of a header, then including it again does nothing while `X` is defined.
//! The header is then not even read: this is the "multiple-include optimisation".

use quad_base::{Diagnostic, Session, Symbol, Warning};

use super::{Directive, expression};
use crate::{Preprocessor, Punct, Token, TokenKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Test {
    Expression,
    Defined,
    Undefined,
}

/// An `#if` whose `#endif` has not been reached.
pub struct Conditional {
    opening: Token,
    has_else: bool,
    /// The macro that guards the file, if this conditional turns out to enclose all of it.
    guard: Option<Symbol>,
}

impl Preprocessor {
    pub(super) fn begin_conditional(
        &mut self,
        hash: Token,
        name: Token,
        test: Test,
        session: &mut Session,
    ) {
        let guard = if self.reading.first_token == Some(hash.loc) {
            self.peek_guard(test, session)
        } else {
            None
        };
        self.reading.conditionals.push(Conditional {
            opening: name,
            has_else: false,
            guard,
        });
        if !self.passes(test, name, session) {
            self.skip_groups(true, session);
        }
    }

    /// The `X` of `#ifndef X` or `#if !defined(X)`.
    fn peek_guard(&mut self, test: Test, session: &mut Session) -> Option<Symbol> {
        let cursor = self.lexer.cursor();
        let mut tokens = self.rest_as_written(session);
        self.lexer.rewind(cursor);
        tokens.retain(|token| !token.is(Punct::LeftParen) && !token.is(Punct::RightParen));
        match (test, &tokens[..]) {
            (Test::Undefined, [name]) => Some(name.symbol),
            (Test::Expression, [not, defined, name])
                if not.is(Punct::Bang) && defined.symbol == self.words.defined =>
            {
                Some(name.symbol)
            }
            _ => None,
        }
    }

    fn passes(&mut self, test: Test, directive: Token, session: &mut Session) -> bool {
        if test == Test::Expression {
            let tokens = self.condition(session);
            return self
                .evaluate(&tokens, directive, session)
                .is_some_and(|value| value != 0);
        }
        let Some(name) = self.macro_name(session) else {
            return false;
        };
        self.expect_end(directive, None, session);
        self.macros.is_defined(name.symbol) == (test == Test::Defined)
    }

    pub(super) fn evaluate(
        &self,
        tokens: &[Token],
        directive: Token,
        session: &mut Session,
    ) -> Option<i128> {
        let rules = expression::Rules {
            standard: self.options.dialect.standard,
            has_unsigned_char: self.macros.is_defined(self.words.char_unsigned),
            has_short_wchar: self.options.has_short_wchar,
        };
        expression::evaluate(tokens, directive, rules, session)
    }

    /// The rest of the directive, with macros and `defined` replaced.
    fn condition(&mut self, session: &mut Session) -> Vec<Token> {
        let mut tokens = Vec::with_capacity(16);
        loop {
            let token = self.next(session);
            if token.kind == TokenKind::End {
                return tokens;
            }
            tokens.push(if token.symbol == self.words.defined {
                self.defined_operator(token, session)
            } else {
                token
            });
        }
    }

    /// `defined` (identifier | `(` identifier `)`)
    fn defined_operator(&mut self, operator: Token, session: &mut Session) -> Token {
        if operator.loc.is_expanded() {
            let message = "other compilers may not evaluate a 'defined' that comes from a macro";
            session.warn(Warning::ExpansionToDefined, operator.loc, message);
        }
        let first = self.next_unexpanded(session);
        let name = if first.is(Punct::LeftParen) {
            self.next_unexpanded(session)
        } else {
            first
        };
        if name.kind != TokenKind::Identifier {
            session.error(
                operator.span(&session.names),
                "expected the name of a macro after 'defined'",
            );
        }
        if first.is(Punct::LeftParen)
            && !name.is(Punct::RightParen)
            && !self.next_unexpanded(session).is(Punct::RightParen)
        {
            session.error(first.loc, "missing ')' after the operand of 'defined'");
        }
        let is_defined = self.macros.is_defined(name.symbol);
        Token {
            kind: TokenKind::Number,
            symbol: self.words.truths[usize::from(is_defined)],
            ..operator
        }
    }

    /// An `#elif` or `#else` after a group that was taken: all the rest are skipped.
    pub(super) fn leave_taken_group(
        &mut self,
        directive: Directive,
        name: Token,
        session: &mut Session,
    ) {
        if self.begin_alternative(directive, name, session) {
            self.skip_groups(false, session);
        }
    }

    fn begin_alternative(
        &mut self,
        directive: Directive,
        name: Token,
        session: &mut Session,
    ) -> bool {
        let error = |problem: &str| {
            Diagnostic::error(
                name.span(&session.names),
                format!("'#{}' {problem}", session.names.text(name.symbol)),
            )
        };
        let Some(conditional) = self.reading.conditionals.last_mut() else {
            session.report(error("without '#if'"));
            return false;
        };
        if conditional.has_else {
            let opening = conditional.opening.span(&session.names);
            session
                .report(error("after '#else'").with_note(opening, "the conditional begins here"));
        }
        conditional.guard = None;
        if directive == Directive::Else {
            conditional.has_else = true;
            self.expect_end(name, Some(Warning::EndifLabels), session);
        }
        true
    }

    /// Skips to the `#endif`, or to an earlier group that passes its test if one `may_be_taken`.
    fn skip_groups(&mut self, may_be_taken: bool, session: &mut Session) {
        let mut depth = 0usize;
        while !self.is_stopped && self.lexer.skip_to_conditional() {
            let name = self.lexer.next(&mut session.names);
            match self.identify(name).map(|(directive, _)| directive) {
                Some(Directive::If(_)) => depth += 1,
                Some(Directive::Endif) if depth > 0 => depth -= 1,
                Some(Directive::Endif) => return self.end_conditional(name, session),
                Some(directive @ (Directive::Elif(_) | Directive::Else)) if depth == 0 => {
                    self.begin_alternative(directive, name, session);
                    let is_taken = may_be_taken
                        && match directive {
                            Directive::Elif(test) => self.passes(test, name, session),
                            _ => true,
                        };
                    if is_taken {
                        return;
                    }
                }
                _ => {}
            }
        }
    }

    pub(super) fn end_conditional(&mut self, name: Token, session: &mut Session) {
        let Some(conditional) = self.reading.conditionals.pop() else {
            return session.error(name.span(&session.names), "'#endif' without '#if'");
        };
        self.expect_end(name, Some(Warning::EndifLabels), session);
        self.lexer.end_directive();
        if let (Some(guard), Some(header)) = (conditional.guard, self.reading.header)
            && self.lexer.peek_loc().is_none()
        {
            self.headers.headers[header].guard = Some(guard);
        }
    }

    pub(super) fn report_open_conditionals(&mut self, session: &mut Session) {
        for Conditional { opening, .. } in self.reading.conditionals.drain(..) {
            let message = format!("'#{}' has no '#endif'", session.names.text(opening.symbol));
            session.error(opening.span(&session.names), message);
        }
    }
}
