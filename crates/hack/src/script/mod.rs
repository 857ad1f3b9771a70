//! The course's test scripts (`.tst`), for the VM and CPU emulators.

mod parse;
mod runner;
mod table;
mod variable;

use std::path::{Path, PathBuf};

use quad_base::{FileId, Session, Span};

use crate::vm::Program;

/// Compiles and links the VM code or Jack at a path, which may be a folder. Returns `None` after reporting errors.
pub type Loader<'a> = &'a dyn Fn(&mut Session, &Path) -> Option<Program>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// This many rows were compared.
    Passed(usize),
    /// The reason is among the session's diagnostics.
    Failed,
    /// The script is for the hardware simulator.
    Hardware,
}

#[derive(Debug, Clone)]
pub struct Report {
    pub verdict: Verdict,
    /// What `echo` said.
    pub messages: Vec<String>,
    /// The file that `output-file` named, and the text that belongs in it.
    pub output: Option<(PathBuf, String)>,
}

/// Runs the script in `file`, whose paths start from `folder`.
pub fn run(session: &mut Session, file: FileId, folder: &Path, loader: Loader) -> Report {
    let bare = |verdict| Report {
        verdict,
        messages: Vec::new(),
        output: None,
    };
    match parse::parse(session, file) {
        Ok(script) => runner::run(session, &script, folder, loader),
        Err(verdict) => bare(verdict),
    }
}

#[derive(Debug, Clone)]
struct Statement {
    command: Command,
    span: Span,
}

#[derive(Debug, Clone)]
enum Command {
    /// An empty name stands for the script's folder.
    Load(String),
    OutputFile(String),
    CompareTo(String),
    OutputList(Vec<table::Column>),
    Output,
    Echo(String),
    Set(variable::Variable, i16),
    Step(Emulator),
    Repeat(u64, Vec<Statement>),
    While(Condition, Vec<Statement>),
    /// A command that matters only to a graphical emulator.
    Ignored,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Emulator {
    Vm,
    Cpu,
}

#[derive(Debug, Clone)]
struct Condition {
    left: Operand,
    /// The orderings for which it holds.
    orderings: &'static [std::cmp::Ordering],
    right: Operand,
}

#[derive(Debug, Clone)]
enum Operand {
    Variable(variable::Variable),
    Value(variable::Value),
}
