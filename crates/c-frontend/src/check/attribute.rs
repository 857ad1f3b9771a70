//! What an attribute describes, given where it is written, and the types that attributes make.
//!
//! The rules are gcc's. Among the specifiers, or around a whole declarator, an attribute describes what is declared.
//! In the middle of a declarator it describes the type that has been derived so far:
//!
//! ```c
//! int (__attribute__((aligned(1))) *p);       // the int may be misaligned, and the pointer is not
//! char *__attribute__((noinline)) f(void);    // no type can be `noinline`, so this is passed on to `f`
//! ```

use quad_base::{Loc, Symbol, Warning};

use super::Checker;
use super::declarator::{Declarator, Derivation};
use crate::attribute::{Attribute, Attributes, Subject, table};
use crate::types::{FloatKind, FunctionType, IntKind, Ty, TypeKind};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Spelling {
    /// `__attribute__((name))`
    Gnu,
    /// `[[name]]`, which is never passed on.
    Standard,
}

/// Attributes in the middle of a declarator.
pub(crate) struct Embedded {
    pub attributes: Attributes,
    /// How many derivations lie between them and the name.
    pub position: usize,
    pub spelling: Spelling,
}

impl Checker<'_> {
    /// Leaves embedded only the attributes that make a type. The others go to what is declared, or are dropped.
    pub fn place_attributes(&mut self, declarator: &mut Declarator) {
        let derivations = &declarator.derivations[..];
        let mut passed_on = Attributes::default();
        for group in declarator.embedded.iter_mut().rev() {
            let mut attributes = std::mem::take(&mut passed_on);
            attributes.add_all(&std::mem::take(&mut group.attributes));
            let (inner, outer) = derivations.split_at(group.position);
            let can_pass_on = group.spelling == Spelling::Gnu
                && !matches!(inner.last(), Some(Derivation::Pointer(_)));
            for attribute in attributes.iter() {
                match (attribute, attribute.subject()) {
                    (Attribute::Aligned(_) | Attribute::Mode(_) | Attribute::VectorSize(_), _) => {
                        group.attributes.add(attribute)
                    }
                    (Attribute::Unused, _) => declarator.attributes.add(attribute),
                    (_, Subject::FunctionType) => {
                        if describes_own_calls(inner, outer) {
                            declarator.attributes.add(attribute);
                        }
                    }
                    (_, Subject::Declaration) if can_pass_on => passed_on.add(attribute),
                    _ => self.warn_of_misplaced_attribute(attribute, declarator.loc),
                }
            }
        }
        declarator.attributes.prepend(passed_on);
    }

    #[cold]
    fn warn_of_misplaced_attribute(&mut self, attribute: Attribute, loc: Loc) {
        // gcc lets these describe any type, and says nothing.
        if matches!(
            attribute,
            Attribute::Deprecated | Attribute::Unavailable | Attribute::Unused
        ) {
            return;
        }
        let message = "an attribute here describes a type, which it cannot change; move it to the start of the declaration";
        self.session.warn(Warning::Attributes, loc, message);
    }

    /// `ty`, as changed by attributes that are written on the type itself.
    pub fn type_with_attributes(&mut self, ty: Ty, attributes: &Attributes, loc: Loc) -> Ty {
        for attribute in attributes.iter() {
            let makes_type = matches!(
                attribute,
                Attribute::Aligned(_) | Attribute::Mode(_) | Attribute::VectorSize(_)
            );
            if !makes_type && attribute.subject() != Subject::FunctionType {
                self.warn_of_misplaced_attribute(attribute, loc);
            }
        }
        let ty = self.reshaped(ty, attributes.iter(), loc);
        self.type_realigned(ty, attributes.iter())
    }

    /// As [`realigned`](Self::realigned), where no typedef is declared. There a packed enum takes no alignment.
    pub(super) fn type_realigned(
        &mut self,
        ty: Ty,
        attributes: impl Iterator<Item = Attribute>,
    ) -> Ty {
        match self.kind(ty) {
            TypeKind::Enum(id) if self.unit.types.enums[id].is_packed => ty,
            _ => self.realigned(ty, attributes),
        }
    }

    /// Applies `aligned` to a type. The last one holds, unless a later attribute has made the type anew.
    pub(super) fn realigned(&mut self, ty: Ty, attributes: impl Iterator<Item = Attribute>) -> Ty {
        let mut asked = None;
        for attribute in attributes {
            match attribute {
                Attribute::Aligned(align) => asked = Some(align),
                Attribute::Mode(_) | Attribute::VectorSize(_) => asked = None,
                _ => {}
            }
        }
        match asked {
            Some(align) => self.unit.types.aligned(ty, align),
            None => ty,
        }
    }

    /// Applies `mode` and `vector_size`, which make one type out of another.
    #[inline]
    pub(super) fn reshaped(
        &mut self,
        mut ty: Ty,
        attributes: impl Iterator<Item = Attribute>,
        loc: Loc,
    ) -> Ty {
        for attribute in attributes {
            let changed = match attribute {
                Attribute::Mode(mode) => self.with_mode(ty, mode),
                Attribute::VectorSize(size) => self.with_vector_inside(ty, size),
                _ => continue,
            };
            let Some(changed) = changed else {
                self.reject(&[ty], loc, |this| this.bad_reshaping(attribute, ty));
                return Ty::ERROR;
            };
            ty = self.unit.types.qualified(changed, ty.qualifiers());
        }
        ty
    }

    fn bad_reshaping(&self, attribute: Attribute, ty: Ty) -> String {
        let ty = self.quote(ty);
        match attribute {
            Attribute::Mode(mode) => {
                format!("the mode '{}' is not supported for {ty}", self.text(mode))
            }
            Attribute::VectorSize(size) => {
                format!("a vector of {size} bytes cannot be made of {ty}")
            }
            _ => unreachable!("no other attribute makes a type"),
        }
    }

    /// `vector_size` reaches through pointers, arrays and functions, to the type that they start from.
    fn with_vector_inside(&mut self, ty: Ty, size: u64) -> Option<Ty> {
        let kind = self.kind(ty);
        let mut inside =
            |inner: Ty| quad_base::limits::with_stack(|| self.with_vector_inside(inner, size));
        let changed = match kind {
            TypeKind::Pointer(target) => {
                let target = inside(target)?;
                self.unit.types.pointer_to(target)
            }
            TypeKind::Array(element, length) => {
                let element = inside(element)?;
                self.unit.types.array_of(element, length)
            }
            TypeKind::Function(id) => {
                let function = self.unit.types.functions[id];
                let result = self.with_vector_inside(function.result, size)?;
                self.unit
                    .types
                    .function_of(FunctionType { result, ..function })
            }
            _ => self.vector_of(ty, size)?,
        };
        Some(self.unit.types.qualified(changed, ty.qualifiers()))
    }

    fn with_mode(&mut self, ty: Ty, mode: Symbol) -> Option<Ty> {
        let types = &mut self.unit.types;
        let size = match *table::plain_name(self.session.names.bytes(mode)) {
            [b'Q', b'I'] | [b'b', b'y', b't', b'e'] => 1,
            [b'H', b'I'] => 2,
            [b'S', b'I'] => 4,
            [b'T', b'I'] => 16,
            [format, class @ (b'F' | b'C')] => {
                let kinds = [
                    (b'H', FloatKind::Float16),
                    (b'S', FloatKind::Float),
                    (b'D', FloatKind::Double),
                    (b'X', FloatKind::LongDouble),
                    (b'T', FloatKind::Float128),
                ];
                let real = Ty::float(kinds.iter().find(|row| row.0 == format)?.1);
                return if class == b'F' {
                    types.float(ty).map(|_| real)
                } else {
                    types
                        .complex_part(ty)
                        .map(|_| types.intern(TypeKind::Complex(real)))
                };
            }
            ref word => {
                matches!(word, b"DI" | b"word" | b"pointer" | b"unwind_word").then_some(8)?
            }
        };
        if let Some(target) = types.pointee(ty) {
            return (size == types.size(ty)).then(|| types.pointer_to(target));
        }
        let kind = IntKind::of_size(size, types.integer(ty)?.is_signed())?;
        Some(types.int(kind))
    }

    fn vector_of(&mut self, element: Ty, size: u64) -> Option<Ty> {
        let types = &mut self.unit.types;
        let is_lane = types.is_real(element)
            && !types
                .integer(element)
                .is_some_and(|kind| kind == IntKind::Bool || kind.is_precise());
        let fits = size.is_power_of_two() && (types.size(element)..=1 << 12).contains(&size);
        (is_lane && fits).then(|| {
            types.intern(TypeKind::Vector(
                element.bare(),
                (size / types.size(element)) as u32,
            ))
        })
    }
}

/// Whether an attribute of function types, written between these derivations, describes calls of the declared name.
fn describes_own_calls(inner: &[Derivation], outer: &[Derivation]) -> bool {
    let is_function = |derivation: &Derivation| matches!(derivation, Derivation::Function(_));
    match (inner, outer) {
        _ if !inner.iter().any(is_function) => true,
        // It belongs to the function that the result points to.
        (_, [Derivation::Pointer(_), Derivation::Function(_), ..]) => false,
        ([others @ .., last], _) => is_function(last) && !others.iter().any(is_function),
        ([], _) => true,
    }
}
