//! The form in which every stage is shown: rows of text, each of which knows the source that it came from.

use std::fmt;
use std::sync::Arc;

use crate::{Loc, Session, Span};

/// Deeper rows give their depth as a number, so that a listing's size follows the number of its rows.
const DEEPEST_INDENT: u32 = 40;
/// A longer cell does not widen its column.
const WIDEST_COLUMN: usize = 40;
/// The most characters of a source line that a listing quotes.
const QUOTED_WIDTH: usize = 100;

#[derive(Debug, Clone, Default)]
pub struct Listing {
    pub rows: Vec<Row>,
    /// The function that new rows belong to.
    function: Option<Arc<str>>,
}

#[derive(Debug, Clone)]
pub struct Row {
    /// The level in a tree.
    pub depth: u32,
    pub text: String,
    pub span: Span,
    pub kind: RowKind,
    pub function: Option<Arc<str>>,
    /// The parts of the text, and more, for programs.
    pub fields: Vec<(&'static str, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RowKind {
    /// A token, node, name or instruction.
    Item,
    /// Starts a function, a scope or a table.
    Heading,
    Label,
    /// A line of source above its code, a remark, or decoration.
    Comment,
}

impl RowKind {
    pub fn name(self) -> &'static str {
        ["item", "heading", "label", "comment"][self as usize]
    }
}

impl Row {
    pub fn mark(&mut self, kind: RowKind) -> &mut Row {
        self.kind = kind;
        self
    }

    /// An empty value is left out.
    pub fn field(&mut self, name: &'static str, value: impl fmt::Display) -> &mut Row {
        let value = value.to_string();
        if !value.is_empty() {
            self.fields.push((name, value));
        }
        self
    }

    /// The text with its indentation. The user's control characters are spaces, so that they cannot drive a terminal.
    pub fn line(&self) -> String {
        let excess = if self.depth > DEEPEST_INDENT {
            format!("[{}] ", self.depth)
        } else {
            String::new()
        };
        let indent = "  ".repeat(DEEPEST_INDENT.min(self.depth) as usize);
        let text = self.text.replace(char::is_control, " ");
        format!("{indent}{excess}{text}")
    }
}

impl Listing {
    pub fn push(&mut self, depth: u32, text: impl Into<String>, span: impl Into<Span>) -> &mut Row {
        self.rows.push_mut(Row {
            depth,
            text: text.into(),
            span: span.into(),
            kind: RowKind::Item,
            function: self.function.clone(),
            fields: Vec::new(),
        })
    }

    pub fn comment(&mut self, depth: u32, text: impl Into<String>, span: impl Into<Span>) {
        self.push(depth, text, span).mark(RowKind::Comment);
    }

    /// Leaves a blank line, except at the top.
    pub fn separate(&mut self) {
        if !self.rows.is_empty() {
            self.comment(0, "", Span::default());
        }
    }

    /// Says which function the rows from here on belong to.
    pub fn set_function(&mut self, name: Option<&str>) {
        if self.function.as_deref() != name {
            self.function = name.map(Arc::from);
        }
    }

    /// Appends rows whose cells line up in columns. The cells become fields with these `names`, where a name is given.
    pub fn push_table<const N: usize>(
        &mut self,
        depth: u32,
        names: [&'static str; N],
        rows: &[([String; N], Span)],
    ) {
        let width = |column: usize| {
            rows.iter()
                .map(|(cells, _)| cells[column].chars().count())
                .filter(|&width| width <= WIDEST_COLUMN)
                .max()
        };
        let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
        for (cells, span) in rows {
            let text: String = cells
                .iter()
                .zip(widths)
                .map(|(cell, width)| format!("{cell:width$}  "))
                .collect();
            let row = self.push(depth, text.trim_end(), *span);
            for (name, cell) in names.iter().zip(cells) {
                if !name.is_empty() {
                    row.field(name, cell);
                }
            }
        }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for row in &self.rows {
            writeln!(formatter, "{}", row.line())?;
        }
        Ok(())
    }
}

/// Puts a line of source in a comment each time that the code moves on to another.
#[derive(Default)]
pub struct Quoter<'a> {
    current: Option<(&'a str, u32)>,
}

impl<'a> Quoter<'a> {
    pub fn quote(&mut self, loc: Loc, depth: u32, listing: &mut Listing, session: &'a Session) {
        let Some((file, line)) = session.sources.file_and_line(loc) else {
            return;
        };
        if self.current == Some((file, line)) {
            return;
        }
        self.current = Some((file, line));
        let Some((before, after)) = session.sources.line_around(loc) else {
            return;
        };
        // A line can be very long, so only enough bytes for the widest characters are decoded.
        let bytes = before
            .iter()
            .chain(after)
            .copied()
            .skip_while(u8::is_ascii_whitespace);
        let bytes: Vec<u8> = bytes.take(4 * QUOTED_WIDTH).collect();
        let source: String = String::from_utf8_lossy(&bytes)
            .chars()
            .take(QUOTED_WIDTH)
            .collect();
        listing.comment(depth, format!("# {line}: {}", source.trim_end()), loc);
    }
}
