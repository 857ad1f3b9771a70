//! What the walk of one function remembers.

use std::collections::BTreeMap;

use quad_base::{Diagnostic, Loc, Session};
use quad_c_frontend::ast::{CastKind, Expr, ExprId, ExprKind, StmtId};
use quad_c_frontend::types::{IntKind, Qualifiers, Ty};
use quad_c_frontend::unit::DeclId;
use quad_c_frontend::{Finished, FunctionBody, Unit};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::condition::Question;
use crate::loops::Counter;
use crate::state::{Fact, State, Tables};
use crate::statement::Switching;
use crate::value::{Object, ObjectId, Origin, Range, Value};
use crate::variables::Variables;
use crate::warn::Pending;

/// How many variables are followed at a time. Each branch costs time in proportion to that.
const MOST_FOLLOWED: usize = 96;

/// The paths that have jumped to a place that the walk has yet to reach.
#[derive(Default)]
pub struct Arrivals {
    pub state: State,
    /// When the first of them jumped. They know nothing of the variables that were declared since.
    pub since: u32,
}

pub struct Walk<'a> {
    pub unit: &'a Unit,
    pub session: &'a Session,
    pub definition: &'a FunctionBody,
    pub findings: Vec<Diagnostic>,
    pub pending: Pending,

    pub state: State,
    pub tables: Tables,
    pub variables: Variables,
    /// The variable of each slot.
    pub followed: Vec<DeclId>,
    pub objects: FxHashMap<DeclId, ObjectId>,
    /// What the conditions so far have asked.
    pub questions: FxHashSet<Question>,

    /// The last full expression before this point of the text.
    pub position: Option<ExprId>,
    /// The last node that can run before this point, if a loop lets later text run first.
    pub horizon: Option<ExprId>,
    /// How many branches and loops are around this point.
    pub depth: u32,
    /// How many jumps, and how many assignments and calls, the walk has passed.
    pub jumps: u32,
    pub effects: u32,
    /// By the statement of their label.
    pub gotos: BTreeMap<StmtId, Arrivals>,
    /// The labels that later text, or a computed `goto`, can jump to.
    pub open_labels: Vec<StmtId>,
    pub last_label: Option<StmtId>,
    pub breaks: Arrivals,
    pub continues: Arrivals,
    pub switch: Option<Switching>,
    pub counters: Vec<Counter>,
}

impl<'a> Walk<'a> {
    /// A walk that follows no variable yet.
    pub fn new(function: &Finished<'a>, session: &'a Session) -> Walk<'a> {
        let mut tables = Tables::default();
        Walk {
            unit: function.unit,
            session,
            definition: function.definition,
            findings: Vec::new(),
            pending: Pending::default(),
            state: State {
                doubted_at: 0,
                ..State::unknown(tables.tick())
            },
            tables,
            variables: Variables::default(),
            followed: Vec::new(),
            objects: FxHashMap::default(),
            questions: FxHashSet::default(),
            position: None,
            horizon: None,
            depth: 0,
            jumps: 0,
            effects: 0,
            gotos: BTreeMap::new(),
            open_labels: Vec::new(),
            last_label: None,
            breaks: Arrivals::default(),
            continues: Arrivals::default(),
            switch: None,
            counters: Vec::new(),
        }
    }

    #[inline]
    pub fn node(&self, expr: ExprId) -> &'a Expr {
        &self.unit.ast.exprs[expr]
    }

    pub fn name(&self, id: DeclId) -> String {
        self.session
            .names
            .text(self.unit.decls[id].name)
            .into_owned()
    }

    pub fn report(&mut self, finding: Diagnostic) {
        if self.state.is_reachable
            && finding
                .warning
                .is_none_or(|warning| self.session.may_want(warning))
        {
            self.findings.push(finding);
        }
    }

    /// Starts to follow a variable, if nothing out of sight can change it. Gives its slot.
    pub fn follow(&mut self, id: DeclId) -> Option<usize> {
        let decl = &self.unit.decls[id];
        let is_plain = decl.is_automatic()
            && !decl.ty.is(Qualifiers::VOLATILE | Qualifiers::ATOMIC)
            && decl.attributes.cleanup().is_none()
            && decl.attributes.asm_name().is_none();
        if !is_plain || decl.usage.is_captured || self.followed.len() >= MOST_FOLLOWED {
            return None;
        }
        let variable = self.variables.get_mut(id)?;
        let slot = self.followed.len();
        variable.slot = Some(slot);
        variable.is_scalar = self.unit.types.is_scalar(decl.ty);
        variable.declared_at = self.tables.tick();
        variable.depth = self.depth;
        self.followed.push(id);
        self.state.set(slot, Fact::default());
        Some(slot)
    }

    /// The slot of the variable `id`, if it is still followed at the node `at`.
    #[inline]
    pub fn slot(&self, id: DeclId, at: ExprId) -> Option<usize> {
        let variable = self.variables.get(id)?;
        let has_escaped = variable.is_scalar
            && variable
                .escape
                .is_some_and(|escape| escape <= at || Some(escape) <= self.horizon);
        variable.slot.filter(|_| !has_escaped)
    }

    /// The followed variable that `expr` reads, with its slot.
    #[inline]
    pub fn read_variable(&self, expr: ExprId) -> Option<(DeclId, usize)> {
        let ExprKind::Cast {
            kind: CastKind::Load,
            operand,
            ..
        } = self.node(expr).kind
        else {
            return None;
        };
        let ExprKind::Name(id) = self.node(operand).kind else {
            return None;
        };
        Some((id, self.slot(id, expr)?))
    }

    #[inline]
    pub fn value_in(&self, slot: usize) -> Value {
        self.tables.value(self.state.fact(slot))
    }

    /// Changes what is known of a variable's value, and keeps its flaw.
    pub fn learn(&mut self, slot: usize, value: Value) {
        let value = self.tables.holding(value).value;
        self.state.set(
            slot,
            Fact {
                value,
                ..self.state.fact(slot)
            },
        );
    }

    /// All the values of an integer type.
    #[inline]
    pub fn range_of(&self, ty: Ty) -> Option<Range> {
        let kind: IntKind = self.unit.types.integer(ty)?;
        if kind.width() > 64 {
            return None;
        }
        let (low, high) = kind.range();
        Some(Range { low, high })
    }

    /// The interval of `value`, which is that of the integer `expr`.
    #[inline]
    pub fn range(&self, value: Value, expr: ExprId) -> Option<Range> {
        value.range().or_else(|| self.range_of(self.node(expr).ty))
    }

    pub fn new_object(&mut self, origin: Origin, size: Value, loc: Loc) -> Value {
        Value::Address(
            self.tables.objects.push(Object { origin, size, loc }),
            Some(0),
        )
    }

    /// Control goes elsewhere. Gives the state that it takes along.
    pub fn leave(&mut self) -> State {
        self.jumps += 1;
        std::mem::take(&mut self.state)
    }

    /// Adds the current path to `arrivals`, and ends it.
    pub fn jump(&mut self, arrivals: Arrivals) -> Arrivals {
        let state = self.leave();
        let since = if arrivals.since == 0 {
            self.tables.tick()
        } else {
            arrivals.since
        };
        Arrivals {
            state: self.tables.join(arrivals.state, state, since, None),
            since,
        }
    }

    /// Joins `arrivals` to the current path. They parted from it at the time `parted`.
    pub fn arrive(
        &mut self,
        Arrivals { mut state, since }: Arrivals,
        parted: u32,
        resumed: Option<u32>,
    ) {
        if !state.is_reachable {
            return;
        }
        let is_older = |&id: &DeclId| {
            self.variables
                .get(id)
                .is_some_and(|variable| variable.declared_at <= since)
        };
        state
            .facts
            .truncate(self.followed.partition_point(is_older));
        let current = std::mem::take(&mut self.state);
        self.state = self.tables.join(current, state, parted, resumed);
    }

    /// Anything may have happened on the way here.
    pub fn forget_all(&mut self) {
        self.state = State::unknown(self.tables.tick());
    }
}
