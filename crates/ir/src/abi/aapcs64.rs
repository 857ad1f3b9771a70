//! Where the procedure call standard for AArch64 puts arguments and results (its sections 6.8 and 6.9).
//!
//! ```c
//! struct { float x, y, z; }      // homogeneous: one vector register for each member
//! struct { float x; int n[2]; }  // at most 16 bytes: two general registers
//! struct { long a, b, c; }       // any other: the address of a copy
//! ```
//!
//! Variable arguments go as fixed ones do. A result goes where it would as the first argument, but the
//! address for a large one has a register of its own.

use std::collections::HashMap;

use quad_base::limits::with_stack;

use super::{Arguments, Convention, Location, Piece, Pieces};
use crate::{Anatomy, Field, Layout, Passing, Type};

/// The registers for arguments, in each class.
pub const REGISTERS: u8 = 8;

/// The offsets of the members of a `va_list`.
pub mod va_list {
    pub const STACK: i32 = 0;
    pub const INTEGERS_TOP: i32 = 8;
    pub const VECTORS_TOP: i32 = 16;
    pub const INTEGER_OFFSET: i32 = 24;
    pub const VECTOR_OFFSET: i32 = 28;
}

/// What a homogeneous aggregate is made of. Vectors of one size are alike, whatever their lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Member {
    /// It has no members yet.
    Any,
    Float(Type),
    Vector(u32),
}

/// Parts are shared, so each is judged once.
type Verdicts = HashMap<*const Anatomy, Option<Member>>;

/// The one kind of member that fills an object, with no padding, if there is one.
fn sole_member(anatomy: &Anatomy, verdicts: &mut Verdicts) -> Option<Member> {
    match *anatomy {
        Anatomy::Scalar(ty) | Anatomy::Complex(ty) if ty.is_float() => Some(Member::Float(ty)),
        Anatomy::Vector {
            size: size @ (8 | 16),
            ..
        } => Some(Member::Vector(size)),
        Anatomy::Array {
            ref element,
            size: 1..,
        } => with_stack(|| sole_member(element, verdicts)),
        Anatomy::Array {
            ref element,
            size: 0,
        } if element.size() == 0 => Some(Member::Any),
        Anatomy::Record { ref members, size } => {
            if let Some(&known) = verdicts.get(&(anatomy as *const _)) {
                return known;
            }
            let verdict = with_stack(|| common_member(members, size, verdicts));
            verdicts.insert(anatomy, verdict);
            verdict
        }
        _ => None,
    }
}

fn common_member(
    members: &[(u32, std::sync::Arc<Anatomy>)],
    size: u32,
    verdicts: &mut Verdicts,
) -> Option<Member> {
    let mut common = Member::Any;
    let mut filled = 0;
    for (offset, member) in members {
        let own = sole_member(member, verdicts)?;
        if *offset > filled || own != common && own != Member::Any && common != Member::Any {
            return None;
        }
        if own != Member::Any {
            common = own;
        }
        filled = filled.max(offset + member.size());
    }
    (filled == size).then_some(common)
}

fn is_pointer_at(anatomy: &Anatomy, at: u32) -> bool {
    match anatomy {
        Anatomy::Scalar(ty) => *ty == Type::Ptr && at == 0,
        Anatomy::Array { element, size } => {
            at < *size && with_stack(|| is_pointer_at(element, at % element.size()))
        }
        Anatomy::Record { members, .. } => {
            let holds = |(offset, member): &&(u32, std::sync::Arc<Anatomy>)| {
                (*offset..offset + member.size()).contains(&at)
            };
            let first = members.iter().find(holds);
            first.is_some_and(|(offset, member)| with_stack(|| is_pointer_at(member, at - offset)))
        }
        _ => false,
    }
}

/// Its fields are the members of a homogeneous aggregate, or else the pointers that fill a register.
pub fn layout(anatomy: &Anatomy, align: u32, argument_align: u32) -> Layout {
    let size = anatomy.size();
    let member = match sole_member(anatomy, &mut Verdicts::new()) {
        Some(Member::Float(ty)) => Some(ty),
        Some(Member::Vector(8)) => Some(Type::F64),
        Some(Member::Vector(_)) => Some(Type::V128),
        Some(Member::Any) | None => None,
    };
    let mut fields = Vec::new();
    match member {
        Some(ty) if size <= 4 * ty.size() => {
            let offsets = (0..size).step_by(ty.size() as usize);
            fields.extend(offsets.map(|offset| Field { offset, ty }));
        }
        _ if size <= 16 => {
            let offsets = [0, 8].into_iter().filter(|&at| is_pointer_at(anatomy, at));
            fields.extend(offsets.map(|offset| Field {
                offset,
                ty: Type::Ptr,
            }));
        }
        _ => {}
    }
    Layout {
        size,
        align,
        argument_align,
        fields,
        is_complex: matches!(anatomy, Anatomy::Complex(_)),
        // gcc gives no register to an argument that is a vector of floats, but too short for a vector register.
        is_in_memory: matches!(*anatomy, Anatomy::Vector { lane, size: ..8 } if lane.is_float()),
    }
}

fn is_homogeneous(layout: &Layout) -> bool {
    let Some(&Field { ty, .. }) = layout.fields.first() else {
        return false;
    };
    !ty.is_integer_or_pointer()
        && layout.fields.len() <= Pieces::MOST
        && layout.size == layout.fields.len() as u32 * ty.size()
        && layout.fields.iter().all(|field| field.ty == ty)
}

#[inline]
pub fn is_by_reference(passing: &Passing) -> bool {
    matches!(passing, Passing::Aggregate(layout) if layout.size > 16 && !is_homogeneous(layout))
}

/// Whether it takes two general registers, of which the first must be even.
#[inline]
pub fn starts_at_even_register(passing: &Passing) -> bool {
    match passing {
        Passing::Aggregate(layout) => {
            layout.size == 16 && layout.argument_align == 16 && !is_homogeneous(layout)
        }
        scalar => *scalar == Passing::Scalar(Type::I128),
    }
}

/// The registers that a result comes back in. Without any, the caller passes an address for it.
#[inline]
pub fn result_pieces(passing: &Passing) -> Option<Pieces> {
    (!is_by_reference(passing)).then(|| argument_pieces(passing))
}

/// The registers that an argument takes, if enough are left.
#[inline]
pub fn argument_pieces(passing: &Passing) -> Pieces {
    match passing {
        Passing::Scalar(Type::Void) => Pieces::default(),
        Passing::Scalar(Type::I128) => Pieces::in_a_row(&[Type::I64; 2]),
        Passing::Scalar(ty) => Pieces::in_a_row(&[*ty]),
        Passing::Tuple(tuple) => Pieces::in_a_row(tuple.as_slice()),
        Passing::Aggregate(_) if is_by_reference(passing) => Pieces::in_a_row(&[Type::Ptr]),
        Passing::Aggregate(layout) => aggregate_pieces(layout),
    }
}

fn aggregate_pieces(layout: &Layout) -> Pieces {
    let mut pieces = Pieces::default();
    if is_homogeneous(layout) {
        for field in &layout.fields {
            pieces.push(Piece::whole(field.ty, field.offset));
        }
        return pieces;
    }
    for offset in (0..layout.size).step_by(8) {
        let size = (layout.size - offset).min(8);
        let ty = match size {
            ..=4 => Type::I32,
            _ if layout.fields.contains(&Field {
                offset,
                ty: Type::Ptr,
            }) =>
            {
                Type::Ptr
            }
            _ => Type::I64,
        };
        pieces.push(Piece { offset, size, ty });
    }
    pieces
}

/// How many general and vector registers an argument uses up. It goes on the stack if fewer are left.
#[inline]
pub fn registers_needed(passing: &Passing, pieces: Pieces) -> (u8, u8) {
    match passing {
        Passing::Aggregate(layout) if layout.is_in_memory => (REGISTERS + 1, 0),
        _ => pieces.counts(),
    }
}

#[inline]
pub fn arguments() -> Arguments {
    Arguments {
        convention: Convention::Aapcs64,
        is_microsoft: false,
        integers_used: 0,
        vectors_used: 0,
        stack_size: 0,
        stack_align: 16,
    }
}

/// Once an argument has not fitted, no later one of its class gets a register.
#[inline]
pub(super) fn place(arguments: &mut Arguments, passing: &Passing) -> Location {
    let pieces = argument_pieces(passing);
    if starts_at_even_register(passing) {
        arguments.integers_used = arguments.integers_used.next_multiple_of(2);
    }
    let integer = arguments.integers_used;
    let vector = arguments.vectors_used;
    let (integers, vectors) = registers_needed(passing, pieces);
    arguments.integers_used = REGISTERS.min(integer + integers);
    arguments.vectors_used = REGISTERS.min(vector + vectors);
    if integer + integers <= REGISTERS && vector + vectors <= REGISTERS {
        return Location::Registers {
            pieces,
            integer,
            vector,
        };
    }
    arguments.push(stack_extent(passing))
}

/// The size and alignment of an argument on the stack.
pub fn stack_extent(passing: &Passing) -> (u32, u32) {
    let (size, align) = match passing {
        Passing::Aggregate(layout) if !is_by_reference(passing) => {
            (layout.size, layout.argument_align)
        }
        other => (other.value_type().size(), other.value_type().size()),
    };
    (size.next_multiple_of(8), align.clamp(8, 16))
}
