//! Primary expressions, with the builtins that take types.

use quad_c_preprocess::literal::Encoding;
use quad_c_preprocess::{Punct, Standard, Token, TokenKind};
use smallvec::SmallVec;

use super::keyword::Keyword;
use super::{Parsed, Parser, SyntaxError};
use crate::ast::{ExprId, ExprKind};
use crate::check::Name;
use crate::types::Ty;
use crate::unit::{DeclKind, ScopeKind};

impl Parser<'_> {
    /// primary-expression: identifier | constant | string-literal+ | `(` expression `)` | statement-expression
    #[inline]
    pub(super) fn primary_expression(&mut self) -> Parsed<ExprId> {
        let (kind, keyword) = (self.token.kind, self.keyword);
        match kind {
            TokenKind::Identifier => match keyword {
                None => self.name_expression(),
                Some(keyword) => self.keyword_primary(keyword),
            },
            TokenKind::Number => {
                let token = self.advance();
                Ok(self.check.number(token))
            }
            TokenKind::Char => {
                let token = self.advance();
                Ok(self.check.character(token))
            }
            TokenKind::String => self
                .string_pieces()
                .map(|pieces| self.check.string(&pieces)),
            TokenKind::Punct(Punct::LeftParen) if self.peek().is(Punct::LeftBrace) => {
                self.parenthesized(Self::statement_expression)
            }
            TokenKind::Punct(Punct::LeftParen) => self
                .parenthesized(Self::expression)
                .map(|inner| self.check.parenthesized(inner)),
            _ => self.expected("an expression"),
        }
    }

    #[inline]
    fn name_expression(&mut self) -> Parsed<ExprId> {
        let name = Name {
            symbol: self.token.symbol,
            loc: self.token.loc,
        };
        let decl = self.check.scopes.lookup(name.symbol);
        if decl.is_some_and(|decl| self.check.unit.decls[decl].kind == DeclKind::Typedef) {
            self.syntax_error(
                self.check.span(name),
                format!(
                    "expected an expression, but '{}' names a type",
                    self.check.text(name.symbol)
                ),
            );
            return Err(SyntaxError);
        }
        self.advance();
        if decl.is_some() {
            Ok(self.check.identifier(name))
        } else {
            self.undeclared_name(name)
        }
    }

    #[cold]
    fn undeclared_name(&mut self, name: Name) -> Parsed<ExprId> {
        if !self.at(Punct::LeftParen) {
            let expr = self.check.identifier(name);
            // It may be a misspelt keyword, after which anything can follow.
            self.quiet_at = self.check.ty(expr).is_error().then_some(self.token.loc);
            return Ok(expr);
        }
        // The arguments of an unknown builtin need not be expressions.
        if let Some(error) = self.check.refuse_unknown_builtin(name) {
            self.skip_arguments();
            return Ok(error);
        }
        let mut arguments = self.arguments()?;
        Ok(self.check.call_undeclared(name, &mut arguments))
    }

    fn string_pieces(&mut self) -> Parsed<SmallVec<[Token; 2]>> {
        let pieces: SmallVec<_> =
            std::iter::from_fn(|| (self.token.kind == TokenKind::String).then(|| self.advance()))
                .collect();
        if pieces.is_empty() {
            self.expected("a string")
        } else {
            Ok(pieces)
        }
    }

    /// A string that is for the compiler and not for the program.
    pub(super) fn string_text(&mut self) -> Parsed<String> {
        let pieces = self.string_pieces()?;
        Ok(String::from_utf8_lossy(&self.check.decode(&pieces, Encoding::Plain)).into_owned())
    }

    /// statement-expression: `(` compound-statement `)`
    fn statement_expression(&mut self) -> Parsed<ExprId> {
        let loc = self.token.loc;
        if !self.check.is_in_function() {
            self.advance();
            self.skip_braces();
            return Ok(self.check.error(
                loc,
                "a statement expression is allowed only inside a function",
            ));
        }
        // The enclosing expression's sizes are not for the statements inside to evaluate.
        let outer_sizes = std::mem::take(&mut self.check.pending_sizes);
        self.check.open_scope(ScopeKind::Block, loc);
        self.check.begin_region(loc, "a statement expression");
        let block = self.block_contents(true);
        self.check.close_scope();
        self.check.pending_sizes = outer_sizes;
        self.expect(Punct::RightBrace)?;
        Ok(self.check.statement_expression(block, loc))
    }

    fn keyword_primary(&mut self, keyword: Keyword) -> Parsed<ExprId> {
        let read: fn(&mut Self) -> Parsed<ExprId> = match keyword {
            Keyword::Boolean(_) | Keyword::Nullptr | Keyword::FunctionName => {
                let loc = self.advance().loc;
                return Ok(match keyword {
                    Keyword::Boolean(value) => {
                        self.check
                            .expr(ExprKind::Integer(value.into()), Ty::BOOL, loc)
                    }
                    Keyword::Nullptr => self.check.expr(ExprKind::Integer(0), Ty::NULLPTR, loc),
                    _ => self.check.function_name(loc),
                });
            }
            Keyword::Generic => Self::generic_selection,
            Keyword::VaArg => |this| {
                this.expression_and_type()
                    .map(|(list, ty)| this.check.va_arg(list, ty, this.check.loc(list)))
            },
            Keyword::ConvertVector => |this| {
                this.expression_and_type().map(|(vector, ty)| {
                    this.check
                        .convert_vector(vector, ty, this.check.loc(vector))
                })
            },
            Keyword::Offsetof => Self::member_offset,
            Keyword::TypesCompatible => Self::type_comparison,
            _ => return self.expected("an expression"),
        };
        self.advance();
        let first_size = self.check.pending_sizes.len();
        self.parenthesized(read)
            .map(|result| self.check.after_sizes(first_size, result))
    }

    /// assignment-expression `,` type-name
    fn expression_and_type(&mut self) -> Parsed<(ExprId, Ty)> {
        let expr = self.assignment_expression()?;
        self.expect(Punct::Comma)?;
        Ok((expr, self.type_name()?))
    }

    /// type-name `,` type-name
    fn type_comparison(&mut self) -> Parsed<ExprId> {
        let (loc, first_size) = (self.token.loc, self.check.pending_sizes.len());
        let left = self.type_name()?;
        self.expect(Punct::Comma)?;
        let right = self.type_name()?;
        self.check.pending_sizes.truncate(first_size);
        Ok(self.check.types_compatible(left, right, loc))
    }

    /// type-name `,` identifier postfix-operator*
    fn member_offset(&mut self) -> Parsed<ExprId> {
        let (loc, ty) = (self.token.loc, self.type_name()?);
        self.expect(Punct::Comma)?;
        let (name, object) = (self.identifier()?, self.check.object_at_zero(ty, loc));
        let member = self.check.member(object, name, loc);
        self.postfix_operators(member)
            .map(|member| self.check.offset_of(member, loc))
    }

    /// assignment-expression (`,` (type-name | `default`) `:` assignment-expression)+
    fn generic_selection(&mut self) -> Parsed<ExprId> {
        let loc = self.token.loc;
        self.check.needs_standard(Standard::C11, loc, "'_Generic'");
        let control = self.unevaluated_if(true, Self::assignment_expression)?;
        let mut associations = Vec::new();
        self.expect(Punct::Comma)?;
        while associations.is_empty() || self.eat(Punct::Comma) {
            let loc = self.token.loc;
            let ty = if self.eat_keyword(Keyword::Default) {
                None
            } else {
                Some(self.type_name()?)
            };
            self.expect(Punct::Colon)?;
            associations.push((ty, loc, self.assignment_expression()?));
        }
        Ok(self.check.generic_selection(control, &associations, loc))
    }
}
