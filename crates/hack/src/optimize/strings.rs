//! Finds string literals, which VM code spells as a call for each character. As lists they take a fifth of the room.

use quad_base::IdVec;

use super::calls::CallGraph;
use super::expr::{Expr, Slot};
use super::ir::{Action, Function, Functions, Statement, Target, absorb};
use crate::vm::FunctionId;

pub fn gather_literals(functions: &mut Functions, graph: &CallGraph, append: FunctionId) {
    // There is one place to keep the position in a list, so appending must not lead to another list.
    let is_reentered = graph.callees[append]
        .iter()
        .any(|&callee| graph.is_recursive(append, callee));
    if graph.returns[append] && !is_reentered && functions[append].parameters == 2 {
        functions
            .as_mut_slice()
            .iter_mut()
            .for_each(|function| gather(function, append));
    }
}

fn gather(function: &mut Function, append: FunctionId) {
    let mut reads = IdVec::<Slot, _>::filled(0, function.slots);
    let exits = function
        .blocks
        .as_slice()
        .iter()
        .filter_map(|block| block.exit.input());
    function
        .actions()
        .flat_map(Action::inputs)
        .chain(exits)
        .for_each(|input| input.each_slot(&mut |slot| reads[slot] += 1));
    for block in function.blocks.as_mut_slice() {
        for mut statement in std::mem::take(&mut block.statements) {
            if let Some((Some(string), character)) = appended(&statement.action, append)
                && let Some(earlier) = block.statements.pop_if(|last| {
                    last.action.defined() == Some(string)
                        && is_list(last, append)
                        && reads[string] == 1
                })
            {
                absorb(&mut statement.commands, &earlier.commands);
                statement.action = extended(
                    earlier.action,
                    append,
                    character,
                    statement.action.defined(),
                );
            }
            block.statements.push(statement);
        }
    }
}

/// The slot that holds the string, if one does, and the character.
fn appended(action: &Action, append: FunctionId) -> Option<(Option<Slot>, i16)> {
    let Action::Call {
        target: Target::Function(callee),
        arguments,
        ..
    } = action
    else {
        return None;
    };
    let [string, Expr::Constant(character)] = &arguments[..] else {
        return None;
    };
    (*callee == append).then_some((string.slot(), *character))
}

fn is_list(statement: &Statement, append: FunctionId) -> bool {
    matches!(
        statement.action,
        Action::Call {
            target: Target::Append(..),
            ..
        }
    ) || appended(&statement.action, append).is_some()
}

fn extended(list: Action, append: FunctionId, character: i16, result: Option<Slot>) -> Action {
    let first = appended(&list, append).map(|(_, first)| first);
    let Action::Call {
        target,
        mut arguments,
        ..
    } = list
    else {
        return list;
    };
    let mut characters = if let Target::Append(_, characters) = target {
        characters
    } else {
        Vec::from_iter(first)
    };
    characters.push(character);
    arguments.truncate(1);
    Action::Call {
        target: Target::Append(append, characters),
        arguments,
        result,
    }
}
