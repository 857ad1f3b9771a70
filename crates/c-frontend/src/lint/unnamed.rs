//! The warnings that gcc gives by default and under no name, so that only `-w` silences them.

use quad_base::{Diagnostic, Loc, Span};

use super::Linter;
use crate::attribute::Attribute;
use crate::types::{Ty, TypeKind};
use crate::unit::{DeclId, Name};

impl Linter<'_> {
    fn warn_unnamed(&mut self, span: impl Into<Span>, message: impl Into<String>) {
        self.session.report(Diagnostic::warning(span, message));
    }

    /// `extern int count = 1;`
    pub fn initialized_extern(&mut self, name: Name) {
        let (text, span) = self.spell(name);
        self.warn_unnamed(
            span,
            format!("'{text}' is 'extern', but its initializer defines it"),
        );
    }

    /// `int table[];`, and no later declaration gives the length.
    pub fn array_of_one(&mut self, id: DeclId) {
        let (text, span) = self.spell(self.unit.name_of(id));
        self.warn_unnamed(
            span,
            format!("'{text}' has no length, and so gets one element"),
        );
    }

    /// `static struct point { int x, y; };`
    pub fn useless_specifier(&mut self, loc: Loc) {
        let message = "this declares only a type, so its storage class or qualifier does nothing";
        self.warn_unnamed(loc, message);
    }

    #[inline]
    pub fn return_in(&mut self, function: DeclId, span: Span) {
        if self.unit.decls[function]
            .attributes
            .has(Attribute::NoReturn)
        {
            self.warn_unnamed(span, "a 'noreturn' function has a 'return' statement");
        }
    }

    /// `*` is applied to a pointer to `target`.
    #[inline]
    pub fn dereference(&mut self, target: Ty, loc: Loc) {
        if self.unit.types.is_void(target) && !self.is_unevaluated {
            self.warn_unnamed(
                loc,
                "this follows a pointer to 'void', which leads to no value",
            );
        }
    }

    /// A list that is inside another initialises an object of type `ty`.
    pub fn inner_braces(&mut self, ty: Ty, loc: Loc) {
        let types = &self.unit.types;
        if types.is_arithmetic(ty) || types.pointee(ty).is_some() {
            self.warn_unnamed(
                loc,
                format!("a value of type {} needs no braces", self.quote(ty)),
            );
        }
    }

    /// `enum { RED, GREEN, BLUE } colour : 1;`
    pub fn bit_field(&mut self, ty: Ty, width: u8, name: Name) {
        let unit = self.unit;
        let TypeKind::Enum(id) = unit.types.kind(ty) else {
            return;
        };
        let enumeration = &unit.types.enums[id];
        let bits = u32::from(width).saturating_sub(enumeration.underlying.is_signed().into());
        for &enumerator in &enumeration.enumerators {
            let value = unit.enumerator_value(enumerator);
            if width > 0 && !matches!(value >> bits.min(127), 0 | -1) {
                let (text, _) = self.spell(unit.name_of(enumerator));
                return self.warn_unnamed(
                    name.loc,
                    format!("this bit-field is too narrow for '{text}'"),
                );
            }
        }
    }
}
