//! Calls of a processor's intrinsics, which no header declares.

use super::builtin_node;
use crate::ast::ExprId;
use crate::builtin::{Builtin, Machine};
use crate::check::{Checker, Name};
use crate::constant::Evaluator;
use crate::processor;
use crate::processor::alias::Alias;
use crate::processor::intrinsic::{Intrinsic, MARKER};
use crate::types::TypeKind;

/// Gives nothing unless `name` is an alias, or is an intrinsic and the program has included one of their headers.
pub fn call(check: &mut Checker, name: Name, arguments: &mut [ExprId]) -> Option<ExprId> {
    let text = check.session.names.text(name.symbol);
    if let Some(alias) = (processor::extensions(check.options.target).alias)(&text) {
        return call_alias(check, alias, name, arguments);
    }
    check.scopes.lookup(check.session.names.lookup(MARKER)?)?;
    let intrinsic = Intrinsic::named(&text)?;
    call_intrinsic(check, intrinsic, name, arguments)
}

/// An alias has vectors with other lanes, and pointers to other types.
fn call_alias(
    check: &mut Checker,
    alias: Alias,
    name: Name,
    arguments: &mut [ExprId],
) -> Option<ExprId> {
    let ty = alias.intrinsic.function_type(&mut check.unit.types);
    let function = check.unit.types.function(ty)?;
    let params = check.unit.types.params[function.params].to_vec();
    for (argument, param) in arguments.iter_mut().zip(params) {
        *argument = check.value(*argument);
        let types = &check.unit.types;
        let own = check.ty(*argument);
        if types.pointee(own).is_some() && types.pointee(param).is_some() {
            *argument = check.convert(*argument, param);
        } else if types.vector(param).is_some() && !types.is_scalar(own) {
            *argument = check.cast(param, *argument, name.loc);
        }
    }
    let call = call_intrinsic(check, alias.intrinsic, name, arguments)?;
    let Some(lane) = alias.lane else {
        return Some(call);
    };
    let types = &mut check.unit.types;
    let count = types.size(function.result) / types.size(lane);
    let result = types.intern(TypeKind::Vector(lane, count as u32));
    Some(check.cast(result, call, name.loc))
}

fn call_intrinsic(
    check: &mut Checker,
    intrinsic: Intrinsic,
    name: Name,
    arguments: &mut [ExprId],
) -> Option<ExprId> {
    let ty = intrinsic.function_type(&mut check.unit.types);
    let function = check.unit.types.function(ty)?;
    if !check.pass_arguments(function, arguments, Some(name.symbol), name.loc) {
        return Some(check.error_node(name.loc));
    }
    if arguments
        .iter()
        .any(|&argument| check.ty(argument).is_error())
    {
        return Some(check.error_node(name.loc));
    }
    let mut is_waiting = false;
    for (position, _) in intrinsic.immediates() {
        let argument = arguments[position];
        match Evaluator::new(&check.unit).number(argument) {
            None => is_waiting = true,
            Some(-128..256) => {}
            Some(_) => {
                let message = format!(
                    "argument {} of '{}' must fit in a byte",
                    position + 1,
                    check.text(name.symbol)
                );
                return Some(check.error(check.loc(argument), message));
            }
        }
    }
    // Inlining may yet make it a constant.
    if is_waiting && let Some(context) = check.functions.innermost_mut() {
        context.depends_on_caller = true;
    }
    let builtin = Builtin::Machine(Machine::Intrinsic(intrinsic));
    Some(builtin_node(
        check,
        builtin,
        arguments,
        function.result,
        name.loc,
    ))
}
