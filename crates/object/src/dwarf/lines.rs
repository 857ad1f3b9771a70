//! The line table, which leads from an address in the code to a line of the source.

use gimli::write::{
    Address, DebugLine, FileId, LineProgram, LineString, LineStringTable, RelocationTarget,
    StringTable,
};
use gimli::{Encoding, Format, LineEncoding};
use quad_base::os_text;

use super::{Dwarf, Reference, Section};
use crate::MachineCode;
use crate::relocated::Relocated;

pub struct FunctionLines {
    /// In bytes if the function is encoded, and otherwise in instructions. The first row is the
    /// prologue.
    pub row_starts: Vec<u32>,
    pub lines: Vec<Line>,
}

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

fn string(text: &str) -> LineString {
    LineString::String(os_text::to_bytes(text).into_owned())
}

impl Dwarf {
    pub(crate) fn line_table(&self, codes: &[&MachineCode]) -> Section {
        // A table states its own version. Up to 4, it numbers files as assemblers do.
        let encoding = Encoding {
            version: self.version.min(4),
            address_size: 8,
            format: Format::Dwarf32,
        };
        let folder = string(&self.folder);
        let source = string(&self.files[0]);
        let mut program = LineProgram::new(
            encoding,
            LineEncoding::default(),
            folder,
            None,
            source,
            None,
        );
        let files = Vec::from_iter(
            self.files
                .iter()
                .map(|path| self.add_file(&mut program, path)),
        );
        for (index, function) in self.functions.iter().enumerate() {
            program.begin_sequence(Some(Address::Symbol {
                symbol: index,
                addend: 0,
            }));
            for line in &function.lines {
                let row = program.row();
                row.address_offset = function.row_starts[line.row].into();
                row.prologue_end = line.ends_prologue();
                row.file = files[line.file as usize - 1];
                row.line = line.number.into();
                program.generate_row();
            }
            program.end_sequence(codes[index].bytes.len() as u64);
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
        let mut section = Section::empty_line_table();
        section.bytes = table.0.bytes.into_vec();
        for relocation in table.0.relocations {
            if let RelocationTarget::Symbol(function) = relocation.target {
                let start = Reference::Row { function, row: 0 };
                section.references.push((relocation.offset, start));
            }
        }
        section
    }

    fn add_file(&self, program: &mut LineProgram, path: &str) -> FileId {
        // Two paths that came apart into the same folder and name would share a number.
        let (folder, name) = match path.rsplit_once('/') {
            Some((folder, name))
                if !folder.is_empty() && folder != self.folder && !name.is_empty() =>
            {
                (program.add_directory(string(folder)), name)
            }
            _ => (program.default_directory(), path),
        };
        program.add_file(string(name), folder, None)
    }
}
