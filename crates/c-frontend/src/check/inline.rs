//! The constraints on inline functions with external linkage (C17 6.7.4).
//!
//! A later declaration can make an inline definition an ordinary one, so breaches are reported at the end of the file.

use quad_base::{Diagnostic, Loc, Session, Symbol};
use quad_c_preprocess::Standard;

use crate::ast::{ExprKind, FunctionBody};
use crate::attribute::Attribute;
use crate::unit::{Decl, DeclId, DeclKind, Linkage, State};
use crate::{Options, Unit};

/// Something `static` in an inline definition, which would differ between that and the external one.
struct Breach {
    function: DeclId,
    culprit: DeclId,
    loc: Loc,
}

pub(super) struct InlineFunctions {
    all_are_gnu: bool,
    breaches: Vec<Breach>,
}

impl InlineFunctions {
    pub fn new(options: &Options) -> InlineFunctions {
        InlineFunctions {
            all_are_gnu: options.gnu89_inline || options.dialect.standard == Standard::C89,
            breaches: Vec::new(),
        }
    }

    /// Whether `inline` has the meaning that it had in GNU C before C99.
    pub fn is_gnu(&self, decl: &Decl) -> bool {
        self.all_are_gnu || decl.attributes.has(Attribute::GnuInline)
    }

    pub fn note_definition(&mut self, definition: &FunctionBody, unit: &Unit) {
        let function = definition.decl;
        if !unit.decls[function].is_inline_only() || self.is_gnu(&unit.decls[function]) {
            return;
        }
        let mut add = |culprit, loc| {
            self.breaches.push(Breach {
                function,
                culprit,
                loc,
            })
        };
        for id in definition.decls.iter() {
            let decl = &unit.decls[id];
            let is_static_local =
                matches!(decl.kind, DeclKind::Static { .. }) && decl.linkage == Linkage::None;
            if is_static_local && decl.name != Symbol::EMPTY && !decl.is_constant() {
                add(id, decl.loc);
            }
        }
        for expr in unit.ast.exprs_since(definition.mark) {
            if let ExprKind::Name(id) = expr.kind
                && unit.decls[id].linkage == Linkage::Internal
            {
                add(id, expr.loc);
            }
        }
    }

    pub fn finish(&self, unit: &Unit, session: &mut Session) {
        for breach in &self.breaches {
            if unit.decls[breach.function].is_inline_only() {
                let function = session.names.text(unit.decls[breach.function].name);
                let name = session.names.text(unit.decls[breach.culprit].name);
                let message =
                    format!("'{name}' is 'static', but the inline function '{function}' is not");
                session.violation(None, Diagnostic::warning(breach.loc, message));
            }
        }
        for (id, decl) in unit.decls.iter() {
            if !decl.inline.is_requested || decl.linkage != Linkage::External {
                continue;
            }
            let name = session.names.text(decl.name);
            let message = if name == "main" {
                "'main' cannot be 'inline'".to_owned()
            } else if decl.state != State::Defined && !self.is_gnu(decl) {
                format!("the inline function '{name}' is declared but never defined")
            } else {
                continue;
            };
            let span = unit.name_of(id).span(&session.names);
            session.violation(None, Diagnostic::warning(span, message));
        }
    }
}
