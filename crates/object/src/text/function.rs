//! Functions and their constants as assembly text.

use std::fmt::{self, Display, Write};

use super::Writer;
use super::debug::Marks;
use crate::code::CONSTANTS_ALIGN;
use crate::sections::SectionId;
use crate::syntax::{CONSTANTS, START, private_label, unwind_directive};
use crate::{
    AssemblyText, Body, Function, Handler, LineKind, MachineCode, PatchPoint, Relocation,
    RelocationTarget, SymbolId,
};

impl Writer<'_> {
    fn label(&self, function: SymbolId, name: &'static str) -> impl Display + use<> {
        private_label(self.module.options.system, function, name)
    }

    pub(super) fn function(&mut self, function: &Function, mut marks: Marks) -> fmt::Result {
        let id = function.symbol;
        let unwinds = self.module.options.has_unwind_tables;
        let mut align = self.module.symbols[id].align;
        if let Body::Encoded(code) = function.body {
            align = align.max(code.align);
        }
        self.open(id, "function", align)?;
        if let Some(point) = function.patch_point {
            self.patch_point(id, point)?;
        }
        writeln!(self.out, "{}:", self.name(id))?;
        if unwinds {
            self.out += "\t.cfi_startproc\n";
            if let Some(Handler { personality, data }) = function.handler {
                let encoding = crate::unwind::DISTANCE.0;
                writeln!(
                    self.out,
                    "\t.cfi_personality {encoding:#x}, {}",
                    self.name(personality)
                )?;
                writeln!(
                    self.out,
                    "\t.cfi_lsda {encoding:#x}, {}+{data}",
                    self.label(id, CONSTANTS)
                )?;
            }
        }
        match function.body {
            Body::Text(text) => self.lines(text, &mut marks),
            Body::Encoded(code) => {
                self.bytes(id, code, &mut marks)?;
                self.relocations(id, code)?;
            }
        }
        marks.write_up_to(u32::MAX, &mut self.out);
        if unwinds {
            self.out += "\t.cfi_endproc\n";
        }
        if self.has_type_and_size(id) {
            writeln!(self.out, "\t.size {0}, .-{0}", self.name(id))?;
        }
        Ok(())
    }

    fn patch_point(&mut self, id: SymbolId, point: PatchPoint) -> fmt::Result {
        let label = self.label(id, "patch");
        writeln!(
            self.out,
            "{label}:\n\t.pushsection __patchable_function_entries,\"awo\",@progbits,{label}"
        )?;
        writeln!(
            self.out,
            "\t.balign 8\n\t.quad {label}+{}\n\t.popsection",
            point.skipped
        )?;
        self.out += &"\tnop\n".repeat(point.before.into());
        Ok(())
    }

    fn lines(&mut self, text: &dyn AssemblyText, marks: &mut Marks) {
        let unwinds = self.module.options.has_unwind_tables;
        text.for_each_label(&mut |label| self.is_label_defined[label] = true);
        text.for_each_line(self.module, &mut |position, kind, line| {
            marks.write_up_to(position, &mut self.out);
            if !unwinds && kind == LineKind::Directive && line.starts_with(".cfi") {
                return;
            }
            if kind != LineKind::Label {
                self.out.push('\t');
            }
            self.out += line;
            self.out.push('\n');
        });
    }

    /// A function that was encoded before it was known that another needs the system's assembler.
    fn bytes(&mut self, id: SymbolId, code: &MachineCode, marks: &mut Marks) -> fmt::Result {
        let start = self.label(id, START);
        writeln!(self.out, "{start}:")?;
        let mut rules = if self.module.options.has_unwind_tables {
            &code.unwind[..]
        } else {
            &[]
        };
        let end = code.bytes.len() as u32;
        let mut done = 0;
        while done < end {
            marks.write_up_to(done, &mut self.out);
            let next_rule = rules.first().map_or(end, |&(offset, _)| offset);
            let next = next_rule.min(marks.next_start()).min(end);
            self.numbers(&code.bytes[done as usize..next as usize])?;
            done = next;
            while let [(offset, rule), rest @ ..] = rules
                && *offset == done
            {
                writeln!(self.out, "\t{}", unwind_directive(*rule))?;
                rules = rest;
            }
        }
        for &(label, offset) in &code.labels {
            self.is_label_defined[label] = true;
            writeln!(self.out, "\t.set {}, {start}+{offset}", self.name(label))?;
        }
        Ok(())
    }

    fn relocations(&mut self, id: SymbolId, code: &MachineCode) -> fmt::Result {
        let start = self.label(id, START);
        for relocation in &code.relocations {
            let target = match relocation.target {
                RelocationTarget::Symbol(symbol) => self.name(symbol).to_string(),
                RelocationTarget::Routine(index) => code.routines[index as usize].clone(),
                RelocationTarget::Constants => self.label(id, CONSTANTS).to_string(),
            };
            // Unlike an operand, `.reloc` does not tell the assembler what kind of symbol it names.
            if let RelocationTarget::Symbol(symbol) = relocation.target
                && self.module.symbols[symbol].is_thread_local
            {
                writeln!(self.out, "\t.type {target}, @tls_object")?;
            }
            let Relocation {
                offset,
                kind,
                addend,
                ..
            } = relocation;
            writeln!(
                self.out,
                "\t.reloc {start}+{offset}, {}, {target}{addend:+}",
                kind.elf_name
            )?;
        }
        Ok(())
    }

    pub(super) fn constants(&mut self, function: &Function, section: SectionId) -> fmt::Result {
        self.switch_to(section)?;
        let label = self.label(function.symbol, CONSTANTS);
        writeln!(self.out, "\t.balign {CONSTANTS_ALIGN}\n{label}:")?;
        match function.body {
            Body::Text(text) => {
                self.numbers(text.literals())?;
                text.write_tables(self.module, &mut self.out)
            }
            Body::Encoded(code) => {
                let first_entry = code.table_entries.first();
                let literals = first_entry.map_or(code.constants.len(), |it| it.offset as usize);
                self.numbers(&code.constants[..literals])?;
                let start = self.label(function.symbol, START);
                for entry in &code.table_entries {
                    if code.has_absolute_tables {
                        writeln!(self.out, "\t.quad {start}+{}", entry.target)?;
                        continue;
                    }
                    let from_table = entry.offset - entry.table;
                    writeln!(self.out, "\t.long {start}+{}-.+{from_table}", entry.target)?;
                }
                Ok(())
            }
        }
    }
}
