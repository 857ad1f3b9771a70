//! Writes a whole file as text for the GNU assembler or for Darwin's.

mod data;
mod debug;
mod function;

use std::fmt::{self, Write};

use quad_base::{Diagnostic, IdVec, os_text};

use self::debug::Marks;
use crate::sections::{Kind, SectionId, has_assembly_text};
use crate::syntax::{Name, quoted};
use crate::unit::Unit;
use crate::{
    Body, Definition, Linkage, Module, RelocationTarget, Symbol, SymbolId, Visibility, elf, macho,
};

struct Writer<'a> {
    unit: &'a Unit<'a>,
    module: &'a Module<'a>,
    out: String,
    section: Option<SectionId>,
    is_label_defined: IdVec<SymbolId, bool>,
    is_referenced: IdVec<SymbolId, bool>,
}

pub fn write(unit: &Unit) -> Result<String, Diagnostic> {
    let module = unit.module;
    for (id, symbol) in module.symbols.iter() {
        let section = symbol
            .section
            .filter(|name| unit.is_darwin() || !has_assembly_text(name));
        for name in [&*symbol.name, section.unwrap_or_default()] {
            if name.contains(char::is_control) {
                let name = name.escape_debug();
                let message = format!("the name '{name}' cannot be written as assembly");
                return Err(Diagnostic::error(symbol.loc, message));
            }
        }
        if let Definition::Alias(_) | Definition::Resolved(_) = symbol.definition {
            unit.origin(id)?;
        }
    }
    let mut writer = Writer {
        unit,
        module,
        out: String::new(),
        section: None,
        is_label_defined: IdVec::filled(false, module.symbols.len()),
        is_referenced: references(module),
    };
    writer.file().expect("a string takes any text");
    Ok(writer.out)
}

/// Which symbols some code or data refers to.
fn references(module: &Module) -> IdVec<SymbolId, bool> {
    let mut is_referenced = IdVec::filled(false, module.symbols.len());
    for function in &module.functions {
        match function.body {
            Body::Text(text) => text.for_each_reference(&mut |id| is_referenced[id] = true),
            Body::Encoded(code) => {
                for relocation in &code.relocations {
                    if let RelocationTarget::Symbol(id) = relocation.target {
                        is_referenced[id] = true;
                    }
                }
            }
        }
    }
    for symbol in module.symbols.as_slice() {
        if let Definition::Data(data) = &symbol.definition {
            for relocation in &data.relocations {
                is_referenced[relocation.target] = true;
            }
        }
    }
    is_referenced
}

impl<'a> Writer<'a> {
    fn name(&self, id: SymbolId) -> Name<'a> {
        Name(&self.module.symbols[id].name)
    }

    fn file(&mut self) -> fmt::Result {
        let module = self.module;
        let source_name = os_text::to_bytes(module.source_name);
        writeln!(self.out, "\t.file {}\n\t.text", quoted(&source_name))?;
        for (text, _) in module.asm {
            writeln!(self.out, "{text}")?;
        }
        let mut marks = Vec::new();
        if let Some(dwarf) = &module.dwarf {
            self.file_numbers(dwarf)?;
            marks = Marks::of_functions(dwarf, module);
        }
        let mut marks = marks.into_iter();
        for (function, &constants) in module
            .functions
            .iter()
            .zip(&self.unit.sections.of_constants)
        {
            self.function(function, marks.next().unwrap_or_default())?;
            if let Some(section) = constants {
                self.constants(function, section)?;
            }
        }
        for id in module.symbols.ids() {
            self.symbol(id)?;
        }
        for &(section, function) in &self.unit.sections.initializers {
            self.switch_to(section)?;
            writeln!(self.out, "\t.balign 8\n\t.quad {}", self.name(function))?;
        }
        if let Some(dwarf) = &module.dwarf {
            self.debug_sections(dwarf)?;
        }
        if !self.unit.is_darwin() {
            self.notes()?;
        }
        Ok(())
    }

    fn notes(&mut self) -> fmt::Result {
        let options = self.module.options;
        if let Some(property) = options.property {
            self.out += "\t.section .note.gnu.property,\"a\",@note\n\t.balign 8\n";
            for word in elf::property_note(property) {
                writeln!(self.out, "\t.long {word:#x}")?;
            }
        }
        let flags = if options.needs_executable_stack {
            "x"
        } else {
            ""
        };
        writeln!(self.out, "\t.section .note.GNU-stack,\"{flags}\",@progbits")
    }

    fn switch_to(&mut self, id: SectionId) -> fmt::Result {
        if self.section == Some(id) {
            return Ok(());
        }
        self.section = Some(id);
        let section = &self.unit.sections.all[id];
        self.section_directive(&section.name, section.kind, section.is_retained)
    }

    fn section_directive(&mut self, name: &str, kind: Kind, is_retained: bool) -> fmt::Result {
        if self.unit.is_darwin() {
            let (_, attributes) = macho::section_type(kind);
            return writeln!(self.out, "\t.section {name}{attributes}");
        }
        if matches!(name, ".text" | ".data" | ".bss") && !is_retained {
            return writeln!(self.out, "\t{name}");
        }
        let (_, flags) = elf::section_flags(kind, is_retained);
        let (_, ty) = elf::section_type(kind);
        if has_assembly_text(name) {
            return writeln!(self.out, "\t.section {name},\"{flags}\",@{ty}");
        }
        writeln!(self.out, "\t.section {},\"{flags}\",@{ty}", Name(name))
    }

    fn linkage(&mut self, symbol: &Symbol, is_defined: bool) -> fmt::Result {
        let name = Name(&symbol.name);
        let is_darwin = self.unit.is_darwin();
        if is_darwin && is_defined && symbol.is_retained {
            writeln!(self.out, "\t.no_dead_strip {name}")?;
        }
        let directives: &[&str] = match symbol.linkage {
            Linkage::Internal => return Ok(()),
            Linkage::Weak if is_darwin && is_defined => &["globl", "weak_definition"],
            Linkage::Weak if is_darwin => &["weak_reference"],
            Linkage::Weak => &["weak"],
            Linkage::External | Linkage::Common if is_defined => &["globl"],
            Linkage::External | Linkage::Common => &[],
        };
        for directive in directives {
            writeln!(self.out, "\t.{directive} {name}")?;
        }
        let directive = match (symbol.visibility, is_darwin) {
            (Visibility::Protected, false) => "protected",
            (Visibility::Hidden, false) => "hidden",
            (Visibility::Internal, false) => "internal",
            (Visibility::Hidden | Visibility::Internal, true)
                if is_defined || symbol.is_common() =>
            {
                "private_extern"
            }
            _ => return Ok(()),
        };
        writeln!(self.out, "\t.{directive} {name}")
    }

    fn has_type_and_size(&self, id: SymbolId) -> bool {
        !self.unit.is_darwin() && !self.unit.is_private(&self.module.symbols[id])
    }

    /// Everything before a definition's label.
    fn open(&mut self, id: SymbolId, ty: &str, align: u32) -> fmt::Result {
        let name = self.name(id);
        self.switch_to(self.unit.sections.of_symbol[id].expect("a definition has a section"))?;
        self.linkage(&self.module.symbols[id], true)?;
        if self.has_type_and_size(id) {
            writeln!(self.out, "\t.type {name}, @{ty}")?;
        }
        if align > 1 {
            writeln!(self.out, "\t.balign {align}")?;
        }
        Ok(())
    }

    /// Whatever the functions' bodies have left unsaid of a symbol.
    fn symbol(&mut self, id: SymbolId) -> fmt::Result {
        let symbol = &self.module.symbols[id];
        let name = self.name(id);
        match symbol.definition {
            Definition::Function if self.unit.has_section(id) => Ok(()),
            Definition::Label if self.is_label_defined[id] => Ok(()),
            Definition::Label => writeln!(self.out, "\t.set {name}, 0"),
            // Naming an import's visibility makes the linker insist on a definition, even if
            // nothing refers to it.
            Definition::Function | Definition::Imported if !self.is_referenced[id] => Ok(()),
            Definition::Function | Definition::Imported => self.linkage(symbol, false),
            Definition::Alias(target) | Definition::Resolved(target) => {
                self.linkage(symbol, true)?;
                if let Definition::Resolved(_) = symbol.definition {
                    writeln!(self.out, "\t.type {name}, @gnu_indirect_function")?;
                }
                writeln!(self.out, "\t.set {name}, {}", self.name(target))
            }
            Definition::Data(ref data) => self.data(id, data),
        }
    }
}
