//! Gives declared objects their storage and their initial values (C17 6.7.9), within the limits on size.

use quad_base::{Diagnostic, Loc, limits};
use quad_c_preprocess::Standard;

use super::{Checker, Name, label};
use crate::ast::{ExprId, ExprKind, Initializer, InitializerId, StmtId, StmtKind};
use crate::attribute::Attribute;
use crate::constant::{Constant, Evaluator};
use crate::types::{Length, Ty, TypeKind};
use crate::unit::{Decl, DeclId, DeclKind, Linkage};

/// Checks that `id` can take an initialiser.
pub fn require_initializable(check: &mut Checker, id: DeclId) {
    let decl = &check.unit.decls[id];
    let types = &check.unit.types;
    let problem = match types.kind(decl.ty) {
        _ if !decl.is_variable() => "only a variable can have an initializer".to_owned(),
        _ if types.has_variable_size(types.innermost_element(decl.ty)) => {
            "cannot initialize a struct or union of variable size".to_owned()
        }
        TypeKind::Array(_, Length::Unknown) => return,
        _ if types.is_complete(decl.ty) => return,
        _ => format!(
            "cannot initialize an object of the incomplete type {}",
            check.quote(decl.ty)
        ),
    };
    check.error(check.decl_span(id), problem);
    check.unit.decls[id].ty = Ty::ERROR;
}

/// Gives `id` its initialiser, and with it the type `ty`, in which an array has its length.
pub fn initialize(
    check: &mut Checker,
    id: DeclId,
    ty: Ty,
    initializer: Initializer,
) -> InitializerId {
    check.unit.decls[id].ty = ty;
    let decl = &check.unit.decls[id];
    let has_data = (!decl.is_automatic() || decl.attributes.has(Attribute::Constexpr))
        && require_room_for_data(check, id, &initializer);
    let decl = &check.unit.decls[id];
    let mut evaluator = Evaluator::new(&check.unit);
    let is_settled = decl.keeps_its_value()
        && check.unit.types.is_scalar(ty)
        && !decl.attributes.has(Attribute::Weak);
    let mut constant = None;
    if is_settled && let Some(value) = initializer.values().last() {
        constant = evaluator.value(value);
    }
    if has_data {
        match evaluator.static_data(&initializer) {
            Ok(data) => {
                if evaluator.has_overflowed {
                    check.extension(check.decl_span(id), "overflow in a constant expression");
                }
                check.unit.data.insert(id, data);
            }
            Err(value) => {
                check.reject(&[check.ty(value)], check.loc(value), |_| {
                    "this initializer must be a constant".to_owned()
                });
            }
        }
    }
    if let Some(constant) = constant {
        check.unit.constants.insert(id, constant);
    }
    check.unit.ast.initializers.push(initializer)
}

/// Checks, before any bytes are made for `id`, that they will not be too many.
fn require_room_for_data(check: &mut Checker, id: DeclId, initializer: &Initializer) -> bool {
    if !require_storable(check, id) {
        return false;
    }
    let types = &check.unit.types;
    let mut evaluator = Evaluator::new(&check.unit);
    // Zeros take no room in an object file.
    let is_zero = |value| evaluator.value(value) == Some(Constant::Number(0));
    if !initializer.values().all(is_zero) {
        let size = types.size(check.unit.decls[id].ty);
        let align = u64::from(check.unit.align_of(id));
        // The last store may be to a flexible array member.
        let end = initializer.stores.last().map_or(0, |store| store.offset);
        check.initialized_data += size.max(align).max(end);
    }
    let has_room = check.initialized_data <= limits::INITIALIZED_DATA;
    if !has_room {
        let message = format!(
            "initialized data is past the limit of {} bytes",
            limits::INITIALIZED_DATA
        );
        check
            .session
            .fatal(Diagnostic::error(check.decl_span(id), message));
    }
    has_room
}

/// The statement for a declaration in a block, once its initialiser is known.
pub fn finish_local(
    check: &mut Checker,
    id: DeclId,
    initializer: Option<InitializerId>,
) -> Option<StmtId> {
    let decl = &check.unit.decls[id];
    let Decl { ty, loc, .. } = *decl;
    let is_defined_here = decl.is_variable() && decl.linkage == Linkage::None;
    // `cleanup(f)` calls `f(&variable)`.
    let mut cleanup = None;
    if decl.is_automatic()
        && let Some(function) = decl.attributes.cleanup()
    {
        let callee = check.reference(function, loc);
        let variable = check.reference(id, loc);
        let address = check.address_of(variable, loc);
        cleanup = Some(check.call(callee, &mut [address], loc));
    }
    if check.unit.types.is_variably_modified(ty) {
        label::begin_region(check, loc, "the scope of a variable-length array");
    }
    if !is_defined_here || !require_storable(check, id) {
        return None;
    }
    Some(check.stmt(
        StmtKind::Declare {
            decl: id,
            initializer,
            cleanup,
        },
        loc,
    ))
}

pub fn require_storable(check: &mut Checker, id: DeclId) -> bool {
    let ty = check.unit.decls[id].ty;
    let may_be_large = check.options.allows_large_objects && !check.unit.decls[id].is_automatic();
    let types = &check.unit.types;
    let problem = match types.kind(ty) {
        TypeKind::Array(_, Length::Unknown) => "needs a length or an initializer".to_owned(),
        _ if !types.is_complete(ty) => format!("has the incomplete type {}", check.quote(ty)),
        _ if types.size(ty) > limits::OBJECT_SIZE && !may_be_large => {
            format!("is larger than the limit of {} bytes", limits::OBJECT_SIZE)
        }
        _ => return true,
    };
    let message = format!("'{}' {problem}", check.text(check.unit.decls[id].name));
    check.error(check.decl_span(id), message);
    check.unit.decls[id].ty = Ty::ERROR;
    false
}

/// The unnamed variable behind a compound literal.
pub fn declare_literal(check: &mut Checker, ty: Ty, is_static: bool, loc: Loc) -> DeclId {
    check.needs_standard(Standard::C99, loc, "compound literals");
    let kind = if is_static || check.functions.is_empty() {
        DeclKind::Static {
            is_thread_local: false,
        }
    } else {
        DeclKind::Local { is_register: false }
    };
    let id = check.add_decl(Name::empty(loc), kind, ty);
    if check.unit.types.has_variable_size(ty) || check.unit.types.is_function(ty) {
        let message = format!(
            "a compound literal cannot have the type {}",
            check.quote(ty)
        );
        check.error(loc, message);
        check.unit.decls[id].ty = Ty::ERROR;
    }
    id
}

pub fn compound_literal(
    check: &mut Checker,
    decl: DeclId,
    initializer: InitializerId,
    loc: Loc,
) -> ExprId {
    require_storable(check, decl);
    let kind = if check.unit.decls[decl].is_automatic() {
        ExprKind::CompoundLiteral { decl, initializer }
    } else {
        ExprKind::Name(decl)
    };
    check.expr(kind, check.unit.decls[decl].ty, loc)
}
