//! Declarations and function definitions.

use quad_c_preprocess::{Punct, Standard, TokenKind};

use super::declarator::Naming;
use super::keyword::Keyword;
use super::{Parsed, Parser};
use crate::ast::{FunctionBody, InitializerId, StmtId, StmtKind};
use crate::attribute::{Attribute, Attributes};
use crate::check::Start;
use crate::check::declarator::{Declarator, Parameters};
use crate::check::initializer::Walker;
use crate::check::specifier::{Specifiers, Storage};
use crate::unit::DeclId;

impl Parser<'_> {
    /// external-declaration: declaration | function-definition | `asm` `(` string-literal `)` `;` | `;`
    pub(super) fn external_declaration(&mut self) -> Parsed<Option<FunctionBody>> {
        let keyword = self.keyword;
        match keyword {
            Some(Keyword::Extension) => return self.with_extensions(Self::external_declaration),
            Some(Keyword::Asm) => {
                let loc = self.advance().loc;
                let text = self.parenthesized(Self::string_text)?;
                self.check.unit.asm.push((text, loc));
                self.expect(Punct::Semicolon)?;
            }
            _ if self.eat(Punct::Semicolon) => self.check.extension(
                self.previous.loc,
                "ISO C forbids an extra ';' outside a function",
            ),
            None if self.at_cpp_declaration() => return self.refuse_cpp(),
            // In old C, a declaration needs no specifiers.
            _ if self.at_specifiers()
                || self.at_standard_attributes()
                || self.at_identifier()
                || self.at(Punct::Star) =>
            {
                return self.declaration(Attributes::default());
            }
            _ => return self.expected("a declaration"),
        }
        Ok(None)
    }

    /// declaration: declaration-specifiers (init-declarator (`,` init-declarator)*)? `;` | static-assertion
    ///
    /// In a block, its statements join the block's items. It may turn out to be a function definition.
    pub(super) fn declaration(&mut self, attributes: Attributes) -> Parsed<Option<FunctionBody>> {
        if self.keyword == Some(Keyword::StaticAssert) {
            return self.static_assertion().map(|()| None);
        }
        let start = self.check.start();
        let specifiers = self.specifiers(attributes)?;
        if self.at(Punct::Semicolon)
            || specifiers.has_tag && self.keyword.is_some_and(Keyword::starts_declaration)
        {
            self.check.declare_nothing(&specifiers);
            self.evaluate_sizes();
            return self.expect(Punct::Semicolon).map(|()| None);
        }
        let mut declarator = self.full_declarator()?;
        if let Some(parameters) = declarator
            .parameters()
            .filter(|_| specifiers.storage != Some(Storage::Typedef))
            && (self.at(Punct::LeftBrace)
                || !parameters.has_prototype
                    && !parameters.decls.is_empty()
                    && self.at_specifiers())
        {
            return self.function_definition(&specifiers, &declarator, parameters, start);
        }
        loop {
            self.init_declarator(&specifiers, &declarator)?;
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon).map(|()| None);
            }
            declarator = self.full_declarator()?;
        }
    }

    /// declarator (`asm` `(` string-literal `)`)? attribute*
    fn full_declarator(&mut self) -> Parsed<Declarator> {
        let mut declarator = self.declarator(Naming::Required)?;
        if self.eat_keyword(Keyword::Asm) {
            let name = self.parenthesized(Self::string_text)?;
            let name = self.check.options.target.system.name_of_symbol(&name);
            declarator
                .attributes
                .add(Attribute::AsmName(self.check.session.names.intern(name)));
        }
        self.attributes(&mut declarator.attributes)?;
        Ok(declarator)
    }

    /// init-declarator: declarator (`=` initializer)?
    fn init_declarator(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Parsed<()> {
        let (decl, initializer) = if specifiers.infers_type {
            self.inferred_variable(specifiers, declarator)?
        } else {
            let ty = self.check.declared_type(specifiers, declarator);
            self.evaluate_sizes();
            let decl = self
                .check
                .declare(specifiers, declarator, ty, self.at(Punct::Equal));
            (
                decl,
                if self.eat(Punct::Equal) {
                    Some(self.initializer_of(decl)?)
                } else {
                    None
                },
            )
        };
        if !self.check.is_at_file_scope() {
            self.items
                .extend(self.check.finish_local(decl, initializer));
        } else if self.check.options.keeps_initializers {
            self.check
                .unit
                .initialized
                .extend(initializer.map(|initializer| (decl, initializer)));
        }
        Ok(())
    }

    /// identifier `=` assignment-expression
    fn inferred_variable(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Parsed<(DeclId, Option<InitializerId>)> {
        if !declarator.derivations.is_empty() {
            self.check.error(
                declarator.loc,
                "a variable whose type is inferred needs a plain name",
            );
        }
        self.expect(Punct::Equal)?;
        let value = self
            .assignment_expression()
            .map(|expr| self.check.value(expr))?;
        let ty = self.check.inferred_type(specifiers, value);
        let decl = self.check.declare(specifiers, declarator, ty, true);
        let mut walker = Walker::new(ty, false);
        self.check.initialize_next(&mut walker, value, false);
        let (ty, initializer) = self.check.finish_initializer(walker, declarator.loc);
        Ok((decl, Some(self.check.initialize(decl, ty, initializer))))
    }

    /// Turns the lengths of the variable arrays just declared into statements.
    #[inline]
    fn evaluate_sizes(&mut self) {
        if !self.check.pending_sizes.is_empty() && self.check.is_in_function() {
            for size in std::mem::take(&mut self.check.pending_sizes) {
                self.items
                    .push(self.check.stmt(StmtKind::Expr(size), self.check.loc(size)));
            }
        }
    }

    /// function-definition: declaration-specifiers declarator declaration* compound-statement
    fn function_definition(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        parameters: &Parameters,
        start: Start,
    ) -> Parsed<Option<FunctionBody>> {
        let ty = self.check.declared_type(specifiers, declarator);
        self.evaluate_sizes();
        let decl = self.check.declare(specifiers, declarator, ty, true);
        let depth = self.check.scopes.depth();
        self.check.begin_function(decl, ty, parameters);
        let (body, is_snippet) = (self.function_body(parameters), self.check.is_in_snippet());
        self.check.close_scopes_to(depth + 1);
        // A pragma after the closing brace must not affect the warnings about this function.
        let definition =
            self.check
                .finish_function(&parameters.decls, body.as_ref().ok().copied(), start);
        match body? {
            _ if !is_snippet => self.expect(Punct::RightBrace).map(|()| definition),
            _ if self.token.kind == TokenKind::End => Ok(definition),
            _ => self.expected("a statement"),
        }
    }

    fn function_body(&mut self, parameters: &Parameters) -> Parsed<StmtId> {
        while !self.at(Punct::LeftBrace) {
            self.old_parameter_declaration()?;
        }
        self.check.begin_body(parameters);
        let first = self.items.len();
        self.check
            .pending_sizes
            .splice(..0, parameters.sizes.iter().copied());
        self.evaluate_sizes();
        let is_snippet = self.check.is_in_snippet();
        if is_snippet {
            let start = self.peek().loc;
            self.check.begin_snippet(start);
        }
        Ok(self.block_contents_from(first, is_snippet))
    }

    /// declaration-specifiers declarator (`,` declarator)* `;`
    fn old_parameter_declaration(&mut self) -> Parsed<()> {
        if !self.at_specifiers() {
            return self.expected("'{'");
        }
        let specifiers = self.specifiers(Attributes::default())?;
        loop {
            let declarator = self.full_declarator()?;
            self.check.type_old_parameter(&specifiers, &declarator);
            if !self.eat(Punct::Comma) {
                return self.expect(Punct::Semicolon);
            }
        }
    }

    /// static-assertion: `_Static_assert` `(` constant-expression (`,` string-literal)? `)` `;`
    pub(super) fn static_assertion(&mut self) -> Parsed<()> {
        let loc = self.advance().loc;
        let (condition, message) = self.parenthesized(|this| {
            let condition = this.conditional_expression()?;
            Ok((
                condition,
                if this.eat(Punct::Comma) {
                    Some(this.string_text()?)
                } else {
                    None
                },
            ))
        })?;
        if message.is_none() {
            self.check
                .needs_standard(Standard::C23, loc, "static assertions without a message");
        }
        self.check.static_assertion(condition, message, loc);
        self.expect(Punct::Semicolon)
    }
}
