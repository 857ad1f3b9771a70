//! Statements.

use quad_base::Loc;
use quad_c_preprocess::{Punct, Standard, TokenKind};

use super::keyword::Keyword;
use super::{Parsed, Parser, SyntaxError};
use crate::ast::{ExprId, StmtId, StmtKind};
use crate::attribute::{Attribute, Attributes};
use crate::check::{definition, label, snippet, statement};
use crate::lint::Guard;
use crate::unit::ScopeKind;

impl Parser<'_> {
    /// `{` block-item*, up to the `}`. If the block `yields`, its last expression statement gives its value.
    pub(super) fn block_contents(&mut self, yields: bool) -> StmtId {
        self.block_contents_from(self.items.len(), yields)
    }

    /// The block's items start at index `first` of those that are open.
    pub(super) fn block_contents_from(&mut self, first: usize, yields: bool) -> StmtId {
        let loc = self.advance().loc;
        let depth = self.check.scopes.depth();
        let mut follows_statement = false;
        while !self.at(Punct::RightBrace) && self.token.kind != TokenKind::End {
            if self.block_item(yields, &mut follows_statement).is_err() {
                self.check.close_scopes_to(depth);
                self.skip_statement();
            }
            if self.check.session.has_too_many_errors() {
                self.skip_statement();
            }
        }
        statement::block(
            &mut self.check,
            self.items.drain(first..),
            loc,
            self.token.loc,
        )
    }

    /// block-item: label | declaration | `__label__` identifier (`,` identifier)* `;` | statement
    fn block_item(&mut self, yields: bool, follows_statement: &mut bool) -> Parsed<()> {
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
            if std::mem::take(follows_statement)
                && self.check.is_thorough()
                && self.check.extensions_allowed == 0
            {
                self.check.lint().late_declaration(self.token.loc);
            }
            self.nested(|this| this.declaration(attributes))?;
        } else if self.keyword == Some(Keyword::Extension) {
            self.with_extensions(|this| this.block_item(yields, follows_statement))?;
        } else if self.eat_keyword(Keyword::LocalLabel) {
            for name in self.comma_separated(Self::identifier)? {
                label::declare_local(&mut self.check, name);
            }
            self.expect(Punct::Semicolon)?;
        } else {
            self.note_fallthrough(&attributes);
            let statement = self.unlabeled_statement(yields)?;
            self.items.push(statement);
            *follows_statement = true;
        }
        Ok(())
    }

    #[inline]
    fn note_fallthrough(&mut self, attributes: &Attributes) {
        if attributes.has(Attribute::Fallthrough) {
            self.check.unit.fallthroughs.insert(self.token.loc);
        }
    }

    /// The statement that the `keyword` at `loc` controls.
    #[inline]
    fn guarded(&mut self, keyword: &'static str, loc: Loc) -> Parsed<StmtId> {
        let first = self.token;
        let statement = self.statement()?;
        if self.check.is_thorough()
            && !first.is(Punct::LeftBrace)
            && self.keyword != Some(Keyword::Else)
        {
            self.check.lint().guarded(&Guard {
                keyword,
                loc,
                first,
                next: self.token,
            });
        }
        Ok(statement)
    }

    /// label: (identifier | `case` constant-range | `default`) `:`
    ///
    /// If there is one, it joins the open items.
    #[inline]
    fn label(&mut self, attributes: &Attributes) -> Parsed<bool> {
        let loc = self.token.loc;
        let keyword = self.keyword;
        let label = match keyword {
            None if self.at_identifier() && self.peek().is(Punct::Colon) => {
                let name = self.identifier()?;
                let mut attributes = attributes.clone();
                self.advance();
                self.gnu_attributes(&mut attributes)?;
                label::define(&mut self.check, name, attributes.has(Attribute::Unused))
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
                label::case_label(&mut self.check, range.flatten(), loc)
            }
            _ => return Ok(false),
        };
        self.items.push(label);
        Ok(true)
    }

    /// statement: (attribute | label)* unlabeled-statement
    pub(super) fn statement(&mut self) -> Parsed<StmtId> {
        self.nested(|this| {
            let first = this.items.len();
            let loc = this.token.loc;
            let mut attributes = Attributes::default();
            this.attributes(&mut attributes)?;
            while this.label(&attributes)? {
                this.attributes(&mut attributes)?;
            }
            this.note_fallthrough(&attributes);
            let statement = this.unlabeled_statement(false)?;
            if this.items.len() == first {
                return Ok(statement);
            }
            Ok(statement::block(
                &mut this.check,
                this.items.drain(first..).chain([statement]),
                loc,
                this.previous.loc,
            ))
        })
    }

    /// The statement after a pragma about loops.
    #[cold]
    fn advised_statement(&mut self, mut advice: quad_ir::Advice, yields: bool) -> Parsed<StmtId> {
        let loc = self.token.loc;
        let earlier_regions = self.check.pragmas.ordered_regions;
        let statement = self.unlabeled_statement(yields)?;
        advice.is_independent &= self.check.pragmas.ordered_regions == earlier_regions;
        self.check.unit.advice.insert(loc, advice);
        Ok(statement)
    }

    fn unlabeled_statement(&mut self, yields: bool) -> Parsed<StmtId> {
        let loc = self.token.loc;
        let keyword = self.keyword;
        if let Some(advice) = self.check.pragmas.advice.take() {
            return self.advised_statement(advice, yields);
        }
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
            None if self.token.kind == TokenKind::Pragma => return self.directive_statement(),
            None if self.token.kind == TokenKind::PragmaEnd => return self.marked_statement(),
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
        self.expect(Punct::RightBrace)?;
        Ok(block)
    }

    /// expression-statement: expression `;`
    fn expression_statement(&mut self, yields: bool) -> Parsed<StmtId> {
        let loc = self.token.loc;
        let expr = self.expression()?;
        self.full_expression(expr);
        self.expect(Punct::Semicolon)?;
        while yields && self.eat(Punct::Semicolon) {}
        if yields && self.at(Punct::RightBrace) {
            return Ok(statement::yield_statement(&mut self.check, expr, loc));
        }
        let is_final =
            yields && self.token.kind == TokenKind::End && snippet::is_inside(&self.check);
        let expr = if is_final {
            snippet::printed(&mut self.check, expr)
        } else {
            statement::effect(&mut self.check, expr)
        };
        Ok(self.check.stmt(StmtKind::Expr(expr), loc))
    }

    fn condition(&mut self) -> Parsed<ExprId> {
        let expr = self.parenthesized(Self::expression)?;
        let condition = self.check.condition(expr, self.previous.loc);
        Ok(self.full_expression(condition))
    }

    /// selection-statement: `if` `(` expression `)` statement (`else` statement)?
    ///
    /// A chain of `else if` is read in a loop, so it does not count as nesting.
    fn if_statement(&mut self, mut loc: Loc) -> Parsed<StmtId> {
        let mut earlier = Vec::new();
        let mut statement = loop {
            let condition = self.condition()?;
            let then = self.guarded("if", loc)?;
            let else_loc = self.token.loc;
            let has_else = self.eat_keyword(Keyword::Else);
            if !has_else && self.check.is_thorough() {
                self.check.lint().lone_if(then, loc);
            }
            if has_else && self.keyword == Some(Keyword::If) {
                earlier.push((condition, then, loc));
                loc = self.advance().loc;
                continue;
            }
            let otherwise = if has_else {
                Some(self.guarded("else", else_loc)?)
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
        let value = self.parenthesized(Self::expression)?;
        self.full_expression(value);
        label::begin_switch(&mut self.check, value);
        let body = self.statement();
        label::finish_switch(&mut self.check, body.ok(), loc).ok_or(SyntaxError)
    }

    fn loop_body(&mut self, keyword: &'static str, loc: Loc) -> Parsed<StmtId> {
        self.check.functions.jumps().loops += 1;
        let body = self.guarded(keyword, loc);
        self.check.functions.jumps().loops -= 1;
        body
    }

    /// iteration-statement: `while` `(` expression `)` statement
    fn while_statement(&mut self, loc: Loc) -> Parsed<StmtId> {
        let condition = self.condition()?;
        let body = self.loop_body("while", loc)?;
        Ok(self.check.stmt(StmtKind::While { condition, body }, loc))
    }

    /// iteration-statement: `do` statement `while` `(` expression `)` `;`
    fn do_statement(&mut self, loc: Loc) -> Parsed<StmtId> {
        let body = self.loop_body("do", loc)?;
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
            let mut condition = None;
            if !this.at(Punct::Semicolon) {
                let expr = this.expression()?;
                let test = this.check.condition(expr, this.token.loc);
                condition = Some(this.full_expression(test));
            }
            this.expect(Punct::Semicolon)?;
            let mut step = None;
            if !this.at(Punct::RightParen) {
                let expr = this.expression()?;
                this.full_expression(expr);
                step = Some(statement::effect(&mut this.check, expr));
            }
            Ok((condition, step))
        })?;
        let body = self.loop_body("for", loc)?;
        let statement = self.check.stmt(
            StmtKind::For {
                condition,
                step,
                body,
            },
            loc,
        );
        Ok(statement::block(
            &mut self.check,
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
            let start = definition::start(&self.check);
            let loc = self.token.loc;
            self.declaration(Attributes::default())?;
            statement::check_loop_declaration(&mut self.check, start, loc);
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
            Keyword::Goto if self.eat(Punct::Star) => {
                let target = self.expression()?;
                label::indirect_goto(&mut self.check, target, loc)
            }
            Keyword::Goto => {
                let name = self.identifier()?;
                label::goto(&mut self.check, name, loc)
            }
            Keyword::Continue => label::continue_statement(&mut self.check, loc),
            Keyword::Break => label::break_statement(&mut self.check, loc),
            _ if self.at(Punct::Semicolon) => {
                statement::return_statement(&mut self.check, None, loc)
            }
            _ => {
                let value = self.expression()?;
                self.full_expression(value);
                statement::return_statement(&mut self.check, Some(value), loc)
            }
        };
        self.expect(Punct::Semicolon)?;
        Ok(statement)
    }
}
