//! Where the members of a struct or union go: the System V ABI's rules, with gcc's for packing.

use super::{BitField, Member, RecordKind, Types};

/// A member as it was declared. Its offset, alignment and bits are yet to be filled in.
pub(crate) struct Request {
    pub member: Member,
    pub width: Option<u8>,
    pub is_packed: bool,
    /// From `_Alignas` or an attribute.
    pub align: Option<u32>,
}

pub(crate) struct Layout {
    pub members: Vec<Member>,
    pub size: u64,
    pub align: u32,
}

/// `least_align` is what an attribute asks of the whole, and `pack` is the limit of `#pragma pack`.
pub(crate) fn lay_out(
    types: &Types,
    kind: RecordKind,
    requests: &[Request],
    least_align: u32,
    pack: Option<u32>,
) -> Layout {
    let capped = |align: u32| pack.map_or(align, |limit| align.min(limit));
    let bits = |bytes: u32| u128::from(bytes) * 8;
    let mut members = Vec::with_capacity(requests.len());
    let (mut end, mut record_align) = (0_u128, least_align);
    for request in requests {
        let (natural, size) = (
            types.align(request.member.ty),
            u128::from(types.size(request.member.ty)) * 8,
        );
        let align =
            capped(
                request
                    .align
                    .unwrap_or(1)
                    .max(if request.is_packed { 1 } else { natural }),
            );
        let mut start = if kind == RecordKind::Union { 0 } else { end };
        match request.width {
            None => start = start.next_multiple_of(bits(align)),
            Some(0) => {
                start = start.next_multiple_of(bits(natural.max(request.align.unwrap_or(1))))
            }
            Some(width) => {
                start =
                    start.next_multiple_of(request.align.map_or(1, |align| bits(capped(align))));
                let straddles = (start % bits(natural) + u128::from(width)).div_ceil(bits(natural))
                    > size / bits(natural);
                if straddles && !request.is_packed && pack.is_none() {
                    start = start.next_multiple_of(bits(natural));
                }
            }
        }
        end = end.max(start + request.width.map_or(size, u128::from));
        let shift = (start % 8) as u8;
        let bit_field = request.width.map(|width| BitField {
            shift,
            width,
            bytes: (shift + width).div_ceil(8),
        });
        let member = Member {
            offset: saturated(start / 8),
            align,
            bit_field,
            ..request.member
        };
        if !member.is_padding() {
            // For a bit-field, `#pragma pack` overrides the attribute.
            record_align = record_align.max(if bit_field.is_some() && pack.is_some() {
                align.max(capped(natural))
            } else {
                align
            });
        }
        members.push(member);
    }
    let size = saturated(end.next_multiple_of(bits(record_align)) / 8);
    widen_bit_fields(types, kind, &mut members, size);
    Layout {
        members,
        size,
        align: record_align,
    }
}

fn saturated(bytes: u128) -> u64 {
    u64::try_from(bytes).unwrap_or(u64::MAX)
}

/// Gives each bit-field an aligned unit that one instruction can reach, where that touches no other object.
fn widen_bit_fields(types: &Types, kind: RecordKind, members: &mut [Member], size: u64) {
    let has_bits = |member: &Member| member.bit_field.is_some_and(|field| field.width > 0);
    let mut end = size;
    for run in members
        .chunk_by_mut(|first, second| has_bits(first) && has_bits(second))
        .rev()
    {
        let start = run[0].offset;
        for member in run {
            let Some(field) = &mut member.bit_field else {
                continue;
            };
            let (first, past) = (
                member.offset,
                member.offset.saturating_add(field.bytes.into()),
            );
            let units = [types.size(member.ty).min(8), 1, 2, 4, 8]
                .into_iter()
                .map(|unit| (first - first % unit, unit));
            let mut fitting = units.filter(|&(at, unit)| {
                at >= start && (past..=end).contains(&at.saturating_add(unit))
            });
            if let Some((at, unit)) = fitting.next() {
                (field.shift, field.bytes) = (field.shift + (first - at) as u8 * 8, unit as u8);
                member.offset = at;
            }
        }
        if kind == RecordKind::Struct {
            end = start;
        }
    }
}
