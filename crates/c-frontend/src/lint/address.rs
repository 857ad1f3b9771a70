//! `-Waddress`, `-Warray-compare` and their like: an address is used where what is at it was meant.

use quad_base::{Diagnostic, Loc, Warning};

use super::Linter;
use crate::ast::{CompareOp, ExprId, ExprKind};
use crate::attribute::Attribute;
use crate::types::{Ty, TypeKind};
use crate::unit::Name;

/// `if (is_ready)`, for a function
pub fn as_truth(lint: &mut Linter, expr: ExprId, loc: Loc) {
    let unit = lint.unit;
    let ty = lint.ty(expr);
    let object = match lint.kind(expr) {
        ExprKind::Name(_) | ExprKind::Member { .. }
            if unit.types.is_array(ty) || unit.types.is_function(ty) =>
        {
            expr
        }
        ExprKind::AddressOf(object) => object,
        ExprKind::Cast {
            is_explicit: false, ..
        } if let Some(object) = unit.addressed(expr) => object,
        _ => return,
    };
    // A macro cannot know that its argument is an array.
    if loc.is_expanded() || lint.loc(expr).is_expanded() || is_in_macro_argument(lint, loc) {
        return;
    }
    let name = match lint.kind(object) {
        ExprKind::Name(id) => {
            let may_be_null =
                |attribute| matches!(attribute, Attribute::Weak | Attribute::WeakRef(_));
            if unit.decls[id].attributes.iter().any(may_be_null) {
                return;
            }
            unit.decls[id].name
        }
        ExprKind::Member { member, .. } if let Some(name) = unit.types.members[member].name => name,
        _ => return,
    };
    let (name, _) = lint.spell(Name::new(name, loc));
    let mut diagnostic = Diagnostic::named(
        Warning::Address,
        loc,
        format!("the address of '{name}' is never null"),
    );
    if unit.types.is_function(lint.ty(object)) {
        diagnostic = diagnostic.with_help(format!("to call it, write '{name}()'"));
    }
    lint.session.report(diagnostic);
}

/// A macro's arguments keep their own places, so this looks for the macro's use just before them.
fn is_in_macro_argument(lint: &Linter, loc: Loc) -> bool {
    let sources = &lint.session.sources;
    let line = sources.file_and_line(loc);
    sources.latest_expansions().take(64).any(|expansion| {
        expansion.used_at < loc && sources.file_and_line(expansion.used_at) == line
    })
}

/// Two pointers are compared.
pub fn comparison(lint: &mut Linter, op: CompareOp, left: ExprId, right: ExprId, loc: Loc) {
    let unit = lint.unit;
    let span = loc.span(op.spelling().len());
    for (pointer, other) in [(left, right), (right, left)] {
        if unit.is_null_pointer(other) {
            if op.is_equality() {
                as_truth(lint, pointer, loc);
            } else {
                lint.session
                    .warn(Warning::Extra, span, "a pointer is ordered against zero");
            }
            return;
        }
    }
    // A macro may compare the addresses as a short cut, before it compares the characters.
    if loc.is_expanded() {
        return;
    }
    let [first, second] = [left, right].map(|operand| lint.written(operand));
    if [first, second]
        .iter()
        .any(|&operand| matches!(lint.kind(operand), ExprKind::String(_)))
    {
        let message = "this compares the address of a string literal, not its characters";
        lint.advise(
            Warning::Address,
            span,
            message,
            "compare strings with 'strcmp'",
        );
    } else if [first, second]
        .iter()
        .all(|&operand| unit.types.is_array(lint.ty(operand)))
        && unit.named(first).is_some()
        && unit.named(second).is_some()
    {
        let message = "this compares the addresses of two arrays, not their elements";
        lint.advise(
            Warning::ArrayCompare,
            span,
            message,
            "compare them with 'memcmp' or 'strcmp'",
        );
    }
}

/// `text == '\0'`
pub fn character_as_null(lint: &mut Linter, zero: ExprId) {
    if lint.is_written(lint.loc(zero), "'") {
        let help = "write '*' before the pointer to test the character, or compare with NULL";
        lint.advise(
            Warning::PointerCompare,
            lint.loc(zero),
            "a pointer is compared with a character",
            help,
        );
    }
}

/// `int *p = &packed.count;`
pub fn packed_member(lint: &mut Linter, object: ExprId, to: Ty, loc: Loc) {
    let types = &lint.unit.types;
    let (ExprKind::Member { member, base, .. }, Some(target)) =
        (lint.kind(object), types.pointee(to))
    else {
        return;
    };
    let member = &types.members[member];
    let needed = if types.is_complete(target) {
        types.align(target)
    } else {
        1
    };
    let is_placed_well =
        types.align(lint.ty(base)) >= needed && member.offset.is_multiple_of(needed.into());
    if member.align < types.align(member.ty) && member.align < needed && !is_placed_well {
        let message =
            format!("this member is packed, so its address may not be a multiple of {needed}");
        lint.warn_if_evaluated(Warning::AddressOfPackedMember, loc, message);
    }
}

/// Adds the cure to a `complaint` that `expr` does not have the pointer type `to`.
pub fn advise(lint: &Linter, expr: ExprId, to: Ty, complaint: Diagnostic) -> Diagnostic {
    let unit = lint.unit;
    let types = &unit.types;
    let Some(target) = types.pointee(to) else {
        return complaint;
    };
    if let Some(row) = types.pointee(lint.ty(expr))
        && let TypeKind::Array(element, _) = types.kind(row)
        && types
            .pointee(target)
            .is_some_and(|inner| types.compatible_unqualified(inner, element))
    {
        let pointer = unit.declaration(lint.ty(expr), "rows", &lint.session.names);
        return complaint.with_help(format!(
            "a 2-D array holds rows, not pointers; declare what takes it as '{pointer}'"
        ));
    }
    with_ampersand_advice(lint, expr, target, complaint)
}

/// Adds the cure, if a `&` more or less would make `expr` a pointer to `target`.
pub fn with_ampersand_advice(
    lint: &Linter,
    expr: ExprId,
    target: Ty,
    complaint: Diagnostic,
) -> Diagnostic {
    let types = &lint.unit.types;
    let written = lint.written(expr);
    if let ExprKind::AddressOf(object) = lint.kind(written) {
        if let TypeKind::Pointer(own) | TypeKind::Array(own, _) = types.kind(lint.ty(object))
            && types.compatible_unqualified(own, target)
        {
            let help = "remove the '&', since what follows it is an address already";
            return complaint
                .with_help(help)
                .with_edit(lint.loc(written).into(), "");
        }
    } else if lint.kind(written).is_designator()
        && types.compatible_unqualified(lint.ty(written), target)
    {
        let complaint = complaint.with_help("write '&' before it to give its address");
        return match lint.start_of_object(written) {
            Some(start) => complaint.with_edit(start.span(0), "&"),
            None => complaint,
        };
    }
    complaint
}
