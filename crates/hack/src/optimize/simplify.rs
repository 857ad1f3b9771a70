//! Improves one function, by four classic passes in turn: constant and copy propagation, strength reduction of `*` and `/`,
//! forward substitution of each value that is used once, and dead-code elimination.
//!
//! ```text
//! n = 4
//! t = call Math.multiply(x, n)       becomes       t = x
//! u = t + y                                        return double(double(t)) + y
//! unused = 7
//! return u
//! ```
//!
//! Substitution matters most on Hack: a tree is computed in D, while each slot costs a store and a load.

use quad_base::{IdVec, Interner};
use rustc_hash::FxHashMap;

use super::control;
use super::expr::{DEEPEST, Expr, Slot};
use super::ir::{Action, Block, Function, Statement, Target, absorb};
use super::liveness::Liveness;
use crate::vm::{BinaryOp, FunctionId, Origin, Program, UnaryOp};

/// Each step feeds the others, so they are repeated.
const ROUNDS: usize = 2;
/// How many statements ahead a value may move, and how many copies are remembered.
const WINDOW: usize = 16;
/// The most doublings and additions that stand in for a multiplication.
const LONGEST_PRODUCT: u32 = 8;

/// The OS's functions whose results are known. A program's own might do anything.
#[derive(Clone, Copy)]
pub struct Arithmetic {
    multiply: Option<FunctionId>,
    divide: Option<FunctionId>,
}

impl Arithmetic {
    pub fn of(program: &Program, names: &Interner) -> Arithmetic {
        let ours = |name| {
            program
                .function_named(names, name)
                .filter(|&id| program.functions[id].origin == Origin::Os)
        };
        Arithmetic {
            multiply: ours("Math.multiply"),
            divide: ours("Math.divide"),
        }
    }

    /// The statements that do the work of a call, if they are better than it.
    fn replace(self, action: &Action) -> Option<[Action; 2]> {
        let Action::Call {
            target: Target::Function(callee),
            arguments,
            result: Some(result),
        } = action
        else {
            return None;
        };
        let callee = Some(*callee);
        let location = Expr::from(*result);
        let (operand, value) = match &arguments[..] {
            [Expr::Constant(left), Expr::Constant(right)] if callee == self.multiply => {
                (Expr::Constant(left.wrapping_mul(*right)), location.clone())
            }
            [Expr::Constant(left), Expr::Constant(right)]
                if callee == self.divide && *right != 0 =>
            {
                (Expr::Constant(left.wrapping_div(*right)), location.clone())
            }
            [operand, Expr::Constant(factor)] | [Expr::Constant(factor), operand]
                if callee == self.multiply =>
            {
                (operand.clone(), product(&location, *factor)?)
            }
            _ => return None,
        };
        Some([
            Action::Assign {
                location: location.clone(),
                value: operand,
            },
            Action::Assign { location, value },
        ])
    }
}

/// Horner's rule on the bits of the factor.
fn product(operand: &Expr, factor: i16) -> Option<Expr> {
    let magnitude = factor.unsigned_abs();
    let Some(top) = magnitude.checked_ilog2() else {
        return Some(Expr::Constant(0));
    };
    if top + magnitude.count_ones() - 1 > LONGEST_PRODUCT {
        return None;
    }
    let mut product = operand.clone();
    for bit in (0..top).rev() {
        product = Expr::double(product);
        if magnitude >> bit & 1 == 1 {
            product = Expr::binary(BinaryOp::Add, product, operand.clone());
        }
    }
    if factor < 0 {
        product = Expr::unary(UnaryOp::Neg, product);
    }
    Some(product)
}

pub fn simplify(function: &mut Function, arithmetic: Arithmetic) {
    for _ in 0..ROUNDS {
        control::tidy(function);
        let fixed = fixed_values(function);
        for block in function.blocks.as_mut_slice() {
            propagate(block, &fixed, arithmetic);
        }
        let liveness = Liveness::of(function);
        for block in function.blocks.as_mut_slice() {
            sink(block, &liveness);
        }
    }
    control::tidy(function);
}

/// The slots that are set once, to a constant or to an argument that never changes. Every slot is set before it is
/// read, so such a slot has that value wherever it is read.
fn fixed_values(function: &Function) -> IdVec<Slot, Option<Expr>> {
    let mut definitions: IdVec<Slot, _> = (0..function.slots)
        .map(|slot| usize::from(slot < function.parameters))
        .collect();
    for slot in function.actions().filter_map(Action::defined) {
        definitions[slot] += 1;
    }
    let mut fixed = IdVec::filled(None, function.slots);
    for action in function.actions() {
        if let (Action::Assign { value, .. }, Some(slot)) = (action, action.defined())
            && definitions[slot] == 1
            && value.is_atom()
            && value.slot().is_none_or(|source| {
                source.index() < function.parameters && definitions[source] == 1
            })
        {
            fixed[slot] = Some(value.clone());
        }
    }
    fixed
}

/// Goes forward through a block, replacing slots that are known to be constants or copies.
fn propagate(block: &mut Block, fixed: &IdVec<Slot, Option<Expr>>, arithmetic: Arithmetic) {
    let mut copies: Vec<(Slot, Expr)> = Vec::new();
    let known = |copies: &[(Slot, Expr)], slot: Slot| {
        if fixed[slot].is_some() {
            return fixed[slot].clone();
        }
        let (_, value) = copies.iter().find(|(copy, _)| *copy == slot)?;
        Some(value.clone())
    };
    let mut pending = std::mem::take(&mut block.statements);
    pending.reverse();
    while let Some(mut statement) = pending.pop() {
        statement.action.substitute(&|slot| known(&copies, slot));
        if let Some(actions) = arithmetic.replace(&statement.action) {
            pending.extend(actions.into_iter().rev().map(|action| Statement {
                action,
                commands: statement.commands.clone(),
            }));
            continue;
        }
        if matches!(&statement.action, Action::Assign { location, value } if location == value && location.is_atom())
        {
            continue;
        }
        if let Some(slot) = statement.action.defined() {
            copies.retain(|(copy, source)| *copy != slot && !source.reads(slot));
            if let Action::Assign { value, .. } = &statement.action
                && value.is_atom()
            {
                copies.insert(0, (slot, value.clone()));
                copies.truncate(WINDOW);
            }
        }
        block.statements.push(statement);
    }
    block.exit.substitute(&|slot| known(&copies, slot));
}

/// Goes backward through a block, counting the reads of each slot's value.
fn sink(block: &mut Block, liveness: &Liveness) {
    const MANY: usize = 2;
    let mut reads: FxHashMap<_, _> = liveness
        .live_out(block.exit.successors())
        .map(|slot| (slot, MANY))
        .collect();
    let count = |reads: &mut FxHashMap<_, _>, input: &Expr| {
        input.each_slot(&mut |slot| *reads.entry(slot).or_default() += 1)
    };
    if let Some(input) = block.exit.input() {
        count(&mut reads, input);
    }
    // Until the end, `block.statements` holds the later statements, last first.
    for mut statement in std::mem::take(&mut block.statements).into_iter().rev() {
        let uses = statement
            .action
            .defined()
            .map(|slot| reads.remove(&slot).unwrap_or(0));
        match (&mut statement.action, uses) {
            (Action::Assign { .. }, Some(0)) => continue,
            (Action::Call { result, .. }, Some(0)) => *result = None,
            _ => {}
        }
        for input in statement.action.inputs() {
            count(&mut reads, input);
        }
        if uses != Some(1) || !move_to_use(&statement, block) {
            block.statements.push(statement);
        }
    }
    block.statements.reverse();
}

/// Puts the value that `definition` gives a slot in the place of its only use, if it is the same there.
fn move_to_use(definition: &Statement, block: &mut Block) -> bool {
    let (Action::Assign { value, .. }, Some(slot)) =
        (&definition.action, definition.action.defined())
    else {
        return false;
    };
    let replacement = |other| (other == slot).then(|| value.clone());
    let fits = |user: &Expr| user.depth() + value.depth() <= DEEPEST;
    for (distance, later) in block.statements.iter_mut().rev().enumerate() {
        let user = later.action.inputs().find(|input| input.reads(slot));
        if user.is_some_and(fits) {
            later.action.substitute(&replacement);
            absorb(&mut later.commands, &definition.commands);
            return true;
        }
        // The use may have been folded away since it was counted, so a new value of the slot ends the search too.
        let is_used = later.action.inputs().any(|input| input.reads(slot));
        if is_used
            || distance == WINDOW
            || later.action.disturbs(value)
            || later.action.defined() == Some(slot)
        {
            return false;
        }
    }
    let is_moved = block
        .exit
        .input()
        .is_some_and(|input| input.reads(slot) && fits(input));
    if is_moved {
        block.exit.substitute(&replacement);
        absorb(&mut block.commands, &definition.commands);
    }
    is_moved
}
