//! Writes a whole file as text for the GNU assembler or for Darwin's.

mod debug;

use std::fmt::{self, Display, Write};

use quad_base::{Diagnostic, IdVec};
use quad_ir::{Data, Definition, Global, GlobalId, Linkage, Visibility};

use self::debug::Marks;
use super::dwarf::{Dwarf, LineTable};
use super::sections::{Kind, SectionId, is_common};
use super::syntax::{CONSTANTS, Name, START, private_label, quoted, unwind_directive};
use super::{FixupKind, Unit, elf, macho};
use crate::machine_code::{CONSTANTS_ALIGN, MachineCode, Target};
use crate::x64::linking;
use crate::{Body, CompiledFunction, LineKind};

/// The bytes on one line of data.
const LINE: usize = 32;

struct Writer<'a> {
    unit: &'a Unit<'a>,
    out: String,
    section: Option<SectionId>,
    is_label_defined: IdVec<GlobalId, bool>,
    is_referenced: IdVec<GlobalId, bool>,
}

pub fn write(unit: &Unit) -> Result<String, Diagnostic> {
    for (id, global) in unit.module.globals.iter() {
        if let Some(name) = [&global.name]
            .into_iter()
            .chain(&global.section)
            .find(|name| name.contains(char::is_control))
        {
            return Err(Diagnostic::error(
                global.loc,
                format!(
                    "the name '{}' cannot be written as assembly",
                    name.escape_debug()
                ),
            ));
        }
        if let Definition::Alias(_) | Definition::Resolved(_) = global.definition {
            unit.origin(id)?;
        }
    }
    let is_label_defined = IdVec::filled(false, unit.module.globals.len());
    let mut writer = Writer {
        unit,
        out: String::new(),
        section: None,
        is_label_defined,
        is_referenced: references(unit),
    };
    writer.file().expect("a string takes any text");
    Ok(writer.out)
}

/// Which globals some code or data refers to.
fn references(unit: &Unit) -> IdVec<GlobalId, bool> {
    let mut is_referenced = IdVec::filled(false, unit.module.globals.len());
    let mut mark = |id| is_referenced[id] = true;
    for function in &unit.functions {
        match &function.body {
            Body::Listed(assembly) => assembly.for_each_global(&mut mark),
            Body::Encoded(code) => code.relocations.iter().for_each(|relocation| {
                if let Target::Global(id) = relocation.target {
                    mark(id);
                }
            }),
        }
    }
    for global in unit.module.globals.as_slice() {
        if let Definition::Data(data) = &global.definition {
            data.relocations
                .iter()
                .for_each(|relocation| mark(relocation.target));
        }
    }
    is_referenced
}

impl Writer<'_> {
    fn label(&self, function: GlobalId, name: &'static str) -> impl Display + use<> {
        private_label(self.unit.options.target.system, function, name)
    }

    fn file(&mut self) -> fmt::Result {
        let unit = self.unit;
        writeln!(
            self.out,
            "\t.file {}\n\t.text",
            quoted(&quad_base::os_text::to_bytes(unit.source_name))
        )?;
        unit.module
            .asm
            .iter()
            .try_for_each(|(text, _)| writeln!(self.out, "{text}"))?;
        let dwarf = Dwarf::new(unit, LineTable::LeftToAssembler);
        let mut marks = dwarf
            .iter()
            .flat_map(|dwarf| Marks::of_functions(dwarf, unit));
        dwarf
            .iter()
            .try_for_each(|dwarf| self.file_numbers(dwarf))?;
        for (function, &constants) in unit.functions.iter().zip(&unit.sections.of_constants) {
            self.function(function, constants, marks.next().unwrap_or_default())?;
        }
        unit.module
            .globals
            .iter()
            .try_for_each(|(id, global)| self.global(id, global))?;
        for &(section, function) in &unit.sections.initializers {
            self.switch_to(section)?;
            writeln!(
                self.out,
                "\t.balign 8\n\t.quad {}",
                Name(&unit.module.globals[function].name)
            )?;
        }
        dwarf
            .iter()
            .try_for_each(|dwarf| self.debug_sections(dwarf))?;
        if unit.is_darwin() {
            Ok(())
        } else {
            self.notes()
        }
    }

    fn notes(&mut self) -> fmt::Result {
        let unit = self.unit;
        if let Some(note) = linking::protection_note(unit.options) {
            writeln!(
                self.out,
                "\t.section .note.gnu.property,\"a\",@note\n\t.balign 8"
            )?;
            note.iter()
                .try_for_each(|word| writeln!(self.out, "\t.long {word:#x}"))?;
        }
        let flags = if unit.needs_executable_stack() {
            "x"
        } else {
            ""
        };
        writeln!(self.out, "\t.section .note.GNU-stack,\"{flags}\",@progbits")
    }

    fn switch_to(&mut self, id: SectionId) -> fmt::Result {
        if self.section.replace(id) == Some(id) {
            return Ok(());
        }
        let section = &self.unit.sections.all[id];
        self.section_directive(&section.name, section.kind, section.is_retained)
    }

    fn section_directive(&mut self, name: &str, kind: Kind, is_retained: bool) -> fmt::Result {
        if self.unit.is_darwin() {
            return writeln!(self.out, "\t.section {name}{}", macho::section_type(kind).1);
        }
        let flags: String = elf::section_flags(kind, is_retained)
            .map(|(_, letter)| letter)
            .collect();
        let (_, ty) = elf::section_type(kind);
        match name {
            ".text" | ".data" | ".bss" if !is_retained => writeln!(self.out, "\t{name}"),
            _ => writeln!(self.out, "\t.section {},\"{flags}\",@{ty}", Name(name)),
        }
    }

    fn linkage(&mut self, global: &Global, is_defined: bool) -> fmt::Result {
        let (name, is_darwin) = (Name(&global.name), self.unit.is_darwin());
        match global.linkage {
            Linkage::Weak if is_darwin && is_defined => {
                writeln!(self.out, "\t.globl {name}\n\t.weak_definition {name}")?
            }
            Linkage::Weak if is_darwin => writeln!(self.out, "\t.weak_reference {name}")?,
            Linkage::Weak => writeln!(self.out, "\t.weak {name}")?,
            Linkage::External | Linkage::Common if is_defined => {
                writeln!(self.out, "\t.globl {name}")?
            }
            Linkage::Internal => return Ok(()),
            _ => {}
        }
        match global.visibility {
            Visibility::Default => Ok(()),
            Visibility::Hidden | Visibility::Internal
                if is_darwin && (is_defined || is_common(global)) =>
            {
                writeln!(self.out, "\t.private_extern {name}")
            }
            _ if is_darwin => Ok(()),
            visibility => writeln!(self.out, "\t.{} {name}", visibility.name()),
        }
    }

    fn has_type_and_size(&self, global: &Global) -> bool {
        !self.unit.is_darwin() && !self.unit.is_private(global)
    }

    /// Everything up to a definition's label.
    fn open(&mut self, id: GlobalId, ty: &str, align: u32) -> fmt::Result {
        let global = &self.unit.module.globals[id];
        self.switch_to(self.unit.sections.of_global[id].expect("a definition has a section"))?;
        self.linkage(global, true)?;
        if self.has_type_and_size(global) {
            writeln!(self.out, "\t.type {}, @{ty}", Name(&global.name))?;
        }
        if align > 1 {
            writeln!(self.out, "\t.balign {align}")?;
        }
        writeln!(self.out, "{}:", Name(&global.name))
    }

    fn function(
        &mut self,
        function: &CompiledFunction,
        constants: Option<SectionId>,
        mut marks: Marks,
    ) -> fmt::Result {
        let (unit, id) = (self.unit, function.global);
        let global = &unit.module.globals[id];
        let unwinds = unit.has_unwind_tables();
        self.open(
            id,
            "function",
            unit.function_align(global)
                .max(function.machine_code().map_or(1, |code| code.align)),
        )?;
        self.out += if unwinds { "\t.cfi_startproc\n" } else { "" };
        match &function.body {
            Body::Encoded(code) => self.encoded(id, code, &mut marks)?,
            Body::Listed(assembly) => {
                assembly
                    .named_labels()
                    .for_each(|label| self.is_label_defined[label] = true);
                assembly.for_each_line(unit.module, |position, kind, text| {
                    marks.write_up_to(position as u32, &mut self.out);
                    if unwinds || kind != LineKind::Directive || !text.starts_with(".cfi") {
                        self.out.extend([
                            if kind == LineKind::Label { "" } else { "\t" },
                            text,
                            "\n",
                        ]);
                    }
                });
            }
        }
        marks.write_up_to(u32::MAX, &mut self.out);
        self.out += if unwinds { "\t.cfi_endproc\n" } else { "" };
        if self.has_type_and_size(global) {
            writeln!(self.out, "\t.size {0}, .-{0}", Name(&global.name))?;
        }

        let Some(section) = constants else {
            return Ok(());
        };
        self.switch_to(section)?;
        writeln!(
            self.out,
            "\t.balign {CONSTANTS_ALIGN}\n{}:",
            self.label(id, CONSTANTS)
        )?;
        match &function.body {
            Body::Listed(assembly) => {
                self.numbers(assembly.literals())?;
                assembly.write_tables(unit.module, &mut self.out)
            }
            Body::Encoded(code) => {
                let literals = code
                    .table_entries
                    .first()
                    .map_or(code.constants.len(), |entry| entry.offset as usize);
                self.numbers(&code.constants[..literals])?;
                code.table_entries.iter().try_for_each(|entry| {
                    writeln!(
                        self.out,
                        "\t.long {}+{}-.+{}",
                        self.label(id, START),
                        entry.target,
                        entry.offset - entry.table
                    )
                })
            }
        }
    }

    /// A function that was encoded before it was known that another needs the system's assembler.
    fn encoded(&mut self, id: GlobalId, code: &MachineCode, marks: &mut Marks) -> fmt::Result {
        let (globals, unwinds) = (&self.unit.module.globals, self.unit.has_unwind_tables());
        writeln!(self.out, "{}:", self.label(id, START))?;
        let mut rules = code.unwind.iter().copied().filter(|_| unwinds).peekable();
        let (mut done, end) = (0, code.bytes.len() as u32);
        while done < end {
            marks.write_up_to(done, &mut self.out);
            let next = rules
                .peek()
                .map_or(end, |rule| rule.0)
                .min(marks.next_start())
                .min(end);
            self.numbers(&code.bytes[std::mem::replace(&mut done, next) as usize..next as usize])?;
            while let Some((_, rule)) = rules.next_if(|rule| rule.0 == done) {
                writeln!(self.out, "\t{}", unwind_directive(rule))?;
            }
        }
        for &(label, offset) in &code.labels {
            self.is_label_defined[label] = true;
            writeln!(
                self.out,
                "\t.set {}, {}+{offset}",
                Name(&globals[label].name),
                self.label(id, START)
            )?;
        }
        for relocation in &code.relocations {
            let target = match relocation.target {
                Target::Global(global) => Name(&globals[global].name).to_string(),
                Target::Routine(index) => code.routines[index as usize].clone(),
                Target::Constants => self.label(id, CONSTANTS).to_string(),
            };
            // Unlike an instruction's operand, this directive does not tell the assembler what kind of symbol it names.
            if matches!(relocation.target, Target::Global(global) if globals[global].is_thread_local)
            {
                writeln!(self.out, "\t.type {target}, @tls_object")?;
            }
            let (_, kind) = linking::elf_relocation(FixupKind::Short(relocation.kind));
            writeln!(
                self.out,
                "\t.reloc {}+{}, {kind}, {target}{:+}",
                self.label(id, START),
                relocation.offset,
                relocation.addend
            )?;
        }
        Ok(())
    }

    /// Any global but a function with a body.
    fn global(&mut self, id: GlobalId, global: &Global) -> fmt::Result {
        let name = Name(&global.name);
        match global.definition {
            Definition::Function if self.unit.has_body[id] => Ok(()),
            Definition::Label(_) if self.is_label_defined[id] => Ok(()),
            Definition::Label(_) => writeln!(self.out, "\t.set {name}, 0"),
            // Naming an import's visibility makes the linker insist on a definition, even if nothing refers to it.
            Definition::Function | Definition::Imported if !self.is_referenced[id] => Ok(()),
            Definition::Function | Definition::Imported => self.linkage(global, false),
            Definition::Alias(target) | Definition::Resolved(target) => {
                self.linkage(global, true)?;
                if let Definition::Resolved(_) = global.definition {
                    writeln!(self.out, "\t.type {name}, @gnu_indirect_function")?;
                }
                writeln!(
                    self.out,
                    "\t.set {name}, {}",
                    Name(&self.unit.module.globals[target].name)
                )
            }
            Definition::Data(ref data) if is_common(global) => {
                self.linkage(global, false)?;
                let align = if self.unit.is_darwin() {
                    global.align.ilog2()
                } else {
                    global.align
                };
                writeln!(self.out, "\t.comm {name}, {}, {align}", data.size)
            }
            Definition::Data(ref data) if let Some(directive) = self.zero_filler(id) => {
                self.linkage(global, true)?;
                writeln!(
                    self.out,
                    "\t{directive}{name},{},{}",
                    data.size,
                    global.align.ilog2()
                )
            }
            Definition::Data(ref data) => {
                self.open(id, "object", global.align)?;
                self.data(data)?;
                if self.has_type_and_size(global) {
                    writeln!(self.out, "\t.size {name}, {}", data.size)
                } else {
                    Ok(())
                }
            }
        }
    }

    /// Darwin's assembler cannot switch to a zeroed section, and has directives that define something in one.
    fn zero_filler(&self, id: GlobalId) -> Option<&'static str> {
        match self.unit.sections.all
            [self.unit.sections.of_global[id].filter(|_| self.unit.is_darwin())?]
        .kind
        {
            Kind::Zeroed => Some(".zerofill __DATA,__bss,"),
            Kind::ThreadZeroed => Some(".tbss "),
            _ => None,
        }
    }

    fn data(&mut self, data: &Data) -> fmt::Result {
        let globals = &self.unit.module.globals;
        let mut done = 0;
        for relocation in &data.relocations {
            self.stretch(data, done, relocation.offset)?;
            done = relocation.offset + u64::from(relocation.size);
            let directive = match relocation.size {
                1 => "byte",
                2 => "short",
                4 => "long",
                _ => "quad",
            };
            write!(
                self.out,
                "\t.{directive} {}",
                Name(&globals[relocation.target].name)
            )?;
            if let Some(minus) = relocation.minus {
                write!(self.out, "-{}", Name(&globals[minus].name))?;
            }
            if relocation.addend != 0 {
                write!(self.out, "{:+}", relocation.addend)?;
            }
            self.out.push('\n');
        }
        self.stretch(data, done, data.size)
    }

    /// The bytes of `data` from `start` to `end`: as a string if they look like one, and with zeros counted.
    fn stretch(&mut self, data: &Data, start: u64, end: u64) -> fmt::Result {
        let bytes = data
            .bytes
            .get(start as usize..data.bytes.len().min(end as usize))
            .unwrap_or_default();
        let bytes = &bytes[..bytes
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |last| last + 1)];
        if bytes.len() > 1
            && bytes
                .iter()
                .all(|&byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t'))
        {
            writeln!(self.out, "\t.ascii {}", quoted(bytes))?;
        } else {
            self.numbers(bytes)?;
        }
        match end - start - bytes.len() as u64 {
            0 => Ok(()),
            zeros => writeln!(self.out, "\t.zero {zeros}"),
        }
    }

    fn numbers(&mut self, bytes: &[u8]) -> fmt::Result {
        for line in bytes.chunks(LINE) {
            write!(self.out, "\t.byte {}", line[0])?;
            line[1..]
                .iter()
                .try_for_each(|byte| write!(self.out, ",{byte}"))?;
            self.out.push('\n');
        }
        Ok(())
    }
}
