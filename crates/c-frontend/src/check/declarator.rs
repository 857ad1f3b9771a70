//! Declarators, and the types that they derive (C17 6.7.6).
//!
//! A declarator shows how a name is used, so it is written inside out. The parser lists its derivations from the name
//! outwards, which is how one reads it aloud. The type is then built from the specifiers by going through that list
//! backwards.
//!
//! ```c
//! int *(*f[3])(void);    // f: array of 3, pointer to, function, pointer to, int
//! ```

use quad_base::{Loc, Symbol};
use quad_c_preprocess::Standard;
use smallvec::SmallVec;

use super::attribute::{Embedded, Spelling};
use super::scope::ClosedScope;
use super::specifier::{Specifiers, Storage};
use super::{Checker, Name, attribute, declaration, linkage, specifier};
use crate::ast::ExprId;
use crate::attribute::{Attribute, Attributes};
use crate::constant::Evaluator;
use crate::types::{FunctionType, Length, Qualifiers, Ty, TypeKind};
use crate::unit::{DeclId, DeclKind, State};

pub(crate) struct Declarator {
    pub name: Option<Name>,
    /// Of the name, or where one would be.
    pub loc: Loc,
    /// As one reads them aloud: `*a[3]` is an array, of pointers.
    pub derivations: SmallVec<[Derivation; 3]>,
    /// Those after the declarator, and those that it has passed on.
    pub attributes: Attributes,
    /// Those before it.
    pub leading: Attributes,
    /// Nearest to the name first.
    pub embedded: Vec<Embedded>,
}

impl Declarator {
    pub fn new(loc: Loc) -> Declarator {
        Declarator {
            name: None,
            loc,
            derivations: SmallVec::new(),
            attributes: Attributes::default(),
            leading: Attributes::default(),
            embedded: Vec::new(),
        }
    }

    #[inline]
    pub fn embed(&mut self, attributes: Attributes, position: usize, spelling: Spelling) {
        if !attributes.is_empty() {
            self.embedded.push(Embedded {
                attributes,
                position,
                spelling,
            });
        }
    }

    /// The attributes of what is declared, in the order in which gcc applies them.
    #[inline]
    pub fn all_attributes(&self, specifiers: &Specifiers) -> impl Iterator<Item = Attribute> {
        let own = self.attributes.iter().chain(self.leading.iter());
        own.chain(specifiers.attributes.iter())
    }

    /// The name, or an empty one.
    pub fn name_or_empty(&self) -> Name {
        self.name.unwrap_or(Name::empty(self.loc))
    }

    /// The parameters, if it declares a function.
    pub fn parameters(&self) -> Option<&Parameters> {
        if let Derivation::Function(parameters) = self.derivations.first()? {
            Some(parameters)
        } else {
            None
        }
    }
}

pub(crate) enum Derivation {
    Pointer(Qualifiers),
    /// `qualifiers` are present if the brackets hold any, or `static`.
    Array {
        length: ArrayLength,
        qualifiers: Option<Qualifiers>,
        loc: Loc,
    },
    Function(Box<Parameters>),
}

#[derive(Clone, Copy)]
pub(crate) enum ArrayLength {
    Missing,
    Star,
    Given(ExprId),
}

pub(crate) struct Parameters {
    pub decls: Vec<DeclId>,
    pub is_variadic: bool,
    pub has_prototype: bool,
    /// The lengths of variable arrays in their types, which a definition evaluates on entry.
    pub sizes: Vec<ExprId>,
    pub scope: ClosedScope,
}

impl Parameters {
    /// Whether they are the bare names of an old-style definition: `f(a, b)`.
    pub fn is_identifier_list(&self) -> bool {
        !self.has_prototype && !self.decls.is_empty()
    }
}

pub fn declared_type(check: &mut Checker, specifiers: &Specifiers, declarator: &Declarator) -> Ty {
    if check.is_thorough()
        && declarator
            .all_attributes(specifiers)
            .any(|attribute| attribute == Attribute::NonString)
    {
        check.unit.non_strings.insert(declarator.loc);
    }
    derived_type(check, specifiers, declarator, false)
}

fn derived_type(
    check: &mut Checker,
    specifiers: &Specifiers,
    declarator: &Declarator,
    is_parameter: bool,
) -> Ty {
    let mut ty = specifiers.ty;
    for (index, derivation) in declarator.derivations.iter().enumerate().rev() {
        ty = with_embedded(check, ty, declarator, index + 1);
        ty = match *derivation {
            Derivation::Pointer(qualifiers) => {
                let pointer = check.unit.types.pointer_to(ty);
                specifier::qualify(check, pointer, qualifiers, declarator.loc)
            }
            Derivation::Array {
                length,
                qualifiers,
                loc,
            } => {
                if qualifiers.is_some() && !(is_parameter && index == 0) {
                    let message =
                        "only a parameter's outermost brackets can hold 'static' or qualifiers";
                    check.error(loc, message);
                }
                array_type(check, ty, length, loc)
            }
            Derivation::Function(ref parameters) => {
                if check.is_thorough() {
                    let earlier = declarator
                        .name
                        .and_then(|name| check.scopes.lookup(name.symbol));
                    check
                        .lint()
                        .function_type(ty, parameters, earlier, declarator.loc);
                }
                function_type(check, ty, parameters, declarator.loc)
            }
        };
        if let Some((limit, what)) = check.unit.types.broken_limit(ty) {
            let message = format!("this type has more than {limit} {what}");
            check.error(declarator.loc, message);
            return Ty::ERROR;
        }
    }
    ty = with_embedded(check, ty, declarator, 0);
    attribute::reshaped(
        check,
        ty,
        declarator.all_attributes(specifiers),
        declarator.loc,
    )
}

/// Applies the attributes that stand `position` derivations away from the name.
#[inline]
fn with_embedded(check: &mut Checker, mut ty: Ty, declarator: &Declarator, position: usize) -> Ty {
    for group in declarator.embedded.iter().rev() {
        if group.position == position {
            ty = attribute::type_with_attributes(check, ty, &group.attributes, declarator.loc);
        }
    }
    ty
}

pub fn type_name(check: &mut Checker, specifiers: &Specifiers, declarator: &Declarator) -> Ty {
    if specifiers.infers_type || specifiers.alignas.is_some() {
        let message = "a type name can hold only types and qualifiers";
        check.error(specifiers.loc, message);
    }
    let ty = declared_type(check, specifiers, declarator);
    attribute::type_realigned(check, ty, declarator.all_attributes(specifiers))
}

fn array_type(check: &mut Checker, element: Ty, length: ArrayLength, loc: Loc) -> Ty {
    let types = &check.unit.types;
    if !types.is_complete(element) {
        let what = if types.is_function(element) {
            "function"
        } else {
            "incomplete"
        };
        let message = format!(
            "the elements of an array cannot have the {what} type {}",
            check.quote(element)
        );
        check.error(loc, message);
        return Ty::ERROR;
    }
    let align = u64::from(types.align(element));
    if !types.size(element).is_multiple_of(align) {
        let message = format!(
            "the size of {} is no multiple of its alignment, so it cannot be an element",
            check.quote(element)
        );
        check.error(loc, message);
    } else if types.has_flexible_member(element) {
        check.extension(
            loc,
            "ISO C forbids arrays of structs that have a flexible array member",
        );
    }
    let length = match length {
        ArrayLength::Missing => Some(Length::Unknown),
        ArrayLength::Star if check.scopes.is_in_prototype(&check.unit) => Some(Length::Variable(
            length_variable(check, State::Declared, loc),
        )),
        ArrayLength::Star => {
            check.error(loc, "'[*]' is allowed only in a prototype");
            None
        }
        ArrayLength::Given(expr) => array_length(check, expr),
    };
    let Some(length) = length else {
        return Ty::ERROR;
    };
    let ty = check.unit.types.array_of(element, length);
    if check.unit.types.size(ty) > i64::MAX as u64 {
        check.error(loc, "this array is too large");
        return Ty::ERROR;
    }
    ty
}

fn array_length(check: &mut Checker, expr: ExprId) -> Option<Length> {
    let expr = check.value(expr);
    let ty = check.ty(expr);
    let loc = check.loc(expr);
    if !check.unit.types.is_integer(ty) {
        check.reject(&[ty], loc, |check| {
            format!(
                "the length of an array must be an integer, not {}",
                check.quote(ty)
            )
        });
        return None;
    }
    let mut evaluator = Evaluator::new(&check.unit);
    let value = evaluator.number(expr);
    let is_standard = evaluator.is_standard;
    match value {
        Some(..0) => {
            check.error(loc, "the length of this array is negative");
        }
        Some(length) if is_standard || check.scopes.is_at_file_scope() => {
            if length == 0 {
                check.extension(loc, "ISO C forbids arrays of length zero");
            } else if !is_standard {
                let message = "the length of this array is not an integer constant expression";
                check.violation(None, loc, message);
            }
            return Some(Length::Fixed(length.try_into().unwrap_or(u64::MAX)));
        }
        None if check.scopes.is_at_file_scope() => {
            let message = "the length of an array outside a function must be constant";
            check.error(loc, message);
        }
        _ => {
            if !check.session.warnings.is_declined(quad_base::Warning::Vla) {
                check.needs_standard(Standard::C99, loc, "variable-length arrays");
            }
            check.lint().variable_length(loc);
            // `int a[n]` becomes `size_t length = n; int a[length]`.
            let variable = length_variable(check, State::Defined, loc);
            let target = check.reference(variable, loc);
            let length = check.convert(expr, check.ty(target));
            let assignment = check.assign(target, length, loc);
            check.pending_sizes.push(assignment);
            return Some(Length::Variable(variable));
        }
    }
    None
}

/// That of `[*]` is only declared.
fn length_variable(check: &mut Checker, state: State, loc: Loc) -> DeclId {
    let id = check.add_decl(
        Name::empty(loc),
        DeclKind::Local { is_register: false },
        check.unit.types.size_t(),
    );
    check.unit.decls[id].state = state;
    id
}

fn function_type(check: &mut Checker, mut result: Ty, parameters: &Parameters, loc: Loc) -> Ty {
    if check.unit.types.is_array(result) || check.unit.types.is_function(result) {
        let message = format!(
            "a function cannot return {}; return a pointer instead",
            check.quote(result)
        );
        check.error(loc, message);
        result = Ty::ERROR;
    }
    let typed = if parameters.has_prototype {
        &parameters.decls[..]
    } else {
        &[]
    };
    // A parameter's qualifiers are no part of the function's type, apart from `_Atomic`.
    let params = check.unit.types.params.push_all(typed.iter().map(|&decl| {
        let ty = check.unit.decls[decl].ty;
        if ty.is(Qualifiers::ATOMIC) {
            ty
        } else {
            ty.bare()
        }
    }));
    check.unit.types.function_of(FunctionType {
        result: result.bare(),
        params,
        is_variadic: parameters.is_variadic,
        has_prototype: parameters.has_prototype,
        is_microsoft: false,
    })
}

/// An array or a function becomes a pointer (C17 6.7.6.3).
pub fn parameter_type(check: &mut Checker, specifiers: &Specifiers, declarator: &Declarator) -> Ty {
    let has_other_storage =
        specifiers.has_storage() && specifiers.storage != Some(Storage::Register);
    if has_other_storage || specifiers.alignas.is_some() || specifiers.infers_type {
        let message = "a parameter can have no storage class but 'register', and no alignment";
        check.error(specifiers.loc, message);
    }
    let ty = derived_type(check, specifiers, declarator, true);
    if check.unit.types.is_array(ty) {
        check.lint().array_parameter(declarator.loc, ty);
    }
    match (check.kind(ty), declarator.derivations.first()) {
        (TypeKind::Array(element, _), outermost) => {
            // `int a[const]` is `int *const a`.
            let qualifiers = match outermost {
                Some(&Derivation::Array { qualifiers, .. }) => qualifiers,
                _ => None,
            };
            let pointer = check.unit.types.pointer_to(element);
            specifier::qualify(
                check,
                pointer,
                qualifiers.unwrap_or_default(),
                declarator.loc,
            )
        }
        (TypeKind::Function(_), _) => check.unit.types.pointer_to(ty),
        _ => ty,
    }
}

pub fn parameter(check: &mut Checker, specifiers: &Specifiers, declarator: &Declarator) -> DeclId {
    let ty = parameter_type(check, specifiers, declarator);
    let kind = DeclKind::Parameter {
        is_register: specifiers.storage == Some(Storage::Register),
    };
    let id = linkage::declare_unlinked(check, declarator.name_or_empty(), kind, ty);
    declaration::apply_attributes(check, id, specifiers, declarator);
    id
}

/// A name in an old-style parameter list, which is an `int` until a declaration says otherwise.
pub fn untyped_parameter(check: &mut Checker, name: Name) -> DeclId {
    let id = linkage::declare_unlinked(
        check,
        name,
        DeclKind::Parameter { is_register: false },
        Ty::INT,
    );
    check.unit.decls[id].state = State::Implicit;
    id
}

/// Ends a parameter list. `first_size` is how many sizes were pending at its start.
pub fn finish_parameters(
    check: &mut Checker,
    mut decls: Vec<DeclId>,
    is_variadic: bool,
    first_size: usize,
) -> Box<Parameters> {
    let has_prototype = match decls.first() {
        Some(&first) => check.unit.decls[first].state != State::Implicit,
        None => is_variadic || check.standard() >= Standard::C23,
    };
    if let Some(&void) = decls
        .iter()
        .find(|&&decl| check.unit.types.is_void(check.unit.decls[decl].ty))
    {
        let decl = &check.unit.decls[void];
        let is_alone =
            decls.len() == 1 && !is_variadic && decl.ty == decl.ty.bare() && !decl.is_register();
        if decl.name != Symbol::EMPTY {
            let message = "a parameter cannot have the type 'void'";
            check.error(check.decl_span(void), message);
            check.unit.decls[void].ty = Ty::ERROR;
        } else if is_alone {
            decls.clear();
        } else {
            let message = "'void' must be the only parameter, and unqualified";
            check.error(check.decl_span(void), message);
        }
    }
    let sizes = check.pending_sizes.split_off(first_size);
    let scope = check.scopes.suspend();
    Box::new(Parameters {
        decls,
        is_variadic,
        has_prototype,
        sizes,
        scope,
    })
}
