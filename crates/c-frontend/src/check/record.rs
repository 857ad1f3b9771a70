//! The members of structs and unions (C17 6.7.2.1).

use quad_base::{Loc, Symbol};
use quad_c_preprocess::Standard;

use super::declarator::Declarator;
use super::specifier::Specifiers;
use super::tag::TagKind;
use super::{Checker, Name, declarator, tag, variable_record};
use crate::ast::ExprId;
use crate::attribute::{Attribute, Attributes};
use crate::types::layout::{self, Request};
use crate::types::{
    Completeness, Length, Member, MemberId, Qualifiers, Record, RecordId, RecordKind, Ty, TypeKind,
};

pub(super) fn plain_member(name: Option<Symbol>, ty: Ty, loc: Loc) -> Request {
    let member = Member {
        name,
        ty,
        loc,
        offset: 0,
        align: 1,
        bit_field: None,
        is_big_endian: false,
        variable_offset: None,
    };
    Request {
        member,
        width: None,
        is_packed: false,
        align: None,
    }
}

pub fn begin(check: &mut Checker, kind: RecordKind, tag: Option<Name>, loc: Loc) -> Ty {
    tag::begin_definition(check, TagKind::Record(kind), tag, loc)
}

pub fn declare_member(
    check: &mut Checker,
    specifiers: &Specifiers,
    declarator: &Declarator,
    width: Option<ExprId>,
) -> Request {
    let mut ty = declarator::declared_type(check, specifiers, declarator);
    if let TypeKind::Array(element, Length::Unknown) = check.kind(ty) {
        // A flexible array has the alignment of its elements, whatever its typedef says.
        ty = check.unit.types.array_of(element, Length::Unknown);
    }
    let name = declarator.name_or_empty();
    let mut request = plain_member(declarator.name.map(|name| name.symbol), ty, name.loc);
    request.align = specifiers.alignas;
    for attribute in declarator.all_attributes(specifiers) {
        match attribute {
            Attribute::Packed => request.is_packed = true,
            Attribute::Aligned(align) => request.align = request.align.max(Some(align)),
            Attribute::NoReturn => check.unit.has_noreturn_pointer = true,
            _ => {}
        }
        check
            .unit
            .member_attributes
            .entry(name.loc)
            .or_default()
            .add(attribute);
    }
    let types = &check.unit.types;
    let lowers_align = specifiers
        .alignas
        .is_some_and(|align| align < types.align(ty));
    let problem = match types.kind(ty) {
        TypeKind::Function(_) => {
            Some("a member cannot be a function; use a pointer to one".to_owned())
        }
        _ if types.has_variable_size(ty) && check.scopes.is_in_prototype(&check.unit) => {
            Some("a member of variable size is not supported in a list of parameters".to_owned())
        }
        _ if ty.qualifiers().segment().is_some() => {
            Some("a member cannot have a segment of its own".to_owned())
        }
        TypeKind::Array(_, Length::Unknown) => None,
        _ if !types.is_complete(ty) => Some(format!(
            "a member cannot have the incomplete type {}",
            check.quote(ty)
        )),
        _ if lowers_align || specifiers.alignas.is_some() && width.is_some() => {
            Some("'_Alignas' cannot lower an alignment or apply to a bit-field".to_owned())
        }
        _ => None,
    };
    let checked = match (problem, width) {
        (Some(problem), _) => Err(problem),
        (None, Some(width)) => bit_field_width(check, width, ty, name).map(Some),
        (None, None) => Ok(None),
    };
    match checked {
        Ok(width) => request.width = width,
        Err(problem) => {
            check.reject(&[ty], name.loc, |_| problem);
            request.member.ty = Ty::ERROR;
        }
    }
    if check.unit.types.is_variably_modified(ty) {
        check.extension(name.loc, "ISO C forbids members of variably modified types");
    }
    request
}

fn bit_field_width(check: &mut Checker, width: ExprId, ty: Ty, name: Name) -> Result<u8, String> {
    let kind = match check.unit.types.integer(ty) {
        Some(kind) if !ty.is(Qualifiers::ATOMIC) => kind,
        _ => {
            return Err(format!(
                "a bit-field cannot have the type {}",
                check.quote(ty)
            ));
        }
    };
    let width = check.integer_constant(width, "the width of a bit-field");
    match width.unwrap_or(1) {
        0 if name.symbol != Symbol::EMPTY => {
            Err("a bit-field with a name cannot have zero width".to_owned())
        }
        width if (0..=kind.width().into()).contains(&width) => {
            check.lint().bit_field(ty, width as u8, name);
            Ok(width as u8)
        }
        width => Err(format!(
            "a bit-field of type {} cannot be {width} bits wide",
            check.quote(ty)
        )),
    }
}

/// A member declaration that has no declarator.
pub fn declare_anonymous_member(
    check: &mut Checker,
    specifiers: &mut Specifiers,
) -> Option<Request> {
    let types = &check.unit.types;
    let is_embedded = check.options.embeds_named_records && types.record(specifiers.ty).is_some();
    if !is_embedded && (!specifiers.has_tag || !types.is_untagged_record(specifiers.ty)) {
        check.violation(None, specifiers.loc, "this declaration declares no member");
        return None;
    }
    check.needs_standard(
        Standard::C11,
        specifiers.loc,
        "anonymous structs and unions",
    );
    // The attributes among the specifiers are for the declarators, and there is none.
    specifiers.attributes = Attributes::default();
    let declarator = Declarator::new(specifiers.loc);
    Some(declare_member(check, specifiers, &declarator, None))
}

/// `end` is where the closing brace is, and `pack` is what `#pragma pack` said there.
pub fn finish(
    check: &mut Checker,
    ty: Ty,
    mut requests: Vec<Request>,
    attributes: &Attributes,
    pack: Option<u32>,
    end: Loc,
) {
    let TypeKind::Record(id) = check.kind(ty) else {
        return;
    };
    let kind = check.unit.types.records[id].kind;
    let has_flexible_member = check_flexible_members(check, kind, &requests);
    let is_padding = |request: &Request| request.member.name.is_none() && request.width.is_some();
    if requests.iter().all(is_padding) {
        check.extension(end, "ISO C forbids a struct or union with no named member");
    }
    let defaults = check.options.layout;
    let is_packed = attributes.has(Attribute::Packed);
    for request in &mut requests {
        request.is_packed |= is_packed || defaults.is_packed;
    }
    let style = layout::Style {
        kind,
        asked_align: attributes.last_align(),
        pack: pack.or(defaults.pack),
        is_microsoft: attributes
            .microsoft_layout()
            .or(check.pragmas.is_microsoft_layout)
            .unwrap_or(defaults.is_microsoft),
    };
    if attributes
        .is_big_endian()
        .unwrap_or(check.pragmas.is_big_endian)
    {
        make_big_endian(check, &mut requests);
    }
    let is_variable = |request: &Request| check.unit.types.has_variable_size(request.member.ty);
    let (layout, variable_size) = if requests.iter().any(is_variable) {
        check.unit.types.make_variable(ty);
        let (layout, size) = variable_record::lay_out(check, &requests, style, end);
        (layout, Some(size))
    } else {
        (layout::lay_out(&check.unit.types, &requests, style), None)
    };
    if layout.size > i64::MAX as u64 {
        check.error(end, format!("{} is too large", check.quote(ty)));
    }
    let types = &mut check.unit.types;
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
        is_packed,
        variable_size,
        has_const_member,
        has_flexible_member,
        is_transparent: attributes.has(Attribute::TransparentUnion),
        wants_designators: attributes.has(Attribute::DesignatedInit),
        ..types.records[id]
    };
    for member in members.iter() {
        index_member(check, id, member, member);
    }
    check.lint().record(id, attributes);
}

/// `scalar_storage_order` concerns numbers and arrays of them. It leaves pointers, vectors and inner records as they are.
fn make_big_endian(check: &mut Checker, requests: &mut [Request]) {
    for Request { member, width, .. } in requests {
        let types = &check.unit.types;
        let element = types.innermost_element(member.ty);
        if !types.is_arithmetic(element) || types.size(element) == 1 && width.is_none() {
            continue;
        }
        member.is_big_endian = true;
        if !types.is_real(element) || types.size(element) > 8 || element.is(Qualifiers::ATOMIC) {
            let message = format!(
                "big-endian storage is not supported for {}",
                check.quote(element)
            );
            check.error(member.loc, message);
        }
    }
}

/// Gives whether the last member is a flexible array.
fn check_flexible_members(check: &mut Checker, kind: RecordKind, requests: &[Request]) -> bool {
    let mut has_flexible_member = false;
    for (index, Request { member, .. }) in requests.iter().enumerate() {
        has_flexible_member = matches!(check.kind(member.ty), TypeKind::Array(_, Length::Unknown));
        if has_flexible_member
            && (kind == RecordKind::Union || index == 0 || index + 1 < requests.len())
        {
            let message =
                "a flexible array member must come last in a struct, after some other member";
            check.error(member.loc, message);
        } else if kind == RecordKind::Struct && check.unit.types.has_flexible_member(member.ty) {
            check.extension(
                member.loc,
                "ISO C forbids a member that is a struct with a flexible array member",
            );
        }
    }
    has_flexible_member
}

/// Makes the name of `inner`, or the names inside it, lead to the member `outer` of `record`.
fn index_member(check: &mut Checker, record: RecordId, outer: MemberId, inner: MemberId) {
    let Member { name, ty, loc, .. } = check.unit.types.members[inner];
    if let Some(symbol) = name {
        let names = &mut check.unit.types.member_names;
        if names.insert((record, symbol), outer).is_some() {
            let message = format!("there is already a member named '{}'", check.text(symbol));
            check.error(check.span(Name::new(symbol, loc)), message);
        }
    } else if let Some(members) = check.unit.types.record(ty).map(|record| record.members) {
        quad_base::limits::with_stack(|| {
            for member in members.iter() {
                index_member(check, record, outer, member);
            }
        });
    }
}
