//! Declarators and parameter lists.
//!
//! Suffixes bind tighter than `*`, so a pointer is listed only after all that follows it has been read. That puts the
//! derivations in the order that [`check::declarator`](crate::check::declarator) wants, with no tree in between.

use quad_c_preprocess::{Punct, Standard};

use super::keyword::Keyword;
use super::{Parsed, Parser};
use crate::attribute::Attributes;
use crate::check::attribute::Spelling;
use crate::check::declarator::{ArrayLength, Declarator, Derivation};
use crate::check::specifier::Storage;
use crate::check::{attribute, declarator};
use crate::types::Qualifiers;
use crate::unit::{DeclId, ScopeKind};

/// Whether a declarator has an identifier.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    Required,
    Optional,
    Forbidden,
}

impl Parser<'_> {
    pub(super) fn declarator(&mut self, naming: Naming) -> Parsed<Declarator> {
        let mut declarator = Declarator::new(self.token.loc);
        self.attributes(&mut declarator.leading)?;
        self.derivations(&mut declarator, naming)?;
        if !declarator.embedded.is_empty() {
            attribute::place_attributes(&mut self.check, &mut declarator);
        }
        Ok(declarator)
    }

    /// declarator: `*` type-qualifier* declarator | (identifier | `(` declarator `)`)? (array-suffix | function-suffix)*
    fn derivations(&mut self, declarator: &mut Declarator, naming: Naming) -> Parsed<()> {
        if self.eat(Punct::Star) {
            let mut standard = Attributes::default();
            self.standard_attributes(&mut standard)?;
            let mut gnu = Attributes::default();
            let qualifiers = self.qualifiers(&mut gnu)?;
            self.nested(|this| this.derivations(declarator, naming))?;
            let position = declarator.derivations.len();
            declarator.embed(standard, position, Spelling::Standard);
            declarator.embed(gnu, position, Spelling::Gnu);
            declarator.derivations.push(Derivation::Pointer(qualifiers));
            return Ok(());
        }
        if naming != Naming::Forbidden && self.at_identifier() {
            declarator.loc = self.token.loc;
            declarator.name = self.eat_identifier();
            self.standard_attributes(&mut declarator.attributes)?;
        } else if self.eat(Punct::LeftParen) {
            let mut attributes = Attributes::default();
            self.gnu_attributes(&mut attributes)?;
            // With no name before it, `(` opens parameters in `int (int)`, and only groups in `int (*)`.
            let has_parameters = self.at(Punct::RightParen)
                || self.at(Punct::Ellipsis)
                || self.keyword.is_some()
                || self.at_typedef_name();
            if naming != Naming::Required && has_parameters {
                let function = self.nested(Self::function_suffix)?;
                declarator.derivations.push(function);
            } else {
                self.nested(|this| this.derivations(declarator, naming))?;
                declarator.embed(attributes, declarator.derivations.len(), Spelling::Gnu);
                self.expect(Punct::RightParen)?;
            }
        } else if naming == Naming::Required {
            return self.expected("a name");
        }
        loop {
            if self.at_standard_attributes() {
                // They describe the array or function type that the last suffix made.
                let mut attributes = Attributes::default();
                self.standard_attributes(&mut attributes)?;
                let position = declarator.derivations.len().saturating_sub(1);
                declarator.embed(attributes, position, Spelling::Standard);
            } else if self.eat(Punct::LeftBracket) {
                let array = self.nested(Self::array_suffix)?;
                declarator.derivations.push(array);
            } else if self.eat(Punct::LeftParen) {
                let function = self.nested(Self::function_suffix)?;
                declarator.derivations.push(function);
            } else {
                return Ok(());
            }
        }
    }

    /// (type-qualifier | attribute)*
    fn qualifiers(&mut self, attributes: &mut Attributes) -> Parsed<Qualifiers> {
        let mut qualifiers = Qualifiers::NONE;
        loop {
            if self.keyword == Some(Keyword::Attribute) {
                let mut group = Attributes::default();
                self.gnu_attributes(&mut group)?;
                attributes.prepend(group);
            }
            qualifiers = match self.keyword {
                Some(Keyword::Qualifier(qualifier)) => qualifiers | qualifier,
                Some(Keyword::Atomic) => qualifiers | Qualifiers::ATOMIC,
                _ => return Ok(qualifiers),
            };
            self.advance();
        }
    }

    /// array-suffix: `[` (`static` | type-qualifier)* (assignment-expression | `*`)? `]`
    fn array_suffix(&mut self) -> Parsed<Derivation> {
        let loc = self.previous.loc;
        let is_static = self.eat_keyword(Keyword::Storage(Storage::Static));
        let qualifiers = self.qualifiers(&mut Attributes::default())?;
        let is_static = is_static || self.eat_keyword(Keyword::Storage(Storage::Static));
        let length = if !is_static && self.at(Punct::RightBracket) {
            ArrayLength::Missing
        } else if !is_static && self.at(Punct::Star) && self.peek().is(Punct::RightBracket) {
            self.advance();
            ArrayLength::Star
        } else {
            ArrayLength::Given(self.assignment_expression()?)
        };
        self.expect(Punct::RightBracket)?;
        Ok(Derivation::Array {
            length,
            qualifiers: (is_static || qualifiers != Qualifiers::NONE).then_some(qualifiers),
            loc,
        })
    }

    /// function-suffix: `(` (parameter-list | identifier-list)? `)`
    fn function_suffix(&mut self) -> Parsed<Derivation> {
        let first_size = self.check.pending_sizes.len();
        let mut decls = Vec::new();
        self.check
            .open_scope(ScopeKind::Prototype, self.previous.loc);
        let mut is_variadic = false;
        if self.at_identifier() && !self.at_specifiers() {
            decls = self.comma_separated(|this| {
                this.identifier()
                    .map(|name| declarator::untyped_parameter(&mut this.check, name))
            })?;
        } else if !self.at(Punct::RightParen) {
            is_variadic = self.parameter_list(&mut decls)?;
        }
        self.expect(Punct::RightParen)?;
        Ok(Derivation::Function(declarator::finish_parameters(
            &mut self.check,
            decls,
            is_variadic,
            first_size,
        )))
    }

    /// parameter-list: parameter-declaration (`,` parameter-declaration)* (`,` `...`)?
    /// parameter-declaration: declaration-specifiers (declarator | abstract-declarator)? attribute*
    ///
    /// Gives whether it ends with `...`.
    fn parameter_list(&mut self, decls: &mut Vec<DeclId>) -> Parsed<bool> {
        loop {
            if self.at(Punct::Ellipsis)
                && (!decls.is_empty() || self.check.standard() >= Standard::C23)
            {
                self.advance();
                return Ok(true);
            }
            if !self.at_specifiers() && !self.at_standard_attributes() {
                return self.expected("a parameter's type");
            }
            let specifiers = self.specifiers(Attributes::default())?;
            let mut declarator = self.declarator(Naming::Optional)?;
            self.attributes(&mut declarator.attributes)?;
            decls.push(declarator::parameter(
                &mut self.check,
                &specifiers,
                &declarator,
            ));
            if !self.eat(Punct::Comma) {
                return Ok(false);
            }
        }
    }
}
