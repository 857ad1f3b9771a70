//! Calling conventions: which registers and which stack space carry the arguments and the result of a call.
//!
//! A call in the IR says what it passes, and not where. The target's [`Convention`] cuts each value into [`Piece`]s, one
//! to a register, and [`Arguments`] hands out registers until they run out, and then stack space.
//!
//! ```c
//! void f(struct { double x; int n; } s, char *p);    // On x86-64, s is in xmm0 and edi, and p in rsi.
//! ```

pub mod aapcs64;
pub mod microsoft;
pub mod system_v;

use quad_target::{Processor, Target};

use crate::{Anatomy, Layout, Passing, Signature, Type};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Convention {
    /// For x86-64.
    SystemV,
    /// For AArch64.
    Aapcs64,
}

impl Convention {
    #[inline]
    pub fn of(target: Target) -> Convention {
        match target.processor {
            Processor::X86_64 => Convention::SystemV,
            Processor::Aarch64 => Convention::Aapcs64,
        }
    }

    /// The layout with which an object is passed. `member_align` is the strictest alignment among its members.
    pub fn layout(self, anatomy: &Anatomy, align: u32, member_align: u32) -> Layout {
        match self {
            Convention::SystemV => system_v::layout(anatomy, align),
            Convention::Aapcs64 => aapcs64::layout(anatomy, align, member_align),
        }
    }

    /// Whether the caller makes a copy of an argument, and passes the address of that.
    pub fn is_by_reference(self, passing: &Passing) -> bool {
        self == Convention::Aapcs64 && aapcs64::is_by_reference(passing)
    }

    /// The scalars that, as arguments of their own, would go where these pieces of an aggregate do.
    pub(crate) fn as_scalars(self, passing: &Passing, pieces: Pieces) -> Pieces {
        if self == Convention::Aapcs64 && aapcs64::starts_at_even_register(passing) {
            return Pieces::in_a_row(&[Type::I128]);
        }
        pieces
    }

    /// The registers that a result comes back in. Without any, the caller passes an address for it.
    #[inline]
    pub fn result_pieces(self, passing: &Passing) -> Option<Pieces> {
        match self {
            Convention::SystemV => system_v::result_pieces(passing),
            Convention::Aapcs64 => aapcs64::result_pieces(passing),
        }
    }

    /// The size and alignment of an argument on the stack.
    pub fn stack_extent(self, passing: &Passing) -> (u32, u32) {
        match self {
            Convention::SystemV => system_v::stack_extent(passing),
            Convention::Aapcs64 => aapcs64::stack_extent(passing),
        }
    }

    /// The state before the first argument of a signature is placed.
    #[inline]
    pub fn arguments(self, signature: &Signature) -> Arguments {
        match self {
            Convention::SystemV => system_v::arguments(signature),
            Convention::Aapcs64 => aapcs64::arguments(),
        }
    }
}

/// The part of a value that travels in one register.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Piece {
    pub offset: u32,
    /// The bytes of the value that it holds, which may be fewer than `ty` has.
    pub size: u32,
    /// An integer or pointer takes a general register, an `f80` an x87 register, and the rest a vector register.
    pub ty: Type,
}

impl Piece {
    #[inline]
    pub fn is_integer(self) -> bool {
        self.ty.is_integer_or_pointer()
    }

    #[inline]
    fn whole(ty: Type, offset: u32) -> Piece {
        Piece {
            offset,
            size: ty.size(),
            ty,
        }
    }
}

/// A value in up to four registers. Every argument of every call makes one, so offsets and sizes are kept in bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Pieces {
    types: [Option<Type>; Pieces::MOST],
    offsets: [u8; Pieces::MOST],
    sizes: [u8; Pieces::MOST],
    count: u8,
}

impl Pieces {
    const MOST: usize = 4;

    /// Whole values, one after another.
    #[inline]
    fn in_a_row(types: &[Type]) -> Pieces {
        let mut pieces = Pieces::default();
        let mut offset = 0;
        for &ty in types {
            pieces.push(Piece::whole(ty, offset));
            offset += ty.size();
        }
        pieces
    }

    #[inline]
    fn push(&mut self, piece: Piece) {
        let index = usize::from(self.count);
        self.types[index] = Some(piece.ty);
        self.offsets[index] = piece.offset as u8;
        self.sizes[index] = piece.size as u8;
        self.count += 1;
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Piece> {
        (0..Pieces::MOST).map_while(move |index| {
            Some(Piece {
                ty: self.types[index]?,
                offset: self.offsets[index].into(),
                size: self.sizes[index].into(),
            })
        })
    }

    /// How many general registers it takes, and how many others.
    #[inline]
    pub fn counts(self) -> (u8, u8) {
        let integers = self.iter().filter(|piece| piece.is_integer()).count() as u8;
        (integers, self.count - integers)
    }
}

/// Where one argument goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Location {
    /// Each piece takes the next register of its kind, counting from these places in the ABI's two sequences.
    Registers {
        pieces: Pieces,
        integer: u8,
        vector: u8,
    },
    /// This far above the stack pointer at the call.
    Stack(u64),
}

/// Hands out registers and stack space to the parameters of one signature, in order.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Arguments {
    convention: Convention,
    is_microsoft: bool,
    pub integers_used: u8,
    pub vectors_used: u8,
    pub stack_size: u64,
    pub stack_align: u32,
}

impl Arguments {
    /// Finds room for the next argument.
    #[inline]
    pub fn place(&mut self, passing: &Passing) -> Location {
        match self.convention {
            Convention::SystemV if self.is_microsoft => microsoft::place(self, passing),
            Convention::SystemV => system_v::place(self, passing),
            Convention::Aapcs64 => aapcs64::place(self, passing),
        }
    }

    /// Takes room on the stack.
    fn push(&mut self, (size, align): (u32, u32)) -> Location {
        let offset = self.stack_size.next_multiple_of(align.into());
        self.stack_size = offset + u64::from(size);
        self.stack_align = self.stack_align.max(align);
        Location::Stack(offset)
    }
}
