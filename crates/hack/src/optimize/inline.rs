//! Replaces calls of trivial functions, such as getters and `Memory.peek`, with their bodies.

use quad_base::IdVec;

use super::expr::{Expr, Slot};
use super::ir::{Action, Exit, Function, Functions, Statement, Target};
use crate::vm::FunctionId;

pub fn inline_trivial_functions(functions: &mut Functions) {
    let trivial: IdVec<FunctionId, _> = functions
        .as_slice()
        .iter()
        .map(|function| is_trivial(function).then(|| function.clone()))
        .collect();
    for function in functions.as_mut_slice() {
        for block in function.blocks.ids() {
            let mut statements = Vec::new();
            for Statement { action, commands } in
                std::mem::take(&mut function.blocks[block].statements)
            {
                let actions = match (
                    action.callee().and_then(|callee| trivial[callee].as_ref()),
                    action,
                ) {
                    (
                        Some(callee),
                        Action::Call {
                            arguments, result, ..
                        },
                    ) => body(function, callee, arguments, result),
                    (_, action) => vec![action],
                };
                statements.extend(actions.into_iter().map(|action| Statement {
                    action,
                    commands: commands.clone(),
                }));
            }
            function.blocks[block].statements = statements;
        }
    }
}

/// Whether the function is one block that is no larger than a call of it. Sizes are roughly pairs of words.
fn is_trivial(function: &Function) -> bool {
    let [block] = function.blocks.as_slice() else {
        return false;
    };
    let overhead = |action: &Action| match action {
        Action::Assign { .. } => Some(1),
        Action::Call {
            target: Target::Function(_),
            arguments,
            ..
        } => Some(2 + arguments.len()),
        Action::Call { .. } => None,
    };
    let size =
        |action: &Action| Some(overhead(action)? + action.inputs().map(Expr::size).sum::<usize>());
    let statements: Option<usize> = function.actions().map(size).sum();
    let size = statements.map(|size| size + block.exit.input().map_or(0, Expr::size));
    matches!(block.exit, Exit::Return(Some(_)))
        && size.is_some_and(|size| size <= 4 + 3 * function.parameters.min(3))
}

fn body(
    caller: &mut Function,
    callee: &Function,
    arguments: Vec<Expr>,
    result: Option<Slot>,
) -> Vec<Action> {
    // Most of the callee's slots have been simplified away, so only those that it still has are renamed.
    let mut renamed: Vec<(Slot, Slot)> = Vec::new();
    let mut rename = |slot| {
        if !renamed.iter().any(|pair| pair.0 == slot) {
            renamed.push((slot, caller.new_slot()));
        }
    };
    let returned = callee
        .blocks
        .as_slice()
        .iter()
        .find_map(|block| block.exit.input());
    callee
        .actions()
        .flat_map(Action::inputs)
        .chain(returned)
        .for_each(|input| input.each_slot(&mut rename));
    callee
        .actions()
        .filter_map(Action::defined)
        .for_each(rename);
    let new_slot = |slot| {
        renamed
            .iter()
            .find(|pair| pair.0 == slot)
            .map(|pair| pair.1)
    };
    let replacement = |slot| new_slot(slot).map(Expr::from);

    let pass = |&(parameter, slot): &(Slot, Slot)| {
        let value = arguments
            .get(parameter.index())
            .cloned()
            .unwrap_or(Expr::Constant(0));
        (parameter.index() < callee.parameters).then(|| Action::Assign {
            place: slot.into(),
            value,
        })
    };
    let mut actions: Vec<_> = renamed.iter().filter_map(pass).collect();
    for mut action in callee.actions().cloned() {
        action.substitute(&replacement);
        match &mut action {
            Action::Assign { place, .. } if place.is_atom() => {
                *place = place.substituted(&replacement)
            }
            Action::Assign { .. } => {}
            Action::Call { result, .. } => *result = result.and_then(new_slot),
        }
        actions.push(action);
    }
    let give = |(result, value): (Slot, &Expr)| Action::Assign {
        place: result.into(),
        value: value.substituted(&replacement),
    };
    actions.extend(result.zip(returned).map(give));
    actions
}
