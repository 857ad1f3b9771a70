//! `-Wstrict-aliasing`: a variable is read or written as another type (C17 6.5p7).
//!
//! Quad's optimiser does not rely on that rule, but other compilers' do.

use quad_base::Warning;

use super::Linter;
use crate::ast::{ExprId, ExprKind};
use crate::types::IntKind;

/// `*(int *)&ratio`
pub fn check(lint: &mut Linter, access: ExprId, pointer: ExprId) {
    let ExprKind::Cast {
        operand,
        is_explicit: true,
        ..
    } = lint.kind(pointer)
    else {
        return;
    };
    let ExprKind::AddressOf(object) = lint.kind(operand) else {
        return;
    };
    let types = &lint.unit.types;
    let (own, other) = (lint.ty(object), lint.ty(access));
    // A typedef of the program's may have the attribute `may_alias`.
    let is_programs_typedef = types
        .typedef(other)
        .is_some_and(|id| !lint.session.sources.is_system(lint.unit.decls[id].loc));
    let is_number = |ty| types.is_real(ty) && types.size(ty) > 1;
    let unsigned = |ty| types.integer(ty).map(IntKind::to_unsigned);
    if lint.session.warnings.has_strict_aliasing
        && is_number(own)
        && is_number(other)
        && !is_programs_typedef
        && (unsigned(own) != unsigned(other) || types.float(own) != types.float(other))
    {
        let message = format!(
            "an object of type {} is used as {}",
            lint.quote(own),
            lint.quote(other)
        );
        lint.advise(
            Warning::StrictAliasing,
            lint.loc(pointer),
            message,
            "copy its bytes with 'memcpy', or use a union",
        );
    }
}
