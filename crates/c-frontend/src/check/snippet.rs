//! The liberties of a snippet, which is the body of `main` given on the command line.

use quad_base::Loc;

use super::{Checker, Name};
use crate::ast::{ExprId, ExprKind};
use crate::types::{FloatKind, IntKind, Ty, TypeKind};
use crate::unit::{Decl, DeclKind};

/// Functions that are called for what they print, and not for their results.
const PRINTERS: &[&str] = &[
    "printf", "fprintf", "puts", "fputs", "putchar", "putc", "fputc", "fwrite", "fflush",
];

impl Checker<'_> {
    /// Whether the parser is in the snippet's `main` itself.
    pub fn is_in_snippet(&self) -> bool {
        self.options.is_snippet
            && matches!(&self.functions[..], [only] if self.session.names.bytes(self.unit.decls[only.decl].name) == b"main")
    }

    /// `main` is declared in a system header, but its body is the user's and starts at `loc`.
    pub fn begin_snippet(&mut self, loc: Loc) {
        self.unit.decls[self.functions[0].decl].loc = loc;
        self.unit.scopes[self.scopes.current()].start = loc;
    }

    /// Whether assigning to `name` declares it. A function or type from the standard headers gives way.
    pub fn is_free_in_snippet(&self, name: Name) -> bool {
        let is_taken =
            |decl: &Decl| decl.is_variable() || !self.session.sources.is_system(decl.loc);
        self.scopes
            .lookup(name.symbol)
            .is_none_or(|id| !is_taken(&self.unit.decls[id]))
    }

    /// Declares `name` for the rest of `main`, with the type of `value`, and assigns that.
    pub fn declare_by_assignment(&mut self, name: Name, value: ExprId, loc: Loc) -> ExprId {
        let value = self.value(value);
        if self.is_free_in_snippet(name) {
            let (kind, scope) = (
                DeclKind::Local { is_register: false },
                self.scopes.outermost(),
            );
            let decl = self.unit.decls.push(Decl::new(
                name.symbol,
                kind,
                self.ty(value),
                name.loc,
                scope,
            ));
            self.scopes.bind_for_good(name.symbol, decl, scope);
        }
        let target = self.identifier(name);
        self.assign(target, value, loc)
    }

    /// A call that prints the value of `expr`.
    pub fn printed(&mut self, expr: ExprId) -> ExprId {
        let value = self.value(expr);
        let (ty, loc) = (self.ty(value), self.loc(value));
        let format = match self.kind(self.unit.types.promoted_argument(ty)) {
            TypeKind::Void | TypeKind::Error => return value,
            _ if self.is_printer_call(value) => return value,
            TypeKind::Int(IntKind::Int) => "%d",
            TypeKind::Int(IntKind::UInt) => "%u",
            TypeKind::Int(IntKind::Long) => "%ld",
            TypeKind::Int(IntKind::ULong) => "%lu",
            TypeKind::Int(IntKind::LongLong) => "%lld",
            TypeKind::Int(IntKind::ULongLong) => "%llu",
            TypeKind::Float(FloatKind::Double) if self.unit.types.size(ty) == 4 => "%.7g",
            TypeKind::Float(FloatKind::Double) => "%.15g",
            TypeKind::Float(FloatKind::LongDouble) => "%.18Lg",
            TypeKind::Pointer(target)
                if matches!(self.kind(target), TypeKind::Int(IntKind::Char { .. })) =>
            {
                "%s"
            }
            TypeKind::Pointer(_) | TypeKind::NullPointer => "%p",
            _ => {
                return self.error(
                    loc,
                    format!("a snippet cannot print a value of type {}", self.quote(ty)),
                );
            }
        };
        let value = if format == "%p" {
            self.convert(value, Ty::VOID_POINTER)
        } else {
            value
        };
        let (format, symbol) = (
            self.string_of(format!("{format}\n").into_bytes(), Ty::CHAR, loc),
            self.session.names.intern("printf"),
        );
        let printf = self.identifier(Name { symbol, loc });
        self.call(printf, &mut [format, value], loc)
    }

    fn is_printer_call(&self, expr: ExprId) -> bool {
        let ExprKind::Call { callee, .. } = self.node(expr).kind else {
            return false;
        };
        matches!(self.node(self.unit.ast.as_written(callee)).kind, ExprKind::Name(decl) if PRINTERS.contains(&&*self.text(self.unit.decls[decl].name)))
    }
}
