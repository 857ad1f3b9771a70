//! The `__atomic` and `__sync` builtins, reduced to a few that work on values.
//!
//! Each function gives nothing if the arguments have the wrong types.

use crate::ast::ExprId;
use crate::builtin::Builtin::{
    self, AtomicCompareExchange, AtomicExchange, AtomicLoad, AtomicStore, AtomicUpdate,
    CompareAndSwap,
};
use crate::check::assignment::Purpose;
use crate::check::{Checker, Name, builtin_call};
use crate::types::{Qualifiers, Ty};

/// `__ATOMIC_RELEASE`
const RELEASE: i128 = 3;

/// The forms that take integers and pointers by value.
pub fn atomic(
    check: &mut Checker,
    builtin: Builtin,
    name: Name,
    arguments: &mut [ExprId],
) -> Option<ExprId> {
    let types = &check.unit.types;
    let ty = types.pointee(check.ty(arguments[0]))?.bare();
    let is_pointer = types.pointee(ty).is_some();
    if !types.is_integer(ty) && !is_pointer {
        return None;
    }
    let values = match builtin {
        AtomicLoad => 1..1,
        AtomicCompareExchange => 2..3,
        CompareAndSwap { .. } => 1..3,
        _ => 1..2,
    };
    for index in values {
        let argument = arguments[index];
        arguments[index] = match builtin {
            _ if !check.unit.types.is_scalar(check.ty(argument)) => return None,
            // As in gcc, a pointer is updated by bytes.
            AtomicUpdate { .. } if is_pointer => {
                check.convert(argument, check.unit.types.ptrdiff_t())
            }
            _ if is_pointer => check.convert(argument, ty),
            _ => check.assigned(
                argument,
                ty,
                Purpose::Argument(index + 1, Some(name.symbol)),
            ),
        };
    }
    atomic_operation(check, builtin, name, arguments)
}

/// The forms that take any pointer, and say how large its object is.
pub fn sized_atomic(
    check: &mut Checker,
    builtin: Builtin,
    size: u8,
    name: Name,
    arguments: &mut [ExprId],
) -> Option<ExprId> {
    let types = &mut check.unit.types;
    types.pointee(check.unit.ast.exprs[arguments[0]].ty)?;
    let word = types.int(types.integer_of_size(size.into(), false)?);
    let pointer = types.pointer_to(word);
    arguments[0] = check.convert(arguments[0], pointer);
    atomic(check, builtin, name, arguments)
}

/// The values among `arguments` already have the object's type.
fn atomic_operation(
    check: &mut Checker,
    builtin: Builtin,
    name: Name,
    arguments: &[ExprId],
) -> Option<ExprId> {
    let types = &check.unit.types;
    let object = types.pointee(check.ty(arguments[0]))?;
    if !types.is_complete(object) || types.is_array(object) {
        return None;
    }
    if builtin != AtomicLoad && object.is(Qualifiers::CONST) {
        return None;
    }
    let ty = match builtin {
        AtomicStore => Ty::VOID,
        AtomicCompareExchange if types.pointee(check.ty(arguments[1])).is_none() => return None,
        AtomicCompareExchange => Ty::BOOL,
        CompareAndSwap { gives_old: false } => Ty::BOOL,
        _ => object.bare(),
    };
    Some(builtin_call::builtin_node(
        check, builtin, arguments, ty, name.loc,
    ))
}

/// The forms that take and give values of any type through pointers.
pub fn indirect_atomic(
    check: &mut Checker,
    builtin: Builtin,
    name: Name,
    arguments: &[ExprId],
) -> Option<ExprId> {
    let ty = check.unit.types.pointee(check.ty(arguments[0]))?.bare();
    let mut arguments = arguments.to_vec();
    let mut object_at = |pointer: ExprId| {
        let types = &check.unit.types;
        if types.size(types.pointee(check.ty(pointer))?) != types.size(ty) {
            return None;
        }
        let plain = check.unit.types.pointer_to(ty);
        let pointer = check.convert(pointer, plain);
        Some(check.deref(pointer, name.loc))
    };
    let (input, output) = match builtin {
        AtomicLoad => (None, Some(1)),
        AtomicStore => (Some(1), None),
        AtomicExchange => (Some(1), Some(2)),
        _ => (Some(2), None),
    };
    let destination = match output {
        Some(index) => Some(object_at(arguments.remove(index))?),
        None => None,
    };
    if let Some(index) = input {
        let source = object_at(arguments[index])?;
        arguments[index] = check.value(source);
    }
    let operation = atomic_operation(check, builtin, name, &arguments)?;
    let Some(destination) = destination else {
        return Some(operation);
    };
    let assignment = check.assign(destination, operation, name.loc);
    Some(check.convert(assignment, Ty::VOID))
}

pub fn test_and_set(check: &mut Checker, name: Name, arguments: &[ExprId]) -> Option<ExprId> {
    let flag = flag_address(check, arguments[0])?;
    let one = check.integer(1, Ty::UCHAR, name.loc);
    let old = builtin_call::builtin_node(
        check,
        AtomicExchange,
        &[flag, one, arguments[1]],
        Ty::UCHAR,
        name.loc,
    );
    Some(check.convert(old, Ty::BOOL))
}

/// `__atomic_clear` clears a byte, and `__sync_lock_release` the whole object.
pub fn atomic_clear(check: &mut Checker, name: Name, arguments: &[ExprId]) -> Option<ExprId> {
    let (object, order) = match *arguments {
        [flag, order] => (flag_address(check, flag)?, order),
        _ => (arguments[0], check.integer(RELEASE, Ty::INT, name.loc)),
    };
    let zero = check.integer(0, Ty::INT, name.loc);
    atomic(check, AtomicStore, name, &mut [object, zero, order])
}

fn flag_address(check: &mut Checker, pointer: ExprId) -> Option<ExprId> {
    check.unit.types.pointee(check.ty(pointer))?;
    let ty = check.unit.types.pointer_to(Ty::UCHAR);
    Some(check.convert(pointer, ty))
}
