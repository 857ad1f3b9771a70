//! The keywords, and the dialects that have them.

use quad_base::{IdVec, Interner, Symbol};
use quad_c_preprocess::{Dialect, Standard};
use quad_target::Processor;

use crate::check::specifier::{Storage, TypeWord};
use crate::types::{DecimalKind, FloatKind, Qualifiers, RecordKind, Ty};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Keyword {
    Storage(Storage),
    ThreadLocal,
    Constexpr,
    Inline,
    NoReturn,
    Type(TypeWord),
    Qualifier(Qualifiers),
    Record(RecordKind),
    Enum,
    Atomic,
    BitInt,
    Alignas,
    Typeof { is_unqualified: bool },
    Decimal(DecimalKind),
    UnsupportedType,
    Attribute,

    StaticAssert,
    Extension,
    Asm,
    LocalLabel,
    Break,
    Case,
    Continue,
    Default,
    Do,
    Else,
    For,
    Goto,
    If,
    Return,
    Switch,
    While,

    Sizeof,
    Alignof,
    Generic,
    Part { is_imaginary: bool },
    Boolean(bool),
    Nullptr,
    FunctionName,
    VaArg,
    Offsetof,
    TypesCompatible,
    ConvertVector,
    HasAttribute,
}

impl Keyword {
    #[inline]
    pub fn starts_type_name(self) -> bool {
        use Keyword::*;
        matches!(
            self,
            Type(_)
                | Qualifier(_)
                | Record(_)
                | Enum
                | Atomic
                | BitInt
                | Alignas
                | Typeof { .. }
                | Decimal(_)
                | UnsupportedType
                | Attribute
        )
    }

    #[inline]
    pub fn starts_declaration(self) -> bool {
        use Keyword::*;
        self.starts_type_name()
            || matches!(
                self,
                Storage(_) | ThreadLocal | Constexpr | Inline | NoReturn | StaticAssert
            )
    }
}

#[derive(Clone, Copy)]
enum Since {
    Always,
    C99,
    C23,
    Gnu,
    GnuOrC99,
    GnuOrC23,
    GnuOnX86,
}

const fn float(kind: FloatKind) -> Keyword {
    Keyword::Type(TypeWord::Float(kind))
}

/// Each row lists the spellings of one keyword.
const KEYWORDS: &[(&str, Keyword, Since)] = &[
    ("typedef", Keyword::Storage(Storage::Typedef), Since::Always),
    ("extern", Keyword::Storage(Storage::Extern), Since::Always),
    ("static", Keyword::Storage(Storage::Static), Since::Always),
    ("auto", Keyword::Storage(Storage::Auto), Since::Always),
    (
        "register",
        Keyword::Storage(Storage::Register),
        Since::Always,
    ),
    (
        "_Thread_local __thread",
        Keyword::ThreadLocal,
        Since::Always,
    ),
    ("thread_local", Keyword::ThreadLocal, Since::C23),
    ("constexpr", Keyword::Constexpr, Since::C23),
    ("__inline __inline__", Keyword::Inline, Since::Always),
    ("inline", Keyword::Inline, Since::GnuOrC99),
    ("_Noreturn", Keyword::NoReturn, Since::Always),
    (
        "void",
        Keyword::Type(TypeWord::Whole(Ty::VOID)),
        Since::Always,
    ),
    (
        "_Bool",
        Keyword::Type(TypeWord::Whole(Ty::BOOL)),
        Since::Always,
    ),
    ("bool", Keyword::Type(TypeWord::Whole(Ty::BOOL)), Since::C23),
    ("char", Keyword::Type(TypeWord::Char), Since::Always),
    ("short", Keyword::Type(TypeWord::Short), Since::Always),
    ("int", Keyword::Type(TypeWord::Int), Since::Always),
    ("long", Keyword::Type(TypeWord::Long), Since::Always),
    (
        "signed __signed __signed__",
        Keyword::Type(TypeWord::Signed),
        Since::Always,
    ),
    ("unsigned", Keyword::Type(TypeWord::Unsigned), Since::Always),
    (
        "__int128 __int128__",
        Keyword::Type(TypeWord::Int128),
        Since::Always,
    ),
    (
        "_Complex __complex __complex__",
        Keyword::Type(TypeWord::Complex),
        Since::Always,
    ),
    (
        "__auto_type",
        Keyword::Type(TypeWord::Inferred),
        Since::Always,
    ),
    ("double", Keyword::Type(TypeWord::Double), Since::Always),
    ("float", float(FloatKind::Float), Since::Always),
    ("_Float16", float(FloatKind::Float16), Since::Always),
    ("_Float32", float(FloatKind::Float32), Since::Always),
    ("_Float64", float(FloatKind::Float64), Since::Always),
    ("_Float128", float(FloatKind::Float128), Since::Always),
    ("_Float32x", float(FloatKind::Float32x), Since::Always),
    ("_Float64x", float(FloatKind::Float64x), Since::Always),
    (
        "_Decimal32",
        Keyword::Decimal(DecimalKind::Decimal32),
        Since::Always,
    ),
    (
        "_Decimal64",
        Keyword::Decimal(DecimalKind::Decimal64),
        Since::Always,
    ),
    (
        "_Decimal128",
        Keyword::Decimal(DecimalKind::Decimal128),
        Since::Always,
    ),
    ("_Imaginary", Keyword::UnsupportedType, Since::Always),
    ("_Fract _Accum _Sat", Keyword::UnsupportedType, Since::Gnu),
    (
        "__seg_fs",
        Keyword::Qualifier(Qualifiers::FS),
        Since::GnuOnX86,
    ),
    (
        "__seg_gs",
        Keyword::Qualifier(Qualifiers::GS),
        Since::GnuOnX86,
    ),
    (
        "const __const __const__",
        Keyword::Qualifier(Qualifiers::CONST),
        Since::Always,
    ),
    (
        "volatile __volatile __volatile__",
        Keyword::Qualifier(Qualifiers::VOLATILE),
        Since::Always,
    ),
    (
        "__restrict __restrict__",
        Keyword::Qualifier(Qualifiers::RESTRICT),
        Since::Always,
    ),
    (
        "restrict",
        Keyword::Qualifier(Qualifiers::RESTRICT),
        Since::C99,
    ),
    ("struct", Keyword::Record(RecordKind::Struct), Since::Always),
    ("union", Keyword::Record(RecordKind::Union), Since::Always),
    ("enum", Keyword::Enum, Since::Always),
    ("_Atomic", Keyword::Atomic, Since::Always),
    ("_BitInt", Keyword::BitInt, Since::Always),
    ("_Alignas", Keyword::Alignas, Since::Always),
    ("alignas", Keyword::Alignas, Since::C23),
    (
        "__typeof __typeof__",
        Keyword::Typeof {
            is_unqualified: false,
        },
        Since::Always,
    ),
    (
        "typeof",
        Keyword::Typeof {
            is_unqualified: false,
        },
        Since::GnuOrC23,
    ),
    (
        "__typeof_unqual __typeof_unqual__",
        Keyword::Typeof {
            is_unqualified: true,
        },
        Since::Always,
    ),
    (
        "typeof_unqual",
        Keyword::Typeof {
            is_unqualified: true,
        },
        Since::C23,
    ),
    (
        "__attribute __attribute__",
        Keyword::Attribute,
        Since::Always,
    ),
    ("_Static_assert", Keyword::StaticAssert, Since::Always),
    ("static_assert", Keyword::StaticAssert, Since::C23),
    ("__extension__", Keyword::Extension, Since::Always),
    ("__asm __asm__", Keyword::Asm, Since::Always),
    ("asm", Keyword::Asm, Since::Gnu),
    ("__label__", Keyword::LocalLabel, Since::Always),
    ("break", Keyword::Break, Since::Always),
    ("case", Keyword::Case, Since::Always),
    ("continue", Keyword::Continue, Since::Always),
    ("default", Keyword::Default, Since::Always),
    ("do", Keyword::Do, Since::Always),
    ("else", Keyword::Else, Since::Always),
    ("for", Keyword::For, Since::Always),
    ("goto", Keyword::Goto, Since::Always),
    ("if", Keyword::If, Since::Always),
    ("return", Keyword::Return, Since::Always),
    ("switch", Keyword::Switch, Since::Always),
    ("while", Keyword::While, Since::Always),
    ("sizeof", Keyword::Sizeof, Since::Always),
    (
        "_Alignof __alignof __alignof__",
        Keyword::Alignof,
        Since::Always,
    ),
    ("alignof", Keyword::Alignof, Since::C23),
    ("_Generic", Keyword::Generic, Since::Always),
    (
        "__real __real__",
        Keyword::Part {
            is_imaginary: false,
        },
        Since::Always,
    ),
    (
        "__imag __imag__",
        Keyword::Part { is_imaginary: true },
        Since::Always,
    ),
    ("true", Keyword::Boolean(true), Since::C23),
    ("false", Keyword::Boolean(false), Since::C23),
    ("nullptr", Keyword::Nullptr, Since::C23),
    (
        "__func__ __FUNCTION__ __PRETTY_FUNCTION__",
        Keyword::FunctionName,
        Since::Always,
    ),
    ("__builtin_va_arg", Keyword::VaArg, Since::Always),
    ("__builtin_offsetof", Keyword::Offsetof, Since::Always),
    (
        "__builtin_types_compatible_p",
        Keyword::TypesCompatible,
        Since::Always,
    ),
    (
        "__builtin_has_attribute",
        Keyword::HasAttribute,
        Since::Always,
    ),
    (
        "__builtin_convertvector",
        Keyword::ConvertVector,
        Since::Always,
    ),
];

/// The keyword that each symbol is. Symbols past its end are no keywords.
pub(super) fn table(
    Dialect { standard, gnu }: Dialect,
    processor: Processor,
    names: &mut Interner,
) -> IdVec<Symbol, Option<Keyword>> {
    let mut table = IdVec::new();
    for &(spellings, keyword, since) in KEYWORDS {
        let exists = match since {
            Since::Always => true,
            Since::C99 => standard >= Standard::C99,
            Since::C23 => standard >= Standard::C23,
            Since::Gnu => gnu,
            Since::GnuOnX86 => gnu && processor == Processor::X86_64,
            Since::GnuOrC99 => gnu || standard >= Standard::C99,
            Since::GnuOrC23 => gnu || standard >= Standard::C23,
        };
        if !exists {
            continue;
        }
        for spelling in spellings.split(' ') {
            *table.grow_to(names.intern(spelling)) = Some(keyword);
        }
    }
    table
}
