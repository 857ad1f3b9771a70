//! Expressions, from the comma operator down to the postfix operators.
//!
//! The standard's grammar has a rule for each of ten levels of binary operator, so plain recursive descent would make
//! ten calls to reach each operand. Precedence climbing (a form of Pratt parsing) needs one loop. It takes operators
//! while they bind at least as tightly as it was asked, and reads each right operand with that bound raised.
//!
//! ```c
//! a - b * c - d    // The first `-` asks for more than its own level and gets `b * c`: (a - (b * c)) - d
//! ```

use quad_base::Loc;
use quad_c_preprocess::{Punct, Token, TokenKind};
use smallvec::SmallVec;

use super::keyword::Keyword;
use super::{Parsed, Parser};
use crate::ast::{BinaryOp, CompareOp, ExprId, ExprKind, UnaryOp};
use crate::check::type_operator::Alignment;
use crate::check::{Name, label, object, snippet, type_operator};
use crate::lint::{Operand, Operator};
use crate::types::Ty;

#[derive(Clone, Copy)]
enum Infix {
    /// `||` or `&&`, with the value of a left operand that decides the result.
    Logical {
        decider: bool,
    },
    Compare(CompareOp),
    Binary(BinaryOp),
}

/// Each binary operator with its precedence. A higher one binds tighter.
#[inline]
fn infix(token: TokenKind) -> Option<(u8, Infix)> {
    let TokenKind::Punct(punct) = token else {
        return None;
    };
    Some(match punct {
        Punct::PipePipe => (1, Infix::Logical { decider: true }),
        Punct::AmpAmp => (2, Infix::Logical { decider: false }),
        Punct::Pipe => (3, Infix::Binary(BinaryOp::BitOr)),
        Punct::Caret => (4, Infix::Binary(BinaryOp::BitXor)),
        Punct::Amp => (5, Infix::Binary(BinaryOp::BitAnd)),
        Punct::EqualEqual => (6, Infix::Compare(CompareOp::Equal)),
        Punct::BangEqual => (6, Infix::Compare(CompareOp::NotEqual)),
        Punct::Less => (7, Infix::Compare(CompareOp::Less)),
        Punct::LessEqual => (7, Infix::Compare(CompareOp::LessEqual)),
        Punct::Greater => (7, Infix::Compare(CompareOp::Greater)),
        Punct::GreaterEqual => (7, Infix::Compare(CompareOp::GreaterEqual)),
        Punct::Shl => (8, Infix::Binary(BinaryOp::ShiftLeft)),
        Punct::Shr => (8, Infix::Binary(BinaryOp::ShiftRight)),
        Punct::Plus => (9, Infix::Binary(BinaryOp::Add)),
        Punct::Minus => (9, Infix::Binary(BinaryOp::Subtract)),
        Punct::Star => (10, Infix::Binary(BinaryOp::Multiply)),
        Punct::Slash => (10, Infix::Binary(BinaryOp::Divide)),
        Punct::Percent => (10, Infix::Binary(BinaryOp::Remainder)),
        _ => return None,
    })
}

#[inline]
fn compound_assignment(punct: Punct) -> Option<BinaryOp> {
    Some(match punct {
        Punct::StarEqual => BinaryOp::Multiply,
        Punct::SlashEqual => BinaryOp::Divide,
        Punct::PercentEqual => BinaryOp::Remainder,
        Punct::PlusEqual => BinaryOp::Add,
        Punct::MinusEqual => BinaryOp::Subtract,
        Punct::ShlEqual => BinaryOp::ShiftLeft,
        Punct::ShrEqual => BinaryOp::ShiftRight,
        Punct::AmpEqual => BinaryOp::BitAnd,
        Punct::CaretEqual => BinaryOp::BitXor,
        Punct::PipeEqual => BinaryOp::BitOr,
        _ => return None,
    })
}

impl Parser<'_> {
    /// expression: assignment-expression (`,` assignment-expression)*
    pub(super) fn expression(&mut self) -> Parsed<ExprId> {
        let mut left = self.assignment_expression()?;
        while self.at(Punct::Comma) {
            let loc = self.advance().loc;
            let right = self.assignment_expression()?;
            left = self.check.sequence(left, right, loc);
        }
        Ok(left)
    }

    /// assignment-expression: conditional-expression (assignment-operator assignment-expression)?
    pub(super) fn assignment_expression(&mut self) -> Parsed<ExprId> {
        if self.check.options.is_snippet && self.at_declaring_assignment() {
            let name = self.identifier()?;
            let loc = self.advance().loc;
            let value = self.nested(Self::assignment_expression)?;
            return Ok(snippet::declare_by_assignment(
                &mut self.check,
                name,
                value,
                loc,
            ));
        }
        let target = self.conditional_expression()?;
        let TokenKind::Punct(punct) = self.token.kind else {
            return Ok(target);
        };
        let op = compound_assignment(punct);
        if op.is_none() && punct != Punct::Equal {
            return Ok(target);
        }
        let loc = self.advance().loc;
        let value = self.nested(Self::assignment_expression)?;
        Ok(match op {
            Some(op) => self.check.compound_assign(op, target, value, loc),
            None => self.check.assign(target, value, loc),
        })
    }

    /// In a snippet: a name that is not declared, and `=`.
    #[cold]
    fn at_declaring_assignment(&mut self) -> bool {
        let name = Name::new(self.token.symbol, self.token.loc);
        snippet::is_inside(&self.check)
            && self.at_identifier()
            && snippet::is_free(&self.check, name)
            && self.peek().is(Punct::Equal)
    }

    /// conditional-expression: binary-expression (`?` expression? `:` conditional-expression)?
    #[inline]
    pub(super) fn conditional_expression(&mut self) -> Parsed<ExprId> {
        let condition = self.binary_expression(1)?;
        if self.at(Punct::Question) {
            self.nested(|this| this.branches(condition))
        } else {
            Ok(condition)
        }
    }

    fn branches(&mut self, condition: ExprId) -> Parsed<ExprId> {
        let loc = self.advance().loc;
        let truth = self.check.lint().known_truth(condition);
        let if_true = if self.at(Punct::Colon) {
            None
        } else {
            Some(self.unevaluated_if(truth == Some(false), Self::expression)?)
        };
        self.expect(Punct::Colon)?;
        let if_false = self.unevaluated_if(truth == Some(true), Self::conditional_expression)?;
        Ok(match if_true {
            Some(if_true) => self.check.conditional(condition, if_true, if_false, loc),
            None => self
                .check
                .conditional_without_middle(condition, if_false, loc),
        })
    }

    /// constant-expression: conditional-expression
    pub(super) fn constant_expression(&mut self, what: &str) -> Parsed<Option<i128>> {
        let expr = self.conditional_expression()?;
        Ok(self.check.integer_constant(expr, what))
    }

    /// constant-range: constant-expression (`...` constant-expression)?
    pub(super) fn constant_range(&mut self, what: &str) -> Parsed<Option<(i128, i128)>> {
        let low = self.constant_expression(what)?;
        if !self.eat(Punct::Ellipsis) {
            return Ok(low.zip(low));
        }
        self.check
            .extension(self.previous.loc, "ISO C forbids ranges");
        Ok(low.zip(self.constant_expression(what)?))
    }

    /// binary-expression: cast-expression (binary-operator cast-expression)*, by precedence climbing
    fn binary_expression(&mut self, weakest: u8) -> Parsed<ExprId> {
        let mut left = self.cast_expression()?;
        while let Some((precedence, op)) = infix(self.token.kind)
            && precedence >= weakest
        {
            left = match op {
                Infix::Logical { decider } => self.logical_chain(left, precedence, decider)?,
                Infix::Compare(op) => {
                    let (right, loc) =
                        self.right_operand(Operator::Compare(op), left, precedence)?;
                    self.check.compare(op, left, right, loc)
                }
                Infix::Binary(op) => {
                    let (right, loc) =
                        self.right_operand(Operator::Binary(op), left, precedence)?;
                    self.check.binary(op, left, right, loc)
                }
            };
        }
        Ok(left)
    }

    /// Reads the operator after `left`, and its other operand. Gives that, and the operator's place.
    #[inline]
    fn right_operand(
        &mut self,
        operator: Operator,
        left: ExprId,
        precedence: u8,
    ) -> Parsed<(ExprId, Loc)> {
        let parenthesized = self.check.notes.parenthesized;
        let loc = self.advance().loc;
        let right = self.binary_expression(precedence + 1)?;
        if self.check.is_thorough() {
            let left = Operand {
                expr: left,
                is_parenthesized: parenthesized == Some(left),
            };
            let right = Operand {
                expr: right,
                is_parenthesized: self.check.notes.parenthesized == Some(right),
            };
            self.check.lint().infix(operator, left, right, loc);
        }
        Ok((right, loc))
    }

    /// `expr` is part of no other expression, and has all its conversions.
    #[inline]
    pub(super) fn full_expression(&mut self, expr: ExprId) -> ExprId {
        if self.check.is_thorough() && !self.check.is_unevaluated {
            self.check.lint().full_expression(expr);
        }
        expr
    }

    /// The rest of a run of `||`, or of `&&`.
    fn logical_chain(&mut self, first: ExprId, precedence: u8, decider: bool) -> Parsed<ExprId> {
        let operator = self.token.kind;
        let make = if decider { ExprKind::Or } else { ExprKind::And };
        let logical = if decider { Operator::Or } else { Operator::And };
        let mut chain = first;
        let mut latest = first;
        let mut is_decided = false;
        while self.token.kind == operator {
            is_decided = is_decided || self.check.lint().known_truth(latest) == Some(decider);
            let (right, loc) = self.unevaluated_if(is_decided, |this| {
                this.right_operand(logical, chain, precedence)
            })?;
            latest = right;
            chain = self.check.logical(make, chain, latest, loc);
        }
        Ok(chain)
    }

    pub(super) fn unevaluated_if<T>(
        &mut self,
        is_unevaluated: bool,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outside = self.check.is_unevaluated;
        self.check.is_unevaluated |= is_unevaluated;
        let result = read(self);
        self.check.is_unevaluated = outside;
        result
    }

    /// cast-expression: `(` type-name `)` cast-expression | unary-expression
    #[inline]
    fn cast_expression(&mut self) -> Parsed<ExprId> {
        let kind = self.token.kind;
        match kind {
            TokenKind::Punct(Punct::LeftParen) if self.type_name_follows() => {
                self.nested(Self::cast)
            }
            TokenKind::Punct(Punct::LeftParen) => self.postfix_expression(),
            TokenKind::Punct(punct) => self.nested(|this| this.prefix_expression(punct)),
            _ => match self.keyword {
                None => self.postfix_expression(),
                Some(keyword) => self.nested(|this| this.keyword_expression(keyword)),
            },
        }
    }

    /// Whether the current token, a `(`, opens a type name.
    #[inline]
    pub(super) fn type_name_follows(&mut self) -> bool {
        let next = self.peek();
        match self.keyword_of(next) {
            Some(keyword) => keyword.starts_declaration(),
            None => {
                next.kind == TokenKind::Identifier
                    && self.check.scopes.is_typedef(next.symbol, &self.check.unit)
            }
        }
    }

    fn cast(&mut self) -> Parsed<ExprId> {
        self.parenthesized_type(
            |this, ty, loc| {
                let operand = this.cast_expression()?;
                Ok(this.check.cast(ty, operand, loc))
            },
            |_, literal| literal,
        )
    }

    /// `(` type-name `)`, which goes to `use_type` unless it starts a compound literal, which goes to `use_literal`.
    fn parenthesized_type(
        &mut self,
        use_type: impl FnOnce(&mut Self, Ty, Loc) -> Parsed<ExprId>,
        use_literal: impl FnOnce(&mut Self, ExprId) -> ExprId,
    ) -> Parsed<ExprId> {
        let loc = self.advance().loc;
        let first_size = self.check.pending_sizes.len();
        let (ty, is_static) = self.type_name_with_storage()?;
        self.expect(Punct::RightParen)?;
        if !self.at(Punct::LeftBrace) {
            if is_static {
                return self.expected("'{'");
            }
            let result = use_type(self, ty, loc)?;
            return Ok(type_operator::after_sizes(
                &mut self.check,
                first_size,
                result,
            ));
        }
        let decl = object::declare_literal(&mut self.check, ty, is_static, loc);
        let initializer = self.initializer_of(decl)?;
        let literal = object::compound_literal(&mut self.check, decl, initializer, loc);
        let literal = type_operator::after_sizes(&mut self.check, first_size, literal);
        let whole = self.postfix_operators(literal)?;
        Ok(use_literal(self, whole))
    }

    /// unary-expression: unary-operator cast-expression | `&&` identifier
    fn prefix_expression(&mut self, punct: Punct) -> Parsed<ExprId> {
        use Punct::*;
        if !matches!(
            punct,
            Amp | Star | Plus | Minus | Tilde | Bang | PlusPlus | MinusMinus | AmpAmp
        ) {
            return self.expected("an expression");
        }
        let loc = self.advance().loc;
        if punct == AmpAmp {
            let label = self.identifier()?;
            return Ok(label::address(&mut self.check, label, loc));
        }
        let operand = self.cast_expression()?;
        Ok(match punct {
            Amp => self.check.address_of(operand, loc),
            Star => self.check.deref(operand, loc),
            Plus => self.check.unary(None, operand, loc),
            Minus => self.check.unary(Some(UnaryOp::Negate), operand, loc),
            Tilde => self.check.unary(Some(UnaryOp::Complement), operand, loc),
            Bang => self.check.unary(Some(UnaryOp::Not), operand, loc),
            PlusPlus => self.check.step(BinaryOp::Add, operand, false, loc),
            _ => self.check.step(BinaryOp::Subtract, operand, false, loc),
        })
    }

    /// unary-expression: (`sizeof` | `_Alignof`) (unary-expression | `(` type-name `)`)
    ///     | (`__real__` | `__imag__` | `__extension__`) cast-expression
    fn keyword_expression(&mut self, keyword: Keyword) -> Parsed<ExprId> {
        match keyword {
            Keyword::Sizeof => self.size_of(),
            Keyword::Alignof => self.align_of(),
            Keyword::Part { is_imaginary } => {
                let loc = self.advance().loc;
                let operand = self.cast_expression()?;
                Ok(self.check.part(operand, is_imaginary, loc))
            }
            Keyword::Extension => self.with_extensions(Self::cast_expression),
            _ => self.postfix_expression(),
        }
    }

    fn size_of(&mut self) -> Parsed<ExprId> {
        let loc = self.advance().loc;
        let first_size = self.check.pending_sizes.len();
        let of_type = |this: &mut Self, ty, _| {
            // `sizeof(int[f()])` calls `f`, and `sizeof(int (*)[f()])` does not.
            if !this.check.unit.types.has_variable_size(ty) {
                this.check.pending_sizes.truncate(first_size);
            }
            let size = type_operator::size_of_type(&mut this.check, ty, loc);
            this.check.lint().size_of(size, ty, None);
            Ok(size)
        };
        let of_expr =
            |this: &mut Self, expr| type_operator::size_of_expr(&mut this.check, expr, loc);
        self.measured_operand(of_type, of_expr)
    }

    fn align_of(&mut self) -> Parsed<ExprId> {
        let Token { loc, symbol, .. } = self.advance();
        let is_gnu = self.check.session.names.bytes(symbol).starts_with(b"__");
        let alignment = if is_gnu {
            Alignment::Preferred
        } else {
            Alignment::Least
        };
        let first_size = self.check.pending_sizes.len();
        let of_type = |this: &mut Self, ty, _| {
            this.check.pending_sizes.truncate(first_size);
            Ok(type_operator::align_of_type(
                &mut this.check,
                ty,
                alignment,
                loc,
            ))
        };
        let of_expr = |this: &mut Self, expr| {
            if !is_gnu {
                this.check.extension(
                    loc,
                    "ISO C forbids asking for the alignment of an expression",
                );
            }
            type_operator::align_of_expr(&mut this.check, expr, loc)
        };
        self.measured_operand(of_type, of_expr)
    }

    /// unary-expression | `(` type-name `)`
    fn measured_operand(
        &mut self,
        of_type: impl FnOnce(&mut Self, Ty, Loc) -> Parsed<ExprId>,
        of_expr: impl FnOnce(&mut Self, ExprId) -> ExprId,
    ) -> Parsed<ExprId> {
        if self.at(Punct::LeftParen) && self.type_name_follows() {
            return self.unevaluated_if(true, |this| this.parenthesized_type(of_type, of_expr));
        }
        let operand = self.unevaluated_if(true, Self::cast_expression)?;
        Ok(of_expr(self, operand))
    }

    /// postfix-expression: primary-expression postfix-operator*
    #[inline]
    fn postfix_expression(&mut self) -> Parsed<ExprId> {
        let primary = self.primary_expression()?;
        self.postfix_operators(primary)
    }

    /// postfix-operator: `[` expression `]` | arguments | `.` identifier | `->` identifier | `++` | `--`
    #[inline]
    pub(super) fn postfix_operators(&mut self, mut expr: ExprId) -> Parsed<ExprId> {
        loop {
            let loc = self.token.loc;
            let TokenKind::Punct(punct) = self.token.kind else {
                return Ok(expr);
            };
            expr = match punct {
                Punct::LeftBracket => {
                    self.advance();
                    let index = self.nested(Self::expression)?;
                    self.expect(Punct::RightBracket)?;
                    self.check.subscript(expr, index, loc)
                }
                Punct::LeftParen => {
                    let mut arguments = self.arguments()?;
                    self.check.call(expr, &mut arguments, loc)
                }
                Punct::Dot | Punct::Arrow => {
                    self.advance();
                    let name = self.identifier()?;
                    if punct == Punct::Dot {
                        self.check.member(expr, name, loc)
                    } else {
                        self.check.arrow(expr, name, loc)
                    }
                }
                Punct::PlusPlus | Punct::MinusMinus => {
                    self.advance();
                    let op = if punct == Punct::PlusPlus {
                        BinaryOp::Add
                    } else {
                        BinaryOp::Subtract
                    };
                    self.check.step(op, expr, true, loc)
                }
                _ => return Ok(expr),
            };
        }
    }

    /// arguments: `(` (assignment-expression (`,` assignment-expression)*)? `)`
    pub(super) fn arguments(&mut self) -> Parsed<SmallVec<[ExprId; 8]>> {
        self.parenthesized(|this| {
            let mut arguments = SmallVec::new();
            while !this.at(Punct::RightParen) && arguments.is_empty() || this.eat(Punct::Comma) {
                arguments.push(this.assignment_expression()?);
            }
            Ok(arguments)
        })
    }
}
