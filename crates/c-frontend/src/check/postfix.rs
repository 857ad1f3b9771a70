//! Names, subscripts and members (C17 6.5.1, 6.5.2).

use quad_base::{Diagnostic, Loc, Warning};

use super::suggest::did_you_mean;
use super::{Checker, Name, region, undeclared};
use crate::ast::{ExprId, ExprKind};
use crate::attribute::Attribute;
use crate::types::{BitField, Qualifiers, Ty, TypeKind};
use crate::unit::{DeclId, DeclKind};

impl Checker<'_> {
    #[inline]
    pub fn identifier(&mut self, name: Name) -> ExprId {
        match self.scopes.lookup(name.symbol) {
            Some(decl) => self.reference(decl, name.loc),
            None => undeclared::use_as_value(self, name),
        }
    }

    /// An expression that names `id`.
    #[inline]
    pub(super) fn reference(&mut self, id: DeclId, loc: Loc) -> ExprId {
        self.mention(id, loc);
        let decl = &self.unit.decls[id];
        match decl.kind {
            DeclKind::Enumerator => self.expr(ExprKind::Enumerator(id), decl.ty, loc),
            _ => self.expr(ExprKind::Name(id), decl.ty, loc),
        }
    }

    /// Notes a use of `id`.
    #[inline]
    pub fn mention(&mut self, id: DeclId, loc: Loc) {
        let decl = &mut self.unit.decls[id];
        decl.usage.mentions = decl.usage.mentions.saturating_add(1);
        if decl.attributes.has(Attribute::Unavailable) {
            let symbol = decl.name;
            let message = format!("'{}' is unavailable", self.text(symbol));
            self.error(self.span(Name::new(symbol, loc)), message);
        } else if decl.attributes.has(Attribute::Deprecated) {
            self.deprecated(id, loc);
        }
        if self.functions.is_in_nested() {
            self.functions.capture(&mut self.unit, id);
            region::check_use(self, id, loc);
        }
    }

    /// `function` is used other than by calling it.
    pub(super) fn note_function_escapes(&mut self, function: ExprId) {
        if let ExprKind::Name(decl) = self.node(function).kind
            && self.unit.decls[decl].needs_chain()
        {
            let message = "the address of this nested function needs a trampoline, and so an executable stack";
            self.session
                .warn(Warning::Trampolines, self.loc(function), message);
        }
    }

    #[cold]
    fn deprecated(&mut self, id: DeclId, loc: Loc) {
        let name = Name::new(self.unit.decls[id].name, loc);
        let message = format!("'{}' is deprecated", self.text(name.symbol));
        self.session
            .warn(Warning::DeprecatedDeclarations, self.span(name), message);
    }

    pub fn subscript(&mut self, base: ExprId, index: ExprId, loc: Loc) -> ExprId {
        let index = self.value(index);
        if let Some((lane, _)) = self.unit.types.vector(self.ty(base))
            && self.unit.types.is_integer(self.ty(index))
        {
            let qualifiers = self.ty(base).qualifiers();
            let index = self.convert(index, self.unit.types.ptrdiff_t());
            let ty = self.unit.types.qualified(lane, qualifiers);
            return self.expr(ExprKind::Lane { base, index }, ty, loc);
        }
        let base = self.value(base);
        // `i[a]` means `a[i]`.
        let (pointer, index) = if self.unit.types.pointee(self.ty(index)).is_some() {
            (index, base)
        } else {
            (base, index)
        };
        let pointer_type = self.ty(pointer);
        let index_type = self.ty(index);
        let problem = match self.unit.types.pointee(pointer_type) {
            None => format!(
                "cannot subscript {}, which is neither an array nor a pointer",
                self.quote(pointer_type)
            ),
            Some(_) if !self.unit.types.is_integer(index_type) => {
                format!(
                    "a subscript must be an integer, not {}",
                    self.quote(index_type)
                )
            }
            Some(target) if self.unit.types.is_function(target) => {
                "cannot subscript a pointer to a function".to_owned()
            }
            Some(target) if self.require_sized_target(target, loc) => {
                let index = self.convert(index, self.unit.types.ptrdiff_t());
                return self.expr(ExprKind::Subscript { pointer, index }, target, loc);
            }
            Some(_) => return self.error_node(loc),
        };
        self.reject(&[pointer_type, index_type], loc, |_| problem)
    }

    /// `pointer->name`
    pub fn arrow(&mut self, pointer: ExprId, name: Name, loc: Loc) -> ExprId {
        let pointer = self.value(pointer);
        let ty = self.ty(pointer);
        if let Some(target) = self.unit.types.pointee(ty)
            && self.unit.types.record(target).is_some()
        {
            let base = self.expr(ExprKind::Deref(pointer), target, loc);
            return self.member(base, name, loc);
        }
        if !ty.is_error() {
            let message = format!(
                "'->' needs a pointer to a struct or union, not {}",
                self.quote(ty)
            );
            let mut error = Diagnostic::error(loc.span("->".len()), message);
            if self.unit.types.record(ty).is_some() {
                error = error.with_help("use '.' to reach a member of a struct or union");
            }
            self.session.report(error);
        }
        self.error_node(loc)
    }

    /// `base.name`
    pub fn member(&mut self, mut base: ExprId, name: Name, loc: Loc) -> ExprId {
        let is_lvalue = self.is_lvalue(base);
        loop {
            let ty = self.ty(base);
            let TypeKind::Record(record) = self.kind(ty) else {
                return self.not_a_record(ty, loc);
            };
            let Some(id) = self.unit.types.member_named(record, name.symbol) else {
                return self.no_member(ty, name);
            };
            let member = self.unit.types.members[id];
            if let Some(offset) = member.variable_offset {
                base = super::variable_record::displaced(self, base, offset, loc);
            }
            let inherited = ty.qualifiers().without(Qualifiers::ATOMIC);
            let ty = self.unit.types.qualified(member.ty, inherited);
            base = self.expr(
                ExprKind::Member {
                    base,
                    member: id,
                    is_lvalue,
                },
                ty,
                loc,
            );
            if member.name.is_some() {
                return base;
            }
        }
    }

    #[cold]
    fn not_a_record(&mut self, ty: Ty, loc: Loc) -> ExprId {
        if !ty.is_error() {
            let message = format!("'.' needs a struct or union, not {}", self.quote(ty));
            let mut error = Diagnostic::error(loc, message);
            if let Some(target) = self.unit.types.pointee(ty)
                && self.unit.types.record(target).is_some()
            {
                error = error.with_help("use '->' to reach a member through a pointer");
            }
            self.session.report(error);
        }
        self.error_node(loc)
    }

    #[cold]
    pub(super) fn no_member(&mut self, ty: Ty, name: Name) -> ExprId {
        let types = &self.unit.types;
        let quoted = self.quote(ty.bare());
        let text = self.text(name.symbol);
        if !types.is_complete(ty) {
            let message =
                format!("cannot reach the member '{text}' of the incomplete type {quoted}");
            return self.error(self.span(name), message);
        }
        let message = format!("{quoted} has no member named '{text}'");
        let mut error = Diagnostic::error(self.span(name), message);
        if let Some(record) = types.record(ty) {
            let names = types.members[record.members]
                .iter()
                .filter_map(|member| member.name);
            error.help = did_you_mean(&self.session.names, name.symbol, names);
        }
        self.session.report(error);
        self.error_node(name.loc)
    }

    /// Whether `expr` is a number that is stored with its most significant byte first.
    pub(super) fn is_big_endian(&self, mut expr: ExprId) -> bool {
        if self.unit.types.is_array(self.ty(expr)) {
            return false;
        }
        while let ExprKind::Subscript { pointer, .. } = self.node(expr).kind
            && let Some(array) = self.unit.ast.decayed(pointer)
        {
            expr = array;
        }
        matches!(self.node(expr).kind, ExprKind::Member { member, .. } if self.unit.types.members[member].is_big_endian)
    }

    #[inline]
    pub(super) fn bit_field(&self, expr: ExprId) -> Option<BitField> {
        let ExprKind::Member { member, .. } = self.unit.ast.exprs[expr].kind else {
            return None;
        };
        self.unit.types.members[member].bit_field
    }
}
