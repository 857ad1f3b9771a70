//! The course's test scripts (`.tst`), for the VM emulator, the CPU emulator and chips.

mod emulators;
mod parse;
mod runner;
mod table;
mod variable;

use std::path::{Path, PathBuf};

use quad_base::{Diagnostic, FileId, Session, Span};

pub use self::variable::{Subscript, Value, Variable};
use crate::vm::Program;

/// Makes what a script loads, other than Hack code. Each method returns `None` after reporting errors.
pub trait Loader {
    /// Compiles and links the VM code or Jack at a path, which may be a folder.
    fn program(&self, session: &mut Session, path: &Path) -> Option<Program>;
    /// The chip that an `.hdl` file stands for. The file need not exist, as the chip may be built in.
    fn chip(&self, session: &mut Session, path: &Path, wanted_at: Span) -> Option<Box<dyn Chip>>;
}

/// A chip under test.
pub trait Chip {
    fn get(&self, variable: &Variable) -> Result<Value, Diagnostic>;
    fn set(&mut self, variable: &Variable, value: i16) -> Result<(), Diagnostic>;
    /// `ROM32K load`, at `span`.
    fn load_rom(&mut self, words: &[u16], span: Span) -> Result<(), Diagnostic>;
    fn step(&mut self, step: ChipStep, span: Span) -> Result<(), Diagnostic>;
    /// Holds a key down from now on. Returns false if the chip has no keyboard.
    fn hold_key(&mut self, key: i16) -> bool;
    /// Grows whenever an input or some state changes.
    fn changes(&self) -> u64;
    /// The name and value of each input.
    fn inputs(&self) -> Vec<(String, i16)>;
    /// The pins' history as a VCD file, if that was asked for.
    fn waveform(self: Box<Self>) -> Option<String>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChipStep {
    Eval,
    Tick,
    Tock,
}

#[derive(Debug, Clone, Default)]
pub struct Report {
    /// If not, the reason is among the session's diagnostics.
    pub has_passed: bool,
    /// How many rows matched the comparison file, headings included.
    pub matched_rows: usize,
    pub mismatch: Option<Mismatch>,
    /// What `echo` said, and `clear-echo` did not take back.
    pub messages: Vec<String>,
    /// The file that `output-file` named, and the text that belongs in it.
    pub output: Option<(PathBuf, String)>,
    pub waveform: Option<String>,
}

/// The first row that differs from the comparison file.
#[derive(Debug, Clone)]
pub struct Mismatch {
    /// Its line in that file.
    pub line: usize,
    pub heading: String,
    /// Empty if the file has ended.
    pub expected: String,
    /// Empty if the script has ended.
    pub actual: String,
    /// The names of the columns that differ.
    pub columns: Vec<String>,
    /// For a chip, the value of each input.
    pub inputs: Vec<(String, i16)>,
}

/// Runs the script in `file`, whose paths start from `folder`.
pub fn run(session: &mut Session, file: FileId, folder: &Path, loader: &dyn Loader) -> Report {
    match parse::parse(session, file) {
        Some(script) => runner::run(session, &script, folder, loader),
        None => Report::default(),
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
    LoadRom(String),
    OutputFile(String),
    CompareTo(String),
    OutputList(Vec<table::Column>),
    Output,
    Echo(String),
    ClearEcho,
    Set(Variable, i16),
    Step(Emulator),
    ChipStep(ChipStep),
    Repeat(u64, Vec<Statement>),
    While(Condition, Vec<Statement>),
    /// `!`
    Stop,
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
    Variable(Variable),
    Number(i16),
}
