//! Calls of a processor's intrinsics, which no header declares.

use super::builtin_node;
use crate::ast::ExprId;
use crate::builtin::{Builtin, Machine};
use crate::check::{Checker, Name};
use crate::constant::Evaluator;
use crate::processor::intrinsic::{Intrinsic, MARKER};

/// Gives nothing unless `name` is an intrinsic, and the program has included one of their headers.
pub fn call(check: &mut Checker, name: Name, arguments: &mut [ExprId]) -> Option<ExprId> {
    check.scopes.lookup(check.session.names.lookup(MARKER)?)?;
    let intrinsic = Intrinsic::named(&check.session.names.text(name.symbol))?;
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
