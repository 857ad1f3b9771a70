//! Where the System V ABI for x86-64 puts arguments and results (its section 3.2.3). Darwin follows it too.

mod classes;

pub use classes::layout;

use self::classes::Class;
use super::{Arguments, Convention, Location, Piece, Pieces};
use crate::{Layout, Passing, Signature, Type};

pub const INTEGER_REGISTERS: u8 = 6;
pub const VECTOR_REGISTERS: u8 = 8;

/// The offsets of the members of a `va_list`, and the shape of the register save area that it points to.
pub mod va_list {
    pub const INTEGER_OFFSET: i32 = 0;
    pub const VECTOR_OFFSET: i32 = 4;
    pub const OVERFLOW_AREA: i32 = 8;
    pub const SAVE_AREA: i32 = 16;
    /// The save area holds the integer registers, and then the vector registers.
    pub const INTEGERS_END: u32 = 48;
    pub const VECTORS_END: u32 = 176;
}

/// The registers that a result comes back in. Without any, the caller passes an address for it.
#[inline]
pub fn result_pieces(passing: &Passing) -> Option<Pieces> {
    Some(match *passing {
        Passing::Scalar(Type::Void) => Pieces::default(),
        Passing::Scalar(Type::I128) => pair(Type::I64, Type::I64),
        Passing::Scalar(ty) => single(ty),
        Passing::Tuple(tuple) => match *tuple.as_slice() {
            [first, second] => pair(first, second),
            _ => return None,
        },
        Passing::Aggregate(ref layout) => aggregate_pieces(layout)?,
    })
}

/// The registers that an argument takes, if enough are left. Without any, it goes on the stack.
#[inline]
pub fn argument_pieces(passing: &Passing) -> Option<Pieces> {
    let pieces = result_pieces(passing)?;
    // The x87's registers carry only results.
    if pieces.iter().any(|piece| piece.ty == Type::F80) {
        return None;
    }
    Some(pieces)
}

#[inline]
fn single(ty: Type) -> Pieces {
    let mut pieces = Pieces::default();
    pieces.push(Piece::whole(ty, 0));
    pieces
}

#[inline]
fn pair(first: Type, second: Type) -> Pieces {
    let mut pieces = single(first);
    pieces.push(Piece::whole(second, first.size().max(8)));
    pieces
}

fn aggregate_pieces(layout: &Layout) -> Option<Pieces> {
    let first_type = layout.fields.first().map(|field| field.ty);
    if layout.is_complex && first_type == Some(Type::F80) {
        return Some(pair(Type::F80, Type::F80));
    }
    if let [only] = layout.fields[..]
        && only.ty.size() > 16
        && only.ty.size() == layout.size
        && !layout.is_in_memory
    {
        return Some(single(only.ty));
    }
    if layout.size > 16 || layout.is_in_memory {
        return None;
    }
    Some(match classes::of_fields(&layout.fields)? {
        [Class::X87, Class::X87Up] => single(Type::F80),
        [Class::Sse, Class::SseUp] => {
            let is_float = layout.fields.iter().all(|field| field.ty == Type::F128);
            single(if is_float { Type::F128 } else { Type::V128 })
        }
        [low, high] => {
            let mut pieces = Pieces::default();
            for (offset, class) in [(0, low), (8, high)] {
                if let Some(piece) = eightbyte(layout, offset, class) {
                    pieces.push(piece);
                }
            }
            pieces
        }
    })
}

/// Gives an eightbyte the type of the field that fills it where there is one, so that the two can be one value.
fn eightbyte(layout: &Layout, offset: u32, class: Class) -> Option<Piece> {
    let fields = || {
        layout
            .fields
            .iter()
            .filter(|field| field.offset < offset + 8)
    };
    let used = fields()
        .map(|field| (field.offset + field.ty.size()).saturating_sub(offset))
        .max()?;
    let size = used
        .next_power_of_two()
        .min(8)
        .min(layout.size.checked_sub(offset)?);
    let is_pointer = fields().any(|field| field.offset == offset && field.ty == Type::Ptr);
    let ty = match (class, size) {
        (Class::Empty, _) => return None,
        (Class::Integer, _) if is_pointer => Type::Ptr,
        (Class::Integer, ..=4) => Type::I32,
        (Class::Integer, _) => Type::I64,
        (_, ..=4) => Type::F32,
        _ => Type::F64,
    };
    Some(Piece { offset, size, ty })
}

/// The state before the first argument. The first integer register is set aside if the result needs an address.
#[inline]
pub fn arguments(signature: &Signature) -> Arguments {
    let has_address =
        signature.has_aggregate_result() && result_pieces(&signature.result).is_none();
    let mut arguments = Arguments {
        convention: Convention::SystemV,
        is_microsoft: signature.is_microsoft,
        integers_used: has_address.into(),
        vectors_used: 0,
        stack_size: 0,
        stack_align: 16,
    };
    if signature.is_microsoft {
        super::microsoft::start(&mut arguments);
    }
    arguments
}

#[inline]
pub(super) fn place(arguments: &mut Arguments, passing: &Passing) -> Location {
    if let Some(pieces) = argument_pieces(passing) {
        let integer = arguments.integers_used;
        let vector = arguments.vectors_used;
        let (integers, vectors) = pieces.counts();
        if integer + integers <= INTEGER_REGISTERS && vector + vectors <= VECTOR_REGISTERS {
            arguments.integers_used += integers;
            arguments.vectors_used += vectors;
            return Location::Registers {
                pieces,
                integer,
                vector,
            };
        }
    }
    arguments.push(stack_extent(passing))
}

/// The size and alignment of an argument on the stack.
pub fn stack_extent(passing: &Passing) -> (u32, u32) {
    let (size, align) = match passing {
        Passing::Aggregate(layout) => (layout.size, layout.align),
        scalar => (scalar.value_type().size(), scalar.value_type().size()),
    };
    (size.next_multiple_of(8), align.max(8))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::Field;
    use crate::Type::*;

    fn aggregate(size: u32, fields: &[(u32, Type)]) -> Passing {
        let align = fields.iter().map(|(_, ty)| ty.size()).max().unwrap_or(1);
        let fields = fields
            .iter()
            .map(|&(offset, ty)| Field { offset, ty })
            .collect();
        Passing::Aggregate(Arc::new(Layout {
            size,
            align,
            argument_align: align,
            fields,
            is_complex: false,
            is_in_memory: false,
        }))
    }

    fn shape(size: u32, fields: &[(u32, Type)]) -> Option<Vec<(Type, u32)>> {
        Some(
            result_pieces(&aggregate(size, fields))?
                .iter()
                .map(|piece| (piece.ty, piece.size))
                .collect(),
        )
    }

    #[test]
    fn eightbytes_take_the_class_of_their_fields() {
        assert_eq!(shape(0, &[]), Some(vec![]));
        assert_eq!(shape(3, &[(0, I8), (1, I8), (2, I8)]), Some(vec![(I32, 3)]));
        assert_eq!(
            shape(12, &[(0, F32), (4, I32), (8, F32)]),
            Some(vec![(I64, 8), (F32, 4)])
        );
        assert_eq!(
            shape(16, &[(0, Ptr), (8, I16)]),
            Some(vec![(Ptr, 8), (I32, 2)])
        );
        assert_eq!(
            shape(16, &[(0, V128), (0, I64)]),
            Some(vec![(I64, 8), (F64, 8)])
        );
        assert_eq!(shape(16, &[(0, I8)]), Some(vec![(I32, 1)]));
    }

    #[test]
    fn large_misaligned_and_mixed_x87_aggregates_go_in_memory() {
        assert_eq!(shape(24, &[(0, I64), (8, I64), (16, I64)]), None);
        assert_eq!(shape(5, &[(0, I8), (1, I32)]), None);
        assert_eq!(shape(16, &[(0, F80), (0, I32)]), None);
        assert_eq!(shape(16, &[(0, F80)]), Some(vec![(F80, 16)]));
        assert_eq!(argument_pieces(&aggregate(16, &[(0, F80)])), None);
    }

    #[test]
    fn an_argument_is_never_split_between_registers_and_the_stack() {
        let mut arguments = arguments(&Signature::scalar(&[], Void));
        for _ in 0..5 {
            arguments.place(&Passing::Scalar(I64));
        }
        assert_eq!(
            arguments.place(&aggregate(12, &[(0, I32), (4, I32), (8, I32)])),
            Location::Stack(0)
        );
        assert!(matches!(
            arguments.place(&Passing::Scalar(I32)),
            Location::Registers { integer: 5, .. }
        ));
        assert_eq!(arguments.place(&Passing::Scalar(I32)), Location::Stack(16));
        assert_eq!(arguments.place(&Passing::Scalar(I128)), Location::Stack(32));
    }
}
