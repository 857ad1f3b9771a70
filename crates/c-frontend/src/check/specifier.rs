//! Declaration specifiers: which may stand together, and the type that they name (C17 6.7.1 to 6.7.5).

use quad_base::{Loc, Warning};
use quad_c_preprocess::Standard;

use super::Checker;
use crate::ast::ExprId;
use crate::attribute::Attributes;
use crate::types::{DecimalKind, FloatKind, IntKind, Qualifiers, Ty, TypeKind};

/// What ELF allows a section to ask for.
const LARGEST_ALIGNMENT: i128 = 1 << 28;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TypeWord {
    Short,
    Long,
    Signed,
    Unsigned,
    Complex,
    Char,
    Int,
    Int128,
    BitInt(u8),
    Double,
    /// Any other floating type.
    Float(FloatKind),
    /// `__auto_type`
    Inferred,
    /// A type that takes no modifier: `void`, `_Bool`, a tag, a typedef name or `typeof`.
    Whole(Ty),
}

#[derive(Default)]
struct TypeWords {
    base: Option<TypeWord>,
    longs: u8,
    is_short: bool,
    is_signed: Option<bool>,
    is_complex: bool,
}

pub(crate) struct Specifiers {
    pub loc: Loc,
    pub storage: Option<Storage>,
    pub is_thread_local: bool,
    pub is_inline: bool,
    pub is_noreturn: bool,
    pub is_constexpr: bool,
    pub qualifiers: Qualifiers,
    pub alignas: Option<u32>,
    pub attributes: Attributes,
    /// They hold a struct, union or enum specifier, which may be all that a declaration is for.
    pub has_tag: bool,
    pub has_type: bool,
    /// The initialiser gives the type.
    pub infers_type: bool,
    /// Set by [`finish`].
    pub ty: Ty,
    words: TypeWords,
}

impl Specifiers {
    pub fn new(loc: Loc) -> Specifiers {
        Specifiers {
            loc,
            storage: None,
            is_thread_local: false,
            is_inline: false,
            is_noreturn: false,
            is_constexpr: false,
            qualifiers: Qualifiers::NONE,
            alignas: None,
            attributes: Attributes::default(),
            has_tag: false,
            has_type: false,
            infers_type: false,
            ty: Ty::ERROR,
            words: TypeWords::default(),
        }
    }

    /// Whether they hold more than types, qualifiers, alignments and attributes.
    pub fn has_storage(&self) -> bool {
        self.storage.is_some()
            || self.is_thread_local
            || self.is_inline
            || self.is_noreturn
            || self.is_constexpr
    }
}

pub fn add_storage(check: &mut Checker, specifiers: &mut Specifiers, storage: Storage, loc: Loc) {
    match (specifiers.storage.replace(storage), storage) {
        (None, _) => {}
        // In C23, `auto` beside another storage class only asks for the type to be inferred.
        (Some(Storage::Auto), other) | (Some(other), Storage::Auto)
            if check.standard() >= Standard::C23 && other != Storage::Auto =>
        {
            specifiers.storage = Some(other);
            add_type_word(check, specifiers, TypeWord::Inferred, loc);
        }
        _ => {
            check.error(loc, "a declaration can have only one storage class");
        }
    }
}

#[inline]
pub fn add_type_word(check: &mut Checker, specifiers: &mut Specifiers, word: TypeWord, loc: Loc) {
    let words = &mut specifiers.words;
    specifiers.has_type = true;
    let is_repeated = match word {
        TypeWord::Long => {
            words.longs = words.longs.saturating_add(1);
            false
        }
        TypeWord::Short => std::mem::replace(&mut words.is_short, true),
        TypeWord::Complex => std::mem::replace(&mut words.is_complex, true),
        TypeWord::Signed | TypeWord::Unsigned => {
            words.is_signed.replace(word == TypeWord::Signed).is_some()
        }
        _ => words.base.replace(word).is_some(),
    };
    if is_repeated {
        check.error(loc, "this declaration already has a type");
    }
}

pub fn finish(check: &mut Checker, specifiers: &mut Specifiers) {
    let is_plain_auto = !specifiers.has_type && specifiers.storage == Some(Storage::Auto);
    specifiers.infers_type = specifiers.words.base == Some(TypeWord::Inferred)
        || is_plain_auto && check.standard() >= Standard::C23;
    if specifiers.infers_type {
        return;
    }
    if !specifiers.has_type && check.standard() >= Standard::C99 {
        let message = "the type is missing, and defaults to 'int'";
        check.violation(Some(Warning::ImplicitInt), specifiers.loc, message);
    }
    if specifiers.words.is_complex
        && !matches!(
            specifiers.words.base,
            Some(TypeWord::Double | TypeWord::Float(_))
        )
    {
        check.extension(
            specifiers.loc,
            "ISO C allows '_Complex' only with a floating type",
        );
    }
    let Some(ty) = named_type(check, &specifiers.words) else {
        check.error(specifiers.loc, "these type specifiers do not go together");
        return;
    };
    let constness = if specifiers.is_constexpr {
        Qualifiers::CONST
    } else {
        Qualifiers::NONE
    };
    specifiers.ty = qualify(check, ty, specifiers.qualifiers | constness, specifiers.loc);
}

fn named_type(check: &mut Checker, words: &TypeWords) -> Option<Ty> {
    use TypeWord::*;
    let integer = |signed: Ty, unsigned: Ty| {
        if words.is_signed == Some(false) {
            unsigned
        } else {
            signed
        }
    };
    let ty = match (words.base, words.is_short, words.longs, words.is_signed) {
        (Some(Whole(ty)), false, 0, None) => return (!words.is_complex).then_some(ty),
        (None, false, 0, None) if words.is_complex => Ty::DOUBLE,
        (Some(Int) | None, false, 0, _) => integer(Ty::INT, Ty::UINT),
        (Some(Int) | None, true, 0, _) => integer(Ty::SHORT, Ty::USHORT),
        (Some(Int) | None, false, 1, _) => integer(Ty::LONG, Ty::ULONG),
        (Some(Int) | None, false, 2, _) => integer(Ty::LONG_LONG, Ty::ULONG_LONG),
        (Some(Char), false, 0, None) => Ty::CHAR,
        (Some(Char), false, 0, _) => integer(Ty::SCHAR, Ty::UCHAR),
        (Some(Int128), false, 0, _) => integer(Ty::INT128, Ty::UINT128),
        (Some(BitInt(width)), false, 0, sign) if width > 1 || sign == Some(false) => {
            check.unit.types.int(IntKind::Precise {
                width,
                is_signed: sign != Some(false),
            })
        }
        (Some(Double), false, 0, None) => Ty::DOUBLE,
        (Some(Double), false, 1, None) => Ty::float(FloatKind::LongDouble),
        (Some(Float(kind)), false, 0, None) => Ty::float(kind),
        _ => return None,
    };
    Some(if words.is_complex {
        check.unit.types.intern(TypeKind::Complex(ty))
    } else {
        ty
    })
}

#[cold]
pub fn decimal_type(check: &mut Checker, kind: DecimalKind, loc: Loc) -> Ty {
    if !check.options.target.has_decimal_floats() {
        check.error(loc, "decimal floats are not supported for this target");
        return Ty::ERROR;
    }
    check.needs_standard(Standard::C23, loc, "decimal floats");
    check.unit.types.intern(TypeKind::Decimal(kind))
}

/// Adds qualifiers that the program has written.
#[inline]
pub fn qualify(check: &mut Checker, ty: Ty, qualifiers: Qualifiers, loc: Loc) -> Ty {
    if qualifiers == Qualifiers::NONE || ty.is_error() {
        return ty;
    }
    let types = &check.unit.types;
    let mut element = ty;
    while let TypeKind::Array(inner, _) = types.kind(element) {
        element = inner;
    }
    if qualifiers.has(Qualifiers::RESTRICT)
        && types
            .pointee(element)
            .is_none_or(|target| types.is_function(target))
    {
        let message = format!(
            "'restrict' needs a pointer to an object, not {}",
            check.quote(ty)
        );
        check.error(loc, message);
    } else if qualifiers.has(Qualifiers::ATOMIC) && (types.is_array(ty) || types.is_function(ty)) {
        check.error(loc, format!("{} cannot be '_Atomic'", check.quote(ty)));
    } else if [Qualifiers::FS, Qualifiers::GS]
        .iter()
        .all(|&segment| (qualifiers | ty.qualifiers()).has(segment))
    {
        check.error(loc, "a type cannot be in two segments");
    } else if types.is_function(ty) {
        check.extension(loc, "ISO C forbids qualified function types");
    } else {
        return check.unit.types.qualified(ty, qualifiers);
    }
    ty
}

/// `_Atomic(ty)`
pub fn atomic_type(check: &mut Checker, ty: Ty, loc: Loc) -> Ty {
    if ty != ty.bare() {
        let message = format!(
            "'_Atomic()' cannot be applied to the qualified type {}",
            check.quote(ty)
        );
        check.error(loc, message);
    }
    qualify(check, ty, Qualifiers::ATOMIC, loc)
}

pub fn bit_int_width(check: &mut Checker, width: ExprId) -> u8 {
    match check.integer_constant(width, "the width of a '_BitInt'") {
        Some(width @ 1..=128) => return width as u8,
        Some(..1) => {
            let message = "the width of a '_BitInt' must be positive";
            check.error(check.loc(width), message);
        }
        Some(_) => {
            let message = "a '_BitInt' wider than 128 bits is not supported";
            check.error(check.loc(width), message);
        }
        None => {}
    }
    32
}

/// Zero asks for nothing.
pub fn alignment(check: &mut Checker, expr: ExprId) -> Option<u32> {
    let align = check.integer_constant(expr, "an alignment")?;
    if align == 0 {
        return None;
    }
    if align.count_ones() != 1 || !(1..=LARGEST_ALIGNMENT).contains(&align) {
        let message =
            format!("an alignment must be a power of two up to {LARGEST_ALIGNMENT}, not {align}");
        check.error(check.loc(expr), message);
        return None;
    }
    Some(align as u32)
}
