//! The constraints on inline functions with external linkage (C17 6.7.4).
//!
//! A later declaration can make an inline definition an ordinary one, so breaches are reported at the end of the file.

use quad_base::Symbol;
use quad_c_preprocess::Standard;

use super::Checker;
use crate::ast::{ExprKind, FunctionBody};
use crate::attribute::Attribute;
use crate::unit::{Decl, DeclId, DeclKind, Linkage, State};

impl Checker<'_> {
    /// Whether `inline` has the meaning that it had in GNU C before C99.
    pub(super) fn is_gnu_inline(&self, decl: &Decl) -> bool {
        self.options.gnu89_inline
            || self.standard() == Standard::C89
            || decl.attributes.has(Attribute::GnuInline)
    }

    pub(super) fn check_inline_definition(&mut self, definition: &FunctionBody) {
        let (decls, function) = (&self.unit.decls, &self.unit.decls[definition.decl]);
        if !function.is_inline_only() || self.is_gnu_inline(function) {
            return;
        }
        let statics = definition.decls.iter().filter(|&id| {
            let decl = &decls[id];
            matches!(decl.kind, DeclKind::Static { .. })
                && decl.linkage == Linkage::None
                && decl.name != Symbol::EMPTY
                && !decl.is_constant()
        });
        let uses = self
            .unit
            .ast
            .exprs_since(definition.mark)
            .iter()
            .filter_map(|expr| match expr.kind {
                ExprKind::Name(id) if decls[id].linkage == Linkage::Internal => {
                    Some((id, expr.loc))
                }
                _ => None,
            });
        let breaches = statics.map(|id| (id, decls[id].loc)).chain(uses);
        self.inline_breaches
            .extend(breaches.map(|(id, loc)| (definition.decl, id, loc)));
    }

    pub(super) fn finish_inline_functions(&mut self) {
        for (function, id, loc) in std::mem::take(&mut self.inline_breaches) {
            if self.unit.decls[function].is_inline_only() {
                let [function, name] = [function, id].map(|id| self.text(self.unit.decls[id].name));
                self.violation(
                    None,
                    loc,
                    format!("'{name}' is 'static', but the inline function '{function}' is not"),
                );
            }
        }
        let inline = self
            .unit
            .decls
            .iter()
            .filter(|(_, decl)| decl.inline.is_requested && decl.linkage == Linkage::External);
        for id in inline.map(|(id, _)| id).collect::<Vec<DeclId>>() {
            let (decl, span) = (&self.unit.decls[id], self.decl_span(id));
            if self.session.names.bytes(decl.name) == b"main" {
                self.violation(None, span, "'main' cannot be 'inline'");
            } else if decl.state != State::Defined && !self.is_gnu_inline(decl) {
                self.violation(
                    None,
                    span,
                    format!(
                        "the inline function '{}' is declared but never defined",
                        self.text(decl.name)
                    ),
                );
            }
        }
    }
}
