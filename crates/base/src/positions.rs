//! Lines and columns for many locations in a row.

use crate::{FileId, Loc, Position, SourceMap};

/// Within a line it counts from the last location, so a very long line is not read again each time.
pub struct Positions<'a> {
    sources: &'a SourceMap,
    /// The last location's file, offset and position.
    last: Option<(FileId, u32, Position<'a>)>,
}

impl<'a> Positions<'a> {
    pub fn new(sources: &'a SourceMap) -> Self {
        Positions { sources, last: None }
    }

    /// The same as [`SourceMap::position`].
    pub fn of(&mut self, loc: Loc) -> Option<Position<'a>> {
        let ((id, offset), (file, line)) = (self.sources.file_and_offset(loc)?, self.sources.file_and_line(loc)?);
        let column = match self.last {
            Some((last_id, from, last)) if (last_id, last.line) == (id, line) => {
                let between = &self.sources.file(id).text[from.min(offset) as usize..from.max(offset) as usize];
                let count = String::from_utf8_lossy(between).chars().count() as u32;
                if from <= offset { last.column + count } else { last.column.saturating_sub(count) }
            }
            _ => self.sources.position(loc)?.column,
        };
        let position = Position { file, line, column };
        self.last = Some((id, offset, position));
        Some(position)
    }

    /// `line:column`, or nothing.
    pub fn text(&mut self, loc: Loc) -> String {
        self.of(loc).map_or(String::new(), |position| format!("{}:{}", position.line, position.column))
    }
}
