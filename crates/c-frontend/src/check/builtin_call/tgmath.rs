//! `__builtin_tgmath(functions..., arguments...)`, which calls the function that suits the arguments (C17 7.25).
//!
//! ```c
//! __builtin_tgmath(sqrtf, sqrt, sqrtl, csqrtf, csqrt, csqrtl, 2.0f)    // sqrtf(2.0f)
//! ```

use quad_base::Loc;

use crate::ast::ExprId;
use crate::check::Checker;
use crate::types::{FloatKind, Ty, Types};

/// All that matters about a type here. Integers count as `double`.
#[derive(Clone, Copy)]
struct Shape {
    kind: FloatKind,
    is_complex: bool,
}

impl Shape {
    fn of(ty: Ty, types: &Types) -> Shape {
        let part = types.complex_part(ty);
        Shape {
            kind: types.float(part.unwrap_or(ty)).unwrap_or(FloatKind::Double),
            is_complex: part.is_some(),
        }
    }

    fn join(self, other: Shape) -> Shape {
        Shape {
            kind: self.kind.max(other.kind),
            is_complex: self.is_complex || other.is_complex,
        }
    }
}

pub fn type_generic_call(check: &mut Checker, all: &mut [ExprId], loc: Loc) -> Option<ExprId> {
    let types = &check.unit.types;
    let params_of = |pointer: ExprId| {
        let function = types.function(types.pointee(check.ty(pointer))?)?;
        Some(&types.params[function.params])
    };
    let first = params_of(all[0])?;
    let (functions, arguments) = all.split_at_mut(all.len().checked_sub(first.len())?);
    let mut lists = Vec::new();
    for &function in functions.iter() {
        lists.push(params_of(function)?);
    }

    // The generic parameters are those whose types differ between the functions.
    let differs = |&position: &usize| {
        let mut params = lists.iter().filter_map(|list| list.get(position));
        params.any(|&ty| !types.compatible(ty, first[position]))
    };
    let generic: Vec<usize> = (0..arguments.len()).filter(differs).collect();
    let given = generic
        .iter()
        .map(|&position| check.ty(arguments[position]));
    let needed = given.map(|ty| Shape::of(ty, types)).reduce(Shape::join)?;

    // Of those that lose nothing, the best is real, then of the very type, then the narrowest.
    let bits = |shape: Shape| types.format(shape.kind).bits();
    let offers = lists.iter().filter_map(|list| list.get(generic[0]));
    let offers = offers.map(|&ty| Shape::of(ty, types)).zip(functions.iter());
    let (_, &function) = offers
        .filter(|&(offer, _)| {
            (offer.is_complex || !needed.is_complex) && bits(offer) >= bits(needed)
        })
        .min_by_key(|&(offer, _)| (offer.is_complex, offer.kind != needed.kind, bits(offer)))?;
    Some(check.call(check.unit.ast.as_written(function), arguments, loc))
}
