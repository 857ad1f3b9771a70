//! What calls pass and return. The back end applies the ABI, so this is the same for every processor and the VM.

use std::sync::Arc;

use quad_base::define_id;

use crate::Type;

define_id! { pub struct SignatureId; }
define_id! { pub struct LayoutId; }

/// The shape of a function, or of one call, which then lists its variable arguments too.
///
/// The values that a call passes and the entry block receives are, in order: the address for an aggregate result,
/// one value for each parameter, and the static chain.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<Passing>,
    /// A call with an aggregate result has the type `void`, and writes the result to the address that it is given.
    /// Nothing else can reach that memory during the call.
    pub result: Passing,
    /// How many parameters are fixed, if the callee takes variable arguments or has no prototype.
    pub fixed_params: Option<u32>,
    /// A nested function gets a pointer to the variables that it captures.
    pub has_static_chain: bool,
    /// The callee takes all its arguments on the stack, and changes no register but that of its result. So a call that is
    /// seldom made costs the code around it nothing.
    pub spares_registers: bool,
    /// It follows Microsoft's convention for x86-64, in which each argument is one word.
    pub is_microsoft: bool,
}

impl Signature {
    /// The signature of a function that takes and returns scalars.
    pub fn scalar(params: &[Type], result: Type) -> Signature {
        let params = params.iter().map(|&ty| Passing::Scalar(ty)).collect();
        Signature {
            params,
            result: Passing::Scalar(result),
            fixed_params: None,
            has_static_chain: false,
            spares_registers: false,
            is_microsoft: false,
        }
    }

    pub fn has_aggregate_result(&self) -> bool {
        matches!(self.result, Passing::Aggregate(_))
    }

    /// Whether a call passes and expects what a definition takes and gives. One that is never made need not.
    pub fn agrees_with(&self, definition: &Signature) -> bool {
        self.params == definition.params
            && self.result == definition.result
            && self.is_microsoft == definition.is_microsoft
            && self.has_static_chain == definition.has_static_chain
    }

    /// The type of a call instruction.
    pub fn result_type(&self) -> Type {
        if let Passing::Scalar(ty) = self.result {
            ty
        } else {
            Type::Void
        }
    }

    /// The types of the values that a call passes and the entry block receives.
    pub fn value_types(&self) -> impl Iterator<Item = Type> {
        let result = self.has_aggregate_result().then_some(Type::Ptr);
        let chain = self.has_static_chain.then_some(Type::Ptr);
        result
            .into_iter()
            .chain(self.params.iter().map(Passing::value_type))
            .chain(chain)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Passing {
    /// Never `i8` or `i16`, which are passed as `i32`.
    Scalar(Type),
    /// The caller gives the object's address, and the callee gets the address of a copy of its own.
    Aggregate(Arc<Layout>),
    /// Several scalar results, which only [`split_aggregates`](crate::split_aggregates) makes. The call has the type
    /// `void`, [`Op::Output`](crate::Op::Output) names each result, and a return holds them all.
    Tuple(Tuple),
}

/// From two to four types.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tuple {
    types: [Type; 4],
    count: u8,
}

impl Tuple {
    pub fn new(given: &[Type]) -> Option<Tuple> {
        let mut types = [Type::Void; 4];
        types.get_mut(..given.len())?.copy_from_slice(given);
        let count = given.len() as u8;
        (count >= 2).then_some(Tuple { types, count })
    }

    #[inline]
    pub fn as_slice(&self) -> &[Type] {
        &self.types[..self.count.into()]
    }
}

impl Passing {
    pub fn value_type(&self) -> Type {
        if let Passing::Scalar(ty) = self {
            *ty
        } else {
            Type::Ptr
        }
    }
}

/// What an ABI needs to know about a struct, union, complex number or vector.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Layout {
    pub size: u32,
    pub align: u32,
    /// The alignment that the ABI goes by, which may leave out what an attribute asks of the whole.
    pub argument_align: u32,
    /// Every scalar inside, if it is small enough for registers. They may overlap or be misaligned.
    /// A bit-field is an `i8` for each byte that it touches. Where the ABI goes by more than the scalars, these are
    /// stand-ins that travel as the object does; see [`Convention::layout`](crate::abi::Convention::layout).
    pub fields: Vec<Field>,
    /// The whole is one complex number.
    pub is_complex: bool,
    /// It travels in memory, whatever its fields suggest.
    pub is_in_memory: bool,
}

impl Layout {
    /// No ABI passes anything larger in registers.
    pub const LARGEST_WITH_FIELDS: u32 = 64;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Field {
    pub offset: u32,
    pub ty: Type,
}

/// How an object is put together, which is what an ABI goes by. Parts are shared, so this is a graph and no tree.
#[derive(Debug)]
pub enum Anatomy {
    Scalar(Type),
    Complex(Type),
    Vector {
        lane: Type,
        size: u32,
    },
    /// The bytes that a bit-field touches.
    Bits {
        size: u32,
    },
    /// Its size may be zero.
    Array {
        element: Arc<Anatomy>,
        size: u32,
    },
    /// A struct or union, with the offset of each member.
    Record {
        members: Vec<(u32, Arc<Anatomy>)>,
        size: u32,
    },
    /// Something larger than [`Layout::LARGEST_WITH_FIELDS`].
    Large {
        size: u32,
    },
}

impl Anatomy {
    pub fn size(&self) -> u32 {
        match *self {
            Anatomy::Scalar(ty) => ty.size(),
            Anatomy::Complex(part) => 2 * part.size(),
            Anatomy::Vector { size, .. }
            | Anatomy::Bits { size }
            | Anatomy::Array { size, .. }
            | Anatomy::Record { size, .. }
            | Anatomy::Large { size } => size,
        }
    }
}
