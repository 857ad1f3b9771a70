//! OpenMP's parallel regions and tasks, each of which becomes a function, by closure conversion.
//!
//! The library calls such a function with one pointer, perhaps after the function around it has returned. So it cannot use a static
//! chain, as a nested function does. It gets a *closure*: a record with the address, or a copy, of each variable that it uses.
//!
//! ```c
//! int n, sum;                        void region(struct { int n; int *sum; } *closure) {
//! #pragma omp task shared(sum)           *closure->sum = closure->n;
//! sum = n;                           }
//! ```

use quad_base::{Loc, Symbol};

use super::builtin_call::builtin_node;
use super::function::FunctionContext;
use super::{Checker, Name, Start, definition};
use crate::Unit;
use crate::ast::{Capture, ExprKind, Passing, StmtId, StmtKind};
use crate::attribute::Attribute;
use crate::builtin::Builtin;
use crate::types::{Length, Ty};
use crate::unit::{Decl, DeclId, DeclKind, Linkage, ScopeId, ScopeKind, State};

/// What the clause `default` says of the variables that no clause names.
#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub enum DefaultSharing {
    #[default]
    Usual,
    Shared,
    Forbidden,
}

pub struct Request {
    pub is_task: bool,
    pub default: DefaultSharing,
    /// A task's `firstprivate` variables, and those of all other clauses.
    pub copied: Vec<Symbol>,
    pub others: Vec<Symbol>,
    pub loc: Loc,
}

/// What is kept while the parser is inside a region.
pub(crate) struct Region {
    is_task: bool,
    default: DefaultSharing,
    copied: Vec<DeclId>,
    others: Vec<DeclId>,
    pub closure: Vec<Capture>,
    size: u64,
    align: u32,
}

/// What is known of a variable on its way in from its own function, through the regions that capture it.
#[derive(Default)]
pub(crate) struct Journey {
    /// All the threads of the innermost team share it.
    pub is_shared: bool,
    /// Its own function may be running at the same time.
    has_entered_task: bool,
}

impl Region {
    pub fn capture(&mut self, unit: &Unit, variable: DeclId, journey: &mut Journey) {
        let passing = self.passing(unit, variable, journey);
        if self
            .closure
            .iter()
            .any(|capture| capture.variable == variable)
        {
            return;
        }
        let pointer_size = unit.types.align(Ty::VOID_POINTER);
        let (size, align) = match passing {
            Passing::Copy => (
                unit.types.size(unit.decls[variable].ty),
                unit.align_of(variable),
            ),
            Passing::Address | Passing::Either => (pointer_size.into(), pointer_size),
        };
        let offset = self.size.next_multiple_of(align.into());
        self.size = offset.saturating_add(size).min(u32::MAX.into());
        self.align = self.align.max(align);
        self.closure.push(Capture {
            variable,
            offset,
            passing,
        });
    }

    /// OpenMP 3.1, 2.9.1.1.
    fn passing(&self, unit: &Unit, variable: DeclId, journey: &mut Journey) -> Passing {
        if !self.is_task {
            journey.is_shared = true;
            return if journey.has_entered_task {
                Passing::Address
            } else {
                Passing::Either
            };
        }
        // The length of an array has no name.
        let must_copy =
            self.copied.contains(&variable) || unit.decls[variable].name == Symbol::EMPTY;
        let is_shared = journey.is_shared
            || self.default == DefaultSharing::Shared
            || self.others.contains(&variable);
        if is_shared && !must_copy {
            journey.has_entered_task = true;
            return Passing::Address;
        }
        *journey = Journey::default();
        Passing::Copy
    }

    /// Whether `default(none)` forbids the use of a variable from outside. If so, it is forbidden only this once.
    pub fn forbids(&mut self, variable: DeclId) -> bool {
        let is_named = self.copied.contains(&variable) || self.others.contains(&variable);
        if self.default != DefaultSharing::Forbidden || is_named {
            return false;
        }
        self.others.push(variable);
        true
    }
}

pub struct Open {
    function: DeclId,
    parameter: DeclId,
    start: Start,
    loc: Loc,
}

/// Declares `__omp_region`, and enters its definition. `loc` is in the template.
pub fn begin(check: &mut Checker, request: &Request, loc: Loc) -> Open {
    let start = definition::start(check);
    let outer = check
        .functions
        .named()
        .map_or(Symbol::EMPTY, |outer| check.unit.decls[outer.decl].name);
    let name = check
        .session
        .names
        .intern(format!("{}._omp_fn", check.text(outer)));
    let ty = check
        .unit
        .types
        .prototype(Ty::VOID, &[Ty::VOID_POINTER], false);
    let kind = DeclKind::NestedFunction { needs_chain: false };
    let function = check.add_decl(Name::new(name, request.loc), kind, ty);
    check.unit.decls[function]
        .attributes
        .add(Attribute::NoInstrument);
    check.unit.decls[function].attributes.add(Attribute::Unused);
    check
        .scopes
        .bind(check.session.names.intern("__omp_region"), function);

    let look_up = |names: &[Symbol]| {
        Vec::from_iter(names.iter().filter_map(|&name| check.scopes.lookup(name)))
    };
    let mut context = FunctionContext::new(function, ty, Ty::VOID, check.unit.labels.len());
    context.region = Some(Box::new(Region {
        is_task: request.is_task,
        default: request.default,
        copied: look_up(&request.copied),
        others: look_up(&request.others),
        closure: Vec::new(),
        size: 0,
        align: 1,
    }));
    check.functions.enter(context);
    check.open_scope(ScopeKind::Function, loc);
    let kind = DeclKind::Parameter { is_register: false };
    let parameter = check.add_decl(Name::empty(loc), kind, Ty::VOID_POINTER);
    Open {
        function,
        parameter,
        start,
        loc,
    }
}

/// Leaves the definition. Gives the statements that declare `__omp_closure`, and fill it.
pub fn finish(check: &mut Checker, open: Open, body: Option<StmtId>) -> Option<[StmtId; 2]> {
    let Open { function, loc, .. } = open;
    let region = check.functions.innermost()?.region.as_ref()?;
    let length = Length::Fixed(region.size.max(1));
    let align = region.align;
    let is_variable = |capture: &&Capture| {
        capture.passing == Passing::Copy
            && check
                .unit
                .types
                .has_variable_size(check.unit.decls[capture.variable].ty)
    };
    if let Some(capture) = region.closure.iter().find(is_variable) {
        let name = check.text(check.unit.decls[capture.variable].name);
        let message = format!("a task's own copy of '{name}', whose size varies, is not supported");
        check.error(check.unit.decls[function].loc, message);
    }
    definition::finish(check, &[open.parameter], body, open.start);
    body?;

    let ty = check.unit.types.array_of(Ty::CHAR, length);
    let name = check.session.names.intern("__omp_closure");
    let decl = check.add_decl(
        Name::new(name, loc),
        DeclKind::Local { is_register: false },
        ty,
    );
    check.unit.decls[decl]
        .attributes
        .add(Attribute::Aligned(align));
    check.scopes.bind(name, decl);
    let declaration = StmtKind::Declare {
        decl,
        initializer: None,
        cleanup: None,
    };
    let declaration = check.stmt(declaration, loc);

    let region = check.expr(ExprKind::Name(function), check.unit.decls[function].ty, loc);
    let closure = check.reference(decl, loc);
    let arguments = [check.value(region), check.value(closure)];
    let filling = builtin_node(check, Builtin::FillClosure, &arguments, Ty::VOID, loc);
    Some([declaration, check.stmt(StmtKind::Expr(filling), loc)])
}

/// Checks a use of `id` inside some nested function or region.
#[cold]
pub fn check_use(check: &mut Checker, id: DeclId, loc: Loc) {
    let decl = &check.unit.decls[id];
    let span = check.span(Name::new(decl.name, loc));
    if check.functions.is_chain_cut(&check.unit, id) {
        let message = "using a nested function from outside an OpenMP region is not supported";
        return check.session.error(span, message);
    }
    // The variables of templates are in a system header.
    let is_exempt = !decl.is_variable()
        || decl.is_thread_local()
        || decl.is_constant()
        || check.is_unevaluated
        || check.session.sources.is_system(loc);
    if !is_exempt && check.functions.some_region_forbids(id) {
        let name = check.text(decl.name);
        check.error(
            span,
            format!("'{name}' is in no clause, which 'default(none)' asks for"),
        );
    }
}

/// Templates take the addresses of variables, even of those that say `register`.
pub fn allow_address(check: &mut Checker, id: DeclId) {
    let decl = &mut check.unit.decls[id];
    if let DeclKind::Local { is_register } | DeclKind::Parameter { is_register } = &mut decl.kind {
        *is_register &= decl.attributes.asm_name().is_some();
    }
}

/// `#pragma omp threadprivate`
pub fn make_thread_private(check: &mut Checker, id: DeclId, loc: Loc) {
    let decl = &mut check.unit.decls[id];
    if decl.is_automatic() {
        check.error(
            loc,
            "a variable that is 'threadprivate' cannot be automatic",
        );
    } else if decl.usage.mentions > 0 && !decl.is_thread_local() {
        check.error(
            loc,
            "a variable must be made 'threadprivate' before it is used",
        );
    } else {
        decl.kind = DeclKind::Static {
            is_thread_local: true,
        };
        check.pragmas.thread_private.insert(id);
    }
}

/// Declares the lock of the critical sections called `name`, and gives its name. All the files of a program share it, gcc's too.
pub fn named_lock(check: &mut Checker, name: Symbol, loc: Loc) -> Symbol {
    let symbol = check
        .session
        .names
        .intern(format!(".gomp_critical_user_{}", check.text(name)));
    if check.scopes.lookup(symbol).is_none() {
        let kind = DeclKind::Static {
            is_thread_local: false,
        };
        let mut decl = Decl::new(symbol, kind, Ty::VOID_POINTER, loc, ScopeId::FILE);
        decl.linkage = Linkage::External;
        decl.state = State::Tentative;
        decl.attributes.add(Attribute::Common(true));
        let id = check.unit.decls.push(decl);
        check.scopes.bind_for_good(symbol, id, ScopeId::FILE);
    }
    symbol
}
