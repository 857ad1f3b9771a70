//! The form that every view takes: lines of text, each tied to the source that it came from.

use std::fmt;

use quad_base::{Loc, Session};

/// The most characters of a source line that a listing quotes.
const QUOTED_WIDTH: usize = 100;
/// Deeper rows are indented no further, so that a listing's size stays in step with the program's.
const DEEPEST_INDENT: usize = 60;

#[derive(Debug, Clone, Default)]
pub struct Listing {
    pub rows: Vec<Row>,
}

#[derive(Debug, Clone)]
pub struct Row {
    pub text: String,
    pub loc: Loc,
}

impl Listing {
    pub(crate) fn push(&mut self, depth: usize, text: impl fmt::Display, loc: Loc) {
        self.rows.push(Row { text: format!("{:indent$}{text}", "", indent = 2 * depth.min(DEEPEST_INDENT)), loc });
    }

    /// Leaves a blank line, except at the top.
    pub(crate) fn separate(&mut self) {
        if !self.rows.is_empty() {
            self.push(0, "", Loc::NONE);
        }
    }

    /// Appends rows whose cells line up in columns.
    pub(crate) fn push_table<const N: usize>(&mut self, depth: usize, rows: &[([String; N], Loc)]) {
        let width = |column: usize| {
            rows.iter().map(|(cells, _)| cells[column].chars().count()).filter(|&width| width <= 40).max()
        };
        let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0));
        for (cells, loc) in rows {
            let text: String = cells.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
            self.push(depth, text.trim_end(), *loc);
        }
    }

    /// Appends code, with each line of source as a comment above the code that it became.
    pub(crate) fn push_code(&mut self, rows: impl IntoIterator<Item = Row>, session: &Session) {
        let mut previous = None;
        for row in rows {
            if let place @ Some((_, line)) = session.sources.file_and_line(row.loc)
                && std::mem::replace(&mut previous, place) != place
                && let Some((before, after)) = session.sources.line_around(row.loc)
            {
                let source = before.iter().chain(after).skip_while(|byte| byte.is_ascii_whitespace());
                let source: Vec<u8> = source.take(4 * QUOTED_WIDTH).copied().collect();
                let source: String = String::from_utf8_lossy(&source).chars().take(QUOTED_WIDTH).collect();
                let indent = if row.text.starts_with(' ') { 2 } else { 0 };
                self.push(indent, format_args!("# {line}: {}", source.trim_end()), row.loc);
            }
            self.rows.push(row);
        }
    }
}

/// The user's control characters come out as spaces, so that they cannot drive the terminal.
impl fmt::Display for Listing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rows.iter().try_for_each(|row| writeln!(formatter, "{}", row.text.replace(char::is_control, " ")))
    }
}

/// Whether `loc` takes effect in a system header, whose contents the views leave out.
pub(crate) fn is_in_system_header(loc: Loc, session: &Session) -> bool {
    session.sources.is_system(session.sources.use_site(loc))
}
