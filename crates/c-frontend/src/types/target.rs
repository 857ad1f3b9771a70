//! What the target decides about types.

use quad_ir::Type;
use quad_target::{FloatFormat, Target};

use super::{FloatKind, IntKind, Ty, Types};

impl Types {
    #[inline]
    pub fn target(&self) -> Target {
        self.target
    }

    #[inline]
    pub fn size_t(&self) -> Ty {
        Ty::standard(self.c_types.size_t)
    }

    #[inline]
    pub fn ptrdiff_t(&self) -> Ty {
        Ty::standard(self.c_types.ptrdiff_t)
    }

    pub fn wchar_t(&self) -> Ty {
        self.wchar_t
    }

    /// The kind of a type that is known to be an integer, such as [`Ty::INT`].
    #[inline]
    pub(crate) fn int_kind(&self, ty: Ty) -> IntKind {
        self.integer(ty).expect("it is an integer type")
    }

    /// The first of the standard integer types that has `size` bytes.
    pub(crate) fn integer_of_size(&self, size: u64, is_signed: bool) -> Option<IntKind> {
        let candidates = [
            Ty::SCHAR,
            Ty::SHORT,
            Ty::INT,
            Ty::LONG,
            Ty::LONG_LONG,
            Ty::INT128,
        ];
        let signed = self.int_kind(candidates.into_iter().find(|&ty| self.size(ty) == size)?);
        Some(if is_signed {
            signed
        } else {
            signed.to_unsigned()
        })
    }

    /// How a floating type is represented.
    #[inline]
    pub fn format(&self, kind: FloatKind) -> Type {
        kind.fixed_format()
            .unwrap_or(match self.c_types.long_double {
                FloatFormat::X87Extended => Type::F80,
                FloatFormat::Binary128 => Type::F128,
            })
    }

    /// How `ty` is represented, if it is a real floating type.
    #[inline]
    pub fn float_format(&self, ty: Ty) -> Option<Type> {
        Some(self.format(self.float(ty)?))
    }

    /// The strictest alignment that an instruction needs.
    pub fn largest_align(&self) -> u32 {
        self.c_types.largest_align
    }

    /// The alignment that the ABI gives a variable of this type, whatever the type's own is.
    #[inline]
    pub fn variable_align(&self, ty: Ty) -> u32 {
        let align = self.c_types.large_array_align;
        if self.is_array(ty) && self.size(ty) >= align.into() {
            align
        } else {
            1
        }
    }
}
