//! VM code to Hack assembly.

mod labels;
mod listing;
mod standard;
mod writer;

pub(crate) use labels::Labels;
pub use listing::{SourceComments, listing};
use quad_base::{Diagnostic, Session, Span};
use rustc_hash::{FxHashMap, FxHashSet};
pub(crate) use writer::{Writer, emit};

use crate::asm::Assembly;
use crate::memory::ROM_WORDS;
use crate::optimize::optimize;
use crate::vm::{FunctionId, Program, flow, statics_fit};
use crate::wording::{largest, quoted};

/// Many times what could fit in the ROM. A larger program is refused before any work is done on it.
const MOST_COMMANDS: usize = 300_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Each command by itself, with the course's standard use of memory.
    Plain,
    /// `-O`
    Optimized,
}

/// Returns `None` after reporting errors. Whether the result fits in the ROM is for the assembler to say.
pub fn translate(session: &mut Session, program: &Program, effort: Effort) -> Option<Assembly> {
    let is_reached = program.reachable(&session.names);
    let is_kept = |&function: &FunctionId| effort == Effort::Plain || is_reached[function];
    let kept: Vec<_> = program.functions.ids().filter(is_kept).collect();
    if !commands_may_fit(session, program, &kept) {
        return None;
    }
    report_missing_functions(session, program, &kept);

    let statics: FxHashSet<_> = kept
        .iter()
        .flat_map(|&function| program.static_uses(function))
        .collect();
    let mut sizes = FxHashMap::default();
    for (module, _) in statics {
        *sizes.entry(module).or_default() += 1;
    }
    if !statics_fit(session, &sizes) || session.has_errors() {
        return None;
    }
    if effort == Effort::Optimized
        && let Some(assembly) = optimize(&mut session.names, program, &kept)
    {
        return Some(assembly);
    }
    Some(standard::translate(
        &mut session.names,
        program,
        &kept,
        effort,
    ))
}

fn commands_may_fit(session: &mut Session, program: &Program, kept: &[FunctionId]) -> bool {
    let functions = || kept.iter().map(|&function| &program.functions[function]);
    let total: usize = functions().map(|function| function.lines.len()).sum();
    if total > MOST_COMMANDS {
        let parts = largest(
            functions().map(|function| (session.names.text(function.name), function.lines.len())),
        );
        let error = Diagnostic::error(
            Span::default(),
            format!("{total} VM commands cannot fit in {ROM_WORDS} words"),
        );
        session.report(error.with_note(Span::default(), format!("the largest parts are {parts}")));
    }
    total <= MOST_COMMANDS
}

/// A call that can never run is only a warning.
fn report_missing_functions(session: &mut Session, program: &Program, kept: &[FunctionId]) {
    let can_run = flow::lines_that_can_run(program, &session.names);
    for &function in kept {
        for index in program.functions[function].lines.clone() {
            let line = program.lines[index];
            if let Some(name) = line.command.callee()
                && program.function(name).is_none()
            {
                let name = quoted(&session.names.text(name));
                let message = format!("call to missing function {name}");
                session.report(if can_run[index] {
                    Diagnostic::error(line.span, message)
                } else {
                    Diagnostic::warning(line.span, message)
                });
            }
        }
    }
}
