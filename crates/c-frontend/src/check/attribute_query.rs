//! The two ways to ask what attributes something has: the attribute `copy`, and `__builtin_has_attribute`.

use std::mem::discriminant;

use super::{Checker, Name};
use crate::ast::{ExprId, ExprKind};
use crate::attribute::{Attribute, Attributes};
use crate::types::{Ty, TypeKind};

/// What is asked about.
#[derive(Clone, Copy)]
pub(crate) enum Bearer {
    Type(Ty),
    Expression(ExprId),
}

/// `copy(model)`. A pointer stands for what it points to, as in `copy((struct packet *)0)`.
pub fn copy(check: &Checker, mut model: Bearer, attributes: &mut Attributes) {
    if let Bearer::Expression(expr) = model {
        match check.node(expr).kind {
            ExprKind::AddressOf(operand) => model = Bearer::Expression(operand),
            ExprKind::Name(_) | ExprKind::Member { .. } => {}
            _ if let Some(target) = check.unit.types.pointee(check.ty(expr)) => {
                model = Bearer::Type(target)
            }
            _ => {}
        }
    }
    for attribute in attributes_of(check, model).iter() {
        if attribute.is_copied() {
            attributes.add(attribute);
        }
    }
}

/// `__builtin_has_attribute(bearer, name)`. `wanted` is missing if declarations do not remember that attribute.
pub fn test(
    check: &mut Checker,
    bearer: Bearer,
    name: Name,
    wanted: Option<Attribute>,
    has_arguments: bool,
) -> ExprId {
    let Some(wanted) = wanted else {
        let message = format!(
            "'__builtin_has_attribute' is not supported for '{}'",
            check.text(name.symbol)
        );
        return check.error(check.span(name), message);
    };
    let attributes = attributes_of(check, bearer);
    let is_there = if has_arguments {
        attributes.has(wanted)
    } else {
        attributes
            .iter()
            .any(|own| discriminant(&own) == discriminant(&wanted))
    };
    check.integer(is_there.into(), Ty::BOOL, name.loc)
}

fn attributes_of(check: &Checker, bearer: Bearer) -> Attributes {
    let expr = match bearer {
        Bearer::Type(ty) => return of_type(check, ty),
        Bearer::Expression(expr) => expr,
    };
    let unit = &check.unit;
    let mut attributes = of_type(check, check.ty(expr));
    match check.node(expr).kind {
        ExprKind::Name(decl) => attributes.add_all(&unit.decls[decl].attributes),
        ExprKind::Member { member, .. } => {
            if let Some(own) = unit.member_attributes.get(&unit.types.members[member].loc) {
                attributes.add_all(own);
            }
        }
        _ => {}
    }
    attributes
}

fn of_type(check: &Checker, ty: Ty) -> Attributes {
    let types = &check.unit.types;
    let mut attributes = Attributes::default();
    if let Some(typedef) = types.typedef(ty) {
        for attribute in check.unit.decls[typedef].attributes.iter() {
            // These have made the type what it is, and would make another of it.
            if !matches!(attribute, Attribute::Mode(_) | Attribute::VectorSize(_)) {
                attributes.add(attribute);
            }
        }
    }
    let is_packed = match types.kind(ty) {
        TypeKind::Record(id) => types.records[id].is_packed,
        TypeKind::Enum(id) => types.enums[id].is_packed,
        _ => false,
    };
    if is_packed {
        attributes.add(Attribute::Packed);
    }
    if types.has_asked_align(ty) {
        attributes.add(Attribute::Aligned(types.align(ty)));
    }
    attributes
}
