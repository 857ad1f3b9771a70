//! Declarators, and the types that they derive (C17 6.7.6).

use quad_base::{Loc, Symbol};
use quad_c_preprocess::Standard;
use smallvec::SmallVec;

use super::attribute::{Embedded, Spelling};
use super::scope::ClosedScope;
use super::specifier::{Specifiers, Storage};
use super::{Checker, Name};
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
        self.name.unwrap_or(Name {
            symbol: Symbol::EMPTY,
            loc: self.loc,
        })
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

impl Checker<'_> {
    pub fn declared_type(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Ty {
        self.derived_type(specifiers, declarator, false)
    }

    fn derived_type(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
        is_parameter: bool,
    ) -> Ty {
        let mut ty = specifiers.ty;
        for (index, derivation) in declarator.derivations.iter().enumerate().rev() {
            ty = self.with_embedded(ty, declarator, index + 1);
            ty = match *derivation {
                Derivation::Pointer(qualifiers) => {
                    let pointer = self.unit.types.pointer_to(ty);
                    self.qualify(pointer, qualifiers, declarator.loc)
                }
                Derivation::Array {
                    length,
                    qualifiers,
                    loc,
                } => {
                    if qualifiers.is_some() && !(is_parameter && index == 0) {
                        self.error(
                            loc,
                            "only a parameter's outermost brackets can hold 'static' or qualifiers",
                        );
                    }
                    self.array_type(ty, length, loc)
                }
                Derivation::Function(ref parameters) => {
                    self.function_type(ty, parameters, declarator.loc)
                }
            };
            if let Some((limit, what)) = self.unit.types.broken_limit(ty) {
                self.error(
                    declarator.loc,
                    format!("this type has more than {limit} {what}"),
                );
                return Ty::ERROR;
            }
        }
        ty = self.with_embedded(ty, declarator, 0);
        self.reshaped(ty, declarator.all_attributes(specifiers), declarator.loc)
    }

    /// Applies the attributes that stand `position` derivations away from the name.
    #[inline]
    fn with_embedded(&mut self, mut ty: Ty, declarator: &Declarator, position: usize) -> Ty {
        for group in declarator.embedded.iter().rev() {
            if group.position == position {
                ty = self.type_with_attributes(ty, &group.attributes, declarator.loc);
            }
        }
        ty
    }

    pub fn type_name(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> Ty {
        if specifiers.infers_type || specifiers.alignas.is_some() {
            self.error(
                specifiers.loc,
                "a type name can hold only types and qualifiers",
            );
        }
        let ty = self.declared_type(specifiers, declarator);
        self.type_realigned(ty, declarator.all_attributes(specifiers))
    }

    fn array_type(&mut self, element: Ty, length: ArrayLength, loc: Loc) -> Ty {
        let types = &self.unit.types;
        if !types.is_complete(element) {
            let what = if types.is_function(element) {
                "function"
            } else {
                "incomplete"
            };
            self.error(
                loc,
                format!(
                    "the elements of an array cannot have the {what} type {}",
                    self.quote(element)
                ),
            );
            return Ty::ERROR;
        }
        if !types
            .size(element)
            .is_multiple_of(types.align(element).into())
        {
            self.error(
                loc,
                format!(
                    "the size of {} is no multiple of its alignment, so it cannot be an element",
                    self.quote(element)
                ),
            );
        } else if types
            .record(element)
            .is_some_and(|record| record.has_flexible_member)
        {
            self.extension(
                loc,
                "ISO C forbids arrays of structs that have a flexible array member",
            );
        }
        let length = match length {
            ArrayLength::Missing => Some(Length::Unknown),
            ArrayLength::Star if self.is_in_prototype() => {
                Some(Length::Variable(self.length_variable(State::Declared, loc)))
            }
            ArrayLength::Star => {
                self.error(loc, "'[*]' is allowed only in a prototype");
                None
            }
            ArrayLength::Given(expr) => self.array_length(expr),
        };
        let ty = length.map_or(Ty::ERROR, |length| {
            self.unit.types.array_of(element, length)
        });
        if self.unit.types.size(ty) > i64::MAX as u64 {
            self.error(loc, "this array is too large");
            return Ty::ERROR;
        }
        ty
    }

    fn array_length(&mut self, expr: ExprId) -> Option<Length> {
        let expr = self.value(expr);
        let (ty, loc) = (self.ty(expr), self.loc(expr));
        if !self.unit.types.is_integer(ty) {
            self.reject(&[ty], loc, |this| {
                format!(
                    "the length of an array must be an integer, not {}",
                    this.quote(ty)
                )
            });
            return None;
        }
        let mut evaluator = Evaluator::new(&self.unit);
        let value = evaluator.number(expr);
        let is_standard = evaluator.is_standard;
        match value {
            Some(..0) => _ = self.error(loc, "the length of this array is negative"),
            Some(length) if is_standard || self.is_at_file_scope() => {
                if length == 0 {
                    self.extension(loc, "ISO C forbids arrays of length zero");
                } else if !is_standard {
                    self.violation(
                        None,
                        loc,
                        "the length of this array is not an integer constant expression",
                    );
                }
                return Some(Length::Fixed(length.try_into().unwrap_or(u64::MAX)));
            }
            None if self.is_at_file_scope() => {
                _ = self.error(
                    loc,
                    "the length of an array outside a function must be constant",
                )
            }
            _ => {
                self.needs_standard(Standard::C99, loc, "variable-length arrays");
                let variable = self.length_variable(State::Defined, loc);
                let target = self.reference(variable, loc);
                let assignment = self.assign(target, expr, loc);
                self.pending_sizes.push(assignment);
                return Some(Length::Variable(variable));
            }
        }
        None
    }

    /// That of `[*]` is only declared.
    fn length_variable(&mut self, state: State, loc: Loc) -> DeclId {
        let id = self.add_decl(
            Name {
                symbol: Symbol::EMPTY,
                loc,
            },
            DeclKind::Local { is_register: false },
            Ty::ULONG,
        );
        self.unit.decls[id].state = state;
        id
    }

    /// The variables that hold the lengths in a variably modified type.
    pub(super) fn length_variables(&self, mut ty: Ty) -> Vec<DeclId> {
        let mut variables = Vec::new();
        while self.unit.types.is_variably_modified(ty) {
            ty = match self.kind(ty) {
                TypeKind::Array(element, Length::Variable(variable)) => {
                    variables.push(variable);
                    element
                }
                TypeKind::Array(inner, _) | TypeKind::Pointer(inner) => inner,
                _ => self
                    .unit
                    .types
                    .function(ty)
                    .map_or(Ty::ERROR, |function| function.result),
            };
        }
        variables
    }

    fn function_type(&mut self, mut result: Ty, parameters: &Parameters, loc: Loc) -> Ty {
        if self.unit.types.is_array(result) || self.unit.types.is_function(result) {
            self.error(
                loc,
                format!(
                    "a function cannot return {}; return a pointer instead",
                    self.quote(result)
                ),
            );
            result = Ty::ERROR;
        }
        let Parameters {
            is_variadic,
            has_prototype,
            ..
        } = *parameters;
        let typed = parameters
            .decls
            .iter()
            .filter(|_| has_prototype)
            .map(|&decl| self.unit.decls[decl].ty);
        let params = self.unit.types.params.push_all(typed.map(|ty| {
            if ty.is(Qualifiers::ATOMIC) {
                ty
            } else {
                ty.bare()
            }
        }));
        self.unit.types.function_of(FunctionType {
            result: result.bare(),
            params,
            is_variadic,
            has_prototype,
        })
    }

    /// An array or a function becomes a pointer (C17 6.7.6.3).
    pub(super) fn parameter_type(
        &mut self,
        specifiers: &Specifiers,
        declarator: &Declarator,
    ) -> Ty {
        let has_other_storage =
            specifiers.has_storage() && specifiers.storage != Some(Storage::Register);
        if has_other_storage || specifiers.alignas.is_some() || specifiers.infers_type {
            self.error(
                specifiers.loc,
                "a parameter can have no storage class but 'register', and no alignment",
            );
        }
        let ty = self.derived_type(specifiers, declarator, true);
        match (self.kind(ty), declarator.derivations.first()) {
            (TypeKind::Array(element, _), outermost) => {
                let qualifiers = if let Some(&Derivation::Array { qualifiers, .. }) = outermost {
                    qualifiers
                } else {
                    None
                };
                let pointer = self.unit.types.pointer_to(element);
                self.qualify(pointer, qualifiers.unwrap_or_default(), declarator.loc)
            }
            (TypeKind::Function(_), _) => self.unit.types.pointer_to(ty),
            _ => ty,
        }
    }

    pub fn parameter(&mut self, specifiers: &Specifiers, declarator: &Declarator) -> DeclId {
        let ty = self.parameter_type(specifiers, declarator);
        let kind = DeclKind::Parameter {
            is_register: specifiers.storage == Some(Storage::Register),
        };
        let id = self.declare_unlinked(declarator.name_or_empty(), kind, ty);
        self.apply_attributes(id, specifiers, declarator);
        id
    }

    /// A name in an old-style parameter list, which is an `int` until a declaration says otherwise.
    pub fn untyped_parameter(&mut self, name: Name) -> DeclId {
        let id = self.declare_unlinked(name, DeclKind::Parameter { is_register: false }, Ty::INT);
        self.unit.decls[id].state = State::Implicit;
        id
    }

    /// Ends a parameter list. `first_size` is how many sizes were pending at its start.
    pub fn finish_parameters(
        &mut self,
        mut decls: Vec<DeclId>,
        is_variadic: bool,
        first_size: usize,
    ) -> Box<Parameters> {
        let has_prototype = match decls.first() {
            Some(&first) => self.unit.decls[first].state != State::Implicit,
            None => is_variadic || self.standard() >= Standard::C23,
        };
        if let Some(&void) = decls
            .iter()
            .find(|&&decl| self.unit.types.is_void(self.unit.decls[decl].ty))
        {
            let decl = &self.unit.decls[void];
            let is_alone = decls.len() == 1
                && !is_variadic
                && decl.ty == decl.ty.bare()
                && !decl.is_register();
            if decl.name != Symbol::EMPTY {
                self.error(
                    self.decl_span(void),
                    "a parameter cannot have the type 'void'",
                );
                self.unit.decls[void].ty = Ty::ERROR;
            } else if is_alone {
                decls.clear();
            } else {
                self.error(
                    self.decl_span(void),
                    "'void' must be the only parameter, and unqualified",
                );
            }
        }
        let (sizes, scope) = (
            self.pending_sizes.split_off(first_size),
            self.close_prototype_scope(),
        );
        Box::new(Parameters {
            decls,
            is_variadic,
            has_prototype,
            sizes,
            scope,
        })
    }
}
