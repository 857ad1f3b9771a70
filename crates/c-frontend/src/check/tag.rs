//! Tags: the names of structs, unions and enums, and when one is a new type (C17 6.7.2.3).

use quad_base::{Diagnostic, IdRange, Loc};
use quad_c_preprocess::Standard;

use super::{Checker, Name};
use crate::types::{Completeness, Enum, Record, RecordKind, Ty, TypeKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TagKind {
    Record(RecordKind),
    Enum,
}

/// The type that a tag names. One that `declares` it looks in the current scope alone.
pub fn tagged_type(check: &mut Checker, kind: TagKind, tag: Name, declares: bool) -> Ty {
    let mut found = check.scopes.lookup_tag(tag.symbol);
    if declares && found.is_some_and(|(_, scope)| scope != check.scopes.current()) {
        found = None;
    }
    let Some((ty, _)) = found else {
        if kind == TagKind::Enum && !declares {
            check.extension(
                check.span(tag),
                "ISO C forbids using an enum before its definition",
            );
        } else if check.scopes.is_in_prototype(&check.unit) {
            let message = format!(
                "'{}' is first declared in this parameter list, so nothing outside can name it",
                check.text(tag.symbol)
            );
            check
                .session
                .report(Diagnostic::warning(check.span(tag), message));
        }
        return new_tagged_type(check, kind, Some(tag), tag.loc);
    };
    let own_kind = match check.unit.types.record(ty) {
        Some(record) => TagKind::Record(record.kind),
        None => TagKind::Enum,
    };
    if own_kind != kind {
        let message = format!(
            "the tag '{}' already belongs to {}",
            check.text(tag.symbol),
            check.quote(ty)
        );
        check.error(check.span(tag), message);
        return if declares {
            new_tagged_type(check, kind, None, tag.loc)
        } else {
            Ty::ERROR
        };
    }
    ty
}

fn new_tagged_type(check: &mut Checker, kind: TagKind, name: Option<Name>, loc: Loc) -> Ty {
    let tag = name.map(|name| name.symbol);
    let scope = check.scopes.current();
    let completeness = Completeness::Declared;
    let types = &mut check.unit.types;
    let kind = match kind {
        TagKind::Enum => TypeKind::Enum(types.enums.push(Enum {
            tag,
            loc,
            scope,
            completeness,
            has_size: false,
            is_packed: false,
            underlying: types.int_kind(Ty::UINT),
            enumerators: Vec::new(),
            values: Vec::new(),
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
            is_packed: false,
            variable_size: None,
            has_const_member: false,
            has_flexible_member: false,
            is_transparent: false,
            wants_designators: false,
        })),
    };
    let ty = types.add(kind);
    if let Some(tag) = tag {
        check.scopes.bind_tag(tag, ty);
    }
    ty
}

/// The type whose list of members or enumerators follows.
pub fn begin_definition(check: &mut Checker, kind: TagKind, tag: Option<Name>, loc: Loc) -> Ty {
    let ty = match tag {
        Some(tag) => tagged_type(check, kind, tag, true),
        None => new_tagged_type(check, kind, None, loc),
    };
    let types = &mut check.unit.types;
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
        *completeness = Completeness::BeingDefined;
        *defined_at = tag.map_or(loc, |tag| tag.loc);
        return ty;
    }
    let is_complete = *completeness == Completeness::Complete;
    let repeated = begin_definition(check, kind, None, loc);
    if is_complete && check.standard() >= Standard::C23 {
        // It has the tag, which still names the earlier type.
        let symbol = tag.map(|tag| tag.symbol);
        match check.kind(repeated) {
            TypeKind::Record(id) => check.unit.types.records[id].tag = symbol,
            TypeKind::Enum(id) => check.unit.types.enums[id].tag = symbol,
            _ => {}
        }
        check.repeated_tags.push((repeated, ty));
    } else {
        report_redefinition(check, ty, loc);
    }
    repeated
}

/// The type that the finished definition of `ty` stands for. That is the earlier one, if it repeats one.
#[inline]
pub fn end_definition(check: &mut Checker, ty: Ty, loc: Loc) -> Ty {
    let Some((_, earlier)) = check.repeated_tags.pop_if(|pair| pair.0 == ty) else {
        return ty;
    };
    if !check.unit.types.are_alike(ty, earlier) {
        report_redefinition(check, earlier, loc);
    }
    earlier
}

fn report_redefinition(check: &mut Checker, ty: Ty, loc: Loc) {
    let earlier = match check.kind(ty) {
        TypeKind::Record(id) => check.unit.types.records[id].loc,
        TypeKind::Enum(id) => check.unit.types.enums[id].loc,
        _ => Loc::NONE,
    };
    let message = format!("{} is already defined", check.quote(ty));
    let mut error =
        Diagnostic::error(loc, message).with_note(earlier, "the earlier definition is here");
    if check.standard() >= Standard::C23 {
        error = error.with_help("a second definition must have the same contents");
    }
    check.session.report(error);
}
