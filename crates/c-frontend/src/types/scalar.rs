//! The arithmetic types, with their sizes under the LP64 model.

use quad_ir::Type;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum IntKind {
    Bool,
    Char {
        is_signed: bool,
    },
    SChar,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    LongLong,
    ULongLong,
    Int128,
    UInt128,
    /// A `_BitInt`, or the value of a bit-field that is wider than `int` and narrower than its type.
    Precise {
        width: u8,
        is_signed: bool,
    },
}

impl IntKind {
    #[inline]
    pub fn is_signed(self) -> bool {
        use IntKind::*;
        match self {
            Char { is_signed } | Precise { is_signed, .. } => is_signed,
            SChar | Short | Int | Long | LongLong | Int128 => true,
            Bool | UChar | UShort | UInt | ULong | ULongLong | UInt128 => false,
        }
    }

    /// The bits that hold the value and its sign.
    #[inline]
    pub fn width(self) -> u32 {
        use IntKind::*;
        match self {
            Bool => 1,
            Char { .. } | SChar | UChar => 8,
            Short | UShort => 16,
            Int | UInt => 32,
            Long | ULong | LongLong | ULongLong => 64,
            Int128 | UInt128 => 128,
            Precise { width, .. } => width.into(),
        }
    }

    #[inline]
    pub fn ir_type(self) -> Type {
        match self.width() {
            ..=8 => Type::I8,
            9..=16 => Type::I16,
            17..=32 => Type::I32,
            33..=64 => Type::I64,
            _ => Type::I128,
        }
    }

    pub fn is_precise(self) -> bool {
        matches!(self, IntKind::Precise { .. })
    }

    /// Orders the types as the conversion ranks of C23 6.3.1.1 do.
    #[inline]
    pub fn rank(self) -> (u32, u8) {
        let among_equals = match self {
            IntKind::Precise { .. } => 0,
            IntKind::LongLong | IntKind::ULongLong => 2,
            _ => 1,
        };
        (self.width(), among_equals)
    }

    pub fn to_unsigned(self) -> IntKind {
        use IntKind::*;
        match self {
            Char { .. } | SChar => UChar,
            Short => UShort,
            Int => UInt,
            Long => ULong,
            LongLong => ULongLong,
            Int128 => UInt128,
            Precise { width, .. } => Precise {
                width,
                is_signed: false,
            },
            unsigned => unsigned,
        }
    }

    pub fn of_size(size: u64, is_signed: bool) -> Option<IntKind> {
        use IntKind::*;
        let signed = [SChar, Short, Int, Long, Int128]
            .into_iter()
            .find(|kind| u64::from(kind.width()) == size * 8)?;
        Some(if is_signed {
            signed
        } else {
            signed.to_unsigned()
        })
    }

    /// `value` modulo this type's range. An `unsigned __int128` keeps its bits.
    #[inline]
    pub fn wrap(self, value: i128) -> i128 {
        let spare = 128 - self.width();
        if self.is_signed() {
            (value << spare) >> spare
        } else {
            ((value as u128) << spare >> spare) as i128
        }
    }

    pub fn holds(self, value: i128) -> bool {
        self.wrap(value) == value && (self.is_signed() || value >= 0)
    }

    pub fn name(self) -> String {
        use IntKind::*;
        String::from(match self {
            Bool => "_Bool",
            Char { .. } => "char",
            SChar => "signed char",
            UChar => "unsigned char",
            Short => "short",
            UShort => "unsigned short",
            Int => "int",
            UInt => "unsigned int",
            Long => "long",
            ULong => "unsigned long",
            LongLong => "long long",
            ULongLong => "unsigned long long",
            Int128 => "__int128",
            UInt128 => "unsigned __int128",
            Precise { width, is_signed } => {
                return format!(
                    "{}_BitInt({width})",
                    if is_signed { "" } else { "unsigned " }
                );
            }
        })
    }
}

/// Of two operands' types, the later one in this list wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum FloatKind {
    Float16,
    Float,
    Float32,
    Float32x,
    Double,
    Float64,
    Float64x,
    LongDouble,
    Float128,
}

/// Each type with its name, the suffix of its constants, and its format.
const FLOATS: [(FloatKind, &str, &str, Type); 9] = [
    (FloatKind::Float16, "_Float16", "f16", Type::F16),
    (FloatKind::Float, "float", "f", Type::F32),
    (FloatKind::Float32, "_Float32", "f32", Type::F32),
    (FloatKind::Float32x, "_Float32x", "f32x", Type::F64),
    (FloatKind::Double, "double", "", Type::F64),
    (FloatKind::Float64, "_Float64", "f64", Type::F64),
    (FloatKind::Float64x, "_Float64x", "f64x", Type::F80),
    (FloatKind::LongDouble, "long double", "l", Type::F80),
    (FloatKind::Float128, "_Float128", "f128", Type::F128),
];

impl FloatKind {
    pub fn all() -> impl Iterator<Item = FloatKind> {
        FLOATS.iter().map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        FLOATS[self as usize].1
    }

    /// What ends the type's constants and the names of its library functions.
    pub fn suffix(self) -> &'static str {
        FLOATS[self as usize].2
    }

    pub fn with_suffix(suffix: &str) -> Option<FloatKind> {
        match suffix {
            "q" => Some(FloatKind::Float128),
            "w" => Some(FloatKind::LongDouble),
            _ => FloatKind::all().find(|kind| kind.suffix() == suffix),
        }
    }

    #[inline]
    pub fn ir_type(self) -> Type {
        FLOATS[self as usize].3
    }
}
