//! Enumerations (C17 6.7.2.2).

use quad_base::Loc;
use quad_c_preprocess::Standard;

use super::tag::TagKind;
use super::{Checker, Name, attribute, linkage, tag};
use crate::ast::ExprId;
use crate::attribute::{Attribute, Attributes};
use crate::constant::Constant;
use crate::types::{Completeness, IntKind, Ty, TypeKind};
use crate::unit::{DeclId, DeclKind};

/// `enum tag : underlying`
pub fn fix_type(check: &mut Checker, ty: Ty, underlying: Ty, loc: Loc) {
    check.needs_standard(Standard::C23, loc, "enums with a fixed type");
    match (check.kind(ty), check.kind(underlying)) {
        (TypeKind::Enum(id), TypeKind::Int(kind)) if !kind.is_precise() => {
            let enumeration = &mut check.unit.types.enums[id];
            let differs = enumeration.has_size && enumeration.underlying != kind;
            enumeration.has_size = true;
            enumeration.underlying = kind;
            if differs {
                let message = format!(
                    "{} was declared with another underlying type",
                    check.quote(ty)
                );
                check.error(loc, message);
            }
        }
        _ => {
            check.reject(&[underlying], loc, |check| {
                format!("an enum cannot be stored as {}", check.quote(underlying))
            });
        }
    }
}

pub fn begin(check: &mut Checker, tag: Option<Name>, loc: Loc) -> Ty {
    tag::begin_definition(check, TagKind::Enum, tag, loc)
}

pub fn declare_enumerator(
    check: &mut Checker,
    ty: Ty,
    name: Name,
    given: Option<ExprId>,
    attributes: Attributes,
) {
    let TypeKind::Enum(id) = check.kind(ty) else {
        return;
    };
    let previous = check.unit.types.enums[id].enumerators.last().copied();
    let (value, own_type) = match (given, previous) {
        (Some(expr), _) => {
            let value = check.integer_constant(expr, "the value of an enumerator");
            (value.unwrap_or(0), check.ty(expr).bare())
        }
        (None, Some(previous)) => {
            let value = check.unit.enumerator_value(previous);
            (value.wrapping_add(1), check.unit.decls[previous].ty)
        }
        (None, None) => (0, Ty::INT),
    };
    let is_fixed = check.unit.types.enums[id].has_size;
    let own_type = if is_fixed {
        ty
    } else if check.unit.types.int_kind(Ty::INT).holds(value) {
        Ty::INT
    } else {
        own_type
    };
    if let Some(kind) = check.unit.types.integer(own_type)
        && !kind.holds(value)
    {
        let message = format!(
            "the value {value} does not fit in {}",
            check.quote(own_type)
        );
        check.error(check.span(name), message);
    } else if !is_fixed && own_type != Ty::INT {
        check.needs_standard(
            Standard::C23,
            check.span(name),
            "enumerators outside the range of 'int'",
        );
    }
    let decl = if is_repeated(check, ty, name) {
        check.add_decl(name, DeclKind::Enumerator, own_type)
    } else {
        linkage::declare_unlinked(check, name, DeclKind::Enumerator, own_type)
    };
    check.unit.decls[decl].attributes = attributes;
    check.unit.constants.insert(decl, Constant::Number(value));
    check.unit.types.enums[id].enumerators.push(decl);
}

/// Whether the definition of `ty` repeats one that has declared `name` already.
fn is_repeated(check: &Checker, ty: Ty, name: Name) -> bool {
    let Some(&(_, earlier)) = check.repeated_tags.last().filter(|pair| pair.0 == ty) else {
        return false;
    };
    match (check.kind(earlier), check.scopes.lookup_here(name.symbol)) {
        (TypeKind::Enum(id), Some(decl)) => check.unit.types.enums[id].enumerators.contains(&decl),
        _ => false,
    }
}

/// Chooses the underlying type as gcc does: the first that fits, and unsigned if no value is negative.
pub fn finish(check: &mut Checker, ty: Ty, attributes: &Attributes, end: Loc) {
    let TypeKind::Enum(id) = check.kind(ty) else {
        return;
    };
    check.unit.types.enums[id].completeness = Completeness::Complete;
    if check.standard() >= Standard::C23 {
        let unit = &check.unit;
        let pair = |&decl: &DeclId| (unit.decls[decl].name.index(), unit.enumerator_value(decl));
        let mut values = Vec::from_iter(unit.types.enums[id].enumerators.iter().map(pair));
        values.sort_unstable();
        check.unit.types.enums[id].values = values;
    }
    if check.unit.types.enums[id].has_size {
        return;
    }
    let enumerators = check.unit.types.enums[id].enumerators.iter();
    let values: Vec<(DeclId, i128)> = enumerators
        .map(|&decl| (decl, check.unit.enumerator_value(decl)))
        .collect();
    // gcc takes only the first of `aligned` and `packed`, and the alignment has no effect.
    let first = attributes
        .iter()
        .find(|attribute| matches!(attribute, Attribute::Packed | Attribute::Aligned(_)));
    let is_packed = first == Some(Attribute::Packed);
    check.unit.types.enums[id].is_packed = is_packed;
    let smallest = if is_packed || check.options.short_enums {
        1
    } else {
        check.unit.types.size(Ty::INT)
    };
    let is_signed = values.iter().any(|&(_, value)| value < 0);
    let mut kinds =
        (smallest..=16).filter_map(|size| check.unit.types.integer_of_size(size, is_signed));
    let holds_all = |kind: &IntKind| values.iter().all(|&(_, value)| kind.holds(value));
    let kind = kinds.find(holds_all).unwrap_or(IntKind::Int128);
    let plain = check.unit.types.int(kind);
    let with_mode = attribute::reshaped(check, plain, attributes.iter(), end);
    let underlying = check.unit.types.integer(with_mode).unwrap_or(kind);
    check.unit.types.enums[id].underlying = underlying;
    check.unit.types.enums[id].has_size = true;
    // An enumerator that no `int` holds has the enum's own type.
    for (decl, value) in values {
        if !check.unit.types.int_kind(Ty::INT).holds(value) {
            check.unit.decls[decl].ty = ty;
        }
    }
}
