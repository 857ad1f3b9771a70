//! Classes, subroutines and declarations.

use quad_base::{Diagnostic, IdVec};

use super::{Lost, Parsed, Parser};
use crate::ast::{Class, Declaration, Subroutine, SubroutineKind, Type, VariableKind};
use crate::token::{Keyword, Punct, TokenKind};

impl Parser<'_> {
    /// file: class
    pub(super) fn file(&mut self) -> Parsed<Class> {
        let class = self.rule("class", Self::class)?;
        if !self.is(TokenKind::End) {
            let error = self.mismatch("the end of the file");
            self.fail(
                error.with_help("a file holds one class; is there a '}' too many before this?"),
            );
        }
        Ok(class)
    }

    /// class: `class` name `{` class-variables* subroutine* `}`
    fn class(&mut self) -> Parsed<Class> {
        self.expect(Keyword::Class)?;
        let name = self.name("the class's name")?;
        self.expect(Punct::LeftBrace)?;
        let mut class = Class {
            name,
            variables: Vec::new(),
            subroutines: Vec::new(),
            expressions: IdVec::new(),
            is_damaged: false,
        };
        while !self.is(Punct::RightBrace) && !self.is(TokenKind::End) {
            if self.member(&mut class).is_err() {
                class.is_damaged = true;
                self.recover(Self::starts_member);
            }
        }
        class.is_damaged |= self.expect(Punct::RightBrace).is_err() || !self.is(TokenKind::End);
        Ok(Class {
            expressions: std::mem::take(&mut self.expressions),
            ..class
        })
    }

    pub(super) fn starts_subroutine(&self) -> bool {
        matches!(
            self.peek(),
            TokenKind::Keyword(Keyword::Constructor | Keyword::Function | Keyword::Method)
        )
    }

    pub(super) fn starts_member(&self) -> bool {
        self.is(Keyword::Static) || self.is(Keyword::Field) || self.starts_subroutine()
    }

    fn member(&mut self, class: &mut Class) -> Parsed<()> {
        if self.starts_subroutine() {
            class
                .subroutines
                .push(self.rule("subroutineDec", Self::subroutine)?);
        } else if self.starts_member() {
            if !class.subroutines.is_empty() {
                self.fail(Diagnostic::error(
                    self.span(),
                    "statics and fields come before the first subroutine",
                ));
            }
            let kind = if self.is(Keyword::Static) {
                VariableKind::Static
            } else {
                VariableKind::Field
            };
            self.rule("classVarDec", |parser| {
                parser.variables(kind, &mut class.variables)
            })?;
        } else {
            return Err(self.expected("'static', 'field', 'constructor', 'function' or 'method'"));
        }
        Ok(())
    }

    /// variables: (`static` | `field` | `var`) type name (`,` name)* `;`
    fn variables(&mut self, kind: VariableKind, declarations: &mut Vec<Declaration>) -> Parsed<()> {
        self.advance();
        let ty = self.variable_type()?;
        loop {
            declarations.push(Declaration {
                kind,
                ty,
                name: self.name("a variable's name")?,
            });
            if self.is(Punct::Equal) {
                return Err(self.fail(
                    self.mismatch("';'")
                        .with_help("give a variable its value with 'let'"),
                ));
            }
            if !self.accept(Punct::Comma) {
                return self.semicolon();
            }
        }
    }

    /// type: `int` | `char` | `boolean` | name
    fn variable_type(&mut self) -> Parsed<Type> {
        let ty = match self.peek() {
            TokenKind::Keyword(Keyword::Int) => Type::Int,
            TokenKind::Keyword(Keyword::Char) => Type::Char,
            TokenKind::Keyword(Keyword::Boolean) => Type::Boolean,
            TokenKind::Identifier(name) => Type::Class(name),
            _ => return Err(self.expected("a type")),
        };
        self.advance();
        Ok(ty)
    }

    /// subroutine: (`constructor` | `function` | `method`) (`void` | type) name `(` list of parameter `)` body
    fn subroutine(&mut self) -> Parsed<Subroutine> {
        let kind = match self.peek() {
            TokenKind::Keyword(Keyword::Constructor) => SubroutineKind::Constructor,
            TokenKind::Keyword(Keyword::Function) => SubroutineKind::Function,
            _ => SubroutineKind::Method,
        };
        self.advance();
        let result = if self.accept(Keyword::Void) {
            Type::Void
        } else {
            self.variable_type()?
        };
        let name = self.name("the subroutine's name, after its type")?;
        self.expect(Punct::LeftParen)?;
        let parameters = self.rule("parameterList", |parser| parser.list(Self::parameter))?;
        let end = self.expect(Punct::RightParen)?;
        let mut subroutine = Subroutine {
            kind,
            result,
            name,
            parameters,
            locals: Vec::new(),
            body: Vec::new(),
            end,
            is_damaged: false,
        };
        let losses = self.losses;
        if self
            .rule("subroutineBody", |parser| parser.body(&mut subroutine))
            .is_err()
        {
            self.recover(Self::starts_member);
        }
        Ok(Subroutine {
            is_damaged: self.losses > losses,
            ..subroutine
        })
    }

    /// parameter: type name
    fn parameter(&mut self) -> Parsed<Declaration> {
        let ty = self.variable_type()?;
        let name = self.name("a parameter's name, after its type")?;
        Ok(Declaration {
            kind: VariableKind::Argument,
            ty,
            name,
        })
    }

    /// body: `{` variables* statements `}`
    fn body(&mut self, subroutine: &mut Subroutine) -> Parsed<()> {
        self.expect(Punct::LeftBrace)?;
        while self.is(Keyword::Var) {
            if let Err(Lost) = self.rule("varDec", |parser| {
                parser.variables(VariableKind::Local, &mut subroutine.locals)
            }) {
                self.recover(Self::can_resume_statements);
            }
        }
        subroutine.body = self.statements()?;
        subroutine.end = self.expect(Punct::RightBrace)?;
        Ok(())
    }
}
