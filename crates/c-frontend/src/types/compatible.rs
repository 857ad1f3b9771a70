//! When two types may be taken as one, and what that one is (C17 6.2.7).

use quad_base::limits::with_stack;

use super::{FloatKind, FunctionType, Length, Qualifiers, Ty, TypeKind, Types};

impl Types {
    #[inline]
    pub fn compatible(&self, left: Ty, right: Ty) -> bool {
        left.qualifiers() == right.qualifiers() && self.compatible_unqualified(left, right)
    }

    /// Ignores the outermost qualifiers, which for an array are its elements'.
    #[inline]
    pub fn compatible_unqualified(&self, left: Ty, right: Ty) -> bool {
        left.bare() == right.bare()
            || self.kind(left) == self.kind(right)
            || self.compatible_kinds(left, right)
    }

    fn compatible_kinds(&self, left: Ty, right: Ty) -> bool {
        use TypeKind::*;
        with_stack(|| match (self.kind(left), self.kind(right)) {
            (Error, _) | (_, Error) => true,
            (Enum(id), Int(kind)) | (Int(kind), Enum(id)) => {
                self.enums[id].has_size && self.enums[id].underlying == kind
            }
            (Pointer(left), Pointer(right)) | (Complex(left), Complex(right)) => {
                self.compatible(left, right)
            }
            (Array(_, Length::Fixed(left)), Array(_, Length::Fixed(right))) if left != right => {
                false
            }
            (Array(left, _), Array(right, _)) => self.compatible_unqualified(left, right),
            (Vector(left, count), Vector(right, other)) => {
                count == other && self.compatible_unqualified(left, right)
            }
            (Function(left), Function(right)) => {
                self.compatible_functions(self.functions[left], self.functions[right])
            }
            (Record(_), Record(_)) | (Enum(_), Enum(_)) => {
                self.are_twins(left.bare(), right.bare())
            }
            _ => false,
        })
    }

    /// Whether one entity may be declared with both types. As in gcc, only this looks at a K&R definition's parameters.
    pub(crate) fn may_redeclare(&self, left: Ty, right: Ty) -> bool {
        let is_listed =
            |function: FunctionType| function.has_prototype || !function.params.is_empty();
        match (self.function(left), self.function(right)) {
            (Some(one), Some(other))
                if one.has_prototype != other.has_prototype
                    && is_listed(one)
                    && is_listed(other) =>
            {
                self.compatible_unqualified(one.result, other.result)
                    && self.same_params(one, other)
            }
            _ => self.compatible(left, right),
        }
    }

    fn compatible_functions(&self, left: FunctionType, right: FunctionType) -> bool {
        let (prototype, other) = if left.has_prototype {
            (left, right)
        } else {
            (right, left)
        };
        if left.is_microsoft != right.is_microsoft
            || !self.compatible_unqualified(left.result, right.result)
        {
            return false;
        }
        if !prototype.has_prototype {
            return true;
        }
        if other.has_prototype {
            return left.is_variadic == right.is_variadic && self.same_params(left, right);
        }
        // `int f()` goes with `int f(int)`, but not with `int f(char)`: a call through it would pass an `int`.
        let is_unchanged = |&ty: &Ty| self.promoted_argument(ty) == ty;
        !prototype.is_variadic && self.params[prototype.params].iter().all(is_unchanged)
    }

    fn same_params(&self, left: FunctionType, right: FunctionType) -> bool {
        let left = &self.params[left.params];
        let right = &self.params[right.params];
        left.len() == right.len()
            && left
                .iter()
                .zip(right)
                .all(|(&left, &right)| self.compatible_params(left, right))
    }

    /// As in gcc, a transparent union matches the type of any of its members.
    fn compatible_params(&self, left: Ty, right: Ty) -> bool {
        let holds = |union: Ty, other: Ty| {
            self.record(union).is_some_and(|record| {
                let members = &self.members[record.members];
                record.is_transparent
                    && members
                        .iter()
                        .any(|member| self.compatible_unqualified(member.ty, other))
            })
        };
        left.is(Qualifiers::ATOMIC) == right.is(Qualifiers::ATOMIC)
            && (self.compatible_unqualified(left, right)
                || holds(left, right)
                || holds(right, left))
    }

    /// The type of an argument that meets no prototype (C17 6.5.2.2).
    pub fn promoted_argument(&self, ty: Ty) -> Ty {
        match self.integer(ty) {
            Some(kind) if kind.is_promoted() => Ty::INT,
            None if self.float(ty) == Some(FloatKind::Float) => Ty::DOUBLE,
            _ => ty,
        }
    }

    /// The type that says all that two compatible types say.
    pub(crate) fn composite(&mut self, left: Ty, right: Ty) -> Ty {
        if left.bare() == right.bare() {
            return left;
        }
        with_stack(|| match (self.kind(left), self.kind(right)) {
            (TypeKind::Pointer(target), TypeKind::Pointer(other)) => {
                match self.composite(target, other) {
                    same if same == target => left,
                    target => self.pointer_to(target).with(left.qualifiers()),
                }
            }
            (TypeKind::Array(element, length), TypeKind::Array(other, other_length)) => {
                let prefers_other =
                    length == Length::Unknown || matches!(other_length, Length::Fixed(_));
                let best = if prefers_other { other_length } else { length };
                match (self.composite(element, other), best) {
                    same if same == (element, length) => left,
                    (element, length) => self.array_of(element, length),
                }
            }
            (TypeKind::Function(first), TypeKind::Function(second)) => {
                let first = self.functions[first];
                let second = self.functions[second];
                if !first.has_prototype || !second.has_prototype {
                    let first_says_more =
                        first.has_prototype || !second.has_prototype && second.params.is_empty();
                    return if first_says_more { left } else { right };
                }
                let pairs = first.params.iter().zip(second.params.iter());
                let params: Vec<Ty> = pairs
                    .map(|(one, other)| self.composite(self.params[one], self.params[other]))
                    .collect();
                match self.composite(first.result, second.result) {
                    result if result == first.result && params == self.params[first.params] => left,
                    result => {
                        let params = self.params.push_all(params);
                        self.function_of(FunctionType {
                            result,
                            params,
                            ..first
                        })
                    }
                }
            }
            _ => left,
        })
    }
}
