//! Source text, and one space of 32-bit locations that covers every file and every macro expansion.
//!
//! Each token and instruction has a location, so one must be small and cost nothing to make. A file that is read takes the
//! next range of numbers, one for each of its bytes. So does each use of a macro, for the bytes of its body, and that range
//! remembers where the macro was used.
//!
//! ```text
//! 1 ─ main.c ─ 900 ─ stdio.h ─ 31000 ─ …            2³¹ ─ a use of EOF ─ a use of getc ─ …
//! ```
//!
//! Ranges are handed out in order, so a binary search leads from a location back to its file or expansion. Lines and columns
//! are computed only when someone asks. Clang's `SourceManager` has the same idea.

mod finders;
mod news;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

pub use finders::{LineFinder, Positions};
pub(crate) use news::{SourceMark, SourceNews};

use crate::text::visual_width;
use crate::{IdVec, Symbol, define_id};

/// A file's bytes, shared between all the places that include it.
pub type Text = Arc<Cow<'static, [u8]>>;

/// A byte in a file, or in one expansion of a macro's body.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Loc(u32);

/// Files take the locations below this one, and macro expansions the rest.
const FIRST_EXPANDED: u32 = 1 << 31;
/// The last locations are not in the map.
const FIRST_STAND_IN: u32 = 15 << 28;

impl Loc {
    /// For things that come from no source text.
    pub const NONE: Loc = Loc(0);

    /// The location `bytes` further on in the same file or expansion.
    #[inline]
    pub fn plus(self, bytes: u32) -> Loc {
        Loc(self.0 + bytes)
    }

    /// How far this lies past `start`, which is in the same file or expansion.
    #[inline]
    pub fn bytes_after(self, start: Loc) -> u32 {
        self.0 - start.0
    }

    #[inline]
    pub fn is_expanded(self) -> bool {
        self.0 >= FIRST_EXPANDED
    }

    /// An index into a table that someone else keeps, and must look up before the location reaches a [`SourceMap`].
    pub fn stand_in(number: usize) -> Loc {
        u32::try_from(number)
            .ok()
            .and_then(|number| FIRST_STAND_IN.checked_add(number))
            .map_or(Loc::NONE, Loc)
    }

    #[inline]
    pub fn stand_in_number(self) -> Option<usize> {
        self.0
            .checked_sub(FIRST_STAND_IN)
            .map(|number| number as usize)
    }

    pub fn span(self, len: usize) -> Span {
        Span {
            start: self,
            len: len as u32,
        }
    }
}

/// A stretch of source text to underline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Span {
    pub start: Loc,
    pub len: u32,
}

impl From<Loc> for Span {
    fn from(start: Loc) -> Span {
        start.span(1)
    }
}

define_id! {
    /// One reading of a file. A header that is read twice has two ids.
    pub struct FileId;
}

/// How a file came to be read.
#[derive(Debug, Clone, Copy, Default)]
pub struct FileOrigin {
    pub included_at: Option<Loc>,
    /// System headers get no warnings, and may use extensions freely.
    pub is_system: bool,
}

const LINE_BLOCK: usize = 512;

#[derive(Clone)]
pub struct SourceFile {
    pub name: String,
    pub text: Text,
    pub origin: FileOrigin,
    /// The location of the first byte. The location just past the last byte belongs to the file too.
    pub start: Loc,
    /// The line on which each block of [`LINE_BLOCK`] bytes starts.
    block_lines: OnceLock<Vec<u32>>,
    renumberings: Vec<Renumbering>,
}

/// The effect of a `#line` directive or a line marker.
#[derive(Clone)]
struct Renumbering {
    /// The zero-based physical line from which it holds.
    from_line: u32,
    number: u32,
    name: String,
    is_system: bool,
}

impl SourceFile {
    /// The zero-based line of `offset`. Counting newlines is much faster than listing them.
    fn physical_line(&self, offset: u32) -> u32 {
        let newlines = |text: &[u8]| memchr::memchr_iter(b'\n', text).count() as u32;
        let block_lines = self.block_lines.get_or_init(|| {
            let totals = self.text.chunks(LINE_BLOCK).scan(0, |total, block| {
                *total += newlines(block);
                Some(*total)
            });
            std::iter::once(0).chain(totals).collect()
        });
        let block = offset as usize / LINE_BLOCK;
        block_lines[block] + newlines(&self.text[block * LINE_BLOCK..offset as usize])
    }

    fn renumbering(&self, line: u32) -> Option<&Renumbering> {
        let earlier = self
            .renumberings
            .partition_point(|entry| entry.from_line <= line);
        self.renumberings[..earlier].last()
    }

    /// The name and number that people read for a physical line.
    fn numbered(&self, line: u32) -> (&str, u32) {
        match self.renumbering(line) {
            Some(entry) => (
                &entry.name,
                entry.number.wrapping_add(line - entry.from_line),
            ),
            None => (&self.name, line + 1),
        }
    }
}

/// One use of a macro. Its locations mirror those of the macro's body, byte for byte.
#[derive(Debug, Clone, Copy)]
pub struct Expansion {
    start: Loc,
    /// Where the body starts in the macro's definition.
    pub body: Loc,
    /// The macro's name where it was used.
    pub used_at: Loc,
    pub name: Symbol,
}

/// A location as people read it, after any `#line` directives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position<'a> {
    pub file: &'a str,
    /// Counted from 1.
    pub line: u32,
    /// In characters, counted from 1.
    pub column: u32,
}

impl std::fmt::Display for Position<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}:{}:{}", self.file, self.line, self.column)
    }
}

#[derive(Clone)]
pub struct SourceMap {
    files: IdVec<FileId, SourceFile>,
    expansions: Vec<Expansion>,
    /// Each renumbering, in the order in which they were made: its file, and its position there.
    renumbered: Vec<(FileId, usize)>,
    next_in_file: u32,
    next_expanded: u32,
}

impl Default for SourceMap {
    fn default() -> Self {
        Self {
            files: IdVec::new(),
            expansions: Vec::new(),
            renumbered: Vec::new(),
            next_in_file: 1,
            next_expanded: FIRST_EXPANDED,
        }
    }
}

impl SourceMap {
    /// Gives a file its locations, or returns `None` if 2 GB of source has used them up.
    pub fn add_file(&mut self, name: String, text: Text, origin: FileOrigin) -> Option<FileId> {
        let start = Loc(self.next_in_file);
        let end = u32::try_from(text.len() + 1).ok()?.checked_add(start.0)?;
        if end >= FIRST_EXPANDED {
            return None;
        }
        self.next_in_file = end;
        let block_lines = OnceLock::new();
        Some(self.files.push(SourceFile {
            name,
            text,
            origin,
            start,
            block_lines,
            renumberings: Vec::new(),
        }))
    }

    /// Records a use of a macro, and returns the location that mirrors the start of its `body`.
    /// Returns `None` if the locations are used up; the caller can then give every token `used_at`.
    #[inline]
    pub fn add_expansion(&mut self, name: Symbol, body: Span, used_at: Loc) -> Option<Loc> {
        let start = Loc(self.next_expanded);
        self.next_expanded = start
            .0
            .checked_add(body.len + 1)
            .filter(|&end| end <= FIRST_STAND_IN)?;
        self.expansions.push(Expansion {
            start,
            body: body.start,
            used_at,
            name,
        });
        Some(start)
    }

    /// Makes the line after the one that holds `directive` count as line `number` of the file `name`.
    pub fn renumber(&mut self, directive: Loc, number: u32, name: String, is_system: bool) {
        let Some((id, offset)) = self.file_and_offset(directive) else {
            return;
        };
        let from_line = self.files[id].physical_line(offset) + 1;
        let renumbering = Renumbering {
            from_line,
            number,
            name,
            is_system,
        };
        self.add_renumbering(id, renumbering);
    }

    fn add_renumbering(&mut self, id: FileId, renumbering: Renumbering) {
        let renumberings = &mut self.files[id].renumberings;
        self.renumbered.push((id, renumberings.len()));
        renumberings.push(renumbering);
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id]
    }

    pub fn files(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        self.files.iter()
    }

    /// The innermost expansion that `loc` is part of.
    pub fn expansion(&self, loc: Loc) -> Option<&Expansion> {
        if !loc.is_expanded() {
            return None;
        }
        let next = self.expansions.partition_point(|entry| entry.start <= loc);
        Some(&self.expansions[next - 1])
    }

    /// Where the text at `loc` is written: for an expanded location, in the macro's definition.
    pub fn spelling(&self, loc: Loc) -> Loc {
        self.expansion(loc).map_or(loc, |expansion| {
            expansion.body.plus(loc.bytes_after(expansion.start))
        })
    }

    /// Where `loc` takes effect: for an expanded location, at the use of the outermost macro.
    pub fn use_site(&self, mut loc: Loc) -> Loc {
        while let Some(expansion) = self.expansion(loc) {
            loc = expansion.used_at;
        }
        loc
    }

    /// The file that holds the use site of `loc`, and the offset in it.
    pub fn file_and_offset(&self, loc: Loc) -> Option<(FileId, u32)> {
        let loc = self.use_site(loc);
        let next = self
            .files
            .as_slice()
            .partition_point(|file| file.start <= loc);
        let id = FileId::new(next.checked_sub(1)?);
        let file = &self.files[id];
        Some((id, loc.bytes_after(file.start).min(file.text.len() as u32)))
    }

    /// The file name and line number of the use site of `loc`. Unlike a column, these cost nothing on a long line.
    pub fn file_and_line(&self, loc: Loc) -> Option<(&str, u32)> {
        let (id, offset) = self.file_and_offset(loc)?;
        Some(self.files[id].numbered(self.files[id].physical_line(offset)))
    }

    /// The position of the use site of `loc`.
    pub fn position(&self, loc: Loc) -> Option<Position<'_>> {
        let (file, line) = self.file_and_line(loc)?;
        let (before, _) = self.line_around(loc)?;
        let width = if before.is_ascii() {
            before.len()
        } else {
            String::from_utf8_lossy(before).chars().count()
        };
        Some(Position {
            file,
            line,
            column: width as u32 + 1,
        })
    }

    /// The physical line of the use site of `loc`, split there, without its line ending.
    pub fn line_around(&self, loc: Loc) -> Option<(&[u8], &[u8])> {
        let (id, offset) = self.file_and_offset(loc)?;
        let file = &self.files[id];
        let (before, after) = file.text.split_at(offset as usize);
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)..];
        let after = &after[..memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len())];
        Some((
            before.strip_prefix("\u{feff}".as_bytes()).unwrap_or(before),
            after,
        ))
    }

    /// The uses of macros so far, last first.
    pub fn latest_expansions(&self) -> impl Iterator<Item = &Expansion> {
        self.expansions.iter().rev()
    }

    /// How far from the margin `loc` is shown, and how far the first token of its line. Gives nothing on a huge line.
    pub fn visual_columns(&self, loc: Loc) -> Option<(usize, usize)> {
        const LONGEST: usize = 500;
        let (before, _) = self.text_around(loc)?;
        let near = &before[before.len().saturating_sub(LONGEST)..];
        let start = memchr::memrchr(b'\n', near).map(|newline| newline + 1);
        let line = &near[start.or((near.len() < LONGEST).then_some(0))?..];
        let indent = &line[..line.len() - line.trim_ascii_start().len()];
        Some((visual_width(line), visual_width(indent)))
    }

    /// The whole file in which the text at `loc` is written, split there.
    pub fn text_around(&self, loc: Loc) -> Option<(&[u8], &[u8])> {
        let (id, offset) = self.file_and_offset(self.spelling(loc))?;
        Some(self.files[id].text.split_at(offset as usize))
    }

    /// Whether the text at `loc` was written in a system header, perhaps in a macro's definition.
    pub fn is_system(&self, loc: Loc) -> bool {
        let Some((id, offset)) = self.file_and_offset(self.spelling(loc)) else {
            return false;
        };
        let file = &self.files[id];
        // Most files have no line markers, and then no line need be counted.
        if !file.renumberings.is_empty()
            && let Some(entry) = file.renumbering(file.physical_line(offset))
        {
            return entry.is_system;
        }
        file.origin.is_system
    }
}
