//! Declaration specifiers, with the bodies of structs, unions and enums.

use quad_base::{Diagnostic, Loc};
use quad_c_preprocess::{Punct, Standard, TokenKind};

use super::declarator::Naming;
use super::keyword::Keyword;
use super::{Parsed, Parser};
use crate::attribute::Attributes;
use crate::check::declarator::Declarator;
use crate::check::specifier::{Specifiers, Storage, TypeWord};
use crate::check::tag::TagKind;
use crate::check::type_operator::Alignment;
use crate::types::layout::Request;
use crate::types::{Qualifiers, RecordKind, Ty};
use crate::unit::DeclKind;

impl Parser<'_> {
    #[inline]
    pub(super) fn at_typedef_name(&self) -> bool {
        self.at_identifier() && self.check.is_typedef(self.token.symbol)
    }

    /// Whether the current token is an undeclared name in a place where only a type would make sense.
    #[inline]
    pub(super) fn at_unknown_type(&mut self) -> bool {
        self.at_identifier() && self.check.scopes.lookup(self.token.symbol).is_none() && {
            let next = self.peek();
            next.is(Punct::Star)
                || next.kind == TokenKind::Identifier
                    && !matches!(
                        self.keyword_of(next),
                        Some(Keyword::Attribute | Keyword::Asm)
                    )
        }
    }

    #[inline]
    pub(super) fn at_specifiers(&mut self) -> bool {
        self.keyword.map_or_else(
            || self.at_typedef_name() || self.at_unknown_type(),
            Keyword::starts_declaration,
        )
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
                    if keyword.starts_declaration() && keyword != Keyword::StaticAssert =>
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
            word.into_iter()
                .for_each(|word| self.check.add_type_word(&mut specifiers, word, loc));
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
        self.check.finish_specifiers(&mut specifiers);
        if !of_type.is_empty() {
            specifiers.ty =
                self.check
                    .type_with_attributes(specifiers.ty, &of_type, specifiers.loc);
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
        Some(
            decl.map(|decl| self.check.typedef_type(decl, name.loc))
                .unwrap_or_else(|| {
                    let diagnostic = Diagnostic::error(
                        self.check.span(name),
                        format!("'{}' is not a type", self.check.text(name.symbol)),
                    );
                    let help = self
                        .check
                        .help_for_unknown(name.symbol, |kind| kind == DeclKind::Typedef);
                    self.check.session.report(Diagnostic { help, ..diagnostic });
                    self.check.declare_unknown_type(name);
                    Ty::ERROR
                }),
        )
    }

    /// Reads one specifier that starts with a keyword, and gives it if it is part of the type.
    fn specifier(
        &mut self,
        keyword: Keyword,
        specifiers: &mut Specifiers,
    ) -> Parsed<Option<TypeWord>> {
        if keyword == Keyword::Attribute {
            // As in gcc, a later group takes effect before an earlier one.
            let mut group = Attributes::default();
            self.gnu_attributes(&mut group)?;
            specifiers.attributes.prepend(group);
            return Ok(None);
        }
        let token = self.advance();
        let (loc, whole) = (token.loc, |ty| Some(TypeWord::Whole(ty)));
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
                return self
                    .parenthesized(Self::conditional_expression)
                    .map(|width| Some(TypeWord::BitInt(self.check.bit_int_width(width))));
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
                return self
                    .parenthesized(Self::type_name)
                    .map(|ty| whole(self.check.atomic_type(ty, loc)));
            }
            Keyword::UnsupportedType => {
                self.check.error(
                    token.span(&self.check.session.names),
                    format!(
                        "the type '{}' is not supported",
                        self.check.text(token.symbol)
                    ),
                );
                return Ok(whole(Ty::ERROR));
            }
            Keyword::Atomic => specifiers.qualifiers = specifiers.qualifiers | Qualifiers::ATOMIC,
            Keyword::Qualifier(qualifier) => {
                specifiers.qualifiers = specifiers.qualifiers | qualifier
            }
            Keyword::Storage(storage) => self.check.add_storage(specifiers, storage, loc),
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
            Ok(self.check.type_of(expr))
        }
    }

    /// `(` (type-name | constant-expression) `)`
    fn alignment_operand(&mut self, loc: Loc) -> Parsed<Option<u32>> {
        let align = if self.type_name_follows() {
            self.parenthesized(Self::type_name)
                .map(|ty| self.check.align_of_type(ty, Alignment::Least, loc))?
        } else {
            self.parenthesized(Self::conditional_expression)?
        };
        Ok(self.check.alignment(align))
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
        Ok((self.check.type_name(&specifiers, &declarator), is_static))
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
            return Ok(self.check.tagged_type(
                TagKind::Record(kind),
                tag,
                self.at(Punct::Semicolon),
            ));
        }
        let ty = self.check.begin_record(kind, tag, loc);
        let (mut members, depth) = (Vec::new(), self.check.scopes.depth());
        while !self.at(Punct::RightBrace) && self.token.kind != TokenKind::End {
            if self.member_declaration(&mut members).is_err() {
                self.check.close_scopes_to(depth);
                self.skip_statement();
            }
        }
        let (end, pack) = (self.token.loc, self.check.pragmas.pack);
        self.expect(Punct::RightBrace)?;
        self.gnu_attributes(&mut attributes)?;
        self.check
            .finish_record(ty, members, &attributes, pack, end);
        Ok(ty)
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
            members.extend(self.check.declare_anonymous_member(&mut specifiers));
        }
        let mut has_more = !self.at(Punct::Semicolon);
        while has_more {
            let mut declarator = if self.at(Punct::Colon) {
                Declarator::new(self.token.loc)
            } else {
                self.declarator(Naming::Required)?
            };
            let width = if self.eat(Punct::Colon) {
                Some(self.conditional_expression()?)
            } else {
                None
            };
            self.attributes(&mut declarator.attributes)?;
            members.push(self.check.declare_member(&specifiers, &declarator, width));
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
            _ if has_list => self.check.begin_enum(tag, loc),
            Some(tag) => self.check.tagged_type(TagKind::Enum, tag, has_fixed_type),
            None => return self.expected("a tag or '{'"),
        };
        underlying
            .into_iter()
            .for_each(|underlying| self.check.fix_enum_type(ty, underlying, loc));
        if has_list {
            if self.enumerator_list(ty).is_err() {
                self.skip_braces();
            }
            self.gnu_attributes(&mut attributes)?;
            self.check.finish_enum(ty, &attributes, loc);
        }
        Ok(ty)
    }

    /// enumerator-list: enumerator (`,` enumerator)* `,`?
    /// enumerator: identifier attribute* (`=` constant-expression)?
    fn enumerator_list(&mut self, ty: Ty) -> Parsed<()> {
        loop {
            let (name, mut attributes) = (self.identifier()?, Attributes::default());
            self.attributes(&mut attributes)?;
            let value = if self.eat(Punct::Equal) {
                Some(self.conditional_expression()?)
            } else {
                None
            };
            self.check.declare_enumerator(ty, name, value, attributes);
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
