//! The variable arguments of a function with `ms_abi`. Their list is a `char *` that points at the next one.

use quad_base::Loc;

use super::builtin_node;
use crate::ast::ExprId;
use crate::builtin::{Builtin, Machine};
use crate::check::Checker;
use crate::processor;
use crate::types::Ty;

pub fn is_list(check: &Checker, ty: Ty) -> bool {
    let types = &check.unit.types;
    let points_at_char = types
        .pointee(ty)
        .is_some_and(|to| types.compatible(to, Ty::CHAR));
    points_at_char && processor::extensions(check.options.target).has_microsoft_lists
}

fn is_list_address(check: &Checker, address: ExprId) -> bool {
    let list = check.unit.types.pointee(check.ty(address));
    list.is_some_and(|list| is_list(check, list))
}

pub fn start(check: &mut Checker, address: ExprId, loc: Loc) -> Option<ExprId> {
    if !is_list_address(check, address) {
        return None;
    }
    if let Some(context) = check.functions.innermost_mut()
        && let Some(function) = check.unit.types.function(context.ty)
        && function.is_variadic
        && function.is_microsoft
    {
        context.is_unique = true;
        let builtin = Builtin::Machine(Machine::StartMicrosoftList);
        return Some(builtin_node(check, builtin, &[address], Ty::VOID, loc));
    }
    let message = "'__builtin_ms_va_start' needs a function with 'ms_abi' and variable arguments";
    Some(check.error(loc, message))
}

pub fn copy(check: &mut Checker, address: ExprId, source: ExprId, loc: Loc) -> Option<ExprId> {
    if !is_list_address(check, address) || !is_list(check, check.ty(source)) {
        return None;
    }
    let list = check.deref(address, loc);
    let assignment = check.assign(list, source, loc);
    Some(check.convert(assignment, Ty::VOID))
}
