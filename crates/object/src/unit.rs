//! A module whose definitions have been given their sections. Every writer starts from one.

use quad_base::Diagnostic;
use quad_target::System;

use crate::sections::Sections;
use crate::{Definition, Module, Symbol, SymbolId};

pub struct Unit<'a> {
    pub module: &'a Module<'a>,
    pub sections: Sections,
}

impl<'a> Unit<'a> {
    pub fn new(module: &'a Module<'a>) -> Result<Unit<'a>, Diagnostic> {
        Ok(Unit {
            module,
            sections: Sections::assign(module)?,
        })
    }

    pub fn is_darwin(&self) -> bool {
        self.module.options.system == System::Darwin
    }

    /// Whether it stays out of the symbol table.
    pub fn is_private(&self, symbol: &Symbol) -> bool {
        symbol
            .name
            .starts_with(self.module.options.system.label_prefix())
    }

    /// Whether it is a function or data that has bytes in this file.
    pub fn has_section(&self, id: SymbolId) -> bool {
        self.sections.of_symbol[id].is_some()
    }

    /// The function or data that an alias or a resolved function leads to.
    pub fn origin(&self, alias: SymbolId) -> Result<SymbolId, Diagnostic> {
        let symbols = &self.module.symbols;
        let mut id = alias;
        // Any more steps would go round a cycle.
        for _ in 0..symbols.len() {
            match symbols[id].definition {
                Definition::Alias(target) | Definition::Resolved(target) => id = target,
                _ => break,
            }
        }
        if !self.has_section(id) {
            return Err(
                symbols[alias].error("is an alias of something that this file does not define")
            );
        }
        Ok(id)
    }
}
