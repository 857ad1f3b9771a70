//! What a caller and its callee agree on. The stack grows downwards.
//!
//! ```text
//!            the caller's frame, down to its SP
//!            variable arguments
//! BP + 48    the result
//! BP + 0     the header
//!            parameters, locals, temporaries
//! SP
//! ```

use std::hash::{Hash, Hasher};

use quad_ir::{Passing, Signature, Type};

use super::Extent;

pub const CALLER_BP: i32 = 0;
/// The PC of the call.
pub const CALLER_PC: i32 = 8;
/// Where the caller's machine code goes on.
pub const RESUME: i32 = 16;
/// Used only by a function whose SP moves.
pub const SP: i32 = 24;
/// A nested function's pointer to the variables that it captures.
pub const CHAIN: i32 = 32;
pub const RESULT: i32 = 48;

/// What BP and SP are multiples of.
pub const ALIGN: u32 = 16;
pub const VA_LIST_SIZE: u32 = 24;
/// A frame takes at most this many times its [cost](super::Body::stack_cost).
pub const SIZE_PER_COST: u64 = 16;

#[inline]
pub fn address(bp: u64, offset: i32) -> u64 {
    bp.wrapping_add_signed(offset.into())
}

pub fn size_of(passing: &Passing) -> u32 {
    match passing {
        Passing::Scalar(ty) => ty.size(),
        Passing::Aggregate(layout) => layout.size,
        Passing::Pair(..) => 16,
    }
}

/// How far below the caller's SP the callee's BP is, leaving variable arguments aside.
pub fn linkage_size(signature: &Signature) -> u32 {
    RESULT as u32 + size_of(&signature.result).max(1).next_multiple_of(ALIGN)
}

/// Where each parameter is, and after those the `va_list` of a function that takes variable arguments.
pub fn parameters(signature: &Signature) -> impl Iterator<Item = Extent> {
    let list = signature.fixed_params.map(|_| VA_LIST_SIZE);
    signature
        .params
        .iter()
        .map(size_of)
        .chain(list)
        .scan(0_u32, |used, size| {
            *used = (*used + size.max(1)).next_multiple_of(if size.is_multiple_of(ALIGN) {
                ALIGN
            } else {
                8
            });
            Some(Extent {
                offset: -(*used as i32),
                size,
            })
        })
}

/// What matters about a parameter when a call meets a definition. Pointers mix with integers of their size.
#[derive(Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Scalar(Type),
    Bytes(u32),
}

impl Class {
    pub fn of(passing: &Passing) -> Class {
        match passing {
            Passing::Scalar(Type::Ptr) => Class::Scalar(Type::I64),
            Passing::Scalar(ty) => Class::Scalar(*ty),
            _ => Class::Bytes(size_of(passing)),
        }
    }
}

/// A number that is the same for two signatures if their parameters and results are in the same places and forms.
/// It is never zero.
pub fn shape(signature: &Signature) -> u32 {
    let mut hasher = rustc_hash::FxHasher::default();
    signature
        .params
        .iter()
        .chain([&signature.result])
        .for_each(|passing| Class::of(passing).hash(&mut hasher));
    signature.params.len().hash(&mut hasher);
    (hasher.finish() as u32).max(1)
}
