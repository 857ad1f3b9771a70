//! Struct, union and enum specifiers (C17 6.7.2.1 to 6.7.2.3).

use quad_base::{Diagnostic, IdRange, Loc, Symbol};
use quad_c_preprocess::Standard;

use super::declarator::Declarator;
use super::specifier::Specifiers;
use super::{Checker, Name};
use crate::ast::ExprId;
use crate::attribute::{Attribute, Attributes};
use crate::constant::Constant;
use crate::types::layout::{self, Request};
use crate::types::{
    Completeness, Enum, EnumId, IntKind, Length, Member, MemberId, Qualifiers, Record, RecordId,
    RecordKind, Ty, TypeKind,
};
use crate::unit::{DeclId, DeclKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TagKind {
    Record(RecordKind),
    Enum,
}

pub(super) fn plain_member(name: Option<Symbol>, ty: Ty, loc: Loc) -> Request {
    let member = Member {
        name,
        ty,
        loc,
        offset: 0,
        align: 1,
        bit_field: None,
    };
    Request {
        member,
        width: None,
        is_packed: false,
        align: None,
    }
}

impl Checker<'_> {
    /// The type that a tag names. One that `declares` it looks in the current scope alone.
    pub fn tagged_type(&mut self, kind: TagKind, tag: Name, declares: bool) -> Ty {
        let found = self
            .scopes
            .lookup_tag(tag.symbol)
            .filter(|found| !declares || found.1 == self.scopes.current());
        let Some((ty, _)) = found else {
            if kind == TagKind::Enum && !declares {
                self.extension(
                    self.span(tag),
                    "ISO C forbids using an enum before its definition",
                );
            } else if self.is_in_prototype() {
                let message = format!(
                    "'{}' is first declared in this parameter list, so nothing outside can name it",
                    self.text(tag.symbol)
                );
                self.session
                    .report(Diagnostic::warning(self.span(tag), message));
            }
            return self.new_tagged_type(kind, Some(tag), tag.loc);
        };
        if self
            .unit
            .types
            .record(ty)
            .map_or(TagKind::Enum, |record| TagKind::Record(record.kind))
            != kind
        {
            self.error(
                self.span(tag),
                format!(
                    "the tag '{}' already belongs to {}",
                    self.text(tag.symbol),
                    self.quote(ty)
                ),
            );
            return if declares {
                self.new_tagged_type(kind, None, tag.loc)
            } else {
                Ty::ERROR
            };
        }
        ty
    }

    fn new_tagged_type(&mut self, kind: TagKind, name: Option<Name>, loc: Loc) -> Ty {
        let (tag, scope, completeness) = (
            name.map(|name| name.symbol),
            self.scopes.current(),
            Completeness::Declared,
        );
        let types = &mut self.unit.types;
        let kind = match kind {
            TagKind::Enum => TypeKind::Enum(types.enums.push(Enum {
                tag,
                loc,
                scope,
                completeness,
                has_size: false,
                is_packed: false,
                underlying: IntKind::UInt,
                enumerators: Vec::new(),
            })),
            TagKind::Record(kind) => TypeKind::Record(types.records.push(Record {
                kind,
                tag,
                loc,
                scope,
                completeness,
                members: IdRange::EMPTY,
                size: 0,
                align: 1,
                has_asked_align: false,
                has_const_member: false,
                has_flexible_member: false,
                is_transparent: false,
            })),
        };
        let ty = types.add(kind);
        tag.into_iter()
            .for_each(|tag| self.scopes.bind_tag(tag, ty));
        ty
    }

    /// The type whose list of members or enumerators follows.
    fn begin_definition(&mut self, kind: TagKind, tag: Option<Name>, loc: Loc) -> Ty {
        let ty = match tag {
            Some(tag) => self.tagged_type(kind, tag, true),
            None => self.new_tagged_type(kind, None, loc),
        };
        let types = &mut self.unit.types;
        let (completeness, defined_at) = match types.kind(ty) {
            TypeKind::Record(id) => {
                let Record {
                    completeness, loc, ..
                } = &mut types.records[id];
                (completeness, loc)
            }
            TypeKind::Enum(id) => {
                let Enum {
                    completeness, loc, ..
                } = &mut types.enums[id];
                (completeness, loc)
            }
            _ => unreachable!("a tag names a record or an enum"),
        };
        if *completeness == Completeness::Declared {
            (*completeness, *defined_at) =
                (Completeness::BeingDefined, tag.map_or(loc, |tag| tag.loc));
            return ty;
        }
        let earlier = *defined_at;
        let diagnostic = Diagnostic::error(loc, format!("{} is already defined", self.quote(ty)));
        let help = (self.standard() >= Standard::C23)
            .then(|| "C23's repeated definitions are not supported".into());
        self.session.report(Diagnostic {
            help,
            ..diagnostic.with_note(earlier, "the earlier definition is here")
        });
        self.begin_definition(kind, None, loc)
    }

    pub fn begin_record(&mut self, kind: RecordKind, tag: Option<Name>, loc: Loc) -> Ty {
        self.begin_definition(TagKind::Record(kind), tag, loc)
    }

    pub fn declare_member(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        width: Option<ExprId>,
    ) -> Request {
        let mut ty = self.declared_type(specifiers, declarator);
        if let TypeKind::Array(element, Length::Unknown) = self.kind(ty) {
            // A flexible array has the alignment of its elements, whatever its typedef says.
            ty = self.unit.types.array_of(element, Length::Unknown);
        }
        let name = declarator.name_or_empty();
        let mut request = plain_member(declarator.name.map(|name| name.symbol), ty, name.loc);
        request.align = specifiers.alignas;
        for attribute in declarator.all_attributes(specifiers) {
            match attribute {
                Attribute::Packed => request.is_packed = true,
                Attribute::Aligned(align) => request.align = request.align.max(Some(align)),
                Attribute::NoReturn => self.has_noreturn_pointer = true,
                _ => {}
            }
        }
        let types = &self.unit.types;
        let problem = match types.kind(ty) {
            TypeKind::Function(_) => {
                Some("a member cannot be a function; use a pointer to one".to_owned())
            }
            _ if types.has_variable_size(ty) => {
                Some("a variable-length array in a struct or union is not supported".to_owned())
            }
            TypeKind::Array(_, Length::Unknown) => None,
            _ if !types.is_complete(ty) => Some(format!(
                "a member cannot have the incomplete type {}",
                self.quote(ty)
            )),
            _ if specifiers
                .alignas
                .is_some_and(|align| align < types.align(ty) || width.is_some()) =>
            {
                Some("'_Alignas' cannot lower an alignment or apply to a bit-field".to_owned())
            }
            _ => None,
        };
        let checked = problem.map_or_else(
            || {
                width
                    .map(|width| self.bit_field_width(width, ty, name))
                    .transpose()
            },
            Err,
        );
        match checked {
            Ok(width) => request.width = width,
            Err(problem) => {
                self.reject(&[ty], name.loc, |_| problem);
                request.member.ty = Ty::ERROR;
            }
        }
        if self.unit.types.is_variably_modified(ty) {
            self.extension(name.loc, "ISO C forbids members of variably modified types");
        }
        request
    }

    fn bit_field_width(&mut self, width: ExprId, ty: Ty, name: Name) -> Result<u8, String> {
        let kind = self
            .unit
            .types
            .integer(ty)
            .filter(|_| !ty.is(Qualifiers::ATOMIC));
        let kind =
            kind.ok_or_else(|| format!("a bit-field cannot have the type {}", self.quote(ty)))?;
        match self
            .integer_constant(width, "the width of a bit-field")
            .unwrap_or(1)
        {
            0 if name.symbol != Symbol::EMPTY => {
                Err("a bit-field with a name cannot have zero width".to_owned())
            }
            width if (0..=kind.width().into()).contains(&width) => Ok(width as u8),
            width => Err(format!(
                "a bit-field of type {} cannot be {width} bits wide",
                self.quote(ty)
            )),
        }
    }

    /// A member declaration that has no declarator.
    pub fn declare_anonymous_member(&mut self, specifiers: &mut Specifiers) -> Option<Request> {
        if !specifiers.has_tag
            || self
                .unit
                .types
                .record(specifiers.ty)
                .is_none_or(|record| record.tag.is_some())
        {
            self.violation(None, specifiers.loc, "this declaration declares no member");
            return None;
        }
        self.needs_standard(
            Standard::C11,
            specifiers.loc,
            "anonymous structs and unions",
        );
        // The attributes among the specifiers are for the declarators, and there is none.
        specifiers.attributes = Attributes::default();
        Some(self.declare_member(specifiers, &Declarator::new(specifiers.loc), None))
    }

    /// `end` is where the closing brace is, and `pack` is what `#pragma pack` said there.
    pub fn finish_record(
        &mut self,
        ty: Ty,
        mut requests: Vec<Request>,
        attributes: &Attributes,
        pack: Option<u32>,
        end: Loc,
    ) {
        let TypeKind::Record(id) = self.kind(ty) else {
            return;
        };
        let kind = self.unit.types.records[id].kind;
        let has_flexible_member = self.check_flexible_members(kind, &requests);
        if requests
            .iter()
            .all(|request| request.member.name.is_none() && request.width.is_some())
        {
            self.extension(end, "ISO C forbids a struct or union with no named member");
        }
        requests
            .iter_mut()
            .for_each(|request| request.is_packed |= attributes.has(Attribute::Packed));
        let layout = layout::lay_out(
            &self.unit.types,
            kind,
            &requests,
            attributes.last_align(),
            pack,
        );
        if layout.size > i64::MAX as u64 {
            self.error(end, format!("{} is too large", self.quote(ty)));
        }
        let types = &mut self.unit.types;
        let has_const_member = layout.members.iter().any(|member| {
            member.ty.is(Qualifiers::CONST)
                || types
                    .record(member.ty)
                    .is_some_and(|record| record.has_const_member)
        });
        let members = types.members.push_all(layout.members);
        types.records[id] = Record {
            completeness: Completeness::Complete,
            members,
            size: layout.size,
            align: layout.align,
            has_asked_align: layout.has_asked_align,
            has_const_member,
            has_flexible_member,
            is_transparent: attributes.has(Attribute::TransparentUnion),
            ..types.records[id]
        };
        members
            .iter()
            .for_each(|member| self.index_member(id, member, member));
    }

    /// Gives whether the last member is a flexible array.
    fn check_flexible_members(&mut self, kind: RecordKind, requests: &[Request]) -> bool {
        let mut has_flexible_member = false;
        for (index, Request { member, .. }) in requests.iter().enumerate() {
            has_flexible_member =
                matches!(self.kind(member.ty), TypeKind::Array(_, Length::Unknown));
            if has_flexible_member
                && (kind == RecordKind::Union || index == 0 || index + 1 < requests.len())
            {
                self.error(
                    member.loc,
                    "a flexible array member must come last in a struct, after some other member",
                );
            } else if kind == RecordKind::Struct
                && self
                    .unit
                    .types
                    .record(member.ty)
                    .is_some_and(|record| record.has_flexible_member)
            {
                self.extension(
                    member.loc,
                    "ISO C forbids a member that is a struct with a flexible array member",
                );
            }
        }
        has_flexible_member
    }

    /// Makes the name of `inner`, or the names inside it, lead to the member `outer` of `record`.
    fn index_member(&mut self, record: RecordId, outer: MemberId, inner: MemberId) {
        let Member { name, ty, loc, .. } = self.unit.types.members[inner];
        if let Some(symbol) = name {
            if self
                .unit
                .types
                .member_names
                .insert((record, symbol), outer)
                .is_some()
            {
                self.error(
                    self.span(Name { symbol, loc }),
                    format!("there is already a member named '{}'", self.text(symbol)),
                );
            }
        } else if let Some(members) = self.unit.types.record(ty).map(|record| record.members) {
            quad_base::limits::with_stack(|| {
                members
                    .iter()
                    .for_each(|member| self.index_member(record, outer, member))
            });
        }
    }

    /// `enum tag : underlying`
    pub fn fix_enum_type(&mut self, ty: Ty, underlying: Ty, loc: Loc) {
        self.needs_standard(Standard::C23, loc, "enums with a fixed type");
        match (self.kind(ty), self.kind(underlying)) {
            (TypeKind::Enum(id), TypeKind::Int(kind)) if !kind.is_precise() => {
                let enumeration = &mut self.unit.types.enums[id];
                let differs = enumeration.has_size && enumeration.underlying != kind;
                (enumeration.has_size, enumeration.underlying) = (true, kind);
                if differs {
                    self.error(
                        loc,
                        format!(
                            "{} was declared with another underlying type",
                            self.quote(ty)
                        ),
                    );
                }
            }
            _ => {
                _ = self.reject(&[underlying], loc, |this| {
                    format!("an enum cannot be stored as {}", this.quote(underlying))
                })
            }
        }
    }

    pub fn begin_enum(&mut self, tag: Option<Name>, loc: Loc) -> Ty {
        self.begin_definition(TagKind::Enum, tag, loc)
    }

    fn enumerator_value(&self, decl: DeclId) -> i128 {
        if let Some(&Constant::Number(value)) = self.unit.constants.get(&decl) {
            value
        } else {
            0
        }
    }

    /// The values of an enum's constants, in order.
    pub(super) fn enumerator_values(&self, id: EnumId) -> impl Iterator<Item = (DeclId, i128)> {
        self.unit.types.enums[id]
            .enumerators
            .iter()
            .map(|&decl| (decl, self.enumerator_value(decl)))
    }

    pub fn declare_enumerator(
        &mut self,
        ty: Ty,
        name: Name,
        given: Option<ExprId>,
        attributes: Attributes,
    ) {
        let TypeKind::Enum(id) = self.kind(ty) else {
            return;
        };
        let previous = self.unit.types.enums[id].enumerators.last().copied();
        let (value, own_type) = match given {
            Some(expr) => (
                self.integer_constant(expr, "the value of an enumerator")
                    .unwrap_or(0),
                self.ty(expr).bare(),
            ),
            None => previous.map_or((0, Ty::INT), |decl| {
                (
                    self.enumerator_value(decl).wrapping_add(1),
                    self.unit.decls[decl].ty,
                )
            }),
        };
        let is_fixed = self.unit.types.enums[id].has_size;
        let own_type = if is_fixed {
            ty
        } else if IntKind::Int.holds(value) {
            Ty::INT
        } else {
            own_type
        };
        if self
            .unit
            .types
            .integer(own_type)
            .is_some_and(|kind| !kind.holds(value))
        {
            self.error(
                self.span(name),
                format!("the value {value} does not fit in {}", self.quote(own_type)),
            );
        } else if !is_fixed && own_type != Ty::INT {
            self.needs_standard(
                Standard::C23,
                self.span(name),
                "enumerators outside the range of 'int'",
            );
        }
        let decl = self.declare_unlinked(name, DeclKind::Enumerator, own_type);
        self.unit.decls[decl].attributes = attributes;
        self.unit.constants.insert(decl, Constant::Number(value));
        self.unit.types.enums[id].enumerators.push(decl);
    }

    /// Chooses the underlying type as gcc does: the first that fits, and unsigned if no value is negative.
    pub fn finish_enum(&mut self, ty: Ty, attributes: &Attributes, end: Loc) {
        let TypeKind::Enum(id) = self.kind(ty) else {
            return;
        };
        self.unit.types.enums[id].completeness = Completeness::Complete;
        if self.unit.types.enums[id].has_size {
            return;
        }
        let values: Vec<(DeclId, i128)> = self.enumerator_values(id).collect();
        // gcc takes only the first of `aligned` and `packed`, and the alignment has no effect.
        let first = attributes
            .iter()
            .find(|attribute| matches!(attribute, Attribute::Packed | Attribute::Aligned(_)));
        let is_packed = first == Some(Attribute::Packed);
        self.unit.types.enums[id].is_packed = is_packed;
        let smallest = if is_packed || self.options.short_enums {
            1
        } else {
            4
        };
        let is_signed = values.iter().any(|&(_, value)| value < 0);
        let mut kinds = (smallest..=16).filter_map(|size| IntKind::of_size(size, is_signed));
        let kind = kinds
            .find(|kind| values.iter().all(|&(_, value)| kind.holds(value)))
            .unwrap_or(IntKind::Int128);
        let plain = self.unit.types.int(kind);
        let with_mode = self.reshaped(plain, attributes.iter(), end);
        let underlying = self.unit.types.integer(with_mode).unwrap_or(kind);
        (
            self.unit.types.enums[id].underlying,
            self.unit.types.enums[id].has_size,
        ) = (underlying, true);
        values
            .iter()
            .filter(|&&(_, value)| !IntKind::Int.holds(value))
            .for_each(|&(decl, _)| self.unit.decls[decl].ty = ty);
    }
}
