//! The back end: IR to machine code in an object file, or to assembly text.
//!
//! Each thread has a [`Compiler`], which turns one function at a time into a [`CompiledFunction`]
//! without looking at anything else. [`join`] then puts those together with the module's data and
//! symbols.
//!
//! `machine/` holds the algorithms, for any processor. `x64/` and `a64/` each hold the instructions of one.
//!
//! This crate is internal to Quad and has no stable interface.

mod a64;
mod debug;
mod listing;
mod machine;
mod module;
mod options;
mod x64;

use quad_base::Diagnostic;
use quad_ir::{Function, GlobalId};
use quad_object::MachineCode;
pub use quad_object::{LineKind, Output, Product};
use quad_target::{Processor, Target};

use crate::debug::CodeMap;
pub use crate::debug::Debugging;
pub use crate::listing::{Assembly, FrameContent, FramePart, Line};
use crate::machine::pipeline::{BackEnd, Pipeline};
pub use crate::module::{Joined, join};
pub use crate::options::{
    CodeModel, IncomingStack, Level, Options, Profiling, RelocationModel, ReturnSigning,
    StackProtector, TlsModel,
};
pub use quad_object::dwarf::SPLIT_VERSION as SPLIT_DWARF_VERSION;

/// The one place outside a processor's folder that names it.
fn back_end(target: Target) -> Box<dyn BackEnd> {
    match target.processor {
        Processor::X86_64 => Box::new(Pipeline::<x64::X64>::new()),
        Processor::Aarch64 => Box::new(Pipeline::<a64::A64>::new()),
    }
}

/// Compiles functions. It keeps its arrays from one to the next, but no result depends on an
/// earlier one. It belongs to the thread that made it.
pub struct Compiler {
    options: Options,
    back_end: Box<dyn BackEnd>,
}

/// One function's code, in the form that [`Options::product`] needs.
pub struct CompiledFunction {
    pub global: GlobalId,
    body: Body,
    pub stack_usage: StackUsage,
    needs_executable_stack: bool,
    /// Where its constants say how the unwinder finds its cleanups.
    cleanups: Option<u32>,
    patch_point: Option<quad_object::PatchPoint>,
    map: Option<Box<CodeMap>>,
}

#[derive(Debug, Clone, Copy)]
pub struct StackUsage {
    /// With the return address.
    pub bytes: u32,
    /// `alloca` may take more.
    pub is_dynamic: bool,
}

enum Body {
    Encoded(MachineCode),
    Listed(Assembly),
}

/// How far a function has come through the back end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Instructions are chosen, and work on virtual registers.
    Selected,
    Final,
}

impl Compiler {
    pub fn new(options: Options) -> Compiler {
        Compiler {
            options,
            back_end: back_end(options.target),
        }
    }

    pub fn compile(&mut self, function: Function) -> Result<CompiledFunction, Diagnostic> {
        self.back_end.compile(function, &self.options)
    }

    /// Stops at the assembly AST, for people to look at.
    pub fn assembly(&mut self, function: Function, stage: Stage) -> Result<Assembly, Diagnostic> {
        self.back_end.assembly(function, &self.options, stage)
    }
}
