//! Statements.

use quad_base::Loc;
use quad_c_preprocess::{Punct, Standard, TokenKind};

use super::keyword::Keyword;
use super::{Parsed, Parser, SyntaxError};
use crate::ast::{ExprId, StmtId, StmtKind};
use crate::attribute::{Attribute, Attributes};
use crate::unit::ScopeKind;

impl Parser<'_> {
    /// `{` block-item*, up to the `}`. If the block `yields`, its last expression statement gives its value.
    pub(super) fn block_contents(&mut self, yields: bool) -> StmtId {
        self.block_contents_from(self.items.len(), yields)
    }

    /// The block's items start at index `first` of those that are open.
    pub(super) fn block_contents_from(&mut self, first: usize, yields: bool) -> StmtId {
        let (loc, depth) = (self.advance().loc, self.check.scopes.depth());
        while !self.at(Punct::RightBrace) && self.token.kind != TokenKind::End {
            if self.block_item(yields).is_err() {
                self.check.close_scopes_to(depth);
                self.skip_statement();
            }
            if self.check.session.has_too_many_errors() {
                self.skip_statement();
            }
        }
        self.check
            .block(self.items.drain(first..), loc, self.token.loc)
    }

    /// block-item: label | declaration | `__label__` identifier (`,` identifier)* `;` | statement
    fn block_item(&mut self, yields: bool) -> Parsed<()> {
        let mut attributes = Attributes::default();
        if self.keyword == Some(Keyword::Attribute) || self.at_standard_attributes() {
            self.attributes(&mut attributes)?;
        }
        if self.label(&attributes)? {
            if self.at(Punct::RightBrace) || self.keyword.is_some_and(Keyword::starts_declaration) {
                self.check.needs_standard(
                    Standard::C23,
                    self.token.loc,
                    "labels without a statement",
                );
            }
        } else if self.at_specifiers() {
            self.nested(|this| this.declaration(attributes))?;
        } else if self.keyword == Some(Keyword::Extension) {
            self.with_extensions(|this| this.block_item(yields))?;
        } else if self.eat_keyword(Keyword::LocalLabel) {
            let names = self.comma_separated(Self::identifier)?;
            names
                .into_iter()
                .for_each(|name| self.check.declare_local_label(name));
            self.expect(Punct::Semicolon)?;
        } else {
            let statement = self.unlabeled_statement(yields)?;
            self.items.push(statement);
        }
        Ok(())
    }

    /// label: (identifier | `case` constant-range | `default`) `:`
    ///
    /// If there is one, it joins the open items.
    #[inline]
    fn label(&mut self, attributes: &Attributes) -> Parsed<bool> {
        let (loc, keyword) = (self.token.loc, self.keyword);
        let label = match keyword {
            None if self.at_identifier() && self.peek().is(Punct::Colon) => {
                let (name, mut attributes) = (self.identifier()?, attributes.clone());
                self.advance();
                self.gnu_attributes(&mut attributes)?;
                self.check
                    .define_label(name, attributes.has(Attribute::Unused))
            }
            Some(keyword @ (Keyword::Case | Keyword::Default)) => {
                self.advance();
                let range = if keyword == Keyword::Case {
                    Some(self.constant_range("the value of a 'case'")?)
                } else {
                    None
                };
                self.expect(Punct::Colon)?;
                if range == Some(None) {
                    return Ok(true);
                }
                self.check.case_label(range.flatten(), loc)
            }
            _ => return Ok(false),
        };
        self.items.push(label);
        Ok(true)
    }

    /// statement: (attribute | label)* unlabeled-statement
    fn statement(&mut self) -> Parsed<StmtId> {
        self.nested(|this| {
            let (first, loc, mut attributes) =
                (this.items.len(), this.token.loc, Attributes::default());
            this.attributes(&mut attributes)?;
            while this.label(&attributes)? {
                this.attributes(&mut attributes)?;
            }
            let statement = this.unlabeled_statement(false)?;
            if this.items.len() == first {
                return Ok(statement);
            }
            Ok(this.check.block(
                this.items.drain(first..).chain([statement]),
                loc,
                this.previous.loc,
            ))
        })
    }

    fn unlabeled_statement(&mut self, yields: bool) -> Parsed<StmtId> {
        let (loc, keyword) = (self.token.loc, self.keyword);
        let read: fn(&mut Self, Loc) -> Parsed<StmtId> = match keyword {
            Some(Keyword::If) => Self::if_statement,
            Some(Keyword::Switch) => Self::switch_statement,
            Some(Keyword::While) => Self::while_statement,
            Some(Keyword::Do) => Self::do_statement,
            Some(Keyword::For) => Self::for_statement,
            Some(
                keyword @ (Keyword::Goto | Keyword::Continue | Keyword::Break | Keyword::Return),
            ) => {
                return self.jump_statement(keyword);
            }
            Some(Keyword::Asm) => return self.asm_statement(),
            Some(Keyword::Else) => {
                self.syntax_error(loc.span("else".len()), "this 'else' has no 'if'".to_owned());
                return Err(SyntaxError);
            }
            Some(keyword) if keyword.starts_declaration() => return self.expected("a statement"),
            None if self.at(Punct::LeftBrace) => return self.nested(Self::compound_statement),
            None if self.eat(Punct::Semicolon) => return Ok(self.check.stmt(StmtKind::Null, loc)),
            _ => return self.expression_statement(yields),
        };
        self.advance();
        if self.check.standard() == Standard::C89 {
            return read(self, loc);
        }
        self.check.open_scope(ScopeKind::Statement, loc);
        let statement = read(self, loc)?;
        self.check.close_scope();
        Ok(statement)
    }

    /// compound-statement: `{` block-item* `}`
    fn compound_statement(&mut self) -> Parsed<StmtId> {
        self.check.open_scope(ScopeKind::Block, self.token.loc);
        let block = self.block_contents(false);
        self.check.close_scope();
        self.expect(Punct::RightBrace).map(|()| block)
    }

    /// expression-statement: expression `;`
    fn expression_statement(&mut self, yields: bool) -> Parsed<StmtId> {
        let loc = self.token.loc;
        let expr = self.expression()?;
        self.expect(Punct::Semicolon)?;
        while yields && self.eat(Punct::Semicolon) {}
        if yields && self.at(Punct::RightBrace) {
            return Ok(self.check.yield_statement(expr, loc));
        }
        let is_final = yields && self.token.kind == TokenKind::End && self.check.is_in_snippet();
        let expr = if is_final {
            self.check.printed(expr)
        } else {
            self.check.effect(expr)
        };
        Ok(self.check.stmt(StmtKind::Expr(expr), loc))
    }

    fn condition(&mut self) -> Parsed<ExprId> {
        self.parenthesized(Self::expression)
            .map(|expr| self.check.condition(expr))
    }

    /// selection-statement: `if` `(` expression `)` statement (`else` statement)?
    ///
    /// A chain of `else if` is read in a loop, so it does not count as nesting.
    fn if_statement(&mut self, mut loc: Loc) -> Parsed<StmtId> {
        let mut earlier = Vec::new();
        let mut statement = loop {
            let (condition, then) = (self.condition()?, self.statement()?);
            let has_else = self.eat_keyword(Keyword::Else);
            if has_else && self.keyword == Some(Keyword::If) {
                earlier.push((
                    condition,
                    then,
                    std::mem::replace(&mut loc, self.advance().loc),
                ));
                continue;
            }
            let otherwise = if has_else {
                Some(self.statement()?)
            } else {
                None
            };
            break self.check.stmt(
                StmtKind::If {
                    condition,
                    then,
                    otherwise,
                },
                loc,
            );
        };
        for (condition, then, loc) in earlier.into_iter().rev() {
            statement = self.check.stmt(
                StmtKind::If {
                    condition,
                    then,
                    otherwise: Some(statement),
                },
                loc,
            );
        }
        Ok(statement)
    }

    /// selection-statement: `switch` `(` expression `)` statement
    fn switch_statement(&mut self, loc: Loc) -> Parsed<StmtId> {
        self.parenthesized(Self::expression)
            .map(|value| self.check.begin_switch(value))?;
        let body = self.statement();
        self.check.finish_switch(body.ok(), loc).ok_or(SyntaxError)
    }

    fn loop_body(&mut self) -> Parsed<StmtId> {
        self.check.begin_loop();
        let body = self.statement();
        self.check.end_loop();
        body
    }

    /// iteration-statement: `while` `(` expression `)` statement
    fn while_statement(&mut self, loc: Loc) -> Parsed<StmtId> {
        let (condition, body) = (self.condition()?, self.loop_body()?);
        Ok(self.check.stmt(StmtKind::While { condition, body }, loc))
    }

    /// iteration-statement: `do` statement `while` `(` expression `)` `;`
    fn do_statement(&mut self, loc: Loc) -> Parsed<StmtId> {
        let body = self.loop_body()?;
        if !self.eat_keyword(Keyword::While) {
            return self.expected("'while'");
        }
        let condition = self.condition()?;
        self.expect(Punct::Semicolon)?;
        Ok(self.check.stmt(StmtKind::DoWhile { body, condition }, loc))
    }

    /// iteration-statement: `for` `(` (declaration | expression? `;`) expression? `;` expression? `)` statement
    fn for_statement(&mut self, loc: Loc) -> Parsed<StmtId> {
        let first = self.items.len();
        let (condition, step) = self.parenthesized(|this| {
            this.first_clause()?;
            let condition = if this.at(Punct::Semicolon) {
                None
            } else {
                Some(this.expression().map(|expr| this.check.condition(expr))?)
            };
            this.expect(Punct::Semicolon)?;
            Ok((
                condition,
                if this.at(Punct::RightParen) {
                    None
                } else {
                    Some(this.expression().map(|expr| this.check.effect(expr))?)
                },
            ))
        })?;
        let body = self.loop_body()?;
        let statement = self.check.stmt(
            StmtKind::For {
                condition,
                step,
                body,
            },
            loc,
        );
        Ok(self.check.block(
            self.items.drain(first..).chain([statement]),
            loc,
            self.previous.loc,
        ))
    }

    fn first_clause(&mut self) -> Parsed<()> {
        if self.keyword == Some(Keyword::Extension) {
            return self.with_extensions(Self::first_clause);
        }
        if self.at_specifiers() || self.at_standard_attributes() {
            let (start, loc) = (self.check.start(), self.token.loc);
            self.declaration(Attributes::default())?;
            self.check.check_loop_declaration(start, loc);
        } else if !self.eat(Punct::Semicolon) {
            let statement = self.expression_statement(false)?;
            self.items.push(statement);
        }
        Ok(())
    }

    /// jump-statement: (`goto` (identifier | `*` expression) | `continue` | `break` | `return` expression?) `;`
    fn jump_statement(&mut self, keyword: Keyword) -> Parsed<StmtId> {
        let loc = self.advance().loc;
        let statement = match keyword {
            Keyword::Goto if self.eat(Punct::Star) => self
                .expression()
                .map(|target| self.check.indirect_goto(target, loc))?,
            Keyword::Goto => self.identifier().map(|label| self.check.goto(label, loc))?,
            Keyword::Continue => self.check.continue_statement(loc),
            Keyword::Break => self.check.break_statement(loc),
            _ if self.at(Punct::Semicolon) => self.check.return_statement(None, loc),
            _ => self
                .expression()
                .map(|value| self.check.return_statement(Some(value), loc))?,
        };
        self.expect(Punct::Semicolon).map(|()| statement)
    }
}
