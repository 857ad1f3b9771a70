//! Declaration specifiers, with the bodies of structs, unions and enums.

use quad_base::Loc;
use quad_c_preprocess::{Punct, Standard, TokenKind};

use super::declarator::Naming;
use super::keyword::Keyword;
use super::{Parsed, Parser};
use crate::attribute::Attributes;
use crate::check::declarator::Declarator;
use crate::check::specifier::{Specifiers, Storage, TypeWord};
use crate::check::tag::TagKind;
use crate::check::type_operator::Alignment;
use crate::check::{
    Name, attribute, declaration, declarator, enumeration, record, specifier, tag, type_operator,
    undeclared,
};
use crate::types::layout::Request;
use crate::types::{Qualifiers, RecordKind, Ty};
use crate::unit::DeclKind;

impl Parser<'_> {
    #[inline]
    pub(super) fn at_typedef_name(&self) -> bool {
        self.at_identifier()
            && self
                .check
                .scopes
                .is_typedef(self.token.symbol, &self.check.unit)
    }

    /// Whether the current token is an undeclared name in a place where only a type would make sense.
    #[inline]
    pub(super) fn at_unknown_type(&mut self) -> bool {
        if !self.at_identifier() || self.check.scopes.lookup(self.token.symbol).is_some() {
            return false;
        }
        let next = self.peek();
        match self.keyword_of(next) {
            // These can follow a declarator, so the name may be that of an implicit `int`.
            Some(Keyword::Attribute | Keyword::Asm) => false,
            _ => next.is(Punct::Star) || next.kind == TokenKind::Identifier,
        }
    }

    #[inline]
    pub(super) fn at_specifiers(&mut self) -> bool {
        match self.keyword {
            Some(keyword) => keyword.starts_declaration(),
            None => self.at_typedef_name() || self.at_unknown_type(),
        }
    }

    /// declaration-specifiers: (storage-class | type-specifier | type-qualifier | function-specifier | attribute)*
    pub(super) fn specifiers(&mut self, attributes: Attributes) -> Parsed<Specifiers> {
        let mut specifiers = Specifiers::new(self.token.loc);
        specifiers.attributes = attributes;
        // C23's attributes describe the type if they follow it, and otherwise all that is declared.
        let mut of_type = Attributes::default();
        loop {
            let loc = self.token.loc;
            let keyword = self.keyword;
            let word = match keyword {
                Some(keyword)
                    if keyword.starts_declaration()
                        && !matches!(keyword, Keyword::StaticAssert) =>
                {
                    self.specifier(keyword, &mut specifiers)?
                }
                None if self.at_standard_attributes() => {
                    let list = if specifiers.has_type {
                        &mut of_type
                    } else {
                        &mut specifiers.attributes
                    };
                    self.standard_attributes(list)?;
                    None
                }
                None if !specifiers.has_type && self.at_identifier() => {
                    match self.named_type(&specifiers) {
                        Some(ty) => Some(TypeWord::Whole(ty)),
                        None => break,
                    }
                }
                _ => break,
            };
            if let Some(word) = word {
                specifier::add_type_word(&mut self.check, &mut specifiers, word, loc);
            }
            // In `struct S { ... } int x;` a `;` is missing, and the second type starts another declaration.
            if specifiers.has_tag
                && self.previous.is(Punct::RightBrace)
                && matches!(
                    self.keyword,
                    Some(Keyword::Type(_) | Keyword::Record(_) | Keyword::Enum)
                )
            {
                break;
            }
        }
        specifier::finish(&mut self.check, &mut specifiers);
        if !of_type.is_empty() {
            specifiers.ty = attribute::type_with_attributes(
                &mut self.check,
                specifiers.ty,
                &of_type,
                specifiers.loc,
            );
        }
        Ok(specifiers)
    }

    /// typedef-name: identifier
    fn named_type(&mut self, specifiers: &Specifiers) -> Option<Ty> {
        let decl = self
            .check
            .scopes
            .lookup(self.token.symbol)
            .filter(|&decl| self.check.unit.decls[decl].kind == DeclKind::Typedef);
        if decl.is_none() && !self.at_unknown_type()
            || specifiers.storage == Some(Storage::Auto) && self.peek().is(Punct::Equal)
        {
            return None;
        }
        let name = self.eat_identifier()?;
        Some(match decl {
            Some(decl) => declaration::typedef_type(&mut self.check, decl, name.loc),
            None => undeclared::use_as_type(&mut self.check, name),
        })
    }

    /// Reads one specifier that starts with a keyword, and gives it if it is part of the type.
    fn specifier(
        &mut self,
        keyword: Keyword,
        specifiers: &mut Specifiers,
    ) -> Parsed<Option<TypeWord>> {
        if let Keyword::Attribute = keyword {
            // As in gcc, a later group takes effect before an earlier one.
            let mut group = Attributes::default();
            self.gnu_attributes(&mut group)?;
            specifiers.attributes.prepend(group);
            return Ok(None);
        }
        let token = self.advance();
        let loc = token.loc;
        let whole = |ty| Some(TypeWord::Whole(ty));
        if self.check.is_thorough() {
            let word = Name::new(token.symbol, loc);
            match keyword {
                Keyword::Qualifier(qualifier) if specifiers.qualifiers.has(qualifier) => {
                    self.check.lint().repeated_qualifier(word)
                }
                Keyword::Storage(_) | Keyword::Inline
                    if specifiers.has_type || specifiers.qualifiers != Qualifiers::NONE =>
                {
                    self.check.lint().late_storage_class(word)
                }
                _ => {}
            }
        }
        specifiers.has_tag |= matches!(keyword, Keyword::Record(_) | Keyword::Enum);
        match keyword {
            Keyword::Type(word) => return Ok(Some(word)),
            Keyword::Record(kind) => {
                return self
                    .nested(|this| this.record_specifier(kind, loc))
                    .map(whole);
            }
            Keyword::Enum => return self.nested(|this| this.enum_specifier(loc)).map(whole),
            Keyword::BitInt => {
                let width = self.parenthesized(Self::conditional_expression)?;
                let width = specifier::bit_int_width(&mut self.check, width);
                return Ok(Some(TypeWord::BitInt(width)));
            }
            Keyword::Typeof { is_unqualified } => {
                let ty = self.typeof_operand()?;
                return Ok(whole(if is_unqualified {
                    self.check.unit.types.unqualified(ty)
                } else {
                    ty
                }));
            }
            Keyword::Atomic if self.at(Punct::LeftParen) => {
                let ty = self.parenthesized(Self::type_name)?;
                return Ok(whole(specifier::atomic_type(&mut self.check, ty, loc)));
            }
            Keyword::Decimal(kind) => {
                return Ok(whole(specifier::decimal_type(&mut self.check, kind, loc)));
            }
            Keyword::UnsupportedType => {
                let message = format!(
                    "the type '{}' is not supported",
                    self.check.text(token.symbol)
                );
                self.check
                    .error(token.span(&self.check.session.names), message);
                return Ok(whole(Ty::ERROR));
            }
            Keyword::Atomic => specifiers.qualifiers = specifiers.qualifiers | Qualifiers::ATOMIC,
            Keyword::Qualifier(qualifier) => {
                specifiers.qualifiers = specifiers.qualifiers | qualifier
            }
            Keyword::Storage(storage) => {
                specifier::add_storage(&mut self.check, specifiers, storage, loc)
            }
            Keyword::ThreadLocal => specifiers.is_thread_local = true,
            Keyword::Constexpr => specifiers.is_constexpr = true,
            Keyword::Inline => specifiers.is_inline = true,
            Keyword::NoReturn => specifiers.is_noreturn = true,
            _ => specifiers.alignas = specifiers.alignas.max(self.alignment_operand(loc)?),
        }
        Ok(None)
    }

    /// `(` (type-name | expression) `)`
    fn typeof_operand(&mut self) -> Parsed<Ty> {
        if self.type_name_follows() {
            self.parenthesized(Self::type_name)
        } else {
            let expr = self.unevaluated_if(true, |this| this.parenthesized(Self::expression))?;
            Ok(type_operator::type_of(&mut self.check, expr))
        }
    }

    /// `(` (type-name | constant-expression) `)`
    fn alignment_operand(&mut self, loc: Loc) -> Parsed<Option<u32>> {
        let align = if self.type_name_follows() {
            let ty = self.parenthesized(Self::type_name)?;
            type_operator::align_of_type(&mut self.check, ty, Alignment::Least, loc)
        } else {
            self.parenthesized(Self::conditional_expression)?
        };
        Ok(specifier::alignment(&mut self.check, align))
    }

    /// type-name: specifier-qualifier-list abstract-declarator?
    pub(super) fn type_name(&mut self) -> Parsed<Ty> {
        let loc = self.token.loc;
        let (ty, is_static) = self.type_name_with_storage()?;
        if is_static {
            self.check
                .error(loc, "a type name cannot have a storage class");
        }
        Ok(ty)
    }

    /// Also gives whether it is `static`, which that of a compound literal may be in C23.
    pub(super) fn type_name_with_storage(&mut self) -> Parsed<(Ty, bool)> {
        if !self.at_specifiers() {
            return self.expected("a type");
        }
        let specifiers = self.specifiers(Attributes::default())?;
        let is_static = specifiers.storage == Some(Storage::Static) || specifiers.is_constexpr;
        if specifiers.has_storage() && !(is_static && self.check.standard() >= Standard::C23) {
            self.check
                .error(specifiers.loc, "a type name cannot have a storage class");
        }
        let declarator = self.declarator(Naming::Forbidden)?;
        Ok((
            declarator::type_name(&mut self.check, &specifiers, &declarator),
            is_static,
        ))
    }

    /// struct-or-union-specifier: (`struct` | `union`) attribute* (identifier | identifier? `{` member-declaration* `}`)
    fn record_specifier(&mut self, kind: RecordKind, loc: Loc) -> Parsed<Ty> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = self.eat_identifier();
        if !self.eat(Punct::LeftBrace) {
            let Some(tag) = tag else {
                return self.expected("a tag or '{'");
            };
            // `struct S;` declares a new type, even if an outer scope has one of that name.
            let declares = self.at(Punct::Semicolon);
            return Ok(tag::tagged_type(
                &mut self.check,
                TagKind::Record(kind),
                tag,
                declares,
            ));
        }
        let ty = record::begin(&mut self.check, kind, tag, loc);
        let mut members = Vec::new();
        let depth = self.check.scopes.depth();
        while !self.at(Punct::RightBrace) && self.token.kind != TokenKind::End {
            if self.member_declaration(&mut members).is_err() {
                self.check.close_scopes_to(depth);
                self.skip_statement();
            }
        }
        let end = self.token.loc;
        let pack = self.check.pragmas.pack;
        self.expect(Punct::RightBrace)?;
        self.gnu_attributes(&mut attributes)?;
        record::finish(&mut self.check, ty, members, &attributes, pack, end);
        Ok(tag::end_definition(&mut self.check, ty, loc))
    }

    /// member-declaration: specifier-qualifier-list (member-declarator (`,` member-declarator)*)? `;` | static-assertion
    /// member-declarator: declarator | declarator? `:` constant-expression
    fn member_declaration(&mut self, members: &mut Vec<Request>) -> Parsed<()> {
        let keyword = self.keyword;
        match keyword {
            Some(Keyword::Extension) => {
                return self.with_extensions(|this| this.member_declaration(members));
            }
            Some(Keyword::StaticAssert) => return self.static_assertion(),
            _ if self.eat(Punct::Semicolon) => {
                self.check.extension(
                    self.previous.loc,
                    "ISO C forbids an extra ';' among members",
                );
                return Ok(());
            }
            _ if !self.at_specifiers() && !self.at_standard_attributes() => {
                return self.expected("a member's type");
            }
            _ => {}
        }
        let mut specifiers = self.specifiers(Attributes::default())?;
        if specifiers.has_storage() || specifiers.infers_type {
            self.check
                .error(specifiers.loc, "a member cannot have a storage class");
        }
        if self.at(Punct::Semicolon) {
            members.extend(record::declare_anonymous_member(
                &mut self.check,
                &mut specifiers,
            ));
        }
        let mut has_more = !self.at(Punct::Semicolon);
        while has_more {
            let mut declarator = if self.at(Punct::Colon) {
                Declarator::new(self.token.loc)
            } else {
                self.declarator(Naming::Required)?
            };
            let width = self.optional_after(Punct::Colon, Self::conditional_expression)?;
            self.attributes(&mut declarator.attributes)?;
            members.push(record::declare_member(
                &mut self.check,
                &specifiers,
                &declarator,
                width,
            ));
            has_more = self.eat(Punct::Comma);
        }
        if self.at(Punct::RightBrace) {
            self.check
                .violation(None, self.token.loc, "the last member lacks its ';'");
            return Ok(());
        }
        self.expect(Punct::Semicolon)
    }

    /// enum-specifier: `enum` attribute* identifier? (`:` specifier-qualifier-list)? (`{` enumerator-list `}`)?
    fn enum_specifier(&mut self, loc: Loc) -> Parsed<Ty> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = self.eat_identifier();
        let has_fixed_type = self.at(Punct::Colon) && self.type_name_follows();
        let underlying = if has_fixed_type && self.eat(Punct::Colon) {
            Some(self.specifiers(Attributes::default())?.ty)
        } else {
            None
        };
        let has_list = self.eat(Punct::LeftBrace);
        let ty = match tag {
            _ if has_list => enumeration::begin(&mut self.check, tag, loc),
            Some(tag) => tag::tagged_type(&mut self.check, TagKind::Enum, tag, has_fixed_type),
            None => return self.expected("a tag or '{'"),
        };
        if let Some(underlying) = underlying {
            enumeration::fix_type(&mut self.check, ty, underlying, loc);
        }
        if has_list {
            if self.enumerator_list(ty).is_err() {
                self.skip_braces();
            }
            self.gnu_attributes(&mut attributes)?;
            enumeration::finish(&mut self.check, ty, &attributes, loc);
            return Ok(tag::end_definition(&mut self.check, ty, loc));
        }
        Ok(ty)
    }

    /// enumerator-list: enumerator (`,` enumerator)* `,`?
    /// enumerator: identifier attribute* (`=` constant-expression)?
    fn enumerator_list(&mut self, ty: Ty) -> Parsed<()> {
        loop {
            let name = self.identifier()?;
            let mut attributes = Attributes::default();
            self.attributes(&mut attributes)?;
            let value = self.optional_after(Punct::Equal, Self::conditional_expression)?;
            enumeration::declare_enumerator(&mut self.check, ty, name, value, attributes);
            if !self.eat(Punct::Comma) || self.at(Punct::RightBrace) {
                return if self.eat(Punct::RightBrace) {
                    Ok(())
                } else {
                    self.expected("',' or '}'")
                };
            }
        }
    }
}
