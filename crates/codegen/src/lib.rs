//! The back end: IR to x86-64 machine code in an object file, or to assembly text.
//!
//! Each thread has a [`Compiler`], which turns one function at a time into a [`CompiledFunction`] without looking at
//! anything else. [`join`] then puts those together with the module's data and symbols.
//!
//! This crate is internal to Quad and has no stable interface.

mod debug;
mod listing;
mod machine_code;
mod object;
mod options;
mod x64;

use quad_base::{Diagnostic, Loc};
use quad_ir::{Function, GlobalId, Module};
use quad_target::System;

use crate::debug::CodeMap;
pub use crate::listing::{FrameContent, FramePart, Line, LineKind};
use crate::machine_code::MachineCode;
pub use crate::object::dwarf::Debugging;
pub use crate::options::{Level, Options, Product, RelocationModel, StackProtector, TlsModel};
pub use crate::x64::Assembly;

/// Compiles functions. It keeps its arrays from one to the next, but no result depends on an earlier one.
/// It belongs to the thread that made it.
pub struct Compiler {
    options: Options,
    pipeline: x64::Pipeline,
}

/// One function's code, in the form that [`Options::product`] needs.
pub struct CompiledFunction {
    pub global: GlobalId,
    body: Body,
    needs_executable_stack: bool,
    map: Option<Box<CodeMap>>,
}

enum Body {
    Encoded(MachineCode),
    Listed(Box<Assembly>),
}

/// How far a function has come through the back end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Instructions are chosen, and work on virtual registers.
    Selected,
    Final,
}

pub enum Output {
    Object(Vec<u8>),
    /// The product that was asked for, or else a file with inline asm that only the system's assembler can read.
    Assembly(String),
}

impl Compiler {
    pub fn new(options: Options) -> Compiler {
        Compiler {
            options,
            pipeline: x64::Pipeline::default(),
        }
    }

    pub fn compile(&mut self, function: Function) -> Result<CompiledFunction, Diagnostic> {
        let (global, slots) = (function.global, function.slots.len());
        let mut map = self.pipeline.run(function, &self.options, Stage::Final)?;
        let rows = map.as_mut().map_or(&mut [][..], |map| &mut map.rows);
        let encoded = (self.options.product == Product::Object)
            .then(|| self.pipeline.encode(global, rows))
            .flatten();
        let body = match encoded {
            Some(code) => Body::Encoded(code),
            None => Body::Listed(Box::new(self.pipeline.assembly(
                global,
                Stage::Final,
                slots,
            ))),
        };
        Ok(CompiledFunction {
            global,
            body,
            needs_executable_stack: self.pipeline.needs_executable_stack,
            map,
        })
    }

    /// Stops at the assembly AST, for people to look at.
    pub fn assembly(&mut self, function: Function, stage: Stage) -> Result<Assembly, Diagnostic> {
        let (global, slots) = (function.global, function.slots.len());
        self.pipeline.run(function, &self.options, stage)?;
        Ok(self.pipeline.assembly(global, stage, slots))
    }
}

impl CompiledFunction {
    fn has_constants(&self) -> bool {
        match &self.body {
            Body::Encoded(code) => !code.constants.is_empty(),
            Body::Listed(assembly) => assembly.has_constants(),
        }
    }

    /// The function's bytes, if they refer to nothing else, and so run wherever they are put.
    pub fn self_contained_bytes(&self) -> Option<&[u8]> {
        self.machine_code()
            .filter(|code| code.relocations.is_empty())
            .map(|code| &code.bytes[..])
    }

    fn machine_code(&self) -> Option<&MachineCode> {
        if let Body::Encoded(code) = &self.body {
            Some(code)
        } else {
            None
        }
    }
}

/// Makes one file of a module and its functions, which keep their order. `source_name` names the file's symbol.
pub fn join(
    module: &Module,
    functions: &[CompiledFunction],
    source_name: &str,
    debugging: Option<Debugging>,
    options: &Options,
) -> Result<Output, Diagnostic> {
    let adapted = (options.target.system == System::Darwin)
        .then(|| object::darwin::adapt(module))
        .transpose()?;
    let unit = object::Unit::new(
        adapted.as_ref().unwrap_or(module),
        functions,
        source_name,
        debugging,
        options,
    )?;
    let needs_assembler = module.asm.iter().any(|(text, _)| !text.trim().is_empty());
    match unit
        .functions
        .iter()
        .map(|function| function.machine_code())
        .collect::<Option<Vec<_>>>()
    {
        Some(codes) if options.product == Product::Object && !needs_assembler => {
            object::write(&unit, &codes).map(Output::Object)
        }
        _ if options.product == Product::Object && options.target.system == System::Darwin => {
            let listed = unit
                .functions
                .iter()
                .find(|function| function.machine_code().is_none());
            let loc = listed
                .map(|function| module.globals[function.global].loc)
                .or(module.asm.first().map(|asm| asm.1));
            let error = Diagnostic::error(
                loc.unwrap_or(Loc::NONE),
                "there is asm here that needs an assembler for Darwin",
            );
            Err(error.with_help("use '-S', and give the result to one"))
        }
        _ => object::text::write(&unit).map(Output::Assembly),
    }
}
