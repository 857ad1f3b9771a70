//! Finds the commands that can run at all. This is reachability analysis, with conditions that are constants decided.
//!
//! The search starts at the program's entry and follows jumps and calls. A condition counts as constant if the
//! commands just before the jump compute it from constants alone:
//!
//! ```text
//! push constant 0          if (false) {
//! if-goto IF_TRUE0
//! goto IF_FALSE0
//! label IF_TRUE0
//! call Score.save 0            do Score.save();     cannot run, and so nor can what only it calls
//! ```
//!
//! The answer errs towards "can run".

use quad_base::Interner;

use super::{Command, Origin, Program, Segment};
use crate::Service;

/// For each line of the program, whether it can run. Without a `Sys.init`, any function may be the first.
pub fn lines_that_can_run(program: &Program, names: &Interner) -> Vec<bool> {
    let mut can_run = vec![false; program.lines.len()];
    let mut pending: Vec<usize> = program
        .functions
        .iter()
        .filter(|&(id, _)| program.entry(names).is_none_or(|entry| entry == id))
        .map(|(_, function)| function.lines.start)
        .collect();
    while let Some(start) = pending.pop() {
        // The constants on top of the stack.
        let mut constants = Vec::new();
        let end = program.function_at(start).lines.end;
        let mut line = start;
        while line < end && !can_run[line] {
            can_run[line] = true;
            if !follow(program, line, &mut constants, &mut pending) {
                break;
            }
            line += 1;
        }
    }
    can_run
}

/// Adds the lines that this one may go to. Returns whether it may also go on to the next.
fn follow(
    program: &Program,
    line: usize,
    constants: &mut Vec<i16>,
    pending: &mut Vec<usize>,
) -> bool {
    match program.lines[line].command {
        Command::Push(Segment::Constant, value) => constants.push(value as i16),
        Command::Unary(op) => {
            if let Some(top) = constants.last_mut() {
                *top = op.apply(*top);
            }
        }
        Command::Binary(op) => {
            let right = constants.pop();
            if let (Some(left), Some(right)) = (constants.last_mut(), right) {
                *left = op.apply(*left, right);
            }
        }
        Command::Goto(_) => {
            pending.push(program.jump_target(line));
            return false;
        }
        Command::IfGoto(_) => {
            let condition = constants.pop();
            if condition != Some(0) {
                pending.push(program.jump_target(line));
            }
            return condition.is_none_or(|value| value == 0);
        }
        Command::Call { name, .. } => {
            constants.clear();
            if let Some(callee) = program.function(name) {
                let callee = &program.functions[callee];
                pending.push(callee.lines.start);
                return callee.origin != Origin::Os || callee.service != Some(Service::Halt);
            }
        }
        Command::Return => return false,
        Command::Push(..) | Command::Pop(..) | Command::Label(_) | Command::Function { .. } => {
            constants.clear();
        }
    }
    true
}
