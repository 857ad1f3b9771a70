//! Numbers the source files, and finds the file and line of a location.

use quad_base::{LineFinder, Loc};
use quad_object::dwarf::{FunctionLines, Line};
use rustc_hash::FxHashMap;

use super::{CodeMap, Debugging};

pub struct Files<'a> {
    debugging: Debugging<'a>,
    finder: LineFinder<'a>,
    /// As they are written. The first has the number 1.
    pub paths: Vec<String>,
    numbers: FxHashMap<&'a str, u32>,
    /// Most locations are in the same file as the one before.
    latest: (&'a str, u32),
}

impl<'a> Files<'a> {
    pub fn new(debugging: Debugging<'a>) -> Files<'a> {
        let source = (debugging.path, 1);
        Files {
            debugging,
            finder: LineFinder::new(&debugging.session.sources),
            paths: vec![debugging.mapped(debugging.path)],
            numbers: FxHashMap::from_iter([source]),
            latest: source,
        }
    }

    /// The file's number, and the line.
    #[inline]
    pub fn position(&mut self, loc: Loc) -> Option<(u32, u32)> {
        let (name, line) = self.finder.file_and_line(loc)?;
        if !std::ptr::eq(name, self.latest.0) {
            self.latest = (name, self.number(name));
        }
        Some((self.latest.1, line))
    }

    fn number(&mut self, name: &'a str) -> u32 {
        if let Some(&number) = self.numbers.get(name) {
            return number;
        }
        // Two names may be mapped to one path.
        let path = self.debugging.mapped(name);
        let index = self
            .paths
            .iter()
            .position(|known| *known == path)
            .unwrap_or_else(|| {
                self.paths.push(path);
                self.paths.len() - 1
            });
        let number = index as u32 + 1;
        self.numbers.insert(name, number);
        number
    }

    pub fn lines(&mut self, map: &CodeMap) -> FunctionLines {
        let mut lines = Vec::new();
        let mut previous = None;
        for (row, origin) in map.rows.iter().map(|row| row.origin).enumerate() {
            let Some((file, number)) = self.position(origin.loc) else {
                continue;
            };
            let line = Line { row, file, number };
            let current = Some((file, number, origin.call));
            if current != previous || line.ends_prologue() {
                lines.push(line);
            }
            previous = current;
        }
        FunctionLines {
            row_starts: map.rows.iter().map(|row| row.start).collect(),
            lines,
        }
    }
}
