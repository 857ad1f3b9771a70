//! Attributes, in GNU's syntax and in that of C23.

use quad_base::Warning;
use quad_c_preprocess::{Punct, TokenKind};
use quad_fault::{Check, Checks};
use quad_ir::{ClearedRegisters, PatchArea, TlsModel, Visibility};

use super::keyword::Keyword;
use super::{Parsed, Parser};
use crate::ast::ExprId;
use crate::attribute::table::{self, Syntax};
use crate::attribute::{Attribute, Attributes, Format, FormatFamily, Tuning};
use crate::check::attribute_query::{self, Bearer};
use crate::check::{Name, specifier};
use crate::processor;

impl Parser<'_> {
    #[inline]
    pub(super) fn at_standard_attributes(&mut self) -> bool {
        self.at(Punct::LeftBracket) && self.peek().is(Punct::LeftBracket)
    }

    /// (gnu-attributes | `[` `[` attribute-list `]` `]`)*
    #[inline]
    pub(super) fn attributes(&mut self, attributes: &mut Attributes) -> Parsed<()> {
        self.gnu_attributes(attributes)?;
        while self.at_standard_attributes() {
            self.standard_attributes(attributes)?;
            self.gnu_attributes(attributes)?;
        }
        Ok(())
    }

    /// standard-attributes: (`[` `[` attribute-list `]` `]`)*
    #[inline]
    pub(super) fn standard_attributes(&mut self, attributes: &mut Attributes) -> Parsed<()> {
        while self.at_standard_attributes() {
            self.attribute_list([Punct::LeftBracket, Punct::RightBracket], attributes)?;
        }
        Ok(())
    }

    /// gnu-attributes: (`__attribute__` `(` `(` attribute-list `)` `)`)*
    #[inline]
    pub(super) fn gnu_attributes(&mut self, attributes: &mut Attributes) -> Parsed<()> {
        while self.eat_keyword(Keyword::Attribute) {
            self.attribute_list([Punct::LeftParen, Punct::RightParen], attributes)?;
        }
        Ok(())
    }

    /// attribute-list: attribute? (`,` attribute?)*, here between doubled brackets
    fn attribute_list(
        &mut self,
        [open, close]: [Punct; 2],
        attributes: &mut Attributes,
    ) -> Parsed<()> {
        self.expect(open)?;
        self.expect(open)?;
        loop {
            let is_standard = open == Punct::LeftBracket;
            if self.token.kind == TokenKind::Identifier
                && let Some(attribute) =
                    self.nested(|this| this.attribute(is_standard, attributes))?
            {
                attributes.add(attribute);
            }
            if !self.eat(Punct::Comma) {
                self.expect(close)?;
                return self.expect(close);
            }
        }
    }

    /// An identifier or a keyword.
    fn word(&mut self) -> Parsed<Name> {
        if self.token.kind != TokenKind::Identifier {
            return self.expected("a name");
        }
        let token = self.advance();
        Ok(Name::new(token.symbol, token.loc))
    }

    fn plain_text(&self, name: Name) -> &[u8] {
        table::plain_name(self.check.session.names.bytes(name.symbol))
    }

    fn gnu_syntax(&mut self, name: Name) -> Option<Syntax> {
        if let Some(&known) = self.gnu_attributes.get(&name.symbol) {
            return known;
        }
        let syntax = table::gnu_for(self.plain_text(name), self.check.options.target.processor);
        self.gnu_attributes.insert(name.symbol, syntax);
        syntax
    }

    /// attribute: (identifier `::`)? identifier (`(` arguments `)`)?
    ///
    /// What `copy` brings goes straight into `attributes`.
    fn attribute(
        &mut self,
        is_standard: bool,
        attributes: &mut Attributes,
    ) -> Parsed<Option<Attribute>> {
        let mut name = self.word()?;
        let syntax =
            if self.eat(Punct::ColonColon) || self.eat(Punct::Colon) && self.eat(Punct::Colon) {
                let is_gnu = self.plain_text(name) == b"gnu";
                name = self.word()?;
                if is_gnu { self.gnu_syntax(name) } else { None }
            } else if is_standard {
                table::standard(self.plain_text(name))
            } else {
                self.gnu_syntax(name)
            };
        let has_arguments = self.at(Punct::LeftParen) && !self.peek().is(Punct::RightParen);
        let attribute = match syntax {
            Some(Syntax::Harmless(_)) => None,
            Some(Syntax::Flag(attribute)) => Some(attribute),
            Some(Syntax::Aligned) if !has_arguments => {
                Some(Attribute::Aligned(self.check.unit.types.largest_align()))
            }
            Some(Syntax::Number(make)) if !has_arguments => Some(make(None)),
            Some(Syntax::WeakRef) if !has_arguments => Some(Attribute::WeakRef(None)),
            Some(Syntax::ExemptFrom(name)) => Checks::exempted_by(name).map(Attribute::NoSanitize),
            // Every prototype of the C library has one, and only this check and its warning need it.
            Some(Syntax::NonNull)
                if !self.check.options.checks.has(Check::NullArgument)
                    && !self.check.session.wants(Warning::Nonnull) =>
            {
                None
            }
            Some(Syntax::NonNull) if !has_arguments => Some(Attribute::NonNull(u64::MAX)),
            Some(Syntax::Unsupported) => {
                self.refuse_attribute(name);
                None
            }
            Some(Syntax::Choice(choices)) => {
                let text = self.parenthesized(Self::string_text)?;
                let chosen = choices.iter().find(|choice| choice.0 == text);
                if chosen.is_none() {
                    self.refuse_attribute(name);
                }
                return Ok(chosen.map(|choice| choice.1));
            }
            Some(Syntax::Copy) => {
                let model = self.parenthesized(Self::bearer)?;
                attribute_query::copy(&self.check, model, attributes);
                return Ok(None);
            }
            Some(syntax) => return self.parenthesized(|this| this.attribute_arguments(syntax)),
            None => {
                let message = format!(
                    "the attribute '{}' is unknown, and is ignored",
                    self.check.text(name.symbol)
                );
                self.check
                    .session
                    .warn(Warning::Attributes, self.check.span(name), message);
                None
            }
        };
        self.skip_arguments();
        Ok(attribute)
    }

    /// bearer: type-name | assignment-expression
    fn bearer(&mut self) -> Parsed<Bearer> {
        if self.at_specifiers() {
            return Ok(Bearer::Type(self.type_name()?));
        }
        let expr = self.unevaluated_if(true, Self::assignment_expression)?;
        Ok(Bearer::Expression(expr))
    }

    /// The arguments of `__builtin_has_attribute`: bearer `,` attribute
    pub(super) fn attribute_test(&mut self) -> Parsed<ExprId> {
        let bearer = self.bearer()?;
        self.expect(Punct::Comma)?;
        let name = Name::new(self.token.symbol, self.token.loc);
        let has_arguments = self.peek().is(Punct::LeftParen);
        let wanted = self.attribute(false, &mut Attributes::default())?;
        Ok(attribute_query::test(
            &mut self.check,
            bearer,
            name,
            wanted,
            has_arguments,
        ))
    }

    #[cold]
    fn refuse_attribute(&mut self, name: Name) {
        let text = self.check.text(name.symbol);
        let message = format!("the attribute '{text}' is not supported");
        self.check.error(self.check.span(name), message);
    }

    fn attribute_arguments(&mut self, syntax: Syntax) -> Parsed<Option<Attribute>> {
        let loc = self.token.loc;
        let symbol = |this: &mut Self| {
            this.string_text()
                .map(|text| this.check.session.names.intern(text))
        };
        let attribute = match syntax {
            Syntax::Text(make) => Some(make(symbol(self)?)),
            Syntax::WeakRef => Some(Attribute::WeakRef(Some(symbol(self)?))),
            Syntax::Mode => Some(Attribute::Mode(self.word()?.symbol)),
            Syntax::Aligned => {
                let expr = self.conditional_expression()?;
                return Ok(specifier::alignment(&mut self.check, expr).map(Attribute::Aligned));
            }
            Syntax::Number(make) => self.attribute_number()?.map(|number| make(Some(number))),
            Syntax::WantedAlignment => {
                self.check.notes.wants_alignment = true;
                self.attribute_number()?
                    .filter(|align: &u32| align.is_power_of_two())
                    .map(Attribute::WantsAlignment)
            }
            Syntax::VectorSize => self.attribute_number()?.map(Attribute::VectorSize),
            Syntax::Visibility => {
                Visibility::named(&self.string_text()?).map(Attribute::Visibility)
            }
            Syntax::TlsModel => TlsModel::named(&self.string_text()?).map(Attribute::TlsModel),
            Syntax::AllocationSize => match self.comma_separated(Self::attribute_number)?[..] {
                [Some(size)] => Some(Attribute::AllocationSize(size, None)),
                [Some(count), Some(size)] => Some(Attribute::AllocationSize(count, Some(size))),
                _ => None,
            },
            Syntax::NonNull => {
                let mut bits = 0;
                for position in self.comma_separated(Self::attribute_number::<u32>)? {
                    bits |= 1_u64.unbounded_shl(position.unwrap_or(0).wrapping_sub(1));
                }
                Some(Attribute::NonNull(bits))
            }
            Syntax::NoSanitize => {
                let mut checks = Checks::NONE;
                // A sanitizer that Quad lacks is never on.
                for name in self
                    .comma_separated(Self::string_text)?
                    .join(",")
                    .split(',')
                {
                    checks = checks | Checks::exempted_by(name.trim()).unwrap_or_default();
                }
                Some(Attribute::NoSanitize(checks))
            }
            Syntax::ClearedRegisters => {
                ClearedRegisters::chosen_by(&self.string_text()?).map(Attribute::ClearsRegisters)
            }
            Syntax::PatchArea => match self.comma_separated(Self::attribute_number)?[..] {
                [Some(size)] => PatchArea::new(size, 0).map(Attribute::Patchable),
                [Some(size), Some(before)] => {
                    PatchArea::new(size, before).map(Attribute::Patchable)
                }
                _ => None,
            },
            Syntax::Target => return self.target_options(),
            Syntax::TargetClones => return self.target_clones(),
            Syntax::Cleanup => {
                let function = self.check.scopes.lookup(self.token.symbol);
                self.identifier()?;
                function
                    .filter(|&decl| {
                        self.check
                            .unit
                            .types
                            .is_function(self.check.unit.decls[decl].ty)
                    })
                    .map(Attribute::Cleanup)
            }
            Syntax::Format => return self.format_arguments(),
            _ => return self.optimization_options(),
        };
        if attribute.is_none() {
            self.check
                .error(loc, "this is not a valid argument for the attribute");
        }
        Ok(attribute)
    }

    fn attribute_number<T: TryFrom<i128>>(&mut self) -> Parsed<Option<T>> {
        Ok(self
            .constant_expression("an attribute's argument")?
            .unwrap_or(1)
            .try_into()
            .ok())
    }

    /// identifier `,` constant-expression `,` constant-expression
    fn format_arguments(&mut self) -> Parsed<Option<Attribute>> {
        let name = self.word()?;
        let family = match self.plain_text(name) {
            b"printf" | b"gnu_printf" => Some(FormatFamily::Printf),
            b"scanf" | b"gnu_scanf" => Some(FormatFamily::Scanf),
            _ => None,
        };
        self.expect(Punct::Comma)?;
        let string = self.attribute_number()?;
        self.expect(Punct::Comma)?;
        let first_value = self.attribute_number()?;
        let (Some(family), Some(string), Some(first_value)) = (family, string, first_value) else {
            return Ok(None);
        };
        Ok(Some(Attribute::Format(Format {
            family,
            string,
            first_value,
        })))
    }

    /// string-literal (`,` string-literal)*
    ///
    /// Copies only make a function faster, so none is made for a model, or for a feature that Quad cannot use.
    fn target_clones(&mut self) -> Parsed<Option<Attribute>> {
        let options = self.comma_separated(Self::string_text)?.join(",");
        let features = options
            .split(',')
            .filter_map(|name| quad_target::Feature::named(name.trim()));
        Ok(Some(Attribute::TargetClones(features.collect())))
    }

    /// string-literal (`,` string-literal)*
    fn target_options(&mut self) -> Parsed<Option<Attribute>> {
        let loc = self.token.loc;
        let options = self.comma_separated(Self::string_text)?.join(",");
        let target = self.check.pragmas.target(self.check.options.target);
        let features = processor::read_target_options(&options, target, self.check.session, loc);
        Ok(Some(Attribute::Target(features)))
    }

    /// (string-literal | constant-expression) (`,` (string-literal | constant-expression))*
    fn optimization_options(&mut self) -> Parsed<Option<Attribute>> {
        let loc = self.token.loc;
        let options = self.comma_separated(|this| {
            if this.token.kind == TokenKind::String {
                return this.string_text();
            }
            let level = this.constant_expression("a level of optimisation")?;
            Ok(format!("O{}", level.unwrap_or(1)))
        })?;
        let mut tuning = Tuning::default();
        if let Err(message) = tuning.apply(&options.join(",")) {
            self.check.error(loc, message);
        }
        Ok(Some(Attribute::Optimize(tuning)))
    }
}
