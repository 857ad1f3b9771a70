//! The arithmetic types. Their widths and formats come from the target.

use quad_ir::Type;

/// Where the target has a say in a type, the variant holds the answer: a sign, or a width in bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum IntKind {
    Bool,
    Char {
        is_signed: bool,
    },
    SChar,
    UChar,
    Short(u8),
    UShort(u8),
    Int(u8),
    UInt(u8),
    Long(u8),
    ULong(u8),
    LongLong(u8),
    ULongLong(u8),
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
            SChar | Short(_) | Int(_) | Long(_) | LongLong(_) | Int128 => true,
            Bool | UChar | UShort(_) | UInt(_) | ULong(_) | ULongLong(_) | UInt128 => false,
        }
    }

    /// The bits that hold the value and its sign.
    #[inline]
    pub fn width(self) -> u32 {
        use IntKind::*;
        match self {
            Bool => 1,
            Char { .. } | SChar | UChar => 8,
            Short(width) | UShort(width) | Int(width) | UInt(width) => width.into(),
            Long(width) | ULong(width) | LongLong(width) | ULongLong(width) => width.into(),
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
            IntKind::Long(_) | IntKind::ULong(_) => 2,
            IntKind::LongLong(_) | IntKind::ULongLong(_) => 3,
            _ => 1,
        };
        (self.width(), among_equals)
    }

    pub fn to_unsigned(self) -> IntKind {
        use IntKind::*;
        match self {
            Char { .. } | SChar => UChar,
            Short(width) => UShort(width),
            Int(width) => UInt(width),
            Long(width) => ULong(width),
            LongLong(width) => ULongLong(width),
            Int128 => UInt128,
            Precise { width, .. } => Precise {
                width,
                is_signed: false,
            },
            unsigned => unsigned,
        }
    }

    /// Whether the integer promotions make an `int` of it (C17 6.3.1.1).
    #[inline]
    pub fn is_promoted(self) -> bool {
        use IntKind::*;
        matches!(
            self,
            Bool | Char { .. } | SChar | UChar | Short(_) | UShort(_)
        )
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

    /// The lowest and highest values, of a type that has at most 64 bits.
    #[inline]
    pub fn range(self) -> (i128, i128) {
        let count = 1 << self.width();
        if self.is_signed() {
            (-count / 2, count / 2 - 1)
        } else {
            (0, count - 1)
        }
    }

    pub fn name(self) -> String {
        use IntKind::*;
        String::from(match self {
            Bool => "_Bool",
            Char { .. } => "char",
            SChar => "signed char",
            UChar => "unsigned char",
            Short(_) => "short",
            UShort(_) => "unsigned short",
            Int(_) => "int",
            UInt(_) => "unsigned int",
            Long(_) => "long",
            ULong(_) => "unsigned long",
            LongLong(_) => "long long",
            ULongLong(_) => "unsigned long long",
            Int128 => "__int128",
            UInt128 => "unsigned __int128",
            Precise { width, is_signed } => {
                let sign = if is_signed { "" } else { "unsigned " };
                return format!("{sign}_BitInt({width})");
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

/// Each type with its name, the suffix of its constants, and its format unless the target chooses that.
const FLOATS: [(FloatKind, &str, &str, Option<Type>); 9] = [
    (FloatKind::Float16, "_Float16", "f16", Some(Type::F16)),
    (FloatKind::Float, "float", "f", Some(Type::F32)),
    (FloatKind::Float32, "_Float32", "f32", Some(Type::F32)),
    (FloatKind::Float32x, "_Float32x", "f32x", Some(Type::F64)),
    (FloatKind::Double, "double", "", Some(Type::F64)),
    (FloatKind::Float64, "_Float64", "f64", Some(Type::F64)),
    (FloatKind::Float64x, "_Float64x", "f64x", None),
    (FloatKind::LongDouble, "long double", "l", None),
    (FloatKind::Float128, "_Float128", "f128", Some(Type::F128)),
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
    pub(super) fn fixed_format(self) -> Option<Type> {
        FLOATS[self as usize].3
    }
}

/// Of two operands' types, the later one in this list wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DecimalKind {
    Decimal32,
    Decimal64,
    Decimal128,
}

impl DecimalKind {
    pub fn name(self) -> &'static str {
        ["_Decimal32", "_Decimal64", "_Decimal128"][self as usize]
    }

    /// The type of the IR that holds its bits, and is passed in the same way.
    pub fn carrier(self) -> Type {
        [Type::F32, Type::F64, Type::F128][self as usize]
    }
}
