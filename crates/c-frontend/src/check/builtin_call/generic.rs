//! Builtins whose operands may have many types, so that no signature describes them.

use quad_base::Loc;

use crate::ast::ExprId;
use crate::builtin::Builtin;
use crate::check::assignment::Purpose;
use crate::check::builtin_call::atomic;
use crate::check::{Checker, Name, builtin_call};
use crate::constant::Evaluator;
use crate::types::{IntKind, Qualifiers, Ty, TypeKind};

/// Gives nothing if the arguments have the wrong types.
pub fn generic_builtin(
    check: &mut Checker,
    builtin: Builtin,
    name: Name,
    arguments: &mut [ExprId],
) -> Option<ExprId> {
    use Builtin::*;
    let first = check.ty(arguments[0]);
    let last = check.ty(arguments[arguments.len() - 1]);
    let types = &check.unit.types;
    let ty = match builtin {
        SignBit | IsNan | IsInfinite | IsFinite | IsNormal | Classify => {
            types.float(last)?;
            for argument in arguments.iter_mut().rev().skip(1) {
                *argument = check.assigned(*argument, Ty::INT, Purpose::Initialization);
            }
            Ty::INT
        }
        QuietCompare(_) | IsUnordered => {
            if !types.is_real(first) || !types.is_real(last) {
                return None;
            }
            let common = check.common_type(first, last);
            check.unit.types.float(common)?;
            for argument in arguments.iter_mut() {
                *argument = check.convert(*argument, common);
            }
            Ty::INT
        }
        Overflow(_) => {
            let result = types.pointee(last)?;
            if result.is(Qualifiers::CONST) || !can_overflow(check, arguments, result) {
                return None;
            }
            Ty::BOOL
        }
        WouldOverflow(_) => {
            if !can_overflow(check, arguments, last) {
                return None;
            }
            arguments[2] = as_wide_as_its_field(check, arguments[2]);
            Ty::BOOL
        }
        IsConstant => {
            // In a function, inlining or the optimiser may yet find a constant.
            let is_known = Evaluator::new(&check.unit).is_known(arguments[0]);
            if is_known || check.functions.is_empty() {
                return Some(check.integer(is_known.into(), Ty::INT, name.loc));
            }
            Ty::INT
        }
        VaStart => {
            if let Some(&last) = arguments.get(1) {
                check.lint().va_start(last);
            }
            return va_start(check, arguments[0], name.loc);
        }
        // (vector, indices) or (vector, vector, indices)
        Shuffle => {
            let (_, count) = types.vector(first)?;
            let (index, index_count) = types.vector(last)?;
            let second = check.ty(arguments[arguments.len() - 2]);
            let are_vectors_valid = arguments.len() <= 3 && types.compatible(first, second);
            if !are_vectors_valid || count != index_count || !types.is_integer(index) {
                return None;
            }
            first
        }
        ShuffleConstant => constant_shuffle(check, arguments, name.loc)?,
        _ => return atomic::atomic(check, builtin, name, arguments),
    };
    Some(builtin_call::builtin_node(
        check, builtin, arguments, ty, name.loc,
    ))
}

fn can_overflow(check: &Checker, arguments: &[ExprId], result: Ty) -> bool {
    let types = &check.unit.types;
    let has_integers =
        types.is_integer(check.ty(arguments[0])) && types.is_integer(check.ty(arguments[1]));
    has_integers && !matches!(types.integer(result), None | Some(IntKind::Bool))
}

fn va_start(check: &mut Checker, list: ExprId, loc: Loc) -> Option<ExprId> {
    let types = &check.unit.types;
    if !types.compatible(check.ty(list), types.va_list_pointer) {
        return None;
    }
    if let Some(context) = check.functions.innermost_mut()
        && let Some(function) = types.function(context.ty)
        && function.is_variadic
    {
        if function.is_microsoft {
            let message = "a function with 'ms_abi' needs '__builtin_ms_va_start'";
            return Some(check.error(loc, message));
        }
        context.is_unique = true;
        return Some(builtin_call::builtin_node(
            check,
            Builtin::VaStart,
            &[list],
            Ty::VOID,
            loc,
        ));
    }
    let message = "'va_start' is used in a function that has no variable arguments";
    Some(check.error(loc, message))
}

/// Folds the indices that follow the two vectors, of which -1 stands for any. Gives the result's type.
fn constant_shuffle(check: &mut Checker, arguments: &mut [ExprId], loc: Loc) -> Option<Ty> {
    let types = &check.unit.types;
    let (lane, count) = types.vector(check.ty(arguments[0]))?;
    let (other_lane, other_count) = types.vector(check.ty(arguments[1]))?;
    let indices = &mut arguments[2..];
    if !types.compatible(lane, other_lane) || !indices.len().is_power_of_two() {
        return None;
    }
    for argument in indices.iter_mut() {
        let index = check.unit.folded(*argument)?;
        if !(-1..i128::from(count + other_count)).contains(&index) {
            return None;
        }
        *argument = check.integer(index.max(0), Ty::INT, loc);
    }
    Some(
        check
            .unit
            .types
            .intern(TypeKind::Vector(lane, indices.len() as u32)),
    )
}

/// The value of a bit-field, as an integer of just its width. Any other value is left as it is.
fn as_wide_as_its_field(check: &mut Checker, value: ExprId) -> ExprId {
    let object = check.unit.ast.as_written(value);
    let Some(field) = check.bit_field(object) else {
        return value;
    };
    let kind = IntKind::Precise {
        width: field.width,
        is_signed: check.unit.types.is_signed(check.ty(object)),
    };
    let ty = check.unit.types.intern(TypeKind::Int(kind));
    check.convert(value, ty)
}
