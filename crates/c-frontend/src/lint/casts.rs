//! Casts and arithmetic that weaken a pointer's type: `-Wcast-qual`, `-Wcast-align`, `-Wcast-function-type` and
//! `-Wpointer-arith`.

use quad_base::{Loc, Warning};

use super::Linter;
use crate::ast::ExprId;
use crate::types::{FunctionType, Qualifiers, Ty, Types};

pub fn check(lint: &mut Linter, cast: ExprId, operand: ExprId) {
    let types = &lint.unit.types;
    let (Some(source), Some(target)) = (
        types.pointee(lint.ty(operand)),
        types.pointee(lint.ty(cast)),
    ) else {
        return;
    };
    let loc = lint.loc(cast);
    if let (Some(source), Some(target)) = (types.function(source), types.function(target)) {
        if lint.session.wants(Warning::CastFunctionType) && !are_called_alike(source, target, types)
        {
            let message = format!(
                "{} is cast to {}, which is called in another way",
                lint.quote(lint.ty(operand)),
                lint.quote(lint.ty(cast))
            );
            lint.session.warn(Warning::CastFunctionType, loc, message);
        }
        return;
    }
    let lost = source
        .qualifiers()
        .without(target.qualifiers() | Qualifiers::ATOMIC | Qualifiers::RESTRICT);
    if lost != Qualifiers::NONE && lint.session.wants(Warning::CastQual) {
        lint.session.warn(
            Warning::CastQual,
            loc,
            format!("this cast discards '{}'", lost.words().trim_end()),
        );
    }
    // Plain `-Wcast-align` is about processors that cannot load from any address, and Quad's can.
    if lint.session.wants(Warning::CastAlignStrict)
        && types.is_complete(source)
        && types.is_complete(target)
    {
        let (had, needed) = (types.align(source), types.align(target));
        if needed > had {
            let message = format!(
                "this cast raises the alignment of what is pointed to from {had} to {needed}"
            );
            lint.session.warn(Warning::CastAlignStrict, loc, message);
        }
    }
}

fn are_called_alike(one: FunctionType, other: FunctionType, types: &Types) -> bool {
    // `void (*)(void)` is the type for a function of any type.
    let is_generic = |function: FunctionType| {
        types.is_void(function.result) && function.params.is_empty() && function.has_prototype
    };
    let is_alike = |one: Ty, other: Ty| match (types.integer(one), types.integer(other)) {
        (Some(one), Some(other)) => one.width() == other.width(),
        _ => {
            types.pointee(one).is_some() && types.pointee(other).is_some()
                || types.compatible_unqualified(one, other)
        }
    };
    if is_generic(one) || is_generic(other) {
        return true;
    }
    let is_open = |function: FunctionType| !function.has_prototype || function.is_variadic;
    let mut pairs = types.params[one.params]
        .iter()
        .zip(&types.params[other.params]);
    let counts_agree = is_open(one) || is_open(other) || one.params.len() == other.params.len();
    is_alike(one.result, other.result)
        && counts_agree
        && pairs.all(|(&one, &other)| is_alike(one, other))
}

/// `buffer + 1`, for a `void *`
#[inline]
pub fn pointer_arithmetic(lint: &mut Linter, pointer: ExprId, loc: Loc) {
    let types = &lint.unit.types;
    if lint.session.wants(Warning::PointerArith)
        && !lint.session.wants(Warning::Pedantic)
        && types
            .pointee(lint.ty(pointer))
            .is_some_and(|target| types.is_void(target) || types.is_function(target))
    {
        let message = format!(
            "arithmetic on {} is an extension",
            lint.quote(lint.ty(pointer))
        );
        lint.session.warn(Warning::PointerArith, loc, message);
    }
}
