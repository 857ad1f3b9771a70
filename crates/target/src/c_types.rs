//! What the C standard leaves to the implementation about its types.

/// One target's choices. Sizes are in bytes, and each scalar is aligned to its size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CTypes {
    pub short_size: u32,
    pub int_size: u32,
    pub long_size: u32,
    pub long_long_size: u32,
    pub pointer_size: u32,
    /// Whether plain `char` is signed, unless a flag says otherwise.
    pub char_is_signed: bool,
    pub long_double: FloatFormat,
    /// The alignment of `max_align_t`, which `__attribute__((aligned))` gives too.
    pub largest_align: u32,
    /// A vector or a `_BitInt` is aligned to its size, up to these.
    pub largest_vector_align: u32,
    pub largest_bit_int_align: u32,
    /// A variable that is an array of at least this many bytes is aligned to that many.
    pub large_array_align: u32,
    /// Whether a bit-field without a name aligns its record, as a named one does.
    pub padding_aligns_records: bool,
    pub size_t: Integer,
    pub ptrdiff_t: Integer,
    pub wchar_t: Integer,
    pub wint_t: Integer,
    pub intmax_t: Integer,
    pub int64_t: Integer,
    pub int_fast16_t: Integer,
    pub int_fast32_t: Integer,
    pub va_list: VaList,
}

impl CTypes {
    #[inline]
    pub const fn size_of(&self, rank: Rank) -> u32 {
        match rank {
            Rank::Char => 1,
            Rank::Short => self.short_size,
            Rank::Int => self.int_size,
            Rank::Long => self.long_size,
            Rank::LongLong => self.long_long_size,
        }
    }
}

/// A standard integer type without its sign (C23 6.3.1.1).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Char,
    Short,
    Int,
    Long,
    LongLong,
}

/// A standard integer type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Integer {
    pub rank: Rank,
    pub is_signed: bool,
}

impl Integer {
    pub const fn signed(rank: Rank) -> Integer {
        Integer {
            rank,
            is_signed: true,
        }
    }

    pub const fn unsigned(rank: Rank) -> Integer {
        Integer {
            rank,
            is_signed: false,
        }
    }
}

/// How `long double` is represented. `float` and `double` are IEEE 754's binary32 and binary64 everywhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FloatFormat {
    /// The x87's 80 bits, padded to 16 bytes.
    X87Extended,
    /// IEEE 754's binary128.
    Binary128,
}

impl FloatFormat {
    pub const fn size(self) -> u32 {
        match self {
            FloatFormat::X87Extended | FloatFormat::Binary128 => 16,
        }
    }
}

/// The shape of `va_list`: a struct, or an array of one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct VaList {
    pub tag: &'static str,
    pub members: &'static [(&'static str, VaListMember)],
    /// An array is passed by its address, so a callee moves its caller's list on.
    pub is_array: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VaListMember {
    Integer(Integer),
    /// `void *`
    Pointer,
}
