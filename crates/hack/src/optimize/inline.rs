//! Inlining: replaces calls of trivial functions, such as getters and `Memory.peek`, with their bodies.
//!
//! A call takes more words than such a body does, so the program gets smaller as well as faster. The callee's slots become
//! new slots of the caller, and the copies that this makes are left for [`super::simplify`] to remove.
//!
//! ```text
//! key = call Memory.peek(24576)       becomes       address = 24576
//!                                                   key = memory[address]
//! ```

use quad_base::IdVec;

use super::expr::{Expr, Slot};
use super::ir::{Action, ENTRY, Exit, Function, Functions, Statement, Target};
use crate::vm::FunctionId;

pub fn inline_trivial_functions(functions: &mut Functions) {
    let mut trivial = IdVec::<FunctionId, _>::filled(None, functions.len());
    for (id, function) in functions.iter() {
        if is_trivial(function) {
            trivial[id] = Some(function.clone());
        }
    }
    for function in functions.as_mut_slice() {
        for block in function.blocks.ids() {
            for statement in std::mem::take(&mut function.blocks[block].statements) {
                if let Some(callee) = statement.action.callee()
                    && let Some(callee) = &trivial[callee]
                    && let Action::Call {
                        arguments, result, ..
                    } = &statement.action
                {
                    for action in body(function, callee, arguments, *result) {
                        let commands = statement.commands.clone();
                        let inlined = Statement { action, commands };
                        function.blocks[block].statements.push(inlined);
                    }
                } else {
                    function.blocks[block].statements.push(statement);
                }
            }
        }
    }
}

/// Whether the function is one block that is no larger than a call of it. Sizes are roughly pairs of words.
fn is_trivial(function: &Function) -> bool {
    let [block] = function.blocks.as_slice() else {
        return false;
    };
    let Exit::Return(Some(returned)) = &block.exit else {
        return false;
    };
    let mut size = returned.size();
    for action in function.actions() {
        size += match action {
            Action::Assign { .. } => 1,
            Action::Call {
                target: Target::Function(_),
                arguments,
                ..
            } => 2 + arguments.len(),
            Action::Call { .. } => return false,
        };
        size += action.inputs().map(Expr::size).sum::<usize>();
    }
    size <= 4 + 3 * function.parameters.min(3)
}

/// Pairs each slot that the callee still uses with a new one of the caller. Most have been simplified away.
fn rename_slots(caller: &mut Function, callee: &Function) -> Vec<(Slot, Slot)> {
    let mut renamed: Vec<(Slot, Slot)> = Vec::new();
    let mut rename = |slot| {
        if !renamed.iter().any(|&(old, _)| old == slot) {
            renamed.push((slot, caller.new_slot()));
        }
    };
    for input in callee.inputs() {
        input.each_slot(&mut rename);
    }
    for slot in callee.actions().filter_map(Action::defined) {
        rename(slot);
    }
    renamed
}

fn body(
    caller: &mut Function,
    callee: &Function,
    arguments: &[Expr],
    result: Option<Slot>,
) -> Vec<Action> {
    let renamed = rename_slots(caller, callee);
    let new_slot = |slot| {
        let &(_, new) = renamed.iter().find(|&&(old, _)| old == slot)?;
        Some(new)
    };
    let replacement = |slot| new_slot(slot).map(Expr::from);

    let mut actions = Vec::new();
    for &(old, new) in &renamed {
        if old.index() < callee.parameters {
            let argument = arguments.get(old.index());
            actions.push(Action::Assign {
                location: new.into(),
                value: argument.cloned().unwrap_or(Expr::Constant(0)),
            });
        }
    }
    for mut action in callee.actions().cloned() {
        action.substitute(&replacement);
        match &mut action {
            Action::Assign { location, .. } if location.is_atom() => {
                *location = location.substituted(&replacement)
            }
            Action::Assign { .. } => {}
            Action::Call { result, .. } => *result = result.and_then(new_slot),
        }
        actions.push(action);
    }
    if let Some(result) = result
        && let Some(returned) = callee.blocks[ENTRY].exit.input()
    {
        actions.push(Action::Assign {
            location: result.into(),
            value: returned.substituted(&replacement),
        });
    }
    actions
}
