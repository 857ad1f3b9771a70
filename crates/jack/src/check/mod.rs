//! The rules that the grammar does not express.
//!
//! What the course's compiler refuses is an error here, apart from its type checks, which are erratic. Everything
//! stricter is a warning.

mod expression;
mod interface;
mod statement;
mod types;
mod usage;

pub use interface::Interfaces;
use quad_base::{Diagnostic, Session, Span, Symbol, Warning};
use quad_hack::memory::MAX_CONSTANT;
use quad_hack::quoted;
use rustc_hash::FxHashMap;

use self::statement::{Flow, Loop};
use self::usage::Usage;
use crate::ast::{Class, ExprId, Subroutine, SubroutineKind, Type};
use crate::symbols::{Scope, SymbolTable, Symbols};

/// What a call turned out to mean.
#[derive(Debug, Clone, Copy)]
pub struct Callee {
    pub class: Symbol,
    /// Whether an object is passed before the arguments.
    pub is_method: bool,
}

pub type Callees = FxHashMap<ExprId, Callee>;

/// Names that people write for a type, and the type's real name.
const MISNAMED_TYPES: &[(&str, &str)] = &[
    ("bool", "boolean"),
    ("Bool", "boolean"),
    ("Boolean", "boolean"),
    ("Int", "int"),
    ("integer", "int"),
    ("Integer", "int"),
    ("Char", "char"),
    ("string", "String"),
    ("array", "Array"),
];

pub fn check(
    session: &mut Session,
    class: &Class,
    symbols: &Symbols,
    interfaces: &Interfaces,
) -> Callees {
    check_variables(session, &symbols.class, interfaces);
    let mut callees = Callees::default();
    let mut usage = Usage::default();
    let mut seen = FxHashMap::default();
    for (position, subroutine) in class.subroutines.iter().enumerate() {
        if let Some(first) = seen.insert(subroutine.name.symbol, subroutine.name.span) {
            let message = format!(
                "subroutine {} is defined twice",
                name(session, subroutine.name.symbol)
            );
            session.report(
                Diagnostic::error(subroutine.name.span, message)
                    .with_note(first, "it is also defined here"),
            );
        }
        if !class.is_damaged && !subroutine.is_damaged {
            Checker {
                session,
                class,
                subroutine,
                scope: symbols.scope(position),
                interfaces,
                callees: &mut callees,
                usage: &mut usage,
                loops: Vec::new(),
            }
            .subroutine();
        }
    }
    if !class.is_damaged
        && class
            .subroutines
            .iter()
            .all(|subroutine| !subroutine.is_damaged)
    {
        usage.report_unused(session, &symbols.class);
    }
    callees
}

fn check_variables(session: &mut Session, table: &SymbolTable, interfaces: &Interfaces) {
    for variable in &table.variables {
        let span = variable.name.span;
        if let Some(last) = table.find(variable.name.symbol)
            && last.name != variable.name
        {
            let message = format!(
                "{} is declared twice; this one counts",
                name(session, variable.name.symbol)
            );
            session.report(
                Diagnostic::warning(last.name.span, message)
                    .with_note(span, "it is also declared here"),
            );
        }
        if variable.index == MAX_CONSTANT.into() {
            session.error(
                span,
                format!(
                    "there can be at most {MAX_CONSTANT} {} variables",
                    variable.kind.text()
                ),
            );
        }
        check_type_name(session, variable.ty, span, interfaces);
    }
}

fn check_type_name(session: &mut Session, ty: Type, span: Span, interfaces: &Interfaces) {
    if let Type::Class(class) = ty
        && interfaces.class(class).is_none()
        && let Some((wrong, right)) = MISNAMED_TYPES
            .iter()
            .find(|row| row.0.as_bytes() == session.names.bytes(class))
    {
        let message =
            format!("'{wrong}' is taken as the name of a class; the type is called '{right}'");
        session.warn(Warning::TypeMismatch, span, message);
    }
}

fn name(session: &Session, symbol: Symbol) -> String {
    quoted(&session.names.text(symbol))
}

/// Adds the candidate that `wrong` most likely stands for, if there is one.
fn suggest(
    session: &Session,
    diagnostic: Diagnostic,
    wrong: Symbol,
    candidates: impl Iterator<Item = Symbol>,
) -> Diagnostic {
    const MOST_CANDIDATES: usize = 200;
    const LONGEST_NAME: usize = 64;
    let is_short = |&symbol: &Symbol| session.names.bytes(symbol).len() <= LONGEST_NAME;
    if !is_short(&wrong) {
        return diagnostic;
    }
    let folded = |symbol| session.names.text(symbol).to_lowercase();
    let wrong = folded(wrong);
    let nearest = candidates
        .take(MOST_CANDIDATES)
        .filter(is_short)
        .map(|candidate| (strsim::osa_distance(&wrong, &folded(candidate)), candidate))
        .min();
    match nearest {
        Some((distance, best)) if distance <= wrong.len() / 3 => {
            diagnostic.with_help(format!("did you mean {}?", name(session, best)))
        }
        _ => diagnostic,
    }
}

/// Checks one subroutine.
struct Checker<'a> {
    session: &'a mut Session,
    class: &'a Class,
    subroutine: &'a Subroutine,
    scope: Scope<'a>,
    interfaces: &'a Interfaces,
    callees: &'a mut Callees,
    usage: &'a mut Usage,
    /// The loops around the current statement.
    loops: Vec<Loop>,
}

impl Checker<'_> {
    fn subroutine(&mut self) {
        let Subroutine {
            kind,
            result,
            name,
            ref body,
            end,
            ..
        } = *self.subroutine;
        check_variables(self.session, self.scope.subroutine, self.interfaces);
        check_type_name(self.session, result, name.span, self.interfaces);
        if kind == SubroutineKind::Constructor && result != Type::Class(self.class.name.symbol) {
            let message = format!(
                "a constructor's type is its own class, {}",
                self.name(self.class.name.symbol)
            );
            self.session.error(name.span, message);
        }
        let message = format!(
            "{} can reach its end without a 'return'",
            self.name(name.symbol)
        );
        match self.block(body) {
            Flow::Open if result == Type::Void => {
                self.session.report(
                    Diagnostic::error(end, message)
                        .with_help("a void subroutine ends with 'return;'"),
                );
            }
            Flow::Open => self.session.error(end, message),
            Flow::Skippable => self.session.warn(Warning::ReturnType, end, message),
            Flow::Endless | Flow::Closed => {}
        }
        self.usage
            .report_unused(self.session, self.scope.subroutine);
    }

    fn name(&self, symbol: Symbol) -> String {
        name(self.session, symbol)
    }

    fn warn(&mut self, warning: Warning, diagnostic: Diagnostic) {
        self.session.report(Diagnostic {
            warning: Some(warning),
            ..diagnostic
        });
    }
}
