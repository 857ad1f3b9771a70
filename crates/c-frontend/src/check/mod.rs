//! The rules of C. The parser calls in here with each construct that it recognises, and gets back a typed node.
//!
//! A construct that breaks a rule is reported and becomes an error node, which every later check accepts in silence.

mod assignment;
mod atomic;
pub(crate) mod attribute;
mod builtin;
mod call;
mod conversion;
mod declaration;
pub(crate) mod declarator;
mod flow;
mod format;
mod function;
pub(crate) mod initializer;
mod inline;
mod jump;
mod lint;
mod literal;
mod object;
mod operator;
mod overrides;
mod postfix;
pub(crate) mod pragma;
pub(crate) mod scope;
mod snippet;
pub(crate) mod specifier;
mod statement;
mod suggest;
pub(crate) mod tag;
pub(crate) mod type_operator;

use quad_base::{Diagnostic, IdVec, Loc, Session, Span, Symbol, Warning};
use quad_c_preprocess::Standard;
use rustc_hash::FxHashMap;

use crate::ast::{Expr, ExprId, ExprKind, Stmt, StmtId, StmtKind};
use crate::attribute::Attribute;
use crate::builtin::Rule;
use crate::constant::Evaluator;
use crate::types::{Ty, TypeKind};
use crate::unit::{Decl, DeclId, DeclKind, LabelId, ScopeId};
use crate::{Options, Unit};
pub(crate) use function::Start;

/// An identifier where it was written.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Name {
    pub symbol: Symbol,
    pub loc: Loc,
}

pub(crate) struct Checker<'s> {
    pub session: &'s mut Session,
    pub unit: Unit,
    pub options: Options,
    pub scopes: scope::Scopes,
    pub pragmas: pragma::Pragmas,
    /// The entities with linkage, whether or not a declaration of them is in scope.
    linked: IdVec<Symbol, Option<DeclId>>,
    /// The definitions that the parser is inside, outermost first.
    functions: Vec<function::FunctionContext>,
    /// The labels that `__label__` has declared, innermost last.
    local_labels: Vec<(Symbol, LabelId, ScopeId)>,
    /// Assignments to the lengths of variable arrays, which the enclosing construct has yet to evaluate.
    pub pending_sizes: Vec<ExprId>,
    /// The type that each typedef name gives, once it has been used.
    typedef_types: IdVec<DeclId, Option<Ty>>,
    /// What is special about each function that has been called by name.
    call_rules: FxHashMap<DeclId, Option<Rule>>,
    /// The declarations behind `__builtin_` names of library functions.
    library_decls: FxHashMap<Symbol, DeclId>,
    /// The members that each compound literal has chosen in its unions.
    literal_choices: FxHashMap<DeclId, Vec<overrides::Choice>>,
    /// The attribute that a function has only because its name is the C library's.
    assumed_attributes: FxHashMap<DeclId, Attribute>,
    /// Each is an inline definition, something `static` in it, and the place.
    inline_breaches: Vec<(DeclId, DeclId, Loc)>,
    /// How many `__extension__` keywords cover this point.
    pub extensions_allowed: u32,
    /// Whether this point is in an operand that is never evaluated, as that of `sizeof` is.
    pub is_unevaluated: bool,
    /// Whether a variable, member or typedef has been declared `noreturn`.
    has_noreturn_pointer: bool,
    /// The type of a `va_list` parameter: a pointer to the ABI's struct.
    va_list_pointer: Ty,
    /// The bytes that static objects take in the output so far.
    initialized_data: u64,
}

impl<'s> Checker<'s> {
    pub fn new(session: &'s mut Session, options: Options) -> Self {
        let mut checker = Checker {
            session,
            unit: Unit::new(options.target, !options.unsigned_char),
            options,
            scopes: scope::Scopes::default(),
            pragmas: pragma::Pragmas::default(),
            linked: IdVec::new(),
            functions: Vec::new(),
            local_labels: Vec::new(),
            pending_sizes: Vec::new(),
            typedef_types: IdVec::new(),
            call_rules: FxHashMap::default(),
            library_decls: FxHashMap::default(),
            literal_choices: FxHashMap::default(),
            assumed_attributes: FxHashMap::default(),
            inline_breaches: Vec::new(),
            extensions_allowed: 0,
            is_unevaluated: false,
            has_noreturn_pointer: false,
            va_list_pointer: Ty::ERROR,
            initialized_data: 0,
        };
        checker.declare_builtin_types();
        checker
    }

    pub fn standard(&self) -> Standard {
        self.options.dialect.standard
    }

    #[inline]
    pub fn expr(&mut self, kind: ExprKind, ty: Ty, loc: Loc) -> ExprId {
        self.unit.ast.exprs.push(Expr { kind, ty, loc })
    }

    #[inline]
    pub fn stmt(&mut self, kind: StmtKind, loc: Loc) -> StmtId {
        self.unit.ast.stmts.push(Stmt { kind, loc })
    }

    pub fn integer(&mut self, value: i128, ty: Ty, loc: Loc) -> ExprId {
        let kind = match self.unit.types.size(ty) {
            16 => ExprKind::Bits(self.unit.ast.bits.push(value as u128)),
            _ => ExprKind::Integer(value as i64),
        };
        self.expr(kind, ty, loc)
    }

    #[inline]
    pub fn node(&self, expr: ExprId) -> Expr {
        self.unit.ast.exprs[expr]
    }

    #[inline]
    pub fn ty(&self, expr: ExprId) -> Ty {
        self.unit.ast.exprs[expr].ty
    }

    #[inline]
    pub fn loc(&self, expr: ExprId) -> Loc {
        self.unit.ast.exprs[expr].loc
    }

    #[inline]
    fn kind(&self, ty: Ty) -> TypeKind {
        self.unit.types.kind(ty)
    }

    /// Adds an entity to the current scope's list, without binding its name.
    fn add_decl(&mut self, name: Name, kind: DeclKind, ty: Ty) -> DeclId {
        self.unit.decls.push(Decl::new(
            name.symbol,
            kind,
            ty,
            name.loc,
            self.scopes.current(),
        ))
    }

    /// The value of an integer expression, if it can be folded.
    fn folded(&self, expr: ExprId) -> Option<i128> {
        self.unit
            .types
            .is_integer(self.ty(expr))
            .then(|| Evaluator::new(&self.unit).number(expr))?
    }

    /// The value of `expr`, which as `what` must be an integer constant expression.
    pub fn integer_constant(&mut self, expr: ExprId, what: &str) -> Option<i128> {
        let expr = self.value(expr);
        let Expr { ty, loc, .. } = self.node(expr);
        let mut evaluator = Evaluator::new(&self.unit);
        let value = self
            .unit
            .types
            .is_integer(ty)
            .then(|| evaluator.number(expr))
            .flatten();
        let Evaluator {
            is_standard,
            has_overflowed,
            ..
        } = evaluator;
        match value {
            None => {
                _ = self.reject(&[ty], loc, |_| {
                    format!("{what} must be an integer constant")
                })
            }
            Some(_) if !is_standard => self.extension(
                loc,
                &format!("{what} is not an integer constant expression"),
            ),
            Some(_) if has_overflowed => self.extension(loc, "overflow in a constant expression"),
            Some(_) => {}
        }
        value
    }

    pub fn text(&self, symbol: Symbol) -> String {
        self.session.names.text(symbol).into_owned()
    }

    pub fn span(&self, name: Name) -> Span {
        name.loc.span(self.session.names.bytes(name.symbol).len())
    }

    fn decl_span(&self, id: DeclId) -> Span {
        self.span(Name {
            symbol: self.unit.decls[id].name,
            loc: self.unit.decls[id].loc,
        })
    }

    /// A type's name in quotes.
    fn quote(&self, ty: Ty) -> String {
        self.unit.quoted_type(ty, &self.session.names)
    }

    pub fn error_node(&mut self, loc: Loc) -> ExprId {
        self.expr(ExprKind::Error, Ty::ERROR, loc)
    }

    /// Reports an error, and gives a node that stands for it.
    #[cold]
    pub fn error(&mut self, span: impl Into<Span>, message: impl Into<String>) -> ExprId {
        let span = span.into();
        self.session.error(span, message);
        self.error_node(span.start)
    }

    /// Like [`error`](Self::error), but silent if one of the `culprits` comes from an earlier error.
    #[cold]
    fn reject(
        &mut self,
        culprits: &[Ty],
        loc: Loc,
        message: impl FnOnce(&Self) -> String,
    ) -> ExprId {
        if culprits.iter().any(|ty| ty.is_error()) {
            self.error_node(loc)
        } else {
            self.error(loc, message(self))
        }
    }

    /// Reports a breach of the standard that gcc lets pass with a warning.
    #[cold]
    pub fn violation(
        &mut self,
        warning: Option<Warning>,
        span: impl Into<Span>,
        message: impl Into<String>,
    ) {
        self.session
            .violation(warning, Diagnostic::warning(span, message));
    }

    /// Reports, under `-pedantic`, something that only GNU C allows.
    #[inline]
    pub fn extension(&mut self, span: impl Into<Span>, message: &str) {
        if self.extensions_allowed == 0 {
            self.session.extension(span, message);
        }
    }

    /// Reports, under `-pedantic`, a `feature` that a later standard brought.
    #[inline]
    pub fn needs_standard(&mut self, standard: Standard, span: impl Into<Span>, feature: &str) {
        if self.standard() < standard && self.session.warnings.is_enabled(Warning::Pedantic) {
            self.extension(span, &format!("ISO C has no {feature} before {standard:?}"));
        }
    }
}
