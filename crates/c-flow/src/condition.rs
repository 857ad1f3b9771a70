//! Splits a path at a condition, and judges how far the two new paths can be trusted.
//!
//! Intervals rule out some impossible paths, but not all. Two more judgements keep those from causing warnings.
//! A condition is *related* unless it reads only variables that nothing has tested, and then it starts new stretches (see
//! `state`). It is *doubtful* if its answer may follow from what went before, as when the same question was asked already.
//! No possible flaw arises from a doubted path.
//!
//! ```c
//! if (a < b) x = 1;
//! else if (a >= b) x = 2;    // Doubtful: a and b have been compared before.
//! ```

use std::hash::{Hash, Hasher};
use std::mem::{discriminant, replace, take};

use quad_base::limits::with_stack;
use quad_c_frontend::ast::{CastKind, CompareOp, ExprId, ExprKind, UnaryOp};
use quad_c_frontend::builtin::Builtin;
use quad_c_frontend::types::TypeKind;
use quad_c_frontend::unit::State as Definedness;
use rustc_hash::FxHasher;

use crate::expression::evaluate;
use crate::state::{State, Turn};
use crate::value::{Origin, Range, Value};
use crate::walk::Walk;
use crate::warn;

/// A chain of equalities can use up a range that is smaller than this.
const FEW_VALUES: i128 = 16;
/// How many operators deep a condition is looked into.
const DEEPEST: u32 = 6;

/// What a condition has asked about the expressions with this hash.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Question {
    Equal(u64, i64),
    AnyEqual(u64),
    Order(u64),
}

/// Runs one arm or the other, as an `if` does, and joins them.
pub fn either<T>(
    walk: &mut Walk,
    condition: ExprId,
    if_true: impl FnOnce(&mut Walk) -> T,
    if_false: impl FnOnce(&mut Walk) -> T,
) -> [Option<T>; 2] {
    let parted = walk.tables.tick();
    let (stretch, turn) = (walk.state.stretch, walk.state.turn);
    let otherwise = split(walk, condition);
    walk.position = walk.position.max(Some(condition));
    let (first, is_first_whole) = arm(walk, stretch, if_true);
    let after_first = replace(&mut walk.state, otherwise);
    let (second, is_second_whole) = arm(walk, stretch, if_false);
    let after_second = take(&mut walk.state);
    let is_whole = is_first_whole && is_second_whole;
    walk.state = walk.tables.join(
        after_first,
        after_second,
        parted,
        is_whole.then_some(stretch),
    );
    if is_whole {
        walk.state.turn = turn;
    }
    [first, second]
}

/// Gives the arm's result if its end is reached, and whether every path into it surely gets there.
fn arm<T>(
    walk: &mut Walk,
    outer_stretch: u32,
    run: impl FnOnce(&mut Walk) -> T,
) -> (Option<T>, bool) {
    let (stretch, doubted_at) = (walk.state.stretch, walk.state.doubted_at);
    walk.depth += 1;
    let result = run(walk);
    walk.depth -= 1;
    let state = &walk.state;
    let is_whole = state.is_reachable
        && state.stretch == stretch
        && (state.doubted_at == doubted_at || stretch == outer_stretch);
    (state.is_reachable.then_some(result), is_whole)
}

/// Evaluates `condition`. The walk goes on where it is true, and the state where it is false is given back.
pub fn split(walk: &mut Walk, condition: ExprId) -> State {
    if !walk.state.is_reachable {
        return State::default();
    }
    match walk.node(condition).kind {
        ExprKind::Unary(UnaryOp::Not, operand) => {
            let otherwise = with_stack(|| split(walk, operand));
            replace(&mut walk.state, otherwise)
        }
        ExprKind::And(left, right) => with_stack(|| {
            let parted = walk.tables.tick();
            let first = split(walk, left);
            let second = split(walk, right);
            walk.tables.join(first, second, parted, None)
        }),
        ExprKind::Or(left, right) => with_stack(|| {
            let parted = walk.tables.tick();
            let otherwise = split(walk, left);
            let first = replace(&mut walk.state, otherwise);
            let otherwise = split(walk, right);
            let second = take(&mut walk.state);
            walk.state = walk.tables.join(first, second, parted, None);
            otherwise
        }),
        ExprKind::Builtin {
            builtin: Builtin::Expect,
            arguments,
        } => with_stack(|| split(walk, walk.unit.ast.arguments[arguments][0])),
        ExprKind::Cast {
            kind: CastKind::Scalar,
            operand,
            ..
        } if unwidened(walk, condition) != condition => with_stack(|| split(walk, operand)),
        ExprKind::Compare(op, left, right) => compare(walk, op, left, Some(right), condition),
        _ => compare(walk, CompareOp::NotEqual, condition, None, condition),
    }
}

/// `expr` without the conversions around it that change no value.
pub fn unwidened(walk: &Walk, mut expr: ExprId) -> ExprId {
    while let ExprKind::Cast {
        kind: kind @ (CastKind::Scalar | CastKind::Retype),
        operand,
        ..
    } = walk.node(expr).kind
    {
        let ranges = walk
            .range_of(walk.node(expr).ty)
            .zip(walk.range_of(walk.node(operand).ty));
        if kind == CastKind::Scalar && !ranges.is_some_and(|(outer, inner)| outer.contains(inner)) {
            break;
        }
        expr = operand;
    }
    expr
}

/// `right` is missing for a comparison with zero.
fn compare(
    walk: &mut Walk,
    op: CompareOp,
    left: ExprId,
    right: Option<ExprId>,
    condition: ExprId,
) -> State {
    let first = evaluate(walk, left);
    let second = right.map_or(Value::NULL, |right| evaluate(walk, right));
    let is_pointer = walk.unit.types.pointee(walk.node(left).ty).is_some();
    if is_pointer && second == Value::NULL {
        warn::library::null_test(walk, left, condition);
    }
    let ranges = walk.range(first, left).zip(walk.range(second, left));
    let truth = match (first, ranges) {
        (_, Some((first, second))) => first.compare(op, second),
        (Value::Address(object, _), _) if second == Value::NULL && op.is_equality() => matches!(
            walk.tables.objects[object].origin,
            Origin::Local(_) | Origin::Literal(_)
        )
        .then_some(op == CompareOp::NotEqual),
        // Floats and wide numbers are not followed, but may be constant.
        _ if !is_pointer => walk.unit.constant_truth(condition),
        _ => None,
    };
    match truth {
        Some(true) => return State::default(),
        Some(false) => return take(&mut walk.state),
        None => {}
    }

    let mut reading = Reading::default();
    let mut subject = reading.hash(walk, left, DEEPEST);
    let constant = second.exact();
    if let Some(right) = right
        && constant.is_none()
    {
        subject ^= reading.hash(walk, right, DEEPEST);
    }
    let is_followed = walk.read_variable(unwidened(walk, left)).is_some();
    reading.is_doubtful |= match constant {
        Some(constant) if op.is_equality() => {
            let has_few = ranges
                .is_some_and(|(range, _)| (2..FEW_VALUES).contains(&(range.high - range.low)));
            walk.questions.insert(Question::AnyEqual(subject));
            !walk
                .questions
                .insert(Question::Equal(subject, constant as i64))
                || has_few
                || !is_followed && walk.questions.contains(&Question::Order(subject))
        }
        _ => {
            let is_repeated = !walk.questions.insert(Question::Order(subject));
            is_repeated && !(is_followed && constant.is_some() && ranges.is_some())
                || walk.questions.contains(&Question::AnyEqual(subject))
        }
    };

    let mut otherwise = State::default();
    for holds in [false, true] {
        if !holds {
            otherwise = walk.state.clone();
        }
        let op = if holds { op } else { op.negated() };
        if let Some((first, second)) = ranges {
            sharpen(walk, left, Value::Number(first.narrowed(op, second)));
            if let Some(right) = right
                && constant.is_none()
            {
                sharpen(
                    walk,
                    right,
                    Value::Number(second.narrowed(op.swapped(), first)),
                );
            }
        } else if op == CompareOp::Equal && second == Value::NULL && is_pointer {
            sharpen(walk, left, Value::NULL);
        }
        reading.mark(walk);
        walk.state.turn = Some(Turn::Condition(walk.node(condition).loc, holds));
        if !holds {
            std::mem::swap(&mut walk.state, &mut otherwise);
        }
    }
    otherwise
}

/// On this path, `expr` has `value`.
fn sharpen(walk: &mut Walk, expr: ExprId, value: Value) {
    let expr = unwidened(walk, expr);
    let slot = match walk.node(expr).kind {
        ExprKind::Assign { target, .. } => {
            walk.unit.named(target).and_then(|id| walk.slot(id, expr))
        }
        _ => walk.read_variable(expr).map(|(_, slot)| slot),
    };
    let is_empty = matches!(value, Value::Number(Range { low, high }) if low > high);
    if let Some(slot) = slot
        && !is_empty
    {
        walk.learn(slot, value);
    }
}

/// A `switch` is about to test `value`.
pub fn before_switch(walk: &mut Walk, value: ExprId) {
    let mut reading = Reading::default();
    let subject = reading.hash(walk, value, DEEPEST);
    let is_enum = matches!(
        walk.unit
            .types
            .kind(walk.node(walk.unit.ast.as_written(value)).ty),
        TypeKind::Enum(_)
    );
    let is_new = walk.questions.insert(Question::AnyEqual(subject))
        & walk.questions.insert(Question::Order(subject));
    reading.is_doubtful |= is_enum || !is_new;
    reading.mark(walk);
}

/// What the operands of a condition say about it.
#[derive(Default)]
struct Reading {
    is_related: bool,
    is_doubtful: bool,
}

impl Reading {
    /// A hash of the form of `expr`. Its variables count as tested from now on.
    fn hash(&mut self, walk: &mut Walk, expr: ExprId, depth: u32) -> u64 {
        let unit = walk.unit;
        let kind = walk.node(expr).kind;
        let mut hasher = FxHasher::default();
        discriminant(&kind).hash(&mut hasher);
        match kind {
            ExprKind::Cast { operand, .. }
            | ExprKind::Assign {
                target: operand, ..
            } if depth > 0 => return self.hash(walk, operand, depth),
            ExprKind::Integer(value) => value.hash(&mut hasher),
            ExprKind::Enumerator(id) => id.hash(&mut hasher),
            ExprKind::Name(id) => {
                id.hash(&mut hasher);
                let is_followed = walk.slot(id, expr).is_some();
                match walk.variables.get_mut(id) {
                    Some(variable) => {
                        self.is_related |= !take(&mut variable.is_fresh) || !is_followed;
                        self.is_doubtful |= variable.is_flag;
                    }
                    None => self.is_related = true,
                }
                // An optimiser can see what a function of this file returns, or a constant of it holds.
                let decl = &unit.decls[id];
                self.is_doubtful |= !decl.is_automatic()
                    && (decl.is_constant()
                        || !decl.is_variable() && decl.state == Definedness::Defined);
            }
            ExprKind::Member { member, .. } => {
                member.hash(&mut hasher);
                self.is_related = true;
            }
            ExprKind::Binary { .. } | ExprKind::Unary(..) => {}
            _ => self.is_related = true,
        }
        if depth == 0 {
            self.is_related = true;
        } else {
            unit.ast.for_each_operand(expr, |operand| {
                self.hash(walk, operand, depth - 1).hash(&mut hasher)
            });
        }
        hasher.finish()
    }

    /// Applies the judgements to the path that the walk is on.
    fn mark(&self, walk: &mut Walk) {
        if self.is_related {
            walk.state.stretch = walk.tables.tick();
        }
        if self.is_doubtful {
            walk.state.doubted_at = walk.tables.tick();
        }
    }
}
