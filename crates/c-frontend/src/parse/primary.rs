//! Primary expressions, with the builtins that take types.

use quad_c_preprocess::literal::Encoding;
use quad_c_preprocess::{Punct, Standard, Token, TokenKind};
use smallvec::SmallVec;

use super::keyword::Keyword;
use super::{Parsed, Parser, SyntaxError};
use crate::ast::{ExprId, ExprKind};
use crate::check::type_operator::Association;
use crate::check::{Name, builtin_call, label, literal, statement, type_operator, undeclared};
use crate::types::Ty;
use crate::unit::{DeclKind, ScopeKind};

impl Parser<'_> {
    /// primary-expression: identifier | constant | string-literal+ | `(` expression `)` | statement-expression
    #[inline]
    pub(super) fn primary_expression(&mut self) -> Parsed<ExprId> {
        let kind = self.token.kind;
        let keyword = self.keyword;
        match kind {
            TokenKind::Identifier => match keyword {
                None => self.name_expression(),
                Some(keyword) => self.keyword_primary(keyword),
            },
            TokenKind::Number => {
                let token = self.advance();
                Ok(literal::number(&mut self.check, token))
            }
            TokenKind::Char => {
                let token = self.advance();
                Ok(literal::character(&mut self.check, token))
            }
            TokenKind::String => {
                let pieces = self.string_pieces()?;
                Ok(literal::string(&mut self.check, &pieces))
            }
            TokenKind::Punct(Punct::LeftParen) if self.peek().is(Punct::LeftBrace) => {
                self.parenthesized(Self::statement_expression)
            }
            TokenKind::Punct(Punct::LeftParen) => {
                let inner = self.parenthesized(Self::expression)?;
                Ok(self.check.parenthesized(inner))
            }
            _ => self.expected("an expression"),
        }
    }

    #[inline]
    fn name_expression(&mut self) -> Parsed<ExprId> {
        let name = Name::new(self.token.symbol, self.token.loc);
        let decl = self.check.scopes.lookup(name.symbol);
        if decl.is_some_and(|decl| self.check.unit.decls[decl].kind == DeclKind::Typedef) {
            let message = format!(
                "expected an expression, but '{}' names a type",
                self.check.text(name.symbol)
            );
            self.syntax_error(self.check.span(name), message);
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
        if let Some(error) = undeclared::refuse_unknown_builtin(&mut self.check, name) {
            self.skip_arguments();
            return Ok(error);
        }
        let mut arguments = self.arguments()?;
        let call = undeclared::call_by_name(&mut self.check, name, &mut arguments);
        if matches!(self.check.node(call).kind, ExprKind::Builtin { .. }) {
            self.check.lint().call(call);
        }
        Ok(call)
    }

    fn string_pieces(&mut self) -> Parsed<SmallVec<[Token; 2]>> {
        let mut pieces = SmallVec::new();
        while self.token.kind == TokenKind::String {
            pieces.push(self.advance());
        }
        if pieces.is_empty() {
            self.expected("a string")
        } else {
            Ok(pieces)
        }
    }

    /// A string that is for the compiler and not for the program.
    pub(super) fn string_text(&mut self) -> Parsed<String> {
        let pieces = self.string_pieces()?;
        Ok(
            String::from_utf8_lossy(&literal::decode(&mut self.check, &pieces, Encoding::Plain))
                .into_owned(),
        )
    }

    /// statement-expression: `(` compound-statement `)`
    fn statement_expression(&mut self) -> Parsed<ExprId> {
        let loc = self.token.loc;
        if self.check.functions.is_empty() {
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
        label::begin_region(&mut self.check, loc, "a statement expression");
        let block = self.block_contents(true);
        self.check.close_scope();
        self.check.pending_sizes = outer_sizes;
        self.expect(Punct::RightBrace)?;
        Ok(statement::statement_expression(&mut self.check, block, loc))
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
                    _ => literal::function_name(&mut self.check, loc),
                });
            }
            Keyword::Generic => Self::generic_selection,
            Keyword::VaArg => |this| {
                let (list, ty) = this.expression_and_type()?;
                let loc = this.check.loc(list);
                Ok(builtin_call::va_arg(&mut this.check, list, ty, loc))
            },
            Keyword::ConvertVector => |this| {
                let (vector, ty) = this.expression_and_type()?;
                let loc = this.check.loc(vector);
                Ok(builtin_call::convert_vector(
                    &mut this.check,
                    vector,
                    ty,
                    loc,
                ))
            },
            Keyword::Offsetof => Self::member_offset,
            Keyword::TypesCompatible => Self::type_comparison,
            Keyword::HasAttribute => Self::attribute_test,
            _ => return self.expected("an expression"),
        };
        self.advance();
        let first_size = self.check.pending_sizes.len();
        let result = self.parenthesized(read)?;
        Ok(type_operator::after_sizes(
            &mut self.check,
            first_size,
            result,
        ))
    }

    /// assignment-expression `,` type-name
    fn expression_and_type(&mut self) -> Parsed<(ExprId, Ty)> {
        let expr = self.assignment_expression()?;
        self.expect(Punct::Comma)?;
        Ok((expr, self.type_name()?))
    }

    /// type-name `,` type-name
    fn type_comparison(&mut self) -> Parsed<ExprId> {
        let loc = self.token.loc;
        let first_size = self.check.pending_sizes.len();
        let left = self.type_name()?;
        self.expect(Punct::Comma)?;
        let right = self.type_name()?;
        self.check.pending_sizes.truncate(first_size);
        Ok(type_operator::types_compatible(
            &mut self.check,
            left,
            right,
            loc,
        ))
    }

    /// type-name `,` identifier postfix-operator*
    fn member_offset(&mut self) -> Parsed<ExprId> {
        let loc = self.token.loc;
        let ty = self.type_name()?;
        self.expect(Punct::Comma)?;
        let name = self.identifier()?;
        let object = type_operator::object_at_zero(&mut self.check, ty, loc);
        let member = self.check.member(object, name, loc);
        let member = self.postfix_operators(member)?;
        Ok(type_operator::offset_of(&mut self.check, member, loc))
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
            let result = self.assignment_expression()?;
            associations.push(Association { ty, loc, result });
        }
        Ok(type_operator::generic_selection(
            &mut self.check,
            control,
            &associations,
            loc,
        ))
    }
}
