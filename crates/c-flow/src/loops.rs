//! Runs a loop's body once, on facts that hold in every round.
//!
//! What the loop assigns is forgotten at its head. Two things survive: a variable that is unset before the loop is unset in
//! its first round, and a counter stays between its first and last values.
//!
//! ```c
//! int sum;
//! for (int i = 0; i <= 5; i++)    // i: 0...5, and it takes both ends
//!     sum += a[i];                // sum: unset in the first round
//! ```

use std::mem::replace;

use quad_base::limits::with_stack;
use quad_base::{Diagnostic, Loc};
use quad_c_frontend::ast::{Ast, BinaryOp, CompareOp, ExprId, ExprKind, StmtId, StmtKind};
use quad_c_frontend::unit::{DeclId, Linkage};

use crate::condition;
use crate::state::{Fact, Flaw, FlawKind, State, Turn};
use crate::statement::{full_expression, statement};
use crate::value::{Range, Value};
use crate::walk::{Arrivals, Walk};

pub struct Loop {
    pub stmt: StmtId,
    pub first_test: Option<ExprId>,
    pub body: StmtId,
    pub step: Option<ExprId>,
    pub last_test: Option<ExprId>,
}

/// A variable that takes every value of a range, unless the loop is left early.
pub struct Counter {
    pub variable: DeclId,
    /// It is empty if there is no round at all.
    pub range: Range,
    /// The loop's keyword, and the depth of its body.
    pub start: Loc,
    pub depth: u32,
    /// The loop's test.
    pub loc: Loc,
    /// The stretch of code that runs in every round.
    pub stretch: u32,
    /// What is wrong if the loop runs to its end.
    pub findings: Vec<Diagnostic>,
}

pub fn run(walk: &mut Walk, the_loop: &Loop) {
    let ast = &walk.unit.ast;
    let loc = ast.stmts[the_loop.stmt].loc;
    let since = walk.tables.tick();
    let outer_horizon = walk.horizon;
    let outer_stretch = walk.state.stretch;
    let mut counter = None;
    let mut may_be_skipped = false;
    // `do { ... } while (0)` is no loop.
    let repeats = the_loop
        .last_test
        .is_none_or(|test| walk.unit.constant(test) != Some(0));
    if repeats && let Some(end) = last_expression(ast, the_loop.stmt) {
        if is_entered_from_outside(walk, the_loop.stmt) {
            walk.forget_all();
        }
        walk.horizon = walk.horizon.max(Some(end));
        walk.pending.fresh_block = None;
        counter = find_counter(walk, the_loop, end);
        may_be_skipped = the_loop
            .first_test
            .is_some_and(|test| can_be_skipped(walk, test));
        if the_loop
            .first_test
            .is_some_and(|test| is_related(walk, test, end))
        {
            walk.state.stretch = walk.tables.tick();
        }
        forget_assigned(walk, end, loc);
    }

    let head = walk.state.stretch;
    let mut exit = State::default();
    if let Some(test) = the_loop.first_test {
        exit = condition::split(walk, test);
        walk.position = walk.position.max(Some(test));
        walk.state.stretch = head;
        settle_first_round(walk, &mut exit, loc, may_be_skipped);
    }
    walk.position = walk.position.max(the_loop.step);
    let is_counted = counter.is_some();
    if let Some((slot, counter)) = counter {
        if counter.range.low <= counter.range.high {
            walk.learn(slot, Value::Number(counter.range));
        } else {
            walk.state = State::default();
        }
        walk.counters.push(counter);
    }

    let jumps = walk.jumps;
    let outer_breaks = replace(
        &mut walk.breaks,
        Arrivals {
            since,
            ..Arrivals::default()
        },
    );
    let outer_continues = replace(
        &mut walk.continues,
        Arrivals {
            since,
            ..Arrivals::default()
        },
    );
    walk.depth += u32::from(repeats);
    with_stack(|| statement(walk, the_loop.body));
    let continues = replace(&mut walk.continues, outer_continues);
    walk.arrive(continues, since, None);
    let breaks = replace(&mut walk.breaks, outer_breaks);
    if is_counted
        && let Some(counter) = walk.counters.pop()
        && walk.jumps == jumps
    {
        walk.findings.extend(counter.findings);
    }
    if let Some(step) = the_loop.step {
        full_expression(walk, step);
    }
    if let Some(test) = the_loop.last_test {
        exit = condition::split(walk, test);
        walk.position = walk.position.max(Some(test));
    } else if walk.jumps == jumps {
        exit.stretch = outer_stretch;
    }
    walk.depth -= u32::from(repeats);
    if walk.open_labels.is_empty() {
        walk.horizon = outer_horizon;
    }
    walk.state = exit;
    walk.arrive(breaks, since, None);
}

/// The last full expression in `stmt`.
fn last_expression(ast: &Ast, stmt: StmtId) -> Option<ExprId> {
    let last = |inner| with_stack(|| last_expression(ast, inner));
    match ast.stmts[stmt].kind {
        StmtKind::Expr(expr)
        | StmtKind::Yield(expr)
        | StmtKind::IndirectGoto(expr)
        | StmtKind::DoWhile {
            condition: expr, ..
        } => Some(expr),
        StmtKind::Return(result) => result,
        StmtKind::Block { items, .. } => ast.items[items].iter().rev().find_map(|&item| last(item)),
        StmtKind::Declare { initializer, .. } => ast.initializers[initializer?].values().max(),
        StmtKind::If {
            condition,
            then,
            otherwise,
        } => otherwise
            .and_then(last)
            .or_else(|| last(then))
            .or(Some(condition)),
        StmtKind::While {
            condition: value,
            body,
        }
        | StmtKind::Switch { value, body, .. } => last(body).or(Some(value)),
        StmtKind::For {
            condition,
            step,
            body,
        } => last(body).or(step).or(condition),
        StmtKind::Asm(asm) => ast.asms[asm]
            .outputs
            .iter()
            .chain(&ast.asms[asm].inputs)
            .map(|operand| operand.expr)
            .max(),
        StmtKind::Null
        | StmtKind::Label(_)
        | StmtKind::Goto(_)
        | StmtKind::Break
        | StmtKind::Continue => None,
    }
}

/// Whether a `goto` or a `switch` jumps into the loop. A label that is still to come is inside if its id is lower.
fn is_entered_from_outside(walk: &Walk, the_loop: StmtId) -> bool {
    let next_goto = walk.gotos.keys().next().copied();
    let next_case = walk.switch.as_ref().and_then(|switch| switch.next_case());
    let next_open = walk
        .open_labels
        .get(
            walk.open_labels
                .partition_point(|&label| Some(label) <= walk.last_label),
        )
        .copied();
    [next_goto, next_case, next_open]
        .into_iter()
        .flatten()
        .any(|label| label < the_loop)
}

fn forget_assigned(walk: &mut Walk, end: ExprId, loc: Loc) {
    walk.state.leak = None;
    for slot in 0..walk.followed.len() {
        let Some(variable) = walk.variables.get_mut(walk.followed[slot]) else {
            continue;
        };
        if variable.writes_between(walk.position, end) == 0 {
            continue;
        }
        variable.is_flag = true;
        variable.is_fresh = false;
        let mut fact = Fact::default();
        if variable.is_scalar
            && let Some(flaw) = walk.state.believed(walk.state.fact(slot))
            && walk.tables.flaws[flaw].kind == FlawKind::Unset
        {
            let turn = walk.tables.flaws[flaw].turn.or(Some(Turn::FirstRound(loc)));
            fact = walk.tables.flawed(
                fact,
                Flaw {
                    kind: FlawKind::Unset,
                    turn,
                },
                walk.state.stretch,
            );
        }
        walk.state.set(slot, fact);
    }
}

/// What is unset in the first round is unset after the loop only if there may be no round at all.
fn settle_first_round(walk: &mut Walk, exit: &mut State, loc: Loc, may_be_skipped: bool) {
    for (slot, fact) in exit.facts.iter_mut().enumerate() {
        let Some(flaw) = fact.flaw else {
            continue;
        };
        let is_assigned = walk
            .variables
            .get(walk.followed[slot])
            .is_some_and(|variable| variable.is_flag);
        if !is_assigned || walk.tables.flaws[flaw].turn.is_none() {
            continue;
        }
        if may_be_skipped
            && matches!(walk.tables.flaws[flaw].turn, Some(Turn::FirstRound(first)) if first == loc)
        {
            *fact = walk.tables.flawed(
                *fact,
                Flaw {
                    kind: FlawKind::Unset,
                    turn: Some(Turn::NoRound(loc)),
                },
                fact.stretch,
            );
        } else {
            fact.flaw = None;
        }
    }
}

/// Whether any caller can make `test` fail at once: it compares a known number with a parameter that nothing has tested.
fn can_be_skipped(walk: &Walk, test: ExprId) -> bool {
    let ExprKind::Compare(_, left, right) = walk.node(test).kind else {
        return false;
    };
    let is_free = walk.read_variable(right).is_some_and(|(id, _)| {
        walk.variables
            .get(id)
            .is_some_and(|variable| variable.is_fresh)
    });
    is_free
        && known(walk, left).is_some()
        && walk.unit.decls[walk.definition.decl].linkage == Linkage::External
}

/// Whether an earlier branch may decide if there is a round, as in `if (n) p = get(); for (i = 0; i < n; i++) use(p);`.
/// What the loop itself assigns, up to `end`, does not count.
fn is_related(walk: &Walk, test: ExprId, end: ExprId) -> bool {
    if known(walk, test).is_some() {
        return false;
    }
    if let Some((id, _)) = walk.read_variable(test) {
        return walk.variables.get(id).is_none_or(|variable| {
            !variable.is_fresh && variable.writes_between(walk.position, end) == 0
        });
    }
    match walk.node(test).kind {
        ExprKind::Compare(_, left, right) => {
            with_stack(|| is_related(walk, left, end) || is_related(walk, right, end))
        }
        ExprKind::Cast { operand, .. } => with_stack(|| is_related(walk, operand, end)),
        _ => true,
    }
}

/// The value of a constant or a variable, without evaluating anything.
fn known(walk: &Walk, expr: ExprId) -> Option<i128> {
    match walk.read_variable(condition::unwidened(walk, expr)) {
        Some((_, slot)) => walk.value_in(slot).exact(),
        None => walk.unit.constant(expr),
    }
}

/// The expression statement that ends a block, where a `while` has its step.
fn closing_expression(ast: &Ast, body: StmtId) -> Option<ExprId> {
    let StmtKind::Block { items, .. } = ast.stmts[body].kind else {
        return None;
    };
    match ast.stmts[*ast.items[items].last()?].kind {
        StmtKind::Expr(expr) => Some(expr),
        _ => None,
    }
}

/// `for (i = 0; i < 10; i++)`, where nothing else changes `i`. Gives its slot too.
fn find_counter(walk: &Walk, the_loop: &Loop, end: ExprId) -> Option<(usize, Counter)> {
    let unit = walk.unit;
    let test = walk.node(the_loop.first_test?);
    let ExprKind::Compare(op, left, right) = test.kind else {
        return None;
    };
    let ExprKind::Update {
        target,
        operand,
        result,
        ..
    } = walk
        .node(
            the_loop
                .step
                .or_else(|| closing_expression(&unit.ast, the_loop.body))?,
        )
        .kind
    else {
        return None;
    };
    let writes = |id| {
        walk.variables
            .get(id)
            .map_or(0, |variable| variable.writes_between(walk.position, end))
    };
    let (variable, slot) = walk.read_variable(unit.ast.as_loaded(left))?;
    if unit.named(target) != Some(variable)
        || writes(variable) != 1
        || unit.named(right).is_some_and(|bound| writes(bound) > 0)
    {
        return None;
    }
    let first = walk.value_in(slot).exact()?;
    let bound = known(walk, right)?;
    let stride = unit.constant(operand).filter(|&stride| stride > 0)?;
    let ExprKind::Binary { op: direction, .. } = walk.node(unit.ast.as_written(result)).kind else {
        return None;
    };
    let range = match (direction, op) {
        (BinaryOp::Add, CompareOp::Less | CompareOp::LessEqual) => {
            let distance = bound - i128::from(op == CompareOp::Less) - first;
            Range {
                low: first,
                high: first + distance.div_euclid(stride) * stride,
            }
        }
        (BinaryOp::Subtract, CompareOp::Greater | CompareOp::GreaterEqual) => {
            let distance = first - bound - i128::from(op == CompareOp::Greater);
            Range {
                low: first - distance.div_euclid(stride) * stride,
                high: first,
            }
        }
        _ => return None,
    };
    // The step after the last round must not wrap around.
    let with_last_step = match direction {
        _ if range.low > range.high => Range {
            low: first.min(bound),
            high: first.max(bound),
        },
        BinaryOp::Add => Range {
            high: range.high + stride,
            ..range
        },
        _ => Range {
            low: range.low - stride,
            ..range
        },
    };
    let fits = |expr| {
        walk.range_of(walk.node(expr).ty)
            .is_some_and(|all| all.contains(with_last_step))
    };
    let counter = Counter {
        variable,
        range,
        start: unit.ast.stmts[the_loop.stmt].loc,
        depth: walk.depth + 1,
        loc: test.loc,
        stretch: walk.state.stretch,
        findings: Vec::new(),
    };
    (fits(target) && fits(left)).then_some((slot, counter))
}
