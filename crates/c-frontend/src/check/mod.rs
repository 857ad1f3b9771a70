//! The rules of C. The parser calls in here with each construct that it recognises, and gets back a typed node.
//!
//! [`Checker`]'s own methods are the rules of expressions, which all call each other. Declarations, statements and
//! initialisers are built on those, as modules of functions. What has to be remembered is kept by types that do not know
//! the checker: [`Scopes`], [`Functions`] with their [`Jumps`](jump::Jumps), [`Pragmas`], [`LibraryFunctions`] and
//! [`InlineFunctions`].
//!
//! A construct that breaks a rule is reported and becomes an error node, which every later check accepts in silence.

mod assignment;
pub(crate) mod atomic_statement;
pub(crate) mod attribute;
pub(crate) mod attribute_query;
pub(crate) mod builtin_call;
mod call;
mod conversion;
pub(crate) mod declaration;
pub(crate) mod declarator;
pub(crate) mod definition;
pub(crate) mod enumeration;
mod function;
pub(crate) mod initializer;
mod inline;
mod jump;
pub(crate) mod label;
mod library_functions;
mod linkage;
pub(crate) mod literal;
pub(crate) mod object;
mod operator;
mod postfix;
mod pragma;
mod predefined;
pub(crate) mod record;
pub(crate) mod region;
pub(crate) mod scope;
pub(crate) mod snippet;
pub(crate) mod specifier;
pub(crate) mod statement;
pub(crate) mod suggest;
pub(crate) mod tag;
pub(crate) mod type_operator;
pub(crate) mod undeclared;
mod variable_record;

use quad_base::{Diagnostic, IdVec, Loc, Session, Span, Symbol, Warning};
use quad_c_preprocess::{Standard, Token};

pub(crate) use self::definition::Start;
use self::function::Functions;
use self::initializer::LiteralChoices;
use self::inline::InlineFunctions;
use self::library_functions::LibraryFunctions;
use self::pragma::Pragmas;
use self::scope::Scopes;
use crate::ast::{Expr, ExprId, ExprKind, Stmt, StmtId, StmtKind};
use crate::constant::Evaluator;
use crate::lint::{Linter, Notes};
use crate::types::{Ty, TypeKind};
pub(crate) use crate::unit::Name;
use crate::unit::{Decl, DeclId, DeclKind, Scope, ScopeKind};
use crate::{Options, Unit};

pub(crate) struct Checker<'s> {
    pub session: &'s mut Session,
    pub unit: Unit,
    pub options: Options,
    pub scopes: Scopes,
    pub functions: Functions,
    pub pragmas: Pragmas,
    library: LibraryFunctions,
    inline_functions: InlineFunctions,
    literal_choices: LiteralChoices,
    /// Assignments to the lengths of variable arrays, which the enclosing construct has yet to evaluate.
    pub pending_sizes: Vec<ExprId>,
    /// The open definitions that repeat an earlier one, each with the type that the earlier one made.
    repeated_tags: Vec<(Ty, Ty)>,
    /// The type that each typedef name gives, once it has been used.
    typedef_types: IdVec<DeclId, Option<Ty>>,
    /// How many `__extension__` keywords cover this point.
    pub extensions_allowed: u32,
    /// Whether this point is in an operand that is never evaluated, as that of `sizeof` is.
    pub is_unevaluated: bool,
    /// The bytes that static objects take in the output so far.
    initialized_data: u64,
    pub notes: Notes,
}

impl<'s> Checker<'s> {
    pub fn new(session: &'s mut Session, options: Options) -> Self {
        let char_is_signed = options
            .signed_char
            .unwrap_or(options.target.c_types().char_is_signed);
        let mut checker = Checker {
            session,
            unit: Unit::new(&options, char_is_signed),
            scopes: Scopes::default(),
            functions: Functions::default(),
            pragmas: Pragmas::default(),
            repeated_tags: Vec::new(),
            library: LibraryFunctions::new(&options),
            inline_functions: InlineFunctions::new(&options),
            literal_choices: LiteralChoices::default(),
            options,
            pending_sizes: Vec::new(),
            typedef_types: IdVec::new(),
            extensions_allowed: 0,
            is_unevaluated: false,
            initialized_data: 0,
            notes: Notes::default(),
        };
        predefined::declare_types(&mut checker);
        checker
    }

    #[inline]
    pub fn lint(&mut self) -> Linter<'_> {
        Linter {
            unit: &self.unit,
            session: self.session,
            notes: &mut self.notes,
            is_unevaluated: self.is_unevaluated,
        }
    }

    /// Whether the linter wants the events of the optional warnings.
    #[inline]
    pub fn is_thorough(&self) -> bool {
        self.session.warnings.is_thorough()
    }

    pub fn pragma(&mut self, tokens: &[Token], loc: Loc) {
        let site = pragma::Site {
            unit: &mut self.unit,
            session: self.session,
            scopes: &self.scopes,
            function: self.functions.current_decl(),
            obeys_simd: self.options.obeys_simd,
            loc,
        };
        self.pragmas.read(tokens, site);
    }

    pub fn open_scope(&mut self, kind: ScopeKind, start: Loc) {
        let id = self.unit.scopes.push(Scope {
            kind,
            parent: Some(self.scopes.current()),
            owner: self.functions.current_decl(),
            start,
        });
        self.scopes.open(id);
    }

    pub fn close_scope(&mut self) {
        let id = self.scopes.close();
        self.functions.close_scope(id, self.unit.ast.stmts.len());
    }

    /// Closes whatever a syntax error has left open.
    pub fn close_scopes_to(&mut self, depth: usize) {
        while self.scopes.depth() > depth {
            self.close_scope();
        }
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

    /// The value of `expr`, which as `what` must be an integer constant expression.
    pub fn integer_constant(&mut self, expr: ExprId, what: &str) -> Option<i128> {
        let expr = self.value(expr);
        let Expr { ty, loc, .. } = self.node(expr);
        let mut evaluator = Evaluator::new(&self.unit);
        let value = if self.unit.types.is_integer(ty) {
            evaluator.number(expr)
        } else {
            None
        };
        if value.is_none() {
            self.reject(&[ty], loc, |_| {
                format!("{what} must be an integer constant")
            });
        } else if !evaluator.is_standard {
            self.extension(
                loc,
                &format!("{what} is not an integer constant expression"),
            );
        } else if evaluator.has_overflowed {
            self.extension(loc, "overflow in a constant expression");
        }
        value
    }

    pub fn text(&self, symbol: Symbol) -> String {
        self.session.names.text(symbol).into_owned()
    }

    pub fn span(&self, name: Name) -> Span {
        name.span(&self.session.names)
    }

    fn decl_span(&self, id: DeclId) -> Span {
        self.span(self.unit.name_of(id))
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
