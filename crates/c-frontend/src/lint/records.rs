//! Members that are not stored as their types ask: `-Wpacked-not-aligned`, `-Wif-not-aligned` and `-Wscalar-storage-order`.

use quad_base::Warning;

use super::Linter;
use crate::attribute::Attributes;
use crate::types::{Member, RecordId, RecordKind, TypeKind};

/// The record `id` has been laid out. It was written with these `attributes`.
pub fn check(lint: &mut Linter, id: RecordId, attributes: &Attributes) {
    if !attributes.is_empty() {
        lint.notes.record_attributes.insert(id, attributes.clone());
    }
    let types = &lint.unit.types;
    let record = &types.records[id];
    let members = &types.members[record.members];
    if record.kind == RecordKind::Union {
        mixed_orders(lint, members);
    }
    if !record.is_packed && !lint.notes.wants_alignment {
        return;
    }
    for member in members.iter().filter(|member| member.bit_field.is_none()) {
        let Some((warning, wanted)) = wanted_alignment(lint, member, record.is_packed) else {
            continue;
        };
        let (offset, align) = (member.offset, record.align);
        let message = if !offset.is_multiple_of(wanted.into()) {
            format!("this member wants an alignment of {wanted}, but is at offset {offset}")
        } else if align < wanted {
            format!("this member wants an alignment of {wanted}, but its record has only {align}")
        } else {
            continue;
        };
        lint.session.warn(warning, member.loc, message);
    }
}

fn wanted_alignment(lint: &Linter, member: &Member, is_packed: bool) -> Option<(Warning, u32)> {
    let unit = lint.unit;
    let of_member = unit.member_attributes.get(&member.loc);
    let of_typedef = unit
        .types
        .typedef(member.ty)
        .map(|id| &unit.decls[id].attributes);
    let of_record = match unit.types.kind(member.ty) {
        TypeKind::Record(id) => lint.notes.record_attributes.get(&id),
        _ => None,
    };
    let mut written = [of_member, of_typedef, of_record].into_iter().flatten();
    if let Some(wanted) = written.find_map(Attributes::wanted_alignment) {
        return Some((Warning::IfNotAligned, wanted));
    }
    let was_aligned = is_packed && of_record?.align().is_some();
    was_aligned.then(|| (Warning::PackedNotAligned, unit.types.align(member.ty)))
}

/// What is stored through one struct of a union is read back to front through another.
fn mixed_orders(lint: &mut Linter, members: &[Member]) {
    let types = &lint.unit.types;
    let is_big_endian = |member: &Member| {
        let inner = types.record(types.innermost_element(member.ty))?;
        let is_number =
            |member: &Member| types.is_arithmetic(member.ty) && types.size(member.ty) > 1;
        types.members[inner.members]
            .iter()
            .find(|member| is_number(member))
            .map(|number| number.is_big_endian)
    };
    let mut orders = members
        .iter()
        .filter_map(|member| Some((member, is_big_endian(member)?)));
    if let Some((_, first)) = orders.next()
        && let Some((member, _)) = orders.find(|&(_, order)| order != first)
    {
        let message = "this member has another order of bytes than an earlier one of its union";
        lint.session
            .warn(Warning::ScalarStorageOrder, member.loc, message);
    }
}
