//! Lines and columns for many locations in a row.

use std::ops::Range;

use super::{FileId, Loc, Position, SourceFile, SourceMap};

/// Up to this many bytes, counting the lines between two places beats starting afresh.
const NEAR: u32 = 128;

/// Within a line it counts from the last location, so a very long line is not read again each time.
pub struct Positions<'a> {
    sources: &'a SourceMap,
    /// The last location's file, offset and position.
    last: Option<(FileId, u32, Position<'a>)>,
}

impl<'a> Positions<'a> {
    pub fn new(sources: &'a SourceMap) -> Self {
        Positions {
            sources,
            last: None,
        }
    }

    /// The same as [`SourceMap::position`].
    pub fn of(&mut self, loc: Loc) -> Option<Position<'a>> {
        let (id, offset) = self.sources.file_and_offset(loc)?;
        let (file, line) = self.sources.file_and_line(loc)?;
        let column = match self.last {
            Some((last_id, from, last)) if (last_id, last.line) == (id, line) => {
                let between = &self.sources.file(id).text
                    [from.min(offset) as usize..from.max(offset) as usize];
                let count = String::from_utf8_lossy(between).chars().count() as u32;
                if from <= offset {
                    last.column + count
                } else {
                    last.column.saturating_sub(count)
                }
            }
            _ => self.sources.position(loc)?.column,
        };
        let position = Position { file, line, column };
        self.last = Some((id, offset, position));
        Some(position)
    }

    /// `line:column`, or nothing.
    pub fn text(&mut self, loc: Loc) -> String {
        self.of(loc).map_or(String::new(), |position| {
            format!("{}:{}", position.line, position.column)
        })
    }
}

/// [`SourceMap::file_and_line`] for many locations, each of which is likely to be near the one before.
pub struct LineFinder<'a> {
    sources: &'a SourceMap,
    /// The locations of the latest expansion, and their use site.
    expansion: (Range<Loc>, Loc),
    /// The latest answer: its file, offset and physical line.
    latest: Option<(&'a SourceFile, u32, u32)>,
}

impl<'a> LineFinder<'a> {
    pub fn new(sources: &'a SourceMap) -> Self {
        LineFinder {
            sources,
            expansion: (Loc::NONE..Loc::NONE, Loc::NONE),
            latest: None,
        }
    }

    #[inline]
    pub fn file_and_line(&mut self, loc: Loc) -> Option<(&'a str, u32)> {
        let loc = if loc.is_expanded() {
            self.use_site(loc)
        } else {
            loc
        };
        self.latest = Some(self.near_latest(loc).or_else(|| self.afresh(loc))?);
        let (file, _, line) = self.latest?;
        Some(file.numbered(line))
    }

    /// Counts the lines from the latest answer, if that is near.
    #[inline]
    fn near_latest(&self, loc: Loc) -> Option<(&'a SourceFile, u32, u32)> {
        let (file, old, line) = self.latest?;
        let offset = loc.0.checked_sub(file.start.0)?;
        if offset.abs_diff(old) > NEAR {
            return None;
        }
        let between = file
            .text
            .get(old.min(offset) as usize..old.max(offset) as usize)?;
        // A sum of bytes is the quickest count, and there are too few to overflow it.
        let newlines: u8 = between.iter().map(|&byte| u8::from(byte == b'\n')).sum();
        if offset > old {
            Some((file, offset, line + u32::from(newlines)))
        } else {
            Some((file, offset, line - u32::from(newlines)))
        }
    }

    fn afresh(&self, loc: Loc) -> Option<(&'a SourceFile, u32, u32)> {
        let (id, offset) = self.sources.file_and_offset(loc)?;
        let file = self.sources.file(id);
        Some((file, offset, file.physical_line(offset)))
    }

    fn use_site(&mut self, loc: Loc) -> Loc {
        if !self.expansion.0.contains(&loc) {
            let expansions = &self.sources.expansions;
            let next = expansions.partition_point(|entry| entry.start <= loc);
            let found = expansions[next - 1];
            let end = expansions
                .get(next)
                .map_or(Loc(u32::MAX), |next| next.start);
            self.expansion = (found.start..end, self.sources.use_site(found.used_at));
        }
        self.expansion.1
    }
}
