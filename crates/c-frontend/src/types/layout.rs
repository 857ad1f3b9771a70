//! Record layout: where the members of a struct or union go, by the System V ABI's rules, with gcc's for packing.
//!
//! Each member takes the next offset that is a multiple of its alignment, and the whole is padded to a multiple of the
//! strictest. A bit-field takes the very next bit, unless it would then straddle a unit of its declared type.
//!
//! ```c
//! struct { char c; int a : 20, b : 20; short s; };
//! //       byte 0  bits 8-27   bits 32-51   byte 8      12 bytes in all
//! ```
//!
//! By Microsoft's rules, which `ms_struct` asks for, a bit-field opens a whole unit of its type, and shares that only with
//! the bit-fields after it whose types have the same size.
//!
//! A second pass chooses the unit through which each bit-field is read and written. That must not hold any ordinary
//! member, which another thread may be writing.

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
    pub has_asked_align: bool,
}

/// What the command line says about all records.
#[derive(Debug, Clone, Copy, Default)]
pub struct Defaults {
    /// `-fpack-struct`
    pub is_packed: bool,
    /// `-fpack-struct=N`
    pub pack: Option<u32>,
    /// `-mms-bitfields`
    pub is_microsoft: bool,
}

/// What holds for one whole record.
#[derive(Clone, Copy)]
pub(crate) struct Style {
    pub kind: RecordKind,
    /// From an attribute.
    pub asked_align: Option<u32>,
    /// The limit of `#pragma pack`.
    pub pack: Option<u32>,
    pub is_microsoft: bool,
}

pub(crate) fn lay_out(types: &Types, requests: &[Request], style: Style) -> Layout {
    let Style {
        kind,
        asked_align,
        pack,
        is_microsoft,
    } = style;
    let rules = Rules {
        types,
        pack,
        stride: asked_align.unwrap_or(1).max(types.largest_align()),
    };
    let mut members = Vec::with_capacity(requests.len());
    let mut align = asked_align.unwrap_or(1);
    let mut has_asked_align = asked_align.is_some();
    // Positions are in bits.
    let mut end = 0;
    let mut open_unit = None;
    for request in requests {
        let earliest = if kind == RecordKind::Union { 0 } else { end };
        let unit = open_unit.take().filter(|_| kind == RecordKind::Struct);
        let placement = match request.width {
            None => rules.place_object(request, earliest),
            Some(width) if is_microsoft => {
                let (placement, unit) = rules.place_in_unit(request, width, earliest, unit);
                open_unit = unit;
                placement
            }
            Some(width) => rules.place_bit_field(request, width, earliest),
        };
        let shift = (placement.start % 8) as u8;
        let member = Member {
            offset: saturated(placement.start / 8),
            align: placement.align,
            bit_field: request.width.map(|width| BitField {
                shift,
                width,
                bytes: (shift + width).div_ceil(8),
            }),
            ..request.member
        };
        end = match open_unit {
            Some(unit) if kind == RecordKind::Struct => unit.end,
            _ => end.max(placement.end),
        };
        if is_microsoft || !member.is_padding() || types.target().c_types().padding_aligns_records {
            align = align.max(placement.record_align);
        }
        has_asked_align |= rules.asks_for_align(request);
        members.push(member);
    }
    let size = saturated(end.next_multiple_of(bits(align)) / 8);
    widen_bit_fields(types, kind, &mut members, size);
    Layout {
        members,
        size,
        align,
        has_asked_align,
    }
}

struct Rules<'a> {
    types: &'a Types,
    pack: Option<u32>,
    /// gcc counts a bit-field's position from the last multiple of this many bytes.
    stride: u32,
}

/// The storage of a run of bit-fields, by Microsoft's rules.
#[derive(Clone, Copy)]
struct Unit {
    size: u128,
    first_free: u128,
    end: u128,
}

struct Placement {
    start: u128,
    end: u128,
    align: u32,
    /// What the member asks of the record around it.
    record_align: u32,
}

impl Rules<'_> {
    fn capped(&self, align: u32) -> u32 {
        self.pack.map_or(align, |limit| align.min(limit))
    }

    /// The alignment of the member's type, unless it is packed, or the stricter one that the member asks for.
    fn usual_align(&self, request: &Request) -> u32 {
        let natural = if request.is_packed {
            1
        } else {
            self.types.align(request.member.ty)
        };
        self.capped(request.align.unwrap_or(1).max(natural))
    }

    fn asks_for_align(&self, request: &Request) -> bool {
        let ty = request.member.ty;
        let takes_any = request.is_packed || request.width.is_some_and(|width| width > 0);
        match request.align {
            Some(align) if takes_any || align >= self.types.align(ty) => true,
            _ => self.types.has_asked_align(ty),
        }
    }

    fn place_object(&self, request: &Request, earliest: u128) -> Placement {
        let align = self.usual_align(request);
        let start = earliest.next_multiple_of(bits(align));
        Placement {
            start,
            end: start + u128::from(self.types.size(request.member.ty)) * 8,
            align,
            record_align: align,
        }
    }

    /// `open` is the unit of the member before, if that is a bit-field. Gives the unit that this one leaves open.
    fn place_in_unit(
        &self,
        request: &Request,
        width: u8,
        earliest: u128,
        open: Option<Unit>,
    ) -> (Placement, Option<Unit>) {
        let width = u128::from(width);
        let size = u128::from(self.types.size(request.member.ty)) * 8;
        // A width of zero only closes a unit.
        let is_idle = width == 0 && open.is_none();
        let align = if is_idle {
            1
        } else {
            self.usual_align(request)
        };
        let (start, end) = match open {
            Some(unit) if width > 0 && unit.size == size && unit.first_free + width <= unit.end => {
                (unit.first_free, unit.end)
            }
            _ => {
                let start = earliest.next_multiple_of(bits(align));
                (start, start + size)
            }
        };
        let placement = Placement {
            start,
            end: start + width,
            align,
            record_align: align,
        };
        let unit = Unit {
            size,
            first_free: start + width,
            end,
        };
        (placement, (width > 0).then_some(unit))
    }

    fn place_bit_field(&self, request: &Request, width: u8, earliest: u128) -> Placement {
        let natural = self.types.align(request.member.ty);
        let mut align = self.usual_align(request);
        let width = u128::from(width);
        // One that is as wide as some integer, and falls where that could, is taken for that integer.
        let is_integer = width >= 8
            && width.is_power_of_two()
            && earliest.is_multiple_of(width)
            && !request.is_packed;

        let mut start = earliest;
        if width == 0 {
            // No kind of packing applies to this.
            align = natural.max(request.align.unwrap_or(1));
            start = start.next_multiple_of(bits(align));
        } else if let Some(asked) = request.align {
            start = start.next_multiple_of(bits(self.capped(asked)));
        }
        if is_integer {
            align = align.max(self.capped(width as u32 / 8));
        } else if width > 0 && !request.is_packed && self.pack.is_none() {
            // It may touch no more units of alignment than its type does.
            let units = (start % bits(natural) + width).div_ceil(bits(natural));
            if units > u128::from(self.types.size(request.member.ty) / u64::from(natural)) {
                let base = earliest - earliest % bits(self.stride);
                let base = if request.align >= Some(self.stride) {
                    start
                } else {
                    base
                };
                start = base + (start - base).next_multiple_of(bits(natural));
            }
        }
        Placement {
            start,
            end: start + width,
            align,
            // `#pragma pack` overrides the attribute `packed`.
            record_align: match self.pack {
                Some(_) => align.max(self.capped(natural)),
                None => align,
            },
        }
    }
}

fn bits(bytes: u32) -> u128 {
    u128::from(bytes) * 8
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
            let first = member.offset;
            let past = first.saturating_add(field.bytes.into());
            let widest = u64::from(types.target().register_size());
            for unit in [types.size(member.ty).min(widest), 1, 2, 4, widest] {
                let at = first - first % unit;
                if at >= start && (past..=end).contains(&at.saturating_add(unit)) {
                    field.shift += (first - at) as u8 * 8;
                    field.bytes = unit as u8;
                    member.offset = at;
                    break;
                }
            }
        }
        if kind == RecordKind::Struct {
            end = start;
        }
    }
}
