//! Runs statements on facts. Loops have a module of their own.

use std::mem::{replace, take};

use quad_base::Loc;
use quad_base::limits::with_stack;
use quad_c_frontend::ast::{ExprId, ExprKind, InitializerId, StmtId, StmtKind, Switch};
use quad_c_frontend::unit::{DeclId, LabelId};

use crate::loops::{self, Loop};
use crate::state::{EVERYWHERE, Fact, Flaw, FlawKind, State, Turn};
use crate::value::{Range, Value};
use crate::variables::Variables;
use crate::walk::{Arrivals, Walk};
use crate::warn::{ending, fallthrough, lifetime};
use crate::{condition, expression};

/// The innermost `switch`.
pub struct Switching {
    entry: State,
    since: u32,
    /// That of its body.
    depth: u32,
    /// The slot of the variable that it tests, and what that can be.
    slot: Option<usize>,
    range: Option<Range>,
    /// The labels that are still to come, last first. `default` has no range.
    cases: Vec<(StmtId, Option<Range>)>,
    /// No value is left for `default`.
    is_covered: bool,
    /// How many effects and jumps came before the latest case, if there has been one.
    deeds_at_case: Option<u32>,
}

impl Switching {
    pub fn next_case(&self) -> Option<StmtId> {
        self.cases.last().map(|case| case.0)
    }
}

pub fn function(walk: &mut Walk) {
    let unit = walk.unit;
    let definition = walk.definition;
    walk.variables = Variables::survey(definition, unit);
    survey_statements(walk);
    for &id in &definition.params {
        if walk.follow(id).is_some()
            && let Some(variable) = walk.variables.get_mut(id)
        {
            variable.is_fresh = true;
        }
    }
    statement(walk, definition.body);
    ending::function(walk);
}

/// Finds the labels that can be reached from later text, and the variables that asm statements change.
fn survey_statements(walk: &mut Walk) {
    let unit = walk.unit;
    for stmt in unit.ast.stmts_of(walk.definition).iter() {
        match unit.ast.stmts[stmt].kind {
            StmtKind::Goto(label) => walk
                .open_labels
                .extend(unit.labels[label].stmt.filter(|&target| target < stmt)),
            StmtKind::Label(label)
                if unit.labels[label].is_address_taken || unit.labels[label].is_nonlocal =>
            {
                walk.open_labels.push(stmt)
            }
            StmtKind::Asm(asm) => {
                let asm = &unit.ast.asms[asm];
                walk.open_labels.extend(
                    asm.labels
                        .iter()
                        .filter_map(|&label| unit.labels[label].stmt),
                );
                for operand in asm.outputs.iter().chain(&asm.inputs) {
                    if let Some(variable) = walk.variables.holder(unit, operand.expr) {
                        variable.escape = Some(
                            variable
                                .escape
                                .map_or(operand.expr, |escape| escape.min(operand.expr)),
                        );
                    }
                }
            }
            _ => {}
        }
    }
    walk.open_labels.sort_unstable();
}

/// Evaluates an expression that is part of no other.
pub fn full_expression(walk: &mut Walk, expr: ExprId) -> Value {
    let value = if walk.state.is_reachable {
        expression::evaluate(walk, expr)
    } else {
        Value::Unknown
    };
    walk.position = walk.position.max(Some(expr));
    value
}

pub fn statement(walk: &mut Walk, stmt: StmtId) {
    let ast = &walk.unit.ast;
    let loc = ast.stmts[stmt].loc;
    match ast.stmts[stmt].kind {
        StmtKind::Null => {}
        StmtKind::Expr(expr) => {
            walk.pending.discarded = Some(expr);
            full_expression(walk, expr);
        }
        StmtKind::Yield(expr) => _ = full_expression(walk, expr),
        StmtKind::Block { items, end } => {
            with_stack(|| block(walk, &ast.items[items], end, stmt == walk.definition.body))
        }
        StmtKind::Declare {
            decl, initializer, ..
        } => declaration(walk, decl, initializer),
        StmtKind::If {
            condition,
            then,
            otherwise,
        } => with_stack(|| {
            let if_false = |walk: &mut Walk| {
                otherwise
                    .into_iter()
                    .for_each(|otherwise| statement(walk, otherwise))
            };
            condition::either(walk, condition, |walk| statement(walk, then), if_false);
        }),
        StmtKind::While { condition, body } => loops::run(
            walk,
            &Loop {
                stmt,
                first_test: Some(condition),
                body,
                step: None,
                last_test: None,
            },
        ),
        StmtKind::DoWhile { body, condition } => loops::run(
            walk,
            &Loop {
                stmt,
                first_test: None,
                body,
                step: None,
                last_test: Some(condition),
            },
        ),
        StmtKind::For {
            condition,
            step,
            body,
        } => loops::run(
            walk,
            &Loop {
                stmt,
                first_test: condition,
                body,
                step,
                last_test: None,
            },
        ),
        StmtKind::Switch {
            value,
            body,
            switch: id,
        } => switch(walk, value, body, &ast.switches[id], loc),
        StmtKind::Label(id) => label(walk, stmt, id),
        StmtKind::Goto(label) => match walk.unit.labels[label].stmt {
            Some(target) if target > stmt && walk.state.is_reachable => {
                let earlier = walk.gotos.remove(&target).unwrap_or_default();
                let arrivals = walk.jump(earlier);
                walk.gotos.insert(target, arrivals);
            }
            _ => _ = walk.leave(),
        },
        StmtKind::Break => {
            let earlier = take(&mut walk.breaks);
            walk.breaks = walk.jump(earlier);
        }
        StmtKind::Continue => {
            let earlier = take(&mut walk.continues);
            walk.continues = walk.jump(earlier);
        }
        StmtKind::IndirectGoto(target) => {
            full_expression(walk, target);
            walk.leave();
        }
        StmtKind::Return(result) => {
            if let Some(result) = result {
                let value = full_expression(walk, result);
                lifetime::returned(walk, result, value);
            }
            ending::returns(walk);
        }
        StmtKind::Asm(asm) => {
            walk.effects += 1;
            walk.pending.fresh_block = None;
            for operand in ast.asms[asm].outputs.iter().chain(&ast.asms[asm].inputs) {
                expression::touch(walk, operand.expr);
                full_expression(walk, operand.expr);
            }
        }
    }
}

fn block(walk: &mut Walk, items: &[StmtId], end: Loc, is_body: bool) {
    let outside = walk.followed.len();
    for (index, &item) in items.iter().enumerate() {
        // The depths differ for a case inside a loop, which nobody puts there by accident.
        if let Some(switch) = &walk.switch
            && switch.next_case() == Some(item)
            && switch.depth == walk.depth
            && switch
                .deeds_at_case
                .is_some_and(|earlier| earlier != walk.effects + walk.jumps)
        {
            fallthrough::check(walk, &items[..index], &items[index..]);
        }
        statement(walk, item);
    }
    if !is_body && walk.followed.len() > outside {
        lifetime::block_ends(walk, outside, end);
        for id in walk.followed.drain(outside..) {
            if let Some(variable) = walk.variables.get_mut(id) {
                variable.slot = None;
            }
        }
        walk.state.facts.truncate(outside);
    }
}

fn declaration(walk: &mut Walk, id: DeclId, initializer: Option<InitializerId>) {
    let unit = walk.unit;
    if !unit.decls[id].is_automatic() {
        return;
    }
    crate::warn::bounds::variable_array(walk, id);
    let slot = walk.follow(id);
    let Some(initializer) = initializer else {
        mark_unset(walk, slot);
        return;
    };
    walk.effects += 1;
    let ty = unit.decls[id].ty;
    for expr in unit.ast.initializers[initializer].values() {
        // `int x = x + 1` is a mistake, but `int x = x` is the custom for silencing these warnings.
        if unit.types.is_scalar(ty) && walk.read_variable(unit.uncast(expr)).is_none() {
            mark_unset(walk, slot);
        }
        let value = full_expression(walk, expr);
        if unit.types.is_scalar(ty) {
            expression::assign_variable(walk, id, expr, value, expr);
        } else if let (Some(slot), ExprKind::String(text), Some((element, room))) =
            (slot, walk.node(expr).kind, unit.fixed_array(ty))
            && unit.types.size(element) == 1
            && unit.types.is_integer(element)
        {
            let bytes = unit.strings[text].iter().take(room as usize);
            let length = bytes.take_while(|&&byte| byte != 0).count();
            walk.learn(slot, Value::exactly(length as i128));
        }
    }
}

fn mark_unset(walk: &mut Walk, slot: Option<usize>) {
    if let Some(slot) = slot {
        let flaw = Flaw {
            kind: FlawKind::Unset,
            turn: None,
        };
        let fact = walk.tables.flawed(Fact::default(), flaw, EVERYWHERE);
        walk.state.set(slot, fact);
    }
}

fn switch(walk: &mut Walk, value: ExprId, body: StmtId, switch: &Switch, loc: Loc) {
    let unit = walk.unit;
    let tested = full_expression(walk, value);
    let range = walk.range(tested, value);
    let since = walk.tables.tick();
    let before = walk.state.stretch;
    let jumps = walk.jumps;
    condition::before_switch(walk, value);

    let mut cases = Vec::new();
    let mut covered = 0_i128;
    for case in &switch.cases {
        cases.extend(unit.labels[case.label].stmt.map(|stmt| {
            (
                stmt,
                Some(Range {
                    low: case.low,
                    high: case.high,
                }),
            )
        }));
        if let Some(range) = range {
            covered += (case.high.min(range.high) - case.low.max(range.low) + 1).max(0);
        }
    }
    cases.extend(
        switch
            .default
            .and_then(|label| unit.labels[label].stmt)
            .map(|stmt| (stmt, None)),
    );
    cases.sort_unstable_by_key(|case| std::cmp::Reverse(case.0));
    let is_covered = range.is_some_and(|range| covered > range.high - range.low);
    let slot = walk.read_variable(value).map(|(_, slot)| slot);
    let inner = Switching {
        entry: take(&mut walk.state),
        since,
        depth: walk.depth + 1,
        slot,
        range,
        cases,
        is_covered,
        deeds_at_case: None,
    };

    let outer = walk.switch.replace(inner);
    let outer_breaks = replace(
        &mut walk.breaks,
        Arrivals {
            since,
            ..Arrivals::default()
        },
    );
    walk.depth += 1;
    statement(walk, body);
    walk.depth -= 1;
    let breaks = replace(&mut walk.breaks, outer_breaks);
    walk.arrive(breaks, since, None);
    if let Some(Switching { mut entry, .. }) = replace(&mut walk.switch, outer)
        && switch.default.is_none()
        && !is_covered
    {
        entry.turn = Some(Turn::NoCase(loc));
        let resumed = (walk.jumps == jumps).then_some(before);
        walk.arrive(
            Arrivals {
                state: entry,
                since,
            },
            since,
            resumed,
        );
    }
}

fn label(walk: &mut Walk, stmt: StmtId, id: LabelId) {
    walk.last_label = Some(stmt);
    if let Some(arrivals) = walk.gotos.remove(&stmt) {
        walk.arrive(arrivals, 0, None);
    }
    if walk.open_labels.binary_search(&stmt).is_ok() {
        walk.forget_all();
        walk.horizon = walk.unit.ast.exprs_of(walk.definition).iter().next_back();
    }
    let Some(switch) = &mut walk.switch else {
        return;
    };
    let Some((_, case)) = switch.cases.pop_if(|case| case.0 == stmt) else {
        return;
    };
    switch.deeds_at_case = Some(walk.effects + walk.jumps);
    let can_match = match (case, switch.range) {
        (Some(case), Some(range)) => case.low <= range.high && range.low <= case.high,
        (Some(_), None) => true,
        (None, _) => !switch.is_covered,
    };
    if can_match && switch.entry.is_reachable {
        let mut state = switch.entry.clone();
        state.turn = Some(Turn::Case(walk.unit.labels[id].loc));
        if let (Some(slot), Some(case)) = (switch.slot, case) {
            state.set(slot, walk.tables.holding(Value::Number(case)));
        }
        let since = switch.since;
        walk.arrive(Arrivals { state, since }, since, None);
    }
}
