//! The back end: IR to x86-64 machine code in an object file, or to assembly text.
//!
//! Each thread has a [`Compiler`], which turns one function at a time into a [`CompiledFunction`] without looking at
//! anything else. [`join`] then puts those together with the module's data and symbols.
//!
//! This crate is internal to Quad and has no stable interface.

mod options;

use quad_base::{Diagnostic, Loc};
use quad_ir::{Function, GlobalId, Module, SlotId};

pub use options::{Level, Options, Product, RelocationModel, StackProtector, TlsModel};

/// Compiles functions. It keeps its arrays from one to the next, but no result depends on an earlier one.
pub struct Compiler {
    options: Options,
}

/// One function's code, in the form that [`Options::product`] needs.
pub struct CompiledFunction {
    pub global: GlobalId,
}

/// How far a function has come through the back end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Instructions are chosen, and work on virtual registers.
    Selected,
    Final,
}

/// A function as assembly AST.
pub struct Assembly {
    pub global: GlobalId,
}

/// One line of a listing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub kind: LineKind,
    pub text: String,
    pub loc: Loc,
    /// The local that the instruction touches.
    pub slot: Option<SlotId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Label,
    Instruction,
    Directive,
}

pub enum Output {
    Object(Vec<u8>),
    /// The product that was asked for, or else a file with inline asm that only the system's assembler can read.
    Assembly(String),
}

impl Compiler {
    pub fn new(options: Options) -> Compiler {
        Compiler { options }
    }

    pub fn compile(&mut self, function: Function) -> Result<CompiledFunction, Diagnostic> {
        Err(Diagnostic::error(function.loc, format!("cannot make {:?} code yet", self.options.product)))
    }

    /// Stops at the assembly AST, for people to look at.
    pub fn assembly(&mut self, function: Function, _stage: Stage) -> Result<Assembly, Diagnostic> {
        self.compile(function).map(|compiled| Assembly { global: compiled.global })
    }
}

impl Assembly {
    /// The function's body as AT&T text.
    pub fn lines(&self, _module: &Module) -> Vec<Line> {
        Vec::new()
    }
}

/// Makes one file of a module and its functions, which keep their order. `source_name` names the file's symbol.
pub fn join(
    _module: &Module,
    _functions: &[CompiledFunction],
    source_name: &str,
    _options: &Options,
) -> Result<Output, Diagnostic> {
    Err(Diagnostic::error(Loc::NONE, format!("cannot write code for '{source_name}' yet")))
}
