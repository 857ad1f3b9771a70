//! Links modules into one program, in which every label and call is resolved.

use std::ops::Range;

use quad_base::{Diagnostic, IdVec, Interner, Session, Span, Symbol, define_id};
use rustc_hash::FxHashMap;

use super::{Command, Line, Module, Origin, Segment};
use crate::Service;
use crate::memory::STATIC_WORDS;
use crate::wording::{largest, quoted};

define_id! {
    pub struct FunctionId;
}

/// A function, or the commands that come before a module's first function.
#[derive(Debug, Clone)]
pub struct Function {
    pub name: Symbol,
    pub module: Symbol,
    pub origin: Origin,
    pub lines: Range<usize>,
    /// False for commands outside any function, which cannot be called.
    pub is_declared: bool,
    pub service: Option<Service>,
}

#[derive(Debug, Clone, Default)]
pub struct Program {
    pub lines: Vec<Line>,
    pub functions: IdVec<FunctionId, Function>,
    by_name: FxHashMap<Symbol, FunctionId>,
    /// For each jump's line, the line of its label.
    jumps: FxHashMap<usize, usize>,
}

impl Program {
    /// Returns `None` after reporting errors. A call to a missing function is not one: it may never be reached.
    pub fn link(session: &mut Session, modules: &[Module]) -> Option<Program> {
        let mut program = Program::default();
        for module in modules {
            for lines in module.functions() {
                program.add_function(session, module, lines);
            }
        }
        (!session.has_errors()).then_some(program)
    }

    fn add_function(&mut self, session: &mut Session, module: &Module, lines: &[Line]) {
        let declared = lines[0].command.defined_function();
        let range = self.lines.len()..self.lines.len() + lines.len();
        self.lines.extend_from_slice(lines);
        self.resolve_labels(session, range.clone());
        let id = self.functions.push(Function {
            name: declared.unwrap_or(module.name),
            module: module.name,
            origin: module.origin,
            lines: range,
            is_declared: declared.is_some(),
            service: declared.and_then(|name| Service::of_function(session.names.bytes(name))),
        });
        if let Some(name) = declared
            && let Some(first) = self.by_name.insert(name, id)
        {
            let message = format!(
                "function {} is defined twice",
                quoted(&session.names.text(name))
            );
            let first = self.lines[self.functions[first].lines.start].span;
            session.report(
                Diagnostic::error(lines[0].span, message)
                    .with_note(first, "the first definition is here"),
            );
        }
    }

    fn resolve_labels(&mut self, session: &mut Session, range: Range<usize>) {
        let mut labels = FxHashMap::default();
        for at in range.clone() {
            if let Command::Label(label) = self.lines[at].command
                && let Some(first) = labels.insert(label, at)
            {
                let message = format!(
                    "label {} is defined twice; this one counts",
                    quoted(&session.names.text(label))
                );
                let warning = Diagnostic::warning(self.lines[at].span, message);
                session.report(
                    warning.with_note(self.lines[first].span, "the first definition is here"),
                );
            }
        }
        for at in range {
            let Line {
                command: Command::Goto(label) | Command::IfGoto(label),
                span,
            } = self.lines[at]
            else {
                continue;
            };
            if let Some(&target) = labels.get(&label) {
                self.jumps.insert(at, target);
            } else {
                session.error(
                    span,
                    format!(
                        "no label {} in this function",
                        quoted(&session.names.text(label))
                    ),
                );
            }
        }
    }

    pub fn function(&self, name: Symbol) -> Option<FunctionId> {
        self.by_name.get(&name).copied()
    }

    pub(crate) fn function_named(&self, names: &Interner, name: &str) -> Option<FunctionId> {
        self.function(names.lookup(name.as_bytes())?)
    }

    /// `Sys.init`, if there is one. Without it, a program starts at its first command.
    pub fn entry(&self, names: &Interner) -> Option<FunctionId> {
        self.function_named(names, "Sys.init")
    }

    pub fn function_at(&self, line: usize) -> &Function {
        let functions = self.functions.as_slice();
        &functions[functions.partition_point(|function| function.lines.start <= line) - 1]
    }

    /// The line of the label that the jump at `line` goes to.
    pub(crate) fn jump_target(&self, line: usize) -> usize {
        self.jumps[&line]
    }

    pub(crate) fn body(&self, function: FunctionId) -> &[Line] {
        &self.lines[self.functions[function].lines.clone()]
    }

    /// For each function, whether a chain of calls leads to it from the start.
    pub(crate) fn reachable(&self, names: &Interner) -> IdVec<FunctionId, bool> {
        let mut is_reached = IdVec::filled(false, self.functions.len());
        let Some(entry) = self.entry(names) else {
            return IdVec::filled(true, self.functions.len());
        };
        let mut pending = vec![entry];
        while let Some(function) = pending.pop() {
            if is_reached[function] {
                continue;
            }
            is_reached[function] = true;
            for line in self.body(function) {
                if let Some(name) = line.command.callee() {
                    pending.extend(self.function(name));
                }
            }
        }
        is_reached
    }

    /// Each use of a static: its module and index.
    pub(crate) fn static_uses(&self, function: FunctionId) -> impl Iterator<Item = (Symbol, u16)> {
        let module = self.functions[function].module;
        self.body(function)
            .iter()
            .filter_map(move |line| match line.command {
                Command::Push(Segment::Static, index) | Command::Pop(Segment::Static, index) => {
                    Some((module, index))
                }
                _ => None,
            })
    }
}

/// Whether statics of these sizes, by module, fit in RAM. If not, reports the largest.
pub(crate) fn statics_fit(session: &mut Session, sizes: &FxHashMap<Symbol, usize>) -> bool {
    let total: usize = sizes.values().sum();
    if total > STATIC_WORDS {
        let parts = largest(
            sizes
                .iter()
                .map(|(&module, &size)| (session.names.text(module), size)),
        );
        let message = format!(
            "the program has {total} static variables, but there is room for {STATIC_WORDS}"
        );
        session.report(
            Diagnostic::error(Span::default(), message)
                .with_note(Span::default(), format!("most are in {parts}")),
        );
    }
    total <= STATIC_WORDS
}
