//! Declaration specifiers: which may stand together, and the type that they name (C17 6.7.1 to 6.7.5).

use quad_base::{Loc, Warning};
use quad_c_preprocess::Standard;

use super::{Checker, Name};
use crate::ast::ExprId;
use crate::attribute::Attributes;
use crate::types::{FloatKind, IntKind, Length, Qualifiers, RecordKind, Ty, TypeKind};
use crate::unit::DeclKind;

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
    /// Set by [`Checker::finish_specifiers`].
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

impl Checker<'_> {
    pub(super) fn declare_builtin_types(&mut self) {
        let name = |this: &mut Self, text: &str| Name {
            symbol: this.session.names.intern(text),
            loc: Loc::NONE,
        };
        let tag = name(self, "__va_list_tag");
        let record = self.begin_record(RecordKind::Struct, Some(tag), Loc::NONE);
        let fields = [
            ("gp_offset", Ty::UINT),
            ("fp_offset", Ty::UINT),
            ("overflow_arg_area", Ty::VOID_POINTER),
            ("reg_save_area", Ty::VOID_POINTER),
        ];
        let members = fields.map(|(text, ty)| {
            super::tag::plain_member(Some(name(self, text).symbol), ty, Loc::NONE)
        });
        self.finish_record(
            record,
            members.into(),
            &Attributes::default(),
            None,
            Loc::NONE,
        );
        self.va_list_pointer = self.unit.types.pointer_to(record);
        let list = self.unit.types.array_of(record, Length::Fixed(1));
        let (quad, extended) = (
            Ty::float(FloatKind::Float128),
            Ty::float(FloatKind::LongDouble),
        );
        let typedefs = [
            ("__builtin_va_list", list),
            ("__int128_t", Ty::INT128),
            ("__uint128_t", Ty::UINT128),
            ("__float128", quad),
            ("__float80", extended),
        ];
        for (text, ty) in typedefs {
            let name = name(self, text);
            let decl = self.add_decl(name, DeclKind::Typedef, ty);
            self.scopes.bind(name.symbol, decl);
        }
    }

    /// Keeps later uses of a name that should have been a type quiet.
    pub fn declare_unknown_type(&mut self, name: Name) {
        self.declare_unlinked(name, DeclKind::Typedef, Ty::ERROR);
    }

    pub fn add_storage(&mut self, specifiers: &mut Specifiers, storage: Storage, loc: Loc) {
        match (specifiers.storage.replace(storage), storage) {
            (None, _) => {}
            // In C23, `auto` beside another storage class only asks for the type to be inferred.
            (Some(Storage::Auto), other) | (Some(other), Storage::Auto)
                if self.standard() >= Standard::C23 && other != Storage::Auto =>
            {
                specifiers.storage = Some(other);
                self.add_type_word(specifiers, TypeWord::Inferred, loc);
            }
            _ => _ = self.error(loc, "a declaration can have only one storage class"),
        }
    }

    #[inline]
    pub fn add_type_word(&mut self, specifiers: &mut Specifiers, word: TypeWord, loc: Loc) {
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
            self.error(loc, "this declaration already has a type");
        }
    }

    pub fn finish_specifiers(&mut self, specifiers: &mut Specifiers) {
        let is_plain_auto = !specifiers.has_type && specifiers.storage == Some(Storage::Auto);
        specifiers.infers_type = specifiers.words.base == Some(TypeWord::Inferred)
            || is_plain_auto && self.standard() >= Standard::C23;
        if specifiers.infers_type {
            return;
        }
        if !specifiers.has_type && self.standard() >= Standard::C99 {
            self.violation(
                Some(Warning::ImplicitInt),
                specifiers.loc,
                "the type is missing, and defaults to 'int'",
            );
        }
        if specifiers.words.is_complex
            && !matches!(
                specifiers.words.base,
                Some(TypeWord::Double | TypeWord::Float(_))
            )
        {
            self.extension(
                specifiers.loc,
                "ISO C allows '_Complex' only with a floating type",
            );
        }
        let ty = self.named_type(&specifiers.words).unwrap_or_else(|| {
            self.error(specifiers.loc, "these type specifiers do not go together");
            Ty::ERROR
        });
        let constness = if specifiers.is_constexpr {
            Qualifiers::CONST
        } else {
            Qualifiers::NONE
        };
        specifiers.ty = self.qualify(ty, specifiers.qualifiers | constness, specifiers.loc);
    }

    fn named_type(&mut self, words: &TypeWords) -> Option<Ty> {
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
                self.unit.types.int(IntKind::Precise {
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
            self.unit.types.intern(TypeKind::Complex(ty))
        } else {
            ty
        })
    }

    /// Adds qualifiers that the program has written.
    #[inline]
    pub fn qualify(&mut self, ty: Ty, qualifiers: Qualifiers, loc: Loc) -> Ty {
        if qualifiers == Qualifiers::NONE || ty.is_error() {
            return ty;
        }
        let types = &self.unit.types;
        let mut element = ty;
        while let TypeKind::Array(inner, _) = types.kind(element) {
            element = inner;
        }
        if qualifiers.has(Qualifiers::RESTRICT)
            && types
                .pointee(element)
                .is_none_or(|target| types.is_function(target))
        {
            self.error(
                loc,
                format!(
                    "'restrict' needs a pointer to an object, not {}",
                    self.quote(ty)
                ),
            );
        } else if qualifiers.has(Qualifiers::ATOMIC)
            && (types.is_array(ty) || types.is_function(ty))
        {
            self.error(loc, format!("{} cannot be '_Atomic'", self.quote(ty)));
        } else if types.is_function(ty) {
            self.extension(loc, "ISO C forbids qualified function types");
        } else {
            return self.unit.types.qualified(ty, qualifiers);
        }
        ty
    }

    /// `_Atomic(ty)`
    pub fn atomic_type(&mut self, ty: Ty, loc: Loc) -> Ty {
        if ty != ty.bare() {
            self.error(
                loc,
                format!(
                    "'_Atomic()' cannot be applied to the qualified type {}",
                    self.quote(ty)
                ),
            );
        }
        self.qualify(ty, Qualifiers::ATOMIC, loc)
    }

    pub fn bit_int_width(&mut self, width: ExprId) -> u8 {
        match self.integer_constant(width, "the width of a '_BitInt'") {
            Some(width @ 1..=128) => return width as u8,
            Some(..1) => {
                _ = self.error(self.loc(width), "the width of a '_BitInt' must be positive")
            }
            Some(_) => {
                _ = self.error(
                    self.loc(width),
                    "a '_BitInt' wider than 128 bits is not supported",
                )
            }
            None => {}
        }
        32
    }

    /// Zero asks for nothing.
    pub fn alignment(&mut self, expr: ExprId) -> Option<u32> {
        let align = self
            .integer_constant(expr, "an alignment")
            .filter(|&align| align != 0)?;
        if align.count_ones() != 1 || !(1..=LARGEST_ALIGNMENT).contains(&align) {
            self.error(
                self.loc(expr),
                format!(
                    "an alignment must be a power of two up to {LARGEST_ALIGNMENT}, not {align}"
                ),
            );
            return None;
        }
        Some(align as u32)
    }
}
