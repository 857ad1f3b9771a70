//! GNU C's structs and unions with members of variable size, whose layout is worked out when the definition is reached.
//!
//! The members are cut into pieces: the fixed ones at the start, and after them each object, or run of bit-fields. A
//! piece is laid out as a record of its own, and an unnamed variable holds where it starts.
//!
//! ```c
//! struct { char tag; char name[n]; int id; };    // size_t name_at = 1, id_at = (name_at + n + 3) & -4, size = id_at + 4;
//! ```

use quad_base::Loc;

use super::{Checker, Name, type_operator};
use crate::ast::{BinaryOp, CastKind, CompareOp, ExprId, ExprKind};
use crate::types::layout::{self, Layout, Request, Style};
use crate::types::{RecordKind, Ty};
use crate::unit::{DeclId, DeclKind};

/// Gives the layout, and the variable that holds the size.
pub fn lay_out(
    check: &mut Checker,
    requests: &[Request],
    style: Style,
    loc: Loc,
) -> (Layout, DeclId) {
    let is_variable =
        |check: &Checker, request: &Request| check.unit.types.has_variable_size(request.member.ty);
    let mut whole = layout::lay_out(&check.unit.types, requests, style);
    let fixed = requests
        .iter()
        .take_while(|request| !is_variable(check, request))
        .count();
    // In a struct, the first member of variable size still has a fixed offset.
    let mut end = number(check, whole.members[fixed].offset, loc);
    if style.kind == RecordKind::Union {
        end = number(check, whole.size, loc);
    }

    let piece_style = Style {
        asked_align: None,
        ..style
    };
    let mut position = fixed;
    for piece in requests[fixed..].chunk_by(|one, next| one.width.is_some() && next.width.is_some())
    {
        let own = layout::lay_out(&check.unit.types, piece, piece_style);
        let size = match piece {
            [only] if only.width.is_none() && check.unit.types.is_complete(only.member.ty) => {
                type_operator::size_of_type(check, only.member.ty, loc)
            }
            _ => number(check, own.size, loc),
        };
        if style.kind == RecordKind::Union {
            end = larger(check, end, size, loc);
            continue;
        }
        let start = rounded_up(check, end, own.align, loc);
        let start = keep(check, start, loc);
        for mut member in own.members {
            if position > fixed {
                member.variable_offset = Some(start);
                whole.members[position] = member;
            }
            position += 1;
        }
        let start = check.reference(start, loc);
        end = check.binary(BinaryOp::Add, start, size, loc);
    }
    let size = rounded_up(check, end, whole.align, loc);
    whole.size = 0;
    (whole, keep(check, size, loc))
}

/// The record that starts `offset` bytes after `base` does. A member with that variable offset is found in it.
#[cold]
pub fn displaced(check: &mut Checker, base: ExprId, offset: DeclId, loc: Loc) -> ExprId {
    let pointer = check.address_of(base, loc);
    let pointer_type = check.ty(pointer);
    if pointer_type.is_error() {
        return pointer;
    }
    let bytes = check.unit.types.pointer_to(Ty::CHAR);
    let start = check.implicit(CastKind::Scalar, pointer, bytes);
    let offset = check.reference(offset, loc);
    let moved = check.binary(BinaryOp::Add, start, offset, loc);
    let moved = check.implicit(CastKind::Scalar, moved, pointer_type);
    check.expr(ExprKind::Deref(moved), check.ty(base), loc)
}

fn number(check: &mut Checker, value: u64, loc: Loc) -> ExprId {
    check.integer(value.into(), check.unit.types.size_t(), loc)
}

fn rounded_up(check: &mut Checker, value: ExprId, align: u32, loc: Loc) -> ExprId {
    let slack = u64::from(align) - 1;
    let addend = number(check, slack, loc);
    let sum = check.binary(BinaryOp::Add, value, addend, loc);
    let mask = number(check, !slack, loc);
    check.binary(BinaryOp::BitAnd, sum, mask, loc)
}

fn larger(check: &mut Checker, one: ExprId, other: ExprId, loc: Loc) -> ExprId {
    let one = keep(check, one, loc);
    let [left, if_true] = [one; 2].map(|variable| check.reference(variable, loc));
    let is_greater = check.compare(CompareOp::Greater, left, other, loc);
    check.conditional(is_greater, if_true, other, loc)
}

/// A new unnamed variable, which gets `value` when the declaration is reached.
pub fn keep(check: &mut Checker, value: ExprId, loc: Loc) -> DeclId {
    let kind = DeclKind::Local { is_register: false };
    let variable = check.add_decl(Name::empty(loc), kind, check.unit.types.size_t());
    let target = check.reference(variable, loc);
    let assignment = check.assign(target, value, loc);
    check.pending_sizes.push(assignment);
    variable
}
