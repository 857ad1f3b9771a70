//! Finds variables that are never used, and locals that are read before they are set.
//!
//! Jack's locals start at 0, and good programs count on that for a sum, a key or the end of a list. So such a read is
//! warned of only where the 0 is used as an object, or under `-Wextra`.

use quad_base::{Diagnostic, Loc, Session, Span, Warning};
use rustc_hash::FxHashSet;

use super::name;
use crate::ast::VariableKind;
use crate::symbols::{SymbolTable, Variable};

/// Follows the statements in the order in which they are written. Variables are known by where they are declared.
#[derive(Default)]
pub struct Usage {
    read: FxHashSet<Loc>,
    set: FxHashSet<Loc>,
    reported: FxHashSet<Loc>,
    /// How many loops and branches are open, counting from the outermost loop.
    depth: u32,
    /// Reads that may not happen until a later turn of a loop has set the variable.
    doubtful: Vec<(Variable, Span)>,
}

impl Usage {
    pub fn read(&mut self, session: &mut Session, variable: &Variable, span: Span) {
        self.read.insert(variable.name.span.start);
        if session.warnings.is_enabled(Warning::Extra) {
            self.needs_value(session, variable, span);
        }
    }

    /// The variable is used in a way for which 0 is no good.
    pub fn needs_value(&mut self, session: &mut Session, variable: &Variable, span: Span) {
        if self.depth > 1 {
            self.doubtful.push((*variable, span));
        } else {
            self.report_if_unset(session, variable, span);
        }
    }

    pub fn set(&mut self, variable: &Variable) {
        self.set.insert(variable.name.span.start);
    }

    pub fn enter_loop(&mut self) {
        self.depth += 1;
    }

    pub fn enter_branch(&mut self) {
        if self.depth > 0 {
            self.depth += 1;
        }
    }

    /// Leaves a loop or a branch.
    pub fn leave(&mut self, session: &mut Session) {
        self.depth = self.depth.saturating_sub(1);
        if self.depth == 0 {
            for (variable, span) in std::mem::take(&mut self.doubtful) {
                self.report_if_unset(session, &variable, span);
            }
        }
    }

    fn report_if_unset(&mut self, session: &mut Session, variable: &Variable, span: Span) {
        let declaration = variable.name.span.start;
        if variable.kind == VariableKind::Local
            && !self.set.contains(&declaration)
            && self.reported.insert(declaration)
        {
            let message = format!(
                "{} is read before it is set, so it is 0",
                name(session, variable.name.symbol)
            );
            session.report(Diagnostic {
                warning: Some(Warning::Uninitialized),
                ..Diagnostic::warning(span, message)
            });
        }
    }

    pub fn report_unused(&self, session: &mut Session, table: &SymbolTable) {
        for variable in table
            .variables
            .iter()
            .filter(|variable| !self.read.contains(&variable.name.span.start))
        {
            let (warning, what) = match variable.kind {
                _ if session.names.bytes(variable.name.symbol) == b"this" => continue,
                VariableKind::Argument => (Warning::UnusedParameter, "is unused"),
                _ if !self.set.contains(&variable.name.span.start) => {
                    (Warning::UnusedVariable, "is unused")
                }
                VariableKind::Local => (Warning::UnusedButSetVariable, "is set but never used"),
                VariableKind::Field | VariableKind::Static => continue,
            };
            let kind = if variable.kind == VariableKind::Local {
                "variable"
            } else {
                variable.kind.text()
            };
            session.warn(
                warning,
                variable.name.span,
                format!("{kind} {} {what}", name(session, variable.name.symbol)),
            );
        }
    }
}
