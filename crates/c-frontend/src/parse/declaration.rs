//! Declarations and function definitions.

use quad_c_preprocess::{Punct, Standard, TokenKind};

use super::declarator::Naming;
use super::keyword::Keyword;
use super::{Parsed, Parser};
use crate::ast::{FunctionBody, InitializerId, StmtId, StmtKind};
use crate::attribute::{Attribute, Attributes};
use crate::check::declarator::{Declarator, Parameters};
use crate::check::initializer::Walker;
use crate::check::specifier::{Specifiers, Storage};
use crate::check::{Start, declaration, declarator, definition, initializer, object, snippet};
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
            _ if self.token.kind == TokenKind::Pragma => self.external_directive(),
            _ => return self.expected("a declaration"),
        }
        Ok(None)
    }

    /// declaration: declaration-specifiers (init-declarator (`,` init-declarator)*)? `;` | static-assertion
    ///
    /// In a block, its statements join the block's items. It may turn out to be a function definition.
    pub(super) fn declaration(&mut self, attributes: Attributes) -> Parsed<Option<FunctionBody>> {
        if self.keyword == Some(Keyword::StaticAssert) {
            self.static_assertion()?;
            return Ok(None);
        }
        let start = definition::start(&self.check);
        let specifiers = self.specifiers(attributes)?;
        if self.at(Punct::Semicolon)
            || specifiers.has_tag && self.keyword.is_some_and(Keyword::starts_declaration)
        {
            declaration::declare_nothing(&mut self.check, &specifiers);
            self.evaluate_sizes();
            self.expect(Punct::Semicolon)?;
            return Ok(None);
        }
        let mut declarator = self.full_declarator()?;
        if let Some(parameters) = declarator.parameters()
            && specifiers.storage != Some(Storage::Typedef)
            && (self.at(Punct::LeftBrace)
                || parameters.is_identifier_list() && self.at_specifiers())
        {
            return self.function_definition(&specifiers, &declarator, parameters, start);
        }
        loop {
            self.init_declarator(&specifiers, &declarator)?;
            if !self.eat(Punct::Comma) {
                self.expect(Punct::Semicolon)?;
                return Ok(None);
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
            let ty = declarator::declared_type(&mut self.check, specifiers, declarator);
            self.evaluate_sizes();
            let is_initialized = self.at(Punct::Equal);
            let decl =
                declaration::declare(&mut self.check, specifiers, declarator, ty, is_initialized);
            let initializer =
                self.optional_after(Punct::Equal, |this| this.initializer_of(decl))?;
            (decl, initializer)
        };
        if !self.check.scopes.is_at_file_scope() {
            self.items
                .extend(object::finish_local(&mut self.check, decl, initializer));
        } else if self.check.options.keeps_initializers
            && let Some(initializer) = initializer
        {
            self.check.unit.initialized.push((decl, initializer));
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
            let message = "a variable whose type is inferred needs a plain name";
            self.check.error(declarator.loc, message);
        }
        self.expect(Punct::Equal)?;
        let expr = self.assignment_expression()?;
        let value = self.check.value(expr);
        let ty = declaration::inferred_type(&mut self.check, specifiers, value);
        let decl = declaration::declare(&mut self.check, specifiers, declarator, ty, true);
        let mut walker = Walker::new(ty, false);
        initializer::initialize_next(&mut self.check, &mut walker, value, false);
        let (ty, initializer) = initializer::finish(&mut self.check, walker, declarator.loc);
        Ok((
            decl,
            Some(object::initialize(&mut self.check, decl, ty, initializer)),
        ))
    }

    /// Turns the lengths of the variable arrays just declared into statements.
    #[inline]
    fn evaluate_sizes(&mut self) {
        if !self.check.pending_sizes.is_empty() && !self.check.functions.is_empty() {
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
        let ty = declarator::declared_type(&mut self.check, specifiers, declarator);
        self.evaluate_sizes();
        let decl = declaration::declare(&mut self.check, specifiers, declarator, ty, true);
        let depth = self.check.scopes.depth();
        definition::begin(&mut self.check, decl, ty, parameters);
        let body = self.function_body(parameters);
        let is_snippet = snippet::is_inside(&self.check);
        self.check.close_scopes_to(depth + 1);
        // A pragma after the closing brace must not affect the warnings about this function.
        let is_closed = is_snippet || self.token.kind != TokenKind::End;
        let definition = definition::finish(
            &mut self.check,
            &parameters.decls,
            body.as_ref().ok().copied().filter(|_| is_closed),
            start,
        );
        body?;
        if !is_snippet {
            self.expect(Punct::RightBrace)?;
        } else if self.token.kind != TokenKind::End {
            return self.expected("a statement");
        }
        Ok(definition)
    }

    fn function_body(&mut self, parameters: &Parameters) -> Parsed<StmtId> {
        while !self.at(Punct::LeftBrace) {
            self.old_parameter_declaration()?;
        }
        definition::begin_body(&mut self.check, parameters);
        let first = self.items.len();
        self.check
            .pending_sizes
            .splice(..0, parameters.sizes.iter().copied());
        self.evaluate_sizes();
        let is_snippet = snippet::is_inside(&self.check);
        if is_snippet {
            let start = self.peek().loc;
            snippet::begin(&mut self.check, start);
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
            definition::type_old_parameter(&mut self.check, &specifiers, &declarator);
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
            let message = this.optional_after(Punct::Comma, Self::string_text)?;
            Ok((condition, message))
        })?;
        if message.is_none() {
            self.check
                .needs_standard(Standard::C23, loc, "static assertions without a message");
        }
        declaration::static_assertion(&mut self.check, condition, message, loc);
        self.expect(Punct::Semicolon)
    }
}
