//! The private copies of variables: the code that makes them before a statement, and hands their values back after it.

use quad_base::Symbol;
use quad_c_preprocess::Punct;

use super::directive::{Clauses, Reduction, Sharing, Variable};
use super::meaning::{Tokens, Writer, identifier, punctuator};
use crate::types::{Ty, TypeKind};

#[derive(Default)]
pub struct Copies {
    pub start: Tokens,
    pub finish: Tokens,
}

impl Writer<'_, '_> {
    pub fn copies(&mut self, clauses: &Clauses) -> Copies {
        let mut copies = Copies::default();
        let mut reductions = Vec::new();
        let mut must_wait = false;
        for variable in &clauses.variables {
            match variable.sharing {
                Sharing::Private { is_first, is_last } => {
                    self.private_copy(variable.name, is_first, is_last, &mut copies);
                    // The original must not change before every thread has read it.
                    must_wait |= is_first && is_last;
                }
                Sharing::Reduction(ref reduction) => {
                    let Copies { start, finish } = self.reduction(variable, reduction);
                    copies.start.extend(start);
                    reductions.extend(finish);
                }
                Sharing::Shared | Sharing::CopyIn | Sharing::CopyPrivate => {}
            }
        }
        if must_wait {
            copies.start.extend(self.call("GOMP_barrier"));
        }
        if !reductions.is_empty() {
            copies
                .finish
                .extend(self.between("GOMP_atomic", &reductions));
        }
        copies
    }

    pub fn private_copy(
        &mut self,
        name: Symbol,
        is_first: bool,
        is_last: bool,
        copies: &mut Copies,
    ) {
        let ty = self
            .check
            .scopes
            .lookup(name)
            .map(|id| self.check.unit.decls[id].ty);
        let is_array = ty.is_some_and(|ty| self.check.unit.types.is_array(ty));
        // Where it can be helped the original's address is not taken, which would keep it out of registers.
        if is_last || is_first && is_array {
            copies.start.extend(self.about("original", name));
        }
        if is_first && !is_array {
            copies.start.extend(self.about("first_private", name));
        } else {
            copies.start.extend(self.about("private", name));
        }
        if is_first && is_array {
            copies.start.extend(self.about("copy_first", name));
        }
        if is_last {
            let template = if is_array {
                "copy_last_array"
            } else {
                "copy_last"
            };
            copies.finish.extend(self.about(template, name));
        }
    }

    fn type_of(&self, variable: &Variable) -> Ty {
        self.check.unit.decls[variable.decl].ty
    }

    fn reduction(&mut self, variable: &Variable, reduction: &Reduction) -> Copies {
        let mut element = self.type_of(variable);
        let mut stars = Vec::new();
        while let TypeKind::Array(inner, _) | TypeKind::Pointer(inner) =
            self.check.unit.types.kind(element)
        {
            stars.push(punctuator(Punct::Star));
            element = inner;
        }
        let identity = self.identity(reduction.operator, element);
        let is_choice = matches!(reduction.operator, Punct::Less | Punct::Greater);
        let operator = [punctuator(reduction.operator)];
        let combine = self.fill(
            if is_choice { "choose" } else { "combine" },
            &[("operator", &operator)],
        );
        let name = [identifier(variable.name)];
        let mut holes = vec![
            ("name", &name[..]),
            ("identity", &identity),
            ("combine", &combine),
        ];
        if stars.is_empty() {
            return Copies {
                start: self.fill("reduction", &holes),
                finish: self.fill("finish_reduction", &holes),
            };
        }

        let (first, length) = self.section(variable.name, reduction);
        let is_array = self.check.unit.types.is_array(self.type_of(variable));
        let private = self.about(
            if is_array {
                "private"
            } else {
                "private_section"
            },
            variable.name,
        );
        holes.extend([
            ("stars", &stars[..]),
            ("first", &first),
            ("length", &length),
            ("private", &private),
        ]);
        Copies {
            start: self.fill("array_reduction", &holes),
            finish: self.fill("finish_array_reduction", &holes),
        }
    }

    /// The first row of an array that is reduced, and the number of rows.
    fn section(&mut self, array: Symbol, reduction: &Reduction) -> (Tokens, Tokens) {
        let (mut first, mut length) = reduction.section.clone().unwrap_or_default();
        if first.is_empty() {
            first.push(self.number(0));
        }
        if length.is_empty() {
            length = self.about("rest_of_array", array);
        }
        (first, length)
    }

    /// The value of type `ty` that leaves the other operand of `operator` as it is.
    fn identity(&mut self, operator: Punct, ty: Ty) -> Tokens {
        let types = &self.check.unit.types;
        let integer = types.integer(ty);
        let template = match operator {
            Punct::Star | Punct::AmpAmp => "one",
            Punct::Amp => "all_ones",
            Punct::Less if integer.is_none() => "greatest_float",
            Punct::Less if types.is_signed(ty) => "greatest_signed",
            Punct::Less => "all_ones",
            Punct::Greater if integer.is_none() => "least_float",
            Punct::Greater if types.is_signed(ty) => "least_signed",
            _ => "zero",
        };
        let bits = self.number(integer.map_or(0, |kind| kind.width()));
        self.fill(template, &[("bits", &[bits])])
    }
}
