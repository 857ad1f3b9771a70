//! DWARF as assembly text.

use std::fmt::{self, Display, Write};

use super::Writer;
use crate::object::Unit;
use crate::object::dwarf::{Dwarf, Reference};
use crate::object::sections::{Kind, standard_name};
use crate::object::syntax::{Name, quoted};
use crate::x64::linking::THREAD_BLOCK_OFFSET_SUFFIX;

fn row_label(unit: &Unit, function: usize, row: usize) -> impl Display + use<> {
    let prefix = unit.options.target.system.label_prefix();
    fmt::from_fn(move |out| write!(out, "{prefix}debug{function}_{row}"))
}

/// The labels and `.loc` directives that go between one function's instructions: each with the start of its row, from
/// the last to the first.
#[derive(Default)]
pub struct Marks(Vec<(u32, String)>);

impl Marks {
    pub fn of_functions<'a>(dwarf: &'a Dwarf, unit: &'a Unit) -> impl Iterator<Item = Marks> {
        let mut named_rows = vec![Vec::new(); unit.functions.len()];
        for &(_, reference) in dwarf
            .sections
            .iter()
            .flat_map(|section| &section.references)
        {
            if let Reference::Row { function, row } = reference {
                named_rows[function].push(row);
            }
        }
        named_rows.into_iter().zip(&dwarf.lines).enumerate().map(
            |(function, (mut named_rows, lines))| {
                named_rows.sort_unstable();
                named_rows.dedup();
                let start = |row| {
                    unit.map(function)
                        .rows
                        .get(row)
                        .map_or(u32::MAX, |row: &crate::debug::Row| row.start)
                };
                let labels = named_rows
                    .into_iter()
                    .map(|row| (start(row), format!("{}:\n", row_label(unit, function, row))));
                let directives = lines.iter().map(|line| {
                    let flag = if line.ends_prologue() {
                        " prologue_end"
                    } else {
                        ""
                    };
                    // The assembler waits for an instruction unless it is asked for a view, and bytes are none.
                    let is_encoded = unit.functions[function].machine_code().is_some();
                    let view = if is_encoded {
                        format!(" view .Lview{function}_{}", line.row)
                    } else {
                        String::new()
                    };
                    (
                        start(line.row),
                        format!("\t.loc {} {}{flag}{view}\n", line.file, line.number),
                    )
                });
                let mut marks = Vec::from_iter(labels.chain(directives));
                marks.sort_by_key(|mark| mark.0);
                marks.reverse();
                Marks(marks)
            },
        )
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
        (1..).zip(&dwarf.files).try_for_each(|(number, path)| {
            writeln!(
                self.out,
                "\t.file {number} {}",
                quoted(&quad_base::os_text::to_bytes(path))
            )
        })
    }

    pub(super) fn debug_sections(&mut self, dwarf: &Dwarf) -> fmt::Result {
        let (unit, globals) = (self.unit, &self.unit.module.globals);
        for section in &dwarf.sections {
            self.section_directive(
                &standard_name(section.name, Kind::Debug, unit.options),
                Kind::Debug,
                false,
            )?;
            let mut done = 0;
            for &(offset, reference) in &section.references {
                self.numbers(&section.bytes[done..offset])?;
                done = offset + reference.size();
                match reference {
                    Reference::Row { function, row } => {
                        writeln!(self.out, "\t.quad {}", row_label(unit, function, row))?
                    }
                    // Darwin's linker does not join these sections.
                    Reference::Section { offset, .. } if unit.is_darwin() => {
                        writeln!(self.out, "\t.long {offset}")?
                    }
                    Reference::ThreadLocal(id) if unit.is_darwin() => {
                        writeln!(self.out, "\t.quad {}", Name(&globals[id].name))?
                    }
                    Reference::Global(id) => {
                        writeln!(self.out, "\t.quad {}", Name(&globals[id].name))?
                    }
                    Reference::ThreadLocal(id) => writeln!(
                        self.out,
                        "\t.quad {}{THREAD_BLOCK_OFFSET_SUFFIX}",
                        Name(&globals[id].name)
                    )?,
                    Reference::Section { section, offset } => {
                        writeln!(
                            self.out,
                            "\t.long {}+{offset}",
                            dwarf.sections[section].name
                        )?;
                    }
                }
            }
            self.numbers(&section.bytes[done..])?;
        }
        Ok(())
    }
}
