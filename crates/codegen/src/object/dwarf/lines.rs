//! The line table, and the numbers of the files.

use gimli::write::{
    Address, DebugLine, LineProgram, LineString, LineStringTable, RelocationTarget, StringTable,
};
use gimli::{Encoding, Format, LineEncoding};
use quad_base::{LineFinder, Loc, os_text};
use rustc_hash::FxHashMap;

use super::{Debugging, Reference, Section};
use crate::debug::CodeMap;
use crate::object::Unit;
use crate::object::relocated::Relocated;

/// A row that starts another line.
#[derive(Clone, Copy)]
pub struct Line {
    pub row: usize,
    pub file: u32,
    pub number: u32,
}

impl Line {
    /// Whether a breakpoint on the function goes here.
    pub fn ends_prologue(self) -> bool {
        self.row == 1
    }
}

pub struct Files<'a> {
    debugging: Debugging<'a>,
    finder: LineFinder<'a>,
    /// As they are written. The first has the number 1.
    pub paths: Vec<String>,
    numbers: FxHashMap<&'a str, u32>,
    latest: (&'a str, u32),
}

impl<'a> Files<'a> {
    pub fn new(debugging: Debugging<'a>) -> Files<'a> {
        let latest = (debugging.path, 1);
        Files {
            debugging,
            finder: LineFinder::new(&debugging.session.sources),
            paths: vec![debugging.mapped(debugging.path)],
            numbers: [latest].into_iter().collect(),
            latest,
        }
    }

    /// The file's number, and the line.
    #[inline]
    pub fn position(&mut self, loc: Loc) -> Option<(u32, u32)> {
        let (name, line) = self.finder.file_and_line(loc)?;
        if !std::ptr::eq(name, self.latest.0) {
            let number = self.numbers.entry(name).or_insert_with(|| {
                let path = self.debugging.mapped(name);
                let known = self.paths.iter().position(|known| *known == path);
                self.paths.extend(known.is_none().then_some(path));
                known.map_or(self.paths.len(), |index| index + 1) as u32
            });
            self.latest = (name, *number);
        }
        Some((self.latest.1, line))
    }

    pub fn lines(&mut self, map: &CodeMap) -> Vec<Line> {
        let (mut lines, mut previous) = (Vec::new(), None);
        for (row, origin) in map.rows.iter().map(|row| row.origin).enumerate() {
            let Some((file, number)) = self.position(origin.loc) else {
                continue;
            };
            let (line, key) = (Line { row, file, number }, (file, number, origin.call));
            if previous.replace(key) != Some(key) || line.ends_prologue() {
                lines.push(line);
            }
        }
        lines
    }

    /// `lines` has those of each function. All are encoded.
    pub fn write_table(&self, unit: &Unit, lines: &[Vec<Line>], section: &mut Section) {
        // A table states its own version. Up to 4, it numbers files as assemblers do.
        let encoding = Encoding {
            version: self.debugging.version.min(4),
            address_size: 8,
            format: Format::Dwarf32,
        };
        let text = |text: &str| LineString::String(os_text::to_bytes(text).into_owned());
        let (current, path) = (
            self.debugging.mapped(self.debugging.folder),
            text(&self.paths[0]),
        );
        let mut program = LineProgram::new(
            encoding,
            LineEncoding::default(),
            text(&current),
            None,
            path,
            None,
        );
        let files = Vec::from_iter(self.paths.iter().map(|path| {
            // Two paths that came apart into the same folder and name would share a number.
            let parts = path.rsplit_once('/').filter(|&(folder, name)| {
                !folder.is_empty() && folder != current && !name.is_empty()
            });
            let folder = parts.map_or(program.default_directory(), |(folder, _)| {
                program.add_directory(text(folder))
            });
            program.add_file(text(parts.map_or(path, |(_, name)| name)), folder, None)
        }));
        for (function, lines) in lines.iter().enumerate() {
            program.begin_sequence(Some(Address::Symbol {
                symbol: function,
                addend: 0,
            }));
            let rows = &unit.map(function).rows;
            for line in lines {
                let row = program.row();
                (row.address_offset, row.prologue_end) =
                    (rows[line.row].start.into(), line.ends_prologue());
                (row.file, row.line) = (files[line.file as usize - 1], line.number.into());
                program.generate_row();
            }
            program.end_sequence(
                unit.functions[function]
                    .machine_code()
                    .map_or(0, |code| code.bytes.len() as u64),
            );
        }
        let mut table = DebugLine(Relocated::default());
        program
            .write(
                &mut table,
                encoding,
                &mut LineStringTable::default(),
                &mut StringTable::default(),
            )
            .expect("the table is well formed");
        section.bytes = table.0.bytes.into_vec();
        for relocation in table.0.relocations {
            if let RelocationTarget::Symbol(function) = relocation.target {
                section
                    .references
                    .push((relocation.offset, Reference::Row { function, row: 0 }));
            }
        }
    }
}
