//! DWARF as assembly text. The assembler makes the line table, from `.file` and `.loc` directives.

use std::fmt::{self, Display, Write};

use quad_base::os_text;

use super::Writer;
use crate::dwarf::{Dwarf, Reference, Section};
use crate::sections::{Kind, standard_name};
use crate::syntax::quoted;
use crate::{Body, Module};

fn row_label(module: &Module, function: usize, row: usize) -> impl Display + use<> {
    let prefix = module.options.system.label_prefix();
    fmt::from_fn(move |out| write!(out, "{prefix}debug{function}_{row}"))
}

/// The labels and `.loc` directives that go between one function's instructions: each with the
/// start of its row, from the last to the first.
#[derive(Default)]
pub struct Marks(Vec<(u32, String)>);

impl Marks {
    pub fn of_functions(dwarf: &Dwarf, module: &Module) -> Vec<Marks> {
        let mut named_rows = vec![Vec::new(); module.functions.len()];
        for section in dwarf.sections(&Section::empty_line_table()) {
            for &(_, reference) in &section.references {
                if let Reference::Row { function, row } = reference {
                    named_rows[function].push(row);
                }
            }
        }
        let of_function = |(function, rows)| Marks::new(dwarf, module, function, rows);
        named_rows
            .into_iter()
            .enumerate()
            .map(of_function)
            .collect()
    }

    /// `named_rows` are those that need labels.
    fn new(dwarf: &Dwarf, module: &Module, function: usize, mut named_rows: Vec<usize>) -> Marks {
        let start = |row| dwarf.row_start(function, row).unwrap_or(u32::MAX);
        let mut marks = Vec::new();
        named_rows.sort_unstable();
        named_rows.dedup();
        for row in named_rows {
            marks.push((
                start(row),
                format!("{}:\n", row_label(module, function, row)),
            ));
        }
        for line in &dwarf.functions[function].lines {
            let mut directive = format!("\t.loc {} {}", line.file, line.number);
            if line.ends_prologue() {
                directive += " prologue_end";
            }
            // The assembler waits for an instruction, which bytes are not, unless it is asked for a
            // view.
            if let Body::Encoded(_) = module.functions[function].body {
                directive += &format!(" view .Lview{function}_{}", line.row);
            }
            marks.push((start(line.row), directive + "\n"));
        }
        marks.sort_by_key(|&(start, _)| start);
        marks.reverse();
        Marks(marks)
    }

    pub fn next_start(&self) -> u32 {
        self.0.last().map_or(u32::MAX, |mark| mark.0)
    }

    pub fn write_up_to(&mut self, start: u32, out: &mut String) {
        while let Some((_, text)) = self.0.pop_if(|mark| mark.0 <= start) {
            *out += &text;
        }
    }
}

impl Writer<'_> {
    pub(super) fn file_numbers(&mut self, dwarf: &Dwarf) -> fmt::Result {
        for (number, path) in (1..).zip(&dwarf.files) {
            writeln!(
                self.out,
                "\t.file {number} {}",
                quoted(&os_text::to_bytes(path))
            )?;
        }
        Ok(())
    }

    pub(super) fn debug_sections(&mut self, dwarf: &Dwarf) -> fmt::Result {
        let lines = Section::empty_line_table();
        let sections = dwarf.sections(&lines);
        for section in &sections {
            let name = standard_name(section.name, Kind::Debug, self.module.options.system);
            self.section_directive(&name, Kind::Debug, false)?;
            let mut done = 0;
            for &(offset, reference) in &section.references {
                self.numbers(&section.bytes[done..offset])?;
                self.reference(reference, &sections)?;
                done = offset + reference.size();
            }
            self.numbers(&section.bytes[done..])?;
        }
        Ok(())
    }

    fn reference(&mut self, reference: Reference, sections: &[&Section]) -> fmt::Result {
        let is_darwin = self.unit.is_darwin();
        match reference {
            Reference::Row { function, row } => writeln!(
                self.out,
                "\t.quad {}",
                row_label(self.module, function, row)
            ),
            Reference::ThreadLocal(id) if !is_darwin => {
                let (_, suffix) = self
                    .module
                    .architecture
                    .thread_block_offset
                    .expect("it was asked first");
                writeln!(self.out, "\t.quad {}{suffix}", self.name(id))
            }
            Reference::Symbol(id) | Reference::ThreadLocal(id) => {
                writeln!(self.out, "\t.quad {}", self.name(id))
            }
            // Darwin's linker does not join these sections.
            Reference::Section { offset, .. } if is_darwin => {
                writeln!(self.out, "\t.long {offset}")
            }
            Reference::Section { section, offset } => {
                writeln!(self.out, "\t.long {}+{offset}", sections[section].name)
            }
        }
    }
}
