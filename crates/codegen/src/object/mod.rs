//! Whole files: where each definition goes, and the ELF or Mach-O object or assembly text that says so.

pub mod darwin;
pub mod dwarf;
mod elf;
mod image;
mod macho;
mod relocated;
mod sections;
pub mod syntax;
pub mod text;
mod unwind;

use quad_base::{Diagnostic, IdVec, Loc};
use quad_ir::{Definition, Global, GlobalId, Module};
use quad_target::System;

use self::dwarf::Debugging;
pub use self::image::FixupKind;
use self::image::Image;
use self::sections::Sections;
use crate::debug::CodeMap;
use crate::machine_code::MachineCode;
use crate::{CompiledFunction, Level, Options};

/// All that goes in one file.
pub struct Unit<'a> {
    pub module: &'a Module,
    pub functions: Vec<&'a CompiledFunction>,
    pub source_name: &'a str,
    debugging: Option<Debugging<'a>>,
    pub options: &'a Options,
    sections: Sections,
    has_body: IdVec<GlobalId, bool>,
}

impl<'a> Unit<'a> {
    pub fn new(
        module: &'a Module,
        functions: &'a [CompiledFunction],
        source_name: &'a str,
        debugging: Option<Debugging<'a>>,
        options: &'a Options,
    ) -> Result<Unit<'a>, Diagnostic> {
        let is_defined = |function: &&CompiledFunction| {
            module.globals[function.global].definition == Definition::Function
        };
        let functions = Vec::from_iter(functions.iter().filter(is_defined));
        let mut has_body = IdVec::filled(false, module.globals.len());
        functions
            .iter()
            .for_each(|function| has_body[function.global] = true);
        let sections = Sections::assign(module, &functions, options)?;
        Ok(Unit {
            module,
            functions,
            source_name,
            debugging,
            options,
            sections,
            has_body,
        })
    }

    /// The map of the function at this position.
    fn map(&self, function: usize) -> &'a CodeMap {
        self.functions[function]
            .map
            .as_deref()
            .expect("a module that is described has a trail in each function")
    }

    /// A debugger finds variables by them.
    fn has_unwind_tables(&self) -> bool {
        !self.options.omits_unwind_tables || self.debugging.is_some()
    }

    fn is_darwin(&self) -> bool {
        self.options.target.system == System::Darwin
    }

    fn is_private(&self, global: &Global) -> bool {
        global
            .name
            .starts_with(self.options.target.system.label_prefix())
    }

    fn needs_executable_stack(&self) -> bool {
        self.functions
            .iter()
            .any(|function| function.needs_executable_stack)
    }

    fn function_align(&self, function: &Global) -> u32 {
        let usual = match self.options.function_align {
            0 if self.options.level == Level::Speed => 16,
            asked => asked.max(1),
        };
        function.align.max(usual)
    }

    /// The function or data that an alias or a resolved function leads to.
    fn origin(&self, alias: GlobalId) -> Result<GlobalId, Diagnostic> {
        let globals = &self.module.globals;
        let step = |&id: &GlobalId| match globals[id].definition {
            Definition::Alias(target) | Definition::Resolved(target) => Some(target),
            _ => None,
        };
        let last = std::iter::successors(Some(alias), step)
            .take(globals.len() + 1)
            .last();
        last.filter(|&id| self.sections.of_global[id].is_some())
            .ok_or_else(|| {
                let message = format!(
                    "'{}' is an alias of something that this file does not define",
                    globals[alias].name
                );
                Diagnostic::error(globals[alias].loc, message)
            })
    }
}

/// `codes` holds the bytes of each of the unit's functions.
pub fn write<'a>(unit: &'a Unit<'a>, codes: &[&'a MachineCode]) -> Result<Vec<u8>, Diagnostic> {
    let image = Image::new(unit, codes)?;
    let bytes = if unit.is_darwin() {
        macho::write(unit, image)
    } else {
        elf::write(unit, image)
    };
    bytes.map_err(|error| {
        Diagnostic::error(Loc::NONE, format!("cannot write the object file: {error}"))
    })
}
