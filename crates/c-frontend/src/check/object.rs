//! Gives declared objects their storage and their initial values (C17 6.7.9), within the limits on size.

use quad_base::{Diagnostic, Loc, Symbol, limits};
use quad_c_preprocess::Standard;

use super::{Checker, Name};
use crate::ast::{ExprId, ExprKind, Initializer, InitializerId, StmtId, StmtKind};
use crate::attribute::Attribute;
use crate::constant::{Constant, Evaluator};
use crate::types::{Length, Ty, TypeKind};
use crate::unit::{DeclId, DeclKind, Linkage};

impl Checker<'_> {
    /// Checks that `id` can take an initialiser.
    pub fn require_initializable(&mut self, id: DeclId) {
        let (decl, types) = (&self.unit.decls[id], &self.unit.types);
        let problem = match types.kind(decl.ty) {
            _ if !decl.is_variable() => "only a variable can have an initializer".to_owned(),
            TypeKind::Array(_, Length::Unknown) => return,
            _ if types.is_complete(decl.ty) => return,
            _ => format!(
                "cannot initialize an object of the incomplete type {}",
                self.quote(decl.ty)
            ),
        };
        self.error(self.decl_span(id), problem);
        self.unit.decls[id].ty = Ty::ERROR;
    }

    /// Gives `id` its initialiser, and with it the type `ty`, in which an array has its length.
    pub fn initialize(&mut self, id: DeclId, ty: Ty, initializer: Initializer) -> InitializerId {
        self.unit.decls[id].ty = ty;
        let decl = &self.unit.decls[id];
        let has_data = (!decl.is_automatic() || decl.attributes.has(Attribute::Constexpr))
            && self.require_room_for_data(id, &initializer);
        let (decl, mut evaluator) = (&self.unit.decls[id], Evaluator::new(&self.unit));
        let is_settled = decl.keeps_its_value()
            && self.unit.types.is_scalar(ty)
            && !decl.attributes.has(Attribute::Weak);
        let constant = initializer
            .values()
            .last()
            .filter(|_| is_settled)
            .and_then(|value| evaluator.value(value));
        if has_data {
            match evaluator.static_data(&initializer) {
                Ok(data) => {
                    if evaluator.has_overflowed {
                        self.extension(self.decl_span(id), "overflow in a constant expression");
                    }
                    self.unit.data.insert(id, data);
                }
                Err(value) => {
                    _ = self.reject(&[self.ty(value)], self.loc(value), |_| {
                        "this initializer must be a constant".to_owned()
                    })
                }
            }
        }
        self.unit
            .constants
            .extend(constant.map(|constant| (id, constant)));
        self.unit.ast.initializers.push(initializer)
    }

    /// Checks, before any bytes are made for `id`, that they will not be too many.
    fn require_room_for_data(&mut self, id: DeclId, initializer: &Initializer) -> bool {
        if !self.require_storable(id) {
            return false;
        }
        let (types, mut evaluator) = (&self.unit.types, Evaluator::new(&self.unit));
        if initializer
            .values()
            .any(|value| evaluator.value(value) != Some(Constant::Number(0)))
        {
            // The last store may be to a flexible array member.
            let end = initializer.stores.last().map_or(0, |store| store.offset);
            self.initialized_data += types
                .size(self.unit.decls[id].ty)
                .max(self.unit.align_of(id).into())
                .max(end);
        }
        let has_room = self.initialized_data <= limits::INITIALIZED_DATA;
        if !has_room {
            let message = format!(
                "initialized data is past the limit of {} bytes",
                limits::INITIALIZED_DATA
            );
            self.session
                .fatal(Diagnostic::error(self.decl_span(id), message));
        }
        has_room
    }

    /// The statement for a declaration in a block, once its initialiser is known.
    pub fn finish_local(
        &mut self,
        id: DeclId,
        initializer: Option<InitializerId>,
    ) -> Option<StmtId> {
        let decl = &self.unit.decls[id];
        let (ty, loc, is_defined_here) = (
            decl.ty,
            decl.loc,
            decl.is_variable() && decl.linkage == Linkage::None,
        );
        let cleanup = decl.attributes.find(|attribute| {
            if let Attribute::Cleanup(function) = attribute {
                Some(function)
            } else {
                None
            }
        });
        let cleanup = cleanup.filter(|_| decl.is_automatic()).map(|function| {
            let (callee, variable) = (self.reference(function, loc), self.reference(id, loc));
            let address = self.address_of(variable, loc);
            self.call(callee, &mut [address], loc)
        });
        if self.unit.types.is_variably_modified(ty) {
            self.begin_region(loc, "the scope of a variable-length array");
        }
        (is_defined_here && self.require_storable(id)).then(|| {
            self.stmt(
                StmtKind::Declare {
                    decl: id,
                    initializer,
                    cleanup,
                },
                loc,
            )
        })
    }

    pub(super) fn require_storable(&mut self, id: DeclId) -> bool {
        let (ty, types) = (self.unit.decls[id].ty, &self.unit.types);
        let problem = match types.kind(ty) {
            TypeKind::Array(_, Length::Unknown) => "needs a length or an initializer".to_owned(),
            _ if !types.is_complete(ty) => format!("has the incomplete type {}", self.quote(ty)),
            _ if types.size(ty) > limits::OBJECT_SIZE => {
                format!("is larger than the limit of {} bytes", limits::OBJECT_SIZE)
            }
            _ => return true,
        };
        self.error(
            self.decl_span(id),
            format!("'{}' {problem}", self.text(self.unit.decls[id].name)),
        );
        self.unit.decls[id].ty = Ty::ERROR;
        false
    }

    /// The unnamed variable behind a compound literal.
    pub fn declare_literal(&mut self, ty: Ty, is_static: bool, loc: Loc) -> DeclId {
        self.needs_standard(Standard::C99, loc, "compound literals");
        let kind = if is_static || self.functions.is_empty() {
            DeclKind::Static {
                is_thread_local: false,
            }
        } else {
            DeclKind::Local { is_register: false }
        };
        let id = self.add_decl(
            Name {
                symbol: Symbol::EMPTY,
                loc,
            },
            kind,
            ty,
        );
        if self.unit.types.has_variable_size(ty) || self.unit.types.is_function(ty) {
            self.error(
                loc,
                format!("a compound literal cannot have the type {}", self.quote(ty)),
            );
            self.unit.decls[id].ty = Ty::ERROR;
        }
        id
    }

    pub fn compound_literal(
        &mut self,
        decl: DeclId,
        initializer: InitializerId,
        loc: Loc,
    ) -> ExprId {
        self.require_storable(decl);
        let kind = if self.unit.decls[decl].is_automatic() {
            ExprKind::CompoundLiteral { decl, initializer }
        } else {
            ExprKind::Name(decl)
        };
        self.expr(kind, self.unit.decls[decl].ty, loc)
    }
}
