//! The types that every file starts with.

use quad_base::Loc;
use quad_target::VaListMember;

use super::{Checker, Name, record};
use crate::attribute::Attributes;
use crate::processor;
use crate::types::{Length, RecordKind, Ty};
use crate::unit::DeclKind;

pub fn declare_types(check: &mut Checker) {
    let va_list = va_list(check);
    typedef(check, "__builtin_va_list", va_list);
    typedef(check, "__int128_t", Ty::INT128);
    typedef(check, "__uint128_t", Ty::UINT128);
    let extensions = processor::extensions(check.options.target);
    if extensions.has_microsoft_lists {
        let list = check.unit.types.pointer_to(Ty::CHAR);
        typedef(check, "__builtin_ms_va_list", list);
        typedef(check, "__builtin_sysv_va_list", va_list);
    }
    for &(text, kind) in extensions.float_names {
        typedef(check, text, Ty::float(kind));
    }
}

fn va_list(check: &mut Checker) -> Ty {
    let shape = check.options.target.c_types().va_list;
    let tag = name(check, shape.tag);
    let ty = record::begin(check, RecordKind::Struct, Some(tag), Loc::NONE);
    let mut members = Vec::with_capacity(shape.members.len());
    for &(text, member) in shape.members {
        let ty = match member {
            VaListMember::Integer(integer) => Ty::standard(integer),
            VaListMember::Pointer => Ty::VOID_POINTER,
        };
        let symbol = name(check, text).symbol;
        members.push(record::plain_member(Some(symbol), ty, Loc::NONE));
    }
    record::finish(check, ty, members, &Attributes::default(), None, Loc::NONE);
    let types = &mut check.unit.types;
    types.va_list_pointer = types.pointer_to(ty);
    if shape.is_array {
        types.array_of(ty, Length::Fixed(1))
    } else {
        ty
    }
}

fn name(check: &mut Checker, text: &str) -> Name {
    Name::new(check.session.names.intern(text), Loc::NONE)
}

fn typedef(check: &mut Checker, text: &str, ty: Ty) {
    let name = name(check, text);
    let decl = check.add_decl(name, DeclKind::Typedef, ty);
    check.scopes.bind(name.symbol, decl);
}
