//! The types of values. Integers have no sign; operations do.

use quad_base::named_enum;

named_enum! {
    pub enum Type {
        /// The type of an instruction that has no result.
        Void = "void",
        I8 = "i8",
        I16 = "i16",
        I32 = "i32",
        I64 = "i64",
        I128 = "i128",
        Ptr = "ptr",
        F16 = "f16",
        F32 = "f32",
        F64 = "f64",
        /// The x87's extended format. Loads and stores touch ten of its sixteen bytes.
        F80 = "f80",
        F128 = "f128",
        /// Eight bytes whose lanes each operation names for itself.
        V64 = "v64",
        V128 = "v128",
        /// A constant of one of these repeats its sixteen bytes.
        V256 = "v256",
        V512 = "v512",
        /// One bit for each lane, in a register of AVX-512. Without AVX-512 BW, only the low sixteen are kept.
        Mask = "mask",
    }
}

impl Type {
    /// The size in memory, which is also the natural alignment.
    #[inline]
    pub fn size(self) -> u32 {
        match self {
            Type::Void => 0,
            Type::I8 => 1,
            Type::I16 | Type::F16 => 2,
            Type::I32 | Type::F32 => 4,
            Type::I64 | Type::Ptr | Type::F64 | Type::V64 | Type::Mask => 8,
            Type::I128 | Type::F80 | Type::F128 | Type::V128 => 16,
            Type::V256 => 32,
            Type::V512 => 64,
        }
    }

    /// The bits that make up the value.
    #[inline]
    pub fn bits(self) -> u32 {
        if self == Type::F80 {
            80
        } else {
            self.size() * 8
        }
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(
            self,
            Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::I128
        )
    }

    #[inline]
    pub fn is_integer_or_pointer(self) -> bool {
        self.is_integer() || self == Type::Ptr
    }

    #[inline]
    pub fn is_float(self) -> bool {
        matches!(
            self,
            Type::F16 | Type::F32 | Type::F64 | Type::F80 | Type::F128
        )
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self, Type::V64 | Type::V128 | Type::V256 | Type::V512)
    }

    /// The vector that fills a register of this size.
    #[inline]
    pub fn vector_of_size(size: u64) -> Option<Type> {
        match size {
            16 => Some(Type::V128),
            32 => Some(Type::V256),
            64 => Some(Type::V512),
            _ => None,
        }
    }

    #[inline]
    pub fn integer_of_size(size: u64) -> Option<Type> {
        match size {
            1 => Some(Type::I8),
            2 => Some(Type::I16),
            4 => Some(Type::I32),
            8 => Some(Type::I64),
            16 => Some(Type::I128),
            _ => None,
        }
    }
}
