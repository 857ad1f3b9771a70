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

/// Leaves embedded only the attributes that make a type. The others go to what is declared, or are dropped.
pub fn place_attributes(check: &mut Checker, declarator: &mut Declarator) {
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
                (Attribute::MicrosoftAbi, _) if follows_function(outer) => {
                    group.attributes.add(attribute)
                }
                (Attribute::Unused | Attribute::MicrosoftAbi, _) => {
                    declarator.attributes.add(attribute)
                }
                (_, Subject::FunctionType) => {
                    if describes_own_calls(inner, outer) {
                        declarator.attributes.add(attribute);
                    }
                }
                (_, Subject::Declaration) if can_pass_on => passed_on.add(attribute),
                _ => warn_of_misplaced_attribute(check, attribute, declarator.loc),
            }
        }
    }
    declarator.attributes.prepend(passed_on);
}

#[cold]
fn warn_of_misplaced_attribute(check: &mut Checker, attribute: Attribute, loc: Loc) {
    // gcc lets these describe any type, and says nothing.
    if matches!(
        attribute,
        Attribute::Deprecated | Attribute::Unavailable | Attribute::Unused
    ) {
        return;
    }
    let message = "an attribute here describes a type, which it cannot change; move it to the start of the declaration";
    check.session.warn(Warning::Attributes, loc, message);
}

/// `ty`, as changed by attributes that are written on the type itself.
pub fn type_with_attributes(check: &mut Checker, ty: Ty, attributes: &Attributes, loc: Loc) -> Ty {
    for attribute in attributes.iter() {
        let makes_type = matches!(
            attribute,
            Attribute::Aligned(_) | Attribute::Mode(_) | Attribute::VectorSize(_)
        );
        if !makes_type && attribute.subject() != Subject::FunctionType {
            warn_of_misplaced_attribute(check, attribute, loc);
        }
    }
    let ty = reshaped(check, ty, attributes.iter(), loc);
    type_realigned(check, ty, attributes.iter())
}

/// As [`realigned`], where no typedef is declared. There a packed enum takes no alignment.
pub fn type_realigned(
    check: &mut Checker,
    ty: Ty,
    attributes: impl Iterator<Item = Attribute>,
) -> Ty {
    match check.kind(ty) {
        TypeKind::Enum(id) if check.unit.types.enums[id].is_packed => ty,
        _ => realigned(check, ty, attributes),
    }
}

/// Applies `aligned` to a type. The last one holds, unless a later attribute has made the type anew.
pub fn realigned(check: &mut Checker, ty: Ty, attributes: impl Iterator<Item = Attribute>) -> Ty {
    let mut asked = None;
    for attribute in attributes {
        match attribute {
            Attribute::Aligned(align) => asked = Some(align),
            Attribute::Mode(_) | Attribute::VectorSize(_) => asked = None,
            _ => {}
        }
    }
    match asked {
        Some(align) => check.unit.types.aligned(ty, align),
        None => ty,
    }
}

/// Applies `mode`, `vector_size` and `ms_abi`, which make one type out of another.
#[inline]
pub fn reshaped(
    check: &mut Checker,
    mut ty: Ty,
    attributes: impl Iterator<Item = Attribute>,
    loc: Loc,
) -> Ty {
    for attribute in attributes {
        let changed = match attribute {
            Attribute::Mode(mode) => with_mode(check, ty, mode),
            Attribute::VectorSize(size) => with_vector_inside(check, ty, size),
            Attribute::MicrosoftAbi => Some(with_microsoft_abi(check, ty, loc)),
            _ => continue,
        };
        let Some(changed) = changed else {
            check.reject(&[ty], loc, |check| bad_reshaping(check, attribute, ty));
            return Ty::ERROR;
        };
        ty = check.unit.types.qualified(changed, ty.qualifiers());
    }
    ty
}

fn bad_reshaping(check: &Checker, attribute: Attribute, ty: Ty) -> String {
    let ty = check.quote(ty);
    match attribute {
        Attribute::Mode(mode) => {
            format!("the mode '{}' is not supported for {ty}", check.text(mode))
        }
        Attribute::VectorSize(size) => {
            format!("a vector of {size} bytes cannot be made of {ty}")
        }
        _ => unreachable!("no other attribute makes a type"),
    }
}

/// A calling convention describes a function, or the one that a pointer points to.
fn with_microsoft_abi(check: &mut Checker, ty: Ty, loc: Loc) -> Ty {
    let types = &mut check.unit.types;
    let target = types.pointee(ty);
    let Some(function) = types.function(target.unwrap_or(ty)) else {
        let message = "'ms_abi' applies only to functions and to pointers to them";
        check.session.warn(Warning::Attributes, loc, message);
        return ty;
    };
    let changed = types.function_of(FunctionType {
        is_microsoft: true,
        ..function
    });
    match target {
        Some(_) => types.pointer_to(changed),
        None => changed,
    }
}

/// `vector_size` reaches through pointers, arrays and functions, to the type that they start from.
fn with_vector_inside(check: &mut Checker, ty: Ty, size: u64) -> Option<Ty> {
    let kind = check.kind(ty);
    let mut inside =
        |inner: Ty| quad_base::limits::with_stack(|| with_vector_inside(check, inner, size));
    let changed = match kind {
        TypeKind::Pointer(target) => {
            let target = inside(target)?;
            check.unit.types.pointer_to(target)
        }
        TypeKind::Array(element, length) => {
            let element = inside(element)?;
            check.unit.types.array_of(element, length)
        }
        TypeKind::Function(id) => {
            let function = check.unit.types.functions[id];
            let result = with_vector_inside(check, function.result, size)?;
            check
                .unit
                .types
                .function_of(FunctionType { result, ..function })
        }
        _ => vector_of(check, ty, size)?,
    };
    Some(check.unit.types.qualified(changed, ty.qualifiers()))
}

fn with_mode(check: &mut Checker, ty: Ty, mode: Symbol) -> Option<Ty> {
    let types = &mut check.unit.types;
    let size = match *table::plain_name(check.session.names.bytes(mode)) {
        [b'Q', b'I'] | [b'b', b'y', b't', b'e'] => 1,
        [b'H', b'I'] => 2,
        [b'S', b'I'] => 4,
        [b'T', b'I'] => 16,
        [format, class @ (b'F' | b'C')] => {
            let real = Ty::float(match format {
                b'H' => FloatKind::Float16,
                b'S' => FloatKind::Float,
                b'D' => FloatKind::Double,
                b'X' => FloatKind::LongDouble,
                b'T' => FloatKind::Float128,
                _ => return None,
            });
            return match (class, types.kind(ty)) {
                (b'F', TypeKind::Float(_)) => Some(real),
                (b'C', TypeKind::Complex(_)) => Some(types.intern(TypeKind::Complex(real))),
                _ => None,
            };
        }
        [b'D', b'I'] => 8,
        ref word
            if matches!(
                word,
                b"word" | b"unwind_word" | b"libgcc_cmp_return" | b"libgcc_shift_count"
            ) =>
        {
            types.target().register_size().into()
        }
        ref word if word == b"pointer" => types.size(Ty::VOID_POINTER),
        _ => return None,
    };
    if let Some(target) = types.pointee(ty) {
        if size != types.size(ty) {
            return None;
        }
        return Some(types.pointer_to(target));
    }
    let kind = types.integer_of_size(size, types.integer(ty)?.is_signed())?;
    Some(types.int(kind))
}

fn vector_of(check: &mut Checker, element: Ty, size: u64) -> Option<Ty> {
    let types = &mut check.unit.types;
    let is_lane = types.is_real(element)
        && !types
            .integer(element)
            .is_some_and(|kind| kind == IntKind::Bool || kind.is_precise());
    let fits = size.is_power_of_two() && (types.size(element)..=1 << 12).contains(&size);
    if !is_lane || !fits {
        return None;
    }
    let count = (size / types.size(element)) as u32;
    Some(types.intern(TypeKind::Vector(element.bare(), count)))
}

/// Whether the type that these derivations make is a function, or a pointer to one.
fn follows_function(outer: &[Derivation]) -> bool {
    matches!(
        outer,
        [Derivation::Function(_), ..] | [Derivation::Pointer(_), Derivation::Function(_), ..]
    )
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
