//! Finds string literals, which VM code spells as a call for each character. As lists they take a fifth of the room.
//!
//! ```text
//! s = call String.appendChar(new, 72)       becomes       t = append(new, [72, 105])
//! t = call String.appendChar(s, 105)
//! ```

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
        for function in functions.as_mut_slice() {
            gather(function, append);
        }
    }
}

fn gather(function: &mut Function, append: FunctionId) {
    let mut reads = IdVec::<Slot, _>::filled(0, function.slots);
    for input in function.inputs() {
        input.each_slot(&mut |slot| reads[slot] += 1);
    }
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
